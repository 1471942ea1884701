"""What a vote of the c·n nearest neighbours becomes at n = ∞."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.methods.base import Fitted, Method, Problem


@dataclass(frozen=True, eq=False)
class _Vote:
    points: Floats
    mass: Floats
    mean_label: Floats
    share: float

    def __call__(self, X: Floats) -> Floats:
        return np.concatenate([self._votes(strip) for strip in np.array_split(X, 1 + len(X) * len(self.mass) // 2**18)])

    def _votes(self, X: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        distances = cdist(X, self.points, "sqeuclidean")
        order = np.argsort(distances, axis=1)
        is_short = np.cumsum(self.mass[order], axis=1)[:, :-1] < self.share
        last = np.take_along_axis(order, is_short.sum(axis=1, keepdims=True), axis=1)
        radius = np.take_along_axis(distances, last, axis=1)
        # The points on the edge of the ball are equally near, so each gives the same part of its mass.
        inside, on_edge, labels = distances < radius, distances == radius, self.mass * self.mean_label
        part = (self.share - inside @ self.mass) / (on_edge @ self.mass)
        return floats((inside @ labels + part * (on_edge @ labels)) / self.share)


@dataclass(frozen=True)
class NearestShare(Method):
    """The mean label over the nearest `share` of the mass."""

    share: float
    max_classes = 2
    revision = 1  # points that are equally far share the last votes

    def fit(self, problem: Problem) -> Fitted:
        points, place = np.unique(problem.X, axis=0, return_inverse=True)
        mass, labels = (np.bincount(place.ravel(), problem.mass * factor) for factor in (1, problem.y))
        return Fitted(_Vote(points, floats(mass), labels / mass, self.share))

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 5e-4 * n  # that of scoring the test points
