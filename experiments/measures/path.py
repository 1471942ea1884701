"""Measurements along a boosting path."""

import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import floats
from simulate.core.errors import InputError, require
from simulate.core.score import Score, predict
from simulate.design.measurement import Measurement, Rows, as_columns
from simulate.design.trial import Trial
from simulate.methods import AdaBoost
from simulate.risk import Brier, Cost
from simulate.risk.evaluator import FEW, POINTS, Evaluator
from simulate.samples.parts import Parts
from simulate.theory import margin_bound, margin_distribution, training_bounds, vc_bound, vc_dimension


def spaced_rounds(t: int | None, per_doubling: int) -> list[int]:
    """Rounds from 1 to t, evenly spaced on a log scale."""
    assert t is not None
    return sorted({t, *(round(2 ** (k / per_doubling)) for k in range(int(per_doubling * math.log2(t)) + 1))})


def require_adaboost(parts: Parts, purpose: str) -> None:
    if parts.method != AdaBoost() or not parts.fitting[0].facts(parts.distribution.d).binary:
        raise InputError(f"method: {purpose} holds for adaboost with ±1-valued base functions and no shrinkage")


class PathMeasurement(Measurement):
    """It covers every round up to t, so the largest t of each n is enough."""

    max_classes = 2
    longest_only = True

    def check(self, parts: Parts) -> None:
        parts.require_boosting(f"the table {self.table}")


@dataclass(frozen=True)
class AlongPath(PathMeasurement):
    """The 0-1 risks and the least margin of f_s, for `per_doubling` rounds s in each doubling."""

    per_doubling: int = 2
    points: int = POINTS
    replicates: int | None = None
    table = "path"
    needs_points = False

    def __post_init__(self) -> None:
        require(self.replicates is None or self.replicates >= 1, "replicates", "at least 1", self.replicates)
        require(1 <= self.per_doubling <= 1000, "per_doubling", "between 1 and 1000", self.per_doubling)
        require(16 * FEW <= self.points <= 2**24, "points", f"between {16 * FEW} and 2^24", self.points)

    def measure(self, trial: Trial, t: int | None) -> Rows:
        evaluator, path = Evaluator(trial.P, None, trial.rng(), self.points), trial.path

        def row(s: int, score: Score) -> Rows:
            sample = trial.tally(score)
            f = score(sample.X)
            return {
                "round": s,
                "excess_risk": evaluator(score).excess_risk,
                "train_error": sample.mean(predict(f) != sample.y),
                "least_margin": (sample.y * f).min() / (np.abs(path.steps[:s]).sum() or 1.0),
            }

        return as_columns([row(s, path.score(s)) for s in spaced_rounds(t, self.per_doubling)])


@dataclass(frozen=True)
class TrainingError(PathMeasurement):
    """The training error and R̂_exp after every round, beside their two bounds."""

    table = "training"

    def check(self, parts: Parts) -> None:
        require_adaboost(parts, "the training-error bound")

    def measure(self, trial: Trial, t: int | None) -> Rows:
        bounds = training_bounds(trial.path.errors[:t])
        staged = zip(bounds.edges, trial.path.staged(trial.X), strict=False)
        risks = np.reshape([((predict(f) != trial.y).mean(), np.exp(-trial.y * f).mean()) for _, f in staged], (-1, 2))
        return {"round": 1 + np.arange(len(risks)), "train_error": risks[:, 0], "exp_risk": risks[:, 1], **vars(bounds)}


@dataclass(frozen=True)
class MarginDistribution(PathMeasurement):
    """The share of training margins at most θ, after 4, 16, 64, … rounds and at the end."""

    table = "margins"

    def measure(self, trial: Trial, t: int | None) -> Rows:
        theta = np.linspace(-1, 1, 201)
        rounds = [s for s in spaced_rounds(t, 1) if s == t or (s > 1 and math.log2(s) % 2 == 0)]
        shares = [margin_distribution(trial.path.margins(trial.X, trial.y, s), theta) for s in rounds]
        return {"round": np.repeat(rounds, len(theta)), "theta": np.tile(theta, len(rounds)), "share": np.ravel(shares)}


@dataclass(frozen=True)
class GeneralisationBounds(PathMeasurement):
    """The VC bound, and the margin bound at the best of θ = 0.05, 0.1, …, 1, each at confidence 1 − `delta`."""

    delta: float = 0.05
    table = "bounds"

    def __post_init__(self) -> None:
        require(0 < self.delta < 1, "delta", "between 0 and 1", self.delta)

    def check(self, parts: Parts) -> None:
        super().check(parts)
        vc_dimension(parts.fitting[0], parts.distribution.d)

    def measure(self, trial: Trial, t: int | None) -> Rows:
        dimension = vc_dimension(trial.parts.fitting[0], trial.P.d)

        def row(s: int) -> Rows:
            margins = trial.path.margins(trial.X, trial.y, s)
            return {
                "round": s,
                "vc_dimension": dimension,
                "vc_bound": vc_bound(float((margins <= 0).mean()), trial.n, s, dimension, self.delta),
                "margin_bound": margin_bound(margins, np.arange(1, 21) / 20, dimension, self.delta),
            }

        return as_columns([row(s) for s in spaced_rounds(t, 1)])


@dataclass(frozen=True)
class Descent(PathMeasurement):
    """R̂_φ after each round, and the least of R̂_φ″/R̂_φ at the start, middle and end of its step.

    The derivative is along h_t, scaled to a largest value of 1.
    """

    table = "descent"
    replicates = 4
    last_only = True

    def measure(self, trial: Trial, t: int | None) -> Rows:
        loss, margin, rows = trial.parts.fitting[1], np.zeros(trial.n), []
        for k, step in enumerate(trial.path.steps[:t]):
            direction = trial.y * trial.path.hypotheses[k](trial.X)
            squares = (direction / np.abs(direction).max()) ** 2
            along = [margin + share * step * direction for share in (0, 0.5, 1)]
            with np.errstate(invalid="ignore", divide="ignore"):  # a loss that reaches 0 has no ratio
                ratios = [squares @ loss.second_derivative(m) / loss(m).sum() for m in along]
            margin = along[-1]
            rows.append(
                {"round": k + 1, "curvature_ratio": np.fmin.reduce(ratios), "train_phi_risk": loss(margin).mean()}
            )
        return as_columns(rows)


@dataclass(frozen=True)
class Certainty(PathMeasurement):
    """Along the path: the excess risk, the excess Brier score, and the share of X where p̂ is within 0.01 of 0 or 1."""

    table = "certainty"
    replicates = 8
    last_only = True

    def measure(self, trial: Trial, t: int | None) -> Rows:
        X = trial.P.rows(trial.P.test_points(4096, trial.rng()))
        eta, loss = trial.P.eta(X), trial.parts.fitting[1]

        def row(s: int) -> Rows:
            f = trial.path.score(s)(X)
            p = floats(loss.probability(f))
            return {
                "round": s,
                "excess_risk": 2 * Cost().excess(eta, f, p).mean(),
                "excess_brier": Brier().excess(eta, f, p).mean(),
                "certain": np.mean(np.abs(p - 0.5) > 0.49),
                "truly_certain": np.mean(np.abs(eta - 0.5) > 0.49),
            }

        return as_columns([row(s) for s in spaced_rounds(t, 1)])
