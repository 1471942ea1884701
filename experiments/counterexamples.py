"""What the searches found."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import binom

from simulate.adversary.picture import draw_points
from simulate.analysis.statistics import with_band
from simulate.core.numerals import with_error
from simulate.report import sheet, style
from simulate.report.content import Chart, Finding, Item, Plot, Table
from simulate.report.evidence import Evidence


def worst_limit(k: int) -> float:
    """The largest limit of k neighbours over all P: the maximum of (1−2m)·P(Bin(k, m) > k/2), for an odd k."""
    m = np.linspace(0, 0.5, 50_001)
    return float(((1 - 2 * m) * binom.sf(k // 2, k, m)).max())


def findings(evidence: Evidence) -> Iterator[Item]:
    searches = evidence.tables.get("refutations", pd.DataFrame(columns=["shown"]))
    for row in searches.to_dict("records"):
        yield Finding(row["sentence"])
    found = searches[searches["shown"] != ""]
    if len(found):
        pictures, axes = sheet.panels(len(found), shape=1.0)
        means = []
        for row, ax in zip(found.to_dict("records"), axes, strict=True):
            shown = json.loads(row["shown"])
            draw_points(ax, pd.DataFrame(shown["points"]), shown["width"])
            style.title(ax, row["title"])
            means.append(with_band(pd.DataFrame(shown["means"]), "excess_risk").assign(found=row["title"]))
        yield Plot("counterexamples", "The counterexamples", pictures, "Each is the plainest of its search's finds.")
        limits = dict(zip(found["title"], found["limit"], strict=True))
        formulas, options = {"its limit": lambda n, found: limits[found]}, {"panel": "found", "yscale": "linear"}
        yield Chart(
            "confirmed",
            "Their learning curves",
            "excess_risk",
            "On fresh samples.",
            pd.concat(means),
            formulas,
            options,
        )
    if len(searches):
        yield Table("searches", "The searches", searches[["title", "tried", "points", "limit", "certified"]])
    if len(worst := evidence.tables.get("worst", pd.DataFrame())):
        worst = worst.assign(theory=worst["k"].map(worst_limit))
        for row in worst.to_dict("records"):
            yield Finding(
                f"The worst excess risk found for {row['k']}-NN at n = {row['n']} is "
                f"{with_error(row['found'], row['se'])}. Its largest limit over all P is {row['theory']:.4f}."
            )
        yield Table("worst", "The worst for k neighbours", worst[["k", "n", "eta", "found", "se", "theory"]])
