"""The tree of least weighted error among those with 3 leaves, or of depth 2."""

import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints
from simulate.core.compiled import finite_kernel, summing_kernel
from simulate.core.errors import InputError, require
from simulate.learners.base import TIE, Facts, Search
from simulate.learners.exact_root import best_root
from simulate.learners.forest import Forest, TreeLearner
from simulate.learners.presort import Presorted, midpoint
from simulate.learners.stump import Split, best_stump


@dataclass(frozen=True)
class ExactTree(TreeLearner):
    """The true minimiser over trees with `max_leaves=3` (the default) or `max_depth=2`, in O(d² n log n).

    Greedy trees stall at chance on XOR-like problems, where no first split helps by itself. Ties go to
    the lowest root feature, then to the lowest root threshold.

    Parameters
    ----------
    max_leaves, max_depth : 3 and 2 are the only values.
    """

    max_leaves: int | None = None
    max_depth: int | None = None

    def __post_init__(self) -> None:
        require(self.max_leaves in (None, 3), "max_leaves", "3 (larger trees are learner=tree)", self.max_leaves)
        require(self.max_depth in (None, 2), "max_depth", "2 (deeper trees are learner=tree)", self.max_depth)

    def facts(self, d: int) -> Facts:
        return Facts(exact=True, binary=True, finite_vc=True, universal=d <= 2, counts=True, has_stumps=True)

    def check(self, n: int, d: int) -> None:
        if n * d * d > 1e10:
            raise InputError(f"learner=exact_tree is limited to n·d² ≤ 1e10, not {n * d * d:.3g}: use learner=tree")

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        sample = Presorted.of(X)
        rank = np.empty_like(sample.order)
        np.put_along_axis(rank, sample.order, np.cumsum(sample.can_cut, axis=1) - sample.can_cut, axis=1)
        both = self.max_depth == 2 and self.max_leaves is None

        def search(signed: Floats) -> Forest:
            feature, position, splits = best_root(sample.order, sample.can_cut, rank, signed, both)
            threshold = sample.threshold(feature, position)
            sides, weights, signs = _divided(sample.columns[feature], threshold, signed)
            children = [Split(0, -np.inf, 0.0, sign) for sign in signs]
            if position < 0:
                return _tree(0, np.inf, children[1:])
            for k in (0, 1):
                if splits[k]:
                    children[k] = _stump_within(sample, weights[k], sides[k]) or children[k]
            return _tree(feature, threshold, children)

        return search

    def nominal_seconds(self, n: int, d: int) -> float:
        return 1e-4 + 2e-9 * n * d * d * math.log2(n + 1)


@summing_kernel
def _divided(column: Floats, threshold: float, signed: Floats) -> tuple[Bools, Floats, tuple[float, float]]:
    """For each side of the root: its points, the weights with the other side's set to zero, and its best constant."""
    sides, weights = np.empty((2, len(signed)), np.bool_), np.empty((2, len(signed)))
    signs = np.empty(2)
    for side in range(2):
        total = size = 0.0
        for i in range(len(signed)):
            is_here = (column[i] > threshold) == (side == 1)
            sides[side, i], weights[side, i] = is_here, signed[i] * is_here
            total, size = total + signed[i] * is_here, size + abs(signed[i]) * is_here
        signs[side] = 1.0 if total > TIE * size else -1.0
    return sides, weights, (signs[0], signs[1])


def _stump_within(sample: Presorted, signed: Floats, side: Bools) -> Split | None:
    """The best stump on one side of the root, unless a constant is as good. Its threshold is midway between points of
    that side."""
    feature, position, edge = best_stump(sample.order, sample.can_cut, signed)
    if position < 0:
        return None
    below, above = _neighbours(sample.columns[feature], sample.order[feature], side, position)
    sign = 1.0 if edge > 0 else -1.0
    return Split(feature, midpoint(below, above), -sign, sign)


@finite_kernel
def _neighbours(column: Floats, points: Ints, side: Bools, position: int) -> tuple[float, float]:
    below, above = position, position + 1
    while below > 0 and not side[points[below]]:
        below -= 1
    while above < len(points) - 1 and not side[points[above]]:
        above += 1
    return column[points[below]], column[points[above]]


def _tree(feature: int, threshold: float, children: list[Split]) -> Forest:
    """A root over two stumps, or a lone stump. Rows are (feature, threshold, left child, value)."""
    rows = [(feature, threshold, 1, 0.0)] if len(children) == 2 else []
    leaves: list[tuple[int, float, int, float]] = []
    for h in children:
        if h.threshold == -np.inf:
            rows.append((-1, 0.0, 0, h.right))
        else:
            rows.append((h.feature, h.threshold, 3 + len(leaves), 0.0))
            leaves += [(-1, 0.0, 0, h.left), (-1, 0.0, 0, h.right)]
    return Forest.tree(*map(np.array, zip(*rows, *leaves, strict=True)))
