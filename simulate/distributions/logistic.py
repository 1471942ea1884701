"""The distribution for which logistic regression is the true model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtri

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.distributions.base import Distribution
from simulate.distributions.eta_law import EtaLaw, normal_rule


@checks_types
@dataclass(frozen=True)
class LogisticModel(Distribution):
    """X ~ N(0, diag(variances)), and the log-odds are intercept + coefficients·x.

    Parameters
    ----------
    coefficients : one for each coordinate.
    variances : one for all coordinates, or one for each.
    intercept : the log-odds at x = 0.
    """

    coefficients: tuple[float, ...]
    variances: float | tuple[float, ...] = 1.0
    intercept: float = 0.0
    is_additive = True
    has_variance = True
    density_box = (-np.inf, np.inf)

    def __post_init__(self) -> None:
        slopes, variances = np.atleast_1d(floats(self.coefficients)), floats(self.variances)
        valid = slopes.ndim == 1 and slopes.size and np.isfinite(slopes).all()
        require(valid, "coefficients", "a list of numbers", self.coefficients)
        valid = variances.shape in ((), slopes.shape) and ((variances > 0) & np.isfinite(variances)).all()
        require(valid, "variances", f"a positive number, or {len(slopes)} of them", self.variances)
        require(np.isfinite(self.intercept), "intercept", "a number", self.intercept)
        object.__setattr__(self, "coefficients", tuple(slopes.tolist()))
        object.__setattr__(self, "variances", tuple(variances.tolist()) if variances.ndim else float(variances))
        object.__setattr__(self, "d", len(slopes))

    @cached_property
    def deviations(self) -> Floats:
        return np.sqrt(np.broadcast_to(floats(self.variances), self.d))

    @cached_property
    def slopes(self) -> Floats:
        return floats(self.coefficients)

    def from_uniform(self, U: Floats) -> Floats:
        return floats(ndtri(U) * self.deviations)

    def eta(self, X: Floats) -> Floats:
        return floats(expit(self.intercept + self.rows(X) @ self.slopes))

    @cached_property
    def eta_law(self) -> EtaLaw:
        log_odds, masses = normal_rule(self.intercept, float(np.linalg.norm(self.slopes * self.deviations)))
        return EtaLaw(expit(log_odds), masses)
