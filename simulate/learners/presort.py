"""The one sort of a fit."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense

Number = TypeVar("Number", float, Floats)
BLOCKS = 1.6
"""There are about this many times √n."""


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
            order[j], can_cut[j, :-1] = _sorted(column)
        return cls(columns, order, can_cut)

    def threshold(self, feature: int, position: int) -> float:
        """The threshold of a cut; position −1, which leaves the left empty, has threshold −∞."""
        if position < 0:
            return -np.inf
        column, order = self.columns[feature], self.order[feature]
        return midpoint(float(column[order[position]]), float(column[order[position + 1]]))


def _sorted(column: Floats) -> tuple[Ints, Bools]:
    """The order, and whether each value in it is below the next.

    A sort is twice as fast as an argsort. So each value first gives up its last bits to its position, which puts
    them in order unless two are all but equal. In a long column some always are.
    """
    if 2**10 <= len(column) <= 2**16:
        last = (1 << len(column).bit_length()) - 1
        order = column.view(np.int64) & ~last | np.arange(len(column))
        order.view(np.float64).sort()
        order &= last
        values = column.take(order, mode="clip")  # an infinite value has lost its position
        if (rises := values[:-1] < values[1:]).all():
            return order, rises
    order = column.argsort()
    values = column.take(order)
    return order, values[:-1] < values[1:]


def midpoint(below: Number, above: Number) -> Number:
    """A threshold with below ≤ threshold < above: halfway, unless the two are adjacent doubles."""
    middle = below / 2 + above / 2
    if isinstance(middle, float):
        return middle if middle < above else below
    return np.where(middle < above, middle, below)


def block_edges(n: int) -> Ints:
    """Where to divide a feature's order into blocks, for a search that bounds the gain inside each.

    The few points of a block matter more to a cut that has few others on one side, so the outer blocks are smaller.
    """
    angles = np.linspace(0, np.pi / 2, math.ceil(BLOCKS * math.sqrt(n)) + 1)
    return np.unique(np.round(n * np.sin(angles) ** 2).astype(np.int64))
