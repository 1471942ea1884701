"""What a search maximises: a method's limit on a candidate, or its mean excess at one n.

A search exploits any flaw in its objective. A fit of a few hundred rounds leaves errors that more rounds would remove,
and so does a small sample. So a gauge has *levels*. The search runs at level 0, and a find counts only if it is still
there at levels 1 and 2, which have many times the rounds or the points.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.errors import InputError
from simulate.core.score import Score
from simulate.design.case import Case
from simulate.design.sweep import Schedule
from simulate.design.trial import Trial
from simulate.distributions import Distribution
from simulate.distributions.base import is_one_law
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import Method
from simulate.risk.evaluator import Evaluator
from simulate.samples.counts import counts_of
from simulate.samples.parts import Parts
from simulate.samples.tally import Tally
from simulate.samples.weighted import Cloud
from simulate.theory.choice import SpanRole, instruments
from simulate.theory.clouds import HUGE_N
from simulate.theory.newton import minimise_many
from simulate.theory.span import basis_on_support, can_solve

CLEAR = 0.1
"""A wrong score counts in full once it is this far from zero. A tie, or a score of zero, counts for nothing."""
MAX_SOLVED_POINTS = 64


class Reading(NamedTuple):
    value: float
    """The excess risk."""
    merit: float
    """What the search climbs. Where nothing is wrong it is negative, and says how near a score is to the wrong sign."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A method with its learner, its loss and one schedule."""

    method: Method
    learner: Learner | None
    loss: Loss | None
    schedule: Schedule

    @classmethod
    def of(cls, case: Case) -> "Subject":
        if len(case.schedules) > 1:
            raise InputError(f"a search takes one schedule, not {', '.join(s.label for s in case.schedules)}")
        return cls(case.parts.method, case.parts.learner, case.parts.loss, case.schedules[0])

    def on(self, P: Distribution) -> Parts:
        return Parts(P, self.method, self.learner, self.loss)

    def takes_counts(self, P: Distribution, n: int) -> bool:
        return n > 10**5 and not (self.schedule.rule or counts_of(self.on(P), n).obstacle())

    def fitted(self, P: Distribution, n: int, seed: int) -> tuple[Trial, Score]:
        """Candidates that share a seed share their random numbers too, so that their differences are not noise."""
        parts, rounds, rule = self.on(P), self.schedule.t(n), self.schedule.rule
        if self.takes_counts(P, n):
            trial = Trial(parts, seed, n, 0, rounds or 0, sampling="counts")
        else:
            given = Tally(*P.sample(n, seed)) if is_one_law(P) else None
            trial = Trial(parts, seed, n, 0, rounds or 0, given=given)
        return trial, trial.model.score(trial.chosen(rule, rounds or 0) if rule else rounds)

    def excess(self, P: Distribution, n: int, seed: int, points: int = 1024) -> float:
        trial, score = self.fitted(P, n, seed)
        return replace(trial.evaluator(points), loss=None, max_cells=2**16)(score).excess_risk


class Gauge(ABC):
    restart: int
    """How many candidates one restart tries."""
    tries: int
    """And all restarts together, by default."""

    @abstractmethod
    def read(self, P: Distribution, level: int, seed: int) -> Reading: ...

    def read_all(self, candidates: Sequence[Distribution], seed: int) -> list[Reading] | None:
        """All at once at level 0, if that is quicker."""
        return None


class Way(StrEnum):
    """How a limit is found."""

    SOLVED = "solving for the limit exactly"
    FITTED = "fitting the distribution itself"
    SAMPLED = "fitting a sample"

    @classmethod
    def of(cls, case: Case) -> "Way":
        P, schedule = case.parts.distribution, case.schedules[0]
        used = instruments(case)[schedule]
        if not is_one_law(P):
            return cls.SAMPLED
        if used.role is SpanRole.BOTH_ENDS and _is_small(P, case.parts.fitting[0]):
            return cls.SOLVED
        return cls.FITTED if used.clouds else cls.SAMPLED


def _is_small(P: Distribution, learner: Learner) -> bool:
    return P.support is not None and len(P.support[1]) <= MAX_SOLVED_POINTS and can_solve(P, learner)


def _on_atoms(P: Distribution, scores: Floats, doubt: Floats | float, loss: Loss) -> Reading:
    assert P.support is not None
    X, mass = P.support
    eta = P.eta(X)
    stakes, toward = mass * np.abs(2 * eta - 1), scores * np.sign(eta - 0.5)
    wrongness = np.clip((-toward - doubt) / CLEAR, 0, 1)
    if merit := float(stakes @ wrongness):
        return Reading(float(stakes @ (wrongness > 0)), merit)
    # As a share of the best score, so that an η near ½ does not pass for a near miss.
    best = np.clip(np.abs(loss.minimiser(eta)), 1e-3, 3)
    return Reading(0.0, -float(np.min(np.clip(toward / best, 0, 1), where=np.abs(eta - 0.5) > 1e-3, initial=1.0)))


@dataclass(frozen=True, eq=False)
class Limit(Gauge):
    """The excess risk at n = ∞."""

    subject: Subject
    way: Way

    @property
    def restart(self) -> int:  # type: ignore[override]
        return 1500 if self.way is Way.SOLVED else 100

    @property
    def tries(self) -> int:  # type: ignore[override]
        return {Way.SOLVED: 12_000, Way.FITTED: 800, Way.SAMPLED: 400}[self.way]

    def sample_size(self, level: int) -> int:
        return int(512 * 6**level)

    def rounds(self, level: int) -> int:
        return self.subject.schedule.rounds or int(100 * 10**level)

    def is_solved(self, P: Distribution) -> bool:
        return self.way is Way.SOLVED and _is_small(P, self.subject.on(P).fitting[0])

    def solved(self, candidates: Sequence[Distribution]) -> list[tuple[Floats, Floats]]:
        """The best score in the span at each candidate's points, and the doubt about it."""
        learner, loss = self.subject.on(candidates[0]).fitting
        supports = [P.support for P in candidates if P.support is not None]
        bases = [basis_on_support(X, learner).as_matrix() for X, _ in supports]
        values = np.zeros((len(bases), *np.max([basis.shape for basis in bases], axis=0)))
        masses = np.zeros((2, *values.shape[:2]))
        for k, (P, (X, mass), basis) in enumerate(zip(candidates, supports, bases, strict=True)):
            values[k, : len(X), : basis.shape[1]] = basis
            masses[:, k, : len(X)] = mass * P.eta(X), mass * (1 - P.eta(X))
        scores, moves = minimise_many(values, masses[0], masses[1], loss)
        return [(scores[k, : len(X)], 1e-4 + 4 * moves[k, : len(X)]) for k, (X, _) in enumerate(supports)]

    def read_all(self, candidates: Sequence[Distribution], seed: int) -> list[Reading] | None:
        if not (candidates and all(map(self.is_solved, candidates))):
            return None
        loss = self.subject.on(candidates[0]).fitting[1]
        return [_on_atoms(P, *solution, loss) for P, solution in zip(candidates, self.solved(candidates), strict=True)]

    def score(self, P: Distribution, level: int, seed: int) -> Score:
        """The score that stands for the limit."""
        if self.is_solved(P):
            return lambda X: self.solved([P])[0][0]
        if self.way is Way.SAMPLED:
            return self.subject.fitted(P, self.sample_size(level), seed)[1]
        method, schedule = self.subject.method.on_population(), self.subject.schedule
        assert method is not None
        rounds = self.rounds(level) if method.has_rounds else 0
        n = math.ceil(min(rounds ** (1 / (1 - schedule.alpha)), HUGE_N)) if schedule.alpha else 10 ** (4 + 2 * level)
        size = 2 ** (8 + 2 * level) if P.support is None else 2**14
        cloud, rng = Cloud(replace(self.subject.on(P), method=method), n, size), np.random.default_rng(seed)
        return cloud.fit(cloud.draw(P, rng), rounds, rng).score()

    def read(self, P: Distribution, level: int, seed: int) -> Reading:
        if readings := self.read_all([P], seed):
            return readings[0]
        if self.way is Way.SAMPLED:
            excess = self.subject.excess(P, self.sample_size(level), seed, 1024 * 2**level)
            return Reading(excess, excess)
        score = self.score(P, level, seed)
        if P.support is not None:
            return _on_atoms(P, on_copies(score, P.support[0]), 1e-3, self.subject.on(P).fitting[1])
        excess = Evaluator(P, None, np.random.default_rng(seed), 1024 * 4**level, 2**16)(score).excess_risk
        return Reading(excess, excess)


@dataclass(frozen=True, eq=False)
class AtSize(Gauge):
    """The mean excess risk at n, less a baseline's on the same samples. Each level has four times the replicates."""

    subject: Subject
    baseline: Subject | None
    n: int
    restart = 60
    tries = 480

    def read(self, P: Distribution, level: int, seed: int) -> Reading:
        seeds = range(seed, seed + 2 * 4**level)
        excess = floats([self.subject.excess(P, self.n, each) for each in seeds])
        if self.baseline:
            excess -= [self.baseline.excess(P, self.n, each) for each in seeds]
        return Reading(float(excess.mean()), float(excess.mean()))
