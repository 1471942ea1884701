"""Figures against t or a key of the grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from simulate.analysis.factors import is_number
from simulate.core.arrays import Floats, floats
from simulate.core.columns import CURVE, PARTS
from simulate.core.errors import InputError
from simulate.report import style
from simulate.report.content import Plot
from simulate.report.evidence import Evidence
from simulate.report.guides import draw_formulas, draw_least
from simulate.report.layout import MAX_PANELS, ROLES, Name, display, key_name, undrawn
from simulate.report.lines import lines_of
from simulate.report.outputs import difference_name
from simulate.report.pens import MEANS, OFF_SCALE, OWN_LOSSES, LogScale, Pens, axis_of, heading_of
from simulate.report.style import Look

_RULE_MARKERS = "*^XPvD"
_RULE: Look = {"markersize": 9, "linestyle": "", "markeredgecolor": "white", "markeredgewidth": 0.5, "zorder": 4}

MAX_MARKED = 14
"""A line through more points than this has no markers."""


@dataclass(frozen=True, eq=False)
class _Axis:
    """`words` are the ticks of an axis whose values are not all numbers."""

    label: str
    words: list[str]
    is_log: bool
    is_whole: bool

    @classmethod
    def of(cls, evidence: Evidence, key: str, points: pd.DataFrame) -> tuple["_Axis", Floats]:
        """With each point's place on it."""
        values = points["x"].dropna()
        if key == "t":
            label = "$t$"
        else:
            label = style.text(key_name(key, evidence.figures, map(str, evidence.curves)))
        if all(map(is_number, values.tolist())) and np.isfinite(floats(values)).all():
            is_log = style.suits_log_scale(values)
            return cls(label, [], is_log, bool((floats(values) % 1 == 0).all())), floats(points["x"].astype(float))
        places, words = pd.factorize(points["x"])
        as_given = key not in PARTS or bool(points["as_given"].str.contains(key).any())
        shown = [display(word, evidence.figures, as_given=as_given) for word in words]
        return cls(label, shown, False, True), np.where(places < 0, np.nan, places)

    def finish(self, ax: Axes, ylabel: str, heading: object, y_scale: Literal["y", ""]) -> None:
        """Label a panel. `y_scale` is "y" for a logarithmic one."""
        x_scale = "x" if self.is_log else ""
        style.log_axes(ax, self.label, ylabel, heading, x_scale + y_scale)
        if self.words:
            turned: Look = {"rotation": 30, "ha": "right"} if len("".join(self.words)) > 24 else {}
            ax.set_xticks(range(len(self.words)), [style.text(word, 1.5) for word in self.words], **turned)
            ax.set_xlim(-0.4, len(self.words) - 0.6)
        elif self.is_whole and not self.is_log:
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))


class _Drawing:
    """The panels of one figure. `notes` gathers what its caption must say."""

    def __init__(self, evidence: Evidence, key: str) -> None:
        self.evidence, self.key, self.notes = evidence, key, list[str]()
        points = evidence._points_on(key)
        self.axis, places = _Axis.of(evidence, key, points)
        self.points = points.assign(x=places)[points["drawn"]]
        self.pens = Pens(evidence, self.points)
        self.rules = dict(zip(points.loc[points["is_rule"], "schedule"].unique(), _RULE_MARKERS * 9, strict=False))

    def joined(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows for curves and sizes, at their places."""
        own = self.points[[*CURVE, "n", "x", "is_rule", *ROLES]].astype({"n": int})
        return own.merge(rows.astype({"case": object, "schedule": object}), on=[*CURVE, "n"])

    def means(self, ax: Axes, rows: pd.DataFrame, metric: str) -> None:
        scale = LogScale(rows)
        for own, look in self.pens.curves(ax, rows.assign(mean=rows["mean"].where(scale.is_shown))):
            low, high = style.interval(own)
            self._line(ax, own.assign(low=low, high=high), look)
        self._name_rules(ax, rows)
        if metric == "excess_risk":
            scale.heights += self._least_excess(ax, rows)
        scale.heights += self.formulas(ax)
        ax.set(yscale="log", ylim=scale.ends())
        for own, look in self.pens.curves(ax, rows[~scale.is_shown]):
            style.mark_off_scale(ax, own["x"].fillna(self.points["x"].min()), own["mean"], look["color"])
            self.notes.append(OFF_SCALE)

    def differences(self, ax: Axes, rows: pd.DataFrame) -> None:
        ax.axhline(0, color=style.INK, linewidth=0.7, zorder=1)
        for own, look in self.pens.curves(ax, rows.assign(mean=rows["difference"])):
            self._line(ax, own.astype({"low": float, "high": float}), look)
        self._name_rules(ax, rows)
        self.formulas(ax)

    def _name_rules(self, ax: Axes, rows: pd.DataFrame) -> None:
        for rule in rows.loc[rows["is_rule"], "schedule"].unique():
            label = style.text(display(rule, self.evidence.figures))
            ax.plot([], [], color=style.INK, marker=self.rules[rule], markersize=6, linestyle="", label=label)

    def formulas(self, ax: Axes) -> list[float]:
        if self.evidence.formulas and self.axis.words:
            raise InputError(f"formulas: the values of {self.key} are not numbers")
        return draw_formulas(ax, self.evidence, self.points["x"].dropna(), is_log=self.axis.is_log)

    def _line(self, ax: Axes, rows: pd.DataFrame, look: Look) -> None:
        """From `mean`, `low` and `high`. A row is on the line, or has no place on the axis, or is a rule's."""
        joined = rows[rows["x"].notna() & ~rows["is_rule"]].sort_values("x").drop_duplicates("x")
        if self.axis.words:  # which have no order, so their marks stand side by side and are not joined
            joined = joined.assign(x=joined["x"] + self._offset(rows["color"].iloc[0]))
            look = style.changed(look, linestyle="", markersize=4)
        self._joined(ax, joined, look)
        for level in rows[rows["x"].isna() & rows["mean"].notna()].to_dict("records"):
            pen = style.changed(look, linestyle=look["linestyle"] or "-", linewidth=0.9, clip_on=False)
            ax.axhline(level["mean"], **pen)
            ax.update_datalim([(x, level["mean"]) for x in self.points["x"].dropna()])  # it may be alone in its panel
            ax.axhspan(level["low"], level["high"], color=look["color"], alpha=0.12, linewidth=0)
            self.notes.append(f"A level line is a case that has no {self.key}.")
        for rule in rows[rows["is_rule"]].to_dict("records"):
            x = max(rule["x"], 1)
            ax.vlines(x, rule["low"], rule["high"], color=look["color"], linewidth=0.8)
            ax.plot(x, rule["mean"], color=look["color"], marker=self.rules[rule["schedule"]], **_RULE)
            self.notes.append("A stopping rule's mark is at the median t that it chose, or the lower of two.")

    def _offset(self, color: Name) -> float:
        colors = list(self.pens.colors)
        if len(colors) == 1:
            return 0.0
        return 0.3 * (colors.index(color) / (len(colors) - 1) - 0.5)

    def _joined(self, ax: Axes, rows: pd.DataFrame, look: Look) -> None:
        if self.axis.words or len(rows) == 1:
            ax.vlines(rows["x"], rows["low"], rows["high"], color=look["color"], linewidth=0.8)
        else:
            ax.fill_between(rows["x"], rows["low"], rows["high"], color=look["color"], alpha=0.2, linewidth=0)
        if len(rows) > MAX_MARKED and rows["mean"].notna().all():
            look = style.changed(look, marker="")
        ax.plot(rows["x"], rows["mean"], **look)

    def _least_excess(self, ax: Axes, rows: pd.DataFrame) -> list[float]:
        """The least excess that any method can have, on each distribution that knows it."""
        distributions = rows["case"].map(self.evidence._minimax_distribution).dropna()
        known = rows.loc[distributions.index]
        known = known.assign(
            least=[distribution.least_excess(n) for distribution, n in zip(distributions, known["n"], strict=True)]
        )
        bounds = []
        for own, look in self.pens.curves(ax, known):
            if own["x"].notna().any():
                own = own.dropna(subset="x").drop_duplicates("x").sort_values("x")
            bounds.append((own.set_index("x")["least"], look))
        self.notes += draw_least(ax, bounds)
        return known["least"].tolist()

    def caption(self, opening: str) -> str:
        left_out = undrawn(lines_of(self.evidence._points_on(self.key)), "It draws")
        return " ".join(filter(None, [opening, *dict.fromkeys(self.notes), left_out]))


def against(evidence: Evidence, key: str, metrics: Sequence[str], name: str, statistic: str = "mean") -> Iterator[Plot]:
    """The metrics side by side, or the first alone if there are many panels. `statistic` is a column of the summary."""
    drawing = _Drawing(evidence, key)
    tables = {metric: drawing.joined(evidence._measured(metric)) for metric in metrics}
    if statistic != "mean":
        tables = {metric: rows.assign(mean=rows[statistic], se=0.0) for metric, rows in tables.items()}
    tables = {metric: rows for metric, rows in tables.items() if len(rows)}
    if len(tables) > 1 and drawing.points["panel"].nunique() > MAX_PANELS // 4:
        tables = {metrics[0]: tables[metrics[0]]}
    places = [
        (panel, metric, own)
        for panel in drawing.points["panel"].unique()
        for metric, rows in tables.items()
        if len(own := rows[[each == panel for each in rows["panel"]]])
    ]
    if not places:
        return
    is_side_by_side = len(tables) > 1
    figure, axes = style.panels(len(places), columns=2 if is_side_by_side else 3, shape=0.85)
    for ax, (panel, metric, rows) in zip(axes, places, strict=True):
        drawing.means(ax, rows, metric)
        title, label = axis_of(evidence, metric)
        if statistic != "mean":
            label = f"largest {label}"
        if is_side_by_side:
            drawing.axis.finish(ax, label, heading_of(panel, title), "y")
        else:
            drawing.axis.finish(ax, style.in_first_column(ax, label), panel, "y")
    style.legend(figure)
    opening = MEANS if statistic == "mean" else "The largest among the replicates."
    if any("phi" in metric and rows["loss"].nunique() > 1 for metric, rows in tables.items()):
        opening += f" {OWN_LOSSES}"
    yield Plot(name, f"{axis_of(evidence, metrics[0])[0]} against {key}", figure, drawing.caption(opening))


def differences_against(evidence: Evidence, key: str, metric: str) -> Iterator[Plot]:
    compared = evidence.comparisons[evidence.comparisons["metric"] == metric]
    if compared.empty:
        return
    drawing = _Drawing(evidence, key)
    rows = drawing.joined(compared)
    is_single = ~rows.duplicated([*CURVE, "n"], keep=False)
    if not is_single.all():  # a curve that meets several baselines has a difference from each
        rows = rows[is_single | (rows["baseline_schedule"] == rows["baseline_schedule"].iloc[0])]
        drawing.notes.append(f"Of several baselines, that of {rows['baseline_schedule'].iloc[0]} is taken.")
    groups = list(rows.groupby("panel", sort=False))
    figure, axes = style.panels(len(groups))
    for ax, (panel, own) in zip(axes, groups, strict=True):
        drawing.differences(ax, own)
        drawing.axis.finish(ax, "difference from the baseline", panel, "")
    style.legend(figure)
    opening = "Each curve less its baseline, so that below zero is better. Bands are pointwise 95% intervals."
    title = f"{axis_of(evidence, metric)[0]} against the baseline"
    yield Plot(difference_name(metric), title, figure, drawing.caption(opening))
