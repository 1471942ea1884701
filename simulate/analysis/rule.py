"""The verdict, which is read off an interval. docs/reference/limits.md states the rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from simulate.analysis.curve import Curve
from simulate.analysis.floor import is_power_law
from simulate.analysis.reading import Need, Reading, Trend, read
from simulate.core.arguments import checks_types
from simulate.core.arrays import floats
from simulate.core.errors import require
from simulate.core.numerals import interval_in_words
from simulate.methods.base import CapacityGrowth
from simulate.theory.limit_interval import Basis, LimitInterval, joined

NEGLIGIBLE, NEGLIGIBLE_SHARE = 1e-4, 1e-3
"""An upper end is negligible if it is under the first, and under this share of the best constant rule's excess."""


class Verdict(StrEnum):
    CONVERGING = "converging"
    PLATEAU = "plateau"
    DIVERGING = "diverging"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Judgement:
    """The verdict on a curve.

    Attributes
    ----------
    verdict, reason : converging, plateau, diverging or inconclusive, and why.
    floor_low, floor_high : the interval on the limit. It is NaN for a diverging curve, or with too little data.
    n_min, n_max, n_far : the range of the sweep, and the largest size of any large-n runs.
    rate, rate_low, rate_high : minus the slope on log scales over the upper half of the sweep, with a 95% interval.
    power_law : whether a power law fits those sizes. If not, the slope is no rate, and those three are NaN.
    basis : `curve`, `phi_risk`, `brier` or `limit`.
    limit, limit_error : the computed excess at n = ∞.
    held_back_by : `rounds` or `sample`, for a growing t.
    needs : what an inconclusive curve lacks.
    farthest_mean, farthest_se : the mean at the largest n, of the large-n runs if there are any, and its error.
    """

    verdict: str
    reason: str
    n_min: int
    n_max: int
    rate: float = math.nan
    rate_low: float = math.nan
    rate_high: float = math.nan
    floor_high: float = math.nan
    power_law: bool = False
    basis: str = Basis.CURVE.value
    limit: float = math.nan
    limit_error: float = math.nan
    held_back_by: str = ""
    needs: str = ""
    floor_low: float = math.nan
    n_far: float = math.nan
    farthest_mean: float = math.nan
    farthest_se: float = math.nan


def _verdict(interval: LimitInterval, farthest: float, reading: Reading, constant: float, has_limit: bool) -> Verdict:
    """The rule."""
    if interval.low > 0:
        return Verdict.PLATEAU
    if _rules_out_half(interval, farthest) and not (constant > 0 and interval.high >= constant / 2):
        return Verdict.CONVERGING
    if _is_negligible(interval, reading, constant):
        return Verdict.CONVERGING
    if reading.trend is Trend.RISING and not has_limit:
        return Verdict.DIVERGING
    return Verdict.INCONCLUSIVE


def _rules_out_half(interval: LimitInterval, farthest: float) -> bool:
    return interval.is_zero or (interval.high < farthest / 2 and not interval.suspected)


def _is_negligible(interval: LimitInterval, reading: Reading, constant: float) -> bool:
    is_small = interval.high < NEGLIGIBLE and interval.high < NEGLIGIBLE_SHARE * constant
    return is_small and reading.trend is Trend.FALLING


def decided(
    sweep: Curve,
    curve: Curve,
    reading: Reading,
    intervals: Sequence[LimitInterval],
    constant: float = math.nan,
    worst: float = math.inf,
) -> Judgement:
    """From every limit method's interval. `curve` is the sweep with its large-n runs, `constant` the best constant
    rule's excess, and `worst` the most that is possible.
    """
    interval, farthest = joined(intervals), float(curve.means[-1])
    verdict = _verdict(interval, farthest, reading, constant, any(each.basis is Basis.LIMIT for each in intervals))
    found = Judgement(verdict.value, interval.why, int(sweep.n[0]), int(sweep.n[-1]), basis=interval.basis.value)
    found = replace(found, farthest_mean=farthest, farthest_se=float(curve.errors[-1]))
    if curve.n[-1] > sweep.n[-1]:
        found = replace(found, n_far=float(curve.n[-1]))
    if verdict is Verdict.INCONCLUSIVE:
        found = _undecided(found, interval, reading, constant)
    if verdict is Verdict.CONVERGING and not _rules_out_half(interval, farthest):
        why = f"{reading.interval.why}. That bound is negligible: always guessing one class leaves {constant:.2g}"
        found = replace(found, reason=why)
    if verdict is not Verdict.DIVERGING and (reading.is_judged or interval.high < math.inf):
        found = replace(found, floor_low=interval.low, floor_high=min(interval.high, worst))
        if interval.low > 0 or interval.high < worst:
            ends = interval_in_words(found.floor_low, found.floor_high)
            found = replace(found, reason=f"the limit is {ends}: {found.reason}")
    if not reading.is_judged:
        return found
    return _with_rate(found, sweep.upper_half)


def _undecided(found: Judgement, interval: LimitInterval, reading: Reading, constant: float) -> Judgement:
    """With what was seen, and what is lacking."""
    seen = reading.interval.why
    if not reading.is_judged:
        return replace(found, reason=seen, basis=Basis.CURVE.value, needs=reading.needs.value)
    why = interval.why if seen in interval.why else f"{seen}, and {interval.why}"
    if _rules_out_half(interval, found.farthest_mean):
        why = f"{why}, but a constant rule's excess is only {constant:.2g}"
    elif reading.trend is Trend.FALLING and why == seen and not interval.suspected:
        why = f"{why}, but a limit of half that is not ruled out"
    is_limits_doubt = interval.suspected > 0 and interval.basis is Basis.LIMIT
    return replace(found, reason=why, needs=(Need.LIMIT if is_limits_doubt else reading.needs).value)


def _with_rate(found: Judgement, upper: Curve) -> Judgement:
    """A slope is a rate only where a power law fits."""
    if not (upper.is_regular.all() and is_power_law(upper)):
        return found
    rate, low, high = upper.rate()
    return replace(found, rate=rate, rate_low=low, rate_high=high, power_law=True)


@checks_types
def judge(n: ArrayLike, excess: ArrayLike, present: ArrayLike | None = None, *, looks: int = 1) -> Judgement:
    """The verdict on one curve, from its numbers alone.

    Parameters
    ----------
    n : the sample sizes.
    excess : indexed by replicate, then by size.
    present : marks the entries that exist, where the counts are unequal.
    looks : which look at a growing data set this is. The k-th is allowed 1/k² of the first one's errors.
    """
    sizes, values = floats(n), floats(excess)
    valid = sizes.ndim == 1 and sizes.size and (sizes > 0).all() and np.isfinite(sizes).all()
    require(valid and len(set(sizes)) == len(sizes), "n", "a list of distinct positive sizes", n)
    valid = values.ndim == 2 and values.shape[1] == len(sizes)
    require(valid, "excess", f"of shape (replicates, {len(sizes)})", values.shape)
    mask = np.ones(values.shape, bool) if present is None else np.asarray(present, bool)
    require(mask.shape == values.shape, "present", f"of shape {values.shape}", mask.shape)
    order = np.argsort(sizes)
    curve = Curve(sizes[order], np.where(mask, values, 0.0)[:, order], mask[:, order])
    reading = read(curve, curve, CapacityGrowth.UNKNOWN, 1 / looks**2)
    return decided(curve, curve, reading, [reading.interval])
