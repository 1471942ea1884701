"""The names that a function uses, read from its bytecode."""

import dis
from types import FunctionType
from typing import NamedTuple

from simulate.adapters.sources import nested


class Uses(NamedTuple):
    """`read` and `assigned` are globals. `attributes` are asked of any object, or imported from any module."""

    read: set[str]
    assigned: set[str]
    attributes: set[str]
    imported_as_written: list[str]
    imported: list[str]
    """In full, with each name that is imported from a module, since that may be a module too."""


def uses_of(function: FunctionType) -> Uses:
    steps = [step for code in nested(function.__code__) for step in dis.get_instructions(code)]
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]

    def names(*operations: str) -> list[str]:
        return [step.argval for step in steps if step.opname in operations]

    package = (function.__globals__.get("__package__") or "").split(".")
    imported = []
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            start = package[: len(package) + 1 - level.argval] if level.argval else []
            module = ".".join(filter(None, [*start, step.argval]))
            imported += [module, *(f"{module}.{member}" for member in members.argval or ())]
    return Uses(
        read=set(names("LOAD_GLOBAL", "LOAD_NAME")),
        assigned=set(names("STORE_GLOBAL")),
        attributes=set(names("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")),
        imported_as_written=names("IMPORT_NAME"),
        imported=imported,
    )
