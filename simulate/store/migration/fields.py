"""Values that earlier releases stored only inside a label or a sentence, and that are read out of it here, once."""

import re
from dataclasses import replace

import pandas as pd

from simulate.core.outside_text import WITHHELD
from simulate.core.paths import published
from simulate.store.manifest import CurveFacts, Entry, Manifest, Notes, as_sentences
from simulate.theory.large_n import Ending

_ENDINGS = {
    "the budget": Ending.BUDGET,
    "a fit failed": Ending.FAILURE,
    "a larger sample would pass the ladder's own cap on memory": Ending.MEMORY_CAP,
}
MAY_HOLD_RECORDS = (
    "An earlier release stored this study of a table, and store/ may hold values of that table in its errors and "
    "notices. Before you publish the folder, leave out store/ or run the study in a new folder."
)


def with_endings(far: pd.DataFrame) -> pd.DataFrame:
    """The table `far`, with the column `ending` in every row."""
    if "ended" not in far:
        return far

    def ending(sentence: str) -> str:
        known = (kind for opening, kind in _ENDINGS.items() if sentence.startswith(opening))
        return str(next(known, Ending.OBSTACLE if sentence else Ending.NONE))

    guessed = far["ended"].map(ending)
    return far.assign(ending=far["ending"].fillna(guessed) if "ending" in far else guessed)


def fit_to_publish(error: str, *, is_private: bool) -> str:
    """A stored traceback. Earlier releases stored its messages, and the first ones its paths and a command too."""
    if is_private and error.startswith("Traceback") and not error.endswith(f"{WITHHELD}\n"):
        kinds = re.findall(r"^([\w.]*(?:Error|Exception|Exit|Warning))\b", error, re.MULTILINE)
        return f"{kinds[-1] if kinds else 'Exception'}: {WITHHELD}"
    return published(error.partition("\nReplay: ")[0].rstrip())


def with_present_fields(manifest: Manifest) -> Manifest:
    """It keeps its name, by which the notes on its reports know it."""
    if all(entry.is_private is not None for entry in manifest.entries):
        return manifest
    filled = replace(manifest, entries=[replace(_entry(own), is_private=_is_private(own)) for own in manifest.entries])
    if filled.is_private:
        filled = replace(filled, notices=as_sentences([MAY_HOLD_RECORDS]))
    vars(filled)["name"] = manifest.name
    return filled


def may_hold_records(manifest: Manifest) -> bool:
    """Whether it is of a study on a user's table, by a release that could publish the table's values."""
    return any(text == MAY_HOLD_RECORDS for _, text in manifest.notices)


def without_quotations(notes: Notes) -> Notes:
    """Those on such a study, without the notices, which could quote an error, and without the figures of its points."""
    exhibits = [exhibit for exhibit in notes.exhibits if exhibit.name not in ("fitted_score", "animation")]
    return replace(notes, notices=[], exhibits=exhibits)


def _is_private(entry: Entry) -> bool:
    """Told by its distribution's name or code. A finite support that was typed by hand has a table of `curves`."""
    name, tables = entry.columns.get("distribution"), {request.table for request in entry.requests}
    if name in ("finite_support", "finite_classes"):
        return "curves" not in tables and entry.lineage is not None
    return name in ("table", "from_data") or "the numerics of FromData" in entry.ingredients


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
