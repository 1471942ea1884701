"""A distribution as YAML has it."""

import dataclasses
from typing import Any

import numpy as np

from simulate import distributions, multiclass
from simulate.core.trust import is_built_in
from simulate.distributions import Boxes, Distribution
from simulate.distributions.finite import FiniteSupport


def node_of(kind: type, parameters: dict[str, Any]) -> dict[str, Any] | None:
    """None for a class that has no public name."""
    for module in (distributions, multiclass):
        if kind.__name__ in module.__all__:
            return {"_target_": f"{module.__name__}.{kind.__name__}", **parameters}
    return None


def written_out(value: Any) -> Any:
    """A built-in object by its parameters; None if it holds anything else."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, list | tuple):
        items = list(map(written_out, value))
        return None if None in items else items
    if (parameters := _parameters(value)) is None:
        return None
    nodes = {name: written_out(item) for name, item in parameters.items()}
    if None in nodes.values():
        return None
    return node_of(type(value), nodes) if isinstance(value, Distribution) else nodes


def _parameters(value: Any) -> dict[str, Any] | None:
    if type(value) in (FiniteSupport, multiclass.FiniteClasses):
        points, mass = value.support
        return {"points": points, "eta": value.eta(points), "mass": mass}
    if type(value) in (Boxes, multiclass.BoxClasses):
        return {"low": value.low, "high": value.high, "eta": value.etas, "mass": value.mass}
    if dataclasses.is_dataclass(value) and is_built_in(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None
