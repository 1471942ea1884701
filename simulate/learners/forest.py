"""Weighted sums of axis-aligned trees; a single tree is a forest of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from simulate.core.arrays import Floats, Ints, dense
from simulate.core.compiled import kernel
from simulate.core.score import Score, resolution_of, resolved
from simulate.learners.base import Hypotheses, Learner

BLOCK = 256
SWEPT_NODES = 256
"""Few rows reach each later node of a large tree, so those go on from there one by one."""


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of each tree in turn, parents before children. The score is the sum over the trees."""

    starts: Ints  # tree k has the nodes starts[k]:starts[k+1]
    feature: Ints  # −1 at a leaf
    threshold: Floats
    child: Ints  # the left child, counted from the tree's root; the right child follows it
    value: Floats
    resolution: float = 0.0
    _grown_on: list[tuple[Floats, Floats]] = field(default_factory=list, init=False, repr=False)
    only_reads = True

    @classmethod
    def tree(cls, feature: Ints, threshold: Floats, child: Ints, value: Floats) -> "Forest":
        return cls(np.array([0, len(feature)]), feature, threshold, child, value)

    def grown_on(self, X: Floats, scores: Floats) -> "Forest":
        """Keep its scores on its own sample for the first call, since that is what a booster asks for next."""
        self._grown_on.append((X, scores))
        return self

    def __call__(self, X: Floats) -> Floats:
        if self._grown_on and (known := self._grown_on.pop())[0] is X:
            return known[1]
        scores = _descend(dense(X), self.starts, self.feature, self.threshold, self.child, self.value)
        return resolved(scores, self.resolution)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, k: int) -> "Forest":
        return self._trees(range(len(self))[k], range(len(self))[k] + 1)

    def _trees(self, first: int, last: int) -> "Forest":
        nodes = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return Forest(starts, self.feature[nodes], self.threshold[nodes], self.child[nodes], self.value[nodes])

    def combine(self, steps: Floats) -> "Forest":
        used = self._trees(0, len(steps))
        value = used.value * np.repeat(steps, np.diff(used.starts))
        largest = np.maximum.reduceat(np.abs(value), used.starts[:-1]) if len(steps) else value
        return replace(used, value=value, resolution=resolution_of(largest))

    def cuts(self, axis: int) -> Floats:
        return np.unique(self.threshold[self.feature == axis])

    @cached_property
    def _leaves(self) -> tuple[Floats, Floats]:
        """Each leaf's bounds in the plane, of shape (leaves, axis, low or high), and its value."""
        bounds = _bounds(self.starts, self.feature, self.threshold, self.child)
        return bounds[self.feature < 0], self.value[self.feature < 0]

    def on_grid(self, edges: list[Floats]) -> Floats:
        """Each leaf adds its value to a block of cells: four entries of a table of differences."""
        bounds, value = self._leaves
        sides = [*edges, np.array([-np.inf, np.inf])][:2]
        rows, columns = (np.searchsorted(side[:-1], bounds[:, axis]) for axis, side in enumerate(sides))
        table = np.zeros((len(sides[0]), len(sides[1])))
        for i, j in np.ndindex(2, 2):
            np.add.at(table, (rows[:, i], columns[:, j]), value if i == j else -value)
        scores = table.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
        # Where the trees cancel, rounding decides the sign: those cells get the score's own arithmetic.
        i, j = np.nonzero(np.abs(scores) < 1e-12 * np.abs(value).sum())
        scores[i, j] = self(np.column_stack([sides[0][i + 1], sides[1][j + 1]]))
        return scores.reshape([len(side) - 1 for side in edges])


class TreeLearner(Learner):
    def collect(self, hypotheses: Sequence[Score]) -> Hypotheses:
        if not all(isinstance(h, Forest) for h in hypotheses):  # a subclass's own functions
            return super().collect(hypotheses)
        trees = cast(Sequence[Forest], hypotheses)
        return Forest(
            np.cumsum([0, *(len(tree.feature) for tree in trees)]),
            np.concatenate([np.empty(0, np.int64), *(tree.feature for tree in trees)]),
            np.concatenate([np.empty(0), *(tree.threshold for tree in trees)]),
            np.concatenate([np.empty(0, np.int64), *(tree.child for tree in trees)]),
            np.concatenate([np.empty(0), *(tree.value for tree in trees)]),
        )


@kernel
def _blocks(count: int) -> Floats:
    """Rows for a block each. They start on a cache line, and are one line longer so as not to compete for the same."""
    space = np.empty(count * (BLOCK + 8) + 8)
    skipped = -np.int64(space.ctypes.data) % 64 // 8
    return space[skipped : skipped + count * (BLOCK + 8)].reshape(count, BLOCK + 8)


@kernel
def _descend(X: Floats, starts: Ints, feature: Ints, threshold: Floats, child: Ints, value: Floats) -> Floats:
    """The sum of the trees at each row of X (n, d).

    A block of rows is copied by column. From the last node up, each then takes for every row what one of its children
    has found, in a pass that has no branch and becomes vector instructions. That is a leaf's value or, in a large tree,
    the node to go on from.
    """
    used = np.flatnonzero(np.bincount(feature + 1, minlength=1)[1:])
    places = np.searchsorted(used, feature)
    scores, columns, found = np.zeros(len(X)), _blocks(len(used)), _blocks(SWEPT_NODES + 1)
    for first in range(0, len(X), BLOCK):
        rows, sums = X[first : first + BLOCK], scores[first : first + BLOCK]
        for k in range(len(rows)):
            for j in range(len(used)):
                columns[j, k] = rows[k, used[j]]
        for tree in range(len(starts) - 1):
            root, nodes = starts[tree], min(starts[tree + 1] - starts[tree], SWEPT_NODES)
            is_large = nodes == SWEPT_NODES
            if feature[root] < 0:
                found[0] = value[root]
            for node in range(nodes - 1, -1, -1):
                if feature[root + node] >= 0:
                    j, cut, left = places[root + node], threshold[root + node], child[root + node]
                    low, high = (left + 0.0, left + 1.0) if is_large else (value[root + left], value[root + left + 1])
                    has_left = left < nodes and feature[root + left] >= 0
                    has_right = left + 1 < nodes and feature[root + left + 1] >= 0
                    left = min(left, nodes - 1)
                    for k in range(len(rows)):
                        on_left, on_right = found[left, k], found[left + 1, k]
                        on_left, on_right = on_left if has_left else low, on_right if has_right else high
                        found[node, k] = on_right if columns[j, k] > cut else on_left
            for k in range(len(rows) if is_large else 0):
                at = root + np.int64(found[0, k])
                while feature[at] >= 0:
                    at = root + child[at] + (rows[k, feature[at]] > threshold[at])
                found[0, k] = value[at]
            for k in range(len(rows)):
                sums[k] += found[0, k]
    return scores


@kernel
def _bounds(starts: Ints, feature: Ints, threshold: Floats, child: Ints) -> Floats:
    bounds = np.empty((len(feature), 2, 2))
    for tree in range(len(starts) - 1):
        root = starts[tree]
        bounds[root, :, 0], bounds[root, :, 1] = -np.inf, np.inf
        for node in range(root, starts[tree + 1]):
            if feature[node] >= 0:
                left, axis = root + child[node], feature[node]
                for side in range(2):
                    for end in range(2):
                        bounds[left, side, end] = bounds[left + 1, side, end] = bounds[node, side, end]
                bounds[left, axis, 1] = bounds[left + 1, axis, 0] = threshold[node]
    return bounds
