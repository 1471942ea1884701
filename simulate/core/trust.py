"""How far a subclass is trusted.

A class makes claims about itself: a closed form, a fact that a theorem needs, a fused kernel that gives its numbers.
A subclass inherits the claims, but if it replaces behaviour they may no longer be true. So there is one question,
which `replaced` answers: what does this class do differently from that base? A claim stands if nothing that it rests
on has been replaced since it was made, and a subclass renews a claim by declaring it again.
"""

import dataclasses
import inspect
from collections.abc import Iterable

INERT = {
    *("check", "check_parts", "check_size", "identity", "memory", "schedule", "seconds", "revision"),
    *("default_learner", "default_loss", "replicates", "last_only", "longest_only", "table", "_abc_impl"),
    "max_classes",
}
"""Replacing one of these changes no number."""


def is_built_in(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "simulate"


def replaced(kind: type, base: type) -> set[str]:
    """The members of `base` that its subclass `kind` replaces, and that can change a number."""
    lineage = kind.__mro__
    own = {name for below in lineage[: lineage.index(base)] for name in vars(below)}
    inherited = {name for above in base.__mro__ for name in vars(above)}
    behaviour = {name for name in own & inherited if name == "__call__" or not name.startswith("__")}
    if dataclasses.is_dataclass(kind):  # a new default is only another value
        behaviour -= {field.name for field in dataclasses.fields(kind)}
    return behaviour - INERT


def guarantor(kind: type, claim: str | None = None) -> type:
    """The nearest class that declares `claim` or is built in. A built-in class stands behind all that it inherits."""
    return next((base for base in kind.__mro__ if claim in vars(base) or is_built_in(base)), object)


def acts_as(part: object, base: type, *members: str) -> bool:
    """Whether `part` is a `base` that keeps the given members of it, or all of them if none is given."""
    if type(part) is base:
        return True
    if not isinstance(part, base):
        return False
    changed = replaced(type(part), base)
    return changed.isdisjoint(members) if members else not changed


def vouches(part: object, claim: str, *members: str) -> bool:
    """Whether the attribute `claim` still holds for `part`, given the members that it rests on; by default all."""
    return acts_as(part, guarantor(type(part), claim), *members)


def is_unchanged(part: object) -> bool:
    """Whether `part` is of a built-in class, or of a subclass that replaces no behaviour."""
    base = guarantor(type(part))
    return base is not object and acts_as(part, base)


def withdraw(kind: type, root: type, claims: Iterable[str], rest_on: Iterable[str]) -> None:
    """If a new class replaces what some built-in closed forms rest on, give it `root`'s general versions of them."""
    if replaced(kind, guarantor(kind)).isdisjoint(rest_on):
        return
    for claim in claims:
        owner = next(base for base in kind.__mro__ if claim in vars(base))
        if is_built_in(owner) and owner not in root.__mro__:
            setattr(kind, claim, inspect.getattr_static(root, claim))
