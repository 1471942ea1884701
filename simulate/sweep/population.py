"""The fits to P itself from which a curve's limit, and its path at n = ∞, are read."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from simulate.core.errors import InputError
from simulate.core.power_law import PowerLaw
from simulate.core.score import predict
from simulate.distributions import Distribution
from simulate.learners import Learner
from simulate.learners.base import known_facts
from simulate.losses import Loss
from simulate.methods import Boost, Method, Problem
from simulate.methods.base import Model
from simulate.methods.l1 import L1Method
from simulate.risk.evaluator import POINTS, Evaluator, test_set_bytes
from simulate.risk.population import cloud
from simulate.sweep import sampling
from simulate.sweep.case import Case, Growth, Schedule
from simulate.sweep.measurement import Job, Parts, Rows, Sampling, as_columns

FAR = 10**12
"""The n that laws in n are given, where they are to be near their limits."""
COARSER = 8
"""A limit is compared with that from this many times fewer points, and fewer rounds."""
DRAWS = 3
BUDGET = 4.0
"""The least estimated CPU seconds that one limit may take. A long sweep allows up to 16 times as much."""
MAX_EFFORT = 4


class Stop(NamedTuple):
    """A stopping time, and the n for the method's laws."""

    n: int
    t: int


@dataclass(frozen=True)
class PopulationFit(Job):
    """A method's excess risks at some stops, fitted to a cloud of `size` points that stands for P.

    Each replicate has a cloud of its own, which breaks ties in its own way.
    """

    distribution: Distribution
    method: Method
    learner: Learner
    loss: Loss
    size: int
    stops: tuple[Stop, ...]
    replicates: int = DRAWS
    table = "population"
    released = False

    def run(self, rng: np.random.Generator) -> Rows:
        X, y, mass = cloud(self.distribution, self.size, rng)
        stake = 2 * self.distribution.eta(X) - 1
        evaluator = Evaluator(self.distribution, self.loss, rng, POINTS, max_cells=2**18)
        rows = []
        for n, rounds in self._fits.items():
            model: Model = self.method.fit(Problem(X, y, mass, self.learner, self.loss, rounds, rng, n))
            for t in (stop.t for stop in self.stops if stop.n == n):
                score = model.score(t or None)
                risks = evaluator(score)
                rows.append(
                    {"cloud": self.size, "n": n, "t": t}
                    | {name: getattr(risks, name) for name in ("excess_risk", "excess_risk_se", "excess_phi_risk")}
                    | {"on_cloud": float(mass @ (np.abs(stake) * (predict(score(X)) != predict(stake))))}
                    | {"converged": bool(model.notes(t or None).get("converged", True))}
                )
        return as_columns(rows)

    @property
    def _fits(self) -> dict[int, int]:
        return dict(sorted(self.stops))

    @property
    def resolution(self) -> float:
        """The size of the cloud; infinite where it is P itself."""
        support = self.distribution.support
        return math.inf if support is not None and len(support[1]) <= self.size else self.size

    @property
    def rows(self) -> int:
        support = self.distribution.support
        return 2 * min(self.size, math.inf if support is None else len(support[1]))  # type: ignore[return-value]

    def memory(self) -> float:
        parts = Parts(self.distribution, self.method, self.learner, self.loss)
        return 2 * parts.memory(self.rows, max(self._fits.values())) + test_set_bytes(self.distribution, POINTS)

    def seconds(self) -> float:
        d = self.distribution.d
        fitting = sum(self.method.seconds(self.rows, d, t, self.learner, self.loss) for t in self._fits.values())
        each_point = 1e-7 * d
        if known_facts(self.learner, d).additive:
            fitting *= 4  # on a sample, stumps merge runs of one label; a cloud has both labels at each point
        else:
            each_point += 1e-8 * max(self._fits.values())
        return 2e-3 * len(self.stops) + fitting + 2 * each_point * (self.rows + POINTS * (d > 1))


@dataclass(frozen=True, eq=False)
class Outlook:
    """Which fits give one curve's limit.

    Attributes
    ----------
    fine, coarse : the fits to the larger cloud and to the smaller.
    far : the stop that stands for n = ∞.
    nearer : an earlier one, for a capacity that grows; None for a fixed one.
    path : the stop for each of the curve's sizes, as far as the rounds go.
    """

    fine: PopulationFit
    coarse: PopulationFit
    far: Stop
    nearer: Stop | None
    path: Mapping[int, Stop] = field(default_factory=dict)


def population_fits(case: Case) -> list[PopulationFit]:
    jobs = (job for outlook in outlooks(case).values() for job in (outlook.fine, outlook.coarse))
    return list({id(job): job for job in jobs}.values())


@lru_cache(maxsize=4096)
def outlooks(case: Case) -> dict[Schedule, Outlook]:
    """For each schedule whose limit can be computed: that needs a class of finite VC dimension, and t = o(n)."""
    method: Any = case.parts.method
    learner = case.parts.fitting[0]
    # A `fit` of the user's own may not heed the masses, and would then see each point with both labels.
    heeds_masses = isinstance(method, Boost | L1Method) and type(method).fit.__module__.startswith("simulate.")
    if isinstance(method, Boost):
        method = method.on_population()
        heeds_masses &= method is not None
    is_judged = any(measurement.table == "results" for measurement in case.measurements)
    if not (heeds_masses and is_judged and known_facts(learner, case.parts.distribution.d).finite_vc):
        return {}
    curves = [s for s in case.schedules if sum(point.schedule == s for point in case.points) > 1]
    found: dict[Schedule, Outlook] = {}
    if isinstance(method, L1Method):
        for schedule in curves:  # a growing ball fills the span of F, which is where boosting goes too
            found |= _growing(case, Boost(), [schedule]) if method.capacity_grows else _fixed(case, method, schedule)
        return found
    for schedule in curves:
        found |= _fixed(case, method, schedule) if schedule.kind is Growth.FIXED else {}
    slow = [schedule for schedule in curves if schedule.kind is Growth.POWER and (schedule.alpha or 0) > 0]
    for group in [[schedule] for schedule in slow] if _has_laws(case, method) else filter(None, [slow]):
        found |= _growing(case, method, group)
    return found


def _has_laws(case: Case, method: Method) -> bool:
    """Whether the path may depend on n, and not only on the measure."""
    if not type(method).__module__.startswith("simulate.") or not dataclasses.is_dataclass(method):
        return True
    laws = [getattr(method, field.name) for field in dataclasses.fields(method)]
    is_smoothed = case.parts.fitting[0].facts(case.parts.distribution.d).binary is False
    return is_smoothed or any(isinstance(law, PowerLaw) and any(law.order) for law in laws)


def _fixed(case: Case, method: Method, schedule: Schedule) -> dict[Schedule, Outlook]:
    far = Stop(FAR, schedule.rounds or 0)
    fine = _largest(case, (_job(case, method, 2**level, [far]) for level in range(8, 18 + case.sweep.effort)))
    if fine is None:
        return {}
    # A law that is still far from its limit at FAR then shows as error.
    nearer = Stop(10**6, far.t) if _has_laws(case, method) else far
    return {schedule: Outlook(fine, replace(fine, size=fine.size // COARSER, stops=(nearer,)), far, None)}


def _growing(case: Case, method: Method, schedules: list[Schedule]) -> dict[Schedule, Outlook]:
    """Schedules that share one path. The line needs more rounds, and higher dimensions a larger cloud."""
    has_laws = _has_laws(case, method)
    power = 1 - (schedules[0].alpha or 0)

    def stop(t: int, n: int | None = None) -> Stop:
        return Stop((n or math.ceil(min(t ** (1 / power), 1e18))) if has_laws else FAR, t)

    def paths(rounds: int) -> dict[Schedule, dict[int, Stop]]:
        points = [p for p in case.points if p.t is not None and p.t <= rounds]
        return {s: {p.n: stop(p.t or 0, p.n) for p in points if p.schedule == s} for s in schedules}

    def candidate(level: int) -> PopulationFit:
        rounds = max(2**level // (1 if case.parts.distribution.d == 1 else 16), 64)
        along = [found for path in paths(rounds).values() for found in path.values()]
        return _job(case, method, 2**level, [stop(rounds // COARSER), stop(rounds), *along])

    fine = _largest(case, map(candidate, range(8, 19)))
    if fine is None:
        return {}
    rounds = max(found.t for found in fine.stops)
    coarse = replace(fine, size=fine.size // COARSER, stops=(stop(rounds),))
    return {s: Outlook(fine, coarse, stop(rounds), stop(rounds // COARSER), path) for s, path in paths(rounds).items()}


def _job(case: Case, method: Method, size: int, stops: Iterable[Stop]) -> PopulationFit:
    return PopulationFit(case.parts.distribution, method, *case.parts.fitting, size, tuple(sorted(set(stops))))


def _largest(case: Case, candidates: Iterable[PopulationFit]) -> PopulationFit | None:
    """The last of some ever larger fits that the learner can take and that is within the budget."""
    chosen = None
    budget = _budget(case)
    for job in candidates:
        try:
            job.learner.check(job.rows, job.distribution.d)
        except InputError:
            break
        if job.replicates * job.seconds() > (budget if chosen else 8 * budget):
            break
        chosen = job
    return chosen


def _budget(case: Case) -> float:
    """It moves in large steps, so that a sweep can grow without its limits being computed again each time."""
    parts = case.parts
    longest = {point.n: point for point in sorted(case.points, key=lambda point: point.t or 0)}.values()
    sweep = case.sweep.replicates * sum(
        sampling.seconds(parts, point.n, point.t or 0)
        if point.sampling is Sampling.COUNTS
        else parts.method.seconds(point.n, parts.distribution.d, point.t or 0, *parts.fitting)
        for point in longest
    )
    steps = sum(sweep > 10 * BUDGET * 4**k for k in (1, 2))
    return float(BUDGET * 4 ** max(steps, case.sweep.effort))
