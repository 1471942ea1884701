"""What every study measures: the true risk, and the fitted curve."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.arrays import on_copies
from simulate.core.errors import InputError, require, suggest
from simulate.core.identity import added
from simulate.design.measurement import Measurement, Rows
from simulate.design.trial import Trial
from simulate.risk.evaluator import FEW, POINTS, test_set_bytes
from simulate.risk.metrics import NAMED, Brier, Cost, Metric, require_suitable
from simulate.risk.plane import pixels, profile
from simulate.samples.parts import Parts

OTHER_READING = "cost_risk_other_reading"
"""The column for the excess cost under the other value of `Cost.use`."""
CLASS_ERROR, BEST_CLASS_ERROR = "error_of_class_", "bayes_error_of_class_"
"""The columns for the chance that a point of a class is misclassified, by the model and by the Bayes rule."""
MAX_LISTED = 50
"""More classes get no such columns."""


@dataclass(frozen=True)
class TrueRisk(Measurement):
    """Excess risks, with the score clipped at λ_n = `kappa`·ln n for the clipped one, and training risks."""

    kappa: float = 0.25
    points: int = POINTS
    metrics: tuple[Metric, ...] = added(())
    table = "results"
    needs_points = False

    def __post_init__(self) -> None:
        require(0 < self.kappa < math.inf, "kappa", "a positive number", self.kappa)
        require(16 * FEW <= self.points <= 2**24, "points", f"between {16 * FEW} and 2^24", self.points)
        for metric in self.metrics:
            name = getattr(metric, "name", None)
            is_free = name not in ("risk", "phi_risk", "clipped_phi_risk") and not str(name).endswith("_se")
            require(isinstance(name, str) and name.isidentifier() and is_free, "metrics", "named by a new word", name)
        names = [metric.name for metric in self.metrics]
        require(len(set(names)) == len(names), "metrics", "of different names", names)

    def check(self, parts: Parts) -> None:
        for metric in self.metrics:
            require_suitable(metric, parts.distribution.labelling)

    def true_risks(self, trial: Trial, t: int | None) -> dict[str, Any]:
        score, evaluator = trial.model.score(t), trial.evaluator(self.points)
        risks = evaluator(score, self.kappa * math.log(max(trial.n, 2)))
        row = {name: value for name, value in vars(risks).items() if name != "metrics"}
        for metric in self.metrics:
            row[metric.column], row[f"{metric.column}_se"] = evaluator.metric(metric, score)
            if isinstance(metric, Cost) and metric.cost != 0.5:
                row[OTHER_READING] = evaluator.metric(metric.other_reading(score), score)[0]
        if not trial.labelling.is_binary and trial.labelling.count <= MAX_LISTED:
            for name, errors in zip((CLASS_ERROR, BEST_CLASS_ERROR), evaluator.class_errors(score), strict=True):
                row |= {f"{name}{k}": float(error) for k, error in enumerate(errors)}
        if Brier() in self.metrics:
            row["predicts_by_probability"] = evaluator.predicts_by_probability(score)
        return row

    def measure(self, trial: Trial, t: int | None) -> Rows:
        row = self.true_risks(trial, t)
        score, loss = trial.model.score(t), trial.loss
        sample = trial.tally(score)
        f = on_copies(score, sample.X)
        labelling = trial.labelling
        train = {"train_error": sample.mean(labelling.predict(f) != sample.y), "train_phi_risk": math.nan}
        if loss is not None:
            with np.errstate(over="ignore"):
                train["train_phi_risk"] = sample.mean(labelling.losses(loss, sample.y, f))
        return {**row, **train, **trial.model.notes(t)}

    def memory(self, parts: Parts) -> float:
        return test_set_bytes(parts.distribution, self.points)

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        d = parts.distribution.d
        on_the_sample = 5e-4 + 3e-8 * n * d
        if d == 1 and t:  # where a booster's risks are exact
            return on_the_sample
        each_point = 1e-7 * d if t is None else 1.5e-8 * (d + min(t, 1000) / 8)
        return on_the_sample + self.points * each_point


@dataclass(frozen=True)
class FittedCurve(Measurement):
    """The fitted score beside η and the optimal score, at draws of X in the order of their first coordinate.

    In the plane, the column `regions` also spells out the prediction at each pixel of a picture.
    """

    points: int = 1024
    table = "curves"
    needs_points = False
    replicates = 1
    last_only = True
    shows_points = True

    def __post_init__(self) -> None:
        require(8 <= self.points <= 2**20, "points", "between 8 and 2^20", self.points)

    def measure(self, trial: Trial, t: int | None) -> Rows:
        X = trial.evaluator(self.points).test_set.X
        X = X[np.argsort(X[:, 0], kind="stable")]
        score, labelling = trial.model.score(t), trial.labelling
        rows: dict[str, Any] = profile(trial.P, trial.parts.loss, score, X)
        if trial.P.d == 2 and trial.P.support is None:
            classes = labelling.indices(labelling.predict(score(pixels(trial.P)[2])))
            picture = np.array(list(labelling.symbols))[classes]
            rows["regions"] = ["".join(piece) for piece in np.array_split(picture, len(X))]
        return {"x": X[:, 0] if rows else np.empty(0), **rows}

    def memory(self, parts: Parts) -> float:
        return 3 * test_set_bytes(parts.distribution, self.points)


def with_metrics(measurements: Iterable[Measurement], metrics: Iterable[Any], cost: Any) -> tuple[Measurement, ...]:
    """The measurements, with metrics given as objects or by name added to the true risk."""
    chosen = tuple(_as_metric(metric, cost) for metric in metrics)
    if cost is not None and not any(isinstance(metric, Cost) and metric.cost == Cost(cost).cost for metric in chosen):
        raise InputError(f"cost={cost} has no effect without metrics=[cost]")
    found = list(measurements)
    if not chosen:
        return tuple(found)
    for k, measurement in enumerate(found):
        if isinstance(measurement, TrueRisk):
            found[k] = dataclasses.replace(measurement, metrics=(*measurement.metrics, *chosen))
    if not any(isinstance(measurement, TrueRisk) for measurement in found):
        raise InputError("metrics are measured with the true risk, which measurements.risk has left out")
    return tuple(found)


def _as_metric(metric: Any, cost: Any) -> Metric:
    if isinstance(metric, Metric):
        return metric
    if metric not in list(NAMED):
        raise InputError(f"metrics: {metric!r:.80} is no Metric object. {suggest(str(metric), NAMED)}")
    if metric == "cost" and cost is not None:
        return Cost(cost)
    return NAMED[metric]()
