"""Another library's fitted model as a score: its decision, its ranking and its p̂, under a `Reading`.

What a point is called never depends on the points that are scored with it. The model only ever gets copies of X, which
it may overwrite.
"""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.adapters import foreign
from simulate.adapters.closed_forms import linear_score, quadratic_score
from simulate.adapters.reading import DECLARE, Reading, UnreadableError, are_probabilities, as_one_column
from simulate.core.arrays import Floats, Ints, floats
from simulate.core.classes import Classes, one_hot
from simulate.core.score import Linear, Quadric, Score, predict

FEW = 64
"""How many rows of its sample each fit is checked at."""


@dataclass(frozen=True, eq=False)
class Decisions:
    """A fitted model as a score: ±1 for two classes, and otherwise 1 in the column of the class that it predicts.

    Attributes
    ----------
    classifier, classes, reading : the model, the classes of the distribution, and the pilot's decision.
    labels, places : the model's own labels, and the place of each among those classes.
    cut : for two classes, a prediction that is a number says the larger label above this.
    as_linear, as_quadric : a formula that has been checked to have the same signs, if there is one.
    """

    classifier: Any
    classes: Classes
    reading: Reading
    labels: list[Any]
    places: Ints
    cut: float = 0.0
    as_linear: Linear | None = None
    as_quadric: Quadric | None = None
    only_reads = True  # since it gives the model a copy

    @property
    def counts_costs(self) -> bool:
        return self.reading.counts_costs

    def answer(self, method: str, X: Floats) -> Any:
        model = self.classifier
        answer = np.asarray(getattr(model, method)(X.copy(), **foreign.prediction_options(model)))
        return np.array(answer.tolist()) if answer.dtype == object else answer

    def __call__(self, X: Floats) -> Floats:
        if self.as_linear and inspect.unwrap(self.classifier.predict).__qualname__ == "LinearClassifierMixin.predict":
            return predict(self.as_linear(X))  # its own rule, without the checks that take most of its time
        answer = self.answer("predict", X)
        if self.classes.is_binary:
            return self._signs(answer)
        if answer.size > len(X):  # a score, or a flag, for each of its classes
            return self.by_class(floats(answer), absent=float(answer.min()) - 1)
        is_label = answer.reshape(-1, 1) == np.array(self.labels)
        if not is_label.any(axis=1).all():
            name = type(self.classifier).__name__
            raise UnreadableError(f"{name} must predict the labels 0 to {self.classes.count - 1}")
        return one_hot(self.places[is_label.argmax(axis=1)], self.classes.count)

    def _signs(self, answer: Any) -> Floats:
        if answer.dtype.kind not in "biuf":
            positive = self.labels[int(self.places.argmax())] if self.labels else self.reading.positive
            return np.where(answer.ravel() == positive, 1.0, -1.0)
        self.classes.require_scores(values := as_one_column(floats(answer)), len(answer))
        cut = 0.0 if answer.size > len(answer) else self.cut
        return self._direction * np.where(values > cut, 1.0, -1.0)

    @property
    def _direction(self) -> int:
        """−1 if its last label stands for −1."""
        return 1 if self.places[-1] else -1

    def by_class(self, columns: Floats, absent: float | Floats) -> Floats:
        """A model that was told of more classes than it saw has further columns, which stand for none."""
        table = np.full((len(columns), self.classes.count), absent)
        table[:, self.places] = columns[:, : len(self.places)]
        return table

    @property
    def margin(self) -> Score | None:
        """Its own real score for two classes, on a scale that only it knows; None if it has none."""
        if not self.classes.is_binary:
            return None
        if foreign.gives_raw_scores(self.classifier):
            source = "predict"
        elif hasattr(self.classifier, "decision_function"):
            source = "decision_function"
        else:
            return None
        return lambda X: self._direction * as_one_column(floats(self.answer(source, X)))

    def ranks(self, X: Floats) -> Floats:
        """The finest order that it has. With more than two classes a p̂ comes first, as in scikit-learn's scorers."""
        if margin := self.margin:
            return margin(X)
        if isinstance(self, Probabilities):
            return self.probability(X)
        if not self.classes.is_binary:
            return self._ranks_by_class(X)
        answer = self.answer("predict", X)
        if answer.dtype.kind != "f":
            return self(X)
        return self._direction * as_one_column(floats(answer))

    def _ranks_by_class(self, X: Floats) -> Floats:
        if foreign.is_from(self.classifier, "catboost"):  # one against all, whose chances need not sum to 1
            return self.by_class(floats(self.answer("predict_proba", X)), absent=0.0)
        if not hasattr(self.classifier, "decision_function"):
            return self(X)
        table = floats(self.answer("decision_function", X))
        if table.ndim == 1:
            table = np.c_[-table, table]
        elif foreign.scores_pairs(self.classifier):
            table = _from_pairs(table, len(self.places))
        return self.by_class(table, absent=0.0)


def _from_pairs(table: Floats, count: int) -> Floats:
    """Each class's wins, from a score for each pair of classes. Their sum breaks ties, as in scikit-learn's SVC."""
    first, second = (one_hot(side, count) for side in np.triu_indices(count, 1))
    sums = table @ (first - second)
    return floats((table >= 0) @ first + (table < 0) @ second + sums / (3 * (np.abs(sums) + 1)))


class Probabilities(Decisions):
    """The same, for a model that estimates η too."""

    def probability(self, X: Floats) -> Floats:
        table = floats(self.answer(self.reading.probability_from, X)).reshape(len(X), -1)
        if not self.classes.is_binary:
            is_whole = table.shape[1] == len(self.places)
            table = self.by_class(table, absent=0.0)
            if is_whole:
                return table
            return floats(table / table.sum(axis=1, keepdims=True))
        of_last_label = np.clip(table[:, -1], 0, 1)
        return of_last_label if self._direction > 0 else 1 - of_last_label


@dataclass(frozen=True, eq=False)
class OneClass:
    """The model of a sample that holds only the class at `place`."""

    classes: Classes
    place: int

    def __call__(self, X: Floats) -> Floats:
        columns = one_hot(np.full(len(X), self.place), self.classes.count)
        if not self.classes.is_binary:
            return columns
        return columns[:, 1] - columns[:, 0]


class SureOfOneClass(OneClass):
    def probability(self, X: Floats) -> Floats:
        return (1 + self(X)) / 2 if self.classes.is_binary else self(X)


def constant_model(model: Any, classes: Classes, place: int) -> Score:
    return (SureOfOneClass if hasattr(model, "predict_proba") else OneClass)(classes, place)


def labels_of(model: Any) -> list[Any]:
    return list(np.ravel(getattr(model, "classes_", [])).tolist())


def read(model: Any, classes: Classes, reading: Reading, X: Floats, y: Floats) -> Score:
    """The score of a fitted model. `X` and `y` are its sample, or else some draws from the distribution."""
    name, labels = type(model).__name__, labels_of(model)
    if len(labels) > classes.count:
        raise UnreadableError(f"{name} has {len(labels)} classes, and the distribution has {classes.count}")
    if not classes.is_binary:
        labels = labels or list(range(classes.count))
        if not set(labels) <= set(range(classes.count)):
            raise UnreadableError(f"{name} must predict the labels 0 to {classes.count - 1}, and not {labels}")
        return decisions(model, classes, reading, labels, np.array(labels, np.int64))
    if len(labels) == 1:
        return constant_model(model, classes, _place_of_only_label(name, labels[0], reading, y))
    places = np.argsort(np.argsort(labels)) if labels else np.arange(2)
    if reading.positive in list(map(str, labels)):
        places = np.array([str(label) == reading.positive for label in labels], np.int64)
    formulas = {}
    if labels and places[-1]:
        formulas = {"as_linear": linear_score(model, X[:FEW]), "as_quadric": quadratic_score(model, X[:FEW])}
    return decisions(model, classes, reading, labels, places, cut=_cut(model, labels, reading), **formulas)


def decisions(
    model: Any, classes: Classes, reading: Reading, labels: list[Any], places: Ints, **more: Any
) -> Decisions:
    kind = Probabilities if hasattr(model, reading.probability_from) else Decisions
    return kind(model, classes, reading, labels, places, **more)


def _place_of_only_label(name: str, label: Any, reading: Reading, y: Floats) -> int:
    if (y == y[0]).all():
        return int(y[0] > 0)
    if reading.positive is not None:
        return int(str(label) == reading.positive)
    if isinstance(label, str):
        raise ValueError(f"{name} has seen only the class {label}, which has no sign")
    return int(label > 0)


def _cut(model: Any, labels: list[Any], reading: Reading) -> float:
    if foreign.gives_raw_scores(model):
        return 0.0
    if reading.cut is not None:
        return reading.cut
    if labels and not isinstance(labels[0], str):
        return float(labels[0] + labels[1]) / 2
    if reading.is_decided and not labels and reading.positive is None:
        raise UnreadableError(f"{type(model).__name__} has no classes_, and the pilot met no such model. {DECLARE}")
    return 0.0


def gives_probabilities(score: Decisions, X: Floats) -> bool:
    """Whether the model has a `predict_proba`, and what that gives are probabilities."""
    if not hasattr(score.classifier, "predict_proba") or foreign.gives_raw_scores(score.classifier):
        return False
    try:
        return are_probabilities(floats(score.answer("predict_proba", X)).reshape(len(X), -1))
    except (NotImplementedError, AttributeError):  # a wrapper that offers it whatever it wraps
        return False
