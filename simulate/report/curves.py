"""A tidy table as curves: in each panel, a line with its band for each colour and style."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.analysis.best import power_law_through
from simulate.core.arrays import floats
from simulate.core.columns import CURVE
from simulate.report import guides, style
from simulate.report.evidence import Evidence
from simulate.report.layout import ROLES
from simulate.report.names import Name, display
from simulate.report.options import Math, spelling
from simulate.report.quantities import Quantity
from simulate.report.scales import Axis, Range, value_scale
from simulate.report.style import Look
from simulate.report.tidy import Tidy

MAX_MARKED = 20
"""A line through more points than this has a marker on only some of them."""
MAX_REPLICATES = 200
_RULE_MARKERS = "*XPDph"
_RULE: Look = {"markersize": 9, "linestyle": "", "markeredgecolor": "white", "markeredgewidth": 0.5, "zorder": 4}
_THIN: Look = {"linewidth": 0.5, "alpha": 0.45, "markersize": 1.5}


def looks(layout: pd.DataFrame, chosen: Any) -> dict[Name, Look]:
    """Each colour's look. The user's `chosen` colours outrank the shades of a number, and those outrank the palette."""
    by_value = {}
    if isinstance(chosen, Mapping) or not chosen:
        numbers = sorted(layout["shade"].dropna().drop_duplicates())
        by_value = dict(zip(map(spelling, numbers), style.shades(len(numbers)), strict=True))
        by_value |= {spelling(value): color for value, color in dict(chosen).items()}
    names = layout.drop_duplicates("color")
    return {
        name: style.look(k) | {"color": by_value.get(value, style.color(k))}
        for k, (name, value) in enumerate(zip(names["color"], names["color_value"], strict=True))
    }


@dataclass(eq=False)
class Curves:
    """Draws the panels of one figure. Its rows have their `place` on the axis, and `notes` gathers its caption."""

    evidence: Evidence
    tidy: Tidy
    axis: Axis
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        layout = self.tidy.layout[self.tidy.layout["drawn"]]
        self.colors = looks(layout, self.tidy.figures.colors)
        self.lines = dict(zip(layout["line"].unique(), style.LINES, strict=False))
        rules = layout.loc[layout["is_rule"], "schedule"].unique() if self.axis.key == "t" else []
        self.rules = dict(zip(rules, _RULE_MARKERS * 9, strict=False))

    def draw(self, ax: Axes, rows: pd.DataFrame, quantity: Quantity) -> None:
        figures = self.tidy.figures
        every = self.tidy.rows.loc[self.tidy.rows["quantity"] == quantity.name, "value"]
        scale = Range(rows, figures.yscale or value_scale(quantity, figures.stat, every), quantity)
        if ax.has_data():  # a user's own
            scale.heights += ax.get_ylim()
        curves = list(self._curves(rows))
        for curve, look in curves:
            self._curve(
                ax,
                curve.assign(value=curve["value"].where(curve["value"] > scale.floor).clip(upper=1e200)),
                look,
                scale,
            )
        self._keys(ax, rows)
        if quantity.curves is not None:
            self._optima(ax, curves, quantity, scale)
        elif figures.stat == "exceedance":
            scale.heights += [0, 1]
        else:
            self._guides(ax, curves, quantity, scale)
        guides.draw_slopes(ax, rows[scale.shows(rows["value"])], figures.slopes)
        if self.evidence.formulas:
            factors = [(self.tidy.factors_of(curve), look) for curve, look in curves]
            scale.heights += guides.draw_formulas(ax, self.evidence.formulas, self.axis.spread(rows["place"]), factors)
        scale.apply(ax)
        for curve, look in curves:
            self._off_scale(ax, curve, look, scale)
        style.scale_axes(ax, self.axis.scale, scale.scale)
        self.axis.mark(ax)

    def _curves(self, rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Look]]:
        groups: list[Any] = list(rows.groupby(["color", "line"], sort=False))
        for (color, line), curve in groups:
            yield curve.sort_values("place", kind="stable"), self.colors[color] | {"linestyle": self.lines[line]}

    def _keys(self, ax: Axes, rows: pd.DataFrame) -> None:
        for color in rows["color"].unique():
            ax.plot([], [], label=style.text(color), **self.colors[color])
        for line in rows["line"].unique() if len(self.lines) > 1 else ():
            style.key(ax, line, linestyle=self.lines[line])
        for rule in (rule for rule in self.rules if rule in set(rows["schedule"])):
            style.key(ax, display(rule, self.tidy.figures), marker=self.rules[rule], markersize=6, linestyle="")

    def _curve(self, ax: Axes, rows: pd.DataFrame, look: Look, scale: Range) -> None:
        rows = rows.assign(low=rows["low"].where(rows["value"] <= scale.ceiling))
        if self.tidy.figures.stat != "replicates":
            self._points(ax, rows, look)
            return
        replicates = list(rows.groupby("replicate"))
        for _, own in replicates[:MAX_REPLICATES]:
            self._points(ax, own, look | _THIN)
        if len(replicates) > MAX_REPLICATES:
            self.notes.append(f"Only the first {MAX_REPLICATES} replicates are drawn.")

    def _points(self, ax: Axes, rows: pd.DataFrame, look: Look) -> None:
        """A point is on the line, or is a large-n run, or a stopping rule's, or has no place on the axis."""
        is_rule = rows["is_rule"] if self.rules else pd.Series(False, rows.index)
        is_level = rows["place"].isna()
        line = rows[~is_level & ~is_rule & ~rows["large_n"]].drop_duplicates("place")
        self._line(ax, line, look)
        if len(far := rows[rows["large_n"]]):
            joined = pd.concat([line.iloc[-1:], far])
            ax.plot(joined["place"], joined["value"], **style.changed(look, marker="", linewidth=0.6))
            ax.plot(far["place"], far["value"], **style.changed(look, **style.HOLLOW))
            style.key(ax, "large-n run", marker="o", **style.HOLLOW)
            self.notes.append("Hollow marks are large-n runs, which have fewer replicates.")
        for level in rows[is_level & rows["value"].notna()].to_dict("records"):
            ax.axhline(level["value"], **look | {"linewidth": look.get("linewidth", 0.9), "clip_on": False})
            ax.update_datalim([(x, level["value"]) for x in self.axis.places if x == x])  # it may be alone in its panel
            if level["low"] <= level["high"]:
                ax.axhspan(level["low"], level["high"], color=look["color"], alpha=0.12, linewidth=0)
            self.notes.append(f"A level line is a case that has no {self.axis.key}.")
        for rule in rows[is_rule].to_dict("records"):
            ax.vlines(rule["place"], rule["low"], rule["high"], color=look["color"], linewidth=0.8)
            ax.plot(rule["place"], rule["value"], **style.changed(look | _RULE, marker=self.rules[rule["schedule"]]))
            self.notes.append("A stopping rule's mark is at the median t that it chose, or the lower of two.")

    def _line(self, ax: Axes, rows: pd.DataFrame, look: Look) -> None:
        if rows.empty:
            return
        x = rows["place"]
        if self.axis.words:  # which have no order, so their marks stand side by side and are not joined
            colors = list(self.colors)
            x = x + 0.3 * (colors.index(rows["color"].iloc[0]) - (len(colors) - 1) / 2) / len(colors)
            look = {"markersize": 4} | look | {"linestyle": ""}
        is_alone = rows["value"].shift(1).isna() & rows["value"].shift(-1).isna()
        if self.tidy.figures.stat == "replicates" and not self.axis.words:
            look = look | {"markevery": is_alone.to_numpy()}
        elif len(rows) > MAX_MARKED:
            along = np.log(x) if self.axis.scale == "log" else x
            look = look | {"markevery": (is_alone | ~pd.cut(along, MAX_MARKED // 2).duplicated()).to_numpy()}
        ax.plot(x, rows["value"], **look)
        if rows["low"].isna().all():
            return
        if self.axis.words or len(rows) == 1:
            ax.vlines(x, rows["low"], rows["high"], color=look["color"], linewidth=0.8)
        else:
            low = rows["low"].where(rows["value"].notna())
            ax.fill_between(x, low, rows["high"], color=look["color"], alpha=0.2, linewidth=0)

    def _optima(self, ax: Axes, curves: list[tuple[pd.DataFrame, Look]], quantity: Quantity, scale: Range) -> None:
        """Ring those at the edge of the grid, and give the slope of the others against n."""
        ring: Look = {"marker": "o", "markersize": 8, "markerfacecolor": "none", "linestyle": ""}
        for curve, look in curves:
            edge, inner = curve[curve["at_edge"]], curve[~curve["at_edge"]]
            if curve["value"].nunique() == 1:  # or the ticks would be 5.9, 6 and 6.1
                scale.heights += [curve["value"].max() / 2, curve["value"].max() * 2]
            if len(edge):
                ax.plot(edge["place"], edge["value"], color=look["color"], **ring)
                style.key(ax, "at the edge of the grid", **ring)
            n = floats(inner["place"])
            if self.axis.key == "n" and (line := power_law_through(n, floats(inner["value"]))):
                pen: Look = {
                    "color": look["color"],
                    "linewidth": 0.9,
                    "dashes": (5, 2) if quantity.excess else (1, 1.5),
                }
                ax.plot(n, line[1] * n ** line[0], **pen)
                name = Name.of("excess" if quantity.excess else "best value")
                owner = (
                    Name() if len(self.tidy.layout.drop_duplicates(ROLES)) == 1 else sum(curve[ROLES].iloc[0], Name())
                )
                style.key(ax, owner + Name.of(Math(f"{name} $\\propto n^{{{round(line[0], 2) + 0.0:.2f}}}$")), **pen)

    def _guides(self, ax: Axes, curves: list[tuple[pd.DataFrame, Look]], quantity: Quantity, scale: Range) -> None:
        if quantity.level is not None:
            ax.axhline(quantity.level, color=style.INK, linewidth=0.7, zorder=1)
            scale.heights.append(quantity.level)
        bounds, label = [], Name.of(guides.LEAST)
        for curve, look in curves:
            if "best" in curve and curve["best"].notna().all():
                bounds.append((curve.drop_duplicates("place").set_index("place")["best"], look))
                label = Name.of(Math(quantity.best or "$R^*$"))
            elif quantity.name == "excess_risk" and "n" in curve and not quantity.keys:
                bounds.append((guides.least_excess(self.evidence, curve), look))
            if self.axis.key == "n" and quantity.excess and "schedule" in quantity.rows:
                self._limits(ax, curve, quantity.excess, look["color"], scale)
        bounds = [(values[scale.shows(values)], look) for values, look in bounds]
        self.notes += guides.draw_bounds(ax, bounds, label)
        scale.heights += [height for values, _ in bounds for height in values]

    def _limits(self, ax: Axes, rows: pd.DataFrame, metric: str, color: Any, scale: Range) -> None:
        curve, best = tuple(rows[CURVE].iloc[0]), np.nan_to_num(rows.iloc[-1].get("best", 0.0))
        heights = guides.draw_limits(ax, self.evidence, curve, metric, best, color)
        scale.heights += heights
        if heights:
            self.notes.append("A dashed level line is a computed limit, and any pale band around it is its interval.")
        if self.tidy.figures.paths:
            guides.draw_path(ax, self.evidence, curve, metric, color)

    def _off_scale(self, ax: Axes, rows: pd.DataFrame, look: Look, scale: Range) -> None:
        hidden = rows[~scale.shows(rows["value"])].drop_duplicates("place")
        hidden = hidden.iloc[:: 1 + len(hidden) // MAX_MARKED]
        style.mark_off_scale(ax, hidden["place"].fillna(np.nanmin(self.axis.places)), hidden["value"], look["color"])
        if (peak := rows["value"].max()) > scale.ceiling:
            name = rows["panel"].iloc[0] + rows["color"].iloc[0] + rows["line"].iloc[0]
            self.notes.append(f"{name} overflows." if peak >= 1e300 else f"{name} reaches {peak:.1e}.")
