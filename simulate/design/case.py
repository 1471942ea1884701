"""A case: one distribution, method, learner and loss, and the sizes and stopping times to run it at."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from simulate.core.errors import InputError, require
from simulate.core.trust import guarantor
from simulate.design.measurement import Job, Measurement, can_measure
from simulate.design.sweep import FarSizes, Schedule, Sweep
from simulate.design.trial import distributions_of
from simulate.distributions import Distribution
from simulate.methods import Method
from simulate.risk import Metric
from simulate.risk.metrics import can_be_negative
from simulate.samples.base import Sample
from simulate.samples.counts import Counts, counts_of
from simulate.samples.coupled import HEAD, STREAM
from simulate.samples.parts import Parts
from simulate.samples.points import Points


@dataclass(frozen=True)
class Point:
    """One schedule at one size."""

    schedule: Schedule
    sample: Sample
    t: int | None

    @property
    def n(self) -> int:
        return self.sample.n


@dataclass(frozen=True, eq=False)
class Case:
    """`names` holds the names of the four parts, and `varied` the values that a grid gave this case."""

    label: str
    parts: Parts
    sweep: Sweep
    seed: int
    measurements: tuple[Measurement, ...]
    names: Mapping[str, str | None]
    varied: Mapping[str, Any] = field(default_factory=dict)
    jobs: tuple[Job, ...] = ()
    title: str = ""
    """The part of the label that was written by hand, if any."""
    looks: int = 1
    """How often it has been judged on the way to its present size."""
    as_given: tuple[str, ...] = ()
    """The parts whose names are the user's own, and so are never respelt."""

    def __post_init__(self) -> None:
        require(self.seed >= 0, "seed", "a whole number from 0", self.seed)
        if (self.sweep.sizes or self.sweep.large_sizes) and not self.schedules:
            raise InputError("sweep.alpha and sweep.rounds are both empty: give one, such as sweep.alpha=[0.5]")
        tables = [measurement.table for measurement in self.measurements]
        require(len(set(tables)) == len(tables), "measurements", "of different tables", tables)

    @property
    def schedules(self) -> list[Schedule]:
        method = self.parts.method
        if method.has_rounds:
            return self.sweep.schedules
        return [Schedule(method.schedule)]

    @cached_property
    def _grid(self) -> dict[Point, str]:
        """Every point, with why it is left out, if it is."""
        samples: list[Sample] = [Points(self.parts, n, coupled=self.sweep.coupled) for n in self.sweep.sizes]
        samples += map(self.counts, self.sweep.large_sizes)
        samples.sort(key=lambda sample: sample.n)
        points = (Point(schedule, sample, schedule.t(sample.n)) for schedule in self.schedules for sample in samples)
        return {point: self.excuse(point) for point in points}

    def counts(self, n: int) -> Counts:
        return counts_of(self.parts, n, coupled=self.sweep.coupled)

    def excuse(self, point: Point) -> str:
        """Why the sweep would leave a point out, or nothing."""
        if point.schedule.rule and not point.sample.has_points:
            return f"{point.sample.name} cannot be used: a stopping rule needs the points"
        if self.sweep.coupled and not point.sample.has_points and max(self.sweep.sizes, default=0) > HEAD:
            return f"coupled counts cannot contain a sample of over {HEAD:,} points"
        return point.sample.excuse(point.t or 0, self.sweep)

    def curve(self, schedule: Schedule) -> list[Point]:
        """The points of one schedule that are run, by rising n."""
        return self._curves.get(schedule.label, [])

    @cached_property
    def _curves(self) -> dict[str, list[Point]]:
        curves: dict[str, list[Point]] = {}
        for point in self.points:
            curves.setdefault(point.schedule.label, []).append(point)
        return curves

    def far_sizes(self, schedule: Schedule) -> list[int] | None:
        """Those that were given for a curve's large-n runs, if any were."""
        given = self.sweep.far_n
        for item in given or ():
            if isinstance(item, FarSizes) and (item.case, item.schedule) == (self.label, schedule.label):
                return sorted(set(item.n))
        plain = sorted({item for item in given or () if not isinstance(item, FarSizes)})
        return plain if plain or given == () else None

    def with_far_size(self, schedule: Schedule, n: int) -> Sweep:
        """Its sweep with one more size for a curve's large-n runs. The other curves keep those that they have."""
        given = [item for item in self.sweep.far_n or () if not isinstance(item, FarSizes) or item.case == self.label]
        for k, item in enumerate(given):
            if isinstance(item, FarSizes) and item.schedule == schedule.label:
                given[k] = replace(item, n=(*item.n, n))
                return replace(self.sweep, far_n=tuple(given))
        return replace(self.sweep, far_n=(*given, n))

    @cached_property
    def points(self) -> list[Point]:
        return [point for point, excuse in self._grid.items() if not excuse]

    @property
    def left_out(self) -> dict[Point, str]:
        """The points that are not run, each with the reason."""
        return {point: excuse for point, excuse in self._grid.items() if excuse}

    def measured_points(self, measurement: Measurement) -> list[Point]:
        """Where a measurement is taken. One for the largest n is taken at the largest of each kind of sample."""
        if measurement.shows_points and self.holds_records:
            return []
        points = [point for point in self.points if can_measure(measurement, point.sample)]
        last = {(point.schedule, point.sample.name): point.n for point in points}
        if measurement.longest_only:
            by_length = sorted(points, key=lambda point: (not point.schedule.rule, point.t or 0))
            points = list({point.n: point for point in by_length}.values())
        if measurement.last_only:
            points = [point for point in points if point.n == last[point.schedule, point.sample.name]]
        return points

    @cached_property
    def is_private(self) -> bool:
        """Whether any of its work can see a user's table."""
        return any(is_private(P) for point in self.points for P in self.parts.scenario.at(point.n))

    @cached_property
    def holds_records(self) -> bool:
        """Whether its samples or its test points may be the rows of a user's table."""
        return any(
            distribution.holds_records for point in self.points for distribution in self.parts.scenario.at(point.n)
        )

    @property
    def largest_n(self) -> int:
        return max((point.n for point in self.points or self.left_out), default=1)

    @cached_property
    def last_distribution(self) -> Distribution:
        """The distribution that judges at the largest n."""
        return self.parts.scenario.at(self.largest_n).test

    def first_distribution(self, n: int) -> Distribution:
        """The distribution that judges the first replicate at this n."""
        return distributions_of(self.parts, self.seed, int(n), 0).test

    def remarks(self) -> Iterator[str]:
        """What a reader must know of the case's parts."""
        yield from self.parts.distribution.remarks(self.largest_n)
        if not (distribution := self.parts.scenario.at(self.largest_n).train).samples_by_eta:
            yield (
                f"{type(distribution).__name__} has a sample of its own, so it gets no computed limit and no "
                "theorem. For another distribution in training, use Shifted or Corrupted."
            )
        method = self.parts.method
        if guarantor(type(method), "has_rounds") is Method:
            yield (
                f"{type(method).__name__} does not declare rounds, so the schedules are unused and problem.rounds is "
                "0. For rounds, subclass Boost or set has_rounds = True; has_rounds = False ends this notice."
            )
        for metric in self.metrics:
            if can_be_negative(metric, self.last_distribution.labelling):
                yield f"The metric {metric.name} can be negative, so it gets no verdict. Check its sign."
        for schedule in self.schedules:
            if schedule.rule and not schedule.rule.is_learning_rule:
                yield f"The schedule {schedule.label} chooses t with the true risk, so it is not a learning rule."

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return tuple(
            metric
            for m in self.measurements
            if m.table == "results"
            for metric in getattr(m, "metrics", ())
            if isinstance(metric, Metric)
        )

    @cached_property
    def sample(self) -> str:
        """Cases that agree in this share their samples or, if they are coupled, the random numbers behind those."""
        return f"{self.seed}/{STREAM if self.sweep.coupled else self.parts.stream}"

    @property
    def columns(self) -> dict[str, Any]:
        """What identifies the case in a table."""
        search = None
        if learner := self.parts.learner:
            search = "exact" if learner.facts(self.last_distribution.d).exact else "greedy"
        return {"case": self.label, **self.varied, **self.names, "search": search}


def is_private(P: Distribution) -> bool:
    """A smooth model of a table holds no records, but its real rows are still fitted to, for comparison."""
    return bool(P.holds_records or P.table_legend)
