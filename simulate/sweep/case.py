"""A case: one distribution, method, learner and loss, and the sizes and stopping times to run it at."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from simulate.core.errors import InputError, require
from simulate.core.power_law import PowerLaw
from simulate.sweep.measurement import Measurement, Parts


@dataclass(frozen=True)
class Schedule:
    """t_n = ⌈n^(1−α)⌉, a fixed t, or, for a method without rounds, just the name of its own rule."""

    label: str
    alpha: float | None = None
    rounds: int | None = None

    def t(self, n: int) -> int | None:
        return self.rounds if self.alpha is None else PowerLaw(exponent=1 - self.alpha).ceil(n)


@dataclass(frozen=True)
class Sweep:
    """Sample sizes, stopping schedules and replicates. Points with n·t above `max_work` are left out."""

    n: tuple[int, ...] | None
    alpha: tuple[float, ...] | None = None
    rounds: tuple[int, ...] | None = None
    max_work: float | None = None
    replicates: int = 32

    def __post_init__(self) -> None:
        require(self.n is None or self.n, "n", "a list of sample sizes such as [100,1000]", [])
        for n in self.n or ():
            require(n >= 1, "n", "at least 1", n)
        for alpha in self.alpha or ():
            require(-3 <= alpha < 1, "alpha", "from -3 to below 1, so that t = n^(1−α) grows", alpha)
        for rounds in self.rounds or ():
            require(rounds >= 1, "rounds", "at least 1", rounds)
        require(self.max_work is None or self.max_work >= 1, "max_work", "at least 1, or null", self.max_work)
        require(self.replicates >= 1, "replicates", "at least 1", self.replicates)

    @property
    def sizes(self) -> list[int]:
        return sorted(set(self.n or ()))

    @property
    def schedules(self) -> list[Schedule]:
        """The theorem's schedules by rising α, then those that grow too fast, then the fixed ones."""
        alphas = sorted(set(self.alpha or ()), key=lambda alpha: (alpha <= 0, abs(alpha)))
        growing = [Schedule(f"t = {_power(1 - alpha)}", alpha=alpha) for alpha in alphas]
        return growing + [Schedule(f"t = {t}", rounds=t) for t in sorted(set(self.rounds or ()))]


def _power(exponent: float) -> str:
    return "n" if exponent == 1 else f"n^{exponent:.14g}"


@dataclass(frozen=True)
class Point:
    schedule: Schedule
    n: int
    t: int | None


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

    def __post_init__(self) -> None:
        require(self.seed >= 0, "seed", "a whole number from 0", self.seed)
        if self.sweep.sizes and not self.schedules:
            raise InputError("sweep.alpha and sweep.rounds are both empty: give one, such as sweep.alpha=[0.5]")

    @property
    def schedules(self) -> list[Schedule]:
        method = self.parts.method
        return self.sweep.schedules if method.has_rounds else [Schedule(method.schedule)]

    @cached_property
    def _grid(self) -> list[Point]:
        return [Point(schedule, n, schedule.t(n)) for schedule in self.schedules for n in self.sweep.sizes]

    def _affordable(self, point: Point) -> bool:
        return point.t is None or point.n * point.t <= (self.sweep.max_work or math.inf)

    @cached_property
    def points(self) -> list[Point]:
        return [point for point in self._grid if self._affordable(point)]

    @property
    def left_out(self) -> list[Point]:
        return [point for point in self._grid if not self._affordable(point)]

    @property
    def columns(self) -> dict[str, Any]:
        """What identifies the case in a table."""
        learner = self.parts.learner
        exact = learner and ("exact" if learner.facts(self.parts.distribution.d).exact else "greedy")
        return {"case": self.label, **self.varied, **self.names, "search": exact}
