"""What to run next for a case that is not decided. The choice depends on the data, and never on a clock."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from simulate.analysis.reading import Need
from simulate.core.columns import CURVE
from simulate.core.errors import InputError
from simulate.core.identity import id_of
from simulate.core.spelling import as_override
from simulate.core.terminal import command_line
from simulate.design.case import Case
from simulate.design.guards import Limits, check_case
from simulate.design.sweep import MIN_REPLICATES, MIN_SIZES, MIN_SPAN, Schedule, Sweep
from simulate.design.work import Fit, Request
from simulate.samples.points import Points
from simulate.store.collect import Collected
from simulate.store.manifest import FIT
from simulate.sweep import machine
from simulate.theory.large_n import RATIO, SECONDS, BudgetedRuns, Ending
from simulate.theory.limit_methods import MAX_EFFORT, far_jobs, jobs_of, limit_jobs

MAX_REPLICATES = 2**14


@dataclass(frozen=True, eq=False)
class Step:
    """A case, and the same case with a larger sweep. `has_limits` is false where references are turned off."""

    before: Case
    after: Case
    has_limits: bool = True

    @property
    def changes(self) -> dict[str, Any]:
        """As numbers, lists and mappings."""
        old, new = vars(self.before.sweep), vars(self.after.sweep)
        changed = {name: value for name, value in new.items() if value != old[name]}
        return dict(json.loads(json.dumps(changed, default=vars)))

    @property
    def seconds(self) -> float:
        """A static estimate of the CPU time that it adds."""
        return sum(self._added.values())

    def expected(self, collected: Collected) -> float:
        """That estimate, corrected by how far off the estimates have been for each kind of the case's work so far."""
        label, whole = self.before.label, self._work(self.before)
        total = 0.0
        for kind, added in self._added.items():
            spent, static = collected.spent.get((label, id_of(kind)), 0.0), sum(whole.get(kind, {}).values())
            if kind is BudgetedRuns:  # which spends about its budget
                total += max(SECONDS, collected.spent.get((label, FIT), 0.0)) * 4**self.after.sweep.effort
            else:
                total += added * spent / static if spent and static else added
        return total

    def _work(self, case: Case) -> dict[type, dict[object, float]]:
        """The static cost of each piece of a case's work, by its kind."""
        fits: dict[object, float] = {}
        for fit, requests in _tasks(case):
            each, rounds = fit.seconds(requests), max(request.t or 0 for request in requests)
            fits |= {(fit.sample.n, rounds, replicate): each for replicate in range(case.sweep.replicates)}
        work: dict[type, dict[object, float]] = {Fit: fits}
        if not self.has_limits:
            return work
        for job in limit_jobs(case, Limits()):
            sizes = tuple(getattr(job, name, None) for name in ("size", "stops", "schedule", "n", "sizes", "effort"))
            work.setdefault(type(job), {})[sizes] = job.replicates * job.seconds()
        return work

    @cached_property
    def _added(self) -> dict[type, float]:
        done = self._work(self.before)
        added = {
            kind: sum(seconds for piece, seconds in pieces.items() if piece not in done.get(kind, {}))
            for kind, pieces in self._work(self.after).items()
        }
        return {kind: seconds for kind, seconds in added.items() if seconds}

    @property
    def summary(self) -> str:
        sweep = self.after.sweep
        words = {
            "replicates": f"{sweep.replicates} replicates",
            "effort": "further large-n runs and a sharper limit",
            "far_n": "further large-n runs",
        }
        sizes = f"n up to {max(point.n for point in self.after.points):,}"
        return " and ".join(dict.fromkeys(words.get(name, sizes) for name in self.changes))

    def as_arguments(self) -> str:
        """The changes as `Study` takes them."""
        return ", ".join(f"{name}={value}" for name, value in self.changes.items())

    def as_overrides(self, *, is_only_case: bool, has_baseline: bool) -> str:
        """The changes as the command line takes them, for this case alone."""
        changes = {f"sweep.{name}": value for name, value in self.changes.items()}
        if "sweep.n" in changes and self.after.sweep.large_n:  # which an override of sweep.n would drop
            changes["sweep.large_n"] = self.after.sweep.large_n
        if "sweep.effort" in changes and self.after.sweep.far_n is None:  # the report's command fixes the sizes reached
            changes["sweep.far_n"] = None
        is_in_label = not changes.keys().isdisjoint(self.before.varied)  # so that the change would rename the case
        words = [f"{key}={as_override(value)}" for key, value in changes.items()]
        if is_only_case or is_in_label:
            return command_line(words)
        if has_baseline:
            words.insert(0, "baseline=null")
        return command_line([f"cases={as_override([self.before.label])}", *words])


def _tasks(case: Case) -> Iterator[tuple[Fit, list[Request]]]:
    """The fit at each size, with its requests for results. They have no keys, since only their cost is asked."""
    measured = [measurement for measurement in case.measurements if measurement.table == "results"]
    for n, sample in {point.n: point.sample for point in case.points}.items():
        fit = Fit("", case.label, sample, case.seed)
        pairs = itertools.product(measured, [point for point in case.points if point.n == n])
        yield fit, [Request("", fit, "results", 1, {}, own, point.t, point.schedule.rule) for own, point in pairs]


def next_step(
    case: Case, needs: Mapping[str, Need], collected: Collected, limits: Limits, has_limits: bool
) -> Step | None:
    """The cheapest step that can meet the needs of some of the case's schedules, given by label."""
    steps = steps_for(case, needs, collected, limits, has_limits)
    return min(steps.values(), key=lambda step: step.seconds, default=None)


def steps_for(
    case: Case, needs: Mapping[str, Need], collected: Collected, limits: Limits, has_limits: bool
) -> dict[str, Step]:
    """The most promising step for each of those schedules that has one. Equal steps are one object."""
    far = collected.tables.get("far", pd.DataFrame()).reindex(columns=[*CURVE, "ending"])
    is_open = far["ending"].isin([Ending.NONE, Ending.BUDGET, Ending.MEMORY_CAP, Ending.SHARP_LIMIT])
    halted = set(far.loc[(far["case"] == case.label) & ~is_open, "schedule"])
    tried: dict[str, Step | None] = {}

    def step_to(sweep: Sweep) -> Step | None:
        step = Step(case, replace(case, sweep=sweep), has_limits)
        if (changes := str(step.changes)) not in tried:
            tried[changes] = step if _is_larger(step.after, case) and _can_run(step.after, limits) else None
        return tried[changes]

    steps = {}
    for schedule in case.schedules:
        if needs.get(schedule.label, Need.REPAIR) is not Need.REPAIR:
            can_raise_n = has_limits and schedule.label not in halted
            sweeps = _sweeps(case, schedule, needs[schedule.label], limits, has_limits, can_raise_n)
            if step := next(filter(None, map(step_to, sweeps)), None):
                steps[schedule.label] = step
    return steps


def _sweeps(
    case: Case, schedule: Schedule, need: Need, limits: Limits, has_limits: bool, can_raise_n: bool
) -> Iterator[Sweep]:
    """Larger sweeps, the most promising first. Large-n runs come before whole new sizes, which cost far more."""
    sweep = case.sweep
    sizes = [point.n for point in case.curve(schedule)]
    if need is Need.MINIMUM:
        lacking = max(MIN_SIZES - len(sizes), math.ceil(math.log2(MIN_SPAN * sizes[0] / sizes[-1])), 0)
        yield replace(_extended(case, schedule, lacking, 2), replicates=max(sweep.replicates, 2 * MIN_REPLICATES))
        return
    more = replace(sweep, replicates=min(2 * sweep.replicates, max(MAX_REPLICATES, sweep.replicates)))
    if need is Need.RATE:
        yield more
        return
    if sweep.effort < MAX_EFFORT and has_limits:
        harder = replace(case, sweep=replace(sweep, effort=sweep.effort + 1))
        has_budgeted_runs = any(
            isinstance(job, BudgetedRuns) and job.schedule == schedule for job in far_jobs(harder, limits)
        )
        if (can_raise_n and has_budgeted_runs) or (need is Need.LIMIT and jobs_of(case, schedule)):
            yield harder.sweep
    if can_raise_n and (given := case.far_sizes(schedule)):
        yield case.with_far_size(schedule, RATIO * max(*given, sizes[-1]))
    if need is Need.REPLICATES:
        yield more
    if not has_limits or sweep.far_n == () or can_raise_n:
        if _takes_counts(case, schedule):
            yield _extended(case, schedule, 2, 4)
        else:
            yield _extended(case, schedule, 1, 2)
    yield more


def _is_larger(after: Case, before: Case) -> bool:
    changed = any(
        getattr(after.sweep, name) != getattr(before.sweep, name) for name in ("replicates", "effort", "far_n")
    )
    return changed or len(after.points) > len(before.points)


def _takes_counts(case: Case, schedule: Schedule) -> bool:
    """A distribution that moves may stop taking them at any size, so it must be on counts already."""
    if case.parts.scenario.fixed is None and all(point.sample.has_points for point in case.points):
        return False
    return not (case.counts(case.largest_n).obstacle() or schedule.rule)


def _are_counts_cheaper(case: Case, n: int) -> bool:
    """One fit serves every schedule, so the longest sets its cost."""
    rounds = max(schedule.t(n) or 0 for schedule in case.schedules)
    return case.counts(n).nominal_seconds(rounds) < Points(case.parts, n).nominal_seconds(rounds)


def _extended(case: Case, schedule: Schedule, count: int, ratio: int) -> Sweep:
    """With `count` more sizes for one schedule: first those that a guard left out, then new ones."""
    sweep = case.sweep
    last = case.curve(schedule)[-1].n
    usable = [*sweep.sizes, *(sweep.large_sizes if _takes_counts(case, schedule) else [])]
    wanted = sorted(n for n in usable if n > last)[:count]
    new = [max(usable) * ratio**k for k in range(1, count - len(wanted) + 1)]
    if new and not (_takes_counts(case, schedule) and (sweep.large_sizes or _are_counts_cheaper(case, new[-1]))):
        sweep = replace(sweep, n=(*sweep.sizes, *new))
    elif new:
        sweep = replace(sweep, large_n=(*sweep.large_sizes, *(n for n in new if n <= case.counts(n).largest)))
    for n in (*wanted, *new):
        sample = Points(case.parts, n) if n in sweep.sizes else case.counts(n)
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
