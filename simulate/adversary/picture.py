"""A distribution that a search found, as a picture."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simulate.core.arrays import Floats, floats
from simulate.distributions import Boxes, Distribution
from simulate.distributions.class_laws import BoxClasses
from simulate.report import sheet, style
from simulate.report.content import Chart
from simulate.report.evidence import Evidence
from simulate.report.plotting import draw_panel
from simulate.report.regions import SHADES
from simulate.report.style import Look

_RIGHT: Look = {"edgecolor": "0.4", "linewidth": 0.6}
_WRONG: Look = {"edgecolor": "#b00020", "linewidth": 1.8}


def picture(P: Distribution, table: pd.DataFrame, study: Evidence | None = None, limit: float = 0.0) -> Figure:
    """The points, if it has few; and beside them the learning curve of a study."""

    has_points = "mass" in table and bool({"eta", "eta0"} & set(table)) and "x1" in table
    figure, axes = sheet.panels(max(has_points + (study is not None), 1), shape=0.9)
    if has_points:
        draw_points(axes[0], table, box_width(P))
    if study is not None:
        formulas = {} if study.limits else {"its limit": lambda _: limit}  # a computed one is drawn anyway
        draw_panel(axes[-1], study, Chart("", "", "excess_risk", formulas=formulas, options={"yscale": "linear"}))
    return figure


def draw_points(ax: Axes, table: pd.DataFrame, width: float | None) -> None:
    """`width` is that of boxes, or None for points. Beyond two dimensions they stand in a row, by number."""

    places, etas = (floats(table.filter(regex=pattern)) for pattern in (r"^x\d+$", r"^eta\d*$"))
    d = places.shape[1]
    if etas.shape[1] == 1:
        likeliest, labels, height = (etas[:, 0] > 0.5).astype(int), ["η < ½", "η > ½"], r"$\eta$"
    else:
        likeliest, height = etas.argmax(axis=1), r"$\max\eta$"
        labels = [f"class {k} is likeliest" for k in range(etas.shape[1])]
    across = places[:, 0] if d <= 2 else np.arange(1.0, len(table) + 1)
    up = places[:, 1] if d == 2 else etas.max(axis=1)
    for x, y, row, eta, best in zip(across, up, table.to_dict("records"), etas, likeliest, strict=True):
        look = _RIGHT | {"facecolor": SHADES[best]}
        if row.get("wrong", 0) > 0.1:
            look |= _WRONG | {"zorder": 3}
        _draw_place(ax, (x, y), eta, row["mass"], look, width if d <= 2 else None, is_plane=d == 2)
    for label, shade in zip(labels, SHADES, strict=False):
        ax.fill([], [], facecolor=shade, label=label, **_RIGHT)
    if "wrong" in table:
        is_by_chance = width is None and table["wrong"].dtype != bool
        label = "wrong for some samples" if is_by_chance else "wrong in the limit"
        ax.fill([], [], facecolor="white", label=label, **_WRONG)
    is_spread = width is None and d <= 2 and np.abs(places).max() > 12
    _mark(ax, "x", across, is_spread=is_spread)
    if d == 2:
        _mark(ax, "y", up, is_spread=is_spread)
    margins = (0.03, 0.03) if width else (0.24, 0.45)
    ax.margins(*margins)
    _label(ax, d, height)


def _draw_place(
    ax: Axes,
    place: tuple[float, float],
    eta: Floats,
    mass: float,
    look: Look,
    width: float | None,
    *,
    is_plane: bool,
) -> None:
    """A square for a box in the plane, a bar for one on the line, and otherwise a dot that grows with the mass."""
    x, y = place
    words = f"η = {', '.join(f'{own:.2g}' for own in eta)}\nmass {mass:.2g}"
    if width and is_plane:
        ax.fill(x + 0.48 * width * np.array([-1, 1, 1, -1]), y + 0.48 * width * np.array([-1, -1, 1, 1]), **look)
        ax.text(x, y, words, ha="center", va="center", fontsize="small", zorder=4)
        return
    if width:
        ax.bar(x, y, 0.96 * width, **look)
        words, lift = f"mass\n{mass:.2g}", 3.0
    else:
        area = 40 + 500 * mass
        ax.scatter(x, y, area, **look)
        lift = 5 + area**0.5 / 2
    ax.annotate(words, place, (0, lift), textcoords="offset points", ha="center", fontsize="small")


def _mark(ax: Axes, name: str, values: Floats, *, is_spread: bool) -> None:
    """Whole numbers along an axis or, if the values are of very different sizes, only those values."""

    axis = getattr(ax, f"{name}axis")
    if is_spread:
        ax.set(**{f"{name}scale": "symlog"})
        axis.set_ticks(np.unique(values), [f"{value:g}" for value in np.unique(values)])
    else:
        axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))


def _label(ax: Axes, d: int, height: str) -> None:

    if d == 2:
        ax.set(xlabel="$x_1$", ylabel="$x_2$")
        return
    ax.axhline(0.5, color=style.INK, linewidth=0.6, linestyle=":")
    ax.set(xlabel="$x$" if d == 1 else "point", ylabel=height, ylim=(0, 1.25), yticks=[0, 0.5, 1])


def box_width(P: Distribution) -> float | None:
    if not isinstance(P, Boxes | BoxClasses):
        return None
    return float((P.high - P.low).min())
