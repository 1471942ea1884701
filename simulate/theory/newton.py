"""The least φ-risk over the linear span of a few functions, by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats, weighted
from simulate.core.compiled import kernel
from simulate.losses import Loss


class Functions(NamedTuple):
    """The values of `size` functions at some points. Row i is zero but for values[i, k] in the column columns[i, k]."""

    columns: Ints
    values: Floats
    size: int

    @classmethod
    def full(cls, values: Floats) -> "Functions":
        return cls(np.tile(np.arange(values.shape[1]), (len(values), 1)), dense(values), values.shape[1])

    def as_matrix(self) -> Floats:
        matrix = np.zeros((len(self.values), self.size))
        np.put_along_axis(matrix, self.columns, self.values, axis=1)
        return matrix

    def scores(self, coefficients: Floats) -> Floats:
        return _scores(self.columns, self.values, coefficients)


class Minimum(NamedTuple):
    coefficients: Floats
    last_step: Floats
    """Newton's next step, which bounds the error where the method has converged."""
    gain: float
    """What that step was expected to take off the φ-risk."""


def minimise(
    basis: Functions, positive: Floats, negative: Floats, loss: Loss, start: Floats, tolerance: float, steps: int
) -> Minimum:
    """`positive` and `negative` are the masses of each label at each point.

    Where some direction separates pure points there is no minimum. The scores then grow along it by a constant each
    step, and have their final signs long before the gain falls under the tolerance.
    """

    def risk(f: Floats) -> float:
        with np.errstate(over="ignore"):
            return float((weighted(positive, loss(f)) + weighted(negative, loss(-f))).sum())

    coefficients = start
    f = basis.scores(coefficients)
    value = risk(f)
    for _ in range(steps):
        with np.errstate(over="ignore"):
            pulls = weighted(positive, loss.derivative(f)), weighted(negative, loss.derivative(-f))
            bend = weighted(positive, loss.second_derivative(f)) + weighted(negative, loss.second_derivative(-f))
        # Where φ is straight, its slope stands in for the curvature and keeps the step finite.
        bend = np.maximum(bend, 1e-3 * (np.abs(pulls[0]) + np.abs(pulls[1])))
        gradient, hessian = _normal_equations(basis.columns, basis.values, pulls[0] - pulls[1], bend, basis.size)
        scale = 1 / np.sqrt(hessian.diagonal() + 1e-300)
        # The functions need not be independent, and a slight ridge picks one of the equal solutions.
        balanced = hessian * scale * scale[:, None] + 1e-11 * np.eye(basis.size)
        step = -scale * np.linalg.solve(balanced, scale * gradient)
        gain = -float(gradient @ step) / 2
        if not gain > tolerance:
            break
        move, share = basis.scores(step), 1.0
        while share > 1e-6 and not (tried := risk(f + share * move)) <= value * (1 + 1e-15):
            share /= 2
        if share <= 1e-6:
            break
        coefficients, f, value = coefficients + share * step, f + share * move, tried
    return Minimum(coefficients, step, gain)


@kernel
def _scores(columns: Ints, values: Floats, coefficients: Floats) -> Floats:
    scores = np.zeros(len(values))
    for i in range(len(values)):
        for k in range(values.shape[1]):
            scores[i] += values[i, k] * coefficients[columns[i, k]]
    return scores


@kernel
def _normal_equations(columns: Ints, values: Floats, slope: Floats, bend: Floats, size: int) -> tuple[Floats, Floats]:
    """Bᵀ·slope and Bᵀ·diag(bend)·B. The columns of a row rise, so only the lower triangle is summed."""
    gradient = np.zeros(size)
    hessian = np.zeros((size, size))
    for i in range(len(values)):
        for k in range(values.shape[1]):
            row = columns[i, k]
            gradient[row] += slope[i] * values[i, k]
            weight = bend[i] * values[i, k]
            for j in range(k + 1):
                hessian[row, columns[i, j]] += weight * values[i, j]
    for row in range(size):
        for column in range(row):
            hessian[column, row] = hessian[row, column]
    return gradient, hessian


def minimise_many(
    values: Floats, positive: Floats, negative: Floats, loss: Loss, steps: int = 40
) -> tuple[Floats, Floats]:
    """The same for many small problems at once, which spares each the overhead of its own calls.

    `values` is indexed by problem, point and function. It returns the scores, and the size of their last step.
    """

    def on_both_sides(function: Callable[[Floats], Floats], f: Floats) -> tuple[Floats, Floats]:
        with np.errstate(over="ignore"):
            right, left = (function(side.ravel()).reshape(f.shape) for side in (f, -f))
        return weighted(positive, right), weighted(negative, left)

    f = np.zeros(positive.shape)
    risk, across = np.add(*on_both_sides(loss, f)).sum(axis=1), values.transpose(0, 2, 1)
    for _ in range(steps):
        pulls = on_both_sides(loss.derivative, f)
        bend = np.maximum(np.add(*on_both_sides(loss.second_derivative, f)), 1e-3 * np.abs(pulls).sum(axis=0))
        hessian = across @ (bend[..., None] * values)
        hessian += (1e-10 * np.einsum("mkk->mk", hessian)[..., None] + 1e-200) * np.eye(values.shape[2])
        move = -(values @ np.linalg.solve(hessian, across @ (pulls[0] - pulls[1])[..., None]))[..., 0]
        if np.abs(move).max() < 1e-6:
            break
        share = np.ones(len(f))
        for _ in range(12):
            tried = np.add(*on_both_sides(loss, f + share[:, None] * move)).sum(axis=1)
            if not (is_worse := ~(tried <= risk * (1 + 1e-12))).any():
                break
            share[is_worse] /= 4
        f, risk = np.where(is_worse[:, None], f, f + share[:, None] * move), np.where(is_worse, risk, tried)
    return f, np.abs(move)


def flat_directions(basis: Functions, eta: Floats, score: Floats, loss: Loss) -> Floats | None:
    """Random coefficients along which the φ-risk stays at its least, if φ has straight pieces that allow any.

    They move no point whose conditional risk is curved at its score.
    """
    is_curved = ~is_straight(loss, eta, score)
    if is_curved.all():
        return None
    _, gram = _normal_equations(basis.columns, basis.values, np.zeros(len(score)), floats(is_curved), basis.size)
    scale = 1 / np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    start = np.random.default_rng(0).standard_normal(basis.size)
    balanced = gram * scale * scale[:, None]
    return floats(scale * (start - np.linalg.solve(balanced + 1e-11 * np.eye(basis.size), balanced @ start)))


def is_straight(loss: Loss, eta: Floats, score: Floats, *, to_zero: bool = False) -> Bools:
    """Whether the conditional risk is a line on one side of each score and, with `to_zero`, from there to 0."""

    def slope(f: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return weighted(eta, loss.derivative(f)) - weighted(1 - eta, loss.derivative(-f))

    def agrees(other: Floats) -> Bools:
        with np.errstate(invalid="ignore"):
            return np.abs(slope(other) - slope(score)) <= 1e-6 * abs(float(loss.derivative(np.zeros(1))[0]))

    is_line = agrees(score - 0.01) | agrees(score + 0.01)
    return is_line & agrees(1e-3 * score) if to_zero else is_line


def minimise_votes(values: Floats, masses: Floats, steps: int = 40) -> tuple[Floats, Floats]:
    """The least of SAMME's loss, for many problems at once.

    `values` is indexed by problem, point and function, and `masses` by problem, point and class. It returns the
    coefficients of each function for each class, and their next step.
    """
    problems, _, size = values.shape
    count = masses.shape[2]
    centring, across = np.eye(count) - 1 / count, values.transpose(0, 2, 1)

    def weights_of(coefficients: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return weighted(masses, np.exp(-values @ coefficients))

    coefficients = np.zeros((problems, size, count))
    weights = weights_of(coefficients)
    for _ in range(steps):
        blocks = np.stack([across @ (weights[..., k, None] * values) for k in range(count)])
        hessian = np.einsum("kmab,ki,kj->maibj", blocks, centring, centring, optimize=True)
        hessian = hessian.reshape(problems, size * count, -1)
        hessian += (1e-9 * np.einsum("mkk->mk", hessian)[..., None] + 1e-200) * np.eye(size * count)
        pull = (across @ weights @ centring).reshape(problems, -1, 1)
        step = np.linalg.solve(hessian, pull).reshape(coefficients.shape) @ centring
        if np.abs(values @ step).max() < 1e-6:
            break
        share = np.ones((problems, 1, 1))
        for _ in range(12):
            tried = weights_of(coefficients + share * step)
            if not (is_worse := ~(tried.sum(axis=(1, 2)) <= weights.sum(axis=(1, 2)) * (1 + 1e-12))).any():
                break
            share[is_worse] /= 4
        share[is_worse] = 0
        coefficients = coefficients + share * step
        weights = weights_of(coefficients)
    return coefficients, step
