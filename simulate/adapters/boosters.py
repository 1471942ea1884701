"""Other libraries' boosters, round by round, through each library's own calls.

A stage must equal the shorter fit, which the pilot checks by fitting both. Two things are settled here beforehand. A
default that a library derives from the number of rounds is fixed. And its own early stopping is refused, since whether
that rolls a fit back depends on the sample.
"""

import inspect
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from simulate.adapters.foreign import is_from, parameters_of
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError

Stages: TypeAlias = Callable[[int], Floats]
"""A booster's values at some fixed points after t rounds. Each call has a larger t, and costs the rounds between."""


class Objective(NamedTuple):
    """The name of our loss that a booster minimises, if any; and what its raw score is multiplied by for that."""

    loss: str | None = None
    scale: float = 1.0


LOG_LOSS = Objective("Logistic", 0.5)  # their raw score is the whole log-odds, and ours half


class ForeignBooster(ABC):
    """One fit of one library's estimator. X is whatever that takes: an array, a sparse matrix or a DataFrame.

    Attributes
    ----------
    round_names : the parameters that may hold the number of rounds. The first is the one to set.
    stopping_names : those that turn on its own early stopping.
    """

    round_names: ClassVar[tuple[str, ...]]
    stopping_names: ClassVar[tuple[str, ...]]

    def __init__(self, estimator: Any) -> None:
        self.model, self.given = estimator, parameters_of(estimator)
        for name in self.stopping_names:
            # scikit-learn's n_iter_no_change has no effect beside early_stopping, whose "auto" is turned off.
            is_idle = name == "n_iter_no_change" and "early_stopping" in self.given
            if self.given.get(name) not in (None, 0, "auto") and not is_idle:
                raise InputError(
                    f"method: with {name}={self.given[name]!r:.40}, {type(estimator).__name__} stops by itself, so "
                    "Staged cannot stop it. Leave that out; to stop by the data, use stop"
                )

    def settings(self, rounds: int, d: int) -> dict[str, Any]:
        return {self.round_names[0]: rounds}

    def with_rounds(self, rounds: int, d: int) -> Any:
        """A new estimator. An alias could outrank the parameter that is set, so it has none."""
        kept = {name: value for name, value in self.given.items() if name not in self.round_names}
        made = type(self.model)(**kept | self.settings(rounds, d))
        for name in vars(self.model).keys() - {*vars(made), *self.given}:  # such as what set_output has left
            setattr(made, name, getattr(self.model, name))
        return made

    @property
    def fit_options(self) -> dict[str, Any]:
        return {}

    @property
    @abstractmethod
    def objective(self) -> Objective: ...

    @abstractmethod
    def adopt(self, fitted: Any, X: Any) -> int:
        """Take the fitted model, and say how many rounds it ran. X has a few rows of its sample."""

    @abstractmethod
    def raw_stages(self, X: Any) -> Stages:
        """Its raw score, with one column or one for each class that it saw."""

    @property
    def has_own_probability(self) -> bool:
        """Whether a stage's p̂ comes from `probability_stages`, and not from the link of its objective."""
        return False

    def probability_stages(self, X: Any) -> Stages:
        raise NotImplementedError


class _Additive(ForeignBooster):
    """A library that scores any range of rounds. Where ranges do not add up, a stage is scored from the start."""

    _adds_up = True

    @abstractmethod
    def _scorer(self, X: Any) -> Callable[[int, int], Any]:
        """The raw score of the rounds after one number and up to another."""

    def _check_ranges(self, X: Any, rounds: int) -> None:
        if rounds > 1:
            scorer = self._scorer(X)
            self._adds_up = np.allclose(scorer(0, 1) + scorer(1, rounds), scorer(0, rounds), rtol=1e-9, atol=1e-9)

    def raw_stages(self, X: Any) -> Stages:
        scorer, done, total = self._scorer(X), 0, 0.0

        def stage(t: int) -> Floats:
            nonlocal done, total
            total = total + scorer(done, t) if self._adds_up else scorer(0, t)
            done = t
            return floats(total)

        return stage


class LightGbm(_Additive):
    round_names = (
        *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
        *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
    )
    stopping_names = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")

    @property
    def objective(self) -> Objective:
        names = [self.given.get(name) for name in ("objective_type", "app", "application", "loss", "objective")]
        name = next(filter(None, names), "binary")
        if name in ("binary", "multiclass", "softmax"):
            return Objective("Logistic", self.given.get("sigmoid", 1.0) / 2)
        if name in ("cross_entropy", "xentropy"):
            return LOG_LOSS
        return Objective()

    @property
    def fit_options(self) -> dict[str, Any]:
        """A round that finds no split adds no tree, and a later one may find one again."""
        self._trees: dict[int, int] = {0: 0}
        return {"callbacks": [lambda state: self._trees.update({state.iteration + 1: state.model.current_iteration()})]}

    def adopt(self, fitted: Any, X: Any) -> int:
        self.model = fitted
        self._check_ranges(X, max(self._trees))
        return max(self._trees)

    def _scorer(self, X: Any) -> Callable[[int, int], Any]:
        def score(first: int, last: int) -> Any:
            start, count = self._trees[first], self._trees[last] - self._trees[first]
            return self.model.booster_.predict(X, start, count, raw_score=True, num_threads=1) if count else 0.0

        return score


class XgBoost(ForeignBooster):
    round_names = ("n_estimators",)
    stopping_names = ("early_stopping_rounds",)

    @property
    def objective(self) -> Objective:
        name = self.given.get("objective") or "binary:logistic"
        if name in ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"):
            return LOG_LOSS
        return Objective("Hinge" if name == "binary:hinge" else None)

    def adopt(self, fitted: Any, X: Any) -> int:
        self.model = fitted
        return int(fitted.get_booster().num_boosted_rounds())

    def raw_stages(self, X: Any) -> Stages:
        """XGBoost keeps the last prediction for each matrix, and adds only the later trees to it."""
        from xgboost import DMatrix

        options = {name: getattr(self.model, name) for name in ("missing", "enable_categorical", "feature_types")}
        matrix, booster = DMatrix(X, nthread=1, **options), self.model.get_booster()
        if self.given.get("booster") == "gblinear":  # which keeps only its last round
            return lambda t: floats(booster.predict(matrix, output_margin=True))
        return lambda t: floats(booster.predict(matrix, output_margin=True, iteration_range=(0, t)))


class CatBoost(_Additive):
    round_names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    stopping_names = ("early_stopping_rounds", "od_wait", "od_pval", "eval_fraction", "use_best_model")

    def settings(self, rounds: int, d: int) -> dict[str, Any]:
        """It derives these two from the rounds. They get its fallback, and what it takes for under 200 rounds."""
        derived = {} if "eta" in self.given else {"learning_rate": 0.03}
        if d < 20:
            derived["leaf_estimation_iterations"] = 1
        return {name: own for name, own in derived.items() if self.given.get(name) is None} | {"iterations": rounds}

    @property
    def objective(self) -> Objective:
        name = self.given.get("loss_function") or self.given.get("objective") or "Logloss"
        if name in ("Logloss", "CrossEntropy", "MultiClass"):
            return LOG_LOSS
        return Objective()

    def adopt(self, fitted: Any, X: Any) -> int:
        self.model = fitted
        self._check_ranges(X, fitted.tree_count_)
        return int(fitted.tree_count_)

    def _scorer(self, X: Any) -> Callable[[int, int], Any]:
        from catboost import Pool

        kinds = {f"{kind}_features": getattr(self.model, f"get_{kind}_feature_indices")() for kind in ("cat", "text")}
        pool = Pool(X.copy(), thread_count=1, **kinds)
        return lambda first, last: self.model.predict(pool, "RawFormulaVal", first, last, thread_count=1)


class WithStages(ForeignBooster):
    """Anything with scikit-learn's `staged_…` methods."""

    round_names = ("n_estimators", "max_iter")
    stopping_names = ("early_stopping", "n_iter_no_change")
    sources = ("staged_decision_function", "staged_predict_proba", "staged_predict")

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        if not self.given.keys() & self.round_names:
            raise InputError(
                f"method: Staged sets n_estimators or max_iter, and {type(estimator).__name__} has neither"
            )

    def settings(self, rounds: int, d: int) -> dict[str, Any]:
        """`auto` would hold out part of a large sample, and stop by itself."""
        own = {next(name for name in self.round_names if name in self.given): rounds, "early_stopping": False}
        return {name: value for name, value in own.items() if name in self.given}

    @property
    def _kind(self) -> str:
        """The name of scikit-learn's class whose scores it gives."""
        home = inspect.unwrap(getattr(type(self.model), self.sources[0], print))
        if not home.__module__.startswith("sklearn."):
            return ""
        return str(home.__qualname__).partition(".")[0]

    @property
    def objective(self) -> Objective:
        if self._kind == "AdaBoostClassifier" or (self._kind and self.given.get("loss") == "exponential"):
            return Objective("Exponential")
        if self._kind and self.given.get("loss") == "log_loss":
            return LOG_LOSS
        return Objective()

    def adopt(self, fitted: Any, X: Any) -> int:
        self.model = fitted
        return sum(1 for _ in self._raw(X[:1]))

    def _raw(self, X: Any) -> Iterator[Floats]:
        source = next(name for name in self.sources if hasattr(self.model, name))
        for t, stage in enumerate(getattr(self.model, source)(X.copy()), 1):
            if source == "staged_predict":
                stage = np.asarray(stage).reshape(-1, 1) == self.model.classes_
            if self._kind == "AdaBoostClassifier":  # which gives twice the mean vote, and votes of twice our steps
                stage = stage * self.model.estimator_weights_[:t].sum() / 4
            yield floats(stage)

    def raw_stages(self, X: Any) -> Stages:
        return _by_round(self._raw(X))

    @property
    def has_own_probability(self) -> bool:
        return self.objective != LOG_LOSS and hasattr(self.model, "staged_predict_proba")

    def probability_stages(self, X: Any) -> Stages:
        return _by_round(self.model.staged_predict_proba(X.copy()))


def _by_round(values: Iterator[Any]) -> Stages:
    numbered = zip(itertools.count(1), values)
    return lambda t: next(floats(stage) for number, stage in numbered if number == t)


def booster_of(estimator: Any) -> ForeignBooster:
    """Raises InputError for one that has no stages, or that stops by itself."""
    for library, kind in (("lightgbm", LightGbm), ("xgboost", XgBoost), ("catboost", CatBoost)):
        if is_from(estimator, library):
            return kind(estimator)
    if any(hasattr(estimator, source) for source in WithStages.sources):
        return WithStages(estimator)
    raise InputError(
        f"method: Staged takes LightGBM, XGBoost, CatBoost or a classifier with staged_decision_function, and not "
        f"{type(estimator).__name__}. For any other, write a generator function that yields it after each round"
    )
