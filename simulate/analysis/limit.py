"""What the fits at n = ∞ say of one curve, as brackets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.bracket import Basis, Bracket, unbounded
from simulate.core.numerals import with_error
from simulate.theory.choice import SpanRole
from simulate.theory.clouds import COARSER

GRAIN = 32
"""An excess within the mass of this many points of a cloud is beneath its resolution."""
FINE = 2**13
"""A smaller cloud is too coarse to show that a fixed capacity leaves no floor."""
SHARP = 10
"""The span rules out a floor when its upper end is this many times below the farthest mean."""


@dataclass(frozen=True, eq=False)
class Limit:
    """What was computed at n = ∞ for one curve.

    Attributes
    ----------
    value, error : the 0-1 excess; NaN where only a bound or a path is known.
    brackets : by metric.
    phi_value, phi_error : the excess φ-risk.
    path, path_end : for a capacity that grows, both excesses with unlimited data after the rounds of each of the
        curve's n, and the 0-1 excess after the most rounds that were run.
    is_fixed, converged : whether the capacity is fixed, and whether a solver met its tolerance.
    """

    value: float = math.nan
    error: float = math.nan
    brackets: Mapping[str, Bracket] = field(default_factory=dict)
    phi_value: float = math.nan
    phi_error: float = math.nan
    path: pd.DataFrame = field(default_factory=pd.DataFrame)
    path_end: float = math.nan
    is_fixed: bool = False
    converged: bool = True


CurveLimits = Mapping[tuple[str, str], Limit]
"""By case and schedule."""


def limit_of(
    instruments: Mapping[str, Any], population: pd.DataFrame, span: pd.DataFrame, farthest: Mapping[str, float]
) -> Limit | None:
    """From a case's rows of the two tables, and the curve's farthest mean of each metric. None if nothing is known."""
    limit = _from_clouds(population, instruments["clouds"]) if "clouds" in instruments and len(population) else None
    if "span" not in instruments or not (instruments["span"]["is_dense"] or len(span)):
        return limit
    role, is_dense = SpanRole[instruments["span"]["role"]], instruments["span"]["is_dense"]
    limit = limit or Limit()
    brackets = dict(limit.brackets)
    if is_dense and role is not SpanRole.HINT:
        why = "the best score in the span is the Bayes rule"
        brackets["excess_risk"] = Bracket(0.0, 0.0, Basis.LIMIT, why, rules_out_half=True)
        limit = replace(limit, value=0.0, error=0.0)
    for row in span.to_dict("records") if instruments["span"]["has_rows"] else ():
        metric, low, value, high = (row[name] for name in ("metric", "low", "value", "high"))
        if metric == "excess_phi_risk":
            limit = replace(limit, phi_value=value, phi_error=high - value)
        elif metric == "excess_risk" and is_dense:
            continue
        elif metric == "excess_risk" or role is SpanRole.BOTH_ENDS:
            brackets[metric] = _from_span(role, low, value, high, farthest.get(metric, math.nan))
        if metric == "excess_risk" and role is SpanRole.BOTH_ENDS:
            limit = replace(limit, value=value, error=max(high - value, value - low))
    return replace(limit, brackets=brackets)


def _from_span(role: SpanRole, low: float, value: float, high: float, farthest: float) -> Bracket:
    if low > 0 and role is SpanRole.BOTH_ENDS:
        return Bracket(low, high, Basis.LIMIT, "that is what the best score in the span leaves")
    is_zero = low == 0 and (high == 0 or SHARP * high < farthest)
    if is_zero:
        why = "the best score in the span leaves no more than that"
        bracket = Bracket(0.0, high, Basis.LIMIT, why, rules_out_half=True)
    else:
        why = f"the best score in the span leaves {with_error(value, max(high - value, value - low), digits=1)}"
        bracket = Bracket(0.0, high, Basis.LIMIT, why, suspected=max(value, high / SHARP))
    return unbounded(Basis.LIMIT, why, bracket.suspected) if role is SpanRole.HINT else bracket


def _from_clouds(rows: pd.DataFrame, fits: Mapping[str, Any]) -> Limit | None:
    """`fits` are the settings of a `CloudFits`."""

    def at(cloud: int, n: int, t: int) -> pd.DataFrame:
        return rows[(rows["cloud"] == cloud) & (rows["n"] == n) & (rows["t"] == t)]

    size, fine, coarse = fits["last"][0], at(*fits["last"]), at(*fits["check"])
    if min(len(fine), len(coarse)) < fits["replicates"]:
        return None
    value = float(fine["excess_risk"].mean())
    if fits["path"] is not None:
        columns = ["excess_risk", "excess_phi_risk"]
        means = {n: at(size, *stop)[columns].mean() for n, *stop in fits["path"]}
        return Limit(path=pd.DataFrame.from_dict(means, orient="index").reindex(columns=columns), path_end=value)

    by_cloud = float(coarse["excess_risk"].mean()) - value
    by_chance = math.hypot(*(float(np.std(own["excess_risk"], ddof=1)) / math.sqrt(len(own)) for own in (fine, coarse)))
    # A value that falls with the cloud may have far to go. The fit's excess on its own cloud errs on the other side.
    cloud_error = max(2 * (by_cloud - by_chance), -by_cloud - by_chance, abs(value - fine["on_cloud"].mean()))
    error = 1e-3 * value + float(fine["excess_risk"].std() + fine["excess_risk_se"].mean() + cloud_error)
    converged = bool(fine["converged"].all())
    # Only the grain of the cloud may be left of a limit of zero, and it must shrink with the cloud.
    is_grain = value <= GRAIN / size and value <= (value + by_cloud) / math.sqrt(COARSER) + 1e-12
    is_zero = value <= 1e-12 if fits["is_exact"] else size >= FINE and (is_grain or value <= 2 / size)
    if value > max(2 * error, 1e-12) and converged:
        why = "that is what a fit to P itself leaves"
        bracket = Bracket(value - 1.5 * error, value + 1.5 * error, Basis.LIMIT, why)
    elif is_zero:
        error = max(error, value)
        bracket = Bracket(0.0, value + error, Basis.LIMIT, "a fit to P itself leaves no more than that", True)
    else:
        why = (
            f"a fit to P itself leaves {with_error(value, error, digits=1)}, which is neither clearly positive nor zero"
        )
        bracket = Bracket(0.0, value + 1.5 * error, Basis.LIMIT, why, suspected=max(value, 1e-12))
    phi = float(fine["excess_phi_risk"].mean())
    phi_error = float(fine["excess_phi_risk"].std() + abs(coarse["excess_phi_risk"].mean() - phi))
    return Limit(value, error, {"excess_risk": bracket}, phi, phi_error, is_fixed=True, converged=converged)


def held_back_by(limit: Limit, n: int, last: float) -> str:
    """Whichever has the larger part in the last mean: what is left at n = ∞ after as many rounds, or the rest."""
    if limit.path.empty or not last:
        return ""
    if n in limit.path.index:
        return "rounds" if limit.path["excess_risk"].iloc[-1] >= last / 2 else "sample"
    return "sample" if limit.path_end < last / 2 else ""
