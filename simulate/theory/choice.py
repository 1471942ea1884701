"""The one rule for which instruments a curve gets, and why it gets no computed limit if it does not.

| instrument | for | gives |
|---|---|---|
| a fit to a cloud | a fixed t or a fixed ℓ1 ball | both ends |
| the same | a growing one | only the path at n = ∞ |
| the best score in the span | t → ∞ with t = o(n), an exact learner, and steps that minimise φ | both ends |
| the same | a rule that stops by the error | the upper end |
| far samples | every curve that has no sharp computed limit, and enough data for a verdict | both ends |
"""

import dataclasses
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from simulate.core.power_law import PowerLaw, as_law
from simulate.core.trust import acts_as, is_built_in, is_unchanged, vouches
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.measurement import Job
from simulate.design.standard import TrueRisk
from simulate.design.stopping import CrossValidation, Oracle, Validation
from simulate.design.sweep import MIN_REPLICATES, MIN_SIZES, MIN_SPAN, Growth, Schedule
from simulate.distributions.base import is_one_law, training_law
from simulate.distributions.moving import covers
from simulate.learners.base import known_facts
from simulate.methods import Boost
from simulate.methods.adapter import FromFunction
from simulate.methods.l1 import L1Method
from simulate.outside.recipe import Recipe
from simulate.risk import Metric, Ranking
from simulate.theory.approximation import of_ball
from simulate.theory.clouds import CloudFits, depends_on_n, for_fixed_capacity, for_growing_capacity
from simulate.theory.coverage import is_dense, minimises_over_span
from simulate.theory.far import RATIO, Allowance, FarSamples
from simulate.theory.span import BestScore, can_solve

MAX_EFFORT = 4
SHARP = 1000
"""A cloud with this many points for each round and dimension needs no far samples beside it."""


class NoLimit(StrEnum):
    """Why a curve has no computed limit."""

    OWN_FIT = "its class replaces fit, which may not heed the masses of weighted points"
    BLACK_BOX = "the method cannot be fitted to P itself"
    INFINITE_CLASS = "the base class is not known to have finite VC dimension"
    MANY_ROUNDS = "t is not o(n)"
    CHOSEN_ROUNDS = "its stopping rule is not known to minimise the φ-risk"
    NOT_A_MINIMISER = "its learner or its steps are not known to minimise the φ-risk over the span"
    LARGE_SPAN = "the span of the base class is too large to solve over"
    MOVING_LAW = "its law depends on n"
    OWN_SAMPLE = "its distribution replaces sample, which may draw from another law"
    UNSEEN = "the test law may have mass where the training law has none"
    NO_CURVE = "the true risk is not measured at several n"
    TOO_DEAR = "even the smallest cloud is too dear; raise sweep.effort"


class Capacity(Enum):
    """How the capacity of a curve's models depends on n, as far as its parts say."""

    FIXED = "it does not"
    FIXED_PARAMETERS = "no parameter does, but a model may still grow with its sample"
    UNKNOWN = "its code may look at n"
    GROWING = "it grows"


class SpanRole(Enum):
    """What the best score in the span says of a curve's limit."""

    BOTH_ENDS = "it is the limit"
    UPPER_END = "the limit is no worse"
    HINT = "nothing is proved, but a floor of the span is likely to be the curve's too"


@dataclass(frozen=True, eq=False)
class Instruments:
    """What is computed at n = ∞ for one curve. A span that `is_dense` needs a job only for further metrics."""

    capacity: Capacity
    no_limit: NoLimit | None
    clouds: CloudFits | None = None
    span: BestScore | None = None
    role: SpanRole | None = None
    is_dense: bool = False

    @property
    def jobs(self) -> list[Job]:
        jobs: list[Job] = [self.clouds.fine, self.clouds.coarse] if self.clouds else []
        return [*jobs, self.span] if self.span else jobs

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """What `analysis.limit` needs to read the rows of those jobs, as an outline stores it."""
        settings = {"clouds": self.clouds.settings} if self.clouds else {}
        if self.role:
            settings["span"] = {"role": self.role.name, "is_dense": self.is_dense, "has_rows": bool(self.span)}
        return settings


def _has_laws(value: Any) -> bool:
    """Whether any parameter, however deep, is a law in n."""
    if isinstance(value, PowerLaw):
        return any(value.order)
    if isinstance(value, Recipe):
        return _has_laws([*value.parameters.values(), *value.arguments])
    if isinstance(value, list | tuple):
        return any(map(_has_laws, value))
    is_ours = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return is_ours and any(_has_laws(getattr(value, field.name)) for field in dataclasses.fields(value))


def _capacity(case: Case, schedule: Schedule) -> Capacity:
    method = case.parts.method
    is_function_of_n = isinstance(method, FromFunction) and method.takes_n
    if case.parts.distribution.depends_on_n:  # the curve may then fall as slowly as that of a growing model
        return Capacity.GROWING
    grows = getattr(method, "capacity_grows", False) or is_function_of_n
    if schedule.kind in (Growth.POWER, Growth.CHOSEN) or grows or _has_laws([method, case.parts.learner]):
        return Capacity.GROWING
    if isinstance(method, FromFunction) or not is_built_in(type(method)):
        return Capacity.UNKNOWN
    is_finite = known_facts(case.parts.fitting[0], case.parts.distribution.d).finite_vc
    return Capacity.FIXED if method.on_population() and is_finite else Capacity.FIXED_PARAMETERS


def _obstacle(case: Case, schedule: Schedule) -> NoLimit | None:
    """What rules out any fit to P itself."""
    method, learner = case.parts.method, case.parts.fitting[0]
    if len(case.curve(schedule)) < 2 or not any(measurement.table == "results" for measurement in case.measurements):
        return NoLimit.NO_CURVE
    if case.parts.distribution.depends_on_n:
        return NoLimit.MOVING_LAW
    if not training_law(case.parts.distribution, 1).samples_by_eta:
        return NoLimit.OWN_SAMPLE
    if method.on_population() is None:
        return NoLimit.BLACK_BOX
    if not vouches(method, "on_population", "fit"):
        return NoLimit.OWN_FIT
    if not known_facts(learner, case.parts.distribution.d).finite_vc:
        return NoLimit.INFINITE_CLASS
    if schedule.alpha is not None and schedule.alpha <= 0:
        return NoLimit.MANY_ROUNDS
    return None


def _grows(case: Case, schedule: Schedule) -> bool:
    method = case.parts.method
    return schedule.kind in (Growth.POWER, Growth.CHOSEN) or (isinstance(method, L1Method) and method.capacity_grows)


def _clouds(case: Case, schedules: list[Schedule]) -> dict[Schedule, CloudFits]:
    method = case.parts.method.on_population()
    found: dict[Schedule, CloudFits] = {}
    if method is None or not schedules:
        return found
    if isinstance(method, L1Method) and method.capacity_grows:  # its ball fills the span, where boosting goes too
        return for_growing_capacity(case, Boost(), schedules)
    growing = [schedule for schedule in schedules if schedule.kind is Growth.POWER]
    for schedule in schedules:
        if schedule not in growing:
            found |= for_fixed_capacity(case, method, schedule)
        elif depends_on_n(case, method):
            found |= for_growing_capacity(case, method, [schedule])
    if growing and not depends_on_n(case, method):
        found |= for_growing_capacity(case, method, growing)
    return found


def _role(case: Case, schedule: Schedule) -> tuple[SpanRole, NoLimit | None]:
    """For a capacity that grows."""
    rule = schedule.rule
    if rule is None:
        is_minimiser = minimises_over_span(case.parts, (1 - (schedule.alpha or 0), 0))
        return (SpanRole.BOTH_ENDS, None) if is_minimiser else (SpanRole.HINT, NoLimit.NOT_A_MINIMISER)
    if not (isinstance(rule, Validation | CrossValidation | Oracle) and is_unchanged(rule)):
        return SpanRole.HINT, NoLimit.CHOSEN_ROUNDS
    if not minimises_over_span(case.parts, as_law(rule.max_rounds).order):
        return SpanRole.HINT, NoLimit.NOT_A_MINIMISER
    if isinstance(rule, Oracle) or rule.criterion == "error":  # the error on another law bounds nothing
        return SpanRole.UPPER_END if is_one_law(case.parts.distribution) else SpanRole.HINT, NoLimit.CHOSEN_ROUNDS
    return SpanRole.BOTH_ENDS, None


@lru_cache(maxsize=4096)
def instruments(case: Case) -> dict[Schedule, Instruments]:
    obstacles = {schedule: _obstacle(case, schedule) for schedule in case.schedules}
    possible = [schedule for schedule, obstacle in obstacles.items() if obstacle is None]
    clouds = _clouds(case, [schedule for schedule in possible if schedule.rule is None])
    dense = bool(possible and is_one_law(case.parts.distribution) and is_dense(case.parts))
    span = best_score(case) if possible else None
    found = {}
    for schedule, obstacle in obstacles.items():
        plain = Instruments(_capacity(case, schedule), obstacle, clouds.get(schedule))
        if obstacle:
            found[schedule] = plain
        elif not _grows(case, schedule):
            found[schedule] = plain if plain.clouds else replace(plain, no_limit=NoLimit.TOO_DEAR)
        elif not (dense or span):
            found[schedule] = replace(plain, no_limit=_span_obstacle(case))
        else:
            role, why = _role(case, schedule)
            is_zero = dense and role is not SpanRole.HINT  # an upper end of zero is the limit
            needed = None if dense and not (_pointwise(case) and role is SpanRole.BOTH_ENDS) else span
            found[schedule] = replace(plain, no_limit=None if is_zero else why, span=needed, role=role, is_dense=dense)
    return found


def _span_obstacle(case: Case) -> NoLimit | None:
    train, test = case.parts.distribution.laws_at(1, np.random.default_rng(0))
    learner, loss = case.parts.fitting
    if not (loss.is_convex and loss.is_differentiable):
        return NoLimit.NOT_A_MINIMISER
    if not covers(train, test):
        return NoLimit.UNSEEN
    return None if is_dense(case.parts) or can_solve(train, learner) else NoLimit.LARGE_SPAN


@lru_cache(maxsize=4096)
def best_score(case: Case) -> BestScore | None:
    if _span_obstacle(case):
        return None
    P, dense = case.parts.distribution, bool(is_dense(case.parts))
    effort = 0 if dense or training_law(P, 1).support is not None else case.sweep.effort
    return BestScore(P, *case.parts.fitting, _pointwise(case), dense, effort)


def _pointwise(case: Case) -> tuple[Metric, ...]:
    return tuple(metric for metric in case.metrics if not isinstance(metric, Ranking))


def _is_sharp(case: Case, used: Instruments) -> bool:
    """Whether the computed limit should leave nothing for far samples to add. A shard must know it beforehand."""
    is_exact = not case.parts.distribution.depends_on_n and training_law(case.parts.distribution, 1).support is not None
    if used.role is SpanRole.BOTH_ENDS:
        return not case.sweep.effort and _pointwise(case) == case.metrics
    if case.metrics or case.sweep.effort:
        return False
    if used.role is SpanRole.UPPER_END:
        return used.is_dense
    if used.clouds is None or used.clouds.earlier is not None:
        return False
    fine = used.clouds.fine
    is_fine = fine.size >= SHARP * max(used.clouds.last.t, 8) * case.parts.distribution.d
    return is_fine or (is_exact and fine.cloud().is_exact)


def far_jobs(case: Case, guards: Limits) -> list[FarSamples]:
    risk = next((m for m in case.measurements if m.table == "results"), None)
    if not isinstance(risk, TrueRisk) or not acts_as(risk, TrueRisk):
        return []
    sizes = {schedule: [point.n for point in case.curve(schedule)] for schedule in case.schedules}
    sizes = {schedule: own for schedule, own in sizes.items() if own}

    def job(schedule: Schedule, first: int, effort: int | None, curves: int = 1) -> FarSamples:
        return FarSamples(case.parts, schedule, risk, case.seed, first, effort, Allowance(case.sweep, guards, curves))

    if case.sweep.far_n is not None:
        return [job(s, n, None) for s, own in sizes.items() for n in sorted(set(case.sweep.far_n)) if n > own[-1]]
    if case.sweep.replicates < MIN_REPLICATES:
        return []
    judged = [s for s, own in sizes.items() if len(own) >= MIN_SIZES and own[-1] >= MIN_SPAN * own[0]]
    open_ = [schedule for schedule in judged if not _is_sharp(case, instruments(case)[schedule])]
    ladders = [job(schedule, RATIO * sizes[schedule][-1], case.sweep.effort, len(open_)) for schedule in open_]
    return [ladder for ladder in ladders if not ladder.obstacle(ladder.first)]


def limit_jobs(case: Case, guards: Limits, *, approximation: bool = False) -> list[Job]:
    """Those of all the case's curves, each once. `approximation` adds the least φ-risk of its class."""
    used = instruments(case).values()
    jobs = [job for own in used for job in own.jobs]
    if approximation and is_one_law(case.parts.distribution) and any(own.clouds for own in used):
        span = best_score(case)
        jobs += [span, *of_ball(case)] if span and not span.is_dense else of_ball(case)
    return [*{id(job): job for job in jobs}.values(), *far_jobs(case, guards)]
