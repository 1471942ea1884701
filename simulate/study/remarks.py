"""What a reader must know of a study's cases, whatever their rows."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simulate.core.numerals import size
from simulate.core.words import MinorNotice, listed
from simulate.design.case import Case, Point
from simulate.design.measurement import can_measure
from simulate.methods.base import NO_SCHEDULE
from simulate.study.idle import idle_settings


class _Omission(NamedTuple):
    """Something that is not run, and why. One that a cap on cost leaves out `is_routine`."""

    what: str
    why: str
    is_routine: bool = False


def remarks_on(cases: Sequence[Case], *, has_limits: bool) -> Iterator[str]:
    yield from left_out(cases)
    yield from dict.fromkeys(remark for case in cases for remark in case.remarks())
    yield from idle_settings(cases, has_limits=has_limits)


def left_out(cases: Sequence[Case]) -> Iterator[str]:
    """Which points and which measurements are not run, with the cases that each holds for unless that is all."""
    owners = defaultdict(list)
    for case in cases:
        for omission in dict.fromkeys([*_points(case), *_measurements(case)]):
            owners[omission].append(case.label)
    for (what, why, is_routine), labels in owners.items():
        if len(labels) < len(cases):
            what += f" in {listed(labels)}"
        sentence = f"{what}, {why}."
        yield MinorNotice(sentence) if is_routine else sentence


def _points(case: Case) -> Iterator[_Omission]:
    first: dict[tuple[str, str], Point] = {}
    for point, reason in case.left_out.items():
        first.setdefault((point.schedule.label, reason), point)
    for (schedule, reason), point in first.items():
        alike = [other for (_, why), other in first.items() if why == reason and other.n == point.n]
        if len(alike) == len(case.schedules) > 1:
            subject = "Every schedule"
        elif schedule == NO_SCHEDULE:
            subject = "The method"
        else:
            subject = schedule
        is_capped = not point.sample.obstacle()
        yield _Omission(f"{subject} is left out for n ≥ {size(point.n)}", f"where {reason}", is_capped)


def _measurements(case: Case) -> Iterator[_Omission]:
    for measurement, point in itertools.product(case.measurements, case.points):
        if not can_measure(measurement, point.sample):
            what = f"The measurement {type(measurement).__name__} is left out at sweep.{point.sample.setting}"
            yield _Omission(what, "since it needs the points")
