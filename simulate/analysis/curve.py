"""A mean excess against n on log scales, with the error of any linear function of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import stdtrit

from simulate.core.arrays import Bools, Floats, floats
from simulate.design.sweep import MIN_REPLICATES


@dataclass(frozen=True, eq=False)
class Curve:
    """excess[replicate, size], where `present` marks the entries that exist. Logarithms need positive means."""

    n: Floats
    excess: Floats
    present: Bools

    def last(self, sizes: int) -> "Curve":
        return Curve(self.n[-sizes:], self.excess[:, -sizes:], self.present[:, -sizes:])

    def extended(self, further: "Curve") -> "Curve":
        """With larger sizes, whose replicates are independent of these."""
        excess, present = block_diag(self.excess, further.excess), block_diag(self.present, further.present)
        return Curve(np.r_[self.n, further.n], excess, present.astype(bool))

    @cached_property
    def counts(self) -> Floats:
        return floats(self.present.sum(axis=0))

    @cached_property
    def means(self) -> Floats:
        return floats((self.excess / self.counts).sum(axis=0, where=self.present))

    @cached_property
    def contributions(self) -> Floats:
        """Each replicate's part in the error of each log mean.

        Replicates are independent of one another, so summing along a row first is right however the sizes
        are correlated. Regression on the means alone would cover the truth only about 80% of the time.
        """
        relative = np.where(self.present, self.excess / self.means - 1, 0.0)
        return floats(relative / np.sqrt(self.counts * (self.counts - 1)))

    def error(self, contrasts: Floats) -> Floats:
        """The standard error of contrast · log(means), for each column of `contrasts`."""
        return floats(np.sqrt(((self.contributions @ contrasts) ** 2).sum(axis=0)))

    def quantile(self, level: float) -> float:
        """Far samples have few replicates, but their variances are pooled with their neighbours'."""
        return float(stdtrit(max(self.counts.min(), MIN_REPLICATES) - 1, level))

    def rate(self, tail: float = 0.025) -> tuple[float, float, float]:
        """Minus the slope of log(mean) on log n, and an interval that misses with probability `tail` on each side."""
        x = np.log(self.n) - np.log(self.n).mean()
        contrast = -x / (x @ x)
        rate, margin = (float(contrast @ np.log(self.means)), self.quantile(1 - tail) * float(self.error(contrast)))
        return rate, rate - margin, rate + margin
