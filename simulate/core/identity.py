"""Canonical descriptions: what a stored value depends on, in a form that can be hashed."""

import dataclasses
import functools
import hashlib
import inspect
import json
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from simulate.core.errors import InputError


def digest(description: object) -> str:
    """A 128-bit hash of a description."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:32]


def describe(value: Any, sources: dict[str, str] | None = None) -> Any:
    """`value` as plain JSON data. An object may define `identity()` to say what it amounts to.

    With `sources`, code from outside this package is described by the content of its file too, and those
    files are entered there by path. Without it, code is described by name alone, as a seed needs.
    """
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(np.ascontiguousarray(value, "<f8").tobytes()).hexdigest()]
    if isinstance(value, list | tuple):
        return [describe(item, sources) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe(item, sources) for key, item in value.items()}
    if isinstance(value, np.ufunc):
        return value.__name__
    if isinstance(value, functools.partial):
        return describe([value.func, value.args, value.keywords], sources)
    if inspect.ismethod(value):
        return describe([value.__self__, value.__name__], sources)
    if inspect.isclass(value):
        return [_code(base, sources) for base in value.__mro__ if base is value or not _is_given(base)]
    if inspect.isfunction(value):
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        # Lambdas and inner functions can share a name, so they are told apart by their place in the file.
        place = _place(value) if "<" in value.__qualname__ and sources is not None else None
        return [_code(value, sources), place, describe([value.__defaults__, value.__kwdefaults__, captured], sources)]
    try:
        return [describe(type(value), sources), describe(_state(value), sources)]
    except RecursionError:
        raise InputError(
            f"{type(value).__name__} refers to itself, so it cannot be part of a stored result's key: "
            "give it plain functions, and not its own methods"
        ) from None


def _state(value: Any) -> Any:
    if hasattr(value, "identity"):
        return value.identity()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # a frozen scipy.stats law
        return [type(value.dist), value.args, value.kwds, getattr(value.dist, "_histogram", None)]
    if hasattr(value, "get_params"):
        return value.get_params(deep=False)
    if hasattr(value, "__dict__"):
        derived = {name for name, _ in inspect.getmembers(type(value), _is_cached)}
        return {name: item for name, item in vars(value).items() if name not in derived}
    raise InputError(f"{value!r} cannot be part of a stored result's key: use numbers, lists or dataclasses")


def _is_cached(member: object) -> bool:
    return isinstance(member, functools.cached_property)


def _place(function: Any) -> Any:
    code = function.__code__
    return code.co_firstlineno, max((span for span in code.co_positions() if None not in span), default=None)


def _is_given(code: Any) -> bool:
    """Whether `code` is this package's, which the revision of the numerics covers, or Python's."""
    package = code.__module__.partition(".")[0]
    return package == "simulate" or package in sys.stdlib_module_names


def _code(code: Any, sources: dict[str, str] | None) -> Any:
    if _is_given(code):
        return code.__qualname__
    if sources is None:
        return [code.__module__, code.__qualname__]
    package = code.__module__.partition(".")[0]
    path = getattr(sys.modules.get(code.__module__), "__file__", None)
    if path is None or not Path(path).is_file():
        raise InputError(
            f"{code.__qualname__} is not defined in a file, so its stored results could not be told from "
            "those of an edited version: move it to a module such as my.py"
        )
    if path not in sources:
        sources[path] = _imported_digest(code.__module__, path)
    return [code.__module__, code.__qualname__, sources[path], _version(package, path)]


_IMPORTED: dict[str, tuple[object, str]] = {}


def _imported_digest(module: str, path: str) -> str:
    """The file's hash, provided that it is still the text that this process imported."""
    spec, content = sys.modules[module].__spec__, file_digest(path)
    seen_spec, seen_content = _IMPORTED.setdefault(path, (spec, content))
    if seen_spec is spec and seen_content != content:
        raise InputError(f"{path} has changed since it was imported: reload the module or restart Python")
    _IMPORTED[path] = spec, content
    return content


@functools.cache
def _version(package: str, path: str) -> str | None:
    """An installed library's version, since its behaviour lies in more files than one."""
    if "site-packages" not in Path(path).parts:
        return None
    version = getattr(sys.modules[package], "__version__", None)
    owners = [] if version else metadata.packages_distributions().get(package, [])
    return metadata.version(owners[0]) if owners else version
