"""Whose a piece of code is, and its hash."""

import functools
import hashlib
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from types import CodeType

from simulate.core.errors import InputError


def file_digest(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def require_unedited(sources: Mapping[str, str]) -> None:
    """`sources` has the hash that each of the user's files had when a run was planned."""
    for path, content in sources.items():
        if file_digest(path) != content:
            raise InputError(f"{path} was edited after this run was planned: run the command again")


def is_given(module: str) -> bool:
    """Whether a module is this package's, which the revision of the numerics covers, or Python's."""
    package = module.partition(".")[0]
    return package == "simulate" or package in sys.stdlib_module_names


def file_of(module: str) -> str | None:
    path = getattr(sys.modules.get(module), "__file__", None)
    return path if path is not None and Path(path).is_file() else None


def is_installed(path: str | None) -> bool:
    """Whether a file is a library's: one that an installer has put in its usual place, or has a record of."""
    if path is None:
        return False
    if {"site-packages", "dist-packages"} & set(Path(path).parts):
        return True
    roots = [Path(root) for root in sys.path if root and path.startswith(root) and Path(root) in Path(path).parents]
    return any(Path(path).relative_to(root).as_posix() in _recorded(root) for root in roots)


@functools.cache
def _recorded(root: Path) -> set[str]:
    """The files that were installed in a folder, as by `pip install --target`."""
    return {
        file.as_posix() for record in root.glob("*.dist-info") for file in metadata.PathDistribution(record).files or ()
    }


@functools.cache
def version(package: str) -> str | None:
    """An installed library's version, since its behaviour lies in more files than one."""
    stated = getattr(sys.modules.get(package), "__version__", None)
    return stated or recorded_version(package)


def recorded_version(package: str) -> str | None:
    """That in the installer's record."""
    owners = _owners().get(package, [])
    return metadata.version(owners[0]) if owners else None


_owners = functools.cache(metadata.packages_distributions)  # which reads every installed library's list of files


def bytecode(code: CodeType) -> str:
    """A hash of what code does, and not of where it stands."""

    def constant(value: object) -> str:
        if isinstance(value, frozenset):  # whose order changes from one process to the next
            return repr(sorted(map(repr, value)))
        if isinstance(value, CodeType):
            return bytecode(value)
        return repr(value)

    content = (code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, *map(constant, code.co_consts))
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]


def revision_with_sklearn(_: object) -> str:
    """The `revision` of a built-in part that scikit-learn fits, so that its keys change with that library."""
    return f"1, with scikit-learn {metadata.version('scikit-learn')}"
