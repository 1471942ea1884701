"""Whether a consistency theorem covers a case, or which of its hypotheses fails. The limit methods
ask the same hypotheses, but a claim becomes a verdict only once samples bear it out.

docs/theory.md lists each claim with its source or its proof.
"""

from dataclasses import dataclass, replace
from enum import StrEnum

from simulate.core.power_law import as_power_law
from simulate.core.trust import acts_as, is_unchanged, vouches
from simulate.design.sweep import Growth, Schedule
from simulate.distributions import PureNoise, Stripes
from simulate.learners.base import known_facts
from simulate.losses import Exponential, Logistic, Loss, Quadratic, TruncatedQuadratic
from simulate.methods import (
    Boost,
    BoundedStep,
    GradientDescent,
    Knn,
    L1Constrained,
    L1Penalized,
    MarginalBoost,
    NeuralNet,
    RandomForest,
)
from simulate.methods.kernel import KernelMethod
from simulate.methods.l1 import L1Method
from simulate.methods.one_vs_rest import OneVsRest
from simulate.methods.samme import Samme
from simulate.samples.parts import Parts

Powers = tuple[float, float]
"""The powers of n and of ln n."""
CONSTANT = (0, 0)
Conditions = list[tuple[bool | None, str]]
"""Each hypothesis: whether it holds, and what to say if it does not."""


class Claim(StrEnum):
    CONSISTENT = "consistent"
    NOT_CONSISTENT = "not consistent"
    NOT_COVERED = "not covered"
    NO_THEOREM = "no theorem"


@dataclass(frozen=True)
class Coverage:
    """`words` are the source of a claim, or the hypotheses that fail. `is_checked`: we read the source, or prove it."""

    claim: Claim
    words: str
    is_checked: bool = True

    def __str__(self) -> str:
        form = {Claim.CONSISTENT: "{} ({})", Claim.NO_THEOREM: "{} {}"}.get(self.claim, "{}: {}")
        stated = form.format(self.claim, self.words)
        return stated if self.is_checked else f"{stated}, source unchecked"


def coverage(parts: Parts, schedule: Schedule) -> Coverage:
    method = parts.method
    if parts.scenario.fixed is None:
        return Coverage(Claim.NO_THEOREM, "is on record for a distribution that depends on n")
    if parts.scenario.one_distribution is None:
        return Coverage(Claim.NO_THEOREM, "is on record where the training and test distributions may differ")
    if is_unchanged(method):
        parts = replace(parts, distribution=parts.scenario.one_distribution)
        if isinstance(method, Boost):
            return _boosting(parts, method, schedule)
        if isinstance(method, L1Method):
            return _regularised(parts, method)
        if isinstance(method, KernelMethod):
            return _kernel(parts, method)
        if isinstance(method, Knn):
            return _neighbours(parts, method)
        if isinstance(method, RandomForest):
            return _forest(parts, method)
        if isinstance(method, NeuralNet):
            return Coverage(Claim.NOT_COVERED, "the theory is for a global minimum, and L-BFGS finds a local one")
    return Coverage(Claim.NO_THEOREM, "is on record for this method")


def is_dense(parts: Parts) -> bool | None:
    """Whether the span of F reaches R_φ* for the training distribution and the loss; None if unknown."""
    if parts.scenario.fixed is None:
        return None
    P, (learner, loss) = parts.scenario.fixed.train, parts.fitting
    facts = known_facts(learner, P.d)
    if facts.universal or not P.labelling.is_binary:
        return facts.universal or None
    if _is(loss, Exponential, Logistic):  # the optimal score is half the log-odds
        is_additive = P.is_additive if vouches(P, "is_additive") else None
    else:
        is_additive = (isinstance(P, Stripes | PureNoise) and is_unchanged(P)) or None
    if facts.additive:
        return is_additive
    return (facts.has_stumps and is_additive) or None


def minimises_over_span(parts: Parts, rounds: Powers) -> bool:
    """Whether the method tends to the least φ-risk in the span of F, if it may take rounds of this order."""
    method = parts.at_infinity
    distributions = parts.scenario.fixed
    if not (distributions and known_facts(parts.fitting[0], distributions.train.d).exact and is_unchanged(method)):
        return False
    if isinstance(method, OneVsRest):
        method = method.method.for_two_classes if is_unchanged(method.method) else None
    if isinstance(method, Samme):
        return _times(rounds, as_power_law(method.shrinkage).order) > CONSTANT
    if isinstance(method, Boost):
        reach = _times(rounds, as_power_law(method.shrinkage).order, _step(method))
        return method.descends and reach > CONSTANT
    return isinstance(method, L1Method) and all(holds for holds, _ in _fading(method))


def heads_for_span(parts: Parts, rounds: Powers) -> bool:
    """Whether it is gradient descent, with steps whose sum grows without bound."""
    method = parts.at_infinity
    if isinstance(method, OneVsRest):
        method = method.method
    return isinstance(method, GradientDescent) and _times(rounds, as_power_law(method.step).order) > CONSTANT


def _is(loss: Loss | None, *kinds: type) -> bool:
    return any(acts_as(loss, kind) for kind in kinds)


def _times(*orders: Powers) -> Powers:
    """The order of a product, without the rounding that would tip a borderline case."""
    return round(sum(order[0] for order in orders), 12), round(sum(order[1] for order in orders), 12)


def _growth(schedule: Schedule) -> Powers:
    if schedule.alpha is None:
        return CONSTANT
    return 1 - schedule.alpha, 0.0


def _step(method: Boost) -> Powers:
    if not isinstance(method, BoundedStep):
        return CONSTANT
    return min(as_power_law(method.max_step).order, CONSTANT)


def _conclude(hypotheses: Conditions, source: str, *, is_checked: bool = True) -> Coverage:
    failed = [text for holds, text in hypotheses if not holds]
    if failed:
        return Coverage(Claim.NOT_COVERED, "; ".join(failed))
    return Coverage(Claim.CONSISTENT, source, is_checked)


def _base_class(parts: Parts) -> Conditions:
    facts = known_facts(parts.fitting[0], parts.distribution.d)
    return [
        _known(facts.finite_vc, "the VC dimension is infinite", "the VC dimension is unknown"),
        _known(
            is_dense(parts),
            "the base class is not dense for this distribution",
            "the base class is not known to be dense for this distribution",
        ),
        _known(
            facts.binary,
            "real-valued base functions are an open problem",
            "the base class is not known to be ±1-valued",
        ),
        (facts.exact, "the learner is greedy"),
    ]


def _known(holds: bool | None, if_false: str, if_unknown: str) -> tuple[bool | None, str]:
    return holds, if_unknown if holds is None else if_false


def _mild_loss(parts: Parts) -> Conditions:
    # The argument clips the score, which must not raise the loss by much.
    return [
        (_is(parts.loss, Exponential, Logistic, Quadratic, TruncatedQuadratic), "no proof is on record for this loss")
    ]


def _boosting(parts: Parts, method: Boost, schedule: Schedule) -> Coverage:
    if isinstance(method, MarginalBoost):
        return Coverage(Claim.NOT_COVERED, "AdaBoost* maximises the margin, and does not minimise the φ-risk")
    if method.departure:
        return Coverage(Claim.NO_THEOREM, f"is on record for {method.departure}")
    if schedule.rule and not schedule.rule.is_learning_rule:
        return Coverage(Claim.NOT_COVERED, "it chooses t with the true risk, so it is not a learning rule")
    if schedule.kind is Growth.CHOSEN:
        return Coverage(Claim.NO_THEOREM, "is on record for this stopping rule")
    growth = _growth(schedule)
    shrinkage = as_power_law(method.shrinkage)
    hypotheses = [*_base_class(parts), (growth > CONSTANT, "t does not grow")]
    if isinstance(method, BoundedStep):
        step = as_power_law(method.max_step).order
        hypotheses += [
            (shrinkage.order == CONSTANT, "the shrinkage vanishes"),
            (_times(growth, step) > CONSTANT, "t·ε does not grow"),
            (_times(growth, step, step) < CONSTANT, "t·ε² does not vanish"),
            (_times(growth, step) < (0.5, 0), "t·ε is not o(√n)"),
        ]
        return _conclude(hypotheses + _mild_loss(parts), "t·ε → ∞, t·ε² → 0, t·ε = o(√n), dense F")
    hypotheses += [
        (growth < (1, 0), "t grows as fast as n or faster"),
        (shrinkage == as_power_law(1.0), "with shrinkage the line search is not exact"),
    ]
    if _is(parts.loss, Logistic):
        hypotheses.append((False, "Telgarsky 2013 proves it for the round of least training error, not for the last"))
    else:
        hypotheses.append((_is(parts.loss, Exponential, Quadratic), "no proof is on record for this loss"))
    return _conclude(hypotheses, "Bartlett & Traskin 2007")


def _fading(method: L1Method) -> Conditions:
    """What takes an ℓ1 method to the least φ-risk in the span."""
    solver: Conditions = [
        (method.tolerance <= L1Method.tolerance, f"the solver stops at a tolerance of {method.tolerance:g}"),
        (method.max_iterations >= L1Method.max_iterations, "the solver's iterations are cut short"),
    ]
    if isinstance(method, L1Constrained):
        order = as_power_law(method.gamma).order
        return [*solver, (order > CONSTANT, "γ does not grow"), (order < (0.5, 0), "γ is not o(√n)")]
    assert isinstance(method, L1Penalized)
    order = as_power_law(method.penalty).order
    return [*solver, (order < CONSTANT, "λ does not vanish"), (order > (-0.5, 0), "λ√n does not grow")]


def _regularised(parts: Parts, method: L1Method) -> Coverage:
    if isinstance(method, L1Constrained):
        source = "γ → ∞, γ = o(√n), dense F"
    else:
        source = "λ → 0, λ√n → ∞, dense F"
    return _conclude(_base_class(parts) + _mild_loss(parts) + _fading(method), source)


def _kernel(parts: Parts, method: KernelMethod) -> Coverage:
    P = parts.distribution
    penalty = as_power_law(method.penalty).order
    width = method.width_power_law(P.d).order
    has_variance = P.has_variance if vouches(P, "has_variance") else None
    lacks = "has no" if has_variance is False else "may have no"
    hypotheses: Conditions = [
        (has_variance, f"the width follows the sample's spread, and X {lacks} variance"),
        (penalty < CONSTANT, "λ does not vanish"),
        (penalty > (-1, 0), "nλ does not grow"),
        (width <= CONSTANT, "the kernel widens"),
        (width == CONSTANT or _times(penalty, (-P.d * width[0], -P.d * width[1])) < CONSTANT, "λ/σ^d does not vanish"),
        (is_unchanged(parts.loss), "no proof is on record for this loss"),
    ]
    return _conclude(hypotheses, "universal kernel, λ/σ^d → 0, nλ → ∞", is_checked=False)


def _neighbours(parts: Parts, method: Knn) -> Coverage:
    P = parts.distribution
    distribution = as_power_law(method.k)
    if distribution.order == CONSTANT and distribution.ceil(1) == 1 and P.support is None:
        limit = P.nearest_neighbour_risk - P.bayes_risk
        if limit > 1e-9:
            words = f"the excess risk of 1-NN tends to {limit:.4g} (Cover & Hart 1967)"
            return Coverage(Claim.NOT_CONSISTENT, words, is_checked=False)
    hypotheses: Conditions = [
        (distribution.order > CONSTANT, "k does not grow"),
        (distribution.order < (1, 0), "k/n does not vanish"),
    ]
    return _conclude(hypotheses, "Stone 1977", is_checked=False)


def _forest(parts: Parts, method: RandomForest) -> Coverage:
    leaf = as_power_law(method.min_leaf).order
    hypotheses: Conditions = [
        (parts.distribution.d == 1, "with more than one feature, greedy cuts may never shrink a leaf"),
        (leaf > (0, 1), "the leaves do not outgrow ln n"),
        (leaf < (1, 0), "the leaves do not shrink"),
    ]
    return _conclude(hypotheses, "intervals of k points, k / ln n → ∞, k/n → 0", is_checked=False)
