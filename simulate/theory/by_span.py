"""The limit method for a capacity that grows: the best score in the span, which `span.py` solves for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from simulate.core.arrays import Floats, floats
from simulate.core.numerals import with_error
from simulate.core.power_law import as_power_law
from simulate.core.score import Score
from simulate.core.trust import is_unchanged
from simulate.design.case import Case
from simulate.design.stopping import CrossValidation, Oracle, Validation
from simulate.design.sweep import Schedule
from simulate.distributions.moving import covers
from simulate.losses.classes import ClassLoss, EachAgainstRest, VoteLoss
from simulate.risk import Metric, Ranking
from simulate.samples.parts import Parts
from simulate.theory.by_population import ByPopulation
from simulate.theory.class_span import BestScores, can_solve_votes, has_every_class
from simulate.theory.coverage import Powers, heads_for_span, is_dense, minimises_over_span
from simulate.theory.limit_interval import Basis, LimitInterval, unbounded
from simulate.theory.limit_method import (
    Computed,
    LimitMethod,
    NoLimit,
    Use,
    half_width,
    interval_of,
    obstacle_to_fitting,
    reaches_span,
)
from simulate.theory.newton import minimise_many, minimise_votes
from simulate.theory.span import BestScore, basis_on_support, can_solve

if TYPE_CHECKING:
    import pandas as pd

MAX_SOLVED_POINTS = 64
"""A search solves for many candidates at once, if none has more points than this."""


class SpanRole(Enum):
    """What the best score in the span says of a curve's limit."""

    BOTH_ENDS = "it is the limit"
    UPPER_END = "the limit is no worse"
    GOAL = "the steps head for it, and get there unless they are too large"
    HINT = "nothing is proved, but the curve is unlikely to beat the best score in the span"

    @property
    def is_proved(self) -> bool:
        return self in (SpanRole.BOTH_ENDS, SpanRole.UPPER_END)


@dataclass(frozen=True)
class BySpan(LimitMethod):
    """A span that is dense holds the Bayes rule, so it needs a job only for further metrics."""

    name: str = "span"
    way: str = "solving for the limit exactly"

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        if obstacle := obstacle_to_fitting(case, schedule):
            return Use(lacks=obstacle)
        if not reaches_span(case, schedule):
            return None
        if _lacks_minimiser(case):
            return Use(lacks=NoLimit.NO_MINIMISER)
        dense, job = bool(case.parts.scenario.one_distribution and is_dense(case.parts)), best_score(case)
        if not (dense or job):
            return Use(lacks=_obstacle(case) or "")
        role, lacks = _role(case, schedule)
        is_zero = dense and role.is_proved
        if is_zero:  # an upper end of zero is the limit too
            lacks = ""
        metrics = _pointwise(case) if role is SpanRole.BOTH_ENDS else ()
        jobs = [job] if job and (metrics or not dense) else []
        return Use(
            jobs,
            {"role": role.name, "is_dense": dense, "has_rows": bool(jobs)},
            lacks,
            is_sharp=is_zero or role is SpanRole.BOTH_ENDS,
            serves_search=role is SpanRole.BOTH_ENDS and _is_small(case.parts),
            metrics=metrics,
        )

    def read(self, settings: Mapping[str, Any], rows: "pd.DataFrame", farthest: Mapping[str, float]) -> Computed:
        role, found = SpanRole[settings["role"]], Computed()
        by_metric = {row["metric"]: row for row in rows.to_dict("records") if settings["has_rows"]}
        if phi := by_metric.pop("excess_phi_risk", None):
            found = Computed(phi_value=phi["value"], phi_error=phi["high"] - phi["value"])
        intervals = {
            metric: _interval(role, row, farthest.get(metric))
            for metric, row in by_metric.items()
            if metric == "excess_risk" or role is SpanRole.BOTH_ENDS
        }
        if settings["is_dense"] and role.is_proved:
            why = "the best score in the span is the Bayes rule"
            intervals["excess_risk"] = LimitInterval(0.0, 0.0, Basis.LIMIT, why, is_zero=True)
            found = replace(found, value=0.0, error=0.0)
        elif role is SpanRole.BOTH_ENDS and (risk := by_metric.get("excess_risk")):
            found = replace(found, value=risk["value"], error=half_width(risk))
        elif role is SpanRole.GOAL and (risk := by_metric.get("excess_risk")):
            found = replace(found, path_end=risk["value"])
        return replace(found, intervals=intervals)

    def solved(self, candidates: Sequence[Parts]) -> list[tuple[Floats, Floats]] | None:
        """By Newton's method on all of them at once."""
        if not (candidates and all(map(_is_small, candidates))):
            return None
        learner, loss = candidates[0].fitting
        distributions = [parts.scenario.fixed.train for parts in candidates if parts.scenario.fixed]
        atoms = [(*P.support, P.eta(P.support[0])) for P in distributions if P.support]
        bases = [basis_on_support(X, learner).as_matrix() for X, _, _ in atoms]
        values = np.zeros((len(bases), *np.max([basis.shape for basis in bases], axis=0)))
        classes = distributions[0].labelling
        masses = np.zeros((*values.shape[:2], classes.count))
        for k, ((X, mass, eta), basis) in enumerate(zip(atoms, bases, strict=True)):
            values[k, : len(X), : basis.shape[1]] = basis
            masses[k, : len(X)] = mass[:, None] * classes.columns(eta)
        if classes.is_binary:
            scores, moves = minimise_many(values, masses[..., 1], masses[..., 0], loss)
        elif isinstance(candidates[0].loss_for(classes), VoteLoss):
            scores, moves = (values @ each for each in minimise_votes(values, masses))
        else:
            each = [minimise_many(values, own, masses.sum(axis=2) - own, loss) for own in masses.transpose(2, 0, 1)]
            scores, moves = np.moveaxis(floats(each), 0, -1)
        moves = np.abs(moves)
        return [(scores[k, : len(X)], 1e-4 + 4 * moves[k, : len(X)]) for k, (X, _, _) in enumerate(atoms)]

    def stand_in(self, parts: Parts, schedule: Schedule, level: int, seed: int) -> Score | None:
        """For a candidate that is too large to solve for, a long fit goes towards the same score."""
        return ByPopulation().stand_in(parts, schedule, level, seed)


@lru_cache(maxsize=4096)
def best_score(case: Case) -> BestScore | None:
    distributions = case.parts.scenario.fixed
    if distributions is None or _obstacle(case) or _lacks_minimiser(case):
        return None
    dense = bool(is_dense(case.parts))
    effort = 0 if dense or distributions.train.support is not None else case.sweep.effort
    given = case.parts.distribution, *case.parts.fitting, _pointwise(case), dense, effort
    if distributions.train.labelling.is_binary:
        return BestScore(*given)
    of_all = case.parts.loss_for(distributions.train.labelling)
    assert isinstance(of_all, ClassLoss)
    return BestScores(*given, of_all=of_all)


def _lacks_minimiser(case: Case) -> bool:
    train = case.parts.scenario.at(case.largest_n).train
    return isinstance(case.parts.loss_for(train.labelling), VoteLoss) and not has_every_class(train)


def _obstacle(case: Case) -> NoLimit | None:
    train, test = case.parts.scenario.at(case.largest_n)
    learner, loss = case.parts.fitting
    of_all = case.parts.loss_for(train.labelling)
    is_known = train.labelling.is_binary or isinstance(of_all, VoteLoss | EachAgainstRest)
    if not (is_known and loss.is_convex and loss.is_differentiable):
        return NoLimit.NOT_A_MINIMISER
    if not covers(train, test):
        return NoLimit.UNSEEN
    is_small = can_solve(train, learner) and (not isinstance(of_all, VoteLoss) or can_solve_votes(train))
    if is_dense(case.parts) or is_small:
        return None
    return NoLimit.LARGE_SPAN


def _role(case: Case, schedule: Schedule) -> tuple[SpanRole, str]:
    """And why it is not the limit, if it is not."""
    rule = schedule.rule
    if rule is None:
        if minimises_over_span(case.parts, (1 - (schedule.alpha or 0), 0)):
            return SpanRole.BOTH_ENDS, ""
        return _unproved(case.parts, (1 - (schedule.alpha or 0), 0)), NoLimit.NOT_A_MINIMISER
    if not (isinstance(rule, Validation | CrossValidation | Oracle) and is_unchanged(rule)):
        return SpanRole.HINT, NoLimit.CHOSEN_ROUNDS
    if not minimises_over_span(case.parts, as_power_law(rule.max_rounds).order):
        return _unproved(case.parts, as_power_law(rule.max_rounds).order), NoLimit.NOT_A_MINIMISER
    if not (isinstance(rule, Oracle) or rule.criterion == "error"):
        return SpanRole.BOTH_ENDS, ""
    if case.parts.scenario.one_distribution is None:  # the error on another distribution bounds nothing
        return SpanRole.HINT, NoLimit.CHOSEN_ROUNDS
    return SpanRole.UPPER_END, NoLimit.CHOSEN_ROUNDS


def _unproved(parts: Parts, rounds: Powers) -> SpanRole:
    return SpanRole.GOAL if heads_for_span(parts, rounds) else SpanRole.HINT


def _pointwise(case: Case) -> tuple[Metric, ...]:
    return tuple(metric for metric in case.metrics if not isinstance(metric, Ranking))


def _is_small(parts: Parts) -> bool:
    """Whether it is trained and judged on the same few points."""
    if parts.scenario.fixed is None:
        return False
    train, test = parts.scenario.fixed
    if train.support is None or test.support is None or len(train.support[1]) > MAX_SOLVED_POINTS:
        return False
    has_same_points = np.array_equal(train.support[0], test.support[0])
    return has_same_points and train.samples_by_eta and can_solve(train, parts.fitting[0])


def _interval(role: SpanRole, row: Mapping[Any, Any], farthest: float | None) -> LimitInterval:
    if row["low"] > 0 and role is SpanRole.BOTH_ENDS:
        return interval_of(row, farthest, "that is what the best score in the span leaves")
    interval = interval_of({**row, "low": 0.0}, farthest, "the best score in the span leaves no more than that")
    if interval.suspected:
        why = f"the best score in the span leaves {with_error(row['value'], half_width(row), digits=1)}"
        interval = replace(interval, why=why)
    if role.is_proved:
        return interval
    return unbounded(Basis.LIMIT, interval.why, interval.suspected)
