"""Who wins: the order of the curves on each distribution at each n."""

import pandas as pd

from simulate.analysis.compare import by_size, is_clearly_worse
from simulate.analysis.factors import factors, of_the_law
from simulate.analysis.tables import CURVE

RANKED = ["n", "t", "mean", "se", "replicates", "rank", "tied_with_best"]


def contests(curves: pd.DataFrame) -> "pd.Series[int]":
    """A number for each curve, which those on one distribution share."""
    names = of_the_law(factors(curves))
    laws = curves["sample"].map(lambda sample: str(sample).rpartition("/")[2])  # without the seed
    return pd.Series(pd.factorize(curves[names].assign(law=laws).map(str).agg("|".join, axis=1))[0], curves.index)


def ranking(results: pd.DataFrame, summary: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve and n. It is `tied_with_best` unless it is clearly worse than the one of rank 1."""
    labels = list(summary.columns[: summary.columns.get_loc("n")])
    means = summary[(summary["metric"] == "excess_risk") & (summary["replicates"] > 0)]
    if means.empty or curves.empty:
        return pd.DataFrame(columns=[*labels, *RANKED])
    about = curves[[*CURVE, "sample"]].assign(contest=contests(curves))
    rows = means.merge(about.astype({name: means[name].dtype for name in CURVE}), on=CURVE)
    rows = rows.sort_values(["contest", "n", "mean"], kind="stable", ignore_index=True)
    rows["rank"] = rows["mean"].round(14).groupby([rows["contest"], rows["n"]]).rank(method="min").astype(int)
    needed = results.filter([*CURVE, "n", "replicate", "sampling", "excess_risk"])
    replicates = {curve: by_size(own) for curve, own in needed.groupby(CURVE, sort=False)}
    records, tied = rows[[*CURVE, "n", "sample"]].to_dict("records"), []
    for places in rows.groupby(["contest", "n"]).indices.values():
        best, *others = (records[k] for k in places)
        least = replicates[best["case"], best["schedule"]][best["n"]]
        tied.append(True)
        for own in others:
            shared = pd.notna(own["sample"]) and own["sample"] == best["sample"]
            mine = replicates[own["case"], own["schedule"]][own["n"]]
            tied.append(not is_clearly_worse(mine, least, shared=shared, rivals=len(others)))
    return rows.assign(tied_with_best=tied)[[*labels, *RANKED]]
