"""The four parts of a case from whatever stands for them in Python, with their defaults and their names."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from simulate import distributions, learners, losses, methods
from simulate.core.errors import InputError, suggest
from simulate.core.typed import normalised
from simulate.distributions import Distribution
from simulate.distributions.moving import FunctionOfN
from simulate.learners import Learner, SklearnLearner
from simulate.losses import Loss, catalogue
from simulate.methods import Method
from simulate.methods.adapter import as_method, is_estimator
from simulate.outside.reading import Declared
from simulate.outside.recipe import Recipe
from simulate.samples.parts import Parts

KINDS: Mapping[str, type] = {"distribution": Distribution, "method": Method, "learner": Learner, "loss": Loss}


def _as_learner(value: Any) -> Learner | None:
    if isinstance(value, Recipe):
        return SklearnLearner(value)
    if is_estimator(value):
        return SklearnLearner.like(value)
    return None


def _if_callable(make: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: make(value) if callable(value) else None


_STAND_INS: Mapping[str, tuple[str, Callable[[Any], Any]]] = {
    "distribution": (" or a function of n", _if_callable(FunctionOfN)),
    "method": (", a classifier or a function", as_method),
    "learner": (" or a classifier", _as_learner),
    "loss": (" or a function", _if_callable(losses.from_function)),
}
"""What else may stand for each part: in words, and as a function that makes the part from it or gives None."""


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("ada_boost", "adaboost").replace("_boost", "boost")


def name_of(value: object) -> str:
    """What a table calls a part that was given no label."""
    if isinstance(value, Declared):
        value = value.function
    return snake_case(getattr(value, "__name__", type(value).__name__).strip("<>"))


def built_in(group: str, name: str) -> Any:
    """The part of ours that has this name, with its defaults."""
    module = {"distribution": distributions, "method": methods, "learner": learners, "loss": losses}[group]
    found = (getattr(module, own) for own in module.__all__)
    kinds = {name_of(kind): kind for kind in found if inspect.isclass(kind) and issubclass(kind, KINDS[group])}
    if name not in kinds:
        raise InputError(f"{group}: there is no {group} {name}. {suggest(name, kinds)}")
    try:
        return kinds[name]()
    except TypeError:
        raise InputError(f"{group}: {name} needs parameters. Give an object of {kinds[name].__name__}") from None


def as_part(value: Any, group: str) -> Any:
    """`value` as a distribution, a method, a learner or a loss."""
    kind = KINDS[group]
    if isinstance(value, kind):
        return normalised(value)
    if inspect.isclass(value):
        raise InputError(f"{group}: {value.__name__} is a class. Give an object, as in {value.__name__}()")
    others, make = _STAND_INS[group]
    if not isinstance(value, tuple(KINDS.values())) and (part := make(value)) is not None:
        return part
    raise InputError(f"{group} must be a {kind.__name__}{others}, not {value!r:.80}")


def parts_of(distribution: Any, method: Any, learner: Any = None, loss: Any = None) -> Parts:
    """A learner or a loss that is None is the method's own."""
    method = as_part(method, "method")
    own = {}
    for group, value in (("learner", learner), ("loss", loss)):
        default = getattr(method, f"default_{group}")
        if default is None and value is not None and not (group == "loss" and method.takes_loss):
            raise InputError(f"{group}: the method uses no {group}. Leave {group} out")
        own[group] = default if value is None else as_part(value, group)
    return Parts(as_part(distribution, "distribution"), method, **own)


def named_loss(name: str) -> Loss | None:
    """The built-in loss that a table names, if there is one that needs no further parameters."""
    plain = re.sub(r"[\s-]+", "_", name.lower())
    return next((kind() for kind in catalogue.BY_NAME.values() if name_of(kind) == plain), None)
