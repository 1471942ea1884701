"""A mean excess against n on log scales, with the error of any linear function of it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import block_diag
from scipy.special import stdtrit

from simulate.core.arrays import Bools, Floats, Ints, floats
from simulate.design.sweep import MIN_REPLICATES


@dataclass(frozen=True, eq=False)
class Curve:
    """excess[replicate, size], where `present` marks the entries that exist. Logarithms need positive means.

    Replicates are independent. The entries of one replicate are strongly dependent if the curve `is_coupled`.
    """

    n: Floats
    excess: Floats
    present: Bools
    is_coupled: bool = False

    def last(self, sizes: int) -> "Curve":
        return Curve(self.n[-sizes:], self.excess[:, -sizes:], self.present[:, -sizes:], self.is_coupled)

    @property
    def upper_half(self) -> "Curve":
        return self.last(len(self.n) // 2 + 1)

    def extended(self, further: "Curve") -> "Curve":
        """With larger sizes, whose replicates are independent of these."""
        excess, present = block_diag(self.excess, further.excess), block_diag(self.present, further.present)
        return Curve(np.r_[self.n, further.n], excess, present.astype(bool), self.is_coupled)

    def draws(self, first: int) -> Floats:
        """Independent values from the sizes from the place `first` on: every entry, or each replicate's mean."""
        excess, present = self.excess[:, first:], self.present[:, first:]
        if not self.is_coupled:
            return floats(excess[present])
        is_there = present.any(axis=1)
        return floats(excess[is_there].mean(axis=1, where=present[is_there]))

    @cached_property
    def counts(self) -> Floats:
        return floats(self.present.sum(axis=0))

    @cached_property
    def means(self) -> Floats:
        return floats((self.excess / self.counts).sum(axis=0, where=self.present))

    @cached_property
    def errors(self) -> Floats:
        """The standard error of each mean; NaN with one replicate."""
        with np.errstate(all="ignore"):
            scale = np.where(self.means != 0, np.abs(self.means), 1.0)  # so that no square overflows
            squares = (((self.excess - self.means) / scale) ** 2).sum(axis=0, where=self.present)
            return floats(scale * np.sqrt(squares / (self.counts * (self.counts - 1))))

    @cached_property
    def is_regular(self) -> Bools:
        """For each size, whether the logarithm of its mean can be taken as normal."""
        is_dominated = (self.excess.max(axis=0) > self.means * self.counts / 2) & (self.counts >= MIN_REPLICATES)
        return np.asarray((self.means > 0) & (2 * (self.excess != 0).sum(axis=0) >= self.counts) & ~is_dominated)

    @cached_property
    def contributions(self) -> Floats:
        """Each replicate's part in the error of each log mean.

        Replicates are independent of one another, so summing along a row first is right however the sizes
        are correlated. Regression on the means alone would cover the truth only about 80% of the time.
        """
        relative = np.where(self.present, self.excess / self.means - 1, 0.0)
        return floats(relative / np.sqrt(self.counts * (self.counts - 1)))

    @cached_property
    def covariance(self) -> Floats:
        """A smooth estimate of the covariance of the log means, whose own noise costs little power.

        Variances are pooled over neighbouring sizes. The correlation is a part common to all sizes plus one that
        decays from each size to the next, whichever such mix is nearest to the sample's. No model is trusted to 0.1%.
        """
        lag, mixes = _correlations(len(self.n))
        sample = self.contributions.T @ self.contributions
        variance = np.maximum(sample.diagonal(), 1e-14)
        pooled = (lag <= 2) @ (variance * self.counts) / (lag <= 2).sum(axis=1) / self.counts
        distance = ((mixes - sample / np.sqrt(np.outer(variance, variance))) ** 2).sum(axis=(1, 2))
        return floats(mixes[distance.argmin()] * np.sqrt(np.outer(pooled, pooled)) + 1e-6 * (lag == 0))

    @cached_property
    def whitening(self) -> Floats:
        """The matrix that makes the errors of the log means independent, with variance 1."""
        return floats(np.linalg.inv(np.linalg.cholesky(self.covariance)))

    def error(self, contrasts: Floats) -> Floats:
        """The standard error of contrast · log(means), for each column of `contrasts`."""
        return floats(np.sqrt(((self.contributions @ contrasts) ** 2).sum(axis=0)))

    def quantile(self, level: float) -> float:
        """Large-n runs have few replicates, but their variances are pooled with their neighbours'."""
        return float(stdtrit(max(self.counts.min(), MIN_REPLICATES) - 1, level))

    def rate(self, tail: float = 0.025) -> tuple[float, float, float]:
        """Minus the slope of log(mean) on log n, and an interval that misses with probability `tail` on each side."""
        x = np.log(self.n) - np.log(self.n).mean()
        contrast = -x / (x @ x)
        rate, margin = (float(contrast @ np.log(self.means)), self.quantile(1 - tail) * float(self.error(contrast)))
        return rate, rate - margin, rate + margin


@lru_cache(maxsize=32)
def _correlations(sizes: int) -> tuple[Ints, Floats]:
    """How far apart each two sizes are, and the mixes that `covariance` chooses from."""
    lag = np.abs(np.subtract.outer(np.arange(sizes), np.arange(sizes)))
    common, decay = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(*[np.arange(0, 0.96, 0.1)] * 2))
    return lag, common + (1 - common) * decay**lag
