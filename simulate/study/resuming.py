"""Running in a folder that may hold earlier work: what must be refused, what is reused, and why anything is not."""

from collections import defaultdict
from collections.abc import Sequence

from simulate.adapters.fingerprint import WHOLE
from simulate.core.words import listed
from simulate.design.case import Case
from simulate.design.keys import Keys
from simulate.design.plan import Plan
from simulate.report.outputs import outputs_of
from simulate.store import migration
from simulate.store.folder import Folder
from simulate.store.manifest import Entry, Manifest
from simulate.study.describing import manifest_of
from simulate.study.options import AnalysisOptions, ExecutionOptions
from simulate.study.settle import grow
from simulate.sweep.verify import changed_files, retire_changed


def open_folder(folder: Folder, plan: Plan, manifest: Manifest, analysis: AnalysisOptions) -> list[str]:
    """Refuse a folder whose files are in the way. Retire any rows that rest on a file which has changed, and say so."""
    folder.prepare()
    folder.ledger.require_free(outputs_of(manifest, analysis.extras))
    return retire_changed(plan, folder.store)


def compare_with_earlier(folder: Folder, plan: Plan, manifest: Manifest, execution: ExecutionOptions) -> list[str]:
    """Say why any of the folder's rows will not be reused, and what the keys cannot see."""
    former = _under_former_keys(folder, plan, manifest, execution)
    if former and all(former.name != known.name for known in folder.manifests()):
        folder.add(former)  # so that its rows keep their labels
    return _changes(manifest.entries, folder) + _doubts(plan.cases, plan.keys)


def as_far_as_stored(
    folder: Folder, plan: Plan, analysis: AnalysisOptions, execution: ExecutionOptions
) -> tuple[Plan, Manifest, list[str]]:
    """A study as far as it has been settled in this folder, with its manifest and its notices. Nothing is computed."""
    plan, notices = grow(plan, analysis.settle, folder.store, None)
    manifest = manifest_of(plan, analysis, execution)
    if set(folder.store.formats().values()) == {1}:
        manifest = _under_former_keys(folder, plan, manifest, execution) or manifest
    return plan, manifest, [*notices, *stale_rows(folder, plan)]


def stale_rows(folder: Folder, plan: Plan, when: str = "since they were computed") -> list[str]:
    """A notice, if stored rows rest on a file that has changed since."""
    if files := sorted({name for names in changed_files(plan, folder.store).values() for name in names}):
        return [f"Some rows rest on {listed(files)}, which changed {when}. A run computes them again."]
    return []


def _under_former_keys(folder: Folder, plan: Plan, manifest: Manifest, execution: ExecutionOptions) -> Manifest | None:
    experiment = execution.invocation.experiment if execution.invocation else ""
    return migration.under_former_keys(manifest, plan, folder.store, folder.manifests(), experiment)


def _changes(entries: Sequence[Entry], folder: Folder) -> list[str]:
    """Compare the ingredients of each case that lacks rows with those that it last had in this folder."""
    lineages = {entry.lineage for entry in entries}
    earlier = (entry for manifest in folder.manifests() for entry in manifest.entries)
    before = {entry.label: entry.ingredients for entry in earlier if entry.ingredients or entry.lineage in lineages}
    done = folder.store.read({stored_request.key for entry in entries for stored_request in entry.requests}).done
    owners = defaultdict(list)
    for entry in entries:
        old, now = before.get(entry.label, {}), entry.ingredients
        if (
            entry.label
            and entry.label in before
            and now
            and old != now
            and any(stored_request.key not in done for stored_request in entry.requests)
        ):
            owners[_cause(old, now)].append(entry.label)
    return [f"{listed(labels)}: recomputed, since {cause}." for cause, labels in owners.items()]


def _cause(old: dict[str, str], now: dict[str, str]) -> str:
    if old == migration.FORMER:
        return "an earlier release stored it, with numbers since corrected or under a key that saw less of its code"
    differing = [name for name, value in now.items() if old.get(name, value) != value or not old]
    # An edit to a file or a function also shows in whatever holds it.
    files = [name for name in differing if name.endswith(".py")]
    causes = files or [name for name in differing if name != WHOLE] or differing or ["the code that it uses"]
    return f"{listed(causes)} changed"


def _doubts(cases: Sequence[Case], keys: Keys) -> list[str]:
    owners = defaultdict(list)
    for case in cases:
        if found := keys.doubts(case):
            owners[listed(found[:3])].append(case.label)
    return [
        f"{listed(labels)}: the key cannot see all that the code reads, since {causes}. A change there is noticed "
        "only if it shows in the stored tasks that a run repeats."
        for causes, labels in owners.items()
    ]
