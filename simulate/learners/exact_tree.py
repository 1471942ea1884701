"""The tree of least weighted error among those with 3 leaves, or of depth 2."""

import math
from dataclasses import dataclass, replace

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, floats
from simulate.core.compiled import finite_kernel, kernel
from simulate.core.errors import InputError, require
from simulate.learners.base import TIE, Facts, Search
from simulate.learners.forest import Forest, TreeLearner
from simulate.learners.presort import Presorted, midpoint
from simulate.learners.stump import Split, best_split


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
            feature, position, splits = _best_root(sample.order, sample.can_cut, rank, signed, both)
            if position < 0:
                return _tree(0, np.inf, [_constant(signed)])
            threshold = sample.threshold(feature, position)
            left = sample.columns[feature] <= threshold
            children = [
                _stump_within(sample, signed, side) if split else _constant(signed * side)
                for side, split in zip((left, ~left), splits, strict=True)
            ]
            return _tree(feature, threshold, children)

        return search

    def seconds(self, n: int, d: int) -> float:
        return 1e-4 + 2e-9 * n * d * d * math.log2(n + 1)


def _constant(signed: Floats) -> Split:
    return Split(0, -np.inf, 0.0, 1.0 if signed.sum() > TIE * np.abs(signed).sum() else -1.0)


def _stump_within(sample: Presorted, signed: Floats, side: Bools) -> Split:
    """The best stump on one side of the root, with its threshold midway between points of that side."""
    h = best_split(sample, signed * side)[0]
    if h.threshold == -np.inf:
        return _constant(signed * side)
    below, above = _neighbours(sample.columns[h.feature], side, h.threshold)
    return replace(h, threshold=float(midpoint(floats(below), floats(above))))


@finite_kernel
def _neighbours(column: Floats, side: Bools, threshold: float) -> tuple[float, float]:
    below, above = -np.inf, np.inf
    for i in range(len(column)):
        below = max(below, column[i] if side[i] & (column[i] <= threshold) else -np.inf)
        above = min(above, column[i] if side[i] & (column[i] > threshold) else np.inf)
    return below, above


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
    features, thresholds, child, values = floats(rows + leaves).T.copy()
    return Forest.tree(features.astype(np.int64), thresholds, child.astype(np.int64), values)


@finite_kernel
def _join(tree: Floats, node: np.uint64) -> None:
    """A node of the segment tree holds the sum, the greatest prefix sum and the least of its leaves."""
    left = node + node
    right, passed = left + np.uint64(1), tree[left, 0]
    high, low = max(tree[left, 1], passed + tree[right, 1]), min(tree[left, 2], passed + tree[right, 2])
    tree[node, 0], tree[node, 1], tree[node, 2] = passed + tree[right, 0], high, low


@finite_kernel
def _sweep_across(ranks: Ints, values: Floats, rest: Floats, reached: float, tree: Floats, best: Floats) -> float:
    """Raise best[k] to the edge of the best stump along another feature on the first k+1 points, where it matters.

    That edge is the largest |total − 2·prefix| over the feature's ranks. It matters only if, with the edge rest[k]
    of the root's other side, it can match the edge `reached` so far; this returns the new one. A point adds at most
    its weight, so points wait until then, and enter the segment tree in batches that share its upper levels.
    """
    tree[:] = 0.0
    leaves, entered, edge = np.uint64(len(tree) // 2), np.uint64(0), 0.0
    for k in range(np.uint64(len(ranks))):
        leaf, end = leaves + ranks[k], k + np.uint64(1)
        total = tree[leaf, 0] + values[k]
        tree[leaf, 0], tree[leaf, 1], tree[leaf, 2] = total, max(total, 0.0), min(total, 0.0)
        edge += abs(values[k])
        if edge + rest[k] < reached - 2 * TIE:
            continue
        level = np.uint64(1)
        while leaves >> level:
            if end - entered >= leaves >> level:
                for node in range(leaves >> level, (leaves + leaves) >> level):
                    _join(tree, np.uint64(node))
            else:
                for waiting in range(entered, end):
                    _join(tree, (leaves + ranks[waiting]) >> level)
            level += np.uint64(1)
        entered, edge = end, max(2 * tree[1, 1] - tree[1, 0], tree[1, 0] - 2 * tree[1, 2])
        best[k] = max(best[k], edge)
        if rest[k] < np.inf:
            reached = max(reached, edge + rest[k])
    return reached


@finite_kernel
def _sweep_along(ranks: Ints, values: Floats, best: Floats) -> None:
    """The same along the sweep's own feature, where the prefix sums arrive in order."""
    total = high = low = 0.0
    for k in range(len(ranks)):
        if k and ranks[k] != ranks[k - 1]:
            high, low = max(high, total), min(low, total)
        total += values[k]
        best[k] = max(best[k], 2 * high - total, total - 2 * low)


@kernel
def _best_root(
    order: Ints, can_cut: Bools, rank: Ints, signed: Floats, both: bool
) -> tuple[int, int, tuple[bool, bool]]:
    """The best root cut, and which of its sides to split again: one of them, or `both`."""
    d, n = order.shape
    tree = np.empty((2 << math.ceil(math.log2(max(n, 2))), 3))
    total = signed.sum()
    feature, position, splits, bar = 0, -1, (False, False), abs(total) + TIE
    reached = abs(total)
    for j in range(d):
        left, right = np.zeros(n), np.zeros(n)
        for flipped in (False, True):
            points, best = (order[j, ::-1].copy(), right) if flipped else (order[j], left)
            values, rest, passed = signed[points], np.full(n, -np.inf), 0.0
            for k in range(n - 1):  # the other side is a leaf, or a stump whose edge is known on the way back
                passed += values[k]
                if can_cut[j, n - 2 - k if flipped else k]:
                    rest[k] = abs(total - passed) if not both else left[n - 2 - k] if flipped else np.inf
            _sweep_along(rank[j][points], values, best)
            # A quadrant has either of its features at the root, so 3 leaves need each pair only once.
            for other in range(0 if both else j + 1, d):
                if other != j:
                    reached = _sweep_across(rank[other][points], values, rest, reached, tree, best)
        prefix = 0.0
        for k in range(n - 1):
            prefix += signed[order[j, k]]
            split_left = left[k] + (right[n - 2 - k] if both else abs(total - prefix))
            split_right = abs(prefix) + right[n - 2 - k]
            if max(split_left, split_right) > bar and can_cut[j, k]:
                on_left = both or split_left > split_right - TIE
                feature, position, splits = j, k, (on_left, both or not on_left)
                bar = max(split_left, split_right) + TIE
    return feature, position, splits
