"""All that can be seen of what outside code depends on.

A stored row may be reused only while the code that gave it would give it again. For a user's object that depends on
more than its fields: on its class, on the globals and closures that its functions read, on the user's modules and on
the versions of libraries. A `Walk` starts at the object and follows all of those. Each thing that it meets on the way
is hashed as an *ingredient*, under a name such as "the global C", so that a run can say what has changed.

A walker of code will always miss something. `reads` sees the files that the code opens. What the walk knows that it
cannot see into is listed among its `doubts`, and `verify` repeats stored tasks to catch the rest.
"""

import functools
import gc
import hashlib
import importlib
import inspect
import random
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType, MethodWrapperType, ModuleType
from typing import Any

import numpy as np

from simulate.adapters import private, reads, sources
from simulate.adapters.foreign import changed_sklearn_config
from simulate.adapters.uses import Uses, uses_of
from simulate.core import origins
from simulate.core.identity import attributes, cached_names, digest, id_of, place, state, states_identity
from simulate.core.trust import INERT, is_built_in

_GENERATORS = (np.random.Generator, np.random.RandomState)
_STATELESS = (type(threading.Lock()), type(threading.RLock()), type(sys.__stdout__))
_UNRELATED = {"__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__", "__replace__", "__annotate_func__"}
WHOLE = "a parameter"
"""The ingredient for the object itself. Whatever else changes shows in it too."""


@dataclass(eq=False)
class Fingerprint:
    """What a walk found. It is empty for built-in parts without a revision, which their descriptions give in full.

    Attributes
    ----------
    ingredients : a hash for each thing that the value depends on, under a name fit for a message.
    outside, corrected : whether it holds code that is not this package's, and a built-in part with a revision.
    files : the hash of each of the user's files.
    modules, functions, libraries : the user's modules and functions that it reaches, and the installed packages.
    patches : the module and the dotted name of each of a library's functions that the user has replaced.
    doubts : what could not be seen into, in words.
    """

    ingredients: dict[str, str] = field(default_factory=dict)
    outside: bool = False
    corrected: bool = False
    files: dict[str, str] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)
    patches: set[tuple[str, str]] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)

    def joined(self, other: "Fingerprint") -> "Fingerprint":
        """For keys that depend on both."""
        both = {"both": digest([self.value, other.value])} if self.value or other.value else {}
        outside, corrected = self.outside or other.outside, self.corrected or other.corrected
        return Fingerprint(both, outside, corrected, functions=self.functions | other.functions)

    @property
    def value(self) -> str:
        return digest(self.ingredients) if self.ingredients else ""


def members_of(kind: type) -> dict[str, Any]:
    """What a class itself defines, without Python's own bookkeeping."""

    def counts(name: str, member: object) -> bool:
        if name.startswith("__"):
            return isinstance(member, FunctionType) and name not in _UNRELATED
        return name != "_abc_impl"

    return {name: member for name, member in sorted(vars(kind).items()) if counts(name, member)}


def is_compiled(value: object) -> bool:
    return type(value).__module__.partition(".")[0] == "numba"


class Walk:
    """One walk from one object."""

    def __init__(self) -> None:
        self.found = Fingerprint()
        self.objects: list[Any] = []
        self.wrappers: list[Any] = []
        """The compiled and the cached functions, each after those that it calls."""
        self.unsendable: list[str] = []
        """Where each object that cannot be pickled was met."""
        self.reads_data = False
        """Whether any function reads a global that is neither code nor a module."""
        self._seen: dict[int, tuple[Any, str]] = {}  # the object is held, so that its id is not used again
        self._modules: set[str] = set()
        self._inside = "it"

    def fingerprint(self, value: object) -> Fingerprint:
        described = self.visit(value)
        if self.found.outside or self.found.corrected:
            self.note(WHOLE, described)
        if self.found.outside:
            self.note_settings()
            for item in self.objects:  # a cached R*, say, may date from before a global changed
                for name in cached_names(item):
                    getattr(item, "__dict__", {}).pop(name, None)
        return self.found

    def note(self, name: str, description: Any) -> None:
        self.found.ingredients[name] = digest([self.found.ingredients.get(name), description])

    def _note_value(self, name: str, value: Any) -> None:
        outer, self._inside = self._inside, name
        self.note(name, self.visit(value))
        self._inside = outer

    def note_settings(self) -> None:
        if config := changed_sklearn_config():
            self._note_value("scikit-learn's config", config)

    # Values

    def visit(self, value: Any) -> Any:
        """`value` as JSON data. The code that it holds is given by name, and noted as an ingredient of its own."""
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle"
            self._seen[id(value)] = value, digest(self._content(value))
        return self._seen[id(value)][1]

    def _content(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, bytes | bytearray | complex):
            return hashlib.sha256(repr(value).encode()).hexdigest()
        if type(value) in (list, tuple):
            return [self.visit(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(str(self.visit(item)) for item in value)
        if type(value) is dict:
            return [[self.visit(key), self.visit(item)] for key, item in value.items()]
        if inspect.ismodule(value):
            self._module(value.__name__)
            self.held_module(value)
            return value.__name__
        if inspect.isclass(value):
            return self._class(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, np.ufunc) and value.__name__.endswith("(vectorized)"):
            # One from np.frompyfunc shows its function only to the garbage collector.
            return [value.__name__, self.visit([held for held in gc.get_referents(value) if callable(held)])]
        if isinstance(value, np.ufunc) or inspect.isbuiltin(value) or isinstance(value, MethodWrapperType):
            owner = getattr(value, "__self__", None)  # as in weights.dot or table.get
            is_stateless = inspect.ismodule(owner) or isinstance(owner, (*_GENERATORS, random.Random))
            return [value.__name__, None if is_stateless else self.visit(owner)]
        if isinstance(value, classmethod | staticmethod):
            return self.visit(value.__func__)
        if isinstance(value, functools.partialmethod):
            return self.visit([value.func, value.args, value.keywords])
        if inspect.ismethod(value):
            return self.visit([value.__self__, value.__func__])
        if isinstance(value, property):
            return self.visit(value.fget)
        if isinstance(value, functools.cached_property):
            return self.visit(value.func)
        if callable(value) and inspect.isfunction(getattr(value, "__wrapped__", None)):
            return self.wrapper(value)
        return self._object(value)

    def _object(self, value: Any) -> Any:
        self.objects.append(value)
        return [self.visit(type(value)), self.visit(self._state(value))]

    def wrapper(self, value: Any) -> Any:
        """A compiler or a cache adds nothing to the function inside. Any other wrapper may have state of its own."""
        inner = self.visit(value.__wrapped__)
        if is_compiled(value) or private.is_cached_function(value):
            self.wrappers.append(value)
            return inner
        if type(value).__module__.partition(".")[0] == "numpy":
            return inner
        return [inner, self._object(value)]

    def revision_of(self, value: Any) -> int:
        return getattr(value, "revision", 0)

    def built_in_state(self, value: Any) -> Any:
        return tuple(value) if isinstance(value, tuple) else state(value)

    def _state(self, value: Any) -> Any:
        kind = type(value)
        if is_built_in(kind):
            if revision := self.revision_of(value):
                self.found.corrected = True
                self.note(f"the numerics of {id_of(kind)}", revision)
            return self.built_in_state(value)
        if private.is_numpys_global_generator(value):
            return None  # every scipy.stats distribution refers to numpy's global generator, which each task seeds
        if states_identity(value) and not self.is_given(kind.identity.__module__):
            return value.identity()
        if any(is_built_in(base) for base in kind.__mro__):
            slots = {name: getattr(value, name, None) for name in private.slot_names(kind)}
            return [state(value), attributes(value), slots]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # such as an open file
            self.unsendable.append(f"{self._inside} holds a {kind.__module__}.{kind.__qualname__}")
            if not isinstance(value, _STATELESS):
                self.found.doubts.append(self.unsendable[-1])
            return attributes(value)
        if isinstance(reduced, str):
            return reduced
        return [*reduced[1:3], *(list(items or ()) for items in reduced[3:5])]

    # Modules

    def is_given(self, module: str) -> bool:
        return origins.is_given(module) and not sources.shadows_python(module)

    def _is_users(self, module: str) -> bool:
        return not self.is_given(module) and (module == "__main__" or not origins.is_installed(origins.file_of(module)))

    def _enter(self, module: str) -> bool:
        """Note where some code comes from, and say whether it is the user's own."""
        if not self.is_given(module):
            self.found.outside = True
            self._module(module)
        return self._is_users(module)

    def _module(self, module: str) -> None:
        if module in self._modules or module == "__main__" or self.is_given(module):
            return
        self._modules.add(module)
        package = module.partition(".")[0]
        if origins.is_installed(origins.file_of(package)):
            self.found.ingredients[f"the version of {package}"] = str(origins.version(package))
            self.found.libraries.add(package)
        for name, path in sources.own_files(module):
            self.found.modules.add(name)
            if path not in self.found.files:
                self.found.files[path] = sources.imported_digest(name, path)
                self.note(str(Path(*Path(path).parts[-1 - name.count(".") :])), self.found.files[path])
                self._own_modules(sources.imports_of(name, path))

    def _own_modules(self, modules: Iterable[str]) -> None:
        for module in modules:
            for name, _ in sources.own_files(module):
                self._module(name)

    def _is_own_module(self, value: object) -> bool:
        if not inspect.ismodule(value) or self.is_given(value.__name__):
            return False
        return any(sources.own_files(value.__name__))

    def held_module(self, module: ModuleType) -> None:
        """A user's module that is handed on as a value may be asked for anything."""
        if self._is_own_module(module):
            self._globals(vars(module), [name for name in vars(module) if not name.startswith("__")])

    def _globals(self, space: Mapping[str, Any], names: Iterable[str]) -> None:
        for name in sorted(set(names) & set(space) - {"__file__", "__name__"}):
            value = space[name]
            self.reads_data |= not (callable(value) or inspect.ismodule(value))
            if inspect.ismodule(value):  # whoever names it follows up what is asked of it
                self._module(value.__name__)
                self.note(f"the global {name}", digest(value.__name__))
            else:
                self._note_value(f"the global {name}", None if isinstance(value, _GENERATORS) else value)

    # Code

    def _class(self, kind: type) -> Any:
        for base in kind.__mro__:
            if self._enter(base.__module__):
                self._note_value(f"the class {base.__qualname__}", members_of(base))
            else:
                self.patches(base.__module__, vars(base), f"{base.__qualname__}.")
        outside = [[base.__module__, base.__qualname__] for base in kind.__mro__ if not is_built_in(base)]
        return [*outside, next((id_of(base) for base in kind.__mro__ if is_built_in(base)), None)]

    def patches(self, module: str, members: Mapping[str, Any], prefix: str = "") -> None:
        """Note the user's own functions among the members of a library's module or class."""
        for name, member in members.items():
            if not isinstance(member, FunctionType) or (name in INERT and origins.is_given(module)):
                continue
            home = member.__globals__.get("__name__", "")
            if home != module and home in sys.modules and self._is_users(home):
                self.found.patches.add((module, prefix + name))
                self._note_value(f"the patch of {prefix}{name}", member)

    def _function(self, function: FunctionType) -> Any:
        module = function.__globals__.get("__name__") or ""
        captured = captured_by(function)
        name = function.__code__.co_qualname
        is_local = "<" in name
        where = place(function) if is_local else None
        if self._enter(module):
            # A script is edited to change its sweep as well, so like a notebook it is known by its bytecode.
            if module == "__main__" or origins.file_of(module) != function.__code__.co_filename:
                where = None
                self.note(f"the code of {name}", origins.bytecode(function.__code__))
            self.found.functions.add(reads.name_of(function.__code__))
            uses = uses_of(function)
            self._own_modules(uses.imported_as_written)
            self._follow(function, uses)
            self.follow_further(function, uses)
        elif not is_local:
            return [module, name, self.visit(getattr(function, "__wrapped__", None))]
        return [module, name, where, self.visit([function.__defaults__, function.__kwdefaults__, captured])]

    def _follow(self, function: FunctionType, uses: Uses) -> None:
        """The globals that a function only reads, and what it asks of the user's modules among them."""
        names = sorted(uses.read - uses.assigned)
        self._globals(function.__globals__, names)
        for value in map(function.__globals__.get, names):
            if self._is_own_module(value):
                self._globals(vars(value), uses.attributes)

    def follow_further(self, function: FunctionType, uses: Uses) -> None:
        """Its own attributes, the globals that it also assigns, and the modules that it reaches less directly."""
        name = function.__code__.co_qualname
        if own := own_attributes(function):
            self._note_value(f"an attribute of {name}", own)
        self._globals(function.__globals__, uses.read & uses.assigned)
        if blind := sorted(uses.read & {"eval", "exec", "globals"} - set(function.__globals__)):
            self.found.doubts.append(f"{name} calls {blind[0]}")
        named = [value for value in map(function.__globals__.get, sorted(uses.read)) if inspect.ismodule(value)]
        for module in named:
            self._ask(module, uses, is_noted=True)
        for imported in uses.imported:
            for module in self._imported(imported):
                self._ask(module, uses, is_noted=False)

    def _ask(self, module: ModuleType, uses: Uses, *, is_noted: bool) -> None:
        """Follow what a function asks of a module and of its submodules."""
        asked = {name: vars(module)[name] for name in sorted(uses.attributes & set(vars(module)))}
        if not self._is_own_module(module):
            self.patches(module.__name__, asked)
        elif uses.read & {"getattr", "vars"}:
            self.visit(module)
        elif not is_noted:
            self._module(module.__name__)
            self._globals(vars(module), asked)
        for name, value in asked.items():
            if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
                self._ask(value, uses, is_noted=False)

    def _imported(self, module: str) -> list[ModuleType]:
        """The user's modules that an import inside a function gives. A key must not depend on whether it has run."""
        if self.is_given(module):
            return []
        package = module.partition(".")[0]
        if version := sources.installed_version(package):
            self.found.ingredients[f"the installed version of {package}"] = version
            self.found.libraries.add(package)
        try:
            return [importlib.import_module(name) for name, _ in sources.own_files(module)]
        except ImportError:  # the function may be ready for that
            return []


def own_attributes(function: FunctionType) -> dict[str, Any]:
    return {name: value for name, value in vars(function).items() if not name.startswith("__")}


def captured_by(function: FunctionType) -> list[Any]:
    return [_contents(cell) for cell in function.__closure__ or ()]


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # a variable that has no value yet
        return None
