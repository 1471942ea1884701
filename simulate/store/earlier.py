"""Keeping a folder's report in earlier/NUMBER/ when the next one could not give it again.

That is so when the report has a case that the next study lacks, and when the store has lost parts since it was
written, for its tables may then be the last copy of their rows. The latest notes in the store say whose the report is.
"""

import shutil
import uuid
from collections.abc import Mapping

from simulate.core.files import write
from simulate.store import migration
from simulate.store.folder import Folder
from simulate.store.ledger import EARLIER, Ledger
from simulate.store.manifest import FIT, Entry, Manifest, Notes

_DATED = ("report.html", "provenance.json")
_OF_NUMBERS = ("results", "stored", "summary", "ranking", "comparisons", "sample_sizes", "costs", "references")
"""The tables that can quote no error and show no point."""


def keep_last_copy(folder: Folder) -> list[str]:
    """Keep the report if it has rows that the store has lost, and say so.

    Once rows are added, that is harder to see.
    """
    is_orphan = not folder.notes() and folder.ledger.owns("results.csv")  # as when all of store/ is gone
    return keep_report(folder) if is_orphan or folder.has_lost_parts() else []


def make_way(folder: Folder, manifest: Manifest) -> list[str]:
    """Keep the report unless that of `manifest` takes its place in full, and say so. The next one is then its."""
    notices = keep_last_copy(folder)
    old = _reported(folder)
    if old is None or not all(any(_is_same(entry, new) for new in manifest.entries) for entry in old.entries):
        notices += keep_report(folder)
    folder.add(manifest)
    if old is None or old.name != manifest.name or folder.has_lost_parts():
        folder.add(Notes(manifest.name, "", folder.store.size(), parts=list(folder.store.formats())))
    return notices


def _reported(folder: Folder) -> Manifest | None:
    name = next((notes.manifest for notes in reversed(folder.notes())), None)
    return next((manifest for manifest in folder.manifests() if manifest.name == name), None)


def _is_same(old: Entry, new: Entry) -> bool:
    """Whether they are one case, whatever their labels, sizes and replicates."""
    fits = [{own.work for own in entry.requests if own.kind == FIT} for entry in (old, new)]
    keys = [{own.key for own in entry.requests if own.kind == FIT or not entry.label} for entry in (old, new)]
    is_alike = old.lineage is not None and (old.lineage, old.ingredients) == (new.lineage, new.ingredients)
    return is_alike or not old.requests or bool(set.intersection(*fits) or set.intersection(*keys))


def keep_report(folder: Folder) -> list[str]:
    """Move the folder's report, if it has one, and say so."""
    ledger, manifest = folder.ledger, _reported(folder)
    files = {name: ledger.read(name) for name in ledger.reported()}
    notice = "The report that was in this folder is now in {}."
    if manifest and migration.may_hold_records(manifest):
        files = {name: content for name, content in files.items() if name.partition(".")[0] in _OF_NUMBERS}
        notice = "Of the report that was in this folder, only the tables of numbers are kept, in {}."
    if "report.html" in files:
        files["report.html"] = files["report.html"].replace(f'href="{EARLIER}/'.encode(), b'href="../')
    notices = [notice.format(f"{EARLIER}/{_copy(ledger, files)}")] if files else []
    ledger.clear()
    return notices


def _copy(ledger: Ledger, files: Mapping[str, bytes]) -> int:
    """Into a new folder, which appears whole or not at all; unless there is one with the same tables and figures."""
    home, known = ledger.folder / EARLIER, ledger.earlier()
    for number, path in known.items():
        if all((path / name).is_file() for name in files) and all(
            (path / name).read_bytes() == content for name, content in files.items() if name not in _DATED
        ):
            return number
    number, draft = max(known, default=0) + 1, home / f".{uuid.uuid4().hex}.tmp"
    try:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write(draft / name, content)
        draft.rename(home / str(number))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return number
