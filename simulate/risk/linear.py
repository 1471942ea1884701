"""Exact risks of a linear score, where it is normal.

Given a component of a Gaussian mixture, f(X) is normal, so each risk is an integral along the line. Under a
`LogisticModel`, f(X) and the log-odds are jointly normal, so each is one along the line of a mean over the other.
"""

import math
from collections.abc import Hashable
from functools import lru_cache

import numpy as np
from scipy.special import expit, ndtr

from simulate.core.arrays import Floats, floats, weighted
from simulate.core.score import Linear, Quadric
from simulate.core.trust import is_unchanged
from simulate.distributions import Distribution, LabelNoise, LogisticModel
from simulate.distributions.eta_law import normal_rule
from simulate.distributions.gaussian import Mixture
from simulate.losses import Loss
from simulate.risk.quadratic import quadratic_error

QUADRATURE = 1e-6
"""How far off R* and R_φ* may be, where they are neither closed forms nor sampled."""
CLEAR = 20
"""A difference from those stands if it is this many times that."""


def _without_noise(P: Distribution) -> tuple[Distribution, float]:
    """The distribution under any label noise, and that noise."""
    if isinstance(P, LabelNoise) and is_unchanged(P):
        base, noise = _without_noise(P.base)
        return base, P.noise + (1 - 2 * P.noise) * noise
    return P, 0.0


def is_normal(P: Distribution) -> bool:
    """Whether a linear score can be judged exactly on it."""
    base = _without_noise(P)[0]
    return isinstance(base, Mixture | LogisticModel) and is_unchanged(base)


def error_of(P: Distribution, score: Linear) -> float:
    """R(f), less a constant."""
    base, noise = _without_noise(P)
    if isinstance(base, LogisticModel):
        return (1 - 2 * noise) * _logistic_excess(base, score)
    assert isinstance(base, Mixture)
    total = 0.0
    for part, share in zip(base.components, base.shares, strict=True):
        mean, deviation = part.of_score(score)
        is_wrong = (mean > 0) != (part.label > 0)
        total += share * (float(ndtr(-part.label * mean / deviation)) if deviation else is_wrong)
    return (1 - 2 * noise) * total


def quadratic_excess(P: Distribution, score: Quadric) -> float | None:
    """The 0-1 excess alone, on the same terms as that of a linear score."""
    base, noise = _without_noise(P)
    if not isinstance(base, Mixture) or base.bayes_risk_se or (risk := quadratic_error(base, score)) is None:
        return None
    excess = (1 - 2 * noise) * (risk - base.bayes_risk)
    return excess if excess > CLEAR * QUADRATURE else None


def linear_risks(P: Distribution, score: Linear, loss: Loss | None, clip: float) -> list[float] | None:
    """The excess risk, φ-risk and clipped φ-risk. None where they have to be sampled.

    That is so if R* or R_φ* is itself sampled: all replicates would share its error, and their spread would hide it.
    It is also so if an excess is too small to be told from the error of a quadrature.
    """
    base, noise = _without_noise(P)
    if base.bayes_risk_se:
        return None
    is_exact = isinstance(base, LogisticModel) or (isinstance(base, Mixture) and base.separation is not None)
    least = 0.0 if isinstance(base, LogisticModel) else (1 - 2 * noise) * base.bayes_risk
    values = [error_of(P, score) - least]
    if loss is not None:
        f, positive, negative = _distribution_of_score(base, score, [-clip, clip, *_kinks(loss)])
        positive, negative = positive + noise * (negative - positive), negative + noise * (positive - negative)
        optimum, error = _optimal_phi_risk(P, loss)
        if error:
            return None
        for g in (f, np.clip(f, -clip, clip)):
            with np.errstate(over="ignore"):
                values.append(float(weighted(positive, loss(g)).sum() + weighted(negative, loss(-g)).sum()) - optimum)
    if not is_exact and any(value < CLEAR * QUADRATURE for value in values):
        return None
    return [value if not value < 1e-14 else 0.0 for value in values]


def _kinks(loss: Loss) -> list[float]:
    """The margins at which our losses are not smooth, beside 0 and ±1."""
    target = float(getattr(loss, "target", 1.0))
    return [-target, target]


@lru_cache(maxsize=64)
def _optimal_of_two_normals(separation: float, prior: float, noise: float, loss: Loss) -> float:
    """Given the class, the log-odds are normal with the deviation `separation`."""
    total = 0.0
    for label, share in ((1, prior), (-1, 1 - prior)):
        log_odds, masses = normal_rule(math.log(prior / (1 - prior)) + label * separation**2 / 2, separation)
        total += share * float(masses @ loss.optimal_risk(noise + (1 - 2 * noise) * expit(-np.abs(log_odds))))
    return total


def _optimal_phi_risk(P: Distribution, loss: Loss) -> tuple[float, float]:
    base, noise = _without_noise(P)
    if isinstance(base, Mixture) and base.separation is not None and is_unchanged(loss) and isinstance(loss, Hashable):
        prior = float(base.shares[[part.label for part in base.components].index(1)])
        return _optimal_of_two_normals(base.separation, prior, noise, loss), 0.0
    return P.optimal_phi_risk(loss), P.optimal_phi_risk_se(loss)


def _distribution_of_score(P: Distribution, score: Linear, kinks: list[float]) -> tuple[Floats, Floats, Floats]:
    """Values of f, with the mass of each label at each."""
    if isinstance(P, LogisticModel):
        own, true = score.weights * P.deviations, P.slopes * P.deviations
        slope, spread = _regression(true, own)
        turn = [score.offset - P.intercept / slope] if slope else []  # where the mean log-odds are 0
        f, masses = normal_rule(score.offset, float(np.linalg.norm(own)), kinks, turn, max(spread, 1) / abs(slope or 1))
        centre = P.intercept + slope * (f - score.offset)
        return f, masses * _mean_sigmoid(centre, spread), masses * _mean_sigmoid(-centre, spread)
    assert isinstance(P, Mixture)
    pieces = []
    for part, share in zip(P.components, P.shares, strict=True):
        f, masses = normal_rule(*part.of_score(score), kinks)
        pieces.append([f, share * masses * (part.label > 0), share * masses * (part.label < 0)])
    f, positive, negative = np.hstack(pieces)
    return f, positive, negative


def _regression(target: Floats, on: Floats) -> tuple[float, float]:
    """For Z ~ N(0, I): the slope of target·Z on on·Z, and the deviation that is left."""
    slope = float(target @ on / (on @ on)) if on @ on else 0.0
    return slope, float(np.linalg.norm(target - slope * on))


def _mean_sigmoid(centre: Floats, spread: float) -> Floats:
    """E σ(centre + spread·Z) by the trapezoid rule, over whichever of Z and a logistic variable is the narrower."""
    if spread < 1:
        z = np.arange(-18, 19) / 2
        return floats(expit(centre[:, None] + spread * z) @ np.exp(-z * z / 2) / math.sqrt(8 * math.pi))
    u = np.arange(-60, 61) * 0.6
    return floats(ndtr((centre[:, None] - u) / spread) @ (0.6 * expit(u) * expit(-u)))


def _logistic_excess(P: LogisticModel, score: Linear) -> float:
    """E |2η − 1| over where f and the log-odds L differ in sign. It is integrated itself, so nothing cancels."""
    own, true = score.weights * P.deviations, P.slopes * P.deviations
    slope, spread = _regression(own, true)
    turn = [P.intercept - score.offset / slope] if slope else []  # where the mean of f is 0
    log_odds, masses = normal_rule(P.intercept, float(np.linalg.norm(true)), [], turn, spread / abs(slope or 1))
    centre = score.offset + slope * (log_odds - P.intercept)
    if spread:
        is_wrong = ndtr(-np.sign(log_odds) * centre / spread)
    else:
        is_wrong = (centre > 0) != (log_odds > 0)
    return float(masses @ (np.abs(np.tanh(log_odds / 2)) * is_wrong))
