"""From a study's cases to its plan. Every way in passes through here, and so through the checks of `design.guards`."""

from collections.abc import Sequence
from typing import Literal

from simulate.adapters import reads
from simulate.core.errors import InputError
from simulate.core.trust import guarantor
from simulate.design.case import Case
from simulate.design.guards import Limits, check_case
from simulate.design.keys import Keys
from simulate.design.likeness import likeness
from simulate.design.measurement import Job, Measurement
from simulate.design.plan import Plan
from simulate.design.work import Request
from simulate.study.idle import require_a_use_for_rules
from simulate.theory.limit_methods import limit_jobs, table_names


def plan_of(
    cases: Sequence[Case],
    jobs: Sequence[Job] = (),
    references: bool | Literal["limits"] = False,
    limits: Limits | None = None,
    keys: Keys | None = None,
) -> Plan:
    """Check the cases, and request their rows. The `jobs` belong to no case, and take the seed of the first."""
    limits, keys = limits or Limits(), keys or Keys()
    require_a_use_for_rules(cases)
    requests: list[Request] = []
    for case in cases:
        with reads.watch(is_needed=keys.is_outside(case)):  # which looks at the code before the check runs any
            check_case(case, limits)
        requests += keys.fits(case)
    requests += [keys.job(job, None, cases[0].seed) for job in jobs]
    _require_free_tables(jobs)
    for case in cases:
        own = [*case.jobs, *likeness(case)]
        if references:
            own += limit_jobs(case, limits, approximation=references is True)
        requests += [keys.job(job, case, case.seed) for job in own]
        _require_free_tables([*case.jobs, *case.measurements])
    pilots = list(filter(None, map(keys.pilots, cases)))
    plan = Plan(requests, keys, pilots, list(cases), jobs, references, limits)
    limits.enforce("max_tasks", plan.size, "the number of tasks", "sweep.replicates")
    return plan


def with_cases(plan: Plan, cases: Sequence[Case]) -> Plan:
    """The plan of other cases, with the same settings and keys."""
    return plan_of(cases, plan.jobs, plan.references, plan.limits, plan.keys)


def _require_free_tables(sources: Sequence[Job | Measurement]) -> None:
    """Verdicts are read from these tables, so a user's rows must not land in one."""
    ours = {"likeness", "yardsticks", "stored", *table_names()}
    for source in sources:
        taken = ours | {"results", "curves"} if isinstance(source, Job) else ours
        if source.table in taken and guarantor(type(source)) in (Job, Measurement):
            raise InputError(f"{type(source).__name__}.table: {source.table} is a table of ours. Choose another name")
