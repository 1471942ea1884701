"""Which curve goes in which panel, colour and style of line."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from simulate.analysis.factors import along, distinct, is_number, of_the_distribution, telling
from simulate.report.names import column, name_of
from simulate.report.options import Figures, spelling

MAX_PANELS = 12
MAX_COLORS = 10
"""In one panel against n. Against another axis there is room for twice as many."""
MAX_SHADES = 24
MAX_LINES = 4
FEW_SIZES = 3
"""Up to this many, each n gets a panel in which the methods can be compared. More get a colour each."""
ROLES = ["panel", "color", "line"]


def arranged(
    points: pd.DataFrame, every: Sequence[str], axes: Sequence[str], figures: Figures, apart: Sequence[str] = ()
) -> pd.DataFrame:
    """The points in drawing order, each with the `Name`s of its `panel`, `color` and `line`.

    `every` lists the columns that tell points apart. Points that differ only along the `axes` get the same three
    names, and so are joined. The factors `apart` always get panels. `drawn` is false where a figure has no room.
    `color_value` is the value that a user's own colour is looked up by, and `shade` the number that the colour follows,
    if it follows one.
    """
    lines, every = along(points, [name for name in every if name not in apart], axes)
    color, panel, line = _roles(lines, every, figures)
    if len(axes) == 2:  # a heat map, whose colours are its values
        color, panel, line = [], telling(lines, [*panel, *color, *line]), []
    if not panel and "n" in every and "n" not in (*color, *line):
        panel = ["n"]
    panel += apart
    rows = lines.to_dict("records")
    names = {
        role: column(name_of(row, factors, figures) for row in rows)
        for role, factors in zip(ROLES, (panel, color, line), strict=True)
    }
    values: Any = [row[color[0]] if color else None for row in rows]
    is_shaded = len(color) == 1 and all(map(is_number, values)) and len(set(values)) > 2
    table = points.assign(**names, color_value=list(map(spelling, values)), shade=values if is_shaded else None)
    places = {spelling(value): k for k, value in enumerate(figures.order)}
    ranks = [tuple(places.get(spelling(row[name]), len(places)) for name in (*panel, *color, *line)) for row in rows]
    table = table.iloc[sorted(range(len(rows)), key=lambda k: (ranks[k], values[k] if is_shaded else 0))]
    most = MAX_COLORS if list(axes) == ["n"] else 2 * MAX_COLORS
    return table.assign(drawn=_has_room(table, MAX_SHADES if is_shaded else most))


def _has_room(table: pd.DataFrame, most_colors: int) -> Any:
    panels, lines = (pd.factorize(table[role])[0] for role in ("panel", "line"))
    colors = table.groupby(panels)["color"].transform(lambda names: pd.factorize(names)[0])
    return (panels < MAX_PANELS) & (colors < most_colors) & (lines < MAX_LINES)


def _roles(lines: pd.DataFrame, every: list[str], figures: Figures) -> tuple[list[str], list[str], list[str]]:
    """The factors that colours, panels and styles of line follow."""
    color, panel = ([name for name in every if name == chosen] for chosen in (figures.color, figures.panel))
    if not color and not panel:
        color, panel = _usual_roles(lines, every)
    if not color:
        color = telling(lines, every, panel) or _last_resort(lines, every)
    elif not panel:
        # A method without rounds has a schedule of its own, and still needs its panel.
        told = [name for name in color if name != "schedule"]
        panel = telling(lines, [name for name in every if name not in color and name != "case"], told)
    has_titles = "title" in every and "title" not in color and lines["title"].nunique() > 1
    if has_titles and distinct(lines, [*panel, "title"]) == distinct(lines, panel):
        panel = ["title", *telling(lines, panel, ["title"])]
    return color, panel, telling(lines, every, [*color, *panel])


def _usual_roles(lines: pd.DataFrame, every: list[str]) -> tuple[list[str], list[str]]:
    """Colour for many sizes or several schedules. Otherwise, panels in which the rivals meet."""
    distributions = telling(lines, of_the_distribution(every))
    rivals = telling(lines, [name for name in every if name != "n"], distributions)
    sizes = distinct(lines, ["n"]) if "n" in every else 1
    if sizes > 1 and (not rivals or (sizes > FEW_SIZES and distinct(lines, rivals + distributions) <= MAX_PANELS)):
        return ["n"], []
    if "schedule" in every and lines.groupby("case")["schedule"].nunique().max() > 1:
        return ["schedule"], []
    if not rivals and distinct(lines, distributions) <= MAX_COLORS // 2:
        return [], []
    return [], distributions + ["n"] * (sizes > 1)


def _last_resort(lines: pd.DataFrame, every: list[str]) -> list[str]:
    """What names the colour of curves that nothing is left to tell apart."""
    for name in ("title", "schedule", "method"):
        is_known = name in every and lines[name].notna().all()
        if is_known and (name != "schedule" or distinct(lines, ["method"]) == 1):
            return [name]
    return []


def undrawn(layout: pd.DataFrame, subject: str = "The figures draw") -> str:
    """A sentence, if there is no room for some of the curves."""
    if (drawn := layout.drop_duplicates(ROLES)["drawn"]).all():
        return ""
    return f"{subject} {drawn.sum()} of the {len(drawn)} curves. To draw others, name them in figures.order."


def unknown_values(layout: pd.DataFrame, every: Sequence[str], figures: Figures) -> dict[str, str]:
    """Why `order` or `colors` has no effect, if it names a value that these curves lack."""
    values = {spelling(value) for name in every for value in layout[name].dropna().unique().tolist()}
    found = {}
    if unknown := [value for value in map(spelling, figures.order) if value not in values]:
        found["order"] = f"it names {', '.join(unknown)}, which no curve has"
    named = map(spelling, figures.colors) if isinstance(figures.colors, Mapping) else ()
    if unknown := [value for value in named if value not in set(layout["color_value"])]:
        found["colors"] = f"it names {', '.join(unknown)}, which no curve has, or which colour does not follow"
    return found
