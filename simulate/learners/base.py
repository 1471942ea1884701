"""What every learner offers.

A learner is given signed weights s_i = y_i·D(i) with Σ|s_i| = 1, and returns an h in F with a large edge
Σ s_i h(x_i). For a ±1-valued h the edge is 1 − 2ε, so the largest edge is the least weighted error.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats
from simulate.core.errors import InputError
from simulate.core.score import Score, resolution_of, resolved
from simulate.core.trust import vouches, withdraw

TIE = 1e-12
"""Edges this close are equal, and the first candidate wins; an edge this small is zero."""

Search: TypeAlias = Callable[[Floats], Score]
Regression: TypeAlias = Callable[[Floats, Floats], Score]
"""From targets and positive weights to their weighted least-squares fit."""


@checks_types
@dataclass(frozen=True)
class Facts:
    """What theory needs to know of a base class in a given dimension. None means unknown.

    Parameters
    ----------
    exact : the search finds a true maximiser of the edge.
    binary, finite_vc : every h is ±1-valued; F has finite VC dimension.
    universal : the span of F is dense for every distribution.
    additive, has_stumps : its span is the sums of functions of one coordinate; it holds every stump.
    counts : the search gives the same h if equal points with one label are merged and their weights added.
    """

    exact: bool = False
    binary: bool | None = None
    finite_vc: bool | None = None
    universal: bool | None = None
    additive: bool = False
    counts: bool = False
    has_stumps: bool = False


class Hypotheses(Protocol):
    """The functions h_1, h_2, … that a fit chose."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Score: ...

    def combine(self, steps: Floats) -> Score:
        """Σ steps[k]·h_k over the first len(steps) of them."""


@dataclass(frozen=True, eq=False)
class _Sum:
    terms: Sequence[Score]
    steps: Floats

    def __call__(self, X: Floats) -> Floats:
        scores = np.zeros(len(X))
        sizes = np.zeros(len(X))
        for step, h in zip(self.steps, self.terms, strict=True):
            term = step * h(X)
            scores += term
            sizes += np.abs(term)
        return resolved(scores, resolution_of(np.ones(1)) * sizes)


class Listed(list[Score]):
    """Any functions, summed one at a time."""

    def combine(self, steps: Floats) -> Score:
        return _Sum(self[: len(steps)], steps)


class Learner(ABC):
    """A base class F, closed under negation, with a way to search it."""

    def __init_subclass__(cls, **options: Any) -> None:
        """A built-in learner's least-squares fit would ignore a search that a subclass gives."""
        super().__init_subclass__(**options)
        withdraw(cls, Learner, ["prepare_regression"], rest_on=["prepare"])

    @abstractmethod
    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        """Do once per fit whatever does not depend on the weights, and return the search."""

    def prepare_counts(self, X: Floats, counts: Floats, rng: np.random.Generator) -> Search:
        """The same where row i stands for counts[i] points. It is called only if `facts` allows counts."""
        return self.prepare(X, rng)

    def prepare_regression(self, X: Floats, rng: np.random.Generator) -> Regression:
        """The same for real-valued functions of F's shape, where the learner has such."""
        raise InputError(f"learner: {type(self).__name__} has no least-squares fit. Use stump or tree")

    def collect(self, hypotheses: Sequence[Score]) -> Hypotheses:
        """Hold what the search returned, in a form that sums quickly."""
        return Listed(hypotheses)

    def facts(self, d: int) -> Facts:
        return Facts()

    def check(self, n: int, d: int) -> None:  # noqa: B027
        """Raise InputError if a sample of this shape is beyond the learner."""

    def seconds(self, n: int, d: int) -> float:
        """A rough time for one search, which only orders and batches the work."""
        return self.nominal_seconds(n, d)

    def nominal_seconds(self, n: int, d: int) -> float:
        # Frozen, as `Method.nominal_seconds` is.
        return 1e-3 + 1e-7 * n * d

    def memory(self, n: int, d: int) -> float:
        """Bytes that a prepared search holds."""
        return 32.0 * n * d


def known_facts(learner: Learner, d: int) -> Facts:
    """The learner's facts; none, for a subclass that changes the search and declares nothing."""
    return learner.facts(d) if vouches(learner, "facts") else Facts()
