"""Lists and counts in a sentence."""

import re
from collections.abc import Iterable, Sequence
from typing import Any


def listed(words: Sequence[str]) -> str:
    """As in "a, b and c", with semicolons if the words hold commas."""
    if len(words) < 2:
        return "".join(words)
    separator = "; " if any("," in word for word in words) else ", "
    return f"{separator.join(words[:-1])} and {words[-1]}"


def snake_case(name: str) -> str:
    """A class's name as a table or a config spells it."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("ada_boost", "adaboost").replace("_boost", "boost")


def first_few(words: Sequence[object], most: int) -> str:
    """With commas, and an ellipsis for any beyond the first few."""
    shown = ", ".join(map(str, words[:most]))
    return f"{shown}, …" if len(words) > most else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def kept_apart(values: Sequence[Any]) -> list[Any]:
    """A grid's values for a column. Where two differ only in type, as 1 and 1.0 do, all are given as words."""
    return list(values if len(set(values)) == len(set(map(repr, values))) else map(str, values))


class MinorNotice(str):
    """A sentence that most readers can skip. The report folds it away, and the terminal leaves it out."""

    __slots__ = ()


class Command(str):
    """A sentence that ends in something to copy, and so is never broken across lines."""

    __slots__ = ()


def in_front(sentences: Iterable[str]) -> list[str]:
    return [sentence for sentence in sentences if not isinstance(sentence, MinorNotice)]
