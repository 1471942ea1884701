"""The half-plane of largest edge.

Any half-plane can be moved until its border meets one point, without changing sides for the others. Turning a line
about that pivot then passes the other points one direction at a time. Each pivot's order of directions takes a sort,
and is kept for later rounds.
"""

import math

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats
from simulate.core.compiled import finite_kernel, kernel
from simulate.learners.base import TIE
from simulate.learners.line_bounds import line_bounds

SAME_ANGLE = 1e-9
"""Directions this close, after scaling each feature to unit variance, count as one."""


class HalfPlanes:
    """The search on points whose features have unit variance.

    While a few lines stand out, branch and bound leaves few pivots. But boosting evens out the edges. So once that has
    cost about as much as turning about every pivot would have, the rest of the fit does so. Both give the same line.
    """

    def __init__(self, Z: Floats) -> None:
        self._Z, n = Z, len(Z)
        distinct, self._first, place = np.unique(Z + 0.0, axis=0, return_index=True, return_inverse=True)
        self._columns, self._place, self._budget = dense(distinct.T), place.ravel(), 8 * n * n
        self._order, self._opens = np.empty((n, n), np.uint16), np.empty((n, n), np.bool_)
        self._row = np.full(n, -1)  # of each sorted pivot in those two, which take memory only as they fill

    def normals(self, signed: Floats, reached: float) -> list[Floats]:
        """The normal of the best line. There may be none if it does not beat the edge that has been `reached`."""
        bounds = self._bounds(signed, reached)
        pivot, position = _best_line(self._order, self._opens, self._row, signed, bounds)
        if pivot < 0:
            return []
        angles, _, gaps = _around(self._Z, pivot)
        along = angles[position] + gaps[position] / 2
        return [np.array([-math.sin(along), math.cos(along)])]

    def _bounds(self, signed: Floats, reached: float) -> Floats:
        """A bound on each pivot's edge, or −1 if it need not be tried. Those that need to be are sorted."""
        n, merged = len(signed), floats(np.bincount(self._place, signed))
        if self._budget >= 0:
            bounds = np.full(n, -1.0)
            bounds[self._first], self._budget = line_bounds(self._columns, merged, reached, self._budget + n * n // 4)
        if self._budget >= 0:
            self._sort(bounds > -1)
            return bounds
        self._sort(np.ones(n, np.bool_))
        return floats(_swings(self._order, signed)[self._row] + np.abs(merged)[self._place])

    def _sort(self, pivots: Bools) -> None:
        for row, pivot in enumerate(np.flatnonzero(pivots & (self._row < 0)).tolist(), self._row.max() + 1):
            _, self._order[row], gaps = _around(self._Z, pivot)
            self._opens[row], self._row[pivot] = gaps > SAME_ANGLE, row


def _around(Z: Floats, pivot: int) -> tuple[Floats, Ints, Floats]:
    """Sorted angles in [0, π), the points' codes and the gap after each; the pivot's copies come last.

    Point i has the code i if it is above the pivot, n + i if below, and 2n + i if it is a copy.
    """
    dx, dy = Z[:, 0] - Z[pivot, 0], Z[:, 1] - Z[pivot, 1]
    below, same = (dy < 0) | ((dy == 0) & (dx < 0)), (dx == 0) & (dy == 0)
    angles = np.where(same, np.inf, np.arctan2(np.abs(dy), dx * (1 - 2.0 * below)))
    order = angles.argsort()
    angles, gaps = angles[order], np.zeros(len(Z))
    others = angles[: len(Z) - np.count_nonzero(same)]
    gaps[: len(others)] = np.concatenate([others[1:], others[:1] + np.pi]) - others
    return angles, order + len(Z) * (below + 2 * same)[order], gaps


@finite_kernel
def _swings(order: Ints, signed: Floats) -> Floats:
    """For each pivot, the largest edge on the other points if the line could stop after any one of them.

    Four pivots are swept together, so that no sum waits for its own last addition.
    """
    n = len(order)
    swings, sided = np.full(n, np.inf), np.concatenate((signed, -signed, np.zeros(n)))
    for p in range(0, n - 3, 4):
        a = b = c = d = 0.0
        high = low = (0.0, 0.0, 0.0, 0.0)
        first, second, third, fourth = order[p], order[p + 1], order[p + 2], order[p + 3]
        for k in range(n):
            a, b, c, d = a + sided[first[k]], b + sided[second[k]], c + sided[third[k]], d + sided[fourth[k]]
            high = max(high[0], a), max(high[1], b), max(high[2], c), max(high[3], d)
            low = min(low[0], a), min(low[1], b), min(low[2], c), min(low[3], d)
        for k, passed in enumerate((a, b, c, d)):
            swings[p + k] = max(2 * high[k] - passed, passed - 2 * low[k])
    return swings


@kernel
def _best_line(order: Ints, opens: Bools, row: Ints, signed: Floats, bounds: Floats) -> tuple[int, int]:
    """The pivot and the gap between angles for the line of largest edge; the pivot joins the better side.

    Each pivot has a bound on its edge, and a row in `order` and `opens` unless that bound is −1.
    """
    n = len(signed)
    sided = np.concatenate((signed, -signed, np.zeros(n)))
    pivot, position, bar = -1, 0, -1.0
    for p in range(n):
        if bounds[p] <= bar:
            continue
        codes, can_stop, own = order[row[p]], opens[row[p]], 0.0
        for k in range(n - 1, -1, -1):
            if codes[k] < 2 * n:
                break
            own += signed[codes[k] - 2 * n]
        # The edge at angle 0 is the final value of `passed`, so its extremes are all that need keeping.
        passed, high, low, at_high, at_low = 0.0, -np.inf, np.inf, 0, 0
        for k in range(n):
            passed += sided[codes[k]]
            if passed > high and can_stop[k]:
                high, at_high = passed, k
            if passed < low and can_stop[k]:
                low, at_low = passed, k
        for edge, k in ((2 * high - passed, at_high), (passed - 2 * low, at_low)):
            if edge + abs(own) > bar:
                pivot, position, bar = p, k, edge + abs(own) + TIE
    return pivot, position
