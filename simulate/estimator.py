"""Boosting as a scikit-learn classifier."""

import dataclasses
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, as_count, require, suggest
from simulate.core.names import named
from simulate.learners import Learner, SklearnLearner
from simulate.losses import Loss
from simulate.losses.base import as_loss
from simulate.methods import Boost, Problem

__all__ = ["BoostingClassifier"]


class BoostingClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Boosting for two classes; by default AdaBoost on exact minimum-error stumps.

    Parameters
    ----------
    n_rounds : the stopping time t.
    learner : a `Learner`, or a scikit-learn classifier that takes `sample_weight`; by default the method's own.
    loss : a differentiable, convex, calibrated `Loss`; by default the method's own.
    method : a boosting method, such as `Boost(shrinkage=0.1)` or `MarginalBoost(nu=0.05)`.
    random_state : seeds a learner that is random. The built-in ones are not.

    Attributes
    ----------
    classes_, loss_ : the two labels, of which the second is +1; and the loss that was minimised.
    steps_, errors_, edges_ : a_t, ε_t and 1 − 2ε_t for each round that ran.
    stop_reason_ : why fewer than `n_rounds` ran, or the empty string.
    path_ : the whole fit; `path_.score(t)` is f_t and `path_.hypotheses[t − 1]` is h_t.
    """

    def __init__(
        self,
        n_rounds: int = 100,
        learner: Any = None,
        loss: Loss | None = None,
        method: Boost | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_rounds = n_rounds
        self.learner = learner
        self.loss = loss
        self.method = method
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        method, learner, loss = self._parts()
        data, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        mass = _masses(sample_weight, len(labels))
        classes = np.unique(labels[mass > 0])
        if len(classes) > 2:
            raise InputError(f"Only binary classification is supported. y has {len(classes)} classes")
        if len(classes) < 2:
            raise InputError("y has only one class with a positive weight: give examples of both classes")
        method.check_parts(learner, loss, data.shape[1])
        learner.check(*data.shape)
        if not mass.all():  # a point without weight must not even move a threshold
            data, labels, mass = data[mass > 0], labels[mass > 0], mass[mass > 0]
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        signs = np.where(labels == classes[1], 1.0, -1.0)
        self.path_ = method.fit(Problem(data, signs, mass, learner, loss, int(self.n_rounds), rng))
        self.classes_, self.stop_reason_, self.loss_ = classes, self.path_.stopped, loss
        self.steps_, self.errors_, self.edges_ = (self.path_.steps, self.path_.errors, 1 - 2 * self.path_.errors)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With those of the built-in parts too, such as `method__shrinkage`."""
        found = dict(super().get_params(deep))
        if deep:
            for name in ("method", "learner", "loss"):
                fields = dataclasses.fields(found[name]) if _has_fields(found[name]) else ()
                found |= {f"{name}__{field.name}": getattr(found[name], field.name) for field in fields if field.init}
        return found

    def set_params(self, **params: Any) -> Self:
        """A part is frozen, so setting one of its parameters replaces it with a changed copy."""
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for name in dict.fromkeys(key.partition("__")[0] for key in params if "__" in key):
            own = {key: value for key, value in params.items() if key.startswith(f"{name}__")}
            part: Any = getattr(self, name, None)
            if part is None and name in ("method", "learner", "loss"):
                if name == "method":
                    part = Boost()
                else:
                    part = getattr(self.method or Boost(), f"default_{name}")
            if not _has_fields(part):
                super().set_params(**own)
                continue
            changes = {key.partition("__")[2]: value for key, value in own.items()}
            known = [field.name for field in dataclasses.fields(part)]
            for key in set(changes) - set(known):
                raise InputError(f"{name}__{key} is not a parameter of {type(part).__name__}. {suggest(key, known)}")
            setattr(self, name, dataclasses.replace(part, **changes))
        return self

    def _parts(self) -> tuple[Boost, Learner, Loss]:
        method = named("method", self.method or Boost())
        as_count("n_rounds", self.n_rounds)
        is_seed = isinstance(self.random_state, Integral | np.random.RandomState | None)
        require(is_seed, "random_state", "a whole number, a RandomState or None", self.random_state)
        require(isinstance(method, Boost), "method", "a boosting method such as AdaBoost()", method)
        learner = method.default_learner if self.learner is None else named("learner", self.learner)
        if hasattr(learner, "get_params"):
            learner = SklearnLearner.like(learner)
        loss = as_loss(self.loss or method.default_loss)
        require(isinstance(learner, Learner), "learner", "a learner such as Stump(), or a classifier", learner)
        return method, learner, loss

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "path_")
        return floats(validate_data(self, X, dtype=np.float64, order="C", reset=False))

    def decision_function(self, X: ArrayLike) -> Floats:
        """f(x) = Σ a_t h_t(x), not rescaled."""
        data = self._checked(X)
        return self.path_.score()(data)

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """f_1(x), f_2(x), … for each round that ran."""
        data = self._checked(X)
        yield from self.path_.staged(data)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A column for each class, from the loss's inverse link of the score."""
        scores = self.decision_function(X)
        return np.column_stack([floats(self.loss_.probability(side * scores)) for side in (-1, 1)])

    def staged_predict(self, X: ArrayLike) -> Iterator[NDArray[Any]]:
        for scores in self.staged_decision_function(X):
            yield self.classes_[(scores > 0).astype(int)]

    def margins(self, X: ArrayLike, y: ArrayLike, t: int | None = None) -> Floats:
        """y·f_t(x) / Σ|a_s| for each row, by default at the last round."""
        data, labels = self._checked(X), np.asarray(y)
        known = labels.shape == (len(data),) and np.isin(labels, self.classes_).all()
        require(known, "y", f"one of {self.classes_.tolist()} for each row", y)
        require(t is None or t >= 1, "t", "at least 1", t)
        return self.path_.margins(data, np.where(labels == self.classes_[1], 1.0, -1.0), t)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _has_fields(part: Any) -> bool:
    return dataclasses.is_dataclass(part) and not isinstance(part, type) and not hasattr(part, "get_params")


def _masses(sample_weight: ArrayLike | None, n: int) -> Floats:
    if sample_weight is None:
        return np.full(n, 1 / n)
    weights = floats(check_array(sample_weight, ensure_2d=False, input_name="sample_weight"))
    require(weights.shape == (n,), "sample_weight", f"of shape ({n},)", weights.shape)
    require(weights.min() >= 0, "sample_weight", "non-negative", float(weights.min()))
    if not weights.any():
        raise InputError("sample_weight is zero everywhere: at least one weight must be above zero")
    weights = weights / weights.max()
    return floats(weights / weights.sum())
