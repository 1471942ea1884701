"""Label noise on any distribution."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import require
from simulate.core.trust import vouches
from simulate.distributions.base import Distribution
from simulate.distributions.cube import PureNoise, Stripes
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.products import Product


@dataclass(frozen=True)
class LabelNoise(Distribution):
    """`base` with each label flipped with probability q = `noise`: η becomes q + (1−2q)η.

    Parameters
    ----------
    base : any distribution.
    noise : q, from 0 to ½.
    """

    base: Distribution
    noise: float = 0.1

    def __post_init__(self) -> None:
        require(0 <= self.noise <= 0.5, "noise", "between 0 and 0.5", self.noise)
        object.__setattr__(self, "d", self.base.d)

    def _flip(self, eta: Floats) -> Floats:
        return self.noise + (1 - 2 * self.noise) * eta

    def eta(self, X: Floats) -> Floats:
        return self._flip(self.base.eta(X))

    @property
    def uniforms(self) -> int | None:
        return self.base.uniforms

    def from_uniform(self, U: Floats) -> Floats:
        return self.base.from_uniform(U)

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return self.base.draw(n, rng)

    @property
    def bayes_risk(self) -> float:
        return self.noise + (1 - 2 * self.noise) * self.base.bayes_risk

    @cached_property
    def eta_law(self) -> EtaLaw:
        return replace(self.base.eta_law, values=self._flip(self.base.eta_law.values))

    @property
    def is_additive(self) -> bool | None:
        # Noise bends the log-odds, which stay additive only if they depend on a single coordinate.
        if vouches(self.base, "is_additive") and (self.noise == 0 or isinstance(self.base, Stripes | PureNoise)):
            return self.base.is_additive
        return super().is_additive

    @property
    def has_variance(self) -> bool | None:
        return self.base.has_variance if vouches(self.base, "has_variance") else None

    def remarks(self, n: int) -> Iterator[str]:
        return self.base.remarks(n)

    @property
    def support(self) -> tuple[Floats, Floats] | None:
        return self.base.support

    @property
    def products(self) -> list[Product] | None:
        products, q = self.base.products, self.noise
        if products is None:
            return None
        return [
            Product(p.factors, (1 - q) * p.positive + q * p.negative, q * p.positive + (1 - q) * p.negative)
            for p in products
        ]

    @property
    def has_product_masses(self) -> bool:
        return type(self).box_masses is LabelNoise.box_masses and self.base.has_product_masses

    def box_masses(self, edges: list[Floats]) -> tuple[Floats, Floats] | None:
        masses, q = self.base.box_masses(edges), self.noise
        if masses is None:
            return None
        return (1 - q) * masses[0] + q * masses[1], q * masses[0] + (1 - q) * masses[1]
