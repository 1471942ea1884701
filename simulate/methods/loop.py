"""The boosting loop, and the rules that choose its steps."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints, dense, floats
from simulate.core.compiled import summing_kernel
from simulate.core.score import Score
from simulate.core.trust import acts_as
from simulate.learners.base import TIE, Hypotheses, Listed, Regression, Search
from simulate.losses import Exponential, Loss
from simulate.methods.base import Problem
from simulate.methods.path import NO_EDGE, SEPARATED, BoostingPath


class Groups(ABC):
    """What the loop descends on: groups of points that share a label `y` and a `margin`, each with its `mass`."""

    y: Floats
    margin: Floats
    mass: Floats
    n: int
    rng: np.random.Generator

    @property
    def points(self) -> "PointGroups":
        raise TypeError("a sample of counts in one dimension has no list of points")

    @abstractmethod
    def choose(self, state: "Round", booster: "Booster") -> tuple[Score, bool]:
        """The round's h, and whether it saw the whole sample. It sets `state.direction`, and may divide a group."""

    @abstractmethod
    def collect(self, hypotheses: list[Score]) -> Hypotheses: ...


class PointGroups(Groups):
    """A group for each row of a problem. Its learner is prepared when it is first asked."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.y, self.mass, self.n, self.rng = problem.y, problem.mass, problem.n, problem.rng
        self.margin = np.zeros(len(problem.y))
        self.last: Score | None = None
        """The last function that the learner gave."""
        self._are_all_the_learners = True

    @property
    def points(self) -> "PointGroups":
        return self

    @cached_property
    def search(self) -> Search:
        return self.problem.search()

    @cached_property
    def regression(self) -> Regression:
        return self.problem.learner.prepare_regression(self.problem.X, self.rng)

    def choose(self, state: "Round", booster: "Booster") -> tuple[Score, bool]:
        rows = booster.choose_rows(state)
        seen = state if rows is None else state.restricted(rows)
        h = booster.choose_base(seen)
        self._are_all_the_learners &= h is seen._groups.points.last
        state.direction = self.y * _one_each(h(self.problem.X), state, "a base function")
        return h, rows is None

    def collect(self, hypotheses: list[Score]) -> Hypotheses:
        if not self._are_all_the_learners:
            return Listed(hypotheses)
        return self.problem.learner.collect(hypotheses)


@dataclass(eq=False)
class Round:
    """What a booster sees of one round. It is filled in as the round goes on.

    Attributes
    ----------
    X, y, mass : the sample, with masses that sum to 1. `choose_base` sees only the chosen rows.
    n, number, rng, loss : the sample size, the round from 1, random numbers, and φ.
    margin : y·f(x) before this round.
    weights : mass times the booster's weights, scaled to sum to 1; known after `choose_weights`.
    direction, edge, least_edge : y·h(x), its weighted mean, and the least such so far; known to `choose_step`.
    follows_gradient : whether the weights are the loss's own.
    notes : a dict for whatever a booster carries from one round of a fit to the next.
    """

    loss: Loss
    margin: Floats
    direction: Floats
    mass: Floats
    weights: Floats
    edge: float
    least_edge: float
    number: int = 1
    follows_gradient: bool = True
    notes: dict[str, Any] = field(default_factory=dict)
    _groups: Groups = field(kw_only=True, repr=False)

    @property
    def X(self) -> Floats:
        return self._groups.points.problem.X

    @property
    def y(self) -> Floats:
        return self._groups.y

    @property
    def n(self) -> int:
        return self._groups.n

    @property
    def rng(self) -> np.random.Generator:
        return self._groups.rng

    def search(self, signed: Floats) -> Score:
        """The learner's h with the largest Σ signed·h(x), for signed weights whose sizes sum to 1."""
        points = self._groups.points
        points.last = points.search(dense(signed))
        return points.last

    def regress(self, target: Floats, weights: Floats) -> Score:
        """The weighted least-squares stump or tree, whichever the learner is."""
        points = self._groups.points
        points.last = points.regression(floats(target), floats(weights))
        return points.last

    def restricted(self, rows: Ints) -> "Round":
        """With only some rows, so that the others cannot even move a threshold."""
        mass = self.mass[rows] / self.mass[rows].sum()
        problem = replace(self._groups.points.problem, X=self.X[rows], y=self.y[rows], mass=mass, size=None)
        weights = self.weights[rows] / (np.abs(self.weights[rows]).sum() or 1.0)
        return replace(self, margin=self.margin[rows], mass=mass, weights=weights, _groups=PointGroups(problem))


class StepRule(Protocol):
    def __call__(self, state: Round, /) -> float:
        """The coefficient of this round's h; infinite if more of it is always better."""


@checks_types
@dataclass(frozen=True)
class LineSearch:
    """`shrinkage` times the best step of at most `cap`. Under a booster's own weights, the exponential loss takes
    AdaBoost's step for those weights.

    Parameters
    ----------
    shrinkage, cap : the step is shrinkage · min(best, cap).
    """

    shrinkage: float = 1.0
    cap: float = math.inf

    def __call__(self, state: Round) -> float:
        weights = state.weights
        if not (state.follows_gradient or acts_as(state.loss, Exponential)):
            weights = state.mass * state.loss.weights(state.margin)
        best = 0.0
        if state.edge > 0:
            best = state.loss.line_search(state.margin, state.direction, state.mass, weights)
        return self.shrinkage * min(max(best, 0.0), self.cap)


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


class Booster(Protocol):
    """The four choices of a round, which `Boost` documents."""

    def choose_weights(self, state: Round, /) -> Floats: ...

    def choose_rows(self, state: Round, /) -> Ints | None: ...

    def choose_base(self, state: Round, /) -> Score: ...

    def choose_step(self, state: Round, /) -> float: ...

    @property
    def follows_gradient(self) -> bool: ...


def boost(problem: Problem, booster: Booster, begun: BoostingPath | None = None) -> BoostingPath:
    """Boosting on the rows of a problem. It goes on from a path that a kernel has `begun`."""
    groups = PointGroups(problem)
    if begun:
        groups.margin = problem.y * begun.score()(problem.X)
    return descend(groups, booster, problem.loss, problem.rounds, begun)


def descend(
    groups: Groups, booster: Booster, loss: Loss, rounds: int, begun: BoostingPath | None = None
) -> BoostingPath:
    """The boosting loop."""
    begun = begun or BoostingPath(Listed(), np.empty(0), np.empty(0))
    hypotheses = [begun.hypotheses[k] for k in range(begun.length)]
    steps, errors = list(begun.steps), list(begun.errors)
    state = Round(loss, groups.margin, groups.margin, groups.mass, groups.mass, 1.0, 1.0, _groups=groups)
    state.follows_gradient = booster.follows_gradient
    stopped = ""
    while len(steps) < rounds and not stopped:
        state.number = len(steps) + 1
        if not _weigh(state, booster):
            stopped = NO_EDGE
            break
        h, saw_all = groups.choose(state, booster)
        state.edge, reach, error = _alignment(state.weights, state.direction)
        if not math.isfinite(state.edge):
            raise FloatingPointError("the learner returned a function with values that are not finite")
        if (state.edge <= TIE * reach or _is_spent(state)) and saw_all:  # another subsample may yet find an edge
            stopped = NO_EDGE
            break
        state.least_edge = min(state.least_edge, state.edge)
        step = float(booster.choose_step(state))
        if step == math.inf:  # the finite step that lets h outvote all before it
            is_moved = state.direction != 0
            step = (1 + np.abs(state.margin).max()) / np.abs(state.direction[is_moved]).min()
            if (is_moved | (state.margin > 0)).all():  # otherwise the fit goes on for the points where h is zero
                stopped = SEPARATED
        if not math.isfinite(step):
            raise FloatingPointError(f"the step of round {state.number} is {step}")
        state.margin += step * state.direction
        hypotheses.append(h)
        steps.append(step)
        errors.append(error)
    return BoostingPath(groups.collect(hypotheses), floats(steps), floats(errors), stopped)


def _is_spent(state: Round) -> bool:
    """Whether h is zero wherever any weight is left, as it is after its own infinite step."""
    return abs(state.edge) <= TIE and np.abs(state.weights) @ (state.direction != 0) <= TIE


def _weigh(state: Round, booster: Booster) -> bool:
    """Set the weights, and say whether any is left. Built from the margins each round, they neither drift nor stay
    at zero after an underflow."""
    weights = _one_each(booster.choose_weights(state), state, "the weights")
    state.weights, total = _normalised(state.mass, dense(weights))
    if not math.isfinite(total):
        raise FloatingPointError(f"the weights, by default the loss's slopes, are not finite in round {state.number}")
    return total > 0


def _one_each(values: Floats | Sequence[float], state: Round, name: str) -> Floats:
    if np.shape(values) != state.margin.shape:
        raise ValueError(f"{name} must give one number for each point, not an array of shape {np.shape(values)}")
    return floats(values)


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
