"""What a user's function takes, and how it is called."""

import copy
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


def arity(function: Callable[..., Any]) -> int:
    """How many arguments it must be given."""
    named = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in named)


def yields(function: object) -> bool:
    """Whether a call starts a generator. It may be a partial, or an object with `__call__`."""
    return inspect.isgeneratorfunction(function) or inspect.isgeneratorfunction(type(function).__call__)


def own_copy(function: Callable[..., Result]) -> Callable[..., Result]:
    """For one fit, so that whatever it sets on its own object is not overwritten by the next."""
    if isinstance(function, functools.partial):
        return functools.partial(own_copy(function.func), *function.args, **function.keywords)
    if inspect.ismethod(function):
        return types.MethodType(function.__func__, copy.copy(function.__self__))
    return copy.copy(function)
