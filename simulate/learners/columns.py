"""The coordinates of X as a fixed dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from simulate.core.arrays import Floats, dense
from simulate.core.compiled import kernel
from simulate.core.score import Score, resolution_of, resolved
from simulate.learners.base import TIE, Facts, Hypotheses, Learner, Listed, Search


@dataclass(frozen=True)
class Coordinate:
    """h(x) = factor · x[feature]."""

    feature: int
    factor: float

    def __call__(self, X: Floats) -> Floats:
        return self.factor * X[:, self.feature]


@dataclass(frozen=True, eq=False)
class ColumnSum:
    """f(x) = Σ_j coefficients[j]·x[j], over as many of the first coordinates as there are coefficients."""

    coefficients: Floats
    resolutions: Floats | None = None
    """Of each coefficient."""

    def __call__(self, X: Floats) -> Floats:
        scores = project(dense(X), self.coefficients)[:, 0]
        if self.resolutions is None:
            return scores
        return resolved(scores, _absolute(dense(X), self.resolutions))


class _Coordinates(Listed):
    def combine(self, steps: Floats) -> Score:
        used = cast(list[Coordinate], self[: len(steps)])
        features = np.array([h.feature for h in used], dtype=np.int64)
        totals = np.bincount(features, steps * [h.factor for h in used])
        return ColumnSum(dense(totals), dense(resolution_of(np.ones(1)) * np.bincount(features, np.abs(steps))))


@dataclass(frozen=True)
class Columns(Learner):
    """h(x) = ±x_j. The first column wins a tie."""

    def facts(self, d: int) -> Facts:
        return Facts(exact=True, finite_vc=True, universal=False, counts=True)

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        columns = dense(X.T)
        return lambda signed: Coordinate(*_best_column(columns, signed))

    def collect(self, hypotheses: Sequence[Score]) -> Hypotheses:
        return (_Coordinates if all(isinstance(h, Coordinate) for h in hypotheses) else Listed)(hypotheses)

    def nominal_seconds(self, n: int, d: int) -> float:
        return 1e-5 + 5e-10 * n * d


def _best_column(columns: Floats, signed: Floats) -> tuple[int, float]:
    edges = columns @ signed
    best = int(np.argmax(np.abs(edges) >= np.abs(edges).max() * (1 - TIE)))
    return best, 1.0 if edges[best] >= 0 else -1.0


@kernel
def project(X: Floats, normal: Floats) -> Floats:
    """X·normal as a column. BLAS could round equal rows differently, and a threshold would split them."""
    projected = np.zeros((len(X), 1))
    for i in range(len(X)):
        total = 0.0
        for j in range(len(normal)):
            total += X[i, j] * normal[j]
        projected[i, 0] = total
    return projected


@kernel
def _absolute(X: Floats, sizes: Floats) -> Floats:
    """|X|·sizes, without a copy of X."""
    totals = np.zeros(len(X))
    for i in range(len(X)):
        for j in range(len(sizes)):
            totals[i] += abs(X[i, j]) * sizes[j]
    return totals
