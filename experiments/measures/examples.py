"""The small worked examples.

toy10.csv reconstructs Schapire's ten points. cycling8.csv reconstructs the matrix y_i·h_j(x_i) of Rudin,
Daubechies and Schapire (2004), on which AdaBoost cycles short of the maximum margin.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from simulate.experiments.measures.path import spaced_rounds

from simulate.core.arrays import Floats, dense, floats
from simulate.core.errors import require, require_count
from simulate.design.measurement import Job, Rows, as_columns
from simulate.distributions import Gaussian, LogisticModel
from simulate.distributions.gaussian import Mixture
from simulate.learners import Columns
from simulate.methods import AdaBoost, MarginalBoost, Problem
from simulate.methods.base import uniform
from simulate.theory import max_l1_margin


def toy_points() -> tuple[Floats, Floats]:
    table = np.loadtxt(Path(__file__).with_name("toy10.csv"), delimiter=",", skiprows=1)
    return dense(table[:, :2]), dense(table[:, 2])


def cycling_points() -> tuple[Floats, Floats]:
    y = np.tile([1.0, -1.0], 4)
    return y[:, None] * np.loadtxt(Path(__file__).with_name("cycling8.csv"), delimiter=","), y


@dataclass(frozen=True)
class ToyRounds(Job):
    """A row for each round and point: its weight going in, the round's stump, and its score coming out."""

    rounds: int = 3
    table = "toy"

    def __post_init__(self) -> None:
        require(1 <= self.rounds <= 11, "rounds", "between 1 and 11, to fit on a slide", self.rounds)

    def run(self, rng: np.random.Generator) -> Rows:
        X, y = toy_points()
        path, weights, rows = (AdaBoost().fit(Problem(X, y, uniform(len(y)), rounds=self.rounds)), uniform(len(y)), [])
        for k, scores in enumerate(path.staged(X)):
            stump = {"round": k + 1, "error": path.errors[k], "step": path.steps[k], **vars(path.hypotheses[k])}
            wrong = path.hypotheses[k](X) != y
            rows += [
                stump
                | {"x1": X[i, 0], "x2": X[i, 1], "y": y[i], "weight": weights[i], "wrong": wrong[i], "score": scores[i]}
                for i in range(len(y))
            ]
            weights = np.exp(-y * scores) / np.exp(-y * scores).sum()
        return as_columns(rows)


@dataclass(frozen=True)
class Cycling(Job):
    """The least margin of AdaBoost and AdaBoost* on the 8×8 example, and the linear programme's optimum."""

    rounds: int = 20_000
    nu: float = 0.015
    table = "cycling"

    def __post_init__(self) -> None:
        require(1 <= self.rounds <= 10**7, "rounds", "between 1 and 10^7", self.rounds)
        MarginalBoost(nu=self.nu)

    def run(self, rng: np.random.Generator) -> Rows:
        X, y = cycling_points()
        problem, optimum = (
            Problem(X, y, uniform(8), Columns(), rounds=self.rounds),
            max_l1_margin(X, y, Columns()).margin,
        )
        paths = {"AdaBoost": AdaBoost().fit(problem), "AdaBoost*": MarginalBoost(nu=self.nu).fit(problem)}
        return as_columns(
            [
                {"algorithm": name, "round": s, "least_margin": path.margins(X, y, s).min(), "optimum": optimum}
                for name, path in paths.items()
                for s in spaced_rounds(self.rounds, 4)
            ]
        )


def decaying_spectrum(d: int = 2000, relevant: int = 100) -> LogisticModel:
    """The distribution of Wu, Bartlett, Telgarsky and Yu: variances i^−2, and coefficients of 1 for the first
    coordinates.
    """
    places = np.arange(1.0, d + 1)
    return LogisticModel(tuple(floats(places <= relevant)), tuple(places**-2))


@dataclass(frozen=True)
class TwoGaussians(Mixture):
    """The classes N(μ, I) and N(−μ, I), equally likely, where ‖μ‖ is the `signal`."""

    d: int = 200
    signal: float = 2.0

    def __post_init__(self) -> None:
        require_count("d", self.d)
        require(self.signal > 0, "signal", "positive", self.signal)
        classes = tuple(Gaussian(y, (y * self.signal,) + (0.0,) * (self.d - 1)) for y in (1, -1))
        object.__setattr__(self, "components", classes)


def near_the_boundary(X: Floats, most: float = 0.3, boundary: float = -0.732) -> Floats:
    """A rate of label noise that is highest where x₁ is at the Bayes boundary, and fades away from it."""
    return floats(most * np.exp(-((X[:, 0] - boundary) ** 2)))
