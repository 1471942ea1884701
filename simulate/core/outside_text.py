"""Text that outside code has written, as a file may hold it.

The message of an exception or a warning can hold anything: a path, or the rows of the table that a fit was given. So
all such text passes through here on its way to a file. Its paths are cut. And while `withholding` lasts, as it does
for all work on a user's table, a message is left out altogether and is kept in memory for the terminal.
"""

import logging
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from simulate.core.paths import published

log = logging.getLogger("simulate")

WITHHELD = "(the message is not stored, since it may hold values of your table)"
MAX_SHOWN = 10

_withheld: ContextVar[list[str] | None] = ContextVar("withheld", default=None)


@contextmanager
def withholding(is_private: bool) -> Iterator[list[str]]:
    """The list fills with the whole text of whatever is withheld."""
    whole: list[str] = []
    token = _withheld.set(whole if is_private else None)
    try:
        yield whole
    finally:
        _withheld.reset(token)


def message_of(problem: BaseException | str) -> str:
    """The message of an exception or a warning."""
    if (whole := _withheld.get()) is None:
        return published(str(problem))
    whole.append(str(problem) if isinstance(problem, str) else f"{type(problem).__name__}: {problem}")
    return WITHHELD


def error_in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {message_of(error)}"


def traceback_of(error: BaseException) -> str:
    """While messages are withheld, it has only the frames and the type of the last exception."""
    if _withheld.get() is None:
        return published("".join(traceback.format_exception(error)))
    frames = published("".join(traceback.format_tb(error.__traceback__)))
    return f"Traceback (most recent call last):\n{frames}{error_in_words(error)}\n"


@dataclass(frozen=True)
class Terminal:
    """Shows the first few kinds of withheld messages. Two are of one kind if they begin alike but for their numbers."""

    _shown: set[str] = field(default_factory=set)

    def show(self, messages: Iterable[str]) -> None:
        for message in messages:
            kind = re.sub(r"[\d\W]+", "", message)[:60]
            if kind not in self._shown and len(self._shown) < MAX_SHOWN:
                self._shown.add(kind)
                log.warning("Shown here and stored nowhere: %s", message)
