"""Telling the scale of an undeclared score from its fits to samples and to their opposite labels.

A method that treats the two classes alike mirrors its score when the labels are swapped. A signed score then changes
sign, so the two fits sum to 0, and a probability p becomes 1 − p, so they sum to 1. Chance blurs that sum, but does not
move it to one side. A sum that lies to one side shows an offset, and nothing tells whether that is a threshold which
the user chose or the trace of labels coded as 0 and 1. Such a score has no plain reading.
"""

from dataclasses import dataclass

import numpy as np

from simulate.adapters.reading import Scale, are_probabilities
from simulate.core.arrays import Floats

ONE_SIDED = 0.9
"""A sum lies to one side of its centre if it does so at this share of the points."""
ROUNDING = 1e-3
"""A smaller difference, as a share of that between the two fits, is put down to a solver's tolerance."""


@dataclass(frozen=True, eq=False)
class Mirrored:
    """The values of the fits to the labels and to their opposites, at some points; and η at those points."""

    straight: Floats
    opposite: Floats
    eta: Floats

    @property
    def values(self) -> Floats:
        return np.concatenate([self.straight, self.opposite])

    @property
    def ignores_labels(self) -> bool:
        return np.array_equal(self.straight, self.opposite)

    @property
    def _size(self) -> float:
        return float(np.abs(self.straight - self.opposite).mean())

    def sums_exactly_to(self, centre: float) -> bool:
        return bool(np.abs(self.straight + self.opposite - centre).max() < ROUNDING * self._size)

    def has_offset(self, centre: float) -> bool:
        """Whether the sum lies to one side, by an amount that is large beside the score or beside its own spread."""
        rest = self.straight + self.opposite - centre
        if max((rest > 0).mean(), (rest < 0).mean()) < ONE_SIDED:
            return False
        return bool(abs(rest.mean()) > max(min(0.1 * self._size, 2 * rest.std()), ROUNDING * self._size))

    def scale(self) -> Scale | None:
        """None if it is not plain."""
        if np.isin(self.values, (0, 1)).all():  # flags, however unevenly they are given
            return Scale.PROBABILITY
        if np.isin(self.values, (-1, 0, 1)).all():
            return Scale.SIGNED
        if not are_probabilities(self.values):
            return Scale.SIGNED if self.ignores_labels or not self.has_offset(0) else None
        if self._is_clipped() or (self.has_offset(1) and not self.ignores_labels):
            return None
        return Scale.PROBABILITY

    def _is_clipped(self) -> bool:
        """Whether a score from 0 to 1 looks like max(f, 0), whose decisions make more sense when it is cut at 0."""
        if not (self.values == 0).any():
            return False
        if self.ignores_labels:
            at_zero, at_half = ((2 * self.eta - 1) @ (self.straight > cut) for cut in (0, 0.5))
            return bool(at_zero > at_half)
        return self._unmirrored(0) < self._unmirrored(0.5)

    def _unmirrored(self, cut: float) -> int:
        """At how many points the two fits lie on one side of a cut. The value 0 lies below each cut."""
        sides = [np.where(values == 0, -1, np.sign(values - cut)) for values in (self.straight, self.opposite)]
        return int((sides[0] * sides[1] > 0).sum())


def cut_between(low: float, high: float) -> float | None:
    """Halfway between a regressor's two labels, from its mean fits to a sample of each label alone; None if in doubt.

    A penalty may shrink both fits towards 0 by one factor.
    """
    span = high - low
    if not span > 0:
        return None
    if abs(low + high) < 0.2 * span:
        return 0.0
    if abs(low) < 0.15 * span and high < 1.15:
        return 0.5
    if max(abs(low - round(low)), abs(high - round(high))) < 0.15:
        return (round(low) + round(high)) / 2
    return None
