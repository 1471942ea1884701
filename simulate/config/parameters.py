"""The parameters of objects that the user has made, by dotted keys.

A value is set by making a new object, so the one that the user gave stays as it was.
"""

import dataclasses
import functools
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from simulate.adapters.foreign import parameter_names, parameters_of
from simulate.adapters.recipe import Recipe
from simulate.core.errors import InputError
from simulate.core.identity import has_parameters
from simulate.core.power_law import PowerLaw
from simulate.core.trust import is_built_in

_HOLDERS = ("estimator", "method", "function")
"""A parameter of what these hold counts as one of the holder's."""


def _parameters(node: Any) -> dict[str, Any]:
    """Whatever can be set on it, each with its value or None. The steps of a pipeline are among them."""
    if isinstance(node, Recipe):
        own = dict.fromkeys(parameter_names(node.target)) | dict(node.parameters)
        return own | _steps(own)
    if has_parameters(node):
        return dict.fromkeys(parameter_names(type(node))) | parameters_of(node) | _steps(parameters_of(node))
    if inspect.isroutine(node) or isinstance(node, functools.partial):
        named = inspect.signature(node).parameters.values()
        return {p.name: p.default for p in named if p.name not in _arguments(node) and p.kind is not p.VAR_KEYWORD}
    if node is None or type(node).__module__ in ("builtins", "numpy") or inspect.isclass(node):
        return {}
    return {name: getattr(node, name) for name in inspect.signature(type(node)).parameters if hasattr(node, name)}


def _arguments(function: Any) -> list[str]:
    """Those that a study passes to it: n, or X and y."""
    names = list(inspect.signature(function).parameters)
    return ["n"] if names[:1] == ["n"] else names[:2]


def _steps(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: step for name, step, *_ in parameters.get("steps") or ()}


def _replaced(node: Any, name: str, value: Any) -> Any:
    if has_parameters(node):
        node = Recipe.of(node)
    if isinstance(node, Recipe):
        if name in (steps := _steps(node.parameters)):
            name, value = "steps", list((steps | {name: value}).items())
        return dataclasses.replace(node, parameters={**node.parameters, name: value})
    if inspect.isroutine(node) or isinstance(node, functools.partial):
        return functools.partial(node, **{name: value})
    given = _parameters(node)
    if not is_built_in(type(node)) and repr(_parameters(type(node)(**given))) != repr(given):
        raise InputError(
            f"grid: {type(node).__name__} does not keep its parameters as they were given, so it cannot be made again "
            f"with another {name}. Give the study a mapping from labels to its objects"
        )
    return type(node)(**given | {name: value})


def _paths(node: Any, depth: int = 4) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each key that names something in it, with the way there. A shorter way comes first."""
    own = _parameters(node) if depth else {}
    yield from ((name, (name,)) for name in own)
    for name, held in own.items():
        if isinstance(held, int | float) and "PowerLaw" in _annotation(node, name):  # a number may become a power law
            held = PowerLaw()
        for key, path in _paths(held, depth - 1):
            yield f"{name}.{key}", (name, *path)
    steps = _steps(own)
    for name in [*reversed(steps), *(name for name in _HOLDERS if name in own)]:
        yield from ((key, (name, *path)) for key, path in _paths(own[name], depth - 1))


def _annotation(node: Any, name: str) -> str:
    own = dataclasses.fields(node) if dataclasses.is_dataclass(node) else ()
    return next((str(each.type) for each in own if each.name == name), "")


def _assigned(node: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    node = PowerLaw() if isinstance(node, int | float) else node  # a number becomes a power law
    return _replaced(node, path[0], _assigned(_parameters(node)[path[0]], path[1:], value))


def parameter_paths(value: Any) -> dict[str, tuple[str, ...]]:
    """Each key that names something in an object, with the shortest way there."""
    return dict(reversed(list(_paths(value))))


def with_parameter(node: Any, key: str, value: Any) -> Any:
    """A new object in which `key` has this value; None if it has no such key. `__` will do for a dot."""
    paths, key = parameter_paths(node), key.replace("__", ".")
    if key not in paths and has_parameters(node):  # in YAML a classifier stands under that name
        key = key.removeprefix("estimator.")
    if key not in paths:
        return None
    if isinstance(value, Mapping) and {"scale", "exponent"} & set(value):
        raise InputError("in Python a power law is PowerLaw(scale=…, exponent=…), and not a mapping")
    return _assigned(node, paths[key], value)
