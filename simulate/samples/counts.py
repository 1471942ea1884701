"""Samples drawn as counts: exactly i.i.d. samples of size n, at a cost far below n."""

import math
from typing import ClassVar, cast

import numpy as np

from simulate.core.errors import InputError
from simulate.core.score import AxisAligned, Score
from simulate.core.trust import vouches
from simulate.distributions import Distribution
from simulate.methods import Boost
from simulate.methods.base import Stops
from simulate.methods.loop import LineSearch
from simulate.methods.path import BoostingPath
from simulate.samples.base import Caps, Sample
from simulate.samples.cells import WHOLE_LINE, LineCells, compiled_distribution
from simulate.samples.counted import NODE_BYTES, boost_counts, expected_nodes, first_capacity
from simulate.samples.coupled import first_counts
from simulate.samples.parts import Parts
from simulate.samples.pieces import Pieces
from simulate.samples.tally import Tally, draw_tally


class Counts(Sample):
    name = "counts"
    setting = "large_n"
    largest: ClassVar[int]

    def _untrusted(self, *masses: str) -> str:
        """Why the distribution's masses, given by any of these members, or the method's word cannot be relied on."""
        if not (self.distribution.samples_by_eta and any(vouches(self.distribution, member) for member in masses)):
            return f"{type(self.distribution).__name__} changes its base class without giving masses of its own"
        if not vouches(self.parts.method, "counts_obstacle"):
            return f"{type(self.parts.method).__name__} is not known to depend on the sample through its counts alone"
        return ""

    def excuse(self, rounds: int, caps: Caps) -> str:
        if obstacle := self.obstacle():
            return f"counts cannot be used: {obstacle}"
        if self.nominal_seconds(rounds) > (caps.max_large_seconds or math.inf):
            return "the estimated time of a fit exceeds sweep.max_large_seconds"
        return ""

    def caps_for(self, rounds: int) -> dict[str, float]:
        return {"max_large_seconds": math.ceil(self.nominal_seconds(rounds))}


class SupportCounts(Counts):
    """How often each point of a finite support is drawn with each label."""

    largest = 10**15

    @property
    def _atoms(self) -> int:
        assert self.distribution.support is not None
        return len(self.distribution.support[1])

    @property
    def rows(self) -> int:
        return min(self.n, self.distribution.n_classes * self._atoms)

    def draw(self, distribution: Distribution, rng: np.random.Generator) -> Tally:
        return draw_tally(distribution, self.n, rng)

    def draw_coupled(self, distribution: Distribution, seed: int, replicate: int) -> Tally:
        return first_counts(distribution, self.n, seed, replicate)

    def obstacle(self) -> str:
        method, learner = self.parts.method, self.parts.fitting[0]
        return self._untrusted("support") or method.counts_obstacle(learner, self.distribution.d, on_line=False)

    def nominal_seconds(self, rounds: int) -> float:
        return 2e-7 * self._atoms + super().nominal_seconds(rounds)

    def memory(self, rounds: int) -> float:
        return 100.0 * self._atoms + super().memory(rounds)


class LineSample(LineCells):
    """The cells of a sample on the line, with the two ways to boost stumps on them."""

    def adaboost(self, rounds: int, rule: LineSearch) -> BoostingPath:
        return boost_counts(self, rounds, rule)

    def pieces(self, rounds: int) -> Pieces:
        return Pieces(self, first_capacity(self.n, rounds))


class LineCounts(Counts):
    """The counts in cells of the line, which are halved only where a stump might cut."""

    largest = 10**11
    """Beyond it one point weighs too little for the tie tolerance, and the tree would not fit in memory."""

    @property
    def rows(self) -> int:
        return 1

    @property
    def _booster(self) -> Boost:
        if not isinstance(self.parts.method, Boost):
            raise InputError("method: in one dimension only boosting takes counts")
        return self.parts.method

    def draw(self, distribution: Distribution, rng: np.random.Generator) -> LineSample:
        return LineSample(distribution, self.n, rng)

    def fit(self, data: LineSample, rounds: int, rng: np.random.Generator, stops: Stops = None) -> BoostingPath:
        return self._booster.fit_line(data, self.parts.fitting[1], rounds)

    def tally(self, data: LineSample, score: Score) -> Tally:
        return data.tally(cast(AxisAligned, score).cuts(0))

    def obstacle(self) -> str:
        if self.distribution.d > 1 or self.distribution.box_masses(WHOLE_LINE) is None:
            return "the distribution has neither a finite support nor one dimension and box masses"
        if self.coupled:
            return "coupled samples can be counted only on a finite support"
        method, learner = self.parts.method, self.parts.fitting[0]
        return self._untrusted("products", "box_masses") or method.counts_obstacle(learner, 1, on_line=True)

    def check(self) -> None:
        if self.n > self.largest:
            raise InputError(f"sweep.large_n: n must be at most {self.largest:.0e} in one dimension, not {self.n}")
        super().check()

    def nominal_seconds(self, rounds: int) -> float:
        each_node = 1e-4 if compiled_distribution(self.distribution) is None else 3e-7
        drawing = each_node * (expected_nodes(self.n, rounds) + 300 * math.sqrt(rounds))
        return drawing + self._booster.line_seconds(self.n, rounds, self.parts.fitting[1])

    def memory(self, rounds: int) -> float:
        return 1.25 * NODE_BYTES * expected_nodes(self.n, rounds) + self.parts.method.memory(0, 1, rounds)


def counts_of(parts: Parts, n: int, *, coupled: bool = False) -> Counts:
    """The kind of counts that suits the distribution."""
    on_line = LineCounts(parts, n, coupled=coupled)
    if on_line.distribution.support is None:
        return on_line
    return SupportCounts(parts, n, coupled=coupled)
