"""The boosting methods: one loop with different losses, learners and step rules."""

import math
from dataclasses import dataclass
from typing import ClassVar, TypeGuard

from simulate.core.errors import InputError, require
from simulate.core.power_law import Capacity, PowerLaw, as_law
from simulate.counts import LineSample
from simulate.learners import Learner, RealStump, Stump
from simulate.losses import Exponential, Logistic, Loss, Quadratic
from simulate.methods.base import Method, Problem, learner_obstacle, require_smooth
from simulate.methods.counted import boost_counts, first_capacity
from simulate.methods.fused import boost_stumps
from simulate.methods.loop import ConstantStep, LineSearch, MarginTarget, StepRule, boost, descend
from simulate.methods.path import Path
from simulate.methods.pieces import Pieces


@dataclass(frozen=True)
class Boost(Method):
    """Greedy descent on any differentiable, convex, calibrated loss, with an exact line search.

    Each step is multiplied by `shrinkage`.
    """

    shrinkage: Capacity = 1.0
    default_learner: ClassVar[Learner] = Stump()
    default_loss: ClassVar[Loss] = Exponential()
    has_rounds = True

    def __post_init__(self) -> None:
        law = as_law(self.shrinkage, "shrinkage")
        require(law.scale <= 1 and law.order <= (0, 0), "shrinkage", "at most 1", self.shrinkage)

    def _shrinkage(self, n: int) -> float:
        return min(as_law(self.shrinkage)(n), 1.0)

    @property
    def departure(self) -> str:
        """In words, how it differs from descent on the whole sample's φ-risk, if it does."""
        return ""

    def rule(self, n: int) -> StepRule:
        return LineSearch(self._shrinkage(n))

    def fit(self, problem: Problem) -> Path:
        rule = self.rule(problem.n)
        if _is_fused(rule, problem.learner, problem.loss):
            return boost_stumps(problem, rule)
        return boost(problem, rule)

    def fit_line(self, sample: LineSample, loss: Loss, rounds: int) -> Path:
        """The same path on stumps, for a sample of counts on the line."""
        rule = self.rule(sample.n)
        if _is_fused(rule, Stump(), loss):
            return boost_counts(sample, rounds, rule)
        return descend(Pieces(sample, first_capacity(sample.n, rounds)), Stump(), loss, rounds, rule)

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        if on_line and type(learner) is not Stump:
            return f"on the line only stumps take counts, and not {type(learner).__name__}"
        return learner_obstacle(learner, d)

    def line_seconds(self, n: int, rounds: int, loss: Loss) -> float:
        """A rough time for the rounds of `fit_line`, without the drawing of the sample."""
        searching = 3e-8 * rounds * math.pow(n, 0.4)
        if _is_fused(self.rule(n), Stump(), loss):
            return searching + 2e-6 * rounds
        return searching + rounds * (1e-4 + 5e-8 * min(n, 15 * math.sqrt(rounds)))

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        require_smooth(loss, "boosting by gradient")

    def seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        if _is_fused(self.rule(n), learner, loss):
            return 1e-7 * n * d + rounds * (2e-7 + 3e-10 * n * d)
        return 1e-7 * n * d + rounds * (5e-5 + 3e-8 * n + learner.seconds(n, d))


def _is_fused(rule: StepRule, learner: Learner, loss: Loss) -> TypeGuard[LineSearch]:
    """A fused kernel calls none of the three, so it would ignore whatever a subclass overrides."""
    return type(rule) is LineSearch and type(learner) is Stump and type(loss) is Exponential


@dataclass(frozen=True)
class _Named(Boost):
    """A method whose name fixes its loss."""

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        self._require_own_loss(loss, "method=boost")


@dataclass(frozen=True)
class AdaBoost(_Named):
    """The h of least weighted error ε, with the step ½ ln((1−ε)/ε)."""


@dataclass(frozen=True)
class LogitBoost(_Named):
    """Greedy descent on the logistic φ-risk."""

    default_loss = Logistic()


@dataclass(frozen=True)
class L2Boost(_Named):
    """Greedy descent on the quadratic φ-risk."""

    default_loss = Quadratic()


@dataclass(frozen=True)
class BoundedStep(Boost):
    """Boosting with steps of at most ε_n = `max_step`.

    Zhang and Yu need t·ε → ∞, t·ε² → 0 and t·ε = o(√n). For t = √n that is ε = n^−p with ¼ < p < ½.
    """

    max_step: Capacity = PowerLaw(exponent=-1 / 3)

    def __post_init__(self) -> None:
        super().__post_init__()
        as_law(self.max_step, "max_step")

    def rule(self, n: int) -> StepRule:
        return LineSearch(self._shrinkage(n), as_law(self.max_step)(n))


@dataclass(frozen=True)
class RealAdaBoost(_Named):
    """AdaBoost with real-valued base functions, each added as it is."""

    default_learner = RealStump()

    def rule(self, n: int) -> StepRule:
        return ConstantStep(self._shrinkage(n))

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        super().check_parts(learner, loss, d)
        if learner.facts(d).binary is not False:
            raise InputError(
                f"learner: real_adaboost needs real-valued confidences, which {type(learner).__name__} does "
                "not give. Leave learner out, or use method=adaboost"
            )


@dataclass(frozen=True)
class MarginalBoost(_Named):
    """AdaBoost*: with an exact learner, within ν = `nu` of the maximum margin after 2 ln(n)/ν² rounds."""

    nu: Capacity = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        law = as_law(self.nu, "nu")
        require(law.order < (0, 0) or (law.order == (0, 0) and law.scale < 1), "nu", "below 1", self.nu)

    def rule(self, n: int) -> StepRule:
        return MarginTarget(min(as_law(self.nu)(n), 0.999), self._shrinkage(n))

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        super().check_parts(learner, loss, d)
        if learner.facts(d).binary is False:
            raise InputError("learner: marginal_boost needs ±1-valued base functions, such as learner=stump")
