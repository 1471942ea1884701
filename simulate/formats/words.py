"""Lists and counts in a sentence."""

from collections.abc import Sequence


def listed(words: Sequence[str]) -> str:
    """As in "a, b and c", with semicolons if the words hold commas."""
    if len(words) < 2:
        return "".join(words)
    separator = "; " if any("," in word for word in words) else ", "
    return f"{separator.join(words[:-1])} and {words[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
