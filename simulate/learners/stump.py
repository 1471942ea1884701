"""Decision stumps, ±1-valued and real-valued."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats
from simulate.core.compiled import finite_kernel, kernel, summing_kernel
from simulate.core.score import Additive, Score, StepFunction, resolution_of
from simulate.learners.base import TIE, Facts, Hypotheses, Learner, Regression, Search
from simulate.learners.forest import Forest
from simulate.learners.presort import Presorted, block_edges
from simulate.learners.tree import Tree

Pair: TypeAlias = tuple[float, float]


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
        order = np.lexsort((self.threshold[: len(steps)], self.feature[: len(steps)]))
        feature, threshold = self.feature[order], self.threshold[order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (feature[1:] != feature[:-1]) | (threshold[1:] != threshold[:-1])
        left, right = (np.bincount(is_new.cumsum() - 1, steps[order] * side[order]) for side in (self.left, self.right))
        feature, cuts, terms = feature[is_new], threshold[is_new], {}
        bounds = np.flatnonzero(np.diff(feature, prepend=-1, append=-1))
        for first, end in itertools.pairwise(bounds.tolist()):
            values, skip = np.zeros(end - first + 1), int(cuts[first] == -np.inf)
            values[1:] = right[first:end].cumsum()
            values[:-1] += left[first:end][::-1].cumsum()[::-1]
            terms[int(feature[first])] = StepFunction(cuts[first + skip : end], values[skip:])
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
        smoothing, edges = 1 / counts.sum(), block_edges(len(X))

        def leaf(positive: float, negative: float) -> float:
            return math.log((positive + smoothing) / (negative + smoothing)) / 2

        def search(signed: Floats) -> Split:
            feature, position, left, right = _purest_cut(sample.order, sample.can_cut, edges, signed)
            return Split(feature, sample.threshold(feature, position), leaf(*left), leaf(*right))

        return search


@summing_kernel
def _block_sums(order: Ints, edges: Ints, signed: Floats) -> Floats:
    """For each feature and each edge of a block: the positive and the negative weight on its left, and on its right.

    Each side is summed from its own end, since a square root would magnify the rounding error of a difference.
    """
    blocks = len(edges) - 1
    sums, own = np.zeros((len(order), blocks + 1, 4)), np.empty((blocks, 2))
    for j in range(len(order)):
        for b in range(blocks):
            plus = minus = 0.0
            for k in range(edges[b], edges[b + 1]):
                value = signed[order[j, k]]
                plus, minus = plus + (abs(value) + value), minus + (abs(value) - value)
            own[b, 0], own[b, 1] = plus / 2, minus / 2
        for b in range(blocks):
            for sign in range(2):
                sums[j, b + 1, sign] = sums[j, b, sign] + own[b, sign]
                sums[j, blocks - b - 1, 2 + sign] = sums[j, blocks - b, 2 + sign] + own[blocks - b - 1, sign]
    return sums


@finite_kernel
def _purest_cut(order: Ints, can_cut: Bools, edges: Ints, signed: Floats) -> tuple[int, int, Pair, Pair]:
    """The feature and position of the cut with the least Σ√(W₊W₋), and W₊ and W₋ on each side of it.

    That impurity is concave in the two weights on the left. So no cut inside a block beats both of the block's ends
    and both of the cuts that would part it by label, and most blocks need not be scanned.
    """
    sums = _block_sums(order, edges, signed)
    impurities = np.sqrt(sums[:, :, 0] * sums[:, :, 1]) + np.sqrt(sums[:, :, 2] * sums[:, :, 3])
    bar = impurities[0, 0] - TIE
    for j in range(len(order)):
        for b in range(1, len(edges)):
            if can_cut[j, edges[b] - 1]:
                bar = min(bar, impurities[j, b] + 4 * TIE)
    feature, position, left, right = 0, -1, (0.0, 0.0), (sums[0, 0, 2], sums[0, 0, 3])
    rest = np.empty((len(signed), 2))
    for j in range(len(order)):
        for b in range(len(edges) - 1):
            start, end = sums[j, b], sums[j, b + 1]
            positives_first = math.sqrt(end[0] * start[1]) + math.sqrt(end[2] * start[3])
            negatives_first = math.sqrt(start[0] * end[1]) + math.sqrt(start[2] * end[3])
            if min(positives_first, negatives_first, impurities[j, b], impurities[j, b + 1]) >= bar + TIE:
                continue
            points, plus, minus = order[j, edges[b] : edges[b + 1]], end[2], end[3]
            for k in range(len(points) - 1, -1, -1):
                rest[k, 0], rest[k, 1] = plus, minus
                plus, minus = plus + max(signed[points[k]], 0.0), minus + max(-signed[points[k]], 0.0)
            plus, minus = start[0], start[1]
            for k in range(len(points)):
                plus, minus = plus + max(signed[points[k]], 0.0), minus + max(-signed[points[k]], 0.0)
                impurity = math.sqrt(plus * minus) + math.sqrt(rest[k, 0] * rest[k, 1])
                if impurity < bar and can_cut[j, edges[b] + k]:
                    feature, position, bar = j, edges[b] + k, impurity - TIE
                    left, right = (plus, minus), (rest[k, 0], rest[k, 1])
    return feature, position, left, right
