"""Growing a study until its verdicts are decided."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from simulate.analysis.judging import judge_study
from simulate.analysis.reading import Need
from simulate.analysis.rule import Verdict
from simulate.core.errors import require
from simulate.core.numerals import duration
from simulate.core.words import Aside, counted, listed
from simulate.design.case import Case
from simulate.design.plan import Plan
from simulate.store.collect import Collected, collect
from simulate.store.disk import Store
from simulate.study.design import Design
from simulate.study.steps import Step, next_step

log = logging.getLogger("simulate")


@dataclass(frozen=True)
class Settle:
    """How far to grow a study.

    Parameters
    ----------
    minutes : the CPU time that may be added, over all cases and all runs in one folder.
    below : a `converging` verdict is final only once the limit is shown to be under this.
    rate : add replicates until each rate's interval is within ± this. Without `minutes`, it may take ten.
    """

    minutes: float | None = None
    below: float | None = None
    rate: float | None = None

    def __post_init__(self) -> None:
        require(self.rate is None or 0 < self.rate < math.inf, "rate", "a positive number, such as 0.05", self.rate)
        if self.rate and self.minutes is None:
            object.__setattr__(self, "minutes", 10.0)
        valid = self.minutes is None or (isinstance(self.minutes, int | float) and 0 <= self.minutes < math.inf)
        require(valid, "minutes", "a number of minutes", self.minutes)
        require(self.below is None or 0 < self.below < 1, "below", "an excess risk between 0 and 1", self.below)
        require(self.below is None or self.minutes, "minutes", "given together with below", self.minutes)

    def needs(self, overall: pd.DataFrame) -> dict[str, Need]:
        """What each schedule that is not final needs, from one case's overall verdicts."""
        found = {}
        rows: list[Any] = list(overall.itertuples())
        for row in rows:
            is_rough = self.rate and row.verdict != Verdict.PLATEAU and row.rate_high - row.rate > self.rate
            if is_rough:
                found[row.schedule] = Need.RATE
            elif self.rate and self.below is None and row.needs not in (Need.MINIMUM, Need.REPAIR):
                continue  # larger sizes would change which rate is meant
            elif row.verdict == Verdict.INCONCLUSIVE:
                found[row.schedule] = Need(row.needs)
            elif row.verdict == Verdict.CONVERGING and self.below and not row.floor_high < self.below:
                found[row.schedule] = Need.LIMIT if row.basis == "limit" else Need.SIZES
        return found


@dataclass(frozen=True, eq=False)
class _State:
    """A case as it stands: what it still needs, and its next step."""

    case: Case
    needs: Mapping[str, Need]
    step: Step | None
    expected: float

    @property
    def static(self) -> float:
        """The step's static cost, which orders the steps."""
        return self.step.seconds if self.step else 0.0


def grow(
    design: Design, settle: Settle, store: Store, compute: Callable[[Design, Plan], None] | None
) -> tuple[Design, list[str]]:
    """The grown design, and what to say of it.

    `compute` gets the whole design with each step, and the plan of that step. Without it, the steps are followed as
    far as they are stored.
    """
    if not settle.minutes:
        return design, []
    budget = 60 * settle.minutes
    collected = _stored(design, store)
    states = _looked(design, settle, collected)
    first = dict(states)
    times = dict(collected.times)  # by key, so that a limit which a larger one has replaced still counts
    start = sum(times.values())
    spent = 0.0
    while steps := _round(states, budget - spent):
        grown = design.with_cases([replace(step.after, looks=step.after.looks + 1) for step in steps])
        if compute:
            for step in steps:
                log.info("Settling %s: %s", step.after.label, step.summary)
            whole = {label: state.case for label, state in states.items()} | {c.label: c for c in grown.cases}
            compute(design.with_cases(list(whole.values())), grown.plan)
        collected = _stored(grown, store)
        if collected.missing:
            break
        states |= _looked(grown, settle, collected)
        times |= collected.times
        spent = sum(times.values()) - start
    cases = [states[case.label].case for case in design.cases]
    return design.with_cases(cases), _account(first, states, spent, settle, is_cut_short=bool(steps))


def _stored(design: Design, store: Store) -> Collected:
    return collect(design.described, store.read(design.plan.keys))


def _looked(design: Design, settle: Settle, collected: Collected) -> dict[str, _State]:
    verdicts = judge_study(design.described, collected).verdicts
    overall = verdicts[verdicts["metric"] == "overall"]
    states = {}
    for case in design.cases:
        needs = settle.needs(overall[overall["case"] == case.label])
        step = next_step(case, needs, collected, design.guards, bool(design.references))
        states[case.label] = _State(case, needs, step, step.expected(collected) if step else 0.0)
    return states


def _round(states: Mapping[str, _State], left: float) -> list[Step]:
    """The cheapest step and those of about its cost, as far as the time that is left should cover them."""
    waiting = sorted((state for state in states.values() if state.step), key=lambda state: state.static)
    steps: list[Step] = []
    for state in waiting:
        if state.step is None or (steps and state.static > max(2 * waiting[0].static, 1.0)):
            break
        if state.expected <= left:
            steps.append(state.step)
            left -= state.expected
    return steps


def _account(
    first: Mapping[str, _State], last: Mapping[str, _State], spent: float, settle: Settle, *, is_cut_short: bool
) -> list[str]:
    steps = sum(last[label].case.looks - state.case.looks for label, state in first.items())
    if not any(state.needs for state in first.values()):
        return [Aside("There was nothing to settle.")]
    lines = []
    if steps:
        lines.append(f"Settling took {counted(steps, 'step')} and {duration(spent)} of CPU time.")
    goal = f"decided with a limit under {settle.below:g}" if settle.below else "decided"
    if settle.rate:
        sharp = f"given a rate within ±{settle.rate:g}"
        goal = f"{goal}, and {sharp}" if settle.below else sharp
    if dear := [label for label, state in last.items() if state.step]:
        cost = duration(min(last[label].expected for label in dear))
        ended = "The stored steps end" if is_cut_short else "The budget ended"
        lines.append(f"{ended} before {listed(dear)} could be {goal}. One more step would take about {cost}.")
    if stuck := [label for label, state in last.items() if state.needs and not state.step]:
        lines.append(f"{listed(stuck)} cannot be {goal} by any further step: see the reason beside the verdict.")
    return lines
