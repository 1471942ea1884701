"""Label noise on any distribution: in training and testing alike, or in training alone."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import require
from simulate.core.trust import vouches
from simulate.distributions.base import Distribution, as_generator, require_two_classes
from simulate.distributions.cube import PureNoise, Stripes
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.moving import Derived, TwoLaws
from simulate.distributions.products import Product

_INSTEAD = "Mix the columns of η in a FromEta, and for noise in training alone give that to Shifted."


class _Flips(Derived):
    """`base` with some labels flipped. X keeps its law."""

    base: Distribution

    def __post_init__(self) -> None:
        self._adopt("base")
        require_two_classes(self.base, type(self).__name__, _INSTEAD)

    @property
    @abstractmethod
    def _rates(self) -> tuple[float, float]:
        """The shares of +1 and of −1 that are flipped."""

    def _flip(self, eta: Floats) -> Floats:
        of_positive, of_negative = self._rates
        return of_negative + (1 - (of_positive + of_negative)) * eta

    def _mixed(self, positive: Any, negative: Any) -> tuple[Any, Any]:
        """The masses of the two labels after the flips."""
        of_positive, of_negative = self._rates
        return (1 - of_positive) * positive + of_negative * negative, of_positive * positive + (
            1 - of_negative
        ) * negative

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
    def has_variance(self) -> bool | None:
        return self.base.has_variance if vouches(self.base, "has_variance") else None

    @property
    def density_box(self) -> tuple[Floats | float, Floats | float] | None:
        return self.base.density_box

    @property
    def support(self) -> tuple[Floats, Floats] | None:
        return self.base.support

    @property
    def holds_records(self) -> bool:
        return self.base.holds_records

    @property
    def products(self) -> list[Product] | None:
        products = self.base.products
        return (
            None if products is None else [Product(p.factors, *self._mixed(p.positive, p.negative)) for p in products]
        )

    @property
    def has_product_masses(self) -> bool:
        return type(self).box_masses is _Flips.box_masses and self.base.has_product_masses

    def box_masses(self, edges: list[Floats]) -> tuple[Floats, Floats] | None:
        masses = self.base.box_masses(edges)
        return None if masses is None else self._mixed(*masses)

    @property
    def is_additive(self) -> bool | None:
        # Flips bend the log-odds, which stay additive only if they depend on a single coordinate.
        if vouches(self.base, "is_additive") and (not any(self._rates) or isinstance(self.base, Stripes | PureNoise)):
            return self.base.is_additive
        return super().is_additive


@dataclass(frozen=True)
class LabelNoise(_Flips):
    """`base` with each label flipped with probability q = `noise`: η becomes q + (1−2q)η.

    The test law is noisy too. For noise in training alone, see `Corrupted`.

    Parameters
    ----------
    base : any distribution.
    noise : q, from 0 to ½.
    """

    base: Distribution
    noise: float = 0.1

    def __post_init__(self) -> None:
        require(0 <= self.noise <= 0.5, "noise", "between 0 and 0.5", self.noise)
        super().__post_init__()

    @property
    def _rates(self) -> tuple[float, float]:
        return self.noise, self.noise

    def laws_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        train, test = self.base.laws_at(n, rng)
        if train is test is self.base:
            return self, self
        noisy = replace(self, base=train)
        return noisy, noisy if test is train else replace(self, base=test)

    @property
    def bayes_risk(self) -> float:
        return self.noise + (1 - 2 * self.noise) * self.base.bayes_risk

    @cached_property
    def eta_law(self) -> EtaLaw:
        return replace(self.base.eta_law, values=self._flip(self.base.eta_law.values))


@dataclass(frozen=True)
class Flipped(_Flips):
    """The training law of `Corrupted`."""

    base: Distribution
    flip_positive: float
    flip_negative: float

    @property
    def _rates(self) -> tuple[float, float]:
        return self.flip_positive, self.flip_negative

    @property
    def marginal_of(self) -> Distribution:
        return self.base

    @property
    def samples_by_eta(self) -> bool:
        return self.base.samples_by_eta

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Floats, Floats]:
        rng = as_generator(rng)
        X, y = self.base.sample(n, rng)
        return X, np.where(rng.random(len(y)) < np.where(y > 0, *self._rates), -y, y)

    @cached_property
    def eta_law(self) -> EtaLaw:
        law = self.base.eta_law.unfolded()
        return replace(law, values=self._flip(law.values))


@dataclass(frozen=True)
class Corrupted(TwoLaws):
    """`base` with labels flipped in training only. Models are judged on the clean law.

    Parameters
    ----------
    base : any distribution of two classes, or a function of n that gives one.
    flip_positive, flip_negative : the share of +1 that become −1, and of −1 that become +1. They sum to less than 1.
    """

    base: Distribution
    flip_positive: float = 0.1
    flip_negative: float = 0.1

    def __post_init__(self) -> None:
        require(0 <= self.flip_positive < 1, "flip_positive", "from 0 to below 1", self.flip_positive)
        valid = 0 <= self.flip_negative < 1 - self.flip_positive
        require(valid, "flip_negative", "from 0 to below 1 − flip_positive", self.flip_negative)
        self._adopt("base")
        require_two_classes(self.base, "Corrupted", _INSTEAD)
        super().__post_init__()

    def laws_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        train, test = self.base.laws_at(n, rng)
        return Flipped(train, self.flip_positive, self.flip_negative), test
