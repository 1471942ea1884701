"""Settings that have no effect in a study. Each is refused, or named in a notice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from simulate.core.errors import InputError
from simulate.core.words import Aside, listed
from simulate.design.case import Case
from simulate.design.standard import TrueRisk
from simulate.design.sweep import FarSizes


def require_a_use_for_rules(cases: Sequence[Case]) -> None:
    """A model that ran to its own end would pass for one that a rule has stopped."""
    if any(case.sweep.stop for case in cases) and not any(case.parts.method.has_rounds for case in cases):
        raise InputError(
            "stop: no method of this study has rounds, so no rule can stop it. Leave stop out, or use a booster such "
            "as AdaBoost()"
        )


def idle_settings(cases: Sequence[Case], *, has_limits: bool) -> Iterator[str]:
    owners = defaultdict(list)
    for case in cases:
        for sentence in _of_case(case, has_limits):
            owners[sentence].append(case.label)
    for sentence, labels in owners.items():
        yield sentence if len(labels) == len(cases) else type(sentence)(f"{listed(labels)}: {sentence}")
    curves = {(case.label, schedule.label) for case in cases for schedule in case.schedules}
    named = {(own.case, own.schedule) for case in cases for own in case.sweep.far_n or () if isinstance(own, FarSizes)}
    if strangers := sorted(named - curves):
        yield f"far_n names {listed([', '.join(curve) for curve in strangers])}, which this study does not have."


def _of_case(case: Case, has_limits: bool) -> Iterator[str]:
    sweep = case.sweep
    unused = [schedule.label for schedule in sweep.schedules if schedule.alpha != 0.5]  # which is the default
    if unused and not case.parts.method.has_rounds:
        kind = str if sweep.stop else Aside  # the table names the method's own schedule
        yield kind(f"The method has no rounds, so it is fitted without the schedules {listed(unused)}.")
    if not has_limits:
        for name in ("far_n", "effort"):
            if getattr(sweep, name):
                yield f"{name} has no effect, since references=false leaves out far samples and limits."
        return
    if sweep.far_n and not any(isinstance(measurement, TrueRisk) for measurement in case.measurements):
        yield "far_n has no effect, since far samples need the true risk."
    elif near := [str(n) for n in sweep.far_n or () if isinstance(n, int) and n <= case.largest_n]:
        yield f"far_n: {listed(near)} is within the sweep, and a curve gets far samples only beyond its last size."
