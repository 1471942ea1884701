"""One replicate of one case at one n."""

import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import numpy as np

from simulate.adapters.scores import left_unchanged
from simulate.core.arrays import Floats, Ints
from simulate.core.classes import Classes
from simulate.core.clock import working_time
from simulate.core.errors import as_count
from simulate.core.score import Score
from simulate.core.seeds import call_seeded, generator, seed_globals
from simulate.distributions import Distribution
from simulate.distributions.scenario import TrainAndTest
from simulate.losses import Loss
from simulate.losses.classes import ClassLoss
from simulate.methods.base import Fitted, Model, Stops
from simulate.methods.path import Path, Refitted
from simulate.risk.evaluator import Evaluator
from simulate.risk.test_set import shared
from simulate.samples import SAMPLES, Sampling
from simulate.samples.base import Sample
from simulate.samples.coupled import STREAM
from simulate.samples.parts import Parts
from simulate.samples.tally import Tally

DRAWING, FITTING, MEASURING, CHOOSING_DISTRIBUTIONS = range(4)
"""The stages of a trial, each of which has random numbers of its own."""


def distributions_of(parts: Parts, seed: int, n: int, replicate: int) -> TrainAndTest:
    """The distribution that one replicate is drawn from, and the distribution that it is judged on."""
    return parts.scenario.fixed or parts.scenario.at(
        n, generator(seed, parts.stream, n, replicate, CHOOSING_DISTRIBUTIONS)
    )


@dataclass(eq=False)
class Trial:
    """One replicate: its sample, and the model fitted to it.

    Its random numbers depend only on (seed, distribution, n, replicate), so methods are compared on the same data.

    Attributes
    ----------
    parts, seed, n, replicate : whose it is.
    rounds, model : how far it was fitted, and the result; `model.score(t)` is f_t.
    fit_seconds : the CPU time of that fit.
    sampling, given : points or counts; and any real rows that stand in place of a sample.
    stops : the only stopping times that will be measured, if those are known.
    coupled : whether its sample is the start of the replicate's one endless sample. None of its random numbers then
        depends on the distribution.
    has_own_test_points : whether its test points are drawn afresh, and not shared with the replicate's other sizes.
    """

    parts: Parts
    seed: int
    n: int
    replicate: int
    rounds: int
    model: Model = field(init=False)
    _evaluators: dict[int, Evaluator] = field(default_factory=dict)
    sampling: str = field(default=Sampling.POINTS, kw_only=True)
    given: Tally | None = field(default=None, kw_only=True)
    stops: Stops = field(default=None, kw_only=True)
    coupled: bool = field(default=False, kw_only=True)
    has_own_test_points: bool = field(default=False, kw_only=True)
    fit_seconds: float = field(init=False)
    _sample: Sample = field(init=False)
    _data: Any = field(init=False)
    _test_distribution: Distribution = field(init=False)
    _choices: dict[int, int] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.seed_globals(DRAWING)
        self._sample = SAMPLES[self.sampling](self.parts, self.n)
        training_distribution, self._test_distribution = distributions_of(self.parts, self.seed, self.n, self.replicate)
        if self.coupled:
            self._data = self._sample.draw_coupled(training_distribution, self.seed, self.replicate)
        else:
            self._data = self.given or self._sample.draw(training_distribution, self._stream(DRAWING))
        began = working_time()
        self.model = self._whole(self._data, self.rounds, self.stops)
        self.fit_seconds = working_time() - began

    def _fitted(self, data: Any, rounds: int, stops: Stops = None) -> Model:
        def fit() -> Model:
            return self._sample.fit(data, rounds, self._stream(FITTING), stops)

        return call_seeded(fit, self.seed, self._subject, self.n, self.replicate, FITTING)

    def _whole(self, data: Any, rounds: int, stops: Stops = None) -> Model:
        """For a method with rounds it is a path, though the method may give only its last round."""
        model = self._fitted(data, rounds, stops)
        if self.parts.method.has_rounds and isinstance(model, Fitted):
            return Refitted({rounds: model}, partial(self._fitted, data), rounds)
        return model

    def refit(self, rows: Ints, rounds: int) -> Path:
        """The path of the same method on some rows of the sample."""
        with left_unchanged(self.model.score(), self.X):
            return cast(Path, self._whole(Tally(self.X[rows], self.y[rows]), rounds))

    def stopping_time(self, rule: Any, t: int | None) -> int | None:
        """A schedule's t or, if it has a rule, what that chooses up to there."""
        if rule is None:
            return t
        return self.chosen(rule, t or 0)

    def chosen(self, rule: Any, rounds: int) -> int:
        """The t that a stopping rule chooses. It sees a path of its own length, whatever else shares the fit."""
        if id(rule) not in self._choices:
            seen = copy.copy(self)
            seen.model = self.path.first(rounds)
            self.seed_globals(MEASURING)
            self._choices[id(rule)] = as_count(f"the t that {rule.label} chose", rule.choose(seen, rounds), 0, rounds)
        return self._choices[id(rule)]

    @property
    def _subject(self) -> int:
        return STREAM if self.coupled else self.parts.stream

    def _stream(self, stage: int) -> np.random.Generator:
        return generator(self.seed, self._subject, self.n, self.replicate, stage)

    def seed_globals(self, stage: int) -> None:
        """Seed the global generators for a stage: 0 draws, 1 fits and 2 measures."""
        seed_globals(self.seed, self._subject, self.n, self.replicate, stage)

    @property
    def _points(self) -> Tally:
        if not self._sample.has_points:
            raise TypeError("a sample of counts has no list of points: use trial.tally(score)")
        return cast(Tally, self._data)

    @property
    def X(self) -> Floats:
        """The sample's points, of shape (n, d)."""
        return self._points.X

    @property
    def y(self) -> Floats:
        """The sample's labels: ±1, or 0 to K−1 for more classes."""
        return self._points.y

    def tally(self, score: Score) -> Tally:
        """The sample as rows on each of which `score` is constant, however it was drawn."""
        return self._sample.tally(self._data, score)

    @property
    def P(self) -> Distribution:
        """The distribution that the model is judged on."""
        return self._test_distribution

    @property
    def labelling(self) -> Classes:
        return self.P.labelling

    @property
    def loss(self) -> Loss | ClassLoss | None:
        """That of its φ-risk."""
        return self.parts.loss_for(self.labelling)

    @property
    def path(self) -> Any:
        """The model of a method with rounds: `score(t)`, `staged(X)` and, for our boosters, `steps` and `errors`."""
        if not isinstance(self.model, Path):
            raise TypeError("only a method with rounds has a path")
        return self.model

    def rng(self) -> np.random.Generator:
        """Random numbers for a measurement: independent of the sample, and the same at every call."""
        return self._stream(MEASURING)

    def evaluator(self, points: int) -> Evaluator:
        """True risks, on about this many test points if they have to be sampled."""
        if points not in self._evaluators:
            parts, place = self.parts, (self.seed, self._subject, self.replicate, MEASURING)
            if parts.shares_test_points and not self.has_own_test_points:
                sets = {points: shared(parts.distribution, self.P, points, place)}
            else:
                sets = {}
            self._evaluators[points] = Evaluator(self.P, self.loss, self.rng(), points, test_sets=sets)
        return self._evaluators[points]
