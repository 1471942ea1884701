"""Any scikit-learn-compatible classifier as a method. Its predictions have no φ scale, so it has no loss."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.adapters.fitting import fitted, weight_keyword, weight_options
from simulate.adapters.models import Probabilities
from simulate.adapters.reading import Declared, UnreadableError
from simulate.adapters.recipe import Recipe
from simulate.adapters.signatures import arity, own_copy, yields
from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, as_plain
from simulate.core.errors import require
from simulate.core.names import named
from simulate.core.origins import revision_with_sklearn
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.core.score import Score
from simulate.core.trust import is_unchanged
from simulate.learners import Learner
from simulate.learners.external import checked
from simulate.losses import Loss
from simulate.methods.base import CapacityGrowth, Fitted, Method, Model, Problem, has_power_laws
from simulate.methods.generated import FromGenerator
from simulate.methods.nearest_share import NearestShare
from simulate.methods.users import UsersFunction
from simulate.methods.window_vote import WindowVote


def _with_choices(score: Score, classifier: Any) -> Fitted:
    """With a column for each parameter that a search has chosen, whether it is the classifier or a step of it."""
    classifier = getattr(score, "classifier", classifier)
    steps = [step[-1] for step in getattr(classifier, "steps", ())]
    remarks = {}
    for name, value in (pair for own in (*steps, classifier) for pair in getattr(own, "best_params_", {}).items()):
        value = as_plain(value)
        column = "chosen_t_" if name == "t" else f"chosen_{name}"  # the store has chosen_t for a stopping rule's t
        remarks[column] = value if isinstance(value, int | float | str) else re.sub(r" at 0x\w+", "", str(value))
    return Fitted(score, remarks)


class _Adapter(Method):
    def recipe(self, n: int) -> Recipe:
        raise NotImplementedError

    def fit(self, problem: Problem) -> Fitted:
        classifier = self.recipe(problem.n).build(problem.n, int(problem.rng.integers(2**31)))
        weights = weight_options(classifier, problem.counts)
        score = fitted(classifier, problem.X, problem.y, problem.labelling, problem.reading, **weights)
        return _with_choices(score, classifier)

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 0.05 + 2e-5 * n * d

    def on_population(self) -> Method | None:
        k = self.nearest_vote
        if k and k.order == (1, 0):
            return NearestShare(min(k.scale, 1.0))
        return None


@checks_types
@dataclass(frozen=True)
class Sklearn(_Adapter):
    """`estimator`, any of whose parameters may be a power law of n.

    Parameters
    ----------
    estimator : a recipe, as YAML gives it. A `Study` takes the classifier itself.
    """

    estimator: Recipe

    def recipe(self, n: int) -> Recipe:
        return self.estimator

    @property
    def schedule(self) -> str:
        power_laws = [f"{k} = {v}" for k, v in self.estimator.parameters.items() if isinstance(v, PowerLaw)]
        return ", ".join(power_laws) or super().schedule

    @property
    def takes_weights(self) -> bool:
        return not has_power_laws(self) and weight_keyword(self.estimator.build(100, 0)) is not None

    @property
    def nearest_vote(self) -> PowerLaw | None:
        recipe = self.estimator
        is_neighbours = str(getattr(recipe.target, "__module__", "")).startswith("sklearn.neighbors.")
        if not (is_neighbours and recipe.target.__name__ == "KNeighborsClassifier" and is_unchanged(self)):
            return None
        given = {"weights": "uniform", "metric": "minkowski", "p": 2, "n_neighbors": 5, **recipe.parameters}
        k = as_power_law(recipe.arguments[0] if recipe.arguments else given["n_neighbors"])
        is_euclidean = given["metric"] == "euclidean" or (given["metric"], given["p"]) == ("minkowski", 2)
        is_norm = given["metric"] in ("minkowski", "euclidean", "manhattan", "chebyshev")
        # Under any norm a few neighbours close in on x. Only a share of the sample depends on which norm it is.
        # As k grows, weights by distance spread over ever more neighbours, and so average as many labels.
        is_spread = given["weights"] == "uniform" or (given["weights"] == "distance" and (0, 0) < k.order < (1, 0))
        is_plain = is_spread and not given.get("metric_params")  # which may ignore a feature
        if is_plain and (is_norm if k.order < (1, 0) else is_euclidean):
            return k
        return None

    def check_size(self, n: int, d: int) -> None:
        checked(self.estimator, n, "method.estimator")

    def check_fit(self, model: Model, X: Floats) -> None:
        """Its limit is computed as that of a vote, so it must predict a label that most of its neighbours have."""
        score = model.score()
        if self.nearest_vote and isinstance(score, Probabilities):
            shares, k = score.probability(X), score.classifier.n_neighbors
            is_vote = score.classifier.weights == "distance" or np.allclose(k * shares, np.round(k * shares))
            if not (is_vote and score.classes.follows(score(X), shares)):
                raise UnreadableError("its predict is not the vote of its neighbours. Fit it in a function of X and y")


@dataclass(frozen=True)
class FromFunction(UsersFunction):
    """`function` takes n and returns a classifier, or takes X and y = ±1 and returns a score or a fitted classifier."""

    def __post_init__(self) -> None:
        require(arity(self.function) in (1, 2), "method", "a function of n, or of X and y", self.function)
        require(not (self.declared and self.takes_n), "method", "a function of X and y, to be declared", self.function)

    @property
    def takes_n(self) -> bool:
        return arity(self.function) == 1

    @property
    def capacity_growth(self) -> CapacityGrowth:
        if self.takes_n:
            return CapacityGrowth.GROWING
        return CapacityGrowth.UNKNOWN

    def _estimator(self, n: int) -> Any:
        if isinstance(made := self.function(n), Method):
            raise TypeError(
                f"a function of n must give a classifier, and not {type(made).__name__}. Give that method itself, "
                "with a PowerLaw for each parameter that depends on n"
            )
        return made

    def recipes(self, n: int) -> list[Recipe]:
        return [Recipe.of(self._estimator(n))] if self.takes_n else []

    def fit(self, problem: Problem) -> Fitted:
        if self.takes_n:
            classifier = Recipe.like(self._estimator(problem.n)).build(problem.n, int(problem.rng.integers(2**31)))
            output = fitted(classifier, problem.X, problem.y, problem.labelling, problem.reading)
        else:
            output = classifier = own_copy(self.function)(problem.X.copy(), problem.y.copy())
        if inspect.isgenerator(output):
            raise TypeError("a method's function returned a generator. To have rounds, it must yield by itself")
        return _with_choices(self.read(output, problem), classifier)


@checks_types
@dataclass(frozen=True)
class Knn(_Adapter):
    """The vote of the ⌈`k`⌉ nearest neighbours, or of all n; a tie gives −1. Stone needs k → ∞ and k/n → 0.

    In one dimension with two classes, it takes O(n log n) whatever k is, and its risk is exact.

    Parameters
    ----------
    k : a number or a power law of n.
    """

    k: Capacity = PowerLaw(exponent=0.5)

    @property
    def revision(self) -> str:
        return f"{revision_with_sklearn(self)}, exact in one dimension"

    def __post_init__(self) -> None:
        as_power_law(self.k, "k")

    def _neighbours(self, n: int) -> int:
        return min(as_power_law(self.k).ceil(n), n)

    def recipe(self, n: int) -> Recipe:
        from simulate.methods.neighbours import CountingNeighbours

        return Recipe(CountingNeighbours, {"n_neighbors": self._neighbours(n)})

    def fit(self, problem: Problem) -> Fitted:
        is_on_line = problem.X.shape[1] == 1 and problem.labelling.is_binary and is_unchanged(self)
        if is_on_line and (vote := WindowVote.of(problem.X[:, 0], problem.y, self._neighbours(problem.n))):
            return Fitted(vote)
        return super().fit(problem)

    def seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 1e-4 + 1e-7 * n if d == 1 else super().seconds(n, d, rounds, learner, loss)

    @property
    def schedule(self) -> str:
        return f"k = {as_power_law(self.k)}"

    @property
    def nearest_vote(self) -> PowerLaw | None:
        return as_power_law(self.k) if is_unchanged(self) else None


@checks_types
@dataclass(frozen=True)
class RandomForest(_Adapter):
    """A forest whose leaves hold ⌈`min_leaf`⌉ points or more: like k for neighbours, it should grow, but slowly.

    Parameters
    ----------
    min_leaf, trees : numbers or power laws of n.
    """

    min_leaf: Capacity = PowerLaw(exponent=0.5)
    trees: Capacity = 100.0
    revision = property(revision_with_sklearn)

    def __post_init__(self) -> None:
        as_power_law(self.min_leaf, "min_leaf")
        as_power_law(self.trees, "trees")

    def recipe(self, n: int) -> Recipe:
        from simulate.methods.random_forest import SweptForest

        sizes = {
            "min_samples_leaf": as_power_law(self.min_leaf).ceil(n),
            "n_estimators": as_power_law(self.trees).ceil(n),
        }
        return Recipe(SweptForest, sizes)

    @property
    def schedule(self) -> str:
        return f"leaf = {as_power_law(self.min_leaf)}"


def is_estimator(value: object) -> bool:
    """Whether this is a third-party classifier or its class, whose parameters are its own to check."""
    return hasattr(value, "fit") and hasattr(value, "predict")


def as_method(value: Any) -> Method | None:
    """A method, for a classifier or a function too; None for anything else."""
    value = named("method", value)
    if isinstance(value, Method):
        return value
    if isinstance(value, Recipe):
        return Sklearn(value)
    if inspect.isclass(value):
        return None
    if is_estimator(value):
        return Sklearn(Recipe.of(value))
    return from_function(value) if callable(value) else None


def from_function(function: Callable[..., Any]) -> Method:
    declared = None
    if isinstance(function, Declared):
        function, declared = function.function, type(function)
    kind = FromGenerator if yields(function) else FromFunction
    return kind(function, declared=declared)
