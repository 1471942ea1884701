"""The bounds in Bartlett and Traskin's proof (JMLR 8, 2007, pages 2353–2355), for the exponential loss."""

import math

from scipy.special import erfcx

_ROOT = math.sqrt(math.log(8 * math.e) / 2)
ENTROPY_CONSTANT = 24 * math.sqrt(2) * (_ROOT + math.sqrt(math.pi) / 2 * float(erfcx(_ROOT)))
"""c = 24 ∫₀¹ √(ln(8e/ε²)) dε, in closed form."""


def uniform_deviation(n: int, t: int, clip: float, dimension: int, delta: float) -> float:
    """Lemma 4: with probability 1−δ, |R_φ − R̂_φ| is at most this for every clipped sum of t base functions."""
    capacity = (dimension + 1) * (t + 1) * math.log2(2 * (t + 1) / math.log(2))
    return math.exp(clip) * (
        ENTROPY_CONSTANT * clip * math.sqrt(capacity / n) + math.sqrt(math.log(1 / delta) / (2 * n))
    )


def optimisation_error(t: int, comparison_risk: float, comparison_norm: float) -> float:
    """Theorem 6: R̂_φ(f_t) − R̂_φ(f̄) is at most this, for an exact learner and f_0 = 0.

    The second derivative along a ±1 direction is R̂_φ itself, so the theorem's B is 1 and its β is R̂_φ(f̄).
    """
    drop = 1 - comparison_risk
    if drop <= 0:  # f_0 is already as good as f̄
        return 0.0
    return math.sqrt(
        8 * drop**2 / comparison_risk**3 / math.log1p(2 * drop * t / (comparison_risk * comparison_norm**2))
    )


def single_deviation(n: int, bound: float, delta: float) -> float:
    """Hoeffding, as in Theorem 5: with probability 1−δ, R̂_φ − R_φ is at most this for one f with |f| ≤ bound."""
    return 2 * math.sinh(bound) * math.sqrt(math.log(1 / delta) / (2 * n))
