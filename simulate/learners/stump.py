"""Decision stumps, ±1-valued and real-valued."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, cast

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats
from simulate.core.compiled import finite_kernel, kernel
from simulate.core.score import Additive, Score, StepFunction, resolution_of
from simulate.learners.base import TIE, Facts, Hypotheses, Learner, Regression, Search
from simulate.learners.block_growth import Blocks
from simulate.learners.forest import Forest
from simulate.learners.presort import Presorted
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

    @cached_property
    def _cuts(self) -> tuple[Ints, Floats, Ints]:
        """The features and thresholds of the distinct cuts, in order, and which of them each stump takes."""
        order = self.threshold.argsort()
        order = order[self.feature[order].argsort(kind="stable")]
        feature, threshold = self.feature[order], self.threshold[order]
        is_new, taken = np.ones(len(order), bool), np.empty_like(order)
        is_new[1:] = (feature[1:] != feature[:-1]) | (threshold[1:] != threshold[:-1])
        taken[order] = is_new.cumsum() - 1
        return feature[is_new], threshold[is_new], taken

    def combine(self, steps: Floats) -> Additive:
        feature, cuts, taken = self._cuts
        taken = taken[: len(steps)]
        on_left, on_right = steps * self.left[: len(steps)], steps * self.right[: len(steps)]
        used = np.flatnonzero(np.bincount(taken))
        left, right = np.bincount(taken, on_left)[used], np.bincount(taken, on_right)[used]
        feature, cuts, terms = feature[used], cuts[used], {}
        bounds = np.flatnonzero(np.diff(feature, prepend=-1, append=-1))
        for first, end in itertools.pairwise(bounds.tolist()):
            values, skip = np.zeros(end - first + 1), int(cuts[first] == -np.inf)
            values[1:] = right[first:end].cumsum()
            values[:-1] += left[first:end][::-1].cumsum()[::-1]
            terms[int(feature[first])] = StepFunction(cuts[first + skip : end], values[skip:])
        return Additive(terms, resolution_of(np.maximum(np.abs(on_left), np.abs(on_right))))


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
        smoothing, blocks = 1 / float(counts.sum()), Blocks(sample)

        def leaf(positive: float, negative: float) -> float:
            return math.log((positive + smoothing) / (negative + smoothing)) / 2

        def search(signed: Floats) -> Split:
            totals = blocks.totals(signed)
            feature, position, left, right = _purest_cut(sample.order, sample.can_cut, blocks.edges, signed, totals)
            return Split(feature, sample.threshold(feature, position), leaf(*left), leaf(*right))

        return search


@finite_kernel
def _bounded(totals: Floats, d: int) -> tuple[Floats, Floats, Floats]:
    """At each edge of each feature's blocks: W₊ and W₋ on its left and on its right; its impurity; and a bound on the
    impurity of the cuts in the next block.

    Each side is summed from its own end, since a square root would magnify the rounding error of a difference.
    The impurity is concave in the two weights on the left. So no cut inside a block beats both of the block's ends
    and both of the cuts that would part it by label.
    """
    blocks = totals.shape[1] // d
    sums, impurities, bounds = np.zeros((4, d * (blocks + 1))), np.empty(d * (blocks + 1)), np.empty(d * (blocks + 1))
    plus, minus, plus_after, minus_after = sums[0], sums[1], sums[2], sums[3]
    for j in range(d):
        passed = to_come = (0.0, 0.0)
        for b in range(blocks):
            k, back = np.uint64(j * blocks + b), np.uint64((j + 1) * blocks - 1 - b)
            passed = passed[0] + totals[0, k], passed[1] + totals[1, k]
            to_come = to_come[0] + totals[0, back], to_come[1] + totals[1, back]
            plus[k + np.uint64(j + 1)], minus[k + np.uint64(j + 1)] = passed
            plus_after[back + np.uint64(j)], minus_after[back + np.uint64(j)] = to_come
    for b in range(len(plus)):
        impurities[b] = math.sqrt(plus[b] * minus[b]) + math.sqrt(plus_after[b] * minus_after[b])
    for b in range(len(plus) - 1):
        positives_first = math.sqrt(plus[b + 1] * minus[b]) + math.sqrt(plus_after[b + 1] * minus_after[b])
        negatives_first = math.sqrt(plus[b] * minus[b + 1]) + math.sqrt(plus_after[b] * minus_after[b + 1])
        bounds[b] = min(positives_first, negatives_first, impurities[b], impurities[b + 1])
    return sums.reshape(4, d, -1), impurities.reshape(d, -1), bounds.reshape(d, -1)


@finite_kernel
def _purest_cut(
    order: Ints, can_cut: Bools, edges: Ints, signed: Floats, totals: Floats
) -> tuple[int, int, Pair, Pair]:
    """The feature and position of the cut with the least Σ√(W₊W₋), and W₊ and W₋ on each side of it."""
    sums, impurities, bounds = _bounded(totals, len(order))
    bar = impurities[0, 0] - TIE
    for j in range(len(order)):
        for b in range(1, len(edges)):
            if impurities[j, b] + 4 * TIE < bar and can_cut[j, edges[b] - 1]:
                bar = impurities[j, b] + 4 * TIE
    feature, position, left, right = 0, -1, (0.0, 0.0), (sums[2, 0, 0], sums[3, 0, 0])
    values, rest = np.empty(len(signed)), np.empty((len(signed), 2))
    for j in range(len(order)):
        for b in range(len(edges) - 1):
            if bounds[j, b] >= bar + TIE:
                continue
            first, size = np.uint64(edges[b]), np.uint64(edges[b + 1] - edges[b])
            plus, minus = sums[2, j, b + 1], sums[3, j, b + 1]
            for step in range(size):
                back = size - step - np.uint64(1)
                values[back], rest[back, 0], rest[back, 1] = signed[order[j, first + back]], plus, minus
                plus, minus = plus + max(values[back], 0.0), minus + max(-values[back], 0.0)
            plus, minus = sums[0, j, b], sums[1, j, b]
            for k in range(size):
                plus, minus = plus + max(values[k], 0.0), minus + max(-values[k], 0.0)
                impurity = math.sqrt(plus * minus) + math.sqrt(rest[k, 0] * rest[k, 1])
                if impurity < bar and can_cut[j, first + k]:
                    feature, position, bar = j, int(np.int64(first + k)), impurity - TIE
                    left, right = (plus, minus), (rest[k, 0], rest[k, 1])
    return feature, position, left, right
