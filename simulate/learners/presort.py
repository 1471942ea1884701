"""The one sort of a fit."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense


@dataclass(frozen=True, eq=False)
class Presorted:
    """A sample with each feature's order. A cut at position k puts order[j, :k+1] on the left."""

    columns: Floats  # (d, n)
    order: Ints  # (d, n); unsigned, which spares numba its test for a negative index
    can_cut: Bools  # (d, n): the value at k is below the next one

    @classmethod
    def of(cls, X: Floats) -> "Presorted":
        columns = dense(X.T)
        order, can_cut = np.empty(columns.shape, np.uint32), np.zeros(columns.shape, np.bool_)
        for j, column in enumerate(columns):
            order[j] = np.argsort(column)
            values = column[order[j]]
            can_cut[j, :-1] = values[:-1] < values[1:]
        return cls(columns, order, can_cut)

    def threshold(self, feature: int, position: int) -> float:
        """The threshold of a cut; position −1, which leaves the left empty, has threshold −∞."""
        if position < 0:
            return -np.inf
        below, above = (self.columns[feature, self.order[feature, k]] for k in (position, position + 1))
        return float(midpoint(below, above))


def midpoint(below: Floats, above: Floats) -> Floats:
    """A threshold with below ≤ threshold < above: halfway, unless the two are adjacent doubles."""
    middle = below / 2 + above / 2
    return np.where((below <= middle) & (middle < above), middle, below)
