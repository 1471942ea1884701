"""AdaBoost on stumps with every round in compiled code. It makes the same choices as the general loop.

Three facts make a round cheaper than one pass over the data:

- Up to a factor for each class, a step changes only the weights on one side of its cut. So only the smaller
  side is touched, and the true weight of point i is scale[label[i]] · weight[i].
- Each feature's order is cut into blocks whose class totals are kept up to date. The totals bound every edge
  inside a block, and only blocks whose bound can beat the best edge are scanned.
- In one dimension, neighbours of one label are never worth separating, so they merge before the first round.

On the line the blocks are also stored side by side, as the columns of a matrix. A pass along its rows then works on
many blocks in each instruction, and each block's sums are still taken in their own order, to the same last bit.
"""

import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense
from simulate.core.compiled import finite_kernel, kernel
from simulate.learners.base import TIE
from simulate.learners.presort import Presorted, midpoint
from simulate.learners.stump import Splits
from simulate.methods.base import Problem
from simulate.methods.loop import LineSearch
from simulate.methods.path import NO_EDGE, SEPARATED, BoostingPath

# Weights are rebuilt from the margins once the steps since the last rebuild sum to DRIFT, or after PERIOD
# rounds. That keeps rounding in the totals below TIE, and brings back any weight that underflowed.
DRIFT = 3.0
PERIOD = 256
CHUNK = 128
STREAM = 2**17
"""From this n on the weights outgrow the cache, so a large side is visited in the order of memory."""


@dataclass(frozen=True, eq=False)
class Runs:
    """A sample as the kernels take it. On the line a row is a run of one label, from `X` to `highest`."""

    X: Floats
    highest: Floats
    y: Floats
    mass: Floats
    sorted: Presorted

    @classmethod
    def of(cls, problem: Problem) -> "Runs":
        X, highest, y, mass = problem.X, problem.X, problem.y, problem.mass
        if X.shape[1] == 1:
            X, highest, y, mass = _merge_runs(X[:, 0], y, mass)
        return cls(X, highest, y, mass, Presorted.of(X))

    @property
    def block(self) -> int:
        """A prefix sum wanders about √n weights from zero, so a block's bound bites while it is well below that."""
        return max(8, round(math.sqrt(len(self.y)) / 3))

    def stumps(self, feature: Ints, position: Ints, sign: Floats) -> Splits:
        below, above = (self.sorted.order[feature, position + shift] for shift in (0, 1))
        threshold = np.where(position < 0, -np.inf, midpoint(self.highest[below, feature], self.X[above, feature]))
        return Splits(feature, threshold, -sign, sign)


def boost_stumps(problem: Problem, rule: LineSearch) -> BoostingPath:
    runs = Runs.of(problem)
    order, label, log_mass = runs.sorted.order, (runs.y > 0).astype(np.uint8), dense(np.log(runs.mass))
    if len(order) == 1:
        places = _side_by_side(len(label), runs.block)
        label[places], log_mass[places] = label[order[0]], log_mass[order[0]]
        order = places[None]
    sample = (order, runs.sorted.can_cut, label, log_mass)
    feature, position, sign, steps, errors, stop = _rounds(
        *sample, runs.block, problem.rounds, rule.shrinkage, rule.cap
    )
    return BoostingPath(runs.stumps(feature, position, sign), steps, errors, ("", SEPARATED, NO_EDGE)[stop])


def _side_by_side(n: int, block: int) -> Ints:
    """Where each point of the line is stored: the full blocks as the columns of a matrix, and then the rest."""
    full = n // block
    places = np.arange(n, dtype=np.uint32)
    places[: block * full] = places[: block * full].reshape(block, full).T.flatten()
    return places


def _merge_runs(x: Floats, y: Floats, mass: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each run's lowest x, highest x, label and mass. An x that has both labels gives two runs of its own."""
    order = np.argsort(x)
    x, y, mass = x[order], y[order], mass[order]
    firsts = np.flatnonzero(np.r_[True, x[1:] > x[:-1]])
    positive, negative = np.add.reduceat(mass * (y > 0), firsts), np.add.reduceat(mass * (y < 0), firsts)
    kind = np.sign(positive) - np.sign(negative)
    runs = np.flatnonzero(np.r_[True, (kind[1:] != kind[:-1]) | (kind[1:] == 0)])
    lowest, highest = x[firsts[runs]], x[np.r_[firsts[runs[1:]], len(x)] - 1]
    masses = np.column_stack([np.add.reduceat(negative, runs), np.add.reduceat(positive, runs)])
    run, label = np.nonzero(masses)
    return lowest[run, None], highest[run, None], 2.0 * label - 1, masses[run, label]


@kernel
def _rebuild(score: Floats, label: Ints, log_mass: Floats, slot: Ints, weight: Floats, totals: Floats) -> None:
    """Set weight (n) from the scores, and the block totals from the weights.

    slot (n, d) indexes the flattened totals, so its last bit is the label.
    """
    top = -np.inf
    for i in range(len(weight)):
        weight[i] = log_mass[i] - (2.0 * label[i] - 1.0) * score[i]
        top = max(top, weight[i])
    totals[:] = 0.0
    for i in range(len(weight)):
        # Below e^−60 of the largest, a weight cannot reach the last bit of a sum before the next rebuild.
        weight[i] = math.exp(weight[i] - top) if weight[i] > top - 60 else 0.0
        if weight[i] > 0:
            for j in range(slot.shape[1]):
                totals[slot[i, j]] += weight[i]


@finite_kernel
def _peaks(rise: float, fall: float, label: Ints, weight: Floats, block: int, edges: Floats, peaks: Floats) -> None:
    """On the line: the largest |edge| inside each full block, given in `edges` the edge at its start."""
    full = np.uint64(len(weight) // block)
    for b in range(full):
        peaks[b] = 0.0
    for k in range(block):
        row = np.uint64(k) * full
        for b in range(full):
            edges[b] += (fall if label[row + b] else rise) * weight[row + b]
            # Without the first abs this would be compiled to a masked store, which is slow.
            peaks[b] = max(abs(peaks[b]), abs(edges[b]))


@finite_kernel
def _best_cut(
    order: Ints,
    can_cut: Bools,
    labels: Ints,
    label: Ints,
    weight: Floats,
    scale: Floats,
    totals: Floats,
    block: int,
    scratch: Floats,
    candidates: Ints,
) -> tuple[int, int, float, float]:
    """The best feature and position, the signed weight right of that cut less the left, and the whole weight.

    totals is (d, blocks, 2), and labels (d, n) is in each feature's order. The rows of scratch take each block's
    edge at its start and the bound inside it, and on the line its edge at the end and its peak.
    """
    (d, n), blocks = order.shape, totals.shape[1]
    minus = plus = 0.0
    for b in range(blocks):
        minus, plus = minus + scale[0] * totals[0, b, 0], plus + scale[1] * totals[0, b, 1]
    rise, fall, tie = 2 * scale[0], -2 * scale[1], TIE * (plus + minus)
    reached = 0.0  # the best edge at the end of a block: the winner has at least this
    count = at = np.uint64(0)
    for j in range(d):
        edge = plus - minus
        for b in range(blocks):
            up, down = rise * totals[j, b, 0], fall * totals[j, b, 1]
            bound = max(edge + up, -edge - down)
            scratch[0, at], scratch[1, at], candidates[count] = edge, bound, at
            count += np.uint64(bound > reached - 2 * tie)
            at += np.uint64(1)
            edge += up + down
            if abs(edge) > reached and can_cut[j, min((b + 1) * block, n) - 1]:
                reached = abs(edge)
    feature, position, best = 0, -1, plus - minus
    bar = max(abs(best) + tie, reached - 2 * tie)
    if d == 1 and 8 * count > blocks:
        for b in range(blocks):
            scratch[2, b], scratch[3, b] = scratch[0, b], np.inf
        _peaks(rise, fall, label, weight, block, scratch[2], scratch[3])
        for b in range(blocks):
            scratch[1, b] = min(scratch[1, b], scratch[3, b])
    for c in range(count):
        at = candidates[c]
        if scratch[1, at] > bar:
            edge, axis = scratch[0, at], np.uint32(at) // np.uint32(blocks)
            first = np.uint32((at - axis * np.uint64(blocks)) * block)
            for k in range(first, np.uint32(min(first + block, n))):
                edge += (rise, fall)[labels[axis, k]] * weight[order[axis, k]]
                if abs(edge) > bar and can_cut[axis, k]:
                    feature, position, best, bar = int(np.int64(axis)), int(np.int64(k)), edge, abs(edge) + tie
    return feature, position, best, plus + minus


@kernel
def _reweigh(points: Ints, shift: float, score: Floats, weight: Floats, slot: Ints, totals: Floats) -> None:
    """Add `shift` to the scores of some points, and bring their weights and the block totals into line."""
    factor, changes = np.array([math.expm1(shift), math.expm1(-shift)]), np.empty(CHUNK)
    for first in range(0, len(points), CHUNK):
        chunk = points[first : first + CHUNK]
        # This loop is short, so its cache misses overlap, and it leaves the slots in the cache for the next.
        for k in range(len(chunk)):
            i = chunk[k]
            changes[k] = change = weight[i] * factor[slot[i, 0] & 1]
            totals[slot[i, 0]] += change
            weight[i] += change
            score[i] += shift
        for k in range(len(chunk)):
            i, change = chunk[k], changes[k]
            for j in range(1, slot.shape[1]):
                totals[slot[i, j]] += change


@kernel
def _reweigh_line(
    start: int,
    end: int,
    shift: float,
    order: Ints,
    label: Ints,
    score: Floats,
    weight: Floats,
    totals: Floats,
    block: int,
    scratch: Floats,
) -> None:
    """The same for the line's points from `start` up to `end`: the whole blocks side by side, and then the rest."""
    if_negative, if_positive = math.expm1(shift), math.expm1(-shift)
    full = np.uint64(len(weight) // block)
    low, high = np.uint64((start + block - 1) // block), np.uint64(end // block)
    minus, plus = scratch[0], scratch[1]
    for b in range(low, high):
        minus[b], plus[b] = totals[0, b, 0], totals[0, b, 1]
    for k in range(block):
        row = np.uint64(k) * full
        for b in range(low, high):
            change = weight[row + b] * (if_positive if label[row + b] else if_negative)
            of_positives = change * np.int32(label[row + b])
            minus[b] += change - of_positives
            plus[b] += of_positives
            weight[row + b] += change
            score[row + b] += shift
    for b in range(low, high):
        totals[0, b, 0], totals[0, b, 1] = minus[b], plus[b]
    head = min((start + block - 1) // block * block, end)
    for first, last in ((start, head), (max(end // block * block, head), end)):
        for k in range(first, last):
            i = order[0, k]
            change = weight[i] * (if_negative, if_positive)[label[i]]
            totals[0, first // block, label[i]] += change
            weight[i] += change
            score[i] += shift


@kernel
def _ascending(order: Ints, slots: Ints, position: int, block: int, on_left: bool, found: Ints) -> Ints:
    """The points on one side of a cut: those of whole blocks in the order of memory, then those of the cut's block."""
    first = position // block * block
    own = slots[order[first]] >> 1
    count = np.uint64(0)
    for i in range(len(slots)):
        found[count] = i
        count += np.uint64(slots[i] >> 1 < own if on_left else slots[i] >> 1 > own)
    for i in order[first : position + 1] if on_left else order[position + 1 : first + block]:
        found[count] = i
        count += np.uint64(1)
    return found[:count]


@kernel
def _log_odds(order: Ints, position: int, sign: float, label: Ints, log_mass: Floats, score: Floats) -> float:
    """ln((1−ε)/ε) of a stump, from the scores: exact however small ε is, and infinite if it makes no error."""
    sums = np.full(2, -np.inf)
    for k in range(len(order)):
        i = order[k]
        y = 2.0 * label[i] - 1.0
        right = int(y == (sign if k > position else -sign))
        sums[right] = np.logaddexp(sums[right], log_mass[i] - y * score[i])
    return float(sums[1] - sums[0])


@kernel
def _rounds(
    order: Ints, can_cut: Bools, label: Ints, log_mass: Floats, block: int, rounds: int, shrinkage: float, cap: float
) -> tuple[Ints, Ints, Floats, Floats, Floats, int]:
    """Each round's feature, position, sign, step and error; then 1 if ε reached 0, or 2 if the edge did."""
    d, n = order.shape
    blocks = (n + block - 1) // block
    slot, labels = np.empty((n, d), np.uint32), np.empty((d, n), np.uint8)
    for j in range(d):
        for k in range(n):
            labels[j, k] = label[order[j, k]]
            slot[order[j, k], j] = 2 * (j * blocks + k // block) + labels[j, k]
    totals = np.empty((d, blocks, 2))
    scratch, candidates = np.empty((4, d * blocks)), np.empty(d * blocks, np.uint64)
    flat, weight, scale = totals.reshape(-1), np.empty(n), np.ones(2)
    score, offset = np.zeros(n), 0.0  # f(x_i) = score[i] + offset
    features, positions = np.empty(rounds, np.int64), np.empty(rounds, np.int64)
    signs, steps, errors = np.empty(rounds), np.empty(rounds), np.empty(rounds)
    spare = np.empty(n + 1 if n >= STREAM else 0, np.uint32)
    t, stop, drift = 0, 0, np.inf
    while t < rounds and not stop:
        if drift > DRIFT or t % PERIOD == 0:
            score += offset
            _rebuild(score, label, log_mass, slot, weight, flat)
            offset, drift, scale[:] = 0.0, 0.0, 1.0
        j, position, edge, whole = _best_cut(
            order, can_cut, labels, label, weight, scale, totals, block, scratch, candidates
        )
        sign, edge = math.copysign(1.0, edge), abs(edge) / whole
        if edge <= TIE:
            stop = 2
            break
        if edge < 0.999:
            best, error = math.atanh(edge), (1 - edge) / 2
        else:
            best = _log_odds(order[j], position, sign, label, log_mass, score + offset) / 2
            error = 1 / (1 + math.exp(2 * best))
        step = shrinkage * min(best, cap)
        if step == np.inf:
            step, stop = 1 + np.abs(score + offset).max(), 1
        features[t], positions[t], signs[t], steps[t], errors[t] = j, position, sign, step, error
        t, drift = t + 1, drift + step
        on_left = 2 * position < n
        start, end, value = (0, position + 1, -sign * step) if on_left else (position + 1, n, sign * step)
        offset -= value
        scale[0], scale[1] = scale[0] * math.exp(-value), scale[1] * math.exp(value)
        if d == 1:
            _reweigh_line(start, end, 2 * value, order, label, score, weight, totals, block, scratch)
            continue
        side = order[j, start:end]
        if n >= STREAM and 16 * len(side) > n:
            side = _ascending(order[j], slot[:, j], position, block, on_left, spare)
        _reweigh(side, 2 * value, score, weight, slot, flat)
    return features[:t], positions[:t], signs[:t], steps[:t], errors[:t], stop
