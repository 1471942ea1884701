"""Exact line searches."""

import math
from collections.abc import Callable

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.compiled import kernel, summing_kernel


def line_minimum(descent: Callable[[float], float]) -> float:
    """Where a convex function on a ≥ 0 stops falling, given a function with the sign of minus its slope."""
    from scipy.optimize import brentq  # a third of a second, which AdaBoost's workers need not pay

    low, high = 0.0, 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        if not descent(low) > 0:
            return 0.0
        while descent(high) > 0:
            if high > 1e30:
                return math.inf
            low, high = high, 4 * high
        # Where the function is flat or has overflowed, the first such point is the one to close in on.
        while not -math.inf < descent(high) < 0 and high - low > 1e-13 * high:
            middle = (low + high) / 2
            low, high = (middle, high) if descent(middle) > 0 else (low, middle)
        if not descent(high) < 0:
            return high
        return float(brentq(descent, low, high, xtol=1e-14 * high, rtol=1e-13))


@summing_kernel
def sides(direction: Floats, weights: Floats) -> tuple[float, float, bool]:
    """The weight where the direction is positive and where it is negative, and whether it is ±1 throughout."""
    right = wrong = stray = 0.0
    for i in range(len(weights)):
        right, wrong = right + weights[i] * (direction[i] > 0), wrong + weights[i] * (direction[i] < 0)
        stray += abs(abs(direction[i]) - 1)
    return right, wrong, stray == 0


@summing_kernel
def logistic_step(margin: Floats, direction: Floats, mass: Floats, weights: Floats) -> float:
    """The logistic line search by Newton's method; NaN unless the direction is ±1 and a short step settles it.

    The weights already hold each point's p = 1/(1 + exp(2·margin)), and a step multiplies its odds, so no
    point needs another exponential.
    """
    heaviest = np.argmax(weights)
    if not margin[heaviest] < 100:
        return math.nan
    scale, step = mass[heaviest] / weights[heaviest] / (1 + math.exp(2 * margin[heaviest])), 0.0
    for _ in range(8):
        even, odd = math.cosh(2 * step), math.sinh(2 * step)
        slope = curvature = stray = 0.0
        for i in range(len(mass)):
            share = scale * weights[i]  # mass·p
            p = share / (share + (mass[i] - share) * (even + odd * direction[i]))
            slope, curvature = slope + mass[i] * p * direction[i], curvature + mass[i] * p * (1 - p)
            stray += abs(abs(direction[i]) - 1)
        change = slope / (2 * curvature)
        step += change
        if stray or not 0 <= step < 2:
            break
        if abs(change) < 1e-6:  # the next change is about its square
            return step
    return math.nan


@kernel
def logistic_weights(margin: Floats) -> Floats:
    """1/(1 + exp(2·margin)), scaled up where every margin is positive."""
    shift = max(margin.min(), 0.0)
    weights: Floats = 1 / (math.exp(-2 * shift) + np.exp(np.minimum(2 * (margin - shift), 600.0)))
    return weights
