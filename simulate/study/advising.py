"""What to run next for each undecided curve. It takes the live cases, so a report keeps it in its notes."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from simulate.analysis.reading import Need
from simulate.analysis.rule import Verdict
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.distributions.moving import Held
from simulate.store.collect import Collected
from simulate.store.manifest import Advice
from simulate.study.steps import steps_for

MAX_ADVISED = 50
"""With more undecided cases than this, finding each one's next step would take longer than the report."""


def advice_on(
    cases: Sequence[Case],
    verdicts: pd.DataFrame,
    collected: Collected,
    *,
    has_limits: bool,
    has_baseline: bool,
    as_overrides: bool,
) -> list[Advice]:
    """It is spelt `as_overrides` for the command line, or else for Python."""
    if not collected.complete:
        return []
    rows = verdicts[(verdicts["metric"] == "overall") & (verdicts["verdict"] == Verdict.INCONCLUSIVE)]
    rows = rows[rows["n_min"] < rows["n_max"]]
    chosen = set(rows["case"].unique()[:MAX_ADVISED])
    found = []
    for case in (_as_far_as_run(case) for case in cases if case.label in chosen):
        mine = rows[(rows["case"] == case.label) & (rows["needs"] != "")]
        needs = dict(zip(mine["schedule"], map(Need, mine["needs"]), strict=True))
        steps = steps_for(case, needs, collected, Limits(), has_limits)
        seconds = {step: step.expected(collected) for step in set(steps.values())}
        for schedule, step in steps.items():
            if as_overrides:
                words = step.as_overrides(is_only_case=len(cases) == 1, has_baseline=has_baseline)
            else:
                words = step.as_arguments()
            found.append(Advice(case.label, schedule, words, seconds[step]))
    return found


def _as_far_as_run(case: Case) -> Case:
    """Advice may never be taken, so a distribution that moves is not asked about the sizes in it."""
    if case.parts.scenario.fixed:
        return case
    return replace(case, parts=replace(case.parts, distribution=Held(case.parts.distribution, case.largest_n)))
