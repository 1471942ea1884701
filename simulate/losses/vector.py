"""Losses of a vector of scores, and the search for the scores that minimise them.

A loss maps scores of shape (m, K) to the loss for each label, of the same shape. It may be a user's, with kinks and
with its infimum at infinity. So the search uses no derivative: from a good start it tries a fixed set of moves, and
doubles or halves their size. Moves by powers of two keep a start on a lattice there, which is exact for hinges.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, Ints, floats, weighted
from simulate.core.errors import InputError, require, suggest


def _hinge(values: Floats) -> Floats:
    return np.maximum(1 + values, 0)


def _of_the_others(values: Floats) -> Floats:
    return floats(values.sum(axis=1, keepdims=True) - values)


def _against_each(f: Floats) -> Floats:
    """(1 + f_k − f_y)₊ at [row, y, k], and 0 for k = y."""
    return floats(_hinge(f[:, None, :] - f[:, :, None]) * (1 - np.eye(f.shape[1])))


def _softmax(f: Floats) -> Floats:
    """ln Σ exp(f_k − f_y). On a search's small arrays, SciPy's `logsumexp` takes most of the time for the same bits."""
    behind = f.max(axis=1, keepdims=True) - f
    leaders = (behind == 0).sum(axis=1, keepdims=True)
    others = (np.exp(-behind) * (behind > 0)).sum(axis=1, keepdims=True)
    return floats(np.log1p(others / leaders) + np.log(leaders) + behind)


NAMED: dict[str, Callable[[Floats], Floats]] = {
    "softmax": _softmax,
    "exponential": lambda f: np.exp(-f),
    "ovr_quadratic": lambda f: _of_the_others(f**2) + (f - 1) ** 2,
    "lee_lin_wahba": lambda f: _of_the_others(_hinge(f)),
    "ovr_hinge": lambda f: _hinge(-f) + _of_the_others(_hinge(f)),
    "crammer_singer": lambda f: _against_each(f).max(axis=2),
    "weston_watkins": lambda f: _against_each(f).sum(axis=2),
}
_SUM_TO_ZERO = ("exponential", "lee_lin_wahba")
REACH, FINEST = 2.0**20, 1e-8
"""No score goes further from zero than the first, and no move is smaller than the second."""


@dataclass(frozen=True)
class VectorLoss:
    function: Callable[[Floats], Floats]
    sum_to_zero: bool

    @classmethod
    def of(cls, loss: Any, sum_to_zero: bool) -> "VectorLoss":
        if isinstance(loss, str):
            if loss not in NAMED:
                raise InputError(f"loss: there is no loss of several classes named {loss}. {suggest(loss, NAMED)}")
            return cls(NAMED[loss], sum_to_zero or loss in _SUM_TO_ZERO)
        is_function = callable(loss) and not hasattr(loss, "conditional_risk")
        require(is_function, "loss", f"a function of the scores of all classes, or one of {', '.join(NAMED)}", loss)
        return cls(loss, sum_to_zero)

    def __call__(self, scores: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = floats(self.function(scores.copy()))
        require(
            values.shape == scores.shape,
            "loss",
            f"of the scores' shape {scores.shape}, with a column for each label",
            values.shape,
        )
        return np.where(np.isnan(values), np.inf, values)  # as from an overflow

    def allowed(self, scores: Floats, leader: Ints | None = None) -> Floats:
        """The nearest scores that keep the constraint, and in which no class is above the `leader`."""
        if leader is not None:
            scores = np.minimum(scores, np.take_along_axis(scores, leader[:, None, None], axis=-1))
        if not self.sum_to_zero:
            return scores
        return floats(scores - scores.mean(axis=-1, keepdims=True))

    def risks(self, eta: Floats, scores: Floats) -> Floats:
        """The conditional risk, for η of shape (m, K) and scores of shape (m, tries, K)."""
        losses = self(scores.reshape(-1, eta.shape[1])).reshape(scores.shape)
        return np.where(np.abs(scores).max(axis=-1) > REACH, np.inf, weighted(eta[:, None], losses).sum(axis=-1))

    def polished(self, eta: Floats, start: Floats, moves: Floats, leader: Ints | None = None) -> tuple[Floats, Floats]:
        """The best scores that are found for each η, and their risks. `moves` has the shape (m, tries, K)."""
        scores, sizes = start.copy(), np.ones(len(eta))
        risks = self.risks(eta, scores[:, None])[:, 0]
        for _ in range(300):
            if not len(rows := np.flatnonzero(sizes > FINEST)):
                break
            tried = scores[rows, None] + sizes[rows, None, None] * moves[rows]
            tried = self.allowed(tried, None if leader is None else leader[rows])
            values = self.risks(eta[rows], tried)
            best = np.arange(len(rows)), values.argmin(axis=1)
            gains = values[best] < risks[rows] - 2e-15 * (np.abs(risks[rows]) + np.abs(tried[best]).max(axis=1) * 0.1)
            scores[rows[gains]], risks[rows[gains]] = tried[best][gains], values[best][gains]
            sizes[rows] *= np.where(gains, 2, np.where(sizes[rows] > 0.25, 0.5, 0.25))
        return scores, risks

    def minimisers(self, eta: Floats) -> Floats:
        """Scores of least conditional risk. Of equally good ones the plainest is kept, and zero before all."""
        count = eta.shape[1]
        ranks = np.argsort(np.argsort(-eta, axis=1, kind="stable"), axis=1)
        leading = floats(ranks[:, None, :] <= np.arange(count)[:, None])  # the j likeliest classes, for each j
        shapes = [scale * leading + shift for scale, shift in itertools.product((1, 2, count), (0, -1))]
        stairs = (
            floats(sorted(itertools.product((0, 1), repeat=count - 1), key=sum)) @ leading[:, :-1]
        )  # hinges need these
        starts = self.allowed(np.concatenate([stairs, *shapes], axis=1))
        values = self.risks(eta, starts)
        first = (values <= values.min(axis=1, keepdims=True) + 1e-12).argmax(axis=1)
        moves = np.concatenate([leading, np.broadcast_to(np.eye(count), leading.shape)], axis=1)
        found = self.polished(eta, starts[np.arange(len(eta)), first], np.concatenate([moves, -moves], axis=1))
        return found[0]
