"""Whatever a user's code returns for a sample, as a score."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.adapters.models import FEW, Decisions, OneClass, read
from simulate.adapters.reading import (
    DECLARE,
    Declared,
    Probability,
    Reading,
    Scale,
    Signed,
    UnreadableError,
    are_probabilities,
    as_one_column,
)
from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.classes import TWO_CLASSES, Classes
from simulate.core.score import Ranked, Score
from simulate.core.seeds import globals_kept

FEWEST_CHANGED = 10
"""Fewer values may change by the toss of a coin, and then agree twice."""


@dataclass(frozen=True, eq=False)
class _OneColumn:
    """A function for two classes whose values may come as a table."""

    function: Score
    scale: Scale | None

    def __call__(self, X: Floats) -> Floats:
        values = floats(self.function(X))
        if values.shape[1:] != (2,):
            return as_one_column(values)
        return values[:, 1] if self.scale == Scale.PROBABILITY else TWO_CLASSES.from_columns(values)


def as_score(output: Any, classes: Classes, reading: Reading, X: Floats, y: Floats) -> Score:
    """`output` is a fitted model or a function of X, which may be declared. `X` and `y` are its sample."""
    if isinstance(output, Decisions | OneClass):
        return output
    if hasattr(output, "predict"):
        return read(output, classes, reading, X, y)
    if not callable(output):
        raise TypeError(f"a method's function must give a score or a fitted classifier, not {output!r:.80}")
    function: Score = output
    if not reading.is_decided:
        return function
    scale = reading.scale
    if isinstance(output, Declared):
        function, scale = output.function, Scale.SIGNED if isinstance(output, Signed) else Scale.PROBABILITY
    elif scale is None and classes.is_binary:
        _require_a_sign(on_copies(function, X[:FEW]))
    if classes.is_binary and reading.has_columns:
        function = _OneColumn(function, scale)
    return Probability(function) if scale == Scale.PROBABILITY else function


def require_plain_columns(values: Floats) -> None:
    """For two classes. Unless it holds probabilities, an undeclared table may be a slip: Z * w for Z @ w."""
    if values.shape[1:] == (2,) and not are_probabilities(values):
        raise UnreadableError(
            "a score must give one number for each row of X, and this gives two. If they are the scores of −1 and of "
            "+1, return Signed(f)"
        )


def _require_a_sign(values: Floats) -> None:
    """For a function that only some samples give, such as a constant for those of one class."""
    if are_probabilities(values) and not np.isin(values, (0, 1)).all():
        raise UnreadableError(f"this fit gave a function with values from 0 to 1, and the pilot met none. {DECLARE}")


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
