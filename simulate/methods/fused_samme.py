"""SAMME on exact stumps, with every round in compiled code.

A stump predicts one class on each side of its cut, so the best one has the most weight that it gets right. To find it
without a pass over every feature, each feature's order is cut into blocks whose class totals are kept up to date. The
totals bound every cut inside a block, and only blocks whose bound can beat the best cut are scanned. A step scales
the weights of the mistakes against the rest, so only the smaller of those two sets is touched.
"""

import math

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints
from simulate.core.compiled import finite_kernel, inlined, kernel
from simulate.learners.base import TIE

DRIFT, PERIOD = 5.0, 128
"""The totals are rebuilt once the steps since the last time sum to the first, or after as many rounds as the second."""


@inlined
def _best_pair(left: Floats, right: Floats) -> tuple[float, int, int]:
    """The largest left[a] + right[b] with a ≠ b, then a and b. Equal classes would make a constant."""
    best, first, second = -1.0, 0, 1
    top_left = top_right = 0
    for k in range(1, len(left)):
        if left[top_left] + right[k] > best:
            best, first, second = left[top_left] + right[k], top_left, k
        if left[k] + right[top_right] > best:
            best, first, second = left[k] + right[top_right], k, top_right
        if left[k] > left[top_left]:
            top_left = k
        if right[k] > right[top_right]:
            top_right = k
    return best, first, second


@finite_kernel
def _search(
    order: Ints, can_cut: Bools, labels: Ints, weights: Floats, totals: Floats, block: int
) -> tuple[int, int, int, int]:
    """The best stump's feature, position and two classes. `totals` is indexed by feature, block and class."""
    d, blocks, count = totals.shape
    whole = totals[0].sum(axis=0)
    tie = TIE * whole.sum() / 2
    constant = int(np.argmax(whole >= whole.max() - tie))
    left, right, bounds = np.empty(count), np.empty(count), np.empty((d, blocks))
    reached = 0.0  # by a cut at the end of some block
    for j in range(d):
        left[:] = 0.0
        right[:] = whole
        for b in range(blocks):
            for k in range(count):
                left[k] += totals[j, b, k]
            bounds[j, b] = _best_pair(left, right)[0]
            for k in range(count):
                right[k] -= totals[j, b, k]
            if bounds[j, b] > reached and b + 1 < blocks and can_cut[j, (b + 1) * block - 1]:
                reached = max(reached, _best_pair(left, right)[0])
    found, bar = (0, -1, constant, constant), whole[constant] + tie
    for j in range(d):
        before = np.zeros(count)
        for b in range(blocks):
            if bounds[j, b] > bar and bounds[j, b] >= reached - 2 * tie:
                for k in range(count):
                    left[k], right[k] = before[k], whole[k] - before[k]
                for position in range(b * block, min((b + 1) * block, len(labels))):
                    i = order[j, position]
                    left[labels[i]] += weights[i]
                    right[labels[i]] -= weights[i]
                    if can_cut[j, position]:
                        value, first, second = _best_pair(left, right)
                        if value > bar:
                            found, bar = (j, position, first, second), value + tie
            for k in range(count):
                before[k] += totals[j, b, k]
    return found


@finite_kernel
def _add(flat_totals: Floats, slots: Ints, points: Ints, weights: Floats, factor: float) -> None:
    for i in points:
        change = factor * weights[i]
        for slot in slots[i]:
            flat_totals[slot] += change


@kernel
def samme_rounds(
    order: Ints, can_cut: Bools, labels: Ints, mass: Floats, count: int, rounds: int, shrinkage: float
) -> tuple[Ints, Floats, Floats]:
    """For each round that ran: the stump as `_search` gives it, the vote, and the weighted error.

    It ends early after a stump without error, whose vote is infinite, or where none is better than chance.
    """
    d, n = order.shape
    block = max(8, int(math.sqrt(n) / 1.5))
    totals = np.zeros((d, (n + block - 1) // block, count))
    flat_totals = totals.reshape(-1)
    slots = np.empty((n, d), np.uint32)  # where in the totals each point counts
    for j in range(d):
        for position in range(n):
            i = order[j, position]
            slots[i, j] = (j * totals.shape[1] + position // block) * count + labels[i]
    stumps, steps, errors = np.empty((rounds, 4), np.int64), np.empty(rounds), np.empty(rounds)
    logs, weights, drift = np.log(mass), mass.copy(), math.inf
    is_wrong, chosen = np.empty(n, np.bool_), np.empty(n, np.uint32)
    for t in range(rounds):
        if drift > DRIFT or t % PERIOD == 0:
            weights, drift = np.exp(np.maximum(logs - logs.max(), -600.0)), 0.0
            flat_totals[:] = 0.0
            _add(flat_totals, slots, np.arange(n).astype(np.uint32), weights, 1.0)
        feature, cut, first, second = _search(order, can_cut, labels, weights, totals, block)
        for position in range(n):
            i = order[feature, position]
            is_wrong[i] = labels[i] != (first if position <= cut else second)
        wrong = right = 0.0
        for i in range(n):
            wrong += weights[i] * is_wrong[i]
            right += weights[i] * (not is_wrong[i])
        error = wrong / (wrong + right)
        if error >= 1 - 1 / count - TIE / 2:
            return stumps[:t], steps[:t], errors[:t]
        step = shrinkage * (math.log(right / wrong) + math.log(count - 1)) if wrong else math.inf
        stumps[t], steps[t], errors[t] = (feature, cut, first, second), step, error
        if not wrong:
            return stumps[: t + 1], steps[: t + 1], errors[: t + 1]
        side, size = 2 * is_wrong.sum() < n, 0
        for i in range(n):
            logs[i] += step * is_wrong[i]
            chosen[size] = i
            size += is_wrong[i] == side
        drift += step
        if drift <= DRIFT:
            factor = math.exp(step if side else -step)
            _add(flat_totals, slots, chosen[:size], weights, factor - 1)
            for i in chosen[:size]:
                weights[i] *= factor
    return stumps, steps, errors
