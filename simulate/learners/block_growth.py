"""Growing a small tree on a large sample. It makes the same choices as `growth`, and sorts nothing.

Each feature's order is cut into blocks. A node's totals in the blocks bound the gain of every cut inside them, and
only blocks whose bound can beat the best gain are scanned. A node's totals are its parent's less its sibling's.
"""

import math

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints
from simulate.core.compiled import finite_kernel, inlined, kernel
from simulate.learners.base import TIE
from simulate.learners.growth import OFF_GRID, Criterion, Nodes
from simulate.learners.presort import Presorted

LIGHT = 1 / 64
"""Totals are not taken as a difference where they are under this share of the weight that was summed for it."""


class BlockGrower:
    @staticmethod
    def suits(n: int, leaves: float) -> bool:
        return leaves <= 64 and n >= 128 * leaves

    def __init__(self, sample: Presorted) -> None:
        d, n = sample.order.shape
        self._sample = sample
        self._block = max(round(math.sqrt(n) * 0.7), 2)
        self._rank = np.empty_like(sample.order)
        np.put_along_axis(self._rank, sample.order, np.arange(n, dtype=np.uint32), axis=1)
        first = -(-n // self._block) * np.arange(d)
        self._slot = np.ascontiguousarray(2 * (self._rank.T // self._block + first), np.uint32)

    def __call__(self, signed: Floats, weights: Floats, leaves: int, depth: int, criterion: Criterion) -> Nodes:
        sample = self._sample
        tables = (sample.columns, sample.order, sample.can_cut, self._rank, self._slot, self._block)
        return _grow(*tables, signed, weights, leaves, depth, int(criterion))


@kernel
def _tally(points: Ints, slot: Ints, signed: Floats, weights: Floats, totals: Floats, criterion: int) -> None:
    """totals (2, 2·d·blocks): each block's positive and negative sum and, for least squares, its weight."""
    totals[:] = 0.0
    sums, masses = totals[0], totals[1]
    for i in points:
        size, is_negative, slots = abs(signed[i]), np.uint32(signed[i] < 0), slot[i]
        for j in range(len(slots)):
            sums[slots[j] + is_negative] += size
        for j in range(len(slots) if criterion == Criterion.SQUARES else 0):
            masses[slots[j]] += weights[i]


@inlined
def _gain(s: float, w: float, total: float, criterion: int) -> tuple[float, float]:
    """The gain of a cut as a fraction, which is compared without dividing."""
    if criterion == Criterion.ERROR:
        return abs(s) + abs(total - s) - abs(total), 1.0
    return (s - w * total) ** 2, w * (1 - w)


@finite_kernel
def _candidates(
    totals: Floats, can_cut: Bools, block: int, total: float, scale: float, criterion: int, found: Floats
) -> tuple[int, float]:
    """List in `found` the bound, feature, first position, s and w of each block that may hold the best cut.

    Return their number, and the best gain at the end of a block.
    """
    d, n = can_cut.shape
    blocks = (n + block - 1) // block
    count, reached = 0, -1.0
    for j in range(d):
        s = w = 0.0
        for b in range(blocks):
            at = np.uint32(2 * (j * blocks + b))
            up, down = totals[0, at] * scale, totals[0, at + np.uint32(1)] * scale
            mass = totals[1, at] * scale if criterion == Criterion.SQUARES else up + down
            ends = w * (1 - w), (w + mass) * (1 - w - mass)
            if criterion == Criterion.ERROR:
                top, bottom = max(_gain(s + up, w, total, 0)[0], _gain(s - down, w, total, 0)[0]), 1.0
            else:
                centred = s - w * total
                top = max(centred + up + max(-total, 0.0) * mass, down + max(total, 0.0) * mass - centred) ** 2
                bottom = max(min(ends[0], ends[1]), TIE / 16)
            if top > (reached - 2 * TIE) * bottom and (mass > TIE / 64 or max(ends[0], ends[1]) > TIE / 16):
                found[count, 0], found[count, 1], found[count, 2] = top / bottom, j, b * block
                found[count, 3], found[count, 4] = s, w
                count += 1
                top, bottom = _gain(s + (up - down), w + mass, total, criterion)
                if top > reached * bottom and ends[1] > 1e-6 and can_cut[j, min((b + 1) * block, n) - 1]:
                    reached = top / bottom
            s += up - down
            w += mass
    return count, reached


@finite_kernel
def _best_cut(
    order: Ints,
    can_cut: Bools,
    block: int,
    signed: Floats,
    weights: Floats,
    owner: Ints,
    node: int,
    totals: Floats,
    sums: Floats,
    criterion: int,
    found: Floats,
) -> tuple[float, int, int]:
    """The rank and feature of a node's best cut, and its position in the whole sample; feature −1 if none."""
    if sums[1] == 0 or (abs(sums[0]) == sums[1] and criterion != Criterion.SQUARES):
        return 0.0, -1, 0
    total, scale = sums[0] / sums[1], 1 / sums[1]
    count, reached = _candidates(totals, can_cut, block, total, scale, criterion, found)
    feature, position, best, bar = -1, 0, 0.0, reached - 2 * TIE - 1e-9 * abs(reached)
    for c in range(count):
        if found[c, 0] <= bar:
            continue
        j, first, s, w = np.uint32(found[c, 1]), np.uint32(found[c, 2]), found[c, 3], found[c, 4]
        for k in range(first, np.uint32(min(first + block, order.shape[1]))):
            i = order[j, k]
            share = scale * (owner[i] == node)
            s += signed[i] * share
            w += weights[i] * share
            top, bottom = _gain(s, w, total, criterion)
            if top > bar * bottom and w * (1 - w) > TIE / 16 and can_cut[j, k]:
                feature, position, best = int(np.int64(j)), int(np.int64(k)), top / bottom
                bar = best + TIE
    return np.floor(best * sums[1] / TIE + OFF_GRID), feature, position


@kernel
def _divide(points: Ints, rank: Ints, position: int, left_node: int, owner: Ints, spare: Ints) -> int:
    """Move the points left of a cut to the front, keeping their order, and return their number."""
    left = right = np.uint64(0)
    for k in range(len(points)):
        i = points[k]
        is_right = rank[i] > position
        points[left], spare[right], owner[i] = i, i, left_node + is_right
        left, right = left + np.uint64(not is_right), right + np.uint64(is_right)
    for k in range(right):
        points[left + np.uint64(k)] = spare[k]
    return int(np.int64(left))


@kernel
def _add_up(points: Ints, signed: Floats, weights: Floats, sums: Floats, criterion: int) -> float:
    """Set a node's signed sum and its weight, and return its value as a leaf."""
    total = weight = 0.0
    for i in points:
        total += signed[i]
        weight += weights[i]
    sums[0], sums[1], sums[2] = total, weight, weight
    if criterion == Criterion.SQUARES:
        return total / weight if weight > 0 else 0.0
    return 1.0 if total > TIE * weight else -1.0


@kernel
def _nearest(column: Floats, order: Ints, owner: Ints, node: int, k: int, direction: int) -> float:
    """The value of the node's first point from position k on."""
    while owner[order[k]] != node and 0 <= k + direction < len(order):
        k += direction
    return float(column[order[k]])


@kernel
def _grow(
    columns: Floats,
    order: Ints,
    can_cut: Bools,
    rank: Ints,
    slot: Ints,
    block: int,
    signed: Floats,
    weights: Floats,
    leaves: int,
    depth: int,
    criterion: int,
) -> Nodes:
    (d, n), most = order.shape, 2 * leaves - 1
    feature, child = np.full(most, -1), np.zeros(most, np.int64)
    gap, value = np.zeros((most, 2)), np.zeros(most)
    points, spare, owner = np.arange(n).astype(np.uint32), np.empty(n, np.uint32), np.zeros(n, np.uint8)
    size = d * ((n + block - 1) // block)
    totals, found = np.empty((most, 2, 2 * size)), np.empty((size, 5))
    sums = np.empty((most, 3))  # the signed sum, the weight, and the weight that was summed for its totals
    span, level = np.zeros((most, 2), np.int64), np.zeros(most, np.int64)
    ranks, cuts = np.zeros(most), np.full((most, 2), -1)
    span[0, 1] = n
    value[0] = _add_up(points, signed, weights, sums[0], criterion)
    _tally(points, slot, signed, weights, totals[0], criterion)
    searched, nodes = 0, 1
    while nodes < most:
        for k in range(searched, nodes):
            if level[k] < depth:
                ranks[k], cuts[k, 0], cuts[k, 1] = _best_cut(
                    order, can_cut, block, signed, weights, owner, k, totals[k], sums[k], criterion, found
                )
        searched, node = nodes, -1
        for k in range(nodes):
            if feature[k] < 0 and cuts[k, 0] >= 0 and (node < 0 or ranks[k] > ranks[node]):
                node = k
        if node < 0:
            break
        j, position, low, high = cuts[node, 0], cuts[node, 1], span[node, 0], span[node, 1]
        feature[node], child[node] = j, nodes
        gap[node, 0] = _nearest(columns[j], order[j], owner, node, position, -1)
        gap[node, 1] = _nearest(columns[j], order[j], owner, node, position + 1, 1)
        middle = low + _divide(points[low:high], rank[j], position, nodes, owner, spare)
        span[nodes, 0], span[nodes, 1], span[nodes + 1, 0], span[nodes + 1, 1] = low, middle, middle, high
        small = nodes + int(middle - low > high - middle)
        grows = level[node] + 1 < depth and nodes + 2 < most
        for k in (small, 2 * nodes + 1 - small):
            members = points[span[k, 0] : span[k, 1]]
            level[k] = level[node] + 1
            value[k] = _add_up(members, signed, weights, sums[k], criterion)
            if grows and k != small and sums[k, 1] > LIGHT * sums[node, 2]:
                sums[k, 2] = sums[node, 2]
                for row in range(1 + int(criterion == Criterion.SQUARES)):
                    for at in range(2 * size):
                        totals[k, row, at] = totals[node, row, at] - totals[small, row, at]
            elif grows:
                _tally(members, slot, signed, weights, totals[k], criterion)
        nodes += 2
    return feature[:nodes], gap[:nodes], child[:nodes], value[:nodes]
