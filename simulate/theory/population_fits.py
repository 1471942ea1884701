"""Fits to a population sample that stands for P, and which of them give one curve's limit.

A limit is read from two jobs: three fits to a fine population sample, and more to one an eighth of its size, whose
difference gauges the error. The fine population sample is the largest that a budget allows. Stored limits are keyed by
that size, so budget and cost are both *nominal*: they come from frozen formulas, and never from `seconds()` or a clock.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from simulate.core.errors import InputError
from simulate.core.identity import fixed_id
from simulate.core.trust import is_built_in
from simulate.design.case import Case
from simulate.design.measurement import Job, Rows, as_columns
from simulate.design.sweep import Schedule
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.learners.base import known_facts
from simulate.losses import Loss
from simulate.methods import Method
from simulate.methods.base import has_power_laws
from simulate.risk.evaluator import POINTS, Evaluator, test_set_bytes
from simulate.samples.parts import Parts
from simulate.samples.weighted import PopulationSample
from simulate.theory.coverage import minimises_over_span

HUGE_N = 10**12
"""The n that power laws in n are given, where they are to be near their limits."""
COARSER = 8
"""A limit is compared with that from this many times fewer points, and fewer rounds."""
DRAWS, COARSE_DRAWS = 3, 12
"""The second is for a fixed capacity, whose limit is a mean over how ties break."""
BUDGET = 4.0
"""The least nominal CPU seconds that one limit may take. A long sweep allows up to 16 times as much."""


class Stop(NamedTuple):
    """A stopping time, and the n for the method's distributions."""

    n: int
    t: int


@dataclass(frozen=True)
class PopulationFit(Job):
    """A method's excess risks at some stops, fitted to a population sample of `size` points that stands for P.

    Each replicate has a population sample of its own, which breaks ties in its own way.
    """

    distribution: Distribution
    method: Method
    learner: Learner
    loss: Loss
    size: int
    stops: tuple[Stop, ...]
    replicates: int = DRAWS
    table = "population"

    def population(self, n: int = HUGE_N) -> PopulationSample:
        return PopulationSample(Parts(self.distribution, self.method, self.learner, self.loss), n, self.size)

    @property
    def _longest(self) -> dict[int, int]:
        """For each n, the rounds of the one fit that serves all its stops."""
        return dict(sorted(self.stops))

    def run(self, rng: np.random.Generator) -> Rows:
        training_distribution, test_distribution = self.population().parts.scenario.at(HUGE_N, rng)
        points = self.population().draw(training_distribution, rng)
        labelling, eta = training_distribution.labelling, training_distribution.eta(points.X)
        evaluator = Evaluator(
            test_distribution, self.population().parts.loss_for(labelling), rng, POINTS, max_cells=2**18
        )
        rows = []
        for n, rounds in self._longest.items():
            model = self.population(n).fit(points, rounds, rng)
            for t in (stop.t for stop in self.stops if stop.n == n):
                score = model.score(t or None)
                risks = evaluator(score)
                on_population = float(points.mass @ labelling.regret(eta, score(points.X)))
                rows.append(
                    {"cloud": self.size, "n": n, "t": t}
                    | {name: getattr(risks, name) for name in ("excess_risk", "excess_risk_se", "excess_phi_risk")}
                    | {"on_cloud": on_population if training_distribution is test_distribution else risks.excess_risk}
                    | {"converged": bool(model.notes(t or None).get("converged", True))}
                )
        return as_columns(rows)

    def memory(self) -> float:
        population = self.population()
        return population.memory(max(self._longest.values())) + test_set_bytes(
            population.parts.at(HUGE_N).distribution, POINTS
        )

    def nominal_seconds(self) -> float:
        population = self.population()
        d = population.distribution.d
        fitting = sum(population.nominal_seconds(t) for t in self._longest.values())
        each_point = 1e-7 * d
        if not known_facts(self.learner, d).additive:  # a sum of stumps is evaluated as one function
            each_point += 1e-8 * max(self._longest.values())
        points = population.rows + POINTS if d > 1 else population.rows
        return 2e-3 * len(self.stops) + fitting + 2 * each_point * points

    def seconds(self) -> float:
        return self.nominal_seconds()


@fixed_id("CloudFits")
@dataclass(frozen=True, eq=False)
class PopulationFits:
    """Which fits give one curve's limit.

    Attributes
    ----------
    fine, coarse : the fits to the larger population sample and to the smaller.
    last : the stop that stands for n = ∞.
    earlier : another, for a capacity that grows; None for a fixed one.
    path : the stop for each of the curve's sizes, as far as the rounds go.
    is_all_we_have : for a capacity that grows, whether nothing else says where it leads.
    """

    fine: PopulationFit
    coarse: PopulationFit
    last: Stop
    earlier: Stop | None
    path: Mapping[int, Stop] = field(default_factory=dict)
    is_all_we_have: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        """As plain data. `last` and `check` are the size of a population sample with the n and the t of a stop."""
        path = earlier = None
        if self.earlier:
            path = [[n, *stop] for n, stop in self.path.items()]
        if self.earlier and self.is_all_we_have:
            earlier = [self.fine.size, *self.earlier]
        return {
            "last": [self.fine.size, *self.last],
            "check": [self.coarse.size, *self.coarse.stops[0]],
            "path": path,
            "replicates": self.fine.replicates,
            "points": self.fine.population().rows,
            "earlier": earlier,
        }


def is_tuned_to_n(case: Case, method: Method) -> bool:
    """Whether the method's path may depend on n, and not only on the measure."""
    if not is_built_in(type(method)) or not dataclasses.is_dataclass(method):
        return True
    is_smoothed = case.parts.fitting[0].facts(case.last_distribution.d).binary is False
    return is_smoothed or has_power_laws(method)


def for_fixed_capacity(case: Case, method: Method, schedule: Schedule) -> dict[Schedule, PopulationFits]:
    last = Stop(HUGE_N, schedule.rounds or 0)
    candidates = (_job(case, method, 2**level, [last]) for level in range(8, 18 + case.sweep.effort))
    fine = _largest(candidates, _budget(case), least=8 * _budget(case))
    if fine is None:
        return {}
    # A power law in n that is still far from its limit then shows as error.
    checked_at = Stop(10**6, last.t) if is_tuned_to_n(case, method) else last
    coarse = replace(fine, size=fine.size // COARSER, stops=(checked_at,), replicates=COARSE_DRAWS)
    return {schedule: PopulationFits(fine, coarse, last, None)}


def for_growing_capacity(case: Case, method: Method, schedules: list[Schedule]) -> dict[Schedule, PopulationFits]:
    """Schedules that share one path. The line needs more rounds, and higher dimensions a larger population sample."""
    is_tuned = is_tuned_to_n(case, method)
    power = 1 - (schedules[0].alpha or 0)
    is_exact = known_facts(case.parts.fitting[0], case.last_distribution.d).exact
    is_all_we_have = case.parts.method.has_rounds and is_exact and not minimises_over_span(case.parts, (power, 0))

    def stop(t: int, n: int | None = None) -> Stop:
        if not is_tuned:
            return Stop(HUGE_N, t)
        return Stop(n or math.ceil(min(t ** (1 / power), 1e18)), t)

    def paths(rounds: int) -> dict[Schedule, dict[int, Stop]]:
        reached = [point for point in case.points if point.t is not None and point.t <= rounds]
        return {s: {p.n: stop(p.t or 0, p.n) for p in reached if p.schedule == s} for s in schedules}

    def candidate(level: int) -> PopulationFit:
        points_per_round = 1 if case.last_distribution.d == 1 else 16
        rounds = max(2**level // points_per_round, 64)
        along = [found for path in paths(rounds).values() for found in path.values()]
        if is_all_we_have and not is_tuned:  # a path may end in a cycle of two rounds
            along.append(stop(rounds - 1))
        return _job(case, method, 2**level, [stop(rounds // COARSER), stop(rounds), *along])

    budget = _budget(case)
    if not is_all_we_have:
        budget = min(budget, _explaining_budget(case))
    fine = _largest(map(candidate, range(8, 19)), budget)
    if fine is None:
        return {}
    rounds = max(found.t for found in fine.stops)
    coarse = replace(fine, size=fine.size // COARSER, stops=(stop(rounds),))
    last, earlier = stop(rounds), stop(rounds // COARSER)
    return {
        own: PopulationFits(fine, coarse, last, earlier, path, is_all_we_have) for own, path in paths(rounds).items()
    }


def for_growing_model(case: Case, method: Method, schedule: Schedule) -> dict[Schedule, PopulationFits]:
    """Without rounds, the capacities at two large n stand for a path.

    Beyond the plane a cheap population sample is too thin.
    """
    if case.last_distribution.d > 2:
        return {}
    earlier, last = Stop(2**12, 0), Stop(2**15, 0)
    fine = replace(_job(case, method, 2**10, [earlier, last]), replicates=2)
    return {schedule: PopulationFits(fine, replace(fine, size=2**9, stops=(last,)), last, earlier, {}, True)}


def _job(case: Case, method: Method, size: int, stops: Iterable[Stop]) -> PopulationFit:
    return PopulationFit(case.parts.distribution, method, *case.parts.fitting, size, tuple(sorted(set(stops))))


def _largest(candidates: Iterable[PopulationFit], budget: float, least: float = 0.0) -> PopulationFit | None:
    """The last of some ever larger fits that the learner can take and that is within the budget.

    The first may cost up to `least` instead.
    """
    chosen, allowed = None, max(budget, least)
    for job in candidates:
        try:
            job.population().check()
        except InputError:
            break
        if job.replicates * job.nominal_seconds() > allowed:
            break
        chosen, allowed = job, budget
    return chosen


def _sweep_seconds(case: Case) -> float:
    longest = {point.n: point for point in sorted(case.points, key=lambda point: point.t or 0)}.values()
    return case.sweep.replicates * sum(point.sample.nominal_seconds(point.t or 0) for point in longest)


def _budget(case: Case) -> float:
    """It moves in large steps, so that a sweep can grow without its limits being computed again each time."""
    steps = sum(_sweep_seconds(case) > 10 * BUDGET * 4**k for k in (1, 2))
    return float(BUDGET * 4 ** max(steps, case.sweep.effort))


def _explaining_budget(case: Case) -> float:
    """A path that only explains a curve may cost what its samples do, with a millisecond for each row, up to a cap."""
    seconds = _sweep_seconds(case) + 1e-3 * case.sweep.replicates * len(case.points)
    return float(min(2.0 ** math.floor(math.log2(seconds)), BUDGET) * 4**case.sweep.effort)
