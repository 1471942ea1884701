"""The built-in distributions of several classes."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri, softmax

from simulate.core.arguments import checks_types, is_array
from simulate.core.arrays import Floats, floats
from simulate.core.errors import as_count, require
from simulate.core.typed import checked
from simulate.distributions import Boxes
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.finite import FiniteSupport
from simulate.distributions.gaussian import Gaussian, drawn_from, shares_at
from simulate.distributions.marginal import MarginalEta
from simulate.distributions.multiclass import MAX_CLASSES, Multiclass


class _OnPoints(Multiclass):
    _atoms: FiniteSupport
    """The distribution of X."""
    uniforms = 1

    @property
    def support(self) -> tuple[Floats, Floats]:
        return self._atoms.support

    def from_uniform(self, U: Floats) -> Floats:
        return self._atoms.from_uniform(U)


@checks_types
class FiniteClasses(_OnPoints):
    """X is one of `points`, with probabilities proportional to `mass`.

    Parameters
    ----------
    points : of shape (k, d), or a flat list on the line.
    eta, mass : a row of probabilities for each point, and a number for each; by default the masses are equal.
    """

    def __init__(self, points: ArrayLike, eta: ArrayLike, mass: ArrayLike | None = None) -> None:
        rows = floats(eta)
        require(rows.ndim == 2 and rows.shape[1] >= 2, "eta", "a row of probabilities for each point", eta)
        self.n_classes = rows.shape[1]
        self.labelling.require_eta(rows, len(floats(points)))
        self._each = [FiniteSupport(points, np.minimum(column, 1), mass) for column in rows.T]
        self._atoms, self.d = self._each[0], self._each[0].d

    def identity(self) -> object:
        return self._each

    def eta(self, X: Floats) -> Floats:
        return np.column_stack([distribution.eta(X) for distribution in self._each])


@checks_types
class BoxClasses(Multiclass):
    """X falls in one of some boxes, with probabilities proportional to `mass`, and is uniform inside it.

    Parameters
    ----------
    low, high : the two corners of each box, as for `Boxes`.
    eta, mass : a row of probabilities for each box, and a number for each; by default the masses are equal.
    """

    has_variance = True

    def __init__(self, low: ArrayLike, high: ArrayLike, eta: ArrayLike, mass: ArrayLike | None = None) -> None:
        self.etas = floats(eta)
        require(self.etas.ndim == 2 and self.etas.shape[1] >= 2, "eta", "a row of probabilities for each box", eta)
        self.n_classes = self.etas.shape[1]
        self.labelling.require_eta(self.etas, len(floats(low)))
        self._each = [Boxes(low, high, np.minimum(column, 1), mass) for column in self.etas.T]
        first = self._each[0]
        self.d, self.low, self.high, self.mass = first.d, first.low, first.high, first.mass

    def identity(self) -> object:
        return self._each

    @property
    def density_box(self) -> tuple[Floats, Floats] | None:
        return self._each[0].density_box

    @property
    def uniforms(self) -> int:
        return self.d + 1

    def from_uniform(self, U: Floats) -> Floats:
        return self._each[0].from_uniform(U)

    def eta(self, X: Floats) -> Floats:
        table = np.column_stack([distribution.eta(X) for distribution in self._each])
        return floats(table / table.sum(axis=1, keepdims=True))  # outside the boxes all are equally likely

    @cached_property
    def _bayes_errors(self) -> EtaLaw:
        return EtaLaw(1 - self.etas.max(axis=1), self.mass)

    @cached_property
    def priors(self) -> Floats:
        return floats(self.mass @ self.etas)


_DIGITS = ["1110111", "0010010", "1011101", "1011011", "0111010", "1101011", "1101111", "1010010", "1111111", "1111011"]


@checks_types
@dataclass(frozen=True)
class Led(_OnPoints):
    """Ten equally likely digits on a display of seven segments, each of which is wrong with probability `noise`.

    Parameters
    ----------
    noise : above 0, and at most ½.
    """

    noise: float = 0.1
    d = 7
    n_classes = 10
    holds_records = False

    def __post_init__(self) -> None:
        require(0 < self.noise <= 0.5, "noise", "above 0 and at most 0.5", self.noise)
        patterns = floats(list(itertools.product((0, 1), repeat=self.d)))
        mass = self._likelihoods(patterns).sum(axis=1)
        object.__setattr__(self, "_atoms", FiniteSupport(patterns, np.zeros(len(mass)), mass))

    def _likelihoods(self, X: Floats) -> Floats:
        lit = floats([list(digit) for digit in _DIGITS])
        wrong = X @ (1 - lit.T) + (1 - X) @ lit.T
        return floats(self.noise**wrong * (1 - self.noise) ** (self.d - wrong))

    def eta(self, X: Floats) -> Floats:
        likelihoods = self._likelihoods(self.rows(X))
        return floats(likelihoods / likelihoods.sum(axis=1, keepdims=True))


_WAVES = np.maximum(6.0 - np.abs(np.arange(1, 22) - np.array([[7], [11], [15]])), 0)


_PAIRS = _WAVES[np.array(list(itertools.combinations(range(3), 2)))]


@dataclass(frozen=True)
class Waveform(Multiclass):
    """Breiman's waves. Each class takes a pair h, h′ of three, and X = u·h + (1−u)·h′ + N(0, I) with u uniform."""

    d = 21
    n_classes = 3
    uniforms = 23
    has_variance = True

    def from_uniform(self, U: Floats) -> Floats:
        pair, u = _PAIRS[(3 * U[:, 0]).astype(np.int64)], U[:, 1:2]
        return floats(u * pair[:, 0] + (1 - u) * pair[:, 1] + ndtri(U[:, 2:]))

    def eta(self, X: Floats) -> Floats:
        """A class's density is Gaussian across the segment from h′ to h, and a difference of Φ along it."""
        logs = []
        for first, second in _PAIRS:
            length, offset = np.linalg.norm(first - second), self.rows(X) - (first + second) / 2
            along = np.abs(offset @ (first - second)) / length
            near, far = log_ndtr(length / 2 - along), log_ndtr(-length / 2 - along)
            across = np.einsum("ij,ij->i", offset, offset) - along**2
            logs.append(near + np.log1p(-np.exp(far - near)) - np.log(length) - across / 2)
        return floats(softmax(np.column_stack(logs), axis=1))


class GaussianClasses(Multiclass):
    """Classes that are Gaussians, or mixtures of them.

    Parameters
    ----------
    means : one for each component.
    covariances : one number for all, or for each component a variance, one for each coordinate, or a matrix.
    weights : by default equal.
    labels : the class of each component; by default each is a class of its own.
    """

    has_variance = True
    density_box = (-np.inf, np.inf)

    def __init__(self, means: Any, covariances: Any = 1.0, weights: Any = None, labels: Any = None) -> None:
        for name, given in {"means": means, "covariances": covariances, "weights": weights, "labels": labels}.items():
            require(given is None or is_array(given), name, "an array", given)
        centres = np.atleast_1d(floats(means)).tolist()
        count = as_count("the number of means", len(centres), 2, MAX_CLASSES if labels is None else 10**6)
        spreads: Any = [covariances] * count if isinstance(covariances, int | float) else covariances
        shares = [1.0] * count if weights is None else weights
        self._labels = np.arange(count) if labels is None else np.asarray(labels)
        for name, values in (("covariances", spreads), ("weights", shares), ("labels", self._labels)):
            require(len(values) == count, name, f"given for each of the {count} means", values)
        self._parts = [Gaussian(1, *own) for own in zip(centres, spreads, map(float, shares), strict=True)]
        self.d, self.n_classes = len(self._parts[0].mean), len(set(self._labels))
        is_numbered = set(self._labels) == set(range(self.n_classes))
        require(is_numbered and self.n_classes >= 2, "labels", "the numbers from 0 to K−1, for K ≥ 2", labels)

    def identity(self) -> object:
        return [self._parts, self._labels]

    @cached_property
    def priors(self) -> Floats:
        weights = np.bincount(self._labels, [part.weight for part in self._parts])
        return floats(weights / weights.sum())

    @property
    def uniforms(self) -> int:
        return self.d + 1

    def from_uniform(self, U: Floats) -> Floats:
        ends = np.cumsum([part.weight for part in self._parts])
        return drawn_from(self._parts, np.searchsorted(ends[:-1] / ends[-1], U[:, 0]), U[:, 1:])

    def eta(self, X: Floats) -> Floats:
        return floats(shares_at(self._parts, self.rows(X)).T @ (self._labels[:, None] == np.arange(self.n_classes)))


class Blobs(GaussianClasses):
    """Equally likely round Gaussian classes, as `sklearn.datasets.make_blobs` draws them.

    Parameters
    ----------
    centers : the coordinates of each class's centre.
    cluster_std : the standard deviation of all the classes, or of each.
    """

    def __init__(self, centers: Any, cluster_std: Any = 1.0) -> None:
        require(np.iterable(centers), "centers", "the coordinates of each centre, as in [[0, 0], [2, 1]]", centers)
        spreads = np.array(checked(cluster_std, float | tuple[float, ...], "cluster_std"), ndmin=1)
        is_valid = len(spreads) in (1, len(centers)) and (spreads > 0).all()
        require(is_valid, "cluster_std", "a positive number, or one for each centre", cluster_std)
        super().__init__(centers, np.broadcast_to(spreads**2, len(centers)).tolist())


def _half(X: Floats) -> Floats:
    """The name and the module of this function are in the keys of `FromEta`, so both must stay."""
    return np.full(len(X), 0.5)


@checks_types
class FromEta(Multiclass):
    """X has the distribution `marginal`, and the classes have the probabilities eta(X).

    Parameters
    ----------
    eta : a function from X, of shape (n, d), to an array of shape (n, K) whose rows sum to 1.
    marginal, d : as for `MarginalEta`. By default X is uniform on the unit interval.
    """

    def __init__(self, eta: Callable[[Floats], Floats], marginal: Any = None, d: int | None = None) -> None:
        self._eta, self._marginal = eta, MarginalEta(_half, marginal, d)
        self.d = self._marginal.d
        probe = self.eta(self.draw(257, np.random.default_rng(0)))
        require(probe.ndim == 2, "eta", "of shape (n, K), with a column for each class", probe.shape)
        self.n_classes = as_count("the number of columns of eta", probe.shape[1], 2, MAX_CLASSES)
        self.labelling.require_eta(probe, 257)

    def identity(self) -> object:
        return [self._eta, self._marginal]

    @property
    def density_box(self) -> tuple[Floats, Floats] | None:
        return self._marginal.density_box

    @property
    def uniforms(self) -> int | None:
        return self._marginal.uniforms

    def from_uniform(self, U: Floats) -> Floats:
        return self._marginal.from_uniform(U)

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return self._marginal.draw(n, rng)

    def eta(self, X: Floats) -> Floats:
        return floats(self._eta(self.rows(X).copy()))
