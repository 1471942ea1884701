"""The look of every figure, and the drawing steps that figures share."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from simulate.core.arrays import floats

# Okabe and Ito's colour-blind-safe palette without its yellow, then three of Paul Tol's.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933", "#882255", "#777777"]
MARKERS = "osDP*Xph<>"
INK = "0.25"
EXCESS = r"$R(f) - R^*$"
EXCESS_PHI = r"$R_\varphi(f) - R_\varphi^*$"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
BANDS = "Bands are 95% intervals for the mean over replicates."


def theme() -> AbstractContextManager[None]:
    """Draw and save inside this, which leaves a caller's own matplotlib settings alone."""
    own: Any = {
        "axes.prop_cycle": f"cycler(color={PALETTE})",
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.linewidth": 0.9,
        "axes.titlesize": 10,
        "font.family": "DejaVu Sans",
        "font.size": 9.5,
        "legend.columnspacing": 1.3,
        "legend.fontsize": 9,
        "lines.linewidth": 1.2,
        "legend.frameon": False,
        "lines.markersize": 3.5,
        "axes.titlepad": 8,
        "pdf.fonttype": 42,
        "text.usetex": False,
    }
    return mpl.rc_context(own)


def text(label: object, width: int = 44) -> str:
    """A label as plain text. Only our own `t = n^p` becomes mathematics."""
    if match := re.fullmatch(r"t = n\^([\d.]+)", str(label)):
        return f"$t = n^{{{match[1]}}}$"
    if re.fullmatch(r"t = (\d+|n)", str(label)):
        return f"${label}$"
    return textwrap.fill(str(label), width, max_lines=3).replace("$", r"\$")


def look(k: int) -> dict[str, Any]:
    """The colour and marker of the k-th curve."""
    return {"color": PALETTE[k % len(PALETTE)], "marker": MARKERS[(k + k // len(PALETTE)) % len(MARKERS)]}


def looks(names: Iterable[object]) -> dict[Any, dict[str, Any]]:
    return {name: look(k) for k, name in enumerate(dict.fromkeys(names))}


def panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.0, 2.5), **share: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of about the given size each; a lone panel is larger."""
    columns = min(2 if count == 4 and columns == 3 else columns, count)
    rows = math.ceil(count / columns)
    width, height = (5.6, 3.7) if count == 1 else (max(size[0], 3.7 if columns == 2 else 0), size[1])
    figure = Figure((columns * width, rows * height + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **share).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend(figure: Figure) -> None:
    """One legend for all panels, below them, where it covers no data."""
    found: dict[str, Any] = {}
    for ax in figure.axes:
        for artist in (*ax.lines, *ax.collections, *ax.patches):
            if not re.match(r"_(child\d+|nolegend_)$|$", label := str(artist.get_label())):
                found.setdefault(label, artist)
    for rows in range(1, len(found) + 1):
        columns = math.ceil(len(found) / rows)
        drawn = figure.legend(list(found.values()), list(found), loc="outside lower center", ncols=columns)
        if columns == 1 or drawn.get_window_extent().width <= 0.96 * figure.bbox.width:
            figure.set_figheight(figure.get_figheight() + 0.17 * (rows - 1))
            break
        drawn.remove()


def log_axes(ax: Axes, xlabel: str, ylabel: str, title: object = "", scales: str = "xy") -> None:
    """Label a panel, and make the named axes logarithmic."""
    ax.set(xlabel=xlabel, ylabel=ylabel, title=text(title, 36))
    for name in scales:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        low, high = axis.get_view_interval()
        axis.set_minor_locator(NullLocator())
        if high > 50 * low:
            axis.set_major_formatter(power_of_ten)
        else:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")


def power_of_ten(value: float, position: object = None) -> str:
    """A tick label in plain characters. As mathtext, the ticks would take most of a report's time."""
    return "10" + str(round(math.log10(value))).translate(_RAISED) if 0 < value < math.inf else ""


def reference_line(ax: Axes, level: float, label: str, color: Any = INK) -> None:
    ax.axhline(level, color=color, linestyle="--", linewidth=0.9, label=label, zorder=1)


def band(ax: Axes, x: ArrayLike, rows: pd.DataFrame, label: object = None, **style: Any) -> None:
    """A curve of `mean`, with a 95% band from `se` and `replicates`."""
    mean = floats(rows["mean"])
    with np.errstate(invalid="ignore", over="ignore"):
        margin = floats(rows["se"]) * stdtrit(np.maximum(floats(rows["replicates"]) - 1, 1), 0.975)
        low, high = mean - margin, mean + margin
    (line,) = ax.plot(floats(x), mean, label="_nolegend_" if label is None else label, **style)
    ax.fill_between(floats(x), low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def averaged(rows: pd.DataFrame, by: str | Sequence[str], column: str) -> pd.DataFrame:
    """`mean`, `se` and `replicates` of a column within groups, ready for `band`."""
    grouped = rows.groupby(by if isinstance(by, str) else list(by))[column]
    return grouped.agg(mean="mean", se="sem", replicates="count").reset_index()


def mark_off_scale(ax: Axes, x: ArrayLike, y: ArrayLike, color: Any) -> None:
    """Put a triangle on the frame for each value that the y-axis cannot show, zeros and overflows among them."""
    low, high = ax.get_ylim()
    for outside, edge, marker in ((floats(y) > high, 1, "^"), (floats(y) < low, 0, "v")):
        if outside.any():
            place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False, "scaley": False}
            ax.plot(floats(x)[outside], np.full(outside.sum(), edge), marker, color=color, markersize=5, **place)


def bands(ax: Axes, rows: pd.DataFrame, x: str, y: str, by: str = "case", **style: Any) -> None:
    """For each group of raw rows, the mean of the column y against the column x, with its band."""
    for k, (name, mine) in enumerate(rows.groupby(by, sort=False)):
        means = averaged(mine, x, y)
        band(ax, means[x], means, text(name), **look(k) | style)


def shades(count: int) -> list[Any]:
    """Colours for curves that have an order, such as one for each n."""
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.88, count)))
