"""Greedy best-first decision trees."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, dense
from simulate.core.errors import InputError, require
from simulate.core.score import Score
from simulate.learners.base import Facts, Regression, Search
from simulate.learners.block_growth import BlockGrower
from simulate.learners.forest import Forest, TreeLearner
from simulate.learners.growth import Criterion, Grower
from simulate.learners.presort import Presorted, midpoint


@checks_types
@dataclass(frozen=True)
class Tree(TreeLearner):
    """A tree grown by always making the split that most lowers the weighted Gini impurity, or error.

    Ties go to the lowest feature, then to the lowest threshold, and a tied leaf says −1.

    Parameters
    ----------
    max_leaves : d+1 if neither limit is given; "all" grows the tree until every leaf is pure.
    max_depth : the most splits on the way to a leaf.
    criterion : "gini" or "error".
    """

    max_leaves: int | Literal["all"] | None = None
    max_depth: int | None = None
    criterion: Literal["gini", "error"] = "gini"
    revision = 1  # rounding breaks no tie, between leaves or within one

    def __post_init__(self) -> None:
        leaves, depth = self.max_leaves, self.max_depth
        valid = leaves in (None, "all") or (isinstance(leaves, int | np.integer) and leaves >= 2)
        require(valid, "max_leaves", "a whole number from 2, or all", leaves)
        require(depth is None or depth >= 1, "max_depth", "at least 1", depth)
        require(self.criterion in ("gini", "error"), "criterion", "gini or error", self.criterion)

    def limits(self, d: int) -> tuple[float, float]:
        """The most leaves and the greatest depth in dimension d."""
        depth = self.max_depth or np.inf
        if self.max_leaves is None and self.max_depth is None:
            return d + 1, depth
        if self.max_leaves is None or self.max_leaves == "all":
            leaves = np.inf
        else:
            leaves = self.max_leaves
        return min(leaves, 2.0 ** min(depth, 1000) if self.max_depth else np.inf), depth

    def facts(self, d: int) -> Facts:
        leaves, depth = self.limits(d)
        return Facts(
            exact=leaves == 2 and self.criterion == "error",
            binary=True,
            finite_vc=leaves < np.inf,
            universal=leaves > d and depth >= d,
            additive=leaves == 2,
            counts=True,
            has_stumps=True,
        )

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        grow = self._prepared(X, Criterion[self.criterion.upper()])
        return lambda signed: grow(signed, np.abs(signed))

    def prepare_regression(self, X: Floats, rng: np.random.Generator) -> Regression:
        if self.criterion != "gini":
            raise InputError("learner.criterion: a least-squares tree splits on its own criterion. Leave it out")
        grow = self._prepared(X, Criterion.SQUARES)

        def regress(target: Floats, weights: Floats) -> Score:
            shares = weights / weights.sum()
            return grow(target * shares, shares)

        return regress

    def _prepared(self, X: Floats, criterion: Criterion) -> Regression:
        leaves, depth = (int(min(limit, len(X))) for limit in self.limits(X.shape[1]))
        grower = (BlockGrower if BlockGrower.suits(len(X), leaves) else Grower)(Presorted.of(X))

        def grow(signed: Floats, weights: Floats) -> Forest:
            feature, gap, child, value, scores = grower(dense(signed), dense(weights), leaves, depth, criterion)
            return Forest.tree(feature, midpoint(gap[:, 0], gap[:, 1]), child, value).grown_on(X, scores)

        return grow

    def nominal_seconds(self, n: int, d: int) -> float:
        leaves = min(self.limits(d)[0], n + 1)
        return 5e-5 + (1.5e-9 if BlockGrower.suits(n, leaves) else 4e-9) * n * d * float(np.log2(leaves))
