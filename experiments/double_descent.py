"""Ridge classification on Gaussian classes as d/n passes 1, beside its asymptotic risk.

The formula is Dobriban and Wager's (Annals of Statistics, 2018), for classes N(±μ, I).
"""

import math
from collections.abc import Iterator

from scipy.special import ndtr
from sklearn.linear_model import RidgeClassifier

from simulate.core.errors import InputError
from simulate.core.numerals import with_error
from simulate.distributions import Twonorm
from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence

RATIO, PENALTY = "distribution.d.scale", "method.alpha.scale"
SIGNAL = 4.0
"""‖μ‖² for twonorm."""


def asymptotic_risk(ratio: float, penalty: float) -> float:
    """Φ(−‖μ‖² m / √((‖μ‖² + γ) m′)) at γ = d/n, where m(z) is the Marchenko–Pastur Stieltjes transform at z = −λ."""
    shift = 1 - ratio + penalty
    m = (math.sqrt(shift**2 + 4 * ratio * penalty) - shift) / (2 * ratio * penalty)
    slope = m**2 * (1 + ratio * m) / (1 + ratio * penalty * m**2)
    return float(ndtr(-SIGNAL * m / math.sqrt((SIGNAL + ratio) * slope)))


def findings(evidence: Evidence) -> Iterator[Item]:
    for case in evidence.cases:
        target = getattr(getattr(case.parts.method, "estimator", None), "target", None)
        if not (
            target is RidgeClassifier
            and isinstance(case.last_distribution, Twonorm)
            and {RATIO, PENALTY} <= set(case.varied)
        ):
            raise InputError(f"the formula is for RidgeClassifier on twonorm, over a grid of {RATIO} and {PENALTY}")
    rows = evidence.last("excess_risk")
    rows = rows.assign(
        risk=rows["mean"] + ndtr(-math.sqrt(SIGNAL)), formula=list(map(asymptotic_risk, rows[RATIO], rows[PENALTY]))
    )
    for penalty, own in rows.groupby(PENALTY):
        peak = own.iloc[own["risk"].argmax()]
        yield Finding(
            f"With the penalty {penalty:g}, the risk is largest at d/n = {peak[RATIO]:g}, where it is "
            f"{with_error(peak['risk'], peak['se'])} and the formula gives {peak['formula']:.3g}. The two differ by at "
            f"most {(own['risk'] - own['formula']).abs().max():.2g} anywhere on the curve."
        )
    formulas = {"asymptotic risk": lambda ratio, method_alpha_scale: asymptotic_risk(ratio, method_alpha_scale)}
    caption = "The penalty λ is that of the mean squared error, so scikit-learn's alpha is nλ."
    yield Chart("double_descent", "The risk against d/n", "risk", caption, formulas=formulas)
