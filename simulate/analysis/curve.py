"""A mean excess against n on log scales, with the error of any linear function of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from simulate.core.arrays import Bools, Floats, floats


@dataclass(frozen=True, eq=False)
class Curve:
    """excess[replicate, size], where `present` marks the entries that exist. Every mean must be positive."""

    n: Floats
    excess: Floats
    present: Bools

    def last(self, sizes: int) -> "Curve":
        return Curve(self.n[-sizes:], self.excess[:, -sizes:], self.present[:, -sizes:])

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
        return float(stdtrit(self.counts.min() - 1, level))

    def rate(self, tail: float = 0.025) -> tuple[float, float, float]:
        """Minus the slope of log(mean) on log n, and an interval that misses with probability `tail` on each side."""
        x = np.log(self.n) - np.log(self.n).mean()
        contrast = -x / (x @ x)
        rate, margin = (float(contrast @ np.log(self.means)), self.quantile(1 - tail) * float(self.error(contrast)))
        return rate, rate - margin, rate + margin
