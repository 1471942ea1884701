"""How like the real rows a fitted distribution is, by each method's error on both."""

import contextlib
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.arrays import Bools, Floats
from simulate.core.errors import InputError
from simulate.core.identity import fixed_id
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
        stops = [trial.stopping_time(s.rule, t) for s, t in zip(self.schedules, rounds, strict=True)]
        return [float(np.mean(trial.labelling.predict(trial.model.score(t)(test.X)) != test.y)) for t in stops]


def _standard_classifiers() -> dict[str, Any]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier

    return {
        "logistic regression": LogisticRegression(max_iter=1000),
        "LDA": LinearDiscriminantAnalysis(),
        "QDA": QuadraticDiscriminantAnalysis(reg_param=1e-3),
        "naive Bayes": GaussianNB(),
        "5-NN": KNeighborsClassifier(5),
    }


@fixed_id("Yardsticks")
@dataclass(frozen=True)
class StandardClassifiers(Job):
    """The same for a few cheap standard classifiers."""

    distribution: FromData
    replicates: int = 4
    table = "yardsticks"

    def run(self, rng: np.random.Generator) -> Rows:
        P = self.distribution
        rows = rng.permutation(len(P.y))[:MAX_ROWS]
        real, simulated = [], []
        for held in np.array_split(rows, FOLDS):
            kept = np.setdiff1d(rows, held)
            real.append(self._mistakes(P.X[kept], P.y[kept], P.X[held], P.y[held]))
            simulated.append(self._mistakes(*P.sample(len(kept), rng), *P.sample(2048, rng)))
        names = [name for name in real[0] if all(name in fold for fold in (*real, *simulated))]
        errors = {
            side: [np.concatenate([fold[name] for fold in folds]).mean() for name in names]
            for side, folds in (("real", real), ("simulated", simulated))
        }
        return {"classifier": names, "rows": len(rows)} | {side: np.array(own) for side, own in errors.items()}

    def _mistakes(self, X: Floats, y: Floats, test: Floats, labels: Floats) -> dict[str, Bools]:
        """By classifier, for those that can be fitted to so few rows."""
        centre, spread = self.distribution.X.mean(axis=0), self.distribution.X.std(axis=0)
        found = {}
        for name, classifier in _standard_classifiers().items():
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
                found[name] = classifier.fit((X - centre) / spread, y).predict((test - centre) / spread) != labels
        return found


def training_size(P: FromData) -> int:
    return min(len(P.y), MAX_ROWS) * (FOLDS - 1) // FOLDS


def likeness(case: Case) -> list[Job]:
    P = case.parts.distribution
    if isinstance(P, FromData) and case.points:
        return [*_of_own_method(case, P), StandardClassifiers(P)]
    return []


def _of_own_method(case: Case, P: FromData) -> list[Likeness]:
    """With those of the case's schedules that are learning rules and not too long."""
    n = training_size(P)
    try:
        Points(case.parts, n).check()
    except InputError:  # the table is beyond this method, so there is nothing to compare
        return []
    schedules = [s for s in case.schedules if (s.t(n) or 0) <= 10 * n and (not s.rule or s.rule.is_learning_rule)]
    return [Likeness(case.parts, tuple(schedules))] if schedules else []
