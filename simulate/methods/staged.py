"""Another library's booster as a method with rounds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from simulate.adapters.boosters import ForeignBooster, Stages, booster_of
from simulate.adapters.fitting import fitted, weight_keyword, weight_options
from simulate.adapters.models import FEW, Decisions, gives_probabilities
from simulate.adapters.reading import UnreadableError, as_one_column
from simulate.adapters.recipe import Recipe
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.core.score import Probabilistic, Score
from simulate.learners import Learner
from simulate.learners.external import checked
from simulate.losses import Loss, catalogue
from simulate.losses.classes import ClassLoss, LogLoss
from simulate.methods.base import CapacityGrowth, Method, Model, Problem, Remarks, has_power_laws
from simulate.methods.path import Path

ENDED = "the library ended the fit"
REMEMBERED = 32
"""How many sets of points a path keeps its place for."""


@dataclass(eq=False)
class _Cursor:
    """The stages at some points, as far as they have been read."""

    X: Floats
    stages: Stages
    t: int = 0
    value: Any = None


@dataclass(eq=False)
class _Cursors:
    """Going on to a later stage at points that have been seen costs only the rounds in between."""

    stages_at: Callable[[Floats], Stages]
    _known: list[_Cursor] = field(default_factory=list)

    def at(self, X: Floats, t: int) -> Floats:
        same = (own for own in self._known if np.array_equal(own.X[:1], X[:1]) and np.array_equal(own.X, X))
        cursor = next(same, None)
        if cursor is None or cursor.t > t:
            self._known = [own for own in self._known if own is not cursor][1 - REMEMBERED :]
            self._known.append(cursor := _Cursor(kept := X.copy(), self.stages_at(kept)))
        if cursor.t < t:
            cursor.value, cursor.t = cursor.stages(t), t
        return floats(cursor.value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": []}


@dataclass(eq=False)
class _Stages(Path):
    """`final` is the library's whole fit, and `steps_before` are any fitted steps of a pipeline before the booster."""

    booster: ForeignBooster
    final: Decisions
    steps_before: list[Any]
    rounds: int = 0
    has_link: bool = False
    """Whether a stage gives its p̂ itself, by the logistic link."""

    def __post_init__(self) -> None:
        self.raw, self.own_probability = _Cursors(self._raw_stages), _Cursors(self._probability_stages)

    @property
    def length(self) -> int:
        return self.rounds

    def transformed(self, X: Floats) -> Any:
        """Each step hands on what it produces. One that resamples acts only in a fit."""
        data: Any = X.copy() if self.steps_before else X
        for step in self.steps_before:
            if hasattr(step, "transform") and not hasattr(step, "fit_resample"):
                data = step.transform(data)
        return data

    def _raw_stages(self, X: Floats) -> Stages:
        return self.booster.raw_stages(self.transformed(X))

    def _probability_stages(self, X: Floats) -> Stages:
        return self.booster.probability_stages(self.transformed(X))

    def on_our_scale(self, raw: Floats) -> Floats:
        if self.final.classes.is_binary:
            return self.booster.objective.scale * as_one_column(raw)
        columns = np.c_[-raw, raw] / 2 if raw.size == len(raw) else raw
        # Far enough down for a softmax to give a class that the sample lacks next to nothing.
        return self.final.by_class(columns, absent=columns.min(axis=1, keepdims=True) - 40)

    def staged(self, X: Floats) -> Iterator[Floats]:
        return map(self.on_our_scale, map(self._raw_stages(X), range(1, self.rounds + 1)))

    def score(self, t: int | None = None) -> Score:
        t = self._within(t)
        require(t >= 1, "t", "at least 1 for another library's booster", t)
        if self.booster.has_own_probability:
            return _WithOwnProbability(self, t)
        return _WithLink(self, t) if self.has_link else _Stage(self, t)

    def notes(self, t: int | None = None) -> Remarks:
        return self._progress(t, ENDED)

    def require_same_decisions(self, X: Floats) -> None:
        """A subclass may decide otherwise than its raw score says. A near tie may round either way."""
        ours, classes = self.score()(X), self.final.classes
        gaps = np.abs(ours) if classes.is_binary else np.ptp(np.sort(ours, axis=1)[:, -2:], axis=1)
        if ((classes.predict(ours) != classes.predict(self.final(X))) & (gaps > 1e-4)).any():
            raise self._refusal("predict")

    def require_same_probabilities(self, X: Floats) -> None:
        if self.booster.objective.loss == "Logistic" and not self.booster.has_own_probability and not self.is_linked(X):
            raise self._refusal("predict_proba")

    def is_linked(self, X: Floats) -> bool:
        """Whether the library's own probabilities are the logistic link of the last stage."""
        if not (isinstance(self.final, Probabilistic) and gives_probabilities(self.final, X)):
            return False
        return np.allclose(_WithLink(self, self.rounds).probability(X), self.final.probability(X), rtol=0, atol=1e-4)

    def _refusal(self, method: str) -> UnreadableError:
        return UnreadableError(
            f"{type(self.booster.model).__name__}.{method} does not follow its own stages, so Staged cannot judge it. "
            "Give it without Staged, with a grid over its number of rounds"
        )


@dataclass(frozen=True, eq=False)
class _Stage:
    path: _Stages
    t: int

    def __call__(self, X: Floats) -> Floats:
        return self.path.on_our_scale(self.path.raw.at(X, self.t))

    @property
    def classifier(self) -> Any:
        """With all its rounds."""
        return self.path.final.classifier

    @property
    def counts_costs(self) -> bool:
        return self.path.final.counts_costs


class _WithLink(_Stage):
    def probability(self, X: Floats) -> Floats:
        if self.path.final.classes.is_binary:
            is_half_log_odds = self.path.booster.objective.loss == "Logistic"
            return floats(expit(2 * self(X) if is_half_log_odds else self(X)))
        return floats(softmax(self(X), axis=1))


class _WithOwnProbability(_Stage):
    def probability(self, X: Floats) -> Floats:
        table, final = self.path.own_probability.at(X, self.t), self.path.final
        if final.classes.is_binary:
            return table[:, 1]
        return final.by_class(table, absent=0.0)


@dataclass(frozen=True, eq=False)
class _OneClass(Path):
    """A sample of one class leaves nothing to boost."""

    constant: Score

    @property
    def length(self) -> int:
        return 1

    def score(self, t: int | None = None) -> Score:
        return self.constant


@dataclass(frozen=True)
class Staged(Method):
    """Another library's booster, whose number of rounds the schedules set. One fit serves every t.

    If its objective is one of our losses, it gets a φ-risk.

    Parameters
    ----------
    estimator : a classifier of LightGBM, XGBoost or CatBoost, or one with scikit-learn's `staged_…` methods; or a
        Pipeline that ends in one.
    """

    estimator: Recipe
    has_rounds = True

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, Recipe):
            is_classifier = hasattr(self.estimator, "fit") and not isinstance(self.estimator, type)
            require(is_classifier, "estimator", "a booster such as LGBMClassifier()", self.estimator)
            object.__setattr__(self, "estimator", Recipe.of(self.estimator))
        _ = self.default_loss  # refuses one without stages

    def _booster(self) -> ForeignBooster:
        return booster_of(_steps(checked(self.estimator, 100, "method.estimator"))[-1])

    @cached_property
    def default_loss(self) -> Loss | None:  # type: ignore[override]
        name = self._booster().objective.loss
        return None if name is None else catalogue.BY_NAME[name]()

    @property
    def capacity_growth(self) -> CapacityGrowth:
        if has_power_laws(self):
            return CapacityGrowth.GROWING
        return CapacityGrowth.FIXED_PARAMETERS

    @property
    def takes_weights(self) -> bool:
        return not has_power_laws(self) and weight_keyword(self.estimator.build(100, 0)) is not None

    @property
    def overridden(self) -> list[str]:
        steps = self.estimator.parameters.get("steps")
        given = getattr(steps[-1][1] if steps else self.estimator, "parameters", {})
        return [name for name in self._booster().round_names if given.get(name) is not None]

    def class_loss(self, loss: Loss | None) -> ClassLoss | None:
        return LogLoss() if isinstance(loss, catalogue.Logistic) else None

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        if self.default_loss:
            self._require_own_loss(loss, "the estimator's own objective")

    def check_size(self, n: int, d: int) -> None:
        checked(self.estimator, n, "method.estimator")

    def check_fit(self, model: Model, X: Floats) -> None:
        if isinstance(model, _Stages):
            model.require_same_decisions(X)
            model.require_same_probabilities(X)

    def fit(self, problem: Problem) -> Path:
        whole, X = self.estimator.build(problem.n, int(problem.rng.integers(2**31))), problem.X
        booster = booster_of(_steps(whole)[-1])
        last, options = booster.with_rounds(problem.rounds, X.shape[1]), booster.fit_options
        if hasattr(whole, "named_steps"):
            name = whole.steps[-1][0]
            whole.set_params(**{name: last})
            options = {f"{name}__{option}": value for option, value in options.items()}
        else:
            whole = last
        options = {**options, **weight_options(whole, problem.counts)}
        final = fitted(whole, X, problem.y, problem.labelling, problem.reading, **options)
        if not isinstance(final, Decisions):
            return _OneClass(final)
        *before, last = _steps(final.classifier)
        path = _Stages(booster, final, before)
        path.rounds = booster.adopt(last, path.transformed(X[:FEW]))
        path.require_same_decisions(X[:FEW])
        if booster.objective.loss is None:  # an objective of the user's may keep the library's link
            path.has_link = path.is_linked(X[:FEW])
        else:  # for two classes our loss has the link
            path.has_link = booster.objective.loss == "Logistic" and not problem.labelling.is_binary
        return path

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 0.02 + rounds * (5e-4 + 3e-8 * n * (d + 2))

    def memory(self, n: int, d: int, rounds: int) -> float:
        return 200.0 * n + 2e4 * rounds + 1e8


def _steps(estimator: Any) -> list[Any]:
    """Those of a pipeline, or the estimator alone."""
    if hasattr(estimator, "named_steps"):
        return [step for _, step in estimator.steps]
    return [estimator]
