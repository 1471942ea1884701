"""A folder's last study, from its files alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from simulate.core.arguments import checks_types
from simulate.core.errors import InputError
from simulate.core.identity import digest
from simulate.core.optional_output import optional_output
from simulate.core.paths import published
from simulate.core.words import MinorNotice
from simulate.report.content import Context, Extras, Kept
from simulate.report.evidence import Evidence
from simulate.report.exports import as_csv
from simulate.report.notices import notices
from simulate.report.options import Questions
from simulate.report.outputs import outputs_of
from simulate.report.reached import Reached
from simulate.store import earlier, migration
from simulate.store.collect import Collected, collect, every_result
from simulate.store.folder import Folder
from simulate.store.manifest import Manifest, Notes, as_texts
from simulate.study.assembling import advised, assemble
from simulate.study.outcome import Outcome, publish, unpublished


@dataclass(frozen=True, eq=False)
class Stored:
    """A study as a folder has it. A run reports from this too, so its tables are those that `load` gives later."""

    folder: Folder
    manifest: Manifest
    collected: Collected

    @classmethod
    def of(cls, folder: Folder, manifest: Manifest, *, rows: bool = True) -> "Stored":
        keys = {stored_request.key for entry in manifest.entries for stored_request in entry.requests}
        return cls(folder, manifest, collect(manifest.entries, folder.store.read(keys), rows=rows))

    def evidence(self, kept_tables: Mapping[str, Mapping[str, Any]] | None = None) -> Evidence:
        stored = every_result([*self.folder.manifests(), self.manifest], self.folder.store.read())
        return assemble(self.manifest.entries, self.collected, stored, kept_tables or {})

    def context(self, evidence: Evidence, remarks: Sequence[str]) -> Context:
        own: list[str] = []
        with optional_output("Some of these notices", own):
            own += notices(evidence, self.collected, as_texts(self.manifest.notices))
        if any(map(migration.may_hold_records, self.folder.manifests())) and migration.MAY_HOLD_RECORDS not in own:
            own.append(migration.MAY_HOLD_RECORDS)
        manifest, collected = self.manifest, self.collected
        provenance = manifest.provenance
        reached = Reached.of(collected.tables.get("far", pd.DataFrame()), evidence.facts)
        if reached.sizes:
            setting = reached.spelt(overrides=bool(provenance.config))
            own.append(
                MinorNotice(f"How far the large-n runs go depends on the machine. To repeat them, give {setting}")
            )
            provenance = reached.written_into(provenance)
        stamp = digest([manifest.name, collected.stamp, self.folder.store.size(), len(self.folder.manifests())])
        context = Context(manifest.title, provenance, [*own, *remarks], collected.seconds, self.failures, None, stamp)
        parameters = {entry.label: words for entry in manifest.entries if (words := entry.parameters.get("parameters"))}
        return replace(context, labels=sorted(manifest.labels), is_private=manifest.is_private, parameters=parameters)

    @property
    def failures(self) -> pd.DataFrame:
        failures = self.collected.failures
        before, _, after = self.manifest.provenance.replay.rpartition("{}")
        return failures.assign(replay=[f"{before}{task}{after}" for task in failures["task"]])

    def require_rows(self) -> None:
        """Where parts have been lost, the folder's tables may be the last copy of their rows."""
        if self.folder.has_lost_parts() and not self.collected.complete and (self.folder.path / "results.csv").exists():
            raise InputError(
                f"{self.folder.path}: parts of store/ are missing or damaged, so a new report would lose rows that "
                "its tables still hold. Nothing was changed. Restore those parts, or run the study again"
            )


@checks_types
def load(folder: str | Path) -> Outcome:
    """The outcome of the last study that was run or reported in a folder, from its files alone.

    It imports none of your code, and writes nothing. `tables["stored"]` has every row of results in the folder,
    whichever study asked for it. The outcome has no `cases`, so it cannot `refit` or `animate`.

    Parameters
    ----------
    folder : a study's `output_dir`, from this release or an earlier one.
    """
    stored, evidence, context, extras, ok = _loaded(Folder(Path(folder).expanduser()))
    page = stored.folder.path / "report.html"
    is_drawn = page.is_file() and extras.kept is not None
    return replace(unpublished(evidence, context, extras), report=page if is_drawn else None, ok=ok)


def report_folder(folder: str | Path, output_dir: str | Path | None = None) -> Outcome:
    """The same, and its report is drawn again: in the folder, or in `output_dir`."""
    source = Folder(Path(folder).expanduser())
    stored, evidence, context, extras, ok = _loaded(source)
    if evidence.tables["stored"].empty and not stored.collected.done and stored.collected.failures.empty:
        raise FileNotFoundError(f"{folder} holds no results yet. Run: {stored.manifest.provenance.command}")
    target = source if output_dir is None else Folder(Path(output_dir).expanduser())
    if target.path.resolve() == source.path.resolve():
        stored.require_rows()
    elif target.store.folder.exists():
        raise InputError(f"output_dir: {output_dir} holds another study. Choose another output_dir")
    target, remarks = writable(target)
    target.ledger.require_free(outputs_of(stored.manifest, extras))
    with target.ledger.alone():
        kept = []
        if target.path.resolve() == source.path.resolve():
            kept = earlier.make_way(target, stored.manifest) if stored.manifest.entries else []
        elif (
            target.ledger.owns("results.csv") and target.ledger.read("results.csv") != as_csv(evidence.results).encode()
        ):
            kept = earlier.keep_report(target)
        if kept:  # and with it the figures that only the live study can draw
            stored, evidence, context, extras, ok = _loaded(source)
        outcome, _ = publish(target.ledger, evidence, replace(context, notices=[*context.notices, *remarks]), extras)
    return replace(outcome, ok=ok, notices=[*outcome.notices, *kept])


def writable(folder: Folder) -> tuple[Folder, list[str]]:
    """The folder, ready to be written in. For one that is read-only it is a temporary one, with a notice."""
    if folder.is_writable():
        folder.prepare()
        return folder, []
    return Folder.temporary(), [f"{published(str(folder.path))} is read-only, so this report is written elsewhere."]


class _Loaded(NamedTuple):
    """All that a report needs, and whether the study that it shows is whole."""

    stored: Stored
    evidence: Evidence
    context: Context
    extras: Extras
    ok: bool


def _loaded(folder: Folder) -> _Loaded:
    manifests = folder.manifests()
    folder.require_latest()
    if not manifests and not folder.store.size():
        raise InputError(
            f"{folder.path} holds no study: it has no rows and no plan in store/. Give the output_dir of a run; "
            "for a table of results, use analyze"
        )
    manifest = manifests[-1] if manifests else Manifest(folder.path.resolve().name, [])
    stored = Stored.of(folder, manifest)
    for notes in reversed(folder.notes()):
        if (notes.manifest, notes.rows) == (manifest.name, stored.collected.stamp):
            return _as_reported(stored, notes)
    evidence = stored.evidence().asked(Questions.read(manifest.questions))
    remarks = []
    if manifest.has_findings and stored.collected.complete:
        remarks.append("This is the standard report. For the study's own findings, add `report` to its command.")
    extras = Extras(None, manifest.standard_figures or manifest.has_findings)
    ok = stored.collected.complete and bool(manifests)
    return _Loaded(stored, evidence, stored.context(evidence, remarks), extras, ok)


def _as_reported(stored: Stored, notes: Notes) -> _Loaded:
    """With what the live study added when it last reported these very rows."""
    evidence = advised(stored.evidence(notes.tables), notes.advice).asked(Questions.read(stored.manifest.questions))
    kept = Kept(stored.folder.path, as_texts(notes.findings), notes.exhibits)
    context = stored.context(evidence, [*as_texts(notes.notices), *kept.notices()])
    context = replace(context, notices=list(dict.fromkeys(context.notices)))
    extras = Extras(None, stored.manifest.standard_figures or notes.is_standard, kept)
    return _Loaded(stored, evidence, context, extras, stored.collected.complete and not notes.is_partial)
