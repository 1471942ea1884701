"""Pickling work for another process."""

import functools
import io
import math
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from simulate.adapters.fingerprint import Walk
from simulate.adapters.private import is_cached_function
from simulate.core.errors import InputError


def _cached_property(function: Callable[..., Any], name: str) -> Any:
    made = functools.cached_property(function)
    made.attrname = name
    return made


def _cached_function(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _is_importable(function: Any) -> bool:
    found: Any = sys.modules.get(function.__module__)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is function and function.__module__ != "__main__"


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle sends a script's code by value, but fails on these two, and on a module that has no file.

    A path travels as text, since only Windows can make a path of its own kind.
    """

    def reducer_override(self, value: Any) -> Any:
        if type(value) is type(Path()):
            return Path, (value.as_posix(),)
        if type(value) is functools.cached_property:  # on Python 3.11 it holds a lock
            return _cached_property, (value.func, value.attrname)
        if is_cached_function(value) and not _is_importable(value):
            return _cached_function, (value.__wrapped__, value.cache_parameters())
        home = None
        if isinstance(value, type | type(_is_importable)):
            home = sys.modules.get(value.__module__)
        if home is not None and home.__spec__ is None and not hasattr(home, "__file__"):
            cloudpickle.register_pickle_by_value(home)
        return super().reducer_override(value)


def packed(value: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


def unpacked(content: bytes) -> Any:
    try:
        return pickle.loads(content)
    except Exception as error:  # unpickling runs the user's code, which can raise anything
        raise InputError(
            f"executor: a worker could not rebuild what it was sent ({type(error).__name__}: {error}). "
            "executor=serial needs no sending"
        ) from error


@dataclass(frozen=True)
class Parcel:
    """Arrives as the packed bytes of its content. It is packed only when it is sent, so a queue of them stays small."""

    content: object

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return bytes, (packed(self.content),)


def obstacle_to_sending(value: object) -> str:
    """Why a value cannot be sent, with the name of what is in the way if that can be found; or nothing."""
    try:
        packed(value)
    except Exception as error:
        walk = Walk()
        walk.visit(value)
        return "; ".join([*walk.unsendable[:1], f"{type(error).__name__}: {error}"])
    return ""


class _Counter(io.RawIOBase):
    """A file that keeps only its length."""

    length = 0

    def write(self, data: Any) -> int:
        self.length += memoryview(data).nbytes
        return memoryview(data).nbytes


def pickled_size(value: object) -> float:
    """In bytes; NaN if it cannot be pickled."""
    counter = _Counter()
    try:
        cloudpickle.dump(value, counter)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError):
        return math.nan
    return float(counter.length)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An object as it stood. An array that has not changed since the snapshot before is shared with that one."""

    pickled: bytes
    arrays: list[bytes]
    new_bytes: int

    @classmethod
    def of(cls, value: object, before: "Snapshot | None") -> "Snapshot | None":
        """None if it cannot be pickled, or if the first of a series cannot be made again."""
        file = io.BytesIO()
        buffers: list[pickle.PickleBuffer] = []
        try:
            _Pickler(file, protocol=5, buffer_callback=buffers.append).dump(value)
            if before is None:
                pickle.loads(file.getvalue(), buffers=buffers)
        except (pickle.PicklingError, TypeError, ValueError, RecursionError):
            return None
        known = {content: content for content in before.arrays} if before else {}
        arrays = [known.get(content := buffer.raw().tobytes(), content) for buffer in buffers]
        return cls(file.getvalue(), arrays, file.tell() + sum(len(own) for own in arrays if own not in known))

    def taken(self) -> Any:
        return pickle.loads(self.pickled, buffers=map(bytearray, self.arrays))
