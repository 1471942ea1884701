"""Who wins: the order of the curves on each distribution at each n."""

import numpy as np
import pandas as pd

from simulate.analysis.compare import by_size, is_clearly_worse
from simulate.analysis.factors import factors, of_the_distribution
from simulate.core.arrays import Bools, floats
from simulate.core.columns import CURVE

RANKED = ["n", "t", "mean", "se", "replicates", "rank", "tied_with_best"]


def contests(curves: pd.DataFrame) -> "pd.Series[int]":
    """A number for each curve, which those on one distribution share."""
    names = of_the_distribution(factors(curves))
    return pd.Series(pd.factorize(curves[[*names, "sample_stream"]].map(str).agg("|".join, axis=1))[0], curves.index)


def ranking(results: pd.DataFrame, summary: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve and n. It is `tied_with_best` unless it is clearly worse than the one of rank 1."""
    labels = list(summary.columns[: summary.columns.get_loc("n")])
    means = summary[(summary["metric"] == "excess_risk") & (summary["replicates"] > 0)]
    if means.empty or curves.empty:
        return pd.DataFrame(columns=[*labels, *RANKED])
    about = curves[CURVE].assign(contest=contests(curves))
    rows = means.merge(about.astype({name: means[name].dtype for name in CURVE}), on=CURVE)
    rows = rows.sort_values(["contest", "n", "mean"], kind="stable", ignore_index=True)
    rows["rank"] = rows["mean"].round(14).groupby([rows["contest"], rows["n"]]).rank(method="min").astype(int)
    return rows.assign(tied_with_best=_tied_with_best(rows, results, curves))[[*labels, *RANKED]]


def _tied_with_best(means: pd.DataFrame, results: pd.DataFrame, curves: pd.DataFrame) -> Bools:
    """For each mean excess risk, whether it is not clearly above the least of its `contest` and its n."""
    needed = results.filter([*CURVE, "n", "replicate", "sampling", "excess_risk"])
    by_curve = {curve: by_size(own) for curve, own in needed.groupby(CURVE, sort=False)}
    replicates = [by_curve[case, schedule][n] for case, schedule, n in means[[*CURVE, "n"]].to_numpy()]
    samples = means["case"].map(dict(zip(curves["case"], curves["sample"], strict=True))).tolist()
    heights, tied = floats(means["mean"]), np.ones(len(means), bool)
    for places in means.groupby(["contest", "n"]).indices.values():
        best, *rivals = sorted(places, key=heights.__getitem__)
        for k in rivals:
            shared = pd.notna(samples[k]) and samples[k] == samples[best]
            tied[k] = not is_clearly_worse(replicates[k], replicates[best], shared=shared, rivals=len(rivals))
    return tied
