"""The items of the standard report, and its figures of single fits."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.analysis.tables import METRICS, excess_columns
from simulate.core.numerals import size
from simulate.report import style, tables
from simulate.report.animation import animate, obstacle
from simulate.report.axis import against, differences_against
from simulate.report.content import Movie, Plot, Table
from simulate.report.curves import CEILING, Pens, against_n, against_numbers, against_time, differences, worst_replicate
from simulate.report.evidence import Evidence
from simulate.report.first_figure import at_one_size, consistency
from simulate.report.layout import MAX_PANELS, Name, name_of
from simulate.report.outputs import difference_name
from simulate.report.regions import draw_regions


def standard_sources(evidence: Evidence) -> Iterator[Iterable[Plot | Movie | Table]]:
    """Each makes its items only when it is read, so that one which fails costs no other."""
    yield from _answers(evidence)
    for source in _diagnostics(evidence):
        yield (replace(item, folded=True) for item in source)
    yield _film(evidence)


def standard_items(evidence: Evidence) -> Iterator[Plot | Movie | Table]:
    return itertools.chain.from_iterable(standard_sources(evidence))


def _answers(evidence: Evidence) -> Iterator[Iterable[Plot | Table]]:
    """The first figure, and whatever else was asked for."""
    if evidence.summary.empty:
        return
    if evidence.lead.axis:
        yield against(evidence, evidence.lead.axis, METRICS[:2], "consistency")
    elif len(evidence.overall):
        yield consistency(evidence)
    else:
        yield at_one_size(evidence, "consistency")
    yield _differences(evidence, "excess_risk")
    for metric in (metric for metric in excess_columns(evidence.results) if metric not in METRICS):
        yield _excess(evidence, metric)
        yield _differences(evidence, metric)
    if len(evidence.overall):
        yield (replace(plot, folded=not evidence.lead.is_about_n) for plot in against_numbers(evidence))
    yield _tables(evidence)


def _excess(evidence: Evidence, metric: str) -> Iterator[Plot]:
    if evidence.axis:
        return against(evidence, evidence.axis, [metric], metric)
    if len(evidence.overall):
        return against_n(evidence, metric)
    return at_one_size(evidence, metric)


def _differences(evidence: Evidence, metric: str) -> Iterable[Plot]:
    if evidence.axis:
        return differences_against(evidence, evidence.axis, metric)
    return differences(evidence, metric) if len(evidence.overall) else ()


def has_axis(evidence: Evidence, name: str) -> bool:
    """Whether a standard figure is drawn against n or `figures.x`."""
    metrics = excess_columns(evidence.results)
    is_any = evidence.lead.axis or len(evidence.overall)
    return bool(is_any) and name in ("consistency", "worst_replicate", *metrics, *map(difference_name, metrics))


def _tables(evidence: Evidence) -> Iterator[Table]:
    if len(evidence.summary) and not len(evidence.overall):
        caption = "Means with standard errors. Verdicts need several n."
        yield Table("means", "Excess risk", tables.means_table(evidence), caption, not evidence.lead.is_about_n)
    if len(by_class := tables.class_table(evidence)):
        caption = (
            "The chance that a point of each class is misclassified, at the largest n. At 1 it is never predicted."
        )
        yield Table("classes", "Each class's error", by_class, caption)
    if len(evidence.sample_sizes):
        caption = "Interpolated on log scales. The range is where the two ends of the mean's 95% band get there."
        yield Table("reaching", "The sample size that reaches an excess risk", tables.sizes_table(evidence), caption)
    if len(evidence.tables.get("likeness", ())):
        caption = (
            "The error in 5-fold cross-validation on the real rows, and the risk on the model after training on as "
            "many points. The real one has a binomial standard error from the number of rows."
        )
        yield Table("likeness", "How like the data the model is", tables.likeness_table(evidence), caption)
    if len(evidence.tables.get("yardsticks", ())):
        title, caption = "Standard classifiers on the data and on the model", "The features are standardised."
        yield Table("yardsticks", title, tables.yardsticks_table(evidence), caption)


def _diagnostics(evidence: Evidence) -> Iterator[Iterable[Plot | Table]]:
    for metric in METRICS if evidence.axis or len(evidence.overall) else METRICS[: len(evidence.summary) > 0]:
        yield _excess(evidence, metric)
    if len(evidence.overall):
        yield against_time(evidence)
    if evidence.axis:
        yield against(evidence, evidence.axis, METRICS[:1], "worst_replicate", "worst")
    elif len(evidence.overall):
        yield worst_replicate(evidence)
    if len(evidence.warnings):
        yield [Table("warnings", "Warnings that tasks raised", evidence.warnings.head(50), "All are in warnings.csv.")]
    yield psi_bound(evidence)
    yield fitted_scores(evidence)


def _film(evidence: Evidence) -> Iterator[Movie]:
    over, cases = evidence.figures.animation, evidence.cases
    if over and len(cases) == 1 and not obstacle(cases[0], over):
        animation = animate(evidence, cases[0], over)
        yield Movie("animation", "One fit, as it goes", animation, animation.caption)


def psi_bound(evidence: Evidence, tight: pd.DataFrame | None = None) -> Iterator[Plot]:
    """Fitted models against ψ, with any `tight` examples of their cases."""
    results = evidence.results
    if "excess_phi_risk" not in results or not len(results):
        return
    rows = evidence.placed(results[results["case"].map(evidence.losses).notna() & results["excess_phi_risk"].notna()])
    rows = rows.iloc[:: 1 + len(rows) // 20_000]
    groups = list(rows.groupby(rows["case"].map(lambda case: repr(evidence.losses[case])), sort=False))[:MAX_PANELS]
    if not groups:
        return
    figure, axes = style.panels(len(groups))
    pens = Pens(evidence)
    for ax, (_, group) in zip(axes, groups, strict=True):
        loss = evidence.losses[group["case"].iloc[0]]
        assert loss is not None
        risks, phi_risks = (group[name].where(group[name] > 0) for name in METRICS[:2])
        theta = np.geomspace(max(np.fmin(risks.min(), 0.002), 1e-9) / 2, 1, 200)
        least = np.fmin(phi_risks.min(), loss.psi(theta[0]) or 1e-3)
        ax.set(xscale="log", yscale="log", xlim=(theta[0], 1), ylim=(max(least, 1e-9), CEILING))
        ax.plot(theta, loss.psi(theta), color=style.INK, label=r"$\psi(\theta)$")
        if tight is not None:
            examples = tight[tight["case"].isin(group["case"])]
            ax.plot(examples["excess_risk"], examples["excess_phi_risk"], "k*", markersize=6, label="tight examples")
        dots: dict[str, Any] = {
            "alpha": 0.5,
            "markersize": 3 if len(group) > 1000 else 5,
            "rasterized": len(group) > 5000,
        }
        for name, points in group.groupby("color", sort=False):
            color = pens.colors[name]["color"]  # type: ignore[index]
            x, y = points["excess_risk"].clip(lower=theta[0]), points["excess_phi_risk"]
            ax.plot(x, y.where(y > 0).clip(upper=1e9), ".", color=color, markeredgewidth=0, **dots)
            ax.plot([], [], "o", color=color, label=style.text(name))
            style.mark_off_scale(ax, x, y, color)
        curve = evidence.curves[evidence.curves["case"] == group["case"].iloc[0]].iloc[0]
        heading = f"{name_of(curve.to_dict(), ['loss'], evidence.figures)} loss"
        style.log_axes(ax, rf"$\theta$ = {style.EXCESS}", style.EXCESS_PHI, heading)
    style.legend(figure)
    caption = (
        "Each dot is one fitted model. The bound ψ(R − R*) ≤ R_φ − R_φ* keeps every exactly evaluated model on or "
        "above the curve. Triangles mark values off the scale, and an excess risk of zero is drawn on the left frame."
    )
    yield Plot("psi_bound", "The ψ bound", figure, caption)


def fitted_scores(evidence: Evidence) -> Iterator[Plot]:
    """The first replicate's fit at the largest n, for as many curves as fit on a page."""
    if not len(evidence.tables.get("curves", ())) or not len(evidence.summary):
        return
    rows = evidence.placed(evidence.tables["curves"])
    rows = rows[rows["n"] == rows.groupby(["case", "schedule"])["n"].transform("max")]
    if rows.groupby(["case", "schedule"]).ngroups > MAX_PANELS:
        rows = rows[rows["schedule"] == rows.groupby("case")["schedule"].transform("first")]
    groups: list[Any] = list(rows.groupby(["case", "schedule"], sort=False))
    dimensions = [evidence.facts[case].dimensions.get(curve["n"].iloc[0]) for (case, _), curve in groups]
    has_regions = "regions" in rows and rows["regions"].notna().any()
    if not groups or None in dimensions or (has_regions and not evidence.cases):  # the Bayes boundary needs η
        return
    most = 16 if len(groups) == 16 else MAX_PANELS
    figure, axes = style.panels(min(len(groups), most), columns=4 if most == 16 else 3, shape=0.9)
    pens = Pens(evidence)
    sizes = rows["n"].unique()
    where = "the largest n" if len(sizes) > 1 else f"n = {size(sizes[0])}"
    if len(groups) > most:
        where += f", for the first {most} curves"
    captions = [f"The first replicate's fit at {where}."]
    for ax, ((case, schedule), curve), d in zip(axes, groups, dimensions, strict=False):
        if "regions" in curve and curve["regions"].notna().all():
            P = evidence.case(case).first_law(curve["n"].iloc[0])
            draw_regions(ax, P, np.array(list(map(P.labelling.symbols.index, "".join(curve["regions"])))))
            low, high = ax.get_xlim()
            ticks = [tick for tick in ax.get_xticks() if low <= tick <= high]
            ax.set_xticks([ticks[0], ticks[-1]] if len(axes) > 9 else ticks)  # a square is narrower than its place
        else:
            captions.append(_score(ax, curve, d or 1, pens.colors[curve["color"].iloc[0]]["color"]))
        name = evidence.name(case, schedule)
        if len(sizes) > 1:
            name += Name(((f"n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{size(curve['n'].iloc[0])}", None),))
        style.title(ax, name)
    style.legend(figure)
    yield Plot("fitted_score", "The fit", figure, " ".join(dict.fromkeys(captions)))


def _score(ax: Axes, curve: pd.DataFrame, d: int, color: Any) -> str:
    """Draw a score beside the best one, and say how."""
    if "probability" in curve and curve["probability"].notna().all():
        fitted, best, names, middle, reach = curve["probability"], curve["eta"], (r"\hat p", r"\eta"), 0.5, 0.55
        caption = "An estimated probability is set beside η."
    else:
        finite = curve["optimal"][np.isfinite(curve["optimal"])].abs()
        reach = 1.15 * max(curve["score"].abs().max(), finite.quantile(0.98) if len(finite) else 0, 0.1)
        fitted, best, names, middle = curve["score"], curve["optimal"].clip(-reach, reach), ("f", "f^*"), 0.0
        caption = (
            "A score is set beside the minimiser of the conditional φ-risk (the Bayes rule, for a method without a "
            "loss), which is cut at the frame."
        )
    ideal: dict[str, Any] = {"linestyle": "--", "color": style.INK, "linewidth": 0.8, "label": "the best possible"}
    if d == 1:
        ax.plot(curve["x"], fitted, color=color, linewidth=0.8, drawstyle="steps-mid")
        ax.plot(curve["x"], best, **ideal)
    else:
        ax.plot(best, fitted, ".", color=color, markersize=2.5, alpha=0.5, markeredgewidth=0)
        ax.axline((0, 0), slope=1, **ideal)
    ax.axhline(middle, color="0.8", linewidth=0.6, zorder=0)
    ax.set(
        xlabel="$x$" if d == 1 else f"${names[1]}(x)$", ylabel=f"${names[0]}(x)$", ylim=(middle - reach, middle + reach)
    )
    return caption
