"""Other libraries' boosters, round by round.

A stage must equal the shorter fit. So whatever lets later rounds change earlier ones is refused, and a default that is
derived from the number of rounds is fixed. For the three tree libraries each point's leaves are found, a block of trees
at a time, and the leaves' values are added up here. All stages then cost about what one prediction does.
"""

import inspect
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.core.compiled import kernel
from simulate.core.errors import InputError
from simulate.outside.foreign import is_from, parameters_of

BLOCK = 2**21
"""The most leaves that are asked for at once."""


class Objective(NamedTuple):
    """The name of our loss that a booster minimises, if any; and what its raw score is multiplied by for that."""

    loss: str | None = None
    scale: float = 1.0


LOG_LOSS = Objective("Logistic", 0.5)  # their raw score is the whole log-odds, and ours half


class ForeignBooster(ABC):
    """One fit of one library's estimator.

    Attributes
    ----------
    round_names : the parameters that may hold the number of rounds. The first is the one to set.
    refused : parameters that break a stage, each with the values at which it does no harm.
    """

    round_names: ClassVar[tuple[str, ...]]
    refused: ClassVar[Mapping[str, tuple[Any, ...]]]

    def __init__(self, estimator: Any) -> None:
        self.model, self.given = estimator, parameters_of(estimator)
        for name in self.refused.keys() & self.given.keys():
            if self.given[name] is not None and self.given[name] not in self.refused[name]:
                raise self._refusal(f"with {name}={self.given[name]!r:.40}")

    def _refusal(self, how: str) -> InputError:
        return InputError(
            f"method: {how}, the first t rounds of {type(self.model).__name__} are not its fit of t rounds, so Staged "
            "cannot stop it. Leave that out; to stop by the data, use stop"
        )

    def settings(self, rounds: int, d: int) -> dict[str, Any]:
        return {self.round_names[0]: rounds}

    def with_rounds(self, rounds: int, d: int) -> Any:
        """A new estimator. An alias could outrank the parameter that is set, so it has none."""
        kept = {name: value for name, value in self.given.items() if name not in self.round_names}
        return type(self.model)(**kept | self.settings(rounds, d))

    @property
    def fit_options(self) -> dict[str, Any]:
        return {}

    @property
    @abstractmethod
    def objective(self) -> Objective: ...

    def adopt(self, fitted: Any, X: Floats) -> int:
        """Take the fitted model, and say how many rounds it ran. X has a few rows of its sample."""
        self.model = fitted
        return sum(1 for _ in self.raw_stages(X[:1]))

    @abstractmethod
    def raw_stages(self, X: Floats) -> Iterator[Floats]:
        """Its raw score after each round, with one column or one for each class that it saw."""

    def probability_stages(self, X: Floats) -> Iterator[Floats] | None:
        """Likewise its p̂, if that is not the link of its objective."""
        return None


class _Trees(ForeignBooster):
    """`_values` has what each leaf of each tree adds to each column; `_ends` the number of trees after each round."""

    _values: list[Floats]
    _ends: list[int]
    _start: Floats

    @abstractmethod
    def _leaves(self, X: Floats, first: int, last: int) -> Ints:
        """For each row, its leaf in each tree of the rounds after `first` and up to `last`."""

    def raw_stages(self, X: Floats) -> Iterator[Floats]:
        ends, total = [0, *self._ends], np.tile(self._start, (len(X), 1))
        rounds = max(BLOCK * len(self._ends) // (len(X) * max(ends[-1], 1)), 1)
        for first in range(0, len(self._ends), rounds):
            last = min(first + rounds, len(self._ends))
            leaves: Any = self._leaves(X, first, last).reshape(len(X), -1).T if ends[last] > ends[first] else ()
            for t in range(first, last):
                for tree in range(ends[t], ends[t + 1]):
                    total = total + self._values[tree].take(leaves[tree - ends[first]], axis=0)
                yield total


def _in_column(values: Any, column: int, width: int) -> Floats:
    return floats(np.outer(values, np.arange(width) == column))


class LightGbm(_Trees):
    round_names = (
        *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
        *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
    )
    refused: ClassVar = {
        **dict.fromkeys(["boosting_type", "boosting", "boost"], ("gbdt", "gbrt", "goss")),
        **dict.fromkeys(["early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"], (0,)),
        **dict.fromkeys(["linear_tree", "linear_trees"], (False,)),
    }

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
        self._done: dict[int, int] = {}
        return {"callbacks": [lambda state: self._done.update({state.iteration: state.model.current_iteration()})]}

    def adopt(self, fitted: Any, X: Floats) -> int:
        self.model, width = fitted, fitted.booster_.num_model_per_iteration()
        lines = re.findall(r"^leaf_value=(.*)$", fitted.booster_.model_to_string(), re.M)
        self._values = [_in_column(floats(line.split()), k % width, width) for k, line in enumerate(lines)]
        self._ends, self._start = [width * count for count in self._done.values()], np.zeros(width)
        return len(self._ends)

    def _leaves(self, X: Floats, first: int, last: int) -> Ints:
        start, end = (self._done.get(t - 1, 0) for t in (first, last))
        return np.asarray(self.model.booster_.predict(X, start, end - start, pred_leaf=True, num_threads=1))


class XgBoost(_Trees):
    round_names = ("n_estimators",)
    refused: ClassVar = {
        **{"booster": ("gbtree",), "multi_strategy": ("one_output_per_tree",), "process_type": ("default",)},
        **dict.fromkeys(["early_stopping_rounds", "callbacks", "rate_drop", "one_drop"], (0,)),
    }

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        if any(base.__name__ == "XGBRFClassifier" for base in type(estimator).__mro__):
            raise self._refusal("as a forest")
        if self.given.get("objective") == "binary:logitraw":
            raise InputError("method: XGBoost cuts the raw score of binary:logitraw at ½. Use binary:logistic")

    @property
    def objective(self) -> Objective:
        name = self.given.get("objective") or "binary:logistic"
        if name in ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"):
            return LOG_LOSS
        return Objective("Hinge" if name == "binary:hinge" else None)

    def adopt(self, fitted: Any, X: Floats) -> int:
        self.model = fitted
        forest = json.loads(fitted.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
        width = max(forest["tree_info"]) + 1
        trees = zip(forest["trees"], forest["tree_info"], strict=True)
        self._values = [_in_column(tree["split_conditions"], column, width) for tree, column in trees]
        self._trees = [_nodes(tree) for tree in forest["trees"]]
        self._ends, self._start = forest["iteration_indptr"][1:], np.zeros(width)
        first = fitted.predict(X[:1], output_margin=True, iteration_range=(0, 1))
        self._start = floats(first).ravel() - next(self.raw_stages(X[:1]))[0]
        return len(self._ends)

    def _leaves(self, X: Floats, first: int, last: int) -> Ints:
        columns = np.array(X.T, np.float32, order="C")
        columns[columns == np.float32(self.model.missing)] = np.nan
        trees = self._trees[[0, *self._ends][first] : self._ends[last - 1]]
        return np.array([_descend(columns, *tree) for tree in trees]).T


def _nodes(tree: Mapping[str, Any]) -> tuple[Any, ...]:
    """One of XGBoost's trees as `_descend` takes it."""
    children = np.array([tree["left_children"], tree["right_children"]]).T
    children = np.where(children < 0, np.arange(len(children))[:, None], children).astype(np.uint32)
    features = np.where(children[:, 0] == np.arange(len(children)), 0, tree["split_indices"]).astype(np.uint32)
    return (
        features,
        np.array(tree["split_conditions"], np.float32),
        np.array(tree["default_left"], bool),
        children.ravel(),
    )


@kernel
def _descend(columns: Any, features: Ints, cuts: Floats, gaps_go_left: Any, children: Ints) -> Ints:
    """Each point's leaf, three times as fast as XGBoost gives it. `columns` has shape (d, points).

    Node k has the children 2k and 2k + 1 of `children`, and a leaf is its own child. All points descend together.
    """
    nodes = np.zeros(columns.shape[1], np.uint32)
    depths = np.zeros(len(cuts), np.int64)
    for node in range(len(cuts)):
        if children[2 * node] != node:
            depths[children[2 * node]] = depths[children[2 * node + 1]] = depths[node] + 1
    for _ in range(depths.max()):
        for point in range(len(nodes)):
            node = nodes[point]
            x = columns[features[node], point]
            goes_right = (x >= cuts[node]) | ((x != x) & (not gaps_go_left[node]))
            nodes[point] = children[np.uint32(2 * node + goes_right)]
    return nodes


class CatBoost(_Trees):
    round_names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    refused: ClassVar = dict.fromkeys(
        [
            *("model_shrink_rate", "langevin", "posterior_sampling", "eval_fraction", "use_best_model", "callback"),
            *("early_stopping_rounds", "od_wait", "od_pval"),
        ],
        (0,),
    )

    def settings(self, rounds: int, d: int) -> dict[str, Any]:
        """It derives these two from the rounds. They get its fallback, and what it takes for under 200 rounds."""
        derived = {} if "eta" in self.given else {"learning_rate": 0.03}
        if d < 20:
            derived["leaf_estimation_iterations"] = 1
        return {name: value for name, value in derived.items() if name not in self.given} | {"iterations": rounds}

    @property
    def objective(self) -> Objective:
        name = self.given.get("loss_function") or self.given.get("objective") or "Logloss"
        if name in ("Logloss", "CrossEntropy", "MultiClass"):
            return LOG_LOSS
        return Objective()

    def adopt(self, fitted: Any, X: Floats) -> int:
        self.model, counts, (scale, bias) = fitted, fitted.get_tree_leaf_counts(), fitted.get_scale_and_bias()
        table = scale * floats(fitted.get_leaf_values()).reshape(int(counts.sum()), -1)
        self._values, self._ends = np.split(table, np.cumsum(counts, dtype=int)[:-1]), list(range(1, len(counts) + 1))
        self._start = np.zeros(table.shape[1]) + bias
        return len(counts)

    def _leaves(self, X: Floats, first: int, last: int) -> Ints:
        return np.asarray(self.model.calc_leaf_indexes(X.copy(), first, last, thread_count=1))


class WithStages(ForeignBooster):
    """Anything with scikit-learn's `staged_…` methods."""

    round_names = ("n_estimators", "max_iter")
    refused: ClassVar = {"early_stopping": ("auto", False), "warm_start": (False,)}
    sources = ("staged_decision_function", "staged_predict_proba", "staged_predict")

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        if not self.given.keys() & self.round_names:
            raise InputError(
                f"method: Staged sets n_estimators or max_iter, and {type(estimator).__name__} has neither"
            )
        if "early_stopping" not in self.given and self.given.get("n_iter_no_change"):
            raise self._refusal("with n_iter_no_change")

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

    def raw_stages(self, X: Floats) -> Iterator[Floats]:
        source = next(name for name in self.sources if hasattr(self.model, name))
        for t, stage in enumerate(getattr(self.model, source)(X.copy()), 1):
            if source == "staged_predict":
                stage = np.asarray(stage).reshape(-1, 1) == self.model.classes_
            columns = floats(stage).reshape(len(X), -1)
            if self._kind == "AdaBoostClassifier":  # which gives twice the mean vote, and votes of twice our steps
                columns = columns * self.model.estimator_weights_[:t].sum() / 4
            if columns.shape[1] == 2:
                yield columns[:, 1:] - columns[:, :1]
            else:
                yield columns

    def probability_stages(self, X: Floats) -> Iterator[Floats] | None:
        if self.objective == LOG_LOSS or not hasattr(self.model, "staged_predict_proba"):
            return None
        return map(floats, self.model.staged_predict_proba(X.copy()))


def booster_of(estimator: Any) -> ForeignBooster:
    """Raises InputError for one that has no stages, or whose settings break them."""
    for library, kind in (("lightgbm", LightGbm), ("xgboost", XgBoost), ("catboost", CatBoost)):
        if is_from(estimator, library):
            return kind(estimator)
    if any(hasattr(estimator, source) for source in WithStages.sources):
        return WithStages(estimator)
    raise InputError(
        f"method: Staged takes LightGBM, XGBoost, CatBoost or a classifier with staged_decision_function, and not "
        f"{type(estimator).__name__}. For any other, write a generator function that yields it after each round"
    )
