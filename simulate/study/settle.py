"""Growing a study until its verdicts are decided."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from simulate.analysis.judging import judge_study
from simulate.analysis.reading import Need
from simulate.core.numerals import duration
from simulate.core.words import MinorNotice, counted, listed
from simulate.design.case import Case
from simulate.design.plan import Plan
from simulate.store.collect import Collected, collect
from simulate.store.disk import Store
from simulate.store.folder import Folder
from simulate.store.manifest import Manifest
from simulate.study.describing import described
from simulate.study.options import AnalysisOptions, Settle
from simulate.study.planning import with_cases
from simulate.study.steps import Step, next_step
from simulate.sweep.executors import Order, Receipt
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")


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


def settle_by_running(
    plan: Plan,
    analysis: AnalysisOptions,
    folder: Folder,
    describe: Callable[[Plan], Manifest],
    order: Order,
    carry_out: Callable[[Order], Receipt],
    receipt: Receipt,
) -> tuple[Plan, Receipt]:
    """Go on from an order that has been carried out. Return the grown plan, and the receipt with the steps added."""
    counts = [receipt.computed]

    def take_step(whole: Plan, step: Plan) -> None:
        own = replace(order, plan=step, runner=Runner(folder.store, step.sources), verify=False, quiet=True)
        if own.missing():
            folder.add(describe(whole))
            counts.append(carry_out(own).computed)

    plan, closing = grow(plan, analysis.settle, folder.store, take_step)
    return plan, Receipt(sum(counts), receipt.ended, [*receipt.notices, *closing])


def grow(
    plan: Plan, settle: Settle, store: Store, compute: Callable[[Plan, Plan], None] | None
) -> tuple[Plan, list[str]]:
    """The grown plan, and what to say of it.

    `compute` gets the whole plan with each step, and the plan of that step. Without it, the steps are followed as
    far as they are stored.
    """
    if not settle.minutes:
        return plan, []
    budget = 60 * settle.minutes
    collected = _stored(plan, store)
    states = _looked(plan, settle, collected)
    first = dict(states)
    times = dict(collected.times)  # by key, so that a limit which a larger one has replaced still counts
    start = sum(times.values())
    spent = 0.0
    while steps := _round(states, budget - spent):
        grown = with_cases(plan, [replace(step.after, looks=step.after.looks + 1) for step in steps])
        if compute:
            for step in steps:
                log.info("Settling %s: %s", step.after.label, step.summary)
            whole = {label: state.case for label, state in states.items()} | {c.label: c for c in grown.cases}
            compute(with_cases(plan, list(whole.values())), grown)
        collected = _stored(grown, store)
        if collected.missing:
            break
        states |= _looked(grown, settle, collected)
        times |= collected.times
        spent = sum(times.values()) - start
    cases = [states[case.label].case for case in plan.cases]
    is_grown = any(states[label] is not first[label] for label in first)
    return with_cases(plan, cases) if is_grown else plan, _account(
        first, states, spent, settle, is_cut_short=bool(steps)
    )


def _stored(plan: Plan, store: Store) -> Collected:
    return collect(described(plan), store.read(plan.requested))


def _looked(plan: Plan, settle: Settle, collected: Collected) -> dict[str, _State]:
    verdicts = judge_study(described(plan), collected).verdicts
    overall = verdicts[verdicts["metric"] == "overall"]
    states = {}
    for case in plan.cases:
        needs = settle.needs(overall[overall["case"] == case.label])
        step = next_step(case, needs, collected, plan.limits, bool(plan.references))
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
        return [MinorNotice("There was nothing to settle.")]
    lines = []
    if steps:
        lines.append(f"Settling took {counted(steps, 'step')} and {duration(spent)} of CPU time.")
    goal = f"decided with a limit under {settle.below:g}" if settle.below else "decided"
    if settle.rate:
        sharp = f"given a rate within ±{settle.rate:g}"
        goal = f"{goal}, and {sharp}" if settle.below else sharp
    if unaffordable := [label for label, state in last.items() if state.step]:
        cost = duration(min(last[label].expected for label in unaffordable))
        ended = "The stored steps end" if is_cut_short else "The budget ended"
        lines.append(f"{ended} before {listed(unaffordable)} could be {goal}. One more step would take about {cost}.")
    if stuck := [label for label, state in last.items() if state.needs and not state.step]:
        lines.append(f"{listed(stuck)} cannot be {goal} by any further step: see the reason beside the verdict.")
    return lines
