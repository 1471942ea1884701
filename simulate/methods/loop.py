"""The boosting loop, and the rules that choose its steps."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from simulate.core.arrays import Floats, dense, floats
from simulate.core.compiled import summing_kernel
from simulate.core.score import Score
from simulate.learners.base import TIE, Learner
from simulate.losses import Loss
from simulate.methods.base import Problem
from simulate.methods.path import NO_EDGE, SEPARATED, Path


@dataclass(frozen=True, eq=False)
class Round:
    """What a step rule sees. `direction` is y·h(x), and `least_edge` the least edge so far, this one included."""

    loss: Loss
    margin: Floats
    direction: Floats
    mass: Floats
    weights: Floats
    edge: float
    least_edge: float


class StepRule(Protocol):
    def __call__(self, state: Round, /) -> float:
        """The coefficient of this round's h; infinite if more of it is always better."""


@dataclass(frozen=True)
class LineSearch:
    """`shrinkage` times the best step of at most `cap`."""

    shrinkage: float = 1.0
    cap: float = math.inf

    def __call__(self, state: Round) -> float:
        best = state.loss.line_search(state.margin, state.direction, state.mass, state.weights)
        return self.shrinkage * min(best, self.cap)


@dataclass(frozen=True)
class ConstantStep:
    """For a learner whose values already carry their own confidence."""

    size: float

    def __call__(self, state: Round) -> float:
        return self.size


@dataclass(frozen=True)
class MarginTarget:
    """AdaBoost*: a_t = atanh r_t − atanh(min_{s≤t} r_s − ν)."""

    nu: float
    shrinkage: float = 1.0

    def __call__(self, state: Round) -> float:
        return self.shrinkage * (LineSearch()(state) - math.atanh(state.least_edge - self.nu))


class Rows(Protocol):
    """What the loop descends on: groups of points that share a label and a margin."""

    mass: Floats
    margin: Floats

    def choose(self, weights: Floats, /) -> tuple[Score, Floats, Floats]:
        """The h best aligned with the weights, then y·h and the weights for each row. It may first divide rows."""


class _Points:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._search = problem.search()
        self.mass = problem.mass
        self.margin = np.zeros(len(problem.y))

    def choose(self, weights: Floats) -> tuple[Score, Floats, Floats]:
        h = self._search(self._problem.y * weights)
        return h, self._problem.y * h(self._problem.X), weights


def boost(problem: Problem, rule: StepRule) -> Path:
    """Greedy descent on the empirical φ-risk: the h best aligned with the negative gradient, then a step."""
    return descend(_Points(problem), problem.learner, problem.loss, problem.rounds, rule)


def descend(rows: Rows, learner: Learner, loss: Loss, rounds: int, rule: StepRule) -> Path:
    least_edge = 1.0
    stopped = ""
    hypotheses, steps, errors = [], [], []
    for done in range(rounds):
        # Built from the margins each round, the weights neither drift nor stay at zero after an underflow.
        weights, total = _normalised(rows.mass, dense(loss.weights(rows.margin)))
        if not np.isfinite(total):
            raise FloatingPointError(f"the loss's derivative is not finite after {done} rounds")
        if total == 0:
            stopped = NO_EDGE
            break
        h, direction, weights = rows.choose(weights)
        edge, reach, error = _alignment(weights, direction)
        if not np.isfinite(edge):
            raise FloatingPointError("the learner returned a function with values that are not finite")
        if edge <= TIE * reach:
            stopped = NO_EDGE
            break
        least_edge = min(least_edge, edge)
        step = rule(Round(loss, rows.margin, direction, rows.mass, weights, edge, least_edge))
        if step == math.inf:  # the finite step that lets h outvote all before it
            step = (1 + np.abs(rows.margin).max()) / np.abs(direction[direction != 0]).min()
            stopped = SEPARATED
        rows.margin += step * direction
        hypotheses.append(h)
        steps.append(step)
        errors.append(error)
        if stopped:
            break
    return Path(learner.collect(hypotheses), floats(steps), floats(errors), stopped)


@summing_kernel
def _normalised(mass: Floats, slopes: Floats) -> tuple[Floats, float]:
    """mass·slopes scaled so that their absolute values sum to 1, and that sum before scaling."""
    total = 0.0
    for i in range(len(mass)):
        total += mass[i] * abs(slopes[i])
    return mass * slopes / total, total


@summing_kernel
def _alignment(weights: Floats, direction: Floats) -> tuple[float, float, float]:
    """The edge, the most that it could be for values of this size, and the weight on the wrong side."""
    edge = reach = error = 0.0
    for i in range(len(weights)):
        aligned = weights[i] * direction[i]
        edge, reach, error = edge + aligned, reach + abs(aligned), error + abs(weights[i]) * (aligned <= 0)
    return edge, reach, error
