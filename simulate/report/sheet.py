"""The sheet that a figure is drawn on, and the options that hold for every figure: its size, type, title and legend.

Draw inside `theme`, take axes from `panels`, and call `finish` at the end.
"""

import io
import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist, setp
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.backends.registry import BackendFilter, backend_registry
from matplotlib.collections import Collection, PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal
from matplotlib.text import Text

from simulate.core.errors import InputError
from simulate.report import fonts, style
from simulate.report.options import FONT_SIZES, WIDTHS, Figures

TALK = 1.8
"""How much thicker lines and markers are on a slide."""
_SAVING: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "pdf.use14corefonts": False, "ps.useafm": False}
_SAVING |= {"savefig.bbox": "standard"}


class _Canvas(FigureCanvasAgg):
    """Its renderers share one parser of formulas, which remembers them. Parsing is much of a figure's time."""

    _parser = RendererAgg(1, 1, 72).mathtext_parser  # type: ignore[no-untyped-call]

    def get_renderer(self) -> Any:
        renderer: Any = super().get_renderer()  # type: ignore[no-untyped-call]
        renderer.mathtext_parser = self._parser
        return renderer


class PaperFigure(Figure):
    """A figure that is saved with its fonts embedded, and that pyplot knows of only once it is to be shown."""

    turn = 0
    """Which call of `panels` in its theme made it."""
    is_finished = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        _Canvas(self)

    def savefig(self, fname: Any, **options: Any) -> None:
        """`PdfPages` embeds its fonts when it is closed, under the caller's settings. If those would give Type 3
        fonts, which journals refuse, the text is drawn as outlines."""
        with ExitStack() as stack:
            if isinstance(fname, PdfPages) and (
                mpl.rcParams["pdf.fonttype"] != 42 or mpl.rcParams["pdf.use14corefonts"]
            ):
                setp(cast(Any, self.findobj(Text)), path_effects=[Normal()])
                stack.callback(lambda: setp(cast(Any, self.findobj(Text)), path_effects=[]))
            stack.enter_context(mpl.rc_context(_SAVING))
            super().savefig(fname, **options)

    def show(self, warn: bool = True) -> None:
        """Show it as `pyplot.show` would."""
        from matplotlib import pyplot

        self.hand_to_pyplot()
        pyplot.show()

    def hand_to_pyplot(self) -> None:
        from matplotlib import pyplot

        if self.canvas.manager is None:
            pyplot.figure(FigureClass=lambda **_: self)  # type: ignore[arg-type]

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()

    def _ipython_display_(self) -> None:
        """Once, and not again when the cell ends."""
        from matplotlib import pyplot

        sys.modules["IPython.display"].display({"image/png": self._repr_png_(), "text/plain": repr(self)}, raw=True)
        pyplot.close(self)


def offer_to_show(figure: Figure) -> Figure:
    """Where a screen or a notebook is in use, `pyplot.show` and the end of a cell show it, as they do any other."""
    may_show = isinstance(figure, PaperFigure) and {"matplotlib.pyplot", "ipykernel"} & set(sys.modules)
    only_files = backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)  # type: ignore[no-untyped-call]
    if may_show and mpl.get_backend().lower() not in only_files:
        cast(PaperFigure, figure).hand_to_pyplot()
    return figure


def settle_layout(figure: Figure) -> None:
    """Lay it out once and for all. A figure that has an engine, even `none`, is drawn twice for each file."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)


@dataclass
class _Theme:
    """The call of `panels` whose number is `turn` draws `into` a user's axes, which held the artists `before`."""

    figures: Figures = field(default_factory=Figures)
    into: Sequence[Axes] = ()
    turn: int = 1
    before: Sequence[Artist] = ()
    calls: int = 0


_THEME: ContextVar[_Theme | None] = ContextVar("theme", default=None)


def _keeps_own_type(current: _Theme) -> bool:
    """A user's axes keep the size of their type, unless an option sets it."""
    return bool(current.into) and not {"font_size", "context"} & set(current.figures.chosen)


@contextmanager
def theme(
    figures: Figures | None = None, words: str = "", dpi: float | None = None, into: Sequence[Axes] = (), turn: int = 1
) -> Iterator[None]:
    """Draw inside this, which leaves a caller's own matplotlib settings alone. `words` are the labels to come."""
    current = _Theme(figures or Figures(), into, turn, [artist for ax in into for artist in ax.get_children()])
    figures = current.figures
    used = {to_hex(line.get_color()) for ax in into for line in ax.lines}
    palette = [color for color in style.PALETTE if color not in used] or style.PALETTE
    if figures.colors and not isinstance(figures.colors, Mapping):
        palette = list(figures.colors)
    own: Any = {
        "axes.prop_cycle": mpl.rcsetup.cycler(color=palette),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.linewidth": 0.7,
        "axes.titlepad": 6,
        "figure.constrained_layout.h_pad": 0.07,
        "figure.dpi": dpi or mpl.rcParams["figure.dpi"],
        "font.family": fonts.covering(words),
        "legend.columnspacing": 1.3,
        "legend.frameon": False,
        "lines.linewidth": 1.1,
        "lines.markersize": 3,
        "text.parse_math": True,
        "text.usetex": False,
    }
    if not _keeps_own_type(current):
        size = figures.font_size or FONT_SIZES[figures.context]
        own |= dict.fromkeys(
            ["font.size", "axes.titlesize", "axes.labelsize", "xtick.labelsize", "ytick.labelsize"], size
        )
        own |= {"legend.fontsize": 0.95 * size, "figure.titlesize": 1.15 * size}
    token = _THEME.set(current)
    try:
        with mpl.rc_context(own | _SAVING):
            yield
    finally:
        _THEME.reset(token)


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
    count: int, columns: int = 3, shape: float = 0.8, *, lines: int = 0, **share: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels, each `shape` times as high as it is wide, and as wide as it will be printed.

    Panels that list some `lines` of text are as high as those need.
    """
    current = _THEME.get() or _Theme()
    current.calls += 1
    if current.into and current.calls == current.turn:
        if len(current.into) != count:
            raise InputError(
                f"ax: this figure has {count} panels, so it needs as many Axes, and not {len(current.into)}"
            )
        return current.into[0].figure.figure, list(current.into)
    usual = WIDTHS["two"] if lines or count != 1 else 4.8
    width = current.figures.inches or usual * (1.6 if current.figures.context == "talk" else 1)
    rows, columns = _grid_of(count, columns, width)
    size = mpl.rcParams["font.size"]
    height = max(width / columns * {1: 0.68, 2: shape * 0.88}.get(columns, shape), 0.19 * size)
    if lines:
        height = size * (0.09 + 0.03 * lines)
    # This is the constrained layout, with a second pass that keeps the titles of fixed-aspect panels on the page.
    figure = PaperFigure((width, rows * height + 0.035 * size), layout="compressed")
    figure.turn = current.calls
    axes = list(figure.subplots(rows, columns, squeeze=False, **share).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def starts_row(ax: Axes) -> bool:
    """Whether a panel needs a label that those of its row share. A user's axes all do."""
    place: Any = ax.get_subplotspec()
    return ax in (_THEME.get() or _Theme()).into or bool(place.is_first_col())


def axes_of(ax: Any) -> list[Axes]:
    """From the argument `ax`: one Axes, or a list or an array of them."""
    axes = [] if ax is None else list(np.ravel(np.array(ax, object)))
    if not all(isinstance(each, Axes) for each in axes):
        raise InputError(f"ax must be matplotlib Axes, one for each panel, not {ax!r:.80}")
    return axes


def finish(figure: Figure) -> Figure:
    """Give a figure its legend, and whatever of the theme's options can be applied only at the end."""
    current = _THEME.get() or _Theme()
    options, axes = current.figures, current.into or figure.axes
    if isinstance(figure, PaperFigure) and not current.into:
        if figure.is_finished:
            return figure
        figure.is_finished = True
    if options.context == "talk":
        _thicken([artist for ax in axes for artist in ax.get_children() if artist not in current.before])
    if options.title is not None and len(axes) == 1:
        style.title(axes[0], options.title)
    elif options.title is not None:
        figure.suptitle(style.text(options.title, figure.get_figwidth() / 1.2))
    for ax in () if _keeps_own_type(current) else axes:
        ax.tick_params(labelsize=mpl.rcParams["font.size"], labelfontfamily=mpl.rcParams["font.family"])
        for text in (ax.title, ax.xaxis.label, ax.yaxis.label, ax.xaxis.offsetText, ax.yaxis.offsetText):
            text.set_fontsize(mpl.rcParams["font.size"])
    if current.into:
        keys = {(label, str(getattr(artist, "get_color", str)())): artist for label, artist in _keys(axes)}
        if keys:
            _named(axes[0].legend(keys.values(), [""] * len(keys)), [label for label, _ in keys])
    else:
        _legend_below(figure)
        figure.set_figheight(options.height or figure.get_figheight())
    return figure


def _thicken(artists: Sequence[Artist]) -> None:
    for artist in artists:
        if isinstance(artist, Line2D):
            artist.set(linewidth=TALK * artist.get_linewidth(), markersize=TALK * artist.get_markersize())
        elif isinstance(artist, Collection):
            artist.set_linewidth([TALK * width for width in artist.get_linewidth()])  # type: ignore[union-attr]
        if isinstance(artist, PathCollection):
            artist.set_sizes(TALK**2 * artist.get_sizes())


def _keys(axes: Sequence[Axes]) -> Iterator[tuple[str, Any]]:
    """Each artist that has a label, with that label."""
    for ax in axes:
        for artist in (*ax.lines, *ax.collections, *ax.patches):
            if (label := str(artist.get_label() or "")) and not re.fullmatch(r"_child\d+|_nolegend_", label):
                yield label, artist


def _named(legend: Any, labels: Sequence[str]) -> Any:
    """Before 3.10, matplotlib drops a label that starts with _."""
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return legend


def _legend_below(figure: Figure) -> None:
    """One legend for all panels, where it covers no data. The keys of curves come before those of guides."""
    found: dict[str, Any] = {}
    for label, artist in _keys(figure.axes):
        found.setdefault(label, artist)
    labels = sorted(found, key=lambda label: found[label].get_gid() == style.GUIDE)
    for columns in sorted({math.ceil(len(found) / rows) for rows in range(1, len(found) + 1)}, reverse=True):
        across = [label for k in range(columns) for label in labels[k::columns]]  # matplotlib fills columns first
        handles = [found[label] for label in across]
        drawn = _named(figure.legend(handles, [""] * len(across), loc="outside lower center", ncols=columns), across)
        box = drawn.get_window_extent()
        if columns == 1 or box.width <= 0.96 * figure.bbox.width:
            figure.set_figheight(figure.get_figheight() + box.height / figure.dpi - 0.025 * mpl.rcParams["font.size"])
            break
        drawn.remove()
