"""The arguments of `Study` that change no number: where it runs, and what is asked of its results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from simulate.adapters.mirror import Mirror
from simulate.analysis.reading import Need
from simulate.analysis.rule import Verdict
from simulate.core.arguments import checks_types
from simulate.core.arrays import Ints
from simulate.core.errors import InputError, require
from simulate.core.names import named
from simulate.core.spelling import as_yaml
from simulate.core.terminal import command_line
from simulate.design.plan import ALL, Plan, Shard
from simulate.design.work import Task
from simulate.report.content import Extras
from simulate.report.options import Questions
from simulate.store.folder import Folder
from simulate.sweep.executors import Executor, Local, Order
from simulate.sweep.worker import Runner


@dataclass(frozen=True)
class Invocation:
    """The command line that gave a study, and its resolved config."""

    experiment: str
    arguments: Sequence[str]
    config: Mapping[str, Any]

    @property
    def yaml(self) -> str:
        return as_yaml(dict(self.config))

    def command(self, verb: str = "") -> str:
        return command_line(["python", "-m", "simulate", *filter(None, [verb]), *self.arguments])


@dataclass(frozen=True)
class ExecutionOptions:
    """Where a study runs, and where its rows are kept."""

    executor: Executor
    output_dir: Path | None = None
    shard: Shard | None = None
    verify: bool = True
    invocation: Invocation | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.executor, Executor), "executor", "Local(), Serial(), Dask() or Slurm()", self.executor)

    @classmethod
    def on(cls, executor: Executor | str | None, **others: Any) -> "ExecutionOptions":
        """By default this machine's cores."""
        return cls(Local() if executor is None else named("executor", executor), **others)

    def into(self, output_dir: str | Path | None) -> "ExecutionOptions":
        """With that folder, if one is given."""
        if output_dir is None:
            return self
        return replace(self, output_dir=Path(output_dir).expanduser())

    def folder(self) -> Folder:
        if self.output_dir is None:
            raise InputError("output_dir has no value: give the folder that the study was run in")
        folder = Folder(self.output_dir)
        folder.require_known_format()
        return folder

    def order(self, plan: Plan, folder: Folder) -> Order:
        mirror = cache(lambda: Mirror.of(plan.keys.fingerprints))
        return Order(plan, Runner(folder.store, plan.sources), self.shard, self.verify, mirror=mirror)

    def queued(self, folder: Folder) -> Mapping[str, Ints]:
        return self.executor.queued(folder.store.folder.parent)

    def missing_tasks(self, plan: Plan, folder: Folder, among: slice = ALL) -> list[Task]:
        # The queue is asked first: a job that ends between the two questions is then found in the store.
        return self.order(plan, folder).missing(self.queued(folder), among)

    def command(self, verb: str = "") -> str:
        """How to run, or to report on, the study again."""
        if self.invocation is not None:
            return self.invocation.command(verb)
        folder = "" if self.output_dir is None else repr(str(self.output_dir))
        return f"study.report({folder})" if verb else f"study.run({folder})"

    @property
    def replay(self) -> str:
        """How to repeat one task, with {} for its name."""
        if self.invocation is None:
            return "to debug task {}, run the study with executor=Serial()"
        return self.command("replay") + " task={}"


@checks_types
@dataclass(frozen=True)
class Settle:
    """How far to grow a study.

    Parameters
    ----------
    minutes : the CPU time that may be added, over all cases and all runs in one folder.
    below : a `converging` verdict is final only once the limit is shown to be under this.
    rate : add replicates until each rate's interval is within ± this. Without `minutes`, it may take ten.
    """

    minutes: float | None = None
    below: float | None = None
    rate: float | None = None

    def __post_init__(self) -> None:
        require(self.rate is None or 0 < self.rate < math.inf, "rate", "a positive number, such as 0.05", self.rate)
        if self.rate and self.minutes is None:
            object.__setattr__(self, "minutes", 10.0)
        valid = self.minutes is None or (isinstance(self.minutes, int | float) and 0 <= self.minutes < math.inf)
        require(valid, "minutes", "a number of minutes", self.minutes)
        require(self.below is None or 0 < self.below < 1, "below", "an excess risk between 0 and 1", self.below)
        require(self.below is None or self.minutes, "minutes", "given together with below", self.minutes)

    def needs(self, overall: pd.DataFrame) -> dict[str, Need]:
        """What each schedule that is not final needs, from one case's overall verdicts."""
        found = {}
        rows: list[Any] = list(overall.itertuples())
        for row in rows:
            is_rough = self.rate and row.verdict != Verdict.PLATEAU and row.rate_high - row.rate > self.rate
            if is_rough:
                found[row.schedule] = Need.RATE
            elif self.rate and self.below is None and row.needs not in (Need.MINIMUM, Need.REPAIR):
                continue  # larger sizes would change which rate is meant
            elif row.verdict == Verdict.INCONCLUSIVE:
                found[row.schedule] = Need(row.needs)
            elif row.verdict == Verdict.CONVERGING and self.below and not row.floor_high < self.below:
                found[row.schedule] = Need.LIMIT if row.basis == "limit" else Need.SIZES
        return found


@dataclass(frozen=True, eq=False)
class AnalysisOptions:
    """What is asked of the results: how far to pursue a verdict, what to compare, and what else to report."""

    title: str
    settle: Settle
    questions: Questions
    extras: Extras
