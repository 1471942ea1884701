"""An ordinary sample: n points with their labels."""

import math
from typing import Any

import numpy as np

from simulate.distributions import Distribution
from simulate.distributions.multiclass import TwoLabels
from simulate.distributions.noise import Flips
from simulate.samples.base import Caps, Sample
from simulate.samples.counts import counts_of
from simulate.samples.coupled import first_points
from simulate.samples.tally import Tally


class Points(Sample):
    name = "points"
    has_points = True

    @property
    def key(self) -> list[Any]:
        if isinstance(self.distribution, TwoLabels) and isinstance(self.distribution.base, Flips):
            return [self.n, "flipped as two columns"]  # a correction to how such labels are drawn
        return [self.n]

    def draw(self, distribution: Distribution, rng: np.random.Generator) -> Tally:
        return Tally(*distribution.sample(self.n, rng))

    def draw_coupled(self, distribution: Distribution, seed: int, replicate: int) -> Tally:
        return first_points(distribution, self.n, seed, replicate)

    def excuse(self, rounds: int, caps: Caps) -> str:
        if self.n * rounds > (caps.max_work or math.inf):
            return "n·t exceeds sweep.max_work"
        return ""

    def caps_for(self, rounds: int) -> dict[str, float]:
        return {"max_work": self.n * rounds}

    def advice(self) -> str:
        counts = counts_of(self.parts, self.n, coupled=self.coupled)
        if self.n > counts.largest or counts.obstacle():
            return ""
        return f". Counts would do here, in far less memory: move the large sizes to sweep.large_n=[{self.n}]"
