"""The CPU time of work, without compilation and imports. Those happen once, to whichever task comes first.

numba announces its compilations. Imports are seen through `sys.meta_path`, where a finder that finds nothing itself
times the loader that the next one chooses. Each thread has a watch of its own.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

from numba.core import event


class _Watch(threading.local):
    """Adds up the time that a thread spends compiling or importing. Either can happen inside the other."""

    seconds = 0.0
    on_change: Callable[[bool], None] | None = None
    """None while the thread is not watched."""
    on_restart: Callable[[], None] | None = None
    depth = 0
    _since = 0.0

    def start(self) -> None:
        self.depth += 1
        if self.depth == 1 and self.on_change:
            self._since = time.process_time()
            self.on_change(True)

    def end(self) -> None:
        self.depth -= 1
        if self.depth == 0 and self.on_change:
            self.seconds += time.process_time() - self._since
            self.on_change(False)

    @contextmanager
    def preparing(self) -> Iterator[None]:
        self.start()
        try:
            yield
        finally:
            self.end()


_WATCH = _Watch()


class _Compilations(event.Listener):  # type: ignore[misc]
    """numba tells every listener of every thread's compilations."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _: object) -> None:
        if threading.get_ident() == self._thread:
            _WATCH.start()

    def on_end(self, _: object) -> None:
        if threading.get_ident() == self._thread:
            _WATCH.end()


class _TimedLoader:
    """Stands in for a module's loader until the module is run. The module itself sees only the real one."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        with _WATCH.preparing():
            return self._loader.create_module(spec)  # type: ignore[union-attr]

    def exec_module(self, module: Any) -> None:
        self._spec.loader = module.__loader__ = self._loader
        with _WATCH.preparing():
            self._loader.exec_module(module)  # type: ignore[union-attr]


class _Imports:
    """The finder. Only a watched thread's outermost import needs timing."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if _WATCH.on_change is None or _WATCH.depth:
            return None
        with _WATCH.preparing():
            finders = (finder for finder in sys.meta_path.copy() if hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _TimedLoader(spec)  # type: ignore[assignment]
        return spec


def working_time() -> float:
    """CPU seconds, on a clock that stands still for compilation and imports inside `timing`."""
    return time.process_time() - _WATCH.seconds


def restart_timeout() -> None:
    """For a task of several fits, each of which is to have the time that one fit gets."""
    if _WATCH.on_restart:
        _WATCH.on_restart()


@contextmanager
def timing(
    on_change: Callable[[bool], None] = lambda is_preparing: None, on_restart: Callable[[], None] | None = None
) -> Iterator[None]:
    """Watch this thread for compilation and imports. `on_change` is told when one begins and when it ends."""
    outer, finder = (_WATCH.on_change, _WATCH.on_restart), _Imports()
    _WATCH.on_change, _WATCH.on_restart = on_change, on_restart
    sys.meta_path.insert(0, finder)
    try:
        with event.install_listener("numba:compiler_lock", _Compilations()):
            yield
    finally:
        sys.meta_path.remove(finder)
        _WATCH.on_change, _WATCH.on_restart = outer
