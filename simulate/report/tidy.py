"""The table behind a figure: a statistic of each quantity at each point, with the point's panel and colour.

A `Chart` names its quantities and its options. An option that cannot apply to it is set aside with the reason, so that
`Outcome.plot` can refuse it, and a report can name any that none of its figures follows.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from simulate.analysis.factors import axes_of, factors, grid_keys, points_of, telling
from simulate.analysis.statistics import statistic
from simulate.core.columns import CURVE
from simulate.core.errors import InputError, suggest
from simulate.report.content import Chart
from simulate.report.evidence import Evidence
from simulate.report.layout import arranged, unknown_values
from simulate.report.names import Name, column
from simulate.report.options import NEEDS_COUPLING, Figures
from simulate.report.quantities import Quantity, select

_PLACES = ("x", "y", "color", "panel")
"""The options that name a column."""
_FLAGS = ["large_n", "at_edge"]
_NUMBERS = ["value", "low", "high", "replicates"]


@dataclass(eq=False)
class Tidy:
    """`rows` has a row for each point of each quantity, and `layout` one for each point that any could have.

    `figures` has the options that apply, and `ignored` the reason for each of the others. Without an `x`, each curve is
    one point. `keys` are the columns that say whose a row is.
    """

    quantities: list[Quantity]
    figures: Figures
    ignored: dict[str, str] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    layout: pd.DataFrame = field(default_factory=pd.DataFrame)

    def ignore(self, why: str, *options: str) -> None:
        self.ignored = dict.fromkeys(options, why) | self.ignored
        usual = vars(Figures())
        self.figures = replace(self.figures, **{name: usual[name] for name in options if name in usual})

    @property
    def axes(self) -> list[str]:
        return [axis for axis in (self.figures.x, self.figures.y) if axis]

    def factors_of(self, rows: pd.DataFrame) -> dict[str, Any]:
        """Those that hold along a line."""
        first = rows.iloc[:1].to_dict("records")[0]
        names = [name for name in (*self.keys, "title", "alpha", "quantity") if name in rows and name not in self.axes]
        found = {name: first[name] for name in names if rows[name].nunique() <= 1}
        if any(name.endswith(".alpha") for name in found):  # a parameter of that name, and not the schedule's
            found.pop("alpha", None)
        return found

    @property
    def table(self) -> pd.DataFrame:
        """As users get it."""
        whose = self.rows.filter(list(dict.fromkeys([*self.keys, *self.axes, "replicate"])))
        whose = whose.loc[:, (whose.notna() & whose.ne("")).any()].infer_objects()
        for name in (name for name, cells in whose.items() if any(isinstance(cell, Name) for cell in cells[:1])):
            whose[name] = whose[name].map(str)
        if len(self.quantities) > 1:
            whose["quantity"] = self.rows["quantity"]
        return whose.join(self.rows.filter([*_NUMBERS, *_FLAGS]))


def tidied(evidence: Evidence, chart: Chart) -> Tidy:
    """The options are the evidence's own."""
    named = [name for option in _PLACES if (name := getattr(evidence.figures, option))]
    quantities = [own for name in chart.names for own in select(evidence, name, named, chart.rows)]
    tidy = Tidy([own for own in quantities if len(own.rows)] or quantities[:1], evidence.figures)
    first = tidy.quantities[0]
    curves = _curves(evidence, first.rows) if first.curves is None else first.curves
    _choose_axes(tidy, evidence, curves)
    _choose_statistic(tidy, curves)

    cell = [name for name in (*CURVE, "n") if name in first.rows]
    cell += [name for name in first.keys if name in (getattr(tidy.figures, option) for option in _PLACES)]
    if (
        "baseline" in first.rows and first.rows.duplicated(cell).any()
    ):  # a curve meets several, and gets a panel for each
        cell.append("baseline")
    cell = list(dict.fromkeys(cell))
    rows = pd.concat([_statistic(tidy, own, cell) for own in tidy.quantities], ignore_index=True)
    _place(tidy, evidence, curves, rows, cell)
    return tidy


def _curves(evidence: Evidence, source: pd.DataFrame) -> pd.DataFrame:
    """Those that the rows belong to. A job's rows have no schedule, and may have no case."""
    if source["case"].eq("").any():
        return pd.DataFrame({"case": [""], "schedule": None}, dtype=object)
    if "schedule" not in source:
        return evidence.curves.drop_duplicates("case").assign(schedule=None)
    return evidence.curves


def _choose_axes(tidy: Tidy, evidence: Evidence, curves: pd.DataFrame) -> None:
    """Set aside a column that is not there, and choose x if none was given."""
    first = tidy.quantities[0]
    has_points = {*CURVE, "n"} <= set(first.rows)
    axes = [*(name for name in axes_of(curves) if name in (*curves, *first.rows) or has_points), *first.keys]
    for option in _PLACES:
        name = getattr(tidy.figures, option)
        known = axes if option in ("x", "y") else [*factors(curves), *first.keys, "n", "quantity"]
        if name == "t" and evidence.summary["t"].isna().all():
            tidy.ignore("no method of this study has rounds, so there is no t", option)
        elif name and name not in known:
            tidy.ignore(f"there is no factor {name}. {suggest(name, set(known) - {'title'})}", option)
    if not tidy.figures.x:
        tidy.figures = replace(tidy.figures, x=_usual_axis(evidence, first, axes, tidy.figures))
    if not tidy.figures.x:
        tidy.ignore("each curve is one point, with no axis", "y", "formulas", "yscale", "panel")
    for option in ("color", "panel"):
        if getattr(tidy.figures, option) in tidy.axes:
            tidy.ignore("its factor is on an axis", option)
    if tidy.figures.y:
        tidy.ignore("a heat map has a cell for each value, and a colour bar", "xscale", "yscale", "color", "colors")
    if tidy.axes != ["n"] or not all(own.excess and not own.best for own in tidy.quantities):
        tidy.ignore("it is drawn only for an excess against n", "slope", "paths")


def _usual_axis(evidence: Evidence, quantity: Quantity, axes: list[str], figures: Figures) -> str | None:
    """A path's rounds, else n if it varies, else what the study varies instead.

    One that has no other role comes first.
    """
    sizes = quantity.rows.filter([*CURVE, "n"]).drop_duplicates()
    has_sizes = "n" in sizes and sizes.drop(columns="n").duplicated().any()
    usual = ["round", *["n"] * bool(has_sizes), evidence._lead.axis]
    if figures.y:
        usual += grid_keys(evidence.curves)
    usual = [name for name in usual if name in axes and name != figures.y]
    return min(usual, key=lambda name: name in (figures.color, figures.panel), default=None)


def _choose_statistic(tidy: Tidy, curves: pd.DataFrame) -> None:
    if any(own.is_summarised for own in tidy.quantities) and tidy.figures.stat != "mean":
        tidy.ignore("the figure shows an estimate with its own interval", "stat", "threshold")
    if tidy.figures.y and tidy.figures.stat == "replicates":
        tidy.ignore("a heat map has one number in each cell", "stat")
    if tidy.figures.stat != "exceedance":
        tidy.ignore('it is for stat="exceedance"', "threshold", "ever")
    else:
        tidy.ignore("a share of the replicates has no such line", "slope", "paths")
    if tidy.figures.ever and not ("is_coupled" in curves and curves["is_coupled"].all()):
        tidy.ignore(f"it needs coupled=True: {NEEDS_COUPLING}", "ever")
    if tidy.quantities[0].curves is None:
        tidy.ignore('it is for the figure "best"', "over")


def _statistic(tidy: Tidy, quantity: Quantity, cell: list[str]) -> pd.DataFrame:
    """A row for each cell, or for each replicate in it."""
    figures, rows = tidy.figures, quantity.rows
    if "large_n" in rows and (tidy.axes != ["n"] or figures.stat == "replicates" or figures.ever):
        rows = rows[~rows["large_n"]]
    if quantity.best:
        rows = rows[rows["best"].notna()]
    rows = rows.assign(large_n=rows.get("large_n", False), replicate=rows.get("replicate", 0))
    for name in (name for name in cell if name not in rows):
        raise InputError(f"{quantity.name} is in a table that has no {name}, so it needs a figure of its own")
    _require_one_row_each(quantity, rows, [*cell, "large_n", "replicate"])
    if quantity.is_summarised:
        return rows.reindex(columns=[*cell, *_NUMBERS, *rows.filter(_FLAGS)]).assign(quantity=quantity.name)
    is_share = figures.stat == "exceedance"
    if quantity.best and is_share:
        rows = rows.assign(value=rows["value"] + rows["best"])
    if figures.ever:  # the largest value from each n on
        trajectories = [name for name in (*cell, "replicate") if name != "n"]
        rows = rows.assign(value=rows.sort_values("n")[::-1].groupby(trajectories, dropna=False)["value"].cummax())
    is_positive = bool(quantity.excess or (rows["value"] >= 0).all())
    kept = [*cell, "large_n", *["best"] * bool(quantity.best)]
    found = statistic(rows, kept, figures.stat, figures.threshold, is_positive=is_positive)
    if quantity.best and not is_share:
        found[_NUMBERS[:3]] = found[_NUMBERS[:3]].add(found["best"], axis=0)
    return found.assign(quantity=quantity.name)


def _require_one_row_each(quantity: Quantity, rows: pd.DataFrame, keys: list[str]) -> None:
    """Pooling the rows of one replicate would give a mean of unlike things, and a band that is too narrow."""
    if not rows.duplicated(keys).any():
        return
    sample = rows[rows.duplicated(keys, keep=False)].head(2000)
    others = sorted(
        set(map(str, rows)) - {quantity.name, "value", "low", "high"}, key=lambda own: (sample[own].nunique(), own)
    )
    apart = " and ".join(telling(sample, others, keys)) or "nothing"
    raise InputError(
        f"{quantity.name} has several rows for each replicate, which differ in {apart}. "
        "Name that as x, y, color or panel"
    )


def _place(tidy: Tidy, evidence: Evidence, curves: pd.DataFrame, rows: pd.DataFrame, cell: list[str]) -> None:
    """Give each row its factors and its roles. Those are chosen for all curves, so that a colour holds throughout."""
    figures, points, axes = tidy.figures, curves, tidy.axes or ["n"]
    if axes != ["n"] and {*CURVE, "n"} <= set(cell):
        points = points_of(curves, evidence.summary)
    on = [name for name in cell if name in points or name not in axes]
    if figures.color == "quantity":
        labels = {own.name: own.label for own in tidy.quantities}
        rows["label"], figures = column(map(labels.__getitem__, rows["quantity"])), replace(figures, color="label")
        on.append("label")
    rows = rows.astype(dict.fromkeys(on, object))
    if not set(on) <= set(points) or (tidy.quantities[0].keys and "n" in on):
        points = points.merge(rows[on].drop_duplicates())
    every = list(dict.fromkeys([*factors(curves), *on]))
    tidy.layout = arranged(points, every, axes, figures, apart=[name for name in on if name == "baseline"])
    tidy.rows = tidy.layout.merge(rows, on=on)
    has_place = tidy.rows[tidy.axes].notna().all(axis=1)
    if tidy.figures.y or not has_place.any():  # beside curves, one without a place is a level line
        tidy.rows = tidy.rows[has_place].reset_index(drop=True)
    tidy.keys = [name for name in dict.fromkeys([*every, *cell]) if name not in ("title", "label")]
    tidy.ignored = unknown_values(tidy.layout, every, figures) | tidy.ignored
