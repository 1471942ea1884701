"""Where each method ends, in the loss that it is judged on: a matrix of costs, or the error on clean labels."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.analysis.rule import Verdict
from simulate.core.words import listed
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Math
from simulate.report.wording import farthest, grounded, limit

COST = "excess_cost_risk"


def _judged(evidence: Evidence) -> pd.DataFrame:
    """Each curve's verdict on its cost if it has one, and otherwise on its error."""
    rows = evidence.verdicts[evidence.verdicts["metric"].isin(["overall", COST])]
    return rows.drop_duplicates(["case", "schedule"], keep="last")


SETTINGS = ("costs", "even flips", "uneven flips")
METHODS = ("SAMME", "stumps against the rest", "trees against the rest")


def findings(evidence: Evidence) -> Iterator[Item]:
    rows: list[Any] = list(_judged(evidence).itertuples())
    openings = {Verdict.CONVERGING: "The excess falls away for", Verdict.PLATEAU: "It levels off for"}
    for verdict, opening in (openings | {Verdict.INCONCLUSIVE: "The data do not decide for"}).items():
        if own := [f"“{row.case}” ({grounded(row)})" for row in rows if row.verdict == verdict]:
            yield Finding(f"{opening} {listed(own)}.")
    table = [
        [row.case, "cost" if row.metric == COST else "error", row.verdict, limit(row), farthest(row)] for row in rows
    ]
    columns = ["curve", "judged by", "verdict", "limit", "farthest mean"]
    yield Table("heights", "Where each method ends", pd.DataFrame(table, columns=columns), "Each is an excess.")
    yield _curves(evidence, rows)


def _curves(evidence: Evidence, verdicts: list[Any]) -> Chart:
    known = {f"{setting}, {method}": (setting, method) for setting in SETTINGS for method in METHODS}
    tables, limits = [], {}
    for row in verdicts:
        setting, rival = place = known.get(row.case, (row.case, "the method"))
        own = evidence.results[(evidence.results["case"] == row.case) & (evidence.results["schedule"] == row.schedule)]
        excess = own[COST if row.metric == COST else "excess_risk"]
        tables.append(own[["n", "replicate"]].assign(setting=setting, rival=rival, excess_loss=excess))
        limits[place] = (row.floor_low + row.floor_high) / 2 if row.verdict == Verdict.PLATEAU else math.nan
    return Chart(
        "heights",
        "The excess in each setting",
        "excess_loss",
        rows=pd.concat(tables),
        formulas={Math(r"limit at $n = \infty$"): lambda n, setting, rival: limits[setting, rival]},
        options={
            "color": "rival",
            "panel": "setting",
            "yscale": "linear",
            "labels": {"excess_loss": "excess cost or error"},
        },
    )
