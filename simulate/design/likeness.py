"""How like the real rows a fitted distribution is, by each method's error on both."""

from dataclasses import dataclass

import numpy as np

from simulate.core.errors import InputError
from simulate.core.score import predict
from simulate.design.case import Case
from simulate.design.measurement import Job, Rows, as_columns
from simulate.design.sweep import Schedule
from simulate.design.trial import Trial
from simulate.distributions import FromData
from simulate.samples.parts import Parts
from simulate.samples.points import Points
from simulate.samples.tally import Tally

FOLDS = 5
MAX_ROWS = 5000
"""A larger table is cross-validated on a random subset of this many rows."""


@dataclass(frozen=True)
class Likeness(Job):
    """For each schedule: the cross-validated error on the real rows, and the error of as many fits to the model."""

    parts: Parts
    schedules: tuple[Schedule, ...]
    replicates: int = 4
    table = "likeness"

    def run(self, rng: np.random.Generator) -> Rows:
        P = self.parts.distribution
        assert isinstance(P, FromData)
        rows = rng.permutation(len(P.y))[:MAX_ROWS]
        real, simulated = [], []
        for held in np.array_split(rows, FOLDS):
            kept = np.setdiff1d(rows, held)
            real.append(self._errors(Tally(P.X[kept], P.y[kept]), Tally(P.X[held], P.y[held]), rng))
            simulated.append(self._errors(Tally(*P.sample(len(kept), rng)), Tally(*P.sample(4096, rng)), rng))
        found = zip(self.schedules, np.mean(real, axis=0), np.mean(simulated, axis=0), strict=True)
        sizes = {"n": training_size(P), "rows": len(rows)}
        return as_columns([{"schedule": s.label, **sizes, "real": a, "simulated": b} for s, a, b in found])

    def _errors(self, training: Tally, test: Tally, rng: np.random.Generator) -> list[float]:
        n = len(training.y)
        rounds = [schedule.t(n) for schedule in self.schedules]
        trial = Trial(self.parts, int(rng.integers(2**31)), n, 0, max(t or 0 for t in rounds), given=training)
        stops = [trial.chosen(s.rule, t or 0) if s.rule else t for s, t in zip(self.schedules, rounds, strict=True)]
        return [float(np.mean(predict(trial.model.score(t)(test.X)) != test.y)) for t in stops]


def training_size(P: FromData) -> int:
    return min(len(P.y), MAX_ROWS) * (FOLDS - 1) // FOLDS


def likeness(case: Case) -> list[Likeness]:
    """For a fitted distribution, with those of the case's schedules that are learning rules and not too long."""
    P = case.parts.distribution
    if not isinstance(P, FromData) or not case.points:
        return []
    n = training_size(P)
    try:
        Points(case.parts, n).check()
    except InputError:  # the table is beyond this method, so there is nothing to compare
        return []
    schedules = [s for s in case.schedules if (s.t(n) or 0) <= 10 * n and (not s.rule or s.rule.is_learning_rule)]
    return [Likeness(case.parts, tuple(schedules))] if schedules else []
