"""The verdicts on a table of results: for each curve and metric, which limit methods are heard."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from simulate.analysis.curve import Curve
from simulate.analysis.limit_check import has_just_passed, is_falling, objection, stretched
from simulate.analysis.reading import Need, Reading, Trend, read, unread
from simulate.analysis.rule import Judgement, Verdict, decided
from simulate.analysis.tables import METRICS, excess_columns
from simulate.core.arrays import floats
from simulate.core.columns import CURVE
from simulate.core.numerals import interval_in_words, size
from simulate.losses import Loss
from simulate.methods.base import CapacityGrowth
from simulate.theory.limit_interval import SUSPECTED_ROOM, Basis, LimitInterval, unbounded
from simulate.theory.limit_method import SHARP, Computed

JUDGED = ["metric", "verdict", "rate", "rate_low", "rate_high", "floor_high", "n_min", "n_max", "reason", "basis"]
JUDGED += ["limit", "limit_error", "power_law", "held_back_by", "needs", "floor_low", "n_far"]
JUDGED += ["farthest_mean", "farthest_se"]
_PHI_RISKS = {"excess_phi_risk": "φ-risk", "excess_clipped_phi_risk": "clipped φ-risk"}
REACHED = 1.15
"""A φ-risk within this factor of its computed limit has reached it."""


@dataclass(frozen=True, eq=False)
class Grounds:
    """What is known of a curve beside its rows.

    Attributes
    ----------
    capacity : how its models' capacity depends on n.
    constant : the excess risk of the best constant rule.
    limit, far : what was computed at n = ∞, and its rows of the table `far`.
    looks : how often it has been judged on the way to its present size.
    signed : the metrics that can be negative, and so are no excesses.
    moves_in_steps : whether its distribution jumps as n grows, so that no slope over a few sizes is a rate.
    is_coupled : whether the samples of one replicate are nested.
    training_rule : the excess risk of the training distribution's Bayes rule, where another distribution judges it.
    passed : the upper end of a limit that was withdrawn because the means had just fallen through it.
    """

    loss: Loss | None = None
    capacity: CapacityGrowth = CapacityGrowth.UNKNOWN
    constant: float = math.nan
    limit: Computed = field(default_factory=Computed)
    far: pd.DataFrame = field(default_factory=pd.DataFrame)
    looks: int = 1
    signed: Collection[str] = ()
    moves_in_steps: bool = False
    is_coupled: bool = False
    training_rule: float = 0.0
    passed: float = 0.0


CurveGrounds = Mapping[tuple[str, str], Grounds]
"""By case and schedule."""


def verdicts(results: pd.DataFrame, failed: pd.DataFrame, labels: Sequence[str], grounds: CurveGrounds) -> pd.DataFrame:
    """A row per case, schedule and metric, with `overall` first."""
    rows = []
    lost = failed.groupby(CURVE).size().to_dict() if len(failed) else {}
    for (case, schedule), curve in results.groupby(CURVE, sort=False):
        judged = judge_curve(curve, grounds.get((str(case), str(schedule)), Grounds()), lost.get((case, schedule), 0))
        head = curve.iloc[0].reindex(list(labels)).to_dict()
        rows += [head | {"metric": metric} | vars(found) for metric, found in judged.items()]
    table = pd.DataFrame(rows, columns=[*labels, *JUDGED])
    return table.assign(alpha=table["alpha"].astype(float))


def judge_curve(rows: pd.DataFrame, grounds: Grounds, failures: int = 0) -> dict[str, Judgement]:
    """The verdict on each metric of one curve. `overall` is that on the 0-1 risk from every limit method."""
    metrics = [metric for metric in excess_columns(rows) if metric in rows and rows[metric].notna().any()]
    sweeps = {metric: replace(_arrayed(rows, metric), is_coupled=grounds.is_coupled) for metric in metrics}
    curves = {metric: _extended(sweeps[metric], grounds.far, metric) for metric in metrics}
    readings = {name: _reading(rows, sweeps[name], curves[name], name, grounds, failures) for name in metrics}
    limit = grounds.limit
    is_phi_falling = any(readings[name].trend is Trend.FALLING for name in _PHI_RISKS if name in readings)
    is_on_its_way = grounds.capacity is CapacityGrowth.GROWING and is_phi_falling
    may_pause = is_on_its_way or limit.path_end < readings["excess_risk"].farthest / 2

    def judgement(metric: str, computed: LimitInterval | None, bounds: Sequence[LimitInterval] = ()) -> Judgement:
        reading = readings[metric]
        heard = _heard(reading, computed, bounds, may_pause=may_pause, is_on_its_way=is_on_its_way)
        if metric == "excess_risk" and computed is None:
            heard = [_above_training_rule(interval, reading, grounds.training_rule) for interval in heard]
            heard = [_with_room_for(interval, grounds.passed, "it may yet come back up") for interval in heard]
        constant, worst = (grounds.constant, 1.0) if metric == "excess_risk" else (math.nan, math.inf)
        found = decided(sweeps[metric], curves[metric], reading, heard, constant, worst)
        if grounds.moves_in_steps:
            found = replace(found, rate=math.nan, rate_low=math.nan, rate_high=math.nan, power_law=False)
        return found

    bounds = list(_bounds(rows, readings, grounds.loss))
    overall = judgement("excess_risk", limit.intervals.get("excess_risk"), bounds)
    overall = replace(overall, limit=limit.value, limit_error=limit.error)
    if overall.verdict != Verdict.PLATEAU:
        last = float(sweeps["excess_risk"].means[-1])
        overall = replace(overall, held_back_by=_held_back_by(limit, overall.n_max, last))
    judged = {"overall": overall}
    further = {metric: interval for metric, interval in limit.intervals.items() if metric not in METRICS}
    if (own := limit.intervals.get("excess_risk")) and own.low > 0:  # a curve may fall and yet have a known limit
        further["excess_risk"] = own
    judged |= {metric: judgement(metric, further.get(metric)) for metric in metrics}
    for metric, why in limit.withdrawn.items():
        name = "overall" if metric == "excess_risk" else metric
        judged[name] = replace(judged[name], reason=f"{judged[name].reason}; {why}")
    return judged


def checked_against_samples(rows: pd.DataFrame, grounds: Grounds) -> Grounds:
    """Without the computed intervals that the largest samples refute. If that of the 0-1 risk goes, all do."""
    limit = grounds.limit
    metrics = [name for name in [*limit.intervals, *_PHI_RISKS] if name in rows and rows[name].notna().any()]
    if not limit.intervals or "excess_risk" not in metrics:
        return grounds
    curves = {metric: _extended(_arrayed(rows, metric), grounds.far, metric) for metric in metrics}
    last = float(curves["excess_risk"].means[-1])
    is_gaining = any(is_falling(curves[name]) for name in _PHI_RISKS if name in curves) or limit.path_end < last / 2
    is_idle = 0.9 < last / (_idle_excess(rows, grounds) or math.nan) < 1.25
    may_move = grounds.capacity is CapacityGrowth.GROWING and (is_gaining or is_idle)
    intervals, withdrawn = {}, {}
    for metric in sorted(limit.intervals.keys() & curves.keys()):
        interval = limit.intervals[metric]
        if cause := objection(limit, metric, curves[metric], may_move=may_move):
            ends = interval_in_words(interval.low, interval.high, "{} to {}")
            withdrawn[metric] = f"the computed limit ({ends}) is withdrawn, since {cause}"
        else:
            intervals[metric] = stretched(interval, curves[metric], limit.spread)
    if "excess_risk" in withdrawn:
        interval = limit.intervals["excess_risk"]
        passed = interval.high if has_just_passed(interval, curves["excess_risk"]) else 0.0
        return replace(grounds, limit=Computed(withdrawn=withdrawn), passed=passed)
    return replace(grounds, limit=replace(limit, intervals=intervals, withdrawn=withdrawn))


def _heard(
    reading: Reading,
    computed: LimitInterval | None,
    bounds: Sequence[LimitInterval],
    *,
    may_pause: bool,
    is_on_its_way: bool,
) -> list[LimitInterval]:
    """The intervals that count, with the curve's first. `bounds` are upper ends from other metrics."""
    curve = reading.interval
    if reading.needs is Need.REPAIR:
        computed = None
    # The check run has let the computed limit stand, so a curve that lies above it is taken to be moving still.
    is_above = computed is not None and curve.low > computed.high
    if reading.trend is Trend.ARRIVED and (may_pause or is_above):
        cause = "more rounds still gain" if may_pause else "a lower limit was computed"
        curve, bounds = replace(curve, low=0.0, why=f"{curve.why}, but {cause}, so it may be a pause"), []
    if computed is None:
        return [curve, *bounds]
    if computed.low > 0:  # a curve that is still moving may pass under its limit, so only one that has arrived is heard
        return [curve, computed] if curve.low > 0 else [computed]
    if not computed.suspected and curve.low == 0 and computed.high < math.inf:
        if not (reading.is_judged and (reading.trend is Trend.FALLING or is_on_its_way)):
            why = f"{curve.why}; no positive limit was computed, but the samples are not yet seen to approach R*"
            return [replace(curve, why=why), *bounds, unbounded(Basis.LIMIT, why)]
        computed = replace(computed, why=f"{computed.why}, and the samples approach it")
    return [curve, *bounds, computed]


def _above_training_rule(interval: LimitInterval, reading: Reading, excess: float) -> LimitInterval:
    """A method that learns noisy or shifted data ends at their Bayes rule, however fast its curve falls on the way.

    Only a curve that has passed far below that rule's excess shows that it does something else.
    """
    if not excess < SHARP * reading.farthest:
        return interval
    return _with_room_for(interval, excess, f"the Bayes rule of the training distribution leaves about {excess:.2g}")


def _with_room_for(interval: LimitInterval, suspected: float, cause: str) -> LimitInterval:
    """An upper end that allows for a limit of about this height, which the curve itself does not show."""
    if interval.low > 0 or interval.high == math.inf or not suspected > 0:
        return interval
    high, why = max(interval.high, SUSPECTED_ROOM * suspected), f"{interval.why}, but {cause}"
    return replace(interval, high=high, why=why, is_zero=False, suspected=max(interval.suspected, suspected))


def _bounds(rows: pd.DataFrame, readings: Mapping[str, Reading], loss: Loss | None) -> Iterator[LimitInterval]:
    """Upper ends for the 0-1 risk: ψ⁻¹ of that for a φ-risk, and 2√B of that for the Brier excess B."""
    for metric, name in _PHI_RISKS.items():
        if loss and loss.is_calibrated and metric in readings and readings[metric].trend is Trend.FALLING:
            high = float(loss.psi_inverse(readings[metric].interval.high))
            why = f"the {name} falls, and bounds the risk through ψ"
            yield LimitInterval(0.0, high, Basis.PHI_RISK, why)
    is_plug_in = "predicts_by_probability" in rows and rows["predicts_by_probability"].eq(True).all()
    if is_plug_in and "excess_brier" in readings and readings["excess_brier"].trend is Trend.FALLING:
        high = 2 * math.sqrt(readings["excess_brier"].interval.high)
        yield LimitInterval(0.0, high, Basis.BRIER, "the Brier score falls, and bounds the risk")


def _extended(sweep: Curve, far: pd.DataFrame, metric: str) -> Curve:
    """With the large-n runs, if they are sound."""
    if metric not in far or far.empty or not np.isfinite(floats(far[metric])).all():
        return sweep
    if metric == "excess_phi_risk" and _is_unreliable(far):
        return sweep
    return sweep.extended(_arrayed(far.assign(replicate=np.arange(len(far))), metric, paired=False))


def _reading(rows: pd.DataFrame, sweep: Curve, curve: Curve, metric: str, grounds: Grounds, failures: int) -> Reading:
    if failures:
        return unread(f"{failures} replicates failed, and the rest may be a biased sample", Need.REPAIR)
    if metric in grounds.signed:
        return unread("the metric can be negative, so it is no excess over the best", Need.REPAIR)
    if metric == "excess_phi_risk" and _is_unreliable(rows[rows["n"] >= sweep.upper_half.n[0]]):
        return unread("unreliable: a few test points carry most of the sampled φ-risk", Need.REPAIR)
    idle = _idle_excess(rows, grounds) if metric == "excess_risk" else math.nan
    reading = read(sweep, curve, grounds.capacity, 1 / grounds.looks**2, idle)
    of_zero = math.inf
    if grounds.loss and metric in _PHI_RISKS:
        of_zero = float(grounds.loss(np.zeros(1))[0])
    if reading.trend is Trend.FALLING and reading.farthest > of_zero:  # it explodes, and a few fits rule the mean
        why = f"up to n = {size(int(curve.n[-1]))} it is above that of the score 0"
        return Reading(unbounded(Basis.CURVE, why), Trend.UNCLEAR, Need.SIZES, reading.farthest)
    return reading


def _held_back_by(limit: Computed, n: int, last: float) -> str:
    """Whichever has the larger part in the last mean: what is left at n = ∞ after as many rounds, or the rest."""
    if not (limit.path and last):
        return ""
    if n in limit.path["excess_risk"]:
        if limit.path["excess_risk"][n] >= last / 2:
            return "rounds"
        return "sample"
    return "sample" if limit.path_end < last / 2 else ""


def _is_unreliable(rows: pd.DataFrame) -> bool:
    return "phi_reliable" in rows and bool(rows["phi_reliable"].isin([False]).any())


def _idle_excess(rows: pd.DataFrame, grounds: Grounds) -> float:
    """That of a model yet to start. It is NaN once the φ-risk has reached its limit, or left that of f = 0."""
    largest = rows[rows["n"] == rows["n"].max()]
    last = largest.reindex(columns=["excess_phi_risk", "train_phi_risk"]).astype(float).mean()
    has_arrived = last["excess_phi_risk"] <= REACHED * grounds.limit.phi_value
    has_left = grounds.loss is not None and last["train_phi_risk"] < 0.98 * float(grounds.loss(np.zeros(1))[0])
    return math.nan if has_arrived or has_left else grounds.constant


def _arrayed(rows: pd.DataFrame, metric: str, *, paired: bool = True) -> Curve:
    """Unless it is `paired`, each row is a replicate of its own."""
    sizes, column = np.unique(rows["n"], return_inverse=True)
    replicates, row = np.unique(rows["replicate"], return_inverse=True)
    # If they are numbered throughout, they pair nothing across sizes.
    if paired and len(replicates) * len(sizes) > 4 * len(rows):
        row = np.asarray(rows.groupby("n").cumcount(), np.intp)
    values, present = np.zeros((row.max() + 1, len(sizes))), np.zeros((row.max() + 1, len(sizes)), bool)
    values[row, column], present[row, column] = rows[metric], True
    return Curve(floats(sizes), values, present)
