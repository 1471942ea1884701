"""The time and memory that the running task may take, for work that sizes itself."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Room(NamedTuple):
    seconds: float = math.inf
    memory: float = math.inf
    """In bytes."""


_ROOM: ContextVar[Room | None] = ContextVar("room", default=None)


def room() -> Room:
    return _ROOM.get() or Room()


@contextmanager
def within(limits: Room) -> Iterator[None]:
    token = _ROOM.set(limits)
    try:
        yield
    finally:
        _ROOM.reset(token)
