"""The two kinds of stored work: measurements of a fitted model, and jobs that need no sample."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, ClassVar, TypeAlias, cast

import numpy as np

from simulate.core.arrays import Floats, Ints
from simulate.core.errors import InputError, as_count
from simulate.core.score import AxisAligned, Score
from simulate.counts import LineSample, Tally, draw_tally
from simulate.distributions import Distribution
from simulate.learners import Learner, Stump
from simulate.losses import Exponential, Loss
from simulate.methods import Boost, Method, Problem
from simulate.methods.base import Fitted, Model, Notes, uniform
from simulate.methods.path import BoostingPath
from simulate.risk.evaluator import Evaluator
from simulate.sweep.seeds import generator, seed_globals, seed_of

Rows: TypeAlias = Mapping[str, Any]
"""Columns by name. Each is a scalar or an array; scalars repeat to the arrays' length."""


class Sampling(StrEnum):
    """How a sample is drawn."""

    POINTS = "points"
    COUNTS = "counts"


@dataclass(frozen=True, eq=False)
class Parts:
    """A learner or loss that the method does not use is None."""

    distribution: Distribution
    method: Method
    learner: Learner | None
    loss: Loss | None

    @cached_property
    def stream(self) -> int:
        return seed_of(self.distribution)

    @property
    def fitting(self) -> tuple[Learner, Loss]:
        """The learner and the loss, with stand-ins where the method ignores them."""
        return self.learner or Stump(), self.loss or Exponential()

    def memory(self, n: int, rounds: int) -> float:
        """Peak bytes of a fit to n rows: the sample and its copies, the learner's tables and the method's own."""
        d = self.distribution.d
        return 24.0 * n * d + self.method.memory(n, d, rounds) + (self.learner.memory(n, d) if self.learner else 0)

    def require_boosting(self, purpose: str) -> None:
        if not isinstance(self.method, Boost):
            raise InputError(f"method: {purpose} needs a boosting method, not {type(self.method).__name__}")


@dataclass(frozen=True, eq=False)
class _Refitted:
    """The model of a method that has rounds but keeps no path."""

    models: dict[int, Model]
    fit: Callable[[int], Model]
    rounds: int

    def _at(self, t: int | None) -> Model:
        t = self.rounds if t is None else t
        if t not in self.models:
            self.models[t] = self.fit(t)
        return self.models[t]

    def score(self, t: int | None = None) -> Score:
        return self._at(t).score()

    def notes(self, t: int | None = None) -> Notes:
        return self._at(t).notes()


@dataclass(eq=False)
class Trial:
    """One replicate: its sample, and the model fitted to it.

    Its random numbers depend only on (seed, distribution, n, replicate), so methods are compared on the same data.

    Attributes
    ----------
    parts, seed, n, replicate : whose it is.
    rounds, model : how far it was fitted, and the result; `model.score(t)` is f_t.
    sampling, given : points or counts; and any real rows that stand in place of a sample.
    """

    parts: Parts
    seed: int
    n: int
    replicate: int
    rounds: int
    model: Model = field(init=False)
    _sample: Tally | LineSample = field(init=False)
    _evaluators: dict[int, Evaluator] = field(default_factory=dict)
    sampling: Sampling = field(default=Sampling.POINTS, kw_only=True)
    given: Tally | None = field(default=None, kw_only=True)
    _choices: dict[int, int] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.seed_globals(0)
        self._sample = self.given or self._drawn(self._stream(0))
        self.model = self._fitted(self._sample, self.rounds)
        if self.parts.method.has_rounds and isinstance(self.model, Fitted):  # which knows only its last round
            self.model = _Refitted({self.rounds: self.model}, partial(self._fitted, self._sample), self.rounds)

    def _drawn(self, rng: np.random.Generator) -> Tally | LineSample:
        if self.sampling is Sampling.POINTS:
            return Tally(*self.P.sample(self.n, rng))
        return LineSample(self.P, self.n, rng) if self.P.support is None else draw_tally(self.P, self.n, rng)

    def _fitted(self, sample: Tally | LineSample, rounds: int) -> Model:
        self.seed_globals(1)
        method = self.parts.method
        learner, loss = self.parts.fitting
        if isinstance(sample, LineSample):
            return cast(Boost, method).fit_line(sample, loss, rounds)
        mass = uniform(len(sample.y)) if sample.counts is None else sample.counts / self.n
        size = None if sample.counts is None else self.n
        model = method.fit(Problem(sample.X, sample.y, mass, learner, loss, rounds, self._stream(1), size))
        if not (hasattr(model, "score") and hasattr(model, "notes")):
            raise TypeError(f"{type(method).__name__}.fit must return Fitted(score), not {model!r:.80}")
        return model

    def refit(self, rows: Ints, rounds: int) -> BoostingPath:
        """The path of the same method on some rows of the sample."""
        return cast(BoostingPath, self._fitted(Tally(self.X[rows], self.y[rows]), rounds))

    def chosen(self, rule: Any, rounds: int) -> int:
        """The t that a stopping rule chooses. It sees a path of its own length, whatever else shares the fit."""
        if id(rule) not in self._choices:
            seen = copy.copy(self)
            seen.model = self.path.first(rounds)
            self.seed_globals(2)
            self._choices[id(rule)] = as_count(f"the t that {rule.label} chose", rule.choose(seen, rounds), 0, rounds)
        return self._choices[id(rule)]

    def _stream(self, stage: int) -> np.random.Generator:
        return generator(self.seed, self.parts.stream, self.n, self.replicate, stage)

    def seed_globals(self, stage: int) -> None:
        """Seed the global generators for a stage: 0 draws, 1 fits and 2 measures."""
        seed_globals(self.seed, self.parts.stream, self.n, self.replicate, stage)

    @property
    def _points(self) -> Tally:
        if self.sampling is Sampling.COUNTS:
            raise TypeError("a sample of counts has no list of points: use trial.tally(score)")
        return cast(Tally, self._sample)

    @property
    def X(self) -> Floats:
        """The sample's points, of shape (n, d)."""
        return self._points.X

    @property
    def y(self) -> Floats:
        """The sample's labels, ±1."""
        return self._points.y

    def tally(self, score: Score) -> Tally:
        """The sample as rows on each of which `score` is constant, however it was drawn."""
        if isinstance(self._sample, LineSample):
            return self._sample.tally(cast(AxisAligned, score).cuts(0))
        return self._sample

    @property
    def P(self) -> Distribution:
        return self.parts.distribution

    @property
    def path(self) -> BoostingPath:
        """The model of a boosting method."""
        if not isinstance(self.model, BoostingPath):
            raise TypeError("only a boosting method has a path")
        return self.model

    def rng(self) -> np.random.Generator:
        """Random numbers for a measurement: independent of the sample, and the same at every call."""
        return self._stream(2)

    def evaluator(self, points: int) -> Evaluator:
        """True risks, on about this many test points if they have to be sampled."""
        if points not in self._evaluators:
            self._evaluators[points] = Evaluator(self.P, self.parts.loss, self.rng(), points)
        return self._evaluators[points]


class Measurement(ABC):
    """Maps a fitted model at one stopping time to rows of the table named `table`."""

    table: ClassVar[str]
    replicates: int | None = None
    """Measure only this many of the first replicates."""
    last_only: bool = False
    """Measure only at the largest n of each schedule."""
    longest_only: bool = False
    """Measure only at the largest t of each n."""
    needs_points: ClassVar[bool] = True
    """False if it reads the sample only through `trial.tally`, so that it can be taken on counts too."""
    released: ClassVar[bool] = True
    """False for one that built-in experiments have gained since the release."""

    @abstractmethod
    def measure(self, trial: Trial, t: int | None) -> Rows:
        """The rows for f_t. The fit may have run beyond t, and nothing beyond t may affect them."""

    def check(self, parts: Parts) -> None:  # noqa: B027
        """Raise InputError if the measurement does not apply to these parts."""

    def check_size(self, n: int) -> None:  # noqa: B027
        """Raise InputError if a sample of this size is beyond the measurement."""

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        """A rough time, which only orders and batches the work."""
        return 1e-3

    def memory(self, parts: Parts) -> float:
        """Peak bytes, beyond those of the fit."""
        return 0.0


class Job(ABC):
    """Seeded work that is not a fit, and that returns rows of the table named `table`.

    A job with fields named `distribution`, `method`, `learner` or `loss` runs once for each case, with its parts.
    """

    table: ClassVar[str]
    replicates: int = 1
    released: ClassVar[bool] = True
    """False for one that studies have gained since the release."""

    @abstractmethod
    def run(self, rng: np.random.Generator) -> Rows: ...

    def seconds(self) -> float:
        """A rough time, which only orders and batches the work."""
        return 1.0

    def memory(self) -> float:
        """Peak bytes."""
        return 0.0


def as_columns(rows: Sequence[Rows]) -> Rows:
    """Rows given one mapping at a time."""
    return {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
