"""Turning what a user's code gives for a problem into the score that a study judges."""

from dataclasses import dataclass, replace
from typing import Any, cast

from scipy.special import softmax

from simulate.adapters.models import Decisions, OneClass
from simulate.adapters.reading import Probability, UnreadableError
from simulate.adapters.scores import as_score
from simulate.core.arrays import Floats, floats
from simulate.core.score import Probabilistic, Score
from simulate.core.trust import is_built_in
from simulate.losses import Loss
from simulate.losses.classes import LogLoss
from simulate.methods.base import Fitted, Method, Model, Problem


def fit_and_read(method: Method, problem: Problem) -> Model:
    """A user's own class gets copies of the sample, which it may overwrite, and its score follows the reading."""
    if is_built_in(type(method)):
        return method.fit(problem)
    model = method.fit(replace(problem, X=problem.X.copy(), y=problem.y.copy(), mass=problem.mass.copy()))
    if not (hasattr(model, "score") and hasattr(model, "notes")):
        raise TypeError(f"{type(method).__name__}.fit must return Fitted(score), not {model!r:.80}")
    if isinstance(model, Fitted):
        return replace(model, function=score_of(model.function, problem))
    return model


def score_of(output: Any, problem: Problem) -> Score:
    """From a fitted model or a function of X. If the case has a loss, the score is on the scale of that."""
    score = as_score(output, problem.labelling, problem.reading, problem.X, problem.y)
    if not problem.reading.has_loss or isinstance(score, OneClass):
        return score
    is_binary = problem.labelling.is_binary
    if isinstance(score, Decisions) and (not isinstance(score, Probabilistic) or problem.loss.probability(0.0) is None):
        if score.labels and not hasattr(score.classifier, "decision_function"):
            raise UnreadableError(f"{type(score.classifier).__name__} gives no score for the loss. Leave loss out")
        return _Margin(score)
    if isinstance(score, Decisions | Probability):
        return _BestScore(score, problem.loss if is_binary else LogLoss())
    return score


@dataclass(frozen=True, eq=False)
class _Margin:
    """A model's own real score."""

    source: Any

    def __call__(self, X: Floats) -> Floats:
        return floats((self.source.margin or self.source.ranks)(X))

    @property
    def counts_costs(self) -> bool:
        return bool(getattr(self.source, "counts_costs", False))


@dataclass(frozen=True, eq=False)
class _BestScore(_Margin):
    """The score that is best for a loss where η is the p̂ of `source`."""

    loss: Loss | LogLoss

    def __call__(self, X: Floats) -> Floats:
        return floats(self.loss.minimiser(self.probability(X)))

    def probability(self, X: Floats) -> Floats:
        return cast(Probabilistic, self.source).probability(X)


@dataclass(frozen=True, eq=False)
class WithSoftmax:
    """Scores for the log-loss of several classes, whose p̂ is their softmax."""

    function: Score

    def __call__(self, X: Floats) -> Floats:
        return floats(self.function(X))

    def probability(self, X: Floats) -> Floats:
        return floats(softmax(self(X), axis=1))
