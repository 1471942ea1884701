"""Whether a consistency theorem covers a case, or which of its hypotheses fails. It never feeds a verdict."""

from simulate.core.power_law import as_law
from simulate.distributions import PureNoise, Stripes
from simulate.losses import Exponential, Logistic, Quadratic
from simulate.methods import Boost, BoundedStep, Knn, L1Constrained, L1Penalized, MarginalBoost, NeuralNet
from simulate.methods.kernel import KernelMethod
from simulate.sweep.case import Schedule
from simulate.sweep.measurement import Parts

CONSTANT = (0, 0)
Hypotheses = list[tuple[bool | None, str]]
"""Each hypothesis: whether it holds, and what to say if it does not."""


def statement(parts: Parts, schedule: Schedule) -> str:
    """Starts with `consistent`, `not consistent`, `not covered` or `no theorem`."""
    method = parts.method
    if isinstance(method, Boost):
        return _boosting(parts, method, schedule)
    if isinstance(method, L1Constrained):
        order = as_law(method.gamma).order
        rate = [(order > CONSTANT, "γ does not grow"), (order < (0.5, 0), "γ is not o(√n)")]
        return _conclude(_base_class(parts) + rate + _mild_loss(parts), "γ → ∞, γ = o(√n), dense F")
    if isinstance(method, L1Penalized):
        order = as_law(method.penalty).order
        rate = [(order < CONSTANT, "λ does not vanish"), (order > (-0.5, 0), "λ√n does not grow")]
        return _conclude(_base_class(parts) + rate + _mild_loss(parts), "λ → 0, λ√n → ∞, dense F")
    if isinstance(method, KernelMethod):
        return _kernel(parts, method)
    if isinstance(method, Knn):
        order = as_law(method.k).order
        if order == CONSTANT and as_law(method.k).ceil(1) == 1 and parts.distribution.support is None:
            limit = parts.distribution.nearest_neighbour_risk - parts.distribution.bayes_risk
            if limit > 1e-9:
                return f"not consistent: the excess risk of 1-NN tends to {limit:.4g} (Cover & Hart 1967)"
        return _conclude([(order > CONSTANT, "k does not grow"), (order < (1, 0), "k/n does not vanish")], "Stone 1977")
    if isinstance(method, NeuralNet):
        return "not covered: the theory is for a global minimum, and L-BFGS finds a local one"
    return "no theorem is on record for this method"


def is_dense(parts: Parts) -> bool | None:
    """Whether the span of F reaches R_φ* for this distribution and loss; None if unknown."""
    P, (learner, loss) = parts.distribution, parts.fitting
    facts = learner.facts(P.d)
    if facts.universal or not facts.additive:
        return facts.universal or None
    if isinstance(loss, Exponential | Logistic):  # the optimal score is half the log-odds
        return P.is_additive
    return isinstance(P, Stripes | PureNoise) or None


def _conclude(hypotheses: Hypotheses, source: str) -> str:
    failed = [text for holds, text in hypotheses if not holds]
    return f"not covered: {'; '.join(failed)}" if failed else f"consistent ({source})"


def _base_class(parts: Parts) -> Hypotheses:
    facts, dense = parts.fitting[0].facts(parts.distribution.d), is_dense(parts)
    return [
        (facts.finite_vc, "F has infinite VC dimension" if facts.finite_vc is False else "F's VC dimension is unknown"),
        (dense, "F is not dense for this P" if dense is False else "F is not known to be dense for this P"),
        (facts.binary is not False, "real-valued base functions are an open problem"),
        (facts.exact, "the learner is greedy"),
    ]


def _mild_loss(parts: Parts) -> Hypotheses:
    # The argument clips the score, which must not raise the loss by much.
    return [(isinstance(parts.loss, Exponential | Logistic | Quadratic), "no proof is on record for this loss")]


def _boosting(parts: Parts, method: Boost, schedule: Schedule) -> str:
    if isinstance(method, MarginalBoost):
        return "not covered: AdaBoost* maximises the margin, and does not minimise the φ-risk"
    growth = 0.0 if schedule.alpha is None else 1 - schedule.alpha
    hypotheses = [*_base_class(parts), (growth > 0, "t does not grow")]
    hypotheses.append((as_law(method.shrinkage).order == CONSTANT, "the shrinkage vanishes"))
    if isinstance(method, BoundedStep):
        power = as_law(method.max_step).exponent
        hypotheses += [
            (growth + power > 1e-12, "t·ε does not grow"),
            (growth + 2 * power < -1e-12, "t·ε² does not vanish"),
            (growth + power < 0.5 - 1e-12, "t·ε is not o(√n)"),
        ]
        return _conclude(hypotheses + _mild_loss(parts), "Zhang & Yu 2005")
    hypotheses += [
        (growth < 1, "t grows as fast as n or faster"),
        (isinstance(parts.loss, Exponential | Quadratic), "this loss is an open problem"),
    ]
    return _conclude(hypotheses, "Bartlett & Traskin 2007")


def _kernel(parts: Parts, method: KernelMethod) -> str:
    d, penalty = parts.distribution.d, as_law(method.penalty)
    width = method.width_law(d)
    hypotheses: Hypotheses = [
        (penalty.order < CONSTANT, "λ does not vanish"),
        (penalty.exponent > -1, "nλ does not grow"),
        (width.order <= CONSTANT, "the kernel widens"),
        (width.order == CONSTANT or penalty.exponent < d * width.exponent, "λ/σ^d does not vanish"),
    ]
    return _conclude(hypotheses, "universal kernel, λ/σ^d → 0, nλ → ∞")
