"""The boosting methods: one loop with different losses, learners and step rules."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, cast

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints
from simulate.core.errors import InputError, require
from simulate.core.identity import added
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.core.score import Score
from simulate.core.trust import acts_as, guarantor
from simulate.learners import Learner, RealStump, Stump
from simulate.losses import Exponential, Logistic, Loss, Quadratic
from simulate.methods.base import Method, Problem, learner_obstacle, require_smooth
from simulate.methods.fused import boost_stumps
from simulate.methods.fused_smooth import begin_stumps, shape_of
from simulate.methods.loop import ConstantStep, Groups, LineSearch, MarginTarget, Round, StepRule, boost, descend
from simulate.methods.path import BoostingPath


class CountedLine(Protocol):
    """A sample of counts on the line, which searches for stumps by itself."""

    n: int

    def adaboost(self, rounds: int, rule: LineSearch) -> BoostingPath:
        """The whole path for the exponential loss, in compiled code."""

    def pieces(self, rounds: int) -> Groups:
        """What the loop descends on, for any other loss."""


@checks_types
@dataclass(frozen=True)
class Boost(Method):
    """Greedy descent on any differentiable, convex, calibrated loss, with an exact line search.

    For a booster of your own, override any of `choose_weights`, `choose_rows`, `choose_base` and `choose_step`.
    Each is given the `Round`.

    Parameters
    ----------
    shrinkage : multiplies each step; a number, or a power law of n.
    subsample : the share of the sample, drawn afresh each round, that the base function is fitted to.
    """

    shrinkage: Capacity = 1.0
    subsample: Capacity = added(1.0)
    default_learner: ClassVar[Learner] = Stump()
    default_loss: ClassVar[Loss] = Exponential()
    has_rounds = True
    max_classes = 2
    descends: ClassVar[bool] = True
    """Whether each of a built-in method's steps is known to gain a fixed share of what a line search on φ would."""

    def __post_init__(self) -> None:
        if isinstance(self.shrinkage, Learner) or hasattr(self.shrinkage, "fit"):
            booster, learner = type(self).__name__, type(self.shrinkage).__name__
            raise InputError(
                f"The first argument of {booster} is its shrinkage. To choose the weak learner, give "
                f"Setup({booster}(), learner={learner}(…)) as the method"
            )
        for name in ("shrinkage", "subsample"):
            share = as_power_law(getattr(self, name), name)
            require(share.scale <= 1 and share.order <= (0, 0), name, "at most 1", getattr(self, name))

    def choose_weights(self, state: Round) -> Floats:
        """A weight for each point, on any scale: by default −φ′ of its margin."""
        return state.loss.weights(state.margin)

    def choose_rows(self, state: Round) -> Ints | None:
        """The rows that `choose_base` is to see, or None for all."""
        if self.subsample == 1:
            return None
        size = len(state.y)
        return state.rng.choice(size, min(math.ceil(as_power_law(self.subsample)(state.n) * size - 1e-9), size), False)

    def choose_base(self, state: Round) -> Score:
        """The round's function of X: by default the learner's h that is best aligned with the weights."""
        return state.search(state.y * state.weights)

    def choose_step(self, state: Round) -> float:
        """The coefficient of that function, shrinkage included: by default from a line search on the whole sample."""
        if "rule" not in state.notes:
            state.notes["rule"] = self.rule(state.n)
        return float(state.notes["rule"](state))

    def rule(self, n: int) -> StepRule:
        """The default `choose_step`, made once for each fit to a sample of size n."""
        return LineSearch(self._shrinkage(n))

    def _shrinkage(self, n: int) -> float:
        return min(as_power_law(self.shrinkage)(n), 1.0)

    def _keeps(self, *choices: str) -> bool:
        return acts_as(self, Boost, *(f"choose_{name}" for name in choices))

    @property
    def is_boosting(self) -> bool:
        return True

    @property
    def follows_gradient(self) -> bool:
        return self._keeps("weights")

    @property
    def departure(self) -> str:
        """In words, how it differs from descent on the whole sample's φ-risk, if it does."""
        if self.subsample != 1:
            return "boosting on subsamples"
        if self._keeps("weights", "rows", "base", "step"):
            return ""
        return "this booster"

    def on_population(self) -> "Boost | None":
        """The booster as it acts at n = ∞, where a fixed share of a sample is as good as all; None if unknown."""
        is_known = self._keeps("rows") and not any(as_power_law(self.subsample).order)
        if not is_known:
            return None
        return self if self.subsample == 1 else replace(self, subsample=1.0)

    def _kernel(self, n: int, learner: Learner, loss: Loss) -> Callable[[Problem, LineSearch], BoostingPath] | None:
        """A fused kernel calls none of the parts, so it would ignore whatever a subclass overrides."""
        if self.departure or not acts_as(self.rule(n), LineSearch) or not acts_as(learner, Stump):
            return None
        if acts_as(loss, Exponential):
            return boost_stumps
        return begin_stumps if shape_of(loss) else None

    def fit(self, problem: Problem) -> BoostingPath:
        kernel = self._kernel(problem.n, problem.learner, problem.loss)
        begun = kernel(problem, cast(LineSearch, self.rule(problem.n))) if kernel else None
        if begun and (begun.stopped or len(begun.steps) == problem.rounds):
            return begun
        return boost(problem, self, begun=begun)

    def fit_line(self, sample: CountedLine, loss: Loss, rounds: int) -> BoostingPath:
        """The same path on stumps, for a sample of counts on the line."""
        if self._kernel(sample.n, Stump(), loss) is boost_stumps:
            return sample.adaboost(rounds, cast(LineSearch, self.rule(sample.n)))
        return descend(sample.pieces(rounds), self, loss, rounds)

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        if self.subsample != 1:
            return "subsample needs the points"
        if on_line and not acts_as(learner, Stump):
            return f"in one dimension only stumps take counts, and not {type(learner).__name__}"
        if on_line and not self._keeps("base"):
            return "in one dimension only ±1-valued stumps take counts"
        return learner_obstacle(learner, d)

    def line_seconds(self, n: int, rounds: int, loss: Loss) -> float:
        """The nominal time of the rounds of `fit_line`, without the drawing of the sample."""
        searching = 3e-8 * rounds * math.pow(n, 0.4)
        if self._kernel(n, Stump(), loss) is boost_stumps:
            return searching + 2e-6 * rounds
        return searching + rounds * (1e-4 + 5e-8 * min(n, 15 * math.sqrt(rounds)))

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        # A line search needs a convex loss, and a booster that chooses its own step does without one.
        require_smooth(loss, "boosting by gradient", convex=acts_as(self, guarantor(type(self)), "choose_step", "rule"))

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        kernel, shape = self._kernel(n, learner, loss), shape_of(loss)
        if kernel and not (shape and shape.is_cut):
            each_point = 3e-10 * d if kernel is boost_stumps else 4e-9 + 1e-9 * d
            return 1e-7 * n * d + rounds * (2e-7 + each_point * n)
        sorting = 0 if self.subsample == 1 else 3e-8 * n * d
        return 1e-7 * n * d + rounds * (5e-5 + 3e-8 * n + learner.nominal_seconds(n, d) + sorting)


@dataclass(frozen=True)
class NamedBoost(Boost):
    """A method whose name fixes its loss."""

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        self._require_own_loss(loss, "method=boost")


@checks_types
@dataclass(frozen=True)
class AdaBoost(NamedBoost):
    """The h of least weighted error ε, with the step ½ ln((1−ε)/ε)."""


@checks_types
@dataclass(frozen=True)
class LogitBoost(NamedBoost):
    """Greedy descent on the logistic φ-risk."""

    default_loss = Logistic()


@checks_types
@dataclass(frozen=True)
class L2Boost(NamedBoost):
    """Greedy descent on the quadratic φ-risk."""

    default_loss = Quadratic()


@checks_types
@dataclass(frozen=True)
class BoundedStep(Boost):
    """Boosting with steps of at most ε_n = `max_step`.

    It is consistent if t·ε → ∞, t·ε² → 0 and t·ε = o(√n). For t = √n that is ε = n^−p with ¼ < p < ½.

    Parameters
    ----------
    max_step : ε, a number or a power law of n.
    """

    max_step: Capacity = PowerLaw(exponent=-1 / 3)
    revision = 1  # equal steps often cancel, and a score that is zero but for rounding predicts −1

    def __post_init__(self) -> None:
        super().__post_init__()
        as_power_law(self.max_step, "max_step")

    def rule(self, n: int) -> StepRule:
        return LineSearch(self._shrinkage(n), as_power_law(self.max_step)(n))


@checks_types
@dataclass(frozen=True)
class RealAdaBoost(NamedBoost):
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


@checks_types
@dataclass(frozen=True)
class MarginalBoost(NamedBoost):
    """AdaBoost*: with an exact learner, within ν = `nu` of the maximum margin after 2 ln(n)/ν² rounds.

    Parameters
    ----------
    nu : ν, the accuracy; a number below 1 or a power law of n.
    """

    nu: Capacity = 0.1
    descends = False

    def __post_init__(self) -> None:
        super().__post_init__()
        distribution = as_power_law(self.nu, "nu")
        require(
            distribution.order < (0, 0) or (distribution.order == (0, 0) and distribution.scale < 1),
            "nu",
            "below 1",
            self.nu,
        )
        require(self.subsample == 1, "subsample", "1, since AdaBoost* needs the best edge", self.subsample)

    def rule(self, n: int) -> StepRule:
        return MarginTarget(min(as_power_law(self.nu)(n), 0.999), self._shrinkage(n))

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        super().check_parts(learner, loss, d)
        if learner.facts(d).binary is False:
            raise InputError("learner: marginal_boost needs ±1-valued base functions, such as learner=stump")
