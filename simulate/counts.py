"""The argument of `Boost.fit_line`, and what `Trial.tally` returns."""

from simulate.samples.counts import LineSample
from simulate.samples.tally import Tally, draw_tally

__all__ = ["LineSample", "Tally", "draw_tally"]
