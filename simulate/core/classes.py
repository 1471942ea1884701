"""How many classes there are, and what labels, η and scores then look like."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.core.errors import InputError, require
from simulate.core.score import predict

ANY_NUMBER = math.inf
"""The `max_classes` of a method, a metric or a measurement that takes every distribution."""


class Classes(ABC):
    """For each class, `labels` has its value of y, `names` a word, and `symbols` a character to spell out a picture."""

    labels: tuple[float, ...]
    names: tuple[str, ...]
    symbols: str

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def is_binary(self) -> bool:
        """Whether labels are ±1, and η and a score have one number for each point."""
        return isinstance(self, TwoClasses)

    @staticmethod
    def of(eta: Floats) -> "Classes":
        """Those that values of η have the shape of."""
        return TWO_CLASSES if eta.ndim == 1 else ManyClasses(eta.shape[1])

    def require_suited(self, part: Any, name: str, instead: str) -> None:
        """Refuse a method, a metric or a measurement that does not take them."""
        if self.is_binary or part.max_classes >= max(self.count, 3):
            return
        if part.max_classes > 2:
            raise InputError(f"{name} takes at most {part.max_classes} classes, not {self.count}")
        if self.count == 2:
            raise InputError(
                f"{name} needs the labels ±1, which only a binary method gets from this distribution. {instead}"
            )
        raise InputError(f"{name} needs two classes, and the distribution has {self.count}. {instead}")

    @abstractmethod
    def indices(self, labels: Floats) -> Ints:
        """Each label's place among `names`."""

    @abstractmethod
    def predict(self, scores: Floats) -> Floats:
        """The labels that scores stand for."""

    @abstractmethod
    def columns(self, eta: Floats) -> Floats:
        """η, or p̂, with a column for each class."""

    @abstractmethod
    def from_columns(self, scores: Floats) -> Floats:
        """A score, from one with a column for each class."""

    @abstractmethod
    def require_eta(self, values: Floats, n: int) -> None:
        """Raise InputError unless these can be the values of η at n points."""

    @abstractmethod
    def require_scores(self, scores: Floats, n: int) -> None:
        """Raise unless these can be the scores of n points."""

    @abstractmethod
    def draw(self, eta: Floats, rng: np.random.Generator) -> Floats:
        """A label for each value of η."""

    @abstractmethod
    def regret(self, eta: Floats, scores: Floats) -> Floats:
        """max η less the η of the predicted class. Its mean over X is the excess risk."""

    @abstractmethod
    def follows(self, scores: Floats, probability: Floats) -> bool:
        """Whether the scores always predict a class that p̂ puts first."""

    @abstractmethod
    def losses(self, loss: Callable[[Floats], Floats] | None, labels: Floats, scores: Floats) -> Floats:
        """What a booster minimises, at each point; by default the exponential loss."""

    @abstractmethod
    def labelled(self, X: Floats, eta: Floats, mass: Floats) -> tuple[Floats, Floats, Floats]:
        """Each point once with each label, and the mass of that pair."""

    @abstractmethod
    def stakes(self, eta: Floats, mass: Floats) -> Floats:
        """What `gain` needs to know of some weighted points."""

    @abstractmethod
    def gain(self, stakes: Floats, scores: Floats) -> float:
        """A constant less the risk of the scores at those points."""


@dataclass(frozen=True)
class TwoClasses(Classes):
    """η is the probability of +1, which a score above 0 predicts."""

    labels = (-1.0, 1.0)
    names = ("−1", "+1")
    symbols = "-+"

    def indices(self, labels: Floats) -> Ints:
        return (labels > 0).astype(np.int64)

    def predict(self, scores: Floats) -> Floats:
        return predict(scores)

    def columns(self, eta: Floats) -> Floats:
        return np.column_stack([1 - eta, eta])

    def from_columns(self, scores: Floats) -> Floats:
        return (scores[:, 1] - scores[:, 0]) / 2

    def require_eta(self, values: Floats, n: int) -> None:
        values = floats(values)
        require(values.shape == (n,), "eta", f"of shape ({n},), with a value for each row of X", values.shape)
        for value in values[~((values >= 0) & (values <= 1))][:1]:
            require(False, "eta", "between 0 and 1", float(value))

    def require_scores(self, scores: Floats, n: int) -> None:
        if scores.shape != (n,):
            raise ValueError(f"a score must give one number for each row of X, and not the shape {scores.shape}")
        if np.isnan(scores).any():
            raise FloatingPointError("a score must give one number, not NaN, for each row of X")

    def draw(self, eta: Floats, rng: np.random.Generator) -> Floats:
        return np.where(rng.random(len(eta)) < eta, 1.0, -1.0)

    def regret(self, eta: Floats, scores: Floats) -> Floats:
        return floats(((scores > 0) != (eta > 0.5)) * np.abs(2 * eta - 1))

    def follows(self, scores: Floats, probability: Floats) -> bool:
        return bool((((scores > 0) == (probability > 0.5)) | (np.abs(probability - 0.5) < 1e-6)).all())

    def losses(self, loss: Callable[[Floats], Floats] | None, labels: Floats, scores: Floats) -> Floats:
        if loss is not None:
            return loss(labels * scores)
        with np.errstate(over="ignore"):
            return floats(np.exp(-labels * scores))

    def labelled(self, X: Floats, eta: Floats, mass: Floats) -> tuple[Floats, Floats, Floats]:
        return np.vstack([X, X]), np.repeat([1.0, -1.0], len(X)), np.r_[mass * eta, mass * (1 - eta)]

    def stakes(self, eta: Floats, mass: Floats) -> Floats:
        return (2 * eta - 1) * mass

    def gain(self, stakes: Floats, scores: Floats) -> float:
        return float(stakes @ (scores > 0))


TWO_CLASSES = TwoClasses()


class ManyClasses(Classes):
    """Labels are 0 to K−1, and η and a score have a column for each. The largest score is predicted."""

    def __init__(self, count: int) -> None:
        self.labels = tuple(map(float, range(count)))
        self.names = tuple(map(str, range(count)))
        self.symbols = "".join(chr(ord("0") + k) for k in range(count))

    def indices(self, labels: Floats) -> Ints:
        return labels.astype(np.int64)

    def predict(self, scores: Floats) -> Floats:
        self.require_scores(scores, len(scores))
        return floats(_largest(scores))

    def columns(self, eta: Floats) -> Floats:
        return eta

    def from_columns(self, scores: Floats) -> Floats:
        return scores

    def require_eta(self, values: Floats, n: int) -> None:
        shape = (n, self.count)
        require(np.shape(values) == shape, "eta", f"of shape {shape}, with a column for each class", np.shape(values))
        is_bad = ~((values >= 0).all(axis=1) & (np.abs(values.sum(axis=1) - 1) < 1e-6))
        require(not is_bad.any(), "eta", "non-negative, and sum to 1 in each row", values[is_bad][:1].ravel().tolist())

    def require_scores(self, scores: Floats, n: int) -> None:
        if scores.shape != (n, self.count) or np.isnan(scores).any():
            raise ValueError(f"a score must give {self.count} numbers, not NaN, for each row: one for each class")

    def draw(self, eta: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray((rng.random((len(eta), 1)) >= np.cumsum(eta, axis=1)[:, :-1]).sum(axis=1))

    def regret(self, eta: Floats, scores: Floats) -> Floats:
        shortfall = eta.max(axis=1) - _of_the_largest(eta, scores)
        return np.where(shortfall > 1e-14, shortfall, 0.0)  # rounding breaks ties in η

    def follows(self, scores: Floats, probability: Floats) -> bool:
        return bool((_of_the_largest(probability, scores) > probability.max(axis=1) - 1e-6).all())

    def losses(self, loss: Callable[[Floats], Floats] | None, labels: Floats, scores: Floats) -> Floats:
        """`loss` gives a column for each label."""
        if loss is None:
            table = np.exp(scores.mean(axis=1, keepdims=True) - scores)
        else:
            table = loss(scores)
        return floats(table[np.arange(len(table)), self.indices(labels)])

    def labelled(self, X: Floats, eta: Floats, mass: Floats) -> tuple[Floats, Floats, Floats]:
        labels = np.repeat(np.arange(self.count, dtype=float), len(X))
        return np.tile(X, (self.count, 1)), labels, (mass[:, None] * eta).T.ravel()

    def stakes(self, eta: Floats, mass: Floats) -> Floats:
        return eta * mass[:, None]

    def gain(self, stakes: Floats, scores: Floats) -> float:
        return float(_of_the_largest(stakes, scores).sum())


def one_hot(labels: Any, count: int) -> Floats:
    return floats(np.ravel(labels)[:, None] == np.arange(count))


def _largest(scores: Floats) -> Ints:
    """The column of each row's largest entry. A tie, up to rounding, goes to the lowest."""
    top = scores.max(axis=1, keepdims=True)
    return np.asarray((scores >= top - 1e-12 * np.abs(np.nan_to_num(top))).argmax(axis=1))


def _of_the_largest(table: Floats, scores: Floats) -> Floats:
    return table[np.arange(len(scores)), _largest(scores)]
