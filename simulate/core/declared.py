"""Whether what a class declares of itself still holds for a user's subclass of it."""

import dataclasses
from collections.abc import Iterable

# Overriding one of these changes no number.
_INERT = {"check", "check_parts", "check_size", "identity", "memory", "schedule", "seconds", "revision"}
_INERT |= {"default_learner", "default_loss", "replicates", "last_only", "longest_only", "table", "_abc_impl"}


def is_built_in(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "simulate"


def vouches(part: object, declaration: str) -> bool:
    """Whether `part` behaves as the class does that gave it the attribute `declaration`.

    A subclass that overrides behaviour must declare anew: it inherits neither a theorem nor a shortcut.
    """
    for kind in type(part).__mro__:
        if declaration in vars(kind):
            return True
        if _overrides(part, kind):
            return False
    return False


def is_unchanged(part: object) -> bool:
    """Whether `part` behaves as a built-in class does: it is one, or a subclass that overrides no behaviour."""
    lineage = type(part).__mro__
    return any(map(is_built_in, lineage)) and not any(_overrides(part, kind) for kind in lineage)


def _overrides(part: object, kind: type) -> bool:
    fields = {field.name for field in dataclasses.fields(part)} if dataclasses.is_dataclass(part) else set()
    own = {name for name in vars(kind) if name == "__call__" or not name.startswith("__")} - _INERT - fields
    lineage = type(part).__mro__
    return not is_built_in(kind) and any(
        name in vars(base) for name in own for base in lineage[lineage.index(kind) + 1 :]
    )


def redefines(kind: type, root: type, name: str) -> bool:
    """Whether a user's class replaces what a built-in class below `root` does for `name`."""
    owners = [base for base in kind.__mro__ if name in vars(base)]
    is_concrete = [is_built_in(base) and base is not root and issubclass(base, root) for base in kind.__mro__]
    return bool(owners) and not is_built_in(owners[0]) and any(is_concrete)


def forget_closed_forms(kind: type, root: type, names: Iterable[str]) -> None:
    """Give a class `root`'s general version of each member that it would inherit from a built-in class."""
    for name in names:
        owner = next(base for base in kind.__mro__ if name in vars(base))
        if is_built_in(owner) and owner is not root:
            setattr(kind, name, vars(root)[name])
