"""Which limits c a curve allows, under the model mean = c + A·n^−b.

With s the floor's share of the last mean, log mean = level + log(s + (1−s)·decay), where the decay is 1 at the last
size. Each s on a grid gets its own best level and b, and the misfits give likelihood-ratio bounds on s.

A curve that starts slowly and ends on a floor is straighter than either part, so its small n argue against a floor that
is there. For an upper bound, the decay may therefore also be (n + n₀)^−b or (ln n / n)^b.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from simulate.analysis.curve import Curve
from simulate.core.arrays import Floats, floats

LOWER, UPPER = 0.005, 0.18
"""The tails of the two bounds. With the slow starts allowed for, the upper one is wrong about one time in 12."""
LACK_OF_FIT = 0.02
STRAIGHT = 0.1
FASTEST, FASTEST_AFTER_START = 6.0, 1.5
"""The largest b. A slow start and then a steeper fall than the second make a step, which would fit any floor."""
_UNDER_ONE = np.r_[np.arange(-12, 0) / 20, np.arange(50) / 50]
"""A share under zero stands for a fall that speeds up."""
_ANY_SHARE = np.r_[np.arange(120) / 100, np.linspace(1.2, 3, 37)]


@dataclass(frozen=True, eq=False)
class Profile:
    """For each of some `shares`: the floor that it stands for, and the least misfit in squared standard errors."""

    curve: Curve
    shares: Floats
    floors: Floats
    misfits: Floats

    @property
    def _freedom(self) -> int:
        return max(len(self.curve.n) - 3, 1)

    @property
    def _least(self) -> float:
        """A fall that speeds up is evidence even against a floor of 0, but counts for one standard error at most."""
        return max(float(self.misfits.min()), float(self.misfits[self.shares >= 0].min()) - 1)

    @property
    def fits(self) -> bool:
        return bool(self._least <= chdtri(self._freedom, LACK_OF_FIT))

    def allowed(self, errors: float) -> Floats:
        """The shares that are within so many standard errors. Where the model does not fit, its misfit widens those."""
        scale = 1.0 if self.fits else self._least / self._freedom
        return self.shares[self.misfits <= self._least + errors**2 * scale]

    def lower_share(self, allowance: float) -> float:
        return max(float(self.allowed(self.curve.quantile(1 - LOWER * allowance))[0]) - 0.01, 0.0)

    def upper_bound(self, tail: float) -> float:
        """The highest floor that is allowed; infinite if that is beyond the grid."""
        errors = self.curve.quantile(1 - tail)
        edge = int(np.searchsorted(self.shares, max(self.allowed(errors)[-1], 0.0)))
        if edge == len(self.shares) - 1:
            return math.inf
        return float(self.floors[edge + 1])


def upper_profile(curve: Curve) -> Profile:
    """Over the most of the last sizes that the model fits, with any slow start."""
    n = curve.n
    logarithms = np.log(np.maximum(n, 3))
    starts = [n + share * n[0] for share in (0, 0.5, 1, 2, 4, 8)] + [n / logarithms**power for power in (0.5, 1)]
    found = _profile(curve, floats(starts), _UNDER_ONE, slowest=0.01)
    if found.fits or len(n) <= 3:
        return found
    return upper_profile(curve.last(len(n) - max(len(n) // 6, 1)))


def arrival_profile(curve: Curve, slowest: float) -> Profile:
    """For a curve that nears its limit, from either side, at least like n^−`slowest`."""
    found = _profile(curve, curve.n[None], _ANY_SHARE, slowest)
    if found.fits or len(curve.n) <= 4:
        return found
    return arrival_profile(curve.last(len(curve.n) - 1), slowest)


def _profile(curve: Curve, starts: Floats, shares: Floats, slowest: float) -> Profile:
    """Each row of `starts`, n itself first, is a function of n whose power may be the decay. Arrays go by start, share
    and size."""
    fastest = np.r_[FASTEST, np.full(len(starts) - 1, FASTEST_AFTER_START)][:, None, None]
    x, share, y = np.log(starts[:, -1:] / starts)[:, None], shares[:, None], np.log(curve.means)
    # Generalised least squares: `whiten` takes out the level and leaves errors that are independent.
    root = curve.whitening
    level = root.sum(axis=1) @ root / (root.sum(axis=1) ** 2).sum()
    whiten = (root - np.outer(root.sum(axis=1), level)).T

    def shape(rate: Floats) -> Floats:
        return floats(np.maximum(share + (1 - share) * np.exp(np.minimum(rate * x, 300)), 1e-30))

    def dot(left: Floats, right: Floats) -> Floats:
        return floats(np.einsum("...i,...i->...", left, right)[..., None])

    tries = np.geomspace(max(slowest, 0.05), FASTEST / 2, 8)
    residuals = (y - np.log(shape(tries[:, None, None, None]))) @ whiten
    rate = tries[dot(residuals, residuals).argmin(axis=0)]
    for _ in range(5):  # Gauss–Newton
        fitted = shape(rate)
        by_rate, residual = (x * (1 - share / fitted) * (fitted > 1e-30)) @ whiten, (y - np.log(fitted)) @ whiten
        step = dot(by_rate, residual) / (dot(by_rate, by_rate) + 1e-300)
        rate = np.clip(np.clip(rate + step, rate / 1.5, rate * 1.5), slowest, fastest)
    distance = y - np.log(shape(rate))
    misfits = ((distance @ whiten) ** 2).sum(axis=2)
    levels = (distance @ level)[misfits.argmin(axis=0), np.arange(len(shares))]
    return Profile(curve, shares, shares * np.exp(levels), misfits.min(axis=0))


@dataclass(frozen=True)
class Line:
    """A straight line on log scales, by generalised least squares: minus its slope, and its last mean, with errors."""

    rate: float
    error: float
    last: float
    last_error: float
    misfit: float

    @classmethod
    def through(cls, curve: Curve) -> "Line":
        design = curve.whitening @ np.column_stack([np.ones(len(curve.n)), np.log(curve.n[-1] / curve.n)])
        target = curve.whitening @ np.log(curve.means)
        (level, rate), *_ = np.linalg.lstsq(design, target, rcond=None)
        misfit = float(((target - design @ [level, rate]) ** 2).sum())
        errors = np.sqrt(np.linalg.inv(design.T @ design).diagonal() * max(misfit / max(len(target) - 2, 1), 1.0))
        return cls(float(rate), float(errors[1]), math.exp(level), float(errors[0]), misfit)


def is_power_law(curve: Curve) -> bool:
    """Whether a straight line on log scales fits within the noise, or misses no mean by more than STRAIGHT."""
    logs, x = np.log(curve.means), np.log(curve.n)
    if np.abs(logs - np.polyval(np.polyfit(x, logs, 1), x)).max() <= STRAIGHT:
        return True
    return bool(Line.through(curve).misfit <= chdtri(len(curve.n) - 2, 0.005))
