"""The two kinds of stored work: measurements of a fitted model, and jobs that need no sample."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import InputError
from simulate.core.identity import describe, digest
from simulate.distributions import Distribution
from simulate.learners import Learner, Stump
from simulate.losses import Exponential, Loss
from simulate.methods import Boost, Method, Problem
from simulate.methods.base import Model, uniform
from simulate.methods.path import Path
from simulate.risk.evaluator import Evaluator

Rows: TypeAlias = Mapping[str, Any]
"""Columns by name. Each is a scalar or an array; scalars repeat to the arrays' length."""


def generator(seed: int, subject: int, *position: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(subject, *position)))


def seed_of(value: object) -> int:
    """A number that depends on a value's name and parameters, but not on the text of its code."""
    return int(digest(describe(value))[:16], 16) | 1 << 63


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

    def require_boosting(self, purpose: str) -> None:
        if not isinstance(self.method, Boost):
            raise InputError(f"method: {purpose} needs a boosting method, not {type(self.method).__name__}")


@dataclass(eq=False)
class Trial:
    """One replicate: its sample, and the model fitted to it.

    Its random numbers depend only on (seed, distribution, n, replicate), so methods are compared on the same data.
    """

    parts: Parts
    seed: int
    n: int
    replicate: int
    rounds: int
    X: Floats = field(init=False)
    y: Floats = field(init=False)
    model: Model = field(init=False)
    _evaluators: dict[int, Evaluator] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.X, self.y = self.P.sample(self.n, self._stream(0))
        problem = Problem(self.X, self.y, uniform(self.n), *self.parts.fitting, self.rounds, self._stream(1))
        self.model = self.parts.method.fit(problem)

    def _stream(self, purpose: int) -> np.random.Generator:
        return generator(self.seed, self.parts.stream, self.n, self.replicate, purpose)

    @property
    def P(self) -> Distribution:
        return self.parts.distribution

    @property
    def path(self) -> Path:
        """The model of a boosting method."""
        if not isinstance(self.model, Path):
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

    @abstractmethod
    def measure(self, trial: Trial, t: int | None) -> Rows:
        """The rows for f_t. The fit may have run beyond t, and nothing beyond t may affect them."""

    def check(self, parts: Parts) -> None:  # noqa: B027
        """Raise InputError if the measurement does not apply to these parts."""

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        """A rough time, which only orders and batches the work."""
        return 1e-3


class Job(ABC):
    """Seeded work that is not a fit, and that returns rows of the table named `table`.

    A job with fields named `distribution`, `method`, `learner` or `loss` runs once for each case, with its parts.
    """

    table: ClassVar[str]
    replicates: int = 1

    @abstractmethod
    def run(self, rng: np.random.Generator) -> Rows: ...

    def seconds(self) -> float:
        """A rough time, which only orders and batches the work."""
        return 1.0


def as_columns(rows: Sequence[Rows]) -> Rows:
    """Rows given one mapping at a time."""
    return {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
