"""What labels and scores look like. Two classes are the rule; a law with more brings its own `labelling`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, Ints, on_copies
from simulate.core.score import Probabilistic, Score, predict
from simulate.distributions import Distribution
from simulate.distributions.base import judging_law, probabilities
from simulate.learners.classifiers import fitted, predictions
from simulate.losses import Exponential, Loss


class Labelling:
    """Two classes: labels are ±1, and η and a score have one number for each point."""

    names: tuple[str, ...] = ("−1", "+1")
    symbols = "-+"
    """A character for each class, to spell out a picture."""

    def indices(self, labels: Floats) -> Ints:
        """Each label's place among `names`."""
        return (labels > 0).astype(np.int64)

    def predict(self, scores: Floats) -> Floats:
        return predict(scores)

    def columns(self, eta: Floats) -> Floats:
        """η with a column for each class."""
        return np.column_stack([1 - eta, eta])

    def from_columns(self, scores: Floats) -> Floats:
        """A score, from one with a column for each class."""
        return (scores[:, 1] - scores[:, 0]) / 2

    def doubt(self, labels: Floats, scores: Floats) -> str:
        """Why a score without a loss is probably not what its author meant, or nothing."""
        is_share = 0 <= scores.min() < scores.max() <= 1
        if is_share and np.mean(predict(scores - 0.5) != labels) + 0.1 < np.mean(predict(scores) != labels):
            return "the score looks like a probability p, but it predicts +1 above 0: return 2p − 1"
        return ""

    def profile(self, eta: Floats, loss: Loss | None, score: Score, X: Floats) -> dict[str, Any]:
        """Columns that set a score beside the best one, at some points."""
        optimal = predict(eta - 0.5) if loss is None else loss.minimiser(eta)
        rows = {"eta": eta, "optimal": optimal, "score": on_copies(score, X)}
        if isinstance(score, Probabilistic):
            rows["probability"] = on_copies(score.probability, X)
        return rows

    def require_eta(self, values: Floats, n: int) -> None:
        probabilities(values, n)

    def losses(self, loss: Loss | None, labels: Floats, scores: Floats) -> Floats:
        """What a booster minimises, at each point."""
        return (loss or Exponential())(labels * scores)

    def gain(self, stakes: Floats, scores: Floats) -> float:
        """The risk that a score saves, given an evaluator's `stakes`."""
        return float(stakes @ (scores > 0))

    def fitted(self, classifier: Any, X: Floats, y: Floats, **options: Floats) -> Score:
        """Another library's classifier, fitted and read as a score."""
        return fitted(classifier, X, y, **options)

    def read(self, model: Any, X: Floats | None = None, y: Floats | None = None) -> Score:
        """The same for one that has been fitted to this sample."""
        return predictions(model, X, y)

    def check(self, method: Any, measurements: Sequence[Any], metrics: Sequence[Any]) -> None:
        """Raise InputError for any part of a case that cannot work with these labels."""


TWO_CLASSES = Labelling()


def labelling_of(P: Distribution) -> Labelling:
    return getattr(judging_law(P, 1), "labelling", TWO_CLASSES)
