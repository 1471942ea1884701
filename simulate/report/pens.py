"""What all figures of a study's curves share: each curve's look, each metric's axis, and the range of a log scale."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simulate.report import style
from simulate.report.evidence import Evidence
from simulate.report.layout import Name
from simulate.report.options import spelling
from simulate.report.style import Look

CEILING = 30.0
"""A φ-risk above this is off the scale, so that one exploding curve cannot flatten the others."""
SMALLEST = 1e-15
"""A mean under this is zero but for rounding."""
MEANS = f"The mean over replicates. {style.BANDS}"
OWN_LOSSES = "Each φ-risk is in its own loss, so their heights are not comparable."


OFF_SCALE = "Triangles on the frame mark values off the scale, zeros among them."


_AXES = {
    "excess_risk": ("Excess risk", style.EXCESS),
    "excess_phi_risk": ("Excess φ-risk", style.EXCESS_PHI),
    "excess_clipped_phi_risk": ("Excess φ-risk of the clipped score", r"$R_\varphi(\pi_\lambda f) - R_\varphi^*$"),
    "excess_brier": ("Excess Brier score", r"$\mathrm{E}(\hat p - \eta)^2$"),
    "excess_auc": ("Excess AUC", r"$\mathrm{AUC}^* - \mathrm{AUC}(f)$"),
    "excess_balanced_error": ("Excess balanced error", "excess balanced error"),
    "excess_cost_risk": ("Excess cost", r"$R_c(f) - R_c^*$"),
}


def axis_of(evidence: Evidence, metric: str) -> tuple[str, str]:
    """A metric's title, and its label for an axis."""
    own = next((case.metrics[metric].label for case in evidence.facts.values() if metric in case.metrics), "")
    name = metric.removeprefix("excess_")
    return _AXES.get(metric, (f"Excess {name}", own or style.text(f"excess {name}")))


def heading_of(panel: Name, title: str) -> str:
    """For a panel that shows one of several metrics."""
    return f"{panel}: {title.lower()}" if str(panel) else title


class Pens:
    """Each curve's colour, marker and line, and the one legend entry for each."""

    def __init__(self, evidence: Evidence, drawn: pd.DataFrame | None = None) -> None:
        if drawn is None:
            drawn = evidence._layout[evidence._layout["drawn"]]
        self.colors = _looks(drawn, evidence.figures.colors)
        self.lines = dict(zip(drawn["line"].unique(), style.LINES, strict=False))

    def curves(self, ax: Axes, rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Look]]:
        """Each curve's rows and look."""
        for (color, line), curve in rows.groupby(["color", "line"], sort=False):
            assert isinstance(color, Name) and isinstance(line, Name)
            ax.plot([], [], label=style.text(color), **self.colors[color])
            yield curve, self.colors[color] | {"linestyle": self.lines[line]}
        if len(self.lines) > 1:
            for line in rows["line"].unique():
                ax.plot([], [], label=style.text(line), color=style.INK, linestyle=self.lines[line])


def _looks(drawn: pd.DataFrame, chosen: Any) -> dict[Name, Look]:
    """The user's `chosen` colours outrank the shades of a number, and those outrank the palette."""
    names = drawn.drop_duplicates("color")
    numbers = sorted(drawn.get("shade", pd.Series()).dropna().drop_duplicates())
    by_value = dict(zip(map(spelling, numbers), style.shades(len(numbers)), strict=True))
    if isinstance(chosen, Mapping):
        by_value |= {spelling(value): color for value, color in chosen.items()}
    looks = {}
    for k, (name, value) in enumerate(zip(names["color"], names["color_value"], strict=True)):
        looks[name] = style.look(k)
        if chosen and not isinstance(chosen, Mapping):
            looks[name]["color"] = chosen[k % len(chosen)]
        elif value in by_value:
            looks[name]["color"] = by_value[value]
    return looks


class LogScale:
    """The range of a panel of means. `heights` starts with their bands, and takes whatever else must be in sight."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.ceiling = CEILING if (rows["mean"] <= CEILING).any() else 1e100
        self.is_shown = (rows["mean"] > SMALLEST) & (rows["mean"] <= self.ceiling)
        shown = rows[self.is_shown]
        self.heights = [*shown["mean"], *np.fmin(style.interval(shown), self.ceiling).ravel()]

    def ends(self, room_below: float = 1.3) -> tuple[float, float]:
        heights = [height for height in self.heights if height > 0] or [1e-3, 1.0]
        return min(heights) / room_below, max(heights) * 1.3
