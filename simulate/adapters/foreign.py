"""What other libraries' estimators must be told, so that a fit is seeded and keeps to one thread; and what their
parameters tell of them."""

import functools
import inspect
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from simulate.adapters.private import lightgbm_aliases
from simulate.core.errors import InputError
from simulate.core.identity import has_parameters

BOOSTERS = ("lightgbm", "xgboost", "catboost")
"""Without a seed these use a fixed one, and without a number of threads they take every core."""
_SEEDS = {"random_state", "random_seed", "seed"}
_THREADS = {"n_jobs", "nthread", "nthreads", "num_thread", "num_threads", "thread_count"}


def clones_itself(estimator: Any) -> bool:
    """As a FrozenEstimator does, to keep its fit."""
    cloning = getattr(type(estimator), "__sklearn_clone__", None)
    return cloning is not None and cloning.__qualname__ != "BaseEstimator.__sklearn_clone__"


@functools.cache
def is_plain(kind: type) -> bool:
    """Whether a class is a classifier of scikit-learn's own that holds no other, and so keeps that library's rules."""
    if not kind.__module__.startswith("sklearn."):
        return False
    bases = {base.__name__ for base in kind.__mro__}
    return "ClassifierMixin" in bases and not bases & {"MetaEstimatorMixin", "_BaseComposition"}


@functools.cache
def _plain_names(kind: type) -> list[str]:
    return sorted(parameter_names(kind))


def parameters_of(estimator: Any) -> dict[str, Any]:
    kind: type = type(estimator)
    if is_plain(kind):  # whose get_params reads its signature at every call
        return {name: getattr(estimator, name) for name in _plain_names(kind)}
    if not has_parameters(estimator):
        return {}
    try:
        return dict(estimator.get_params(deep=False))
    except AttributeError as error:
        raise InputError(f"{kind.__name__} must keep each parameter of __init__ under its own name: {error}") from None


def parameter_names(kind: Any) -> list[str]:
    """Those of an estimator's class. XGBoost's own class names few, and passes the rest to its base."""
    initialisers = [vars(base)["__init__"] for base in getattr(kind, "__mro__", ()) if "__init__" in vars(base)]
    names: list[str] = []
    for initialiser in filter(inspect.isfunction, initialisers):
        own = list(inspect.signature(initialiser).parameters.values())[1:]
        names += [p.name for p in own if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        if all(p.kind is not p.VAR_KEYWORD for p in own):
            break
    if lists_its_keywords(kind):
        names += _lightgbm_keywords(frozenset(names))
    return list(dict.fromkeys(names))


def lists_its_keywords(kind: Any) -> bool:
    """LightGBM takes any keyword and may ignore it in silence, but it can tell which it knows."""
    return any(base.__module__.startswith("lightgbm.") for base in getattr(kind, "__mro__", ()))


@functools.cache
def _lightgbm_keywords(named: frozenset[str]) -> list[str]:
    """Without the aliases of the parameters that its class names, which those would outrank."""
    return [alias for name, own in lightgbm_aliases().items() if name not in named for alias in own]


def held_in(value: Any) -> Iterator[Any]:
    """The estimators in a parameter's value, such as the steps of a pipeline or the candidates of a grid."""
    if isinstance(value, int | float | str | None):
        return
    if has_parameters(value):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from held_in(item)


def members(estimator: Any) -> Iterator[Any]:
    """The estimator, and every one inside it that is still to be fitted."""
    if has_parameters(estimator) and not clones_itself(estimator):
        yield estimator
        for inner in held_in(parameters_of(estimator)):
            yield from members(inner)


def is_from(estimator: Any, *libraries: str) -> bool:
    return any(base.__module__.partition(".")[0] in libraries for base in type(estimator).__mro__)


def prepared(estimator: Any, seed: int, *, reseed: bool = False) -> Any:
    """On one thread, and with a different seed for each member that has none. `reseed` mixes one into its own too."""
    found = [member for member in members(estimator) if hasattr(member, "set_params")]
    templates = {id(template) for member in found for template in _templates(member)}
    seeds = _seeds(seed)
    for member in found:
        given = parameters_of(member)
        changes = {name: 1 for name in _THREADS & set(given) if given[name] not in (None, 1)}
        if reseed or id(member) not in templates:
            changes |= _seeding(member, given, seeds, reseed)
        if is_from(member, *BOOSTERS):
            changes |= _booster_settings(member, given)
        if changes:
            member.set_params(**changes)
    return estimator


def _seeds(first: int) -> Iterator[int]:
    yield first
    rng = np.random.default_rng(first)
    while True:
        yield int(rng.integers(2**31))


def _templates(ensemble: Any) -> list[Any]:
    """An ensemble of another library may clone one of these many times, seed and all. Left without a seed, each clone
    draws from numpy's global generator, which every task seeds."""
    if is_from(ensemble, *BOOSTERS) or type(ensemble).__module__.startswith("sklearn."):
        return []
    held = parameters_of(ensemble).values()
    return [value for value in held if has_parameters(value) and type(value).__module__.startswith("sklearn.")]


def _seeding(member: Any, given: Mapping[str, Any], seeds: Iterator[int], reseed: bool) -> dict[str, int]:
    """A booster's own name for its seed outranks scikit-learn's, so only the one that was given is touched."""
    names = sorted(name for name in given if name in _SEEDS or name.endswith(("_random_state", "_seed")))
    if is_from(member, *BOOSTERS):
        named = [name for name in names if given[name] is not None]
        default = "random_seed" if is_from(member, "catboost") else "random_state"
        names = named if _SEEDS.intersection(named) else [default, *named]
    changes = {}
    for name in names:
        own = given.get(name)
        if own is None or (reseed and not isinstance(own, bool)):
            changes[name] = (next(seeds) + (int(own) if isinstance(own, int | np.integer) else 0)) % 2**31
    return changes


def _booster_settings(booster: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """CatBoost's parameters leave out whatever has not been set. Left alone, it also prints, and writes files."""
    if not is_from(booster, "catboost"):
        return {"n_jobs": 1}
    settings: dict[str, Any] = {"thread_count": 1}
    if not {"allow_writing_files", "train_dir"} & set(given):
        settings["allow_writing_files"] = False
    if not {"verbose", "silent", "logging_level"} & set(given):
        settings["verbose"] = False
    return settings


def prediction_options(estimator: Any) -> dict[str, int]:
    """CatBoost takes its threads for a prediction from the call."""
    if not type(estimator).__module__.startswith("catboost"):
        return {}
    return {"thread_count": 1}


def deciding(model: Any) -> Iterator[Any]:
    """A model, and those inside it whose answers it passes on. A calibration or a stack makes answers of its own."""
    model = getattr(model, "best_estimator_", model)
    yield model
    if hasattr(model, "calibrated_classifiers_"):
        return
    if hasattr(model, "named_steps"):
        inner = model.steps[-1]
    else:
        inner = getattr(model, "final_estimator_", None)
    for each in held_in(parameters_of(model) if inner is None else inner):
        yield from deciding(each)


def gives_raw_scores(model: Any) -> bool:
    """With an objective of the user's, LightGBM knows no link, so `predict` and `predict_proba` give the score."""
    kind: type = type(model)
    if is_plain(kind):
        return False
    *_, last = deciding(model)
    return is_from(last, "lightgbm") and callable(parameters_of(last).get("objective"))


def scores_pairs(model: Any) -> bool:
    """Whether its `decision_function` has a column for each pair of classes. Most wrappers make their own."""
    *wrappers, last = deciding(model)
    is_passed_on = all(hasattr(each, "named_steps") or hasattr(each, "estimators_features_") for each in wrappers)
    return is_passed_on and parameters_of(last).get("decision_function_shape") == "ovo"


def changed_sklearn_config() -> dict[str, Any]:
    """What the caller has set by `sklearn.set_config`, but for how estimators are shown."""
    if "sklearn" not in sys.modules:
        return {}
    get_config = sys.modules["sklearn"].get_config
    with ThreadPoolExecutor(1) as thread:  # each thread starts from the defaults
        defaults = thread.submit(get_config).result()
    changed = {name: value for name, value in get_config().items() if value != defaults[name]}
    return {name: value for name, value in changed.items() if name not in ("display", "print_changed_only")}
