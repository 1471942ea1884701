"""Sums of linear splines, one for each coordinate, which stand in for all additive functions.

A spline follows a smooth function closely, but crosses a jump on a ramp as wide as its pieces. So the pieces that
hold a jump are halved several times, and what is left of the ramp is put in doubt.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from simulate.core.arrays import Floats, Ints
from simulate.theory.newton import Functions

FEWEST_POINTS = 30
"""A piece with fewer would follow the points, and not their distribution."""
VISIBLE_JUMP = 0.05
"""The least jump in a score that more knots are spent on."""


@dataclass(frozen=True, eq=False)
class Splines:
    """The knots of each coordinate. A spline stays level beyond its outer knots."""

    knots: list[Floats]

    @classmethod
    def over(cls, X: Floats, pieces: Ints) -> "Splines":
        """Quantiles that crowd toward the ends, so that the knots of a bell-shaped distribution are nearly even."""
        tail = FEWEST_POINTS / len(X)
        levels = (np.clip((1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2, tail, 1 - tail) for count in pieces)
        return cls([np.unique(np.quantile(x, own, method="nearest")) for x, own in zip(X.T, levels, strict=True)])

    @property
    def _starts(self) -> list[int]:
        """Where each coordinate's coefficients begin, and where the last one's end."""
        return [0, *np.cumsum([max(len(own), 2) for own in self.knots]).tolist()]

    @property
    def size(self) -> int:
        return self._starts[-1]

    def at(self, X: Floats) -> Functions:
        """The hat functions at these points."""
        shape = len(X), 2 * len(self.knots)
        columns, values = np.empty(shape, np.int64), np.empty(shape)
        for j, (own, start) in enumerate(zip(self.knots, self._starts, strict=False)):
            position = np.interp(X[:, j], own, np.arange(len(own)))
            left = np.clip(position.astype(np.int64), 0, max(len(own) - 2, 0))
            columns[:, 2 * j], columns[:, 2 * j + 1] = start + left, start + left + 1
            values[:, 2 * j], values[:, 2 * j + 1] = left + 1 - position, position - left
        return Functions(columns, values, self.size)

    def _jumps(self, coefficients: Floats) -> list[Floats]:
        """How far each piece rises beyond what the slopes around it explain. It is zero where slopes are monotone."""
        found = []
        for own, start in zip(self.knots, self._starts, strict=False):
            widths = np.diff(own)
            slopes = np.diff(coefficients[start : start + len(own)]) / widths
            found.append(np.abs(slopes - median_filter(slopes, 7, mode="nearest")) * widths)
        return found

    def halved_at_jumps(self, coefficients: Floats, X: Floats) -> "Splines":
        """The same splines with a knot in the middle of each piece that holds a jump, and enough of the points X."""
        knots = []
        for own, jumps, column in zip(self.knots, self._jumps(coefficients), X.T, strict=True):
            halves = np.insert(own, np.arange(1, len(own)), (own[:-1] + own[1:]) / 2)
            fewest = np.histogram(column, halves)[0].reshape(-1, 2).min(axis=1)
            knots.append(np.union1d(own, halves[1::2][(jumps > VISIBLE_JUMP) & (fewest >= 4 * FEWEST_POINTS)]))
        return Splines(knots)

    def doubt_at_jumps(self, coefficients: Floats, X: Floats) -> Floats:
        """At each point, the largest jump of any piece that holds it."""
        doubt = np.zeros(len(X))
        for own, jumps, column in zip(self.knots, self._jumps(coefficients), X.T, strict=True):
            visible = np.where(jumps > VISIBLE_JUMP, jumps, 0)
            doubt = np.maximum(doubt, np.r_[0, visible, 0][np.searchsorted(own, column)])
        return doubt
