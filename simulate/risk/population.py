"""Fits at n = ∞: the ordinary fitting code, run on a fine weighted grid of P in place of a sample."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.errors import InputError
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import Method, Problem
from simulate.methods.base import Model, Notes
from simulate.methods.l1 import L1Method
from simulate.risk.evaluator import Evaluator, Risks

MAX_SUPPORT = 2**18


@dataclass(frozen=True)
class Reference:
    """Excess risks at n = ∞. Each `_error` sums the change on halving the grid, sampling error and duality gap.

    Attributes
    ----------
    excess_risk, excess_phi_risk, excess_risk_error, excess_phi_risk_error : the values and their errors.
    grid_points, converged : the size of the grid, and whether the solver met its tolerance.
    """

    excess_risk: float
    excess_risk_error: float
    excess_phi_risk: float
    excess_phi_risk_error: float
    grid_points: int
    converged: bool


def default_cells(P: Distribution, method: Method | None = None) -> int:
    """Cells a side. Multiples of 60 meet the breaks of 2 to 6 equal pieces exactly.

    An ℓ1 solver can take a column for every cut, at a cost that grows like their fourth power, so it gets fewer.
    """
    fine, coarse = (3840, 480) if P.d == 1 else (120, 60)
    return coarse if isinstance(method, L1Method) else fine


def grid_size(P: Distribution, cells: int | None = None) -> int | None:
    """How many weighted points stand for P, or None if it has no population reference."""
    if P.support is not None:
        return 2 * len(P.support[1]) if len(P.support[1]) <= MAX_SUPPORT else None
    return 2 * (cells or default_cells(P)) ** P.d if P.d <= 2 else None


def discretise(P: Distribution, cells: int) -> tuple[Floats, Floats, Floats]:
    """X, y and mass, with each point of the support or centre of a cell once for each label."""
    if grid_size(P) is None:
        raise InputError(f"distribution: a population reference needs d ≤ 2 or at most {MAX_SUPPORT} points")
    if P.support is not None:
        X, mass = P.support
        positive, negative = mass * P.eta(X), mass * (1 - P.eta(X))
    else:
        spread = P.test_points(2**20, np.random.default_rng(0))
        # Equal cells over the bulk of P; the outer ones take in the tails.
        low, high = np.quantile(spread, [1e-5, 1 - 1e-5], axis=0).round(3)
        sides = [np.linspace(a, b, cells + 1) for a, b in zip(low, high, strict=True)]
        if not (high - low > 0.1).all():
            sides = [np.linspace(column.min(), column.max(), cells + 1) for column in spread.T]
        centres = np.meshgrid(*((side[1:] + side[:-1]) / 2 for side in sides), indexing="ij")
        X = np.column_stack([centre.ravel() for centre in centres])
        edges = [np.r_[-np.inf, side[1:-1], np.inf] for side in sides]
        masses = P.box_masses(edges) or tuple(
            np.histogramdd(spread, edges, weights=w / len(spread))[0] for w in (P.eta(spread), 1 - P.eta(spread))
        )
        positive, negative = masses[0].ravel(), masses[1].ravel()
    mass = np.r_[positive, negative]
    return np.vstack([X, X])[mass > 0], np.repeat([1.0, -1.0], len(X))[mass > 0], mass[mass > 0] / mass.sum()


def cloud(P: Distribution, size: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """X, y and mass for 2^k = `size` evenly spread points, or a smaller support, each once for each label.

    It has no label noise, so it stands for a far larger sample. But a class that can tell its points apart learns
    the Bayes rule from it, so it suits only a class of finite VC dimension. A slight shake breaks symmetric ties.
    """
    if P.support is not None and len(P.support[1]) <= size:
        X, weights = P.support
    else:
        X, weights = P.rows(P.even_points(size.bit_length() - 1, rng)), np.ones(size)
    eta = P.eta(X)
    mass = np.r_[weights * eta, weights * (1 - eta)] * (1 + 1e-7 * rng.standard_normal(2 * len(X)))
    return np.vstack([X, X])[mass > 0], np.repeat([1.0, -1.0], len(X))[mass > 0], mass[mass > 0] / mass.sum()


def population_fit(P: Distribution, method: Method, learner: Learner, loss: Loss, rounds: int, cells: int) -> Model:
    return method.fit(Problem(*discretise(P, cells), learner, loss, rounds))


def reference(
    P: Distribution, method: Method, learner: Learner, loss: Loss, rounds: int = 0, cells: int | None = None
) -> Reference:
    """What `method` reaches with unlimited data. Its parameters must not depend on n.

    Over an ℓ1 ball, with an exact learner, the φ value is the approximation error. For a fixed number of
    rounds it is a reference and not a floor, since the greedy path depends on ties.

    Parameters
    ----------
    P, method, learner, loss : the parts; P has d ≤ 2 or a finite support.
    rounds : the stopping time, for boosting.
    cells : along each side of the grid that stands for P.
    """
    cells = cells or default_cells(P, method)
    evaluator = Evaluator(P, loss, np.random.default_rng(0), 2**18)

    def fitted(side: int) -> tuple[Risks, Notes]:
        model = population_fit(P, method, learner, loss, rounds, side)
        return evaluator(model.score()), model.notes()

    fine, notes = fitted(cells)
    coarse = fine if P.support is not None else fitted(cells // 2)[0]
    return Reference(
        fine.excess_risk,
        abs(fine.excess_risk - coarse.excess_risk) + fine.excess_risk_se,
        fine.excess_phi_risk,
        abs(fine.excess_phi_risk - coarse.excess_phi_risk)
        + fine.excess_phi_risk_se
        + float(notes.get("duality_gap", 0)),
        grid_size(P, cells) or 0,
        bool(notes.get("converged", True)),
    )
