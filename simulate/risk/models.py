"""The true risks of any fitted classifier."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from simulate.adapters import reading
from simulate.adapters.costs import counts_costs, has_own_threshold
from simulate.adapters.foreign import gives_raw_scores
from simulate.adapters.models import Decisions, gives_probabilities, read
from simulate.adapters.reading import DECLARE, Declared, Probability, Reading, are_probabilities
from simulate.adapters.scores import as_score, require_plain_columns
from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, on_copies
from simulate.core.errors import InputError, as_count, require
from simulate.core.names import named
from simulate.core.score import AxisAligned, Linear, Probabilistic, Score
from simulate.core.seeds import globals_kept
from simulate.distributions import Distribution
from simulate.distributions.base import as_generator
from simulate.distributions.scenario import fixed_distributions
from simulate.losses import Loss
from simulate.losses.base import as_loss
from simulate.methods.path import BoostingPath
from simulate.risk.evaluator import FEW, Evaluator, Risks
from simulate.risk.metrics import Metric, require_suitable

Scale = Literal["auto", "decision", "probability"]
_PHI_RISKS = [f"excess_{kind}phi_risk{part}" for kind in ("", "clipped_") for part in ("", "_se")] + ["phi_reliable"]


def _draws(P: Distribution) -> tuple[Floats, Floats]:
    with globals_kept():
        return P.sample(max(min(1024, 2**22 // P.d), 16), 0)


def score_for(P: Distribution, model: Any, scale: Scale = "auto") -> Score:
    """A fitted classifier as a study reads it, or a function of X as a score."""
    X, y = _draws(P)
    if not _is_function(model):
        return _of_classifier(P, model, X, y)
    function = _function_of(model)
    if isinstance(function, AxisAligned | Linear):
        return function
    values = on_copies(function, X)
    if isinstance(function, Declared):
        is_probability = isinstance(function, Probability)
        other = "decision" if is_probability else "probability"
        require(scale != other, "score", f"left out for a function that is declared {type(function).__name__}", scale)
    else:
        is_probability = _is_probability(P, X, values, scale)
    own = reading.Scale.PROBABILITY if is_probability else reading.Scale.SIGNED
    return as_score(function, P.labelling, Reading(is_decided=True, scale=own, has_columns=values.ndim == 2), X, y)


def _is_probability(P: Distribution, X: Floats, values: Floats, scale: Scale) -> bool:
    """For the values of an undeclared function. There is no fit to repeat, so any doubt is for the user to settle."""
    if scale == "probability" and not are_probabilities(values):
        raise InputError('model: for score="probability" it must give probabilities that sum to 1 over the classes')
    if scale != "auto":
        return scale == "probability"
    if not are_probabilities(values) or np.isin(values, (0, 1)).all():
        return False
    if values.size > len(X):
        return True
    if values.min() <= 0.5 and (P.eta(X) < 0.5).any() and np.ptp(values) > 0:
        raise InputError(
            "model: its values all lie from 0 to 1, so it is not plain whether to cut them at 0 or at ½. Give "
            'Probability(f) or score="probability" if they estimate η, and otherwise Signed(f) or score="decision"'
        )
    return False


def _read(P: Distribution, model: Any, X: Floats, y: Floats) -> Score:
    """A classifier by its `predict`, with the label that sorts last as +1."""
    own = Reading(counts_costs=counts_costs(model, P.labelling.count, [P.priors]))
    score = read(model, P.labelling, own, X, y)
    if not isinstance(score, Decisions):
        return score
    answer = score.answer("predict", X)
    if answer.size == len(X) and not np.isin(answer, score.labels).all() and not gives_raw_scores(model):
        raise InputError(f"model: its predict gives other values than its labels. {DECLARE}, with f = model.predict")
    if not gives_probabilities(score, X):
        own = replace(own, probability_from="")
    elif has_own_threshold(score, X):
        own = replace(own, counts_costs=True)
    return read(model, P.labelling, own, X, y)


def _of_classifier(P: Distribution, model: Any, X: Floats, y: Floats) -> Score:
    is_binary = P.labelling.is_binary
    if is_binary and not hasattr(model, "classes_"):
        raise InputError(
            f"model: {model!r:.80} has no classes_. Give a classifier that has been fitted, or a regressor's predict "
            "as Probability(f) or Signed(f)"
        )
    decisions = _read(P, model, X, y)
    if is_binary and isinstance(path := getattr(model, "path_", None), BoostingPath):
        own = path.score()  # whose risks can be exact
        if ((own(X) > 0) == (decisions(X) > 0)).all():
            return own
    if is_binary and isinstance(decisions, Decisions) and set(decisions.labels) not in ({0, 1}, {-1, 1}):
        ranks = decisions.ranks(X)
        if 0 < np.ptp(ranks) < np.inf and np.ptp(y) and np.corrcoef(ranks, y)[0, 1] < -0.15:
            raise InputError(
                f"model: of its labels, {max(decisions.labels)!r} sorts last and so is +1, but it goes with −1. Fit "
                "the model to the labels ±1, or 0 and 1"
            )
    return decisions


@checks_types
def evaluate(
    P: Distribution,
    model: Any,
    loss: Loss | None = None,
    *,
    clip: float = math.inf,
    points: int = 2**17,
    rng: np.random.Generator | int | None = 0,
    score: Scale = "auto",
    metrics: Sequence[Metric] = (),
) -> Risks:
    """The excess risks of a fitted classifier or a score. A classifier's 0-1 risk is that of its `predict`.

    Parameters
    ----------
    P : the distribution.
    model : a fitted classifier, or a function of X, which may be declared as `Probability(f)` or `Signed(f)`.
    loss : for the φ-risks, and to turn a function's score into a p̂.
    clip : the level at which the clipped φ-risk cuts the score.
    points, rng : the number of test points and their seed, if the risks have to be sampled.
    score : what the φ-risks judge. "decision" takes `decision_function`, or the function, as it is. "probability"
        takes the score that is best for the loss at `predict_proba`, or at the function's value. By default it is
        "decision", unless the model's own p̂ shows that to be on another scale, as a logistic regression's logit is.
    metrics : further metrics, such as `Brier()`, for `Risks.metrics`.
    """
    P, loss = named("distribution", P), named("loss", loss)
    require(isinstance(P, Distribution), "P", "a distribution such as Triangle()", P)
    P = fixed_distributions(P).test
    require(clip > 0, "clip", "positive", clip)
    require(score in ("auto", "decision", "probability"), "score", '"auto", "decision" or "probability"', score)
    require(all(isinstance(metric, Metric) for metric in metrics), "metrics", "a list such as [Brier()]", metrics)
    if getattr(model, "n_features_in_", P.d) != P.d:
        raise InputError(f"the model was fitted to {model.n_features_in_} features, but the distribution has {P.d}")
    if P.labelling.is_binary and _is_function(model) and score == "auto" and not isinstance(model, Declared):
        require_plain_columns(on_copies(_function_of(model), _draws(P)[0]))
    if not P.labelling.is_binary and _needs_two_labels(P, model, loss, metrics):
        P = P.with_two_labels
    for metric in metrics:
        require_suitable(metric, P.labelling)
    loss = as_loss(loss) if loss is not None and P.labelling.is_binary else None
    decisions = score_for(P, model, score)
    margin = _margin(P, model, decisions, loss, score) if loss else None
    points = as_count("points", points, 16 * FEW)
    evaluator = Evaluator(P, loss if margin is decisions else None, as_generator(rng), points)
    risks = evaluator(decisions, clip)
    if margin is not None and margin is not decisions:
        of_margin = replace(evaluator, loss=loss)(margin, clip)
        risks = replace(risks, **{name: getattr(of_margin, name) for name in _PHI_RISKS})
    if not _is_function(model):  # its p̂ is its own, whichever loss it is judged by
        evaluator = replace(evaluator, loss=model.loss_ if _is_our_path(model, decisions) else None)
    return replace(risks, metrics={metric.column: evaluator.metric(metric, decisions)[0] for metric in metrics})


def _is_function(model: Any) -> bool:
    return not hasattr(model, "predict")


def _function_of(model: Any) -> Score:
    """The score of a model that has no `predict`."""
    function = model if callable(model) else getattr(model, "decision_function", None)
    if function is None:
        raise InputError(f"{model!r} is neither a fitted classifier nor a function of X")
    return cast(Score, function)


def _needs_two_labels(P: Distribution, model: Any, loss: Loss | None, metrics: Sequence[Metric]) -> bool:
    if _is_function(model):
        return P.n_classes == 2 and (loss is not None or np.ndim(_function_of(model)(_draws(P)[0])) == 1)
    has_signs = -1 in getattr(model, "classes_", ())
    return has_signs or loss is not None or not all(metric.wants_columns for metric in metrics)


def _is_our_path(model: Any, decisions: Score) -> bool:
    return isinstance(getattr(model, "loss_", None), Loss) and not isinstance(decisions, Decisions)


def _margin(P: Distribution, model: Any, decisions: Score, loss: Loss, scale: Scale) -> Score | None:
    """The score whose φ-risk is taken; None for a model that has only decisions."""
    X, y = _draws(P)
    if isinstance(decisions, Probability):
        scale = "probability"
    is_plain = _is_our_path(model, decisions) or _is_function(model)
    if is_plain and scale != "probability":
        return decisions
    source = _read(P, model, X, y) if _is_our_path(model, decisions) else decisions
    own = source.margin if isinstance(source, Decisions) else None
    if not isinstance(source, Probabilistic):
        require(scale != "probability", "model", 'one that has a p̂, for score="probability"', model)
        return own
    implied = loss.probability(own(X)) if scale == "auto" and own else None
    is_on_other_scale = implied is not None and np.abs(implied - source.probability(X)).max() > 0.01
    if scale == "probability" or is_on_other_scale:
        return lambda Z: loss.minimiser(source.probability(Z))
    return own
