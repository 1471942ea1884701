"""Class distributions as finite mixtures of product distributions, which give boxes and sums of stumps exact risks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from typing import Protocol

import numpy as np
from scipy.special import log_ndtr

from simulate.core.arrays import Floats, floats


class Shape(IntEnum):
    """The densities whose masses have a compiled form. A `formula` is one of these, followed by its parameters."""

    NORMAL = 0
    """The mean and the deviation."""
    ALTERNATING = 1
    """Linear on equal pieces of [0, 1]: their number, the mean on the even and the odd ones, and the rise across an
    even one, which is the fall across an odd one."""
    TILTED = 2
    """½ ± ½ sign(2x−1) |2x−1|^p on [0, 1]: p, and the sign."""


class LineMeasure(Protocol):
    """A finite measure on the real line."""

    def log_masses(self, edges: Floats) -> Floats:
        """ln of the mass between consecutive edges, accurate relative to the mass however small."""


@dataclass(frozen=True)
class Normal:
    mean: float
    deviation: float

    @property
    def formula(self) -> tuple[float, ...]:
        return Shape.NORMAL, self.mean, self.deviation

    def log_masses(self, edges: Floats) -> Floats:
        z = (edges - self.mean) / self.deviation
        return _standard_log_masses(z[:-1], z[1:])


def _standard_log_masses(starts: Floats, ends: Floats) -> Floats:
    upper_tail = starts > 0  # reflected, so that the difference is taken between small numbers
    low = log_ndtr(np.where(upper_tail, -ends, starts))
    high = log_ndtr(np.where(upper_tail, -starts, ends))
    with np.errstate(divide="ignore"):
        return floats(high + np.log(-np.expm1(np.minimum(low - high, 0.0))))


@dataclass(frozen=True, eq=False)
class Piecewise:
    """A density on [0, 1] given by its integral over any interval that holds no break inside it."""

    integral: Callable[[Floats, Floats], Floats]
    breaks: Floats
    formula: tuple[float, ...] | None = None

    @classmethod
    def linear(cls, density: Callable[[Floats], Floats], pieces: int) -> "Piecewise":
        """A density that is linear on each of some equal pieces, where the midpoint rule is exact."""
        return cls(lambda low, high: (high - low) * density((low + high) / 2), np.arange(pieces + 1) / pieces)

    @classmethod
    def alternating(cls, density: Callable[[Floats], Floats], pieces: int) -> "Piecewise":
        """A `linear` density that repeats every two pieces, with opposite slopes on them."""
        start, even, odd = density(np.array([0.0, 0.5, 1.5]) / pieces)
        return replace(cls.linear(density, pieces), formula=(Shape.ALTERNATING, pieces, even, odd, 2 * (even - start)))

    def log_masses(self, edges: Floats) -> Floats:
        inside = np.clip(edges, 0, 1)
        points = np.union1d(inside, self.breaks[(self.breaks > inside[0]) & (self.breaks < inside[-1])])
        cell = np.searchsorted(inside, points[1:]) - 1
        masses = np.bincount(cell, self.integral(points[:-1], points[1:]), len(edges) - 1)
        with np.errstate(divide="ignore"):
            return floats(np.log(np.maximum(masses, 0.0)))


UNIFORM = Piecewise.alternating(np.ones_like, 1)


@dataclass(frozen=True, eq=False)
class Product:
    """A product measure on X that enters the two classes' distributions with the given weights."""

    factors: Sequence[LineMeasure]
    positive: float
    negative: float

    def log_masses(self, edges: Sequence[Floats]) -> Floats:
        """Those of each factor between its own edges, one factor after another."""
        normals = [factor for factor in self.factors if type(factor) is Normal]
        if len(normals) < len(self.factors):
            return np.concatenate([factor.log_masses(own) for factor, own in zip(self.factors, edges, strict=True)])
        counts = list(map(len, edges))
        mean, deviation = np.repeat([(factor.mean, factor.deviation) for factor in normals], counts, axis=0).T
        z = (np.concatenate(edges) - mean) / deviation
        starts = np.delete(np.arange(len(z)), np.cumsum(counts) - 1)
        return _standard_log_masses(z[starts], z[starts + 1])


def box_masses(products: Sequence[Product], edges: list[Floats]) -> tuple[Floats, Floats]:
    """P(X ∈ cell, Y = +1) and P(X ∈ cell, Y = −1) for each cell of a grid."""
    positive, negative = np.zeros((2, *(len(side) - 1 for side in edges)))
    for product in products:
        sides = [np.exp(factor.log_masses(side)) for factor, side in zip(product.factors, edges, strict=True)]
        masses = reduce(np.multiply.outer, sides)
        positive += product.positive * masses
        negative += product.negative * masses
    return positive, negative
