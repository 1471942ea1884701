"""Boosting as a scikit-learn classifier."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require, require_count
from simulate.learners import Learner, SklearnLearner
from simulate.losses import Loss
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
    classes_ : the two labels; the second is +1.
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
        self.classes_, self.stop_reason_ = classes, self.path_.stopped
        self.steps_, self.errors_, self.edges_ = (self.path_.steps, self.path_.errors, 1 - 2 * self.path_.errors)
        return self

    def _parts(self) -> tuple[Boost, Learner, Loss]:
        rounds, method = self.n_rounds, self.method or Boost()
        require_count("n_rounds", rounds)
        require(isinstance(method, Boost), "method", "a boosting method such as AdaBoost()", method)
        learner = method.default_learner if self.learner is None else self.learner
        learner = SklearnLearner.like(learner) if hasattr(learner, "get_params") else learner
        loss = self.loss or method.default_loss
        require(isinstance(learner, Learner), "learner", "a learner such as Stump(), or a classifier", learner)
        require(isinstance(loss, Loss), "loss", "a loss such as Exponential() or from_function(phi)", loss)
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
