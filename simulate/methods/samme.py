"""SAMME, AdaBoost for K classes (Zhu, Zou, Rosset and Hastie 2009)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from simulate.adapters.fitting import fitted
from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints, dense, floats
from simulate.core.classes import one_hot
from simulate.core.errors import InputError, require
from simulate.core.power_law import Capacity, as_power_law
from simulate.core.score import Score
from simulate.core.trust import acts_as, is_unchanged
from simulate.learners import Learner, SklearnLearner, Stump
from simulate.learners.base import TIE, Hypotheses, Listed
from simulate.learners.presort import Presorted
from simulate.learners.stump import Splits
from simulate.losses import Loss
from simulate.losses.classes import ClassLoss, VoteLoss
from simulate.methods.base import Method, Problem, learner_obstacle
from simulate.methods.boosting import AdaBoost
from simulate.methods.fused_samme import samme_rounds
from simulate.methods.path import NO_EDGE, SEPARATED, BoostingPath


@dataclass(frozen=True, eq=False)
class _Tally:
    """The sum of the votes for each class. At the minimiser of SAMME's loss, its softmax is η."""

    votes: Score

    def __call__(self, X: Floats) -> Floats:
        return self.votes(X)

    def probability(self, X: Floats) -> Floats:
        return floats(softmax(self.votes(X), axis=1))


@dataclass(frozen=True, eq=False)
class _Stacked:
    columns: Sequence[Score]

    def __call__(self, X: Floats) -> Floats:
        return np.column_stack([column(X) for column in self.columns])


@dataclass(frozen=True, eq=False)
class _Stumps:
    """For each class, the stumps that are 1 where it is predicted. Their sums are step functions, which are quick."""

    each: Sequence[Splits]

    def __len__(self) -> int:
        return len(self.each[0])

    def __getitem__(self, index: int) -> Score:
        return _Stacked([splits[index] for splits in self.each])

    def combine(self, steps: Floats) -> Score:
        return _Tally(_Stacked([splits.combine(steps) for splits in self.each]))


class _Voters(Listed):
    def __init__(self, classes: int) -> None:
        self.classes = classes

    def combine(self, steps: Floats) -> Score:
        def votes(X: Floats) -> Floats:
            return sum((step * h(X) for step, h in zip(steps, self, strict=False)), np.zeros((len(X), self.classes)))

        return _Tally(votes)


@checks_types
@dataclass(frozen=True)
class Samme(Method):
    """Each round's classifier of weighted error ε gets the vote ln((1−ε)/ε) + ln(K−1). For K = 2 it is AdaBoost.

    The learner is the stump of least weighted error, or any classifier that takes `sample_weight`.

    Parameters
    ----------
    shrinkage : multiplies each vote; a number, or a power law of n.
    """

    shrinkage: Capacity = 1.0
    default_learner: ClassVar[Learner] = Stump()
    has_rounds = True
    is_boosting = True

    def __post_init__(self) -> None:
        distribution = as_power_law(self.shrinkage, "shrinkage")
        require(distribution.scale <= 1 and distribution.order <= (0, 0), "shrinkage", "at most 1", self.shrinkage)

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        if not (acts_as(learner, Stump) or isinstance(learner, SklearnLearner)):
            raise InputError(
                f"learner: {type(learner).__name__} needs two classes. With SAMME use stump, or a classifier such as "
                "scikit-learn's DecisionTreeClassifier; or use one_vs_rest"
            )

    def fit(self, problem: Problem) -> BoostingPath:
        shrinkage = min(as_power_law(self.shrinkage)(problem.n), 1.0)
        if isinstance(problem.learner, SklearnLearner):
            hypotheses, steps, errors = _on_classifiers(problem, problem.learner, shrinkage)
        else:
            hypotheses, steps, errors = _on_stumps(problem, shrinkage)
        stopped = NO_EDGE if len(steps) < problem.rounds else ""
        if len(steps) and steps[-1] == math.inf:  # the finite vote that outvotes all before it
            steps[-1], stopped = 2 + steps[:-1].sum(), SEPARATED
        return BoostingPath(hypotheses, steps / 2 if problem.labelling.is_binary else steps, errors, stopped)

    def class_loss(self, loss: Loss | None) -> ClassLoss:
        return VoteLoss()

    @property
    def for_two_classes(self) -> Method:
        return AdaBoost(self.shrinkage) if is_unchanged(self) else self

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        if on_line:
            return "SAMME takes counts only on a finite support"
        return learner_obstacle(learner, d)

    def on_population(self) -> Method:
        return self

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 1e-7 * n * d + rounds * learner.nominal_seconds(n, d)


def _on_stumps(problem: Problem, shrinkage: float) -> tuple[Hypotheses, Floats, Floats]:
    sample, count = Presorted.of(problem.X), problem.labelling.count
    labels: Ints = problem.labelling.indices(problem.y).astype(np.uint16)
    stumps, steps, errors = samme_rounds(
        sample.order, sample.can_cut, labels, dense(problem.mass), count, problem.rounds, shrinkage
    )
    features, positions, first, second = stumps.T
    thresholds = floats(list(map(sample.threshold, features, positions)))
    if problem.labelling.is_binary:
        return Splits(features, thresholds, 2.0 * first - 1, 2.0 * second - 1), steps, errors
    sides = zip(one_hot(first, count).T, one_hot(second, count).T, strict=True)
    return _Stumps([Splits(features, thresholds, left, right) for left, right in sides]), steps, errors


def _on_classifiers(problem: Problem, learner: SklearnLearner, shrinkage: float) -> tuple[Hypotheses, Floats, Floats]:
    labelling, count, size = problem.labelling, problem.labelling.count, len(problem.y)
    voters = Listed() if labelling.is_binary else _Voters(count)
    logs = np.log(problem.mass)
    steps: list[float] = []
    errors: list[float] = []
    while len(steps) < problem.rounds and math.inf not in steps[-1:]:
        weights = softmax(logs)
        classifier = learner.estimator.build(size, int(problem.rng.integers(2**31)), reseed=True)
        h = fitted(classifier, problem.X, problem.y, labelling, sample_weight=size * weights)
        is_wrong = labelling.predict(h(problem.X)) != problem.y
        error = float(weights[is_wrong].sum())
        if error >= 1 - 1 / count - TIE / 2:
            break
        voters.append(h)
        errors.append(error)
        steps.append(shrinkage * (math.log((1 - error) / error) + math.log(count - 1)) if error else math.inf)
        logs = np.where(is_wrong, logs + steps[-1], logs)
    return voters, floats(steps), floats(errors)
