"""The verdict on one curve. docs/verdicts.md states the rule and measures how often it is right."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from simulate.analysis.curve import Curve
from simulate.analysis.floor import floor_test, is_power_law
from simulate.core.arrays import Bools, Floats, floats
from simulate.core.errors import require

MIN_REPLICATES, MIN_SIZES, MIN_SPAN = 10, 6, 30
FLAT = 0.05


class Verdict(StrEnum):
    CONVERGING = "converging"
    PLATEAU = "plateau"
    DIVERGING = "diverging"
    INCONCLUSIVE = "inconclusive"


class Basis(StrEnum):
    """What a verdict rests on."""

    CURVE = "curve"
    PHI_RISK = "phi_risk"
    LIMIT = "limit"


class Need(StrEnum):
    """What an inconclusive curve lacks."""

    MINIMUM = "the least data"
    REPLICATES = "replicates"
    SIZES = "larger n"
    EITHER = "replicates or larger n"
    LIMIT = "a sharper limit"
    REPAIR = "repair"
    """Tasks failed or gave values that are not finite, which more of them cannot mend."""


@dataclass(frozen=True)
class Judgement:
    """The verdict on a curve.

    Attributes
    ----------
    verdict, reason : converging, plateau, diverging or inconclusive, and why.
    n_min, n_max : the range that it is about.
    rate, rate_low, rate_high : minus the slope on log scales, with a 95% interval.
    power_law : whether a power law fits the sizes that the rate is from. If not, the slope is no rate.
    floor_high : an upper bound on the limit: at 95% under the model c + A·n^−b, or from a computed limit.
    basis : `curve`, `phi_risk` or `limit`.
    limit, limit_error : the computed 0-1 excess at n = ∞.
    held_back_by : `rounds` or `sample`, for a growing t.
    needs : what an inconclusive curve lacks.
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


def undecided(reason: str, needs: Need, n_min: int, n_max: int) -> Judgement:
    return Judgement(Verdict.INCONCLUSIVE.value, reason, n_min, n_max, needs=needs.value)


def judge(n: ArrayLike, excess: ArrayLike, present: ArrayLike | None = None, *, looks: int = 1) -> Judgement:
    """The verdict on one curve.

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
    require(
        values.ndim == 2 and values.shape[1] == len(sizes),
        "excess",
        f"of shape (replicates, {len(sizes)})",
        values.shape,
    )
    mask = np.ones(values.shape, bool) if present is None else np.asarray(present, bool)
    require(mask.shape == values.shape, "present", f"of shape {values.shape}", mask.shape)
    order = np.argsort(sizes)
    sizes, values, mask = sizes[order], np.where(mask, values, 0.0)[:, order], mask[:, order]
    open_verdict = partial(undecided, n_min=int(sizes[0]), n_max=int(sizes[-1]))

    if problem := _too_little(sizes, values, mask):
        return open_verdict(*problem)
    if not values[:, -2:].any():
        reason = "every replicate is exactly zero at the last two sizes"
        return Judgement(Verdict.CONVERGING.value, reason, int(sizes[0]), int(sizes[-1]), floor_high=0.0)
    curve = Curve(sizes, values, mask)
    upper = curve.last(len(sizes) // 2 + 1)
    if problem := _too_irregular(upper):
        return open_verdict(*problem)
    outcome, reason, floor_high = _decide(curve, upper, 1 / looks**2)
    rate, low, high = upper.rate()
    found = open_verdict(reason, outcome) if isinstance(outcome, Need) else Judgement(outcome.value, reason, 0, 0)
    return replace(
        found,
        n_min=int(sizes[0]),
        n_max=int(sizes[-1]),
        rate=rate,
        rate_low=low,
        rate_high=high,
        floor_high=floor_high,
        power_law=is_power_law(upper),
    )


def _too_little(n: Floats, values: Floats, present: Bools) -> tuple[str, Need] | None:
    if not np.isfinite(values).all():
        return f"some values are not finite, first at n = {n[~np.isfinite(values).all(axis=0)][0]:.0f}", Need.REPAIR
    if present.sum(axis=0).min() < MIN_REPLICATES:
        return f"needs {MIN_REPLICATES} replicates at every size, and has {present.sum(axis=0).min()}", Need.MINIMUM
    if len(n) < MIN_SIZES:
        return f"needs {MIN_SIZES} sizes, and has {len(n)}", Need.MINIMUM
    if n[-1] < MIN_SPAN * n[0]:
        return f"needs sizes that span a factor of {MIN_SPAN}, and they span {n[-1] / n[0]:.3g}", Need.MINIMUM
    return None


def _too_irregular(curve: Curve) -> tuple[str, Need] | None:
    nonzero = (curve.excess != 0).sum(axis=0)
    if (curve.excess < 0).any() and (curve.means <= 0).any():
        return (
            f"the mean is not positive at n = {curve.n[curve.means <= 0][0]:.0f}. A true excess is never negative, "
            "so test-set noise exceeds it: use a larger test set, or integrate against η"
        ), Need.REPAIR
    if (sparse := 2 * nonzero < curve.counts).any():
        return f"most replicates are zero at n = {curve.n[sparse][0]:.0f}: extend n until all are", Need.SIZES
    if (dominated := curve.excess.max(axis=0) > curve.means * curve.counts / 2).any():
        reason = (
            f"one replicate is over half the sum at n = {curve.n[dominated][0]:.0f}: the mean needs more replicates"
        )
        return reason, Need.REPLICATES
    return None


def _decide(curve: Curve, upper: Curve, allowance: float) -> tuple[Verdict | Need, str, float]:
    """The verdict or what it needs, the reason, and the bound on the limit. Each test errs `allowance` as often."""
    rate, low, high = upper.rate(0.025 * allowance)
    if high < -FLAT:
        return Verdict.DIVERGING, "the mean rises with n", math.nan
    if low > -2 * FLAT and high < 2 * FLAT and abs(rate) < FLAT:
        # A tolerance, since a test of significance would fail more often with more data.
        _, recent_low, recent_high = curve.last(3).rate()
        if recent_low <= FLAT and recent_high >= -FLAT:
            return Verdict.PLATEAU, f"the mean stays near {curve.last(3).means.mean():.3g}", math.nan
        return Need.SIZES, "flat on the whole, but moving over the last three sizes: add larger n", math.nan
    if low <= FLAT:
        return Need.EITHER, "neither clearly flat nor clearly falling: add replicates or larger n", math.nan
    positive = len(curve.n) - int(np.flatnonzero(np.r_[True, curve.means <= 0])[-1])
    ruled_out, floor_high = floor_test(curve.last(positive), len(upper.n), allowance)
    if ruled_out:
        return Verdict.CONVERGING, f"the mean falls, to a limit of at most {floor_high:.2g}", floor_high
    reason = f"falling, but its limit could be as high as {floor_high:.2g}: add replicates or larger n"
    return Need.EITHER, reason, floor_high
