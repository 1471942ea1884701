"""Ctrl-C and SIGTERM while tasks run in the caller's own process.

Python runs a signal's handler at the next line of Python code. After a long kernel, that line is often inside one of
numba's callbacks, which cannot pass an exception on: it becomes another error, or a crash. So there the handler waits
for the first function call outside them. And since a user's code may swallow the exception, the worker asks after each
task whether one was raised.
"""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_CALLBACKS = ("numba.core.serialize", "llvmlite")
_raised: list[BaseException] = []


def _is_in_callback(frame: FrameType | None) -> bool:
    stack = traceback.walk_stack(frame) if frame else ()
    return any(str(each.f_globals.get("__name__")).startswith(_CALLBACKS) for each, _ in stack)


def raise_if_interrupted() -> None:
    if _raised:
        raise _raised[0]


@contextmanager
def careful_interrupts() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    handlers: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    handlers = {number: handler for number, handler in handlers.items() if is_main and callable(handler)}

    def handle(number: int, frame: FrameType | None) -> None:
        def when_outside(later: FrameType, event: str, _: Any) -> None:
            if event == "call" and not _is_in_callback(later):
                sys.setprofile(None)
                handle(number, later)

        if _is_in_callback(frame):
            sys.setprofile(when_outside)
            return
        try:
            handlers[number](number, frame)
        except BaseException as interrupt:
            _raised.append(interrupt)
            raise

    for number in handlers:
        signal.signal(number, handle)
    try:
        yield
    finally:
        _raised.clear()
        for number, handler in handlers.items():
            signal.signal(number, handler)
