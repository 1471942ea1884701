"""What every kind of sample offers. A new kind subclasses `Sample`, and nothing else needs to know of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np

from simulate.core.score import Score
from simulate.distributions import Distribution
from simulate.methods.base import Model, Stops, uniform
from simulate.samples.parts import Parts
from simulate.samples.tally import Tally


class Caps(Protocol):
    """The settings of a sweep that leave out expensive fits."""

    @property
    def max_work(self) -> float | None: ...

    @property
    def max_large_seconds(self) -> float | None: ...


@dataclass(frozen=True, eq=False)
class Sample(ABC):
    """What the parts are fitted to, at size n. It holds no data: `draw` gives those of one replicate."""

    parts: Parts
    n: int
    coupled: bool = field(default=False, kw_only=True)
    """Whether it is the start of its replicate's one endless sample, and not drawn afresh for this n."""
    name: ClassVar[str]
    """For the column `sampling`."""
    setting: ClassVar[str] = "n"
    """The key of the sweep that lists sizes of this kind."""
    has_points: ClassVar[bool] = False
    """Whether a draw lists its n points, as a stopping rule and most measurements need."""

    @cached_property
    def distribution(self) -> Distribution:
        return self.parts.scenario.at(self.n).train

    @property
    def key(self) -> list[Any]:
        """Its share in the key of a fit."""
        return [self.n, self.name]

    @property
    def rows(self) -> int:
        """The most rows that the learner is given."""
        return self.n

    @abstractmethod
    def draw(self, distribution: Distribution, rng: np.random.Generator) -> Any:
        """One replicate's data."""

    def draw_coupled(self, distribution: Distribution, seed: int, replicate: int) -> Any:
        """Likewise, for a kind that can be coupled. Any other has an `obstacle`."""
        raise NotImplementedError

    def fit(self, data: Any, rounds: int, rng: np.random.Generator, stops: Stops = None) -> Model:
        if data.counts is None:
            mass, size = uniform(len(data.y)), None
        else:
            mass, size = data.counts / self.n, self.n
        return self.parts.fit(data.X, data.y, mass, rounds, rng, size, self.distribution.labelling, stops)

    def tally(self, data: Any, score: Score) -> Tally:
        """The data as rows on each of which `score` is constant."""
        assert isinstance(data, Tally)
        return data

    def obstacle(self) -> str:
        """Why these parts cannot be fitted to this kind of sample, or nothing."""
        return ""

    def excuse(self, rounds: int, caps: Caps) -> str:
        """Why a sweep leaves this fit out, or nothing."""
        return self.obstacle()

    def caps_for(self, rounds: int) -> dict[str, float]:
        """The least caps under which a sweep runs this fit."""
        return {}

    def advice(self) -> str:
        """What to add to a message that refuses it as too large."""
        return ""

    def check(self) -> None:
        """Raise InputError if it is beyond the method or the learner."""
        self.parts.method.check_size(self.rows, self.distribution.d)
        self.parts.fitting[0].check(self.rows, self.distribution.d)

    def nominal_seconds(self, rounds: int) -> float:
        """The cost of one fit by a frozen rule. Whatever decides which numbers are computed uses this."""
        return self.parts.method.nominal_seconds(self.rows, self.distribution.d, rounds, *self.parts.fitting)

    def seconds(self, rounds: int) -> float:
        """That cost as the parts' own estimates correct it. It only orders and batches the work."""
        method, (learner, loss), shape = self.parts.method, self.parts.fitting, (self.rows, self.distribution.d)
        fit = *shape, rounds, learner, loss
        by_method = method.seconds(*fit) / method.nominal_seconds(*fit)
        by_learner = learner.seconds(*shape) / learner.nominal_seconds(*shape)
        return self.nominal_seconds(rounds) * by_method * by_learner

    def memory(self, rounds: int) -> float:
        """Peak bytes of one fit."""
        columns = 0 if self.distribution.labelling.is_binary else 4 * self.distribution.n_classes
        return self.parts.memory(self.rows, self.distribution.d, rounds) + 8.0 * self.rows * columns
