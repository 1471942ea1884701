"""Samples drawn as counts: exactly i.i.d. samples of size n, at a cost far below n."""

from simulate.counts.finite import Tally, draw_tally
from simulate.counts.line import LineSample

__all__ = ["LineSample", "Tally", "draw_tally"]
