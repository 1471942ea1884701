"""LogitBoost as its formulas read, with the rounding that this brings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from simulate.core.arrays import Floats
from simulate.methods import NewtonLogitBoost, Round


@dataclass(frozen=True)
class PlainLogitBoost(NewtonLogitBoost):
    """It takes 1 − p by subtraction. From f = 18.4 on p rounds to 1, so well-fitted positives lose their response
    while well-fitted negatives keep theirs."""

    max_response: float | None = None

    def response(self, state: Round) -> tuple[Floats, Floats]:
        p = expit(2 * state.y * state.margin)
        variance = np.maximum(p * (1 - p), 1e-24)
        return np.minimum(np.abs((state.y > 0) - p) / variance, self.max_response or np.inf), variance
