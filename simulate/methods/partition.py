"""A histogram rule that minimises any loss in each cell."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints
from simulate.core.classes import Classes, one_hot
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.losses.vector import VectorLoss
from simulate.methods.base import CapacityGrowth, Fitted, Method, Problem


def _cells(X: Floats, low: Floats, width: Floats, side: int) -> np.ndarray[tuple[int], np.dtype[np.void]]:
    """Each row's cell, as one sortable value."""
    places: Ints = np.clip((X - low) / width * side, 0, side - 1).astype(">u4", order="C")
    return places.view(f"V{4 * X.shape[1]}").ravel()


@dataclass(frozen=True, eq=False)
class _Table:
    """`scores` has a row for each occupied cell, and a last one for all others."""

    low: Floats
    width: Floats
    side: int
    occupied: np.ndarray[tuple[int], np.dtype[np.void]]
    scores: Floats
    labelling: Classes

    def __call__(self, X: Floats) -> Floats:
        cells = _cells(X, self.low, self.width, self.side)
        row = np.minimum(np.searchsorted(self.occupied, cells), len(self.occupied) - 1)
        return self.labelling.from_columns(self.scores[np.where(self.occupied[row] == cells, row, -1)])


@checks_types
@dataclass(frozen=True)
class Partition(Method):
    """The scores of least mean loss in each cell of a grid. With ever more cells, only the loss can hold it back.

    The grid has equal cells over the sample's range. An empty cell takes the scores of the whole sample. There may
    be ten classes.

    Parameters
    ----------
    loss, sum_to_zero : as for `calibration`.
    cells : along each side; a number or a power law of n. By default ⌈n^(1/(d+2))⌉.
    """

    loss: str | Callable[[Floats], Floats] = "softmax"
    cells: Capacity | None = None
    sum_to_zero: bool = False
    max_classes = 10  # the search for a cell's scores has 2^(K−1) starts

    def __post_init__(self) -> None:
        VectorLoss.of(self.loss, self.sum_to_zero)
        as_power_law(1 if self.cells is None else self.cells, "cells")

    @property
    def schedule(self) -> str:
        if self.cells is None:
            return "cells = n^(1/(d+2))"
        return f"cells = {as_power_law(self.cells)}"

    @property
    def capacity_growth(self) -> CapacityGrowth:
        if self.cells is None:
            return CapacityGrowth.GROWING
        return super().capacity_growth

    def fit(self, problem: Problem) -> Fitted:
        X, labelling = problem.X, problem.labelling
        if self.cells is None:
            distribution = PowerLaw(exponent=1 / (X.shape[1] + 2))
        else:
            distribution = as_power_law(self.cells)
        grid = (
            X.min(axis=0),
            np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1.0),
            min(distribution.ceil(problem.n), 2**31),
        )
        occupied, cell = np.unique(_cells(X, *grid), return_inverse=True)
        votes = one_hot(labelling.indices(problem.y), labelling.count) * problem.mass[:, None]
        totals = np.column_stack([np.r_[np.bincount(cell, column), column.sum()] for column in votes.T])
        shares, which = np.unique((totals / totals.sum(axis=1, keepdims=True)).round(12), axis=0, return_inverse=True)
        loss = VectorLoss.of(self.loss, self.sum_to_zero)
        scores = np.concatenate([loss.minimisers(rows) for rows in np.array_split(shares, 1 + shares.size // 2000)])
        return Fitted(_Table(*grid, occupied, scores.round(5)[which.ravel()], labelling))
