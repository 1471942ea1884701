"""Exact risks of axis-aligned scores: on the grid of their thresholds, or by factorisation."""

import math
from collections.abc import Iterator, Sequence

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


def has_grid(P: Distribution, score: object, max_cells: int) -> bool:
    """Whether the score is constant on the cells of a grid that is not too large, and whose masses are known."""
    if P.d > 2 or not P.labelling.is_binary or not isinstance(score, AxisAligned):
        return False
    cells = math.prod(len(score.cuts(axis)) + 1 for axis in range(P.d))
    return cells <= max_cells and P.has_box_masses


def strips(P: Distribution, score: AxisAligned) -> Iterator[tuple[list[Floats], Floats, Floats]]:
    """The score's grid, some rows at a time: their edges, and the mass of each label in each cell."""
    edges = [_edges(score.cuts(axis)) for axis in range(P.d)]
    rows = max(STRIP // math.prod(len(side) - 1 for side in edges[1:]), 1)
    for first in range(0, len(edges[0]) - 1, rows):
        strip = [edges[0][first : first + rows + 1], *edges[1:]]
        masses = P.box_masses(strip)
        assert masses is not None
        yield strip, *masses


def grid_risks(P: Distribution, score: AxisAligned, loss: Loss | None, clip: float) -> Floats:
    """R(f), R_φ(f) and R_φ of f clipped."""
    totals = np.zeros(3)
    for edges, positive, negative in strips(P, score):
        f = score.on_grid(edges)
        totals[0] += np.where(f > 0, negative, positive).sum()
        if loss is not None:
            for k, g in ((1, f), (2, np.clip(f, -clip, clip))):
                with np.errstate(over="ignore"):
                    totals[k] += weighted(positive, loss(g)).sum() + weighted(negative, loss(-g)).sum()
    return totals


def factorised_risk(products: Sequence[Product], score: Additive) -> float:
    """E exp(−Y f(X)): under a product distribution it is a product of one sum per coordinate, taken here in logs."""
    steps = [score.term(axis) for axis in range(len(products[0].factors))]
    edges, values = [_edges(step.cuts) for step in steps], np.concatenate([step.values for step in steps])
    starts = np.cumsum([0, *(len(step.values) for step in steps[:-1])])
    terms = []
    for product in products:
        log_masses = product.log_masses(edges)
        for y, weight in ((1, product.positive), (-1, product.negative)):
            if weight > 0:
                terms.append(math.log(weight) + np.logaddexp.reduceat(log_masses - y * values, starts).sum())
    with np.errstate(over="ignore"):
        return float(np.exp(np.logaddexp.reduce(terms)))
