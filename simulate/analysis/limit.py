"""A curve's computed limit, and the verdict that follows from it. A computed limit outranks an extrapolated one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

import pandas as pd

from simulate.analysis.rule import Basis, Judgement, Need, Verdict
from simulate.core.arrays import floats
from simulate.formats.numerals import with_error
from simulate.limits.clouds import COARSER, CloudFits, Stop

STILL = 0.7
"""A φ-risk that keeps this share of itself over eight times the rounds holds still."""
GRAIN = 32
"""An excess within the mass of this many points of a cloud is beneath its resolution."""
FINE = 2**13
"""A smaller cloud is too coarse to show that a fixed capacity leaves no floor."""
NEAR = 0.25
"""A sample is near the path at n = ∞ when they differ by this share of its mean."""


class Standing(Enum):
    FLOOR = "clearly positive"
    ZERO = "not told from zero"
    UNCLEAR = "neither"


@dataclass(frozen=True, eq=False)
class Limit:
    """The 0-1 excess at n = ∞ and its error, and both excesses along the path at n = ∞, indexed by the curve's n."""

    value: float
    error: float
    standing: Standing
    is_fixed: bool
    path: pd.DataFrame
    phi_value: float
    phi_error: float
    converged: bool
    may_hide_a_floor: bool
    """The capacity grows, in a class that is not known to be dense."""


def limit_of(rows: pd.DataFrame, fits: CloudFits, *, is_dense: bool, reaches_optimum: bool) -> Limit | None:
    """From a case's rows of the table `population`; None while some are missing.

    `reaches_optimum` says that a growing capacity is known to reach R_φ*, so what the far stop leaves is no floor.
    """

    def at(size: int, stop: Stop) -> pd.DataFrame:
        return rows[(rows["cloud"] == size) & (rows["n"] == stop.n) & (rows["t"] == stop.t)]

    fine = at(fits.fine.size, fits.last)
    coarse = at(fits.coarse.size, fits.coarse.stops[0])
    nearer = at(fits.fine.size, fits.earlier or fits.last)
    if min(len(fine), len(coarse), len(nearer)) < fits.fine.replicates:
        return None
    value = float(fine["excess_risk"].mean())
    by_cloud = float(coarse["excess_risk"].mean()) - value
    by_chance = math.hypot(
        *floats([rows["excess_risk"].sem() for rows in (fine, coarse)])
    )  # the spread is counted below
    # A value that falls with the cloud may have far to go. The fit's excess on its own cloud errs on the other side.
    cloud_error = max(2 * (by_cloud - by_chance), -by_cloud - by_chance, abs(value - fine["on_cloud"].mean()))
    rounds_error = abs(nearer["excess_risk"].mean() - value)
    error = 1e-3 * value + float(fine["excess_risk"].std() + fine["excess_risk_se"].mean() + cloud_error + rounds_error)
    is_fixed = fits.earlier is None
    is_still = fine["excess_phi_risk"].mean() >= STILL * nearer["excess_phi_risk"].mean()
    if value > max(2 * error, 1e-12) and is_still and fine["converged"].all() and (is_fixed or not reaches_optimum):
        standing = Standing.FLOOR
    elif is_fixed:  # only the grain of the cloud may be left, and it must shrink with the cloud
        is_grain = value <= GRAIN / fits.fine.size and value <= (value + by_cloud) / math.sqrt(COARSER) + 1e-12
        is_zero = (is_grain or value <= 2 / fits.fine.size) and (fits.fine.size >= FINE or fits.fine.cloud().is_exact)
        standing = Standing.ZERO if is_zero else Standing.UNCLEAR
    else:
        standing = Standing.ZERO if reaches_optimum or value <= error + 1e-12 else Standing.UNCLEAR
    error = max(error, value) if standing is Standing.ZERO else error  # the far stop may be far from the end
    means = {n: at(fits.fine.size, stop)[["excess_risk", "excess_phi_risk"]].mean() for n, stop in fits.path.items()}
    path = pd.DataFrame.from_dict(means, orient="index").reindex(columns=["excess_risk", "excess_phi_risk"])
    phi = float(fine["excess_phi_risk"].mean())
    phi_error = float(fine["excess_phi_risk"].std() + abs(coarse["excess_phi_risk"].mean() - phi))
    return Limit(
        value,
        error,
        standing,
        is_fixed,
        path,
        phi,
        phi_error,
        bool(fine["converged"].all()),
        not (is_fixed or is_dense),
    )


def with_limit(found: Judgement, limit: Limit, means: pd.DataFrame) -> Judgement:
    """The overall verdict, given the curves' and the mean excesses by n."""
    found = replace(found, limit=limit.value, limit_error=limit.error)
    if found.verdict == Verdict.DIVERGING or found.needs == Need.REPAIR:
        return found
    height = with_error(limit.value, limit.error, digits=1)
    if limit.standing is Standing.FLOOR:
        reason = f"at n = ∞ the excess risk is {height}"
        return _decided(found, Verdict.PLATEAU, reason, floor_high=limit.value + limit.error)
    last = means["excess_risk"].iloc[-1]
    if limit.standing is Standing.UNCLEAR or (limit.may_hide_a_floor and limit.value + limit.error > last > 0):
        if found.needs == Need.MINIMUM or (
            found.verdict == Verdict.PLATEAU and (limit.is_fixed or limit.value > last / 2)
        ):
            return found
        return _open(found, f"the computed limit, {height}, is neither clearly positive nor zero", Need.LIMIT)
    found = replace(found, held_back_by=_held_back_by(limit, means))
    if (found.verdict, found.basis) == (Verdict.CONVERGING, Basis.CURVE) or found.needs == Need.MINIMUM:
        return found
    is_lower = limit.value + (limit.error if limit.is_fixed else 0) < last / 2
    if limit.is_fixed and is_lower and last < means["excess_risk"].iloc[len(means) // 2] / 2:
        reason = f"the mean falls, and at n = ∞ the excess risk is at most {limit.value + limit.error:.1g}"
        return _decided(found, Verdict.CONVERGING, reason, floor_high=limit.value + limit.error)
    if not limit.is_fixed and _follows(limit, means) and (is_lower or found.verdict != Verdict.CONVERGING):
        if not is_lower:
            return _open(found, "the sample follows the path at n = ∞, which must be taken further", Need.LIMIT)
        reason = f"the sample follows the path at n = ∞, which goes on down to {limit.value:.1g} with more rounds"
        return _decided(found, Verdict.CONVERGING, reason, floor_high=min(limit.value + limit.error, last))
    if found.verdict == Verdict.PLATEAU:
        return _open(found, f"the mean is flat, but the computed limit is {height}: it may be a pause", Need.SIZES)
    return found


def _decided(found: Judgement, verdict: Verdict, reason: str, floor_high: float) -> Judgement:
    return replace(
        found, verdict=verdict.value, reason=reason, basis=Basis.LIMIT.value, floor_high=floor_high, needs=""
    )


def _open(found: Judgement, reason: str, needs: Need) -> Judgement:
    return replace(found, verdict=Verdict.INCONCLUSIVE.value, reason=reason, basis=Basis.LIMIT.value, needs=needs.value)


def _follows(limit: Limit, means: pd.DataFrame) -> bool:
    """Whether the sample has been seen to approach the path. The path alone proves nothing: it falls for any t."""
    upper = means.iloc[-(len(means) // 2 + 1) :]
    if not set(upper.index) <= set(limit.path.index):
        return False
    gaps = (upper[limit.path.columns] - limit.path.loc[upper.index]).abs()
    is_near = (gaps.iloc[-1] <= NEAR * upper.iloc[-1][gaps.columns]).all()
    return bool(is_near and gaps["excess_phi_risk"].iloc[-1] <= gaps["excess_phi_risk"].max() / 2)


def _held_back_by(limit: Limit, means: pd.DataFrame) -> str:
    """Whichever has the larger part in the last mean: what is left at n = ∞ after as many rounds, or the rest."""
    last = means["excess_risk"].iloc[-1]
    if limit.is_fixed or limit.path.empty or not last:
        return ""
    if means.index[-1] in limit.path.index:
        return "rounds" if limit.path["excess_risk"].iloc[-1] >= last / 2 else "sample"
    return "sample" if limit.value < last / 2 else ""


CurveLimits = Mapping[tuple[str, str], Limit]
"""By case and schedule."""
