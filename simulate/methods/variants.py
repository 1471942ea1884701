"""Three published boosters, each written on `Boost`'s public choices as a user's own would be."""

import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require
from simulate.core.power_law import as_power_law
from simulate.core.score import Score
from simulate.learners import Learner
from simulate.losses import CappedExponential, Logistic, Loss
from simulate.methods.boosting import NamedBoost
from simulate.methods.loop import Round


@checks_types
@dataclass(frozen=True)
class MadaBoost(NamedBoost):
    """AdaBoost's choice and step under the weights min(1, exp(−yf)), after Domingo and Watanabe (2000)."""

    default_loss = CappedExponential()

    def choose_weights(self, state: Round) -> Floats:
        right = np.maximum(state.margin, 0.0)
        return floats(np.exp(right.min() - right))

    def choose_step(self, state: Round) -> float:
        right, wrong = (float(state.weights @ (side * state.direction > 0)) for side in (1, -1))
        return as_power_law(self.shrinkage)(state.n) * (math.log(max(right / wrong, 1.0)) / 2 if wrong else math.inf)

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        super().check_parts(learner, loss, d)
        if learner.facts(d).binary is False:
            raise InputError("learner: madaboost needs ±1-valued base functions, such as learner=stump")


@dataclass(frozen=True)
class _LeastSquares(NamedBoost):
    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        super().check_parts(learner, loss, d)
        learner.prepare_regression(np.zeros((1, d)), np.random.default_rng(0))


@checks_types
@dataclass(frozen=True)
class GentleAdaBoost(_LeastSquares):
    """Adds the least-squares fit of y under the weights exp(−yf), after Friedman, Hastie and Tibshirani (2000)."""

    def choose_base(self, state: Round) -> Score:
        return state.regress(state.y, state.weights)

    def choose_step(self, state: Round) -> float:
        return as_power_law(self.shrinkage)(state.n)


@checks_types
@dataclass(frozen=True)
class NewtonLogitBoost(_LeastSquares):
    """Friedman, Hastie and Tibshirani's LogitBoost. With p = 1/(1 + exp(−2f)), it adds half the least-squares fit of
    z = (1{y = 1} − p)/(p(1−p)) under the weights p(1−p).

    Parameters
    ----------
    max_response : the cap on |z|, or None for no cap.
    """

    max_response: float | None = 4.0
    default_loss = Logistic()
    descends = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.max_response is None or self.max_response > 0, "max_response", "positive", self.max_response)

    def response(self, state: Round) -> tuple[Floats, Floats]:
        """|z|, and p(1−p) with a floor that keeps an uncapped z finite."""
        odds = np.exp((2 * state.margin).clip(-math.inf, 600.0))
        wrong = 1 / (1 + odds)
        variance = (wrong * (odds * wrong)).clip(1e-24, 1.0)
        return (wrong / variance).clip(0.0, self.max_response or math.inf), variance

    def _response_once(self, state: Round) -> tuple[Floats, Floats]:
        """The weights and the base function need the same, unless the second sees only some rows."""
        number, margin, size, variance = state.notes.get("response", (0, None, None, None))
        if number != state.number or margin is not state.margin:
            size, variance = self.response(state)
            state.notes["response"] = state.number, state.margin, size, variance
        return size, variance

    def choose_weights(self, state: Round) -> Floats:
        return floats(np.multiply(*self._response_once(state)))

    def choose_base(self, state: Round) -> Score:
        size, variance = self._response_once(state)
        return state.regress(state.y * size, state.mass * variance)

    def choose_step(self, state: Round) -> float:
        return as_power_law(self.shrinkage)(state.n) / 2
