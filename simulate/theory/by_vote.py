"""The limit method for a vote of k neighbours with k = o(n).

The neighbours of x close in on x, so their labels come to be k independent draws from the training distribution's η(x).
The limit is the mean over X of the regret of that vote (Cover and Hart 1967). If k grows, the vote follows η itself
(Stone 1977). With k = c·n the neighbours stay apart, and the method is fitted to a population sample instead.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, gammaln

from simulate.core.arrays import Floats, floats, in_chunks
from simulate.core.classes import one_hot
from simulate.core.score import resolved
from simulate.design.case import Case
from simulate.design.measurement import Job, Rows, as_columns
from simulate.design.sweep import Schedule
from simulate.distributions import Distribution
from simulate.distributions.base import SETS
from simulate.distributions.moving import covers
from simulate.distributions.scenario import fixed_distributions
from simulate.risk.metrics import Metric, Ranking
from simulate.theory.limit_method import LimitMethod, NoLimit, Use, obstacle_to_any_limit

MAX_OUTCOMES = 2000
ENDLESS = 10**15
"""So many votes stand for k → ∞."""
ROUNDING = 1e-12
"""Classes whose η are this close are tied."""


@dataclass(frozen=True)
class Vote(Job):
    """The excess risk of a vote of k labels, in which a tie goes to the lowest. None stands for k → ∞."""

    distribution: Distribution
    k: int | None
    table = "vote"
    revision = 2  # a tie survives rounding, and a region that no point hits is allowed for

    def run(self, rng: np.random.Generator) -> Rows:
        train, test = fixed_distributions(self.distribution, two_labels=True)
        X, mass = test.weighted_points(min(2**18, 2**23 // test.d), rng)
        eta, voting = in_chunks(test.eta, X), in_chunks(train.eta, X)
        eta, wins = test.labelling.columns(eta), self._wins(voting)
        regrets = eta.max(axis=1, keepdims=True) - eta
        regret = (wins * regrets).sum(axis=1)
        variances = np.maximum((wins * regrets**2).sum(axis=1) - regret**2, 0)
        value, error = float(np.average(regret, weights=mass)), 0.0
        if mass is None and value:
            error = 5 * float(regret.reshape(SETS, -1).mean(axis=1).std(ddof=1)) / math.sqrt(SETS) + 1e-5 * value
        # All who ask at an atom get one vote, so on a finite support the risk stays random however large n is.
        variance = 0.0 if mass is None else float(mass**2 @ variances)
        ends = {"low": max(value - error, 0.0), "value": value, "high": value + error}
        if mass is None and not value:
            ends["high"] = self._unseen(train, test, len(X))
        return {"metric": "excess_risk", **ends, "spread": math.sqrt(variance)}

    def _unseen(self, train: Distribution, test: Distribution, points: int) -> float:
        """The most excess that may lie where none of so many points has fallen, by the rule of three.

        Under one distribution a growing vote has none. A fixed one is wrong only if half its labels are, which by
        Markov's inequality has at most twice the chance that one is: so its excess is at most 2R*.
        """
        if train is not test:
            return 3 / points
        if self.k is None:
            return 0.0
        return min(3 / points, 2 * test.bayes_risk)

    def _wins(self, voting: Floats) -> Floats:
        """The chance that each class wins the vote at each point."""
        if voting.ndim == 1:
            if self.k is None:
                says_no = (1 - np.sign(resolved(voting - 0.5, ROUNDING))) / 2
            else:
                says_no = bdtr(self.k // 2, self.k, voting)
            return floats(np.c_[says_no, 1 - says_no])
        if self.k is None:
            is_first = voting >= voting.max(axis=1, keepdims=True) - ROUNDING
            return floats(is_first / is_first.sum(axis=1, keepdims=True))
        classes = voting.shape[1]
        votes = np.array(list(itertools.combinations_with_replacement(range(classes), self.k)))
        counts = (votes[..., None] == np.arange(classes)).sum(axis=1)
        ways, winners = gammaln(self.k + 1) - gammaln(counts + 1).sum(axis=1), one_hot(counts.argmax(axis=1), classes)
        return in_chunks(lambda own: np.exp(ways + np.log(own + 1e-300) @ counts.T) @ winners, voting, len(counts))

    def seconds(self) -> float:
        return 0.2


@dataclass(frozen=True)
class VoteMetrics(Job):
    """The excess of each further metric under that vote, whose shares are its p̂. The votes are simulated."""

    distribution: Distribution
    k: int | None
    metrics: tuple[Metric, ...]
    table = "vote"

    def run(self, rng: np.random.Generator) -> Rows:
        train, test = fixed_distributions(self.distribution)
        labelling, k = test.labelling, self.k or ENDLESS
        X = test.rows(test.test_points(min(2**19, 2**23 // max(test.d, test.n_classes)), rng))
        eta, voting = in_chunks(test.eta, X), labelling.columns(in_chunks(train.eta, X))
        shares = rng.multinomial(k, voting / voting.sum(axis=1, keepdims=True)) / k
        scores, shares = labelling.from_columns(shares), shares[:, 1] if labelling.is_binary else shares
        rows = []
        for metric in (metric.for_law(test) for metric in self.metrics):
            sets = zip(*(np.split(own, SETS) for own in (eta, scores, shares)), strict=True)
            if isinstance(metric, Ranking):
                values = floats([metric.excess_of_order(own, ranks) for own, _, ranks in sets])
            else:
                values = floats([np.mean(metric.excess(*own)) for own in sets])
            value, error = float(values.mean()), 5 * float(values.std(ddof=1)) / math.sqrt(SETS)
            if value < 1e3 / ENDLESS:
                value, error = 0.0, 0.0 if self.k is None and train is test else 3 / len(X)
            ends = {"low": max(value - error, 0.0), "value": value, "high": value + error}
            rows.append({"metric": metric.column, **ends})
        return as_columns(rows)

    def seconds(self) -> float:
        return 0.4


@dataclass(frozen=True)
class ByVote(LimitMethod):
    name: str = "vote"

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        k, distributions = case.parts.acting_method.nearest_vote, case.parts.scenario.fixed
        if k is None or k.order >= (1, 0) or distributions is None or obstacle_to_any_limit(case, schedule):
            return None
        if not covers(*distributions):
            return Use(lacks=NoLimit.UNSEEN)
        count = None if k.order > (0, 0) else k.ceil(10**12)
        if (
            count
            and distributions.train.n_classes > 2
            and math.comb(count + distributions.train.n_classes - 1, count) > MAX_OUTCOMES
        ):
            return Use(lacks=f"a vote of {count} labels among so many classes has too many outcomes to sum")
        if count is None:
            source = "a vote of ever more labels from η"
        else:
            source = f"a vote of {count} labels from η"
        # In many dimensions a growing k can take long to show that it gains, which a budgeted run may see.
        is_sharp = count is not None or distributions.train.d <= 2
        jobs: list[Job] = [Vote(case.parts.distribution, count)]
        metrics = case.metrics if case.parts.acting_method is case.parts.method else ()
        if metrics:
            jobs.append(VoteMetrics(case.parts.distribution, count, metrics))
        return Use(jobs, {"source": source}, is_sharp=is_sharp, serves_search=False, metrics=metrics)
