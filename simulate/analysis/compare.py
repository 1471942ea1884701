"""Differences from a baseline, and the sample size at which a curve reaches a given excess."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from simulate.analysis.factors import BOOKKEEPING, distinct, equals, factors
from simulate.analysis.statistics import ratio_of_means
from simulate.analysis.tables import METRICS, excess_columns
from simulate.core.arrays import Floats, floats
from simulate.core.columns import CURVE
from simulate.core.errors import InputError, suggest
from simulate.store.manifest import CaseFacts

COMPARED = ["baseline_case", "baseline_schedule", "n", "metric", "difference", "se", "low", "high"]
COMPARED += ["joint_low", "joint_high", "replicates", "paired"]
_SAMPLE = ("sample", "sample_stream")
_PAIRING = ("replicate", "sampling")

Replicates: TypeAlias = Mapping[str, Any]
"""One curve's rows at one n, as an array for each column."""


def pairings(curves: pd.DataFrame, baseline: Mapping[str, Any]) -> list[tuple[int, int]]:
    """Each curve with each baseline curve whose other factors agree, as positions in `curves`."""
    if not baseline:
        return []
    is_baseline = pd.Series(True, curves.index)
    columns = []
    for name, value in baseline.items():
        if name not in curves or name in ("title", *BOOKKEEPING):
            raise InputError(f"baseline.{name} is not a column. {suggest(name, set(factors(curves)) - {'title'})}")
        is_title = name == "case" and equals(curves["title"], value).any()
        columns.append("title" if is_title else name)
        if not equals(curves[columns[-1]], value).any():
            known = map(str, curves[name].dropna().unique())
            raise InputError(f"baseline.{name}: no curve has the value {value}. {suggest(str(value), known)}")
        is_baseline &= equals(curves[columns[-1]], value)
    # What follows from the baseline's column, as a method's own loss does, cannot be asked to agree.
    others = [name for name in (*factors(curves)[:-1], *_SAMPLE) if name not in columns]
    others = [name for name in others if distinct(curves, [*columns, name]) > distinct(curves, columns)]
    if any(name.partition(".")[0] in ("distribution", "seed") for name in columns):
        others = [name for name in others if name not in _SAMPLE]
    rows = curves.to_dict("records")
    baselines = np.flatnonzero(is_baseline).tolist()

    def agreeing(k: int, names: Sequence[str]) -> list[int]:
        return [b for b in baselines if all(_agree(rows[k], rows[b], name) for name in names)]

    found = []
    for k in np.flatnonzero(~is_baseline).tolist():
        near = agreeing(k, others)
        if not near and {"learner", "loss"} & set(columns):  # in Python, a method's label covers those two as well
            near = agreeing(k, [name for name in others if name != "method"])
        for name in ("title", "schedule"):  # a method without rounds meets each of the baseline's schedules
            near = [b for b in near if rows[b][name] == rows[k][name]] or near
        found += [(k, b) for b in near]
    if not found:
        raise InputError("baseline: no other curve agrees with it in the remaining factors, so nothing is compared")
    return found


def _agree(first: Mapping[Any, Any], second: Mapping[Any, Any], name: str) -> bool:
    is_blank = any(pd.isna(row[name]) or row[name] == "" for row in (first, second))
    return name in ("title", "schedule") or is_blank or first[name] == second[name]


def comparisons(
    results: pd.DataFrame,
    curves: pd.DataFrame,
    baseline: Mapping[str, Any],
    labels: Sequence[str],
    facts: Mapping[str, CaseFacts] | None = None,
) -> pd.DataFrame:
    """A row for each curve, baseline curve, n and metric. `joint_low` and `joint_high` hold for all of a metric's
    rows at once, by Bonferroni's inequality."""
    if not baseline:
        return pd.DataFrame(columns=[*labels, *COMPARED])
    groups = dict(list(results.groupby(CURVE, sort=False)))
    described = curves.to_dict("records")

    def unit(curve: Mapping[Any, Any], metric: str) -> object:
        """What two curves must share for a metric to be compared: the loss, or the metric's own parameters."""
        case = (facts or {}).get(curve["case"])
        if metric in METRICS[1:]:
            if case is None:
                return curve["loss"]
            return case.loss and case.loss.identity
        if case and metric in case.metrics:
            return case.metrics[metric].unit
        return None

    rows = []
    for own, base in ((described[k], described[b]) for k, b in pairings(curves, baseline)):
        first, second = (groups.get((curve["case"], curve["schedule"])) for curve in (own, base))
        if first is None or second is None:
            continue
        head = first.iloc[0].reindex(list(labels)).to_dict()
        head |= {"baseline_case": base["case"], "baseline_schedule": base["schedule"]}
        metrics = [m for m in excess_columns(results) if m in results and unit(own, m) == unit(base, m)]
        shared = pd.notna(own["sample"]) and own["sample"] == base["sample"]
        mine, theirs = by_size(first), by_size(second)
        for n in sorted(mine.keys() & theirs.keys()):
            rows += [head | {"n": n} | row for row in _differences(mine[n], theirs[n], metrics, shared=shared)]
    table = pd.DataFrame(rows, columns=[*labels, *COMPARED, "freedom"])
    count = table.groupby("metric")["n"].transform("size")
    for prefix, tail in (("", 0.025), ("joint_", 0.025 / floats(count))):
        margin = floats(table["se"]) * stdtrit(floats(table["freedom"]), 1 - tail)
        table[f"{prefix}low"], table[f"{prefix}high"] = table["difference"] - margin, table["difference"] + margin
    return table.drop(columns="freedom")


def ratios(results: pd.DataFrame, compared: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `comparisons`, with the quotient of the two means as `value`, between `low` and `high`."""
    curves = {curve: by_size(rows) for curve, rows in results.groupby(CURVE, sort=False)}
    found = []
    for row in compared.to_dict("records"):
        own, base = (curves[row[f"{side}case"], row[f"{side}schedule"]][row["n"]] for side in ("", "baseline_"))
        a, b = floats(own[row["metric"]]), floats(base[row["metric"]])
        if row["paired"]:
            _, mine, theirs = np.intersect1d(own["replicate"], base["replicate"], return_indices=True)
            a, b = a[mine], b[theirs]
        found.append(ratio_of_means(a, b, is_paired=row["paired"]))
    return compared.assign(**dict(zip(("value", "low", "high"), np.reshape(found, (-1, 3)).T, strict=True)))


def by_size(rows: pd.DataFrame) -> dict[Any, Replicates]:
    columns = {str(name): rows[name].to_numpy() for name in rows if name in _PAIRING or str(name).startswith("excess_")}
    return {n: {name: cells[own] for name, cells in columns.items()} for n, own in rows.groupby("n").indices.items()}


def _differences(
    own: Replicates, base: Replicates, metrics: Sequence[str], *, shared: bool
) -> Iterator[dict[str, Any]]:
    is_paired = shared and ("sampling" not in own or own["sampling"][0] == base["sampling"][0])
    _, mine, theirs = np.intersect1d(own["replicate"], base["replicate"], return_indices=True)
    is_paired &= len(mine) > 1
    for metric in metrics:
        a, b = floats(own[metric]), floats(base[metric])
        if is_paired and np.isfinite(np.r_[a, b]).all():
            samples = [a[mine] - b[theirs]]
        else:
            samples = [a, -b]
        if all(len(values) > 1 and (np.abs(values) < 1e150).all() for values in samples):
            yield {"metric": metric, "paired": is_paired, **_sum_of_means(samples)}


def is_clearly_worse(own: Replicates, best: Replicates, *, shared: bool, rivals: int = 1) -> bool:
    """Whether a curve has a higher mean excess risk at some n than the best of its `rivals`.

    The test is two-sided at 95%. With many rivals it is stricter, so that the truly best fails at most 5% of the time.
    """
    level = 1 - min(0.025, 0.05 / rivals)
    for found in _differences(own, best, ["excess_risk"], shared=shared):
        return bool(found["difference"] > 1e-12 + found["se"] * stdtrit(found["freedom"], level))
    return False  # a single replicate shows nothing


def _sum_of_means(samples: Sequence[Floats]) -> dict[str, float]:
    """For independent samples, with Welch's degrees of freedom, which for one sample are Student's."""
    variances = floats([values.var(ddof=1) / len(values) for values in samples])
    counts = floats([len(values) for values in samples])
    shares = variances / variances.sum() if variances.sum() else 1 / len(samples)
    return {
        "difference": sum(float(values.mean()) for values in samples),
        "se": math.sqrt(variances.sum()),
        "freedom": 1 / float((shares**2 / (counts - 1)).sum()),
        "replicates": int(counts.min()),
    }


def sample_sizes(means: pd.DataFrame, targets: Sequence[float], large_n: pd.DataFrame | None = None) -> pd.DataFrame:
    """For each curve and target, the n from which its mean excess risk stays at or below the target.

    It is interpolated on log scales, and infinite if the last mean is above. `n_low` and `n_high` are the same for
    the two ends of the 95% band. A curve that starts below the target has its first n, and `from_start`. The rows
    of any `large_n` runs carry the curve on.
    """
    columns, rows = [*CURVE, "target", "n", "n_low", "n_high", "from_start"], []
    if not targets:
        return pd.DataFrame(columns=columns)
    if large_n is not None and len(large_n):
        further = large_n.groupby([*CURVE, "n"])["excess_risk"].agg(mean="mean", se="sem", replicates="count")
        means = pd.concat([means[[*CURVE, "n", *further.columns]], further.reset_index()])
    for (case, schedule), curve in means[means["replicates"] > 0].groupby(CURVE, sort=False):
        n, mean = floats(curve["n"]), floats(curve["mean"])
        margin = np.nan_to_num(floats(curve["se"]) * stdtrit(np.maximum(floats(curve["replicates"]) - 1, 1), 0.975))
        for target in targets:
            sizes = {
                name: _crossing(n, mean + side * margin, target)
                for name, side in (("n", 0), ("n_low", -1), ("n_high", 1))
            }
            rows.append(
                {"case": case, "schedule": schedule, "target": target, **sizes, "from_start": mean.max() <= target}
            )
    return pd.DataFrame(rows, columns=columns)


def _crossing(n: Floats, values: Floats, target: float) -> float:
    above = np.flatnonzero(values > target)
    if not len(above) or above[-1] == len(n) - 1:
        return math.inf if len(above) else float(n[0])
    k = above[-1]
    share = 1.0
    if values[k + 1] > 0:
        share = math.log(values[k] / target) / math.log(values[k] / values[k + 1])
    return float(n[k] * (n[k + 1] / n[k]) ** share)
