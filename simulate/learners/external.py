"""A scikit-learn classifier as the base learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.adapters.fitting import fitted
from simulate.adapters.foreign import members
from simulate.adapters.private import validate_parameters
from simulate.adapters.recipe import Recipe
from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats
from simulate.core.errors import InputError
from simulate.core.score import Score, predict
from simulate.learners.base import Facts, Learner, Search


def checked(recipe: Recipe, n: int, key: str) -> Any:
    """Build a recipe before any work starts, so that a bad parameter is refused at once."""
    from sklearn.utils import get_tags

    try:
        estimator = recipe.build(n, 0)
        if not hasattr(estimator, "fit") or not hasattr(estimator, "predict"):
            raise TypeError("it needs fit and predict")
        kind = None
        if hasattr(estimator, "__sklearn_tags__"):
            kind = get_tags(estimator).estimator_type
        if kind not in (None, "classifier"):
            raise TypeError("it is not a classifier. To use it as one, fit it in a function of X and y")
        for member in members(estimator):
            validate_parameters(member)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {recipe} cannot be used at n = {n}: {error}") from error
    return estimator


@checks_types
@dataclass(frozen=True)
class SklearnLearner(Learner):
    """Any classifier whose `fit` takes `sample_weight`. The weights that it gets have mean 1, and each round
    gives it a new seed.

    Parameters
    ----------
    estimator : a recipe, as YAML gives it. A `Setup` takes the classifier itself.
    """

    estimator: Recipe

    @classmethod
    def like(cls, classifier: Any) -> "SklearnLearner":
        return cls(Recipe.of(classifier))

    @property
    def revision(self) -> int:
        """1 where a classifier's own seed is mixed with each round's."""
        return int(self.estimator.has_seed)

    def facts(self, d: int) -> Facts:
        return Facts(binary=True)

    def check(self, n: int, d: int) -> None:
        from sklearn.utils.validation import has_fit_parameter

        if not has_fit_parameter(checked(self.estimator, n, "learner.estimator"), "sample_weight"):
            raise InputError(f"learner.estimator: {self.estimator} takes no sample_weight, which boosting needs")

    def prepare(self, X: Floats, rng: np.random.Generator) -> Search:
        def search(signed: Floats) -> Score:
            classifier = self.estimator.build(len(X), int(rng.integers(2**31)), reseed=True)
            return fitted(classifier, X, predict(signed), sample_weight=len(X) * np.abs(signed))

        return search
