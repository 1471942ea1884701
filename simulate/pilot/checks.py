"""Holding what a study assumes of outside code against fits of that code."""

import pickle
from functools import partial

import numpy as np

from simulate.adapters.fitting import fitted
from simulate.adapters.foreign import members, parameters_of, prepared
from simulate.adapters.reading import Reading, Scale, UnreadableError
from simulate.adapters.recipe import Recipe, at_size, recipes_in
from simulate.core.arrays import Floats
from simulate.core.score import Probabilistic
from simulate.methods.base import Model
from simulate.methods.path import Path
from simulate.pilot.fits import Draw, Pilot

EARLY_STAGES = (1, 4, 16)
"""Here many points lie near the boundary, where a threshold of the model's own shows."""
MOST_ROUNDS = 1000
"""Of the fit whose stages are checked. A library may change its defaults at some hundreds of rounds."""


def _agree(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-6, atol=1e-7, equal_nan=True)


def require_plain(pilot: Pilot, draw: Draw, model: Model, reading: Reading) -> None:
    """Refuse a fit that does not follow the reading, or whose shortcuts do not give the model's own answers."""
    pilot.method.check_fit(model, draw.fresh)
    score = model.score()
    pilot.classes.require_scores(pilot.call(partial(score, draw.fresh.copy()), draw), len(draw.fresh))
    if reading.scale == Scale.PROBABILITY and not reading.has_loss and not isinstance(score, Probabilistic):
        raise UnreadableError("the scores of its own kind of model are probabilities. Return each as Probability(f)")
    if own := getattr(score, "source", None):  # from which a score for the loss was made
        ours, theirs = (pilot.classes.predict(each(draw.fresh.copy())) for each in (score, own))
        if np.mean(ours != theirs) > 0.002:
            raise UnreadableError(
                "the model's predict does not follow its own probabilities or scores, so it is not plain which of "
                "them the loss is to judge. Return the one that you mean, as Probability(f) or Signed(f)"
            )


def repeats(pilot: Pilot, draw: Draw, model: Model, reading: Reading) -> bool:
    values = pilot.values(model.score(), draw)
    return _agree(values, pilot.values(pilot.fit(draw, reading).score(), draw))


def require_true_stages(pilot: Pilot, draw: Draw, model: Model, reading: Reading) -> None:
    rounds = min(pilot.rounds, MOST_ROUNDS)
    if not isinstance(model, Path) or rounds < 2:
        return
    stops = [t for t in EARLY_STAGES if t < rounds]
    long = pilot.fit(draw, reading, *stops, rounds)
    stages = [pilot.values(long.score(t), draw) for t in stops]
    for t, stage in zip(stops, stages, strict=True):
        short = pilot.fit(draw, reading, t)
        pilot.method.check_fit(short, draw.fresh)
        if not _agree(stage, pilot.values(short.score(), draw)):
            raise UnreadableError(
                f"stage {t} of a fit of {rounds} rounds differs from its fit of {t}, so one fit cannot serve every t. "
                "Give a booster without Staged, with a grid over its number of rounds; or let a Method of your own "
                "return Fitted(score), to be fitted for each t"
            )


def require_true_copies(pilot: Pilot, draw: Draw, reading: Reading) -> None:
    """Each fit starts from a copy that is made from an estimator's parameters, and it may hold more than those."""
    for recipe in (*pilot.method.recipes(pilot.n), *recipes_in(pilot.learner)):
        if not recipe.original:
            continue
        original = at_size(pickle.loads(recipe.original), pilot.n)
        if any(parameters_of(member).get("warm_start") for member in members(original)):
            continue  # it would go on from its last fit, which no task does
        values = []
        for estimator in (Recipe.like(original).build(pilot.n, 0), prepared(original, 0)):
            score = pilot.call(partial(fitted, estimator, draw.X, draw.y, pilot.classes, reading), draw)
            values.append(np.c_[pilot.values(score, draw), score(draw.fresh)])
        if not _agree(*values):
            raise UnreadableError(
                f"a copy of this {type(original).__name__} that is made from its parameters is another model, so it "
                "holds a setting that get_params does not list. Make it and fit it inside a function of X and y"
            )
