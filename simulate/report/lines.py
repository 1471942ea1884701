"""The lines of a figure against t or a key of the grid: which means each joins, and its panel, colour and name."""

import pandas as pd

from simulate.analysis.factors import distinct, factors, is_number, of_the_distribution, telling
from simulate.core.columns import CURVE
from simulate.report.layout import MAX_COLORS, MAX_PANELS, ROLES, chosen_roles, column, in_roles, is_drawn, name_of
from simulate.report.options import Figures

MAX_SHADES = 24
FEW_SIZES = 3
"""Up to this many, each n gets a panel in which the methods can be compared. More get a colour each."""


def points_of(curves: pd.DataFrame, summary: pd.DataFrame, axis: str) -> pd.DataFrame:
    """A row for each curve and n, with its factors and its `x`, which is missing where the axis means nothing to it.

    Against t, all of a case's schedules lie on one line. A rule's point does not, since its t varies with the sample.
    """
    means = summary.loc[(summary["metric"] == "excess_risk") & (summary["replicates"] > 0), [*CURVE, "n", "t"]]
    points = curves.merge(means.astype({"case": object, "schedule": object}), on=CURVE)
    is_rule = (axis == "t") & points["t"].notna() & ~points["is_formula"].astype(bool)
    return points.assign(x=points[axis], is_rule=is_rule, n=points["n"].astype(object))


def placed_on(curves: pd.DataFrame, summary: pd.DataFrame, axis: str, figures: Figures) -> pd.DataFrame:
    """Those points in drawing order, with the `Name`s of their `panel`, `color` and `line`, and the flag `drawn`.

    `shade` is the number that the colour follows, if it follows one.
    """
    points = points_of(curves, summary, axis)
    hidden = {axis, "case", "schedule"} if axis == "t" else {axis, "case"}
    every = [*(name for name in factors(curves) if name not in hidden), "n"]
    if axis != "t" and distinct(points, ["title", axis]) == distinct(points, [axis]):  # the titles only name its values
        every.remove("title")
    if axis in ("method", "learner", "loss"):  # whose own learner, loss and schedule make no other line
        every = telling(points, every, [axis]) or ["n"]
    color, panel, line = _roles(points, every, figures)
    table = in_roles(points, panel, color, line, figures)
    is_shaded = len(color) == 1 and all(map(is_number, points[color[0]])) and distinct(points, color) > 2
    table["shade"] = table[color[0]] if is_shaded else None
    if not panel and "n" not in (*color, *line) and len(table):
        table["panel"] = column(name_of(row, ["n"], figures) for row in table.to_dict("records"))
    most = MAX_SHADES if is_shaded else 2 * MAX_COLORS
    return table.assign(drawn=is_drawn(table, pd.factorize(table["color"])[0], most))


def lines_of(points: pd.DataFrame) -> pd.DataFrame:
    """One of those rows for each line."""
    return points.drop_duplicates(ROLES)


def _roles(points: pd.DataFrame, every: list[str], figures: Figures) -> tuple[list[str], list[str], list[str]]:
    """The factors that colours, panels and styles of line follow."""
    color, panel = chosen_roles(figures, every)
    if not color and not panel:
        distributions = telling(points, of_the_distribution(every))
        rivals = telling(points, [name for name in every if name != "n"], distributions)
        sizes = distinct(points, ["n"])
        by_size = sizes > 1 and (
            not rivals or (sizes > FEW_SIZES and distinct(points, rivals + distributions) <= MAX_PANELS)
        )
        color = ["n"] if by_size else rivals or distributions
    if not color:
        color = telling(points, every, panel)
    elif not panel:
        panel = telling(points, every, color)
    color = color or ["title" if points["title"].notna().all() else "method"]
    return color, panel, telling(points, every, [*color, *panel])
