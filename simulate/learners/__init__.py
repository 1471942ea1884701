"""Base classes F, and the search of each for the function that best fits signed weights."""

from simulate.learners.base import Facts, Learner
from simulate.learners.columns import Columns
from simulate.learners.exact_tree import ExactTree
from simulate.learners.external import SklearnLearner
from simulate.learners.half_space import HalfSpace
from simulate.learners.stump import RealStump, Stump
from simulate.learners.tree import Tree

__all__ = ["Columns", "ExactTree", "Facts", "HalfSpace", "Learner", "RealStump", "SklearnLearner", "Stump", "Tree"]
