"""Excess risks, by the best evaluator that the score and the distribution admit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from simulate.core.arrays import Floats, floats, on_copies, weighted
from simulate.core.classes import one_hot
from simulate.core.errors import require
from simulate.core.score import Additive, AxisAligned, Linear, Probabilistic, Ranked, Score, linear_form
from simulate.core.trust import acts_as
from simulate.distributions import Distribution
from simulate.distributions.base import SETS
from simulate.distributions.multiclass import TwoLabels
from simulate.losses import Exponential, Loss
from simulate.losses.classes import ClassLoss
from simulate.methods.path import Path
from simulate.risk.exact import MAX_CELLS, factorised_risk, grid_risks, has_grid, strips
from simulate.risk.linear import error_of, is_normal, linear_risks, quadratic_excess
from simulate.risk.metrics import Metric, Ranking, curved_part, linear_part
from simulate.risk.test_set import TestSet, drawn_by

POINTS = 2**14
RANKED_CELLS = 2**20
FEW = 16
"""A sampled φ-risk is unreliable when this many points carry over half of its sum."""


@dataclass(frozen=True)
class Risks:
    """Excess risks over R* and R_φ*. A `_se` is 0 for an exact value; without a loss the φ values are NaN.

    Attributes
    ----------
    excess_risk, excess_phi_risk, excess_clipped_phi_risk : the values.
    excess_risk_se, excess_phi_risk_se, excess_clipped_phi_risk_se : their standard errors.
    evaluator, phi_reliable : how they were computed, and whether a sampled φ-risk can be trusted.
    metrics : the excess of each further metric that was asked for, by its column.
    """

    excess_risk: float
    excess_risk_se: float
    excess_phi_risk: float
    excess_phi_risk_se: float
    excess_clipped_phi_risk: float
    excess_clipped_phi_risk_se: float
    evaluator: str
    phi_reliable: bool | None
    metrics: Mapping[str, float] = field(default_factory=dict)


class _Excesses(NamedTuple):
    """The 0-1 excess and, with a loss, the φ-risk's and the clipped one's; and their standard errors."""

    values: list[float]
    errors: list[float]
    evaluator: str
    is_reliable: bool = True


def _excess(risk: float, optimum: float) -> float:
    """A difference of exact values, in which rounding must not pass for an excess."""
    if risk - optimum <= 2e-14 * optimum:
        return 0.0
    return float(risk - optimum)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Evaluates any number of scores on one distribution, with the same test points if it needs any.

    Every excess is the mean over X of a regret that η gives, so test points need no labels. With two classes, that
    mean is exact for a score on a grid. With more, a φ-risk needs a loss of all the classes, and none is clipped.
    """

    P: Distribution
    loss: Any
    """A `Loss`, a `ClassLoss` or None."""
    rng: np.random.Generator
    points: int = POINTS
    max_cells: int = MAX_CELLS
    test_sets: dict[int, TestSet] = field(default_factory=dict)
    """By their size. Any other is drawn from `rng`. A copy for another loss shares them."""
    _latest: list[Any] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if not self.P.labelling.is_binary and not isinstance(self.loss, ClassLoss):
            object.__setattr__(self, "loss", None)

    def __call__(self, score: Score, clip: float = math.inf) -> Risks:
        values, errors, name, reliable = self._in_closed_form(score, clip) or self._by_cells_or_points(score, clip)
        if self.loss is None:
            return Risks(values[0], errors[0], math.nan, math.nan, math.nan, math.nan, name, None)
        return Risks(values[0], errors[0], values[1], errors[1], values[2], errors[2], name, reliable)

    def _in_closed_form(self, score: Score, clip: float) -> _Excesses | None:
        """For a linear or a quadratic score on a distribution that makes it normal."""
        if (line := self._line(score)) and (values := linear_risks(self.P, line, self.loss, clip)):
            return _Excesses(values, [0.0] * len(values), "linear")
        if self.loss is not None or not is_normal(self.P):
            return None
        if (quadric := getattr(score, "as_quadric", None)) and (excess := quadratic_excess(self.P, quadric)):
            return _Excesses([excess], [0.0], "quadratic")
        return None

    def _by_cells_or_points(self, score: Score, clip: float) -> _Excesses:
        """The exponential risk of a sum of stumps factorises, which is exact and cannot overflow in a single cell."""
        P, is_on_grid = self.P, has_grid(self.P, score, self.max_cells)
        if is_on_grid:
            found = self._on_grid(cast(AxisAligned, score), clip)
        else:
            found = self._pointwise(score, clip)
        if not (isinstance(score, Additive) and acts_as(self.loss, Exponential) and P.products):
            return found
        if is_on_grid and not math.isinf(found.values[1]):
            return found
        found.values[1] = _excess(factorised_risk(P.products, score), self._optimum)
        found.errors[1] = P.optimal_phi_risk_se(Exponential())
        return found._replace(evaluator="grid" if is_on_grid else "factorised", is_reliable=True)

    def _on_grid(self, score: AxisAligned, clip: float) -> _Excesses:
        """The risks are exact, so the only error is that of R* and R_φ*, if they had to be sampled."""
        risk, *phi_risks = grid_risks(self.P, score, self.loss, clip)
        phi_error = 0.0 if self.loss is None else self.P.optimal_phi_risk_se(self.loss)
        values = [_excess(risk, self.P.bayes_risk), *(_excess(own, self._optimum) for own in phi_risks)]
        return _Excesses(values, [self.P.bayes_risk_se, phi_error, phi_error], "grid")

    def _line(self, score: Score) -> Linear | None:
        """The score as a linear one, if that makes its risks exact. Decisions share only their 0-1 risk with it."""
        line = linear_form(score)
        if line is None or not is_normal(self.P) or (self.loss is not None and line is not score):
            return None
        require(len(line.weights) == self.P.d, "weights", f"{self.P.d} numbers, one for each coordinate", line.weights)
        return line

    def errors_along(self, path: Path) -> Floats:
        """The risk after each round, less a constant."""
        if self._line(path.score()):
            return floats([error_of(self.P, line) if (line := self._line(f)) else math.inf for f in path.scores()])
        X, gains = self.stakes(path.score())
        return floats([-self.P.labelling.gain(gains, f) for f in path.staged(X)])

    def metric(self, metric: Metric, score: Score) -> tuple[float, float]:
        """A metric's excess and its standard error; NaN if it needs a p̂ that the score lacks."""
        metric = metric.for_law(self.P).for_model(score)
        if isinstance(metric, Ranking):
            return self._ranking(metric, score)
        if metric.needs_probability and self._link(0.0) is None and not isinstance(score, Probabilistic):
            return math.nan, math.nan
        if self._is_wholly_on_grid(score, self.max_cells) and (curved := self._curved_mean(metric)):
            return self._metric_on_grid(metric, cast(AxisAligned, score), *curved)
        return self._metric_at_points(metric, score)

    def _is_wholly_on_grid(self, score: Score, max_cells: int) -> bool:
        """Whether its p̂ and its ranks are constant on the cells of its grid too."""
        return has_grid(self.P, score, max_cells) and not isinstance(score, Ranked)

    def _link(self, scores: Any) -> Any:
        """The p̂ that the loss makes of some scores, or None."""
        return self.loss.probability(scores) if isinstance(self.loss, Loss) else None

    def _metric_on_grid(self, metric: Metric, score: AxisAligned, curved: float, error: float) -> tuple[float, float]:
        """The part that is linear in η needs only each cell's masses, and the `curved` part is the same for all f."""
        linear = 0.0
        for edges, *masses in strips(self.P, score):
            f = score.on_grid(edges).ravel()
            for mass, eta in zip(masses, (1.0, 0.0), strict=True):
                values = linear_part(metric, np.full(len(f), eta), f, self._link(f))
                linear += float(weighted(mass.ravel(), values).sum())
        if linear + curved < -(5 * error + 1e-5 * abs(curved) + 1e-12):  # negative beyond the curved part's own error
            return linear + curved, error
        return _excess(linear, -curved), error

    def _metric_at_points(self, metric: Metric, score: Score) -> tuple[float, float]:
        X, eta, _ = self._test_set
        f = self._scores(score, X)
        probability = on_copies(score.probability, X) if isinstance(score, Probabilistic) else self._link(f)
        if isinstance(self.P, TwoLabels) and metric.wants_columns:  # on the scale that any other method gets there
            eta, f = self.P.labelling.columns(eta), np.c_[-f, f]
            if probability is not None:
                probability = self.P.labelling.columns(probability)
        values = floats(metric.excess(eta.copy(), f, probability))
        if values.shape != (len(X),):
            raise ValueError(f"the metric {metric.name} must give one number for each point")
        if self.P.support is not None:
            return float(weighted(self.P.support[1], values).sum()), 0.0
        sets = values.reshape(SETS, -1).mean(axis=1)
        return float(sets.mean()), float(sets.std(ddof=1) / math.sqrt(SETS))

    def _ranking(self, metric: Ranking, score: Score) -> tuple[float, float]:
        if (
            self._is_wholly_on_grid(score, RANKED_CELLS)
            and (distribution := self.P.eta_law.unfolded()).values.ndim == 1
        ):
            grid = cast(AxisAligned, score)
            cells = [
                [np.broadcast_to(grid.on_grid(edges), positive.shape).ravel(), positive.ravel(), negative.ravel()]
                for edges, positive, negative in strips(self.P, grid)
            ]
            best = metric.of_scores(
                distribution.values,
                distribution.masses * distribution.values,
                distribution.masses * (1 - distribution.values),
            )
            return max(_excess(best, metric.of_scores(*np.hstack(cells))), 0.0), 0.0
        X, eta, _ = self._test_set
        if isinstance(score, Ranked):
            ranks = on_copies(score.ranks, X)
        elif isinstance(score, Probabilistic):
            ranks = on_copies(score.probability, X)
        else:
            ranks = self._scores(score, X)
        if self.P.support is not None:
            return metric.excess_of_order(eta, ranks, self.P.support[1]), 0.0
        sets = list(map(metric.excess_of_order, np.split(eta, SETS), np.split(ranks, SETS)))
        return metric.excess_of_order(eta, ranks), float(np.std(sets, ddof=1) / math.sqrt(SETS))

    def class_errors(self, score: Score) -> Floats:
        """The chance that a point of each class is misclassified: a row for the score, and one for the Bayes rule."""
        (X, eta, _), labelling = self._test_set, self.P.labelling
        masses = eta if self.P.support is None else self.P.support[1][:, None] * eta
        is_wrong = [1 - one_hot(labelling.predict(f), labelling.count) for f in (self._scores(score, X), eta)]
        with np.errstate(invalid="ignore"):  # a class that never occurs has no error
            return floats((masses * is_wrong).sum(axis=1) / masses.sum(axis=0))

    def predicts_by_probability(self, score: Score) -> bool:
        """Whether the score predicts what its p̂ puts first, as far as a thousand test points show."""
        if not isinstance(score, Probabilistic):
            return self._link(0.0) is not None
        X = self._test_set[0][:1024]
        return self.P.labelling.follows(self._scores(score, X), on_copies(score.probability, X))

    def _curved_mean(self, metric: Metric) -> tuple[float, float] | None:
        """The mean and error of the part of a metric that no prediction changes; None if there is no such part."""
        with np.errstate(all="ignore"):
            eta = np.linspace(0, 1, 41)
            tried = floats([curved_part(metric, eta, f, self._link(f)) for f in (0, -2, -0.3, 0.1, 0.7, 3)])
        if not (np.abs(tried - tried[0]) < 1e-12).all():
            return None
        distribution = self.P.eta_law.unfolded()
        part = partial(curved_part, metric, score=0.0, probability=self._link(0.0))
        return distribution.expect(part), distribution.error(part)

    def stakes(self, score: Score) -> tuple[Floats, Floats]:
        """Points, and what `Classes.gain` needs to know of each, for comparing the partial sums of a score.

        They are exact on the line and on a finite support, and elsewhere while the score's grid is small.
        """
        if has_grid(self.P, score, MAX_CELLS if self.P.d == 1 else 4 * self.points):
            corners, gains = [], []
            for edges, positive, negative in strips(self.P, cast(AxisAligned, score)):
                upper = np.meshgrid(*(side[1:] for side in edges), indexing="ij")
                corners.append(np.stack(upper, -1).reshape(-1, self.P.d))
                gains.append((positive - negative).ravel())
            return np.concatenate(corners), np.concatenate(gains)
        X, eta, _ = self._test_set
        mass = np.full(len(X), 1 / len(X)) if self.P.support is None else self.P.support[1]
        return X, self.P.labelling.stakes(eta, mass)

    @cached_property
    def _optimum(self) -> float:
        if self.loss is None:
            return math.nan
        return self.P.optimal_phi_risk(self.loss)

    @property
    def test_set(self) -> TestSet:
        return self.test_sets.setdefault(self.points, TestSet(self.P, self.points, drawn_by(self.rng)))

    @cached_property
    def _test_set(self) -> tuple[Floats, Floats, Floats]:
        """The points, η at each, and H(η)."""
        support = self.P.support
        if support is None:
            X, eta = self.test_set.X, self.test_set.eta
        else:
            X, eta = support[0], self.P.eta(support[0])
        return X, eta, eta if self.loss is None else self.loss.optimal_risk(eta)

    def _pointwise(self, score: Score, clip: float) -> _Excesses:
        """Average the η-conditional integrands, which are non-negative and need no labels."""
        X, eta, optimal = self._test_set
        f = self._scores(score, X)
        terms = np.zeros((3, len(f)))
        terms[0] = self.P.labelling.regret(eta, f)
        if self.loss is not None:
            terms[1] = np.maximum(self.loss.conditional_risk(eta, f) - optimal, 0)
            terms[2] = np.nan  # with more classes, clipping would change what is predicted
        if isinstance(self.loss, Loss):
            terms[2], far = terms[1], np.flatnonzero(np.abs(f) > clip)
            if len(far):
                clipped = self.loss.conditional_risk(eta[far], np.copysign(clip, f[far]))
                terms[2, far] = np.maximum(clipped - optimal[far], 0)
        if self.P.support is not None:
            return _Excesses(weighted(self.P.support[1], terms).sum(axis=1).tolist(), [0.0, 0.0, 0.0], "finite")
        with np.errstate(over="ignore", invalid="ignore"):
            sets = terms.reshape(3, SETS, -1).mean(axis=2)
            heaviest = np.partition(terms[1], -FEW)[-FEW:].sum()
            reliable = bool(np.isfinite(heaviest) and heaviest <= terms[1].sum() / 2)
            errors = sets.std(axis=1, ddof=1) / math.sqrt(SETS)
            return _Excesses(sets.mean(axis=1).tolist(), errors.tolist(), "sampled", reliable)

    def _scores(self, score: Score, X: Floats) -> Floats:
        """The latest are kept, since every metric asks for them."""
        if not (self._latest and self._latest[0] is score and self._latest[1] is X):
            f = on_copies(score, X)
            self.P.labelling.require_scores(f, len(X))
            self._latest[:] = score, X, f
        return floats(self._latest[2].copy())


def test_set_bytes(P: Distribution, points: int) -> float:
    """Peak bytes of a sampled evaluation. A set of Sobol' points is made whole, and plain draws all at once."""
    if P.support is not None:
        return 0.0
    copies = 4.0 if P.uniforms is None else 1 + 3 / SETS
    columns = 0 if P.labelling.is_binary else 6 * P.n_classes  # η, the scores, p̂ and their copies
    return points * (8.0 * (copies * P.d + columns) + 150)
