"""The interval that a curve gives by itself, with any large-n runs on it.

The upper end is the highest floor that a falling curve allows. The lower end needs the curve to have arrived. A flat
stretch alone shows nothing, since a slow enough fall is flat too. So whatever part of the mean will go is assumed to go
at least at some *slowest rate*, and the lower end is what must then stay.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from typing import Any

import numpy as np

from simulate.analysis.curve import Curve
from simulate.analysis.floor import LOWER, UPPER, Line, Profile, arrival_profile, is_power_law, upper_profile
from simulate.core.numerals import size, with_error
from simulate.design.sweep import MIN_REPLICATES, MIN_SIZES, MIN_SPAN
from simulate.methods.base import CapacityGrowth
from simulate.theory.limit_interval import Basis, LimitInterval

FLAT = 0.05
"""A rate under this is no fall."""
PARAMETRIC = 0.25
"""The slowest rate for a model of bounded size. Even a cut's position converges like n^−⅓."""
NOISY = 0.15
"""A mean with a larger relative error is too rough to show a floor of half its height."""
PAUSE = 16
"""Real curves stay level over this factor in n, and then fall again."""


class Need(StrEnum):
    """What an inconclusive curve lacks."""

    MINIMUM = "the least data"
    REPLICATES = "replicates"
    SIZES = "larger n"
    EITHER = "replicates or larger n"
    LIMIT = "a sharper limit"
    RATE = "a sharper rate"
    REPAIR = "repair"
    """Tasks failed or gave values that are not finite, which more of them cannot mend."""


class Trend(Enum):
    FALLING = "falling"
    ARRIVED = "arrived"
    RISING = "rising"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Reading:
    """`needs` is what would sharpen the interval, and `farthest` the mean at the largest n."""

    interval: LimitInterval
    trend: Trend
    needs: Need
    farthest: float = math.nan

    @property
    def is_judged(self) -> bool:
        """Whether there were enough data, and sound ones."""
        return self.needs not in (Need.MINIMUM, Need.REPAIR)


def unread(why: str, needs: Need) -> Reading:
    return Reading(LimitInterval(0.0, math.inf, Basis.CURVE, why), Trend.UNCLEAR, needs)


def read(sweep: Curve, curve: Curve, capacity: CapacityGrowth, allowance: float, idle: float = math.nan) -> Reading:
    """`curve` is the sweep with its large-n runs. Each test errs `allowance` times as often as usual, and `idle` is the
    excess of a model yet to start."""
    if lacking := _too_little(sweep):
        return lacking
    upper = curve.upper_half
    if (upper.excess < 0).any() and (upper.means <= 0).any():
        why = (
            f"the mean is not positive at n = {upper.n[upper.means <= 0][0]:.0f}. A true excess is never negative, "
            "so test-set noise exceeds it: use a larger test set, or integrate against η"
        )
        return unread(why, Need.REPAIR)
    regular = len(curve.n) - int(np.flatnonzero(np.r_[True, ~curve.is_regular])[-1])
    if regular < 4:
        return _ragged(curve, allowance)
    return _smooth(curve.last(regular), min(len(upper.n), regular), capacity, allowance, idle)


def _too_little(curve: Curve) -> Reading | None:
    n, replicates = curve.n, int(curve.counts.min())
    if not (is_finite := np.isfinite(curve.excess).all(axis=0)).all():
        return unread(f"some values are not finite, first at n = {n[~is_finite][0]:.0f}", Need.REPAIR)
    if replicates < MIN_REPLICATES:
        return unread(f"needs {MIN_REPLICATES} replicates at every size, and has {replicates}", Need.MINIMUM)
    if len(n) < MIN_SIZES:
        return unread(f"needs {MIN_SIZES} sizes, and has {len(n)}", Need.MINIMUM)
    if n[-1] < MIN_SPAN * n[0]:
        return unread(f"needs sizes that span a factor of {MIN_SPAN}, and they span {n[-1] / n[0]:.3g}", Need.MINIMUM)
    return None


def _smooth(curve: Curve, recent: int, capacity: CapacityGrowth, allowance: float, idle: float) -> Reading:
    """For a curve whose log means are near normal. The last `recent` sizes show where it is heading.

    The readings are tried in turn: not yet started, arrived, rising, level, unclear, and at last falling.
    """
    upper, last = curve.last(recent), float(curve.means[-1])
    last_error = math.sqrt(upper.covariance[-1, -1])
    ceiling = last * (1 + curve.quantile(1 - 0.05 * allowance) * last_error)
    profile = arrival_profile(upper, _slowest_rate(upper, capacity))
    highest = max(profile.upper_bound(0.025 * allowance), ceiling)
    end = f"{with_error(last, float(curve.errors[-1]), digits=1)} at n = {size(int(curve.n[-1]))}"

    def reading(trend: Trend, needs: Need, why: str, *, high: float = highest, **ends: Any) -> Reading:
        return Reading(replace(LimitInterval(0.0, high, Basis.CURVE, f"the mean {why}"), **ends), trend, needs, last)

    _, rate_low, rate_high = upper.rate(0.025 * allowance)
    least_idle = 0.5 if rate_low > 0 else 0.9
    if capacity is CapacityGrowth.GROWING and least_idle * idle < last < 1.25 * idle and rate_low <= FLAT:
        why = f"is {end}, which is little better than a constant rule's {idle:.2g}, so it may not have started"
        return reading(Trend.UNCLEAR, Need.SIZES, why)
    level = _level_stretch(curve)
    if ends := _flat_floor(curve, capacity, allowance) or _bent_floor(profile, capacity, allowance):
        low, why = ends[0], f"has levelled off near {end}"
        if level:
            height, error = _height_of(level)
            if low > height:  # the last few means are high by chance, or the stretch would not be level
                low = max(height - 2 * error, 0.0)
            if height <= max(ends[1], ceiling):
                why = f"is {_flat_at(level)}"
        return reading(Trend.ARRIVED, Need.SIZES, why, low=low, high=max(ends[1], ceiling))
    if rate_high < -FLAT and curve.last(3).rate()[0] < 0:
        return reading(Trend.RISING, Need.SIZES, f"rises to {end}", high=math.inf)
    if level and level.n[-1] >= MIN_SPAN * level.n[0]:
        needs, doubt = Need.REPLICATES, "but too rough to rule out a slow fall"
    else:
        needs, doubt = Need.SIZES, "or in a pause"
    if level:
        return reading(Trend.UNCLEAR, needs, f"is {_flat_at(level)}, {doubt}", high=max(highest, _height_of(level)[0]))
    if rate_low <= FLAT:
        return reading(Trend.UNCLEAR, Need.EITHER, f"is {end}, and neither clearly flat nor falling")

    high = _falling_bound(upper_profile(curve), last, allowance)
    if not high < math.inf:
        high = highest
    if capacity is not CapacityGrowth.GROWING and (share := profile.lower_share(allowance)) > 0.1:
        cautious = max(high, min(profile.upper_bound(0.025 * allowance), ceiling))
        why = f"falls to {end}, but ever more slowly"
        return reading(Trend.FALLING, Need.EITHER, why, high=cautious, suspected=share * last)
    needs = Need.REPLICATES if last_error > NOISY else Need.EITHER
    return reading(Trend.FALLING, needs, f"falls to {end}", high=high)


def _falling_bound(profile: Profile, last: float, allowance: float) -> float:
    """A mild test rules out a floor of half the last mean. To rule out a lower one too takes a strict test."""
    mild, strict = (profile.upper_bound(tail * allowance) for tail in (UPPER, 0.025))
    return max(mild, min(strict, 0.45 * last))


def _slowest_rate(window: Curve, capacity: CapacityGrowth) -> float:
    """For a model that may grow with n it is somewhat under the rate of 1/ln n, at which ⌈ln n⌉ neighbours fall."""
    if capacity is CapacityGrowth.FIXED:
        return PARAMETRIC
    return 0.6 / max(float(np.log(window.n).mean()), 2.0)


def _windows(curve: Curve, span: float) -> Iterator[Curve]:
    """The last sizes, three or more that span this factor, from the fewest to all."""
    lengths = range(3, len(curve.n) + 1)
    return (curve.last(length) for length in lengths if curve.n[-1] >= span * curve.n[-length])


def _level_stretch(curve: Curve) -> Curve | None:
    """The most of the last sizes, over the factor of a pause or more, along which the mean shows no clear slope."""
    for window in reversed(list(_windows(curve, PAUSE))):
        line = Line.through(window)
        if abs(line.rate) <= min(max(2 * line.error, 0.02), 2 * FLAT) and is_power_law(window):
            return window
    return None


def _height_of(stretch: Curve) -> tuple[float, float]:
    """The mean of its means, and a standard error from their own errors or their scatter, whichever is larger."""
    means = stretch.means
    scatter = float(np.std(means / means[-1], ddof=1) * means[-1])
    return float(means.mean()), max(scatter, float(np.mean(stretch.errors))) / math.sqrt(len(means))


def _flat_at(stretch: Curve) -> str:
    sizes = f"from n = {size(int(stretch.n[0]))} to {size(int(stretch.n[-1]))}"
    return f"flat at {with_error(*_height_of(stretch), digits=1)} {sizes}"


def _flat_floor(curve: Curve, capacity: CapacityGrowth, allowance: float) -> tuple[float, float] | None:
    """Both ends, from the window that gives the narrowest: one over a factor of MIN_SPAN, in which the slope is less
    than the slowest rate. What will go is then at most the share slope / slowest rate of the mean."""
    recent, found = Line.through(curve.last(3)), []
    for window in (window for window in _windows(curve, MIN_SPAN) if len(window.n) >= 4):
        line, slowest = Line.through(window), _slowest_rate(window, capacity)
        strict, mild = (window.quantile(1 - tail * allowance) for tail in (LOWER, 0.025))
        fall, rise = max(line.rate + strict * line.error, 0), max(mild * line.error - line.rate, 0)
        # The bounded model's rate sets the ends, but to be flat at all every model must pass the slower one.
        is_flat = max(fall, rise) < _slowest_rate(window, CapacityGrowth.GROWING)
        if is_flat and abs(recent.rate) - 2 * recent.error < slowest / 2:  # and it is not setting off again
            low = line.last * (1 - fall / slowest) * math.exp(-strict * line.last_error)
            found.append((low, line.last * (1 + rise / slowest) * math.exp(mild * line.last_error)))
    return min(found, key=lambda ends: ends[1] - ends[0], default=None)


def _bent_floor(profile: Profile, capacity: CapacityGrowth, allowance: float) -> tuple[float, float] | None:
    """Both ends, from the bend of a curve that is near its floor. For a model that grows, a bend may be a pause."""
    low, likely = profile.lower_share(allowance), profile.allowed(1.0)[-1]
    is_near = {
        CapacityGrowth.FIXED: low >= 0.4,
        CapacityGrowth.UNKNOWN: low >= 0.5 and likely >= 0.85,  # 1/ln n looks like a share of one half
    }
    high = profile.upper_bound(0.025 * allowance)
    last = float(np.interp(likely, profile.shares[1:], profile.floors[1:] / profile.shares[1:]))
    if not (is_near.get(capacity) and high < 1.5 * last):
        return None
    return last * min(low, 0.98) ** 2, high  # the model is only a model, so its lower end is taken twice as far down


def _ragged(curve: Curve, allowance: float) -> Reading:
    """Where many replicates are zero or one outweighs the rest, the logarithm of a mean is far from normal."""
    last, end, tail = float(curve.means[-1]), size(int(curve.n[-1])), 0.05 * allowance
    nonzero = (curve.excess != 0).sum(axis=0)
    first_zero = int(np.flatnonzero(np.r_[True, nonzero])[-1])
    zeros = len(curve.draws(first_zero))
    # So many zeros leave room for a small share of replicates that are as bad as the last ones seen.
    worst = float(curve.excess[:, first_zero - 1].max()) if first_zero else 1.0
    by_zeros = worst * (1 - tail ** (1 / zeros)) if zeros else math.inf
    zero_share = curve.counts[first_zero:].sum() / curve.counts.sum()
    by_chance = (1 - zero_share) ** np.count_nonzero(curve.draws(0)) if first_zero else 0.0
    if len(curve.n) - first_zero >= 2 and by_chance <= tail:
        why = f"all {zeros:.0f} replicates from n = {size(int(curve.n[first_zero]))} to {end} are zero"
        return Reading(LimitInterval(0.0, by_zeros, Basis.CURVE, why, is_zero=True), Trend.FALLING, Need.SIZES, last)
    values = curve.draws(-2)
    bound = values.mean() + curve.quantile(1 - tail) * values.std(ddof=1) / math.sqrt(len(values))
    high = float(bound - values.max() * math.log(tail) / len(values)) or by_zeros  # with replicates too rare to be seen
    place = int(np.flatnonzero(~curve.is_regular)[-1])
    if 2 * nonzero[place] < curve.counts[place]:
        cause, needs = "most replicates are zero", Need.SIZES
    else:
        cause, needs = "one replicate is over half the sum", Need.REPLICATES
    seen = f"the last means are {', '.join(f'{mean:.2g}' for mean in curve.means[-4:])}, up to n = {end}"
    why = f"{seen}, and {cause} at n = {size(int(curve.n[place]))}"
    trend = Trend.FALLING if PAUSE * high < curve.means.max() else Trend.UNCLEAR
    return Reading(LimitInterval(0.0, high, Basis.CURVE, why), trend, needs, last)
