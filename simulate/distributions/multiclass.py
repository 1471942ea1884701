"""What a distribution with a column of η for each class offers, and such a distribution as a binary method sees it."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from simulate.core.arrays import Floats, floats, in_chunks
from simulate.core.classes import ManyClasses
from simulate.core.errors import InputError, as_count
from simulate.distributions.base import SETS, Distribution
from simulate.distributions.eta_law import EtaLaw

MAX_CLASSES = 1000


class Multiclass(Distribution):
    """The joint distribution of X in ℝ^d and Y in {0, …, K−1}.

    A subclass gives `d`, `n_classes`, η and a way to draw X.
    """

    _IS_GENERAL = True

    @abstractmethod
    def eta(self, X: Floats) -> Floats:
        """P(Y = k | X = x), of shape (n, K)."""

    @property
    def labelling(self) -> ManyClasses:
        return ManyClasses(as_count("the number of classes", self.n_classes, 2, MAX_CLASSES))

    @cached_property
    def with_two_labels(self) -> Distribution:
        return TwoLabels(self) if self.n_classes == 2 else self

    @cached_property
    def _bayes_errors(self) -> EtaLaw:
        """The distribution of 1 − max η."""
        if self.support is not None:
            return EtaLaw(1 - self.eta(self.support[0]).max(axis=1), self.support[1])
        size = min(self.risk_points, 2**24 // self.d, 2**27 // self.n_classes)
        points, _ = self.weighted_points(size, np.random.default_rng(0))
        errors = in_chunks(lambda X: 1 - self.eta(X).max(axis=1), points, self.n_classes).reshape(SETS, -1)
        return EtaLaw(errors, np.full_like(errors, 1 / errors.shape[1]))

    @property
    def bayes_risk(self) -> float:
        """R* = E[1 − max η]."""
        return self._bayes_errors.expect(floats)

    @property
    def bayes_risk_se(self) -> float:
        return self._bayes_errors.error(floats)

    @cached_property
    def nearest_neighbour_risk(self) -> float:
        """E[1 − Σ η²], the limit of the 1-NN rule's risk (Cover and Hart 1967)."""
        X, mass = self.weighted_points(2**16, np.random.default_rng(0))
        errors = in_chunks(lambda Z: 1 - (self.eta(Z) ** 2).sum(axis=1), X, self.n_classes)
        return float(np.average(errors, weights=mass))

    @cached_property
    def eta_law(self) -> EtaLaw:
        raise InputError(f"a loss of the margin needs two classes, and {type(self).__name__} has {self.n_classes}")


@dataclass(frozen=True, eq=False)
class TwoLabels(Distribution):
    """A distribution that has two columns of η, as a binary method needs it: class 0 is −1, and class 1 is +1."""

    base: Distribution
    place: int = 1
    """That of the class which is +1. With more classes, all the others are −1."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "d", self.base.d)

    def eta(self, X: Floats) -> Floats:
        return np.minimum(self.base.eta(X)[:, self.place], 1)

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Floats, Floats]:
        X, y = self.base.sample(n, rng)
        return X, np.where(y == self.place, 1.0, -1.0)

    def labels_for(self, X: Floats, rng: np.random.Generator) -> Floats:
        return np.where(self.base.labels_for(X, rng) == self.place, 1.0, -1.0)

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return self.base.draw(n, rng)

    def from_uniform(self, U: Floats) -> Floats:
        return self.base.from_uniform(U)

    def even_points(self, k: int, rng: np.random.Generator, sets: int = 1) -> Floats:
        return self.base.even_points(k, rng, sets)

    @cached_property
    def eta_law(self) -> EtaLaw:
        if self.support is None:
            return self.sampled_eta_law(self.base.risk_points)
        return EtaLaw(self.eta(self.support[0]), self.support[1])

    @property
    def marginal_of(self) -> Distribution | None:
        return self.base.marginal_of and self.base.marginal_of.with_two_labels

    support = property(attrgetter("base.support"))
    uniforms = property(attrgetter("base.uniforms"))
    has_variance = property(attrgetter("base.has_variance"))
    density_box = property(attrgetter("base.density_box"))
    holds_records = property(attrgetter("base.holds_records"))
    samples_by_eta = property(attrgetter("base.samples_by_eta"))
