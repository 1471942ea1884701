"""The record of a boosting fit. Every stopping time is a prefix of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.score import Score, resolution_of, resolved
from simulate.learners.base import Hypotheses
from simulate.methods.base import Notes

SEPARATED = "one base function makes no error"
NO_EDGE = "no base function has an edge"


@dataclass(frozen=True, eq=False)
class BoostingPath:
    """h_t, a_t and ε_t for each round, and why the fit ended early, if it did."""

    hypotheses: Hypotheses
    steps: Floats
    errors: Floats
    stopped: str = ""

    def score(self, t: int | None = None) -> Score:
        """f_t. After an early stop it is the last f."""
        return self.hypotheses.combine(self.steps[:t])

    def first(self, t: int) -> "BoostingPath":
        """The path that a fit of t rounds would have given."""
        return BoostingPath(self.hypotheses, self.steps[:t], self.errors[:t], str(self.notes(t)["stopped"]))

    def notes(self, t: int | None = None) -> Notes:
        # A stop is reported only if a fit of exactly t rounds would have met it.
        met = t is None or t >= len(self.steps) + (self.stopped == NO_EDGE)
        return {"rounds_done": len(self.steps[:t]), "stopped": self.stopped if met else ""}

    def staged(self, X: Floats) -> Iterator[Floats]:
        """f_1, f_2, … at the rows of X."""
        scores = np.zeros(())
        for k, resolution in enumerate(resolution_of(np.ones(1)) * np.cumsum(np.abs(self.steps))):
            scores = scores + self.steps[k] * self.hypotheses[k](X)
            yield resolved(scores, resolution)

    def margins(self, X: Floats, y: Floats, t: int | None = None) -> Floats:
        """y·f_t(x) / Σ|a_s|, which lies in [−1, 1] for ±1-valued base functions."""
        return y * self.score(t)(X) / (float(np.abs(self.steps[:t]).sum()) or 1.0)
