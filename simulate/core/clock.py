"""The CPU time of work, without compilation and imports. Those happen once, to whichever task comes first."""

import builtins
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class _Preparation(event.Listener):  # type: ignore[misc]
    """Adds up the time that one thread spends compiling or importing. Either can happen inside the other."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.thread: int | None = None
        self.on_change: Callable[[bool], None] = lambda is_preparing: None
        self.on_restart: Callable[[], None] = lambda: None
        self._depth = 0
        self._since = 0.0

    def on_start(self, _: object = None) -> None:
        if threading.get_ident() == self.thread:
            self._depth += 1
            if self._depth == 1:
                self._since = time.process_time()
                self.on_change(True)

    def on_end(self, _: object = None) -> None:
        if threading.get_ident() == self.thread:
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.process_time() - self._since
                self.on_change(False)


_PREPARATION = _Preparation()


def working_time() -> float:
    """CPU seconds, on a clock that stands still for compilation and imports inside `timing`."""
    return time.process_time() - _PREPARATION.seconds


def restart_timeout() -> None:
    """For a task of several fits, each of which is to have the time that one fit gets."""
    _PREPARATION.on_restart()


@contextmanager
def timing(
    on_change: Callable[[bool], None] = lambda is_preparing: None, on_restart: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Watch this thread for compilation and imports. `on_change` is told when one begins and when it ends."""
    plain_import, outer = builtins.__import__, (_PREPARATION.thread, _PREPARATION.on_change, _PREPARATION.on_restart)

    def watched_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        package = ""
        if level and globals:
            package = str(globals.get("__package__")).rsplit(".", level - 1)[0]
        if f"{package}.{name}".strip(".") in sys.modules:
            return plain_import(name, globals, locals, fromlist, level)
        _PREPARATION.on_start()
        try:
            return plain_import(name, globals, locals, fromlist, level)
        finally:
            _PREPARATION.on_end()

    _PREPARATION.thread, _PREPARATION.on_change, _PREPARATION.on_restart = threading.get_ident(), on_change, on_restart
    builtins.__import__ = watched_import
    try:
        with event.install_listener("numba:compiler_lock", _PREPARATION):
            yield
    finally:
        builtins.__import__ = plain_import
        _PREPARATION.thread, _PREPARATION.on_change, _PREPARATION.on_restart = outer
