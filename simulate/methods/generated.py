"""A generator function as a method with rounds: its t-th yield is the score after t rounds.

A yield may be a closure over weights that the next round changes in place. So it is used at once, or pickled as it
stands. Only the rounds that will be asked for are kept. If any may be, all are kept until they fill a budget, and for
one beyond that the generator is run again from the same random numbers.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

from simulate.adapters.sending import Snapshot
from simulate.adapters.signatures import arity, own_copy
from simulate.core.errors import require
from simulate.core.score import Score
from simulate.core.seeds import GlobalStates, globals_kept
from simulate.methods.base import Problem, Remarks
from simulate.methods.path import Path
from simulate.methods.users import UsersFunction

ENDED = "its generator ended"
BUDGET = 2**25
"""Bytes for rounds that may never be asked for."""


@dataclass(eq=False)
class _Run:
    """One run of the generator. The global random numbers that it draws are its own, whatever is done in between."""

    yields: Iterator[Any]
    states: GlobalStates

    @contextmanager
    def _own_numbers(self) -> Iterator[None]:
        with globals_kept():
            self.states.restore()
            yield
            self.states = GlobalStates()

    def __iter__(self) -> Iterator[Any]:
        while True:
            with self._own_numbers():
                found = list(itertools.islice(self.yields, 1))
            if not found:
                return
            yield found[0]


@dataclass(eq=False)
class _Yields(Path):
    """`states` are those of the global generators at the start of the fit."""

    method: "FromGenerator"
    problem: Problem
    states: GlobalStates = field(default_factory=GlobalStates)
    _kept: dict[int, Snapshot] = field(default_factory=dict)
    _length: int = 0

    def __post_init__(self) -> None:
        stops, spent, latest = self.problem.stops, 0, None
        for t, last in enumerate(itertools.islice(self._start(), self.problem.rounds), 1):
            self._length = t
            is_spare = stops is None and spent < BUDGET
            if (is_spare or t in (stops or ())) and (latest := Snapshot.of(last, latest)):
                self._kept[t] = latest
                spent += latest.new_bytes
        if not self._length:
            raise ValueError("a method's generator must yield at least one score")
        if latest := self._kept.get(self._length) or Snapshot.of(last, latest):
            last = latest.taken()  # a later fit may overwrite what it refers to
        self._last = self._read(last)

    def _start(self) -> Iterator[Any]:
        return cast(Iterator[Any], own_copy(self.method.function)(self.problem.X.copy(), self.problem.y.copy()))

    def _read(self, output: Any) -> Score:
        return self.method.read(output, self.problem)

    @property
    def length(self) -> int:
        return self._length

    def _again(self) -> Iterator[Any]:
        return itertools.islice(_Run(self._start(), self.states), self._length)

    def score(self, t: int | None = None) -> Score:
        t = self._within(t)
        require(t >= 1, "t", "at least 1 for a generator, whose first yield comes after one round", t)
        if t == self._length:
            return self._last
        if t in self._kept:
            model = self._kept[t].taken()
        else:
            model = next(itertools.islice(self._again(), t - 1, None))
        return self._read(model)

    def scores(self) -> Iterator[Score]:
        if all(t in self._kept for t in range(1, self._length)):
            return super().scores()
        return map(self._read, self._again())

    def notes(self, t: int | None = None) -> Remarks:
        return self._progress(self.problem.rounds if t is None else t, ENDED)


@dataclass(frozen=True)
class FromGenerator(UsersFunction):
    """`function` takes X and y, and yields a score or a fitted classifier after each round."""

    has_rounds = True

    def __post_init__(self) -> None:
        require(arity(self.function) == 2, "method", "a generator function of X and y", self.function)

    def fit(self, problem: Problem) -> Path:
        return _Yields(self, problem)

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Any, loss: Any) -> float:
        return 0.01 + rounds * (2e-5 + 2e-9 * n * d)
