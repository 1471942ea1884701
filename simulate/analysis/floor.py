"""How high a limit c the data allow, under the model mean = c + A·n^−b.

With s the floor's share of the last mean, log mean = level + log(s + (1−s)(n/n_max)^−b). Each s on a grid
gets its own best level and b, and a score test of whether the data want a lower floor than that.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from simulate.analysis.curve import Curve
from simulate.core.arrays import Floats, floats

SHARES = np.linspace(0, 0.98, 50)
LACK_OF_FIT = 0.005


@dataclass(frozen=True, eq=False)
class FloorProfile:
    """For each of SHARES: the floor that it stands for, and the evidence against it in standard errors."""

    curve: Curve
    floors: Floats
    evidence: Floats
    misfit: float

    def _lowest_rejected(self, level: float) -> int:
        """The first share from which all are rejected at a one-sided level; len(SHARES) if the last is not."""
        allowed = np.flatnonzero(~(self.evidence > self.curve.quantile(level)))
        return int(allowed[-1]) + 1 if len(allowed) else 0

    def rules_out(self, share: float, level: float) -> bool:
        return self._lowest_rejected(level) <= int(np.searchsorted(SHARES, share - 1e-9))

    def upper_bound(self, level: float) -> float:
        first = self._lowest_rejected(level)
        if first == len(SHARES):
            last = np.eye(len(self.curve.n))[-1]
            return float(self.curve.means[-1] * (1 + self.curve.quantile(level) * self.curve.error(last)))
        return float(self.floors[first])


def floor_profile(curve: Curve, fewest: int) -> FloorProfile:
    """The profile on the longest run of last sizes that the model fits, but on `fewest` sizes at least."""
    for sizes in range(len(curve.n), fewest - 1, -1):
        profile = _profile(curve.last(sizes))
        if profile.misfit <= chdtri(max(sizes - 3, 1), LACK_OF_FIT):
            break
    return profile


def _weights(curve: Curve) -> Floats:
    """Inverse variances of the log means, smoothed over neighbouring sizes so that their noise costs no power."""
    position = np.arange(len(curve.n))
    near = np.abs(position[:, None] - position) <= 2
    spread = near @ ((curve.contributions**2).sum(axis=0) * curve.counts) / near.sum(axis=1)
    return floats(curve.counts / np.maximum(spread, 1e-12))


def _profile(curve: Curve) -> FloorProfile:
    x, y, weights = np.log(curve.n[-1] / curve.n), np.log(curve.means), _weights(curve)
    share = SHARES[:, None]

    def centred(values: Floats) -> Floats:
        return floats(values - (values @ weights / weights.sum())[..., None])

    def shape(rate: Floats) -> Floats:
        return floats(share + (1 - share) * np.exp(np.minimum(rate * x, 300)))

    starts = np.geomspace(0.01, 8, 24)
    rate = starts[(centred(y - np.log(shape(starts[:, None, None]))) ** 2 @ weights).argmin(axis=0), None]
    for _ in range(8):  # Gauss–Newton
        fitted = shape(rate)
        by_rate, residual = centred(x * (1 - share / fitted)), centred(y - np.log(fitted))
        step = (by_rate * residual) @ weights / (by_rate**2 @ weights)
        rate = np.clip(rate + step[:, None], rate / 1.5, rate * 1.5)
    by_share = centred((1 / fitted - 1) / (1 - share))
    by_share -= by_rate * ((by_share * by_rate) @ weights / (by_rate**2 @ weights))[:, None]
    contrasts = -by_share * weights
    misfit = float((residual**2 @ weights).min())
    # Where the model does not fit, as on a staircase, its residuals are a truer measure of doubt than the noise.
    excess = misfit / max(len(x) - 3, 1) if misfit > chdtri(max(len(x) - 3, 1), LACK_OF_FIT) else 0.0
    error = np.maximum(curve.error(contrasts.T), np.sqrt(max(excess, 1e-6) * (by_share**2 @ weights)))
    levels = (y - np.log(fitted)) @ weights / weights.sum()
    return FloorProfile(curve, SHARES * np.exp(levels), (contrasts * residual).sum(axis=1) / error, misfit)
