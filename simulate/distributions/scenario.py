"""From whatever a user gave as a distribution to the plain distributions that are drawn from and judged on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simulate.core.errors import BadValueError
from simulate.distributions.base import Distribution


class TrainAndTest(NamedTuple):
    """A sample is drawn from `train`, and its model is judged on `test`."""

    train: Distribution
    test: Distribution


@dataclass(frozen=True, eq=False)
class Scenario:
    """`source` may move with n, or between training and testing. The distributions that come out of it do neither.

    With `two_labels`, a distribution that has two columns of η comes out with the labels ±1.
    """

    source: Distribution
    two_labels: bool = False

    def at(self, n: int, rng: np.random.Generator | None = None) -> TrainAndTest:
        """The distributions of one replicate.

        Without `rng` they stand for any: all have one shape, cost and Bayes risk.
        """
        train, test = self.source.distributions_at(n, rng or np.random.default_rng(0))
        if self.two_labels:
            return TrainAndTest(train.with_two_labels, test.with_two_labels)
        return TrainAndTest(train, test)

    @cached_property
    def fixed(self) -> TrainAndTest | None:
        """The distributions of every replicate, unless they depend on n."""
        return None if self.source.depends_on_n else self.at(1)

    @property
    def one_distribution(self) -> Distribution | None:
        """The distribution that every sample is drawn from and judged on, as theorems assume, or None."""
        if self.fixed and self.fixed.train is self.fixed.test and self.fixed.train.samples_by_eta:
            return self.fixed.train
        return None


def fixed_distributions(P: Distribution, *, two_labels: bool = False) -> TrainAndTest:
    """For a call that has no n, and so cannot take a distribution that depends on it."""
    distributions = Scenario(P, two_labels).fixed
    if distributions is None:
        raise BadValueError(f"P must be one distribution, such as P.distributions_at(n, rng)[1], not {P!r}")
    return distributions
