"""Weighted points that stand for P itself. Each point is there once for each label, weighted by its η."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import InputError
from simulate.distributions import Distribution
from simulate.learners.base import known_facts
from simulate.methods import Method
from simulate.methods.base import Model, Stops
from simulate.methods.l1 import L1Method
from simulate.samples.base import Sample

MAX_SUPPORT = 2**18


class Weighted(NamedTuple):
    X: Floats
    y: Floats
    mass: Floats

    @classmethod
    def of(cls, X: Floats, y: Floats, mass: Floats) -> "Weighted":
        """Without the rows that have no mass."""
        kept = mass > 0
        return cls(X[kept], y[kept], mass[kept] / mass.sum())


@dataclass(frozen=True, eq=False)
class PopulationSample(Sample):
    """`size` = 2^k evenly spread points, or a smaller support. The method's power laws in n are taken at `n`.

    It has no label noise, so it stands for a far larger sample. But a class that can tell its points apart learns
    the Bayes rule from it, so it suits only a class of finite VC dimension. A slight shake breaks symmetric ties.
    """

    size: int
    name = "cloud"

    @property
    def is_exact(self) -> bool:
        """Whether it is the distribution itself."""
        return self.distribution.support is not None and len(self.distribution.support[1]) <= self.size

    @property
    def rows(self) -> int:
        support = self.distribution.support
        return self.distribution.n_classes * (self.size if support is None else min(self.size, len(support[1])))

    def draw(self, distribution: Distribution, rng: np.random.Generator) -> Weighted:
        if self.is_exact and distribution.support is not None:
            X, weights = distribution.support
        else:
            X, weights = (
                distribution.rows(distribution.even_points(self.size.bit_length() - 1, rng)),
                np.ones(self.size),
            )
        X, y, masses = distribution.labelling.labelled(X, distribution.eta(X), weights)
        return Weighted.of(X, y, masses * (1 + 1e-7 * rng.standard_normal(len(X))))

    def fit(self, data: Weighted, rounds: int, rng: np.random.Generator, stops: Stops = None) -> Model:
        return self.parts.fit(*data, rounds, rng, self.n, self.distribution.labelling)

    def nominal_seconds(self, rounds: int) -> float:
        # On a sample, stumps merge runs of one label; a population sample has both labels at each point.
        is_additive = (
            self.parts.method.default_learner and known_facts(self.parts.fitting[0], self.distribution.d).additive
        )
        return (4 if is_additive else 1) * super().nominal_seconds(rounds)

    def memory(self, rounds: int) -> float:
        return 2 * super().memory(rounds)


class Mesh(Sample):
    """The centres of n equal cells a side, in one or two dimensions, or a finite support."""

    name = "grid"

    @property
    def rows(self) -> int:
        return grid_size(self.distribution, self.n) or 0

    def obstacle(self) -> str:
        if self.rows:
            return ""
        return f"a population reference needs d ≤ 2 or at most {MAX_SUPPORT} points"

    def draw(self, distribution: Distribution, rng: np.random.Generator) -> Weighted:
        if obstacle := self.obstacle():
            raise InputError(f"distribution: {obstacle}")
        if distribution.support is not None:
            X, mass = distribution.support
            return Weighted.of(*distribution.labelling.labelled(X, distribution.eta(X), mass))
        spread = distribution.test_points(2**20, np.random.default_rng(0))
        # Equal cells over the bulk of the distribution; the outer ones take in the tails.
        low, high = np.quantile(spread, [1e-5, 1 - 1e-5], axis=0).round(3)
        if not (high - low > 0.1).all():
            low, high = spread.min(axis=0), spread.max(axis=0)
        sides = [np.linspace(a, b, self.n + 1) for a, b in zip(low, high, strict=True)]
        centres = np.meshgrid(*((side[1:] + side[:-1]) / 2 for side in sides), indexing="ij")
        edges = [np.r_[-np.inf, side[1:-1], np.inf] for side in sides]
        masses: Any = distribution.box_masses(edges)
        if masses is None:
            shares = distribution.labelling.labelled(spread[:, :0], distribution.eta(spread), np.ones(len(spread)))[
                2
            ] / len(spread)
            masses = [
                np.histogramdd(spread, edges, weights=own)[0] for own in shares.reshape(distribution.n_classes, -1)
            ]
        X = np.column_stack([centre.ravel() for centre in centres])
        X, y, _ = distribution.labelling.labelled(X, np.zeros_like(distribution.eta(X)), np.ones(len(X)))
        return Weighted.of(X, y, np.ravel(masses))

    def fit(self, data: Weighted, rounds: int, rng: np.random.Generator, stops: Stops = None) -> Model:
        return self.parts.fit(*data, rounds, rng, labelling=self.distribution.labelling)


def default_cells(P: Distribution, method: Method | None = None) -> int:
    """Cells a side. Multiples of 60 meet the breaks of 2 to 6 equal pieces exactly.

    An ℓ1 solver can take a column for every cut, at a cost that grows like their fourth power, so it gets fewer.
    """
    fine, coarse = (3840, 480) if P.d == 1 else (120, 60)
    return coarse if isinstance(method, L1Method) else fine


def grid_size(P: Distribution, cells: int | None = None) -> int | None:
    """How many weighted points stand for P, or None if it has no population reference."""
    if P.support is not None:
        if len(P.support[1]) <= MAX_SUPPORT:
            return P.n_classes * len(P.support[1])
        return None
    if P.d <= 2:
        return int(P.n_classes * (cells or default_cells(P)) ** P.d)
    return None
