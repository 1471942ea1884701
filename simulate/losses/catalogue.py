"""The named losses, with their closed forms."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, expit, logit, xlog1py

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, dense, floats, weighted
from simulate.core.errors import require
from simulate.losses.base import Loss
from simulate.losses.line import logistic_step, logistic_weights, sides


class _Convex(Loss):
    """A convex loss that falls through 0, so that the best score of the wrong sign is 0."""

    is_convex = True
    is_differentiable = True
    is_calibrated: bool | None = True

    def _wrong_sign_minimiser(self, eta: Floats) -> Floats:
        return np.zeros_like(eta)


@dataclass(frozen=True)
class Exponential(_Convex):
    """φ(a) = exp(−a), the loss that AdaBoost minimises."""

    def __call__(self, margin: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(-floats(margin))

    def derivative(self, margin: Floats) -> Floats:
        return -self(margin)

    def second_derivative(self, margin: Floats) -> Floats:
        return self(margin)

    def weights(self, margin: Floats) -> Floats:
        # The floor keeps denormals, which are slow, out of the sums.
        return floats(np.exp((margin.min() - margin).clip(-600.0, 0.0)))

    def line_search(self, margin: Floats, direction: Floats, mass: Floats, weights: Floats) -> float:
        """Along a ±1 direction, a = ½ ln((1−ε)/ε)."""
        right, wrong, is_binary = sides(dense(direction), dense(weights))
        if wrong > max(1e-200 * right, 0.0) and is_binary:
            return math.log(right / wrong) / 2
        if (direction >= 0).all():
            return math.inf
        return super().line_search(margin, direction, mass, weights)

    def minimiser(self, eta: ArrayLike) -> Floats:
        """½ ln(η/(1−η))."""
        return floats(logit(floats(eta)) / 2)

    def probability(self, score: ArrayLike) -> Floats:
        return floats(expit(2 * floats(score)))

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) = 2√(η(1−η))."""
        return 2 * np.sqrt(floats(eta) * (1 - floats(eta)))

    def gap(self, theta: ArrayLike) -> Floats:
        """1 − √(1−θ²)."""
        squared = floats(theta) ** 2
        return floats(squared / (1 + np.sqrt(1 - squared)))


@dataclass(frozen=True)
class Logistic(_Convex):
    """φ(a) = ln(1 + exp(−2a)), in LogitBoost's scaling."""

    def __call__(self, margin: Floats) -> Floats:
        return floats(np.logaddexp(0, -2 * floats(margin)))

    def conditional_risk(self, eta: ArrayLike, margin: ArrayLike) -> Floats:
        """φ(|a|) for either label, and 2|a| more for the label that a gets wrong."""
        doubled = 2 * np.abs(floats(margin))
        wrong = np.abs((floats(margin) > 0) - floats(eta))
        return floats(np.log1p(np.exp(-doubled)) + weighted(wrong, doubled))

    def derivative(self, margin: Floats) -> Floats:
        return floats(-2 * expit(-2 * floats(margin)))

    def second_derivative(self, margin: Floats) -> Floats:
        return self.derivative(margin) * self.derivative(-floats(margin))

    def weights(self, margin: Floats) -> Floats:
        return logistic_weights(margin)

    def line_search(self, margin: Floats, direction: Floats, mass: Floats, weights: Floats) -> float:
        if (direction >= 0).all():
            return math.inf
        step = logistic_step(margin, direction, mass, weights)
        if step >= 0:
            return step
        return super().line_search(margin, direction, mass, weights)

    def minimiser(self, eta: ArrayLike) -> Floats:
        """½ ln(η/(1−η))."""
        return floats(logit(floats(eta)) / 2)

    def probability(self, score: ArrayLike) -> Floats:
        return floats(expit(2 * floats(score)))

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) is the binary entropy, in nats."""
        return floats(0.0 - sum(p * np.log(p + (p == 0)) for p in (floats(eta), 1 - floats(eta))))

    def gap(self, theta: ArrayLike) -> Floats:
        """½[(1+θ) ln(1+θ) + (1−θ) ln(1−θ)]."""
        theta = floats(theta)
        return floats((xlog1py(1 + theta, theta) + xlog1py(1 - theta, -theta)) / 2)


@dataclass(frozen=True)
class CappedExponential(_Convex):
    """φ(a) = exp(−a) from 0 on and 1 − a below it, whose slopes are MadaBoost's weights."""

    def __call__(self, margin: Floats) -> Floats:
        return floats(np.exp(-np.maximum(margin, 0.0)) - np.minimum(margin, 0.0))

    def derivative(self, margin: Floats) -> Floats:
        return floats(-np.exp(-np.maximum(margin, 0.0)))

    def second_derivative(self, margin: Floats) -> Floats:
        return np.where(floats(margin) > 0, -self.derivative(margin), 0.0)

    def minimiser(self, eta: ArrayLike) -> Floats:
        """ln(η/(1−η))."""
        return floats(logit(floats(eta)))

    def probability(self, score: ArrayLike) -> Floats:
        return floats(expit(floats(score)))

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) = q(2 + ln((1−q)/q)), with q = min(η, 1−η)."""
        least = np.minimum(floats(eta), 1 - floats(eta))
        return floats(least * (2 + np.log1p(-least)) + entr(least))


@dataclass(frozen=True)
class Hinge(_Convex):
    """φ(a) = max(0, 1−a), the loss of the support vector machine."""

    is_differentiable = False

    def __call__(self, margin: Floats) -> Floats:
        return np.maximum(1 - floats(margin), 0.0)

    def minimiser(self, eta: ArrayLike) -> Floats:
        return np.sign(2 * floats(eta) - 1)

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) = 2 min(η, 1−η)."""
        return 2 * np.minimum(floats(eta), 1 - floats(eta))

    def gap(self, theta: ArrayLike) -> Floats:
        return np.abs(floats(theta))


@dataclass(frozen=True)
class _Squared(_Convex):
    """The square of a shortfall from the margin m = `target`."""

    target: float = 1.0

    def __post_init__(self) -> None:
        require(0 < self.target < math.inf, "target", "a positive number", self.target)

    def _shortfall(self, margin: Floats) -> Floats:
        return self.target - floats(margin)

    def __call__(self, margin: Floats) -> Floats:
        return self._shortfall(margin) ** 2

    def derivative(self, margin: Floats) -> Floats:
        return -2 * self._shortfall(margin)

    def minimiser(self, eta: ArrayLike) -> Floats:
        """m(2η−1)."""
        return self.target * (2 * floats(eta) - 1)

    def probability(self, score: ArrayLike) -> Floats:
        return np.clip((1 + floats(score) / self.target) / 2, 0.0, 1.0)

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) = 4m²η(1−η)."""
        return 4 * self.target**2 * floats(eta) * (1 - floats(eta))

    def gap(self, theta: ArrayLike) -> Floats:
        """m²θ²."""
        return (self.target * floats(theta)) ** 2


@checks_types
@dataclass(frozen=True)
class Quadratic(_Squared):
    """φ(a) = (m−a)², with m = `target`.

    Parameters
    ----------
    target : m.
    """

    def second_derivative(self, margin: Floats) -> Floats:
        return np.full(np.shape(margin), 2.0)

    def line_search(self, margin: Floats, direction: Floats, mass: Floats, weights: Floats) -> float:
        return float((mass * direction) @ self._shortfall(margin) / (mass @ direction**2))


@checks_types
@dataclass(frozen=True)
class TruncatedQuadratic(_Squared):
    """φ(a) = max(0, m−a)², with m = `target`.

    Parameters
    ----------
    target : m.
    """

    def _shortfall(self, margin: Floats) -> Floats:
        return np.maximum(self.target - floats(margin), 0.0)

    def second_derivative(self, margin: Floats) -> Floats:
        return np.where(floats(margin) < self.target, 2.0, 0.0)


@dataclass(frozen=True)
class Sigmoid(Loss):
    """φ(a) = 1 − tanh a: calibrated, but not convex."""

    is_convex = False
    is_differentiable = True
    is_calibrated = True

    def __call__(self, margin: Floats) -> Floats:
        return floats(2 * expit(-2 * floats(margin)))

    def derivative(self, margin: Floats) -> Floats:
        return -self(margin) * self(-floats(margin))

    def minimiser(self, eta: ArrayLike) -> Floats:
        return np.select([floats(eta) > 0.5, floats(eta) < 0.5], [np.inf, -np.inf], 0.0)

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) = 2 min(η, 1−η)."""
        return 2 * np.minimum(floats(eta), 1 - floats(eta))

    def _wrong_sign_minimiser(self, eta: Floats) -> Floats:
        return np.zeros_like(eta)

    def psi(self, theta: ArrayLike) -> Floats:
        return np.abs(floats(theta))


@dataclass(frozen=True)
class Perceptron(_Convex):
    """φ(a) = max(0, −a): convex, but not calibrated, since f = 0 minimises it whatever η is."""

    is_differentiable = False
    is_calibrated = False

    def __call__(self, margin: Floats) -> Floats:
        return np.maximum(-floats(margin), 0.0)

    def minimiser(self, eta: ArrayLike) -> Floats:
        return np.zeros_like(floats(eta))

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        return np.zeros_like(floats(eta))


BY_NAME: dict[str, Callable[..., Loss]] = {
    kind.__name__: kind
    for kind in (Exponential, Logistic, CappedExponential, Hinge, Quadratic, TruncatedQuadratic, Sigmoid, Perceptron)
}
"""Stored manifests know these by their classes' names."""
