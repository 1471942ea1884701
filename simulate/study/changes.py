"""Saying what has changed, when stored rows of outside code no longer count."""

from collections import defaultdict
from collections.abc import Sequence

from simulate.core.words import listed
from simulate.design.case import Case
from simulate.design.keys import Keys
from simulate.outside.fingerprint import WHOLE
from simulate.store.folder import Folder
from simulate.store.former_keys import FORMER
from simulate.store.outline import Entry


def changes(entries: Sequence[Entry], folder: Folder) -> list[str]:
    """Compare the ingredients of each case that lacks rows with those that it last had in this folder."""
    before = {entry.label: entry.ingredients for outline in folder.outlines() for entry in outline.entries}
    done = folder.store.read({want.key for entry in entries for want in entry.wants}).done
    owners = defaultdict(list)
    for entry in entries:
        old, now = before.get(entry.label, {}), entry.ingredients
        if entry.label and old and now and old != now and any(want.key not in done for want in entry.wants):
            owners[_cause(old, now)].append(entry.label)
    return [f"{listed(labels)}: recomputed, since {cause}." for cause, labels in owners.items()]


def _cause(old: dict[str, str], now: dict[str, str]) -> str:
    if old == FORMER:
        return "an earlier release stored it, with numbers since corrected or under a key that saw less of its code"
    differing = [name for name, value in now.items() if old.get(name, value) != value]
    # An edit to a file or a function also shows in whatever holds it.
    files = [name for name in differing if name.endswith(".py")]
    causes = files or [name for name in differing if name != WHOLE] or differing or ["the code that it uses"]
    return f"{listed(causes)} changed"


def doubts(cases: Sequence[Case], keys: Keys) -> list[str]:
    owners = defaultdict(list)
    for case in cases:
        if found := keys.doubts(case):
            owners[listed(found[:3])].append(case.label)
    return [
        f"{listed(labels)}: the key cannot see all that the code reads, since {causes}. A change there is noticed "
        "only if it shows in the stored tasks that a run repeats."
        for causes, labels in owners.items()
    ]
