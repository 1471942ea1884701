"""Where each method ends, in the loss that it is judged on: a matrix of costs, or the error on clean labels."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.analysis.rule import Verdict
from simulate.core.words import listed
from simulate.report import style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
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


def _curves(evidence: Evidence, rows: list[Any]) -> Plot:
    known = {f"{setting}, {method}": (setting, method) for setting in SETTINGS for method in METHODS}
    places = {row.case: known.get(row.case, (row.case, "")) for row in rows}
    settings, methods = (list(dict.fromkeys(side)) for side in zip(*places.values(), strict=True))
    figure, axes = style.panels(len(settings), shape=1.0)
    for row in rows:
        setting, method = places[row.case]
        ax, look = axes[settings.index(setting)], style.look(methods.index(method))
        means = evidence.means(COST if row.metric == COST else "excess_risk")
        means = means[(means["case"] == row.case) & (means["schedule"] == row.schedule)]
        style.band(ax, means["n"], means, style.text(method), **look)
        if row.verdict == Verdict.PLATEAU:
            ax.axhline((row.floor_low + row.floor_high) / 2, color=look["color"], linestyle="--", linewidth=0.8)
            ax.plot([], [], "--", color=style.INK, linewidth=0.8, label="limit at $n = \\infty$")
        style.log_axes(ax, "$n$", "excess cost" if row.metric == COST else style.EXCESS, setting, scales="x")
    for ax in axes:
        ax.set_ylim(bottom=0)
    style.legend(figure)
    return Plot("heights", "The excess in each setting", figure, f"The mean over replicates. {style.BANDS}")
