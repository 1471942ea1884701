"""Scores, and the capabilities that let their risks be computed exactly.

A score f predicts +1 where f > 0 and −1 elsewhere. An axis-aligned cell is open below and closed above.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints, dense
from simulate.core.compiled import kernel
from simulate.core.errors import require


class Score(Protocol):
    """A real function of the rows of X."""

    def __call__(self, X: Floats, /) -> Floats: ...


@runtime_checkable
class AxisAligned(Protocol):
    """A score that is constant on the cells of a grid."""

    def cuts(self, axis: int) -> Floats:
        """The sorted values of one coordinate at which the score may jump."""

    def on_grid(self, edges: list[Floats]) -> Floats:
        """The score on each cell of a grid whose cells hold no cut inside them."""


@runtime_checkable
class Probabilistic(Protocol):
    """A score that comes with an estimate of η of its own."""

    def probability(self, X: Floats) -> Floats: ...


@runtime_checkable
class Ranked(Protocol):
    """A score that orders points more finely than its own values do."""

    def ranks(self, X: Floats) -> Floats: ...


def resolution_of(terms: Floats) -> float:
    """How far from zero rounding may leave a sum of terms of these sizes, when they cancel."""
    return 1e-13 * float(np.abs(terms).sum())


def resolved(scores: Floats, resolution: float | Floats) -> Floats:
    """With 0 for each score that is zero but for rounding, which must not decide a label."""
    if isinstance(resolution, float) and not resolution:
        return scores
    return np.where(np.abs(scores) <= resolution, 0.0, scores)


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A function of one variable: values[k] on (cuts[k−1], cuts[k]]."""

    cuts: Floats
    values: Floats

    def __call__(self, x: Floats) -> Floats:
        return self.values[np.searchsorted(self.cuts, x)]


FLAT = StepFunction(np.empty(0), np.zeros(1))


@dataclass(frozen=True, eq=False)
class Additive:
    """f(x) = Σ_j g_j(x_j) with step functions g_j: any sum of stumps."""

    terms: dict[int, StepFunction]
    resolution: float = 0.0
    only_reads = True

    def __call__(self, X: Floats) -> Floats:
        if self.terms.keys() <= {0}:  # which spares the main experiment a compilation
            return resolved(self.term(0)(X[:, 0]), self.resolution)
        require(max(self.terms) < X.shape[1], "X", "an array with a column for each feature", X.shape)
        return resolved(_sum_of_steps(dense(X), *self._flat), self.resolution)

    @cached_property
    def _flat(self) -> tuple[Ints, Ints, Floats, Floats]:
        terms = self.terms.values()
        starts = np.cumsum([0, *(len(term.cuts) for term in terms)])
        cuts, values = np.concatenate([term.cuts for term in terms]), np.concatenate([term.values for term in terms])
        return np.array(list(self.terms)), starts, cuts, values

    def term(self, axis: int) -> StepFunction:
        return self.terms.get(axis, FLAT)

    def cuts(self, axis: int) -> Floats:
        return self.term(axis).cuts

    def on_grid(self, edges: list[Floats]) -> Floats:
        corners = np.meshgrid(*(side[1:] for side in edges), indexing="ij", sparse=True)
        return resolved(sum((self.term(axis)(x) for axis, x in enumerate(corners)), np.zeros(1)), self.resolution)


@kernel
def _sum_of_steps(X: Floats, axes: Ints, starts: Ints, cuts: Floats, values: Floats) -> Floats:
    """Term k has the cuts starts[k]:starts[k+1], and one more value.

    A block of rows passes each of a few cuts in vector instructions. Among many cuts, the rows take each step of their
    binary searches together, so none waits for its last comparison.
    """
    scores, column, found, place = np.zeros(len(X)), np.empty(256), np.empty(256), np.empty(256, np.uint64)
    for first in range(0, len(X), 256):
        rows, sums = X[first : first + 256], scores[first : first + 256]
        for term in range(len(axes)):
            own, cells = values[starts[term] + term :], starts[term + 1] - starts[term] + 1
            for k in range(len(rows)):
                column[k], found[k] = rows[k, np.uint64(axes[term])], own[0]
            if cells <= 32:
                for cell in range(1, cells):
                    cut, value = cuts[starts[term] + cell - 1], own[cell]
                    for k in range(len(rows)):  # without the 0 this would be a masked store, which is slow
                        found[k] = (value if cut < column[k] else found[k]) + 0.0
            else:
                place[:] = 0
                while cells > 1:
                    half = cells // 2
                    middles = cuts[starts[term] + half - 1 :]
                    for k in range(len(rows)):
                        place[k] += np.uint64(half) * np.uint64(middles[place[k]] < column[k])
                    cells -= half
                for k in range(len(rows)):
                    found[k] = own[place[k]]
            for k in range(len(rows)):
                sums[k] += found[k]
    return scores


@checks_types
@dataclass(frozen=True, eq=False)
class Linear:
    """f(x) = weights·x + offset. On a Gaussian mixture or a `LogisticModel` its risks are exact.

    Parameters
    ----------
    weights, offset : one for each coordinate, which are copied; and a number.
    """

    weights: Floats
    offset: float = 0.0
    only_reads = True  # so it is given the points themselves

    def __post_init__(self) -> None:
        weights, offset = np.array(self.weights, float).squeeze(), np.array(self.offset, float).squeeze()
        require(weights.ndim <= 1 and np.isfinite(weights).all(), "weights", "a list of finite numbers", self.weights)
        require(offset.ndim == 0 and np.isfinite(offset), "offset", "a finite number", self.offset)
        object.__setattr__(self, "weights", weights.reshape(-1))
        object.__setattr__(self, "offset", float(offset))

    def __call__(self, X: Floats) -> Floats:
        return X @ self.weights + self.offset


class Quadric(NamedTuple):
    """x·squares·x + weights·x + offset. `squares` is a symmetric matrix, or its diagonal if the rest is zero."""

    squares: Floats
    weights: Floats
    offset: float


def linear_form(score: object) -> Linear | None:
    """The linear score that has the signs of this one, if it is known to be one."""
    found = score if type(score) is Linear else getattr(score, "as_linear", None)
    return found if type(found) is Linear else None


def predict(scores: Floats) -> Floats:
    """The labels that scores stand for."""
    return np.where(scores > 0, 1.0, -1.0)
