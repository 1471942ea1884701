"""Canonical descriptions, from which seeds and the keys of built-in work are hashed.

Every stored seed and key comes from `describe`, so what it returns must not change. It does not see all that
outside code depends on: `fingerprint` does that.
"""

import dataclasses
import functools
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from simulate.core.errors import InputError
from simulate.core.origins import bytecode, file_digest, file_of, is_given, is_installed, version
from simulate.core.trust import is_built_in

Class = TypeVar("Class", bound=type)
_FIXED_IDS: dict[object, str] = {}


def digest(description: object) -> str:
    """A 128-bit hash of a description."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:32]


def added(default: Any, *, unkeyed: Any = ...) -> Any:
    """A field that a built-in class gains once it has stored results.

    It is in no key and no seed at the value that leaves the class as it was: `unkeyed`, or else its default.
    """
    return dataclasses.field(
        default=default, kw_only=True, metadata={"unkeyed": default if unkeyed is ... else unkeyed}
    )


def unkeyed(default: Any) -> Any:
    """A field that is in no key and no seed, whatever its value."""
    return dataclasses.field(default=default, kw_only=True, compare=False, repr=False, metadata={"keyed": False})


def fixed_id(name: str) -> Callable[[Class], Class]:
    """For a built-in class that is renamed after it has stored results: its name in keys and seeds.

    A renamed field keeps its name there by `field(metadata={"id": …})`.
    """

    def mark(kind: Class) -> Class:
        _FIXED_IDS[kind] = name
        return kind

    return mark


def id_of(code: Any) -> str:
    """What keys and seeds call a class or a function. It is its name, unless it has a `fixed_id`."""
    return _FIXED_IDS.get(code) or str(code.__qualname__)


def describe(value: Any, sources: dict[str, str] | None = None) -> Any:
    """`value` as plain JSON data. One of our classes may define `identity()` to say what it amounts to.

    With `sources`, code from outside this package is described by the content of its file too, and those
    files are entered there by path. Without it, code is described by name alone, as a seed needs.
    """
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind not in "biuf":
        return str(value.tolist())
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(np.ascontiguousarray(value, "<f8").tobytes()).hexdigest()]
    if isinstance(value, list | tuple):
        return [describe(item, sources) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe(item, sources) for key, item in value.items()}
    if isinstance(value, np.ufunc) or inspect.ismodule(value):
        return value.__name__
    if isinstance(value, functools.partial):
        return describe([value.func, value.args, value.keywords], sources)
    if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
        return describe(value.py_func, sources)
    if inspect.ismethod(value):
        return describe([value.__self__, value.__name__], sources)
    if inspect.isclass(value):
        return [_code(base, sources) for base in value.__mro__ if base is value or not is_given(base.__module__)]
    if inspect.isfunction(value):
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        # Lambdas and inner functions can share a name, so they are told apart by their place in the file.
        where = place(value) if "<" in value.__qualname__ and sources is not None else None
        return [_code(value, sources), where, describe([value.__defaults__, value.__kwdefaults__, captured], sources)]
    try:
        return [describe(type(value), sources), describe(state(value), sources)]
    except RecursionError:
        raise InputError(
            f"{type(value).__name__} refers to itself, so it cannot be part of a stored result's key: "
            "give it plain functions, and not its own methods"
        ) from None


def states_identity(value: Any) -> bool:
    """Whether `identity` is the method that our classes know. A stranger's of that name may do anything."""
    return hasattr(type(value), "identity") and any(map(is_built_in, type(value).__mro__))


def has_parameters(value: Any) -> bool:
    """Whether it lists its parameters as scikit-learn's estimators do, and not only has a method of that name."""
    listing = getattr(type(value), "get_params", None)
    if not inspect.isfunction(listing):
        return False
    return any(p.name == "deep" or p.kind is p.VAR_KEYWORD for p in _parameters_of(listing))


@functools.cache
def _parameters_of(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def state(value: Any) -> Any:
    """What an object states of itself."""
    if states_identity(value):
        return value.identity()
    if dataclasses.is_dataclass(value):
        fields = [(field, getattr(value, field.name)) for field in dataclasses.fields(value)]
        return {field.metadata.get("id", field.name): item for field, item in fields if not _is_unkeyed(field, item)}
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # a frozen scipy.stats distribution
        return [type(value.dist), value.args, value.kwds, getattr(value.dist, "_histogram", None)]
    if has_parameters(value):
        return value.get_params(deep=False)
    return attributes(value)


def _is_unkeyed(field: "dataclasses.Field[Any]", value: Any) -> bool:
    if not field.metadata.get("keyed", True):
        return True
    return "unkeyed" in field.metadata and bool(value == field.metadata["unkeyed"])


def attributes(value: Any) -> dict[str, Any]:
    """An object's own attributes, without those that it only caches."""
    cached = cached_names(value)
    return {name: item for name, item in getattr(value, "__dict__", {}).items() if name not in cached}


def cached_names(value: Any) -> set[str]:
    members = (pair for kind in type(value).__mro__ for pair in vars(kind).items())
    return {name for name, member in members if isinstance(member, functools.cached_property)}


def place(function: Any) -> Any:
    code = function.__code__
    return code.co_firstlineno, max((span for span in code.co_positions() if None not in span), default=None)


def _code(code: Any, sources: dict[str, str] | None) -> Any:
    module = code.__module__ or ""
    if is_given(module):
        return id_of(code)
    if sources is None:
        return [module, code.__qualname__]
    path = file_of(module)
    if path is None:
        return [module, code.__qualname__, bytecode(code.__code__) if inspect.isfunction(code) else None]
    if path not in sources:
        sources[path] = file_digest(path)
    return [module, code.__qualname__, sources[path], version(module.partition(".")[0]) if is_installed(path) else None]
