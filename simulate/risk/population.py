"""Fits at n = ∞: the ordinary fitting code, run on a fine weighted grid of P in place of a sample."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.columns import PARTS
from simulate.core.errors import BadValueError
from simulate.core.names import named
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods import Method
from simulate.methods.base import Model, Remarks
from simulate.risk.evaluator import Evaluator, Risks
from simulate.samples.parts import Parts
from simulate.samples.weighted import Mesh, default_cells, grid_size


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


def population_fit(P: Distribution, method: Method, learner: Learner, loss: Loss, rounds: int, cells: int) -> Model:
    grid = Mesh(Parts(P, method, learner, loss), cells)
    rng = np.random.default_rng(0)
    return grid.fit(grid.draw(P, rng), rounds, rng)


@checks_types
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
    P, method, learner, loss = map(named, PARTS, (P, method, learner, loss))
    parts = Parts(P, method, learner, loss)
    if (distribution := parts.scenario.one_distribution) is None:
        raise BadValueError(f"P must be one distribution, which is both drawn from and judged on, not {P!r}")
    P = distribution
    P.labelling.require_suited(method, f"method: {type(method).__name__}", "Use Samme() or OneVsRest(…)")
    cells = cells or default_cells(P, method)
    evaluator = Evaluator(P, parts.loss_for(P.labelling), np.random.default_rng(0), 2**18)

    def fitted(side: int) -> tuple[Risks, Remarks]:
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
