"""What a study computes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from simulate.core.errors import InputError
from simulate.core.trust import guarantor
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.keys import Keys
from simulate.design.likeness import likeness
from simulate.design.measurement import Job, Measurement
from simulate.design.plan import Plan
from simulate.store.outline import Entry
from simulate.study.describing import entries_of, facts_of
from simulate.study.idle import require_a_use_for_rules
from simulate.theory.instruments import limit_jobs, table_names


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
        _require_free_tables(self.jobs)
        for case in self.cases:
            _require_free_tables([*case.jobs, *case.measurements])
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


def _require_free_tables(sources: Sequence[Job | Measurement]) -> None:
    """Verdicts are read from these tables, so a user's rows must not land in one."""
    ours = {"likeness", "yardsticks", "stored", *table_names()}
    for source in sources:
        taken = ours | {"results", "curves"} if isinstance(source, Job) else ours
        if source.table in taken and guarantor(type(source)) in (Job, Measurement):
            raise InputError(f"{type(source).__name__}.table: {source.table} is a table of ours. Choose another name")
