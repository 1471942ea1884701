"""The bracket that a curve gives by itself, with any far samples on it."""

import math
from dataclasses import dataclass, replace
from enum import Enum, StrEnum

import numpy as np

from simulate.analysis.arrival import PARAMETRIC, Shares, flat_floor, floor_shares, slowest_rate
from simulate.analysis.curve import Curve
from simulate.analysis.floor import covariance, floor_test
from simulate.core.numerals import size
from simulate.design.sweep import MIN_REPLICATES, MIN_SIZES, MIN_SPAN
from simulate.methods.base import CapacityGrowth
from simulate.theory.bracket import Basis, Bracket

FLAT = 0.05
"""A rate under this is no fall."""
NOISY = 0.15
"""A mean with a larger relative error is too rough to show a floor of half its height."""
ON_COURSE = 1.25
"""Far samples keep to a rate if they are under this multiple of what it foretells."""
STEEP = 16
"""A ragged curve has fallen when it ends this many times lower than where its upper half begins."""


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
    """`needs` is what would sharpen the bracket, and `farthest` the mean at the largest n."""

    bracket: Bracket
    trend: Trend
    needs: Need
    farthest: float = math.nan

    @property
    def is_judged(self) -> bool:
        """Whether there were enough data, and sound ones."""
        return self.needs not in (Need.MINIMUM, Need.REPAIR)


def unread(why: str, needs: Need) -> Reading:
    return Reading(Bracket(0.0, math.inf, Basis.CURVE, why), Trend.UNCLEAR, needs)


def read(
    sweep: Curve, far: Curve | None, capacity: CapacityGrowth, allowance: float, idle: float = math.nan
) -> Reading:
    """Each test errs `allowance` times as often as usual. `idle` is the excess of a model yet to start."""
    if lacking := _too_little(sweep):
        return lacking
    curve = sweep if far is None else sweep.extended(far)
    upper = curve.last(len(curve.n) // 2 + 1)
    if (upper.excess < 0).any() and (upper.means <= 0).any():
        why = (
            f"the mean is not positive at n = {upper.n[upper.means <= 0][0]:.0f}. A true excess is never negative, "
            "so test-set noise exceeds it: use a larger test set, or integrate against η"
        )
        return unread(why, Need.REPAIR)
    if irregular := _irregularity(upper):
        if far is not None and len(far.n) >= 4 and not _irregularity(far):  # a floor may be plain where n is larger
            beyond = _smooth(far, far, capacity, allowance, idle)
            if beyond.trend is Trend.ARRIVED:
                return beyond
        return _ragged(curve, upper, allowance, *irregular)
    positive = curve.last(len(curve.n) - int(np.flatnonzero(np.r_[True, curve.means <= 0])[-1]))
    reading = _smooth(positive, upper, capacity, allowance, idle)
    if far is not None and reading.trend is Trend.FALLING and not reading.bracket.rules_out_half:
        alone = read(sweep, None, capacity, allowance, idle)
        if alone.bracket.rules_out_half and _bears_out(sweep, curve):
            why = f"the mean falls, and far samples keep to its rate up to n = {size(int(curve.n[-1]))}"
            return replace(reading, bracket=replace(reading.bracket, why=why, rules_out_half=True))
    return reading


def _bears_out(sweep: Curve, whole: Curve) -> bool:
    """Whether the far samples go on falling at the sweep's rate. Their noise alone must not undo what it has shown."""
    upper = sweep.last(len(sweep.n) // 2 + 1)
    if _irregularity(upper):
        return False
    beyond = whole.n > sweep.n[-1]
    foretold = upper.means[-1] * (whole.n[beyond] / sweep.n[-1]) ** -upper.rate()[0]
    return bool((whole.means[beyond] < ON_COURSE * foretold).all())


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


def _irregularity(curve: Curve) -> tuple[str, Need] | None:
    """Why the logarithms of the means cannot be taken as normal, and what would help."""
    if (sparse := 2 * (curve.excess != 0).sum(axis=0) < curve.counts).any():
        return f"most replicates are zero at n = {size(int(curve.n[sparse][0]))}", Need.SIZES
    is_over_half = curve.excess.max(axis=0) > curve.means * curve.counts / 2
    if (dominated := is_over_half & (curve.counts >= MIN_REPLICATES)).any():
        return f"one replicate is over half the sum at n = {size(int(curve.n[dominated][0]))}", Need.REPLICATES
    return None


def _smooth(curve: Curve, upper: Curve, capacity: CapacityGrowth, allowance: float, idle: float) -> Reading:
    last, end = float(curve.means[-1]), f"n = {size(int(curve.n[-1]))}"
    last_error = math.sqrt(covariance(upper)[-1, -1])
    ceiling = last * (1 + curve.quantile(1 - 0.05 * allowance) * last_error)
    slowest = PARAMETRIC if capacity is CapacityGrowth.FIXED else slowest_rate(upper.n)
    shares = floor_shares(upper, slowest, allowance)
    highest = max(shares.high * shares.level, ceiling)

    def reading(trend: Trend, needs: Need, high: float, why: str, low: float = 0.0, halves: bool = False) -> Reading:
        return Reading(Bracket(low, high, Basis.CURVE, why, halves), trend, needs, last)

    _, rate_low, rate_high = upper.rate(0.025 * allowance)
    if capacity is CapacityGrowth.GROWING and 0.5 * idle < last < 1.25 * idle and rate_low <= FLAT:
        why = f"up to {end} it does little better than a constant rule, and may not have started"
        return reading(Trend.UNCLEAR, Need.SIZES, highest, why)
    if ends := _arrival(curve, shares, capacity, allowance):
        return reading(Trend.ARRIVED, Need.SIZES, max(ends[1], ceiling), f"the mean has levelled off by {end}", ends[0])
    if rate_high < -FLAT and curve.last(3).rate()[0] < 0:
        return reading(Trend.RISING, Need.SIZES, math.inf, f"the mean rises up to {end}")
    if rate_low <= FLAT:
        return reading(
            Trend.UNCLEAR, Need.EITHER, highest, f"up to {end} the mean is neither clearly flat nor clearly falling"
        )
    halves, high = floor_test(curve, len(upper.n), allowance)
    if not halves and last_error > NOISY and _has_plunged(upper, _ragged_ceiling(upper, allowance, is_sparse=False)):
        halves = True
    is_slowing = capacity is not CapacityGrowth.GROWING and shares.low > 0.1
    if halves and not is_slowing:
        return reading(Trend.FALLING, Need.EITHER, high, f"the mean falls up to {end}", halves=True)
    # A flat curve comes here when its last means are low by chance, so the more cautious of the two bounds is taken.
    cautious = max(high, min(shares.high, 1.25) * shares.level)
    doubt = "ever more slowly" if is_slowing else "a floor may be near"
    is_lost_in_noise = last_error > NOISY and upper.counts[-1] >= MIN_REPLICATES and not is_slowing
    needs = Need.REPLICATES if is_lost_in_noise else Need.EITHER
    return reading(Trend.FALLING, needs, cautious, f"the mean falls up to {end}, but {doubt}")


def _arrival(curve: Curve, shares: Shares, capacity: CapacityGrowth, allowance: float) -> tuple[float, float] | None:
    """Both ends of a floor. A model that grows must have been flat, since the bend of a curve may be only a pause."""
    is_near = {
        CapacityGrowth.FIXED: shares.low >= 0.4,
        CapacityGrowth.UNKNOWN: shares.low >= 0.5 and shares.likely >= 0.85,  # 1/ln n looks like a share of one half
    }
    if is_near.get(capacity) and shares.high < 1.5:
        # The model is only a model, so its lower end is taken twice as far down.
        return shares.level * min(shares.low, 0.98) ** 2, shares.level * shares.high
    return flat_floor(curve, allowance)


def _ragged_ceiling(curve: Curve, allowance: float, *, is_sparse: bool = True) -> float:
    """An upper bound on the mean over the last two sizes. A sparse one allows for replicates too rare to be seen."""
    tail = curve.last(2)
    values = tail.excess[tail.present]
    tail_probability = 0.05 * allowance
    bound = values.mean() + curve.quantile(1 - tail_probability) * values.std(ddof=1) / math.sqrt(len(values))
    unseen = -values.max() * math.log(tail_probability) / len(values)
    return float(bound + unseen if is_sparse else bound)


def _has_plunged(upper: Curve, ceiling: float) -> bool:
    """Whether the last two sizes are far below the start of the upper half, and still below the two before them."""
    return bool(STEEP * ceiling < upper.means[0] and ceiling < upper.means[-4:-2].mean())


def _ragged(curve: Curve, upper: Curve, allowance: float, why: str, needs: Need) -> Reading:
    last, end = float(curve.means[-1]), f"n = {size(int(curve.n[-1]))}"
    nonzero = (curve.excess != 0).sum(axis=0)
    first_zero = int(np.flatnonzero(np.r_[True, nonzero])[-1])
    by_zeros = math.inf
    if zeros := float(curve.counts[first_zero:].sum()):
        # So many zeros leave room for a small share of replicates that are as bad as the last ones seen.
        worst = float(curve.excess[:, first_zero - 1].max()) if first_zero else 1.0
        by_zeros = worst * (1 - (0.05 * allowance) ** (1 / zeros))
        by_chance = (1 - zeros / curve.counts.sum()) ** nonzero.sum() if first_zero else 0.0
        if len(curve.n) - first_zero >= 2 and by_chance <= 0.05 * allowance:
            why = f"all {zeros:.0f} replicates from n = {size(int(curve.n[first_zero]))} to {end} are zero"
            return Reading(Bracket(0.0, by_zeros, Basis.CURVE, why, True), Trend.FALLING, needs, last)
    high = _ragged_ceiling(upper, allowance) or by_zeros
    if _has_plunged(upper, high):
        why = f"the mean falls steeply up to {end}"
        return Reading(Bracket(0.0, high, Basis.CURVE, why, True), Trend.FALLING, needs, last)
    has_fallen = STEEP * high < curve.means.max()
    return Reading(
        Bracket(0.0, high, Basis.CURVE, f"{why}, in a curve up to {end}"),
        Trend.FALLING if has_fallen else Trend.UNCLEAR,
        needs,
        last,
    )
