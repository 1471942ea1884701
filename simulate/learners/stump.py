"""Decision stumps, ±1-valued and real-valued."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats
from simulate.core.compiled import kernel
from simulate.core.score import Additive, Score, StepFunction, resolution_of
from simulate.learners.base import TIE, Facts, Hypotheses, Learner, Regression, Search
from simulate.learners.forest import Forest
from simulate.learners.presort import Presorted
from simulate.learners.tree import Tree


@dataclass(frozen=True)
class Split:
    """`left` where x[feature] ≤ threshold, and `right` elsewhere. A constant has threshold −∞."""

    feature: int
    threshold: float
    left: float
    right: float

    def __call__(self, X: Floats) -> Floats:
        return _sides(dense(X), self.feature, self.threshold, self.left, self.right)


@kernel
def _sides(X: Floats, feature: int, threshold: float, left: float, right: float) -> Floats:
    values, choices = np.empty(len(X)), np.array([left, right])
    for i in range(len(X)):
        values[i] = choices[np.uint8(X[i, feature] > threshold)]  # a branch here would be mispredicted
    return values


@dataclass(frozen=True, eq=False)
class Splits:
    """Many stumps as four arrays."""

    feature: Ints
    threshold: Floats
    left: Floats
    right: Floats

    def __len__(self) -> int:
        return len(self.feature)

    def __getitem__(self, k: int) -> Split:
        return Split(int(self.feature[k]), float(self.threshold[k]), float(self.left[k]), float(self.right[k]))

    def combine(self, steps: Floats) -> Additive:
        terms = {}
        for axis in np.flatnonzero(np.bincount(self.feature[: len(steps)])):
            mine = np.flatnonzero(self.feature[: len(steps)] == axis)
            cuts, cut = np.unique(self.threshold[mine], return_inverse=True)
            passed = np.cumsum(np.bincount(cut, steps[mine] * self.right[mine]))
            ahead = np.cumsum(np.bincount(cut, steps[mine] * self.left[mine])[::-1])[::-1]
            values, skip = np.zeros(len(cuts) + 1), int(cuts[0] == -np.inf)
            values[1:] = passed
            values[:-1] += ahead
            terms[int(axis)] = StepFunction(cuts[skip:], values[skip:])
        return Additive(terms, resolution_of(steps * np.maximum(np.abs(self.left), np.abs(self.right))[: len(steps)]))


class _StumpLearner(Learner):
    def collect(self, hypotheses: Sequence[Score]) -> Hypotheses:
        if not all(isinstance(h, Split) for h in hypotheses):  # a subclass's own functions
            return super().collect(hypotheses)
        rows = [(h.feature, h.threshold, h.left, h.right) for h in cast(Sequence[Split], hypotheses)]
        feature, threshold, left, right = floats(rows).reshape(-1, 4).T
        return Splits(feature.astype(np.int64), threshold, left, right)

    def nominal_seconds(self, n: int, d: int) -> float:
        return 1e-5 + 2e-9 * n * d


@dataclass(frozen=True)
class Stump(_StumpLearner):
    """The stump of least weighted error, the two constants included.

    Ties go to a constant, then to the lowest feature, then to the lowest threshold.
    """

    def facts(self, d: int) -> Facts:
        return Facts(exact=True, binary=True, finite_vc=True, universal=d == 1, additive=True, counts=True)

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        sample = Presorted.of(X)
        return lambda signed: best_split(sample, signed)[0]

    def prepare_regression(self, X: Floats, rng: np.random.Generator) -> Regression:
        grow = Tree(max_depth=1).prepare_regression(X, rng)

        def regress(target: Floats, weights: Floats) -> Split:
            tree = cast(Forest, grow(target, weights))
            if len(tree.value) == 1:
                return Split(0, -np.inf, 0.0, float(tree.value[0]))
            return Split(int(tree.feature[0]), float(tree.threshold[0]), float(tree.value[1]), float(tree.value[2]))

        return regress


def best_split(sample: Presorted, signed: Floats) -> tuple[Split, float]:
    """The best ±1 stump and its edge."""
    feature, position, edge = best_stump(sample.order, sample.can_cut, signed)
    sign = 1.0 if edge > 0 else -1.0
    return Split(feature, sample.threshold(feature, position), -sign, sign), abs(edge)


@kernel
def best_stump(order: Ints, can_cut: Bools, signed: Floats) -> tuple[int, int, float]:
    """The feature and position of the best cut, and the edge of predicting +1 on its right."""
    half = signed.sum() / 2
    feature, position, best = 0, -1, half
    bar = abs(half) + TIE / 2
    for j in range(len(order)):
        points, edge = order[j], half  # half the edge, which saves a multiplication
        for k in range(len(points)):
            edge -= signed[points[k]]
            if abs(edge) > bar and can_cut[j, k]:
                feature, position, best, bar = j, k, edge, abs(edge) + TIE / 2
    return feature, position, 2 * best


@dataclass(frozen=True)
class RealStump(_StumpLearner):
    """Real AdaBoost's stump: the cut minimises Σ√(W₊W₋), and a leaf gives ½ ln((W₊+1/n)/(W₋+1/n))."""

    def facts(self, d: int) -> Facts:
        return Facts(exact=True, binary=False, finite_vc=True, universal=d == 1, additive=True, counts=True)

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        return self.prepare_counts(X, np.ones(len(X)), rng)

    def prepare_counts(self, X: Floats, counts: Floats, rng: np.random.Generator) -> Search:
        sample = Presorted.of(X)
        smoothing = 1 / counts.sum()

        def leaf(signed: Floats) -> float:
            positive, negative = np.maximum(signed, 0).sum(), np.maximum(-signed, 0).sum()
            return math.log((positive + smoothing) / (negative + smoothing)) / 2

        def search(signed: Floats) -> Split:
            feature, position = _purest_cut(sample.order, sample.can_cut, signed)
            left, right = np.split(signed[sample.order[feature]], [position + 1])
            return Split(feature, sample.threshold(feature, position), leaf(left), leaf(right))

        return search


@kernel
def _purest_cut(order: Ints, can_cut: Bools, signed: Floats) -> tuple[int, int]:
    positive, negative = np.maximum(signed, 0.0), np.maximum(-signed, 0.0)
    feature, position, bar = 0, -1, math.sqrt(positive.sum() * negative.sum()) - TIE
    # Each side is summed from its own end: the root would magnify the rounding error of a difference.
    right = np.empty(len(signed))
    for j in range(len(order)):
        points, plus, minus = order[j], 0.0, 0.0
        for k in range(len(points) - 1, -1, -1):
            right[k] = plus * minus
            plus, minus = plus + positive[points[k]], minus + negative[points[k]]
        plus, minus = 0.0, 0.0
        for k in range(len(points)):
            plus, minus = plus + positive[points[k]], minus + negative[points[k]]
            impurity = math.sqrt(plus * minus) + math.sqrt(right[k])
            if impurity < bar and can_cut[j, k]:
                feature, position, bar = j, k, impurity - TIE
    return feature, position
