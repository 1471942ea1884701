"""Stumps for any loss on a sample of counts on the line.

The score is constant between the cuts made so far, so the boosting loop sees one row for each piece and label. Each
piece is a tree of explored cells. With weight a on a positive and b on a negative point, a node bounds the prefix
sums aP − bN inside it; it keeps the a and b for which it last did so, and widens its bounds by their change.
"""

from typing import Any, TypeAlias

import numpy as np

from simulate.core.arrays import Floats, Ints
from simulate.core.compiled import finite_kernel, inlined, kernel
from simulate.core.score import Score
from simulate.learners.base import TIE, Hypotheses
from simulate.learners.presort import midpoint
from simulate.learners.stump import Split, Stump
from simulate.methods.loop import Booster, Groups, Round
from simulate.samples.cells import DEPTH, LineCells
from simulate.samples.draws import FAILED, NEGATIVE, POSITIVE, SPLIT, Splitter

NODE = np.dtype([*((name, "f8") for name in ("a", "b", "highest", "lowest")), ("left", "i8"), ("right", "i8")])
Nodes: TypeAlias = Any
_LEAF, _ATOM = -1, -2  # values of `left`


class Pieces(Groups):
    """The rows that the boosting loop descends on. A new cut divides a piece, and so adds rows."""

    def __init__(self, sample: LineCells, capacity: int) -> None:
        self._sample = sample
        self.n, self.rng = sample.n, np.random.default_rng(0)
        self._nodes = np.empty(capacity, NODE)
        self._cells = np.empty((capacity, 4))
        self._nodes[0] = (0, 0, 0, 0, _LEAF, _LEAF)
        self._cells[0] = sample.root
        self._used = 1
        self._stack = np.empty(2 * DEPTH, np.int64)
        self._sums = np.empty((2 * DEPTH, 2))
        self._roots = np.zeros(1, np.int64)
        self._starts = np.array([-np.inf])
        self._lay_out(np.zeros(1))

    def _lay_out(self, scores: Floats) -> None:
        counts = self._cells[self._roots][:, [NEGATIVE, POSITIVE]]
        self._piece, self._label = np.nonzero(counts)
        self._counts = counts[self._piece, self._label]
        self.y = 2.0 * self._label - 1
        self.mass = self._counts / self._sample.n
        self.margin = self.y * scores[self._piece]

    def choose(self, state: Round, booster: Booster) -> tuple[Split, bool]:
        each = np.zeros((len(self._roots), 2))
        each[self._piece, self._label] = state.weights / self._counts
        piece, depth, offset = self._search(each)
        if depth:
            scores = np.empty(len(self._roots))
            scores[self._piece] = self.y * self.margin
            self._divide(piece, depth)
            self._lay_out(np.insert(scores, piece, scores[piece]))
            state.margin, state.mass = self.margin, self.mass
            state.weights = np.insert(each, piece, each[piece], axis=0)[self._piece, self._label] * self._counts
            piece += 1
        sign = 1.0 if offset < 0 else -1.0
        state.direction = self.y * np.where(self._piece < piece, -sign, sign)
        return Split(0, float(self._starts[piece]), -sign, sign), True

    def collect(self, hypotheses: list[Score]) -> Hypotheses:
        return Stump().collect(hypotheses)

    def _search(self, each: Floats) -> tuple[int, int, float]:
        while True:
            tree = (self._nodes, self._cells, self._used, self._roots, each, self._stack, self._sums)
            piece, depth, offset, self._used = self._sample.explore(_best_cut, *tree)
            if self._used + 2 <= len(self._nodes):
                return piece, depth, offset
            self._nodes = np.concatenate([self._nodes, np.empty_like(self._nodes)])
            self._cells = np.concatenate([self._cells, np.empty_like(self._cells)])

    def _divide(self, piece: int, depth: int) -> None:
        left, right, below, above = _sever(self._nodes, self._cells, self._stack, depth)
        highest = self._sample.ends(self._cells[[below]], highest=True)
        lowest = self._sample.ends(self._cells[[above]], highest=False)
        self._roots[piece] = left
        self._roots = np.insert(self._roots, piece + 1, right)
        self._starts = np.insert(self._starts, piece + 1, midpoint(highest, lowest))


@finite_kernel
def _bounds(node: Any, positive: float, negative: float, a: float, b: float) -> tuple[float, float]:
    """The highest and the lowest prefix sum that a node with these counts can have under the weights a and b."""
    from_positive = (a - node.a) * positive
    from_negative = (node.b - b) * negative
    highest = node.highest + max(from_positive, 0.0) + max(from_negative, 0.0)
    return highest, node.lowest + min(from_positive, 0.0) + min(from_negative, 0.0)


@inlined
def _hope(nodes: Nodes, cells: Floats, k: int, a: float, b: float, offset: float) -> float:
    highest, lowest = _bounds(nodes[k], cells[k, POSITIVE], cells[k, NEGATIVE], a, b)
    return max(offset + highest, -offset - lowest)


@inlined
def _total(cells: Floats, k: int, a: float, b: float) -> float:
    return float(a * cells[k, POSITIVE] - b * cells[k, NEGATIVE])


@inlined
def _join(nodes: Nodes, cells: Floats, k: int, a: float, b: float) -> None:
    left = nodes[k].left
    right = nodes[k].right
    highest, lowest = _bounds(nodes[left], cells[left, POSITIVE], cells[left, NEGATIVE], a, b)
    more_highest, more_lowest = _bounds(nodes[right], cells[right, POSITIVE], cells[right, NEGATIVE], a, b)
    passed = _total(cells, left, a, b)
    nodes[k].a = a
    nodes[k].b = b
    nodes[k].highest = max(highest, passed + more_highest)
    nodes[k].lowest = min(lowest, passed + more_lowest)


@inlined
def _grow(split: Splitter, key: np.uint64, distribution: Floats, nodes: Nodes, cells: Floats, k: int, used: int) -> int:
    """Split the leaf k if it is no atom, and return the new number of nodes."""
    address = cells.ctypes.data
    outcome = split(key, distribution.ctypes.data, address + np.uintp(32 * k), address + np.uintp(32 * used))
    if outcome == FAILED:
        raise ArithmeticError
    if outcome != SPLIT:
        nodes[k].left = _ATOM
        return used
    nodes[k].left = used
    nodes[k].right = used + 1
    for half in range(used, used + 2):  # without weights every prefix sum is 0, from which the bounds widen
        nodes[half].a = nodes[half].b = nodes[half].highest = nodes[half].lowest = 0.0
        nodes[half].left = _LEAF
    return used + 2


@kernel
def _largest(
    split: Splitter,
    key: np.uint64,
    distribution: Floats,
    nodes: Nodes,
    cells: Floats,
    used: int,
    a: float,
    b: float,
    best: float,
    stack: Ints,
    sums: Floats,
) -> tuple[float, int]:
    """Raise `best` to the largest |offset + prefix| in the piece at the foot of the stack, as in `counted`."""
    top = 0
    while top >= 0 and used + 2 <= len(nodes):
        k = stack[top]
        top -= 1
        if k < 0:
            _join(nodes, cells, ~k, a, b)
            continue
        if sums[top + 1, 1] <= best:
            continue
        if nodes[k].left == _LEAF and cells[k, POSITIVE] * cells[k, NEGATIVE] > 0:
            used = _grow(split, key, distribution, nodes, cells, k, used)
        if nodes[k].left < 0:
            continue
        offset = sums[top + 1, 0]
        middle = offset + _total(cells, nodes[k].left, a, b)
        best = max(best, abs(middle))
        sooner = (nodes[k].left, offset, _hope(nodes, cells, nodes[k].left, a, b, offset))
        later = (nodes[k].right, middle, _hope(nodes, cells, nodes[k].right, a, b, middle))
        if sooner[2] < later[2]:
            sooner, later = later, sooner
        stack[top + 1] = ~k
        stack[top + 2], sums[top + 2, 0], sums[top + 2, 1] = later
        stack[top + 3], sums[top + 3, 0], sums[top + 3, 1] = sooner
        top += 3
    return best, used


@kernel
def _first(
    split: Splitter,
    key: np.uint64,
    distribution: Floats,
    nodes: Nodes,
    cells: Floats,
    used: int,
    a: float,
    b: float,
    bar: float,
    path: Ints,
    sums: Floats,
) -> tuple[int, float, int]:
    """The depth and value of the lowest cut that reaches `bar` inside the piece at the head of `path`; or depth 0."""
    k = path[0]
    offset = sums[0, 0]
    depth = 0
    while used + 2 <= len(nodes):
        hopeful = _hope(nodes, cells, k, a, b, offset) >= bar
        if hopeful and nodes[k].left == _LEAF:
            used = _grow(split, key, distribution, nodes, cells, k, used)
        if hopeful and nodes[k].left >= 0:
            path[depth] = k
            sums[depth, 0] = offset
            depth += 1
            k = nodes[k].left
            continue
        while depth > 0 and k != nodes[path[depth - 1]].left:
            depth -= 1
            k = path[depth]
            _join(nodes, cells, k, a, b)
        if depth == 0:
            break
        offset = sums[depth - 1, 0] + _total(cells, k, a, b)
        if abs(offset) >= bar:
            return depth, offset, used
        k = nodes[path[depth - 1]].right
    return 0, 0.0, used


@kernel
def _best_cut(
    split: Splitter,
    key: np.uint64,
    distribution: Floats,
    nodes: Nodes,
    cells: Floats,
    used: int,
    roots: Ints,
    each: Floats,
    stack: Ints,
    sums: Floats,
) -> tuple[int, int, float, int]:
    """The best cut's piece and depth in it, which is 0 at the piece's start; prefix − total/2; the number of nodes.

    each (pieces, 2) is the weight of one negative and one positive point. A piece is searched in units that make
    |a| + |b| = 1, in which a step that scales both weights alike loosens no bound.
    """
    offsets = np.zeros(len(roots) + 1)
    for piece in range(len(roots)):
        offsets[piece + 1] = offsets[piece] + _total(cells, roots[piece], each[piece, 1], each[piece, 0])
    offsets -= offsets[-1] / 2
    best = np.abs(offsets).max()
    for choosing in (False, True):
        bar = best - TIE / 2
        for piece in range(len(roots)):
            if choosing and abs(offsets[piece]) >= bar:
                return piece, 0, offsets[piece], used
            unit = abs(each[piece, 0]) + abs(each[piece, 1])
            if unit < 1e-200:
                continue
            a = each[piece, 1] / unit
            b = each[piece, 0] / unit
            stack[0] = roots[piece]
            sums[0, 0] = offsets[piece] / unit
            sums[0, 1] = _hope(nodes, cells, roots[piece], a, b, sums[0, 0])
            if not choosing and sums[0, 1] > best / unit:
                found, used = _largest(split, key, distribution, nodes, cells, used, a, b, best / unit, stack, sums)
                best = max(best, found * unit)
            elif choosing and sums[0, 1] >= bar / unit:
                depth, found, used = _first(split, key, distribution, nodes, cells, used, a, b, bar / unit, stack, sums)
                if depth:
                    return piece, depth, found * unit, used
    if used + 2 <= len(nodes):
        raise ArithmeticError("the best cut was lost to rounding")
    return 0, 0, 0.0, used


@kernel
def _sever(nodes: Nodes, cells: Floats, path: Ints, depth: int) -> tuple[int, int, int, int]:
    """Divide a tree at the cut of the last node of `path`: the two roots, and the leaves beside the cut."""
    left = below = nodes[path[depth - 1]].left
    right = above = nodes[path[depth - 1]].right
    while nodes[below].left >= 0:
        below = nodes[below].right
    while nodes[above].left >= 0:
        above = nodes[above].left
    for level in range(depth - 2, -1, -1):
        k = path[level]
        if nodes[k].left == path[level + 1]:
            nodes[k].left = right
            right = k
        else:
            nodes[k].right = left
            left = k
        for field in (POSITIVE, NEGATIVE):
            cells[k, field] = cells[nodes[k].left, field] + cells[nodes[k].right, field]
        _join(nodes, cells, k, nodes[k].a, nodes[k].b)
    return left, right, below, above
