"""Whether a curve has been seen to arrive at a floor, and between which heights that floor then lies.

A flat stretch alone shows nothing, since a slow enough fall is flat too. So each test assumes that whatever part of the
mean will go, goes at least at some *slowest rate*, and asks how much of the mean must then stay.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from simulate.analysis.curve import Curve
from simulate.analysis.floor import LACK_OF_FIT, covariance
from simulate.core.arrays import Floats
from simulate.design.sweep import MIN_SPAN

LOWER, UPPER = 0.005, 0.025
"""How often each end may be wrong."""
PARAMETRIC = 0.25
"""The slowest rate for a model of bounded size. Even a cut's position converges like n^−⅓."""
SHARES = np.r_[np.linspace(0, 1.2, 241), np.linspace(1.22, 3, 90)]


class Shares(NamedTuple):
    """The floor as a share of `level`, the fitted last mean. `likely` is the highest that fits well."""

    low: float
    likely: float
    high: float
    level: float


def slowest_rate(n: Floats) -> float:
    """For a model that may grow with n: somewhat under the rate of 1/ln n, at which ⌈ln n⌉ neighbours fall."""
    return 0.6 / max(float(np.log(n).mean()), 2.0)


def floor_shares(curve: Curve, slowest: float, allowance: float) -> Shares:
    """Likelihood-ratio bounds under mean = c + A·n^−b with b ≥ `slowest`, where A may be negative.

    Where the model does not fit, the smallest sizes are dropped, down to four, and errors are widened by the misfit.
    """
    x, y = np.log(curve.n[-1] / curve.n), np.log(curve.means)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance(curve))).T
    one = whiten.sum(axis=0)
    rates = np.geomspace(slowest, 3, 60)[:, None]
    shapes = SHARES[:, None, None] + (1 - SHARES[:, None, None]) * np.exp(np.minimum(rates * x, 300))
    residuals = (y - np.log(np.maximum(shapes, 1e-100))) @ whiten
    levels = residuals @ one / (one @ one)
    misfits = ((residuals - levels[..., None] * one) ** 2).sum(axis=2)
    least, freedom = float(misfits.min()), max(len(x) - 3, 1)
    if len(x) > 4 and least > chdtri(freedom, LACK_OF_FIT):
        return floor_shares(curve.last(len(x) - 1), slowest, allowance)
    evidence = np.sqrt((misfits.min(axis=1) - least) / max(least / freedom, 1.0))
    step = SHARES[1]
    low = SHARES[evidence <= curve.quantile(1 - LOWER * allowance)][0] - step
    level = math.exp(levels.flat[misfits.argmin()])
    # A higher floor fits best with a higher last mean, which raises the floor further.
    top = int(np.flatnonzero(evidence <= curve.quantile(1 - UPPER * allowance))[-1])
    high = (SHARES[top] + step) * max(math.exp(levels[top, misfits[top].argmin()]) / level, 1.0)
    return Shares(max(low, 0.0), SHARES[evidence <= 1][-1], high if top < len(SHARES) - 1 else math.inf, level)


def _slope(curve: Curve) -> tuple[float, float, float]:
    """By generalised least squares: the rate, its standard error, and the fitted last mean."""
    whiten = np.linalg.inv(np.linalg.cholesky(covariance(curve)))
    design = whiten @ np.column_stack([np.ones(len(curve.n)), np.log(curve.n[-1] / curve.n)])
    target = whiten @ np.log(curve.means)
    (level, rate), *_ = np.linalg.lstsq(design, target, rcond=None)
    misfit = float(((target - design @ [level, rate]) ** 2).sum()) / max(len(target) - 2, 1)
    variance = np.linalg.inv(design.T @ design)[1, 1] * max(misfit, 1.0)
    return float(rate), math.sqrt(variance), math.exp(level)


def flat_floor(curve: Curve, allowance: float) -> tuple[float, float] | None:
    """The two ends, if the curve has been flat over a factor of MIN_SPAN, and is not setting off again."""
    recent, recent_error, _ = _slope(curve.last(3))
    for sizes in range(4, len(curve.n) + 1):
        window = curve.last(sizes)
        if window.n[-1] < MIN_SPAN * window.n[0]:
            continue
        rate, error, level = _slope(window)
        slowest = slowest_rate(window.n)
        fall = rate + window.quantile(1 - LOWER * allowance) * error
        rise = window.quantile(1 - UPPER * allowance) * error - rate
        if max(fall, rise) < slowest and abs(recent) - 2 * recent_error < slowest / 2:
            noise = math.exp(window.quantile(1 - UPPER * allowance) * error * math.log(window.n[-1] / window.n[0]))
            return level * (1 - max(fall, 0) / slowest) / noise, level * (1 + max(rise, 0) / slowest) * noise
    return None
