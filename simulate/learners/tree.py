"""Greedy best-first decision trees."""

import heapq
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulate.core.arrays import Floats, Ints
from simulate.core.compiled import kernel
from simulate.core.errors import require
from simulate.learners.base import TIE, Facts, Search
from simulate.learners.forest import Forest, TreeLearner
from simulate.learners.presort import Presorted, midpoint


@dataclass(frozen=True)
class Tree(TreeLearner):
    """A tree grown by always making the split that most lowers the weighted Gini impurity, or error.

    With neither limit given it has d+1 leaves; `max_leaves="all"` grows it until every leaf is pure.
    Ties go to the lowest feature, then to the lowest threshold.
    """

    max_leaves: int | Literal["all"] | None = None
    max_depth: int | None = None
    criterion: Literal["gini", "error"] = "gini"

    def __post_init__(self) -> None:
        leaves, depth = self.max_leaves, self.max_depth
        valid = leaves in (None, "all") or (isinstance(leaves, int | np.integer) and leaves >= 2)
        require(valid, "max_leaves", "a whole number from 2, or all", leaves)
        require(depth is None or depth >= 1, "max_depth", "at least 1", depth)
        require(self.criterion in ("gini", "error"), "criterion", "gini or error", self.criterion)

    def limits(self, d: int) -> tuple[float, float]:
        """The most leaves and the greatest depth in dimension d."""
        depth = self.max_depth or np.inf
        if self.max_leaves is None and self.max_depth is None:
            return d + 1, depth
        leaves = np.inf if self.max_leaves is None or self.max_leaves == "all" else self.max_leaves
        return min(leaves, 2.0 ** min(depth, 1000) if self.max_depth else np.inf), depth

    def facts(self, d: int) -> Facts:
        leaves, depth = self.limits(d)
        return Facts(
            exact=leaves == 2 and self.criterion == "error",
            binary=True,
            finite_vc=leaves < np.inf,
            universal=leaves > d and depth >= d,
            additive=leaves == 2,
            counts=True,
            has_stumps=True,
        )

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        sample = Presorted.of(X)
        leaves, depth = (int(min(limit, len(X))) for limit in self.limits(X.shape[1]))
        order = np.empty_like(sample.order)

        def search(signed: Floats) -> Forest:
            order[:] = sample.order
            feature, gap, child, value = _grow(sample.columns, order, signed, leaves, depth, self.criterion == "gini")
            return Forest.tree(feature, midpoint(gap[:, 0], gap[:, 1]), child, value)

        return search

    def seconds(self, n: int, d: int) -> float:
        return 3e-5 + 4e-9 * n * d * float(np.log2(min(self.limits(d)[0], n + 1)))


@kernel
def _best_cut(columns: Floats, order: Ints, signed: Floats, low: int, high: int, gini: bool) -> tuple[float, int, int]:
    """The gain, feature and position of the best cut of the points order[:, low:high]; feature −1 if none.

    With signed sum S and weight W on a side, Gini maximises Σ S²/W and error maximises Σ|S|.
    """
    total = weight = 0.0
    for i in order[0, low:high]:
        total, weight = total + signed[i], weight + abs(signed[i])
    if abs(total) == weight:
        return 0.0, -1, 0
    total, scale = total / weight, 1 / weight  # a light node's products must not underflow
    feature, position, bar = -1, 0, -1.0
    for j in range(len(order)):
        points, s, w = order[j, low:high], 0.0, 0.0
        for k in range(len(points) - 1):
            value = signed[points[k]] * scale
            s, w = s + value, w + abs(value)
            if gini:  # the gain is (s − w·total)² / (w(1−w)), compared without dividing
                top, bottom = (s - w * total) ** 2, w * (1 - w)
            else:
                top, bottom = abs(s) + abs(total - s) - abs(total), 1.0
            if top > bar * bottom and bottom > TIE / 16 and columns[j, points[k]] < columns[j, points[k + 1]]:
                feature, position, bar = j, low + k, top / bottom + TIE
    return (bar - TIE) * weight, feature, position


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
    columns: Floats, order: Ints, signed: Floats, leaves: int, depth: int, gini: bool
) -> tuple[Ints, Floats, Ints, Floats]:
    """Each node's feature, the two values that its threshold lies between, its left child and its label."""
    n, most = len(signed), 2 * leaves - 1
    feature, child = np.full(most, -1), np.zeros(most, np.int64)
    gap, value = np.zeros((most, 2)), np.zeros(most)
    side, spare = np.empty(n, np.uint8), np.empty(n, np.uint32)
    value[0] = 1.0 if signed.sum() > 0 else -1.0
    gain, j, position = _best_cut(columns, order, signed, 0, n, gini)
    queue, nodes = [(-gain, 0, 0, 0, n, j, position)], 1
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
            total = 0.0
            for i in order[j, start:stop]:
                total += signed[i]
            value[nodes] = 1.0 if total > 0 else -1.0
            if grows:
                gain, k, cut = _best_cut(columns, order, signed, start, stop, gini)
                heapq.heappush(queue, (-gain, nodes, level + 1, start, stop, k, cut))
            nodes += 1
    return feature[:nodes], gap[:nodes], child[:nodes], value[:nodes]
