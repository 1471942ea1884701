"""The flow of a study: plan → compute → store → load → judge → report."""

import logging
import platform
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.core.paths import public_name
from simulate.core.trimmings import trimming
from simulate.core.words import Command, listed
from simulate.design.plan import Plan
from simulate.design.work import Task
from simulate.outside.mirror import Mirror
from simulate.report.content import Extras
from simulate.report.evidence import Evidence
from simulate.report.options import Questions
from simulate.report.outputs import outputs_of, versions
from simulate.store import former_keys
from simulate.store.disk import Record
from simulate.store.folder import Folder
from simulate.store.ledger import Ledger
from simulate.store.outline import Advice, Notes, Outline, Provenance, as_sentences
from simulate.study.advising import advice_on
from simulate.study.assembling import advised
from simulate.study.changes import changes, doubts
from simulate.study.design import Design
from simulate.study.loading import Stored, writable
from simulate.study.outcome import Outcome, publish
from simulate.study.remarks import remarks_on
from simulate.study.settle import Settle, grow
from simulate.study.venue import Venue
from simulate.sweep.executors import Order, Receipt
from simulate.sweep.piloting import follow_stored_pilots, unrepeatable
from simulate.sweep.verify import changed_files, retire_changed
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")


@dataclass(frozen=True, eq=False)
class Inquiry:
    """What is asked of the results: how far to pursue a verdict, what to compare, and what else to report."""

    title: str
    settle: Settle
    questions: Questions
    extras: Extras


@dataclass(frozen=True, eq=False)
class Run:
    """A study with its one folder."""

    design: Design
    inquiry: Inquiry
    venue: Venue
    folder: Folder

    @classmethod
    def in_folder(cls, design: Design, inquiry: Inquiry, venue: Venue) -> "Run":
        if venue.output_dir is None:
            raise InputError("output_dir has no value: give the folder that the study was run in")
        return cls(design, inquiry, venue, Folder(venue.output_dir))

    def outline(self, design: Design) -> Outline:
        inquiry, venue = self.inquiry, self.venue
        provenance = Provenance(
            venue.command(),
            venue.replay,
            venue.invocation.yaml if venue.invocation else "",
            platform.platform(),
            versions(),
            {public_name(path): content for path, content in design.keys.sources.items()},
        )
        return Outline(
            inquiry.title,
            design.described,
            inquiry.questions.written(),
            inquiry.extras.standard_figures,
            inquiry.extras.findings is not None,
            as_sentences(remarks_on(design.cases, has_limits=bool(design.references))),
            provenance,
        )

    def _order(self, plan: Plan) -> Order:
        return Order(plan, Runner(self.folder.store, plan.sources), self.venue.shard, self.venue.verify)

    def queued(self) -> bool:
        return bool(self.venue.executor.queued(self.folder.store.folder.parent))

    def missing_tasks(self, plan: Plan | None = None) -> list[Task]:
        self.folder.require_known_format()
        # The queue is asked first: a job that ends between the two questions is then found in the store.
        queued = self.venue.executor.queued(self.folder.store.folder.parent)
        return self._order(plan or self.design.plan).missing(queued)

    def execute(self) -> Outcome:
        """Run what is missing, then report."""
        mirror = cache(lambda: Mirror.of(self.design.keys.fingerprints))
        outline = self.outline(self.design)  # which may read the user's files, as the order then records
        order = replace(self._order(self.design.plan), mirror=mirror)
        with self.venue.executor.open() as carry_out, self.design.keys.running():
            remarks = self._begin(outline, partial(self.venue.executor.pilot, order, carry_out))
            design, receipt = self._compute(order, carry_out)
        remarks += [*unrepeatable(design.plan), *receipt.notices, *self.stale_rows(design.plan, "during this run")]
        stored = Stored.of(self.folder, self.outline(design))
        self.folder.add(stored.outline)
        if not receipt.ended or self.venue.shard:
            outcome = self._interim(design, stored, remarks, has_ended=receipt.ended)
        else:
            ledger = self.folder.ledger if self.venue.output_dir else None
            outcome = self._publish(design, stored, remarks, ledger)
        return replace(outcome, computed=receipt.computed)

    def _compute(self, order: Order, carry_out: Callable[[Order], Receipt]) -> tuple[Design, Receipt]:
        """The missing tasks, and then any steps of settling. Return the design as those have grown it."""
        settle = self.inquiry.settle
        receipt = carry_out(replace(order, afterwards=None if settle.minutes else self.report))
        counts = [receipt.computed]

        def take_step(whole: Design, plan: Plan) -> None:
            step = replace(self._order(plan), verify=False, quiet=True, mirror=order.mirror)
            if step.missing():
                self.folder.add(self.outline(whole))
                counts.append(carry_out(step).computed)

        design, closing = grow(self.design, settle, self.folder.store, take_step)
        if receipt.ended and not any(counts):
            tasks = "of this shard's tasks" if self.venue.shard else "tasks"
            log.info("Nothing to compute: all %s are in the store.", tasks)
        return design, Receipt(sum(counts), receipt.ended, [*receipt.notices, *closing])

    def _interim(self, design: Design, stored: Stored, remarks: list[str], *, has_ended: bool) -> Outcome:
        """The outcome of one shard, or of jobs that a cluster is still running. Neither writes a report."""
        awaited, verb = ("shards", "report") if has_ended else ("jobs", "status")
        reminder = Command(f"When all {awaited} have ended: {self.venue.command(verb)}")
        evidence = self._evidence(design, stored, remarks)[0]
        return Outcome(
            **evidence.fields,
            notices=[*stored.collected.notices, *remarks, reminder],
            failures=stored.failures,
            ok=not (has_ended and self.missing_tasks(design.plan)),
        )

    def _begin(self, outline: Outline, pilot: Callable[[], list[Record]]) -> list[str]:
        """Refuse a folder whose files are in the way, and code that cannot be read. Then store the plan, and say why
        any rows will not be reused."""
        design, folder = self.design, self.folder
        folder.prepare()
        folder.ledger.require_free(outputs_of(outline, self.inquiry.extras))
        former = self._as_left(outline, design)
        remarks = retire_changed(design.plan, folder.store)
        pilots = pilot()
        if former and all(former.name != known.name for known in folder.outlines()):
            folder.add(former)  # so that its rows keep their labels
        if self.venue.output_dir:
            remarks = [*changes(outline.entries, folder), *doubts(design.cases, design.keys), *remarks]
        folder.store.create()
        if pilots:
            folder.store.append(pilots)
        # A study that has been settled keeps its grown outline in front, unless there is work to do.
        if not self.inquiry.settle.minutes or self._order(design.plan).missing():
            folder.add(outline)
        return remarks

    def _as_left(self, outline: Outline, design: Design) -> Outline | None:
        experiment = self.venue.invocation.experiment if self.venue.invocation else ""
        return former_keys.as_left(outline, design.plan, self.folder.store, self.folder.outlines(), experiment)

    def as_planned(self) -> tuple[Design, Outline, list[str]]:
        """The study as far as it has been settled, and its outline. Rows of an earlier release may have other keys."""
        self.folder.require_known_format()
        design, remarks = grow(self.design, self.inquiry.settle, self.folder.store, None)
        outline = self.outline(design)
        if set(self.folder.store.formats().values()) == {1}:
            outline = self._as_left(outline, design) or outline
        return design, outline, [*remarks, *self.stale_rows(design.plan)]

    def stale_rows(self, plan: Plan, when: str = "since they were computed") -> list[str]:
        """A notice, if stored rows rest on a file that has changed since."""
        if files := sorted({name for names in changed_files(plan, self.folder.store).values() for name in names}):
            return [f"Some rows rest on {listed(files)}, which changed {when}. A run computes them again."]
        return []

    def report(self) -> Outcome:
        """Redraw from the store, computing nothing."""
        design, outline, remarks = self.as_planned()
        follow_stored_pilots(design.plan, self.folder.store)
        entries, outdated = self.folder.as_stored(outline.entries)
        if outdated:
            notice = (
                f"{listed(outdated)}: shown as it was stored. Its code, a library or the revision of the numerics has "
                "changed since, so a run computes those rows again."
            )
            outline = replace(outline, entries=entries, notices=[*outline.notices, *as_sentences([notice])])
        if earlier := [old.provenance for old in self.folder.outlines() if old.provenance.versions]:
            then = {name: getattr(earlier[-1], name) for name in ("platform", "versions", "user_code")}
            outline = replace(outline, provenance=replace(outline.provenance, **then))
        stored = Stored.of(self.folder, outline)
        if stored.collected.missing == stored.collected.total:
            other = " `report FOLDER` shows those that it has." if self.folder.store.size() else ""
            raise FileNotFoundError(
                f"{self.folder.path} holds no results for this config.{other} Run: {self.venue.command()}"
            )
        stored.require_rows()
        target, moved = writable(self.folder)
        target.ledger.require_free(outputs_of(outline, self.inquiry.extras))
        if target is self.folder:
            self.folder.add(outline)
        return self._publish(design, stored, remarks + moved, target.ledger)

    def _evidence(self, design: Design, stored: Stored, remarks: list[str]) -> tuple[Evidence, list[Advice]]:
        """What the folder gives, with what only the live study can add."""
        evidence = stored.evidence()
        cases = [case for case in design.cases if case.label in evidence.facts]
        advice: list[Advice] = []
        with trimming("The advice on what to run next", remarks):
            advice = advice_on(
                cases,
                evidence.verdicts,
                stored.collected,
                has_limits=bool(design.references),
                has_baseline=bool(self.inquiry.questions.baseline),
                as_overrides=self.venue.invocation is not None,
            )
        own = {case.label: case.parts.loss for case in cases if case.parts.loss and evidence.losses[case.label]}
        losses = {**evidence.losses, **own}
        return replace(advised(evidence, advice), cases=cases, losses=losses), advice

    def _publish(self, design: Design, stored: Stored, remarks: list[str], ledger: Ledger | None) -> Outcome:
        collected = stored.collected
        evidence, advice = self._evidence(design, stored, remarks)
        evidence = evidence.asked(self.inquiry.questions)
        # An experiment's own findings speak of all its cases, so they wait until all are in.
        extras = self.inquiry.extras
        if extras.findings is not None and not collected.complete:
            extras = Extras()
        outcome, drawn = publish(ledger, evidence, stored.context(evidence, remarks), extras)
        if ledger is self.folder.ledger:
            notes = Notes(
                outline=stored.outline.name,
                rows=collected.stamp,
                records=self.folder.store.size(),
                advice=advice,
                notices=as_sentences([*remarks, *drawn.remarks]),
                findings=drawn.findings,
                exhibits=drawn.exhibits,
                is_standard=drawn.is_standard,
            )
            self.folder.add(notes)
        return replace(outcome, ok=outcome.ok and collected.complete)


def execute(design: Design, inquiry: Inquiry, venue: Venue) -> Outcome:
    """Refuse what cannot run. Then run in the venue's folder, or in a temporary one."""
    if inquiry.settle.minutes and (venue.shard or not venue.executor.waits):
        remedy = "leave out shard" if venue.shard else "add executor.wait=true"
        raise InputError(f"settle.minutes must see each step's results before it takes the next: {remedy}")
    if not str(inquiry.extras.findings).startswith("simulate."):
        inquiry.extras.function()  # a misspelt name should not cost a run
    if venue.output_dir is not None:
        run = Run.in_folder(design, inquiry, venue)
        venue.executor.workers(run.missing_tasks())
        run.outline(design)  # which a faulty law or loss cannot give
        require_writable(venue.output_dir)
        return run.execute()
    if venue.shard or venue.executor.needs_folder:
        raise InputError("output_dir has no value, and a shard or a cluster needs a folder for its results")
    with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
        return Run(design, inquiry, venue, Folder(Path(folder))).execute()
