"""Where a figure's values stand on its axes: the scale of each, its range and its ticks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from simulate.analysis.factors import is_number
from simulate.core.arrays import Bools, Floats, floats
from simulate.core.columns import PARTS
from simulate.core.errors import InputError
from simulate.report import style
from simulate.report.names import Name, display, key_name
from simulate.report.options import Figures, Math
from simulate.report.quantities import Quantity
from simulate.report.style import Look

CEILING = 30.0
"""A φ-risk above this is off the scale, so that one exploding curve cannot flatten the others."""
SMALLEST = 1e-15
"""A value under this is zero but for rounding."""
_LABELS = {"n": Math("n"), "t": Math("t"), "round": Math("round $t$"), "alpha": Math(r"\alpha")}


@dataclass(frozen=True, eq=False)
class Axis:
    """That of n, t or a parameter. `words` are the ticks of one whose values are not all numbers."""

    key: str
    label: Name
    places: Floats
    """Where each row stands. It is NaN for one that the axis means nothing to."""
    words: list[Name]
    scale: str

    @classmethod
    def of(cls, rows: pd.DataFrame, key: str, figures: Figures, scale: str | None = None) -> "Axis":
        label = key_name(key, figures, map(str, rows))
        if key in _LABELS and key not in figures.labels:
            label = Name.of(_LABELS[key])
        values = rows[key].dropna().unique()
        if all(map(is_number, values)) and np.isfinite(floats(values)).all():
            places = floats(rows[key].astype(float))
            if key == "t":  # a rule may choose no round at all
                places = np.maximum(places, 1)
            if scale == "log" and (places <= 0).any():
                raise InputError(f"xscale: a log scale cannot show {key} = {np.nanmin(places):g}. Use symlog")
            return cls(key, label, places, [], scale or _usual_scale(key, np.unique(places[~np.isnan(places)])))
        if scale:
            raise InputError(f"xscale: the values of {key} are not numbers")
        numbers, words = pd.factorize(rows[key])
        is_ours = key == "schedule" or (key in PARTS and not rows["as_given"].str.contains(key).any())
        shown = [display(word, figures, as_given=not is_ours) for word in words]
        return cls(key, label, np.where(numbers < 0, np.nan, numbers), shown, "linear")

    @property
    def is_whole(self) -> bool:
        return bool((np.nan_to_num(self.places) % 1 == 0).all())

    def spread(self, places: "pd.Series[float]") -> Floats:
        """Many places over the range of these, for a formula. Whole numbers stay whole."""
        if self.words:
            raise InputError(f"formulas: the values of {self.key} are not numbers")
        own = floats(places.dropna() if places.notna().any() else self.places[~np.isnan(self.places)])
        x = np.union1d((np.geomspace if self.scale == "log" else np.linspace)(own.min(), own.max(), 200), own)
        return np.unique(x.round().astype(np.int64)) if self.is_whole else x

    def mark(self, ax: Axes) -> None:
        """Set the ticks of a linear scale."""
        if self.words:
            turned: Look = {"rotation": 30, "ha": "right"} if len("".join(map(str, self.words))) > 24 else {}
            ax.set_xticks(range(len(self.words)), [style.text(word, 1.5) for word in self.words], **turned)
            ax.set_xlim(-0.4, len(self.words) - 0.6)
        elif self.scale == "linear":
            ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=self.is_whole))


def _usual_scale(key: str, values: Floats) -> str:
    """That on which the sorted values are spread more evenly. For n it is always logarithmic."""
    if key == "n":
        return "log"
    if len(values) < 3 or values[0] <= 0 or values[-1] < 8 * values[0]:
        return "log" if len(values) == 2 and 0 < 30 * values[0] < values[1] else "linear"
    gaps, log_gaps = np.diff(values), np.diff(np.log(values))
    return "log" if log_gaps.max() / log_gaps.sum() < gaps.max() / gaps.sum() else "linear"


def value_scale(quantity: Quantity, stat: str, values: "pd.Series[float]") -> str:
    """The usual one: logarithmic for an excess, and for anything positive that spans a factor of 30."""
    if stat == "exceedance" or quantity.level == 0 or quantity.name in ("risk", "train_error"):
        return "linear"
    if quantity.curves is not None and values.min() > 0:  # whose slope is on log scales
        return "log"
    is_excess = quantity.excess and not quantity.best
    return "log" if is_excess or 0 < 30 * values.min() < values.max() else "linear"


class Range:
    """The values that a panel has room for.

    `heights` starts with its bands, and takes whatever else must be in sight.
    """

    def __init__(self, rows: pd.DataFrame, scale: str, quantity: Quantity) -> None:
        self.scale = scale
        self.floor = SMALLEST if scale == "log" else -np.inf
        is_cut = "phi_risk" in quantity.name and (rows["value"] <= CEILING).any()
        self.ceiling = CEILING if is_cut else 1e100
        shown = rows.loc[self.shows(rows["value"]), ["value", "low", "high"]]
        self.heights: list[float] = np.minimum(floats(shown), self.ceiling).ravel().tolist()

    def shows(self, values: Any) -> Bools:
        return (floats(values) > self.floor) & (floats(values) <= self.ceiling)

    def apply(self, ax: Axes) -> None:
        heights = floats(self.heights)
        heights = heights[self.shows(heights)]
        ax.set_yscale(self.scale)
        if self.scale == "symlog":
            _symmetric_log(ax, heights)
        if self.scale == "log":
            low, high = (heights.min(), heights.max()) if len(heights) else (1e-3, 1.0)
            room = min(1.35, (high / low) ** 0.1 + 0.02)
            ax.set_ylim(low / room, high * room)
        elif self.scale == "linear" and len(heights) and np.ptp(heights) > 0:
            ax.set_ylim(heights.min() - 0.05 * np.ptp(heights), heights.max() + 0.05 * np.ptp(heights))


def _symmetric_log(ax: Axes, heights: Floats) -> None:
    """Linear only where the smallest tenth of the values lie, with a tick at zero and at some powers of ten."""
    sizes = np.abs(heights[heights != 0])
    if not len(sizes):
        return
    top = int(np.ceil(np.log10(sizes.max())))
    bottom = int(np.clip(np.floor(np.log10(np.quantile(sizes, 0.1))), top - 6, top - 1))
    ax.set_yscale("symlog", linthresh=10.0**bottom, linscale=1.5)
    ax.set_ylim(min(1.3 * heights.min(), -0.3 * 10.0**bottom), max(1.3 * heights.max(), 0.3 * 10.0**bottom))
    powers = 10.0 ** np.arange(bottom, top + 1, 1 + (top - bottom) // 3)
    labels = [style.power_of_ten(power) for power in powers]
    ax.yaxis.set_major_locator(FixedLocator([*-powers, 0, *powers]))
    ax.yaxis.set_major_formatter(FixedFormatter([*(f"−{label}" for label in labels), "0", *labels]))
    ax.yaxis.set_minor_locator(NullLocator())
