"""What users choose about a report. None of it needs a refit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from simulate.analysis.compare import pairings
from simulate.analysis.factors import factors, grid_keys
from simulate.core.errors import InputError, require, suggest
from simulate.core.typed import checked

WIDTHS = {"one": 3.3, "two": 6.9}


@dataclass(frozen=True)
class Figures:
    """How the figures look.

    Parameters
    ----------
    color, panel : the factor that each follows: a column such as "method", "schedule" or "distribution.d". Any
        factor that is left over takes the other's place or, if both are given, sets the style of the line.
    labels : text to show for a factor's value, or for the name of a grid's key.
    order : values, in the order in which to draw them; the rest follow.
    colors : a colour for some values, or a list of colours to use in turn.
    width : "one" column (3.3 inches), "two" (6.9), or a number of inches.
    font_size : in points.
    slope : b, or a list of them. Each figure of an excess against n gets a reference line n^−b.
    paths : whether to draw, for a t that grows, what the same t would give with unlimited data.
    animation : "t" or "n" puts `Outcome.animate` in the report of a single case, where it can be drawn.
    x : "n", "t" or a key of the grid, to draw the excess risks against; n is then one more factor. By default it is n,
        unless there are too few sizes for a verdict and the study varies one of the others.
    """

    color: str | None = None
    panel: str | None = None
    labels: Mapping[Any, Any] = field(default_factory=dict)
    order: tuple[Any, ...] = ()
    colors: Any = field(default_factory=dict)
    width: str | float | None = None
    font_size: float = 8.5
    slope: float | tuple[float, ...] | None = None
    paths: bool = False
    animation: str | None = None
    x: str | None = None

    def __post_init__(self) -> None:
        is_inches = isinstance(self.width, int | float) and 2.5 <= self.width <= 30
        require(is_inches or self.width in (None, *WIDTHS), "width", "one, two, or 2.5 to 30 inches", self.width)
        require(
            isinstance(self.font_size, int | float) and 4 <= self.font_size <= 24,
            "font_size",
            "from 4 to 24",
            self.font_size,
        )
        require(self.color is None or self.color != self.panel, "panel", "another factor than color", self.panel)
        require(all(abs(slope) <= 16 for slope in self.slopes), "slope", "between -16 and 16", self.slope)
        require(self.animation in (None, "t", "n"), "animation", "t, n or null", self.animation)
        require(isinstance(self.labels, Mapping), "labels", "a mapping from values to text", self.labels)
        require(isinstance(self.order, list | tuple), "order", "a list of values", self.order)
        require(isinstance(self.colors, Mapping | list | tuple), "colors", "a mapping or a list", self.colors)
        for color in self.colors.values() if isinstance(self.colors, Mapping) else self.colors:
            from matplotlib.colors import is_color_like

            require(is_color_like(color), "colors", "colours such as 'black' or '#0072b2'", color)

    @property
    def slopes(self) -> tuple[float, ...]:
        slopes = self.slope if isinstance(self.slope, list | tuple | None) else [self.slope]
        return tuple(checked(slope, float, "figures.slope") for slope in slopes or ())

    @property
    def inches(self) -> float | None:
        if isinstance(self.width, str):
            return WIDTHS[self.width]
        return self.width

    def check(self, curves: pd.DataFrame) -> None:
        known = [name for name in factors(curves) if name != "title"]
        axes = ["n", "t", *grid_keys(curves)]
        if self.x not in (None, *axes):
            raise InputError(f"figures.x: the study does not vary {self.x}. {suggest(str(self.x), axes)}")
        known = [name for name in (*known, "n") if name != (self.x or "n")]
        for key in ("color", "panel"):
            if getattr(self, key) not in (None, *known):
                raise InputError(
                    f"figures.{key}: there is no factor {getattr(self, key)}. {suggest(str(getattr(self, key)), known)}"
                )


def spelling(value: object) -> str:
    """A factor's value as users type it."""
    return f"{value:.14g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Questions:
    """What a report compares, and how it draws."""

    baseline: Mapping[str, Any] = field(default_factory=dict)
    targets: Sequence[float] = ()
    figures: Figures = field(default_factory=Figures)

    @classmethod
    def of(cls, baseline: Any, target: Any, figures: Any) -> "Questions":
        require(
            isinstance(baseline, Mapping | None),
            "baseline",
            'a column with a value, such as {"method": "adaboost"}',
            baseline,
        )
        require(isinstance(figures, Figures | Mapping | None), "figures", "a Figures object or a mapping", figures)
        targets = checked(target, tuple[float, ...] | None, "target") or ((0.01,) if baseline else ())
        require(all(0 < value < 1 for value in targets), "target", "excess risks between 0 and 1", target)
        return cls(
            dict(baseline or {}),
            targets,
            figures if isinstance(figures, Figures) else changed(Figures(), figures or {}),
        )

    def written(self) -> dict[str, Any]:
        """As plain data, with each of a factor's values spelt as users type it."""
        defaults = vars(Figures())
        figures = {name: value for name, value in vars(self.figures).items() if repr(value) != repr(defaults[name])}
        for name in figures.keys() & {"labels", "colors"}:
            if isinstance(figures[name], Mapping):
                figures[name] = {spelling(key): value for key, value in figures[name].items()}
        return {"baseline": dict(self.baseline), "target": list(self.targets), "figures": figures}

    @classmethod
    def read(cls, written: Mapping[str, Any]) -> "Questions":
        return cls.of(written.get("baseline"), written.get("target"), written.get("figures"))

    def check(self, curves: pd.DataFrame) -> None:
        pairings(curves, self.baseline)
        self.figures.check(curves)


def changed(figures: Figures, options: Mapping[str, Any]) -> Figures:
    for name in set(options) - set(vars(figures)):
        raise InputError(f"figures.{name} is not a key. {suggest(name, vars(figures))}")
    return replace(figures, **options)
