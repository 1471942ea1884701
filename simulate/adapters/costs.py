"""Whether a model was told of unequal costs, by class weights, priors, resampling or a threshold.

Its own decisions are then judged under a cost, since cutting its p̂ would count the costs twice. The pilot finds a
weighting that neither its parameters nor its decisions show.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simulate.adapters.foreign import deciding, held_in, parameters_of
from simulate.adapters.models import Probabilities
from simulate.core.arrays import Floats
from simulate.core.score import Score

_PRIORS = ("priors", "class_prior")
_WEIGHTS = ("class_weight", "class_weights", "auto_class_weights")
_SWITCHES = {
    **dict.fromkeys(["is_unbalance", "unbalance", "unbalanced_sets"], False),
    **{
        f"{side}_{name}": 1
        for side in ("pos", "neg")
        for name in ("bagging_fraction", "bagging", "sub_row", "subsample")
    },
    "scale_pos_weight": 1,
    "fit_prior": True,
}
"""Each with the value at which it weights nothing."""


def counts_costs(model: Any, count: int = 2, shares: Sequence[Floats] = ()) -> bool:
    """`count` is the number of classes. Priors that equal any of `shares` are the data's own, and weight nothing."""
    for each in deciding(model):
        given = parameters_of(each)
        if "response_method" in given and given.get("threshold") != "auto":  # fixed or tuned
            return True
        if any(hasattr(step, "fit_resample") for step in held_in(given)):
            return True
        if any(
            _weights_classes(each, name, value, count, shares) for name, value in given.items() if value is not None
        ):
            return True
    return False


def has_own_threshold(score: Score, X: Floats) -> bool:
    """scikit-learn names its thresholds. Any other model has one if its decisions at X do not follow its p̂."""
    if not isinstance(score, Probabilities) or is_made_by(score.classifier, "sklearn"):
        return False
    return not score.classes.follows(score(X), score.probability(X))


def is_made_by(model: Any, *libraries: str) -> bool:
    """Whether all that decides in it is of these libraries' own classes."""
    return all(type(each).__module__.partition(".")[0] in libraries for each in deciding(model))


def _weights_classes(model: Any, name: str, value: Any, count: int, shares: Sequence[Floats]) -> bool:
    if name in _SWITCHES:
        return bool(value != _SWITCHES[name])
    if name not in (*_PRIORS, *_WEIGHTS):
        return False
    if isinstance(value, str):
        default = getattr(inspect.signature(type(model)).parameters.get(name), "default", None)
        return value not in ("None", "empirical") and (name in _WEIGHTS or value != default)
    if name in _PRIORS:
        return not any(np.shape(value) == own.shape and np.allclose(value, own, rtol=0.02, atol=0) for own in shares)
    weights = list(value.values()) if isinstance(value, Mapping) else list(value)
    weights += [1] * (count - len(weights))  # a class that is not named
    return len(set(weights)) > 1
