"""What each command does, and what it prints."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from threadpoolctl import threadpool_limits

from simulate.adapters.reading import UNDECIDED
from simulate.adversary import find_counterexample, find_worst
from simulate.adversary.exhibit import as_text
from simulate.cli.load import analysis_figures, load
from simulate.cli.search import search_arguments, search_config
from simulate.core.errors import InputError
from simulate.core.numerals import duration
from simulate.core.spelling import as_yaml
from simulate.core.terminal import command_line
from simulate.core.typed import checked
from simulate.core.words import Command, counted, in_front
from simulate.report.sentences import doubts
from simulate.report.tables import answer_table
from simulate.store.disk import cause_of
from simulate.store.manifest import as_texts
from simulate.study.analyzing import analyze
from simulate.study.loading import Stored, report_folder
from simulate.study.options import Invocation
from simulate.study.outcome import Outcome
from simulate.study.remarks import left_out
from simulate.study.resuming import as_far_as_stored, stale_rows
from simulate.study.settle import grow
from simulate.study.study import Study
from simulate.sweep.executors import peak_memory
from simulate.sweep.piloting import follow_stored_pilots
from simulate.sweep.probe import cpu_seconds

WIDTH = 100
_COLOURS = {"converging": "green", "plateau": "yellow", "diverging": "red"}


def perform(verb: str, words: list[str], multirun: bool, config_dir: Path | None, show_config: bool) -> int:
    if verb == "analyze" or (verb == "report" and any(map(_is_folder, words))):
        _refuse_flags(
            f"{verb} of a file or a folder", {"-m": multirun, "--config-dir": config_dir, "--cfg": show_config}
        )
        return _analyze(words) if verb == "analyze" else _report_folder(words)
    if verb in ("refute", "worst"):
        _refuse_flags(verb, {"-m": multirun})
        config = search_config(verb, words, config_dir)
        if show_config:
            print(as_yaml(config), end="")
            return 0
        return _search(verb, search_arguments(config))
    task = _take(words, "task") if verb == "replay" else None
    study = load(words, multirun=multirun, config_dir=config_dir)
    if show_config:
        print(cast(Invocation, study.execution.invocation).yaml, end="")
        return 0
    if verb == "run":
        return _show(study.run())
    if verb == "report":
        return _show(study.report())
    if verb == "replay":
        return _replay(study, task)
    return _plan(study) if verb == "plan" else _status(study)


def _refuse_flags(command: str, flags: Mapping[str, object]) -> None:
    for flag in filter(flags.get, flags):
        raise InputError(f"{flag} has no effect on {command}. Leave it out")


def _is_folder(word: str) -> bool:
    return ("=" not in word and not word.startswith("~")) or Path(word, "store").expanduser().is_dir()


def _report_folder(words: list[str]) -> int:
    folder = next(filter(_is_folder, words))
    words.remove(folder)
    elsewhere = _take(words, "output_dir")
    if words:
        raise InputError(
            f"report FOLDER takes only output_dir=DIR, and not {words[0]}. To change a report, add `report` and your "
            "keys to the command that made it"
        )
    return _show(report_folder(folder, elsewhere))


def _analyze(words: list[str]) -> int:
    folder = _take(words, "output_dir")
    bayes_risk, target = (checked(_take(words, key), float | None, key) for key in ("bayes_risk", "target"))
    columns, baseline = _take_all(words, "columns"), _take_all(words, "baseline")
    by, coupled = _take(words, "by"), checked(_take(words, "coupled") or False, bool, "coupled")
    figures = analysis_figures([word for word in words if word.startswith("figures.")])
    words = [word for word in words if not word.startswith("figures.")]
    if len(words) != 1:
        raise InputError(
            "analyze takes one file, and optionally output_dir=DIR, columns.OURS=YOURS, by=[COLUMN], bayes_risk=R, "
            "baseline.COLUMN=VALUE, target=EXCESS, coupled=true and figures.KEY=VALUE"
        )
    options = {"columns": columns, "bayes_risk": bayes_risk, "baseline": baseline, "target": target, "figures": figures}
    if by is not None:
        options["by"] = [name.strip(" '\"") for name in by.strip("[] ").split(",") if name.strip()]
    return _show(analyze(words[0], folder, coupled=coupled, **options))


def _search(verb: str, arguments: Mapping[str, Any]) -> int:
    found = find_counterexample(**arguments) if verb == "refute" else find_worst(**arguments)
    print()
    _say([found.sentence])
    if len(found.table):
        print(f"\n{as_text(found.table)}\n")
    _say(found.notices)
    if found.file:
        use = command_line(["--config-dir", str(found.file.parents[1]), f"distribution={found.file.stem}"])
        print(f"To use it in any experiment: {use}")
    if found.outcome:
        print(f"Report: {found.outcome.report}")
    return 0 if getattr(found, "ok", True) else 1


def _say(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        if isinstance(sentence, Command):
            print(sentence)
        else:
            print(textwrap.fill(sentence, WIDTH, break_long_words=False, break_on_hyphens=False))


def _take_all(words: list[str], group: str) -> dict[str, str]:
    keys = [word.partition("=")[0] for word in words if word.startswith(f"{group}.") and "=" in word]
    return {key.removeprefix(f"{group}."): _take(words, key) or "" for key in dict.fromkeys(keys)}


def _take(words: list[str], key: str) -> str | None:
    """Remove key=value from the words, and return the value."""
    found = [word for word in words if word.startswith(f"{key}=")]
    words[:] = [word for word in words if word not in found]
    return found[-1].partition("=")[2] if found else None


def _show(outcome: Outcome) -> int:
    rows = answer_table(outcome) if outcome.report else pd.DataFrame()
    if len(rows) and (len(outcome.overall) or not outcome.findings):
        _print_table(rows)
        _say(doubts(outcome))
    _say(in_front([*outcome.findings, *outcome.notices]))
    _show_failures(outcome.failures)
    if outcome.report:
        print(f"Report: {outcome.report}")
    return 0 if outcome.ok else 1


def _print_table(rows: pd.DataFrame) -> None:
    width = WIDTH
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, WIDTH)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for name in rows:
        table.add_column(Text(str(name)), overflow="fold", no_wrap=name not in ("curve", "case"))
    for row in rows.to_dict("records"):
        styles = {"verdict": _COLOURS.get(row.get("verdict", ""), "")}
        table.add_row(*(Text(cell, styles.get(str(name), "")) for name, cell in row.items()))
    Console(width=width).print("", table, "")


def _show_failures(failures: pd.DataFrame) -> None:
    for failure in failures.head(5).to_dict("records"):
        print(f"Failed: {failure['label']}, replicate {failure['replicate']}: {cause_of(failure['error'])}")
        print(f"  {failure['replay']}")
    if len(failures) > 5:
        print(f"… and {len(failures) - 5} more failures.")


def _plan(study: Study) -> int:
    execution, cases, folder = study.execution, study.cases, study.execution.folder()
    tasks, total = execution.missing_tasks(study.plan, folder), sum(1 for _ in study.plan.tasks({}, execution.shard))
    for case in cases:  # the time of a fit does not depend on how its score is read
        case.parts.follow(UNDECIDED)
    workers, seconds = execution.executor.workers(tasks), cpu_seconds(tasks)
    print(
        f"{cast(Invocation, execution.invocation).experiment}: {counted(len(cases), 'case')}, in {execution.output_dir}"
    )
    print(f"Tasks: {total} in all, {total - len(tasks)} done or queued, {len(tasks)} missing")
    if tasks:
        print(f"Peak memory: about {peak_memory(tasks) / 2**30:.2f} GB for each of {workers} workers")
        on_workers = seconds / min(workers, len(tasks))
        print(f"CPU time: about {duration(seconds)}, or {duration(on_workers)} on those workers")
    for line in (*left_out(cases), *stale_rows(folder, study.plan)):
        print(line)
    return 0


def _status(study: Study) -> int:
    folder = study.execution.folder()
    queued = study.execution.queued(folder)
    plan, manifest, remarks = as_far_as_stored(folder, study.plan, study.analysis, study.execution)
    stored = Stored.of(folder, manifest, rows=False)
    collected = stored.collected
    print(
        f"Tasks: {collected.total} in all, {collected.done} done, {len(collected.failures)} failed, "
        f"{collected.missing} missing"
    )
    if queued:
        unclaimed = len(study.execution.missing_tasks(plan, folder))
        print(f"Jobs are queued or running; {unclaimed} of the unfinished tasks are not among them.")
    for line in (*collected.notices, *in_front(as_texts(manifest.notices)), *remarks):
        print(line)
    _show_failures(stored.failures)
    return 0 if collected.complete else 1


def _replay(study: Study, name: str | None) -> int:
    """Run one task in this process, and store nothing."""
    store = study.execution.folder().store
    plan, _ = grow(study.plan, study.settle, store, None)
    task = next((task for task in plan.tasks({}) if task.name == name), None)
    if task is None:
        raise InputError(
            f"task: this config has no task {name}. Copy the command that `status` prints; editing your code renames "
            "its tasks"
        )
    follow_stored_pilots(plan, store)
    print(f"Replaying {task.work.label}, replicate {task.replicate}")
    with threadpool_limits(1):
        started = task.work.start(task.replicate, task.requests)
        for request in task.requests:
            print(f"{request.table}:", pd.DataFrame(request.compute(started)).to_string(max_rows=6), sep="\n")
    return 0
