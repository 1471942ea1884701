"""The best value of a parameter, or of t, at each n, with a risk that is not flattered by the choice.

The least of many noisy means is too low. So the replicates are split into halves, many times over, and each half is
scored at the value that the other half chooses.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from simulate.analysis.factors import BOOKKEEPING, along, factors, grid_keys, is_number, points_of
from simulate.core.arrays import Bools, Floats, floats
from simulate.core.columns import CURVE
from simulate.core.errors import InputError, suggest

SPLITS = 32
BEST = ["n", "best", "mean", "se", "at_edge", "replicates", "tied"]


def cross_fitted(excess: Floats) -> tuple[float, float]:
    """The mean at the chosen column, and its standard error, from excess[replicate, value].

    Near a tie a half often chooses a worse value, so this mean is too high where the least mean is too low. Its error
    therefore includes the distance between the two, beside the plain error of a mean.
    """
    count = len(excess)
    if count < 2:
        return math.nan, math.nan
    halves = np.random.default_rng(0).permuted(np.tile(np.arange(count) < count // 2, (SPLITS, 1)), axis=1)
    choosing = np.r_[halves, ~halves]
    chosen = (choosing @ excess).argmin(axis=1)
    mean = float(np.mean(excess[:, chosen].T, where=~choosing))
    plain = float(excess.var(axis=0, ddof=1)[chosen].mean()) / count
    return mean, math.sqrt(plain + (mean - float(excess.mean(axis=0).min())) ** 2 / 2)


def best_of(results: pd.DataFrame, summary: pd.DataFrame, curves: pd.DataFrame, over: str) -> pd.DataFrame:
    """A row for each n and each combination of the other factors, with the columns of `curves` that still hold.

    Over t, only the schedules that are formulas compete. A stopping rule's t is no value of a grid.
    """
    known = [*grid_keys(curves), *["t"] * bool(summary["t"].notna().any())]
    if over not in known:
        raise InputError(f"over: the study does not vary {over}. {suggest(str(over), known)}")
    points = points_of(curves, summary)
    points = points[points[over].notna() & ~(points["is_rule"] & (over == "t"))]
    if points.empty:
        raise InputError("over: this study's t is chosen by its stopping rules. Give rounds or alpha to choose from")
    lines, others = along(points, [name for name in factors(curves) if name != "case" or over == "t"], [over])
    excess = results.set_index("replicate").groupby([*CURVE, "n"])["excess_risk"]
    rows = []
    for _, line in points.groupby([lines[name].map(repr) for name in (*others, "n")], sort=False):
        line = line[~line[over].map(repr).duplicated()]
        if all(map(is_number, line[over])):
            line = line.sort_values(over)
        table = pd.concat(
            [excess.get_group(key) for key in line[[*CURVE, "n"]].itertuples(index=False, name=None)], axis=1
        )
        first: dict[Any, Any] = lines.loc[line.index[0], [*others, *BOOKKEEPING, "n"]].to_dict()
        rows.append(first | _choice(line[over].tolist(), floats(table.dropna())))
    table = pd.DataFrame(rows)
    return table.astype({"best": int}) if over == "t" else table


def _choice(values: list[Any], excess: Floats) -> dict[str, Any]:
    """Of several values that tie but for rounding, the first is the best."""
    totals = excess.sum(axis=0)
    best = values[int(np.isclose(totals, totals.min(), rtol=1e-10, atol=0).argmax())]
    numbers = list(filter(is_number, values))
    mean, error = cross_fitted(excess)
    at_edge = is_number(best) and best in (min(numbers), max(numbers))
    row = {"best": best, "mean": mean, "se": error, "at_edge": bool(at_edge), "replicates": len(excess)}
    tied = [value for value, is_tied in zip(values, _is_tied(excess), strict=True) if is_tied and value != best]
    return row | {"tied": ", ".join(map(str, tied))}


def _is_tied(excess: Floats) -> Bools:
    """Which columns are not clearly above the lowest, by paired t-tests at 95% for all of them together."""
    count, columns = excess.shape
    if count < 2:
        return np.ones(columns, bool)
    gaps = excess - excess[:, [excess.sum(axis=0).argmin()]]
    quantile = stdtrit(count - 1, 1 - 0.05 / max(columns - 1, 1))
    is_tied: Bools = gaps.mean(axis=0) <= quantile * gaps.std(axis=0, ddof=1) / math.sqrt(count)
    return is_tied


def power_law_through(n: Floats, values: Floats) -> tuple[float, float] | None:
    """The exponent and the factor of the least-squares line on log scales, if two sizes have positive values."""
    n, values = n[values > 0], values[values > 0]
    if len(set(n)) < 2:
        return None
    exponent, level = np.polyfit(np.log(n), np.log(values), 1)
    return float(exponent), math.exp(level)
