"""Exact risks of axis-aligned scores: on the grid of their thresholds, or by factorisation."""

import math
from collections.abc import Sequence

import numpy as np

from simulate.core.arrays import Floats, weighted
from simulate.core.score import Additive, AxisAligned
from simulate.distributions import Distribution
from simulate.distributions.products import Product
from simulate.losses import Loss

MAX_CELLS = 2**27
STRIP = 2**16


def _edges(cuts: Floats) -> Floats:
    return np.concatenate([[-np.inf], cuts, [np.inf]])


def grid_risks(P: Distribution, score: AxisAligned, loss: Loss | None, clip: float, max_cells: int) -> Floats | None:
    """R(f), R_φ(f) and R_φ of f clipped; None if P has no box masses or the grid is too large."""
    edges = [_edges(score.cuts(axis)) for axis in range(P.d)]
    if math.prod(len(side) - 1 for side in edges) > max_cells:
        return None
    rows = max(STRIP // math.prod(len(side) - 1 for side in edges[1:]), 1)
    totals = np.zeros(3)
    for first in range(0, len(edges[0]) - 1, rows):
        strip = [edges[0][first : first + rows + 1], *edges[1:]]
        masses = P.box_masses(strip)
        if masses is None:
            return None
        (positive, negative), f = masses, score.on_grid(strip)
        totals[0] += np.where(f > 0, negative, positive).sum()
        if loss is not None:
            for k, g in ((1, f), (2, np.clip(f, -clip, clip))):
                with np.errstate(over="ignore"):
                    totals[k] += weighted(positive, loss(g)).sum() + weighted(negative, loss(-g)).sum()
    return totals


def factorised_risk(products: Sequence[Product], score: Additive) -> float:
    """E exp(−Y f(X)): under a product law it is a product of one sum per coordinate, taken here in logs."""
    terms = []
    for product in products:
        pieces = [
            (factor.log_masses(_edges(score.cuts(axis))), score.term(axis).values)
            for axis, factor in enumerate(product.factors)
        ]
        for y, weight in ((1, product.positive), (-1, product.negative)):
            if weight > 0:
                terms.append(math.log(weight) + sum(np.logaddexp.reduce(m - y * g) for m, g in pieces))
    with np.errstate(over="ignore"):
        return float(np.exp(np.logaddexp.reduce(terms)))
