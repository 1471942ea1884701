"""What a method is fitted to: points, counts, or weighted points that stand for the distribution itself.

`Parts` holds the four components of a fit. A `Sample` is one kind of data for them at one n, and knows how to draw and
fit it, what that costs, and what stands in its way. `Points` is the ordinary kind. Counts give the same fits without
listing the points, which lets n reach 10⁹ on one dimension and more on a finite support. `coupled` nests
the samples of one replicate.
"""

from collections.abc import Callable
from enum import StrEnum

from simulate.samples.base import Sample
from simulate.samples.counts import counts_of
from simulate.samples.points import Points


class Sampling(StrEnum):
    """The names of the kinds of sample that a sweep can ask for."""

    POINTS = "points"
    COUNTS = "counts"


SAMPLES: dict[str, Callable[..., Sample]] = {Sampling.POINTS: Points, Sampling.COUNTS: counts_of}
