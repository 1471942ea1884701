"""What methods minimise with more than two classes. η and a score have a column for each class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, log_softmax, softmax

from simulate.core.arrays import Floats, floats, weighted
from simulate.losses.base import Loss


class ClassLoss(ABC):
    @abstractmethod
    def __call__(self, scores: Floats) -> Floats:
        """The loss for each label."""

    def conditional_risk(self, eta: Floats, scores: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return floats(weighted(eta, self(scores)).sum(axis=1))

    @abstractmethod
    def optimal_risk(self, eta: Floats) -> Floats:
        """H(η), the infimum of that."""

    def minimiser(self, eta: Floats) -> Floats:
        logs = np.log(np.maximum(eta, 1e-26))
        return floats(logs - logs.mean(axis=1, keepdims=True))

    def shares(self, scores: Floats) -> Floats | None:
        """The η for which these scores are the best, if they tell it."""
        return floats(softmax(scores, axis=1))


@dataclass(frozen=True)
class VoteLoss(ClassLoss):
    """SAMME's: e^−f_y, where f is the votes less their mean. Zhu and others scale f by K − 1 and divide by that."""

    def __call__(self, scores: Floats) -> Floats:
        return floats(np.exp(scores.mean(axis=1, keepdims=True) - scores))

    def optimal_risk(self, eta: Floats) -> Floats:
        """K times the geometric mean of η."""
        with np.errstate(divide="ignore"):
            return floats(eta.shape[1] * np.exp(np.log(eta).mean(axis=1)))


@dataclass(frozen=True)
class LogLoss(ClassLoss):
    """ln Σ e^f_k − f_y."""

    def __call__(self, scores: Floats) -> Floats:
        return floats(-log_softmax(scores, axis=1))

    def optimal_risk(self, eta: Floats) -> Floats:
        return floats(entr(eta).sum(axis=1))


@dataclass(frozen=True)
class EachAgainstRest(ClassLoss):
    """φ(f_y) + Σ φ(−f_k) over the other classes."""

    loss: Loss

    def __call__(self, scores: Floats) -> Floats:
        own, other = (self.loss(sign * scores.ravel()).reshape(scores.shape) for sign in (1, -1))
        # The sum over the others is not taken as a difference, which one huge term would spoil.
        before, after = (
            np.cumsum(np.c_[np.zeros(len(side)), side[:, :-1]], axis=1) for side in (other, other[:, ::-1])
        )
        return floats(own + before + after[:, ::-1])

    def optimal_risk(self, eta: Floats) -> Floats:
        return floats(self.loss.optimal_risk(np.minimum(eta, 1).ravel()).reshape(eta.shape).sum(axis=1))

    def minimiser(self, eta: Floats) -> Floats:
        return np.clip(self.loss.minimiser(np.minimum(eta, 1).ravel()), -30, 30).reshape(eta.shape)

    def shares(self, scores: Floats) -> Floats | None:
        if (own := self.loss.probability(scores.ravel())) is None:
            return None
        table = own.reshape(scores.shape) + 1e-300
        return floats(table / table.sum(axis=1, keepdims=True))
