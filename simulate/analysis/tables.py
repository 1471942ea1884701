"""Summaries and verdicts for a table of results."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.curve import Curve
from simulate.analysis.limit import CurveLimits, with_limit
from simulate.analysis.rule import FLAT, Basis, Judgement, Need, Verdict, judge, undecided
from simulate.core.arrays import floats
from simulate.losses import Loss

METRICS = ["excess_risk", "excess_phi_risk", "excess_clipped_phi_risk"]
TRAINING = ["train_error", "train_phi_risk"]
CURVE = ["case", "schedule"]
LABELS = ["case", "distribution", "method", "learner", "loss", "schedule", "alpha"]
JUDGED = ["metric", "verdict", "rate", "rate_low", "rate_high", "floor_high", "n_min", "n_max", "reason"]
JUDGED += ["basis", "limit", "limit_error", "power_law", "held_back_by", "needs"]
_NAMES = {"excess_phi_risk": "φ-risk", "excess_clipped_phi_risk": "clipped φ-risk"}


def excess_columns(results: pd.DataFrame) -> list[str]:
    """The three standard metrics, and any further ones that the table has."""
    further = [str(name) for name in results if re.fullmatch(r"excess_\w+(?<!_se)", str(name)) and name not in METRICS]
    return METRICS + further


def summarise(results: pd.DataFrame, failed: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """A row per case, schedule, n and metric. Means are never trimmed, since that would hide stuck replicates."""
    place = [*CURVE, "n"]
    both = pd.concat(
        [results.assign(failed=False), failed.assign(failed=True)] if len(failed) else [results.assign(failed=False)]
    )
    heads = both.drop_duplicates(place).reindex(columns=[*labels, "n", "t"])
    cell = both.groupby(place, sort=False).ngroup().to_numpy()
    if "t" in both:  # which varies under a stopping rule
        heads["t"] = both["t"].astype(float).groupby(cell).quantile(interpolation="lower").to_numpy()
        heads["t"] = heads["t"] if heads["t"].isna().any() or both["t"].dtype == float else heads["t"].astype(int)
    lost = both["failed"].groupby(cell).sum().to_numpy()
    pieces = []
    for metric in excess_columns(results) + TRAINING:
        values = (
            both[metric].astype(float).reset_index(drop=True) if metric in both else pd.Series(np.nan, range(len(both)))
        )
        grouped = values.groupby(cell)
        # Scaled by the largest value, so that the squares of a φ-risk near overflow stay finite.
        scale = values.abs().groupby(cell).max().replace(0, 1).to_numpy()
        with np.errstate(invalid="ignore"):  # an overflow has no error
            spread = (values / scale[cell]).groupby(cell).sem().to_numpy() * scale
        columns: dict[str, Any] = {
            "mean": grouped.mean(),
            "se": spread,
            "median": grouped.median(),
            "worst": grouped.max(),
        }
        piece = heads.reset_index(drop=True).assign(metric=metric, **columns, replicates=grouped.count(), failed=lost)
        pieces.append(piece[(piece["replicates"] > 0) | ((piece["failed"] > 0) & (metric == METRICS[0]))])
    return pd.concat(pieces).sort_index(kind="stable").reset_index(drop=True)


def verdicts(
    results: pd.DataFrame,
    failed: pd.DataFrame,
    labels: Sequence[str],
    losses: Mapping[str, Loss | None],
    limits: CurveLimits | None = None,
    looks: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """A row per case, schedule and metric, with `overall` first. `losses` and `looks` are by case."""
    rows = []
    lost = failed.groupby(CURVE).size().to_dict() if len(failed) else {}
    for (case, schedule), curve in results.groupby(CURVE, sort=False):
        label = str(case)
        judged = judge_curve(curve, losses.get(label), lost.get((case, schedule), 0), (looks or {}).get(label, 1))
        if limit := (limits or {}).get((label, str(schedule))):
            judged["overall"] = with_limit(judged["overall"], limit, curve.groupby("n")[METRICS[:2]].mean())
        head = curve.iloc[0].reindex(list(labels)).to_dict()
        rows += [head | {"metric": metric} | vars(found) for metric, found in judged.items()]
    return pd.DataFrame(rows, columns=[*labels, *JUDGED]).astype({"alpha": float})


def judge_curve(curve: pd.DataFrame, loss: Loss | None, failures: int = 0, looks: int = 1) -> dict[str, Judgement]:
    """The verdict on each metric of one case and schedule, from its rows alone, with `overall` first."""
    judged = {
        m: _judge(curve, m, failures, looks) for m in excess_columns(curve) if m in curve and curve[m].notna().any()
    }
    last = curve.loc[curve["n"] == curve["n"].max(), list(judged)].mean()
    return {"overall": _overall(judged, last, loss, _has_paused(curve)), **judged}


def _has_paused(curve: pd.DataFrame) -> bool:
    """Whether the 0-1 risk has clearly all but stopped falling over the last three sizes."""
    recent = _arrayed(curve, "excess_risk").last(3)
    is_usable = len(recent.n) == 3 and recent.counts.min() > 1 and (recent.means > 0).all()
    return bool(is_usable and recent.rate()[2] < 2 * FLAT)


def _arrayed(curve: pd.DataFrame, metric: str) -> Curve:
    sizes, column = np.unique(curve["n"], return_inverse=True)
    replicates, row = np.unique(curve["replicate"], return_inverse=True)
    if len(replicates) * len(sizes) > 4 * len(curve):  # numbered throughout, so they pair nothing across sizes
        row = np.asarray(curve.groupby("n").cumcount(), np.intp)
    values, present = np.zeros((row.max() + 1, len(sizes))), np.zeros((row.max() + 1, len(sizes)), bool)
    values[row, column], present[row, column] = curve[metric], True
    return Curve(floats(sizes), values, present)


def _judge(curve: pd.DataFrame, metric: str, failures: int, looks: int) -> Judgement:
    arrays = _arrayed(curve, metric)
    found = judge(arrays.n, arrays.excess, arrays.present, looks=looks)
    upper = curve[curve["n"] >= arrays.n[-(len(arrays.n) // 2 + 1)]]
    if failures:
        reason = f"{failures} replicates failed, and the rest may be a biased sample"
    elif metric == "excess_phi_risk" and "phi_reliable" in curve and upper["phi_reliable"].isin([False]).any():
        reason = "unreliable: a few test points carry most of the sampled φ-risk"
    else:
        return found
    return undecided(reason, Need.REPAIR, found.n_min, found.n_max)


def _overall(judged: Mapping[str, Judgement], last: "pd.Series[float]", loss: Loss | None, paused: bool) -> Judgement:
    """The 0-1 curve's verdict, unless a converging φ-risk decides it through the ψ bound."""
    plain = judged["excess_risk"]
    if loss is None or not loss.is_calibrated or plain.verdict == Verdict.CONVERGING:
        return plain
    for metric, name in _NAMES.items():
        if metric in judged and judged[metric].verdict == Verdict.CONVERGING and last[metric] < loss.psi(1.0):
            plain = replace(plain, basis=Basis.PHI_RISK.value)
            if paused or plain.verdict != Verdict.INCONCLUSIVE:
                reason = f"the {name} converges, but the 0-1 risk does not fall at the end: add larger n"
                return replace(plain, verdict=Verdict.INCONCLUSIVE.value, reason=reason, needs=Need.SIZES.value)
            bound = float(np.fmin(loss.psi_inverse(judged[metric].floor_high), plain.floor_high))
            reason = f"the {name} converges, so by the ψ bound the risk does; its limit is at most {bound:.2g}"
            return replace(plain, verdict=Verdict.CONVERGING.value, reason=reason, floor_high=bound, needs="")
    return plain
