"""The list of limit methods, and what they do together for a curve.

| limit method | for | gives |
|---|---|---|
| the best score in the span | t → ∞ with t = o(n), an exact learner, and steps that minimise φ | both ends |
| the same | a rule that stops by the error | the upper end |
| fits to a finite support, or to a population sample | a fixed t, ℓ1 ball, kernel or share of neighbours | both ends |
| a fit to a population sample | a growing t or network | the path at n = ∞; ends only if no other gives any |
| a vote of labels from η | k = o(n) neighbours | both ends |
| the theorem | a kernel machine or a forest in its range | zero |
| fits to stratified samples | any other classifier whose model has a bounded size | both ends |

Every limit is checked against real samples at large n. A curve that none of these methods decides sharply gets
large-n runs as far as a budget of time allows.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.measurement import Job
from simulate.design.sweep import Growth, Schedule
from simulate.learners.base import known_facts
from simulate.methods.base import CapacityGrowth, has_power_laws
from simulate.theory.approximation import approximation_jobs
from simulate.theory.by_population import ByPopulation
from simulate.theory.by_span import BySpan
from simulate.theory.by_stratified import ByStratified
from simulate.theory.by_support import BySupport
from simulate.theory.by_theorem import ByTheorem
from simulate.theory.by_vote import ByVote
from simulate.theory.large_n import LargeNRuns, large_n_runs_of
from simulate.theory.limit_interval import joined
from simulate.theory.limit_method import Computed, LimitMethod, NoLimit, Use

if TYPE_CHECKING:
    import pandas as pd

LIMIT_METHODS: list[LimitMethod] = [BySpan(), ByPopulation(), BySupport(), ByVote(), ByTheorem(), ByStratified()]
"""Where two give a value, a reason or an objective for a search, the earlier is taken. Intervals are joined."""
MAX_EFFORT = 4


def uses(case: Case, schedule: Schedule) -> dict[LimitMethod, Use]:
    return _uses(case, schedule, tuple(LIMIT_METHODS))


@lru_cache(maxsize=4096)
def _uses(case: Case, schedule: Schedule, listed: tuple[LimitMethod, ...]) -> dict[LimitMethod, Use]:
    found = {limit_method: use for limit_method in listed if (use := limit_method.use(case, schedule))}
    if all(use.lacks for use in found.values()):
        return found
    return {limit_method: use for limit_method, use in found.items() if not limit_method.is_last_resort}


def no_limit(case: Case, schedule: Schedule) -> str:
    """Why the curve has no computed limit, or nothing. That a method takes no weights is seldom the whole reason."""
    reasons = [str(use.lacks) for use in uses(case, schedule).values()]
    return min(reasons, key=lambda reason: reason == NoLimit.NO_WEIGHTS) if reasons and all(reasons) else ""


def settings_of(case: Case, schedule: Schedule) -> dict[str, dict[str, Any]]:
    """What a manifest stores, so that `computed` needs no live case."""
    found = uses(case, schedule)
    return {limit_method.name: dict(use.settings) for limit_method, use in found.items() if use.settings is not None}


def jobs_of(case: Case, schedule: Schedule) -> list[Job]:
    return [job for use in uses(case, schedule).values() for job in use.jobs]


def far_jobs(case: Case, guards: Limits) -> list[LargeNRuns]:
    names = {schedule: settings_of(case, schedule).keys() for schedule in case.schedules}
    stratified = [schedule for schedule in names if ByStratified.name in names[schedule]]
    limited = [schedule for schedule in names if names[schedule] - {ByStratified.name}]
    sharp = [schedule for schedule in limited if any(use.settles(case) for use in uses(case, schedule).values())]
    return list(large_n_runs_of(case, guards, limited, sharp, stratified))


def limit_jobs(case: Case, guards: Limits, *, approximation: bool = False) -> list[Job]:
    """Those of all the case's curves, each once. `approximation` adds the least φ-risk of its class."""
    jobs = [job for schedule in case.schedules for job in jobs_of(case, schedule)]
    if approximation:
        jobs += approximation_jobs(case)
    return [*{id(job): job for job in jobs}.values(), *far_jobs(case, guards)]


def table_names() -> set[str]:
    """Those that limits and large-n runs are stored in."""
    return {"far", "references", *(limit_method.table for limit_method in LIMIT_METHODS)}


def named(name: str) -> LimitMethod:
    """A folder may name one that is not in the list. Its rows are then read as plain ones."""
    return next((limit_method for limit_method in LIMIT_METHODS if limit_method.name == name), LimitMethod(name))


def computed(
    settings: Mapping[str, Mapping[str, Any]], tables: Mapping[str, "pd.DataFrame"], farthest: Mapping[str, float]
) -> Computed:
    """What a curve's limit methods say together, from its rows of their tables and its farthest mean of each metric."""
    places = {limit_method.name: place for place, limit_method in enumerate(LIMIT_METHODS)}
    limit_methods = map(named, sorted(settings, key=lambda name: places.get(name, len(places))))
    return _together([each.read(settings[each.name], tables[each.table], farthest) for each in limit_methods])


def _together(findings: Sequence[Computed]) -> Computed:
    def first_with(field: str) -> Computed:
        return next((found for found in findings if not math.isnan(getattr(found, field))), Computed())

    intervals = defaultdict(list)
    for found in findings:
        for metric, interval in found.intervals.items():
            intervals[metric].append(interval)
    risk, phi = first_with("value"), first_with("phi_value")
    return replace(
        risk,
        intervals={metric: own[0] if len(own) == 1 else joined(own) for metric, own in intervals.items()},
        phi_value=phi.phi_value,
        phi_error=phi.phi_error,
        path=next((found.path for found in findings if found.path), {}),
        path_end=first_with("path_end").path_end,
        lacks=next((found.lacks for found in findings if found.lacks is not None), None),
    )


def capacity_growth(case: Case, schedule: Schedule) -> CapacityGrowth:
    """That of the method, as the distribution, the schedule and the learner bear on it."""
    method, distributions = case.parts.method, case.parts.scenario.fixed
    if distributions is None:  # the curve may then fall as slowly as that of a growing model
        return CapacityGrowth.GROWING
    if schedule.kind in (Growth.POWER, Growth.CHOSEN) or has_power_laws(case.parts.learner):
        return CapacityGrowth.GROWING
    is_finite = case.parts.at_infinity and known_facts(case.parts.fitting[0], distributions.train.d).finite_vc
    if method.capacity_growth is CapacityGrowth.FIXED_PARAMETERS and is_finite:
        return CapacityGrowth.FIXED
    return method.capacity_growth
