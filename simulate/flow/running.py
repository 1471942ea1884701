"""The flow of a study: tasks → store → tables → verdicts → report."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.design.case import Case
from simulate.design.work import Task
from simulate.execute.executors import Order
from simulate.execute.mirror import Mirror
from simulate.execute.worker import Runner
from simulate.flow.changes import changes, doubts
from simulate.flow.design import Design
from simulate.flow.outcome import Outcome, published
from simulate.flow.settle import Settle, settled
from simulate.flow.venue import Venue
from simulate.formats.words import Command
from simulate.report.content import Context, Extras
from simulate.report.evidence import assemble, notices
from simulate.report.options import Questions
from simulate.store.collect import Collected, collect
from simulate.store.disk import Store
from simulate.store.legacy import Earlier
from simulate.store.plan import Plan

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
    """A study with its one store."""

    design: Design
    inquiry: Inquiry
    venue: Venue
    store: Store

    @classmethod
    def in_folder(cls, design: Design, inquiry: Inquiry, venue: Venue) -> "Run":
        if venue.output_dir is None:
            raise InputError("output_dir has no value: give the folder that the study was run in")
        return cls(design, inquiry, venue, Store(venue.output_dir.resolve() / "store"))

    def _order(self, plan: Plan) -> Order:
        runner = Runner(self.store, plan.sources, self.venue.replay)
        return Order(plan, runner, self.venue.shard, self.venue.verify)

    def queued(self) -> bool:
        return bool(self.venue.executor.queued(self.store.folder.parent))

    def missing_tasks(self, plan: Plan | None = None) -> list[Task]:
        # The queue is asked first: a job that ends between the two questions is then found in the store.
        queued = self.venue.executor.queued(self.store.folder.parent)
        return self._order(plan or self.design.plan).missing(queued)

    def collected(self, plan: Plan, **options: bool) -> Collected:
        return collect(plan, self.store.read(plan.keys), **options)

    def execute(self) -> Outcome:
        """Run what is missing, then report."""
        design, venue, settle = self.design, self.venue, self.inquiry.settle
        self.store.create()
        earlier = Earlier(design.plan, self.store)
        notes = changes(venue.output_dir, design.cases, earlier) if venue.output_dir else []
        notes += doubts(design.cases, design.keys) if venue.output_dir else []
        mirror = cache(partial(Mirror.of, design.keys.fingerprints))
        with venue.executor.open() as carry_out:
            afterwards = None if settle.minutes else self.report
            first = replace(self._order(design.plan), afterwards=afterwards, aliases=earlier.aliases(), mirror=mirror)
            receipt = carry_out(first)
            counts = [receipt.computed]

            def compute(plan: Plan) -> None:
                counts.append(carry_out(replace(self._order(plan), verify=False, quiet=True, mirror=mirror)).computed)

            design, closing = settled(design, settle, self.store, compute)
        design.keys.forgive_changes()
        notes += [*receipt.notices, *closing]
        computed = sum(counts)
        if receipt.ended and not computed:
            log.info(
                "Nothing to compute: all %s are in the store.", "of this shard's tasks" if venue.shard else "tasks"
            )
        collected = self.collected(design.plan)
        if receipt.ended and not venue.shard:
            return replace(self._published(design.cases, collected, notes), computed=computed)
        awaited, verb = ("shards", "report") if receipt.ended else ("jobs", "status")
        return Outcome(
            **assemble(design.cases, collected).fields,
            notices=[*collected.notices, *notes, Command(f"When all {awaited} have ended: {venue.command(verb)}")],
            failures=collected.failures,
            computed=computed,
            ok=not (receipt.ended and self.missing_tasks(design.plan)),
        )

    def as_stored(self) -> tuple[list[Case], Plan, list[str]]:
        """The cases and the plan as the folder knows them, and notices of how that differs from what a run gives."""
        design, notes = settled(self.design, self.inquiry.settle, self.store, None)
        experiment = self.venue.invocation.experiment if self.venue.invocation else ""
        cases, plan, differences = Earlier(design.plan, self.store).as_stored(design.cases, experiment)
        return cases, plan, notes + differences

    def report(self) -> Outcome:
        """Redraw from the store, computing nothing."""
        cases, plan, notes = self.as_stored()
        collected = self.collected(plan, any_revision=True)
        if collected.missing == collected.total:
            subject = "this config"
            if any(request.origin for request in plan.requests):
                subject += " and the present state of your code"
            raise FileNotFoundError(
                f"{self.venue.output_dir} holds no results for {subject}. Run: {self.venue.command()}"
            )
        require_writable(self.store.folder.parent)
        return self._published(cases, collected, notes)

    def _published(self, cases: Sequence[Case], collected: Collected, notes: Sequence[str]) -> Outcome:
        inquiry, invocation = self.inquiry, self.venue.invocation
        evidence = assemble(
            cases,
            collected,
            overrides=invocation is not None,
            has_baseline=bool(inquiry.questions.baseline),
            has_limits=bool(self.design.references),
        ).asked(inquiry.questions)
        context = Context(
            inquiry.title,
            self.venue.command(),
            [*notices(evidence, collected), *notes],
            invocation.yaml if invocation else "",
            collected.seconds,
            collected.failures,
            self.design.keys.sources,
        )
        # An experiment's own findings speak of all its cases, so they wait until all are in.
        extras = inquiry.extras if collected.complete or inquiry.extras.findings is None else Extras()
        outcome = published(self.venue.output_dir, evidence, context, extras)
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
        require_writable(venue.output_dir)
        return run.execute()
    if venue.shard or venue.executor.needs_folder:
        raise InputError("output_dir has no value, and a shard or a cluster needs a folder for its results")
    with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
        return Run(design, inquiry, venue, Store(Path(folder))).execute()
