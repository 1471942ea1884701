"""Growing a small tree on a large sample. It makes the same choices as `growth`, and sorts nothing.

Each feature's order is cut into blocks. A node's totals in the blocks bound the gain of every cut inside them, and
only blocks whose bound can beat the best gain are scanned. A node's totals are its parent's less its sibling's.
"""

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints
from simulate.core.compiled import finite_kernel, inlined, kernel
from simulate.learners.base import TIE
from simulate.learners.growth import OFF_GRID, Criterion, Nodes
from simulate.learners.presort import Presorted, block_edges

LIGHT = 1 / 64
"""Totals are not taken as a difference where they are under this share of the weight that was summed for it."""


class Blocks:
    """A sorted sample, with each feature's order cut at the `edges`."""

    def __init__(self, sample: Presorted) -> None:
        self._sample = sample
        self.edges = block_edges(sample.order.shape[1])
        d, n = sample.order.shape
        self._rank, self._points = np.empty_like(sample.order), np.arange(n, dtype=np.uint32)
        self._slot = np.empty((n, d), np.uint16 if d * len(self.edges) <= 2**16 else np.uint32)
        _set_places(sample.order, self.edges, self._rank, self._slot)

    def totals(self, signed: Floats) -> Floats:
        """Each block's positive sum in row 0, and its negative sum in row 1, one feature after another."""
        totals = np.empty((3, len(self._rank) * (len(self.edges) - 1)))
        _tally(self._points, self._slot, signed, signed, totals, int(Criterion.ERROR))
        return totals


class BlockGrower(Blocks):
    @staticmethod
    def suits(n: int, leaves: float) -> bool:
        return leaves <= 64 and n >= 128 * leaves

    def __init__(self, sample: Presorted) -> None:
        super().__init__(sample)
        self._ends_at_cut = np.ascontiguousarray(sample.can_cut[:, self.edges[1:] - 1])

    def __call__(self, signed: Floats, weights: Floats, leaves: int, depth: int, criterion: Criterion) -> Nodes:
        sample = self._sample
        tables = (sample.columns, sample.order, sample.can_cut, self._ends_at_cut, self._rank, self._slot, self.edges)
        return _grow(*tables, self._points.copy(), signed, weights, leaves, depth, int(criterion))


@kernel
def _set_places(order: Ints, edges: Ints, rank: Ints, slot: Ints) -> None:
    """Each point's position in each order (d, n), and where its block's totals are kept (n, d)."""
    d, blocks = len(order), len(edges) - 1
    for j in range(d):
        for b in range(blocks):
            for k in range(edges[b], edges[b + 1]):
                rank[j, order[j, k]], slot[order[j, k], j] = k, j * blocks + b


@kernel
def _tally(points: Ints, slot: Ints, signed: Floats, weights: Floats, totals: Floats, criterion: int) -> None:
    """totals (3, d·blocks): each block's positive sum, its negative sum and, for least squares, its weight."""
    totals[: 3 if criterion == Criterion.SQUARES else 2] = 0.0
    d, slots, sums, masses = np.uint64(slot.shape[1]), slot.ravel(), totals.ravel(), totals[2]
    for i in points:
        size, weight, row = abs(signed[i]), weights[i], np.uint64(signed[i] < 0) * np.uint64(len(masses))
        if criterion == Criterion.SQUARES:
            for at in range(i * d, i * d + d):
                place = slots[at]
                sums[row + place] += size
                masses[place] += weight
        else:
            for at in range(i * d, i * d + d):
                sums[row + slots[at]] += size


@inlined
def _gain(s: float, w: float, total: float, criterion: int) -> tuple[float, float]:
    """The gain of a cut as a fraction, which is compared without dividing."""
    if criterion == Criterion.ERROR:
        return abs(s) + abs(total - s) - abs(total), 1.0
    return (s - w * total) ** 2, w * (1 - w)


@finite_kernel
def _bound_blocks(
    totals: Floats, ends_at_cut: Bools, total: float, scale: float, criterion: int, found: Floats
) -> float:
    """Put into `found` each block's s and w at its start, and a bound on the gain inside it.

    Return the best gain at the end of a block. The second loop has no branch, and becomes vector instructions.
    """
    d, blocks = ends_at_cut.shape
    sums, weights, bounds, gains, is_cut = found[0], found[1], found[2], found[3], ends_at_cut.ravel()
    is_squares, is_error = criterion == Criterion.SQUARES, criterion == Criterion.ERROR
    ups, downs, masses = totals[0], totals[1], totals[2]
    for k in range(0 if is_squares else len(masses)):
        masses[k] = ups[k] + downs[k]
    for j in range(d):
        s = w = 0.0
        for k in range(np.uint64(j * blocks), np.uint64((j + 1) * blocks)):
            sums[k], weights[k] = s, w
            s, w = s + (ups[k] - downs[k]) * scale, w + masses[k] * scale
    for k in range(d * blocks):
        s, w, up, down, mass = sums[k], weights[k], ups[k] * scale, downs[k] * scale, masses[k] * scale
        start, end = w * (1 - w), (w + mass) * (1 - w - mass)
        # These are the most that the block can move s − w·total, each way.
        rise = up + max(-total, 0.0) * mass if is_squares else up * (1 - total)
        fall = down + max(total, 0.0) * mass if is_squares else down * (1 + total)
        bound = max(s - w * total + rise, fall - (s - w * total)) ** 2 / max(min(start, end), TIE / 16)
        if is_error:
            bound = max(_gain(s + up, w, total, 0)[0], _gain(s - down, w, total, 0)[0])
        bounds[k] = bound if (mass > TIE / 64) | (max(start, end) > TIE / 16) else -2.0
        top, bottom = _gain(s + (up - down), w + mass, total, criterion)
        gains[k] = top / max(bottom, 1e-6) if (end > 1e-6) & is_cut[k] else 0.0
    largest = np.int64(gains.view(np.int64).max())  # positive doubles order as their bits do, which is quicker
    return float(largest.view(np.float64))


@finite_kernel
def _best_cut(
    order: Ints,
    can_cut: Bools,
    ends_at_cut: Bools,
    edges: Ints,
    signed: Floats,
    weights: Floats,
    owner: Ints,
    node: int,
    totals: Floats,
    sums: Floats,
    criterion: int,
    least: float,
    found: Floats,
) -> tuple[float, int, int]:
    """The rank and feature of a node's best cut, and its position in the whole sample; rank −∞ if none.

    A cut well below the rank `least` is as good as none, since better ones will take all the splits that are left.
    """
    if sums[1] == 0 or (abs(sums[0]) == sums[1] and criterion != Criterion.SQUARES):
        return -np.inf, -1, 0
    total, scale = sums[0] / sums[1], 1 / sums[1]
    reached = _bound_blocks(totals, ends_at_cut, total, scale, criterion, found)
    feature, position, best, bar = -1, 0, 0.0, reached - 2 * TIE - 1e-9 * abs(reached)
    bar = max(bar, (least - 4) * TIE * scale)
    bounds, shares = found[2], np.zeros(128)
    shares[node] = scale  # a comparison with each owner would be a mispredicted branch
    for c in range(len(bounds)):
        if bounds[c] <= bar:
            continue
        j, b = np.uint32(c) // np.uint32(len(edges) - 1), np.uint32(c) % np.uint32(len(edges) - 1)
        s, w = found[0, c], found[1, c]
        for k in range(np.uint32(edges[b]), np.uint32(edges[b + 1])):
            i = order[j, k]
            share = shares[owner[i]]
            s += signed[i] * share
            w += (weights[i] if criterion == Criterion.SQUARES else abs(signed[i])) * share
            top, bottom = _gain(s, w, total, criterion)
            if top > bar * bottom and w * (1 - w) > TIE / 16 and can_cut[j, k]:
                feature, position, best = int(np.int64(j)), int(np.int64(k)), top / bottom
                bar = best + TIE
    return np.floor(best * sums[1] / TIE + OFF_GRID) if feature >= 0 else -np.inf, feature, position


@kernel
def _divide(
    points: Ints,
    rank: Ints,
    position: int,
    left_node: int,
    owner: Ints,
    spare: Ints,
    signed: Floats,
    weights: Floats,
    sums: Floats,
) -> int:
    """Move the points left of a cut to the front, in their order, and return their number. Set both sides' sums."""
    left = right = np.uint64(0)
    left_total = left_weight = right_total = right_weight = 0.0
    for k in range(len(points)):
        i = points[k]
        is_right = rank[i] > position
        points[left], spare[right], owner[i] = i, i, left_node + is_right
        left, right = left + np.uint64(not is_right), right + np.uint64(is_right)
        total, weight = signed[i] * is_right, weights[i] * is_right
        left_total, left_weight = left_total + (signed[i] - total), left_weight + (weights[i] - weight)
        right_total, right_weight = right_total + total, right_weight + weight
    for k in range(right):
        points[left + np.uint64(k)] = spare[k]
    sums[left_node, 0], sums[left_node, 1:] = left_total, left_weight
    sums[left_node + 1, 0], sums[left_node + 1, 1:] = right_total, right_weight
    return int(np.int64(left))


@kernel
def _value(total: float, weight: float, criterion: int) -> float:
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
def _least_needed(ranks: Floats, splits: int) -> float:
    """The highest rank that this many of the waiting nodes reach."""
    least = -np.inf
    for rank in ranks:
        count = 0
        for other in ranks:
            count += other >= rank
        if count >= splits:
            least = max(least, rank)
    return least


@kernel
def _grow(
    columns: Floats,
    order: Ints,
    can_cut: Bools,
    ends_at_cut: Bools,
    rank: Ints,
    slot: Ints,
    edges: Ints,
    points: Ints,
    signed: Floats,
    weights: Floats,
    leaves: int,
    depth: int,
    criterion: int,
) -> Nodes:
    (d, n), most = order.shape, 2 * leaves - 1
    feature, child = np.full(most, -1), np.zeros(most, np.int64)
    gap, value = np.zeros((most, 2)), np.zeros(most)
    spare, owner = np.empty(n, np.uint32), np.zeros(n, np.uint8)
    size = d * (len(edges) - 1)
    totals, found = np.empty((leaves, 3, size)), np.empty((4, size))
    home = np.zeros(most, np.int64)  # where a node's totals are: the larger child takes over its parent's
    sums = np.empty((most, 3))  # the signed sum, the weight, and the weight that was summed for its totals
    span, level = np.zeros((most, 2), np.int64), np.zeros(most, np.int64)
    ranks, cuts = np.full(most, -np.inf), np.empty((most, 2), np.int64)  # −∞ unless the node awaits a split
    span[0, 1] = n
    _tally(points, slot, signed, weights, totals[0], criterion)
    up, down = totals[0, 0, : size // d].sum(), totals[0, 1, : size // d].sum()
    total, weight = up - down, totals[0, 2, : size // d].sum() if criterion == Criterion.SQUARES else up + down
    sums[0, 0], sums[0, 1:], value[0] = total, weight, _value(total, weight, criterion)
    searched, nodes = 0, 1
    while nodes < most:
        for k in range(searched, nodes):
            if level[k] < depth:
                least = _least_needed(ranks[:k], (most - nodes) // 2)
                tables = (order, can_cut, ends_at_cut, edges, signed, weights, owner)
                ranks[k], cuts[k, 0], cuts[k, 1] = _best_cut(
                    *tables, k, totals[home[k]], sums[k], criterion, least, found
                )
        searched, node = nodes, int(np.argmax(ranks))
        if ranks[node] == -np.inf:
            break
        j, position, low, high = cuts[node, 0], cuts[node, 1], span[node, 0], span[node, 1]
        feature[node], child[node], ranks[node] = j, nodes, -np.inf
        gap[node, 0] = _nearest(columns[j], order[j], owner, node, position, -1)
        gap[node, 1] = _nearest(columns[j], order[j], owner, node, position + 1, 1)
        middle = low + _divide(points[low:high], rank[j], position, nodes, owner, spare, signed, weights, sums)
        span[nodes, 0], span[nodes, 1], span[nodes + 1, 0], span[nodes + 1, 1] = low, middle, middle, high
        small = nodes + int(middle - low > high - middle)
        grows = level[node] + 1 < depth and nodes + 2 < most
        home[small], home[2 * nodes + 1 - small] = (nodes + 1) // 2, home[node]
        for k in (small, 2 * nodes + 1 - small):
            members = points[span[k, 0] : span[k, 1]]
            level[k] = level[node] + 1
            value[k] = _value(sums[k, 0], sums[k, 1], criterion)
            if grows and k != small and sums[k, 1] > LIGHT * sums[node, 2]:
                sums[k, 2] = sums[node, 2]
                own, sibling = totals[home[k]].ravel(), totals[home[small]].ravel()
                for at in range((3 if criterion == Criterion.SQUARES else 2) * size):
                    own[at] -= sibling[at]
            elif grows:
                _tally(members, slot, signed, weights, totals[home[k]], criterion)
        nodes += 2
    scores = np.empty(n)
    for i in range(n):
        scores[i] = value[owner[i]]
    return feature[:nodes], gap[:nodes], child[:nodes], value[:nodes], scores
