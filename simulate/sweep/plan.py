"""From cases to keyed work, and from what the store lacks to tasks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulate.core.arrays import Ints
from simulate.core.errors import InputError, require
from simulate.core.identity import describe, digest
from simulate.distributions.base import probabilities
from simulate.sweep.case import Case
from simulate.sweep.measurement import Job
from simulate.sweep.work import FitWork, JobWork, Task, Unit, Work


@dataclass(frozen=True)
class Limits:
    """Far above real use: they turn a slip of the keyboard into a message instead of a frozen machine."""

    max_cells: float = 1e9
    max_rounds: float = 1e8
    max_tasks: float = 1e7

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require(value >= 1, name, "at least 1", value)

    def enforce(self, name: str, value: float, what: str, key: str) -> None:
        if value > getattr(self, name):
            raise InputError(
                f"{key}: {what} would be {value:.3g}, above the limit of {getattr(self, name):.3g}. "
                f"Lower {key}, or raise limits.{name}"
            )


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, counting from 0."""

    index: int = 0
    count: int = 1


@dataclass(frozen=True, eq=False)
class Wanted:
    """Where the rows under a key go: a table, and the columns that say whose they are."""

    key: str
    table: str
    replicates: int
    columns: Mapping[str, Any]


@dataclass(eq=False)
class Plan:
    """All that a study needs. Work that two cases share appears once in `works`, and twice in `wanted`."""

    works: dict[str, Work] = field(default_factory=dict)
    wanted: list[Wanted] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    """The hash of each file of users' code that the keys depend on."""

    @classmethod
    def of(cls, cases: Sequence[Case], jobs: Sequence[tuple[Job, Case | None]], limits: Limits) -> "Plan":
        plan = cls()
        for case in cases:
            _check(case, limits)
            plan._add_case(case)
        for job, owner in jobs:
            plan._add_job(job, owner, (owner or cases[0]).seed)
        limits.enforce("max_tasks", plan.size, "the number of tasks", "sweep.replicates")
        return plan

    def _add_case(self, case: Case) -> None:
        parts = digest(describe(case.parts, self.sources))
        last = {point.schedule: point.n for point in case.points}
        longest = {point.n: point for point in sorted(case.points, key=lambda point: point.t or 0)}
        for measurement in case.measurements:
            described = describe(measurement, self.sources)
            replicates = min(case.sweep.replicates, measurement.replicates or case.sweep.replicates)
            for point in longest.values() if measurement.longest_only else case.points:
                if measurement.last_only and point.n != last[point.schedule]:
                    continue
                fit = digest([parts, case.seed, point.n])
                work = self.works.setdefault(
                    fit, FitWork(fit, f"{case.label}, n = {point.n}", case.parts, case.seed, point.n)
                )
                place = {"schedule": point.schedule.label, "alpha": point.schedule.alpha, "n": point.n, "t": point.t}
                unit = Unit(digest([fit, described, point.t]), measurement, point.t, replicates)
                self._want(work, unit, case.columns | place)

    def _add_job(self, job: Job, case: Case | None, seed: int) -> None:
        key = digest([describe(job, self.sources), seed])
        work = self.works.setdefault(key, JobWork(key, f"{case.label}, {job.table}" if case else job.table, job, seed))
        self._want(work, Unit(key, job, None, job.replicates), case.columns if case else {})

    def _want(self, work: Work, unit: Unit, columns: Mapping[str, Any]) -> None:
        if unit.key not in work.units or work.units[unit.key].replicates < unit.replicates:
            work.units[unit.key] = unit
        self.wanted.append(Wanted(unit.key, unit.source.table, unit.replicates, columns))

    @property
    def keys(self) -> set[str]:
        return {wanted.key for wanted in self.wanted}

    @property
    def size(self) -> int:
        """The number of tasks."""
        return sum(map(_replicates, self.works.values()))

    def tasks(self, done: Mapping[str, Ints], shard: Shard | None = None) -> Iterator[Task]:
        """The tasks with a key that is not done. A shard's share depends on the config alone."""
        shard, dealt = shard or Shard(), 0
        for key in sorted(self.works):
            work = self.works[key]
            units, replicates = list(work.units.values()), np.arange(_replicates(work))
            mine = replicates[(dealt + replicates) % shard.count == shard.index]
            dealt += len(replicates)
            lacks = np.array([(mine < u.replicates) & ~np.isin(mine, done.get(u.key, ())) for u in units])
            patterns, pattern = np.unique(lacks, axis=1, return_inverse=True)
            for k, lacking in enumerate(patterns.T):
                if lacking.any():
                    needed = tuple(unit for unit, lack in zip(units, lacking, strict=True) if lack)
                    seconds = work.seconds(needed)
                    yield from (Task(work, r, needed, seconds) for r in mine[pattern.ravel() == k].tolist())


def _replicates(work: Work) -> int:
    return max(unit.replicates for unit in work.units.values())


def _check(case: Case, limits: Limits) -> None:
    """Refuse, before any work, what cannot run."""
    parts, d = case.parts, case.parts.distribution.d
    limits.enforce("max_cells", float(min(max(case.sweep.sizes, default=0) * d, 10**300)), "n·d", "sweep.n")
    if not case.sweep.sizes:  # it only lends its parts to jobs
        return
    if not case.points:
        raise InputError(f"sweep.max_work={case.sweep.max_work:g} leaves out every point: raise it, or set it to null")
    size = max(min(257, 10**6 // d), 1)
    try:  # a user's own class may not work at all
        probabilities(
            parts.distribution.eta(parts.distribution.rows(parts.distribution.draw(size, np.random.default_rng(0)))),
            size,
        )
    except Exception as error:
        raise InputError(f"distribution: a trial draw of X and η failed. {type(error).__name__}: {error}") from error
    parts.method.check_parts(*parts.fitting, d)
    for point in case.points:
        key = "sweep.rounds" if point.schedule.alpha is None else "sweep.alpha"
        limits.enforce("max_rounds", point.t or 0, f"the number of rounds at n = {point.n}", key)
    for n in sorted({point.n for point in case.points}):
        parts.method.check_size(n, d)
        parts.fitting[0].check(n, d)
    for measurement in case.measurements:
        measurement.check(parts)


def batched(tasks: Sequence[Task], workers: int) -> list[list[Task]]:
    """Longest first, in batches of about a second: little to lose in a crash, and at most 2,000 files or so."""
    total = sum(task.seconds for task in tasks)
    target = max(min(1.0, total / (4 * workers)), total / 2000)
    batches: list[list[Task]] = []
    filled = math.inf
    for task in sorted(tasks, key=lambda task: -task.seconds):
        if filled >= target:
            batches.append([])
            filled = 0.0
        batches[-1].append(task)
        filled += task.seconds
    return batches
