"""What a way to find a curve's limit offers. A new one subclasses `LimitMethod`, and joins `LIMIT_METHODS`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar

from simulate.core.arrays import Floats
from simulate.core.score import Score
from simulate.core.trust import vouches
from simulate.design.case import Case
from simulate.design.measurement import Job
from simulate.design.sweep import Growth, Schedule
from simulate.learners.base import known_facts
from simulate.risk import Metric
from simulate.samples.parts import Parts
from simulate.theory.limit_interval import Basis, LimitInterval

if TYPE_CHECKING:
    import pandas as pd

SHARP = 10
"""An upper end rules out a floor when it is this many times below the farthest mean."""


class NoLimit(StrEnum):
    """Why a curve has no computed limit."""

    NO_WEIGHTS = "the method is not known to use the weights of a population sample"
    NO_LARGE_N = "its limit is computed beside large-n runs, and there were none"
    NO_MINIMISER = "some class has η = 0 somewhere, so SAMME's loss may have no minimiser"
    INFINITE_CLASS = "the base class is not known to have finite VC dimension"
    MANY_ROUNDS = "t is not o(n)"
    CHOSEN_ROUNDS = "its stopping rule is not known to minimise the φ-risk"
    NOT_A_MINIMISER = "its learner or its steps are not known to minimise the φ-risk over the span"
    LARGE_SPAN = "the span of the base class is too large to solve over"
    ONLY_A_PATH = "its rounds never end, so a fit to P itself gives only their path"
    MOVING_DISTRIBUTION = "its distribution depends on n"
    OWN_SAMPLE = "its distribution replaces sample, which may draw from another one"
    UNSEEN = "the test distribution may have mass where the training one has none"
    NO_CURVE = "the true risk is not measured at several n"
    TOO_EXPENSIVE = "even the smallest population sample is too expensive; raise sweep.effort"


@dataclass(frozen=True, eq=False)
class Use:
    """What one limit method does for one curve.

    Attributes
    ----------
    jobs : what it computes.
    settings : the plain data that `read` needs beside their rows; None where it does not apply.
    lacks : why it does not give the limit, if it does not.
    is_sharp : whether its intervals should leave nothing for large-n runs to add. A shard must know that beforehand.
    serves_search : whether a search may judge its candidates by it.
    metrics : those of the case's further metrics whose limits it gives too.
    """

    jobs: Sequence[Job] = ()
    settings: Mapping[str, Any] | None = None
    lacks: str = ""
    is_sharp: bool = False
    serves_search: bool = True
    metrics: Sequence[Metric] = ()

    def settles(self, case: Case) -> bool:
        """Whether the curve can do without a budgeted run of large-n runs. More effort always asks for one."""
        return self.is_sharp and not case.sweep.effort and all(metric in self.metrics for metric in case.metrics)


@dataclass(frozen=True, eq=False)
class Computed:
    """What was computed at n = ∞ for one curve.

    Attributes
    ----------
    value, error : the 0-1 excess; NaN where only a bound or a path is known.
    intervals : by metric.
    phi_value, phi_error : the excess φ-risk.
    path, path_end : for a capacity that grows, each excess with unlimited data after the rounds of each of the
        curve's n, and the 0-1 excess where that path leads, as far as is known.
    points, converged : for a fixed capacity, how many points it was fitted to, and whether a solver met its tolerance.
    spread, least_n : how far single samples differ at n = ∞, and the least n at which they may be near the limit.
    withdrawn : by metric, why the samples have overruled an interval, which is then left out.
    lacks : why there is no limit, or "", where only the computation could tell.
    """

    value: float = math.nan
    error: float = math.nan
    intervals: Mapping[str, LimitInterval] = field(default_factory=dict)
    phi_value: float = math.nan
    phi_error: float = math.nan
    path: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    path_end: float = math.nan
    points: int = 0
    converged: bool = True
    spread: float = 0.0
    least_n: int = 0
    withdrawn: Mapping[str, str] = field(default_factory=dict)
    lacks: str | None = None

    @property
    def is_fixed(self) -> bool:
        return self.points > 0


CurveLimits = Mapping[tuple[str, str], Computed]
"""By case and schedule."""


@dataclass(frozen=True)
class LimitMethod:
    """As it stands it applies to no curve, but reads the rows of any limit method that keeps to the plain columns.

    Attributes
    ----------
    name : in a folder's manifest.
    way : how it finds a limit, in words. A search's keys and seeds hold them.
    """

    name: str
    way: str = ""
    is_last_resort: ClassVar[bool] = False
    """Whether it is used only for curves whose limit no other method gives."""

    @property
    def table(self) -> str:
        """That of its jobs."""
        return self.name

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        """None for a curve of a kind that it is not for."""
        return None

    def read(self, settings: Mapping[str, Any], rows: "pd.DataFrame", farthest: Mapping[str, float]) -> Computed:
        """From a case's rows, and the curve's farthest mean of each metric.

        The plain columns are `metric`, `low`, `value` and `high`, with `schedule` if they differ between curves,
        and `spread` if the risk stays random at n = ∞.
        """
        why = f"that is what {settings.get('source', self.name)} gives"
        found = {row["metric"]: row for row in rows.to_dict("records")}
        intervals = {metric: interval_of(row, farthest.get(metric), why) for metric, row in found.items()}
        if "excess_risk" not in found:
            return Computed(intervals=intervals)
        row = found["excess_risk"]
        return Computed(row["value"], half_width(row), intervals, spread=row.get("spread", 0.0))

    def solved(self, candidates: Sequence[Parts]) -> list[tuple[Floats, Floats]] | None:
        """For a search: the limit's score at each point of each finite support, and the doubt about it; or None."""
        return None

    def stand_in(self, parts: Parts, schedule: Schedule, level: int, seed: int) -> Score | None:
        """For a search: a score that stands for the limit, the better at each level. Without one it runs the jobs."""
        return None


def interval_of(row: Mapping[Any, Any], farthest: float | None, why: str) -> LimitInterval:
    """A floor that is told neither from zero nor from the farthest mean is suspected."""
    low, high = row["low"], row["high"]
    if low > 0 or high == 0 or SHARP * high < (farthest or 0):
        return LimitInterval(low, high, Basis.LIMIT, why, is_zero=high == 0)
    return LimitInterval(low, high, Basis.LIMIT, why, suspected=max(row["value"], high / SHARP))


def half_width(row: Mapping[Any, Any]) -> float:
    return float(max(row["high"] - row["value"], row["value"] - row["low"]))


def obstacle_to_any_limit(case: Case, schedule: Schedule) -> NoLimit | None:
    distributions = case.parts.scenario.fixed
    if len(case.curve(schedule)) < 2 or not any(measurement.table == "results" for measurement in case.measurements):
        return NoLimit.NO_CURVE
    if distributions is None:
        return NoLimit.MOVING_DISTRIBUTION
    return None if distributions.train.samples_by_eta else NoLimit.OWN_SAMPLE


def has_many_rounds(schedule: Schedule) -> bool:
    """Whether t is not o(n)."""
    return schedule.alpha is not None and schedule.alpha <= 0


def obstacle_to_fitting(case: Case, schedule: Schedule) -> NoLimit | None:
    """What rules out any fit to P itself."""
    method = case.parts.method
    if obstacle := obstacle_to_any_limit(case, schedule):
        return obstacle
    if case.parts.at_infinity is None or not vouches(method, "on_population", "fit"):
        return NoLimit.NO_WEIGHTS
    if not known_facts(case.parts.fitting[0], case.last_distribution.d).finite_vc:
        return NoLimit.INFINITE_CLASS
    if has_many_rounds(schedule):
        return NoLimit.MANY_ROUNDS
    return None


def reaches_span(case: Case, schedule: Schedule) -> bool:
    """Whether the curve's models come to range over the whole span of the base class."""
    return schedule.kind in (Growth.POWER, Growth.CHOSEN) or case.parts.method.fills_span
