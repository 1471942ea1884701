"""A tidy table as a heat map over two axes."""

from functools import partial

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from simulate.core.arrays import Floats, floats
from simulate.core.numerals import size
from simulate.report import guides, style
from simulate.report.evidence import Evidence
from simulate.report.quantities import Quantity
from simulate.report.scales import SMALLEST, Axis, value_scale
from simulate.report.tidy import Tidy


def draw_heat_map(
    ax: Axes, evidence: Evidence, tidy: Tidy, rows: pd.DataFrame, quantity: Quantity, label: object
) -> None:
    """Each value is a cell, of the same size however the values are spaced. All panels share one scale of colours."""
    import seaborn

    across, up = (Axis.of(rows, key, tidy.figures) for key in tidy.axes)
    grid = pd.Series(floats(rows["value"]), [up.places, across.places]).groupby(level=[0, 1]).first().unstack()
    every = tidy.rows.loc[tidy.rows["quantity"] == quantity.name, "value"]
    norm = _norm(quantity, tidy.figures.stat, every[np.isfinite(every)])
    width = style.inches(ax)[0] - 0.15 * mpl.rcParams["font.size"]
    digits = grid.map(lambda value: f"{value:.2g}")
    has_room = 0.0078 * mpl.rcParams["font.size"] * digits.map(len).max(axis=None) * grid.shape[1] < width
    seaborn.heatmap(
        grid.clip(lower=norm.vmin) if isinstance(norm, LogNorm) else grid,
        ax=ax,
        norm=norm,
        cmap="viridis" if quantity.level is None else "RdBu_r",
        annot=digits if has_room and len(grid) <= 14 and not evidence.formulas else False,
        fmt="",
        annot_kws={"size": 0.75 * mpl.rcParams["font.size"]},
        cbar_kws={"label": style.text(label)},
        xticklabels=False,
        yticklabels=False,
    )
    ax.invert_yaxis()
    _mark(ax, "x", across, floats(grid.columns), width / mpl.rcParams["font.size"] * 72)
    _mark(ax, "y", up, floats(grid.index), 14)
    style.label_axes(ax, across.label, up.label)
    if evidence.formulas:
        up.spread(pd.Series(up.places))  # which refuses an axis of words
        cells = partial(_in_cells, [(across, floats(grid.columns)), (up, floats(grid.index))])
        curves = [(tidy.factors_of(rows), {"color": "black"})]
        guides.draw_formulas(ax, evidence.formulas, across.spread(pd.Series(across.places)), curves, cells)


def _norm(quantity: Quantity, stat: str, values: "pd.Series[float]") -> Normalize:
    positive = values[values > SMALLEST]
    if quantity.level is not None:
        return CenteredNorm(quantity.level, (values - quantity.level).abs().max() or 1)
    if len(positive) and value_scale(quantity, stat, values) == "log":
        return LogNorm(positive.min(), 1.001 * positive.max())
    return Normalize(values.min(), values.max())


def _mark(ax: Axes, name: str, axis: Axis, places: Floats, room: float) -> None:
    """Label as many cells as there is `room` for: in ems across, and in lines up."""
    if axis.words:
        labels = [style.text(axis.words[int(place)], 1.5) for place in places]
    else:
        labels = [size(int(place)) if axis.is_whole else f"{place:.3g}" for place in places]
    each = 0.65 * (max(map(len, labels)) + 1.5) if name == "x" else 1
    is_turned = bool(axis.words) and name == "x" and each * len(labels) > room
    step = 1 if axis.words else int(np.ceil(each * len(labels) / room))
    turned = {"rotation": 40, "ha": "right"} if is_turned else {}
    getattr(ax, f"set_{name}ticks")(np.arange(len(labels))[::step] + 0.5, labels[::step], **turned)


def _in_cells(axes: list[tuple[Axis, Floats]], x: Floats, y: Floats) -> tuple[Floats, ...]:
    """Where points stand among the cells, given each axis with the values of its cells."""
    found = []
    for (axis, places), values in zip(axes, (x, y), strict=True):
        with np.errstate(all="ignore"):
            if axis.scale == "log":
                places, values = np.log(places), np.log(values)
        found.append(np.interp(values, places, np.arange(len(places)) + 0.5, left=np.nan, right=np.nan))
    return tuple(found)
