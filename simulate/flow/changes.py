"""Saying what has changed, when stored rows of outside code no longer count."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from simulate.core.files import write
from simulate.design.case import Case
from simulate.formats.words import listed
from simulate.store.fingerprint import WHOLE
from simulate.store.keys import Keys
from simulate.store.legacy import Earlier


def changes(folder: Path, cases: Sequence[Case], earlier: Earlier) -> list[str]:
    """Compare each case's ingredients with those of its last run. The file only explains: no row depends on it."""
    plan, store = earlier.plan, earlier.store
    path = folder / "ingredients.json"
    now = {case.label: found for case in cases if (found := plan.identities.ingredients(case))}
    if not now:
        return []
    try:
        before = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        before = {}
    done = store.read(plan.keys).done
    fresh = {request.owner for request in plan.requests if request.key not in done}
    corrected = earlier.corrected_cases()
    aliases = earlier.aliases()
    adopted = {request.owner for request in plan.requests if request.key in aliases and request.key not in done}
    owners = defaultdict(list)
    for label in (label for label in now if label in fresh):
        old = before.get(label, {})
        differing = [name for name, value in now[label].items() if old.get(name, value) != value]
        # An edit to a file or a function also shows in whatever holds it.
        files = [name for name in differing if name.endswith(".py")]
        causes = files or [name for name in differing if name != WHOLE] or differing
        if old and not causes and old != now[label]:
            causes = ["the code that it uses"]
        if label in adopted:  # its key sees more than it did, and nothing has changed
            causes = []
        if label in corrected:
            causes = ["a built-in part, whose numbers were corrected,"]
        if causes:
            owners[listed(causes)].append(label)
    write(path, json.dumps(before | now, indent=1, ensure_ascii=False) + "\n")
    return [f"{listed(labels)}: recomputed, since {causes} changed." for causes, labels in owners.items()]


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
