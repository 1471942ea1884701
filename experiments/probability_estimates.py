"""Estimated probabilities beside η, and what long boosting does to them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.core.numerals import with_error
from simulate.report import sheet, style
from simulate.report.content import Chart, Finding, Item, Plot
from simulate.report.curves import looks
from simulate.report.evidence import Evidence
from simulate.report.options import Math


def findings(evidence: Evidence) -> Iterator[Item]:
    last = evidence.last("excess_brier").merge(
        evidence.last("excess_risk"), on=["case", "schedule", "n"], suffixes=("", "_risk")
    )
    rows: list[Any] = list(last.sort_values("mean").itertuples())
    for row in rows:
        yield Finding(
            f"{evidence.name(row.case, row.schedule)}: at n = {row.n}, E(p̂ − η)² is {with_error(row.mean, row.se)} "
            f"and the excess risk {with_error(row.mean_risk, row.se_risk)}."
        )
    path = evidence.tables.get("certainty", pd.DataFrame())
    if len(path):
        for case, group in path.groupby("case", sort=False):
            means = group.groupby("round")[["certain", "truly_certain", "excess_risk"]].mean()
            end = means.iloc[-1]
            yield Finding(
                f"{evidence.name(case)}: after {means.index[-1]} rounds p̂ is within 0.01 of 0 or 1 on "
                f"{end['certain']:.0%} of X, where η is on {end['truly_certain']:.0%}. The excess risk is then "
                f"{end['excess_risk']:.3f}."
            )
    yield _against_eta(evidence)
    if len(path):
        yield from _along_path(path[path["case"] == path["case"].iloc[0]])


def _against_eta(evidence: Evidence) -> Plot:
    groups: list[Any] = list(evidence.placed(evidence.table("curves")).groupby(["case", "schedule"], sort=False))[:12]
    figure, axes = sheet.panels(len(groups), shape=1.0)
    colors = looks(evidence._layout, evidence.figures.colors)
    for ax, ((case, schedule), rows) in zip(axes, groups, strict=True):
        loss = evidence.losses[case]
        estimate = rows.get("probability") if loss is None else loss.probability(rows["score"])
        if estimate is not None:
            color = colors[rows["color"].iloc[0]]["color"]
            ax.plot(rows["eta"], estimate, ".", color=color, markersize=3, alpha=0.6, markeredgewidth=0)
        ax.plot([0, 1], [0, 1], "--", color=style.INK, linewidth=0.8, label="a perfect estimate")
        ax.set(xlabel=r"$\eta(x)$", ylabel=r"$\hat p(x)$")
        style.title(ax, evidence.name(case, schedule))
    caption = "The first replicate at the largest n, at draws of X."
    return Plot("probabilities", "Estimated against true", figure, caption)


def _along_path(path: pd.DataFrame) -> Iterator[Chart]:
    labels = {"quantity": "excess", "excess_risk": "excess risk", "excess_brier": "excess Brier score"}
    options = {"color": "quantity", "yscale": "linear", "labels": labels}
    yield Chart(
        "long_path", "The excesses along a long path", ["excess_risk", "excess_brier"], rows=path, options=options
    )
    formulas = {Math(r"the share for $\eta$"): lambda _: path["truly_certain"].mean()}
    options = {"yscale": "linear", "labels": {"certain": Math(r"share with $\hat p$ within 0.01 of 0 or 1")}}
    yield Chart("certainty", "Certainty along a long path", "certain", rows=path, formulas=formulas, options=options)
