"""Far samples: a few replicates at sizes far beyond a sweep.

At large n one replicate is nearly the mean, so four of them at each of 4, 16, 64, … times the last size cost little
and see far. One job climbs that ladder until the next rung would pass its budget. How far it gets depends on the
machine, but the numbers at a given size do not: they are those of ordinary trials.
"""

import io
import math
import pickle
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np

from simulate.core.clock import working_time
from simulate.core.errors import InputError
from simulate.core.paths import published
from simulate.core.room import room
from simulate.core.trust import acts_as
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.measurement import Job, Measurement, Rows
from simulate.design.standard import TrueRisk
from simulate.design.stopping import StopRule
from simulate.design.sweep import MIN_REPLICATES, MIN_SIZES, MIN_SPAN, Schedule, Sweep
from simulate.design.trial import Trial
from simulate.samples.base import Sample
from simulate.samples.counts import counts_of
from simulate.samples.parts import Parts
from simulate.samples.points import Points

REPLICATES = 4
RATIO = 4
SECONDS = 10.0
"""A case's budget, unless its own sweep costs more."""
MEMORY = 2e9
"""The most bytes that a ladder takes unasked."""
PRECISION = 0.04
"""Test points are added until their error is this share of the excess."""
BUDGET, FAILED = "the budget", "a fit failed"
"""Two of the things that can end a ladder."""


@dataclass(frozen=True)
class Allowance:
    """What decides how far a ladder climbs. It changes no number, and so is in no key."""

    sweep: Sweep
    guards: Limits
    curves: int = 1
    """How many curves share the case's budget."""


@dataclass(frozen=True)
class FarSamples(Job):
    """The excess risks of one curve at the size `first` alone or, with an `effort`, up a ladder from there."""

    parts: Parts
    schedule: Schedule
    risk: TrueRisk
    seed: int
    first: int
    effort: int | None
    allowance: Allowance
    table = "far"
    is_optional = True

    def identity(self) -> object:
        return [self.parts, self.schedule, self.risk, self.seed, self.first, self.effort]

    @property
    def measuring(self) -> tuple[Measurement, StopRule | None]:
        return self.risk, self.schedule.rule

    def sample(self, n: int) -> Sample:
        """Counts, wherever they can be used and are cheaper."""
        points, counts = Points(self.parts, n), counts_of(self.parts, n)
        if self.schedule.rule or counts.obstacle():
            return points
        rounds = self.schedule.t(n) or 0
        return min(points, counts, key=lambda sample: sample.nominal_seconds(rounds))

    def obstacle(self, n: int) -> str:
        """The guard that forbids this size, if any."""
        try:
            sample, rounds = self.sample(n), self.schedule.t(n) or 0
            if excuse := sample.excuse(rounds, self.allowance.sweep):
                return excuse
            self.allowance.guards.enforce("max_rounds", rounds, "the number of rounds", "sweep.far_n")
            self.allowance.guards.enforce("max_cells", sample.rows * sample.law.d, "n·d", "sweep.far_n")
            sample.check()
        except InputError as error:
            return str(error)
        unasked = math.inf if self.effort is None else MEMORY * 2**self.effort
        needed = sample.memory(rounds) + self.risk.memory(self.parts.at(n))
        return "a larger sample would not fit in memory" if needed > min(room().memory, unasked) else ""

    def run(self, rng: np.random.Generator) -> Rows:
        rows: list[dict[str, Any]] = []
        try:
            ended = self._single(rows) if self.effort is None else self._climb(rows, self.effort)
        except (Exception, SystemExit) as error:
            ended = published(f"{FAILED} with {type(error).__name__}: {error}")
        # Only whole rungs count: the replicates that happened to succeed may be a biased sample.
        rows = rows[: len(rows) - len(rows) % REPLICATES] or [{"n": None}]
        columns = {name: [row.get(name) for row in rows] for name in rows[0]}
        return columns | {"schedule": self.schedule.label, "ended": ended}

    def _single(self, rows: list[dict[str, Any]]) -> str:
        if obstacle := self.obstacle(self.first):
            return obstacle
        smaller = _model_bytes(*self._fitted(max(self.first // RATIO, 1), 0))
        rows += self._rung(self.first, smaller)
        return ""

    def _climb(self, rows: list[dict[str, Any]], effort: int) -> str:
        """Add rungs to `rows`, and say what ended them."""
        began = working_time()
        # Two fits within the sweep tell what it cost, and how the cost grows.
        self._fitted(max(self.first // RATIO**2, 1), 0)
        earlier, last = (self._timed(max(self.first // RATIO**k, 1)) for k in (2, 1))
        seconds, growth, model_bytes = last[0], last[0] / earlier[0], last[1]
        sweep_seconds = 2 * self.allowance.sweep.replicates * seconds
        budget = min(max(SECONDS / self.allowance.curves, sweep_seconds) * 4**effort, room().seconds / 2)
        n = self.first
        while not (obstacle := self.obstacle(n)):
            start = working_time()
            if start - began + REPLICATES * seconds * float(np.clip(growth, RATIO, RATIO**3)) > budget:
                return BUDGET
            for done, row in enumerate(self._rung(n, model_bytes), 1):
                rows.append(row)
                if done == 1 and start - began + REPLICATES * (working_time() - start) > 1.5 * budget:
                    return BUDGET
            each = (working_time() - start) / REPLICATES
            seconds, growth, model_bytes = each, each / seconds, rows[-REPLICATES]["model_bytes"]
            if not any(row["excess_risk"] for row in rows[-3 * REPLICATES :]) and len(rows) >= 3 * REPLICATES:
                return "three sizes in a row left no excess"
            n *= RATIO
        return obstacle

    def _timed(self, n: int) -> tuple[float, float]:
        """The CPU seconds of one fit with its evaluation, and the size of its model."""
        start = working_time()
        trial, t = self._fitted(n, 0)
        self.risk.true_risks(trial, t)
        return max(working_time() - start, 1e-4), _model_bytes(trial, t)

    def _fitted(self, n: int, replicate: int) -> tuple[Trial, int | None]:
        rounds, rule = self.schedule.t(n), self.schedule.rule
        trial = Trial(self.parts, self.seed, n, replicate, rounds or 0, sampling=self.sample(n).name)
        return trial, trial.chosen(rule, rounds or 0) if rule else rounds

    def _rung(self, n: int, smaller_bytes: float) -> Iterator[dict[str, Any]]:
        """`smaller_bytes` is the size of the model at a quarter of this n."""
        model_bytes = math.nan
        for replicate in range(REPLICATES):
            trial, t = self._fitted(n, replicate)
            if replicate == 0:
                model_bytes = _model_bytes(trial, t)
            place = {"n": n, "t": t, "replicate": replicate, "sampling": str(trial.sampling)}
            size = {"model_bytes": model_bytes, "model_growth": model_bytes / smaller_bytes}
            yield place | self._risks(trial, t) | size

    def _risks(self, trial: Trial, t: int | None) -> dict[str, Any]:
        """A small excess needs more test points, or their noise would hide a floor and their grain would fake one."""
        risks = self.risk.true_risks(trial, t)
        points = self.risk.points
        most = min(max(RATIO * trial.n, 2**16), 2**20, 2**24 // trial.P.d)
        if risks["evaluator"] in ("sampled", "factorised") and points < most:
            excess, error = risks["excess_risk"], risks["excess_risk_se"]
            shortfall = (error / (PRECISION * excess)) ** 2 if excess else math.inf
            if shortfall > 1:
                points = 2 ** math.ceil(math.log2(min(points * shortfall, most)))
                risks = replace(self.risk, points=points).true_risks(trial, t)
        return risks | {"test_points": points}

    def seconds(self) -> float:
        if self.obstacle(self.first):
            return 1e-3
        one_fit = self.sample(self.first).seconds(self.schedule.t(self.first) or 0)
        if self.effort is None:
            return REPLICATES * one_fit
        sweep_seconds = 2 * self.allowance.sweep.replicates * one_fit / RATIO
        return 0.5 * max(SECONDS / self.allowance.curves, sweep_seconds) * 4.0**self.effort


def far_samples_of(case: Case, guards: Limits, decided: Collection[Schedule]) -> list[FarSamples]:
    """Those that `far_n` asks for, or else a ladder for each curve that can be judged and is not `decided`."""
    risk = next((m for m in case.measurements if m.table == "results"), None)
    if not isinstance(risk, TrueRisk) or not acts_as(risk, TrueRisk):
        return []
    sizes = {schedule: [point.n for point in case.curve(schedule)] for schedule in case.schedules}
    sizes = {schedule: own for schedule, own in sizes.items() if own}

    def job(schedule: Schedule, first: int, effort: int | None, curves: int = 1) -> FarSamples:
        return FarSamples(case.parts, schedule, risk, case.seed, first, effort, Allowance(case.sweep, guards, curves))

    if case.sweep.far_n is not None:
        return [job(s, n, None) for s, own in sizes.items() for n in sorted(set(case.sweep.far_n)) if n > own[-1]]
    if case.sweep.replicates < MIN_REPLICATES:
        return []
    judged = [s for s, own in sizes.items() if len(own) >= MIN_SIZES and own[-1] >= MIN_SPAN * own[0]]
    open_ = [schedule for schedule in judged if schedule not in decided]
    ladders = [job(schedule, RATIO * sizes[schedule][-1], case.sweep.effort, len(open_)) for schedule in open_]
    return [ladder for ladder in ladders if not ladder.obstacle(ladder.first)]


class _Counter(io.RawIOBase):
    """A file that keeps only its length."""

    length = 0

    def write(self, data: Any) -> int:
        self.length += memoryview(data).nbytes
        return memoryview(data).nbytes


def _model_bytes(trial: Trial, t: int | None) -> float:
    """A model that keeps growing with n, as a forest does, has a capacity that depends on n whatever its parameters."""
    counter = _Counter()
    try:
        cloudpickle.dump(trial.model.score(t), counter)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError):
        return math.nan
    return float(counter.length)
