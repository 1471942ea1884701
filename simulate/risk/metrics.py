"""Further things to ask of a classifier: its probabilities, its ranking, and its decisions under unequal costs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.core.classes import ANY_NUMBER, Classes
from simulate.core.errors import InputError, require
from simulate.core.identity import added
from simulate.core.score import Score


class Metric(ABC):
    """An excess over the best that is possible, given by its value at each x.

    Attributes
    ----------
    name : the results get the column excess_<name>.
    label : for the axis of its figure; it may hold mathematics between $ signs.
    needs_probability : if so, the column is empty for a model that has no p̂.
    max_classes : above 2, it also judges laws of more classes, where η, f and p̂ have a column for each class.
    """

    name: str
    label: str = ""
    needs_probability: bool = False
    max_classes: ClassVar[float] = 2

    @abstractmethod
    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        """At points with these values of η, f and p̂. It is never negative, and is 0 for the best prediction."""

    def for_model(self, score: Score) -> "Metric":
        """Itself, unless it judges some models in another way."""
        return self

    @property
    def column(self) -> str:
        return f"excess_{self.name}"


@dataclass(frozen=True)
class Brier(Metric):
    """E(p̂ − η)², the Brier score less its least value."""

    name = "brier"
    label = r"$\mathrm{E}(\hat p - \eta)^2$"
    needs_probability = True
    max_classes = ANY_NUMBER

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        squares = (floats(probability) - eta) ** 2
        return floats(squares.reshape(len(eta), -1).sum(axis=1))


@dataclass(frozen=True)
class Cost(Metric):
    """E|η − c| on the wrong side of c. A model that has a p̂ is cut at c, and any other by its sign.

    Parameters
    ----------
    cost : c, the cost of a false positive. A false negative costs 1 − c.
    use : "probability" always cuts a p̂ at c, and "predict" always judges the model's own decisions. By default those
        are judged if the model was given class weights or a threshold, since it has then counted its costs already.
    """

    cost: float = 0.5
    use: Literal["auto", "probability", "predict"] = added("auto")
    name = "cost_risk"
    label = r"$R_c(f) - R_c^*$"

    def __post_init__(self) -> None:
        require(0 < self.cost < 1, "cost", "between 0 and 1", self.cost)
        require(self.use in ("auto", "probability", "predict"), "use", '"auto", "probability" or "predict"', self.use)

    def for_model(self, score: Score) -> "Cost":
        if self.use != "auto":
            return self
        return replace(self, use="predict" if getattr(score, "counts_costs", False) else "probability")

    def other_reading(self, score: Score) -> "Cost":
        return replace(self, use="predict" if self.for_model(score).use == "probability" else "probability")

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        if probability is None or self.cost == 0.5 or self.use == "predict":
            says_yes = score > 0
        else:
            says_yes = probability > self.cost
        return floats(np.abs(eta - self.cost) * (says_yes != (eta > self.cost)))


class Ranking(Metric):
    """A metric of the order in which a model puts the points. Its excess is over that of ordering them by η."""

    @abstractmethod
    def quality(self, positive: Floats, negative: Floats) -> float:
        """From the mass of each label at each distinct score, by rising score. Higher is better."""

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        raise TypeError("a ranking has no excess at a single point")

    def of_scores(self, scores: Floats, positive: Floats, negative: Floats) -> float:
        """The quality for points in any order. It is NaN where there is only one label."""
        if not (positive.any() and negative.any()):
            return math.nan
        level = np.unique(scores, return_inverse=True)[1].ravel()
        total = positive.sum() + negative.sum()
        return float(self.quality(np.bincount(level, positive) / total, np.bincount(level, negative) / total))


@dataclass(frozen=True)
class Auc(Ranking):
    """The chance that a point of label +1 is put above one of label −1, with a tie counting ½."""

    name = "auc"
    label = r"$\mathrm{AUC}^* - \mathrm{AUC}(f)$"

    def quality(self, positive: Floats, negative: Floats) -> float:
        return float(positive @ (np.cumsum(negative) - negative / 2) / (positive.sum() * negative.sum()))


NAMED: dict[str, Callable[[], Metric]] = {"auc": Auc, "brier": Brier, "cost": Cost}
"""The metrics that can be asked for by a word."""


def _tried(metric: Metric, classes: Classes, rows: slice = slice(None)) -> Floats:
    """The metric at some rows of a fixed mix of good and bad predictions."""
    rng = np.random.default_rng(0)
    if classes.is_binary:
        eta, probability = rng.uniform(0.01, 0.99, (2, 200))[:, rows]
    else:
        eta, probability = rng.dirichlet(np.ones(classes.count), (2, 200))[:, rows]
    with np.errstate(all="ignore"):
        values = floats(metric.excess(eta, classes.from_columns(np.log(classes.columns(probability))), probability))
    if values.shape != (len(eta),):
        raise InputError(
            f"metrics: {metric.name} must give one number for each point. For AUC and its kin, see Ranking"
        )
    return values


def require_suitable(metric: Metric, classes: Classes) -> None:
    """Refuse one that cannot judge these classes, or that is no mean over X."""
    classes.require_suited(metric, f"metrics: {metric.name}", "Use brier")
    if isinstance(metric, Ranking):
        return
    apart = np.r_[_tried(metric, classes, slice(70)), _tried(metric, classes, slice(70, None))]
    if not np.allclose(_tried(metric, classes), apart, rtol=1e-7, atol=1e-12, equal_nan=True):
        raise InputError(
            f"metrics: the value of {metric.name} at a point depends on the other points, so its mean over P means "
            "nothing. For a metric of the order of the points, subclass simulate.risk.Ranking; auc is built in"
        )


def can_be_negative(metric: Metric, classes: Classes) -> bool:
    return not isinstance(metric, Ranking) and bool((_tried(metric, classes) < -1e-9).any())


def linear_part(metric: Metric, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
    """The line between the excess at η = 0 and at η = 1."""
    at_one, at_zero = (metric.excess(np.full(len(score), end), score, probability) for end in (1.0, 0.0))
    return floats(eta * at_one + (1 - eta) * at_zero)


def curved_part(metric: Metric, eta: Floats, score: float, probability: float | None) -> Floats:
    """The rest of the excess. For an expected loss less its least value, it does not depend on the prediction."""
    flat = eta.ravel()
    prediction = np.full(len(flat), score), None if probability is None else np.full(len(flat), probability)
    return floats(metric.excess(flat, *prediction) - linear_part(metric, flat, *prediction)).reshape(eta.shape)
