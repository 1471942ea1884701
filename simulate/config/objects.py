"""Building objects from `_target_` nodes, with each parameter checked against its annotation."""

import contextlib
import dataclasses
import inspect
import pkgutil
import typing
from collections import abc
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from simulate.core.errors import BadValueError, InputError, suggest
from simulate.core.power_law import PowerLaw
from simulate.core.recipe import Recipe

Kind = TypeVar("Kind")
META = ("_target_", "name")
MISSING = "???"


def locate(path: object, key: str) -> Any:
    """Whatever a dotted name such as my.Wave refers to."""
    try:
        return pkgutil.resolve_name(str(path))
    except Exception as error:  # importing runs the user's code, which can raise anything
        raise InputError(
            f"{key}: cannot import {path} ({type(error).__name__}: {error}). Give module.name, with the module "
            "installed, in the current folder or in --config-dir"
        ) from error


def is_estimator(target: object) -> bool:
    """Whether this is a third-party classifier, whose parameters are its own to check."""
    return inspect.isclass(target) and hasattr(target, "fit") and hasattr(target, "predict")


def _signature(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(target, eval_str=True).parameters)
    except NameError:  # an annotation that only a type checker can resolve
        return dict(inspect.signature(target).parameters)


def parameters(target: Any) -> dict[str, inspect.Parameter]:
    """The named parameters of a class or function. An object that is ready to use has none."""
    if not (inspect.isclass(target) or inspect.isfunction(target)):
        return {}
    return {name: p for name, p in _signature(target).items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def defaults(target: Any) -> dict[str, Any]:
    """Each parameter with its default as it would be written in YAML, or ??? if it is required."""
    return {name: MISSING if p.default is p.empty else as_node(p.default) for name, p in parameters(target).items()}


def as_node(value: Any) -> Any:
    if isinstance(value, PowerLaw):
        return dataclasses.asdict(value)
    if isinstance(value, list | tuple):
        return [as_node(item) for item in value]
    return value if isinstance(value, bool | int | float | str | None) else DEFAULT


DEFAULT = "<default>"
"""Stands for a default that YAML cannot spell; the parameter is then left to the class."""


def build(node: Mapping[str, Any], key: str, kind: type[Kind], supplied: Mapping[str, Any] | None = None) -> Kind:
    """The object that a node describes. `supplied` holds ready values for those parameters that it has."""
    built = _construct(node, key, supplied or {})
    if not isinstance(built, kind):
        raise InputError(
            f"{key}._target_: {node['_target_']} does not give a {kind.__name__}. Subclass "
            f"{kind.__module__}.{kind.__name__}"
        )
    return built


def _construct(node: Mapping[str, Any], key: str, supplied: Mapping[str, Any]) -> Any:
    target = locate(node["_target_"], f"{key}._target_")
    given = {name: value for name, value in node.items() if name not in META}
    if not (inspect.isclass(target) or inspect.isfunction(target) or given):
        return target
    return call(target, given, key, supplied)


def call(
    target: Callable[..., Kind], given: Mapping[str, Any], key: str, supplied: Mapping[str, Any] | None = None
) -> Kind:
    """Call `target` with config values, turning every complaint into a message that names the key."""
    known = parameters(target)
    is_open = not known or any(p.kind is p.VAR_KEYWORD for p in _signature(target).values())
    arguments = {name: value for name, value in (supplied or {}).items() if name in known}
    for name, value in given.items():
        if name not in known and not is_open:
            raise InputError(f"{key}.{name} is not a key. {suggest(str(name), known)}")
        if value not in (MISSING, DEFAULT):
            arguments[name] = coerce(value, known[name].annotation if name in known else Any, f"{key}.{name}")
    for name, parameter in known.items():
        if name not in arguments and parameter.default is parameter.empty:
            raise InputError(f"{key}.{name} has no value: add {key}.{name}=…")
    try:
        return target(**arguments)
    except BadValueError as error:
        raise InputError(f"{key}.{error}") from None
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    except Exception as error:  # a user's own constructor
        raise InputError(
            f"{key}: {getattr(target, '__name__', target)} raised {type(error).__name__}: {error}"
        ) from error


def recipe(node: Any, key: str) -> Recipe:
    node = {"_target_": node} if isinstance(node, str) else node
    if not isinstance(node, dict) or node.get("_target_", MISSING) == MISSING:
        raise InputError(f"{key}._target_ has no value: add, say, {key}._target_=sklearn.tree.DecisionTreeClassifier")

    def parameter(value: Any, key: str) -> Any:
        if isinstance(value, dict) and "_target_" in value:
            return recipe(value, key)
        if isinstance(value, dict) and "exponent" in value:
            return call(PowerLaw, value, key)
        return [parameter(item, key) for item in value] if isinstance(value, list) else value

    values = {name: parameter(value, f"{key}.{name}") for name, value in node.items() if name not in META}
    return Recipe(locate(node["_target_"], f"{key}._target_"), values)


def coerce(value: Any, hint: Any, key: str) -> Any:
    """A config value as the annotated type: 1e5 as an int, a list as a tuple, a dotted name as a function."""
    options = [hint, *typing.get_args(hint)]
    origins: list[Any] = [typing.get_origin(option) for option in options]
    if hint is Recipe:
        return recipe(value, key)
    if isinstance(value, dict) and "_target_" in value:
        return build(
            value, key, hint if inspect.isclass(hint) and hint not in (Any, inspect.Parameter.empty) else object
        )
    if isinstance(value, list):
        value = [coerce(item, Any, f"{key}[{k}]") if isinstance(item, dict) else item for k, item in enumerate(value)]
    if isinstance(value, str) and abc.Callable in origins:
        value = locate(value, key)
    if isinstance(value, dict) and PowerLaw in options:
        return call(PowerLaw, value, key)
    if hint is Any or hint is inspect.Parameter.empty or isinstance(hint, str):
        return value
    if tuple in origins:
        item = next(typing.get_args(option)[0] for option in options if typing.get_origin(option) is tuple)
        if isinstance(value, list) and dataclasses.is_dataclass(item):
            return tuple(call(typing.cast(Any, item), coerce(v, dict, key), f"{key}[{k}]") for k, v in enumerate(value))
        if float not in options and not isinstance(value, list | None):
            value = [value]
    if bool not in options and any(isinstance(item, bool) for item in (value if isinstance(value, list) else [value])):
        raise InputError(f"{key} cannot be true or false")
    try:
        return _adapter(hint).validate_python(value)
    except ValidationError as error:
        raise InputError(
            f"{key}: {error.errors()[0]['msg'].replace('Input', 'it')}, not {error.errors()[0]['input']!r}"
        ) from None


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    with contextlib.suppress(PydanticUserError):  # a dataclass brings its own config
        return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))
    return TypeAdapter(hint)
