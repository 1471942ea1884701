"""An output folder: its rows, the manifests that say whose they are, the notes on its reports, and its ledger."""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.store import migration
from simulate.store.collect import collect
from simulate.store.disk import Store
from simulate.store.documents import DocumentFiles
from simulate.store.ledger import Ledger
from simulate.store.manifest import FIT, Entry, Manifest, Notes, StoredRequest


@dataclass(frozen=True, eq=False)
class Folder:
    """Only `prepare` and `add` write. Until then, a folder of an earlier format is migrated in memory."""

    path: Path
    is_new: bool = False
    """Whether it has just been made, and so holds nothing of an earlier release."""

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Folder, (self.path,)  # a cluster's job is not sent what was read

    @cached_property
    def store(self) -> Store:
        return Store(self.path.resolve() / "store")

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.path)

    @cached_property
    def _manifests(self) -> DocumentFiles[Manifest]:
        return DocumentFiles(self.store.folder, Manifest)

    @cached_property
    def _notes(self) -> DocumentFiles[Notes]:
        return DocumentFiles(self.store.folder, Notes)

    @cached_property
    def _migrated(self) -> migration.Migrated:
        if self.is_new or not migration.is_old(self.path, self.store):
            return migration.Migrated()
        return migration.migrate(self.path, self.store)

    def manifests(self) -> list[Manifest]:
        """Those of every study that has been run or reported here, from the oldest."""
        return list(map(migration.with_present_fields, (*self._migrated.manifests, *self._manifests.all())))

    def notes(self) -> list[Notes]:
        unsafe = {manifest.name for manifest in self.manifests() if migration.may_hold_records(manifest)}
        notes = [*self._migrated.notes, *self._notes.all()]
        return [migration.without_quotations(own) if own.manifest in unsafe else own for own in notes]

    def has_lost_parts(self) -> bool:
        """Since the last report."""
        parts = set(self.store.formats())
        return any(not parts >= set(last.parts) or self.store.size() < last.records for last in self.notes()[-1:])

    def require_known_format(self) -> None:
        self.store.formats()
        self._manifests.all()

    def require_latest(self) -> None:
        """Without the latest manifest, an earlier study would pass for the folder's last."""
        if path := self._manifests.damaged_latest():
            raise InputError(
                f"{self.path}: store/{path.name} is damaged, and it says whose the rows are. Nothing was changed. "
                "Restore it, or run the study again, which reuses its rows"
            )

    def is_writable(self) -> bool:
        try:
            require_writable(self.path)
        except InputError:
            if not self.store.folder.exists():
                raise
            return False
        return True

    @classmethod
    def temporary(cls) -> "Folder":
        """One that outlasts this process, for a report that is still to be read."""
        return cls(Path(tempfile.mkdtemp(prefix="simulate-report-")))

    def prepare(self) -> None:
        """Bring it to the present format. The last step is a rename, and until then it is a folder of the old one."""
        migrated = self._migrated
        for manifest in migrated.manifests:
            self._manifests.add(manifest, is_oldest=True)
        for notes in migrated.notes:
            self._notes.add(notes, is_oldest=True)
        if migrated.files:
            self.ledger.adopt(migrated.files)
        if migrated.has_old_store:
            self.store.declare_format()
        vars(self)["_migrated"] = migration.Migrated()

    def add(self, document: Manifest | Notes) -> None:
        self.store.create()
        if isinstance(document, Manifest):
            self._manifests.add(document)
        else:
            self._notes.add(document)

    def as_stored(self, entries: list[Entry]) -> tuple[list[Entry], list[str]]:
        """Live entries, each with the keys under which the folder has most of its rows; and the names of those changed.

        An upgrade or an edit gives a case new keys. Its rows are then no longer reused, but they are still its own.
        """
        earlier: dict[str, list[Entry]] = {}
        for entry in (entry for manifest in reversed(self.manifests()) for entry in manifest.entries if entry.requests):
            earlier.setdefault(entry.name, []).append(entry)
        shown, outdated = [], []
        for live in entries:
            entry = self._best(live, earlier.get(live.name, [])) if live.requests else live
            shown.append(entry)
            if entry is not live:
                outdated.append(live.name)
        return shown, outdated

    def _best(self, live: Entry, namesakes: list[Entry]) -> Entry:
        """`live`, if every task of it has been run; otherwise a whole forerunner, or whichever has most rows."""
        candidates = [live, *(_rekeyed(live, old) for old in namesakes if migration.is_forerunner(old, live))]
        if len(candidates) == 1:
            return live
        contents = self.store.read({stored_request.key for entry in candidates for stored_request in entry.requests})
        if not collect([live], contents, rows=False).missing:
            return live
        found = [collect([entry], contents, rows=False) for entry in candidates]
        return max(zip(candidates, found, strict=True), key=lambda pair: (not pair[1].missing, pair[1].done))[0]


def _rekeyed(live: Entry, old: Entry) -> Entry:
    """The fits that `live` asks for under the keys of `old`, with the jobs and the facts that go with those."""

    def place(stored_request: StoredRequest) -> tuple[object, ...]:
        return (
            stored_request.table,
            stored_request.place.get("schedule"),
            stored_request.place.get("n"),
            stored_request.place.get("t"),
        )

    stored = {place(stored_request): stored_request for stored_request in old.requests if stored_request.kind == FIT}
    requests = []
    for stored_request in (stored_request for stored_request in live.requests if stored_request.kind == FIT):
        # A fit that `old` never had must count as missing: rows of two codes are never mixed.
        key = stored[place(stored_request)].key if place(stored_request) in stored else f"no {stored_request.key}"
        requests.append(replace(stored_request, key=key))
    requests += [stored_request for stored_request in old.requests if stored_request.kind != FIT]
    facts = live.facts
    if facts and old.facts and old.lineage:
        curves = {curve.schedule: curve for curve in old.facts.curves if curve.is_run}
        own = [curves.get(curve.schedule, curve) for curve in facts.curves]
        facts = replace(old.facts, curves=own, dimensions=facts.dimensions | old.facts.dimensions)
    if facts and old.facts and live.facts:
        facts = replace(facts, bayes_risks=live.facts.bayes_risks | old.facts.bayes_risks)
    return replace(old, columns=live.columns, requests=requests, facts=facts)
