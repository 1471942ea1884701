"""A case: one distribution, method, learner and loss, and the sizes and stopping times to run it at."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from simulate.core.declared import is_built_in
from simulate.core.errors import InputError, as_count, require
from simulate.core.power_law import PowerLaw
from simulate.methods import Method
from simulate.risk import Metric
from simulate.sweep import sampling
from simulate.sweep.measurement import Job, Measurement, Parts, Sampling
from simulate.sweep.stopping import StopRule, as_rule


class Growth(StrEnum):
    """How a schedule's stopping time depends on n."""

    POWER = "power"
    FIXED = "fixed"
    CHOSEN = "chosen"
    """A stopping rule chooses it from the sample."""
    NONE = "none"
    """The method has no rounds, and follows a rule of its own."""


@dataclass(frozen=True)
class Schedule:
    """t_n = ⌈n^(1−α)⌉, a fixed t, a stopping rule or, for a method without rounds, just the name of its own rule."""

    label: str
    alpha: float | None = None
    rounds: int | None = None
    rule: StopRule | None = field(default=None, compare=False)

    @classmethod
    def power(cls, alpha: float) -> "Schedule":
        return cls("t = n" if alpha == 0 else f"t = n^{1 - alpha:.14g}", alpha=alpha)

    @property
    def kind(self) -> Growth:
        if self.rule is not None:
            return Growth.CHOSEN
        if self.alpha is not None:
            return Growth.POWER
        return Growth.NONE if self.rounds is None else Growth.FIXED

    @property
    def mathematics(self) -> str | None:
        """The label in TeX, if it is a formula."""
        if self.alpha:
            return f"$t = n^{{{1 - self.alpha:.14g}}}$"
        return f"${self.label}$" if self.kind in (Growth.POWER, Growth.FIXED) else None

    def t(self, n: int) -> int | None:
        """For a stopping rule, the most that it may choose."""
        if self.rule is not None:
            return as_count(f"the rounds of the rule {self.label}", self.rule.rounds(n), most=10**18)
        return self.rounds if self.alpha is None else PowerLaw(exponent=1 - self.alpha).ceil(n)


@dataclass(frozen=True)
class Sweep:
    """Sample sizes, stopping schedules and replicates.

    The samples of `n` are drawn as points, and left out where n·t is above `max_work`. Those of `large_n` are drawn
    as counts, and left out where a fit is estimated to take over `max_large_seconds`. Each unit of `effort`
    gives the limits at n = ∞ four times the CPU time.
    """

    n: tuple[int, ...] | None
    alpha: tuple[float, ...] | None = None
    rounds: tuple[int, ...] | None = None
    max_work: float | None = None
    replicates: int = 32
    large_n: tuple[int, ...] | None = None
    max_large_seconds: float | None = 30.0
    effort: int = 0
    stop: tuple[Any, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "stop", tuple(map(as_rule, self.stop or ())))
        labels = [rule.label for rule in self.stop or ()]
        require(len(set(labels)) == len(labels), "stop", "rules of different names", labels)
        require(self.n is None or self.n or self.large_n, "n", "a list of sample sizes such as [100,1000]", [])
        for name in ("n", "large_n", "rounds"):
            for value in getattr(self, name) or ():
                require(value >= 1, name, "at least 1", value)
        for n in self.large_n or ():
            require(n <= sampling.MAX_FINITE, "large_n", "at most 1e15", n)
        for alpha in self.alpha or ():
            require(-3 <= alpha < 1, "alpha", "from -3 to below 1, so that t = n^(1−α) grows", alpha)
        require(self.max_work is None or self.max_work >= 1, "max_work", "at least 1, or null", self.max_work)
        valid = self.max_large_seconds is None or self.max_large_seconds > 0
        require(valid, "max_large_seconds", "positive, or null", self.max_large_seconds)
        require(0 <= self.effort <= 8, "effort", "from 0 to 8", self.effort)
        require(self.replicates >= 1, "replicates", "at least 1", self.replicates)

    @property
    def sizes(self) -> list[int]:
        """Those drawn as points."""
        return sorted(set(self.n or ()))

    @property
    def large_sizes(self) -> list[int]:
        return sorted(set(self.large_n or ()) - set(self.n or ()))

    @property
    def schedules(self) -> list[Schedule]:
        """The theorem's schedules by rising α, then those that grow too fast, the fixed ones and the rules."""
        alphas = sorted(set(self.alpha or ()), key=lambda alpha: (alpha <= 0, abs(alpha)))
        fixed = [Schedule(f"t = {t}", rounds=t) for t in sorted(set(self.rounds or ()))]
        return [*map(Schedule.power, alphas), *fixed, *(Schedule(rule.label, rule=rule) for rule in self.stop or ())]


@dataclass(frozen=True)
class Point:
    schedule: Schedule
    n: int
    t: int | None
    sampling: Sampling = Sampling.POINTS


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
    released: bool = True
    """False for a case that a built-in experiment has gained since the release."""
    looks: int = 1
    """How often it has been judged on the way to its present size."""

    def __post_init__(self) -> None:
        require(self.seed >= 0, "seed", "a whole number from 0", self.seed)
        if (self.sweep.sizes or self.sweep.large_sizes) and not self.schedules:
            raise InputError("sweep.alpha and sweep.rounds are both empty: give one, such as sweep.alpha=[0.5]")
        tables = [measurement.table for measurement in self.measurements]
        require(len(set(tables)) == len(tables), "measurements", "of different tables", tables)

    @property
    def schedules(self) -> list[Schedule]:
        method = self.parts.method
        return self.sweep.schedules if method.has_rounds else [Schedule(method.schedule)]

    @cached_property
    def counts_obstacle(self) -> str:
        """Why the case cannot use counts, or nothing."""
        return sampling.obstacle(self.parts)

    @cached_property
    def _grid(self) -> dict[Point, str]:
        """Every point, with why it is left out, if it is."""
        sizes = dict.fromkeys(self.sweep.sizes, Sampling.POINTS) | dict.fromkeys(
            self.sweep.large_sizes, Sampling.COUNTS
        )
        points = (Point(s, n, s.t(n), sizes[n]) for s in self.schedules for n in sorted(sizes))
        return {point: self._excuse(point) for point in points}

    def _excuse(self, point: Point) -> str:
        if point.sampling is Sampling.POINTS:
            affordable = point.t is None or point.n * point.t <= (self.sweep.max_work or math.inf)
            return "" if affordable else "n·t exceeds sweep.max_work"
        if point.schedule.rule:
            return "counts cannot be used: a stopping rule needs the points"
        if self.counts_obstacle:
            return f"counts cannot be used: {self.counts_obstacle}"
        if sampling.seconds(self.parts, point.n, point.t or 0) > (self.sweep.max_large_seconds or math.inf):
            return "the estimated time of a fit exceeds sweep.max_large_seconds"
        return ""

    @cached_property
    def points(self) -> list[Point]:
        return [point for point, excuse in self._grid.items() if not excuse]

    @property
    def left_out(self) -> dict[Point, str]:
        """The points that are not run, each with the reason."""
        return {point: excuse for point, excuse in self._grid.items() if excuse}

    def measured_points(self, measurement: Measurement) -> list[Point]:
        """Where a measurement is taken. One for the largest n is taken at the largest of each kind of sample."""
        points = [p for p in self.points if p.sampling is Sampling.POINTS or sampling.can_measure(measurement)]
        last = {(point.schedule, point.sampling): point.n for point in points}
        if measurement.longest_only:
            points = list(
                {point.n: point for point in sorted(points, key=lambda p: (not p.schedule.rule, p.t or 0))}.values()
            )
        return [
            point for point in points if not measurement.last_only or point.n == last[point.schedule, point.sampling]
        ]

    def remarks(self) -> Iterator[str]:
        """What a reader must know of the case's parts."""
        yield from self.parts.distribution.remarks(max((point.n for point in self.points), default=0))
        method = self.parts.method
        lineage = type(method).__mro__
        if not any("has_rounds" in vars(kind) or is_built_in(kind) for kind in lineage[: lineage.index(Method)]):
            yield (
                f"{type(method).__name__} does not declare rounds, so the schedules are unused and problem.rounds is "
                "0. For rounds, subclass Boost or set has_rounds = True; has_rounds = False ends this notice."
            )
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
        """Cases that agree in this share their samples."""
        return f"{self.seed}/{self.parts.stream}"

    def as_released(self) -> "Case":
        return replace(self, sweep=replace(self.sweep, large_n=None)) if self.sweep.sizes else self

    @property
    def columns(self) -> dict[str, Any]:
        """What identifies the case in a table."""
        learner = self.parts.learner
        exact = learner and ("exact" if learner.facts(self.parts.distribution.d).exact else "greedy")
        return {"case": self.label, **self.varied, **self.names, "search": exact}
