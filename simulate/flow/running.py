"""The flow of a study: tasks → store → tables → verdicts → report."""

import copy
import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.flow.changes import changes
from simulate.flow.outcome import Outcome, published
from simulate.flow.settle import settled
from simulate.report.content import Context, Extras
from simulate.report.evidence import assemble, notices
from simulate.report.wording import listed
from simulate.sweep.collect import Collected, collect
from simulate.sweep.executors import Order
from simulate.sweep.store import Store
from simulate.sweep.work import Task
from simulate.sweep.worker import Runner

if TYPE_CHECKING:
    from simulate.flow.study import Study

log = logging.getLogger("simulate")


def store_of(study: "Study") -> Store:
    if study.output_dir is None:
        raise InputError("output_dir has no value: give the folder that the study was run in")
    return Store(study.output_dir.resolve() / "store")


def order_of(study: "Study", store: Store) -> Order:
    replay = (
        study.command("replay") + " task={}"
        if study.invocation
        else "to debug task {}, run the study with executor=Serial()"
    )
    runner = Runner(store, study.plan.sources, replay, study.plan.identities.settings)
    return Order(study.plan, runner, study.shard, study.verify)


def missing_tasks(study: "Study", store: Store | None = None) -> list[Task]:
    store = store or store_of(study)
    # The queue is asked first: a job that ends between the two questions is then found in the store.
    return order_of(study, store).missing(study.executor.queued(store.folder.parent))


def stored(study: "Study", **options: bool) -> Collected:
    return collect(study.plan, store_of(study).read(study.plan.keys), **options)


def execute(study: "Study") -> Outcome:
    """Run what is missing, then report."""
    if study.settle.minutes and (study.shard or not study.executor.waits):
        remedy = "leave out shard" if study.shard else "add executor.wait=true"
        raise InputError(f"settle.minutes must see each step's results before it takes the next: {remedy}")
    if not str(study.extras.findings).startswith("simulate."):
        study.extras.function()  # a misspelt name should not cost a run
    if study.output_dir is not None:
        store = store_of(study)
        study.executor.workers(missing_tasks(study, store))
        require_writable(study.output_dir)
        return _executed(study, store)
    if study.shard or study.executor.needs_folder:
        raise InputError("output_dir has no value, and a shard or a cluster needs a folder for its results")
    with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
        return _executed(study, Store(Path(folder)))


def _executed(study: "Study", store: Store) -> Outcome:
    store.create()
    notes = changes(study.output_dir, study.cases, study.plan, store) if study.output_dir else []
    with study.executor.open() as carry_out:
        afterwards = None if study.settle.minutes else partial(report, study)
        receipt = carry_out(replace(order_of(study, store), afterwards=afterwards))
        computed = [receipt.computed]

        def compute(grown: "Study") -> None:
            computed.append(carry_out(replace(order_of(grown, store), verify=False, quiet=True)).computed)

        study, closing = settled(study, store, compute)
    notes += [*receipt.notices, *closing]
    if receipt.ended and not sum(computed):
        log.info("Nothing to compute: all %s are in the store.", "of this shard's tasks" if study.shard else "tasks")
    collected = collect(study.plan, store.read(study.plan.keys))
    if receipt.ended and not study.shard:
        return _published(study, collected, sum(computed), notes)
    waiting = ("shards", "report") if receipt.ended else ("jobs", "status")
    return Outcome(
        **assemble(study.cases, collected).fields,
        notices=[*collected.notices, *notes, f"When all {waiting[0]} have ended: {study.command(waiting[1])}"],
        failures=collected.failures,
        computed=sum(computed),
        ok=not (receipt.ended and missing_tasks(study, store)),
    )


def as_stored(study: "Study") -> tuple["Study", list[str]]:
    """The study as its folder knows it, and notices of how that differs from what a run would give."""
    store = store_of(study)
    study, notes = settled(study, store, None)
    study = copy.copy(study)
    contents = store.read(study.plan.keys | study.plan.former_keys)
    if contents.is_released and (added := [request for request in study.plan.requests if not request.released]):
        notes.append(
            f"This folder comes from an earlier release. A run would add {listed(sorted({r.addition for r in added}))}."
        )
        study.plan = study.plan.as_released()
        study.cases = [case.as_released() for case in study.cases if case.released]
    study.plan, labels = study.plan.falling_back(set(contents.index["key"].to_pylist()))
    if labels:
        notes.append(
            f"{listed(labels)}: shown as an earlier release stored it. A run checks those rows against the present "
            "code, and recomputes them if they differ or have been corrected."
        )
    return study, notes


def report(study: "Study") -> Outcome:
    """Redraw from the store, computing nothing."""
    study, notes = as_stored(study)
    collected = stored(study, any_revision=True)
    if collected.missing == collected.total:
        own = " and the present state of your code" * any(request.origin for request in study.plan.requests)
        raise FileNotFoundError(f"{study.output_dir} holds no results for this config{own}. Run: {study.command()}")
    require_writable(store_of(study).folder.parent)
    return _published(study, collected, 0, notes)


def _published(study: "Study", collected: Collected, computed: int, notes: Sequence[str]) -> Outcome:
    evidence = assemble(
        study.cases, collected, overrides=study.invocation is not None, has_baseline=bool(study.questions.baseline)
    ).asked(study.questions)
    context = Context(
        study.title,
        study.command(),
        [*notices(evidence, collected), *notes],
        study.invocation.yaml if study.invocation else "",
        collected.seconds,
        collected.failures,
        study.plan.sources,
    )
    # An experiment's own findings speak of all its cases, so they wait until all are in.
    extras = study.extras if collected.complete or study.extras.findings is None else Extras()
    outcome = published(study.output_dir, evidence, context, extras)
    return replace(outcome, computed=computed, ok=outcome.ok and collected.complete)
