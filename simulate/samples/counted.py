"""AdaBoost on stumps for a sample of counts on the line. It makes the same choices as the kernel for points.

The explored cells form a binary tree. A node holds its weight for each label, W₊ and W₋, and bounds on the highest
and the lowest signed prefix sum inside it, so the best cut comes from branch and bound, and only cells near a cut
that might win are ever split. A step multiplies positives by r and negatives by 1/r on one side, and the reverse on
the other: a pending `factor` on the nodes beside one path. Alternating steps cancel in it, so bounds stay tight.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from simulate.core.arrays import Floats, Ints
from simulate.core.compiled import finite_kernel, inlined, kernel, prefetch
from simulate.learners.base import TIE
from simulate.learners.presort import midpoint
from simulate.learners.stump import Splits
from simulate.methods.loop import LineSearch
from simulate.methods.path import NO_EDGE, SEPARATED, BoostingPath
from simulate.samples.cells import DEPTH, LineCells
from simulate.samples.draws import FAILED, NEGATIVE, POSITIVE, SPLIT, Splitter

# The first four fields stand before `factor` is applied. `child` is the left one, and the right one follows it.
_FIELDS = ("plus", "minus", "highest", "lowest", "factor")
NODE = np.dtype([*((name, "f8") for name in _FIELDS), ("child", "i8")], align=True)
_NODE_SIZE = NODE.itemsize
NODE_BYTES = _NODE_SIZE + 32
# A node as a search meets it: its weights and bounds with `factor` applied, the signed weight left of it, and the
# most that a cut inside it can reach. Of two siblings' frames, the second tells which was entered last.
FRAME = np.dtype(
    [*((name, "f8") for name in (*_FIELDS[:4], "offset", "hope")), ("node", "u8"), ("entered", "u8")], align=True
)
Nodes: TypeAlias = Any
_ONE = np.uint64(1)
_MIXED, _WHOLE = 0, -1  # a leaf's `child`: it has both labels and may be split, or no cut inside it can win
_DONE, _SEPARATED, _NO_EDGE, _FULL = range(4)

# Weights are rebuilt from the scores before they can underflow, and often enough to keep rounding far below TIE.
DRIFT = 30.0
FLOOR = -600.0
PERIOD = 4096


def expected_nodes(n: int, rounds: int) -> float:
    """About how many cells a fit explores: a fit to measurements on `triangle`, which explores the most."""
    return min(1.5 * n, 100 + 6.5 * n**0.58 * rounds**0.18)


def first_capacity(n: int, rounds: int) -> int:
    """Room for the nodes. Pages that are never touched take no memory, so it is generous."""
    return int(min(2 * n + 1, 3 * expected_nodes(n, rounds)))


def boost_counts(sample: LineCells, rounds: int, rule: LineSearch) -> BoostingPath:
    capacity = first_capacity(sample.n, rounds)
    stop = _FULL
    while stop == _FULL:  # a second try, with more room, repeats the first exactly
        nodes = np.empty(capacity, NODE)
        cells = np.empty((capacity, 4))
        cells[0] = sample.root
        borders, signs, steps, errors, stop = sample.explore(_rounds, nodes, cells, rounds, rule.shrinkage, rule.cap)
        capacity *= 3
    cuts, first, cut = np.unique(borders[:, 0], return_index=True, return_inverse=True)
    inner = first[cuts >= 0]
    below = sample.ends(cells[borders[inner, 1]], highest=True)
    above = sample.ends(cells[borders[inner, 2]], highest=False)
    thresholds = np.r_[np.full(len(cuts) - len(inner), -np.inf), midpoint(below, above)]
    stumps = Splits(np.zeros(len(steps), np.int64), thresholds[cut], -signs, signs)
    return BoostingPath(stumps, steps, errors, ("", SEPARATED, NO_EDGE)[stop])


@finite_kernel
def _present(node: Any) -> tuple[float, float, float, float]:
    """W₊, W₋ and the two bounds, with the pending factor r applied.

    For r ≥ 1 a prefix rP − N/r is both (P − N)/r + (r − 1/r)P and r(P − N) + (r − 1/r)N. For r < 1, mirror that.
    """
    r = node.factor
    inverse = 1 / r
    gap = r - inverse
    large = max(r, inverse)
    small = min(r, inverse)
    rise = max(gap, 0.0)
    fall = min(gap, 0.0)
    highest = min(node.highest * small + rise * node.plus, node.highest * large + rise * node.minus)
    lowest = max(node.lowest * small + fall * node.minus, node.lowest * large + fall * node.plus)
    return node.plus * r, node.minus * inverse, highest, lowest


@finite_kernel
def _join(node: Any, left: Any, right: Any) -> None:
    """Renew a node from its children."""
    plus, minus, highest, lowest = _present(left)
    more_plus, more_minus, more_highest, more_lowest = _present(right)
    node.plus = plus + more_plus
    node.minus = minus + more_minus
    node.highest = max(highest, plus - minus + more_highest)
    node.lowest = min(lowest, plus - minus + more_lowest)


@finite_kernel
def _hand_down(node: Any, left: Any, right: Any) -> None:
    left.factor *= node.factor
    right.factor *= node.factor
    node.factor = 1.0


@finite_kernel
def _weigh(leaf: Any, plus: float, minus: float) -> None:
    leaf.plus = leaf.highest = plus
    leaf.minus = minus
    leaf.lowest = -minus
    leaf.factor = 1.0


@inlined
def _grow(split: Splitter, key: np.uint64, distribution: Floats, nodes: Nodes, cells: Floats, k: int, used: int) -> int:
    """Split the mixed leaf k if it is no atom, and return the new number of nodes."""
    address = cells.ctypes.data
    outcome = split(key, distribution.ctypes.data, address + np.uintp(32 * k), address + np.uintp(32 * used))
    if outcome == FAILED:
        raise ArithmeticError
    if outcome != SPLIT:
        nodes[k].child = _WHOLE
        return used
    nodes[k].child = used
    plus = nodes[k].plus / cells[k, POSITIVE]
    minus = nodes[k].minus / cells[k, NEGATIVE]
    for half in range(used, used + 2):
        _weigh(nodes[half], plus * cells[half, POSITIVE], minus * cells[half, NEGATIVE])
        nodes[half].child = _MIXED if cells[half, POSITIVE] * cells[half, NEGATIVE] > 0 else _WHOLE
    return used + 2


@kernel
def _rebuild(nodes: Nodes, cells: Floats, used: int, cuts: Ints, signs: Floats, steps: Floats) -> None:
    """Set every weight from the score. A child comes after its parent, so each pass is one sweep over the nodes.

    Meanwhile `factor` holds the score's jump at a node's own cut, `highest` the sum of the jumps inside it, and
    `lowest` the score at its left end.
    """
    start = 0.0
    for k in range(used):
        nodes[k].factor = 0.0
    for t in range(len(cuts)):
        if cuts[t] < 0:
            start += signs[t] * steps[t]
        else:
            start -= signs[t] * steps[t]
            nodes[cuts[t]].factor += 2 * signs[t] * steps[t]
    for k in range(used - 1, -1, -1):
        left = nodes[k].child
        nodes[k].highest = nodes[k].factor + nodes[left].highest + nodes[left + 1].highest if left > 0 else 0.0
    nodes[0].lowest = start
    top = -np.inf
    for k in range(used):
        left = nodes[k].child
        score = nodes[k].lowest
        if left > 0:
            nodes[left].lowest = score
            nodes[left + 1].lowest = score + nodes[left].highest + nodes[k].factor
        else:
            top = max(top, -score if cells[k, POSITIVE] else top, score if cells[k, NEGATIVE] else top)
    for k in range(used - 1, -1, -1):
        left = nodes[k].child
        if left > 0:
            _join(nodes[k], nodes[left], nodes[left + 1])
            nodes[k].factor = 1.0
        else:
            plus = math.exp(min(max(-nodes[k].lowest - top, FLOOR), 0.0))
            minus = math.exp(min(max(nodes[k].lowest - top, FLOOR), 0.0))
            _weigh(nodes[k], plus * cells[k, POSITIVE], minus * cells[k, NEGATIVE])


@finite_kernel
def _meet(frame: Any, node: Any, offset: float) -> None:
    frame.plus, frame.minus, frame.highest, frame.lowest = _present(node)
    frame.offset = offset
    frame.hope = max(offset + frame.highest, -offset - frame.lowest)


@finite_kernel
def _leave(frame: Any, node: Any, left: Any, right: Any) -> None:
    """Renew a node and its frame from its children's frames."""
    frame.plus = node.plus = left.plus + right.plus
    frame.minus = node.minus = left.minus + right.minus
    frame.highest = node.highest = max(left.highest, left.plus - left.minus + right.highest)
    frame.lowest = node.lowest = min(left.lowest, left.plus - left.minus + right.lowest)


@finite_kernel
def _largest(
    split: Splitter, key: np.uint64, distribution: Floats, nodes: Nodes, cells: Floats, used: int, frames: Nodes
) -> tuple[float, int]:
    """The largest |prefix − total/2| over all cuts, which is half the best edge; and the number of nodes.

    It searches in depth, the more hopeful child first. The root has frame 1, and each level below it the next two.
    """
    plus, minus, _, _ = _present(nodes[0])
    best = abs(plus - minus) / 2
    at = _ONE
    frames[at].node = 0
    frames[at].offset = (minus - plus) / 2
    while used + 2 <= len(nodes):
        frame, second = frames[at], at | _ONE
        frame.hope = -np.inf
        frames[second].entered = at
        node = nodes[frame.node]
        if node.child == _MIXED:
            used = _grow(split, key, distribution, nodes, cells, int(np.int64(frame.node)), used)
        if node.child != _WHOLE:
            left, right = frames[second + _ONE], frames[second + _ONE + _ONE]
            left.node, right.node = node.child, node.child + 1
            for child in (left.node, right.node):
                prefetch(np.int64(nodes.ctypes.data) + _NODE_SIZE * nodes[child].child, 2 * _NODE_SIZE)
            _hand_down(node, nodes[left.node], nodes[right.node])
            _meet(left, nodes[left.node], frame.offset)
            _meet(right, nodes[right.node], frame.offset + (left.plus - left.minus))
            best = max(best, abs(right.offset))
            at = second + _ONE + np.uint64(left.hope < right.hope)
        else:
            at ^= _ONE
        while at > _ONE and frames[at].hope <= best:
            second = at | _ONE
            at = frames[second - _ONE - _ONE].entered
            _leave(frames[at], nodes[frames[at].node], frames[second - _ONE], frames[second])
            at ^= _ONE
        if at <= _ONE:
            break
    return best, used


@kernel
def _outermost(
    split: Splitter, key: np.uint64, distribution: Floats, nodes: Nodes, cells: Floats, used: int, k: int, side: int
) -> tuple[int, int]:
    """The leftmost (side 0) or rightmost (side 1) whole leaf below node k, and the number of nodes."""
    while nodes[k].child != _WHOLE and used + 2 <= len(nodes):
        if nodes[k].child == _MIXED:
            used = _grow(split, key, distribution, nodes, cells, k, used)
        else:
            k = nodes[k].child + side
    return k, used


@kernel
def _first(
    split: Splitter,
    key: np.uint64,
    distribution: Floats,
    nodes: Nodes,
    cells: Floats,
    used: int,
    bar: float,
    path: Ints,
    offsets: Floats,
) -> tuple[int, float, int, int, int]:
    """The lowest cut between two runs at which |prefix − total/2| reaches `bar`.

    That is its depth, with the nodes down to it in `path`; the value; the leaves beside it; and the number of nodes.
    """
    plus, minus, _, _ = _present(nodes[0])
    offset = (minus - plus) / 2
    k = depth = 0
    while used + 2 <= len(nodes):
        plus, minus, highest, lowest = _present(nodes[k])
        hopeful = max(offset + highest, -offset - lowest) >= bar
        if hopeful and nodes[k].child == _MIXED:
            used = _grow(split, key, distribution, nodes, cells, k, used)
        left = nodes[k].child
        if hopeful and left > 0:
            _hand_down(nodes[k], nodes[left], nodes[left + 1])
            path[depth] = k
            offsets[depth] = offset
            depth += 1
            k = left
            continue
        # Climb to the cut that follows this node.
        while depth > 0 and k != nodes[path[depth - 1]].child:
            depth -= 1
            k = path[depth]
            _join(nodes[k], nodes[nodes[k].child], nodes[nodes[k].child + 1])
        if depth == 0:
            raise ArithmeticError("the best cut was lost to rounding")
        plus, minus, _, _ = _present(nodes[k])
        offset = offsets[depth - 1] + (plus - minus)
        if abs(offset) >= bar:
            below, used = _outermost(split, key, distribution, nodes, cells, used, k, 1)
            above, used = _outermost(split, key, distribution, nodes, cells, used, k + 1, 0)
            positive = cells[below, POSITIVE] + cells[above, POSITIVE]
            if positive * (cells[below, NEGATIVE] + cells[above, NEGATIVE]) > 0:
                return depth, offset, below, above, used
        k += 1
    return 0, 0.0, 0, 0, used


@kernel
def _sides(nodes: Nodes, path: Ints, depth: int, sign: float) -> tuple[float, float]:
    """The weight that a stump gets right and wrong, each a sum of positive terms. It gives `sign` on the right."""
    plus, minus, _, _ = _present(nodes[0])
    if depth:
        plus = minus = 0.0
    for level in range(depth):
        left = nodes[path[level]].child
        for k in range(left, left + 2):
            if level == depth - 1 or k != path[level + 1]:
                own_plus, own_minus, _, _ = _present(nodes[k])
                plus += own_minus if k == left else own_plus
                minus += own_plus if k == left else own_minus
    return (plus, minus) if sign > 0 else (minus, plus)


@kernel
def _step(nodes: Nodes, path: Ints, depth: int, shift: float) -> None:
    """Add `shift` to the score right of the cut at the end of `path`, and subtract it on the left."""
    on_left = math.exp(shift)
    on_right = math.exp(-shift)
    if depth == 0:
        nodes[0].factor *= on_right
    for level in range(depth - 1, -1, -1):
        left = nodes[path[level]].child
        for k in range(left, left + 2):
            if level == depth - 1 or k != path[level + 1]:
                nodes[k].factor *= on_left if k == left else on_right
        _join(nodes[path[level]], nodes[left], nodes[left + 1])


@kernel
def _rounds(
    split: Splitter,
    key: np.uint64,
    distribution: Floats,
    nodes: Nodes,
    cells: Floats,
    rounds: int,
    shrinkage: float,
    cap: float,
) -> tuple[Ints, Floats, Floats, Floats, int]:
    """Each round's border (the node whose cut it takes, or −1, and the two leaves), sign, step and error."""
    borders = np.empty((rounds, 3), np.int64)
    signs = np.empty(rounds)
    steps = np.empty(rounds)
    errors = np.empty(rounds)
    path = np.empty(DEPTH, np.int64)
    offsets = np.empty(DEPTH)
    frames = np.empty(2 * DEPTH + 2, FRAME)
    nodes[0].child = _MIXED if cells[0, POSITIVE] * cells[0, NEGATIVE] > 0 else _WHOLE
    used = 1
    drift = np.inf
    t = rebuilt = 0
    stop = _DONE
    while t < rounds and stop == _DONE:
        if drift > DRIFT or t - rebuilt > max(PERIOD, (used + t) // 16):
            _rebuild(nodes, cells, used, borders[:t, 0], signs, steps)
            drift = 0.0
            rebuilt = t
        best, used = _largest(split, key, distribution, nodes, cells, used, frames)
        plus, minus, _, _ = _present(nodes[0])
        bar = best - TIE * (plus + minus) / 2
        offset = (minus - plus) / 2
        depth = below = above = 0
        if abs(offset) < bar:
            depth, offset, below, above, used = _first(split, key, distribution, nodes, cells, used, bar, path, offsets)
        if used + 2 > len(nodes):
            stop = _FULL
            break
        edge = 2 * abs(offset) / (plus + minus)
        if edge <= TIE:
            stop = _NO_EDGE
            break
        sign = -math.copysign(1.0, offset)
        error = (1 - edge) / 2
        if edge < 0.999:
            step = math.atanh(edge)
        else:
            right, wrong = _sides(nodes, path, depth, sign)
            error = wrong / (right + wrong)
            step = (math.log(right) - math.log(wrong)) / 2
        step = shrinkage * min(step, cap)
        if step == np.inf:  # a stump without error wins the first round, where every score is 0
            step = 1.0
            stop = _SEPARATED
        borders[t, 0] = path[depth - 1] if depth else -1
        borders[t, 1] = below
        borders[t, 2] = above
        signs[t] = sign
        steps[t] = step
        errors[t] = error
        _step(nodes, path, depth, sign * step)
        drift += step
        t += 1
    return borders[:t], signs[:t], steps[:t], errors[:t], stop
