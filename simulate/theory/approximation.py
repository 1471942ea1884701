"""The least φ-risk of a class, which no verdict needs: that of its span, or of an ℓ1 ball from a fit to a grid."""

from dataclasses import dataclass, replace

import numpy as np

from simulate.core.errors import InputError
from simulate.core.power_law import as_power_law
from simulate.design.case import Case
from simulate.design.measurement import Job, Rows
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import L1Constrained, Method
from simulate.risk.population import reference
from simulate.samples.weighted import grid_size
from simulate.theory.by_span import best_score
from simulate.theory.limit_method import obstacle_to_fitting


@dataclass(frozen=True)
class PopulationReference(Job):
    """The risks at n = ∞ over an ℓ1 ball. `rounds` and `span` have no effect, but are in its key and seed."""

    distribution: Distribution
    method: Method
    learner: Learner
    loss: Loss
    rounds: int = 0
    span: bool = False
    table = "references"

    def run(self, rng: np.random.Generator) -> Rows:
        parts = self.distribution, self.method, self.learner, self.loss
        found = reference(*parts, self.rounds)
        row = vars(found) | {"heuristic": not self.learner.facts(self.distribution.d).exact}
        return row | {"kind": "ball", "rounds": 0}

    def seconds(self) -> float:
        size, d = grid_size(self.distribution) or 0, self.distribution.d
        return 0.3 + 2 * self.method.nominal_seconds(size, d, self.rounds, self.learner, self.loss)


def approximation_jobs(case: Case) -> list[Job]:
    P = case.parts.scenario.one_distribution
    if P is None or case.parts.learner is None:
        return []
    if all(obstacle_to_fitting(case, schedule) or schedule.rule for schedule in case.schedules):
        return []
    jobs: list[Job] = []
    if (span := best_score(case)) and not span.is_dense:
        jobs.append(span)
    return [*jobs, *_of_ball(case, P)]


def _of_ball(case: Case, P: Distribution) -> list[PopulationReference]:
    """For a fixed ℓ1 ball. A grid has exact masses, so it gives the least φ-risk more sharply than a population sample
    does.
    """
    method = case.parts.method
    if not isinstance(method, L1Constrained) or any(as_power_law(method.gamma).order) or not (size := grid_size(P)):
        return []
    try:
        case.parts.fitting[0].check(size, P.d)
    except InputError:
        return []
    fixed = replace(method, gamma=as_power_law(method.gamma)(1))
    return [PopulationReference(case.parts.distribution, fixed, *case.parts.fitting)]
