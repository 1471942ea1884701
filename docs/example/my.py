from dataclasses import dataclass

import numpy as np
from scipy import stats

from simulate.distributions import MarginalEta
from simulate.learners import Learner


def wave(frequency: float = 2.0) -> MarginalEta:
    return MarginalEta(lambda X: (1 + np.sin(frequency * X[:, 0])) / 2, stats.norm())


@dataclass(frozen=True)
class Balls(Learner):
    """± the indicator of a ball around one of the first few sample points."""

    radius: float = 0.7

    def prepare(self, X, rng):
        def ball(centre, sign):
            return lambda Z: np.where(np.linalg.norm(Z - centre, axis=1) < self.radius, sign, -sign)

        values = np.array([ball(centre, 1.0)(X) for centre in X[:64]])

        def search(signed):
            edges = values @ signed
            best = np.abs(edges).argmax()
            return ball(X[best], 1.0 if edges[best] > 0 else -1.0)

        return search
