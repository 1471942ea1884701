"""The largest margins that any combination of base functions can reach on a sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, dense, floats
from simulate.core.errors import InputError, require
from simulate.core.score import Score
from simulate.learners import Columns, Learner, Stump
from simulate.learners.columns import ColumnSum
from simulate.learners.presort import Presorted, midpoint
from simulate.learners.stump import Splits
from simulate.methods.base import uniform
from simulate.methods.corrective import nearest_in_hull

MAX_N = 5000


@dataclass(frozen=True, eq=False)
class MaxMargin:
    """`score` reaches `margin`, and nothing exceeds `upper_bound` if the learner is exact.

    A sample that no combination separates has margin 0.

    Attributes
    ----------
    margin, upper_bound : the maximum margin lies between them.
    score : a function of X.
    """

    margin: float
    upper_bound: float
    score: Score


def _sample(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    X, y = dense(X), dense(y)
    require(X.ndim == 2 and X.size and np.isfinite(X).all(), "X", "a matrix of finite numbers", X)
    require(y.shape == (len(X),) and (np.abs(y) == 1).all(), "y", "one label ±1 for each row", y)
    require(len(y) <= MAX_N, "n", f"at most {MAX_N} for a maximum margin", len(y))
    return X, y


@checks_types
def max_l1_margin(X: ArrayLike, y: ArrayLike, learner: Learner | None = None, tolerance: float = 1e-7) -> MaxMargin:
    """max over a of min_i y_i Σ a_k h_k(x_i) / ‖a‖₁: boosting's margin, by linear programming.

    The dual asks for the weights under which the best edge is least. Its constraints, one for each h, are
    added only as the learner finds them violated, so F is never listed.

    Parameters
    ----------
    X, y, learner : the sample with labels ±1, and the base class; by default stumps.
    tolerance : between the margin and its upper bound.
    """
    from scipy.optimize import linprog

    X, y = _sample(X, y)
    learner, n = learner or Stump(), len(y)
    search = learner.prepare(X, np.random.default_rng(0))
    chosen: list[Score] = []
    rows, weights, value, a = np.empty((0, n)), uniform(n), -np.inf, np.empty(0)
    centre, upper = weights, np.inf
    while True:
        # Pricing between the programme's weights and the best so far keeps them from swinging.
        added = 0
        for share in (0.1, 0.2, 0.35, 0.5, 0.75, 1.0):
            trial = centre + share * (weights - centre)
            h = search(y * trial)
            row = y * h(X)
            if row @ trial < upper:
                centre, upper = trial, float(row @ trial)
            if row @ weights > value + tolerance / 2 and not (rows == row).all(axis=1).any():
                chosen, rows, added = [*chosen, h], np.vstack([rows, row]), added + 1
        if not added or upper - value <= tolerance:
            break
        solved = linprog(
            np.r_[np.zeros(n), 1.0],
            A_ub=np.column_stack([rows, -np.ones(len(rows))]),
            b_ub=np.zeros(len(rows)),
            A_eq=np.r_[np.ones(n), 0.0][None],
            b_eq=[1.0],
            bounds=[(0, None)] * n + [(None, None)],
            method="highs",
            options={"presolve": False},
        )
        if not solved.success:
            raise ArithmeticError(f"HiGHS did not solve the margin programme: {solved.message}")
        weights, value, a = np.maximum(solved.x[:n], 0), solved.fun, np.maximum(-solved.ineqlin.marginals, 0)
    a = a / a.sum()
    reached = max(float((a @ rows[: len(a)]).min()), 0.0)
    return MaxMargin(reached, max(upper, reached), learner.collect(chosen).combine(a))


@checks_types
def max_l2_margin(X: ArrayLike, y: ArrayLike, learner: Learner | None = None) -> MaxMargin:
    """max over a of min_i y_i a·h(x_i) / (‖a‖₂ max_i ‖h(x_i)‖₂): the hard-margin SVM's, without an offset.

    h(x) lists each base function once, up to sign: the columns, or one constant and every distinct stump.

    Parameters
    ----------
    X, y, learner : the sample with labels ±1, and stumps or columns.
    """
    X, y = _sample(X, y)
    learner = learner or Stump()
    if isinstance(learner, Columns):
        gram = X @ X.T
    elif isinstance(learner, Stump):
        sample = Presorted.of(X)
        gram = np.full((len(y), len(y)), 1.0 + sample.can_cut.sum())
        for column in sample.columns:  # two points disagree on just the stumps that cut between them
            rank = np.unique(column, return_inverse=True)[1]
            gram -= 2 * np.abs(rank[:, None] - rank)
    else:
        raise InputError(f"the ℓ2 margin needs base functions that can be listed, Stump or Columns, not {learner}")
    signed_gram, radius = gram * np.outer(y, y), np.sqrt(gram.diagonal().max()) or 1.0
    values, vectors = np.linalg.eigh(signed_gram)
    kept = values >= 1e-13 * values[-1]
    weights = nearest_in_hull((vectors[:, kept] * np.sqrt(values[kept])).T)
    length = float(np.sqrt(max(float(weights @ signed_gram @ weights), 0.0)))
    reached = 0.0
    if length > 1e-7 * radius:
        reached = max(float((signed_gram @ weights).min()) / length, 0.0)
    signed = weights * y / (length or 1.0)
    score: Score
    if isinstance(learner, Columns):
        score = ColumnSum(signed @ X)
    else:
        score = _all_stumps(sample, signed)
    return MaxMargin(reached / radius, length / radius, score)


def _all_stumps(sample: Presorted, signed: Floats) -> Score:
    """The sum of every stump, each weighted by its edge."""
    feature, position = np.nonzero(sample.can_cut)
    values = np.take_along_axis(sample.columns, sample.order, axis=1)
    thresholds = np.r_[-np.inf, midpoint(values[feature, position], values[feature, position + 1])]
    edges = signed.sum() - 2 * np.r_[0.0, np.cumsum(signed[sample.order], axis=1)[feature, position]]
    ones = np.ones(len(edges))
    return Splits(np.r_[0, feature], thresholds, -ones, ones).combine(floats(edges))
