"""Searches for a distribution on which a method fails, or does worst.

A `Space` is a family of distributions, whose members are written as lists of numbers. An `Objective` says how badly a
method does on one of them: its limit for `find_counterexample`, or its mean excess risk at one n for `find_worst`. A
search runs differential evolution in stored jobs, simplifies its best finds, and confirms one by an ordinary study on
fresh samples.
"""

from simulate.adversary.families import Family
from simulate.adversary.grids import Atoms, Patches
from simulate.adversary.refute import Refutation, find_counterexample
from simulate.adversary.worst import Worst, find_worst

__all__ = ["Atoms", "Family", "Patches", "Refutation", "Worst", "find_counterexample", "find_worst"]
