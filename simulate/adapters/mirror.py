"""Giving a worker the user's modules as they stand in the caller's process, and not as their files have them.

A worker imports a module afresh, and so misses `lab.CONFIG.c = 0.9`, a class attribute that a script has set, or a
function that it has replaced. A `Mirror` lists every *place* in the user's modules, which is a global or a member of
a class, with a hash of its value and a copy. A worker imports the modules, and takes the copy wherever its own hash
differs. Whatever has not been changed is thus left as the import made it, and need not even be fit for sending. A
changed value that cannot be sent is refused by name.
"""

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from simulate.adapters.fingerprint import Fingerprint, Walk, captured_by, is_compiled, members_of, own_attributes
from simulate.adapters.foreign import changed_sklearn_config
from simulate.adapters.live import thaw
from simulate.adapters.sending import packed, unpacked
from simulate.core.errors import InputError
from simulate.core.identity import digest
from simulate.core.origins import bytecode, file_of

_ABSENT = object()


class Place(NamedTuple):
    module: str
    name: str
    """Dotted, for a member of a class."""

    def holder(self) -> tuple[Any, str]:
        *path, last = self.name.split(".")
        found: Any = importlib.import_module(self.module)
        for name in path:
            found = getattr(found, name)
        return found, last

    def value(self) -> Any:
        holder, name = self.holder()
        return vars(holder).get(name, _ABSENT)


class Reflection(NamedTuple):
    place: Place
    hash: str
    copy: bytes | None
    """None if the value cannot be sent."""


class _Shallow(Walk):
    """It hashes a value alone. The globals and the classes that the value uses have places of their own."""

    def visit(self, value: Any) -> Any:
        if inspect.ismodule(value):
            return value.__name__
        if inspect.isclass(value):
            return [value.__module__, value.__qualname__]
        return super().visit(value)

    def _function(self, function: FunctionType) -> Any:
        held = [function.__defaults__, function.__kwdefaults__, captured_by(function), own_attributes(function)]
        return [function.__globals__.get("__name__"), bytecode(function.__code__), self.visit(held)]


def _hash(value: Any) -> str:
    return digest(_Shallow().visit(value))


def _places(module: str, members: Mapping[str, Any], prefix: str = "") -> Iterator[Place]:
    for name, value in members.items():
        if not (inspect.ismemberdescriptor(value) or inspect.isgetsetdescriptor(value)):
            yield Place(module, prefix + name)
        is_defined_here = inspect.isclass(value) and (value.__module__, value.__qualname__) == (module, prefix + name)
        if is_defined_here and not issubclass(value, Enum):
            yield from _places(module, members_of(value), f"{prefix}{name}.")


def _with_globals(function: FunctionType, space: dict[str, Any]) -> FunctionType:
    twin = FunctionType(function.__code__, space, function.__name__, function.__defaults__, function.__closure__)
    twin.__kwdefaults__, twin.__qualname__ = function.__kwdefaults__, function.__qualname__
    twin.__module__ = function.__module__
    vars(twin).update(vars(function))
    return twin


@dataclass(frozen=True, eq=False)
class Mirror:
    """`files` has the path of each module. A distant worker also gets `roots` for sys.path, and a working `folder`."""

    files: Mapping[str, str] = field(default_factory=dict)
    reflections: Sequence[Reflection] = ()
    sklearn_config: Mapping[str, Any] = field(default_factory=dict)
    roots: Sequence[str] = ()
    folder: str | None = None

    @classmethod
    def of(cls, fingerprints: Iterable[Fingerprint]) -> "Mirror":
        outside = [found for found in fingerprints if found.outside]
        names = sorted({name for found in outside for name in found.modules})
        files = {name: path for name in names if (path := file_of(name))}
        places = sorted({Place(*patch) for found in outside for patch in found.patches})
        for name in files:
            public = {key: value for key, value in vars(sys.modules[name]).items() if not key.startswith("__")}
            places += _places(name, public)
        # Functions come first, since other values refer to them by name.
        places.sort(key=lambda place: not isinstance(place.value(), FunctionType))
        is_used = {name for found in outside for name in found.ingredients}
        reflections = [Reflection(place, _hash(place.value()), _copy(place.value(), files)) for place in places]
        reflections = [
            r for r in reflections if r.copy or "." in r.place.name or f"the global {r.place.name}" in is_used
        ]
        return cls(files, reflections, changed_sklearn_config())

    def apply(self) -> None:
        """In the worker."""
        sys.path[:0] = self.roots
        if self.folder:
            os.chdir(self.folder)
        if self.sklearn_config:
            importlib.import_module("sklearn").set_config(**self.sklearn_config)
        modules = [_imported(name, path) for name, path in self.files.items()]
        stale = [reflection for reflection in self.reflections if _hash(reflection.place.value()) != reflection.hash]
        for place, _, copy in stale:
            if copy is None:
                raise InputError(
                    f"executor: {place.module}.{place.name} has changed since its module was imported, and cannot be "
                    "sent to a worker. Make the change in the module, or use executor=serial"
                )
            value = unpacked(copy)
            if isinstance(value, FunctionType) and (home := value.__globals__.get("__name__", "")) in self.files:
                value = _with_globals(value, vars(sys.modules[home]))
            setattr(*place.holder(), value)
        walk = Walk()
        walk.visit(modules)
        thaw(wrapper for wrapper in walk.wrappers if stale or not is_compiled(wrapper))


def _copy(value: Any, mirrored: Mapping[str, str]) -> bytes | None:
    """A function is sent as a twin, since by its own name the worker would find the one that it is to replace."""
    if isinstance(value, FunctionType):
        home = value.__globals__.get("__name__", "")
        if home in mirrored:
            value = _with_globals(value, {"__name__": home})
        elif home != value.__module__:  # it has taken the name of the one that it wraps
            value = _with_globals(value, value.__globals__)
    try:
        return packed(value)
    except Exception:  # pickling runs the user's code, which can raise anything
        return None


def _imported(name: str, path: str) -> ModuleType:
    """The caller may have loaded it from a place where an import would not look."""
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError:
        module = None
    if module is None or module.__file__ is None or not Path(module.__file__).samefile(path):
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module
