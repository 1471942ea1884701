"""Distributions on finitely many points, for which every risk is an exact sum."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require
from simulate.distributions.base import Distribution
from simulate.distributions.eta_law import EtaLaw, two_sided


def _as_keys(X: Floats) -> np.ndarray[tuple[int], np.dtype[np.void]]:
    """Each row as one sortable value. Adding 0 turns −0 into 0."""
    return np.ascontiguousarray(X + 0.0, dtype=">f8").view(f"V{8 * X.shape[1]}").ravel()


@checks_types
class FiniteSupport(Distribution):
    """X is one of `points`, with probabilities proportional to `mass`, and `eta` gives η at each.

    A point that is listed twice is one point, whose η is the mass-weighted mean of its entries.

    Parameters
    ----------
    points : of shape (k, d), or a flat list on the line.
    eta, mass : a value for each point; by default the masses are equal.
    """

    uniforms = 1

    def __init__(self, points: ArrayLike, eta: ArrayLike, mass: ArrayLike | None = None) -> None:
        X, values = floats(points), floats(eta)
        if X.ndim == 1:
            X = X[:, None]
        require(X.ndim == 2 and X.size and np.isfinite(X).all(), "points", "rows of finite numbers", points)
        masses = np.ones(len(X)) if mass is None else floats(mass)
        valid = values.shape == (len(X),) and ((values >= 0) & (values <= 1)).all()
        require(valid, "eta", f"{len(X)} numbers between 0 and 1", eta)
        valid = masses.shape == (len(X),) and (masses >= 0).all() and 0 < masses.sum() < np.inf
        require(valid, "mass", f"{len(X)} non-negative numbers, not all zero", mass)
        X, values, masses = X[masses > 0], values[masses > 0], masses[masses > 0]
        self._keys, first, point = np.unique(_as_keys(X), return_index=True, return_inverse=True)
        total = np.bincount(point, masses)
        spread = np.bincount(point, masses * (values - values[first][point])) / total
        self._points, self._mass = X[first] + 0.0, floats(total / total.sum())
        self._eta = np.clip(values[first] + spread, 0, 1)
        self.d = X.shape[1]

    def identity(self) -> object:
        return [self._points, self._eta, self._mass]

    @property
    def support(self) -> tuple[Floats, Floats]:
        return self._points, self._mass

    def from_uniform(self, U: Floats) -> Floats:
        return self._points[np.searchsorted(np.cumsum(self._mass)[:-1], U[:, 0])]

    def eta(self, X: Floats) -> Floats:
        if X is self._points:
            return self._eta
        keys = _as_keys(self.rows(X))
        index = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        if (self._keys[index] != keys).any():
            raise InputError("η is known only at the points of the support")
        return self._eta[index]

    @cached_property
    def eta_law(self) -> EtaLaw:
        return EtaLaw(self._eta, self._mass)


class Table(FiniteSupport):
    """A distribution on the rows of a file.

    Parameters
    ----------
    path : a CSV, Excel or Parquet file with feature columns, `eta`, and optionally `mass`. Row labels are not features.
    """

    holds_records = True

    def __init__(self, path: str) -> None:
        from simulate.adapters.user_table import read_table  # pandas, which workers need not import

        table = read_table(path, ["eta"])
        features = table.features(["eta", "mass"])
        eta = table.numbers("eta")
        table.refuse((eta < 0) | (eta > 1), "eta", "is not a probability between 0 and 1")
        mass = table.numbers("mass") if table.has("mass") else np.ones(len(eta))
        table.refuse(mass < 0, "mass", "is negative")
        if not mass.any():
            raise InputError(f"{path}, column mass: every mass is zero")
        super().__init__(np.column_stack([table.numbers(name) for name in features]), eta, mass)
        self._source = table.account(features)

    def remarks(self, n: int) -> Iterator[str]:
        yield self._source
        if len(self._eta) > 20 and np.isin(self._eta, (0, 1)).all():
            yield "Every η in the table is 0 or 1, so R* = 0. If they are observed labels, use distribution=from_data."
        if n > len(self._eta) > 20:
            yield (
                f"The table has {len(self._eta):,} distinct rows. Beyond that n a sample repeats them, and a method "
                "can reach R* by learning each row by heart."
            )


@cache
def _long_servedio() -> tuple[Floats, Floats]:
    """Every x of the clean label +1 with its probability, then every x of the label −1."""

    def agreeing(size: int, count: int) -> Floats:
        chosen = itertools.combinations(range(size), count)
        return floats([[1 if j in subset else -1 for j in range(size)] for subset in chosen])

    head, tail = agreeing(11, 5), agreeing(10, 6)
    penalisers = np.hstack([np.repeat(head, len(tail), axis=0), np.tile(tail, (len(head), 1))])
    points = np.vstack([np.ones(21), np.r_[np.ones(11), -np.ones(10)], penalisers])
    mass = np.r_[0.25, 0.25, np.full(len(penalisers), 0.5 / len(penalisers))]
    return np.vstack([points, -points]), np.r_[mass, mass] / 2


@checks_types
@dataclass(frozen=True)
class LongServedio(Distribution):
    """21 features ±1 whose majority is the label, which then flips with probability `noise`.

    Parameters
    ----------
    noise : q, from 0 to ½.
    """

    noise: float = 0.1
    d = 21
    holds_records = False
    uniforms = 1

    def __post_init__(self) -> None:
        require(0 <= self.noise <= 0.5, "noise", "between 0 and 0.5", self.noise)

    @property
    def support(self) -> tuple[Floats, Floats]:
        return _long_servedio()

    def from_uniform(self, U: Floats) -> Floats:
        points, mass = self.support
        return points[np.searchsorted(np.cumsum(mass)[:-1], U[:, 0])]

    def eta(self, X: Floats) -> Floats:
        return np.where(self.rows(X).sum(axis=1) > 0, 1 - self.noise, self.noise)

    @cached_property
    def eta_law(self) -> EtaLaw:
        return two_sided(self.noise, 0.5)

    @property
    def is_additive(self) -> bool:
        return self.noise in (0, 0.5)
