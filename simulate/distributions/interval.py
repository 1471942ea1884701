"""Distributions on the unit interval with a continuous η."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require, require_count
from simulate.distributions.base import UnitCube
from simulate.distributions.eta_law import EtaLaw, quadrature
from simulate.distributions.products import Piecewise, Product, Shape


@dataclass(frozen=True)
class Triangle(UnitCube):
    """η(x) = 2 min({kx}, 1−{kx}) with k = `periods`, so that η(X) is uniform.

    Parameters
    ----------
    periods : k, the number of peaks.
    """

    periods: int = 2
    d = 1
    bayes_risk = 0.25
    exponential_risk = math.pi / 4

    def __post_init__(self) -> None:
        require_count("periods", self.periods, 1, 10**6)

    def eta(self, X: Floats) -> Floats:
        return self._wave(self.rows(X)[:, 0])

    def _wave(self, x: Floats) -> Floats:
        phase = self.periods * x % 1
        return 2 * np.minimum(phase, 1 - phase)

    @cached_property
    def eta_law(self) -> EtaLaw:
        return EtaLaw(*quadrature([0, 0.5, 1]))

    @property
    def products(self) -> list[Product]:
        return [
            Product([Piecewise.alternating(self._wave, 2 * self.periods)], 1, 0),
            Product([Piecewise.alternating(lambda x: 1 - self._wave(x), 2 * self.periods)], 0, 1),
        ]


@checks_types
@dataclass(frozen=True)
class Tsybakov(UnitCube):
    """η(x) = ½ + ½ sign(2x−1) |2x−1|^p; the noise exponent is 1/p.

    Parameters
    ----------
    p : the larger, the longer η stays near ½.
    """

    p: float = 1.0
    d = 1

    def __post_init__(self) -> None:
        require(0.001 <= self.p <= 100, "p", "between 0.001 and 100", self.p)

    def eta(self, X: Floats) -> Floats:
        centred = 2 * self.rows(X)[:, 0] - 1
        return floats((1 + np.sign(centred) * np.abs(centred) ** self.p) / 2)

    @property
    def bayes_risk(self) -> float:
        return self.p / (2 * (self.p + 1))

    @cached_property
    def eta_law(self) -> EtaLaw:
        x, weights = quadrature([0, 0.5, 1])
        return EtaLaw(self.eta(x[:, None]), weights)

    @property
    def products(self) -> list[Product]:
        def tilt(low: Floats, high: Floats) -> Floats:
            """The integral of η − ½."""
            power = self.p + 1
            return (np.abs(2 * high - 1) ** power - np.abs(2 * low - 1) ** power) / (4 * power)

        def side(sign: int) -> Piecewise:
            formula = (Shape.TILTED, self.p, sign)
            return Piecewise(lambda low, high: (high - low) / 2 + sign * tilt(low, high), np.empty(0), formula)

        return [Product([side(1)], 1, 0), Product([side(-1)], 0, 1)]
