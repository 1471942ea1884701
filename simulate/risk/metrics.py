"""Further things to ask of a classifier: its probabilities, and its decisions under unequal costs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.core.errors import require


class Metric(ABC):
    """An excess over the best that is possible, given by its value at each x.

    Attributes
    ----------
    name : the results get the column excess_<name>.
    label : for the axis of its figure; it may hold mathematics between $ signs.
    needs_probability : if so, the column is empty for a model that has no p̂.
    """

    name: str
    label: str = ""
    needs_probability: bool = False

    @abstractmethod
    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        """At points with these values of η, f and p̂. It is never negative, and is 0 for the best prediction."""

    @property
    def column(self) -> str:
        return f"excess_{self.name}"


@dataclass(frozen=True)
class Brier(Metric):
    """E(p̂ − η)², the Brier score less its least value."""

    name = "brier"
    label = r"$\mathrm{E}(\hat p - \eta)^2$"
    needs_probability = True

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        return floats((floats(probability) - eta) ** 2)


@dataclass(frozen=True)
class Cost(Metric):
    """E|η − c| on the wrong side of c. A model that has a p̂ is cut at c, and any other by its sign.

    Parameters
    ----------
    cost : c, the cost of a false positive. A false negative costs 1 − c.
    """

    cost: float = 0.5
    name = "cost_risk"
    label = r"$R_c(f) - R_c^*$"

    def __post_init__(self) -> None:
        require(0 < self.cost < 1, "cost", "between 0 and 1", self.cost)

    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        says_yes = score > 0 if probability is None or self.cost == 0.5 else probability > self.cost
        return floats(np.abs(eta - self.cost) * (says_yes != (eta > self.cost)))


def linear_part(metric: Metric, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
    """The line between the excess at η = 0 and at η = 1."""
    at_one, at_zero = (metric.excess(np.full(len(score), end), score, probability) for end in (1.0, 0.0))
    return floats(eta * at_one + (1 - eta) * at_zero)


def curved_part(metric: Metric, eta: Floats, score: float, probability: float | None) -> Floats:
    """The rest of the excess. For an expected loss less its least value, it does not depend on the prediction."""
    flat = eta.ravel()
    prediction = np.full(len(flat), score), None if probability is None else np.full(len(flat), probability)
    return floats(metric.excess(flat, *prediction) - linear_part(metric, flat, *prediction)).reshape(eta.shape)
