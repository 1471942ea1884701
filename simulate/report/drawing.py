"""The last step of a figure: from its tidy table to its panels, labels and caption."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simulate.core.numerals import size
from simulate.core.words import listed
from simulate.report import sheet, style
from simulate.report.curves import Curves, looks
from simulate.report.evidence import Evidence
from simulate.report.heat_map import draw_heat_map
from simulate.report.layout import undrawn
from simulate.report.names import Name
from simulate.report.quantities import Quantity
from simulate.report.scales import Axis, value_scale
from simulate.report.tidy import Tidy

MAX_POINTS = 60
_STATISTICS = {
    "mean": ("{}", "The mean over replicates", ", with its 95% interval"),
    "median": ("median {}", "The median over replicates", ", with a band from the 10% to the 90% quantile"),
    "replicates": ("{}", "Each thin line or dot is one replicate", ""),
    "exceedance": ("share with {} > {:g}", "The share of replicates above {:g}", ", with Wilson's 95% interval"),
    "max": ("largest {}", "The largest value among the replicates", ""),
}
"""For each, the label of its axis, and what the caption says of its line and of its band."""


def draw(evidence: Evidence, tidy: Tidy) -> tuple[Figure, str]:
    """The figure, which is yet to be finished, and its caption."""
    figures, notes = tidy.figures, [own.note for own in tidy.quantities]
    if tidy.quantities[0].is_summarised:
        notes = notes if any(notes) else ["Bands are 95% intervals."]
    elif figures.stat == "replicates" or (tidy.rows["replicates"] > 1).any():
        _, shown, band = _STATISTICS[figures.stat]
        notes.insert(0, shown.format(figures.threshold) + (band if not figures.y else "") + ".")
    if figures.ever:
        notes.append(
            "A replicate counts if it is above that at this n or at any larger one that was run. Other sizes are not "
            "seen, so the share is a lower bound."
        )
    if not figures.x:
        return _one_point_each(evidence, tidy, notes), _caption(notes)

    axis = Axis.of(tidy.rows, figures.x, figures, figures.xscale)
    places = _panels(tidy, tidy.rows.assign(place=axis.places)[tidy.rows["drawn"]])
    is_side_by_side = len({quantity.name for quantity, _ in places}) > 1
    columns = min(len(tidy.quantities), 3) if is_side_by_side else 2 if figures.y else 3
    figure, axes = sheet.panels(len(places), columns, shape=0.85)
    curves = Curves(evidence, tidy, axis, notes)
    for ax, (quantity, rows) in zip(axes, places, strict=True):
        label, heading = _label(tidy, quantity), rows["panel"].iloc[0]
        if figures.y:
            draw_heat_map(ax, evidence, tidy, rows, quantity, label)
        else:
            curves.draw(ax, rows, quantity)
            style.label_axes(ax, axis.label, label if is_side_by_side or sheet.starts_row(ax) else "")
        if is_side_by_side and not quantity.keys:
            heading += Name.of(quantity.title[:1].lower() + quantity.title[1:] if heading.words else quantity.title)
        if heading.words:
            style.title(ax, heading)
    return figure, _caption([*notes, undrawn(tidy.layout, "It draws")])


def _caption(notes: Sequence[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(notes)))


def _panels(tidy: Tidy, rows: pd.DataFrame) -> list[tuple[Quantity, pd.DataFrame]]:
    """The quantity and the rows of each. Quantities that differ in colour share a panel, which is the first one's."""
    groups = [own for _, own in rows.groupby("panel", sort=False)]
    if tidy.figures.color == "quantity":
        return [(tidy.quantities[0], own) for own in groups]
    places = [(quantity, own[own["quantity"] == quantity.name]) for own in groups for quantity in tidy.quantities]
    return [(quantity, own) for quantity, own in places if len(own)]


def _label(tidy: Tidy, quantity: Quantity) -> Name:
    """That of the axis of values. Where the legend names the quantities, it is the user's label for "quantity"."""
    figures, label = tidy.figures, quantity.label
    if figures.color == "quantity" and len(tidy.quantities) > 1:
        label = Name.of(figures.labels.get("quantity", "value"))
    elif quantity.name in figures.labels:
        return label
    ((plain, mathtext),), form = label.words, _STATISTICS[figures.stat][0]
    form += " from n on" * figures.ever
    return Name(((form.format(plain, figures.threshold), mathtext and form.format(mathtext, figures.threshold)),))


def _one_point_each(evidence: Evidence, tidy: Tidy, notes: list[str]) -> Figure:
    """Each curve's value on a line of its own, for a study that varies no n, t or number."""
    names = tidy.rows.drop_duplicates(["panel", "color", "line"])
    if len(names) > MAX_POINTS:
        notes.append(f"Of {len(names)} curves the first {MAX_POINTS} are drawn; summary.csv has all.")
    names = names[["case", "schedule", "panel", "color", "line"]].head(MAX_POINTS).reset_index(drop=True)
    figure, axes = sheet.panels(len(tidy.quantities), columns=2, lines=len(names), sharey=True)
    colors = looks(tidy.layout, tidy.figures.colors)
    for ax, quantity in zip(axes, tidy.quantities, strict=True):
        rows = names.reset_index(names="place").merge(tidy.rows[tidy.rows["quantity"] == quantity.name])
        rows = rows[rows["value"] < 1e100]
        groups: list[Any] = list(rows.groupby("color", sort=False))
        for color, own in groups:
            ax.hlines(own["place"], own["low"], own["high"], color=colors[color]["color"])
            ax.plot(own["value"], own["place"], markersize=4.5, linestyle="", **colors[color])
        if quantity.level is not None:
            ax.axvline(quantity.level, color=style.INK, linewidth=0.7)
        if quantity.best:
            ax.plot(rows["best"], rows["place"], "|", color="black", markersize=9, label=quantity.best)
        is_wide = 0 < 30 * rows["value"].min() < rows["value"].max()
        scale = tidy.figures.xscale or (
            value_scale(quantity, tidy.figures.stat, rows["value"]) if is_wide else "linear"
        )
        style.scale_axes(ax, scale, "linear")
        if scale == "linear" and quantity.excess and not quantity.best:
            ax.set_xlim(left=min(0, ax.get_xlim()[0]))
        style.label_axes(ax, _label(tidy, quantity), "")
        style.title(
            ax, f"{quantity.title} at n = {listed([size(n) for n in rows['n'].unique()])}" if "n" in rows else ""
        )
        ax.grid(axis="y", color="0.92")
    curves = zip(names["case"], names["schedule"], names["panel"] + names["color"] + names["line"], strict=True)
    labels = [style.text(evidence.name(case, schedule) + rest, 3.2) for case, schedule, rest in curves]
    axes[0].set(yticks=range(len(names)), yticklabels=labels, ylim=(len(names) - 0.5, -0.5))
    return figure
