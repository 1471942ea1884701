"""Values as their annotations have them, so that 2 and 2.0 give one key, and one seed, however they were written."""

import contextlib
import copy
import dataclasses
import inspect
import pkgutil
import re
import typing
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from simulate.core.errors import InputError

Kind = TypeVar("Kind")


def locate(path: object, key: str) -> Any:
    """Whatever a dotted name such as my.Wave refers to."""
    try:
        return pkgutil.resolve_name(str(path))
    except (Exception, SystemExit) as error:  # importing runs the user's code, which can raise anything
        if isinstance(error, ModuleNotFoundError) and error.name in ("lightgbm", "xgboost", "catboost"):
            raise InputError(f"{key}: {error.name} is not installed. It comes with: pip install '.[peers]'") from error
        raise InputError(
            f"{key}: cannot import {path} ({type(error).__name__}: {error}). Give module.name, with the module "
            "installed, in the current folder or in --config-dir"
        ) from error


def signature(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(target, eval_str=True).parameters)
    except NameError:  # an annotation that only a type checker can resolve
        return dict(inspect.signature(target).parameters)
    except ValueError:  # compiled code
        return {}


def has_origin(hint: Any, origin: object) -> bool:
    """Whether a type, or one of a union's, is a generic of `origin`."""
    return any(typing.get_origin(option) is origin for option in (hint, *typing.get_args(hint)))


def checked(value: Any, hint: Any, key: str) -> Any:
    """`value` as the annotated type: 1e5 as an int, a list or a lone number as a tuple."""
    if hint is Any or hint is inspect.Parameter.empty or isinstance(hint, str):
        return value
    options = [hint, *typing.get_args(hint)]
    is_tuple = has_origin(hint, tuple)
    if isinstance(value, np.ndarray | np.generic) and hint is not np.ndarray:
        value = value.tolist()
    if isinstance(value, range | tuple) and is_tuple:
        value = list(value)
    if is_tuple and float not in options and not isinstance(value, list | None):
        value = [value]
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, bool) and bool not in options:
            raise InputError(f"{key} cannot be true or false")
        if isinstance(item, str) and re.fullmatch(r"0\d+", item) and not re.search(r"\b(str|Any)\b", str(hint)):
            raise InputError(f"{key}: {item} starts with a zero. Write numbers without a thousands separator")
    try:
        return _adapter(hint).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "int_from_float":
            fix = "Round it; for an array, add .round()"
            raise InputError(f"{key} must be a whole number, not {first['input']!r}. {fix}") from None
        raise InputError(f"{key}: {first['msg'].replace('Input', 'it')}, not {first['input']!r}") from None


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    with contextlib.suppress(PydanticUserError):  # a dataclass brings its own config
        return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))
    return TypeAdapter(hint)


def normalised(value: Kind) -> Kind:
    """A dataclass with its numbers as a config would have given them; the object itself if they already are."""
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return value
    known = signature(type(value))
    changes = {}
    for name in {field.name for field in dataclasses.fields(value)} & set(known):
        old = new = getattr(value, name)
        if type(old) in (tuple, list) and all(map(dataclasses.is_dataclass, old)):
            new = type(old)(map(normalised, old))
        elif dataclasses.is_dataclass(old):
            new = normalised(old)
        elif isinstance(old, int | float | np.number | tuple | list):
            with contextlib.suppress(InputError):  # the class has accepted it, so its annotation is only loose
                new = checked(old, known[name].annotation, name)
        if new is not old and repr(new) != repr(old):
            changes[name] = new
    result = copy.copy(value) if changes else value
    for name, new in changes.items():
        object.__setattr__(result, name, new)
    return result
