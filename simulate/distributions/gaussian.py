"""Classes that are mixtures of Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri, softmax

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints, floats
from simulate.core.errors import require
from simulate.core.score import Linear
from simulate.distributions.base import Distribution
from simulate.distributions.eta_law import EtaLaw, condensed, quadrature
from simulate.distributions.products import Normal, Product


def _as_tuples(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return value
    return tuple(map(_as_tuples, value))


@checks_types
@dataclass(frozen=True)
class Gaussian:
    """One component. `covariance` is a variance, one variance per coordinate, or a matrix.

    Parameters
    ----------
    label : 1 or −1.
    mean, covariance : of X in this component.
    weight : its share, before the weights are scaled to sum to 1.
    """

    label: int
    mean: tuple[float, ...]
    covariance: float | tuple[float, ...] | tuple[tuple[float, ...], ...] = 1.0
    weight: float = 1.0

    def __post_init__(self) -> None:
        for name in ("mean", "covariance"):  # lists and arrays will do
            object.__setattr__(self, name, _as_tuples(getattr(self, name)))
        if isinstance(self.mean, int | float):
            object.__setattr__(self, "mean", (self.mean,))
        d, shape = len(self.mean), np.shape(np.array(self.covariance, dtype=object))
        require(self.label in (-1, 1), "label", "1 or -1", self.label)
        require(d and np.isfinite(self.mean).all(), "mean", "a list of numbers", self.mean)
        require(0 < self.weight < np.inf, "weight", "a positive number", self.weight)
        require(shape in ((), (d,), (d, d)), "covariance", f"a number, {d} numbers or {d} rows", self.covariance)
        root = floats(self.covariance)
        valid = np.isfinite(root).all() and np.array_equal(root, root.T)
        least = (np.linalg.eigvalsh(root) if valid and root.ndim == 2 else root).min()
        require(valid and least > 0, "covariance", "symmetric and positive definite", self.covariance)

    @cached_property
    def root(self) -> Floats:
        """The standard deviations if the coordinates are independent, else the Cholesky factor."""
        covariance = floats(self.covariance)
        if covariance.ndim == 2 and np.count_nonzero(covariance) > len(covariance):
            return floats(np.linalg.cholesky(covariance))
        variances = np.diag(covariance) if covariance.ndim == 2 else covariance
        return np.sqrt(np.broadcast_to(variances, len(self.mean)))

    def whiten(self, X: Floats) -> Floats:
        centred = X - self.centre
        if self.root.ndim == 2:
            return floats(np.linalg.solve(self.root, centred.T).T)
        return floats(centred / self.root)

    def colour(self, Z: Floats) -> Floats:
        """The inverse of `whiten`."""
        if self.root.ndim == 2:
            return self.centre + Z @ self.root.T
        return self.centre + Z * self.root

    def of_score(self, score: Linear) -> tuple[float, float]:
        """The mean and the standard deviation of a linear score in this component."""
        spread = score.weights * self.root if self.root.ndim == 1 else score.weights @ self.root
        return float(score.weights @ self.centre) + score.offset, float(np.linalg.norm(spread))

    @cached_property
    def centre(self) -> Floats:
        return floats(self.mean)

    def log_density(self, X: Floats) -> Floats:
        """ln(weight · density), up to a constant that depends on d alone."""
        if self.root.ndim == 2:
            scales, squares = np.diag(self.root), np.square(self.whiten(X)).sum(axis=1)
        else:
            scales, (squares,) = self.root, cdist(self.centre[None], X, "sqeuclidean", w=self.root**-2)
        return floats(np.log(self.weight) - np.log(scales).sum() - squares / 2)


def shares_at(components: Sequence[Gaussian], X: Floats) -> Floats:
    """A row for each component: the chance that each point came from it."""
    return floats(softmax([part.log_density(X) for part in components], axis=0))


def _eta(components: Sequence[Gaussian], X: Floats) -> Floats:
    shares, is_positive = shares_at(components, X), np.array([part.label == 1 for part in components])
    positive = shares[is_positive].sum(axis=0)
    return floats(positive / (positive + shares[~is_positive].sum(axis=0)))


def drawn_from(components: Sequence[Gaussian], chosen: Ints, U: Floats) -> Floats:
    """A draw for each row of uniform numbers, from the component that is chosen for it."""
    X = floats(ndtri(U))
    if all(part.root.ndim == 1 for part in components):
        roots = floats([part.root for part in components])
        if (roots != 1).any():
            X *= roots.take(chosen, axis=0)
        X += floats([part.centre for part in components]).take(chosen, axis=0)
        return X
    for k, part in enumerate(components):
        X[chosen == k] = part.colour(X[chosen == k])
    return X


class Mixture(Distribution):
    """Everything that follows from a list of Gaussian components."""

    components: tuple[Gaussian, ...]
    has_variance = True
    density_box = (-np.inf, np.inf)

    @property
    def shares(self) -> Floats:
        weights = floats([part.weight for part in self.components])
        return floats(weights / weights.sum())

    @property
    def uniforms(self) -> int:
        return self.d + 1

    def from_uniform(self, U: Floats) -> Floats:
        return drawn_from(self.components, np.searchsorted(np.cumsum(self.shares)[:-1], U[:, 0]), U[:, 1:])

    def eta(self, X: Floats) -> Floats:
        return _eta(self.components, self.rows(X))

    @cached_property
    def separation(self) -> float | None:
        """For two components of one covariance, whose log-odds are linear: the distance between their means in it."""
        first, second, *others = self.components
        if others or not np.array_equal(first.root, second.root):
            return None
        return float(np.linalg.norm(first.whiten(second.centre[None])))

    @property
    def bayes_risk(self) -> float:
        if not self.separation:
            return super().bayes_risk
        cut = np.log(self.shares[0] / self.shares[1]) / self.separation
        return float(self.shares @ ndtr(-self.separation / 2 - np.array([cut, -cut])))

    @cached_property
    def eta_law(self) -> EtaLaw:
        return _integrated(self.components) or super().eta_law

    @cached_property
    def products(self) -> list[Product] | None:
        if any(part.root.ndim == 2 for part in self.components):
            return None
        return [
            Product(list(map(Normal, part.mean, part.root)), share * (part.label > 0), share * (part.label < 0))
            for part, share in zip(self.components, self.shares, strict=True)
        ]


@checks_types
@dataclass(frozen=True)
class GaussianMixture(Mixture):
    """Any labelled Gaussian components; their weights are scaled to sum to 1.

    Parameters
    ----------
    components : `Gaussian`s of one dimension and both labels.
    """

    components: tuple[Gaussian, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "components", tuple(self.components))
        labels = sorted({part.label for part in self.components})
        lengths = sorted({len(part.mean) for part in self.components})
        require(labels == [-1, 1], "components", "of both labels, 1 and -1", labels)
        require(len(lengths) == 1, "components", "of one dimension", lengths)
        object.__setattr__(self, "d", lengths[0])

    @property
    def revision(self) -> int:
        """1 where R* has a closed form."""
        return int(bool(self.separation))

    @property
    def is_additive(self) -> bool | None:
        if len(self.components) == 2 and self.products:
            return True
        return super().is_additive


def _reduced(components: tuple[Gaussian, ...]) -> tuple[Gaussian, ...]:
    """With a common covariance, η depends only on the span of the means: the same problem in that span."""
    first = components[0]
    if not all(np.array_equal(part.root, first.root) for part in components):
        return components
    left, lengths, _ = np.linalg.svd(first.whiten(floats([p.mean for p in components])), full_matrices=False)
    means = (left * lengths)[:, : max(int((lengths > 1e-12).sum()), 1)]
    return tuple(Gaussian(p.label, tuple(m), 1.0, p.weight) for p, m in zip(components, means, strict=True))


@lru_cache(maxsize=32)
def _integrated(components: tuple[Gaussian, ...]) -> EtaLaw | None:
    """The law of η by quadrature under each component, where that is good to 1e-6; otherwise None."""
    components = _reduced(components)
    d, total = len(components[0].mean), sum(part.weight for part in components)
    if d > 2:
        return None
    # A wide component's nodes must also resolve the narrowest one.
    roots = [np.diag(part.root) if part.root.ndim == 1 else part.root for part in components]
    if max(np.linalg.norm(np.linalg.solve(a, b), 2) for a in roots for b in roots) > (100 if d == 1 else 3):
        return None
    if d == 1:
        z, weights = quadrature(np.linspace(-8, 8, 33).tolist())
        Z = z[:, None]
    else:
        # A Fibonacci lattice has no rows along which the errors at the kink η = ½ could add up.
        k, count = np.arange(832040), 832040
        Z = 13 * (np.column_stack([k / count, k * 514229 % count / count]) - 0.5)
        Z = Z[(Z**2).sum(axis=1) < 6.5**2]
        weights = np.ones(len(Z))
    weights = weights * np.exp(-(Z**2).sum(axis=1) / 2)
    eta = np.concatenate([_eta(components, part.colour(Z)) for part in components])
    return condensed(eta, np.concatenate([weights * (p.weight / total / weights.sum()) for p in components]))
