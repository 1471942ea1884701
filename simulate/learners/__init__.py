"""Base learners, also called weak learners: the classes of functions that a booster combines.

A `Learner` prepares a sample once, and then answers many searches on it. Each search takes a signed weight for every
point, and returns the function in the class that agrees best with them. Its `Facts` say whether that search is exact,
and what theory needs to know of the class. The searches themselves are numba kernels.
"""

from simulate.learners.base import Facts, Learner
from simulate.learners.columns import Columns
from simulate.learners.exact_tree import ExactTree
from simulate.learners.external import SklearnLearner
from simulate.learners.half_space import HalfSpace
from simulate.learners.stump import RealStump, Stump
from simulate.learners.tree import Tree

__all__ = ["Columns", "ExactTree", "Facts", "HalfSpace", "Learner", "RealStump", "SklearnLearner", "Stump", "Tree"]
