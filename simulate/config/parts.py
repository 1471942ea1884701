"""The four parts of a case from whatever stands for them, with their defaults and their names."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from simulate import losses
from simulate.adapters.reading import Declared
from simulate.adapters.recipe import Recipe
from simulate.config import objects
from simulate.config.nodes import complete, is_node, label_of
from simulate.config.registry import Registry
from simulate.core.errors import InputError
from simulate.core.typed import locate, normalised
from simulate.core.words import snake_case
from simulate.distributions import Distribution
from simulate.distributions.moving import FunctionOfN, refuse_data
from simulate.learners import Learner, SklearnLearner
from simulate.losses import Loss, catalogue
from simulate.methods import Method
from simulate.methods.adapter import as_method, is_estimator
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


def name_of(value: object) -> str:
    """What a table calls a part that was given no label."""
    if isinstance(value, str | dict):
        return value if isinstance(value, str) else label_of(value)
    if isinstance(value, Declared):
        value = value.function
    return snake_case(getattr(value, "__name__", type(value).__name__).strip("<>"))


def built_in(group: str, name: str) -> Any:
    """The object that has this name in the registry, with its defaults."""
    return _built(complete(Registry(), group, name), group)


def _built(node: dict[str, Any], group: str) -> Any:
    if group in ("method", "learner") and objects.is_estimator(locate(node["_target_"], f"{group}._target_")):
        return objects.recipe(node, group)
    return objects.build(node, group, object if node.get("_partial_") else KINDS.get(group, object))


def as_part(value: Any, group: str) -> Any:
    """`value` as a distribution, a method, a learner or a loss."""
    kind = KINDS[group]
    if is_node(value):
        value = _built(complete(Registry(), group, value), group)
    if isinstance(value, kind):
        return normalised(value)
    if inspect.isclass(value):
        raise InputError(f"{group}: {value.__name__} is a class. Give an object, as in {value.__name__}()")
    if group == "distribution":
        refuse_data(value, group)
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
