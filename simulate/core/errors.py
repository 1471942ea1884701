"""The error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

MAX_CHOICES = 80


class InputError(ValueError):
    """The request cannot be carried out; the message names the cause and the fix."""


class BadValueError(InputError):
    """A parameter is out of range. The message starts with its name, so a caller can add the group."""


def require(holds: object, name: str, expected: str, value: object) -> None:
    """Refuse `value` for the parameter `name` unless the condition holds."""
    if not holds:
        raise BadValueError(f"{name} must be {expected}, not {value!r}")


def require_count(name: str, value: object, least: int = 1, most: int = 10**9) -> None:
    """Refuse `value` unless it is a whole number in the range."""
    require(
        isinstance(value, Integral) and least <= int(value) <= most,
        name,
        f"a whole number from {least} to {most:,}",
        value,
    )


def as_count(name: str, value: object, least: int = 1, most: int = 10**9) -> int:
    """A whole number in the range, which may be written as 1e3."""
    count: Any = int(value) if isinstance(value, float) and value.is_integer() else value
    require_count(name, str(count) if isinstance(count, bool) else count, least, most)
    return int(count)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that points from an unknown word to the known ones."""
    known = sorted(choices)
    close = get_close_matches(word, known, n=1)
    guess = f"Did you mean {close[0]}? " if close else ""
    if len(known) > MAX_CHOICES:
        return f"{guess}The nearest of {len(known)} are: {', '.join(get_close_matches(word, known, n=8, cutoff=0))}."
    if known:
        return f"{guess}Choose from: {', '.join(known)}."
    return "There is nothing to choose from."
