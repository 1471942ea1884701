"""Figures of single fits: each against the ψ bound, and one beside the best possible."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.analysis.tables import METRICS
from simulate.core.columns import CURVE
from simulate.core.numerals import size
from simulate.distributions import Distribution
from simulate.losses import Loss
from simulate.report import sheet, style
from simulate.report.content import Plot
from simulate.report.curves import looks
from simulate.report.evidence import Evidence
from simulate.report.layout import MAX_PANELS
from simulate.report.names import Name, name_of
from simulate.report.quantities import EXCESS, EXCESS_PHI
from simulate.report.regions import draw_regions
from simulate.report.scales import CEILING
from simulate.report.style import Look


def psi_bound(evidence: Evidence, tight: pd.DataFrame | None = None, *, folded: bool = False) -> Iterator[Plot]:
    """Fitted models against ψ, with any `tight` examples of their cases."""
    results = evidence.results
    if "excess_phi_risk" not in results or not len(results):
        return
    rows = evidence.placed(results[results["case"].map(evidence.losses).notna() & results["excess_phi_risk"].notna()])
    rows = rows.iloc[:: 1 + len(rows) // 20_000]
    groups = list(rows.groupby(rows["case"].map(lambda case: repr(evidence.losses[case])), sort=False))[:MAX_PANELS]
    if not groups:
        return
    figure, axes = sheet.panels(len(groups))
    colors = looks(evidence._layout[evidence._layout["drawn"]], evidence.figures.colors)
    for ax, (_, group) in zip(axes, groups, strict=True):
        case = group["case"].iloc[0]
        _draw_psi(ax, cast(Loss, evidence.losses[case]), group)
        if tight is not None:
            examples = tight[tight["case"].isin(group["case"])]
            ax.plot(examples["excess_risk"], examples["excess_phi_risk"], "k*", markersize=6, label="tight examples")
        _draw_models(ax, group, colors)
        curve = evidence.curves[evidence.curves["case"] == case].iloc[0]
        heading = f"{name_of(curve.to_dict(), ['loss'], evidence.figures)} loss"
        ax.set(xlabel=rf"$\theta$ = {EXCESS}", ylabel=EXCESS_PHI)
        style.scale_axes(ax)
        style.title(ax, heading)
    caption = (
        "Each dot is one fitted model. The bound ψ(R − R*) ≤ R_φ − R_φ* keeps every exactly evaluated model on or "
        "above the curve. An excess risk of zero is drawn on the left frame."
    )
    yield Plot("psi_bound", "The ψ bound", figure, caption, folded)


def _draw_psi(ax: Axes, loss: Loss, rows: pd.DataFrame) -> None:
    """On scales that reach down to the least positive excesses."""
    risks, phi_risks = (rows[name].where(rows[name] > 0) for name in METRICS[:2])
    theta = np.geomspace(max(np.fmin(risks.min(), 0.002), 1e-9) / 2, 1, 200)
    least = np.fmin(phi_risks.min() / 30, 1e-3)
    ax.set(xscale="log", yscale="log", xlim=(theta[0], 1), ylim=(max(least, 1e-9), CEILING))
    ax.plot(theta, loss.psi(theta), color=style.INK, label=r"$\psi(\theta)$")


def _draw_models(ax: Axes, rows: pd.DataFrame, colors: Mapping[Name, Look]) -> None:
    dots: Look = {"alpha": 0.5, "markersize": 5, "markeredgewidth": 0, "rasterized": len(rows) > 5000}
    if len(rows) > 1000:
        dots["markersize"] = 3
    groups: list[Any] = list(rows.groupby("color", sort=False))
    for name, points in groups:
        color = colors[name]["color"]
        x, y = points["excess_risk"].clip(lower=ax.get_xlim()[0]), points["excess_phi_risk"]
        ax.plot(x, y.where(y > 0).clip(upper=1e9), ".", color=color, **dots)
        ax.plot([], [], "o", color=color, label=style.text(name))
        style.mark_off_scale(ax, x, y, color)


def fitted_scores(evidence: Evidence) -> Iterator[Plot]:
    """The first replicate's fit at the largest n, for as many curves as fit on a page."""
    if not len(evidence.tables.get("curves", ())) or not len(evidence.summary):
        return
    rows = evidence.placed(evidence.tables["curves"])
    rows = rows[rows["n"] == rows.groupby(CURVE)["n"].transform("max")]
    if rows.groupby(CURVE).ngroups > MAX_PANELS:
        rows = rows[rows["schedule"] == rows.groupby("case")["schedule"].transform("first")]
    groups: list[Any] = list(rows.groupby(CURVE, sort=False))
    dimensions = [evidence.facts[case].dimensions.get(curve["n"].iloc[0], 0) for (case, _), curve in groups]
    has_regions = "regions" in rows and rows["regions"].notna().any()
    if not groups or 0 in dimensions or (has_regions and not evidence.cases):  # the Bayes boundary needs η
        return
    most, columns = (16, 4) if len(groups) == 16 else (MAX_PANELS, 3)
    figure, axes = sheet.panels(min(len(groups), most), columns, shape=0.9)
    colors = looks(evidence._layout[evidence._layout["drawn"]], evidence.figures.colors)
    sizes = rows["n"].unique()
    where = "the largest n" if len(sizes) > 1 else f"n = {size(sizes[0])}"
    if len(groups) > most:
        where += f", for the first {most} curves"
    captions = [f"The first replicate's fit at {where}."]
    for ax, ((case, schedule), curve), d in zip(axes, groups, dimensions, strict=False):
        n = curve["n"].iloc[0]
        if "regions" in curve and curve["regions"].notna().all():
            _draw_stored_regions(ax, evidence.case(case).first_distribution(n), curve, is_narrow=len(axes) > 9)
        else:
            captions.append(_draw_score(ax, curve, d, colors[curve["color"].iloc[0]]["color"]))
        name = evidence.name(case, schedule)
        if len(sizes) > 1:
            name += Name.of(f"n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{size(n)}")
        style.title(ax, name)
    yield Plot("fitted_score", "The fit", figure, " ".join(dict.fromkeys(captions)), folded=True)


def _draw_stored_regions(ax: Axes, P: Distribution, curve: pd.DataFrame, *, is_narrow: bool) -> None:
    draw_regions(ax, P, np.array(list(map(P.labelling.symbols.index, "".join(curve["regions"])))))
    low, high = ax.get_xlim()
    ticks = [tick for tick in ax.get_xticks() if low <= tick <= high]
    if is_narrow:
        ticks = [ticks[0], ticks[-1]]
    ax.set_xticks(ticks)


def _draw_score(ax: Axes, curve: pd.DataFrame, d: int, color: Any) -> str:
    """Draw a score beside the best one, and say how."""
    if "probability" in curve and curve["probability"].notna().all():
        fitted, best = curve["probability"], curve["eta"]
        fitted_name, best_name, middle, reach = r"\hat p", r"\eta", 0.5, 0.55
        caption = "An estimated probability is set beside η."
    else:
        finite = curve["optimal"][np.isfinite(curve["optimal"])].abs()
        reach = 1.15 * np.nanmax([curve["score"].abs().max(), finite.quantile(0.98), 0.1])
        fitted, best = curve["score"], curve["optimal"].clip(-reach, reach)
        fitted_name, best_name, middle = "f", "f^*", 0.0
        caption = (
            "A score is set beside the minimiser of the conditional φ-risk (the Bayes rule, for a method without a "
            "loss), which is cut at the frame."
        )
    ideal: Look = {"linestyle": "--", "color": style.INK, "linewidth": 0.8, "label": "the best possible"}
    if d == 1:
        ax.plot(curve["x"], fitted, color=color, linewidth=0.8, drawstyle="steps-mid")
        ax.plot(curve["x"], best, **ideal)
        ax.set_xlabel("$x$")
    else:
        ax.plot(best, fitted, ".", color=color, markersize=2.5, alpha=0.5, markeredgewidth=0)
        ax.axline((0, 0), slope=1, **ideal)
        ax.set_xlabel(f"${best_name}(x)$")
    ax.axhline(middle, color="0.8", linewidth=0.6, zorder=0)
    ax.set(ylabel=f"${fitted_name}(x)$", ylim=(middle - reach, middle + reach))
    return caption
