"""The excess risk E[max η − η of the prediction], and the excess Brier score E‖p̂ − η‖²."""

import math
from functools import cached_property
from typing import Any, cast

import numpy as np

from simulate.core.arrays import Floats, in_chunks, on_copies
from simulate.core.errors import require
from simulate.core.score import Probabilistic, Score
from simulate.distributions.base import SETS
from simulate.learners.labels import labelling_of
from simulate.losses import Loss
from simulate.multiclass.labels import largest
from simulate.multiclass.laws import Multiclass
from simulate.risk import Brier, Metric, Risks
from simulate.risk.evaluator import Evaluator, evaluator_for
from simulate.risk.models import score_for


class ManyEvaluator(Evaluator):
    """Exact on a finite support, and sampled against η elsewhere. There is no φ-risk."""

    @cached_property
    def _points(self) -> tuple[Floats, Floats]:
        X = self.P.rows(self.P.test_points(self.points, self.rng)) if self.P.support is None else self.P.support[0]
        return X, in_chunks(self.P.eta, X)

    def _mean(self, values: Floats) -> tuple[float, float]:
        if self.P.support is not None:
            return float(self.P.support[1] @ values), 0.0
        sets = values.reshape(SETS, -1).mean(axis=1)
        return float(sets.mean()), float(sets.std(ddof=1) / math.sqrt(SETS))

    def __call__(self, score: Score, clip: float = math.inf) -> Risks:
        X, eta = self._points
        predicted = labelling_of(self.P).predict(on_copies(score, X)).astype(np.int64)
        shortfall = eta.max(axis=1) - eta[np.arange(len(X)), predicted]
        value, error = self._mean(np.where(shortfall > 1e-14, shortfall, 0.0))  # rounding breaks ties in η
        name = "sampled" if self.P.support is None else "finite"
        return Risks(value, error, math.nan, math.nan, math.nan, math.nan, name, None)

    def metric(self, metric: Metric, score: Score) -> tuple[float, float]:
        require(isinstance(metric, Brier), "metrics", "brier alone, for more than two classes", metric.name)
        if not isinstance(score, Probabilistic):
            return math.nan, math.nan
        X, eta = self._points
        return self._mean(((on_copies(score.probability, X) - eta) ** 2).sum(axis=1))

    def predicts_by_probability(self, score: Score) -> bool:
        if not isinstance(score, Probabilistic):
            return False
        X = self._points[0][:1024]
        shares = on_copies(score.probability, X)
        return bool((shares[np.arange(len(X)), largest(on_copies(score, X))] > shares.max(axis=1) - 1e-6).all())

    def stakes(self, score: Score) -> tuple[Floats, Floats]:
        X, eta = self._points
        return X, eta / len(X) if self.P.support is None else eta * self.P.support[1][:, None]


@evaluator_for.register
def _evaluator(P: Multiclass, loss: Loss | None, rng: np.random.Generator, points: int) -> Evaluator:
    return ManyEvaluator(P, None, rng, points)


@score_for.register
def _score(P: Multiclass, model: Any) -> Score:
    return P.labelling.read(model) if hasattr(model, "predict") else cast(Score, model)
