"""The true risks of any fitted classifier."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import InputError, as_count, require
from simulate.core.score import Score
from simulate.distributions import Distribution
from simulate.distributions.base import as_generator
from simulate.distributions.scenario import Scenario
from simulate.learners.classifiers import Probabilities, answer_of, classes_of, predictions, read
from simulate.losses import Loss
from simulate.losses.base import as_loss
from simulate.methods.path import BoostingPath
from simulate.risk.evaluator import FEW, Evaluator, Risks
from simulate.risk.metrics import Metric, require_suitable


@dataclass(frozen=True, eq=False)
class _Outside:
    """A score, with the probabilities of the classifier that it comes from."""

    score: Score
    model: Any

    def __call__(self, X: Floats) -> Floats:
        return self.score(X)

    def probability(self, X: Floats) -> Floats:
        return Probabilities(self.model).probability(X)

    def ranks(self, X: Floats) -> Floats:
        return self.score(X)


def as_score(model: Any) -> Score:
    """The score of a fitted classifier, whose second class counts as +1, or a score as it is."""
    if isinstance(getattr(model, "path_", None), BoostingPath):
        return cast(Score, model.path_.score())
    if hasattr(model, "decision_function") and len(classes_of(model)) != 1:
        score = partial(answer_of, model, "decision_function")
        return _Outside(score, model) if hasattr(model, "predict_proba") else score
    if hasattr(model, "predict"):
        if not hasattr(model, "classes_"):
            raise InputError(f"model: {model!r:.80} has no classes_. Give a classifier that has been fitted")
        return predictions(model)
    if not callable(model):
        raise InputError(f"{model!r} is neither a fitted classifier nor a function of X")
    return cast(Score, model)


def score_for(P: Distribution, model: Any) -> Score:
    if P.labelling.is_binary:
        return as_score(model)
    return read(model, P.labelling) if hasattr(model, "predict") else cast(Score, model)


def evaluate(
    P: Distribution,
    model: Any,
    loss: Loss | None = None,
    *,
    clip: float = math.inf,
    points: int = 2**17,
    rng: np.random.Generator | int = 0,
    score: Literal["decision", "probability"] = "decision",
    metrics: Sequence[Metric] = (),
) -> Risks:
    """The excess risks of a fitted classifier or a score.

    Parameters
    ----------
    P : the distribution.
    model : a fitted classifier, or a function of X.
    loss : for the φ-risks, and to turn a score into a p̂.
    clip : the level at which the clipped φ-risk cuts the score.
    points, rng : the number of test points and their seed, if the risks have to be sampled.
    score : "decision" takes `decision_function` as it is. "probability" takes the score that is best for the loss
        at `predict_proba`, as is right for a model on another scale, such as a logistic regression's full logit.
    metrics : further metrics, such as `Brier()`, for `Risks.metrics`.
    """
    require(isinstance(P, Distribution), "P", "a distribution such as Triangle()", P)
    require(not P.depends_on_n, "P", "one law, such as P.laws_at(n, rng)[1]", P)
    P = Scenario(P).at(1).test
    require(clip > 0, "clip", "positive", clip)
    require(score in ("decision", "probability"), "score", '"decision" or "probability"', score)
    require(all(isinstance(metric, Metric) for metric in metrics), "metrics", "a list such as [Brier()]", metrics)
    if getattr(model, "n_features_in_", P.d) != P.d:
        raise InputError(f"the model was fitted to {model.n_features_in_} features, but the distribution has {P.d}")
    for metric in metrics:
        require_suitable(metric, P.labelling)
    loss = None if loss is None else as_loss(loss)
    function = score_for(P, model)
    if score == "probability":
        function = _through_link(model, loss)
    elif not (callable(model) or hasattr(model, "decision_function")):
        loss = None
    elif loss and isinstance(function, _Outside):
        _check_scale(function, loss, P)
    evaluator = Evaluator(P, loss, as_generator(rng), as_count("points", points, 16 * FEW))
    if isinstance(getattr(model, "loss_", None), Loss):  # its p̂ is its own, whichever loss it is judged by
        own = replace(evaluator, loss=model.loss_ if score == "decision" else loss)
    else:
        own = evaluator
    risks = evaluator(function, clip)
    return replace(risks, metrics={metric.column: own.metric(metric, function)[0] for metric in metrics})


def _through_link(model: Any, loss: Loss | None) -> Score:
    if loss is None or not hasattr(model, "predict_proba"):
        raise InputError('score="probability" needs a loss, and a model that has predict_proba')
    return _Outside(lambda X: loss.minimiser(Probabilities(model).probability(X)), model)


def _check_scale(function: _Outside, loss: Loss, P: Distribution) -> None:
    X = P.rows(P.draw(64, np.random.default_rng(0)))
    implied = loss.probability(function(X))
    if implied is not None and np.abs(implied - function.probability(X)).max() > 0.01:
        warnings.warn(
            f"{type(function.model).__name__}'s decision_function is not on the scale of the {type(loss).__name__} "
            'loss, so its φ-risk is too large. Pass score="probability" to judge its predict_proba instead.',
            stacklevel=3,
        )
