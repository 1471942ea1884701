"""A run, which is a line: plan, compute, store, load, judge, report.

What is not part of every run stands beside it. `resuming` deals with what a folder holds already, `settle` grows a
study until its verdicts are decided, and `reporting` has the outcome of a shard. A study without a folder, which runs
in a temporary one, needs none of them.
"""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.design.plan import EARLY, Plan
from simulate.store.earlier import keep_last_copy
from simulate.store.folder import Folder
from simulate.study import reporting, resuming
from simulate.study.describing import manifest_of
from simulate.study.loading import Stored
from simulate.study.options import AnalysisOptions, ExecutionOptions
from simulate.study.outcome import Outcome
from simulate.study.settle import settle_by_running
from simulate.sweep.piloting import unrepeatable

log = logging.getLogger("simulate")


def run(plan: Plan, analysis: AnalysisOptions, execution: ExecutionOptions) -> Outcome:
    """Compute the tasks of a plan that the folder lacks, and report on all of them."""
    _require_runnable(analysis, execution)
    describe = partial(manifest_of, analysis=analysis, execution=execution)
    is_kept, is_settled = execution.output_dir is not None, bool(analysis.settle.minutes)
    manifest = describe(plan)
    with _folder(plan, execution) as folder:
        order = execution.order(plan, folder)
        notices = resuming.open_folder(folder, plan, manifest, analysis) if is_kept else []

        # Compute and store. The plan is stored before any row, and after the pilots, which may refuse it.
        with execution.executor.open() as carry_out, plan.keys.running():
            pilots = execution.executor.pilot(order, carry_out)
            if is_kept:
                notices += resuming.compare_with_earlier(folder, plan, manifest, execution)
                with folder.ledger.alone():
                    notices += keep_last_copy(folder)
            if not is_settled or order.missing():  # a study that has been settled keeps its grown plan in front
                folder.add(manifest)
            if pilots:
                folder.store.append(pilots)
            later = None if is_settled else partial(reporting.report_stored, plan, analysis, execution)
            receipt = carry_out(replace(order, afterwards=later))
            if is_settled:
                plan, receipt = settle_by_running(plan, analysis, folder, describe, order, carry_out, receipt)
        notices += [*unrepeatable(plan), *receipt.notices]
        if is_kept:
            notices += resuming.stale_rows(folder, plan, "during this run")
        if receipt.ended and not receipt.computed:
            log.info(
                "Nothing to compute: all %s are in the store.", "of this shard's tasks" if order.shard else "tasks"
            )

        # Load, judge and report, from the folder alone, as `load` will later.
        stored = Stored.of(folder, describe(plan))
        folder.add(stored.manifest)
        if execution.shard or not receipt.ended:
            outcome = reporting.interim(plan, stored, notices, analysis, execution, has_ended=receipt.ended)
        else:
            outcome = reporting.judge_and_report(
                plan, stored, notices, analysis, execution, folder if is_kept else None
            )
        return replace(outcome, computed=receipt.computed)


def _require_runnable(analysis: AnalysisOptions, execution: ExecutionOptions) -> None:
    if analysis.settle.minutes and (execution.shard or not execution.executor.waits):
        remedy = "leave out shard" if execution.shard else "add executor.wait=true"
        raise InputError(f"settle.minutes must see each step's results before it takes the next: {remedy}")
    if execution.output_dir is None and (execution.shard or execution.executor.needs_folder):
        raise InputError("output_dir has no value, and a shard or a cluster needs a folder for its results")
    if not str(analysis.extras.findings).startswith("simulate."):
        analysis.extras.function()  # a misspelt name should not cost a run


@contextmanager
def _folder(plan: Plan, execution: ExecutionOptions) -> Iterator[Folder]:
    """The study's own, once its largest missing task is known to fit in memory; or else a temporary one."""
    if execution.output_dir is None:
        with tempfile.TemporaryDirectory(prefix="simulate-") as path:
            yield Folder(Path(path), is_new=True)
    else:
        folder = execution.folder()
        execution.executor.workers(execution.missing_tasks(plan, folder, EARLY))
        require_writable(folder.path)
        yield folder
