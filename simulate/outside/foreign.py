"""What other libraries' estimators must be told, so that a fit is seeded and keeps to one thread."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_TAKE_EVERY_CORE = ("lightgbm", "xgboost")
"""For these, n_jobs=None does not mean one."""


def _parameters(estimator: Any, *, deep: bool) -> dict[str, Any]:
    if not hasattr(estimator, "get_params") or inspect.isclass(estimator):
        return {}
    return dict(estimator.get_params() if deep else estimator.get_params(deep=False))


def _with_nested(estimator: Any) -> Iterator[Any]:
    nested = _parameters(estimator, deep=True).values()
    return (each for each in (estimator, *nested) if hasattr(each, "set_params") and not inspect.isclass(each))


def _is_from(estimator: Any, *libraries: str) -> bool:
    return any(base.__module__.partition(".")[0] in libraries for base in type(estimator).__mro__)


def prepared(estimator: Any, seed: int, *, reseed: bool = False) -> Any:
    """On one thread, and with `seed` wherever it has none. With `reseed`, a seed of its own is mixed with that."""
    present = _parameters(estimator, deep=True)
    changes = {}
    for name, value in present.items():
        if name.endswith(("random_state", "random_seed")) and (value is None or reseed):
            changes[name] = (seed + value) % 2**31 if isinstance(value, int) else seed
        if name.rpartition("__")[2] == "n_jobs" and value not in (None, 1):
            changes[name] = 1
    if changes:
        estimator = estimator.set_params(**changes)
    for each in _with_nested(estimator):
        if _is_from(each, *_TAKE_EVERY_CORE):
            each.set_params(n_jobs=1)
        if _is_from(each, "catboost") and not each.is_fitted():
            _prepare_catboost(each, seed)
    return estimator


def _prepare_catboost(estimator: Any, seed: int) -> None:
    """Its `get_params` leaves out whatever has not been set. Left alone, it also prints, and writes files."""
    given = set(estimator.get_params())
    estimator.set_params(thread_count=1)
    if given.isdisjoint(["random_seed", "random_state"]):
        estimator.set_params(random_seed=seed)
    if given.isdisjoint(["allow_writing_files", "train_dir"]):
        estimator.set_params(allow_writing_files=False)
    if given.isdisjoint(["verbose", "silent", "logging_level"]):
        estimator.set_params(verbose=False)


def prediction_options(estimator: Any) -> dict[str, int]:
    """CatBoost takes its threads for a prediction from the call."""
    return {"thread_count": 1} if type(estimator).__module__.startswith("catboost") else {}


def names_minus_one(estimator: Any) -> bool:
    """Whether a parameter, such as `class_weight`, is keyed by the label −1."""

    def names_it(value: Any) -> bool:
        if isinstance(value, Mapping):
            return -1 in value or any(map(names_it, value.values()))
        return isinstance(value, list | tuple) and any(map(names_it, value))

    return names_it(list(_parameters(estimator, deep=True).values()))


def changed_sklearn_config() -> dict[str, Any]:
    """What the caller has set by `sklearn.set_config`, but for how estimators are shown."""
    if "sklearn" not in sys.modules:
        return {}
    get_config = sys.modules["sklearn"].get_config
    with ThreadPoolExecutor(1) as thread:  # each thread starts from the defaults
        defaults = thread.submit(get_config).result()
    changed = {name: value for name, value in get_config().items() if value != defaults[name]}
    return {name: value for name, value in changed.items() if name not in ("display", "print_changed_only")}
