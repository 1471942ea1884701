"""Growing a tree best first, with each feature's order kept partitioned by leaf."""

import heapq
from enum import IntEnum
from typing import TypeAlias

import numpy as np

from simulate.core.arrays import Floats, Ints
from simulate.core.compiled import kernel
from simulate.learners.base import TIE
from simulate.learners.presort import Presorted

Nodes: TypeAlias = tuple[Ints, Floats, Ints, Floats, Floats]
"""Each node's feature, the two values that its threshold lies between, its left child and its value; and the value at
each point of the sample."""
OFF_GRID = 0.381966
"""Gains are ranked in whole units of TIE, with their borders where no simple fraction lies."""


class Criterion(IntEnum):
    """With signed sum S and weight W on a side, ERROR maximises Σ|S|, and the others Σ S²/W."""

    ERROR = 0
    GINI = 1
    SQUARES = 2
    """A leaf gives S/W, and not its sign."""


class Grower:
    def __init__(self, sample: Presorted) -> None:
        self._sample = sample
        self._order = np.empty_like(sample.order)

    def __call__(self, signed: Floats, weights: Floats, leaves: int, depth: int, criterion: Criterion) -> Nodes:
        self._order[:] = self._sample.order
        return _grow(self._sample.columns, self._order, signed, weights, leaves, depth, int(criterion))


@kernel
def _sums(points: Ints, signed: Floats, weights: Floats) -> tuple[float, float]:
    total = weight = 0.0
    for i in points:
        total += signed[i]
        weight += weights[i]
    return total, weight


@kernel
def _value(total: float, weight: float, criterion: int) -> float:
    if criterion == Criterion.SQUARES:
        return total / weight if weight > 0 else 0.0
    return 1.0 if total > TIE * weight else -1.0


@kernel
def _best_cut(
    columns: Floats, order: Ints, signed: Floats, weights: Floats, low: int, high: int, criterion: int
) -> tuple[float, int, int]:
    """The rank, feature and position of the best cut of the points order[:, low:high]; feature −1 if none."""
    total, weight = _sums(order[0, low:high], signed, weights)
    if weight == 0 or (abs(total) == weight and criterion != Criterion.SQUARES):
        return 0.0, -1, 0
    total, scale = total / weight, 1 / weight  # a light node's products must not underflow
    feature, position, bar = -1, 0, -1.0
    for j in range(len(order)):
        points = order[j, low:high]
        s = w = 0.0
        for k in range(len(points) - 1):
            s += signed[points[k]] * scale
            w += weights[points[k]] * scale
            if criterion == Criterion.ERROR:
                top, bottom = abs(s) + abs(total - s) - abs(total), 1.0
            else:  # the gain is (s − w·total)² / (w(1−w)), compared without dividing
                top, bottom = (s - w * total) ** 2, w * (1 - w)
            if top > bar * bottom and w * (1 - w) > TIE / 16 and columns[j, points[k]] < columns[j, points[k + 1]]:
                feature, position, bar = j, low + k, top / bottom + TIE
    return np.floor((bar - TIE) * weight / TIE + OFF_GRID), feature, position


@kernel
def _partition(order: Ints, low: int, high: int, feature: int, position: int, side: Ints, spare: Ints) -> None:
    """Move the points left of the cut to the front of order[:, low:high], keeping every feature sorted."""
    for i in order[feature, low : position + 1]:
        side[i] = 0
    for i in order[feature, position + 1 : high]:
        side[i] = 1
    for j in range(len(order)):
        if j != feature:
            points, left, right = order[j, low:high], np.uint64(0), np.uint64(0)
            for k in range(len(points)):
                i = points[k]
                points[left], spare[right] = i, i
                left, right = left + np.uint64(1 - side[i]), right + np.uint64(side[i])
            rest = order[j, position + 1 : high]
            for k in range(len(rest)):
                rest[k] = spare[k]


@kernel
def _grow(
    columns: Floats, order: Ints, signed: Floats, weights: Floats, leaves: int, depth: int, criterion: int
) -> Nodes:
    n, most = len(signed), 2 * leaves - 1
    feature, child = np.full(most, -1), np.zeros(most, np.int64)
    gap, value = np.zeros((most, 2)), np.zeros(most)
    side, spare = np.empty(n, np.uint8), np.empty(n, np.uint32)
    value[0] = _value(signed.sum(), weights.sum(), criterion)
    scores = np.full(n, value[0])
    rank, j, position = _best_cut(columns, order, signed, weights, 0, n, criterion)
    queue, nodes = [(-rank, 0, 0, 0, n, j, position)], 1
    while queue and nodes < most:
        _, node, level, low, high, j, position = heapq.heappop(queue)
        if j < 0:
            continue
        feature[node], child[node] = j, nodes
        gap[node, 0], gap[node, 1] = columns[j, order[j, position]], columns[j, order[j, position + 1]]
        grows = level + 1 < depth and nodes + 2 < most
        if grows:
            _partition(order, low, high, j, position, side, spare)
        for start, stop in ((low, position + 1), (position + 1, high)):
            total, weight = _sums(order[j, start:stop], signed, weights)
            value[nodes] = _value(total, weight, criterion)
            for i in order[j, start:stop]:
                scores[i] = value[nodes]
            if grows:
                rank, k, cut = _best_cut(columns, order, signed, weights, start, stop, criterion)
                heapq.heappush(queue, (-rank, nodes, level + 1, start, stop, k, cut))
            nodes += 1
    return feature[:nodes], gap[:nodes], child[:nodes], value[:nodes], scores
