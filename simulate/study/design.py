"""What a study computes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.likeness import likeness
from simulate.design.measurement import Job
from simulate.store.keys import Keys
from simulate.store.outline import Entry
from simulate.store.plan import Plan
from simulate.study.describing import entries_of, facts_of
from simulate.study.idle import require_a_use_for_rules
from simulate.theory.instruments import limit_jobs


@dataclass(frozen=True, eq=False)
class Design:
    """The cases, and the `jobs` that belong to none of them and take `seed`."""

    cases: Sequence[Case]
    jobs: Sequence[Job]
    seed: int
    references: bool | Literal["limits"]
    guards: Limits
    keys: Keys = field(default_factory=Keys)

    def with_cases(self, cases: Sequence[Case]) -> "Design":
        return replace(self, cases=list(cases))

    @cached_property
    def plan(self) -> Plan:
        require_a_use_for_rules(self.cases)
        plan = Plan.of(self.cases, self.guards, self.keys)
        jobs: list[tuple[Job, Case | None]] = [(job, None) for job in self.jobs]
        jobs += [(job, case) for case in self.cases for job in self._jobs_of(case)]
        plan = plan.with_jobs(jobs, self.seed)
        self.guards.enforce("max_tasks", plan.size, "the number of tasks", "sweep.replicates")
        return plan

    @cached_property
    def described(self) -> list[Entry]:
        """The entries of its outline."""
        facts = {case.label: facts_of(case, self.keys, has_limits=bool(self.references)) for case in self.cases}
        return [replace(entry, facts=facts.get(entry.label)) for entry in entries_of(self.cases, self.plan)]

    def _jobs_of(self, case: Case) -> list[Job]:
        jobs = [*case.jobs, *likeness(case)]
        if self.references:
            jobs += limit_jobs(case, self.guards, approximation=self.references is True)
        return jobs
