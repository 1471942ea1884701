"""Refusing an argument of a wrong type at a public constructor or function, by its annotation.

The check asks only for the right kind of value. Any real number passes for an int or a float, and any collection or
lone item for a tuple or an array. Ranges and shapes are left to the code that is called.
"""

import functools
import inspect
import os
import typing
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.errors import BadValueError, InputError
from simulate.core.typed import signature

Target = TypeVar("Target", bound=Callable[..., Any])

_KINDS: dict[object, tuple[Any, str]] = {
    bool: (bool | np.bool_ | int, "True or False"),
    int: (Real | Decimal, "a whole number"),
    float: (Real | Decimal, "a number"),
    str: (str, "a string"),
    Path: (str | os.PathLike, "a path"),
    NoneType: (NoneType, "None"),
    Callable: (Callable, "a function"),
    Mapping: (Mapping, "a dictionary"),
    dict: (Mapping, "a dictionary"),
}
_ARRAYS: tuple[object, ...] = (ArrayLike, ArrayLike | None)
_COMPONENTS = ("Distribution", "Method", "Learner", "Loss")
"""A name or a function may stand for one of these, and None for the default."""


def is_array(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, str) or is_array(item) for item in value[:8])
    return hasattr(value, "__array__") or (isinstance(value, Real | Iterable) and not isinstance(value, str | Mapping))


def _expected(hint: Any, value: Any) -> str:
    """What the annotation asks for, in words, or "" if the value is of that kind."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is np.ndarray or hint in _ARRAYS:
        return "" if is_array(value) else "an array"
    if origin in (typing.Union, UnionType):
        options = [_expected(option, value) for option in arguments]
        return " or ".join(dict.fromkeys(options)) if all(options) else ""
    if origin is Literal:
        return "" if isinstance(value, type(arguments[0])) else " or ".join(map(repr, arguments))
    if origin in _KINDS:
        kind, words = _KINDS[origin]
        is_lone = isinstance(value, np.ndarray) and value.size == 1  # as scikit-learn's `intercept_` is
        return "" if isinstance(value.item() if is_lone else value, kind) else words
    if origin is Any or origin is inspect.Parameter.empty or not inspect.isclass(origin):
        return ""
    if typing.Protocol in origin.__bases__:  # ours all describe functions
        return _expected(Callable, value)
    if issubclass(origin, Iterable) and arguments:
        is_collection = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        items = value[:8] if isinstance(value, list | tuple) else [] if is_collection else [value]
        wrong = next(filter(None, (_expected(arguments[0], item) for item in items)), "")
        return wrong and f"a list in which each item is {wrong}"
    if origin.__name__ in _COMPONENTS and (callable(value) or isinstance(value, str | None)):
        return ""
    return "" if isinstance(value, origin) else f"an instance of {origin.__name__}"


def _let_it_name_the_fix(construct: Callable[[], None]) -> None:
    """A class may recognise a usual slip, and its own message is then the better one."""
    try:
        construct()
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError):
        return


def checks_types(target: Target) -> Target:
    """Make a function, or a class, raise `InputError` for an argument that does not fit its annotation."""
    is_class = inspect.isclass(target)
    call: Any = target.__init__ if inspect.isclass(target) else target
    parameters = functools.cache(lambda: signature(call))

    @functools.wraps(call)
    def checking(*given: Any, **named: Any) -> Any:
        for name, value in (*zip(parameters(), given, strict=False), *named.items()):
            parameter = parameters().get(name)
            if parameter and value is not parameter.default and (expected := _expected(parameter.annotation, value)):
                if is_class:
                    _let_it_name_the_fix(functools.partial(call, *given, **named))
                raise BadValueError(f"{name} must be {expected}, not {value!r:.80}")
        return call(*given, **named)

    if is_class:
        target.__init__ = checking  # type: ignore[method-assign]
    return target if is_class else typing.cast(Target, checking)
