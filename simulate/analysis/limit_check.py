"""Holding a computed limit against the largest real samples, which can overrule it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from simulate.analysis.curve import Curve
from simulate.core.numerals import size, with_error
from simulate.design.sweep import MIN_SPAN
from simulate.theory.limit_interval import LimitInterval
from simulate.theory.limit_method import Computed

TAIL = 0.002
"""How often chance alone may set the samples against a limit that is right."""
MARGIN = 0.1
"""Samples within this share of an end are taken to be on their way to it."""


@dataclass(frozen=True)
class Mean:
    """That at one size. It lies within `reach` of the true mean, but with probability TAIL."""

    n: int
    value: float
    error: float
    reach: float

    @classmethod
    def at(cls, curve: Curve, place: int, spread: float = 0.0) -> "Mean | None":
        """`spread` is the least standard deviation of a replicate: a few draws that agree do not show less."""
        count, value = int(curve.counts[place]), float(curve.means[place])
        if count < 4 or not math.isfinite(value):
            return None
        error = max(float(curve.errors[place]), spread / math.sqrt(count))
        return cls(int(curve.n[place]), value, error, float(stdtrit(count - 1, 1 - TAIL)) * error)

    @classmethod
    def before(cls, curve: Curve, factor: float) -> "Mean | None":
        """At the largest size that is this factor under the last."""
        places = np.flatnonzero(factor * curve.n <= curve.n[-1])
        return cls.at(curve, int(places[-1])) if len(places) else None

    def __str__(self) -> str:
        return f"samples of n = {size(self.n)} have {with_error(self.value, self.error, digits=1)}"


def is_falling(curve: Curve) -> bool:
    """Whether the last mean is clearly under the one that a test of rest compares it with."""
    last, earlier = Mean.at(curve, -1), Mean.before(curve, MIN_SPAN)
    if last is None or earlier is None:
        return False
    return earlier.value - last.value > max(2 * math.hypot(last.error, earlier.error), 0.02 * earlier.value)


def objection(limit: Computed, metric: str, curve: Curve, *, may_move: bool) -> str:
    """What the samples hold against a metric's computed interval, or nothing.

    They must be clearly under its lower end and not rising toward it, or at rest above its upper end. A curve that
    `may_move`, for all that its own means show, is never at rest.
    """
    interval, last = limit.intervals[metric], Mean.at(curve, -1, limit.spread)
    if last is None:
        return ""
    if last.value + last.reach < (1 - MARGIN) * interval.low:
        earlier = Mean.before(curve, 8)
        is_rising = earlier and interval.low - last.value < 0.75 * (interval.low - earlier.value)
        return "" if is_rising else f"{last}, and are not rising toward it"
    gap, earlier = last.value - interval.high, Mean.before(curve, MIN_SPAN)
    if gap < last.reach + MARGIN * last.value or may_move or earlier is None or earlier.n < limit.least_n:
        return ""
    most_fallen = earlier.value - last.value + 2 * math.hypot(last.error, earlier.error)
    if is_falling(curve) or not most_fallen < gap / 4:
        return ""
    return f"{last}, and have come no nearer since n = {size(earlier.n)}"


def has_just_passed(interval: LimitInterval, curve: Curve) -> bool:
    """Whether the means have only lately fallen through the interval, so that they may yet come back up to it.

    That happens while a penalty fades: the shrunken score can pass the Bayes rule on the way to its own limit.
    """
    earlier = Mean.before(curve, MIN_SPAN)
    return earlier is not None and earlier.value > interval.low > curve.means[-1]


def stretched(interval: LimitInterval, curve: Curve, spread: float) -> LimitInterval:
    """A lower end that stands is still not put above what the largest samples have, less their error."""
    last = Mean.at(curve, -1, spread)
    if last is None or last.value + 3 * last.error >= interval.low * (1 - 1e-9):
        return interval
    low = max(last.value - last.reach, 0.0)
    return replace(interval, low=low, why=f"{interval.why}, though {last}", suspected=interval.low)
