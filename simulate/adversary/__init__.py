"""Searching over distributions: for one on which a method fails, and for the one on which it does worst."""

from simulate.adversary.families import Family
from simulate.adversary.grids import Atoms, Patches
from simulate.adversary.refute import Refutation, find_counterexample
from simulate.adversary.worst import Worst, find_worst

__all__ = ["Atoms", "Family", "Patches", "Refutation", "Worst", "find_counterexample", "find_worst"]
