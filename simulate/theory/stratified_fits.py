"""The limit of any classifier, from its own fits to stratified samples.

A fit to a stratified sample of m points is about as near to the method's limit as a fit to a far larger real sample,
provided that the method cannot tell single points apart. If it can, as neighbours and full trees do, then it learns
from the regular labels what it never learns from real ones. So a value counts only if it passes all of these checks:

1. The fitted model does not grow with its sample, except by its rounds.
2. The fitted score has come to rest across the sizes m/16, m/4 and m.
3. Real samples close in on the value.

A method that takes weights is given the same large weight for every point, so a penalty that would fade only at a far
larger n has faded already.

All of it depends only on the seed and on the size of the large-n runs that it accompanies.
"""

import math
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from simulate.adapters.sending import pickled_size
from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.score import Ranked, Score
from simulate.core.seeds import generator, seed_globals
from simulate.design.standard import TrueRisk
from simulate.design.sweep import Growth, Schedule
from simulate.design.trial import Trial
from simulate.methods.base import CapacityGrowth
from simulate.samples.parts import Parts
from simulate.samples.points import Points
from simulate.samples.stratified import stratified_sample

BOUNDED = 1.3
"""A model that grows by less than this, with four times the sample, is of bounded size."""
FITS, SMALL_FITS, REAL_FITS = 4, 16, 8
"""How many fits there are at m and m/4; at m/16, stratified or real; and to real samples of the largest size."""
LEAST_SIZE, SCORED_POINTS = 2**12, 2**11
WEIGHT = 10**6
SLOWING = 0.75
"""A change from one size to the next must be under this share of the change before it."""
SHARP_SHARE = 0.08
"""An interval narrower than this share of a positive limit leaves nothing for further large-n runs to add."""
_STRATIFYING = 4
"""The stage of a trial's random numbers that draws a stratified sample."""


class Doubt(StrEnum):
    """Why stratified samples give no limit."""

    TOO_SMALL = "no stratified sample of a useful size was affordable; raise sweep.effort"
    GROWS = "its fitted model grows with the sample, so a fit to a stratified sample would mislead"
    MOVING = "its fits to stratified samples have not come to rest"
    APART = "real samples do not close in on its fits to stratified samples"


class Estimate(NamedTuple):
    low: float
    value: float
    high: float


@dataclass(frozen=True)
class Finding:
    """The limit of each metric that has one, or the `doubt` about that of the 0-1 risk.

    Where there is a doubt, `weighted` is the excess risk under large weights, if that is under half of what it is
    without them. A level stretch of the curve may then be only a pause.
    """

    limits: dict[str, Estimate] = field(default_factory=dict)
    doubt: str = ""
    is_sharp: bool = False
    weighted: float = math.nan

    @property
    def columns(self) -> dict[str, Any]:
        """For the table `far`."""
        ends = {
            f"limit_{end}_{metric}": number
            for metric, estimate in self.limits.items()
            for end, number in estimate._asdict().items()
        }
        return ends | {"no_limit": str(self.doubt), "weighted_excess_risk": self.weighted}


class _Fit(NamedTuple):
    """A fit's row of risks, its scores at some fixed points, and the bytes of its model for each round."""

    risks: dict[str, Any]
    scores: Floats
    size: float


@dataclass(eq=False)
class StratifiedFits:
    """Those of one curve, each made once. `real(n, replicate)` gives the row of risks of a real sample."""

    parts: Parts
    schedule: Schedule
    risk: TrueRisk
    seed: int
    real: Callable[[int, int], dict[str, Any]]
    _fits: dict[tuple[int, int, int], _Fit] = field(default_factory=dict)

    def finding(self, n: int, seconds: float) -> Finding:
        """Beside real samples of size n, one fit to which takes so many nominal `seconds`."""
        size = self._affordable(n, 2 * seconds)
        if size < LEAST_SIZE:
            return Finding(doubt=Doubt.TOO_SMALL)
        if self._grows(size // 4, weight=1):  # under large weights, a kernel machine could take hours
            return Finding(doubt=Doubt.GROWS)
        metrics = ["excess_risk", *(metric.column for metric in self.risk.metrics)]
        metrics = [name for name in metrics if not math.isnan(self._fit(size // 4, 0).risks[name])]
        estimate = self._estimate("excess_risk", size)
        if estimate is None or not self._with_real_samples(estimate, "excess_risk", size, n):
            return Finding(doubt=Doubt.APART if estimate else Doubt.MOVING, weighted=self._gained_by_weights(size // 4))
        found = {name: self._estimate(name, size) for name in metrics}
        found = {name: own and self._with_real_samples(own, name, size, n) for name, own in found.items()}
        limits = {name: own for name, own in found.items() if own}
        sharp = [name for name in limits if self._is_sharp(limits[name], name, n)]
        return Finding(limits, is_sharp=sharp == metrics)

    def _rounds(self, size: int) -> int:
        """A growing t is given more rounds than a real sample would get, since there is little noise to fit."""
        if self.schedule.kind is Growth.POWER:
            return math.ceil(4 * math.sqrt(size))
        return self.schedule.t(size) or 0

    def _affordable(self, n: int, seconds: float) -> int:
        size = 1 << (min(n, 2**20).bit_length() - 1)
        while size >= LEAST_SIZE and Points(self.parts, size).nominal_seconds(self._rounds(size)) > seconds:
            size //= 4
        return size

    def _trial(self, size: int, replicate: int, weight: int) -> Trial:
        place = self.seed, self.parts.stream, size, replicate, _STRATIFYING
        seed_globals(*place)
        train, rounds = self.parts.scenario.at(size).train, self._rounds(size)
        sample = stratified_sample(train, size, generator(*place))
        if weight > 1:
            sample = replace(sample, counts=np.full(size, float(weight)))
        return Trial(self.parts, self.seed, weight * size, replicate, rounds, given=sample, stops=[rounds])

    def _fit(self, size: int, replicate: int, weight: int | None = None) -> _Fit:
        weight = weight or self._weight
        if (size, replicate, weight) in self._fits:
            return self._fits[size, replicate, weight]
        trial, rounds = self._trial(size, replicate, weight), self._rounds(size)
        test = self.parts.scenario.at(size).test
        score = trial.model.score(rounds or None)
        model_size = pickled_size(score)
        risks = replace(self.risk, points=_test_points(size)).true_risks(trial, rounds or None)
        seed_globals(self.seed, _STRATIFYING)
        scores = _real_scores(score, test.rows(test.draw(SCORED_POINTS, generator(self.seed, _STRATIFYING))))
        return self._fits.setdefault((size, replicate, weight), _Fit(risks, scores, model_size / max(rounds, 1)))

    def _values(self, metric: str, size: int, count: int = FITS) -> Floats:
        return floats([self._fit(size, replicate).risks[metric] for replicate in range(count)])

    @cached_property
    def _weight(self) -> int:
        """That of each point. Some ensembles draw one row for each unit of weight, which shows in their memory."""
        if not self.parts.method.takes_weights:
            return 1
        size, weight = 2**8, 2**12
        light, heavy = (_peak_bytes(partial(self._trial, size, 0, own)) for own in (2, weight))
        return WEIGHT if heavy < light + size * weight else 1

    def _gained_by_weights(self, size: int) -> float:
        weighted, plain = self._values("excess_risk", size), self._fit(size, 0, weight=1).risks["excess_risk"]
        return float(weighted.mean()) if weighted.max() < plain / 2 else math.nan

    def _grows(self, size: int, weight: int | None = None) -> bool:
        return self._fit(size, 0, weight).size > BOUNDED * self._fit(size // 4, 0, weight).size

    def _estimate(self, metric: str, size: int) -> Estimate | None:
        """A positive limit if the value has come to rest, and an upper bound if it falls fast."""
        small, middle = self._values(metric, size // 16, SMALL_FITS), self._values(metric, size // 4)
        large = self._values(metric, size)
        if not np.isfinite([*small, *middle, *large]).all() or self._grows(size):
            return None
        value = float(large.mean())
        # The small samples are many, so a tie that the large ones all happened to break alike shows among them.
        noise = float(max(large.std(ddof=1), middle.std(ddof=1) / 3, small.std(ddof=1) / 9)) / math.sqrt(FITS)
        recent, earlier = float(value - middle.mean()), float(middle.mean() - small.mean())
        # Most of the change that is still to come goes the way that the changes so far have gone.
        to_come = [0.0, 2 * recent, 0.6 * earlier, -recent / 2]
        low, high = value + min(to_come) - 3 * noise - 0.005 * value, value + max(to_come) + 3 * noise + 0.005 * value
        is_steady = abs(recent) > max(8 * noise, SLOWING * abs(earlier), 0.005 * value)
        if high < 2 * low and not is_steady and self._can_rest and not self._scores_move(size):
            return Estimate(low, value, high)
        unseen = self._unseen(metric, size)
        if value <= max(small.mean() / 5, unseen):
            return Estimate(0.0, value, value + 3 * noise + float(middle.mean()) / 4 + unseen)
        return None

    def _unseen(self, metric: str, size: int) -> float:
        """The excess that may lie where no test point has fallen, by the rule of three."""
        evaluator = self._fit(size, 0).risks["evaluator"]
        if evaluator == "finite" or (metric == "excess_risk" and evaluator not in ("sampled", "factorised")):
            return 1e-3 / size
        return 3 / (FITS * (_test_points(size) + _test_points(size // 4)))

    @property
    def _can_rest(self) -> bool:
        """A parameter that is known to follow n may change too slowly to be seen."""
        return self.parts.method.capacity_growth is not CapacityGrowth.GROWING

    def _scores_move(self, size: int) -> bool:
        """The risk can pause while the score moves on. Even its scale counts, since a strong penalty shrinks it."""
        scores = [floats([self._fit(own, k).scores for k in range(FITS)]) for own in (size // 16, size // 4, size)]
        if _distance(scores[0], scores[2]) > 0.15:
            return True
        small, middle, large = (own / np.maximum(own.std(axis=1, keepdims=True), 1e-300) for own in scores)
        return _distance(middle, large) > max(SLOWING * _distance(small, middle, sure=False), 1e-3)

    def _real_values(self, metric: str, n: int, count: int) -> Floats:
        return floats([self.real(n, replicate)[metric] for replicate in range(count)])

    def _with_real_samples(self, estimate: Estimate, metric: str, size: int, n: int) -> Estimate | None:
        """Single real samples must lie within its own scatter, or much nearer than at a 16th of their size.

        It is widened by what would remain of their distance if that fell as slowly as n^−⅓, as a cut's position does.
        """
        low, value, high = estimate
        real, earlier = self._real_values(metric, n, REAL_FITS), self._real_values(metric, n // 16, SMALL_FITS)
        near, far = (math.sqrt(np.mean((own - value) ** 2)) for own in (real, earlier))
        by_test_points = max(self.real(n, replicate)[f"{metric}_se"] for replicate in range(REAL_FITS))
        scatter = math.hypot(self._values(metric, size).std(ddof=1), by_test_points)
        if not near <= max(0.6 * far, 2 * scatter + (high - value) / 2):
            return None
        lasting = max(near - (far - near) / (16 ** (1 / 3) - 1), 0)
        end = value + float(np.clip(real.mean() - value, -lasting, lasting))
        if end <= 0 < low:
            return None
        return Estimate(min(low, end), value, max(high, end))

    def _is_sharp(self, estimate: Estimate, metric: str, n: int) -> bool:
        """A positive limit is not, while real samples lie well under it: larger ones must show them coming back."""
        real = float(self._real_values(metric, n, REAL_FITS).mean())
        if estimate.low:
            return estimate.high - min(estimate.low, real / 0.9) < SHARP_SHARE * estimate.value
        return estimate.high < max(real / 4, 1e-5)


def _peak_bytes(trial_of: Callable[[], Trial]) -> int:
    """The most memory that its fit takes at once."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        trial = trial_of()
        trial.model.score(trial.rounds or None)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _test_points(size: int) -> int:
    return int(np.clip(4 * size, 2**14, 2**16))


def _real_scores(score: Score, X: Floats) -> Floats:
    """The finest that it has, less their mean. Extreme ones are cut back, so that a few cannot hide the rest."""
    values = np.nan_to_num(on_copies(score.ranks if isinstance(score, Ranked) else score, X), posinf=1e9, neginf=-1e9)
    values = np.clip(values, *np.quantile(values, [0.01, 0.99], axis=0))
    return floats(values - values.mean(axis=0)).ravel()


def _distance(first: Floats, second: Floats, *, sure: bool = True) -> float:
    """That between the means of two sets of scores, as a share of the second's size.

    If it is to be `sure`, it is what remains after three times the part that their scatter explains.
    """
    square = np.mean((first.mean(axis=0) - second.mean(axis=0)) ** 2)
    by_chance = sum(np.mean(own.var(axis=0, ddof=1)) / len(own) for own in (first, second))
    return math.sqrt(max(float(square - (3 if sure else 1) * by_chance), 0) / max(float(np.mean(second**2)), 1e-300))
