"""The verdicts on a table of results: for each curve and metric, which instruments are heard."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from simulate.analysis.curve import Curve
from simulate.analysis.reading import Need, Reading, Trend, read, unread
from simulate.analysis.rule import Judgement, Verdict, decided, with_farthest
from simulate.analysis.tables import CURVE, METRICS, excess_columns
from simulate.core.arrays import floats
from simulate.core.numerals import size
from simulate.losses import Loss
from simulate.methods.base import CapacityGrowth
from simulate.theory.bracket import Basis, Bracket, unbounded
from simulate.theory.instrument import Computed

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
    """

    loss: Loss | None = None
    capacity: CapacityGrowth = CapacityGrowth.UNKNOWN
    constant: float = math.nan
    limit: Computed = field(default_factory=Computed)
    far: pd.DataFrame = field(default_factory=pd.DataFrame)
    looks: int = 1
    signed: Collection[str] = ()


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
    return pd.DataFrame(rows, columns=[*labels, *JUDGED]).astype({"alpha": float})


def judge_curve(rows: pd.DataFrame, grounds: Grounds, failures: int = 0) -> dict[str, Judgement]:
    """The verdict on each metric of one curve. `overall` is that on the 0-1 risk from every instrument."""
    metrics = [metric for metric in excess_columns(rows) if metric in rows and rows[metric].notna().any()]
    sweeps = {metric: _arrayed(rows, metric) for metric in metrics}
    readings = {metric: _reading(rows, sweeps[metric], metric, grounds, failures) for metric in metrics}
    limit = grounds.limit
    is_phi_falling = any(readings[name].trend is Trend.FALLING for name in _PHI_RISKS if name in readings)
    is_on_its_way = grounds.capacity is CapacityGrowth.GROWING and is_phi_falling
    may_pause = is_on_its_way or limit.path_end < readings["excess_risk"].farthest / 2

    def judgement(metric: str, computed: Bracket | None, bounds: Sequence[Bracket] = ()) -> Judgement:
        reading = readings[metric]
        heard = _heard(reading, computed, bounds, may_pause=may_pause, is_on_its_way=is_on_its_way)
        constant, worst = (grounds.constant, 1.0) if metric == "excess_risk" else (math.nan, math.inf)
        found = decided(sweeps[metric], reading, heard, constant, worst)
        if grounds.far.empty:
            return found
        last = grounds.far[grounds.far["n"] == grounds.far["n"].max()]
        found = replace(found, n_far=float(last["n"].iloc[0]))
        return with_farthest(found, floats(last[metric])) if metric in last else found

    bounds = list(_bounds(rows, readings, grounds.loss))
    overall = judgement("excess_risk", limit.brackets.get("excess_risk"), bounds)
    overall = replace(overall, limit=limit.value, limit_error=limit.error)
    if overall.verdict != Verdict.PLATEAU:
        last = float(sweeps["excess_risk"].means[-1])
        overall = replace(overall, held_back_by=_held_back_by(limit, overall.n_max, last))
    own = {metric: judgement(metric, None if metric in METRICS else limit.brackets.get(metric)) for metric in metrics}
    return {"overall": overall, **own}


def _heard(
    reading: Reading, computed: Bracket | None, bounds: Sequence[Bracket], *, may_pause: bool, is_on_its_way: bool
) -> list[Bracket]:
    """The brackets that count, with the curve's first. `bounds` are upper ends from other metrics."""
    curve = reading.bracket
    if reading.trend is Trend.ARRIVED and may_pause:
        curve = replace(curve, low=0.0, why=f"{curve.why}, but more rounds still gain, so it may be a pause")
        bounds = [replace(bound, rules_out_half=False) for bound in bounds]
    if computed is None or reading.needs is Need.REPAIR:
        return [curve, *bounds]
    if computed.low > 0:  # a curve that is still moving may pass under its limit, so only one that has arrived is heard
        return [curve, computed] if curve.low > 0 else [computed]
    if computed.rules_out_half and curve.low == 0:  # a limit of zero counts once the sample is seen to approach it
        if not (reading.is_judged and (reading.trend is Trend.FALLING or is_on_its_way)):
            why = f"{curve.why}; no floor was computed, but the sample is not yet seen to approach R*"
            return [replace(curve, why=why), *bounds, unbounded(Basis.LIMIT, why)]
        computed = replace(computed, why=f"{computed.why}, and the samples approach it")
    return [curve, *bounds, computed]


def _bounds(rows: pd.DataFrame, readings: Mapping[str, Reading], loss: Loss | None) -> Iterator[Bracket]:
    """Upper ends for the 0-1 risk: ψ⁻¹ of that for a φ-risk, and 2√B of that for the Brier excess B."""
    farthest = readings["excess_risk"].farthest
    end = f"up to n = {size(int(rows['n'].max()))}"
    for metric, name in _PHI_RISKS.items():
        if loss and loss.is_calibrated and metric in readings and readings[metric].trend is Trend.FALLING:
            high = float(loss.psi_inverse(readings[metric].bracket.high))
            why = f"the {name} falls {end}, and bounds the risk through ψ"
            yield Bracket(0.0, high, Basis.PHI_RISK, why, high < farthest / 2)
    is_plug_in = "predicts_by_probability" in rows and rows["predicts_by_probability"].eq(True).all()
    if is_plug_in and "excess_brier" in readings and readings["excess_brier"].trend is Trend.FALLING:
        high = 2 * math.sqrt(readings["excess_brier"].bracket.high)
        yield Bracket(0.0, high, Basis.BRIER, f"the Brier score falls {end}, and bounds the risk", high < farthest / 2)


def _reading(rows: pd.DataFrame, sweep: Curve, metric: str, grounds: Grounds, failures: int) -> Reading:
    if failures:
        return unread(f"{failures} replicates failed, and the rest may be a biased sample", Need.REPAIR)
    if metric in grounds.signed:
        return unread("the metric can be negative, so it is no excess over the best", Need.REPAIR)
    far = grounds.far
    if metric == "excess_phi_risk":
        upper = rows[rows["n"] >= sweep.n[-(len(sweep.n) // 2 + 1)]]
        if _is_unreliable(upper):
            return unread("unreliable: a few test points carry most of the sampled φ-risk", Need.REPAIR)
        far = far.iloc[:0] if _is_unreliable(far) else far
    further = None
    if metric in far and len(far) and np.isfinite(floats(far[metric])).all():
        further = _arrayed(far.assign(replicate=np.arange(len(far))), metric, paired=False)
    idle = grounds.constant if metric == "excess_risk" and not _has_reached_phi_limit(rows, grounds.limit) else math.nan
    reading = read(sweep, further, grounds.capacity, 1 / grounds.looks**2, idle)
    of_zero = float(grounds.loss(np.zeros(1))[0]) if grounds.loss and metric in _PHI_RISKS else math.inf
    if (
        reading.trend is Trend.FALLING and reading.farthest > of_zero
    ):  # as when it explodes, and a few fits rule the mean
        why = f"up to n = {size(int(sweep.n[-1]))} it is above that of the score 0"
        return Reading(unbounded(Basis.CURVE, why), Trend.UNCLEAR, Need.SIZES, reading.farthest)
    return reading


def _held_back_by(limit: Computed, n: int, last: float) -> str:
    """Whichever has the larger part in the last mean: what is left at n = ∞ after as many rounds, or the rest."""
    if not (limit.path and last):
        return ""
    if n in limit.path["excess_risk"]:
        return "rounds" if limit.path["excess_risk"][n] >= last / 2 else "sample"
    return "sample" if limit.path_end < last / 2 else ""


def _is_unreliable(rows: pd.DataFrame) -> bool:
    return "phi_reliable" in rows and bool(rows["phi_reliable"].isin([False]).any())


def _has_reached_phi_limit(rows: pd.DataFrame, limit: Computed) -> bool:
    if math.isnan(limit.phi_value):
        return False
    return bool(rows.loc[rows["n"] == rows["n"].max(), "excess_phi_risk"].mean() <= REACHED * limit.phi_value)


def _arrayed(rows: pd.DataFrame, metric: str, *, paired: bool = True) -> Curve:
    """Unless it is `paired`, each row is a replicate of its own."""
    sizes, column = np.unique(rows["n"], return_inverse=True)
    replicates, row = np.unique(rows["replicate"], return_inverse=True)
    if paired and len(replicates) * len(sizes) > 4 * len(
        rows
    ):  # numbered throughout, so they pair nothing across sizes
        row = np.asarray(rows.groupby("n").cumcount(), np.intp)
    values, present = np.zeros((row.max() + 1, len(sizes))), np.zeros((row.max() + 1, len(sizes)), bool)
    values[row, column], present[row, column] = rows[metric], True
    return Curve(floats(sizes), values, present)
