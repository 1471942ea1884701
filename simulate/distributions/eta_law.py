"""The law of η(X). R*, R_φ* and the nearest-neighbour limit are all expectations under it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from simulate.core.arrays import Floats, floats


@dataclass(frozen=True, eq=False)
class EtaLaw:
    """Atoms and their masses. Several rows are independent estimates, whose spread gives the error."""

    values: Floats
    masses: Floats
    mirrored: float = 0.0
    """The share of each atom's mass that lies at 1−η instead. It makes no difference to a symmetric function."""

    def unfolded(self) -> "EtaLaw":
        """The distribution for any function."""
        if not self.mirrored:
            return self
        masses = np.outer([1 - self.mirrored, self.mirrored], self.masses)
        return EtaLaw(np.r_[self.values, 1 - self.values], masses.ravel())

    def _estimates(self, function: Callable[[Floats], Floats]) -> Floats:
        return np.atleast_1d((self.masses * function(self.values)).sum(axis=-1))

    def expect(self, function: Callable[[Floats], Floats]) -> float:
        """E function(η(X))."""
        return float(self._estimates(function).mean())

    def error(self, function: Callable[[Floats], Floats]) -> float:
        """The standard error of `expect`; 0 for exact atoms and for quadrature, which is good to 1e-6."""
        if self.values.ndim == 1:
            return 0.0
        return float(self._estimates(function).std(ddof=1) / np.sqrt(len(self.values)))

    @cached_property
    def bayes_risk(self) -> tuple[float, float]:
        """R* and its standard error, which every exact risk asks for."""
        return self.expect(_bayes_error), self.error(_bayes_error)


def _bayes_error(eta: Floats) -> Floats:
    return np.minimum(eta, 1 - eta)


def two_sided(noise: float, share: float) -> EtaLaw:
    """η is 1−q with probability `share`, and q otherwise."""
    return EtaLaw(floats([noise]), np.ones(1), share)


def quadrature(breaks: Sequence[float]) -> tuple[Floats, Floats]:
    """Nodes and weights of the tanh-sinh rule on each piece, which allows singularities at the breaks."""
    u, step = np.linspace(-3.2, 3.2, 8193, retstep=True)
    position = expit(np.pi * np.sinh(u))
    weight = step * np.pi * np.cosh(u) * position * position[::-1]
    low, length = floats(breaks)[:-1, None], np.diff(breaks)[:, None]
    return (low + length * position).ravel(), (length * weight).ravel()


def condensed(eta: Floats, mass: Floats) -> EtaLaw:
    """Merge atoms whose log-odds round to the same 1/1024 into their mean, never across η = ½."""
    bins = (np.ceil(np.clip(logit(eta), -32, 32) * 1024) + 32 * 1024).astype(np.int64)
    total, positive = np.bincount(bins, mass), np.bincount(bins, mass * eta)
    return EtaLaw(np.minimum(positive[total > 0] / total[total > 0], 1.0), floats(total[total > 0]))


_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_POWERS = np.r_[0, np.outer([-1, 1], 2.0 ** np.arange(-2, 7)).ravel()]


def normal_rule(
    mean: float, deviation: float, kinks: Sequence[float] = (), turns: Sequence[float] = (), width: float = 0.0
) -> tuple[Floats, Floats]:
    """Nodes and masses for a normal variable, by Gauss's rule on pieces.

    They suit a function that changes on a scale of 1 near 0, on that of `width` near each of `turns`, and is smooth
    but at those and at `kinks`. They reach far enough for one that grows exponentially.
    """
    if not deviation:
        return floats([mean]), np.ones(1)
    reach = min(9 + 2 * deviation, 38)
    marks = np.r_[_POWERS, kinks, np.add.outer(floats(turns), width * _POWERS).ravel()]
    with np.errstate(over="ignore"):
        inner = np.clip((marks - mean) / deviation, -reach, reach)
    breaks = np.union1d(np.linspace(-reach, reach, 1 + int(1.5 * reach)), inner)
    half = np.diff(breaks)[:, None] / 2
    z = (breaks[:-1, None] + half * (1 + _NODES)).ravel()
    return mean + deviation * z, (half * _WEIGHTS).ravel() * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
