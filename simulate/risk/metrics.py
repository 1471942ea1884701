"""Further things to ask of a classifier: its probabilities, its ranking, and its decisions under unequal costs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints, as_matrix, floats
from simulate.core.classes import ANY_NUMBER, Classes
from simulate.core.errors import InputError, require
from simulate.core.identity import added
from simulate.core.score import Score
from simulate.distributions import Distribution


class Metric(ABC):
    """An excess over the best that is possible, given by its value at each x.

    Attributes
    ----------
    name : the results get the column excess_<name>.
    label : for the axis of its figure; it may hold mathematics between $ signs.
    needs_probability : if so, the column is empty for a model that has no p̂.
    max_classes : the most that it judges. With more than two, η, f and p̂ have a column for each class.
    """

    name: str
    label: str = ""
    needs_probability: bool = False
    max_classes: ClassVar[float] = ANY_NUMBER

    @abstractmethod
    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        """At points with these values of η, f and p̂. It is never negative, and is 0 for the best prediction."""

    def for_model(self, score: Score) -> "Metric":
        """Itself, unless it judges some models in another way."""
        return self

    def for_law(self, P: Distribution) -> "Metric":
        """Itself, unless it needs to know more of the distribution than η at a point."""
        return self

    def check(self, classes: Classes) -> None:
        """Raise InputError if its parameters do not suit them."""
        return None

    @property
    def wants_columns(self) -> bool:
        """Whether it has said that it takes more classes.

        A distribution with two columns of η then always gives it those.
        """
        return self.max_classes > 2 and any(
            "max_classes" in vars(kind) for kind in type(self).__mro__ if kind is not Metric
        )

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
    """The expected cost, less the least possible. A p̂ takes the action of least expected cost, and any other model its
    own prediction.

    Parameters
    ----------
    cost : a matrix with a row for each true class and a column for each action: the classes, and then any others, such
        as abstaining. For two classes the rows are −1 and +1; or it is c, where a false positive costs c and a false
        negative 1 − c.
    use : "probability" always acts on a p̂, and "predict" always judges the model's own decisions. By default those
        are judged if the model was given class weights or a threshold, since it has then counted its costs already.
    """

    cost: Any = 0.5
    use: Literal["auto", "probability", "predict"] = added("auto")
    name = "cost_risk"
    label = r"$R_c(f) - R_c^*$"

    def __post_init__(self) -> None:
        if isinstance(self.cost, Real):
            require(0 < float(self.cost) < 1, "cost", "between 0 and 1", self.cost)
            object.__setattr__(self, "cost", float(self.cost))
        else:
            object.__setattr__(self, "cost", as_matrix("cost", self.cost))
        require(self.use in ("auto", "probability", "predict"), "use", '"auto", "probability" or "predict"', self.use)

    @property
    def cut(self) -> float | None:
        """c, unless it is a matrix."""
        return self.cost if isinstance(self.cost, float) else None

    @property
    def _matrix(self) -> Floats:
        if self.cut:
            return floats([[0, self.cut], [1 - self.cut, 0]])
        return floats(self.cost)

    def check(self, classes: Classes) -> None:
        rows, actions = self._matrix.shape
        expected = f"a matrix of {classes.count} rows, with a column for each class and then any others"
        require(rows == classes.count <= actions, "cost", expected, self.cost)

    def for_model(self, score: Score) -> "Cost":
        if self.use != "auto":
            return self
        return replace(self, use="predict" if getattr(score, "counts_costs", False) else "probability")

    def other_reading(self, score: Score) -> "Cost":
        return replace(self, use="predict" if self.for_model(score).use == "probability" else "probability")

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        if self.use == "predict":
            probability = None
        if self.cut is None or eta.ndim == 2:
            return self._by_matrix(Classes.of(eta), eta, score, probability)
        if probability is None or self.cost == 0.5:
            says_yes = score > 0
        else:
            says_yes = probability > self.cost
        return floats(np.abs(eta - self.cost) * (says_yes != (eta > self.cost)))

    def _by_matrix(self, classes: Classes, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        matrix = self._matrix
        if probability is None:
            action = classes.indices(classes.predict(score))
        else:
            action = (classes.columns(probability) @ matrix).argmin(axis=1)
        return _regret(classes.columns(eta) @ matrix, action)


def _regret(costs: Floats, action: Ints) -> Floats:
    """From the expected cost of each action at each point. Rounding must not break a tie."""
    regret = costs[np.arange(len(costs)), action] - costs.min(axis=1)
    return np.where(regret > 1e-14 * np.abs(costs).max(axis=1), regret, 0.0)


@checks_types
@dataclass(frozen=True)
class Balanced(Metric):
    """The mean of the classes' error rates under the model's own predictions, less the least possible.

    Parameters
    ----------
    priors : of the classes. They are taken from the distribution.
    """

    priors: tuple[float, ...] = ()
    name = "balanced_error"
    label = "excess balanced error"

    def for_law(self, P: Distribution) -> "Balanced":
        return Balanced(tuple(P.priors.tolist()))

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        classes = Classes.of(eta)
        priors = floats(self.priors or np.full(classes.count, 1 / classes.count))
        worth = np.divide(1 / np.count_nonzero(priors), priors, out=np.zeros(len(priors)), where=priors > 0)
        hits = classes.columns(eta) * worth
        return _regret(hits.sum(axis=1, keepdims=True) - hits, classes.indices(classes.predict(score)))


class Ranking(Metric):
    """A metric of the order in which a model puts the points. Its excess is over that of ordering them by η.

    With more than two classes it is the mean of each class's against the rest.
    """

    @abstractmethod
    def quality(self, positive: Floats, negative: Floats) -> float:
        """From the mass of each label at each distinct score, by rising score. Higher is better."""

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        raise TypeError("a ranking has no excess at a single point")

    def excess_of_order(self, eta: Floats, ranks: Floats, mass: Floats | float = 1.0) -> float:
        """For points with these values of η. With several columns, each class that occurs stands against the rest."""
        if eta.ndim == 2:
            excesses = [self.excess_of_order(own, ranks[:, k], mass) for k, own in enumerate(eta.T) if own.any()]
            return float(np.mean(excesses))
        best, found = (self.of_scores(order, mass * eta, mass * (1 - eta)) for order in (eta, ranks))
        return 0.0 if abs(best - found) < 1e-13 else best - found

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


NAMED: dict[str, Callable[[], Metric]] = {"auc": Auc, "balanced": Balanced, "brier": Brier, "cost": Cost}
"""The metrics that can be asked for by a word."""


def _tried(metric: Metric, classes: Classes, rows: slice = slice(None)) -> Floats:
    """The metric at some rows of a fixed mix of good and bad predictions."""
    rng = np.random.default_rng(0)
    if classes.is_binary:
        eta, probability = rng.uniform(0.01, 0.99, (2, 200))[:, rows]
        remedy = "For AUC and its kin, see Ranking"
    else:
        eta, probability = rng.dirichlet(np.ones(classes.count), (2, 200))[:, rows]
        remedy = f"η, f and p̂ have {classes.count} columns here"
    try:
        with np.errstate(all="ignore"):
            values = floats(metric.excess(eta, classes.from_columns(np.log(classes.columns(probability))), probability))
    except (ValueError, IndexError) as error:
        raise InputError(f"metrics: {metric.name} raised {type(error).__name__}: {error}. {remedy}") from error
    if values.shape != (len(eta),):
        raise InputError(f"metrics: {metric.name} must give one number for each point. {remedy}")
    return values


def require_suitable(metric: Metric, classes: Classes) -> None:
    """Refuse one that cannot judge these classes, or that is no mean over X."""
    classes.require_suited(metric, f"metrics: {metric.name}", "Leave it out")
    metric.check(classes)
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
