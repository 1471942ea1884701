"""Whether a model has counted unequal costs already, so that cutting its p̂ at a cost would count them twice."""

import itertools

import numpy as np

from simulate.adapters.costs import counts_costs, has_own_threshold, is_made_by
from simulate.adapters.foreign import BOOSTERS
from simulate.adapters.reading import Reading, UnreadableError
from simulate.core.arrays import Floats, on_copies
from simulate.core.classes import one_hot
from simulate.core.score import Probabilistic, Score
from simulate.pilot.fits import Draw, Pilot

SAMPLES = 6
WEIGHTED = 0.2
"""A p̂ whose log-odds are off by more than this, beyond chance, comes from a weighted sample."""


def _was_told(pilot: Pilot, draw: Draw, score: Score) -> bool:
    """Whether its parameters weight the classes."""
    model = getattr(getattr(score, "source", score), "classifier", None)
    shares = one_hot(pilot.classes.indices(draw.y), pilot.classes.count).mean(axis=0)
    return model is not None and counts_costs(model, pilot.classes.count, [shares, pilot.P.priors])


def has_counted_costs(pilot: Pilot, draw: Draw, score: Score) -> bool:
    return _was_told(pilot, draw, score) or has_own_threshold(score, draw.fresh)


def require_known_weights(pilot: Pilot, reading: Reading) -> None:
    """The mean of an unweighted p̂ over its sample is close to each class's share of that sample."""
    if pilot.method.is_boosting:
        return
    told, shifts = set(), []
    for draw, model in itertools.islice(pilot.fits(reading), SAMPLES):
        score = model.score()
        if len(np.unique(draw.y)) < pilot.classes.count:
            continue
        told.add(_was_told(pilot, draw, score))
        shows_weights = not pilot.method.gives_users_score and is_made_by(
            getattr(score, "classifier", None), "sklearn", *BOOSTERS
        )
        if not (reading.counts_costs or shows_weights) and (estimate := _probability(pilot, score, draw.X)) is not None:
            shifts.append(_shift_of_log_odds(pilot, estimate, draw.y))
    if len(told) > 1:
        raise _refusal("some of its fits weight the classes, and others do not")
    if len(shifts) > 1:
        error = np.std(shifts, axis=0, ddof=1) / np.sqrt(len(shifts))
        if (np.abs(np.mean(shifts, axis=0)) > WEIGHTED + 3 * error).any():
            raise _refusal("the mean of its p̂ is not its sample's share of each class, as if it weighted them")


def _probability(pilot: Pilot, score: Score, X: Floats) -> Floats | None:
    if isinstance(score, Probabilistic):
        return on_copies(score.probability, X)
    if pilot.has_loss and pilot.classes.is_binary:
        return pilot.loss.probability(on_copies(score, X))
    return None


def _shift_of_log_odds(pilot: Pilot, estimate: Floats, y: Floats) -> Floats:
    """For each class, one Newton step towards the shift that would make the mean of p̂ its share."""
    columns = pilot.classes.columns(estimate)
    excess = (columns - one_hot(pilot.classes.indices(y), pilot.classes.count)).sum(axis=0)
    return np.asarray(excess / ((columns * (1 - columns)).sum(axis=0) + 1))


def _refusal(seen: str) -> UnreadableError:
    return UnreadableError(
        f'{seen}, so it may have counted the costs already. Give the metric as Cost(c, use="predict") to judge its own '
        'decisions, or as Cost(c, use="probability") to cut its p̂ at c'
    )
