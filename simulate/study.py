"""The flow of a study: config → tasks → store → tables → verdicts → report."""

import logging
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.tables import LABELS, summarise, verdicts
from simulate.analysis.user_results import read_results
from simulate.config.load import Study, findings_of, load, named_loss
from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.report.content import Evidence
from simulate.report.evidence import assemble, notices
from simulate.sweep.collect import Collected, collect
from simulate.sweep.store import Store
from simulate.sweep.work import Task
from simulate.sweep.worker import Runner

__all__ = ["Outcome", "analyze", "run"]

log = logging.getLogger("simulate")


@dataclass(frozen=True, eq=False)
class Outcome(Evidence):
    """A study's tables, with `report` the page's path. That is None for a shard, or while a cluster works."""

    report: Path | None = None
    findings: Sequence[str] = ()
    notices: Sequence[str] = ()
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    computed: int = 0
    """How many tasks this call ran or submitted."""
    ok: bool = True
    """False if a task that should have been done by now failed or is missing."""


def run(experiment: str, overrides: Sequence[str] = (), *, config_dir: str | Path | None = None) -> Outcome:
    """Run what is missing, then report. Overrides are those of the command line, and may sweep as with -m."""
    if isinstance(overrides, str):
        raise InputError(f"overrides must be a list of strings, such as [{overrides!r}]")
    return execute(load([f"experiment={experiment}", *overrides], multirun=True, config_dir=config_dir))


def execute(study: Study) -> Outcome:
    store, tasks = _store(study), missing_tasks(study)
    study.executor.workers(tasks)
    if study.findings and not study.findings.startswith("simulate."):
        findings_of(study)  # a misspelt name should not cost a run
    require_writable(study.output_dir)
    store.create()
    runner = Runner(store, study.plan.sources, study.command("replay"))
    ended = study.executor.execute(tasks, runner, [sys.executable, "-m", "simulate", "report", *study.arguments])
    if ended and not tasks:
        log.info("Nothing to compute: all %s are in the store.", "of this shard's tasks" if study.shard else "tasks")
    if ended and not study.shard:
        return _published(study, stored(study), len(tasks))
    collected = stored(study)
    advice = f"When all {'shards' if ended else 'jobs'} have ended: {study.command('report' if ended else 'status')}"
    return Outcome(
        **vars(assemble(study.cases, collected)),
        notices=[*collected.notices, advice],
        failures=collected.failures,
        computed=len(tasks),
        ok=not (ended and missing_tasks(study)),
    )


def report(study: Study) -> Outcome:
    """Redraw from the store, computing nothing."""
    collected = stored(study, any_revision=True)
    if collected.missing == collected.total:
        raise FileNotFoundError(f"{study.output_dir} holds no results for this config. Run: {study.command()}")
    require_writable(study.output_dir)
    return _published(study, collected, 0)


def missing_tasks(study: Study) -> list[Task]:
    # The queue is asked first: a job that ends between the two questions is then found in the store.
    queued = study.executor.queued(study.output_dir)
    done = _store(study).read(study.plan.keys).done
    settled = done | {key: np.r_[done.get(key, replicates), replicates] for key, replicates in queued.items()}
    return list(study.plan.tasks(settled, study.shard))


def stored(study: Study, **options: bool) -> Collected:
    return collect(study.plan, _store(study).read(study.plan.keys), **options)


def _store(study: Study) -> Store:
    return Store(study.output_dir.resolve() / "store")


def _published(study: Study, collected: Collected, computed: int) -> Outcome:
    from simulate.report.page import Context, write_report  # matplotlib, which planning need not import

    evidence = assemble(study.cases, collected)
    notes = list(notices(evidence, collected))
    context = Context(
        study.title, study.command(), notes, study.yaml, collected.seconds, collected.failures, study.plan.sources
    )
    # An experiment's own findings speak of all its cases, so they wait until all are in.
    findings = findings_of(study) if collected.complete else None
    standard = study.standard_figures or bool(study.findings and not collected.complete)
    try:
        sentences = write_report(study.output_dir, evidence, context, findings, standard)
    except InputError as error:  # the overrides took the study outside what its own findings can speak of
        notes.append(f"This is the standard report, since {error}.")
        sentences = write_report(study.output_dir, evidence, context)
    page = study.output_dir / "report.html"
    return Outcome(
        **vars(evidence),
        report=page,
        findings=sentences,
        notices=notes,
        failures=collected.failures,
        computed=computed,
        ok=collected.complete,
    )


def analyze(path: str | Path, output_dir: str | Path | None = None) -> Outcome:
    """Summary, verdicts and plots for someone's own table, by default in results/<the file's name>."""
    from simulate.report.page import Context, write_report

    path = Path(path)
    results, notes = read_results(path)
    folder = Path("results", path.stem) if output_dir is None else Path(output_dir).expanduser()
    if (folder / "store").exists() or path.resolve() in {
        (folder / f"{name}.csv").resolve() for name in ("summary", "verdicts")
    }:
        raise InputError(f"output_dir: the analysis would overwrite results in {folder}. Choose another output_dir")
    names: Mapping[Any, str] = results.groupby("case")["loss"].first().to_dict() if "loss" in results else {}
    losses = {case: named_loss(name) for case, name in names.items()}
    for name in sorted({name for case, name in names.items() if name and losses[case] is None}):
        notes.append(f"The loss {name} is not a built-in one, so its φ-risk does not feed the overall verdict.")
    require_writable(folder)
    failed = results.iloc[:0]
    evidence = Evidence(
        results,
        summarise(results, failed, LABELS),
        verdicts(results, failed, LABELS, losses).assign(theory=None),
        losses,
    )
    context = Context(
        f"Verdicts for {path.name}", shlex.join(["python", "-m", "simulate", "analyze", str(path)]), notes
    )
    sentences = write_report(folder, evidence, context)
    return Outcome(**vars(evidence), report=folder / "report.html", findings=sentences, notices=notes)
