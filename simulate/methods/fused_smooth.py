"""Boosting on stumps with every round in compiled code, for each of our smooth losses but the exponential. It makes the
general loop's choices.

Every weight changes in every round, so the block totals of `fused` are summed afresh. A loss with an exponential in it
keeps each point's odds by multiplication, so that neither its weights nor its line search need one.
A round that is numerically delicate, as near separation, is left to the general loop, with all that follow it.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense
from simulate.core.compiled import finite_kernel, inlined, kernel, summing_kernel
from simulate.core.trust import acts_as
from simulate.learners.base import TIE
from simulate.losses import CappedExponential, Logistic, Loss, Quadratic, TruncatedQuadratic
from simulate.methods.base import Problem
from simulate.methods.fused import PERIOD, Runs
from simulate.methods.loop import LineSearch
from simulate.methods.path import BoostingPath


class Shape(NamedTuple):
    """A loss as the kernels know it: a square with a `target`, or else a function of the odds exp(`rate`·yf)."""

    target: float = 0.0
    rate: float = 0.0
    is_cut: bool = False
    """Whether its weights stop changing at some margin."""


def shape_of(loss: Loss) -> Shape | None:
    if acts_as(loss, Logistic):
        return Shape(rate=2.0)
    if acts_as(loss, CappedExponential):
        return Shape(rate=1.0, is_cut=True)
    if acts_as(loss, Quadratic) or acts_as(loss, TruncatedQuadratic):
        return Shape(float(cast(Quadratic, loss).target), is_cut=isinstance(loss, TruncatedQuadratic))
    return None


def begin_stumps(problem: Problem, rule: LineSearch) -> BoostingPath:
    """As many of the first rounds as are plain."""
    runs, shape = Runs.of(problem), cast(Shape, shape_of(problem.loss))
    sample = (runs.sorted.order, runs.sorted.can_cut, dense(runs.y), dense(runs.mass), 2 * runs.block)
    feature, position, sign, steps, errors = _rounds(*sample, shape, problem.rounds, rule.shrinkage, rule.cap)
    return BoostingPath(runs.stumps(feature, position, sign), steps, errors)


@inlined
def _pull(shape: Shape, margin: float, odds: float) -> tuple[float, float]:
    """−φ′ and φ″, on one scale."""
    if shape.target:
        is_short = (margin < shape.target) | (not shape.is_cut)
        return (shape.target - margin) * is_short, 1.0 * is_short
    weight = 1 / ((odds if odds > 1 else 1.0) if shape.is_cut else 1 + odds)
    return weight, weight * (odds >= 1) if shape.is_cut else 2 * weight * (1 - weight)


@summing_kernel
def _weigh(shape: Shape, y: Floats, mass: Floats, margin: Floats, odds: Floats, signed: Floats) -> tuple[float, float]:
    """Set the signed weights, and return their sum and that of their sizes."""
    total = size = 0.0
    for i in range(len(y)):
        signed[i] = y[i] * mass[i] * _pull(shape, margin[i], odds[i])[0]
        total += signed[i]
        size += abs(signed[i])
    return total, size


@kernel
def _tally(slot: Ints, signed: Floats, totals: Floats) -> None:
    """Four features share a pass over the weights, and their totals are few enough to stay in the cache."""
    totals[:] = 0.0
    grouped = len(slot) - len(slot) % 4
    for j in range(0, grouped, 4):
        four = slot[j], slot[j + 1], slot[j + 2], slot[j + 3]
        for i in range(len(signed)):
            size, is_negative = abs(signed[i]), np.uint32(signed[i] < 0)
            for k in range(4):
                totals[four[k][i] + is_negative] += size
    for j in range(grouped, len(slot)):
        for i in range(len(signed)):
            totals[slot[j, i] + np.uint32(signed[i] < 0)] += abs(signed[i])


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
def _best_step(shape: Shape, margin: Floats, odds: Floats, direction: Floats, mass: Floats) -> float:
    """By Newton's method, which is kept between the steps that it has found too short and too long.

    It is NaN unless that settles.
    """
    step, low, high = 0.0, 0.0, 5.0 * (shape.target or 1.0)
    for _ in range(24):
        up, down = math.exp(shape.rate * step), math.exp(-shape.rate * step)
        slope = curvature = 0.0
        for i in range(len(mass)):
            weight, bend = _pull(shape, margin[i] + step * direction[i], odds[i] * (up if direction[i] > 0 else down))
            slope += mass[i] * weight * direction[i]
            curvature += mass[i] * bend
        change = slope / curvature
        # The next change is about this one's square, unless the curvature jumps.
        if abs(change) < (1e-11 * (shape.target or 1.0) if shape.is_cut else 1e-7):
            return step + change
        low, high = (step, high) if slope > 0 else (low, step)
        step = step + change if low < step + change < high else (low + high) / 2
    return math.nan


@kernel
def _aim(rank: Ints, position: int, sign: float, y: Floats, direction: Floats) -> None:
    for i in range(len(y)):
        direction[i] = y[i] * (sign if np.int32(rank[i]) > position else -sign)


@kernel
def _advance(rate: float, step: float, direction: Floats, margin: Floats, odds: Floats) -> None:
    up, down = math.exp(rate * step), math.exp(-rate * step)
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
    shape: Shape,
    rounds: int,
    shrinkage: float,
    cap: float,
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """Each round's feature, position, sign, step and error."""
    d, n = order.shape
    blocks = (n + block - 1) // block
    slot, rank = np.empty((d, n), np.uint32), np.empty((d, n), np.uint32)
    for j in range(d):
        for b in range(blocks):
            for k in range(b * block, min((b + 1) * block, n)):
                slot[j, order[j, k]], rank[j, order[j, k]] = 2 * (j * blocks + b), k
    totals = np.empty((d, blocks, 2))
    margin, odds, signed, direction = np.zeros(n), np.ones(n), np.empty(n), np.empty(n)
    features, positions = np.empty(rounds, np.int64), np.empty(rounds, np.int64)
    signs, steps, errors = np.empty(rounds), np.empty(rounds), np.empty(rounds)
    t, drift = 0, 0.0
    while t < rounds:
        if shape.rate and t and (drift > 20 or t % PERIOD == 0):
            for i in range(n):
                odds[i] = math.exp(min(max(shape.rate * margin[i], -300.0), 300.0))
            drift = 0.0
        total, size = _weigh(shape, y, mass, margin, odds, signed)
        if not size > (1e-6 * shape.target or 1e-60):
            break
        _tally(slot, signed, totals.reshape(-1))
        j, position, half = _best_cut(order, can_cut, signed, totals, block, total / 2, TIE * size / 2)
        sign, edge = math.copysign(1.0, half), 2 * abs(half) / size
        if not 100 * TIE < edge < 0.999:
            break
        _aim(rank[j], position, sign, y, direction)
        is_parabola = shape.target > 0 and not shape.is_cut
        best = 2 * abs(half) if is_parabola else _best_step(shape, margin, odds, direction, mass)
        if math.isnan(best):
            break
        step = shrinkage * min(best, cap)
        features[t], positions[t], signs[t], steps[t], errors[t] = j, position, sign, step, (1 - edge) / 2
        _advance(shape.rate, step, direction, margin, odds)
        t, drift = t + 1, drift + step
    return features[:t], positions[:t], signs[:t], steps[:t], errors[:t]
