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
HALF = 25  # the index of ½
LEVEL = 0.915  # one-sided; it keeps the error at a floor of ½ under 10%
LACK_OF_FIT = 0.005
STRAIGHT = 0.1
SLOW = 0.225
RESOLVED = 3.5  # standard errors between floors of 0 and ½, which find 98% of power laws


@dataclass(frozen=True, eq=False)
class FloorProfile:
    """For each of SHARES: the floor that it stands for, and the evidence against it in standard errors."""

    curve: Curve
    floors: Floats
    evidence: Floats
    fits: bool

    def upper_bound(self, level: float) -> float:
        """The highest floor that is not rejected. A falling curve's limit is also below its last mean."""
        quantile, last = self.curve.quantile(level), np.eye(len(self.curve.n))[-1]
        ceiling = float(self.curve.means[-1] * (1 + quantile * self.curve.error(last)))
        edge = int(np.flatnonzero(~(self.evidence > quantile))[-1])
        if edge == len(SHARES) - 1:
            return ceiling
        return min(float(np.interp(quantile, self.evidence[edge : edge + 2], self.floors[edge : edge + 2])), ceiling)


def floor_test(curve: Curve, upper: int, allowance: float = 1.0) -> tuple[bool, float]:
    """Whether a floor of half the last mean is ruled out, and a 95% upper bound on the floor.

    A curve that starts slowly and ends on a floor is straighter than either part, so its small n argue against a
    floor that is there. The bound therefore rests on the last `upper` sizes alone. So does the test, unless they
    are too noisy to decide, the fall is too fast for such a curve to imitate easily, and the model fits all sizes.
    The two must agree: a bound under a quarter of the last mean rules that floor out by itself, and otherwise a floor
    that stands is within the bound.
    """
    recent = deciding = _profile(curve.last(upper))
    if recent.evidence[HALF] - recent.evidence[0] < RESOLVED and curve.last(upper).rate()[0] >= SLOW:
        whole = _profile(curve)
        deciding = whole if whole.fits else recent
    bound = recent.upper_bound(1 - 0.05 * allowance)
    is_rejected = (deciding.evidence[HALF:] > deciding.curve.quantile(1 - (1 - LEVEL) * allowance)).all()
    if is_rejected or bound < curve.means[-1] / 4:
        return True, bound
    return False, max(bound, float(curve.means[-1]) / 2)


def is_power_law(curve: Curve) -> bool:
    """Whether a straight line on log scales fits within the noise, or misses no mean by more than STRAIGHT."""
    design = np.column_stack([np.ones(len(curve.n)), np.log(curve.n)])
    logs = np.log(curve.means)
    if np.abs(logs - design @ np.linalg.lstsq(design, logs, rcond=None)[0]).max() <= STRAIGHT:
        return True
    whiten = np.linalg.inv(np.linalg.cholesky(covariance(curve)))
    residual = whiten @ (logs - design @ np.linalg.lstsq(whiten @ design, whiten @ logs, rcond=None)[0])
    return bool(residual @ residual <= chdtri(len(curve.n) - 2, LACK_OF_FIT))


def covariance(curve: Curve) -> Floats:
    """A smooth estimate of the covariance of the log means, whose own noise costs little power.

    Variances are pooled over neighbouring sizes. The correlation is a part common to all sizes plus one
    that decays from each size to the next, whichever such mix is nearest to the sample's.
    """
    lag = np.abs(np.subtract.outer(np.arange(len(curve.n)), np.arange(len(curve.n))))
    sample = curve.contributions.T @ curve.contributions
    variance = np.maximum(sample.diagonal(), 1e-14)
    pooled = (lag <= 2) @ (variance * curve.counts) / (lag <= 2).sum(axis=1) / curve.counts
    common, decay = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(*[np.arange(0, 0.96, 0.05)] * 2))
    mixes = common + (1 - common) * decay**lag
    distance = ((mixes - sample / np.sqrt(np.outer(variance, variance))) ** 2).sum(axis=(1, 2))
    return floats(mixes[distance.argmin()] * np.sqrt(np.outer(pooled, pooled)))


def _profile(curve: Curve) -> FloorProfile:
    x, y, share = np.log(curve.n[-1] / curve.n), np.log(curve.means), SHARES[:, None]
    # Generalised least squares: `whiten` takes out the level and leaves errors that are independent.
    root = np.linalg.inv(np.linalg.cholesky(covariance(curve)))
    level = root.sum(axis=1) @ root / (root.sum(axis=1) ** 2).sum()
    whiten = (root - np.outer(root.sum(axis=1), level)).T

    def shape(rate: Floats) -> Floats:
        return floats(share + (1 - share) * np.exp(np.minimum(rate * x, 300)))

    def dot(left: Floats, right: Floats) -> Floats:
        return floats((left * right).sum(axis=-1, keepdims=True))

    starts = np.geomspace(0.01, 8, 24)
    rate = starts[(((y - np.log(shape(starts[:, None, None]))) @ whiten) ** 2).sum(axis=2).argmin(axis=0), None]
    for _ in range(6):  # Gauss–Newton
        fitted = shape(rate)
        by_rate, residual = (x * (1 - share / fitted)) @ whiten, (y - np.log(fitted)) @ whiten
        rate = np.clip(rate + dot(by_rate, residual) / dot(by_rate, by_rate), rate / 1.5, rate * 1.5)
    lower = (1 - 1 / fitted) @ whiten  # the way that the curve moves as its floor falls
    lower -= by_rate * dot(lower, by_rate) / dot(by_rate, by_rate)
    lower /= np.sqrt(dot(lower, lower))
    misfit, freedom = float(dot(residual, residual).min()), max(len(x) - 3, 1)
    variance = (1 + curve.error(whiten @ lower.T) ** 2) / 2  # the smooth estimate is steadier, the sample's safer
    fits = bool(misfit <= chdtri(freedom, LACK_OF_FIT))
    if not fits:  # as on a staircase: the residuals then say more than the noise
        variance = variance * misfit / freedom
    floors = SHARES * np.exp((y - np.log(fitted)) @ level)
    evidence = dot(lower, residual)[:, 0] / np.sqrt(variance)
    # A fall that speeds up is evidence even against a floor of 0. Beyond one standard error, that says only
    # that the model is wrong, so it counts against no other floor either.
    return FloorProfile(curve, floors, evidence - max(evidence[0] - 1, 0.0), fits)
