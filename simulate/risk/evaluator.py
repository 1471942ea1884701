"""Excess risks, by the best evaluator that the score and the distribution admit."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from simulate.core.arrays import Floats, floats, weighted
from simulate.core.errors import InputError, require
from simulate.core.score import Additive, AxisAligned, Score
from simulate.distributions import Distribution
from simulate.distributions.base import SETS
from simulate.losses import Exponential, Loss
from simulate.risk.exact import MAX_CELLS, factorised_risk, grid_risks

POINTS = 2**14
FEW = 16
"""A sampled φ-risk is unreliable when this many points carry over half of its sum."""


@dataclass(frozen=True)
class Risks:
    """Excess risks over R* and R_φ*. A `_se` is 0 for an exact value; without a loss the φ values are NaN."""

    excess_risk: float
    excess_risk_se: float
    excess_phi_risk: float
    excess_phi_risk_se: float
    excess_clipped_phi_risk: float
    excess_clipped_phi_risk_se: float
    evaluator: str
    phi_reliable: bool | None


def _excess(risk: float, optimum: float) -> float:
    """A difference of exact values, in which rounding must not pass for an excess."""
    return float(risk - optimum) if not risk - optimum <= 2e-14 * optimum else 0.0


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Evaluates any number of scores on one distribution, with the same test points if it needs any."""

    P: Distribution
    loss: Loss | None
    rng: np.random.Generator
    points: int = POINTS
    max_cells: int = MAX_CELLS

    def __call__(self, score: Score, clip: float = math.inf) -> Risks:
        P, loss = self.P, self.loss
        products = P.products if isinstance(score, Additive) and type(loss) is Exponential else None
        exact = (
            grid_risks(P, score, loss, clip, self.max_cells) if P.d <= 2 and isinstance(score, AxisAligned) else None
        )
        if exact is None:
            name = "sampled" if P.support is None else "finite"
            values, errors, reliable = self._pointwise(score, clip)
        else:
            # The risks are exact, so the only error is that of R* and R_φ*, if they had to be sampled.
            phi_error = 0.0 if loss is None else P.optimal_phi_risk_se(loss)
            name, errors, reliable = "grid", [P.bayes_risk_se, phi_error, phi_error], True
            values = [_excess(exact[0], P.bayes_risk), *(_excess(r, self._optimum) for r in exact[1:])]
        if products and (exact is None or np.isinf(exact[1])):
            values[1] = _excess(factorised_risk(products, cast(Additive, score)), self._optimum)
            errors[1], reliable = P.optimal_phi_risk_se(Exponential()), True
            name = "factorised" if exact is None else name
        if loss is None:
            return Risks(values[0], errors[0], math.nan, math.nan, math.nan, math.nan, name, None)
        return Risks(values[0], errors[0], values[1], errors[1], values[2], errors[2], name, reliable)

    @cached_property
    def _optimum(self) -> float:
        return math.nan if self.loss is None else self.P.optimal_phi_risk(self.loss)

    @cached_property
    def _test_set(self) -> tuple[Floats, Floats, Floats]:
        """The points, η at each, and H(η)."""
        X = self.P.test_points(self.points, self.rng) if self.P.support is None else self.P.support[0]
        eta = self.P.eta(X)
        return X, eta, eta if self.loss is None else self.loss.optimal_risk(eta)

    def _pointwise(self, score: Score, clip: float) -> tuple[list[float], list[float], bool]:
        """Average the η-conditional integrands, which are non-negative and need no labels."""
        X, eta, optimal = self._test_set
        f = floats(score(X))
        if f.shape != eta.shape or np.isnan(f).any():
            raise FloatingPointError("a score must give one number, not NaN, for each row of X")
        terms = np.zeros((3, len(f)))
        terms[0] = ((f > 0) != (eta > 0.5)) * np.abs(2 * eta - 1)
        if self.loss is not None:
            for k, g in ((1, f), (2, np.clip(f, -clip, clip))):
                terms[k] = np.maximum(self.loss.conditional_risk(eta, g) - optimal, 0)
        if self.P.support is not None:
            return weighted(self.P.support[1], terms).sum(axis=1).tolist(), [0.0, 0.0, 0.0], True
        with np.errstate(over="ignore", invalid="ignore"):
            sets = terms.reshape(3, SETS, -1).mean(axis=2)
            heaviest = np.partition(terms[1], -FEW)[-FEW:].sum()
            reliable = bool(np.isfinite(heaviest) and heaviest <= terms[1].sum() / 2)
            return sets.mean(axis=1).tolist(), (sets.std(axis=1, ddof=1) / math.sqrt(SETS)).tolist(), reliable


def as_score(model: Any) -> Score:
    """The score of a fitted classifier, whose second class counts as +1, or a score as it is."""
    if hasattr(model, "path_"):
        return cast(Score, model.path_.score())
    if hasattr(model, "decision_function"):
        return cast(Score, model.decision_function)
    if hasattr(model, "predict"):
        return lambda X: np.where(model.predict(X) == model.classes_[-1], 1.0, -1.0)
    if not callable(model):
        raise InputError(f"{model!r} is neither a fitted classifier nor a function of X")
    return cast(Score, model)


def evaluate(
    P: Distribution,
    model: Any,
    loss: Loss | None = None,
    *,
    clip: float = math.inf,
    points: int = 2**17,
    rng: np.random.Generator | int = 0,
) -> Risks:
    """The excess risks of a fitted classifier or a score; `points` and `rng` matter only if it is sampled."""
    require(clip > 0, "clip", "positive", clip)
    require(points >= 16 * FEW, "points", f"at least {16 * FEW}", points)
    if getattr(model, "n_features_in_", P.d) != P.d:
        raise InputError(f"the model was fitted to {model.n_features_in_} features, but the distribution has {P.d}")
    has_scale = callable(model) or hasattr(model, "decision_function")
    return Evaluator(P, loss if has_scale else None, np.random.default_rng(rng), points)(as_score(model), clip)
