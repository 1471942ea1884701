"""A picture of a classifier in the plane."""

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.distributions import Distribution

PIXELS = 192


def pixels(P: Distribution, count: int = PIXELS) -> tuple[Floats, Floats, Floats]:
    """The edges of a square grid over the bulk of P along each axis, and its centres, with x₁ running fastest."""
    spread = P.rows(P.test_points(2**13, np.random.default_rng(0)))
    low, high = np.quantile(spread, [0.002, 0.998], axis=0)
    reach = 0.05 * (high - low)
    low, high = np.maximum(low - reach, spread.min(axis=0)), np.minimum(high + reach, spread.max(axis=0))
    across, up = (floats(np.linspace(a, b, count + 1)) for a, b in zip(low, high, strict=True))
    centres = np.meshgrid(*((side[1:] + side[:-1]) / 2 for side in (across, up)))
    return across, up, np.column_stack([centre.ravel() for centre in centres])
