"""Fitting another library's classifier, and reading it as a score. It only ever gets copies, which it may overwrite."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.core.classes import TWO_CLASSES, Classes, one_hot
from simulate.core.score import Score
from simulate.learners.stump import Split
from simulate.outside.foreign import names_minus_one, prediction_options


def answer_of(classifier: Any, method: str, X: Floats) -> Any:
    return getattr(classifier, method)(X.copy(), **prediction_options(classifier))


def _are_shares(values: Any) -> bool:
    return bool(((values >= 0) & (values <= 1)).all())


@dataclass(frozen=True, eq=False)
class Predictions:
    """±1 from `predict`. Of two `classes_` the later is +1. A model without them says +1 above `cut`."""

    classifier: Any
    cut: float = 0.0

    def __call__(self, X: Floats) -> Floats:
        values = np.ravel(answer_of(self.classifier, "predict", X))
        classes = classes_of(self.classifier)
        if len(classes) == 2 and np.isin(values, classes).all():
            return np.where(values == max(classes), 1.0, -1.0)
        cut = 0.5 if len(classes) == 2 and _are_shares(values) else self.cut
        return np.where(floats(values) > cut, 1.0, -1.0)

    def ranks(self, X: Floats) -> Floats:
        """The finest order that it has, chosen as scikit-learn's scorers choose."""
        if hasattr(self.classifier, "decision_function"):
            return floats(np.ravel(answer_of(self.classifier, "decision_function", X)))
        if isinstance(self, Probabilities):
            return self.probability(X)
        return self(X) if classes_of(self.classifier) else floats(np.ravel(answer_of(self.classifier, "predict", X)))


class Probabilities(Predictions):
    """The same, for a model that estimates η too."""

    def probability(self, X: Floats) -> Floats:
        if not hasattr(self.classifier, "predict_proba"):
            return np.clip(floats(np.ravel(answer_of(self.classifier, "predict", X))), 0, 1)
        table = floats(answer_of(self.classifier, "predict_proba", X)).reshape(len(X), -1)
        classes = classes_of(self.classifier)
        return table[:, classes.index(max(classes)) if len(classes) == table.shape[1] else -1]


class _OneClass(Split):
    def probability(self, X: Floats) -> Floats:
        return (1 + self(X)) / 2


def classes_of(classifier: Any) -> list[Any]:
    return list(np.ravel(getattr(classifier, "classes_", [])).tolist())


def _constant(classifier: Any, sign: float) -> Score:
    return (_OneClass if hasattr(classifier, "predict_proba") else Split)(0, -np.inf, 0.0, sign)


def predictions(classifier: Any, X: Floats | None = None, y: Floats | None = None) -> Score:
    """The score of a fitted model. The sample that it was fitted to, with labels ±1, settles what it leaves open."""
    classes = classes_of(classifier)
    if len(classes) > 2:
        raise ValueError(f"{type(classifier).__name__} has {len(classes)} classes, and the distribution has two")
    if len(classes) == 1:
        if y is not None and (y == y[0]).all():
            return _constant(classifier, float(y[0]))
        if isinstance(classes[0], str):
            raise ValueError(f"{type(classifier).__name__} has seen only the class {classes[0]}, which has no sign")
        return _constant(classifier, 1.0 if classes[0] > 0 else -1.0)
    if not classes and X is not None and y is not None and _predicts_shares(classifier, X[:4096], y[:4096]):
        name = type(classifier).__name__
        warnings.warn(f"{name}.predict seems to give probabilities, so they are cut at one half", stacklevel=1)
        return Probabilities(classifier, 0.5)
    return (Probabilities if hasattr(classifier, "predict_proba") else Predictions)(classifier)


def _predicts_shares(model: Any, X: Floats, y: Floats) -> bool:
    """Whether `predict` estimates the share of +1, and not the label or its mean."""
    values = floats(np.ravel(answer_of(model, "predict", X)))
    if np.isin(values, (-1, 0, 1)).all():
        return False
    from_share, from_mean = abs(values.mean() - np.mean(y > 0)), abs(values.mean() - y.mean())
    if from_mean < min(from_share, 0.05):
        return False
    return _are_shares(values) or bool(from_share < 1e-6)  # as by least squares on the labels 0 and 1


@dataclass(frozen=True, eq=False)
class Votes:
    """1 for the class that a classifier predicts. It was fitted to the labels `classes`, numbered from 0."""

    classifier: Any
    classes: Ints
    count: int

    def __call__(self, X: Floats) -> Floats:
        answer = np.asarray(answer_of(self.classifier, "predict", X))
        if answer.shape == (len(X), self.count):  # as LightGBM's own booster gives
            return floats(answer)
        if not np.isin(answer, np.arange(len(self.classes))).all():
            raise ValueError(f"{type(self.classifier).__name__} must predict the labels 0 to {self.count - 1}")
        return one_hot(self.classes[answer.astype(np.int64)], self.count)


class VotesWithProbabilities(Votes):
    def probability(self, X: Floats) -> Floats:
        table = np.zeros((len(X), self.count))
        seen = np.array(classes_of(self.classifier) or range(len(self.classes)), np.int64)
        table[:, self.classes[seen]] = answer_of(self.classifier, "predict_proba", X)[:, : len(seen)]
        return table


@dataclass(frozen=True)
class _OneOfMany:
    label: int
    count: int

    def __call__(self, X: Floats) -> Floats:
        return one_hot(np.full(len(X), self.label), self.count)

    probability = __call__


def read(model: Any, classes: Classes, X: Floats | None = None, y: Floats | None = None) -> Score:
    """The score of a model that has been fitted, if known to this sample."""
    if classes.is_binary:
        return predictions(model, X, y)
    return _votes(model, np.arange(classes.count), classes.count)


def _votes(model: Any, seen: Ints, count: int) -> Score:
    return (VotesWithProbabilities if hasattr(model, "predict_proba") else Votes)(model, seen, count)


def fitted(classifier: Any, X: Floats, y: Floats, classes: Classes = TWO_CLASSES, **options: Floats) -> Score:
    """Fit a classifier to a sample. Many refuse a single class, which is normal in a small sample.

    For two classes it is given the labels 0 and 1, which all libraries take, unless its parameters name the label −1.
    """
    seen, numbered = np.unique(classes.indices(y), return_inverse=True)
    if len(seen) == 1:
        return _constant(classifier, float(y[0])) if classes.is_binary else _OneOfMany(int(seen[0]), classes.count)
    if not classes.is_binary and type(classifier).__module__.startswith("xgboost"):  # it refuses labels that skip one
        return _votes(classifier.fit(X.copy(), numbered, **options), seen, classes.count)
    labels = y if classes.is_binary and names_minus_one(classifier) else classes.indices(y)
    classifier.fit(X.copy(), labels.astype(np.int64), **options)
    return read(classifier, classes, X, y)
