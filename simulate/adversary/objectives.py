"""What a search maximises: a method's limit on a candidate, or its mean excess at one n.

A search exploits any flaw in its objective. A fit of a few hundred rounds leaves errors that more rounds would remove,
and so does a small sample. So an objective has *levels*. The search runs at level 0, and a find counts only if it is
still there at levels 1 and 2, which have many times the rounds or the points.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from simulate.adapters.reading import Reading
from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.errors import InputError
from simulate.core.identity import unkeyed
from simulate.core.score import Score
from simulate.core.trust import acts_as
from simulate.design.case import Case
from simulate.design.standard import TrueRisk
from simulate.design.sweep import Schedule, Sweep
from simulate.design.trial import Trial
from simulate.design.work import listed_rows
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import Method
from simulate.risk.evaluator import Evaluator
from simulate.samples.counts import counts_of
from simulate.samples.parts import Parts
from simulate.samples.tally import Tally
from simulate.theory import limit_methods
from simulate.theory.limit_method import LimitMethod

CLEAR = 0.1
"""A wrong score counts in full once it is this far from zero. A tie, or a score of zero, counts for nothing."""
SIZES = tuple(32 * 2**k for k in range(8))
SAMPLED = "fitting a sample"
"""The way to a limit where no limit method serves."""


class Assessment(NamedTuple):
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
    reading: Reading | None = unkeyed(None)

    @classmethod
    def of(cls, case: Case) -> "Subject":
        if len(case.schedules) > 1:
            raise InputError(f"a search takes one schedule, not {', '.join(s.label for s in case.schedules)}")
        parts = case.parts
        return cls(parts.method, parts.learner, parts.loss, case.schedules[0], reading=parts.reading)

    def on(self, P: Distribution) -> Parts:
        return Parts(P, self.method, self.learner, self.loss, reading=self.reading)

    def case_on(self, P: Distribution, seed: int) -> Case:
        schedule = self.schedule
        alpha = () if schedule.alpha is None else (schedule.alpha,)
        rounds = () if schedule.rounds is None else (schedule.rounds,)
        sweep = Sweep(SIZES, alpha, rounds, stop=(schedule.rule,) if schedule.rule else ())
        return Case("candidate", self.on(P), sweep, seed, (TrueRisk(),), {})

    def takes_counts(self, P: Distribution, n: int) -> bool:
        return n > 10**5 and not (self.schedule.rule or counts_of(self.on(P), n).obstacle())

    def fitted(self, P: Distribution, n: int, seed: int) -> tuple[Trial, Score]:
        """Candidates that share a seed share their random numbers too, so that their differences are not noise."""
        parts, rounds, rule = self.on(P), self.schedule.t(n), self.schedule.rule
        if self.takes_counts(P, n):
            trial = Trial(parts, seed, n, 0, rounds or 0, sampling="counts")
        else:
            distribution = parts.scenario.one_distribution
            given = Tally(*distribution.sample(n, seed)) if distribution else None
            trial = Trial(parts, seed, n, 0, rounds or 0, given=given)
        return trial, trial.model.score(trial.stopping_time(rule, rounds))

    def excess(self, P: Distribution, n: int, seed: int, points: int = 1024) -> float:
        trial, score = self.fitted(P, n, seed)
        return replace(trial.evaluator(points), loss=None, max_cells=2**16)(score).excess_risk


class SearchBudget(NamedTuple):
    """How a search spends its tries, which depends on what one costs and on how exact it is."""

    restart: int
    """How many candidates one restart tries."""
    tries: int
    """And all restarts together, by default."""
    shrinking_steps: int
    least: float = 0.0
    """A smaller excess is not worth confirming."""


EXACT, FITTED, ON_SAMPLES = (
    SearchBudget(1500, 12_000, 1000, 1e-6),
    SearchBudget(100, 800, 150, 1e-3),
    SearchBudget(100, 400, 60, 2e-3),
)


class Objective(ABC):
    @property
    @abstractmethod
    def budget(self) -> SearchBudget: ...

    @abstractmethod
    def read(self, P: Distribution, level: int, seed: int) -> Assessment: ...

    def read_all(self, candidates: Sequence[Distribution], seed: int) -> list[Assessment] | None:
        """All at once at level 0, if that is quicker."""
        return None


def _on_atoms(parts: Parts, scores: Floats, doubt: Floats | float) -> Assessment:
    """From a score at each point of a finite support, which may be off by `doubt`."""
    P, loss = parts.scenario.fixed and parts.scenario.fixed.test, parts.fitting[1]
    assert P is not None and P.support is not None
    X, mass = P.support
    eta = P.eta(X)
    if not P.labelling.is_binary:
        doubt = np.broadcast_to(doubt, scores.shape).max(axis=1)
        eta, mass, scores = _as_duels(eta, mass, scores)
    stakes, toward = mass * np.abs(2 * eta - 1), scores * np.sign(eta - 0.5)
    wrongness = np.clip((-toward - doubt) / CLEAR, 0, 1)
    if merit := float(stakes @ wrongness):
        return Assessment(float(stakes @ (wrongness > 0)), merit)
    # As a share of the best score, so that an η near ½ does not pass for a near miss.
    ideal = np.clip(np.abs(loss.minimiser(eta)), 1e-3, 3)
    return Assessment(0.0, -float(np.min(np.clip(toward / ideal, 0, 1), where=np.abs(eta - 0.5) > 1e-3, initial=1.0)))


def _as_duels(eta: Floats, mass: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """η, the mass and the score for two classes at each point: its likeliest, and the other with the highest score."""
    is_best, rows = eta >= eta.max(axis=1, keepdims=True) - 1e-12, np.arange(len(eta))
    best, rival = (np.where(side, scores, -np.inf).argmax(axis=1) for side in (is_best, ~is_best))
    shares = eta[rows, best] + eta[rows, rival]
    return eta[rows, best] / shares, mass * shares, (scores[rows, best] - scores[rows, rival]) / 2


@dataclass(frozen=True, eq=False)
class Limit(Objective):
    """The excess risk at n = ∞, by the limit method whose `way` it names."""

    subject: Subject
    way: str

    @classmethod
    def of(cls, case: Case) -> "Limit":
        """By the first limit method that a study of this case would use, and that serves a search."""
        subject = Subject.of(case)
        used = limit_methods.uses(case, subject.schedule)
        ways = (
            limit_method.way for limit_method, use in used.items() if use.settings is not None and use.serves_search
        )
        return cls(subject, next(ways, SAMPLED))

    @property
    def limit_method(self) -> LimitMethod | None:
        return next((each for each in limit_methods.LIMIT_METHODS if each.way == self.way), None)

    @property
    def budget(self) -> SearchBudget:
        if self.limit_method is None:
            return ON_SAMPLES
        if acts_as(self.limit_method, LimitMethod, "solved"):
            return FITTED
        return EXACT

    def sample_size(self, level: int) -> int:
        return int(512 * 6**level)

    def read_all(self, candidates: Sequence[Distribution], seed: int) -> list[Assessment] | None:
        each = list(map(self.subject.on, candidates))
        solutions = self.limit_method.solved(each) if self.limit_method else None
        if solutions is None:
            return None
        return [_on_atoms(parts, *solution) for parts, solution in zip(each, solutions, strict=True)]

    def score(self, P: Distribution, level: int, seed: int) -> Score:
        """The score that stands for the limit. One that is solved for is known only on the support."""
        parts, schedule = self.subject.on(P), self.subject.schedule
        if self.limit_method and (solutions := self.limit_method.solved([parts])):
            return lambda X: solutions[0][0]
        if self.limit_method and (score := self.limit_method.stand_in(parts, schedule, level, seed)):
            return score
        return self.subject.fitted(P, self.sample_size(level), seed)[1]

    def read(self, P: Distribution, level: int, seed: int) -> Assessment:
        parts, limit_method = self.subject.on(P), self.limit_method
        distribution = parts.scenario.fixed and parts.scenario.fixed.test
        if readings := self.read_all([P], seed):
            return readings[0]
        if limit_method is None or distribution is None:
            excess = self.subject.excess(P, self.sample_size(level), seed, 1024 * 2**level)
        elif (score := limit_method.stand_in(parts, self.subject.schedule, level, seed)) is None:
            excess = self._by_jobs(limit_method, P, seed)
        elif distribution.support is None:
            excess = Evaluator(distribution, None, np.random.default_rng(seed), 1024 * 4**level, 2**16)(
                score
            ).excess_risk
        else:
            return _on_atoms(parts, on_copies(score, distribution.support[0]), 1e-3)
        return Assessment(excess, excess)

    def _by_jobs(self, limit_method: LimitMethod, P: Distribution, seed: int) -> float:
        """As a study of the candidate would find it."""
        use = limit_method.use(self.subject.case_on(P, seed), self.subject.schedule)
        if use is None or use.settings is None:
            raise InputError(f"its limit cannot be found by {self.way}")
        rng = np.random.default_rng(seed)
        rows = [row for job in use.jobs for _ in range(job.replicates) for row in listed_rows(job.run(rng))]
        return limit_method.read(use.settings, pd.DataFrame(rows), {}).value


@dataclass(frozen=True, eq=False)
class AtSize(Objective):
    """The mean excess risk at n, less a baseline's on the same samples. Each level has four times the replicates."""

    subject: Subject
    baseline: Subject | None
    n: int
    budget = SearchBudget(restart=60, tries=480, shrinking_steps=25)

    def read(self, P: Distribution, level: int, seed: int) -> Assessment:
        seeds = range(seed, seed + 2 * 4**level)
        excess = floats([self.subject.excess(P, self.n, each) for each in seeds])
        if self.baseline:
            excess -= [self.baseline.excess(P, self.n, each) for each in seeds]
        return Assessment(float(excess.mean()), float(excess.mean()))
