"""Half-spaces: exact in the plane, heuristic beyond it."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats, dense, floats
from simulate.core.errors import InputError
from simulate.core.score import Score
from simulate.learners.base import TIE, Facts, Learner, Search
from simulate.learners.columns import project
from simulate.learners.half_plane import HalfPlanes
from simulate.learners.presort import Presorted
from simulate.learners.stump import Split, Stump, best_split

MAX_EXACT = 8192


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

    For d ≤ 2 the search is exact, up to n = 8,192. It takes O(n²) time and memory at worst, and much less in the first
    √n rounds or so. For d > 2 it fits w to ever sharper smooth versions of the weighted error, takes the best b for
    each, and keeps the best stump unless one of those beats it.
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
        normals = (HalfPlanes if X.shape[1] == 2 else _Smoothed)(Z).normals

        def search(signed: Floats) -> Score:
            best: Score
            best, bar = best_split(sample, signed)
            for normal in normals(signed, bar):
                split, edge = best_split(Presorted.of(project(X, normal / spread)), signed)
                if edge > bar + TIE:
                    best, bar = Oblique(normal / spread, split), edge
            return best

        return search

    def nominal_seconds(self, n: int, d: int) -> float:
        return 1e-4 + 1.5e-9 * n * n if d == 2 else 1e-3 + 1e-7 * n * d

    def memory(self, n: int, d: int) -> float:
        return 3.0 * n * n if d == 2 else super().memory(n, d)


class _Smoothed:
    """The weighted least-squares direction, then Gauss–Newton steps on Σ D(i)(y_i − tanh(w·z_i + b))²."""

    def __init__(self, Z: Floats) -> None:
        self._rows = dense(np.vstack([Z.T, np.ones(len(Z))]))
        self._scaled = np.empty_like(self._rows)

    def normals(self, signed: Floats, reached: float) -> list[Floats]:
        rows, root, y = self._rows, np.sqrt(np.abs(signed)), np.sign(signed)
        w, normals = np.zeros(len(rows)), []
        for step in range(12):
            fitted = np.tanh(w @ rows)
            slope = 1 - fitted**2
            scaled = np.multiply(rows, root * slope, out=self._scaled)
            curvature = scaled @ scaled.T
            curvature += np.eye(len(w)) * (1e-6 * np.trace(curvature) / len(w) + 1e-12)
            w = w + np.linalg.solve(curvature, scaled @ (root * (y - fitted)))
            if step % 2 == 0:
                normals.append(floats(w[:-1]))
                w = 1.5 * w
        return normals
