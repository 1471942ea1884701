"""Values that earlier releases stored only inside a label or a sentence, and that are read out of it here, once."""

import re
from dataclasses import replace

import pandas as pd

from simulate.store.manifest import CurveFacts, Entry, Manifest
from simulate.theory.large_n import Ending

_ENDINGS = {
    "the budget": Ending.BUDGET,
    "a fit failed": Ending.FAILURE,
    "a larger sample would pass the ladder's own cap on memory": Ending.MEMORY_CAP,
}


def with_endings(far: pd.DataFrame) -> pd.DataFrame:
    """The table `far`, with the column `ending` in every row."""
    if "ended" not in far:
        return far

    def ending(sentence: str) -> str:
        known = (kind for opening, kind in _ENDINGS.items() if sentence.startswith(opening))
        return str(next(known, Ending.OBSTACLE if sentence else Ending.NONE))

    guessed = far["ended"].map(ending)
    return far.assign(ending=far["ending"].fillna(guessed) if "ending" in far else guessed)


def with_present_fields(manifest: Manifest) -> Manifest:
    """It keeps its name, by which the notes on its reports know it."""
    if all(entry.facts is None or entry.facts.stream for entry in manifest.entries):
        return manifest
    filled = replace(manifest, entries=list(map(_entry, manifest.entries)))
    vars(filled)["name"] = manifest.name
    return filled


def _entry(entry: Entry) -> Entry:
    facts = entry.facts
    if facts is None or facts.stream:
        return entry
    facts = replace(facts, stream=facts.sample.rpartition("/")[2], curves=list(map(_curve, facts.curves)))
    if entry.lineage is None:  # it comes from a table, where a grid's None and a key that does not apply look alike
        empty = [name for name, value in entry.columns.items() if value is None]
        facts = replace(facts, lacks=[name for name in empty if f"{name}=None" not in entry.label])
    return replace(entry, facts=facts)


def _curve(curve: CurveFacts) -> CurveFacts:
    fixed = re.fullmatch(r"t = (\d+)", str(curve.schedule))
    return replace(curve, rounds=int(fixed[1])) if fixed else curve
