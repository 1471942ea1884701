"""The verdict on one curve. docs/verdicts.md states the rule and measures how often it is right."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from simulate.analysis.curve import Curve
from simulate.analysis.floor import floor_test
from simulate.core.arrays import Bools, Floats, floats
from simulate.core.errors import require

MIN_REPLICATES, MIN_SIZES, MIN_SPAN = 10, 6, 30
FLAT = 0.05


@dataclass(frozen=True)
class Judgement:
    """`verdict` is converging, plateau, diverging or inconclusive, on the range n_min to n_max.

    The excess falls like n^−rate, with a 95% interval. `floor_high` is a 95% upper bound on the limit of a
    converging curve, under the model c + A·n^−b.
    """

    verdict: str
    reason: str
    n_min: int
    n_max: int
    rate: float = math.nan
    rate_low: float = math.nan
    rate_high: float = math.nan
    floor_high: float = math.nan


def judge(n: ArrayLike, excess: ArrayLike, present: ArrayLike | None = None) -> Judgement:
    """Judge excess[replicate, size] against the sizes n. With unequal counts, `present` marks what exists."""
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
    undecided = partial(Judgement, "inconclusive", n_min=int(sizes[0]), n_max=int(sizes[-1]))

    if problem := _too_little(sizes, values, mask):
        return undecided(problem)
    if not values[:, -2:].any():
        return replace(
            undecided("every replicate is exactly zero at the last two sizes"), verdict="converging", floor_high=0.0
        )
    curve, upper = Curve(sizes, values, mask), len(sizes) // 2 + 1
    if problem := _too_irregular(curve.last(upper)):
        return undecided(problem)
    rate, low, high = curve.last(upper).rate()
    verdict, reason, floor_high = _decide(curve, upper, rate, low, high)
    return Judgement(verdict, reason, int(sizes[0]), int(sizes[-1]), rate, low, high, floor_high)


def _too_little(n: Floats, values: Floats, present: Bools) -> str:
    if not np.isfinite(values).all():
        return f"some values are not finite, first at n = {n[~np.isfinite(values).all(axis=0)][0]:.0f}"
    if present.sum(axis=0).min() < MIN_REPLICATES:
        return f"needs {MIN_REPLICATES} replicates at every size, and has {present.sum(axis=0).min()}"
    if len(n) < MIN_SIZES:
        return f"needs {MIN_SIZES} sizes, and has {len(n)}"
    if n[-1] < MIN_SPAN * n[0]:
        return f"needs sizes that span a factor of {MIN_SPAN}, and they span {n[-1] / n[0]:.3g}"
    return ""


def _too_irregular(curve: Curve) -> str:
    nonzero, total = (curve.excess != 0).sum(axis=0), curve.means * curve.counts
    if (curve.excess < 0).any() and (curve.means <= 0).any():
        return (
            f"the mean is not positive at n = {curve.n[curve.means <= 0][0]:.0f}. A true excess is never negative, "
            "so test-set noise exceeds it: use a larger test set, or integrate against η"
        )
    if (2 * nonzero < curve.counts).any():
        return f"most replicates are zero at n = {curve.n[2 * nonzero < curve.counts][0]:.0f}: extend n until all are"
    if (dominated := curve.excess.max(axis=0) > total / 2).any():
        return f"one replicate is over half the sum at n = {curve.n[dominated][0]:.0f}: the mean needs more replicates"
    return ""


def _decide(curve: Curve, upper: int, rate: float, low: float, high: float) -> tuple[str, str, float]:
    if high < -FLAT:
        return "diverging", "the mean rises with n", math.nan
    if low > -2 * FLAT and high < 2 * FLAT and abs(rate) < FLAT:
        # A tolerance, since a test of significance would fail more often with more data.
        _, recent_low, recent_high = curve.last(3).rate()
        if recent_low <= FLAT and recent_high >= -FLAT:
            return "plateau", f"the mean stays near {curve.last(3).means.mean():.3g}", math.nan
        return ("inconclusive", "flat on the whole, but moving over the last three sizes: add larger n", math.nan)
    if low <= FLAT:
        return ("inconclusive", "neither clearly flat nor clearly falling: add replicates or larger n", math.nan)
    positive = len(curve.n) - int(np.flatnonzero(np.r_[True, curve.means <= 0])[-1])
    ruled_out, floor_high = floor_test(curve.last(positive), upper)
    if ruled_out:
        return "converging", f"the mean falls, to a limit of at most {floor_high:.2g}", floor_high
    return (
        "inconclusive",
        f"falling, but its limit could be as high as {floor_high:.2g}: add replicates or larger n",
        floor_high,
    )
