"""Estimated probabilities beside η, and what long boosting does to them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.core.numerals import with_error
from simulate.report import style
from simulate.report.content import Finding, Item, Plot
from simulate.report.evidence import Evidence
from simulate.report.pens import Pens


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
        yield _along_path(path[path["case"] == path["case"].iloc[0]])


def _against_eta(evidence: Evidence) -> Plot:
    groups: list[Any] = list(evidence.placed(evidence.table("curves")).groupby(["case", "schedule"], sort=False))[:12]
    figure, axes = style.panels(len(groups), shape=1.0)
    pens = Pens(evidence)
    for ax, ((case, schedule), rows) in zip(axes, groups, strict=True):
        loss = evidence.losses[case]
        estimate = rows.get("probability") if loss is None else loss.probability(rows["score"])
        if estimate is not None:
            color = pens.colors[rows["color"].iloc[0]]["color"]
            ax.plot(rows["eta"], estimate, ".", color=color, markersize=3, alpha=0.6, markeredgewidth=0)
        ax.plot([0, 1], [0, 1], "--", color=style.INK, linewidth=0.8)
        ax.set(xlabel=r"$\eta(x)$", ylabel=r"$\hat p(x)$")
        style.title(ax, evidence.name(case, schedule))
    caption = "The first replicate at the largest n, at draws of X. A perfect estimate lies on the dashed line."
    return Plot("probabilities", "Estimated against true", figure, caption)


def _along_path(path: pd.DataFrame) -> Plot:
    figure, (excess, certain) = style.panels(2)
    lines = [
        (excess, "excess_risk", "excess risk"),
        (excess, "excess_brier", "excess Brier score"),
        (certain, "certain", r"$\hat p$"),
    ]
    for k, (ax, column, label) in enumerate(lines):
        means = style.averaged(path, "round", column)
        style.band(ax, means["round"], means, label, **style.look(k))
    style.reference_line(certain, path["truly_certain"].mean(), r"$\eta$")
    style.log_axes(excess, "$t$", "excess", scales="x")
    style.log_axes(certain, "$t$", "share within 0.01 of 0 or 1", scales="x")
    excess.set_ylim(bottom=0)
    style.legend(figure)
    caption = f"{path['replicate'].nunique()} replicates at n = {path['n'].max()}. {style.BANDS}"
    return Plot("certainty", "Along a long path", figure, caption)
