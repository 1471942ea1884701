"""The figures of the standard report."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.methods import Knn
from simulate.report import style
from simulate.report.content import Evidence, Plot, Table
from simulate.report.wording import curve_names, means_table

PAGE = 12
CEILING = 30.0
"""A φ-risk above this is off the scale, so that one exploding curve cannot flatten the others."""

_AXES = {
    "excess_risk": ("Excess risk", style.EXCESS),
    "excess_phi_risk": ("Excess φ-risk", style.EXCESS_PHI),
    "excess_clipped_phi_risk": ("Excess φ-risk of the clipped score", r"$R_\varphi(\pi_\lambda f) - R_\varphi^*$"),
}


def standard_items(evidence: Evidence) -> Iterator[Plot | Table]:
    if len(evidence.overall):
        for metric in _AXES:
            yield from against_n(evidence, metric)
    elif len(evidence.summary):
        yield Table(
            "means", "Excess risk", means_table(evidence), "Means with standard errors. Verdicts need several n."
        )
    yield from psi_bound(evidence)
    yield from fitted_scores(evidence)


def _arranged(evidence: Evidence, rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[Any, dict[str, Any]]]:
    """Add each row's `panel` and `curve`, and give each curve the look that it has in every figure.

    Cases of one schedule each share their distribution's panel; otherwise a case has a panel of its schedules.
    """
    curves = evidence.summary.drop_duplicates(["case", "schedule"])
    distribution = curves["distribution"].astype("string").fillna("")
    if curves["case"].is_unique and 1 < distribution.value_counts().max() <= len(style.PALETTE):
        curves = curves.assign(panel=distribution, curve=curves["case"])
    else:
        curves = curves.assign(panel=curves["case"], curve=curves["schedule"].replace("", "mean"))
    return rows.merge(curves[["case", "schedule", "panel", "curve"]], on=["case", "schedule"]), style.looks(
        curves["curve"]
    )


def _pages(name: str, groups: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    for first in range(0, len(groups), PAGE):
        yield name + (f"_{first // PAGE + 1}" if first else ""), groups[first : first + PAGE]


def against_n(evidence: Evidence, metric: str) -> Iterator[Plot]:
    title, label = _AXES[metric]
    means = evidence.means(metric)
    rows, looks = _arranged(evidence, means[means["replicates"] > 0])
    for name, page in _pages(metric, list(rows.groupby("panel", sort=False))):
        figure, axes = style.panels(len(page))
        notes = [
            note for ax, (_, mine) in zip(axes, page, strict=True) for note in _panel(ax, evidence, mine, metric, looks)
        ]
        for ax, (panel, _) in zip(axes, page, strict=True):
            style.log_axes(ax, "$n$", label, panel)
        style.legend(figure)
        caption = (
            f"The mean over replicates. {style.BANDS} Triangles on the frame mark values off the scale, zeros among "
            "them."
        )
        if metric == "excess_risk":
            caption += " Dotted lines follow the worst replicate."
        if metric != "excess_risk" and rows["loss"].nunique() > 1:
            caption += " Each curve is in its own loss, so heights are not comparable."
        if metric == "excess_clipped_phi_risk":
            caption += " The score is cut to ±λ, which leaves its 0-1 risk as it is."
        yield Plot(name, title, figure, " ".join([caption, *notes]))


def _panel(
    ax: Axes, evidence: Evidence, rows: pd.DataFrame, metric: str, looks: dict[Any, dict[str, Any]]
) -> Iterator[str]:
    """Draw one panel, and say what did not fit on it."""
    ceiling = CEILING if (rows["mean"] <= CEILING).any() else 1e100
    shown = rows[(rows["mean"] > 0) & (rows["mean"] <= ceiling)]
    levels = [level for level in _levels(evidence, rows, metric) if level[0] > 1e-9]
    heights = [*shown["mean"], *(level[0] for level in levels)] or [1e-3, 1.0]
    top = max(*heights, *shown["worst"]) if metric == "excess_risk" and len(shown) else max(heights)
    ax.set(xscale="log", yscale="log", ylim=(min(heights) / 1.8, top * 1.5))
    for curve, mine in rows.groupby("curve", sort=False):
        look = looks[curve]
        drawn = mine.assign(mean=mine["mean"].where(mine["mean"] > 0).clip(upper=1e200))
        drawn["se"] = drawn["se"].where(drawn["mean"] <= ceiling)
        style.band(ax, mine["n"], drawn, style.text(curve), **look)
        style.mark_off_scale(ax, mine["n"], mine["mean"], look["color"])
        if metric == "excess_risk":
            ax.plot(mine["n"], mine["worst"].where(mine["worst"] > 0), ":", color=look["color"], linewidth=0.7)
        if (peak := mine["mean"].max()) > ceiling:
            yield f"{mine['panel'].iloc[0]}, {curve} " + (f"reaches {peak:.1e}." if np.isfinite(peak) else "overflows.")
    for level, words, curve in levels:
        color = looks[curve]["color"] if curve else style.INK
        style.reference_line(ax, level, style.text(words), color)


def _levels(evidence: Evidence, rows: pd.DataFrame, metric: str) -> Iterator[tuple[float, str, Any]]:
    """Known limits for a panel: the height, the label, and the curve whose colour it takes."""
    references = evidence.tables.get("references", pd.DataFrame(columns=["case", "kind"]))
    curves: list[Any] = list(rows.drop_duplicates("curve").itertuples()) if evidence.cases else []
    for row in curves:
        parts = evidence.case(row.case).parts
        if metric == "excess_risk" and ((row.alpha <= -1 and parts.distribution.d == 1) or parts.method == Knn(1)):
            P = parts.distribution
            if P.support is None:
                yield P.nearest_neighbour_risk - P.bayes_risk, "nearest-neighbour limit", None
        for found in references[references["case"] == row.case].to_dict("records") if metric in references else ():
            if found["kind"] == "span" and metric == "excess_phi_risk":
                yield found[metric], "approximation error of the base class", None
            elif found["kind"] == "ball" or (found["kind"] == "rounds" and row.schedule == f"t = {found['rounds']}"):
                yield found[metric], f"{row.curve} at n = ∞", row.curve


def psi_bound(evidence: Evidence, tight: pd.DataFrame | None = None) -> Iterator[Plot]:
    """Fitted models against ψ, with any `tight` examples of their cases."""
    results = evidence.results
    if "excess_phi_risk" not in results or not len(results):
        return
    rows = results[results["case"].map(evidence.losses).notna() & results["excess_phi_risk"].notna()]
    rows = rows.iloc[:: 1 + len(rows) // 20_000]
    rows, looks = _arranged(evidence, rows.assign(which=rows["case"].map(lambda case: repr(evidence.losses[case]))))
    for name, page in _pages("psi_bound", list(rows.groupby("which", sort=False))):
        figure, axes = style.panels(len(page))
        for ax, (_, mine) in zip(axes, page, strict=True):
            loss = evidence.losses[mine["case"].iloc[0]]
            assert loss is not None
            risks = mine["excess_risk"].where(mine["excess_risk"] > 0)
            theta = np.geomspace(np.fmin(risks.min(), 0.002) / 2, 1, 200)
            least = np.fmin(
                mine["excess_phi_risk"].where(mine["excess_phi_risk"] > 0).min(), loss.psi(theta[0]) or 1e-3
            )
            ax.set(xscale="log", yscale="log", xlim=(theta[0], 1), ylim=(max(least, 1e-9), CEILING))
            ax.plot(theta, loss.psi(theta), color=style.INK, label=r"$\psi(\theta)$")
            if tight is not None:
                examples = tight[tight["case"].isin(mine["case"])]
                ax.plot(
                    examples["excess_risk"], examples["excess_phi_risk"], "k*", markersize=7, label="tight examples"
                )
            for curve, points in mine.groupby("curve", sort=False):
                x, y, color = (
                    points["excess_risk"].clip(lower=theta[0]),
                    points["excess_phi_risk"],
                    looks[curve]["color"],
                )
                ax.plot(
                    x,
                    y.where(y > 0).clip(upper=1e9),
                    ".",
                    color=color,
                    alpha=0.5,
                    markersize=3 if len(mine) > 1000 else 5,
                    markeredgewidth=0,
                    rasterized=len(mine) > 5000,
                )
                ax.plot([], [], "o", color=color, label=style.text(curve))
                style.mark_off_scale(ax, x, y, color)
            style.log_axes(ax, rf"$\theta$ = {style.EXCESS}", style.EXCESS_PHI, f"{mine['loss'].iloc[0]} loss")
        style.legend(figure)
        caption = (
            "Each dot is one fitted model. The bound ψ(R − R*) ≤ R_φ − R_φ* keeps every exactly evaluated model on or "
            "above the curve. Triangles mark values off the scale, and an excess risk of zero is drawn on the left "
            "frame."
        )
        yield Plot(name, "The ψ bound", figure, caption)


def fitted_scores(evidence: Evidence) -> Iterator[Plot]:
    if not len(evidence.tables.get("curves", ())) or not len(evidence.summary):
        return
    rows, looks = _arranged(evidence, evidence.tables["curves"])
    if rows.groupby(["case", "schedule"]).ngroups > PAGE:
        rows = rows[rows["schedule"] == rows.groupby("case")["schedule"].transform("first")]
    for name, page in _pages("fitted_score", list(rows.assign(title=curve_names(rows)).groupby("title", sort=False))):
        figure, axes = style.panels(len(page), size=(3.0, 2.2))
        for ax, (title, mine) in zip(axes, page, strict=True):
            color, optimal = looks[mine["curve"].iloc[0]]["color"], mine["optimal"]
            finite = optimal[np.isfinite(optimal)].abs()
            reach = 1.15 * max(mine["score"].abs().max(), finite.quantile(0.98) if len(finite) else 0, 0.1)
            optimal = optimal.clip(-reach, reach)
            if evidence.case(mine["case"].iloc[0]).parts.distribution.d == 1:
                ax.plot(mine["x"], mine["score"], color=color, linewidth=0.9, drawstyle="steps-mid")
                ax.plot(mine["x"], optimal, "--", color=style.INK, linewidth=0.9, label="optimal score $f^*$")
                ax.set(xlabel="$x$")
            else:
                ax.plot(optimal, mine["score"], ".", color=color, markersize=2.5, alpha=0.5, markeredgewidth=0)
                ax.axline((0, 0), slope=1, linestyle="--", color=style.INK, linewidth=0.9, label="optimal score $f^*$")
                ax.set(xlabel="$f^*(x)$")
            ax.axhline(0, color="0.8", linewidth=0.6, zorder=0)
            ax.set(ylim=(-reach, reach), ylabel="$f(x)$", title=f"{style.text(title, 30)}, $n = {mine['n'].iloc[0]}$")
        style.legend(figure)
        caption = (
            "The first replicate's score at the largest n, beside the minimiser of the conditional φ-risk (the Bayes "
            "rule, for a method without a loss), which is cut at the frame. In more than one dimension the two are "
            "drawn against each other at draws of X."
        )
        yield Plot(name, "The fitted score", figure, caption)
