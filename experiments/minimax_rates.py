"""Each method's excess risk as a multiple of the least that is possible."""

from collections.abc import Iterator

import numpy as np

from simulate.distributions import Hypercube
from simulate.report.content import Chart, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.names import display


def findings(evidence: Evidence) -> Iterator[Item]:
    distributions = {case.label: P for case in evidence.cases if isinstance(P := case.parts.distribution, Hypercube)}
    rows = evidence.means("excess_risk").merge(evidence.curves[["case", "schedule", "title"]])
    rows = rows[rows["case"].isin(distributions)]
    if rows.empty or evidence.overall.empty:
        return
    least = np.array([distributions[case].least_excess(n) for case, n in zip(rows["case"], rows["n"], strict=True)])
    names = [f"{display(m, evidence.figures)}, {s}" for m, s in zip(rows["method"], rows["schedule"], strict=True)]
    rows = rows.assign(mean=rows["mean"] / least, se=rows["se"] / least, curve=names, least=least)
    ratios = evidence.results[evidence.results["case"].isin(distributions)].merge(
        rows[["case", "schedule", "n", "least"]]
    )
    yield Chart(
        "ratios",
        "The excess risk over the least that is possible",
        "multiple",
        "A method that has the minimax rate stays level here, and one that rises is slower. A mean of few replicates "
        "can dip under 1 by chance.",
        ratios.assign(multiple=ratios["excess_risk"] / ratios["least"]),
        {"the least that is possible": lambda _: 1},
        {"panel": "title", "yscale": "linear", "labels": {"multiple": "excess / least excess"}},
    )
    last = rows[rows["n"] == rows.groupby(["case", "schedule"])["n"].transform("max")]
    table = last.assign(minimax_rate=[distributions[case].minimax_rate for case in last["case"]])
    shown = table.assign(distribution=table["title"]).rename(columns={"mean": "times the least"})
    columns = ["distribution", "curve", "times the least", "se", "minimax_rate"]
    yield Table(
        "rates", "At the last size", shown[columns], "The number of cells grows in steps, so no slope is a rate."
    )
