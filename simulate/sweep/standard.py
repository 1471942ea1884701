"""What every study measures: true risk, the fitted curve, and population references."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.core.errors import InputError, require, suggest
from simulate.core.identity import added
from simulate.core.power_law import PowerLaw, as_law
from simulate.core.score import Probabilistic, predict
from simulate.distributions import Distribution
from simulate.learners import Columns, Learner
from simulate.losses import Loss
from simulate.methods import Boost, L1Constrained, Method
from simulate.risk.evaluator import FEW, POINTS, test_set_bytes
from simulate.risk.metrics import Brier, Cost, Metric
from simulate.risk.plane import pixels
from simulate.risk.population import grid_size, reference
from simulate.sweep.case import Case
from simulate.sweep.measurement import Job, Measurement, Parts, Rows, Trial

SPAN_ROUNDS = 4000
MAX_REFERENCE_SECONDS = 30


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

    def measure(self, trial: Trial, t: int | None) -> Rows:
        score, loss = trial.model.score(t), trial.parts.loss
        risks = trial.evaluator(self.points)(score, self.kappa * math.log(max(trial.n, 2)))
        sample = trial.tally(score)
        f = score(sample.X)
        with np.errstate(over="ignore"):
            train_phi_risk = math.nan if loss is None else sample.mean(loss(sample.y * f))
        train = {"train_error": sample.mean(predict(f) != sample.y), "train_phi_risk": train_phi_risk}
        row = {name: value for name, value in vars(risks).items() if name != "metrics"}
        for metric in self.metrics:
            row[metric.column], row[f"{metric.column}_se"] = trial.evaluator(self.points).metric(metric, score)
        return {**row, **train, **trial.model.notes(t)}

    def memory(self, parts: Parts) -> float:
        return test_set_bytes(parts.distribution, self.points)

    def seconds(self, parts: Parts, n: int, t: int | None) -> float:
        d = parts.distribution.d
        return 5e-4 + 3e-8 * n * d + (0 if d == 1 and t else 1e-7 * self.points * (d + min(t or 0, 100)))


@dataclass(frozen=True)
class FittedCurve(Measurement):
    """The fitted score beside η and the optimal score, at draws of X in the order of their first coordinate.

    In the plane, the column `regions` also spells out the score's sign at each pixel of a picture.
    """

    points: int = 1024
    table = "curves"
    needs_points = False
    replicates = 1
    last_only = True

    def __post_init__(self) -> None:
        require(8 <= self.points <= 2**20, "points", "between 8 and 2^20", self.points)

    def measure(self, trial: Trial, t: int | None) -> Rows:
        X = trial.P.test_points(self.points, trial.rng())
        X = X[np.argsort(X[:, 0], kind="stable")]
        eta, loss = trial.P.eta(X), trial.parts.loss
        optimal = predict(eta - 0.5) if loss is None else loss.minimiser(eta)
        score = trial.model.score(t)
        rows: dict[str, Any] = {"x": X[:, 0], "eta": eta, "optimal": optimal, "score": score(X)}
        if isinstance(score, Probabilistic):
            rows["probability"] = score.probability(X)
        if trial.P.d == 2 and trial.P.support is None:
            picture = np.where(score(pixels(trial.P)[2]) > 0, "+", "-")
            rows["regions"] = ["".join(piece) for piece in np.array_split(picture, len(X))]
        return rows

    def memory(self, parts: Parts) -> float:
        return 3 * test_set_bytes(parts.distribution, self.points)


@dataclass(frozen=True)
class PopulationReference(Job):
    """The risks at n = ∞: after a fixed number of rounds, over an ℓ1 ball, or, with `span`, over all of span(F)."""

    distribution: Distribution
    method: Method
    learner: Learner
    loss: Loss
    rounds: int = 0
    span: bool = False
    table = "references"

    def run(self, rng: np.random.Generator) -> Rows:
        parts = self.distribution, self.method, self.learner, self.loss
        found = reference(*parts, self.rounds)
        row = vars(found) | {"heuristic": not self.learner.facts(self.distribution.d).exact}
        if self.span:  # boosting only approaches the infimum, so its last progress counts as error
            row["excess_phi_risk_error"] += abs(
                reference(*parts, self.rounds // 2).excess_phi_risk - found.excess_phi_risk
            )
        kind = "span" if self.span else "rounds" if self.rounds else "ball"
        return row | {"kind": kind, "rounds": self.rounds}

    def seconds(self) -> float:
        size, d = grid_size(self.distribution) or 0, self.distribution.d
        return 0.3 + 2 * self.method.seconds(size, d, self.rounds, self.learner, self.loss)


def references(case: Case) -> list[PopulationReference]:
    """The population references that a case has, and that are cheap enough to compute unasked."""
    P, method, (learner, loss) = case.parts.distribution, case.parts.method, case.parts.fitting
    size = grid_size(P)
    if size is None or len(case.sweep.sizes) < 2 or not isinstance(method, Boost | L1Constrained):
        return []
    if isinstance(method, Boost) and (method := method.on_population()) is None:  # type: ignore[assignment]
        return []
    try:
        learner.check(size, P.d)
    except InputError:  # the grid is beyond this learner, so there is no reference to offer
        return []
    facts, jobs = learner.facts(P.d), []
    laws = [getattr(method, field.name) for field in dataclasses.fields(method)]
    if facts.binary is not False and not any(isinstance(law, PowerLaw) and any(law.order) for law in laws):
        if isinstance(method, L1Constrained):
            jobs.append(
                PopulationReference(P, dataclasses.replace(method, gamma=as_law(method.gamma)(1)), learner, loss)
            )
        elif facts.finite_vc:
            jobs += [PopulationReference(P, method, learner, loss, t) for t in sorted(set(case.sweep.rounds or ()))]
    if isinstance(learner, Columns) or (facts.additive and facts.binary and not P.is_additive):
        jobs.append(PopulationReference(P, Boost(), learner, loss, SPAN_ROUNDS, span=True))
    return [job for job in jobs if isinstance(method, L1Constrained) or job.seconds() <= MAX_REFERENCE_SECONDS]


def with_metrics(
    measurements: Iterable[Measurement], metrics: Iterable[Any], cost: float | None
) -> tuple[Measurement, ...]:
    """The measurements, with metrics given as objects or by name added to the true risk."""
    known: dict[str, Callable[[], Metric]] = {"brier": Brier, "cost": lambda: Cost(0.5 if cost is None else cost)}
    chosen = []
    for metric in metrics:
        if not isinstance(metric, Metric) and metric not in list(known):
            raise InputError(f"metrics: {metric!r:.80} is no Metric object. {suggest(str(metric), known)}")
        chosen.append(metric if isinstance(metric, Metric) else known[metric]())
    if cost is not None and Cost(cost) not in chosen:
        raise InputError(f"cost={cost} has no effect without metrics=[cost]")
    found = tuple(measurements)
    if chosen and not any(isinstance(m, TrueRisk) for m in found):
        raise InputError("metrics are measured with the true risk, which measurements.risk has left out")
    return tuple(
        dataclasses.replace(m, metrics=(*m.metrics, *chosen)) if chosen and isinstance(m, TrueRisk) else m
        for m in found
    )
