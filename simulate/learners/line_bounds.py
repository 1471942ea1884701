"""Which points the line of largest edge can pass through, by branch and bound.

The lines y = slope·x + offset with |slope| ≤ 1, and then those with x and y exchanged, are divided into ever smaller
boxes. No line of a box has a larger edge than if every point that the box may cross were on its better side.
"""

import math
from typing import TypeAlias

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.compiled import inlined, kernel, summing_kernel
from simulate.learners.base import TIE

CLOSE = 16 * TIE
"""A point whose lines come this close to the best edge gets a valid bound."""
CLEARANCE = 1e-6
"""A line is trusted to part only points that are this far from it."""
DEPTH = 48
"""The most times that a box is halved."""
Box: TypeAlias = tuple[float, float, float, float]
"""The slope and the offset of its central line, and how far each may differ from those."""


@inlined
def _placed(box: Box, x: float, y: float, weight: float) -> tuple[float, float, bool]:
    """A point's height above the central line, its part in that line's edge, and whether the box may cross it."""
    slope, offset, tilt, shift = box
    height = y - slope * x - offset
    return height, weight * math.copysign(1.0, height), abs(height) <= abs(x) * tilt + shift + CLEARANCE


@summing_kernel
def _weigh(points: Floats, start: int, end: int, box: Box, settled: float) -> tuple[float, float]:
    """A bound on the edge of a box's lines, and an edge that its central line is sure to have.

    `settled` is its edge on the points outside start:end, none of which it crosses.
    """
    central, unsettled, near = settled, 0.0, 0.0
    xs, ys, weights = points[0][start:end], points[1][start:end], points[2][start:end]
    for k in range(len(xs)):
        height, part, is_crossed = _placed(box, xs[k], ys[k], weights[k])
        central, near = central + part, near + abs(part) * (abs(height) <= CLEARANCE)
        settled, unsettled = settled + part * (not is_crossed), unsettled + abs(part) * is_crossed
    return abs(settled) + unsettled, abs(central) - 2 * near


@kernel
def _keep_crossed(points: Floats, start: int, end: int, box: Box, settled: float) -> tuple[int, float]:
    """Copy the points that the box may cross to the columns from `end` on. Return where they end, and its edge on all
    others."""
    at = np.uint64(end)
    for k in range(np.uint64(start), np.uint64(end)):
        x, y, weight = points[0, k], points[1, k], points[2, k]
        points[0, at], points[1, at], points[2, at], points[3, at] = x, y, weight, points[3, k]
        _, part, is_crossed = _placed(box, x, y, weight)
        at, settled = at + np.uint64(is_crossed), settled + part * (not is_crossed)
    return int(np.int64(at)), settled


@kernel
def line_bounds(columns: Floats, signed: Floats, reached: float, budget: int) -> tuple[Floats, int]:
    """For each of some distinct points (2, n), a bound on the edge of the lines through it, or −1 if none of them is
    the best or beats the edge `reached`. Then what is left of a `budget` of visits to points, without which it gave up.
    """
    n, reach = len(signed), (np.abs(columns[0]) + np.abs(columns[1])).max()
    bounds, points = np.full(n, -1.0), np.empty((4, (DEPTH + 2) * n + 1))
    for axis in range(2):
        for i in range(n):
            points[0, i], points[1, i], points[2, i], points[3, i] = (
                columns[axis, i],
                columns[1 - axis, i],
                signed[i],
                i,
            )
        waiting = [(np.inf, (0.0, 0.0, 1.0, reach), 0, n, 0.0, 0)]
        while waiting and budget >= 0:
            bound, box, start, end, settled, depth = waiting.pop()
            if bound < reached - CLOSE:
                continue
            budget -= end - start + 64
            start, (end, settled) = end, _keep_crossed(points, start, end, box, settled)
            if end - start <= 2 or bound < abs(settled) + TIE / 4 or depth == DEPTH:
                for i in points[3, start:end]:
                    bounds[int(i)] = max(bounds[int(i)], bound + TIE / 8)
                continue
            slope, offset, tilt, shift = box
            turn, move = (tilt / 2, 0.0) if tilt > shift else (0.0, shift / 2)
            for sign in (-1, 1):
                half = slope + sign * turn, offset + sign * move, tilt - turn, shift - move
                bound, edge = _weigh(points, start, end, half, settled)
                reached = max(reached, edge)
                waiting.append((bound, half, start, end, settled, depth + 1))
            if waiting[-2][0] > waiting[-1][0]:  # the likelier half first
                waiting[-2], waiting[-1] = waiting[-1], waiting[-2]
    return np.where(bounds >= reached - CLOSE, bounds, -1.0), budget
