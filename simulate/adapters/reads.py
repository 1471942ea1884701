"""The files that outside code opens. They are part of that code, so its rows stand only while they stay as they were.

An audit hook sees each file that Python opens while a `watch` lasts. Code may also read a file once and keep what it
found, so each file is remembered under the functions that were running. A later task that can reach one of those
functions, and does not open anything through it, is taken to rely on what that function read before.
"""

import functools
import os
import sys
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, TypeAlias

from simulate.core import origins

Files: TypeAlias = dict[str, str]
"""The hash of each file by its absolute path; empty for one that does not exist."""

_SYSTEM = (
    *("/dev/", "/proc/", "/sys/", "/etc/", "/usr/lib/", "/usr/share/"),
    *("/System/", "/private/etc/", "/var/db/"),  # macOS
    os.environ.get("SYSTEMROOT", "C:\\Windows") + "\\",
)
_MACHINERY = {"importlib", "_frozen_importlib", "_frozen_importlib_external", "linecache", "numba", "zipimport"}
"""What these open is code, which a fingerprint covers."""

REMEMBERED: dict[str, Files] = {}
"""What each function has opened in this process, by `name_of` its code."""


def name_of(code: CodeType) -> str:
    """Code that has no file, such as the `__init__` of every dataclass, is told apart by what it does."""
    home = origins.bytecode(code) if code.co_filename.startswith("<") else code.co_filename
    return f"{home}:{code.co_firstlineno}:{code.co_name}"


def content_of(path: str) -> str:
    try:
        if sys.platform == "win32":  # where st_ctime is when a file was made, so that an edit can leave no trace
            return origins.file_digest(path)
        status = Path(path).stat()
        return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return ""


@functools.lru_cache(maxsize=4096)
def _digest(path: str, *_: int) -> str:
    return origins.file_digest(path)


def remembered_by(functions: Collection[str], memory: Mapping[str, Files] = REMEMBERED) -> Files:
    return {path: content for name in memory.keys() & functions for path, content in memory[name].items()}


@dataclass(eq=False)
class Watch:
    """What has been opened since it began."""

    caller: FrameType
    """The frame that began it. What lies outside that is not looked at, since a study may run inside an import."""
    _read: Files = field(default_factory=dict)
    _written: set[str] = field(default_factory=set)
    _readers: dict[str, set[str]] = field(default_factory=dict)

    def saw(self, path: str, is_written: bool, functions: Collection[str]) -> None:
        if is_written:
            self._written.add(path)
        elif path not in self._written:
            self._read.setdefault(path, content_of(path))
            for name in functions:
                self._readers.setdefault(name, set()).add(path)

    def remember(self) -> None:
        """A file that has come and gone was the code's own."""
        self._read = {path: content for path, content in self._read.items() if not content or Path(path).exists()}
        for name, paths in self._readers.items():
            REMEMBERED.setdefault(name, {}).update({path: self._read[path] for path in paths & self._read.keys()})

    def relied_on(self, functions: frozenset[str], elsewhere: Mapping[str, Files]) -> Files:
        """For code that can reach these functions. `elsewhere` is what the process that sent it had remembered."""
        silent = functions - self._readers.keys()
        earlier = remembered_by(silent, elsewhere) | remembered_by(silent)
        return {path: content for path, content in earlier.items() if content == content_of(path)} | self._read


_WATCHES: list[Watch] = []
_IN_HOOK = threading.local()


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if not _WATCHES or event not in ("open", "sqlite3.connect") or getattr(_IN_HOOK, "is_busy", False):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike) or arguments[0] in ("", ":memory:"):
        return
    _IN_HOOK.is_busy = True  # hashing a file opens it
    try:
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100  # a link may be pointed elsewhere later
        frames = list(_stack(sys._getframe(1), _WATCHES[-1].caller))
        if _is_data(path) and not any(_package(frame) in _MACHINERY for frame in frames):
            is_written = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC))
            for each in _WATCHES:
                each.saw(path, is_written, [name_of(frame.f_code) for frame in frames])
    except (OSError, ValueError):  # a name that no file can have, of which the caller is about to hear
        pass
    finally:
        _IN_HOOK.is_busy = False


def _stack(frame: FrameType | None, end: FrameType) -> Iterator[FrameType]:
    while frame is not None and frame is not end:
        yield frame
        frame = frame.f_back


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_data(path: str) -> bool:
    is_special = os.path.lexists(path) and not Path(path).is_file()
    return not (is_special or path.startswith(_SYSTEM) or origins.is_installed(path))


@functools.cache
def _install() -> None:
    """A hook cannot be removed, so a process that runs no outside code gets none."""
    sys.addaudithook(_hook)


@contextmanager
def watch(*, is_needed: bool) -> Iterator[Watch]:
    watching = Watch(sys._getframe(2))  # past this generator and contextlib
    if not is_needed:
        yield watching
        return
    _install()
    _WATCHES.append(watching)
    try:
        yield watching
    finally:
        _WATCHES.remove(watching)
        watching.remember()
