"""Labels and scores for K classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.core.errors import InputError, require
from simulate.core.score import Score
from simulate.core.trust import is_built_in
from simulate.design.standard import FittedCurve, TrueRisk
from simulate.learners.classifiers import answer_of, classes_of
from simulate.learners.labels import Labelling
from simulate.losses import Loss
from simulate.methods import Boost, NeuralNet
from simulate.methods.kernel import KernelMethod
from simulate.methods.l1 import L1Method
from simulate.risk import Brier


def largest(scores: Floats) -> Ints:
    """The column of each row's largest entry. A tie, up to rounding, goes to the lowest."""
    top = scores.max(axis=1, keepdims=True)
    return np.asarray((scores >= top - 1e-12 * np.abs(np.nan_to_num(top))).argmax(axis=1))


def one_hot(labels: Any, count: int) -> Floats:
    return floats(np.ravel(labels)[:, None] == np.arange(count))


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
class _OneClass:
    label: int
    count: int

    def __call__(self, X: Floats) -> Floats:
        return one_hot(np.full(len(X), self.label), self.count)

    probability = __call__


class ManyClasses(Labelling):
    def __init__(self, count: int) -> None:
        self.names = tuple(map(str, range(count)))
        self.symbols = "".join(chr(ord("0") + k) for k in range(count))

    def indices(self, labels: Floats) -> Ints:
        return labels.astype(np.int64)

    def predict(self, scores: Floats) -> Floats:
        if scores.shape[1:] != (len(self.names),) or np.isnan(scores).any():
            raise ValueError(f"a score must give {len(self.names)} numbers, not NaN, for each row: one for each class")
        return floats(largest(scores))

    def columns(self, eta: Floats) -> Floats:
        return eta

    def from_columns(self, scores: Floats) -> Floats:
        return scores

    def doubt(self, labels: Floats, scores: Floats) -> str:
        return ""

    def profile(self, eta: Floats, loss: Loss | None, score: Score, X: Floats) -> dict[str, Any]:
        return {}

    def require_eta(self, values: Floats, n: int) -> None:
        shape = (n, len(self.names))
        require(np.shape(values) == shape, "eta", f"of shape {shape}, with a column for each class", np.shape(values))
        is_bad = ~((values >= 0).all(axis=1) & (np.abs(values.sum(axis=1) - 1) < 1e-6))
        require(not is_bad.any(), "eta", "non-negative, and sum to 1 in each row", values[is_bad][:1].ravel().tolist())

    def losses(self, loss: Loss | None, labels: Floats, scores: Floats) -> Floats:
        """SAMME's exponential loss, or else a binary loss for each class against the rest."""
        own = one_hot(labels, len(self.names))
        if loss is None:
            return floats(np.exp(scores.mean(axis=1) - (own * scores).sum(axis=1)))
        return floats(loss(((2 * own - 1) * scores).ravel()).reshape(scores.shape).sum(axis=1))

    def gain(self, stakes: Floats, scores: Floats) -> float:
        return float(stakes[np.arange(len(scores)), largest(scores)].sum())

    def fitted(self, classifier: Any, X: Floats, y: Floats, **options: Floats) -> Score:
        classes, numbered = np.unique(self.indices(y), return_inverse=True)
        if len(classes) == 1:
            return _OneClass(int(classes[0]), len(self.names))
        if type(classifier).__module__.startswith("xgboost"):  # it alone refuses labels that skip a number
            return self._votes(classifier.fit(X.copy(), numbered, **options), classes)
        classifier.fit(X.copy(), self.indices(y), **options)
        return self.read(classifier)

    def read(self, model: Any, X: Floats | None = None, y: Floats | None = None) -> Score:
        return self._votes(model, np.arange(len(self.names)))

    def _votes(self, model: Any, classes: Ints) -> Score:
        return (VotesWithProbabilities if hasattr(model, "predict_proba") else Votes)(model, classes, len(self.names))

    def check(self, method: Any, measurements: Sequence[Any], metrics: Sequence[Any]) -> None:
        def refusal(key: str, name: str, instead: str) -> InputError:
            return InputError(f"{key}: {name} needs two classes, and the distribution has {len(self.names)}. {instead}")

        if isinstance(method, Boost | L1Method | KernelMethod | NeuralNet):
            name = type(method).__name__
            raise refusal("method", name, f"Use Samme() or OneVsRest({name}()); in YAML, samme or one_vs_rest")
        if len(self.names) > (most := getattr(method, "max_classes", len(self.names))):
            raise InputError(f"method: {type(method).__name__} takes at most {most} classes, not {len(self.names)}")
        for metric in (metric for metric in metrics if not isinstance(metric, Brier)):
            raise refusal("metrics", metric.name, "Use brier")
        for measurement in (m for m in measurements if is_built_in(type(m))):
            if not isinstance(measurement, TrueRisk | FittedCurve):
                raise refusal("measurements", type(measurement).__name__, "Leave it out")
