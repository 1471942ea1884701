"""The sequence of distributions behind the minimax lower bound for classification."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, as_count, require, require_count
from simulate.core.power_law import PowerLaw
from simulate.distributions.base import Distribution
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.moving import DistributionForEachN

MAX_CELLS = 2**24


@checks_types
@dataclass(frozen=True)
class Hypercube(DistributionForEachN):
    """The hardest distributions of a given smoothness and margin. No method's mean excess is below `least_excess(n)`.

    The unit cube is cut into q^d equal cells, q = ⌈n^(1/(2β+d))⌉, and X is uniform on the middle half of each side.
    In m = ⌈q^(d−aβ)⌉ of them η = (1 ± δ)/2 with δ = q^−β, and in the rest η = ½. Each replicate has new signs.

    Parameters
    ----------
    d : the dimension.
    smoothness : β, the Hölder exponent of η.
    margin : a, with P(0 < |η − ½| ≤ s) = O(s^a). It needs aβ ≤ d.
    """

    d: int = 1
    smoothness: float = 1.0
    margin: float = 0.0

    def __post_init__(self) -> None:
        require_count("d", self.d, 1, 24)
        require(0 < self.smoothness <= 50, "smoothness", "above 0 and at most 50", self.smoothness)
        require(0 <= self.margin * self.smoothness <= self.d, "margin", "from 0 to d/smoothness", self.margin)

    @property
    def minimax_rate(self) -> float:
        """r = β(1+a)/(2β+d): `least_excess(n)` falls like n^−r."""
        return self.smoothness * (1 + self.margin) / (2 * self.smoothness + self.d)

    def _shape(self, n: int) -> tuple[int, int, float]:
        """q, m and δ."""
        side = PowerLaw(exponent=1 / (2 * self.smoothness + self.d)).ceil(n)
        marked = side ** (self.d - self.margin * self.smoothness)
        return side, math.ceil(marked * (1 - 1e-14)), side**-self.smoothness

    def least_excess(self, n: int) -> float:
        """The mean excess of the majority in each cell, which nothing beats on average over the signs."""
        from scipy.stats import binom

        n = as_count("n", n, most=10**15)
        side, marked, delta = self._shape(n)
        mass = float(side) ** -self.d
        reach = 10 * math.sqrt(n * mass) + 30
        counts = np.arange(max(int(n * mass - reach), 0), min(int(n * mass + reach), n) + 1)
        wrong = (1 - delta) / 2
        errs = binom.sf(counts // 2, counts, wrong) + (counts % 2 == 0) * binom.pmf(counts // 2, counts, wrong) / 2
        return float(marked * mass * delta * (binom.pmf(counts, n, mass) @ errs))

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        side, marked, delta = self._shape(n)
        if side**self.d > MAX_CELLS:
            raise InputError(f"distribution: at n = {n} the hypercube has over {MAX_CELLS:,} cells. Lower d or n")
        distribution = SignedCells(self.d, side, marked, delta, int(rng.integers(2**63)))
        return distribution, distribution


@dataclass(frozen=True)
class SignedCells(Distribution):
    """One distribution of `Hypercube`. The first `marked` cells have signs, which `seed` draws."""

    d: int
    side: int
    marked: int
    delta: float
    seed: int
    has_variance = True

    @cached_property
    def _tilts(self) -> Floats:
        """2η − 1 in each cell."""
        tilts = np.zeros(self.side**self.d)
        tilts[: self.marked] = np.random.default_rng(self.seed).choice([-self.delta, self.delta], self.marked)
        return tilts.reshape((self.side,) * self.d)

    def from_uniform(self, U: Floats) -> Floats:
        cell, within = np.divmod(U * self.side, 1)
        return floats((cell + 0.25 + within / 2) / self.side)

    def eta(self, X: Floats) -> Floats:
        cells = np.clip(self.rows(X) * self.side, 0, self.side - 1).astype(np.int64)
        return floats((1 + self._tilts[tuple(cells.T)]) / 2)

    @property
    def bayes_risk(self) -> float:
        return (1 - self.delta * self.marked / self._tilts.size) / 2

    @cached_property
    def eta_law(self) -> EtaLaw:
        tilts, counts = np.unique(self._tilts, return_counts=True)
        return EtaLaw((1 + tilts) / 2, counts / counts.sum())

    @cached_property
    def _summed_tilts(self) -> Floats:
        """The integral of 2η − 1 from the origin to each corner of a cell."""
        total = np.pad(self._tilts, (1, 0)) / self.side**self.d
        for axis in range(self.d):
            total = total.cumsum(axis)
        return floats(total)

    def box_masses(self, edges: list[Floats]) -> tuple[Floats, Floats]:
        mass, tilt = np.ones(()), self._summed_tilts
        for axis, side in enumerate(edges):
            scaled = np.clip(side, 0, 1) * self.side
            cell = np.minimum(scaled.astype(np.int64), self.side - 1)
            passed = np.clip(2 * (scaled - cell) - 0.5, 0, 1)  # the share of the cell's mass that is below the edge
            mass = np.multiply.outer(mass, np.diff(cell + passed) / self.side)
            below, above = (np.moveaxis(tilt.take(cell + k, axis), axis, -1) for k in (0, 1))
            tilt = np.moveaxis(np.diff(below + passed * (above - below)), -1, axis)
        tilt = np.clip(tilt, -self.delta * mass, self.delta * mass)  # against rounding
        return (mass + tilt) / 2, (mass - tilt) / 2
