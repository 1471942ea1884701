"""The two kinds of stored work: measurements of a fitted model, and jobs that need no sample."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from simulate.core.classes import ANY_NUMBER
from simulate.core.trust import vouches
from simulate.design.trial import Trial
from simulate.samples.base import Sample
from simulate.samples.parts import Parts

Rows: TypeAlias = Mapping[str, Any]
"""Columns by name. Each is a scalar or an array; scalars repeat to the arrays' length."""


class Measurement(ABC):
    """Maps a fitted model at one stopping time to rows of the table named `table`."""

    table: ClassVar[str]
    replicates: int | None = None
    """Measure only this many of the first replicates."""
    last_only: bool = False
    """Measure only at the largest n of each schedule."""
    longest_only: bool = False
    """Measure only at the largest t of each n."""
    needs_points: ClassVar[bool] = True
    """False if it reads the sample only through `trial.tally`, so that it can be taken on counts too."""
    shows_points: ClassVar[bool] = False
    """Whether its rows list points of the distribution.

    It is then left out where those are the rows of a user's table.
    """
    max_classes: ClassVar[float] = ANY_NUMBER

    @abstractmethod
    def measure(self, trial: Trial, t: int | None) -> Rows:
        """The rows for f_t. The fit may have run beyond t, and nothing beyond t may affect them."""

    def check(self, parts: Parts) -> None:  # noqa: B027
        """Raise InputError if the measurement does not apply to these parts."""

    def check_size(self, n: int) -> None:  # noqa: B027
        """Raise InputError if a sample of this size is beyond the measurement."""

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        """A rough time, which only orders and batches the work."""
        return 1e-3

    def memory(self, parts: Parts) -> float:
        """Peak bytes, beyond those of the fit."""
        return 0.0


class Job(ABC):
    """Seeded work that is not a fit, and that returns rows of the table named `table`.

    A job with fields named `distribution`, `method`, `learner` or `loss` runs once for each case, with its parts.
    """

    table: ClassVar[str]
    replicates: int = 1
    is_optional: ClassVar[bool] = False
    """For one that does what it has time for: a study is whole without it, and a repeat need not give the same rows."""

    @abstractmethod
    def run(self, rng: np.random.Generator) -> Rows: ...

    def seconds(self) -> float:
        """A rough time, which only orders and batches the work."""
        return 1.0

    def memory(self) -> float:
        """Peak bytes."""
        return 0.0


def can_measure(measurement: Measurement, sample: Sample) -> bool:
    return sample.has_points or (not measurement.needs_points and vouches(measurement, "needs_points"))


def as_columns(rows: Sequence[Rows]) -> Rows:
    """Rows given one mapping at a time."""
    return {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
