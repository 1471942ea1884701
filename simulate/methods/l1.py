"""Boosting regularised by the ℓ1 norm of the coefficients, solved to a certificate."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from simulate.core.arguments import checks_types
from simulate.core.errors import InputError, require
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.learners import Learner, Stump
from simulate.losses import Exponential, Loss
from simulate.methods.base import Fitted, Method, Problem, learner_obstacle, require_smooth
from simulate.methods.corrective import solve


@dataclass(frozen=True, kw_only=True)
class L1Method(Method):
    """The certificate is a proof with an exact learner, and a heuristic with a greedy one."""

    tolerance: float = 1e-6
    max_iterations: int = 5000
    default_learner: ClassVar[Learner] = Stump()
    default_loss: ClassVar[Loss] = Exponential()
    max_classes = 2
    revision = 1  # a score that is zero but for rounding predicts −1

    def __post_init__(self) -> None:
        require(0 < self.tolerance < math.inf, "tolerance", "a positive number", self.tolerance)
        require(self.max_iterations >= 1, "max_iterations", "at least 1", self.max_iterations)
        _ = self.schedule  # refuses a bad capacity

    @property
    @abstractmethod
    def fills_span(self) -> bool:
        """Whether the regularisation fades as n grows."""

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        require_smooth(loss, "ℓ1-regularised boosting")
        if learner.facts(d).binary is False:
            raise InputError(
                f"learner: {type(learner).__name__} scales its own values, so an ℓ1 norm of coefficients "
                "would not bound the score. Use learner=stump"
            )

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        if on_line:
            return "the ℓ1 methods take counts only on a finite support"
        return learner_obstacle(learner, d)

    def on_population(self) -> "L1Method":
        return self

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 3 * math.sqrt(n) * (5e-4 + 3e-8 * n + learner.nominal_seconds(n, d))

    def memory(self, n: int, d: int, rounds: int) -> float:
        if d == 1:
            return 200.0 * n
        return 32.0 * n * min(4 * math.sqrt(n), self.max_iterations)

    def _solve(self, problem: Problem, radius: float, penalty: float, certificate: str) -> Fitted:
        solution = solve(problem, radius, penalty, self.tolerance, self.max_iterations)
        notes = {
            certificate: solution.certificate,
            "converged": solution.certificate <= self.tolerance,
            "l1_norm": solution.l1_norm,
        }
        return Fitted(solution.score, notes)


@checks_types
@dataclass(frozen=True)
class L1Constrained(L1Method):
    """Minimise R̂_φ over γ_n·co(F), with γ_n = `gamma`.

    The clipped score's estimation error is of order γ_n/√n, so γ_n = n^p needs 0 < p < ½.

    Parameters
    ----------
    gamma : γ, a number or a power law of n.
    tolerance, max_iterations : the duality gap at which the solver stops, and the most steps that it takes.
    """

    gamma: Capacity = PowerLaw(exponent=0.25)

    @property
    def schedule(self) -> str:
        return f"γ = {as_power_law(self.gamma, 'gamma')}"

    @property
    def fills_span(self) -> bool:
        return as_power_law(self.gamma).order > (0, 0)

    def fit(self, problem: Problem) -> Fitted:
        return self._solve(problem, as_power_law(self.gamma)(problem.n), 0.0, "duality_gap")


@checks_types
@dataclass(frozen=True)
class L1Penalized(L1Method):
    """Minimise R̂_φ(f) + λ_n‖f‖₁ over the span of F, with λ_n = `penalty`.

    λ_n must vanish, yet outgrow the edges of order 1/√n that noise alone gives: √(ln n / n) just does.

    Parameters
    ----------
    penalty : λ, a number or a power law of n.
    tolerance, max_iterations : the KKT residual at which the solver stops, and the most steps that it takes.
    """

    penalty: Capacity = PowerLaw(exponent=-0.5, log_exponent=0.5)

    @property
    def schedule(self) -> str:
        return f"λ = {as_power_law(self.penalty, 'penalty')}"

    @property
    def fills_span(self) -> bool:
        return as_power_law(self.penalty).order < (0, 0)

    def fit(self, problem: Problem) -> Fitted:
        return self._solve(problem, math.inf, as_power_law(self.penalty)(problem.n), "kkt_residual")
