"""Scores, and the capabilities that let their risks be computed exactly.

A score f predicts +1 where f > 0 and −1 elsewhere. An axis-aligned cell is open below and closed above.
"""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from simulate.core.arrays import Floats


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

    def __call__(self, X: Floats) -> Floats:
        return sum((term(X[:, axis]) for axis, term in self.terms.items()), np.zeros(len(X)))

    def term(self, axis: int) -> StepFunction:
        return self.terms.get(axis, FLAT)

    def cuts(self, axis: int) -> Floats:
        return self.term(axis).cuts

    def on_grid(self, edges: list[Floats]) -> Floats:
        corners = np.meshgrid(*(side[1:] for side in edges), indexing="ij", sparse=True)
        return sum((self.term(axis)(x) for axis, x in enumerate(corners)), np.zeros(1))


def predict(scores: Floats) -> Floats:
    """The labels that scores stand for."""
    return np.where(scores > 0, 1.0, -1.0)
