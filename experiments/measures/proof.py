"""The five steps of the consistency proof, each measured beside its bound."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from simulate.experiments.measures.path import require_adaboost, spaced_rounds

from simulate.core.errors import InputError, require
from simulate.core.score import Score
from simulate.design.measurement import Measurement, Rows, as_columns
from simulate.design.trial import Trial
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Exponential
from simulate.methods import L1Constrained
from simulate.risk.evaluator import POINTS
from simulate.risk.population import population_fit
from simulate.samples.parts import Parts
from simulate.samples.weighted import default_cells, grid_size
from simulate.theory import proof, vc_dimension


@lru_cache(maxsize=64)
def _comparison(P: Distribution, learner: Learner, radius: float) -> Score:
    """f̄: the best score of ℓ1 norm `radius` for P itself, so that it does not depend on the sample."""
    method = L1Constrained(radius, tolerance=1e-4)
    return population_fit(P, method, learner, Exponential(), 0, default_cells(P, method)).score()


@dataclass(frozen=True)
class ProofSteps(Measurement):
    """With λ = `kappa`·ln n as both the clipping level and the norm of f̄, as in the paper, which needs κ < α/2."""

    max_classes = 2
    kappa: float = 0.2
    delta: float = 0.05
    table = "proof"

    def __post_init__(self) -> None:
        require(0 < self.kappa < 0.5, "kappa", "between 0 and 0.5", self.kappa)
        require(0 < self.delta < 1, "delta", "between 0 and 1", self.delta)

    def check(self, parts: Parts) -> None:
        P, learner = parts.distribution, parts.fitting[0]
        require_adaboost(parts, "the proof")
        vc_dimension(learner, P.d)
        if not learner.facts(P.d).exact:
            raise InputError("learner: step 4 of the proof needs an exact learner, such as stump or exact_tree")
        if (size := grid_size(P, default_cells(P, L1Constrained()))) is None:
            raise InputError("distribution: the proof's comparison function needs d ≤ 2 or a small finite support")
        learner.check(size, P.d)

    def measure(self, trial: Trial, t: int | None) -> Rows:
        n, (learner, loss), evaluator = trial.n, trial.parts.fitting, trial.evaluator(POINTS)
        clip, optimum = self.kappa * math.log(max(n, 2)), trial.P.optimal_phi_risk(loss)
        comparison, dimension = _comparison(trial.P, learner, clip), vc_dimension(learner, trial.P.d)
        compared = float(loss(trial.y * comparison(trial.X)).mean())
        luck = compared - optimum - evaluator(comparison).excess_phi_risk
        rows = []
        for s in spaced_rounds(t, 1):
            score = trial.path.score(s)
            margin, risks = trial.y * score(trial.X), evaluator(score, clip)
            train, clipped = float(loss(margin).mean()), float(loss(np.clip(margin, -clip, clip)).mean())
            if clipped > train + math.exp(-clip) * (1 + 1e-12):
                raise AssertionError(f"step 3 fails after {s} rounds: {clipped} > {train} + {math.exp(-clip)}")
            steps = [
                (risks.excess_risk, float(loss.psi_inverse(risks.excess_clipped_phi_risk))),
                (
                    optimum + risks.excess_clipped_phi_risk - clipped,
                    proof.uniform_deviation(n, s, clip, dimension, self.delta),
                ),
                (clipped - train, math.exp(-clip)),
                (train - compared, proof.optimisation_error(s, compared, clip)),
                (luck, proof.single_deviation(n, clip, self.delta)),
            ]
            rows += [
                {"round": s, "step": k, "measured": value, "bound": bound} for k, (value, bound) in enumerate(steps, 1)
            ]
        return {**as_columns(rows), "kappa": self.kappa, "delta": self.delta}

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        return 0.02 + 5e-7 * n
