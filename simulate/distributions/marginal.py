"""Any marginal distribution of X with any function η."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require
from simulate.distributions.base import Distribution


@checks_types
class MarginalEta(Distribution):
    """X has the distribution `marginal`, and P(Y=1 | X) = eta(X) for X of shape (n, d).

    `marginal` is a frozen scipy.stats distribution: a univariate one for d independent coordinates, a list with one
    for each coordinate, or a multivariate one. Without it, X is uniform on the unit cube.

    Parameters
    ----------
    eta : a function from X to n probabilities.
    marginal : the distribution of X.
    d : the dimension, where `marginal` does not give it.
    """

    def __init__(self, eta: Callable[[Floats], Floats], marginal: Any = None, d: int | None = None) -> None:
        distributions = list(marginal) if isinstance(marginal, list | tuple) else [marginal]
        usable = marginal is None or all(hasattr(distribution, "rvs") for distribution in distributions)
        require(distributions and usable, "marginal", "a scipy.stats distribution or a list of them", marginal)
        for family in filter(callable, distributions):  # a frozen distribution cannot be called
            name = type(family).__name__.removesuffix("_gen")
            if type(family).__module__.startswith("scipy.stats.") and name != type(family).__name__:
                raise InputError(f"marginal: stats.{name} is a family. Call it with any parameters: stats.{name}(…)")
        require(d is None or d >= 1, "d", "at least 1", d)
        self._eta = eta
        self._distributions = distributions if isinstance(marginal, list | tuple) else distributions * (d or 1)
        self._joint, self.d = None, len(self._distributions)
        if hasattr(marginal, "rvs") and not hasattr(marginal, "ppf"):
            self._joint, self.d = marginal, np.size(marginal.rvs(random_state=0))
        require(d in (None, self.d), "d", f"{self.d}, the dimension of the marginal", d)
        self._probe = self.draw(257, np.random.default_rng(0))
        require(
            np.isfinite(self._probe).all(), "marginal", "a distribution with valid parameters", "one that gives NaN"
        )
        self.eta(self._probe)

    def identity(self) -> object:
        # A multivariate distribution keeps its parameters in private objects; fixed draws from it stand for them.
        return [self._eta, self._distributions if self._joint is None else self._probe.round(9)]

    def eta(self, X: Floats) -> Floats:
        values = floats(self._eta(self.rows(X).copy()))
        if values.shape == (len(X), 1):
            values = values[:, 0]
        self.labelling.require_eta(values, len(X))
        return values

    @property
    def has_variance(self) -> bool | None:
        if self._joint is not None or not all(
            distribution is None or hasattr(distribution, "var") for distribution in self._distributions
        ):
            return None
        return all(distribution is None or np.isfinite(distribution.var()) for distribution in self._distributions)

    @property
    def density_box(self) -> tuple[Floats, Floats] | None:
        def is_smooth(distribution: Any) -> bool:  # a histogram may have gaps
            return (
                hasattr(distribution, "pdf")
                and hasattr(distribution, "dist")
                and not hasattr(distribution.dist, "_histogram")
            )

        if self._joint is not None or not all(
            distribution is None or is_smooth(distribution) for distribution in self._distributions
        ):
            return None
        low, high = floats(
            [(0, 1) if distribution is None else distribution.support() for distribution in self._distributions]
        ).T
        return low, high

    @property
    def uniforms(self) -> int | None:
        return self.d if self._joint is None else None

    def from_uniform(self, U: Floats) -> Floats:
        return np.column_stack(
            [
                u if distribution is None else distribution.ppf(u)
                for distribution, u in zip(self._distributions, U.T, strict=True)
            ]
        )

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        if self._joint is None:
            return super().draw(n, rng)
        return floats(self._joint.rvs(size=n, random_state=rng)).reshape(n, self.d)
