"""The published benchmarks whose X is Gaussian or a mixture of Gaussians."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, expit, ndtr, ndtri

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import as_count, require, require_count
from simulate.core.identity import added
from simulate.distributions.base import Distribution
from simulate.distributions.eta_law import EtaLaw, quadrature, two_sided
from simulate.distributions.gaussian import Gaussian, Mixture


@dataclass(frozen=True)
class _Breiman(Mixture):
    d: int = 20

    def __post_init__(self) -> None:
        require_count("d", self.d, 1, 10**5)
        object.__setattr__(self, "components", self._components(1 / math.sqrt(self.d)))

    def _components(self, unit: float) -> tuple[Gaussian, ...]:
        raise NotImplementedError


@dataclass(frozen=True)
class Twonorm(_Breiman):
    """N(±a·1, I) with a = 2/√d.

    Parameters
    ----------
    d : the dimension.
    relevant : if given, only this many of the first coordinates differ between the classes. R* stays the same.
    """

    relevant: int | None = added(None)
    bayes_risk = float(ndtr(-2))
    exponential_risk = math.exp(-2)
    is_additive = True

    def _components(self, unit: float) -> tuple[Gaussian, ...]:
        if self.relevant is None:
            count = self.d
        else:
            count = as_count("relevant", self.relevant, 1, self.d)
        shift = 2 * (1 / math.sqrt(count))
        return tuple(Gaussian(y, (y * shift,) * count + (0.0,) * (self.d - count)) for y in (1, -1))


@dataclass(frozen=True)
class Threenorm(_Breiman):
    """+1: an equal mix of N(±a·1, I); −1: N((a, −a, a, …), I); a = 2/√d.

    Parameters
    ----------
    d : the dimension.
    """

    @property
    def is_additive(self) -> bool:
        return self.d == 1

    def _components(self, unit: float) -> tuple[Gaussian, ...]:
        return (
            Gaussian(1, (2 * unit,) * self.d),
            Gaussian(1, (-2 * unit,) * self.d),
            Gaussian(-1, tuple(2 * unit * (-1) ** j for j in range(self.d)), weight=2.0),
        )


@checks_types
@dataclass(frozen=True)
class Ringnorm(_Breiman):
    """+1: N(0, 4I); −1: N(a·1, I) with a = `shift`/√d. Some sources use a shift of 2.

    Parameters
    ----------
    d : the dimension.
    shift : the length of the narrow class's mean.
    """

    shift: float = 1.0
    is_additive = True

    def _components(self, unit: float) -> tuple[Gaussian, ...]:
        require(0 <= self.shift <= 20, "shift", "between 0 and 20", self.shift)
        return Gaussian(1, (0.0,) * self.d, 4.0), Gaussian(-1, (self.shift * unit,) * self.d)

    @property
    def exponential_risk(self) -> float:
        return math.pow(0.8, self.d / 2) * math.exp(-(self.shift**2) / 20)

    @cached_property
    def eta_law(self) -> EtaLaw:
        """The log-odds are ⅜(r − r₀) in r = ‖x − 4μ/3‖², which is a noncentral χ² in each class."""
        from scipy.stats import ncx2

        square = self.shift**2
        balance = 8 / 3 * (self.d * math.log(2) + square / 6)
        wide, narrow = ncx2(self.d, 4 * square / 9, scale=4), ncx2(self.d, square / 9)
        r, weights = quadrature([0, balance, max(wide.isf(1e-16), 2 * balance)])
        return EtaLaw(expit(3 / 8 * (r - balance)), weights * (wide.pdf(r) + narrow.pdf(r)) / 2)


@dataclass(frozen=True)
class Ripley(Mixture):
    """Two Gaussians to a class in the plane, each with covariance 0.03·I."""

    d = 2
    is_additive = True

    def __post_init__(self) -> None:
        centres = [(-1, (-0.7, 0.3)), (-1, (0.3, 0.3)), (1, (-0.3, 0.7)), (1, (0.4, 0.7))]
        object.__setattr__(self, "components", tuple(Gaussian(y, mean, 0.03) for y, mean in centres))


@dataclass(frozen=True)
class NestedSpheres(Distribution):
    """X ~ N(0, I), and Y = 1 where ‖X‖² exceeds its median.

    Parameters
    ----------
    d : the dimension.
    """

    d: int = 10
    is_additive = True
    has_variance = True

    def __post_init__(self) -> None:
        require_count("d", self.d)

    def from_uniform(self, U: Floats) -> Floats:
        return floats(ndtri(U))

    def eta(self, X: Floats) -> Floats:
        X = self.rows(X)
        return floats(np.einsum("ij,ij->i", X, X) > chdtri(self.d, 0.5))

    @cached_property
    def eta_law(self) -> EtaLaw:
        return two_sided(0.0, 0.5)
