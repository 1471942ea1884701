"""LogitBoost and L2Boost on stumps with every round in compiled code. It makes the general loop's choices.

Every weight changes in every round, so the block totals of `fused` are summed afresh. The logistic loss keeps each
point's odds exp(2yf) by multiplication, so that neither its weights nor its line search need an exponential.
A round that is numerically delicate, as near separation, is left to the general loop, with all that follow it.
"""

import math

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense
from simulate.core.compiled import finite_kernel, kernel, summing_kernel
from simulate.learners.base import TIE
from simulate.losses import Quadratic
from simulate.methods.base import Problem
from simulate.methods.fused import PERIOD, Runs
from simulate.methods.loop import LineSearch
from simulate.methods.path import BoostingPath


def begin_stumps(problem: Problem, rule: LineSearch) -> BoostingPath:
    """As many of the first rounds as are plain."""
    runs = Runs.of(problem)
    target = problem.loss.target if isinstance(problem.loss, Quadratic) else 0.0
    sample = (runs.sorted.order, runs.sorted.can_cut, dense(runs.y), dense(runs.mass), 2 * runs.block)
    feature, position, sign, steps, errors = _rounds(*sample, target, problem.rounds, rule.shrinkage, rule.cap)
    return BoostingPath(runs.stumps(feature, position, sign), steps, errors)


@summing_kernel
def _weigh(y: Floats, mass: Floats, margin: Floats, odds: Floats, target: float, signed: Floats) -> tuple[float, float]:
    """Set the signed weights, and return their sum and that of their sizes. A target of 0 is the logistic loss."""
    total = size = 0.0
    for i in range(len(y)):
        signed[i] = y[i] * mass[i] * (target - margin[i] if target else 1 / (1 + odds[i]))
        total += signed[i]
        size += abs(signed[i])
    return total, size


@kernel
def _tally(slot: Ints, signed: Floats, totals: Floats) -> None:
    totals[:] = 0.0
    for i in range(len(signed)):
        size, is_negative, slots = abs(signed[i]), np.uint32(signed[i] < 0), slot[i]
        for j in range(len(slots)):
            totals[slots[j] + is_negative] += size


@finite_kernel
def _best_cut(
    order: Ints, can_cut: Bools, signed: Floats, totals: Floats, block: int, half: float, tie: float
) -> tuple[int, int, float]:
    """The best feature and position, and half the edge of +1 on its right. totals is (d, blocks, 2)."""
    d, n = order.shape
    reached = 0.0  # at the end of a block: the winner has at least this
    for j in range(d):
        edge = half
        for b in range(totals.shape[1] - 1):
            edge -= totals[j, b, 0] - totals[j, b, 1]
            if abs(edge) > reached and can_cut[j, (b + 1) * block - 1]:
                reached = abs(edge)
    feature, position, best = 0, -1, half
    bar = max(abs(half) + tie, reached - 2 * tie)
    for j in range(d):
        start = half
        for b in range(totals.shape[1]):
            if max(start + totals[j, b, 1], totals[j, b, 0] - start) > bar:
                edge = start
                for k in range(np.uint32(b * block), np.uint32(min((b + 1) * block, n))):
                    edge -= signed[order[j, k]]
                    if abs(edge) > bar and can_cut[j, k]:
                        feature, position, best, bar = j, int(np.int64(k)), edge, abs(edge) + tie
            start -= totals[j, b, 0] - totals[j, b, 1]
    return feature, position, best


@summing_kernel
def _logistic_step(odds: Floats, direction: Floats, mass: Floats) -> float:
    """By Newton's method; NaN unless that settles."""
    step = 0.0
    for _ in range(24):
        up, down = math.exp(2 * step), math.exp(-2 * step)
        slope = curvature = 0.0
        for i in range(len(mass)):
            wrong = 1 / (1 + odds[i] * (up if direction[i] > 0 else down))
            slope += mass[i] * wrong * direction[i]
            curvature += mass[i] * wrong * (1 - wrong)
        change = slope / (2 * curvature)
        step += change
        if not 0 <= step < 5:
            break
        if abs(change) < 1e-7:  # the next change is about its square
            return step
    return math.nan


@kernel
def _aim(rank: Ints, position: int, sign: float, y: Floats, direction: Floats) -> None:
    for i in range(len(y)):
        direction[i] = y[i] * (sign if np.int32(rank[i]) > position else -sign)


@kernel
def _advance(step: float, direction: Floats, margin: Floats, odds: Floats) -> None:
    up, down = math.exp(2 * step), math.exp(-2 * step)
    for i in range(len(margin)):
        margin[i] += step * direction[i]
        odds[i] *= up if direction[i] > 0 else down


@kernel
def _rounds(
    order: Ints,
    can_cut: Bools,
    y: Floats,
    mass: Floats,
    block: int,
    target: float,
    rounds: int,
    shrinkage: float,
    cap: float,
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """Each round's feature, position, sign, step and error."""
    d, n = order.shape
    blocks = (n + block - 1) // block
    slot, rank = np.empty((n, d), np.uint32), np.empty((d, n), np.uint32)
    for j in range(d):
        for k in range(n):
            slot[order[j, k], j] = 2 * (j * blocks + k // block)
            rank[j, order[j, k]] = k
    totals = np.empty((d, blocks, 2))
    margin, odds, signed, direction = np.zeros(n), np.ones(n), np.empty(n), np.empty(n)
    features, positions = np.empty(rounds, np.int64), np.empty(rounds, np.int64)
    signs, steps, errors = np.empty(rounds), np.empty(rounds), np.empty(rounds)
    t, drift = 0, 0.0
    while t < rounds:
        if drift > 20 or t % PERIOD == 0:
            for i in range(n):
                odds[i] = math.exp(2 * min(max(margin[i], -150.0), 150.0))
            drift = 0.0
        total, size = _weigh(y, mass, margin, odds, target, signed)
        if not size > (1e-6 * target if target else 1e-60):
            break
        _tally(slot, signed, totals.reshape(-1))
        j, position, half = _best_cut(order, can_cut, signed, totals, block, total / 2, TIE * size / 2)
        sign, edge = math.copysign(1.0, half), 2 * abs(half) / size
        if not 100 * TIE < edge < 0.999:
            break
        _aim(rank[j], position, sign, y, direction)
        best = 2 * abs(half) if target else _logistic_step(odds, direction, mass)
        if math.isnan(best):
            break
        step = shrinkage * min(best, cap)
        features[t], positions[t], signs[t], steps[t], errors[t] = j, position, sign, step, (1 - edge) / 2
        _advance(step, direction, margin, odds)
        t, drift = t + 1, drift + step
    return features[:t], positions[:t], signs[:t], steps[:t], errors[:t]
