"""What to run next for a case that is not decided. It depends on the data and on static costs, never on a clock."""

import math
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from simulate.analysis.rule import MIN_REPLICATES, MIN_SIZES, MIN_SPAN, Need, Verdict
from simulate.analysis.tables import judge_curve
from simulate.core.errors import InputError
from simulate.design.case import Case
from simulate.design.guards import Limits, check_case
from simulate.design.sweep import Schedule, Sweep
from simulate.design.work import Fit, Request
from simulate.execute import machine
from simulate.limits.choice import MAX_EFFORT, instruments, limit_jobs
from simulate.limits.clouds import PopulationFit
from simulate.samples.counts import counts_of
from simulate.samples.points import Points
from simulate.store.collect import Collected

MAX_REPLICATES = 2**14


class Cost(NamedTuple):
    """CPU seconds for a case's fits to samples, and for its limits. Their static estimates err by different factors."""

    fits: float
    limits: float


@dataclass(frozen=True, eq=False)
class Step:
    """A case, and the same case with a larger sweep."""

    before: Case
    after: Case

    @property
    def changes(self) -> dict[str, Any]:
        old, new = vars(self.before.sweep), vars(self.after.sweep)
        return {name: value for name, value in new.items() if value != old[name]}

    @property
    def seconds(self) -> float:
        """A static estimate of the CPU time that it adds."""
        return sum(self._added)

    def expected(self, collected: Collected) -> float:
        """That estimate, corrected by how far off the estimates have been for the case's work so far."""
        label = self.before.label
        spent = Cost(collected.spent.get((label, Fit), 0.0), collected.spent.get((label, PopulationFit), 0.0))
        kinds = zip(self._added, spent, _whole(self.before), strict=True)
        return sum(added * (measured / static if static else 1.0) for added, measured, static in kinds)

    @cached_property
    def _added(self) -> Cost:
        done = _fits(self.before)
        fits = sum(
            seconds * (self.after.sweep.replicates - self.before.sweep.replicates * (done.get(n) == seconds))
            for n, seconds in _fits(self.after).items()
        )
        known = {(job.size, job.stops) for job in _clouds(self.before)}
        jobs = [job for job in _clouds(self.after) if (job.size, job.stops) not in known]
        return Cost(fits, sum(job.replicates * job.seconds() for job in jobs))

    @property
    def summary(self) -> str:
        sweep = self.after.sweep
        words = {"replicates": f"{sweep.replicates} replicates", "effort": "a larger cloud for its limit"}
        sizes = f"n up to {max(point.n for point in self.after.points):,}"
        return " and ".join(dict.fromkeys(words.get(name, sizes) for name in self.changes))

    def spelt(self, *, overrides: bool, alone: bool, has_baseline: bool = False) -> str:
        """As overrides for the command line, or as arguments for `Study`."""
        changes = self.changes
        if overrides and "n" in changes and self.after.sweep.large_n:  # which an override of sweep.n would drop
            changes["large_n"] = self.after.sweep.large_n
        values = {name: list(value) if isinstance(value, tuple) else value for name, value in changes.items()}
        if not overrides:
            return ", ".join(f"{name}={value}" for name, value in values.items())
        label = self.before.label.replace("\\", "\\\\").replace('"', '\\"')
        words = [f"sweep.{name}={value}".replace(" ", "") for name, value in values.items()]
        if not (alone or any(f"sweep.{name}" in self.before.varied for name in changes)):  # which would rename the case
            words = [f'cases=["{label}"]', *["baseline=null"] * has_baseline, *words]
        return shlex.join(words)


def _tasks(case: Case) -> Iterator[tuple[Fit, list[Request]]]:
    for n, sample in {point.n: point.sample for point in case.points}.items():
        fit = Fit("", case.label, sample, case.seed)
        measured = [m for m in case.measurements if m.table == "results"]
        yield (
            fit,
            [
                Request("", fit, m.table, 1, {}, m, p.t, p.schedule.rule)
                for m in measured
                for p in case.points
                if p.n == n
            ],
        )


def _fits(case: Case) -> dict[int, float]:
    return {fit.sample.n: fit.seconds(requests) for fit, requests in _tasks(case)}


def _clouds(case: Case) -> list[PopulationFit]:
    return [job for job in limit_jobs(case) if isinstance(job, PopulationFit)]


def _cloud_size(case: Case, schedule: Schedule) -> int:
    clouds = instruments(case)[schedule].clouds
    return clouds.fine.size if clouds else 0


def _whole(case: Case) -> Cost:
    jobs = sum(job.replicates * job.seconds() for job in _clouds(case))
    return Cost(case.sweep.replicates * sum(_fits(case).values()), jobs)


def next_step(case: Case, needs: Mapping[str, Need], results: pd.DataFrame, limits: Limits) -> Step | None:
    """The cheapest step that can meet the needs of some of the case's schedules, given by label."""
    schedules = [s for s in case.schedules if needs.get(s.label, Need.REPAIR) is not Need.REPAIR]
    steps = [step for s in schedules if (step := _step(case, s, needs[s.label], results, limits))]
    return min(steps, key=lambda step: step.seconds, default=None)


def _step(case: Case, schedule: Schedule, need: Need, results: pd.DataFrame, limits: Limits) -> Step | None:
    sweep = case.sweep
    sizes = [point.n for point in case.points if point.schedule == schedule]

    def step(grown: Sweep) -> Step | None:
        after = replace(case, sweep=grown)
        adds = len(after.points) > len(case.points) or (grown.replicates, grown.effort) != (
            sweep.replicates,
            sweep.effort,
        )
        return Step(case, after) if adds and _can_run(after, limits) else None

    def replicated(factor: int) -> Step | None:
        count = factor * sweep.replicates
        return step(replace(sweep, replicates=count)) if count <= MAX_REPLICATES else None

    if need is Need.MINIMUM:
        lacking = max(MIN_SIZES - len(sizes), math.ceil(math.log2(MIN_SPAN * sizes[0] / sizes[-1])), 0)
        return step(
            replace(_extended(case, schedule, lacking, 2), replicates=max(sweep.replicates, 2 * MIN_REPLICATES))
        )
    if need is Need.LIMIT:
        for effort in range(sweep.effort + 1, MAX_EFFORT + 1):
            found = step(replace(sweep, effort=effort))
            if found and _cloud_size(found.after, schedule) > _cloud_size(case, schedule):
                return found
        need = Need.EITHER  # the limit is as sharp as it will get, so the curve must decide
    larger = step(_extended(case, schedule, 2, 4) if _takes_counts(case, schedule) else _extended(case, schedule, 1, 2))
    if need is Need.REPLICATES or (larger is None and need is Need.EITHER):
        return replicated(2)
    curve = results[results["schedule"] == schedule.label]
    for factor in (2, 4) if need is Need.EITHER and larger else ():
        more = replicated(factor)
        if more and larger and more.seconds < larger.seconds and _would_decide(curve, factor, case):
            return more
    return larger


def _would_decide(curve: pd.DataFrame, factor: int, case: Case) -> bool:
    """Whether the same means would decide, with the errors of `factor` times the replicates."""
    count = curve["replicate"].max() + 1
    copies = pd.concat([curve.assign(replicate=curve["replicate"] + k * count) for k in range(factor)])
    return judge_curve(copies, case.parts.loss, looks=case.looks + 1)["overall"].verdict != Verdict.INCONCLUSIVE


def _takes_counts(case: Case, schedule: Schedule) -> bool:
    return not (counts_of(case.parts, 1).obstacle() or schedule.rule)


def _extended(case: Case, schedule: Schedule, count: int, ratio: int) -> Sweep:
    """With `count` more sizes for one schedule: first those that a guard left out, then new ones."""
    sweep = case.sweep
    last = max(point.n for point in case.points if point.schedule == schedule)
    usable = [*sweep.sizes, *(sweep.large_sizes if _takes_counts(case, schedule) else [])]
    wanted = sorted(n for n in usable if n > last)[:count]
    new = [max(usable) * ratio**k for k in range(1, count - len(wanted) + 1)]
    if new and not _takes_counts(case, schedule):
        sweep = replace(sweep, n=(*sweep.sizes, *new))
    elif new:
        sweep = replace(sweep, large_n=(*sweep.large_sizes, *(n for n in new if n <= counts_of(case.parts, n).largest)))
    for n in (*wanted, *new):
        sample = Points(case.parts, n) if n in sweep.sizes else counts_of(case.parts, n)
        for name, needed in sample.caps_for(schedule.t(n) or 0).items():
            if needed > (getattr(sweep, name) or math.inf):
                raised: dict[str, Any] = {name: needed}
                sweep = replace(sweep, **raised)
    return sweep


def _can_run(case: Case, limits: Limits) -> bool:
    try:
        check_case(case, limits)
    except InputError:
        return False
    return all(fit.memory(requests) < machine.memory() / 2 for fit, requests in _tasks(case))
