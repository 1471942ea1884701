"""The record of a fit that has rounds. Every stopping time is a prefix of it."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from simulate.core.arrays import Floats, on_copies
from simulate.core.score import Score, resolution_of, resolved
from simulate.learners.base import Hypotheses
from simulate.methods.base import Model, Remarks

SEPARATED = "one base function makes no error"
NO_EDGE = "no base function has an edge"


class Path(ABC):
    """f_1, f_2, … of one fit. If the fit ended early, its last score stands."""

    @property
    @abstractmethod
    def length(self) -> int:
        """How many rounds it has."""

    @abstractmethod
    def score(self, t: int | None = None) -> Score:
        """f_t, or the last."""

    def notes(self, t: int | None = None) -> Remarks:
        return {}

    def scores(self) -> Iterator[Score]:
        """All in turn. Each need only last until the next is asked for."""
        return map(self.score, range(1, self.length + 1))

    def staged(self, X: Floats) -> Iterator[Floats]:
        """f_1, f_2, … at the rows of X."""
        return (on_copies(score, X) for score in self.scores())

    def first(self, t: int) -> "Path":
        """The path that a fit of t rounds would have given."""
        return _Prefix(self, t)

    def _progress(self, t: int | None, why: str) -> Remarks:
        """The notes of a path that ends before t only for the reason given."""
        has_ended = t is not None and self.length < t
        return {"rounds_done": self._within(t), "stopped": why if has_ended else ""}

    def _within(self, t: int | None) -> int:
        return self.length if t is None else min(t, self.length)


@dataclass(frozen=True, eq=False)
class _Prefix(Path):
    whole: Path
    rounds: int

    @property
    def length(self) -> int:
        return min(self.rounds, self.whole.length)

    def score(self, t: int | None = None) -> Score:
        return self.whole.score(self._within(t))

    def notes(self, t: int | None = None) -> Remarks:
        return self.whole.notes(self.rounds if t is None else min(t, self.rounds))

    def scores(self) -> Iterator[Score]:
        return itertools.islice(self.whole.scores(), self.rounds)

    def staged(self, X: Floats) -> Iterator[Floats]:
        return itertools.islice(self.whole.staged(X), self.rounds)


@dataclass(frozen=True, eq=False)
class BoostingPath(Path):
    """h_t, a_t and ε_t for each round, and why the fit ended early, if it did."""

    hypotheses: Hypotheses
    steps: Floats
    errors: Floats
    stopped: str = ""
    _latest: dict[int | None, Score] = field(default_factory=dict, init=False, repr=False)
    """A row asks for its score several times."""

    @property
    def length(self) -> int:
        return len(self.steps)

    def score(self, t: int | None = None) -> Score:
        if t not in self._latest:
            self._latest.clear()
            self._latest[t] = self.hypotheses.combine(self.steps[:t])
        return self._latest[t]

    def first(self, t: int) -> "BoostingPath":
        return BoostingPath(self.hypotheses, self.steps[:t], self.errors[:t], str(self.notes(t)["stopped"]))

    def notes(self, t: int | None = None) -> Remarks:
        # A stop is reported only if a fit of exactly t rounds would have met it.
        met = t is None or t >= len(self.steps) + (self.stopped == NO_EDGE)
        return {"rounds_done": len(self.steps[:t]), "stopped": self.stopped if met else ""}

    def staged(self, X: Floats) -> Iterator[Floats]:
        scores = np.zeros(())
        for k, resolution in enumerate(resolution_of(np.ones(1)) * np.cumsum(np.abs(self.steps))):
            scores = scores + self.steps[k] * self.hypotheses[k](X)
            yield resolved(scores, resolution)

    def margins(self, X: Floats, y: Floats, t: int | None = None) -> Floats:
        """y·f_t(x) / Σ|a_s|, which lies in [−1, 1] for ±1-valued base functions."""
        return y * self.score(t)(X) / (float(np.abs(self.steps[:t]).sum()) or 1.0)


@dataclass(frozen=True, eq=False)
class Refitted(Path):
    """The path of a method that is fitted again for each t. `models` has the fits so far.

    A stopping rule sees it on a geometric grid of t, between whose points the score stays as it was.
    """

    models: dict[int, Model]
    fit: Callable[[int], Model]
    rounds: int

    @property
    def length(self) -> int:
        return self.rounds

    def _at(self, t: int | None) -> Model:
        if t is None:
            t = self.rounds
        if t not in self.models:
            self.models[t] = self.fit(t)
        return self.models[t]

    def score(self, t: int | None = None) -> Score:
        return self._at(t).score()

    def notes(self, t: int | None = None) -> Remarks:
        return self._at(t).notes()

    def first(self, t: int) -> "Refitted":
        return Refitted(self.models, self.fit, t)

    def _grid(self) -> Iterator[tuple[Score, int]]:
        """The score at each point of the grid, and for how many rounds it stands."""
        powers = (round(2 ** (k / 2)) for k in range(2 * self.rounds.bit_length()))
        stops = sorted({t for t in powers if t < self.rounds} | {self.rounds})
        return ((self.score(t), later - t) for t, later in itertools.pairwise([*stops, self.rounds + 1]))

    def scores(self) -> Iterator[Score]:
        return (score for score, count in self._grid() for _ in range(count))

    def staged(self, X: Floats) -> Iterator[Floats]:
        return (f for score, count in self._grid() for f in itertools.repeat(on_copies(score, X), count))
