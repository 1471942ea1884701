"""Keeping fingerprints true in a process that lives on, such as a notebook's.

Two things can go wrong there. A compiled or a cached function has *frozen* the globals as it first saw them, so after a
change the key would be new and the numbers old. Such a function is thawed. And a run in this process may itself change
what a fingerprint sees, by filling a cache or counting calls, so the key would be new for no reason. The state that a
run leaves behind is therefore taken for the state that it began with.
"""

from collections.abc import Iterable
from typing import Any

from simulate.adapters import reads
from simulate.adapters.fingerprint import Fingerprint, Walk, is_compiled
from simulate.core.errors import InputError

_THAWED_AT: dict[int, tuple[Any, str]] = {}
"""For each wrapper by its id: the wrapper, and the fingerprint that it was last thawed at."""
_BEFORE_A_RUN: dict[str, dict[str, str]] = {}
"""For the fingerprint that a run left behind, the ingredients that it began with."""


def fingerprint(value: object) -> Fingerprint:
    walk = Walk()
    found = walk.fingerprint(value)
    thaw(walk.wrappers)
    found.ingredients = _BEFORE_A_RUN.get(found.value, found.ingredients)
    return found


def forgive_changes(value: object, before: Fingerprint) -> None:
    """Call this after a run, with the fingerprint that it used."""
    after = Walk().fingerprint(value).value
    if after != before.value:
        _BEFORE_A_RUN[after] = before.ingredients


def thaw(wrappers: Iterable[Any]) -> None:
    """Make each compiled or cached function see its globals and its files afresh, unless they are as they were."""
    for wrapper in wrappers:
        walk = Walk()
        found = walk.fingerprint(wrapper.__wrapped__)
        now = found.value
        files = reads.remembered_by(found.functions)
        has_old_file = any(reads.content_of(path) != content for path, content in files.items())
        _, before = _THAWED_AT.get(id(wrapper), (None, None))
        if found.outside and (now != before or has_old_file):
            _refresh(wrapper, was_seen=bool(before), reads_data=walk.reads_data)
        _THAWED_AT[id(wrapper)] = wrapper, now


def _refresh(wrapper: Any, *, was_seen: bool, reads_data: bool) -> None:
    if not is_compiled(wrapper):  # at first sight too, since it may have read a file unwatched
        wrapper.cache_clear()
    elif hasattr(wrapper, "recompile"):
        if was_seen or reads_data:
            wrapper.recompile()
    elif was_seen:
        raise InputError(f"{wrapper.__name__} was compiled before a global that it reads changed: define it again")
