"""The sample sizes and stopping times that a case is run at."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from simulate.core.errors import as_count, require
from simulate.core.power_law import PowerLaw
from simulate.design.stopping import StopRule, as_rule
from simulate.samples.counts import SupportCounts

DEFAULT_ALPHA = (0.5,)
MIN_REPLICATES, MIN_SIZES, MIN_SPAN = 10, 6, 30
"""The least data from which a curve is judged. The last is the ratio of the largest n to the smallest."""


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

    def t(self, n: int) -> int | None:
        """For a stopping rule, the most that it may choose."""
        if self.rule is not None:
            return as_count(f"the rounds of the rule {self.label}", self.rule.rounds(n), most=10**18)
        if self.alpha is None:
            return self.rounds
        return PowerLaw(exponent=1 - self.alpha).ceil(n)


@dataclass(frozen=True)
class FarSizes:
    """The sizes `n` of one curve's large-n runs, by the labels of its case and its schedule."""

    case: str
    schedule: str
    n: tuple[int, ...]


@dataclass(frozen=True)
class Sweep:
    """Sample sizes, stopping schedules and replicates.

    The samples of `n` are drawn as points, and left out where n·t is above `max_work`. Those of `large_n` are drawn
    as counts, and left out where a fit is estimated to take over `max_large_seconds`. Each unit of `effort`
    gives the limits at n = ∞ four times the CPU time. `far_n` fixes the sizes of the large-n runs, for
    all curves or for each by name. With `coupled`, the samples of one replicate are nested.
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
    far_n: tuple[int | FarSizes, ...] | None = None
    coupled: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "stop", tuple(map(as_rule, self.stop or ())))
        require(self.n is None or self.n or self.large_n, "n", "a list of sample sizes such as [100,1000]", [])
        far = [n for item in self.far_n or () for n in (item.n if isinstance(item, FarSizes) else [item])]
        for name, values in (("n", self.n), ("large_n", self.large_n), ("far_n", far), ("rounds", self.rounds)):
            for value in values or ():
                require(value >= 1, name, "at least 1", value)
        for n in self.large_n or ():
            require(n <= SupportCounts.largest, "large_n", "at most 1e15", n)
        for alpha in self.alpha or ():
            require(-3 <= alpha < 1, "alpha", "from -3 to below 1, so that t = n^(1−α) grows", alpha)
        require(self.max_work is None or self.max_work >= 1, "max_work", "at least 1, or null", self.max_work)
        valid = self.max_large_seconds is None or self.max_large_seconds > 0
        require(valid, "max_large_seconds", "positive, or null", self.max_large_seconds)
        require(0 <= self.effort <= 8, "effort", "from 0 to 8", self.effort)
        require(self.replicates >= 1, "replicates", "at least 1", self.replicates)
        labels = [schedule.label for schedule in self.schedules]
        key = "stop" if self.stop else "alpha"
        require(len(set(labels)) == len(labels), key, "such that all schedules have different names", labels)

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
