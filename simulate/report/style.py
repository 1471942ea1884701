"""The look of every figure, and the drawing steps that figures share."""

import io
import math
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from simulate.core.arrays import Floats, floats
from simulate.report import fonts
from simulate.report.layout import Name
from simulate.report.options import WIDTHS, Figures

# Okabe and Ito's colour-blind-safe palette without its yellow, then three of Paul Tol's.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933", "#882255", "#777777"]
MARKERS = "osDP*Xph<>"
INK = "0.25"
EXCESS = r"$R(f) - R^*$"
EXCESS_PHI = r"$R_\varphi(f) - R_\varphi^*$"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
BANDS = "Bands are 95% intervals for the mean over replicates."


LINES = ["-", "--", "-.", (0, (1, 1))]
HOLLOW = {"linestyle": "", "markerfacecolor": "white", "markersize": 4}
"""The marks of large-n runs."""
Look: TypeAlias = dict[str, Any]
"""Options for matplotlib's `plot`."""

_WIDTH: ContextVar[float | None] = ContextVar("width", default=None)


class _Canvas(FigureCanvasAgg):
    """Its renderers share one parser of formulas, which remembers them. Parsing is much of a figure's time."""

    _parser = RendererAgg(1, 1, 72).mathtext_parser  # type: ignore[no-untyped-call]

    def get_renderer(self) -> Any:
        renderer: Any = super().get_renderer()  # type: ignore[no-untyped-call]
        renderer.mathtext_parser = self._parser
        return renderer


def settle_layout(figure: Figure) -> None:
    """Lay it out once and for all. A figure that has an engine, even `none`, is drawn twice for each file."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)


class PaperFigure(Figure):
    """A figure that is saved with its fonts embedded, and that a notebook shows without pyplot."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        _Canvas(self)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


@contextmanager
def theme(figures: Figures | None = None, words: str = "", dpi: float | None = None) -> Iterator[None]:
    """Draw inside this, which leaves a caller's own matplotlib settings alone. `words` are the labels to come."""
    figures = figures or Figures()
    own: Any = {
        "axes.prop_cycle": f"cycler(color={PALETTE})",
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.linewidth": 0.7,
        "axes.titlesize": "medium",
        "axes.titlepad": 6,
        "figure.dpi": dpi or mpl.rcParams["figure.dpi"],
        "font.family": fonts.covering(words),
        "font.size": figures.font_size,
        "legend.columnspacing": 1.3,
        "legend.fontsize": 0.95 * figures.font_size,
        "legend.frameon": False,
        "lines.linewidth": 1.1,
        "lines.markersize": 3,
        "pdf.fonttype": 42,
        "text.usetex": False,
    }
    token = _WIDTH.set(figures.inches)
    try:
        with mpl.rc_context(own):
            yield
    finally:
        _WIDTH.reset(token)


def text(label: object, inches: float = 3.0) -> str:
    """A label as plain text, wrapped to a width. Only the formulas in a `Name` become mathematics."""
    words = Name.of(label).words
    width = max(int(72 * inches / (0.58 * mpl.rcParams["font.size"])), 8)
    has_formula = any(tex for _, tex in words)
    suits_mathtext = not any(tex is None and re.search(r"[$\\]|[^ -ɏ]", word) for word, tex in words)
    if has_formula and suits_mathtext:
        return _with_formulas(words, width)
    plain = fonts.drawable(", ".join(word for word, _ in words), mpl.rcParams["font.family"])
    return textwrap.fill(plain, width).replace("$", r"\$")


def _with_formulas(words: Sequence[tuple[str, str | None]], width: int) -> str:
    """A formula is never broken, and any other part only if it fills a line alone."""
    lines: list[str] = []
    used = width
    for word, tex in words:
        shown = tex or textwrap.fill(word, width)
        if used + 2 + len(word) <= width:
            lines[-1] += f", {shown}"
            used += 2 + len(word)
        else:
            lines.append(shown)
            used = len(word) % width
    return ",\n".join(lines)


def title(ax: Axes, label: object) -> None:
    """Wrapped to the panel, so that it is never clipped."""
    grid: Any = ax.get_subplotspec()
    figure: Any = ax.figure
    ax.set_title(text(label, figure.get_figwidth() / grid.get_gridspec().ncols - 0.65))


def look(k: int) -> Look:
    """The colour and marker of the k-th curve."""
    return {"color": PALETTE[k % len(PALETTE)], "marker": MARKERS[(k + k // len(PALETTE)) % len(MARKERS)]}


def changed(look: Look, **options: Any) -> Look:
    return look | options


def in_first_column(ax: Axes, label: str) -> str:
    """A label that the panels of a row share, and so only the first has."""
    place: Any = ax.get_subplotspec()
    return label if place.is_first_col() else ""


def _grid_of(count: int, most_columns: int, width: float) -> tuple[int, int]:
    """The rows and the columns. Four panels make a square, and one or two get more room each."""
    room = int(width / (0.19 * mpl.rcParams["font.size"]))
    if count <= 2:
        room = int(room / 1.4)
    if (count, most_columns) == (4, 3):
        most_columns = 2
    columns = max(min(most_columns, count, room), 1)
    return math.ceil(count / columns), columns


def panels(
    count: int, columns: int = 3, shape: float = 0.8, *, wide: bool = False, **share: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels, each `shape` times as high as it is wide, and as wide as it will be printed."""
    usual = WIDTHS["two"] if wide or count != 1 else 4.8
    width = _WIDTH.get() or usual
    rows, columns = _grid_of(count, columns, width)
    shape = {1: 0.68, 2: shape * 0.88}.get(columns, shape)
    height = max(width / columns * shape, 0.19 * mpl.rcParams["font.size"])
    # This is the constrained layout, with a second pass that keeps the titles of fixed-aspect panels on the page.
    figure = PaperFigure((width, rows * height + 0.3), layout="compressed")
    axes = list(figure.subplots(rows, columns, squeeze=False, **share).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend(figure: Figure, without: Sequence[str] = ()) -> None:
    """One legend for all panels, below them, where it covers no data. Some labels can be left out."""
    found: dict[str, Any] = {}
    for ax in figure.axes:
        for artist in (*ax.lines, *ax.collections, *ax.patches):
            label = str(artist.get_label() or "")
            if label and label not in without and not re.fullmatch(r"_child\d+|_nolegend_", label):
                found.setdefault(label, artist)
    labels = sorted(found, key=lambda label: getattr(found[label], "get_marker", str)() in ("None", ""))
    for rows in range(1, len(found) + 1):
        columns = math.ceil(len(found) / rows)
        across = [label for k in range(columns) for label in labels[k::columns]]  # matplotlib fills columns first
        handles = [found[label] for label in across]
        drawn = figure.legend(handles, [""] * len(across), loc="outside lower center", ncols=columns)
        for text, label in zip(drawn.get_texts(), across, strict=True):
            text.set_text(label)  # before 3.10, matplotlib drops a label that starts with _
        if columns == 1 or drawn.get_window_extent().width <= 0.96 * figure.bbox.width:
            figure.set_figheight(figure.get_figheight() + 0.021 * mpl.rcParams["font.size"] * (rows - 1))
            break
        drawn.remove()


def suits_log_scale(values: "pd.Series[Any]") -> bool:
    return bool(len(values) and values.min() > 0 and values.max() >= 8 * values.min())


def log_axes(ax: Axes, xlabel: str, ylabel: str, heading: object = "", scales: str = "xy") -> None:
    """Label a panel, and make the named axes logarithmic."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    title(ax, heading)
    for name in scales:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        low, high = axis.get_view_interval()
        axis.set_minor_locator(NullLocator())
        if high > {"x": 50, "y": 150}[name] * low:
            axis.set_major_formatter(power_of_ten)
        elif high < 4 * low:
            axis.set_major_locator(MaxNLocator(4))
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


def reference_line(ax: Axes, level: float, label: str, color: Any = INK) -> None:
    ax.axhline(level, color=color, linestyle="--", linewidth=0.9, label=label, zorder=1)


def interval(rows: pd.DataFrame) -> tuple[Floats, Floats]:
    """A 95% band from `mean`, `se` and `replicates`. For positive means it is symmetric on a log scale."""
    mean = floats(rows["mean"])
    with np.errstate(all="ignore"):
        margin = floats(rows["se"]) * stdtrit(np.maximum(floats(rows["replicates"]) - 1, 1), 0.975)
        if (mean <= 0).any():
            return mean - margin, mean + margin
        return mean / (1 + margin / mean), mean + margin


def band(ax: Axes, x: ArrayLike, rows: pd.DataFrame, label: object = "_nolegend_", **style: Any) -> None:
    """A curve of `mean`, with its band."""
    (line,) = ax.plot(floats(x), floats(rows["mean"]), label=label, **style)
    ax.fill_between(floats(x), *interval(rows), color=line.get_color(), alpha=0.2, linewidth=0)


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


def bands(
    ax: Axes, rows: pd.DataFrame, x: str, y: str, by: str = "case", name: Callable[[Any], object] = str, **style: Any
) -> None:
    """For each group of raw rows, the mean of the column y against the column x, with its band."""
    for k, (value, group) in enumerate(rows.groupby(by, sort=False)):
        means = averaged(group, x, y)
        band(ax, means[x], means, text(name(value)), **look(k) | style)


def shades(count: int) -> list[Any]:
    """Colours for curves that have an order, such as one for each n."""
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.88, count)))
