"""Label noise on any distribution: in training and testing alike, or in training alone."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, as_matrix, floats
from simulate.core.classes import Classes
from simulate.core.errors import InputError, require
from simulate.core.identity import added
from simulate.core.power_law import PowerLaw
from simulate.core.seeds import globals_kept
from simulate.core.trust import vouches
from simulate.distributions.base import Distribution, Legend, as_generator
from simulate.distributions.cube import PureNoise, Stripes
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.moving import Derived, TwoDistributions
from simulate.distributions.multiclass import TwoLabels
from simulate.distributions.products import Product

Matrix: TypeAlias = tuple[tuple[float, ...], ...]
_RATES = ("flip_positive", "flip_negative")
Rate: TypeAlias = float | Callable[..., Any]


class Flips(Derived):
    """`base` with some labels flipped. X keeps its distribution."""

    base: Distribution

    def __post_init__(self) -> None:
        self._adopt("base")

    @property
    def labelling(self) -> Classes:
        return self.base.labelling

    @cached_property
    def with_two_labels(self) -> Distribution:
        """The labels are flipped first, so that every method gets the same ones."""
        return self if self.base.with_two_labels is self.base else TwoLabels(self)

    @property
    def uniforms(self) -> int | None:
        return self.base.uniforms

    def from_uniform(self, U: Floats) -> Floats:
        return self.base.from_uniform(U)

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return self.base.draw(n, rng)

    @property
    def has_variance(self) -> bool | None:
        if not vouches(self.base, "has_variance"):
            return None
        return self.base.has_variance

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
    def table_legend(self) -> Legend | None:
        return self.base.table_legend


class ConstantFlips(Flips):
    """With rates that do not depend on x, under which the masses of boxes stay known."""

    @property
    @abstractmethod
    def _matrix(self) -> Floats:
        """Row k is the distribution of the label that class k gets."""

    @property
    def _rates(self) -> tuple[float, float]:
        """For two classes, the shares of +1 and of −1 that are flipped."""
        return float(self._matrix[1, 0]), float(self._matrix[0, 1])

    def _flip(self, eta: Floats) -> Floats:
        of_positive, of_negative = self._rates
        return of_negative + (1 - (of_positive + of_negative)) * eta

    def _mixed(self, positive: Any, negative: Any) -> tuple[Any, Any]:
        """The masses of the two labels after the flips."""
        of_positive, of_negative = self._rates
        kept = (1 - of_positive) * positive, (1 - of_negative) * negative
        return kept[0] + of_negative * negative, of_positive * positive + kept[1]

    def eta(self, X: Floats) -> Floats:
        eta = self.base.eta(X)
        if self.labelling.is_binary:
            return self._flip(eta)
        return floats(eta @ self._matrix)

    @property
    def products(self) -> list[Product] | None:
        products = self.base.products
        if products is None:
            return None
        return [Product(p.factors, *self._mixed(p.positive, p.negative)) for p in products]

    @property
    def has_product_masses(self) -> bool:
        return type(self).box_masses is ConstantFlips.box_masses and self.base.has_product_masses

    def box_masses(self, edges: list[Floats]) -> tuple[Floats, Floats] | None:
        masses = self.base.box_masses(edges)
        return None if masses is None else self._mixed(*masses)

    @property
    def is_additive(self) -> bool | None:
        # Flips bend the log-odds, which stay additive only if they depend on a single coordinate.
        if vouches(self.base, "is_additive") and (not any(self._rates) or isinstance(self.base, Stripes | PureNoise)):
            return self.base.is_additive
        return super().is_additive


@checks_types
@dataclass(frozen=True)
class LabelNoise(ConstantFlips):
    """`base` with each label flipped with probability q = `noise`: η becomes q + (1−2q)η.

    With more classes a flipped label is any of the others alike. The test distribution is noisy too. For noise in
    training alone, see `Corrupted`.

    Parameters
    ----------
    base : any distribution.
    noise : q, from 0 to ½; or with K classes, to 1 − 1/K.
    """

    base: Distribution
    noise: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        most = 1 if self.depends_on_n else 1 - 1 / self.n_classes
        require(0 <= self.noise <= most, "noise", f"between 0 and {most:.3g}", self.noise)

    @property
    def _matrix(self) -> Floats:
        return floats(np.where(np.eye(self.n_classes), 1 - self.noise, self.noise / (self.n_classes - 1)))

    @property
    def _kept(self) -> float:
        """The share of a difference between two classes' η that is left."""
        return 1 - self.n_classes / (self.n_classes - 1) * self.noise

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        train, test = self.base.distributions_at(n, rng)
        if train is test is self.base:
            return self, self
        noisy = replace(self, base=train)
        if test is train:
            return noisy, noisy
        return noisy, replace(self, base=test)

    @property
    def bayes_risk(self) -> float:
        return self.noise + self._kept * self.base.bayes_risk

    @property
    def bayes_risk_se(self) -> float:
        return self._kept * self.base.bayes_risk_se

    @property
    def nearest_neighbour_risk(self) -> float:
        uniform = 1 - 1 / self.n_classes
        return uniform - self._kept**2 * (uniform - self.base.nearest_neighbour_risk)

    @cached_property
    def eta_law(self) -> EtaLaw:
        return replace(self.base.eta_law, values=self._flip(self.base.eta_law.values))


class _OfTraining(Flips):
    """The training distribution of `Corrupted`.

    Its labels are those of `base`, with some of them flipped afterwards.
    """

    @abstractmethod
    def _flipped(self, X: Floats, y: Floats, rng: np.random.Generator) -> Floats: ...

    @property
    def marginal_of(self) -> Distribution:
        return self.base

    @property
    def samples_by_eta(self) -> bool:
        return self.base.samples_by_eta

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Floats, Floats]:
        rng = as_generator(rng)
        X, y = self.base.sample(n, rng)
        return X, self._flipped(X, y, rng)

    def labels_for(self, X: Floats, rng: np.random.Generator) -> Floats:
        return self._flipped(X, self.base.labels_for(X, rng), rng)


@dataclass(frozen=True)
class Flipped(_OfTraining, ConstantFlips):
    """With the same rates everywhere."""

    base: Distribution
    flips: Matrix

    @property
    def _matrix(self) -> Floats:
        return floats(self.flips)

    def _flipped(self, X: Floats, y: Floats, rng: np.random.Generator) -> Floats:
        if not self.labelling.is_binary:
            return self.labelling.draw(self._matrix[self.labelling.indices(y)], rng)
        return np.where(rng.random(len(y)) < np.where(y > 0, *self._rates), -y, y)

    @cached_property
    def eta_law(self) -> EtaLaw:
        distribution = self.base.eta_law.unfolded()
        return replace(distribution, values=self._flip(distribution.values))


@dataclass(frozen=True, eq=False)
class FlippedByX(_OfTraining):
    """With rates that may depend on x, for two classes."""

    base: Distribution
    flip_positive: Rate
    flip_negative: Rate

    def _rate(self, name: str, X: Floats) -> Floats:
        rate = getattr(self, name)
        try:
            values = floats(rate(X.copy()) if callable(rate) else rate).reshape(-1)
        except Exception as error:
            raise InputError(f"{name} raised {type(error).__name__}: {error}") from error
        require(len(values) in (1, len(X)), name, f"one number for each of the {len(X)} rows of X", len(values))
        for value in values[~((values >= 0) & (values <= 1))][:1]:
            require(False, name, "between 0 and 1 at every x", float(value))
        return values

    def eta(self, X: Floats) -> Floats:
        X = self.rows(X)
        negative, positive = self.labelling.columns(self.base.eta(X)).T
        eta = np.minimum(positive * (1 - self._rate("flip_positive", X)) + negative * self._rate("flip_negative", X), 1)
        return floats(eta if self.labelling.is_binary else np.c_[1 - eta, eta])

    def _flipped(self, X: Floats, y: Floats, rng: np.random.Generator) -> Floats:
        places = self.labelling.indices(y)
        rates = np.where(places, self._rate("flip_positive", X), self._rate("flip_negative", X))
        return floats(np.take(self.labelling.labels, places ^ (rng.random(len(y)) < rates)))

    @cached_property
    def eta_law(self) -> EtaLaw:
        if self.support is None:
            return self.sampled_eta_law(self.risk_points)
        return EtaLaw(self.eta(self.support[0]), self.support[1])


@dataclass(frozen=True)
class Corrupted(TwoDistributions):
    """`base` with labels flipped in training only. Models are judged on the clean distribution.

    Parameters
    ----------
    base : any distribution, or a function of n that gives one.
    flip_positive, flip_negative : the share of +1 that become −1, and of −1 that become +1. Either may be a
        function of X, which gives a rate from 0 to 1 for each row. Two numbers must sum to less than 1.
    flips : in place of those two, a matrix whose row k is the distribution of the training label when the true one is
        k. For two classes the rows are −1 and +1.
    """

    base: Distribution
    flip_positive: Rate = 0.1
    flip_negative: Rate = 0.1
    flips: Matrix | None = added(None)

    def __post_init__(self) -> None:
        numbers = {
            name: rate for name in _RATES if not callable(rate := getattr(self, name)) or isinstance(rate, PowerLaw)
        }
        for name, rate in numbers.items():
            require(
                isinstance(rate, Real) and 0 <= float(rate) < 1, name, "from 0 to below 1, or a function of X", rate
            )
        require(sum(numbers.values()) < 1, "flip_negative", "below 1 − flip_positive", self.flip_negative)
        self._adopt("base")
        if self.flips is not None:
            if (self.flip_positive, self.flip_negative) != (Corrupted.flip_positive, Corrupted.flip_negative):
                raise InputError("flips takes the place of flip_positive and flip_negative: give one or the other")
            matrix = as_matrix("flips", self.flips)
            for k, row in enumerate(matrix):
                are_probabilities = min(row) >= 0 and abs(sum(row) - 1) < 1e-9
                require(are_probabilities, f"flips[{k}]", "probabilities that sum to 1", list(row))
            object.__setattr__(self, "flips", matrix)
        super().__post_init__()
        if len(numbers) < len(_RATES) and not self.depends_on_n:  # so that a wrong rate is refused before any fit
            with globals_kept():
                self.sample(max(min(4096, 2**22 // self.d), 1), 0)

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        train, test = self.base.distributions_at(n, rng)
        count, (positive, negative) = train.n_classes, (self.flip_positive, self.flip_negative)
        expected = f"a matrix of {count} rows and {count} columns, one for each class"
        if self.flips is None and count > 2:
            raise InputError(f"flip_positive and flip_negative need two classes. Give flips, {expected}")
        if callable(positive) or callable(negative):
            return FlippedByX(train, positive, negative), test
        flips = self.flips or ((1 - negative, negative), (positive, 1 - positive))
        require(np.shape(flips) == (count, count), "flips", expected, self.flips)
        return Flipped(train, flips), test
