"""The files of a user's own modules, and whether they are still what was imported."""

import ast
import functools
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

import psutil

from simulate.core.errors import InputError
from simulate.core.origins import bytecode, file_digest, file_of, is_given, is_installed, recorded_version

_PYTHONS_FOLDERS = [
    str(Path(ast.__file__).parent),
    *(path for path in sys.path if path.endswith(("lib-dynload", "DLLs"))),
]


def shadows_python(module: str) -> bool:
    """Whether a module that has the name of one of Python's is the user's own."""
    package = module.partition(".")[0]
    path = file_of(package)
    if package not in sys.stdlib_module_names or path is None or is_installed(path):
        return False
    return not any(Path(path).is_relative_to(folder) for folder in _PYTHONS_FOLDERS)


@functools.cache
def installed_version(package: str) -> str | None:
    """The same from the installer's record alone, whether or not it has been imported. None if it is no library."""
    spec = getattr(sys.modules.get(package), "__spec__", None) or PathFinder.find_spec(package)
    if spec is None or not is_installed(spec.origin):
        return None
    return recorded_version(package)


def own_files(module: str) -> Iterator[tuple[str, str]]:
    """The name and the file of a user's module and of each package above it, found without importing them."""
    if (is_given(module) and not shadows_python(module)) or module == "__main__":
        return
    words = module.split(".")
    folders = None
    for depth in range(1, len(words) + 1):
        name = ".".join(words[:depth])
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if spec is None and name not in sys.modules and (depth == 1 or folders):
            spec = PathFinder.find_spec(words[depth - 1], folders)
        path = file_of(name) or (spec.origin if spec and spec.has_location else None)
        if is_installed(path):
            return
        if path:
            yield name, path
        folders = list(spec.submodule_search_locations or ()) if spec else None


def imports_of(module: str, path: str) -> Iterator[str]:
    """Every name that a file imports, inside functions too. Some are attributes, and lead to no file."""
    try:
        tree = ast.parse(Path(path).read_bytes())
    except (SyntaxError, ValueError):  # a compiled extension
        return
    package = module.split(".") if Path(path).stem == "__init__" else module.split(".")[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            yield from (".".join([*start, *filter(None, [node.module]), alias.name]) for alias in node.names)


def nested(code: CodeType) -> Iterator[CodeType]:
    """A piece of code, and every function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


_FIRST_SEEN: dict[str, tuple[object, str]] = {}


def imported_digest(module: str, path: str) -> str:
    """The file's hash, provided that it is still the text that this process imported."""
    content = file_digest(path)
    if module not in sys.modules:
        return content
    spec = sys.modules[module].__spec__  # a reload makes a new one
    seen_spec, seen_content = _FIRST_SEEN.get(path, (None, content))
    if (seen_spec is spec and seen_content != content) or (seen_spec is not spec and _is_stale(module, path)):
        raise InputError(f"{path} has changed since it was imported: reload the module or restart Python")
    _FIRST_SEEN[path] = spec, content
    return content


def _is_stale(name: str, path: str) -> bool:
    """Whether a module that was imported before we first looked holds a function that its file does not."""
    module = sys.modules[name]
    is_plain = type(getattr(module, "__loader__", None)) is SourceFileLoader  # other loaders may rewrite code
    # Whatever changes a file moves its st_ctime, but on Windows, where that is when the file was made.
    is_older = sys.platform != "win32" and Path(path).stat().st_ctime < psutil.Process().create_time() - 2
    if not is_plain or is_older:
        return False
    try:
        written = {code.co_qualname + bytecode(code) for code in nested(_compiled(path))}
    except SyntaxError:
        return True
    classes = [value for value in vars(module).values() if isinstance(value, type) and value.__module__ == name]
    members = [member for space in (module, *classes) for member in vars(space).values()]
    codes = [member.__code__ for member in members if isinstance(member, type(_compiled))]
    names = {entry[:-32] for entry in written}  # a reload leaves behind the functions that the file has lost
    codes = [code for code in codes if code.co_filename == path and code.co_qualname in names]
    return any(code.co_qualname + bytecode(code) not in written for code in codes)


def _compiled(path: str) -> CodeType:
    return compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
