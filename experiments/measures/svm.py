"""The maximum ℓ1 and ℓ2 margins: their size, their risk and their cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from simulate.experiments.measures.path import PathMeasurement

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require
from simulate.design.measurement import Job, Rows, as_columns
from simulate.design.trial import Trial
from simulate.distributions import Distribution
from simulate.learners import Columns
from simulate.methods import AdaBoost, Problem
from simulate.methods.base import uniform
from simulate.methods.max_margin import MAX_N
from simulate.risk import evaluate
from simulate.samples.parts import Parts
from simulate.theory import max_l1_margin, max_l2_margin

_SOLVERS = {"l1": max_l1_margin, "l2": max_l2_margin}


@dataclass(frozen=True)
class Majority(Distribution):
    """X is uniform on {−1, +1}^d, and Y is the majority of its first `relevant` coordinates, an odd number."""

    d: int
    relevant: int

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return floats(2 * rng.integers(2, size=(n, self.d), dtype=np.int8) - 1)

    def eta(self, X: Floats) -> Floats:
        return floats(X[:, : self.relevant].sum(axis=1) > 0)


@dataclass(frozen=True)
class OptimalMargin(PathMeasurement):
    """The linear programme's optimum on the replicate's own sample."""

    table = "optimum"

    def check_size(self, n: int) -> None:
        if n > MAX_N:
            raise InputError(f"sweep.n: a maximum margin is limited to n = {MAX_N}, not {n}")

    def measure(self, trial: Trial, t: int | None) -> Rows:
        found = max_l1_margin(trial.X, trial.y, trial.parts.learner)
        return {"optimum": found.margin, "upper_bound": found.upper_bound}

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        return 1e-6 * n**3


def _require_sizes(name: str, sizes: tuple[int, ...], least: int) -> None:
    require(sizes and least <= min(sizes) and max(sizes) <= MAX_N, name, f"from {least} to {MAX_N}", sizes)


@dataclass(frozen=True)
class MarginsByDimension(Job):
    """Both margins and both risks on n points, when 3 coordinates vote (sparse) and when all do (dense)."""

    dimensions: tuple[int, ...] = (9, 17, 33, 65, 129, 257, 513)
    n: int = 100
    replicates: int = 16
    table = "dimension"

    def __post_init__(self) -> None:
        _require_sizes("dimensions", self.dimensions, 3)
        _require_sizes("n", (self.n,), 2)
        require(all(d % 2 for d in self.dimensions), "dimensions", "odd, so that no vote is tied", self.dimensions)

    def run(self, rng: np.random.Generator) -> Rows:
        rows = []
        for d in self.dimensions:
            for target, P in (("sparse", Majority(d, 3)), ("dense", Majority(d, d))):
                X, y = P.sample(self.n, rng)
                for norm, solver in _SOLVERS.items():
                    found = solver(X, y, Columns())
                    risk = evaluate(P, found.score, points=4096, rng=rng).excess_risk
                    rows.append(
                        {"d": d, "n": self.n, "target": target, "norm": norm, "margin": found.margin, "risk": risk}
                    )
        return as_columns(rows)


@dataclass(frozen=True)
class Cost(Job):
    """CPU seconds for each programme, and for `rounds` of AdaBoost, on one sparse problem with d = 65.

    These are timings, so unlike every other table they differ from run to run.
    """

    sizes: tuple[int, ...] = (50, 100, 200, 400, 800, 1600)
    rounds: int = 1000
    replicates: int = 3
    table = "cost"

    def __post_init__(self) -> None:
        _require_sizes("sizes", self.sizes, 2)
        require(1 <= self.rounds <= 10**7, "rounds", "between 1 and 10^7", self.rounds)

    def run(self, rng: np.random.Generator) -> Rows:
        rows = []
        for n in (self.sizes[0], *self.sizes):  # the first pass only compiles and imports
            X, y = Majority(65, 9).sample(n, rng)
            fits: dict[str, Callable[[], object]] = {
                name: partial(solver, X, y, Columns()) for name, solver in _SOLVERS.items()
            }
            fits["adaboost"] = partial(AdaBoost().fit, Problem(X, y, uniform(n), Columns(), rounds=self.rounds))
            for name, fit in fits.items():
                start = time.process_time()
                fit()
                rows.append({"n": n, "solver": name, "rounds": self.rounds, "seconds": time.process_time() - start})
        return as_columns(rows[len(fits) :])
