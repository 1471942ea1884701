"""Fully corrective column generation, for the φ-risk over an ℓ1 ball or with an ℓ1 penalty.

F is closed under negation, so f = Σ a_k h_k with a ≥ 0 and ‖f‖₁ = Σ a_k. Each iteration asks the learner for
the h best aligned with the negative gradient, which also gives the certificate, and then takes a Newton step
in all the coefficients.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.core.score import Score
from simulate.losses import Loss
from simulate.methods.base import Problem

MANY_COLUMNS = 50
"""With fewer, NNLS is not worth avoiding."""


@dataclass(frozen=True, eq=False)
class Solution:
    """`certificate` is the duality gap over a ball, and the largest KKT residual with a penalty."""

    score: Score
    l1_norm: float
    objective: float
    certificate: float


def nearest_in_hull(points: Floats) -> Floats:
    """The convex weights of the point nearest the origin in the hull of the columns, by one NNLS."""
    from scipy.optimize import nnls

    scaled = points / max(float(np.abs(points).max()), 1e-300)
    target = np.r_[np.zeros(len(points)), 1.0]
    weights = nnls(np.vstack([scaled, np.ones(points.shape[1])]), target, maxiter=50 * points.shape[1])[0]
    return floats(weights / weights.sum())


def solve(problem: Problem, radius: float, penalty: float, tolerance: float, iterations: int) -> Solution:
    """Minimise R̂_φ(f) + penalty·‖f‖₁ subject to ‖f‖₁ ≤ radius; only one of the two may bind."""
    X, y, loss = problem.X, problem.y, problem.loss
    search = problem.search()
    # Points that no chosen h tells apart share a row of `margins`, which holds y·h for each h.
    group: Ints = np.zeros(len(y), np.int64)
    margins, a = np.zeros((1, 0)), np.zeros(0)
    chosen: list[Score] = []
    for iteration in range(iterations + 1):
        weights = -problem.mass * loss.derivative(margins @ a)[group]
        total = np.abs(weights).sum()
        h = search(y * weights / (total or 1.0))
        direction = y * h(X)
        best, pulls = max(float(weights @ direction), 0.0), np.bincount(group, weights) @ margins
        best = max(best, np.abs(pulls).max(initial=0))  # a greedy learner can miss one that it found before
        if radius < math.inf:
            certificate = max(radius * best - float(pulls @ a), 0.0)
        else:
            certificate = max(best - penalty, float(np.abs(pulls - penalty).max(initial=0)))
        if certificate <= tolerance or iteration == iterations:
            break
        if weights @ direction > pulls.max(initial=0) * (1 + 1e-12):
            group, margins = _refine(group, margins, direction)
            chosen, a = [*chosen, h], np.r_[a, 0.0]
        improved = _newton(loss, margins, floats(np.bincount(group, problem.mass)), a, radius, penalty)
        stalled, used = np.array_equal(improved, a), improved > 0
        chosen = list(itertools.compress(chosen, used))
        margins, a = margins[:, used], improved[used]
        if stalled:
            break
    objective = float(problem.mass @ loss(margins @ a)[group] + penalty * a.sum())
    return Solution(problem.learner.collect(chosen).combine(a), float(a.sum()), objective, certificate)


def _refine(group: Ints, margins: Floats, direction: Floats) -> tuple[Ints, Floats]:
    """Split the groups by the values of a new column, and append it."""
    if (np.abs(direction) == 1).all():
        code = 2 * group + (direction > 0)
        refined = (np.cumsum(np.bincount(code) > 0) - 1)[code]
    else:
        refined = np.arange(len(group))
    member = np.empty(refined.max() + 1, np.int64)
    member[refined] = np.arange(len(group))
    return refined, np.column_stack([margins[group[member]], direction[member]])


def _newton(loss: Loss, margins: Floats, mass: Floats, a: Floats, radius: float, penalty: float) -> Floats:
    """Minimise the objective's quadratic model over the feasible set, and backtrack until the objective falls."""
    from scipy.linalg import cholesky, solve_triangular

    def objective(coefficients: Floats) -> float:
        return float(mass @ loss(margins @ coefficients) + penalty * coefficients.sum())

    if not len(a):
        return a
    margin = margins @ a
    gradient = (mass * loss.derivative(margin)) @ margins + penalty
    rooted = margins * np.sqrt(mass * np.maximum(loss.second_derivative(margin), 0))[:, None]
    hessian = rooted.T @ rooted
    # Columns can be dependent, and φ can be straight; the ridge only shortens the step.
    ridge = 1e-8 * np.trace(hessian) / len(a) + 1e-6 * np.abs(gradient).max() + 1e-300
    root = cholesky(hessian + ridge * np.eye(len(a)), check_finite=False)
    target = root @ a - solve_triangular(root, gradient, trans="T", check_finite=False)
    proposal = _nearest_feasible(root, target, radius)
    move, start = proposal - a, objective(a)
    for share in 0.5 ** np.arange(40):
        if objective(a + share * move) <= start + 1e-4 * share * (gradient @ move) + 4e-16 * start:
            return proposal if share == 1 else floats(a + share * move)
    return a


def _nearest_feasible(root: Floats, target: Floats, radius: float) -> Floats:
    """The a ≥ 0 with Σa ≤ radius that brings root·a nearest to the target. `root` is upper triangular."""
    from scipy.linalg import cho_solve, solve_triangular
    from scipy.optimize import nnls

    # NNLS cannot start from the last answer, and takes in the columns one by one. But mostly all of them stay.
    if len(target) > MANY_COLUMNS:
        a = floats(solve_triangular(root, target, check_finite=False))
        if a.sum() > radius:
            cheapest = cho_solve((root, False), np.ones(len(a)), check_finite=False)
            a -= cheapest * (a.sum() - radius) / cheapest.sum()
        if (a > 0).all():
            return a
    if radius < math.inf:  # the feasible set is the hull of the origin and of `radius` times each unit vector
        return radius * nearest_in_hull(np.column_stack([radius * root - target[:, None], -target]))[:-1]
    return floats(nnls(root, target, maxiter=50 * len(target))[0])
