"""Choosing the stopping time from the sample."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, Ints
from simulate.core.errors import InputError, require, suggest
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.design.trial import Trial
from simulate.risk.evaluator import POINTS


class StopRule(ABC):
    """Says how far to fit, then chooses t. The model is then that of the whole sample, stopped there.

    Attributes
    ----------
    name : the schedule's label; by default the class's name.
    is_learning_rule : false for one that looks at P.
    fits : how many fits it makes beside the main one, which only orders and batches the work.
    """

    is_learning_rule = True
    fits = 0

    @property
    def label(self) -> str:
        return str(getattr(self, "name", None) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(self).__name__).lower())

    def rounds(self, n: int) -> int:
        """The largest t that it may choose."""
        return n

    @abstractmethod
    def choose(self, trial: Trial, rounds: int) -> int:
        """A t from 0 to `rounds`. `trial` has `X`, `y`, `path`, `rng()`, and `refit(rows, rounds)` for other paths."""


@dataclass(frozen=True, kw_only=True)
class _Bounded(StopRule):
    max_rounds: Capacity = PowerLaw(exponent=1.0)
    name: str = ""

    def __post_init__(self) -> None:
        as_power_law(self.max_rounds, "max_rounds")

    def rounds(self, n: int) -> int:
        return as_power_law(self.max_rounds).ceil(n)


def _first_least(values: Floats) -> int:
    """The earliest round whose value is the least, but for rounding."""
    if not len(values):
        return 1
    return 1 + int(np.argmax(values <= values.min() + 1e-13 * np.abs(values.min())))


@dataclass(frozen=True, kw_only=True)
class _HeldOut(_Bounded):
    criterion: Literal["error", "loss"] = "error"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.criterion in ("error", "loss"), "criterion", "error or loss", self.criterion)

    def _best(self, trial: Trial, rounds: int, folds: Iterable[Ints]) -> int:
        labelling, loss = trial.labelling, trial.loss
        totals = np.zeros(rounds)
        for held in (held for held in folds if 0 < len(held) < trial.n):
            path, y = trial.refit(np.setdiff1d(np.arange(trial.n), held), rounds), trial.y[held]
            staged = path.staged(trial.X[held]) if path.length else [path.score()(trial.X[held])]
            if self.criterion == "error":
                values = [float(np.count_nonzero(labelling.predict(f) != y)) for f in staged]
            else:
                values = [float(labelling.losses(loss, y, f).sum()) for f in staged]
            totals += np.pad(values, (0, rounds - len(values)), "edge")  # a fit that ended early stays as it was
        return _first_least(totals)


@checks_types
@dataclass(frozen=True)
class Validation(_HeldOut):
    """The earliest t that does best on a held-out share of the sample, for a fit to the rest.

    Parameters
    ----------
    share : of the sample, held out.
    criterion : "error", or "loss" for the φ-risk.
    max_rounds, name : how far to search, by default to t = n; and the schedule's label.
    """

    share: float = 0.25
    fits = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 < self.share < 1, "share", "between 0 and 1", self.share)

    def choose(self, trial: Trial, rounds: int) -> int:
        return self._best(trial, rounds, [trial.rng().permutation(trial.n)[: math.ceil(self.share * trial.n)]])


@checks_types
@dataclass(frozen=True)
class CrossValidation(_HeldOut):
    """The earliest t that does best in cross-validation.

    Parameters
    ----------
    folds : how many.
    criterion, max_rounds, name : as for `Validation`.
    """

    folds: int = 5
    name: str = field(default="cv", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.folds >= 2, "folds", "at least 2", self.folds)

    @property
    def fits(self) -> int:  # type: ignore[override]
        return self.folds

    def choose(self, trial: Trial, rounds: int) -> int:
        return self._best(trial, rounds, np.array_split(trial.rng().permutation(trial.n), self.folds))


@checks_types
@dataclass(frozen=True)
class Oracle(_Bounded):
    """The earliest t of least true risk. It needs P, so it is a yardstick and no learning rule.

    Parameters
    ----------
    max_rounds, name : as for `Validation`.
    """

    is_learning_rule = False
    fits = 2

    def choose(self, trial: Trial, rounds: int) -> int:
        return _first_least(trial.evaluator(POINTS).errors_along(trial.path.first(rounds)))


def as_rule(value: Any) -> StopRule:
    known = {"validation": Validation, "cv": CrossValidation, "oracle": Oracle}
    if not isinstance(value, StopRule) and value not in list(known):
        raise InputError(f"stop: {value!r:.80} is no StopRule object. {suggest(str(value), known)}")
    return value if isinstance(value, StopRule) else known[value]()
