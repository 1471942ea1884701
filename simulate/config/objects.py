"""Building objects from `_target_` nodes. pydantic checks each parameter, and this names the key in any complaint."""

import dataclasses
import functools
import inspect
import typing
from collections import abc
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from simulate.adapters.recipe import Recipe
from simulate.core.errors import BadValueError, InputError, suggest
from simulate.core.power_law import PowerLaw
from simulate.core.typed import checked, has_origin, locate, signature
from simulate.distributions import Distribution
from simulate.distributions.moving import WithPowerLaws
from simulate.methods import Method, Sklearn, adapter

Kind = TypeVar("Kind")
LABEL = "_label_"
"""Where a part's label goes if its class has a field called `name`."""
HYDRA_KEYS = ("_args_", "_partial_", "_convert_", "_recursive_")
MISSING = "???"
DEFAULT = "<default>"
"""Stands for a default that YAML cannot spell; the parameter is then left to the class."""


def is_estimator(target: object) -> bool:
    return inspect.isclass(target) and adapter.is_estimator(target)


def parameters(target: Any) -> dict[str, inspect.Parameter]:
    """The named parameters of a class or function. An object that is ready to use has none."""
    if not (inspect.isclass(target) or inspect.isfunction(target) or isinstance(target, functools.partial)):
        return {}
    return {name: p for name, p in signature(target).items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def defaults(target: Any) -> dict[str, Any]:
    """Each parameter with its default as it would be written in YAML, or ??? if it is required."""
    return {name: MISSING if p.default is p.empty else as_node(p.default) for name, p in parameters(target).items()}


def as_node(value: Any) -> Any:
    if isinstance(value, PowerLaw):
        return dataclasses.asdict(value)
    if isinstance(value, list | tuple):
        return [as_node(item) for item in value]
    if isinstance(value, bool | int | float | str | None):
        return value
    return DEFAULT


def _given(node: Mapping[str, Any], target: Any) -> dict[str, Any]:
    own = {"_target_", LABEL, *HYDRA_KEYS} | ({"name"} - set(parameters(target)))
    return {name: value for name, value in node.items() if name not in own}


def build(node: Mapping[str, Any], key: str, kind: Any = object, supplied: Mapping[str, Any] | None = None) -> Any:
    """The object that a node describes, which must be of the given kind. `supplied` holds ready arguments."""
    built = target = locate(node["_target_"], f"{key}._target_")
    given = _given(node, target)
    if set(HYDRA_KEYS) & set(node):
        bound_first = checked(node.get("_args_", []), list, f"{key}._args_")
        built = functools.partial(target, *(coerce(value, Any, f"{key}._args_") for value in bound_first))
        # What `_args_` has bound is no longer a keyword, so its default, which was filled in, must go.
        bound = {name: value for name, value in defaults(target).items() if name not in parameters(built)}
        given = {name: value for name, value in given.items() if name not in bound or value != bound[name]}
    if kind is Distribution and (power_laws := _power_laws(target, given, key)):
        plain = {name: value for name, value in given.items() if name not in power_laws}
        return WithPowerLaws(target, call(target, plain, key, later=True).keywords | power_laws)
    if inspect.isclass(target) or inspect.isfunction(target) or given or built is not target:
        built = call(built, given, key, supplied, later=checked(node.get("_partial_", False), bool, f"{key}._partial_"))
    if not isinstance(built, kind):
        raise InputError(
            f"{key}._target_: {node['_target_']} does not give a {kind.__name__}. Subclass "
            f"{kind.__module__}.{kind.__name__}"
        )
    return built


def _power_laws(target: Any, given: Mapping[str, Any], key: str) -> dict[str, PowerLaw]:
    """The parameters that are given as power laws of n, though they take numbers."""
    hints = {name: (p.annotation, *typing.get_args(p.annotation)) for name, p in parameters(target).items()}
    return {
        name: call(PowerLaw, value, f"{key}.{name}")
        for name, value in given.items()
        if isinstance(value, dict)
        and "exponent" in value
        and {int, float, inspect.Parameter.empty} & {*hints.get(name, ())}
        and PowerLaw not in hints[name]
    }


def call(
    target: Callable[..., Kind],
    given: Mapping[str, Any],
    key: str,
    supplied: Mapping[str, Any] | None = None,
    *,
    later: bool = False,
) -> Kind:
    """Call `target` with config values, or `later` only bind them."""
    known = parameters(target)
    is_open = not signature(target) or any(p.kind is p.VAR_KEYWORD for p in signature(target).values())
    arguments = dict(supplied or {})
    for name, value in given.items():
        if name not in known and not is_open:
            raise InputError(f"{key}.{name} is not a key. {suggest(str(name), known)}")
        if not (isinstance(value, str) and value in (MISSING, DEFAULT)):
            arguments[name] = coerce(value, known[name].annotation if name in known else Any, f"{key}.{name}")
    if later:
        return typing.cast(Kind, functools.partial(target, **arguments))
    for name, parameter in known.items():
        if name not in arguments and parameter.default is parameter.empty:
            raise InputError(f"{key}.{name} has no value: add {key}.{name}=…")
    try:
        return target(**arguments)
    except BadValueError as error:
        raise InputError(f"{key}.{error}") from None
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    except (Exception, SystemExit) as error:  # a user's own constructor
        name = getattr(target, "__name__", str(target))
        raise InputError(f"{key}: {name} raised {type(error).__name__}: {error}") from error


def recipe(node: Any, key: str) -> Recipe:
    if adapter.is_estimator(node):
        return Recipe.of(node)
    if isinstance(node, str):
        node = {"_target_": node}
    if not isinstance(node, dict) or node.get("_target_", MISSING) == MISSING:
        raise InputError(f"{key}._target_ has no value: add, say, {key}._target_=sklearn.tree.DecisionTreeClassifier")

    def parameter(value: Any, key: str) -> Any:
        if isinstance(value, dict) and "_target_" in value:
            if value.get("_partial_"):
                return build(value, key)
            return recipe(value, key)
        if isinstance(value, dict) and "exponent" in value:
            return call(PowerLaw, value, key)
        if isinstance(value, dict):
            return {name: parameter(item, f"{key}.{name}") for name, item in value.items()}
        if not isinstance(value, list):
            return value
        return [parameter(item, key) for item in value]

    target = locate(node["_target_"], f"{key}._target_")
    values = {name: parameter(value, f"{key}.{name}") for name, value in _given(node, target).items()}
    return Recipe(
        target, values, arguments=tuple(parameter(checked(node.get("_args_", []), list, f"{key}._args_"), key))
    )


def coerce(value: Any, hint: Any, key: str) -> Any:
    """A config value as the annotated type: a node as its object, and a dotted name as its function."""
    options = [hint, *typing.get_args(hint)]
    if hint is Recipe:
        return recipe(value, key)
    if hint is Method and isinstance(value, dict) and is_estimator(locate(value.get("_target_"), key)):
        return Sklearn(recipe(value, key))
    if hint is Method and not isinstance(value, dict):
        return adapter.as_method(value) or checked(value, hint, key)
    if isinstance(value, dict) and "_target_" in value:
        if inspect.isclass(hint) and hint not in (Any, inspect.Parameter.empty):
            return build(value, key, hint)
        return build(value, key)
    if isinstance(value, dict) and (classes := list(filter(dataclasses.is_dataclass, options))):
        return call(typing.cast(Any, classes[0]), value, key)
    if isinstance(value, str) and has_origin(hint, abc.Callable) and (str not in options or "." in value):
        value = locate(value, key)
    if isinstance(value, list):
        item = next((typing.get_args(option)[0] for option in options if typing.get_origin(option) is tuple), Any)
        value = [coerce(v, Any, f"{key}[{k}]") if isinstance(v, dict) else v for k, v in enumerate(value)]
        if dataclasses.is_dataclass(item):
            return tuple(
                call(typing.cast(Any, item), checked(v, dict, key), f"{key}[{k}]") for k, v in enumerate(value)
            )
    return checked(value, hint, key)
