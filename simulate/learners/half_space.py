"""Half-spaces: exact in the plane, heuristic beyond it."""

import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats
from simulate.core.compiled import finite_kernel, kernel
from simulate.core.errors import InputError
from simulate.core.score import Score
from simulate.learners.base import TIE, Facts, Learner, Search
from simulate.learners.columns import project
from simulate.learners.presort import Presorted
from simulate.learners.stump import Split, Stump, best_split

MAX_EXACT = 8192
SAME_ANGLE = 1e-9
"""Directions this close, after scaling each feature to unit variance, count as one."""


@dataclass(frozen=True, eq=False)
class Oblique:
    """A stump on the projection of x onto `normal`."""

    normal: Floats
    split: Split

    def __call__(self, X: Floats) -> Floats:
        return self.split(project(dense(X), self.normal))


@dataclass(frozen=True)
class HalfSpace(Learner):
    """h(x) = ±sign(w·x − b).

    For d ≤ 2 the search is exact, in O(n²) time and memory, up to n = 8,192. For d > 2 it fits w to ever
    sharper smooth versions of the weighted error, takes the best b for each, and keeps the best stump
    unless one of those beats it.
    """

    def facts(self, d: int) -> Facts:
        return Facts(exact=d <= 2, binary=True, finite_vc=True, universal=True, counts=True)

    def check(self, n: int, d: int) -> None:
        if d == 2 and n > MAX_EXACT:
            raise InputError(f"learner=half_space is exact in the plane up to n = {MAX_EXACT}, not {n}: lower sweep.n")

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        return self._prepare(X, X.mean(axis=0), X.std(axis=0), rng)

    def prepare_counts(self, X: Floats, counts: Floats, rng: np.random.Generator) -> Search:
        centre = np.average(X, axis=0, weights=counts)
        spread = np.sqrt(np.average((X - centre) ** 2, axis=0, weights=counts))
        return self._prepare(X, centre, spread * (np.ptp(X, axis=0) > 0), rng)

    def _prepare(self, X: Floats, centre: Floats, spread: Floats, rng: np.random.Generator) -> Search:
        self.check(*X.shape)
        if X.shape[1] == 1:
            return Stump().prepare(X, rng)
        X = dense(X)
        sample = Presorted.of(X)
        spread = np.where(spread == 0, 1.0, spread)
        Z = (X - centre) / spread
        normals = _Pencils(Z).normals if X.shape[1] == 2 else lambda signed: _smoothed_normals(Z, signed)

        def search(signed: Floats) -> Score:
            best: Score
            best, bar = best_split(sample, signed)
            for normal in normals(signed):
                split, edge = best_split(Presorted.of(project(X, normal / spread)), signed)
                if edge > bar + TIE:
                    best, bar = Oblique(normal / spread, split), edge
            return best

        return search

    def nominal_seconds(self, n: int, d: int) -> float:
        return 1e-4 + 1.5e-9 * n * n if d == 2 else 1e-3 + 1e-7 * n * d

    def memory(self, n: int, d: int) -> float:
        return 3.0 * n * n if d == 2 else super().memory(n, d)


class _Pencils:
    """Every line through each point, in order of angle.

    Any half-plane can be moved until its edge meets one point, without changing sides for the others.
    Turning a line about that pivot then passes the other points one direction at a time.
    """

    def __init__(self, Z: Floats) -> None:
        self.Z, n = Z, len(Z)
        self.order, self.opens = np.empty((n, n), np.uint16), np.empty((n, n), np.bool_)
        for pivot in range(n):
            angle, index, gaps = self._around(pivot)
            self.order[pivot], self.opens[pivot] = index, (gaps > SAME_ANGLE) & (angle < np.inf)

    def _around(self, pivot: int) -> tuple[Floats, Ints, Floats]:
        """Sorted angles in [0, π), the points' codes and the gap after each; the pivot's copies come last.

        Point i has the code i if it is above the pivot, n + i if below, and 2n + i if it is a copy.
        """
        dx, dy = (self.Z - self.Z[pivot]).T
        below, same = (dy < 0) | ((dy == 0) & (dx < 0)), (dx == 0) & (dy == 0)
        angle = np.where(same, np.inf, np.arctan2(np.abs(dy), np.where(below, -dx, dx)))
        order = np.argsort(angle)
        others, gaps = angle[order][: len(dx) - same.sum()], np.zeros(len(dx))
        gaps[: len(others)] = np.diff(np.r_[others, others[:1] + np.pi])
        return angle[order], order + len(dx) * (below + 2 * same)[order], gaps

    def normals(self, signed: Floats) -> list[Floats]:
        pivot, position = _best_line(self.order, self.opens, signed)
        if pivot < 0:
            return []
        angle, _, gaps = self._around(pivot)
        along = angle[position] + gaps[position] / 2
        return [np.array([-math.sin(along), math.cos(along)])]


@finite_kernel
def _swings(order: Ints, sided: Floats) -> Floats:
    """For each pivot, the largest edge on the other points if the line could stop after any one of them.

    Four pivots are swept together, so that no sum waits for its own last addition.
    """
    n = len(order)
    swings = np.full(n, np.inf)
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
def _best_line(order: Ints, opens: Bools, signed: Floats) -> tuple[int, int]:
    """The pivot and the gap between angles for the line of largest edge; the pivot joins the better side."""
    n = len(signed)
    sided = np.concatenate((signed, -signed, np.zeros(n)))
    pivot, position, bar, swings = -1, 0, -1.0, _swings(order, sided)
    for p in range(n):
        codes, own = order[p], 0.0
        for k in range(n - 1, -1, -1):
            if codes[k] < 2 * n:
                break
            own += signed[codes[k] - 2 * n]
        if swings[p] + abs(own) <= bar:
            continue
        # The edge at angle 0 is the final value of `passed`, so its extremes are all that need keeping.
        passed, high, low, at_high, at_low = 0.0, -np.inf, np.inf, 0, 0
        for k in range(n):
            passed += sided[codes[k]]
            if passed > high and opens[p, k]:
                high, at_high = passed, k
            if passed < low and opens[p, k]:
                low, at_low = passed, k
        for edge, k in ((2 * high - passed, at_high), (passed - 2 * low, at_low)):
            if edge + abs(own) > bar:
                pivot, position, bar = p, k, edge + abs(own) + TIE
    return pivot, position


def _smoothed_normals(Z: Floats, signed: Floats) -> list[Floats]:
    """The weighted least-squares direction, then Gauss–Newton steps on Σ D(i)(y_i − tanh(w·z_i + b))²."""
    A, weight, y = np.column_stack([Z, np.ones(len(Z))]), np.abs(signed), np.sign(signed)
    w, normals = np.zeros(A.shape[1]), []
    for step in range(12):
        fitted = np.tanh(A @ w)
        slope = 1 - fitted**2
        curvature = (A.T * (weight * slope**2)) @ A
        curvature += np.eye(len(w)) * (1e-6 * np.trace(curvature) / len(w) + 1e-12)
        w = w + np.linalg.solve(curvature, A.T @ (weight * slope * (y - fitted)))
        if step % 2 == 0:
            normals.append(floats(w[:-1]))
            w = 1.5 * w
    return normals
