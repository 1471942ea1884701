"""Distributions on the unit cube whose η takes one or two values."""

import itertools
import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Bools, Floats, floats
from simulate.core.errors import require, require_count
from simulate.distributions.base import UnitCube
from simulate.distributions.eta_law import EtaLaw, two_sided
from simulate.distributions.products import UNIFORM, Piecewise, Product


class _NoisyRegion(UnitCube):
    """η is 1−q on a region and q off it, with q = `noise`."""

    noise: float

    def __post_init__(self) -> None:
        require(0 <= self.noise <= 0.5, "noise", "between 0 and 0.5", self.noise)
        require_count("d", self.d)

    @abstractmethod
    def _inside(self, X: Floats) -> Bools: ...

    def eta(self, X: Floats) -> Floats:
        return np.where(self._inside(self.rows(X)), 1 - self.noise, self.noise)

    @cached_property
    def eta_law(self) -> EtaLaw:
        return two_sided(self.noise, self._volume)

    @property
    def _volume(self) -> float:
        return 0.5

    def _parity_products(self, cells: int, axes: int) -> list[Product]:
        """The products for a region where the cell numbers along the first `axes` axes have an even sum."""
        even = Piecewise.alternating(lambda x: 1.0 - _cell(x, cells) % 2, cells)
        odd = Piecewise.alternating(lambda x: floats(_cell(x, cells) % 2), cells)
        products = []
        for parities in itertools.product((0, 1), repeat=axes):
            eta = self.noise if sum(parities) % 2 else 1 - self.noise
            factors = [odd if parity else even for parity in parities] + [UNIFORM] * (self.d - axes)
            products.append(Product(factors, eta, 1 - eta))
        return products


def _cell(x: Floats, cells: int) -> Floats:
    return np.minimum(np.floor(x * cells), cells - 1)


@checks_types
@dataclass(frozen=True)
class Checkerboard(_NoisyRegion):
    """`cells` squares a side, with η = 1−q on those of the origin's colour and q on the others.

    Parameters
    ----------
    cells : along each side.
    d : the dimension.
    noise : q, from 0 to ½.
    """

    cells: int = 2
    d: int = 2
    noise: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("cells", self.cells, 2, 10**6)

    def _inside(self, X: Floats) -> Bools:
        return np.asarray(_cell(X, self.cells).sum(axis=1) % 2 == 0)

    @property
    def _volume(self) -> float:
        return (1 + math.pow(self.cells % 2 / self.cells, self.d)) / 2

    @property
    def is_additive(self) -> bool:
        return self.d == 1 or self.noise == 0.5

    @property
    def products(self) -> list[Product] | None:
        return self._parity_products(self.cells, self.d) if self.d <= 8 else None  # there are 2^d


@checks_types
@dataclass(frozen=True)
class Stripes(_NoisyRegion):
    """Bands across the first coordinate, with η = 1−q and q in turn.

    Parameters
    ----------
    stripes : how many bands.
    d : the dimension.
    noise : q, from 0 to ½.
    """

    stripes: int = 4
    d: int = 2
    noise: float = 0.1
    is_additive = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("stripes", self.stripes, 2, 10**6)

    def _inside(self, X: Floats) -> Bools:
        return np.asarray(_cell(X[:, 0], self.stripes) % 2 == 0)

    @property
    def _volume(self) -> float:
        return math.ceil(self.stripes / 2) / self.stripes

    @property
    def products(self) -> list[Product]:
        return self._parity_products(self.stripes, 1)


@checks_types
@dataclass(frozen=True)
class Disc(_NoisyRegion):
    """η = 1−q on a disc in the middle of the unit square, and q around it.

    Parameters
    ----------
    radius : at most ½.
    noise : q, from 0 to ½.
    """

    radius: float = 0.4
    noise: float = 0.1
    d = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 < self.radius <= 0.5, "radius", "above 0 and at most 0.5", self.radius)

    def _inside(self, X: Floats) -> Bools:
        return np.asarray(((X - 0.5) ** 2).sum(axis=1) <= self.radius**2)

    @property
    def _volume(self) -> float:
        return math.pi * self.radius**2

    @property
    def is_additive(self) -> bool:
        return self.noise in (0, 0.5)

    def box_masses(self, edges: list[Floats]) -> tuple[Floats, Floats]:
        u, v = (np.clip(side, 0, 1) - 0.5 for side in edges)
        area = np.outer(np.diff(u), np.diff(v))
        nearest = np.add.outer(*(np.clip(0, side[:-1], side[1:]) ** 2 for side in (u, v)))
        farthest = np.add.outer(*(np.maximum(side[:-1] ** 2, side[1:] ** 2) for side in (u, v)))
        inside = np.where(farthest <= self.radius**2, area, 0.0)
        i, j = np.nonzero((nearest < self.radius**2) & (farthest > self.radius**2))
        crossed = self._corner(u[i + 1], v[j + 1]) - self._corner(u[i], v[j + 1])
        crossed -= self._corner(u[i + 1], v[j]) - self._corner(u[i], v[j])
        inside[i, j] = np.clip(crossed, 0, area[i, j])
        outside, q = area - inside, self.noise
        return (1 - q) * inside + q * outside, q * inside + (1 - q) * outside

    def _corner(self, u: Floats, v: Floats) -> Floats:
        """The signed area of the disc within the rectangle between its centre and (u, v)."""
        a, b = np.minimum(np.abs(u) / self.radius, 1), np.minimum(np.abs(v) / self.radius, 1)
        flat = np.minimum(a, np.sqrt(1 - b**2))
        arc = (a * np.sqrt(1 - a**2) + np.arcsin(a) - flat * np.sqrt(1 - flat**2) - np.arcsin(flat)) / 2
        return floats(np.sign(u) * np.sign(v) * self.radius**2 * (flat * b + arc))


@checks_types
@dataclass(frozen=True)
class MeaseWyner(_NoisyRegion):
    """η = q + (1−2q)·1{x₁+…+x_J > J/2}, with J = `relevant`.

    Parameters
    ----------
    d : the dimension.
    relevant : J, the number of coordinates that matter.
    noise : q, from 0 to ½.
    """

    d: int = 20
    relevant: int = 5
    noise: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("relevant", self.relevant, 1, self.d)

    def _inside(self, X: Floats) -> Bools:
        return np.asarray(X[:, : self.relevant].sum(axis=1) > self.relevant / 2)

    @property
    def is_additive(self) -> bool:
        return self.relevant == 1 or self.noise in (0, 0.5)


@checks_types
@dataclass(frozen=True)
class PureNoise(UnitCube):
    """Y does not depend on X: η = `p` everywhere.

    Parameters
    ----------
    p : P(Y = 1).
    d : the dimension.
    """

    p: float = 0.3
    d: int = 1
    is_additive = True

    def __post_init__(self) -> None:
        require(0 <= self.p <= 1, "p", "between 0 and 1", self.p)
        require_count("d", self.d)

    def eta(self, X: Floats) -> Floats:
        return np.full(len(self.rows(X)), float(self.p))

    @cached_property
    def eta_law(self) -> EtaLaw:
        return two_sided(self.p, 0.0)

    @property
    def products(self) -> list[Product]:
        return [Product([UNIFORM] * self.d, self.p, 1 - self.p)]
