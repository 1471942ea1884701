"""What is fitted: points, counts, or weighted points that stand for P itself."""

from collections.abc import Callable
from enum import StrEnum

from simulate.samples.base import Sample
from simulate.samples.counts import counts_of
from simulate.samples.parts import Parts
from simulate.samples.points import Points


class Sampling(StrEnum):
    """The names of the kinds of sample that a sweep can ask for."""

    POINTS = "points"
    COUNTS = "counts"


SAMPLES: dict[str, Callable[[Parts, int], Sample]] = {Sampling.POINTS: Points, Sampling.COUNTS: counts_of}
