"""A few boxes, each with a mass and an η."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.distributions.base import Distribution
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.products import Product


@dataclass(frozen=True)
class _Uniform:
    low: float
    high: float

    def log_masses(self, edges: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return floats(np.log(np.diff(np.clip(edges, self.low, self.high)) / (self.high - self.low)))


@checks_types
class Boxes(Distribution):
    """X falls in one of some boxes, with probabilities proportional to `mass`, and is uniform inside it.

    Parameters
    ----------
    low, high : the two corners of each box, of shape (k, d), or flat lists on the line. Boxes must not overlap.
    eta, mass : a value for each box; by default the masses are equal. Outside the boxes, η is taken as ½.
    """

    has_variance = True

    def __init__(self, low: ArrayLike, high: ArrayLike, eta: ArrayLike, mass: ArrayLike | None = None) -> None:
        self.low, self.high = (floats(corner).reshape(len(floats(corner)), -1) for corner in (low, high))
        count, self.d = self.low.shape
        require(self.low.size and np.isfinite(self.low).all(), "low", "rows of finite numbers", low)
        valid = self.high.shape == self.low.shape and np.isfinite(self.high).all() and (self.high > self.low).all()
        require(valid, "high", "above low in every coordinate", high)
        overlaps = ((self.low[:, None] < self.high) & (self.low < self.high[:, None])).all(axis=2)
        require(overlaps.sum() == count, "low", "such that no two boxes overlap", low)
        self.etas, masses = floats(eta), np.ones(count) if mass is None else floats(mass)
        valid = self.etas.shape == (count,) and ((self.etas >= 0) & (self.etas <= 1)).all()
        require(valid, "eta", f"{count} numbers between 0 and 1", eta)
        valid = masses.shape == (count,) and (masses > 0).all() and np.isfinite(masses).all()
        require(valid, "mass", f"{count} positive numbers", mass)
        self.mass = masses / masses.sum()

    def identity(self) -> object:
        return [self.low, self.high, self.etas, self.mass]

    @property
    def density_box(self) -> tuple[Floats, Floats] | None:
        low, high = self.low.min(axis=0), self.high.max(axis=0)
        has_gaps = (self.high - self.low).prod(axis=1).sum() < (1 - 1e-12) * (high - low).prod()
        return None if has_gaps else (low, high)

    @property
    def uniforms(self) -> int:
        return self.d + 1

    def from_uniform(self, U: Floats) -> Floats:
        box = np.searchsorted(np.cumsum(self.mass)[:-1], U[:, 0])
        return floats(self.low[box] + U[:, 1:] * (self.high - self.low)[box])

    def eta(self, X: Floats) -> Floats:
        X = self.rows(X)
        eta = np.full(len(X), 0.5)
        for low, high, value in zip(self.low, self.high, self.etas, strict=True):
            eta[((low <= X) & (high >= X)).all(axis=1)] = value
        return eta

    @cached_property
    def eta_law(self) -> EtaLaw:
        return EtaLaw(self.etas, self.mass)

    @property
    def products(self) -> list[Product]:
        boxes = zip(self.low, self.high, self.etas, self.mass, strict=True)
        return [Product(list(map(_Uniform, low, high)), mass * eta, mass * (1 - eta)) for low, high, eta, mass in boxes]
