"""The verdict, which is read off a bracket. docs/verdicts.md states the rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from simulate.analysis.curve import Curve
from simulate.analysis.floor import is_power_law
from simulate.analysis.reading import Need, Reading, Trend, read
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.core.numerals import bracket_in_words
from simulate.methods.base import CapacityGrowth
from simulate.theory.bracket import Basis, Bracket, joined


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
    floor_low, floor_high : the bracket on the limit. It is NaN for a diverging curve, or with too little data.
    n_min, n_max, n_far : the range of the sweep, and the largest size of any far samples.
    rate, rate_low, rate_high : minus the slope on log scales, with a 95% interval.
    power_law : whether a power law fits the sizes that the rate is from. If not, the slope is no rate.
    basis : `curve`, `phi_risk`, `brier` or `limit`.
    limit, limit_error : the computed excess at n = ∞.
    held_back_by : `rounds` or `sample`, for a growing t.
    needs : what an inconclusive curve lacks.
    farthest_mean, farthest_se : the mean at the largest n, of the far samples if there are any, and its error.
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


def _verdict(bracket: Bracket, reading: Reading, constant: float, has_limit: bool) -> Verdict:
    """The rule."""
    if bracket.low > 0:
        return Verdict.PLATEAU
    if bracket.rules_out_half and not (constant > 0 and bracket.high >= constant / 2):
        return Verdict.CONVERGING
    if reading.trend is Trend.RISING and not has_limit:
        return Verdict.DIVERGING
    return Verdict.INCONCLUSIVE


def decided(
    sweep: Curve, reading: Reading, brackets: Sequence[Bracket], constant: float = math.nan, worst: float = math.inf
) -> Judgement:
    """From every instrument's bracket. `constant` is the best constant rule's excess, and `worst` the most possible."""
    bracket = joined(brackets)
    has_limit = any(each.basis is Basis.LIMIT for each in brackets)
    verdict = _verdict(bracket, reading, constant, has_limit)
    found = Judgement(verdict.value, bracket.why, int(sweep.n[0]), int(sweep.n[-1]), basis=bracket.basis.value)
    found = with_farthest(found, sweep.excess[sweep.present[:, -1], -1])
    if verdict is Verdict.INCONCLUSIVE:
        is_limits_doubt = bracket.suspected > 0 and reading.is_judged
        found = replace(found, needs=(Need.LIMIT if is_limits_doubt else reading.needs).value)
        if not reading.is_judged:
            found = replace(found, reason=reading.bracket.why, basis=Basis.CURVE.value)
        elif bracket.rules_out_half:
            found = replace(found, reason=f"{bracket.why}, but a constant rule's excess is only {constant:.2g}")
    if verdict is not Verdict.DIVERGING and (reading.is_judged or bracket.high < math.inf):
        low, high = bracket.low, min(bracket.high, worst)
        found = replace(found, floor_low=low, floor_high=high)
        if high < math.inf:
            found = replace(found, reason=f"the limit is {bracket_in_words(low, high)}: {found.reason}")
    return _with_rate(found, sweep) if reading.is_judged else found


def with_farthest(found: Judgement, values: Floats) -> Judgement:
    """From the replicates at the largest n."""
    with np.errstate(over="ignore", invalid="ignore"):
        error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
        return replace(found, farthest_mean=float(values.mean()), farthest_se=float(error))


def _with_rate(found: Judgement, sweep: Curve) -> Judgement:
    upper = sweep.last(len(sweep.n) // 2 + 1)
    if not ((upper.means > 0).all() and (2 * (upper.excess != 0).sum(axis=0) >= upper.counts).all()):
        return found
    rate, low, high = upper.rate()
    return replace(found, rate=rate, rate_low=low, rate_high=high, power_law=is_power_law(upper))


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
    reading = read(curve, None, CapacityGrowth.UNKNOWN, 1 / looks**2)
    return decided(curve, reading, [reading.bracket])
