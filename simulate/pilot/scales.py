"""What outside code's output means: the scale of a bare score, or the labels and the cut of a fitted model."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeAlias, cast

import numpy as np

from simulate.adapters.foreign import gives_raw_scores
from simulate.adapters.models import Decisions, OneClass, gives_probabilities
from simulate.adapters.reading import (
    DECLARE,
    UNDECIDED,
    Declared,
    Reading,
    Scale,
    UnreadableError,
    are_probabilities,
    as_one_column,
)
from simulate.adapters.scores import require_plain_columns
from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.classes import TWO_CLASSES
from simulate.core.score import Linear, Score
from simulate.pilot.fits import Draw, Pilot
from simulate.pilot.mirrored import Mirrored, cut_between

Reader: TypeAlias = Callable[[Score, Draw], Floats | None]
"""Gives some values of a fit, or None if the fit is of another kind than the first."""

SAMPLES = 4
"""How many samples a question gets, unless the first settles it. A refusal waits for all of the pilot's."""


def reading_of(pilot: Pilot, draw: Draw, score: Score) -> Reading:
    """From the first fit, and any further ones that it calls for."""
    reading = Reading(is_decided=True, has_loss=pilot.has_loss)
    if isinstance(score, Decisions):
        return _of_model(pilot, draw, score, reading)
    if isinstance(score, OneClass):
        pilot.ignores_labels = True
        return reading
    if pilot.method.gives_users_score and not pilot.method.is_boosting:
        return _of_function(pilot, draw, score, reading)
    return replace(reading, scale=Scale.SIGNED)


def _mirrored(pilot: Pilot, read: Reader) -> Iterator[Mirrored]:
    """The fits to more and more samples, and to their opposite labels."""
    found, cause = [], "it was of another kind"
    for draw, model in pilot.fits(UNDECIDED):
        if (straight := read(model.score(), draw)) is None:
            continue
        try:
            opposite = read(pilot.fit(draw._replace(y=-draw.y), UNDECIDED).score(), draw)
        except Exception as error:
            cause = f"{error!r:.120}"
            continue
        if opposite is not None:
            found.append((straight, opposite, draw.eta))
            yield Mirrored(*map(np.concatenate, zip(*found, strict=True)))
    if not found:
        raise UnreadableError(
            f"the scale of its score is found by a second fit, to the opposite labels, which failed: {cause}. {DECLARE}"
        )


def _scale(pilot: Pilot, read: Reader) -> tuple[Scale | None, Mirrored]:
    """An exact mirror image needs only one sample."""
    for count, fits in enumerate(_mirrored(pilot, read), 1):
        scale = fits.scale()
        is_exact = fits.sums_exactly_to(1 if scale == Scale.PROBABILITY else 0) and np.ptp(fits.straight) > 0
        if scale and (is_exact or count >= SAMPLES):
            break
    pilot.ignores_labels = fits.ignores_labels
    return scale, fits


def _not_plain(fits: Mirrored) -> UnreadableError:
    values = fits.straight[np.isfinite(fits.straight)]
    if fits.ignores_labels:
        seen = "it ignores the labels, and is 0 at some points"
    else:
        total = np.median(np.nan_to_num(fits.straight + fits.opposite))
        seen = f"its fits to a sample and to the opposite labels sum to about {total:.3g}"
    return UnreadableError(
        f"it is not plain where its score is to be cut. The values run from {values.min(initial=np.inf):.3g} to "
        f"{values.max(initial=-np.inf):.3g}, and {seen}. A signed score sums to 0, and a probability stays between 0 "
        f"and 1 and sums to 1. Note that the labels y are ±1, and not 0 and 1. {DECLARE}"
    )


def _of_function(pilot: Pilot, draw: Draw, score: Score, reading: Reading) -> Reading:
    classes = pilot.classes
    values = pilot.call(partial(on_copies, score, draw.fresh), draw)
    if np.isnan(values).any():
        labels = "±1" if classes.is_binary else f"0 to {classes.count - 1}"
        raise FloatingPointError(f"the score is NaN at some points. Check that the method takes the labels {labels}")
    classes.require_scores(as_one_column(values) if classes.is_binary else values, len(values))
    reading = replace(reading, has_columns=values.ndim == 2)
    if isinstance(score, Declared):
        return reading
    if classes.is_binary:
        require_plain_columns(values)
    if values.ndim == 2 and values.shape[1] > 1:  # the largest is predicted, on either scale
        return replace(reading, scale=Scale.PROBABILITY if are_probabilities(values) else Scale.SIGNED)
    if pilot.has_loss and not are_probabilities(values):
        return replace(reading, scale=Scale.SIGNED)

    def read(own: Score, draw: Draw) -> Floats | None:
        if isinstance(own, Decisions | OneClass | Declared):
            return None
        return as_one_column(pilot.call(partial(on_copies, own, draw.fresh), draw))

    scale, fits = _scale(pilot, read)
    if fits.ignores_labels and (pilot.has_loss or isinstance(score, Linear)):
        scale = Scale.SIGNED
    if pilot.has_loss and scale == Scale.PROBABILITY:
        raise UnreadableError(f"its score looks like a probability, and not like one for its loss. {DECLARE}")
    if scale is None and not pilot.has_loss:
        raise _not_plain(fits)
    return replace(reading, scale=scale or Scale.SIGNED)


def _of_model(pilot: Pilot, draw: Draw, score: Decisions, reading: Reading) -> Reading:
    """A model is read by its `predict`, which may give labels of any kind, or real numbers."""
    if not gives_probabilities(score, draw.fresh):
        reading = replace(reading, probability_from="")
    if not pilot.classes.is_binary or gives_raw_scores(score.classifier):
        return reading
    answer = score.answer("predict", draw.fresh)
    if answer.size > len(answer):
        return replace(reading, cut=0.0)
    if score.labels and np.isin(answer, score.labels).all():
        has_signs = set(score.labels) in ({0, 1}, {-1, 1})
        return reading if has_signs else replace(reading, positive=_positive_label(pilot, score.labels))
    if answer.dtype.kind not in "biuf":
        raise UnreadableError(f"{type(score.classifier).__name__} predicts words, so it must list them in classes_")
    return _of_regressor(pilot, draw, reading)


def _positive_label(pilot: Pilot, labels: list[object]) -> str:
    """The label that a model leans to where its sample has +1, more than its fit to the opposite labels does."""

    def leaning(score: Score, draw: Draw) -> Floats | None:
        if not isinstance(score, Decisions):
            return None
        return np.array([np.tanh(score.ranks(draw.X)) @ draw.y])

    *_, fits = itertools.islice(_mirrored(pilot, leaning), SAMPLES)
    signs = np.sign(fits.straight - fits.opposite)
    first, last = np.sort(np.array(labels)).tolist()
    if abs(signs.sum()) == len(signs):
        return str(last if signs[0] > 0 else first)
    if isinstance(last, str):
        raise UnreadableError(
            f"its fits do not show whether {first!r} or {last!r} stands for +1. Fit the model to y as it is given"
        )
    return str(last)


def _predictions(score: Score, X: Floats) -> Floats:
    return floats(cast(Decisions, score).answer("predict", X)).ravel()


def _of_regressor(pilot: Pilot, draw: Draw, reading: Reading) -> Reading:
    """A model that lists no classes, or predicts more than those, is cut halfway between its two labels."""
    scale, fits = _scale(pilot, lambda own, draw: _predictions(own, draw.fresh) if isinstance(own, Decisions) else None)
    levels = np.unique(fits.values)
    if len(levels) <= 3 and (levels == levels.round()).all():  # it predicts the labels themselves
        return replace(reading, cut=float(levels.mean()) if len(levels) == 2 else 0.0)
    if scale is None:
        cut = _cut_by_single_labels(pilot, draw)
    else:
        cut = 0.5 if scale == Scale.PROBABILITY else 0.0
    if cut is None:
        raise _not_plain(fits)
    if cut == 0.5 and not reading.probability_from:
        reading = replace(reading, probability_from="predict")
    return replace(reading, cut=cut)


def _cut_by_single_labels(pilot: Pilot, draw: Draw) -> float | None:
    """A regression on one label alone gives that label back."""
    try:
        scores = (
            pilot.fit(draw._replace(y=np.full(pilot.n, label)), UNDECIDED).score() for label in TWO_CLASSES.labels
        )
        low, high = (float(_predictions(score, draw.X).mean()) for score in scores)
    except Exception:  # it needs both labels, so nothing more can be learnt
        return None
    return cut_between(low, high)
