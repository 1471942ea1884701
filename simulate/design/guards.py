"""Refusing, before any work, what cannot run."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.errors import InputError, require
from simulate.core.seeds import globals_kept
from simulate.design.case import Case
from simulate.design.sweep import Growth
from simulate.distributions import Distribution
from simulate.samples.points import Points


@checks_types
@dataclass(frozen=True)
class Limits:
    """Far above real use: they turn a slip of the keyboard into a message instead of a frozen machine.

    Parameters
    ----------
    max_cells : the most n·d for a sample of points.
    max_rounds, max_tasks : for one fit, and for the study.
    """

    max_cells: float = 1e9
    max_rounds: float = 1e8
    max_tasks: float = 1e7

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require(value >= 1, name, "at least 1", value)

    def enforce(self, name: str, value: float, what: str, key: str, advice: str = "") -> None:
        if value > getattr(self, name):
            raise InputError(
                f"{key}: {what} would be {value:.3g}, above the limit of {getattr(self, name):.3g}. "
                f"Lower {key}, or raise limits.{name}{advice}"
            )


def check_case(case: Case, limits: Limits) -> None:
    parts = case.parts
    if case.sweep.coupled:
        _require_nesting(case)
    for points in (Points(parts, n, coupled=case.sweep.coupled) for n in reversed(case.sweep.sizes)):
        if (cells := points.n * points.distribution.d) > limits.max_cells:
            limits.enforce("max_cells", float(min(cells, 10**300)), "n·d", "sweep.n", points.advice())
    if not case.points and not case.left_out:  # it only lends its parts to jobs
        return
    if case.sweep.sizes and not any(point.sample.has_points for point in case.points):
        raise InputError(f"sweep.max_work={case.sweep.max_work:g} leaves out every point: raise it, or set it to null")
    if not case.points:
        raise InputError(f"sweep.large_n: {case.label} has no size left, since {next(iter(case.left_out.values()))}")
    for distribution in {
        id(distribution): distribution for distribution in (case.points[0].sample.distribution, case.last_distribution)
    }.values():
        try_a_draw(distribution)
        name = type(parts.method).__name__
        instead = f"Use Samme() or OneVsRest({name}()); in YAML, samme or one_vs_rest"
        distribution.labelling.require_suited(parts.method, f"method: {name}", instead)
        for measurement in case.measurements:
            distribution.labelling.require_suited(
                measurement, f"measurements: {type(measurement).__name__}", "Leave it out"
            )
        parts.method.check_parts(*parts.fitting, distribution.d)
        if parts.method.takes_loss and parts.loss and parts.loss_for(distribution.labelling) is None:
            raise InputError(
                "loss: with several classes, a function's scores can be on the scale of Logistic(), which is the "
                "log-loss of their softmax. For another loss, give a binary function to OneVsRest"
            )
    by_loss = any(getattr(schedule.rule, "criterion", "") == "loss" for schedule in case.schedules)
    if by_loss and parts.loss is None and not parts.method.is_boosting:
        raise InputError(f'stop: {case.label} has no loss of ours to stop by. Use criterion="error"')
    for point in case.points:
        key = {Growth.POWER: "sweep.alpha", Growth.CHOSEN: "sweep.n"}.get(point.schedule.kind, "sweep.rounds")
        limits.enforce("max_rounds", point.t or 0, f"the number of rounds at n = {point.n}", key)
    for sample in sorted({point.sample for point in case.points}, key=lambda sample: sample.n):
        sample.check()
    for measurement in case.measurements:
        measurement.check(parts.at(case.largest_n))
        measurement.check_size(max((point.n for point in case.measured_points(measurement)), default=0))


def _require_nesting(case: Case) -> None:
    if (distributions := case.parts.scenario.fixed) is None:
        raise InputError(
            f"coupled: the distribution of {case.label} changes with n, so a smaller sample cannot be the start of a "
            "larger one. Leave coupled out"
        )
    if not distributions.train.samples_by_eta:
        raise InputError(
            f"coupled: the distribution of {case.label} has a `sample` of its own, which cannot be drawn a block at a "
            "time with its labels apart. Give it `draw` and `eta` instead, or leave coupled out"
        )


def try_a_draw(P: Distribution) -> None:
    """A user's own class may not work at all."""
    size = max(min(257, 10**6 // P.d), 1)
    try:
        with globals_kept():
            P.labelling.require_eta(P.eta(P.rows(P.draw(size, np.random.default_rng(0)))), size)
    except (Exception, SystemExit) as error:
        raise InputError(f"distribution: a trial draw of X and η failed. {type(error).__name__}: {error}") from error
