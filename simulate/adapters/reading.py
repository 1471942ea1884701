"""How the output of outside code is read: the two declarations that a user can make, and the pilot's decision."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require

DECLARE = "Return Probability(f) if its values estimate η, or Signed(f) if it predicts +1 above 0"
"""The remedy for a score whose scale is not plain. Both names are in simulate.methods."""


class UnreadableError(InputError):
    """Outside code has run, but what it gave has no plain reading. The message has the remedy."""


@dataclass(frozen=True, eq=False)
class Declared:
    """A function of X whose scale the user has stated. Around a whole method, it stands for each of its scores."""

    function: Callable[..., Any]

    def __post_init__(self) -> None:
        is_function = callable(self.function) and not hasattr(self.function, "predict")
        require(is_function, type(self).__name__, "given a function, such as model.predict", self.function)


class Signed(Declared):
    """A score that predicts +1 where it is above 0, whatever its values look like.

    A score needs this only if it has an offset on purpose, as in `Signed(lambda Z: model.decision_function(Z) - 1)`.

    Parameters
    ----------
    function : a function of X; or a method's function or generator, all of whose scores are then signed.
    """

    def __call__(self, X: Floats) -> Floats:
        return floats(self.function(X))


class Probability(Declared):
    """A score whose values estimate η: the probability of +1, or a column for each class. It is cut at ½.

    For example, `Probability(model.predict)` suits a regression on the labels 0 and 1. Values beyond 0 and 1 are
    clipped where a metric needs a probability.

    Parameters
    ----------
    function : a function of X; or a method's function or generator, all of whose scores are then probabilities.
    """

    def __call__(self, X: Floats) -> Floats:
        values = floats(self.function(X))
        return 2 * values - 1 if values.ndim == 1 else values

    def probability(self, X: Floats) -> Floats:
        values = np.clip(floats(self.function(X)), 0, 1)
        if values.ndim == 1:
            return values
        values = values + 1e-300
        return floats(values / values.sum(axis=1, keepdims=True))


class Scale(StrEnum):
    SIGNED = "signed"
    PROBABILITY = "probability"


@dataclass(frozen=True)
class Reading:
    """What the pilot of a case has decided. Every fit of that case follows it.

    Attributes
    ----------
    is_decided : false inside the pilot, and for our own methods, which need none.
    scale : that of a function of X which the code returns undeclared; None if the pilot met none.
    has_columns : whether such a function gives a table where two classes need one number for each point.
    has_loss : whether the score has been declared to be on the scale of the case's loss.
    cut : a model whose `predict` gives real numbers says +1 above this; None if it gives its labels.
    positive : the text of the label that stands for +1, where the labels do not show that by themselves.
    probability_from : the method of a model that gives its p̂, if it has that method.
    counts_costs : whether its decisions already allow for unequal costs.
    repeats : whether two fits to one sample, under one seed, gave the same model.
    """

    is_decided: bool = False
    scale: Scale | None = None
    has_columns: bool = False
    has_loss: bool = False
    cut: float | None = None
    positive: str | None = None
    probability_from: str = "predict_proba"
    counts_costs: bool = False
    repeats: bool = True


UNDECIDED = Reading()


def are_probabilities(values: Floats) -> bool:
    """Whether they lie between 0 and 1 and, if there is a column for each class, sum to 1 in each row."""
    if not ((values >= -1e-6) & (values <= 1 + 1e-6)).all():
        return False
    return values.ndim == 1 or values.shape[1] == 1 or bool(np.allclose(values.sum(axis=1), 1, atol=1e-4))


def as_one_column(values: Floats) -> Floats:
    """A signed score for two classes, which may come in a column of its own or in one for each class."""
    if values.ndim != 2 or values.shape[1] > 2:
        return values
    return values[:, 1] - values[:, 0] if values.shape[1] == 2 else values[:, 0]
