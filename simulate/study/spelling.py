"""A case's parts with their parameters, in words that tell its stored rows from those of another study."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from simulate.adapters.recipe import Recipe
from simulate.core.columns import PARTS
from simulate.core.errors import InputError
from simulate.core.identity import describe, digest, state
from simulate.core.paths import published
from simulate.core.power_law import PowerLaw
from simulate.design.case import Case

MAX_LISTED = 8
MAX_DEPTH = 6


def parameters_of(case: Case) -> dict[str, Any]:
    parts = {role: part for role in PARTS if (part := getattr(case.parts, role)) is not None}
    words = [f"{role}={_spelt(part, MAX_DEPTH, has_lists=not case.is_private)}" for role, part in parts.items()]
    return {"seed": case.seed, "parameters": published(", ".join(words))}


def _spelt(value: Any, depth: int, *, has_lists: bool) -> str:
    """A long list stands as a short hash.

    Beside a user's table so does any list of plain values, which may be its own.
    """
    inner = functools.partial(_spelt, depth=depth - 1, has_lists=has_lists)
    if isinstance(value, np.generic):
        value = value.item()
    if _is_plain(value):
        return repr(value)[:80]
    if isinstance(value, PowerLaw):
        return str(value)
    if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value) or isinstance(value, np.ufunc):
        return str(getattr(value, "__name__", type(value).__name__))
    if not depth:
        return "…"
    if isinstance(value, np.ndarray) and has_lists and value.size <= MAX_LISTED:
        return inner(value.tolist())
    if isinstance(value, np.ndarray | list | tuple | Mapping):
        if isinstance(value, np.ndarray) or len(value) > MAX_LISTED or (not has_lists and all(map(_is_plain, value))):
            return _hashed(value)
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{inner(key)}: {inner(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(inner, value))}]"
    name, held = _call(value)
    words = [inner(item) if isinstance(key, int) else f"{key}={inner(item)}" for key, item in held.items()]
    return f"{name}({', '.join(words)})"


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, bool | int | float | str)


def _hashed(value: Any) -> str:
    try:
        return f"#{digest(describe(value))[:6]}"
    except InputError:  # it refers to itself
        return "…"


def _call(value: Any) -> tuple[str, dict[Any, Any]]:
    """Its name, and its arguments by name or by position."""
    if isinstance(value, Recipe):
        return value.target.__name__, {**dict(enumerate(value.arguments)), **value.parameters}
    if isinstance(value, functools.partial):
        return "partial", {**dict(enumerate([value.func, *value.args])), **value.keywords}
    held = state(value)
    if isinstance(held, Mapping):
        return type(value).__name__, {key: item for key, item in held.items() if not str(key).startswith("_")}
    return type(value).__name__, dict(enumerate(held if isinstance(held, list | tuple) else [held]))
