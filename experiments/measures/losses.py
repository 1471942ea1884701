"""Jobs that tabulate a loss."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.design.measurement import Job, Rows, as_columns
from simulate.distributions import Distribution, FiniteSupport
from simulate.losses import Loss
from simulate.risk import evaluate


@dataclass(frozen=True)
class LossCurves(Job):
    """φ and two conditional risks against the margin; the minimiser, H and H⁻ against η; ψ against θ."""

    loss: Loss
    table = "loss_curves"

    def run(self, rng: np.random.Generator) -> Rows:
        loss, unit = self.loss, np.linspace(0, 1, 401)
        margin = 5 * unit - 2.5
        return {
            "margin": margin,
            "phi": loss(margin),
            "conditional_03": loss.conditional_risk(0.3, margin),
            "conditional_07": loss.conditional_risk(0.7, margin),
            "eta": unit,
            "minimiser": loss.minimiser(unit),
            "optimal_risk": loss.optimal_risk(unit),
            "wrong_sign_risk": loss.wrong_sign_risk(unit),
            "theta": unit,
            "psi": loss.psi(unit),
        }


@dataclass(frozen=True)
class Calibration(Job):
    """A loss's properties, and the true risks of the score that minimises its φ-risk at every x."""

    distribution: Distribution
    loss: Loss
    table = "calibration"

    def run(self, rng: np.random.Generator) -> Rows:
        P, loss = self.distribution, self.loss
        risks = evaluate(P, lambda X: loss.minimiser(P.eta(X)), loss, rng=rng)
        return {
            "convex": loss.is_convex,
            "calibrated": {True: "yes", False: "no", None: "undecided"}[loss.is_calibrated],
            "dominance": loss.dominance,
            "excess_risk": risks.excess_risk,
            "excess_phi_risk": risks.excess_phi_risk,
        }


@dataclass(frozen=True)
class TightExamples(Job):
    """The two-point constructions, with their risks found by the ordinary evaluator."""

    loss: Loss
    table = "tight"

    def run(self, rng: np.random.Generator) -> Rows:
        return as_columns([self._row(theta) for theta in (0.002, 0.006, 0.02, 0.06, 0.2, 0.6)])

    def _row(self, theta: float) -> Rows:
        example = self.loss.tight_example(theta)

        def score(X: Floats) -> Floats:
            return floats(example.score[X[:, 0].astype(int)])

        risks = evaluate(FiniteSupport([0, 1], example.eta, example.mass), score, self.loss)
        return {"excess_risk": risks.excess_risk, "excess_phi_risk": risks.excess_phi_risk, "psi": self.loss.psi(theta)}
