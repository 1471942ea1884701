"""The figure that opens a report: the excess risk and the excess φ-risk, side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.core.columns import CURVE
from simulate.core.numerals import size
from simulate.core.words import listed
from simulate.report import style
from simulate.report.content import Plot
from simulate.report.curves import against_n, draw_means
from simulate.report.evidence import Evidence
from simulate.report.pens import MEANS, OWN_LOSSES, Pens, axis_of, heading_of

MAX_ROWS, MAX_MEANS = 3, 60
MAX_LABELLED, MAX_LABEL = 8, 16
"""More curves than the first, or a name longer than the second, need a legend."""
_TITLE = "Does the risk reach the Bayes risk?"


def _metrics(evidence: Evidence) -> list[str]:
    has_phi = len(evidence.placed(evidence._measured("excess_phi_risk")))
    if not has_phi:
        return ["excess_risk"]
    return ["excess_risk", "excess_phi_risk"]


def consistency(evidence: Evidence) -> Iterator[Plot]:
    """With many panels there is room only for the excess risk."""
    metrics = _metrics(evidence)
    tables = [evidence.placed(evidence._measured(metric)) for metric in metrics]
    panels = list(tables[0]["panel"].unique())
    most = MAX_ROWS if len(metrics) > 1 else 1
    if len(panels) > most:
        yield from (Plot("consistency", _TITLE, p.figure, p.caption) for p in against_n(evidence, "excess_risk"))
        return
    if not panels:
        return
    figure, axes = style.panels(len(panels) * len(metrics), columns=len(metrics), shape=0.85)
    pens = Pens(evidence)
    notes: list[str] = []
    names = {str(color + line) for color, line in zip(tables[0]["color"], tables[0]["line"], strict=True)}
    is_labelled = len(names) <= MAX_LABELLED and max(map(len, names)) <= MAX_LABEL
    places = ((panel, metric, rows) for panel in panels for metric, rows in zip(metrics, tables, strict=True))
    for ax, (panel, metric, rows) in zip(axes, places, strict=True):
        own = rows[[name == panel for name in rows["panel"]]]
        title, label = axis_of(evidence, metric)
        if len(own):
            notes += draw_means(ax, evidence, own, metric, pens)
        style.log_axes(ax, "$n$", label, heading_of(panel, title))
        if is_labelled:
            _label_curves(ax, evidence, own, metric, pens)
    style.legend(figure, without=[style.text(name) for name in pens.colors] if is_labelled else [])
    caption = [MEANS]
    if len(metrics) > 1 and tables[1]["loss"].nunique() > 1:
        caption.append(OWN_LOSSES)
    yield Plot("consistency", _TITLE, figure, " ".join([*caption, *dict.fromkeys(notes)]))


def _label_curves(ax: Axes, evidence: Evidence, rows: pd.DataFrame, metric: str, pens: Pens) -> None:
    """Each name stands where its curve ends or leaves the frame. Those in the margin are moved apart."""
    to_axes = ax.transData + ax.transAxes.inverted()
    ends = []
    groups: list[Any] = list(rows.groupby(["color", "line"], sort=False))
    for (color, line), curve in groups:
        means = curve.set_index("n")["mean"]
        if len(far := evidence._far_means(curve["case"].iloc[0], curve["schedule"].iloc[0], metric)):
            means = pd.concat([means, far])
        below = means[means <= ax.get_ylim()[1]]
        if not len(below):
            below = means
        x, y = to_axes.transform((below.index[-1], np.clip(below.iloc[-1], *ax.get_ylim())))
        ends.append((float(y), float(x), style.text(color + line), pens.colors[color]["color"]))
    floor = 0.03
    for y, x, name, color in sorted(ends, key=lambda end: end[0]):
        if x < 0.6:
            place = x + 0.03, min(y + 0.05, 0.95)
        else:
            place = 1.01, max(y, floor)
            floor = place[1] + 0.075
        ax.text(*place, name, color=color, va="center", transform=ax.transAxes)


def at_one_size(evidence: Evidence, name: str) -> Iterator[Plot]:
    """Each curve's mean with its interval, for a study in which n does not vary."""
    metrics = _metrics(evidence) if name == "consistency" else [name]
    every = evidence.placed(evidence.last(metrics[0]).query("replicates > 0"), every=True)
    curves = every.head(MAX_MEANS)
    if curves.empty:
        return
    figure, axes = style.panels(len(metrics), columns=2, wide=True, sharey=True)
    figure.set_figheight(1.0 + 0.26 * len(curves))
    pens = Pens(evidence, evidence._layout)
    for ax, metric in zip(axes, metrics, strict=True):
        rows = curves[[*CURVE, "color"]].merge(evidence.last(metric), how="left")
        rows = rows.assign(mean=rows["mean"].where(rows["mean"] < 1e100))
        for k, (row, low, high) in enumerate(zip(rows.to_dict("records"), *style.interval(rows), strict=True)):
            ax.hlines(k, low, high, color=pens.colors[row["color"]]["color"])
            ax.plot(row["mean"], k, markersize=4.5, **pens.colors[row["color"]])
        is_wide = 0 < 30 * rows["mean"].min() < rows["mean"].max()
        style.log_axes(ax, axis_of(evidence, metric)[1], "", axis_of(evidence, metric)[0], "x" if is_wide else "")
        if not is_wide:
            ax.set_xlim(left=min(0, ax.get_xlim()[0]))
        ax.grid(axis="y", color="0.92")
    names = [style.text(evidence.name(*curve), 3.2) for curve in zip(curves["case"], curves["schedule"], strict=True)]
    axes[0].set(yticks=range(len(curves)), yticklabels=names, ylim=(len(curves) - 0.5, -0.5))
    sizes = listed([size(int(n)) for n in curves["n"].unique()])
    caption = "The mean over replicates, with its 95% interval."
    if len(curves) < len(every):
        caption += f" Of {len(every)} curves the first {MAX_MEANS} are drawn; summary.csv has all."
    yield Plot(name, f"{axis_of(evidence, metrics[0])[0]} at n = {sizes}", figure, caption)
