"""Simpler numbers for a draft. Each function of one number gives its roundings, the simplest first."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

Draft: TypeAlias = dict[str, Any]


Roundings: TypeAlias = Callable[[Any], Sequence[Any]]
"""From a number to simpler ones, the simplest first."""


def simpler_than(value: Any, roundings: Roundings) -> Iterator[Any]:
    for rounded in roundings(value):
        if rounded == value:
            return
        yield rounded


def with_one_rounded(draft: Draft, name: str, roundings: Roundings) -> Iterator[Draft]:
    """First with all of its numbers at their simplest, then with each alone a little simpler."""
    values = np.array(draft[name], object)
    plainest = np.frompyfunc(lambda value: roundings(value)[0], 1, 1)(values)
    if (plainest != values).sum() > 1:
        yield draft | {name: plainest.tolist()}
    for place, value in np.ndenumerate(values):
        for rounded in simpler_than(value, roundings):
            changed = values.copy()
            changed[place] = rounded
            yield draft | {name: changed.tolist()}


def _nearest(value: float, choices: Sequence[float]) -> float:
    return min(choices, key=lambda choice: abs(math.log(choice / value)))


def plain_etas(eta: float) -> list[float]:
    return [0.9 if eta > 0.5 else 0.1, min(max(round(eta, 1), 0.1), 0.9), round(round(20 * eta) / 20, 2)]


def plain_masses(mass: int) -> list[float]:
    return [1, _nearest(mass, (1, 2, 5, 10)), _nearest(mass, (1, 2, 3, 4, 5, 10, 15, 20))]


def plain_odds(odds: float) -> list[float]:
    return [1.0, _nearest(odds, (0.1, 0.5, 1.0, 2.0, 10.0)), float(f"{odds:.1g}")]


def plain_coordinates(x: int) -> list[int]:
    sign = 1 if x > 0 else -1
    return [sign, sign * int(_nearest(abs(x), (1, 2, 5, 10, 20, 50, 100))), int(float(f"{x:.1g}"))]
