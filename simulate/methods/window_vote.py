"""The vote of k nearest neighbours in one dimension.

The k nearest points to x are k neighbours in the sorted sample. As x moves to the right, that window gives up the point
x_i for x_(i+k) where x passes their midpoint. So the vote is a step function, which takes O(n) to find once the sample
is sorted, and whose risk is exact wherever the masses of intervals are known.
"""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.score import StepFunction


@dataclass(frozen=True, eq=False)
class WindowVote:
    """`signs` is the prediction, and `shares` the share of +1 among the neighbours."""

    signs: StepFunction
    shares: StepFunction
    only_reads = True

    @classmethod
    def of(cls, x: Floats, y: Floats, k: int) -> "WindowVote | None":
        """None if two points coincide, since the window is then not unique."""
        order = np.argsort(x)
        x, positives = x[order], np.r_[0, np.cumsum(y[order] > 0)]
        if (x[1:] == x[:-1]).any():
            return None
        cuts, votes = x[:-k] / 2 + x[k:] / 2, positives[k:] - positives[:-k]
        wins = 2 * votes > k
        changes = np.flatnonzero(wins[1:] != wins[:-1])
        signs = np.where(wins[np.r_[0, changes + 1]], 1.0, -1.0)
        return cls(StepFunction(cuts[changes], signs), StepFunction(cuts, votes / k))

    def __call__(self, X: Floats) -> Floats:
        return self.signs(X[:, 0])

    def probability(self, X: Floats) -> Floats:
        return self.shares(X[:, 0])

    def ranks(self, X: Floats) -> Floats:
        return self.probability(X)

    def cuts(self, axis: int) -> Floats:
        return self.signs.cuts

    def on_grid(self, edges: list[Floats]) -> Floats:
        return self.signs(edges[0][1:])
