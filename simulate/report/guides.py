"""The lines that curves are read against: known limits, the best that is possible, slopes and users' formulas."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, suggest
from simulate.report import style
from simulate.report.evidence import Evidence
from simulate.report.options import Math
from simulate.report.style import Look
from simulate.theory.limit_method import Computed

LEAST = "the least that is possible"
_OWN_LIMIT = Math(r"limit at $n = \infty$")
_DASHES = [(5, 2), (5, 2, 1, 2), (1, 2)]
_FORMULA_DASHES = [(7, 1.5, 1, 1.5), (2, 1.5), (9, 2), (4, 1.5, 1, 1.5, 1, 1.5)]


def draw_bounds(ax: Axes, bounds: Sequence[tuple["pd.Series[float]", Look]], label: object) -> Iterator[str]:
    """Each curve's bound by its place on the axis, with the curve's look. One that all share is black."""
    distinct: list[tuple[pd.Series[float], Look]] = []
    for values, look in sorted(bounds, key=lambda pair: -len(pair[0])):
        if len(values) and not any(set(values) <= set(longer) for longer, _ in distinct):
            distinct.append((values, look))
    pen: Look = {"color": "black", "linewidth": 1.3, "zorder": 1.5}
    if len(distinct) > 1:
        pen |= {"linewidth": 2.6, "alpha": 0.4}
        yield "The best that is possible differs between the curves, and is the pale line in the colour of each."
    if distinct:
        style.key(ax, label, **pen)
    for values, look in distinct:
        if len(distinct) > 1:
            pen |= {"color": look["color"], "linestyle": look["linestyle"]}
        if values.nunique() == 1:
            ax.axhline(values.iloc[0], **pen)
        else:
            ax.plot(values[values.index.notna()], **pen)


def least_excess(evidence: Evidence, rows: pd.DataFrame) -> "pd.Series[float]":
    """The least that any method can have at each of a curve's points, where its distribution knows that."""
    distributions = {case: evidence._minimax_distribution(case) for case in rows["case"].unique()}
    known = [
        (x, P.least_excess(n)) for case, n, x in rows[["case", "n", "place"]].to_numpy() if (P := distributions[case])
    ]
    return pd.Series(dict(known), dtype=float).sort_index()


def draw_slopes(ax: Axes, rows: pd.DataFrame, slopes: Sequence[float]) -> None:
    """Reference lines n^−b, which start a little below the lowest curve."""
    if rows.empty:
        return
    sizes = np.array([rows["place"].min(), rows["place"].max()], float)
    start = 0.7 * rows.loc[rows["place"] == sizes[0], "value"].min()
    for slope, dashes in zip(slopes, itertools.cycle(_DASHES)):
        pen: Look = {"color": "0.45", "dashes": dashes, "linewidth": 0.8}
        ax.plot(sizes, start * (sizes / sizes[0]) ** -slope, **pen)
        style.key(ax, Math(f"slope $n^{{{-slope:.3g}}}$"), **pen)


def draw_formulas(
    ax: Axes,
    formulas: Mapping[Any, Callable[..., float]],
    x: Floats,
    curves: Sequence[tuple[Mapping[str, Any], Look]],
    transform: Callable[[Floats, Floats], Sequence[Floats]] = lambda x, y: (x, y),
) -> list[float]:
    """Draw each at the places x, and return their heights. `curves` has each curve's factors and its look.

    A formula of the axis alone is black. One that takes factors too is drawn for each curve, in its colour.
    """
    heights: list[float] = []
    for (label, formula), dashes in zip(formulas.items(), itertools.cycle(_FORMULA_DASHES)):
        pen: Look = {"color": "black", "dashes": dashes, "linewidth": 1}
        names = _further_parameters(formula)
        for own, color in _arguments(label, names, curves) if names else [({}, "black")]:
            try:
                with np.errstate(all="ignore"):
                    y = floats([float(formula(value, **own)) for value in x.tolist()])
            except Exception as error:  # a user's function
                raise InputError(f"formulas: {label} raised {type(error).__name__}: {error}") from error
            ax.plot(*transform(x, y), **style.changed(pen, color=color))
            heights += y[np.isfinite(y)].tolist()
        style.key(ax, label, **pen)
    return heights


def _further_parameters(formula: Callable[..., float]) -> list[str]:
    """Those after the first that have no default."""
    try:
        _, *further = inspect.signature(formula).parameters.values()
    except ValueError:  # a built-in function
        return []
    return [
        own.name
        for own in further
        if own.default is own.empty and own.kind in (own.POSITIONAL_OR_KEYWORD, own.KEYWORD_ONLY)
    ]


def _arguments(
    label: object, names: Sequence[str], curves: Sequence[tuple[Mapping[str, Any], Look]]
) -> Iterator[tuple[dict[str, Any], Any]]:
    """For each curve that has those factors, their values and its colour.

    Both d and distribution_d name distribution.d.
    """
    for own, look in curves:
        ends = [key.rpartition(".")[2] for key in own]
        known = {end: value for end, value in zip(ends, own.values(), strict=True) if ends.count(end) == 1}
        known |= {key.replace(".", "_"): value for key, value in own.items()}
        for name in (name for name in names if name not in known):
            raise InputError(
                f"formulas: the parameter {name} of {label} is no factor of a curve. {suggest(name, known)}"
            )
        if not any(pd.isna(known[name]) for name in names):
            yield {name: known[name] for name in names}, look["color"]


def draw_limits(
    ax: Axes, evidence: Evidence, curve: tuple[str, str], metric: str, best: float, color: Any
) -> list[float]:
    """The known limits of a curve, above the `best` value, and their heights. Its own limit has its colour."""
    levels = [level for level in _levels(evidence, *curve, metric) if level[0] > 1e-9]
    for height, label in levels:
        pen: Look = {"linestyle": "--", "linewidth": 0.8} if label == _OWN_LIMIT else {"linestyle": ":", "linewidth": 1}
        ax.axhline(best + height, color=color if label == _OWN_LIMIT else "0.45", zorder=1, **pen)
        style.key(ax, label, **pen)
    interval = evidence.limits.get(curve, Computed()).intervals.get(metric)
    if interval and interval.low > 0:
        ax.axhspan(best + interval.low, best + interval.high, color=color, alpha=0.08, linewidth=0)
    return [best + height for height, _ in levels]


def draw_path(ax: Axes, evidence: Evidence, curve: tuple[str, str], metric: str, color: Any) -> None:
    path = pd.Series(evidence.limits.get(curve, Computed()).path.get(metric, {}))
    if len(path) > 1:
        pen: Look = {"dashes": (1, 3), "linewidth": 0.9}
        ax.plot(path.where(path > 0), color=color, scaley=False, **pen)
        style.key(ax, "the same t with unlimited data", **pen)


def _levels(evidence: Evidence, case: str, schedule: str, metric: str) -> Iterator[tuple[float, object]]:
    if not evidence.facts:
        return
    limit, own = evidence.limits.get((case, schedule)), evidence.facts[case].curve(schedule)
    if limit and "phi" not in metric and metric in limit.intervals and (interval := limit.intervals[metric]).low > 0:
        yield limit.value if metric == "excess_risk" else (interval.low + interval.high) / 2, _OWN_LIMIT
    if metric == "excess_risk":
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
