"""scikit-learn's two moons and two circles, with a uniform angle in place of its evenly spaced ones."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import expit, i0e, ndtri, roots_legendre

from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.distributions.base import Distribution

NODES = 20
DEPTH = 30.0
"""An integrand is cut off where its logarithm has fallen by this much."""
_INNER_CENTRE = np.array([1.0, 0.5])


class _Arcs(Distribution):
    """Two equally likely classes, each uniform on an arc and then blurred by Gaussian noise."""

    d = 2
    noise: float
    risk_points = 2**18

    def __post_init__(self) -> None:
        require(isinstance(self.noise, Real) and 0 < self.noise < math.inf, "noise", "a positive number", self.noise)

    @property
    def uniforms(self) -> int:
        """The class, the angle, and the noise in each coordinate."""
        return 4


def _on_circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True)
class Moons(_Arcs):
    """Two interleaving half circles, as `sklearn.datasets.make_moons` draws them. Its label 1 is our +1.

    Parameters
    ----------
    noise : the standard deviation of the Gaussian noise in each coordinate.
    """

    noise: float = 0.2
    density_box = (-np.inf, np.inf)
    has_variance = True

    def from_uniform(self, U: Floats) -> Floats:
        points = _on_circle(np.pi * U[:, 1])
        return floats(np.where(U[:, :1] < 0.5, points, _INNER_CENTRE - points) + self.noise * ndtri(U[:, 2:]))

    def eta(self, X: Floats) -> Floats:
        X = self.rows(X)
        return floats(expit(self._log_density(_INNER_CENTRE - X) - self._log_density(X)))

    def _log_density(self, X: Floats) -> Floats:
        """That of the upper half of the unit circle with its noise, but for a constant.

        A point of the arc at the angle u from x has the squared distance 1 + r² − 2r·cos u. The angles that the arc
        covers are folded into two ranges within [0, π], in each of which the integrand falls.
        """
        radius, off_top = np.hypot(*X.T), np.abs(np.arctan2(*X.T))
        is_beside, quarter = off_top < np.pi / 2, np.pi / 2
        first = np.maximum(off_top - quarter, 0), np.minimum(off_top + quarter, np.pi)
        second = np.where(is_beside, 0, 3 * quarter - off_top), np.where(is_beside, quarter - off_top, np.pi)
        integrals = [_log_integral(radius / self.noise**2, *ends) for ends in (first, second)]
        return floats(np.logaddexp(*integrals) - radius**2 / (2 * self.noise**2))


def _log_integral(kappa: Floats, low: Floats, high: Floats) -> Floats:
    """ln ∫ exp(κ·cos u) du, by Gauss–Legendre quadrature over the part of the range that matters."""
    top = np.cos(low)
    with np.errstate(divide="ignore"):
        width = np.maximum(np.arccos(np.maximum(top - DEPTH / kappa, np.cos(high))) - low, 0)
        nodes = zip(*roots_legendre(NODES), strict=True)
        total = sum(weight * np.exp(kappa * (_cos(low + width * ((node + 1) / 2)) - top)) for node, weight in nodes)
        return floats(kappa * top + np.log(total * width / 2))


def _cos(angles: Floats) -> Floats:
    """Within [0, π]. NumPy has vector instructions for the tangent of a double, and none for its cosine."""
    return floats(2 / (1 + np.tan(angles / 2) ** 2) - 1)


@dataclass(frozen=True)
class Circles(_Arcs):
    """A small circle inside a large one, as `sklearn.datasets.make_circles` draws them. The small one is +1.

    Parameters
    ----------
    noise : the standard deviation of the Gaussian noise in each coordinate.
    factor : the radius of the small circle. That of the large one is 1.
    """

    noise: float = 0.1
    factor: float = 0.8
    density_box = (-np.inf, np.inf)
    has_variance = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require(isinstance(self.factor, Real) and 0 <= self.factor < 1, "factor", "from 0 to below 1", self.factor)

    def from_uniform(self, U: Floats) -> Floats:
        radii = np.where(U[:, :1] < 0.5, 1.0, self.factor)
        return floats(radii * _on_circle(2 * np.pi * U[:, 1]) + self.noise * ndtri(U[:, 2:]))

    def eta(self, X: Floats) -> Floats:
        """The distance from the centre has a Rice distribution in each class."""
        distance, variance = np.hypot(*self.rows(X).T), self.noise**2
        inner, outer = (
            np.log(i0e(distance * radius / variance)) - (distance - radius) ** 2 / (2 * variance)
            for radius in (self.factor, 1.0)
        )
        return floats(expit(inner - outer))
