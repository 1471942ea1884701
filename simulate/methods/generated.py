"""A generator function as a method with rounds: its t-th yield is the score after t rounds.

A yield may be a closure over weights that the next round changes in place. So it is used at once, or pickled as it
stands. Only the rounds that will be asked for are kept. If any may be, all are kept until they fill a budget, and for
one beyond that the generator is run again from the same random numbers.
"""

import itertools
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import require
from simulate.core.score import Score
from simulate.core.seeds import globals_kept
from simulate.methods.base import CapacityGrowth, Method, Problem, Remarks
from simulate.methods.path import Path
from simulate.outside.models import as_score
from simulate.outside.scales import on_its_scale, on_scale_of
from simulate.outside.sending import Snapshot
from simulate.outside.signatures import arity, own_copy

ENDED = "its generator ended"
BUDGET = 2**25
"""Bytes for rounds that may never be asked for."""


@dataclass(eq=False)
class _Run:
    """One run of the generator. The global random numbers that it draws are its own, whatever is done in between."""

    yields: Iterator[Any]
    states: tuple[Any, Any]

    @contextmanager
    def _own_numbers(self) -> Iterator[None]:
        with globals_kept():
            np.random.set_state(self.states[0])  # noqa: NPY002
            random.setstate(self.states[1])
            yield
            self.states = _global_states()

    def __iter__(self) -> Iterator[Any]:
        while True:
            with self._own_numbers():
                found = list(itertools.islice(self.yields, 1))
            if not found:
                return
            yield found[0]


def _global_states() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()  # noqa: NPY002


@dataclass(eq=False)
class _Yields(Path):
    """`start` begins the generator on some labels, and `states` are those of the global random numbers at the fit."""

    start: Callable[[Floats], Iterator[Any]]
    problem: Problem
    states: tuple[Any, Any] = field(default_factory=_global_states)
    _kept: dict[int, Snapshot] = field(default_factory=dict)
    _length: int = 0

    def __post_init__(self) -> None:
        stops, spent, latest = self.problem.stops, 0, None
        for t, last in enumerate(itertools.islice(self.start(self.problem.y), self.problem.rounds), 1):
            self._length = t
            is_spare = stops is None and spent < BUDGET
            if (is_spare or t in (stops or ())) and (latest := Snapshot.of(last, latest)):
                self._kept[t] = latest
                spent += latest.new_bytes
        if not self._length:
            raise ValueError("a method's generator must yield at least one score")
        if latest := self._kept.get(self._length) or Snapshot.of(last, latest):
            last = latest.taken()  # a later fit may overwrite what it refers to
        problem = self.problem
        self._last = on_its_scale(self._read(last), problem.labelling, problem.X, problem.y, self._to_opposite_labels)

    def _read(self, model: Any) -> Score:
        return as_score(model, self.problem.labelling, self.problem.X, self.problem.y)

    def _to_opposite_labels(self) -> Score:
        for last in itertools.islice(self.start(-self.problem.y), self._length):  # noqa: B007
            pass
        return self._read(last)

    @property
    def length(self) -> int:
        return self._length

    def _again(self) -> Iterator[Any]:
        return itertools.islice(_Run(self.start(self.problem.y), self.states), self._length)

    def score(self, t: int | None = None) -> Score:
        t = self._within(t)
        require(t >= 1, "t", "at least 1 for a generator, whose first yield comes after one round", t)
        if t == self._length:
            return self._last
        if t in self._kept:
            model = self._kept[t].taken()
        else:
            model = next(itertools.islice(self._again(), t - 1, None))
        return on_scale_of(self._last, self._read(model))

    def scores(self) -> Iterator[Score]:
        if all(t in self._kept for t in range(1, self._length)):
            return super().scores()
        return (on_scale_of(self._last, self._read(model)) for model in self._again())

    def notes(self, t: int | None = None) -> Remarks:
        return self._progress(self.problem.rounds if t is None else t, ENDED)


def _started(function: Callable[..., Iterator[Any]], X: Floats, y: Floats) -> Iterator[Any]:
    return own_copy(function)(X.copy(), y.copy())


@dataclass(frozen=True)
class FromGenerator(Method):
    """`function` takes X and y, and yields a score or a fitted classifier after each round."""

    function: Callable[..., Iterator[Any]]
    has_rounds = True

    def __post_init__(self) -> None:
        require(arity(self.function) == 2, "method", "a generator function of X and y", self.function)

    @property
    def capacity_growth(self) -> CapacityGrowth:
        return CapacityGrowth.UNKNOWN

    def fit(self, problem: Problem) -> Path:
        return _Yields(partial(_started, self.function, problem.X), problem)

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Any, loss: Any) -> float:
        return 0.01 + rounds * (2e-5 + 2e-9 * n * d)
