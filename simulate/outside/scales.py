"""A user's score, whose scale is not known: whether it is cut at 0, or is a probability."""

import functools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.classes import Classes
from simulate.core.score import Linear, Probabilistic, Ranked, Score
from simulate.core.seeds import globals_kept
from simulate.outside.models import FEW, MANY, Decisions, OneClass, are_shares, fields_of, sum_to_one, with_probability

FEWEST_CHANGED = 10
"""Fewer values may change by the toss of a coin, and then agree twice."""


@dataclass(frozen=True, eq=False)
class Share:
    """A function that gives the probability of +1, as a score."""

    function: Score

    def __call__(self, X: Floats) -> Floats:
        return 2 * floats(self.function(X)) - 1

    def probability(self, X: Floats) -> Floats:
        """A regression on the labels 0 and 1 may leave their range."""
        return np.clip(floats(self.function(X)), 0, 1)


@dataclass(frozen=True, eq=False)
class Shares:
    """A function that gives the probability of each of several classes, which is a score as it is."""

    function: Score

    def __call__(self, X: Floats) -> Floats:
        return floats(self.function(X))

    probability = __call__


def with_any_shares(score: Score, X: Floats) -> Score:
    """A score for several classes is a p̂ too if its rows are probabilities, and not only flags."""
    if isinstance(score, Probabilistic):
        return score
    values = on_copies(score, X)
    is_whole = values.ndim == 2 and are_shares(values) and sum_to_one(values)
    return Shares(score) if is_whole and not np.isin(values, (0, 1)).all() else score


def is_unsigned(values: Floats) -> bool:
    """Whether a score is never negative, unless as the flags 0 and 1, whose sign is their meaning."""
    return bool(values.ndim == 1 and values.min() >= 0 and not np.isin(values, (0, 1)).all())


def on_its_scale(
    score: Score, classes: Classes, X: Floats, y: Floats, to_opposite_labels: Callable[[], Score]
) -> Score:
    """A user's score, as it is to be read.

    For two classes it may rightly be positive on all of a sample. But it is then negative when the same points have
    the opposite labels, and a probability is not. That second fit is made only where the first leaves the doubt.
    """
    X, y = X[:MANY], y[:MANY]
    if isinstance(score, OneClass | Linear) or (isinstance(score, Decisions) and not score.is_guess):
        return score
    if not classes.is_binary:
        return with_any_shares(score, X)

    def second_fit() -> Score:
        with left_unchanged(score, X):
            return to_opposite_labels()

    if isinstance(score, Decisions):
        return _with_known_cut(score, X, y, second_fit)
    return _function_with_sign(score, X, y, second_fit)


@contextmanager
def left_unchanged(score: Score, X: Floats) -> Iterator[None]:
    """Refuse a score that the fits inside overwrite. One that is random, or breaks ties so, is let pass."""

    def values() -> Floats:
        with globals_kept():
            return on_copies(score.ranks if isinstance(score, Ranked) else score, X[:FEW])

    before = values()
    yield
    after = values()
    if (~np.isclose(before, after)).sum() >= FEWEST_CHANGED and np.array_equal(after, values()):
        raise ValueError(
            "a later fit has changed an earlier model: keep what is fitted in the score, and not in a global or in "
            "the method"
        )


def on_scale_of(settled: Score, score: Score) -> Score:
    """Another stage of a fit, read as the one that has been settled."""
    if isinstance(settled, Decisions) and isinstance(score, Decisions) and settled.is_guess:
        return replace(settled, classifier=score.classifier)
    return type(settled)(score) if isinstance(settled, Share | Shares) else score


def _with_known_cut(guess: Decisions, X: Floats, y: Floats, to_opposite_labels: Callable[[], Score]) -> Decisions:
    """A regressor's fits to a label and to its opposite sum to twice the cut: 0 for ±1, and 1 for 0 and 1."""
    values = floats(guess.answer("predict", X)).ravel()
    if ((y < 0).any() and values[y < 0].mean() < -0.2) or not isinstance(other := to_opposite_labels(), Decisions):
        return guess
    cut = round(float(values.mean() + floats(other.answer("predict", X)).mean())) / 2
    plain = replace(Decisions(**fields_of(guess)), cut=max(cut, 0.0))
    return with_probability(plain, X)


def _function_with_sign(score: Score, X: Floats, y: Floats, to_opposite_labels: Callable[[], Score]) -> Score:
    values = on_copies(score, X)
    if values.shape != (len(X),):
        return score
    to_opposite_labels = functools.cache(to_opposite_labels)
    is_plain = y.mean() <= 0 and np.ptp(values) > 0 and are_shares(values)  # no fit would call all of those +1
    if not is_plain and _regresses_on_flags(values, X, y, to_opposite_labels):
        return _as_share(score)
    if not values.min() >= 0:
        return score
    if np.isin(values, (0, 1)).all():  # flags, or a probability that is sure of its own sample: look between the points
        X = (X + X[::-1]) / 2
        if not is_unsigned(values := on_copies(score, X)):
            return score
    both = values if is_plain else np.r_[values, on_copies(to_opposite_labels(), X)]
    if not is_unsigned(both) or np.ptp(both) == 0:
        return score
    if are_shares(both):
        return _as_share(score)
    if both.min() > 0:
        raise ValueError("the score is positive whatever the labels, and so always predicts +1: subtract its threshold")
    return score


def _regresses_on_flags(values: Floats, X: Floats, y: Floats, to_opposite_labels: Callable[[], Score]) -> bool:
    """Such a fit keeps the share of +1 as its mean, and it and the fit to the opposite labels sum to 1."""
    if np.isin(values, (-1, 0, 1)).all() or not abs(values.mean() - np.mean(y > 0)) < 0.05:
        return False
    if (y < 0).any() and values[y < 0].mean() < -0.02:
        return False
    other = on_copies(to_opposite_labels(), X)
    # With p̂ − c the sum is short by 2c, which is more than any value lies outside the range of p̂.
    outside = max(np.abs(np.r_[values, other] - 0.5).max() - 0.5, 1e-4)
    return bool(abs(np.mean(values + other) - 1) < outside and np.median(np.abs(values + other - 1)) < 0.1)


def _as_share(score: Score) -> Share:
    warnings.warn("the score is a probability, so it is cut at one half", stacklevel=1)
    return Share(score)
