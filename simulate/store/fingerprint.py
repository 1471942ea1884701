"""All that can be seen of what outside code depends on: its state, its globals, its closures and its modules."""

import copyreg
import dis
import functools
import hashlib
import inspect
import random
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType, MethodWrapperType
from typing import Any

import numpy as np

from simulate.core import sources
from simulate.core.identity import attributes, cached_names, digest, place, state
from simulate.core.trust import is_built_in

_GENERATORS = (np.random.Generator, np.random.RandomState)
_UNRELATED = {"__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__", "__replace__", "__annotate_func__"}


@dataclass(eq=False)
class Fingerprint:
    """`ingredients` has a hash for each thing that a value depends on, under a name fit for a message.

    It is empty for built-in parts without a revision, which their descriptions give in full.
    """

    ingredients: dict[str, str] = field(default_factory=dict)
    outside: bool = False
    """It holds code that is not this package's."""
    corrected: bool = False
    """It holds a built-in part whose numerics have a revision."""
    files: dict[str, str] = field(default_factory=dict)
    """The hash of each of the user's files."""
    settings: dict[tuple[str, str], Any] = field(default_factory=dict)
    """Plain globals by module and name. A worker that imports the module afresh must be given their live values."""

    def joined(self, other: "Fingerprint") -> "Fingerprint":
        """For keys that depend on both."""
        both = {"both": digest([self.value, other.value])} if self.value or other.value else {}
        return Fingerprint(both, self.outside or other.outside, self.corrected or other.corrected)

    @property
    def value(self) -> str:
        return digest(self.ingredients) if self.ingredients else ""


def fingerprint(value: object) -> Fingerprint:
    walk = _Walk()
    described = walk.visit(value)
    if walk.found.outside or walk.found.corrected:
        walk.note("a parameter", described)
    if walk.found.outside:  # a cached R*, say, may date from before a global changed
        for item in walk.objects:
            for name in cached_names(item):
                getattr(item, "__dict__", {}).pop(name, None)
    return walk.found


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return len(value) <= 10_000 and all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    if type(value) is np.ndarray:
        return value.nbytes <= 2**20 and value.dtype != object
    return value is None or isinstance(value, bool | int | float | str | np.number)


class _Walk:
    def __init__(self) -> None:
        self.found = Fingerprint()
        self.objects: list[Any] = []
        self._seen: dict[int, tuple[Any, str]] = {}  # the object is held, so that its id is not used again
        self._modules: set[str] = set()

    def note(self, name: str, description: Any) -> None:
        self.found.ingredients[name] = digest([self.found.ingredients.get(name), description])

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
            return value.__name__
        if inspect.isclass(value):
            return self._class(value)
        if isinstance(value, FunctionType):
            return self._function(value)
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
        if isinstance(value, property | functools.cached_property):
            return self.visit(value.fget if isinstance(value, property) else value.func)
        if callable(value) and inspect.isfunction(getattr(value, "__wrapped__", None)):  # compiled, or cached
            return self.visit(value.__wrapped__)
        self.objects.append(value)
        return [self.visit(type(value)), self.visit(self._state(value))]

    def _state(self, value: Any) -> Any:
        kind = type(value)
        if is_built_in(kind):
            if revision := getattr(value, "revision", 0):
                self.found.corrected = True
                self.note(f"the numerics of {kind.__name__}", revision)
            return state(value)
        if value is np.random.mtrand._rand:
            return None  # every scipy.stats law refers to numpy's global generator, which each task seeds
        if hasattr(kind, "identity") and not sources.is_given(kind.identity.__module__):
            return value.identity()
        if any(is_built_in(base) for base in kind.__mro__):
            slots = {name: getattr(value, name, None) for name in copyreg._slotnames(kind)}  # type: ignore[attr-defined]
            return [state(value), attributes(value), slots]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # what cannot be pickled, such as an open file, is left to the check of behaviour
            return attributes(value)
        return reduced if isinstance(reduced, str) else [*reduced[1:3], *(list(rest or ()) for rest in reduced[3:5])]

    def _is_own(self, module: str) -> bool:
        """Note where some code comes from, and say whether it is the user's own."""
        if sources.is_given(module):
            return False
        self.found.outside = True
        self._module(module)
        return module == "__main__" or not sources.is_installed(sources.file_of(module))

    def _module(self, module: str) -> None:
        if module in self._modules or module == "__main__" or sources.is_given(module):
            return
        self._modules.add(module)
        package = module.partition(".")[0]
        if sources.is_installed(sources.file_of(package)):
            self.found.ingredients[f"the version of {package}"] = str(sources.version(package))
        for name, path in sources.own_files(module):
            if path not in self.found.files:
                self.found.files[path] = sources.imported_digest(name, path)
                self.note(str(Path(*Path(path).parts[-1 - name.count(".") :])), self.found.files[path])
                self._imports(sources.imports_of(name, path))

    def _imports(self, modules: Any) -> None:
        # Whether a library has been imported yet is an accident, so only the user's own modules count here.
        for module in modules:
            for name, _ in sources.own_files(module):
                self._module(name)

    def _class(self, kind: type) -> Any:
        for base in kind.__mro__:
            if self._is_own(base.__module__):
                members = {
                    name: member
                    for name, member in vars(base).items()
                    if (isinstance(member, FunctionType) if name.startswith("__") else name != "_abc_impl")
                    and name not in _UNRELATED
                }
                self.note(f"the class {base.__qualname__}", self.visit(dict(sorted(members.items()))))
        return [[base.__module__, base.__qualname__] for base in kind.__mro__ if not is_built_in(base)] + [
            next((base.__qualname__ for base in kind.__mro__ if is_built_in(base)), None)
        ]

    def _function(self, function: FunctionType) -> Any:
        module = function.__globals__.get("__name__") or ""
        captured = [_contents(cell) for cell in function.__closure__ or ()]
        name = function.__code__.co_qualname
        where = place(function) if "<" in name else None
        if self._is_own(module):
            # A script is edited to change its sweep as well, so like a notebook it is known by its bytecode.
            if module == "__main__" or sources.file_of(module) != function.__code__.co_filename:
                where = None
                self.note(f"the code of {name}", sources.bytecode(function.__code__))
            self._globals(function, module)
        elif "<" not in name:
            return [module, name, self.visit(getattr(function, "__wrapped__", None))]
        return [module, name, where, self.visit([function.__defaults__, function.__kwdefaults__, captured])]

    def _globals(self, function: FunctionType, module: str) -> None:
        steps = [step for code in sources.nested(function.__code__) for step in dis.get_instructions(code)]
        self._imports(step.argval for step in steps if step.opname == "IMPORT_NAME")
        # What a function assigns is its own working state, such as a table that it loads on first use.
        assigned = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")} - assigned
        fetched = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        self._values(module, function.__globals__, read)
        for value in (function.__globals__.get(name) for name in sorted(read)):
            if inspect.ismodule(value) and any(sources.own_files(value.__name__)):
                self._values(value.__name__, vars(value), fetched)

    def _values(self, module: str, space: Mapping[str, Any], names: set[str]) -> None:
        for name in sorted(names & set(space) - {"__file__", "__name__"}):
            value = space[name]
            self.note(f"the global {name}", None if isinstance(value, _GENERATORS) else self.visit(value))
            if _is_plain(value) and module != "__main__" and getattr(sys.modules.get(module), "__dict__", 0) is space:
                self.found.settings[module, name] = value


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # a variable that has no value yet
        return None
