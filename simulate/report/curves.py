"""Figures against n, with a curve for each case and schedule."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simulate.core.columns import CURVE
from simulate.report import style
from simulate.report.content import Plot
from simulate.report.evidence import Evidence
from simulate.report.guides import draw_formulas, draw_least, draw_levels, draw_slopes
from simulate.report.layout import MAX_PANELS, Name, column
from simulate.report.outputs import difference_name
from simulate.report.pens import MEANS, OFF_SCALE, SMALLEST, LogScale, Pens, axis_of
from simulate.report.style import Look
from simulate.theory.limit_method import Computed


def _panelled(
    rows: pd.DataFrame, draw: Callable[[Axes, pd.DataFrame], None], ylabel: str, scales: str = "xy", xlabel: str = "$n$"
) -> Figure:
    groups = list(rows.groupby("panel", sort=False))
    figure, axes = style.panels(len(groups))
    for ax, (name, panel) in zip(axes, groups, strict=True):
        draw(ax, panel)
        style.log_axes(ax, xlabel, style.in_first_column(ax, ylabel), name, scales)
    style.legend(figure)
    return figure


def against_n(evidence: Evidence, metric: str) -> Iterator[Plot]:
    title, label = axis_of(evidence, metric)
    rows = evidence.placed(evidence._measured(metric))
    if rows.empty:
        return
    pens = Pens(evidence)
    notes: list[str] = []
    figure = _panelled(rows, lambda ax, panel: notes.extend(draw_means(ax, evidence, panel, metric, pens)), label)
    caption = [MEANS, *dict.fromkeys(notes)]
    if "phi" in metric and rows["loss"].nunique() > 1:
        caption.append("Each curve is in its own loss, so heights are not comparable.")
    if metric == "excess_clipped_phi_risk":
        caption.append("The score is cut to ±λ, which leaves its 0-1 risk as it is.")
    yield Plot(metric, title, figure, " ".join(caption))


def draw_means(ax: Axes, evidence: Evidence, rows: pd.DataFrame, metric: str, pens: Pens) -> Iterator[str]:
    """Draw one panel, and say what a reader needs for it."""
    scale = LogScale(rows)
    zeros = []
    for curve, look in pens.curves(ax, rows):
        case, schedule = curve[CURVE].iloc[0]
        means = curve["mean"].where(curve["mean"] > SMALLEST).clip(upper=1e200)
        style.band(ax, curve["n"], curve.assign(mean=means, se=curve["se"].where(means <= scale.ceiling)), **look)
        scale.heights += draw_levels(ax, evidence, case, schedule, metric, look["color"])
        limit = evidence.limits.get((case, schedule), Computed())
        if (interval := limit.intervals.get(metric)) and interval.low > 0:
            ax.axhspan(interval.low, interval.high, color=look["color"], alpha=0.08, linewidth=0)
            yield "A computed limit's line is shaded with its bracket."
        if len(far := evidence._far_means(case, schedule, metric)):
            _draw_far(ax, means.set_axis(curve["n"]), far, look)
            scale.heights += far[far <= scale.ceiling].tolist()
            zeros.append((far[far <= 0], look["color"]))
            yield "Hollow marks are the means of far samples."
        if evidence.figures.paths:
            _draw_path(ax, pd.Series(limit.path.get(metric, {})), look["color"])
        if (peak := curve["mean"].max()) == np.inf:
            yield f"{evidence.name(case, schedule)} overflows."
        elif peak > scale.ceiling:
            yield f"{evidence.name(case, schedule)} reaches {peak:.1e}."
    if metric == "excess_risk":
        bounds = [(least, look) for curve, look in pens.curves(ax, rows) if len(least := _least(evidence, curve))]
        scale.heights += [height for least, _ in bounds for height in least]
        yield from draw_least(ax, bounds)
    draw_slopes(ax, rows[scale.is_shown], evidence.figures.slopes)
    scale.heights += draw_formulas(ax, evidence, rows["n"])
    ax.set(xscale="log", yscale="log", ylim=scale.ends(room_below=1.4))
    if not scale.is_shown.all():
        zeros += [(curve.set_index("n")["mean"], look["color"]) for curve, look in pens.curves(ax, rows)]
    for values, color in zeros:
        style.mark_off_scale(ax, values.index, values, color)
        if len(values):
            yield OFF_SCALE


def _draw_far(ax: Axes, means: "pd.Series[float]", far: "pd.Series[float]", look: Look) -> None:
    """Hollow marks, joined by a thin line to the last of the sweep's means. Both are indexed by n."""
    far = far.where(far > 0)
    ax.plot(pd.concat([means.iloc[-1:], far]), **style.changed(look, marker="", linewidth=0.6))
    ax.plot(far, **style.changed(look, **style.HOLLOW))


def _draw_path(ax: Axes, path: "pd.Series[float]", color: Any) -> None:
    if len(path) > 1:
        ax.plot(path.where(path > 0), ":", color=color, linewidth=0.8, scaley=False)
        ax.plot([], [], ":", color=style.INK, linewidth=1, label="the same t with unlimited data")


def _least(evidence: Evidence, curve: pd.DataFrame) -> "pd.Series[float]":
    """The least excess that any method can have at each of a curve's sizes, if its distribution knows that."""
    case = curve["case"].iloc[0]
    if (distribution := evidence._minimax_distribution(case)) is None:
        return pd.Series(dtype=float)
    far = evidence.tables.get("far", curve)
    sizes = np.union1d(curve["n"], far.loc[far["case"] == case, "n"]).astype(int)
    return pd.Series(map(distribution.least_excess, sizes), sizes)


def worst_replicate(evidence: Evidence) -> Iterator[Plot]:
    rows = evidence.placed(evidence._measured("excess_risk"))
    pens = Pens(evidence)

    def draw(ax: Axes, panel: pd.DataFrame) -> None:
        for curve, look in pens.curves(ax, panel):
            ax.plot(curve["n"], curve["worst"].where(curve["worst"] > 0), **look)
        draw_slopes(ax, panel.assign(mean=panel["worst"]).query("mean > 0"), evidence.figures.slopes)
        draw_formulas(ax, evidence, panel["n"])
        if not (panel["worst"] > 0).any():
            ax.set(ylim=(1e-3, 1), xlim=(panel["n"].min() / 2, panel["n"].max() * 2))

    caption = "The largest excess risk among the replicates; a zero leaves a gap. A verdict is about the mean alone."
    if len(rows):
        yield Plot("worst_replicate", "The worst replicate", _panelled(rows, draw, f"largest {style.EXCESS}"), caption)


def against_time(evidence: Evidence) -> Iterator[Plot]:
    """What each method buys with its time. A case's fit is timed as a whole, so only its longest schedule has one."""
    if evidence.costs.empty:
        return
    rows = evidence.placed(evidence._measured("excess_risk").query("mean > 0"))
    rows = rows.merge(evidence.costs[["case", "n", "t", "fit_seconds"]], on=["case", "n"], suffixes=("", "_fitted"))
    rows = rows[(rows["t"].fillna(0) == rows["t_fitted"].fillna(0)) & (rows["fit_seconds"] > 0)]
    if rows.empty:
        return
    pens = Pens(evidence)

    def draw(ax: Axes, panel: pd.DataFrame) -> None:
        for curve, look in pens.curves(ax, panel):
            style.band(ax, curve["fit_seconds"], curve, **look)

    caption = (
        "Each mark is one n. The time is that of the fit alone, on one thread, without compilation or prediction. "
        f"Of several schedules, only the longest at each n is timed. {style.BANDS}"
    )
    figure = _panelled(rows, draw, style.EXCESS, xlabel="CPU seconds for one fit")
    yield Plot("against_time", "Excess risk against time", figure, caption)


def differences(evidence: Evidence, metric: str) -> Iterator[Plot]:
    compared = evidence.comparisons[evidence.comparisons["metric"] == metric]
    rows = evidence.placed(compared)
    if rows.empty:
        return
    # A curve that meets several baselines gets a panel for each.
    several = rows.groupby([*CURVE, "n"])["n"].transform("size").max() > 1
    if several:
        against = (evidence.name(*key) for key in zip(rows["baseline_case"], rows["baseline_schedule"], strict=True))
        rows["panel"] = column(
            own + Name.of(f"against {name}") for own, name in zip(rows["panel"], against, strict=True)
        )
    places, panels = pd.factorize(rows["panel"])
    rows = rows[places < MAX_PANELS]
    pens = Pens(evidence)

    def draw(ax: Axes, panel: pd.DataFrame) -> None:
        ax.axhline(0, color=style.INK, linewidth=0.7, zorder=1)
        for curve, look in pens.curves(ax, panel):
            ax.plot(curve["n"], curve["difference"], **look)
            ax.fill_between(curve["n"], curve["low"], curve["high"], color=look["color"], alpha=0.2, linewidth=0)
        draw_formulas(ax, evidence, panel["n"])

    title = axis_of(evidence, metric)[0]
    kinds = {True: "from paired replicates", False: "by Welch's method, where samples are not shared"}
    caption = (
        f"Each curve less its baseline, so that below zero is better. Bands are pointwise 95% intervals, "
        f"{' or '.join(kinds[bool(paired)] for paired in rows['paired'].unique())}."
    )
    if len(panels) > MAX_PANELS:
        caption += f" Of {len(panels)} panels the first {MAX_PANELS} are drawn; comparisons.csv has all."
    figure = _panelled(rows, draw, "difference from the baseline", "x")
    yield Plot(difference_name(metric), f"{title} against the baseline", figure, caption)
