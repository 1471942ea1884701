"""What a user's function takes."""

import inspect
from collections.abc import Callable
from typing import Any


def arity(function: Callable[..., Any]) -> int:
    """How many arguments it must be given."""
    named = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in named)


def yields(function: object) -> bool:
    """Whether a call starts a generator. It may be a partial, or an object with `__call__`."""
    return inspect.isgeneratorfunction(function) or inspect.isgeneratorfunction(type(function).__call__)
