"""A distribution of X that stays near the rows of a table."""

import numpy as np
from scipy.special import ndtri

from simulate.core.arrays import Floats, floats
from simulate.distributions.base import Distribution
from simulate.distributions.finite import FiniteSupport

NEIGHBOURS = 16
FEW_VALUES = 12
MAX_ANCHORS = 20_000
"""Of a larger table, a random subset of this many rows stands for all."""


class NearRows(Distribution):
    """A row, moved by ½·N(0, 1) times the difference of two of its nearest neighbours, within each column's range.

    So it moves along the data, and by as much as they are sparse there. A column of few values does not move.
    """

    uniforms = 4
    has_variance = True

    def __init__(self, X: Floats, moves: Floats) -> None:
        from sklearn.neighbors import NearestNeighbors

        self.d, self._low, self._high, self._moves = X.shape[1], X.min(axis=0), X.max(axis=0), moves
        self._rows = X[np.random.default_rng(0).permutation(len(X))[:MAX_ANCHORS]]
        # Equal distances would be ordered by their last bits, which differ between machines. The shake orders them.
        Z = (self._rows - X.mean(axis=0)) / X.std(axis=0) + 1e-4 * np.random.default_rng(1).random(self._rows.shape)
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(Z) - 1)).fit(Z)
        self._near = np.sort(search.kneighbors(return_distance=False), axis=1).astype(np.int32)

    def from_uniform(self, U: Floats) -> Floats:
        count = self._near.shape[1]
        row, first, ahead = (U[:, :3] * [len(self._rows), count, count - 1]).astype(np.int64).T
        difference = self._rows[self._near[row, first]] - self._rows[self._near[row, (first + 1 + ahead) % count]]
        return floats(np.clip(self._rows[row] + ndtri(U[:, 3:]) / 2 * difference * self._moves, self._low, self._high))

    def eta(self, X: Floats) -> Floats:
        return np.full(len(X), 0.5)


def near_rows(X: Floats) -> Distribution:
    """Only its X has a meaning. If no column can move, it is the rows themselves."""
    moves = floats([len(np.unique(column)) > FEW_VALUES for column in X.T])
    if moves.any():
        return NearRows(X, moves)
    points, counts = np.unique(X, axis=0, return_counts=True)
    return FiniteSupport(points, np.full(len(points), 0.5), counts)
