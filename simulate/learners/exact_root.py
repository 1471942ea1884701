"""The root of the best tree with 3 leaves, or of depth 2.

Each feature is swept from both ends. After k+1 points, `best[k]` is the edge of the best stump on them, and `rest[k]`
the edge of the root's other side: −∞ where no cut falls, and +∞ while it is unknown. `best` is exact only where
the two together can match the edge that has been `reached` so far.
"""

import math

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints
from simulate.core.compiled import finite_kernel, inlined
from simulate.learners.base import TIE

_SHIFT = np.uint64(5)
"""A leaf of the segment tree is a block of 2⁵ ranks."""


@finite_kernel
def best_root(
    order: Ints, can_cut: Bools, rank: Ints, signed: Floats, both: bool
) -> tuple[int, int, tuple[bool, bool]]:
    """The best root cut, and which of its sides to split again: one of them, or `both`."""
    d, n = order.shape
    total = signed.sum()
    feature, position, splits, bar = 0, -1, (False, False), abs(total) + TIE
    reached = _coarse_edge(rank, signed, total)
    values, passed, rest = np.empty(n), np.empty(n), np.empty(n)
    left, right, ranks = np.empty(n), np.empty(n), np.empty(n, np.uint32)
    backwards, cuts_backwards = np.empty(n, np.uint32), np.zeros(n, np.bool_)
    for j in range(d):
        for k in range(n):
            backwards[k] = order[j, np.uint64(n - 1 - k)]
        for k in range(n - 1):
            cuts_backwards[k] = can_cut[j, np.uint64(n - 2 - k)]
        for flipped in (False, True):
            points, cuts, best = (backwards, cuts_backwards, right) if flipped else (order[j], can_cut[j], left)
            _sweep_along(points, cuts, signed, values, passed, best)
            for k in range(n):
                other_side = abs(total - passed[k]) if not both else left[n - 2 - k] if flipped else np.inf
                rest[k] = other_side if cuts[k] else -np.inf
            # A quadrant has either of its features at the root, so 3 leaves need each pair only once.
            for other in range(0 if both else j + 1, d):
                if other != j:
                    for k in range(n):
                        ranks[k] = rank[other, points[k]]
                    reached = _sweep_across(ranks, values, rest, reached, best)
        for k in range(n - 1):
            back = np.uint64(n - 2 - k)
            split_left = left[k] + (right[back] if both else abs(passed[back]))
            split_right = abs(total - passed[back]) + right[back]
            if max(split_left, split_right) > bar and can_cut[j, k]:
                on_left = both or split_left > split_right - TIE
                feature, position, splits = j, k, (on_left, both or not on_left)
                bar = max(split_left, split_right) + TIE
    return feature, position, splits


@finite_kernel
def _coarse_edge(rank: Ints, signed: Floats, total: float) -> float:
    """The best edge of 3 leaves whose cuts lie on a coarse grid of ranks. The sweeps skip most of what is below it."""
    d, n = rank.shape
    shift = np.uint32(math.log2(n) / 2 + 2.5)
    cells, edge = (n >> shift) + 1, abs(total)
    table, lower = np.empty((cells, cells)), np.empty((cells, cells))
    for j in range(d):
        for other in range(j + 1, d):
            table[:] = 0.0
            for i in range(n):
                table[rank[j, i] >> shift, rank[other, i] >> shift] += signed[i]
            for a in range(cells):
                passed = 0.0
                for b in range(cells):
                    passed += table[a, b]
                    lower[a, b] = passed + (lower[a - 1, b] if a else 0.0)
            for a in range(cells):
                left = lower[a, -1]
                for b in range(cells):
                    split_left = abs(left - 2 * lower[a, b]) + abs(total - left)
                    split_right = abs(total - left - 2 * (lower[-1, b] - lower[a, b])) + abs(left)
                    edge = max(edge, split_left, split_right)
    return edge


@finite_kernel
def _sweep_along(points: Ints, cuts: Bools, signed: Floats, values: Floats, passed: Floats, best: Floats) -> None:
    """The weights in the sweep's order, their running sum, and `best` for stumps along the sweep's own feature."""
    total = high = low = 0.0
    for k in range(len(points)):
        value = signed[points[k]]
        total += value
        values[k], passed[k], best[k] = value, total, max(2 * high - total, total - 2 * low)
        if cuts[k]:
            high, low = max(high, total), min(low, total)


@finite_kernel
def _join(tree: Floats, node: np.uint64) -> None:
    """A node of the segment tree holds the sum, the greatest prefix sum and the least of its leaves."""
    left = node + node
    right, passed = left + np.uint64(1), tree[left, 0]
    high, low = max(tree[left, 1], passed + tree[right, 1]), min(tree[left, 2], passed + tree[right, 2])
    tree[node, 0], tree[node, 1], tree[node, 2] = passed + tree[right, 0], high, low


@inlined
def _scan(tree: Floats, by_rank: Floats, is_loose: Bools, block: np.uint64) -> None:
    total = high = low = 0.0
    for place in range(block << _SHIFT, (block + np.uint64(1)) << _SHIFT):
        total += by_rank[place]
        high, low = max(high, total), min(low, total)
    leaf = np.uint64(len(is_loose)) + block
    tree[leaf, 1], tree[leaf, 2], is_loose[block] = high, low, False


@finite_kernel
def _tighten(tree: Floats, by_rank: Floats, is_loose: Bools) -> bool:
    """Scan the block that sets the root's edge, if its extremes are only bounds, and say whether they were."""
    one, leaves = np.uint64(1), np.uint64(len(is_loose))
    side, sign = (1, 1.0) if tree[1, 1] + tree[1, 2] > tree[1, 0] else (2, -1.0)
    node = one
    while node < leaves:
        node += node
        node += np.uint64(sign * (tree[node, 0] + tree[node + one, side] - tree[node, side]) > 0)
    if not is_loose[node - leaves]:
        return False
    _scan(tree, by_rank, is_loose, node - leaves)
    while node > one:
        node >>= one
        _join(tree, node)
    return True


@finite_kernel
def _sweep_across(ranks: Ints, values: Floats, rest: Floats, reached: float, best: Floats) -> float:
    """Raise `best` by the stumps along another feature, and return the new `reached`.

    Their edge is the largest |total − 2·prefix| over that feature's ranks. A point adds at most its weight to it, so
    points wait until it matters, and enter the segment tree in batches that share its upper levels. Even then a
    block's extremes are only widened by its new points, until they are the ones that count.
    """
    leaves = np.uint64(1 << math.ceil(math.log2(len(ranks) / 2**_SHIFT + 1)))
    tree, by_rank, is_loose = np.zeros((leaves + leaves, 3)), np.zeros(leaves << _SHIFT), np.zeros(leaves, np.bool_)
    entered, edge, is_tight = np.uint64(0), 0.0, True
    for k in range(np.uint64(len(ranks))):
        block, value, end = ranks[k] >> _SHIFT, values[k], k + np.uint64(1)
        by_rank[ranks[k]] += value
        is_loose[block] = True
        tree[leaves + block, 0] += value
        tree[leaves + block, 1] += max(value, 0.0)
        tree[leaves + block, 2] += min(value, 0.0)
        edge += abs(value)
        needed = reached - 2 * TIE - rest[k]
        if edge < needed:
            continue
        _scan(tree, by_rank, is_loose, block)
        is_tight &= entered == k
        level = np.uint64(1)
        while leaves >> level:
            if end - entered >= leaves >> level:
                for node in range(leaves >> level, (leaves + leaves) >> level):
                    _join(tree, np.uint64(node))
            else:
                for waiting in range(entered, end):
                    _join(tree, (leaves + (ranks[waiting] >> _SHIFT)) >> level)
            level += np.uint64(1)
        entered = end
        while True:
            edge = max(2 * tree[1, 1] - tree[1, 0], tree[1, 0] - 2 * tree[1, 2])
            if edge < needed or is_tight or not _tighten(tree, by_rank, is_loose):
                break
        if edge >= needed:
            best[k] = max(best[k], edge)
            if rest[k] < np.inf:
                reached = max(reached, edge + rest[k])
    return reached
