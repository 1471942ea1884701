"""Large-n runs: replicates at sizes far beyond a sweep.

At large n a few replicates give the mean, so runs at 4, 16, 64, … times the last size cost little and see far. Their
rows are stored in the table `far`.

| job | for | its sizes |
|---|---|---|
| `CheckRuns` | a curve with a computed limit | the largest that are cheap by a frozen rule |
| `BudgetedRuns` | any other, or one whose limit is rough | as far as a budget of CPU time goes |
| `AtSize` | sizes that were given | those |

For a curve that no other limit method covers, the runs at the last size come with fits to stratified samples, and
`BudgetedRuns` stop as soon as those give a sharp limit.

How far `BudgetedRuns` get depends on the machine, but the rows at one size do not: they are those of ordinary trials,
and their values alone decide how many there are. So giving the sizes that were reached repeats them anywhere.
"""

import math
from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simulate.adapters.sending import pickled_size
from simulate.core.clock import working_time
from simulate.core.errors import InputError
from simulate.core.identity import fixed_id
from simulate.core.outside_text import error_in_words, message_of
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
from simulate.theory.stratified_fits import REAL_FITS, Finding, StratifiedFits

RATIO = 4
BLOCK, MAX_REPLICATES = 4, 128
"""A size grows by the first, up to the second."""
TRUSTED = 16
"""So many replicates show their own variance. Fewer may agree by chance."""
SECONDS = 10.0
"""A case's budget for climbing, unless its own sweep costs more. As much again may go on further replicates."""
CHECK_REPLICATES, CHECK_SECONDS = 8, 0.5
"""The replicates of a check run at each size, and the least nominal time that those at its largest may take."""
MEMORY = 2e9
"""The most bytes that a budgeted run takes unasked."""
PRECISION = 0.08
"""Test points are added until their error is this share of the excess."""


class Ending(StrEnum):
    """What ended a curve's large-n runs. The column `ending` has this, and the column `ended` says it in words."""

    NONE = ""
    BUDGET = "budget"
    MEMORY_CAP = "memory_cap"
    OBSTACLE = "obstacle"
    FAILURE = "failure"
    SHARP_LIMIT = "sharp_limit"


class End(NamedTuple):
    kind: Ending = Ending.NONE
    words: str = ""


OUT_OF_TIME = End(Ending.BUDGET, "the budget")


@dataclass(frozen=True)
class Allowance:
    """What decides how far a budgeted run climbs. It changes no number, and so is in no key."""

    sweep: Sweep
    guards: Limits
    curves: int = 1
    """How many curves share the case's budget."""


class _Run(NamedTuple):
    """One replicate: its row, the bytes of its model if it is the first, and the CPU time that it took."""

    row: dict[str, Any]
    model_bytes: float
    seconds: float


@dataclass(eq=False)
class RunsAtSize:
    """The replicates at one size so far, the CPU time that they took, and the bytes of the first one's model.

    `variance_below` is the relative variance at a smaller size. Half of it is assumed until this size shows its own.
    `finding` is what stratified samples gave beside it.
    """

    n: int
    most: int
    rows: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0
    model_bytes: float = math.nan
    model_growth: float = math.nan
    variance_below: float = 0.0
    finding: Finding | None = None

    @property
    def variance(self) -> float:
        """That of one replicate's excess risk, over the square of the mean."""
        values = np.array([row["excess_risk"] for row in self.rows])
        return float(values.var(ddof=1) / values.mean() ** 2) if values.any() else 0.0

    def columns(self, *, is_last: bool) -> dict[str, Any]:
        """What each of its rows says of the whole size. Only the last size's finding is ever read."""
        model = {"model_bytes": self.model_bytes, "model_growth": self.model_growth}
        return model | (self.finding.columns if is_last and self.finding else {})

    @property
    def has_sharp_limit(self) -> bool:
        return self.finding is not None and self.finding.is_sharp

    def lacking(self, *, is_last: bool) -> int:
        """How many more replicates it should need.

        The mean at the last size is wanted to 10%. The others cost less, and are wanted to 5% if 32 replicates do it.
        """
        if is_last and self.has_sharp_limit:
            needed = float(REAL_FITS)
        elif len(self.rows) < BLOCK:
            needed = float(BLOCK)
        elif not any(row["excess_risk"] for row in self.rows):
            needed = float(TRUSTED)
        else:
            needed = max(self.variance / 0.1**2, min(self.variance_below / 2 / 0.1**2, TRUSTED))
            if not is_last:
                needed = max(needed, min(self.variance / 0.05**2, 32))
        return max(BLOCK * math.ceil(min(needed, self.most) / BLOCK) - len(self.rows), 0)

    def seconds_lacking(self, *, is_last: bool) -> float:
        return self.lacking(is_last=is_last) * self.seconds / len(self.rows)

    def cut_short(self, *, is_last: bool) -> "RunsAtSize":
        """As it was when it first lacked nothing."""
        starts = (replace(self, rows=self.rows[:count]) for count in range(BLOCK, len(self.rows) + 1, BLOCK))
        return next(start for start in starts if not start.lacking(is_last=is_last))


@dataclass(frozen=True)
class LargeNRuns(Job):
    """The excess risks of one curve at some sizes, and its limit if it is `stratified`."""

    parts: Parts
    schedule: Schedule
    risk: TrueRisk
    seed: int
    allowance: Allowance
    stratified: bool = field(default=False, kw_only=True)
    table = "far"
    is_optional = True
    has_own_test_points: ClassVar[bool] = True
    """A verdict takes the means at different sizes as independent, which they would not be with shared test points."""

    def identity(self) -> object:
        unkeyed = ["allowance"] if self.stratified else ["allowance", "stratified"]
        return [getattr(self, own.name) for own in fields(self) if own.name not in unkeyed]

    @property
    def measuring(self) -> tuple[Measurement, StopRule | None]:
        return self.risk, self.schedule.rule

    @abstractmethod
    def _take(self, by_size: list[RunsAtSize]) -> End:
        """Add whole sizes to the list, and say what ended them."""

    def run(self, rng: np.random.Generator) -> Rows:
        by_size: list[RunsAtSize] = []
        try:
            ended = replace(self)._take(by_size)  # the copy keeps the fits, and goes with them
        except (Exception, SystemExit) as error:
            ended = _failure(error)
        rows = [row | runs.columns(is_last=runs is by_size[-1]) for runs in by_size for row in runs.rows]
        rows = rows or [{"n": None}]
        names = dict.fromkeys(name for row in rows for name in row)
        columns: dict[str, Any] = {name: [row.get(name) for row in rows] for name in names}
        return columns | {"schedule": self.schedule.label, "ended": ended.words, "ending": str(ended.kind)}

    def sample(self, n: int) -> Sample:
        """Counts, wherever they can be used and are cheaper."""
        points, counts = Points(self.parts, n), counts_of(self.parts, n)
        if self.schedule.rule or counts.obstacle():
            return points
        return min(points, counts, key=lambda sample: sample.nominal_seconds(self._rounds(n)))

    def _rounds(self, n: int) -> int:
        return self.schedule.t(n) or 0

    def obstacle(self, n: int) -> str:
        """The guard that forbids this size, if any."""
        try:
            sample, rounds = self.sample(n), self._rounds(n)
            if excuse := sample.excuse(rounds, self.allowance.sweep):
                return excuse
            self.allowance.guards.enforce("max_rounds", rounds, "the number of rounds", "sweep.far_n")
            self.allowance.guards.enforce("max_cells", sample.rows * sample.distribution.d, "n·d", "sweep.far_n")
            sample.check()
        except InputError as error:
            return str(error) if error.__cause__ is None else message_of(error)  # which quotes outside code
        if self._bytes(n) > room().memory:
            return "a larger sample would not fit in memory"
        return ""

    def _bytes(self, n: int) -> float:
        return self.sample(n).memory(self._rounds(n)) + self.risk.memory(self.parts.at(n))

    def _fitted(self, n: int, replicate: int) -> tuple[Trial, int | None]:
        trial = Trial(self.parts, self.seed, n, replicate, self._rounds(n), sampling=self.sample(n).name)
        trial.has_own_test_points = self.has_own_test_points
        return trial, trial.stopping_time(self.schedule.rule, self.schedule.t(n))

    def _no_runs(self, n: int) -> RunsAtSize:
        """An empty one. A vast sample gets fewer replicates."""
        sample = self.sample(n)
        return RunsAtSize(n, int(np.clip(2**26 // (sample.rows * sample.distribution.d), BLOCK, MAX_REPLICATES)))

    def _with_variance_below(self, runs: RunsAtSize) -> RunsAtSize:
        below = runs.n // RATIO**2 if runs.n >= 4096 else max(runs.n // RATIO, 1)
        return replace(runs, variance_below=self._grow(self._no_runs(below), 2 * BLOCK).variance)

    def _grow(self, runs: RunsAtSize, count: int) -> RunsAtSize:
        for replicate in range(len(runs.rows), len(runs.rows) + count):
            run = self._run(runs.n, replicate)
            runs.rows.append(run.row)
            runs.seconds += run.seconds
        runs.model_bytes = self._run(runs.n, 0).model_bytes
        return runs

    @cached_property
    def _runs(self) -> dict[tuple[int, int], _Run]:
        return {}

    def _run(self, n: int, replicate: int) -> _Run:
        if (n, replicate) not in self._runs:
            start = working_time()
            trial, t = self._fitted(n, replicate)
            model_bytes = pickled_size(trial.model.score(t)) if replicate == 0 else math.nan
            row = {"n": n, "t": t, "replicate": replicate, "sampling": str(trial.sampling)} | self._risks(trial, t)
            self._runs[n, replicate] = _Run(row, model_bytes, max(working_time() - start, 1e-4))
        return self._runs[n, replicate]

    @cached_property
    def _stratified_fits(self) -> StratifiedFits:
        return StratifiedFits(self.parts, self.schedule, self.risk, self.seed, lambda n, k: self._run(n, k).row)

    def _finding(self, n: int) -> Finding | None:
        """A failure on a stratified sample costs only the limit."""
        if not self.stratified:
            return None
        try:
            return self._stratified_fits.finding(n, self.sample(n).nominal_seconds(self._rounds(n)))
        except (Exception, SystemExit) as error:
            return Finding(doubt=f"a fit to a stratified sample failed with {error_in_words(error)}")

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


def _failure(error: BaseException) -> End:
    return End(Ending.FAILURE, f"a fit failed with {error_in_words(error)}")


@dataclass(frozen=True)
class AtSize(LargeNRuns):
    """One size."""

    n: int
    is_last: bool
    revision = 2  # a few replicates that agree are not taken at their word, and each size has its own test points

    def _take(self, by_size: list[RunsAtSize]) -> End:
        if obstacle := self.obstacle(self.n):
            return End(Ending.OBSTACLE, obstacle)
        runs = self._with_variance_below(self._no_runs(self.n))
        runs.finding = self._finding(self.n)
        while runs.lacking(is_last=self.is_last):
            self._grow(runs, BLOCK)
        runs.model_growth = runs.model_bytes / self._run(max(self.n // RATIO, 1), 0).model_bytes
        by_size.append(runs)
        return End()

    def seconds(self) -> float:
        if self.obstacle(self.n):
            return 1e-3
        return 2 * BLOCK * self.sample(self.n).seconds(self._rounds(self.n))


@fixed_id("Witness")
@dataclass(frozen=True)
class CheckRuns(LargeNRuns):
    """A few replicates at each of some sizes."""

    sizes: tuple[int, ...] = ()
    has_own_test_points = False  # their computed limit decides

    def within(self, last: int, seconds: float) -> "CheckRuns":
        """At the largest size beyond `last` that this nominal time covers, and at a 16th and a 256th of it."""
        largest, top = last, 10**8 if self.parts.scenario.at(last).train.support is None else 10**12
        while RATIO * largest <= top and not self.obstacle(RATIO * largest):
            if CHECK_REPLICATES * self._nominal_seconds(RATIO * largest) > seconds:
                break
            largest *= RATIO
        return replace(self, sizes=tuple(n for n in (largest // 256, largest // 16, largest) if n > last))

    def _nominal_seconds(self, n: int) -> float:
        fits = 1 + self.schedule.rule.fits if self.schedule.rule else 1
        return fits * self.sample(n).nominal_seconds(self._rounds(n))

    def _take(self, by_size: list[RunsAtSize]) -> End:
        by_size.extend(self._grow(self._no_runs(n), CHECK_REPLICATES) for n in self.sizes)
        return End()

    def seconds(self) -> float:
        return CHECK_REPLICATES * sum(0.01 + self._nominal_seconds(n) for n in self.sizes)


@fixed_id("Ladder")
@dataclass(frozen=True)
class BudgetedRuns(LargeNRuns):
    """Sizes from the size `first` on. It climbs with a few replicates at each, and then adds those that they lack."""

    first: int
    effort: int
    revision = AtSize.revision

    def end_at(self, n: int) -> End | None:
        """What forbids this size, if anything does."""
        if obstacle := self.obstacle(n):
            return End(Ending.OBSTACLE, obstacle)
        cap = MEMORY * 2**self.effort
        if self._bytes(n) > cap:
            words = f"a larger sample would pass {cap / 1e9:g} GB, a cap that each unit of sweep.effort doubles"
            return End(Ending.MEMORY_CAP, words)
        return None

    def _take(self, by_size: list[RunsAtSize]) -> End:
        began = working_time()
        # Fits within the sweep tell what it cost, and how the cost grows. A further one warms up.
        self._run(max(self.first // RATIO**2, 1), 1)
        below = [self._grow(self._no_runs(max(self.first // RATIO**k, 1)), 1) for k in (2, 1)]
        sweep_seconds = 2 * self.allowance.sweep.replicates * below[-1].seconds
        budget = min(max(SECONDS / self.allowance.curves, sweep_seconds) * 4**self.effort, room().seconds / 3)
        reached: list[RunsAtSize] = []
        try:
            ended = self._raise_n(below, reached, began + budget, budget / 2)
        except (Exception, SystemExit) as error:
            ended = _failure(error)
        if reached and reached[-1].has_sharp_limit:  # its own runs are the check, and the smaller sizes add nothing
            by_size.append(self._grow(reached[-1], reached[-1].lacking(is_last=True)))
            return ended
        reached = list(map(self._with_variance_below, reached))
        while reached and not self._completed(reached, began + 2 * budget):
            reached, ended = reached[:-1], OUT_OF_TIME  # a mean that stays rough would only blur the others
        by_size += [runs.cut_short(is_last=runs is reached[-1]) for runs in reached]
        return ended

    def _raise_n(self, below: list[RunsAtSize], reached: list[RunsAtSize], deadline: float, grace: float) -> End:
        """The time of the stratified fits counts half, so a curve without a limit loses little of its reach."""
        n, finding_seconds = self.first, 0.0
        while (end := self.end_at(n)) is None:
            earlier, last = (runs.seconds / len(runs.rows) for runs in [*below, *reached][-2:])
            growth = float(np.clip(last / earlier, RATIO, RATIO**3))
            if working_time() + BLOCK * last * growth + finding_seconds > deadline:
                return OUT_OF_TIME
            runs = self._grow(self._no_runs(n), 1)
            if working_time() + (BLOCK - 1) * runs.seconds > deadline + grace:
                return OUT_OF_TIME
            runs.model_growth = runs.model_bytes / [*below, *reached][-1].model_bytes
            reached.append(self._grow(runs, BLOCK - 1))
            start = working_time()
            runs.finding = self._finding(n)
            finding_seconds = working_time() - start
            deadline += finding_seconds / 2
            if sum(own.has_sharp_limit for own in reached) > self.effort and runs.has_sharp_limit:
                return End(Ending.SHARP_LIMIT, "its computed limit is sharp")
            if len(reached) >= 3 and not any(row["excess_risk"] for own in reached[-3:] for row in own.rows):
                return End(Ending.OBSTACLE, "three sizes in a row left no excess")
            n *= RATIO
        return end

    def _completed(self, by_size: list[RunsAtSize], deadline: float) -> bool:
        """Add replicates for as long as all that are lacking should fit before the deadline. Say whether they did."""
        while unfinished := [runs for runs in by_size if runs.lacking(is_last=runs is by_size[-1])]:
            if (
                working_time() + sum(runs.seconds_lacking(is_last=runs is by_size[-1]) for runs in unfinished)
                > deadline
            ):
                return False
            self._grow(unfinished[0], BLOCK)
        return True

    def seconds(self) -> float:
        one_fit = self.sample(self.first).seconds(self._rounds(self.first))
        sweep_seconds = 2 * self.allowance.sweep.replicates * one_fit / RATIO
        return max(SECONDS / self.allowance.curves, sweep_seconds) * 4.0**self.effort


def large_n_runs_of(
    case: Case,
    guards: Limits,
    limited: Collection[Schedule],
    sharp: Collection[Schedule],
    stratified: Collection[Schedule],
) -> Iterator[LargeNRuns]:
    """Those of each curve. The `limited` ones have a computed limit, and the `sharp` ones need no budgeted run beside
    it. The `stratified` ones get their limit from these runs.
    """
    risk = next((m for m in case.measurements if m.table == "results"), None)
    if not isinstance(risk, TrueRisk) or not acts_as(risk, TrueRisk):
        return
    curves = {schedule: case.curve(schedule) for schedule in case.schedules if case.curve(schedule)}
    budgeted_curves = [schedule for schedule in curves if schedule not in sharp and _can_be_judged(case, schedule)]
    for schedule, points in curves.items():
        shared = case.parts, schedule, risk, case.seed, Allowance(case.sweep, guards, len(budgeted_curves))
        last, given = points[-1].n, case.far_sizes(schedule)
        if given is not None:
            for n in (n for n in given if n > last):
                yield AtSize(*shared, n, n == max(given), stratified=n == max(given) and schedule in stratified)
        elif schedule in budgeted_curves:
            budgeted = BudgetedRuns(*shared, RATIO * last, case.sweep.effort, stratified=schedule in stratified)
            if not budgeted.end_at(budgeted.first):
                yield budgeted
        elif schedule in limited:
            sweep_seconds = case.sweep.replicates * sum(point.sample.nominal_seconds(point.t or 0) for point in points)
            if (witness := CheckRuns(*shared).within(last, max(CHECK_SECONDS, sweep_seconds / 8))).sizes:
                yield witness


def _can_be_judged(case: Case, schedule: Schedule) -> bool:
    sizes = [point.n for point in case.curve(schedule)]
    return case.sweep.replicates >= MIN_REPLICATES and len(sizes) >= MIN_SIZES and sizes[-1] >= MIN_SPAN * sizes[0]
