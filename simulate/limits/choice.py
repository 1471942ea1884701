"""The one rule for which curves get a computed limit, and why the others get none."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from simulate.core.trust import vouches
from simulate.design.case import Case
from simulate.design.measurement import Job
from simulate.design.sweep import Growth, Schedule
from simulate.learners import Columns
from simulate.learners.base import known_facts
from simulate.limits.clouds import CloudFits, depends_on_n, for_fixed_capacity, for_growing_capacity
from simulate.limits.grid import SPAN_ROUNDS, PopulationReference, of_ball
from simulate.methods import Boost
from simulate.methods.l1 import L1Method
from simulate.samples.weighted import grid_size

MAX_EFFORT = 4


class NoLimit(StrEnum):
    """Why a curve has no computed limit."""

    OWN_FIT = "its class replaces fit, which may not heed the masses of weighted points"
    BLACK_BOX = "the method cannot be fitted to P itself"
    INFINITE_CLASS = "the base class is not known to have finite VC dimension"
    MANY_ROUNDS = "t is not o(n)"
    CHOSEN_ROUNDS = "a stopping rule chooses t from the sample"
    NO_CURVE = "the true risk is not measured at several n"
    TOO_DEAR = "even the smallest cloud is too dear; raise sweep.effort"


@dataclass(frozen=True, eq=False)
class Instruments:
    """What is run for the limit of one curve."""

    clouds: CloudFits | None = None
    no_limit: NoLimit | None = None

    @property
    def jobs(self) -> list[Job]:
        return [self.clouds.fine, self.clouds.coarse] if self.clouds else []


def _obstacle(case: Case, schedule: Schedule) -> NoLimit | None:
    method, learner = case.parts.method, case.parts.fitting[0]
    if len(case.curve(schedule)) < 2 or not any(measurement.table == "results" for measurement in case.measurements):
        return NoLimit.NO_CURVE
    if method.on_population() is None:
        return NoLimit.BLACK_BOX
    if not vouches(method, "on_population", "fit"):
        return NoLimit.OWN_FIT
    if not known_facts(learner, case.parts.distribution.d).finite_vc:
        return NoLimit.INFINITE_CLASS
    if schedule.kind is Growth.CHOSEN:
        return NoLimit.CHOSEN_ROUNDS
    if schedule.alpha is not None and schedule.alpha <= 0:
        return NoLimit.MANY_ROUNDS
    return None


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


@lru_cache(maxsize=4096)
def instruments(case: Case) -> dict[Schedule, Instruments]:
    obstacles = {schedule: _obstacle(case, schedule) for schedule in case.schedules}
    clouds = _clouds(case, [schedule for schedule, obstacle in obstacles.items() if obstacle is None])
    return {
        schedule: Instruments(clouds[schedule]) if schedule in clouds else Instruments(None, why or NoLimit.TOO_DEAR)
        for schedule, why in obstacles.items()
    }


def limit_jobs(case: Case) -> list[Job]:
    """Those of all the case's curves, each once."""
    return list({id(job): job for found in instruments(case).values() for job in found.jobs}.values())


def approximation_jobs(case: Case) -> list[Job]:
    """For a base class that is not dense, and a case that has a limit."""
    P, (learner, loss) = case.parts.distribution, case.parts.fitting
    facts = known_facts(learner, P.d)
    has_floor = isinstance(learner, Columns) or (facts.additive and facts.binary and not P.is_additive)
    job = PopulationReference(P, Boost(), learner, loss, SPAN_ROUNDS, span=True)
    spans = [job] if has_floor and grid_size(P) and job.seconds() <= 30 else []
    return [*of_ball(case), *spans] if limit_jobs(case) else []
