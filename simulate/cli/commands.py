"""What each command does, and what it prints."""

import sys
from pathlib import Path
from typing import cast

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from threadpoolctl import threadpool_limits

from simulate.config.load import analysis_figures, load
from simulate.core.errors import InputError
from simulate.core.typed import checked
from simulate.execute.executors import peak_memory
from simulate.execute.probe import cpu_seconds
from simulate.flow.analysis import analyze
from simulate.flow.outcome import Outcome
from simulate.flow.running import Run
from simulate.flow.settle import settled
from simulate.flow.venue import Invocation
from simulate.formats.words import counted
from simulate.report.evidence import left_out
from simulate.report.wording import curve_names, duration, means_table, verdict_table

_SHOWN = [
    "case",
    "schedule",
    "n",
    "last excess risk",
    "rate [95%]",
    "verdict",
    "limit",
    "basis",
    "far n",
    "held back by",
    "theory",
]
_COLOURS = {"converging": "green", "plateau": "yellow", "diverging": "red"}


def perform(verb: str, words: list[str], multirun: bool, config_dir: Path | None, show_config: bool) -> int:
    if verb == "analyze":
        return _analyze(words)
    task = _take(words, "task") if verb == "replay" else None
    study = load(words, multirun=multirun, config_dir=config_dir)
    if show_config:
        print(cast(Invocation, study.venue.invocation).yaml, end="")
        return 0
    if verb in ("run", "report"):
        return _show(study.report() if verb == "report" else study.run())
    run = Run.in_folder(study.design, study.inquiry, study.venue)
    if verb == "replay":
        return _replay(run, task)
    return _plan(run) if verb == "plan" else _status(run)


def _analyze(words: list[str]) -> int:
    folder = _take(words, "output_dir")
    bayes_risk, target = (checked(_take(words, key), float | None, key) for key in ("bayes_risk", "target"))
    columns, baseline = _take_all(words, "columns"), _take_all(words, "baseline")
    figures = analysis_figures([word for word in words if word.startswith("figures.")])
    words = [word for word in words if not word.startswith("figures.")]
    if len(words) != 1:
        raise InputError(
            "analyze takes one file, and optionally output_dir=DIR, columns.OURS=YOURS, bayes_risk=R, "
            "baseline.COLUMN=VALUE, target=EXCESS and figures.KEY=VALUE"
        )
    options = {"columns": columns, "bayes_risk": bayes_risk, "baseline": baseline, "target": target, "figures": figures}
    return _show(analyze(words[0], folder, **options))


def _take_all(words: list[str], group: str) -> dict[str, str]:
    keys = [word.partition("=")[0] for word in words if word.startswith(f"{group}.") and "=" in word]
    return {key.removeprefix(f"{group}."): _take(words, key) or "" for key in dict.fromkeys(keys)}


def _take(words: list[str], key: str) -> str | None:
    """Remove key=value from the words, and return the value."""
    found = [word for word in words if word.startswith(f"{key}=")]
    words[:] = [word for word in words if word not in found]
    return found[-1].partition("=")[2] if found else None


def _show(outcome: Outcome) -> int:
    rows = verdict_table(outcome) if outcome.report else pd.DataFrame()
    if len(rows):
        _print_table(rows.filter(_SHOWN))
        overall = outcome.overall
        undecided = overall.assign(curve=curve_names(overall)).query("verdict == 'inconclusive'")
        for reason, curves in undecided.groupby("reason", sort=False)["curve"]:
            print(f"{curves.iloc[0] if len(curves) == 1 else f'{len(curves)} curves'}: {reason}.")
    elif outcome.report and len(outcome.summary) and not outcome.findings:
        _print_table(means_table(outcome))
    for line in [*outcome.findings, *outcome.notices]:
        print(line)
    _show_failures(outcome.failures)
    if outcome.report:
        print(f"Report: {outcome.report}")
    return 0 if outcome.ok else 1


def _print_table(rows: pd.DataFrame) -> None:
    console = Console(width=None if sys.stdout.isatty() else 240)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=console.width < 120, show_edge=False)
    for name in rows:
        table.add_column(Text(str(name)), overflow="fold", no_wrap=name in ("n", "verdict"))
    for row in rows.to_dict("records"):
        table.add_row(*(Text(cell, _COLOURS.get(cell, "") if name == "verdict" else "") for name, cell in row.items()))
    console.print("", table, "")


def _show_failures(failures: pd.DataFrame) -> None:
    for failure in failures.head(5).to_dict("records"):
        cause, replay = failure["error"].rsplit("\nReplay: ", 1)
        print(f"Failed: {failure['label']}, replicate {failure['replicate']}: {cause.splitlines()[-1]}\n  {replay}")
    if len(failures) > 5:
        print(f"… and {len(failures) - 5} more failures.")


def _plan(run: Run) -> int:
    venue, cases = run.venue, run.design.cases
    tasks, total = run.missing_tasks(), sum(1 for _ in run.design.plan.tasks({}, venue.shard))
    workers, seconds = venue.executor.workers(tasks), cpu_seconds(tasks)
    print(f"{cast(Invocation, venue.invocation).experiment}: {counted(len(cases), 'case')}, in {venue.output_dir}")
    print(f"Tasks: {total} in all, {total - len(tasks)} done or queued, {len(tasks)} missing")
    if tasks:
        print(f"Peak memory: about {peak_memory(tasks) / 2**30:.2f} GB for each of {workers} workers")
        print(
            f"CPU time: about {duration(seconds)}, or {duration(seconds / min(workers, len(tasks)))} on those workers"
        )
    for line in left_out(cases):
        print(line)
    return 0


def _status(run: Run) -> int:
    queued = run.queued()
    _, plan, notes = run.as_stored()
    collected = run.collected(plan, rows=False)
    print(
        f"Tasks: {collected.total} in all, {collected.done} done, {len(collected.failures)} failed, "
        f"{collected.missing} missing"
    )
    if queued:
        unclaimed = len(run.missing_tasks(plan))
        print(f"Jobs are queued or running; {unclaimed} of the unfinished tasks are not among them.")
    for line in (*collected.notices, *notes):
        print(line)
    _show_failures(collected.failures)
    return 0 if collected.complete else 1


def _replay(run: Run, name: str | None) -> int:
    """Run one task in this process, and store nothing."""
    design, _ = settled(run.design, run.inquiry.settle, run.store, None)
    task = next((task for task in design.plan.tasks({}) if task.name == name), None)
    if task is None:
        raise InputError(
            f"task: this config has no task {name}. Copy the command that `status` prints; editing your code renames "
            "its tasks"
        )
    print(f"Replaying {task.work.label}, replicate {task.replicate}")
    with threadpool_limits(1):
        started = task.work.start(task.replicate, task.requests)
        for request in task.requests:
            print(f"{request.table}:", pd.DataFrame(request.compute(started)).to_string(max_rows=6), sep="\n")
    return 0
