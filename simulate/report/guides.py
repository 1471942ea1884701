"""The lines that curves are read against: known limits, the least possible excess, slopes and users' formulas."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.core.arrays import floats
from simulate.core.errors import InputError
from simulate.report import style
from simulate.report.evidence import Evidence

LEAST = "the least that is possible"


_OWN_LIMIT = r"limit at $n = \infty$"

_DASHES = [(5, 2), (5, 2, 1, 2), (1, 2)]


def draw_least(ax: Axes, bounds: Sequence[tuple["pd.Series[float]", dict[str, Any]]]) -> Iterator[str]:
    """Each curve's bound by its place on the axis, with the curve's look. One that all share is black."""
    distinct: list[tuple[pd.Series[float], dict[str, Any]]] = []
    for least, look in sorted(bounds, key=lambda pair: -len(pair[0])):
        if not any(set(least) <= set(longer) for longer, _ in distinct):
            distinct.append((least, look))
    pen: dict[str, Any] = {"color": "black", "linewidth": 1.3, "label": LEAST}
    if len(distinct) > 1:
        pen |= {"linewidth": 2.6, "alpha": 0.4}
        ax.plot([], [], **pen)
        yield "Each size and law has its own least excess, which is the pale line in its curve's colour."
    for least, look in distinct:
        if len(distinct) > 1:
            pen |= {"color": look["color"], "linestyle": look["linestyle"]}
        if least.nunique() == 1:
            ax.axhline(least.iloc[0], **pen)
        else:
            ax.plot(least, **pen)


def draw_slopes(ax: Axes, rows: pd.DataFrame, slopes: Sequence[float]) -> None:
    """Reference lines n^−b, which start a little below the lowest curve."""
    if rows.empty:
        return
    sizes = np.array([rows["n"].min(), rows["n"].max()], float)
    start = 0.7 * rows.loc[rows["n"] == sizes[0], "mean"].min()
    for slope, dashes in zip(slopes, itertools.cycle(_DASHES)):
        label = f"slope $n^{{{-slope:.3g}}}$"
        ax.plot(sizes, start * (sizes / sizes[0]) ** -slope, color="0.45", dashes=dashes, linewidth=0.8, label=label)


def draw_formulas(ax: Axes, evidence: Evidence, places: "pd.Series[float]", *, is_log: bool = True) -> list[float]:
    """The user's own, over the range of some places on the axis, and their heights. Whole numbers stay whole."""
    heights: list[float] = []
    spaced = np.geomspace if is_log else np.linspace
    for (label, formula), dashes in zip(evidence.formulas.items(), itertools.cycle(_DASHES)):
        x = np.union1d(spaced(places.min(), places.max(), 200), places)
        if (places % 1 == 0).all():
            x = np.unique(x.round().astype(np.int64))
        try:
            with np.errstate(all="ignore"):
                y = floats([float(formula(value)) for value in x.tolist()])
        except Exception as error:  # a user's function
            raise InputError(f"formulas: {label} raised {type(error).__name__}: {error}") from error
        ax.plot(x, y, color="black", dashes=dashes, linewidth=1, label=style.text(label))
        heights += y[np.isfinite(y)].tolist()
    return heights


def draw_levels(ax: Axes, evidence: Evidence, case: str, schedule: str, metric: str, color: Any) -> list[float]:
    """The known limits of a curve, and their heights. One that is the curve's alone has its colour."""
    levels = [level for level in _levels(evidence, case, schedule, metric) if level[0] > 1e-9]
    for height, label in levels:
        line, key = (color, style.INK) if label == _OWN_LIMIT else ("0.6", "0.6")
        ax.axhline(height, color=line, linestyle="--", linewidth=0.8, zorder=1)
        ax.plot([], [], "--", color=key, linewidth=0.8, label=label)
    return [height for height, _ in levels]


def _levels(evidence: Evidence, case: str, schedule: str, metric: str) -> Iterator[tuple[float, str]]:
    if not evidence.facts:
        return
    limit, own = evidence.limits.get((case, schedule)), evidence.facts[case].curve(schedule)
    if metric == "excess_risk":
        if limit and metric in limit.intervals and limit.intervals[metric].low > 0:
            yield limit.value, _OWN_LIMIT
        if own.neighbour_limit is not None:
            yield own.neighbour_limit, "nearest-neighbour limit"
        if limit:  # the references would only repeat it
            return
    references = evidence.tables.get("references", pd.DataFrame())
    if metric not in references:
        return
    for found in references[references["case"] == case].to_dict("records"):
        if found["kind"] == "span" and metric == "excess_phi_risk":
            yield found[metric], "approximation error of the base class"
        elif found["kind"] == "ball" or (found["kind"] == "rounds" and found["rounds"] == own.rounds):
            yield found[metric], _OWN_LIMIT
