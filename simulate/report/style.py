"""The colours, labels and axes that all figures share."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from simulate.core.arrays import floats
from simulate.report import fonts
from simulate.report.names import Name

# Okabe and Ito's colour-blind-safe palette without its yellow, then three of Paul Tol's.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933", "#882255", "#777777"]
MARKERS = "osDP*Xph<>"
INK = "0.25"
LINES = ["-", "--", "-.", (0, (1, 1))]
HOLLOW = {"linestyle": "", "markerfacecolor": "white", "markersize": 4}
"""The marks of large-n runs."""
GUIDE = "guide"
"""The id of a key that explains a line or a mark, and names no curve."""
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

Look: TypeAlias = dict[str, Any]
"""Options for matplotlib's `plot`."""


def color(k: int) -> Any:
    """The k-th of the theme's colours, which are the user's if a list was given."""
    palette = mpl.rcParams["axes.prop_cycle"].by_key()["color"]
    return palette[k % len(palette)]


def look(k: int) -> Look:
    """The colour and marker of the k-th curve."""
    return {"color": color(k), "marker": MARKERS[(k + k // len(PALETTE)) % len(MARKERS)]}


def changed(look: Look, **options: Any) -> Look:
    return look | options


def shades(count: int) -> list[Any]:
    """Colours for curves that have an order, such as one for each n."""
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.88, count)))


def text(label: object, room: float = 3.0) -> str:
    """A label as plain text, wrapped to `room` inches.

    Only the formulas in a `Name`, and `Math`, become mathematics.
    """
    width = max(int(72 * room / (0.58 * mpl.rcParams["font.size"])), 8)
    words = Name.of(label).words
    if not any(mathtext for _, mathtext in words):
        return _plain(", ".join(plain for plain, _ in words), width)
    return _with_formulas(words, width)


def _plain(words: str, width: int) -> str:
    return textwrap.fill(fonts.drawable(words, mpl.rcParams["font.family"]), width).replace("$", r"\$")


def _with_formulas(words: Sequence[tuple[str, str | None]], width: int) -> str:
    """A formula is never broken. Text that mathtext would misread, or has no font for, gets a line to itself."""
    lines: list[str] = []
    room = 0
    for plain, mathtext in words:
        length = _length(mathtext) if mathtext else len(plain)
        is_apart = not mathtext and bool(re.search(r"[$\\]", plain) or fonts.lacking(plain, [fonts.FIRST]))
        shown = _wrapped(mathtext, width) if mathtext else _plain(plain, width)
        if length + 2 <= room and not is_apart:
            lines[-1] += f", {shown}"
            room -= length + 2
        else:
            lines.append(shown)
            room = 0 if is_apart else width - length % width
    return ",\n".join(lines)


def _length(mathtext: str) -> int:
    """About how many letters wide it is when typeset."""
    return len(re.sub(r"\\[a-z]+", "x", re.sub(r"[${}^_]", "", mathtext)))


def _wrapped(mathtext: str, width: int) -> str:
    """Broken only at the spaces outside its formulas."""
    if _length(mathtext) <= width:
        return mathtext
    lines = [""]
    for word in re.findall(r"(?:\\\$|\$(?:\\.|[^$\\])*\$|\S)+", mathtext):
        if lines[-1] and _length(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return "\n".join(lines)


def inches(ax: Axes) -> tuple[float, float]:
    """About how wide and high a panel will be, with its labels."""
    width, height = (side / ax.figure.dpi for side in ax.figure.bbox.size)
    if (place := ax.get_subplotspec()) is None:
        return width * ax.get_position().width, height * ax.get_position().height
    rows, columns = place.get_topmost_subplotspec().get_gridspec().get_geometry()
    return width / columns, height / rows


def title(ax: Axes, label: object) -> None:
    """Wrapped to the panel, so that it is never clipped."""
    ax.set_title(text(label, inches(ax)[0] - 0.075 * mpl.rcParams["font.size"]))


def label_axes(ax: Axes, xlabel: object, ylabel: object) -> None:
    """Likewise."""
    width, height = (side - 0.06 * mpl.rcParams["font.size"] for side in inches(ax))
    ax.set(xlabel=text(xlabel, width), ylabel=text(ylabel, height))


class _FewTicks(MaxNLocator):
    """For a narrow range on a logarithmic axis: at most three round numbers, or two if they have many digits."""

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        ticks = [tick for tick in super().tick_values(vmin, vmax) if min(vmin, vmax) <= tick <= max(vmin, vmax)]
        gaps = 1 if any(len(f"{tick:g}") > 5 for tick in ticks) else 2
        return ticks[:: max(math.ceil((len(ticks) - 1) / gaps), 1)]


def scale_axes(ax: Axes, xscale: str = "log", yscale: str = "log") -> None:
    """Set the scales once the limits are known, with few and short ticks on a logarithmic one."""
    for name, scale in (("x", xscale), ("y", yscale)):
        axis = getattr(ax, f"{name}axis")
        if axis.get_scale() != scale:
            ax.set(**{f"{name}scale": scale})
        if scale != "log":
            continue
        low, high = axis.get_view_interval()
        axis.set_minor_locator(NullLocator())
        if high > {"x": 50, "y": 150}[name] * low:
            axis.set_major_formatter(power_of_ten)
        elif high < 5 * low:  # which may hold only one multiple of 1, 2 or 5
            axis.set_major_locator(_FewTicks(3, steps=[1, 2, 5, 10]))
            axis.set_major_formatter("{x:g}")
        else:
            multiples = (1, 2, 5) if name == "y" or high < 12 * low else (1, 3)
            axis.set_major_locator(LogLocator(subs=multiples))
            axis.set_major_formatter("{x:g}")


def power_of_ten(value: float, position: object = None) -> str:
    """A tick label in plain characters. As mathtext, the ticks would take most of a report's time."""
    if 0 < value < math.inf:
        return "10" + str(round(math.log10(value))).translate(_RAISED)
    return ""


def key(ax: Axes, label: object, **look: Any) -> None:
    """An entry of the legend that explains a kind of line or mark."""
    ax.plot([], [], label=text(label), gid=GUIDE, **changed({"color": INK}, **look))


def reference_line(ax: Axes, level: float, label: str, color: Any = INK) -> None:
    ax.axhline(level, color=color, linestyle="--", linewidth=0.9, label=label, gid=GUIDE, zorder=1)


def mark_off_scale(ax: Axes, x: ArrayLike, y: ArrayLike, color: Any) -> None:
    """Put a triangle on the frame for each value that the y-axis cannot show, zeros and overflows among them."""
    low, high = ax.get_ylim()
    sides = ((floats(y) > high, 1, "^", "above"), (floats(y) < low, 0, "v", "zero or below" if low > 0 else "below"))
    for outside, edge, marker, side in sides:
        if outside.any():
            mark: Look = {"marker": marker, "markersize": 5, "linestyle": ""}
            place: Look = {"transform": ax.get_xaxis_transform(), "clip_on": False, "scaley": False}
            ax.plot(floats(x)[outside], np.full(outside.sum(), edge), color=color, **mark, **place)
            key(ax, f"{side} the scale", **mark)
