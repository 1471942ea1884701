"""What the values of φ show of its shape: convexity, kinks and calibration."""

import numpy as np

from simulate.core.arrays import Floats
from simulate.losses.search import Phi


def is_convex(phi: Phi, margins: Floats) -> bool:
    """Whether no value lies above the chord of its neighbours, by more than rounding, at any of four scales."""
    with np.errstate(over="ignore"):
        values = phi(margins)
    margins, values = margins[values < 1e150], values[values < 1e150]
    for stride in (1, 16, 256, 4096):
        a, v = margins[::stride], values[::stride]
        share = (a[1:-1] - a[:-2]) / (a[2:] - a[:-2])
        chord = (1 - share) * v[:-2] + share * v[2:]
        # A formula such as √(1+a²) − a cancels terms of the size of a, and keeps their rounding error.
        rounding = 1e-12 * (np.abs(chord) + float(phi(np.zeros(1))[0])) + 1e-15 * np.abs(a[1:-1])
        if (v[1:-1] > chord + rounding).any():
            return False
    return True


def has_kink(phi: Phi, limit: float) -> bool:
    """Whether φ′ jumps in [−limit, limit]: the change of slope across a point then stays as the step shrinks."""

    def bend(at: Floats, step: float) -> Floats:
        return np.nan_to_num(np.abs(phi(at - step) - 2 * phi(at) + phi(at + step)) / step)

    centre, step = np.linspace(-limit, limit, 4097), limit / 2048
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(12):  # each point closes in on the sharpest bend near it
            step /= 2
            tried = centre + step * np.arange(-2, 3)[:, None]
            centre = np.take_along_axis(tried, bend(tried, step).argmax(axis=0)[None], axis=0)[0]
        rounding = 1e-13 * (1 + np.abs(phi(centre))) / step
        return bool((bend(centre, step) > np.maximum(rounding, bend(centre, 1024 * step) / 4)).any())


def convex_is_calibrated(phi: Phi) -> bool | None:
    """A convex φ is calibrated exactly when it is differentiable at 0 with φ′(0) < 0."""
    at_zero = float(phi(np.zeros(1))[0])
    h = np.array([1e-4, 1e-6])
    left, right = (at_zero - phi(-h)) / h, (phi(h) - at_zero) / h
    rounding = 1e-15 * at_zero / h[1]
    bend = right - left
    if right[0] >= 0 and at_zero == 0:
        return False
    if left[1] > rounding or (bend[1] > 100 * rounding and bend[1] > 0.9 * bend[0]):
        return False
    if right[1] < -100 * rounding and bend[1] <= max(bend[0] / 5, 10 * rounding):
        return True
    if (phi(np.geomspace(1e-6, 1e6, 13)) >= at_zero).all():
        return False
    return None
