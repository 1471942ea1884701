"""Another library's booster as a method with rounds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from simulate.core.arrays import Floats, floats
from simulate.core.classes import Classes
from simulate.core.errors import InputError, require
from simulate.core.score import Probabilistic, Score
from simulate.learners import Learner
from simulate.learners.external import checked
from simulate.losses import Loss, catalogue
from simulate.losses.classes import ClassLoss, LogLoss
from simulate.methods.base import CapacityGrowth, Method, Problem, Remarks, has_laws
from simulate.methods.path import Path
from simulate.outside.boosters import ForeignBooster, booster_of
from simulate.outside.foreign import counts_costs
from simulate.outside.models import FEW, Decisions, fitted
from simulate.outside.recipe import Recipe

ENDED = "the library ended the fit"
REMEMBERED = 32
"""How many sets of points a path keeps its place for."""


@dataclass(eq=False)
class _Cursor:
    """The stages at some points, as far as they have been read."""

    X: Floats
    stages: Iterator[Floats]
    t: int = 0
    value: Any = None


@dataclass(eq=False)
class _Cursors:
    """Going on to a later stage at points that have been seen costs only the rounds in between."""

    stages_at: Callable[[Floats], Iterator[Floats]]
    _known: list[_Cursor] = field(default_factory=list)

    def at(self, X: Floats, t: int) -> Floats:
        same = (own for own in self._known if np.array_equal(own.X[:1], X[:1]) and np.array_equal(own.X, X))
        cursor = next(same, None)
        if cursor is None or cursor.t > t:
            self._known = [own for own in self._known if own is not cursor][1 - REMEMBERED :]
            self._known.append(cursor := _Cursor(kept := X.copy(), self.stages_at(kept)))
        while cursor.t < t:
            cursor.value, cursor.t = next(cursor.stages), cursor.t + 1
        return floats(cursor.value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": []}


@dataclass(eq=False)
class _Stages(Path):
    """`final` is the reading of the whole fit, and `prepare` any steps of a pipeline before the booster."""

    booster: ForeignBooster
    final: Decisions
    prepare: Callable[[Floats], Floats]
    rounds: int
    has_link: bool = False
    """Whether a stage gives its p̂ itself, by the logistic link."""

    def __post_init__(self) -> None:
        self.raw, self.own_probability = _Cursors(self._raw_stages), _Cursors(self._probability_stages)

    @property
    def length(self) -> int:
        return self.rounds

    def _raw_stages(self, X: Floats) -> Iterator[Floats]:
        return self.booster.raw_stages(self.prepare(X))

    def _probability_stages(self, X: Floats) -> Iterator[Floats]:
        return self.booster.probability_stages(self.prepare(X)) or iter(())

    def on_our_scale(self, raw: Floats) -> Floats:
        if self.final.classes.is_binary:
            return self.booster.objective.scale * raw[:, 0]
        columns = np.c_[-raw, raw] / 2 if raw.shape[1] == 1 else raw
        # Far enough down for a softmax to give a class that the sample lacks next to nothing.
        return self.final.by_class(columns, absent=columns.min(axis=1, keepdims=True) - 40)

    def staged(self, X: Floats) -> Iterator[Floats]:
        return map(self.on_our_scale, self._raw_stages(X))

    def score(self, t: int | None = None) -> Score:
        t = self._within(t)
        require(t >= 1, "t", "at least 1 for another library's booster", t)
        kind = _Stage
        if self.booster.probability_stages(np.zeros((1, 1))) is not None:  # which computes nothing until it is read
            kind = _WithOwnProbability
        elif self.has_link:
            kind = _WithLink
        return kind(self, t, self.final.counts_costs)

    def notes(self, t: int | None = None) -> Remarks:
        return self._progress(t, ENDED)


@dataclass(frozen=True, eq=False)
class _Stage:
    path: _Stages
    t: int
    counts_costs: bool

    def __call__(self, X: Floats) -> Floats:
        return self.path.on_our_scale(self.path.raw.at(X, self.t))

    @property
    def classifier(self) -> Any:
        """With all its rounds."""
        return self.path.final.classifier


class _WithLink(_Stage):
    def probability(self, X: Floats) -> Floats:
        if self.path.final.classes.is_binary:
            return floats(expit(self(X) / self.path.booster.objective.scale))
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
            object.__setattr__(self, "estimator", Recipe.like(self.estimator))
        _ = self.default_loss  # refuses one without stages

    @cached_property
    def default_loss(self) -> Loss | None:  # type: ignore[override]
        name = booster_of(_split(checked(self.estimator, 100, "method.estimator"))[1]).objective.loss
        return None if name is None else catalogue.BY_NAME[name]()

    @property
    def capacity_growth(self) -> CapacityGrowth:
        if has_laws(self):
            return CapacityGrowth.GROWING
        return CapacityGrowth.FIXED_PARAMETERS

    @property
    def overridden(self) -> list[str]:
        last = _split(checked(self.estimator, 100, "method.estimator"))[1]
        steps = self.estimator.parameters.get("steps")
        given = getattr(steps[-1][1] if steps else self.estimator, "parameters", {})
        return [name for name in booster_of(last).round_names if given.get(name) is not None]

    def class_loss(self, loss: Loss | None) -> ClassLoss | None:
        return LogLoss() if isinstance(loss, catalogue.Logistic) else None

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        if self.default_loss:
            self._require_own_loss(loss, "the estimator's own objective")

    def check_size(self, n: int, d: int) -> None:
        checked(self.estimator, n, "method.estimator")

    def fit(self, problem: Problem) -> Path:
        whole = self.estimator.build(problem.n, int(problem.rng.integers(2**31)))
        (head, last), X = _split(whole), problem.X
        booster, labelling = booster_of(last), problem.labelling
        if head is not None and len(set(problem.y)) > 1:
            X = floats(head.fit_transform(X.copy(), labelling.indices(problem.y)))
        final = fitted(booster.with_rounds(problem.rounds, X.shape[1]), X, problem.y, labelling, **booster.fit_options)
        if not isinstance(final, Decisions):
            return _OneClass(final)
        final = replace(final, counts_costs=counts_costs(whole))
        prepare = floats if head is None else lambda Z: floats(head.transform(Z.copy()))
        path = _Stages(booster, final, prepare, booster.adopt(final.classifier, X[:FEW]))
        _require_same_decisions(labelling, path.score()(problem.X[:FEW]), final(X[:FEW]), type(last).__name__)
        if booster.objective.loss is not None:  # for two classes our loss has the link
            path.has_link = booster.objective.loss == "Logistic" and not labelling.is_binary
        elif isinstance(final, Probabilistic):  # an objective of the user's may keep the library's link
            linked = _WithLink(path, path.length, final.counts_costs).probability(problem.X[:FEW])
            path.has_link = np.allclose(linked, final.probability(X[:FEW]), atol=1e-5)
        return path

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 0.02 + rounds * (5e-4 + 3e-8 * n * (d + 2))

    def memory(self, n: int, d: int, rounds: int) -> float:
        return 200.0 * n + 2e4 * rounds + 1e8


def _split(estimator: Any) -> tuple[Any, Any]:
    """The steps of a pipeline before its last, or None; and that last."""
    if not hasattr(estimator, "named_steps"):
        return None, estimator
    if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
        raise InputError("method: Staged takes no pipeline that resamples. Give the booster class weights instead")
    return estimator[:-1] if len(estimator) > 1 else None, estimator[-1]


def _require_same_decisions(labelling: Classes, ours: Floats, theirs: Floats, name: str) -> None:
    """A subclass may decide otherwise than its raw score says. A near tie may round either way."""
    if labelling.is_binary:
        gaps = np.abs(ours)
    else:
        gaps = np.ptp(np.sort(ours, axis=1)[:, -2:], axis=1)
    if ((labelling.predict(ours) != labelling.predict(theirs)) & (gaps > 1e-4)).any():
        raise ValueError(f"{name}.predict does not follow its own stages, so Staged cannot judge it")
