"""The limit method for a fixed capacity on a finite support: the method's own fits to the masses of a vast sample.

Those are the distribution's masses, with noise of order 1/√n. The noise matters only where the method meets a tie, and
the limit is then a mean over how ties break. Draws come in pairs with opposite noise, which break a tie in opposite
ways. So if the first pairs agree there is none, and otherwise many more are drawn.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simulate.core.arrays import Floats, floats, on_copies
from simulate.design.case import Case
from simulate.design.measurement import Job, Rows
from simulate.design.sweep import Schedule
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import Method
from simulate.risk.evaluator import Evaluator
from simulate.samples.parts import Parts
from simulate.samples.weighted import Weighted
from simulate.theory.by_population import ByPopulation, is_on_support, population_jobs
from simulate.theory.limit_interval import Basis, LimitInterval
from simulate.theory.limit_method import Computed, Use, half_width, obstacle_to_fitting

if TYPE_CHECKING:
    import pandas as pd

SIZES = (10**10, 10**14)
"""The interval spans the fits at both, so that a power law in n which is still far from its limit shows."""
FIRST_PAIRS, MAX_PAIRS = 2, 64
SECONDS = 1.0
"""The nominal time for the further pairs."""


class Draw(NamedTuple):
    scores: Floats
    excess_risk: float
    excess_phi_risk: float
    converged: bool


@dataclass(frozen=True)
class SupportFits(Job):
    """An interval on the mean excess risk after so many rounds."""

    distribution: Distribution
    method: Method
    learner: Learner
    loss: Loss
    rounds: int
    table = "support"

    @property
    def _parts(self) -> Parts:
        return Parts(self.distribution, self.method, self.learner, self.loss)

    @property
    def _rows(self) -> int:
        distribution = self._parts.scenario.at(SIZES[0]).train
        support = distribution.support
        assert support is not None
        return distribution.n_classes * len(support[1])

    def seconds(self) -> float:
        d = self._parts.scenario.at(SIZES[0]).train.d
        return 1e-3 + self.method.nominal_seconds(self._rows, d, self.rounds, self.learner, self.loss)

    def _pair(self, n: int, evaluator: Evaluator, rng: np.random.Generator) -> Iterator[Draw]:
        parts = self._parts
        train = parts.scenario.at(n).train
        assert train.support is not None
        X, mass = train.support
        rows, labels, masses = train.labelling.labelled(X, train.eta(X), mass)
        noise = np.sqrt(masses / n) * rng.standard_normal(len(masses))
        for sign in (1, -1):
            model = parts.fit(*Weighted.of(rows, labels, masses + sign * noise), self.rounds, rng, n, train.labelling)
            risks = evaluator(model.score())
            converged = bool(model.notes().get("converged", True))
            yield Draw(on_copies(model.score(), X), risks.excess_risk, risks.excess_phi_risk, converged)

    def _draws(self, n: int, rng: np.random.Generator) -> tuple[list[Draw], float]:
        """And how far their mean excess may be from the true one."""
        test = self._parts.scenario.at(n).test
        evaluator = Evaluator(test, self._parts.loss_for(test.labelling), rng)
        draws = [draw for _ in range(FIRST_PAIRS) for draw in self._pair(n, evaluator, rng)]
        scores = floats([draw.scores for draw in draws])
        if scores.ndim == 3:  # what is predicted rests on the lead of the first class over the second
            scores = np.ptp(np.sort(scores)[..., -2:], axis=-1) * (1 + scores.argmax(axis=-1))
        is_tied = (np.ptp(scores, axis=0) > 1e-2 * np.abs(scores).min(axis=0)).any()
        pairs = int(np.clip(SECONDS / (4 * self.seconds()), 4, MAX_PAIRS)) if is_tied else 0
        draws += [draw for _ in range(pairs) for draw in self._pair(n, evaluator, rng)]
        risks = floats([draw.excess_risk for draw in draws])
        by_pair = risks.reshape(-1, 2).mean(axis=1)
        unseen = is_tied * risks.max() / len(by_pair)  # a way of breaking ties that is too rare to have been drawn
        return draws, float(3.5 * by_pair.std(ddof=1) / math.sqrt(len(by_pair)) + unseen)

    def run(self, rng: np.random.Generator) -> Rows:
        found = [self._draws(n, rng) for n in SIZES]
        means, errors = floats([(np.mean([d.excess_risk for d in draws]), error) for draws, error in found]).T
        _, risks, phi_risks, converged = zip(*found[-1][0], strict=True)
        return {
            "rounds": self.rounds,
            "low": max(float((means - errors).min()), 0.0),
            "value": float(means[-1]),
            "high": float((means + errors).max()),
            "spread": float(np.std(risks)),
            "phi_value": float(np.mean(phi_risks)),
            "phi_error": float(np.std(phi_risks)),
            "converged": all(converged),
            "points": self._rows,
        }


@dataclass(frozen=True)
class BySupport(ByPopulation):
    """A search takes one such fit for the limit, as it does with a population sample."""

    name: str = "support"
    table = "support"

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        if obstacle_to_fitting(case, schedule) or not is_on_support(case, schedule):
            return None
        fits = population_jobs(case)[schedule]
        job = SupportFits(case.parts.distribution, fits.fine.method, *case.parts.fitting, fits.last.t)
        return Use([job], {"rounds": job.rounds}, is_sharp=True, serves_search=case.parts.learner is not None)

    def read(self, settings: Mapping[str, Any], rows: "pd.DataFrame", farthest: Mapping[str, float]) -> Computed:
        row = next((row for row in rows.to_dict("records") if row["rounds"] == settings["rounds"]), None)
        if row is None:
            return Computed()
        why = "that is what a fit to P itself leaves"
        if row["spread"] > 1e-12:
            why += ", on average over its ties"
        if row["high"] <= 1e-12:
            interval = LimitInterval(0.0, 0.0, Basis.LIMIT, "a fit to P itself is the Bayes rule", is_zero=True)
        elif row["low"] > 0 and row["converged"]:
            interval = LimitInterval(row["low"], row["high"], Basis.LIMIT, why)
        else:
            interval = LimitInterval(0.0, row["high"], Basis.LIMIT, why, suspected=row["high"] / 2)
        further = {name: row[name] for name in ("phi_value", "phi_error", "spread", "converged", "points")}
        return Computed(row["value"], half_width(row), {"excess_risk": interval}, **further)
