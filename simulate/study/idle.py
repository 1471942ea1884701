"""Settings that have no effect in a study. Each is refused, or named in a notice."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from simulate.core.errors import InputError
from simulate.core.words import MinorNotice, listed
from simulate.design.case import Case
from simulate.design.standard import TrueRisk
from simulate.design.sweep import DEFAULT_ALPHA, FarSizes

_NO_ROUNDS = (
    "{}: no method of this study has rounds, so {}. Another library's booster gets them from Staged(estimator), or "
    "method=staged, whose parameters may be PowerLaws but not a function of n; and your own method by yielding its "
    "score after each round. Otherwise leave {} out"
)


def require_a_use_for_rules(cases: Sequence[Case]) -> None:
    """A model that ran to its own end would pass for one that a rule has stopped."""
    if any(case.sweep.stop for case in cases) and not has_rounds(cases):
        raise InputError(_NO_ROUNDS.format("stop", "no rule can stop it", "stop"))
    for case in cases:
        for key in (key for key in case.varied if key.rpartition(".")[2] in case.parts.method.overridden):
            raise InputError(f"{key}: the schedules set this parameter, so a grid cannot. Give its values as rounds")


def require_a_use_for_schedules(
    cases: Sequence[Case], keys: Collection[str] = ("alpha", "rounds"), *, are_given: bool = False
) -> None:
    """Likewise for one that a schedule under these keys has. The default one is refused only if they `are_given`."""
    require_a_use_for_rules(cases)
    is_chosen = {
        "rounds": any(case.sweep.rounds for case in cases),
        "alpha": are_given or any(set(case.sweep.alpha or ()) - set(DEFAULT_ALPHA) for case in cases),
    }
    if has_rounds(cases):
        return
    for key in is_chosen:
        if key in keys and is_chosen[key]:
            raise InputError(_NO_ROUNDS.format(key, "the schedules would stop nothing", key))


def has_rounds(cases: Sequence[Case]) -> bool:
    return any(case.parts.method.has_rounds for case in cases)


def _chosen_schedules(case: Case) -> list[str]:
    return [schedule.label for schedule in case.sweep.schedules if schedule.alpha not in DEFAULT_ALPHA]


def idle_settings(cases: Sequence[Case], *, has_limits: bool) -> Iterator[str]:
    owners = defaultdict(list)
    for case in cases:
        for sentence in _of_case(case, has_limits):
            owners[sentence].append(case.label)
    for sentence, labels in owners.items():
        if len(labels) == len(cases):
            yield sentence
        else:
            yield type(sentence)(f"{listed(labels)}: {sentence}")
    curves = {(case.label, schedule.label) for case in cases for schedule in case.schedules}
    named = {(own.case, own.schedule) for case in cases for own in case.sweep.far_n or () if isinstance(own, FarSizes)}
    if strangers := sorted(named - curves):
        yield f"far_n names {listed([', '.join(curve) for curve in strangers])}, which this study does not have."


def _of_case(case: Case, has_limits: bool) -> Iterator[str]:
    sweep = case.sweep
    if (unused := _chosen_schedules(case)) and not case.parts.method.has_rounds:
        kind = str if sweep.stop else MinorNotice  # the table names the method's own schedule
        yield kind(f"The method has no rounds, so it is fitted without the schedules {listed(unused)}.")
    for name in case.parts.method.overridden:
        yield MinorNotice(f"The schedules set the number of rounds, in place of the estimator's own {name}.")
    if not has_limits:
        for name in ("far_n", "effort"):
            if getattr(sweep, name):
                yield f"{name} has no effect, since references=false leaves out large-n runs and limits."
        return
    if sweep.far_n and not any(isinstance(measurement, TrueRisk) for measurement in case.measurements):
        yield "far_n has no effect, since large-n runs need the true risk."
    elif near := [str(n) for n in sweep.far_n or () if isinstance(n, int) and n <= case.largest_n]:
        yield f"far_n: {listed(near)} is within the sweep, and a curve gets large-n runs only beyond its last size."
