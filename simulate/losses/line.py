"""Exact line searches."""

import math
from collections.abc import Callable

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.compiled import kernel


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


@kernel
def logistic_step(odds: Floats, direction: Floats, mass: Floats) -> float:
    """The logistic line search along a ±1 direction by Newton's method, or NaN if that does not settle.

    `odds` holds exp(2·margin), so a step multiplies it and no point needs another exponential.
    """
    step = 0.0
    for _ in range(12):
        up, down = math.exp(2 * step), math.exp(-2 * step)
        slope = curvature = 0.0
        for i in range(len(odds)):
            p = 1 / (1 + odds[i] * (up if direction[i] > 0 else down))
            slope += mass[i] * p * direction[i]
            curvature += mass[i] * p * (1 - p)
        change = slope / (2 * curvature)
        if not abs(change) < 1:
            break
        step += change
        if abs(change) < 1e-7:  # the next change is under its square
            return step
    return math.nan
