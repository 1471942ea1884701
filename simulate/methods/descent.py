"""Gradient descent on a linear score."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.power_law import Capacity, as_power_law
from simulate.core.score import Linear
from simulate.learners import Columns, Learner
from simulate.losses import Logistic, Loss
from simulate.methods.base import Method, Problem, Remarks, require_smooth
from simulate.methods.path import Path

DIVERGED = "its weights overflowed, so the step is too large"
KEPT_NUMBERS = 2**19
"""About as many are kept along a path, beside the rounds that will be asked for."""


class _Primal:
    """The state is w. The rows of Z are y·x, so the margins are Zw."""

    def __init__(self, problem: Problem, step: float) -> None:
        self.Z, self.budget, self.loss = problem.y[:, None] * problem.X, step * problem.mass, problem.loss
        self.start = np.zeros(self.Z.shape[1])

    def advanced(self, state: Floats) -> Floats:
        return state - (self.budget * self.loss.derivative(self.Z @ state)) @ self.Z

    def weights(self, state: Floats) -> Floats:
        return state


class _Dual(_Primal):
    """The state is a, where w = Zᵀa. The margins are then ZZᵀa, so a round costs n²/2 and not 2nd."""

    def __init__(self, problem: Problem, step: float) -> None:
        from scipy.linalg.blas import dsymv, dsyrk

        super().__init__(problem, step)
        self.start, self._gram, self._times = np.zeros(len(self.Z)), dsyrk(1.0, self.Z.T, trans=1), dsymv

    def advanced(self, state: Floats) -> Floats:
        return state - self.budget * self.loss.derivative(self._times(1.0, self._gram, state))

    def weights(self, state: Floats) -> Floats:
        return floats(state @ self.Z)


@dataclass(eq=False)
class _Descent(Path):
    """It keeps the state at some rounds, and gets to any other from the last of those before it."""

    form: _Primal
    _kept: dict[int, Floats] = field(default_factory=dict)
    _length: int = 0

    def run(self, problem: Problem) -> "_Descent":
        stride = 1 + problem.rounds * len(self.form.start) // KEPT_NUMBERS
        self._kept[0] = last = self.form.start
        for t, last in enumerate(self._states(0, problem.rounds), 1):
            self._length = t
            if t % stride == 0 or t in (problem.stops or ()):
                self._kept[t] = last
        self._kept[self._length] = last
        self._marks = sorted(self._kept)
        return self

    def _states(self, start: int, end: int) -> Iterator[Floats]:
        state = self._kept[start]
        for _ in range(start, end):
            with np.errstate(over="ignore", invalid="ignore"):
                state = self.form.advanced(state)
                if not state @ state < 1e200:
                    return
            yield state

    @property
    def length(self) -> int:
        return self._length

    def score(self, t: int | None = None) -> Linear:
        t = self._within(t)
        mark = self._marks[bisect.bisect(self._marks, t) - 1]
        return Linear(self.form.weights([self._kept[mark], *self._states(mark, t)][-1]))

    def scores(self) -> Iterator[Linear]:
        return (Linear(self.form.weights(state)) for state in self._states(0, self._length))

    def notes(self, t: int | None = None) -> Remarks:
        return self._progress(t, DIVERGED)


@checks_types
@dataclass(frozen=True)
class GradientDescent(Method):
    """f(x) = w·x from w = 0, with w ← w − step·∇R̂_φ. It takes any smooth loss, and by default the logistic.

    There is no intercept. With that loss, ln(1 + e^−2a), a step of 1 is a step of 4 on ln(1 + e^−a).

    Parameters
    ----------
    step : a number, or a power law of n.
    """

    step: Capacity = 1.0
    default_loss: ClassVar[Loss] = Logistic()
    base_class: ClassVar[Learner] = Columns()
    has_rounds = True
    max_classes = 2

    def __post_init__(self) -> None:
        as_power_law(self.step, "step")

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        require_smooth(loss, "gradient descent", convex=False)

    def fit(self, problem: Problem) -> Path:
        form = _Dual if _is_wide(*problem.X.shape) else _Primal
        return _Descent(form(problem, as_power_law(self.step)(problem.n))).run(problem)

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        if not on_line:
            return ""
        return "gradient descent takes counts only on a finite support"

    def on_population(self) -> "GradientDescent":
        return self

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        width = n / 2 if _is_wide(n, d) else 2 * d
        return 1e-8 * n * d + 3e-11 * n * n * d * _is_wide(n, d) + rounds * (1.5e-5 + n * (1e-8 + 4e-10 * width))

    def memory(self, n: int, d: int, rounds: int) -> float:
        return 8.0 * (n * d + n * n * _is_wide(n, d) + 2 * KEPT_NUMBERS)


def _is_wide(n: int, d: int) -> bool:
    """It must not depend on the rounds, or the last bits of a stage would depend on how far the fit goes."""
    return 2 * d > n
