"""The boosting loop, and the rules that choose its steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from simulate.core.arrays import Floats, Ints, dense, floats
from simulate.core.compiled import summing_kernel
from simulate.core.score import Score
from simulate.learners.base import TIE, Listed, Regression, Search
from simulate.losses import Exponential, Loss
from simulate.methods.base import Problem
from simulate.methods.path import NO_EDGE, SEPARATED, BoostingPath


class _Fitter:
    """A learner, prepared for one sample when first asked. It remembers the last function that it gave."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.last: Score | None = None

    @cached_property
    def search(self) -> Search:
        return self.problem.search()

    @cached_property
    def regression(self) -> Regression:
        return self.problem.learner.prepare_regression(self.problem.X, self.problem.rng)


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
    _fitter: _Fitter = field(kw_only=True, repr=False)

    @property
    def X(self) -> Floats:
        return self._fitter.problem.X

    @property
    def y(self) -> Floats:
        return self._fitter.problem.y

    @property
    def n(self) -> int:
        return self._fitter.problem.n

    @property
    def rng(self) -> np.random.Generator:
        return self._fitter.problem.rng

    def search(self, signed: Floats) -> Score:
        """The learner's h with the largest Σ signed·h(x), for signed weights whose sizes sum to 1."""
        self._fitter.last = self._fitter.search(dense(signed))
        return self._fitter.last

    def regress(self, target: Floats, weights: Floats) -> Score:
        """The weighted least-squares stump or tree, whichever the learner is."""
        self._fitter.last = self._fitter.regression(floats(target), floats(weights))
        return self._fitter.last

    def restricted(self, rows: Ints) -> "Round":
        """With only some rows, so that the others cannot even move a threshold."""
        mass = self.mass[rows] / self.mass[rows].sum()
        problem = replace(self._fitter.problem, X=self.X[rows], y=self.y[rows], mass=mass, size=None)
        weights = self.weights[rows] / (np.abs(self.weights[rows]).sum() or 1.0)
        return replace(self, margin=self.margin[rows], mass=mass, weights=weights, _fitter=_Fitter(problem))


class StepRule(Protocol):
    def __call__(self, state: Round, /) -> float:
        """The coefficient of this round's h; infinite if more of it is always better."""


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
        if not (state.follows_gradient or type(state.loss) is Exponential):
            weights = state.mass * state.loss.weights(state.margin)
        best = state.loss.line_search(state.margin, state.direction, state.mass, weights) if state.edge > 0 else 0.0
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


class Groups(Protocol):
    """In place of points: groups of them that share a label and a margin, with their own search for a stump."""

    mass: Floats
    margin: Floats

    def choose(self, weights: Floats, /) -> tuple[Score, Floats, Floats]:
        """The h best aligned with the weights, then y·h and the weights for each group. It may first divide one."""


def boost(
    problem: Problem, booster: Booster, groups: Groups | None = None, begun: BoostingPath | None = None
) -> BoostingPath:
    """The boosting loop. It goes on from a path that a kernel has `begun`."""
    hypotheses = [begun.hypotheses[k] for k in range(len(begun.steps))] if begun else []
    steps, errors = (list(begun.steps), list(begun.errors)) if begun else ([], [])
    margin = problem.y * begun.score()(problem.X) if begun else np.zeros(len(problem.y))
    margin, mass = (groups.margin, groups.mass) if groups else (margin, problem.mass)
    state = Round(problem.loss, margin, margin, mass, mass, 1.0, 1.0, _fitter=_Fitter(problem))
    state.follows_gradient = booster.follows_gradient
    stopped = ""
    is_learners = True
    while len(steps) < problem.rounds and not stopped:
        state.number = len(steps) + 1
        if not _weigh(state, booster):
            stopped = NO_EDGE
            break
        rows = booster.choose_rows(state)
        if groups:
            h, state.direction, state.weights = groups.choose(state.weights)
            state.margin, state.mass = groups.margin, groups.mass
        else:
            seen = state if rows is None else state.restricted(rows)
            h = booster.choose_base(seen)
            is_learners &= h is seen._fitter.last
            state.direction = problem.y * _one_each(h(problem.X), state, "a base function")
        state.edge, reach, error = _alignment(state.weights, state.direction)
        if not np.isfinite(state.edge):
            raise FloatingPointError("the learner returned a function with values that are not finite")
        if state.edge <= TIE * reach and rows is None:  # another subsample may yet find an edge
            stopped = NO_EDGE
            break
        state.least_edge = min(state.least_edge, state.edge)
        step = float(booster.choose_step(state))
        if step == math.inf:  # the finite step that lets h outvote all before it
            step = (1 + np.abs(state.margin).max()) / np.abs(state.direction[state.direction != 0]).min()
            stopped = SEPARATED
        if not math.isfinite(step):
            raise FloatingPointError(f"the step of round {state.number} is {step}")
        state.margin += step * state.direction
        hypotheses.append(h)
        steps.append(step)
        errors.append(error)
    collected = problem.learner.collect(hypotheses) if is_learners else Listed(hypotheses)
    return BoostingPath(collected, floats(steps), floats(errors), stopped)


def _weigh(state: Round, booster: Booster) -> bool:
    """Set the weights, and say whether any is left. Built from the margins each round, they neither drift nor stay
    at zero after an underflow."""
    state.weights, total = _normalised(
        state.mass, dense(_one_each(booster.choose_weights(state), state, "the weights"))
    )
    if not np.isfinite(total):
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
