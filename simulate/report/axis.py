"""Figures against t or a key of the grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from simulate.analysis.factors import PARTS
from simulate.analysis.lead import is_number
from simulate.analysis.tables import CURVE
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError
from simulate.distributions import Hypercube
from simulate.report import style
from simulate.report.content import Plot
from simulate.report.curves import CEILING, OFF_SCALE, Pens, axis_of, draw_formulas, draw_least
from simulate.report.evidence import Evidence
from simulate.report.layout import MAX_PANELS, ROLES, display, key_name, undrawn
from simulate.report.lines import lines_of
from simulate.report.outputs import difference_name

_RULE_MARKERS = "*^XPvD"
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

    def finish(self, ax: Axes, ylabel: str, heading: object, *, log_y: bool) -> None:
        style.log_axes(ax, self.label, ylabel, heading, ("x" if self.is_log else "") + ("y" if log_y else ""))
        if self.words:
            turned: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(self.words)) > 24 else {}
            ax.set_xticks(range(len(self.words)), [style.text(word, 1.5) for word in self.words], **turned)
            ax.set_xlim(-0.4, len(self.words) - 0.6)
        elif self.is_whole and not self.is_log:
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))


class _Drawing:
    """The panels of one figure. `notes` gathers what its caption must say."""

    def __init__(self, evidence: Evidence, key: str) -> None:
        self.evidence, self.key, self.notes = evidence, key, list[str]()
        points = evidence.points_on(key)
        self.axis, places = _Axis.of(evidence, key, points)
        self.points = points.assign(x=places)[points["drawn"]]
        self.pens = Pens(evidence, self.points)
        self.rules = dict(zip(points.loc[points["is_rule"], "schedule"].unique(), _RULE_MARKERS * 9, strict=False))

    def joined(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows for curves and sizes, at their places."""
        own = self.points[[*CURVE, "n", "x", "is_rule", *ROLES]].astype({"n": int})
        return own.merge(rows.astype({"case": object, "schedule": object}), on=[*CURVE, "n"])

    def means(self, ax: Axes, rows: pd.DataFrame, metric: str) -> None:
        ceiling = CEILING if (rows["mean"] <= CEILING).any() else 1e100
        is_shown = (rows["mean"] > 1e-15) & (rows["mean"] <= ceiling)
        heights = [*rows.loc[is_shown, "mean"], *np.fmin(style.interval(rows[is_shown]), ceiling).ravel()]
        for own, look in self.pens.curves(ax, rows.assign(mean=rows["mean"].where(is_shown))):
            self._line(ax, own, look, *style.interval(own))
        self._name_rules(ax, rows)
        if metric == "excess_risk":
            heights += self._least_excess(ax, rows)
        heights += self.formulas(ax)
        heights = [height for height in heights if height > 0] or [1e-3, 1.0]
        ax.set(yscale="log", ylim=(min(heights) / 1.3, max(heights) * 1.3))
        for own, look in self.pens.curves(ax, rows[~is_shown]):
            style.mark_off_scale(ax, own["x"].fillna(self.points["x"].min()), own["mean"], look["color"])
            self.notes.append(OFF_SCALE)

    def differences(self, ax: Axes, rows: pd.DataFrame) -> None:
        ax.axhline(0, color=style.INK, linewidth=0.7, zorder=1)
        for own, look in self.pens.curves(ax, rows.assign(mean=rows["difference"])):
            self._line(ax, own, look, floats(own["low"]), floats(own["high"]))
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

    def _line(self, ax: Axes, rows: pd.DataFrame, look: dict[str, Any], low: Floats, high: Floats) -> None:
        rows, color = rows.assign(low=low, high=high), look["color"]
        joined = rows[rows["x"].notna() & ~rows["is_rule"]].sort_values("x").drop_duplicates("x")
        if self.axis.words:  # which have no order, so their marks stand side by side and are not joined
            place = list(self.pens.colors).index(rows["color"].iloc[0]) / max(len(self.pens.colors) - 1, 1)
            joined = joined.assign(x=joined["x"] + 0.3 * (place - 0.5) * (len(self.pens.colors) > 1))
            look = look | {"linestyle": "", "markersize": 4}
        if self.axis.words or len(joined) == 1:
            ax.vlines(joined["x"], joined["low"], joined["high"], color=color, linewidth=0.8)
        else:
            ax.fill_between(joined["x"], joined["low"], joined["high"], color=color, alpha=0.2, linewidth=0)
        is_plain = len(joined) > MAX_MARKED and joined["mean"].notna().all()
        own: dict[str, Any] = look | {"marker": ""} if is_plain else look
        ax.plot(joined["x"], joined["mean"], **own)
        for level in rows[rows["x"].isna() & rows["mean"].notna()].to_dict("records"):
            pen: dict[str, Any] = look | {"linestyle": look["linestyle"] or "-", "linewidth": 0.9, "clip_on": False}
            ax.axhline(level["mean"], **pen)
            ax.axhspan(level["low"], level["high"], color=color, alpha=0.12, linewidth=0)
            self.notes.append(f"A level line is a case that has no {self.key}.")
        for rule in rows[rows["is_rule"]].to_dict("records"):
            mark: dict[str, Any] = {"marker": self.rules[rule["schedule"]], "markersize": 9, "linestyle": ""}
            x = max(rule["x"], 1)
            ax.vlines(x, rule["low"], rule["high"], color=color, linewidth=0.8)
            ax.plot(x, rule["mean"], color=color, markeredgecolor="white", markeredgewidth=0.5, zorder=4, **mark)
            self.notes.append("A stopping rule's mark is at the median t that it chose, or the lower of two.")

    def _least_excess(self, ax: Axes, rows: pd.DataFrame) -> list[float]:
        """The least excess that any method can have, on each law that knows it."""
        facts = self.evidence.facts
        laws = [facts[case].hypercube if case in facts else None for case in rows["case"]]
        least = [Hypercube(**law).least_excess(n) if law else np.nan for law, n in zip(laws, rows["n"], strict=True)]
        known, bounds = rows.assign(least=least).dropna(subset=["least"]), []
        for own, look in self.pens.curves(ax, known):
            bound = own.dropna(subset="x").drop_duplicates("x").sort_values("x")
            bounds.append(((bound if len(bound) else own).set_index("x")["least"], look))
        self.notes += draw_least(ax, bounds)
        return known["least"].tolist()

    def caption(self, opening: str) -> str:
        left_out = undrawn(lines_of(self.evidence.points_on(self.key)), "It draws")
        return " ".join(filter(None, [opening, *dict.fromkeys(self.notes), left_out]))


def against(evidence: Evidence, key: str, metrics: Sequence[str], name: str, statistic: str = "mean") -> Iterator[Plot]:
    """The metrics side by side, or the first alone if there are many panels. `statistic` is a column of the summary."""
    drawing = _Drawing(evidence, key)
    tables = {metric: drawing.joined(evidence.measured(metric)) for metric in metrics}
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
    figure, axes = style.panels(len(places), columns=2 if len(tables) > 1 else 3, shape=0.85)
    for ax, (panel, metric, rows) in zip(axes, places, strict=True):
        drawing.means(ax, rows, metric)
        title, label = axis_of(evidence, metric)
        heading = f"{panel}: {title.lower()}" if str(panel) else title
        place: Any = ax.get_subplotspec()
        if statistic != "mean":
            label = f"largest {label}"
        is_labelled = len(tables) > 1 or place.is_first_col()
        drawing.axis.finish(ax, label if is_labelled else "", heading if len(tables) > 1 else panel, log_y=True)
    style.legend(figure)
    if statistic == "mean":
        opening = f"The mean over replicates. {style.BANDS}"
    else:
        opening = "The largest among the replicates."
    if any("phi" in metric and rows["loss"].nunique() > 1 for metric, rows in tables.items()):
        opening += " Each φ-risk is in its own loss, so their heights are not comparable."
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
        drawing.axis.finish(ax, "difference from the baseline", panel, log_y=False)
    style.legend(figure)
    opening = "Each curve less its baseline, so that below zero is better. Bands are pointwise 95% intervals."
    title = f"{axis_of(evidence, metric)[0]} against the baseline"
    yield Plot(difference_name(metric), title, figure, drawing.caption(opening))
