"""What users choose about a report. None of it needs a refit."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import pandas as pd

from simulate.analysis.compare import pairings
from simulate.analysis.factors import axes_of, factors, grid_keys, is_number
from simulate.analysis.statistics import STATISTICS
from simulate.core.arguments import checks_types
from simulate.core.errors import BadValueError, InputError, require, suggest
from simulate.core.typed import checked

WIDTHS = {"one": 3.3, "two": 6.9}
SCALES = ("linear", "log", "symlog")
NEEDS_COUPLING = "without it the samples of one replicate share no point"
FONT_SIZES = {"paper": 8.5, "talk": 15.0}


@dataclass(frozen=True)
class Math:
    r"""A label that is typeset, as in `title=Math(r"t = \sqrt{n}")`. Any other label is drawn as plain text.

    In YAML, write `{math: 't = \sqrt{n}'}`.

    Parameters
    ----------
    tex : a formula in matplotlib's mathtext, or text with formulas between dollar signs.
    """

    tex: str

    def __post_init__(self) -> None:
        require(isinstance(self.tex, str) and self.tex.strip(), "tex", "a formula", self.tex)

    def __str__(self) -> str:
        return self.tex

    @property
    def mathtext(self) -> str:
        return self.tex if "$" in self.tex else f"${self.tex}$"


def as_label(label: object, name: str) -> Any:
    """`Math` for {math: …}. A formula that cannot be typeset is refused here, and not when its figure is saved."""
    if isinstance(label, Mapping):
        require(set(label) == {"math"}, name, "text, or {math: FORMULA}", dict(label))
        label = Math(label["math"])
    require(isinstance(label, Math | str | Real | None), name, "text or a Math label", label)
    if isinstance(label, Math):
        from matplotlib.mathtext import MathTextParser

        try:
            MathTextParser("path").parse(label.mathtext)
        except ValueError as error:
            raise BadValueError(f"{name}: {label.tex} cannot be typeset. {str(error).splitlines()[-1]}") from None
    return label


@checks_types
@dataclass(frozen=True)
class Figures:
    """What the figures show, and how they look.

    Parameters
    ----------
    name : a quantity, or a list of them, whose figures open the report: any that `Outcome.plot` takes.
    stat, threshold : what is shown of the replicates. It is "mean", with a 95% interval; "median", with the band from
        the 10% to the 90% quantile; "replicates", a thin line for each; "exceedance", the share that are above
        `threshold`, with Wilson's 95% interval; or "max".
    ever : for an exceedance of coupled samples, count a replicate that is above the threshold at this n or any later
        one.
    over : for the figure "best", "t" or the key of the grid whose best value is shown.
    x : "n", "t", "alpha", "schedule", a key of the grid, or a column of a measurement's table. With another axis, n is
        one more factor. By default it is n, unless the study has only one size and varies one of the others.
    y : a second such axis, which makes the figure a heat map.
    color, panel : the factor that each follows: a column such as "method", "schedule" or "distribution.d". Any
        factor that is left over takes the other's place or, if both are given, sets the style of the line. Several
        quantities stand side by side, unless color is "quantity".
    labels : text or `Math` to show for a factor's value, a grid's key, a quantity, or any other label of a figure.
    order : values, in the order in which to draw them; the rest follow.
    colors : a colour for some values, or a list of colours to use in turn.
    xscale, yscale : "linear", "log" or "symlog".
    title : text or `Math` above the figure.
    width, height : in inches. The width may also be "one" column (3.3 inches) or "two" (6.9).
    context : "paper", or "talk" for larger type, lines and markers.
    font_size : in points. By default it is 8.5 for a paper and 15 for a talk.
    slope : b, or a list of them. Each figure of an excess against n gets a reference line n^−b.
    paths : whether to draw, for a t that grows, what the same t would give with unlimited data.
    animation : "t" or "n" puts `Outcome.animate` in the report of a single case, where it can be drawn.
    """

    color: str | None = None
    panel: str | None = None
    labels: Mapping[Any, Any] = field(default_factory=dict)
    order: tuple[Any, ...] = ()
    colors: Any = field(default_factory=dict)
    width: str | float | None = None
    font_size: float | None = None
    slope: float | tuple[float, ...] | None = None
    paths: bool = False
    animation: str | None = None
    x: str | None = None
    y: str | None = None
    name: Any = None
    stat: str = "mean"
    threshold: float | None = None
    xscale: str | None = None
    yscale: str | None = None
    title: Any = None
    height: float | None = None
    context: str = "paper"
    ever: bool = False
    over: str | None = None

    def __post_init__(self) -> None:
        self._check_content()
        self._check_look()
        labels = {key: as_label(label, "labels") for key, label in self.labels.items()}
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "title", as_label(self.title, "title"))

    def _check_content(self) -> None:
        for name in ("x", "y", "color", "panel", "over"):
            require(isinstance(getattr(self, name), str | None), name, "the name of a factor", getattr(self, name))
        require(self.color is None or self.color != self.panel, "panel", "another factor than color", self.panel)
        require(self.x is None or self.x != self.y, "y", "another axis than x", self.y)
        require(all(isinstance(name, str) for name in self.names), "name", "a column or a list of them", self.name)
        _require_one_of("stat", self.stat, STATISTICS)
        is_given = is_number(self.threshold) and math.isfinite(self.threshold or 0)
        is_needed = self.stat == "exceedance" or self.threshold is not None
        require(is_given or not is_needed, "threshold", "the number that an exceedance is above", self.threshold)
        require(all(abs(slope) <= 16 for slope in self.slopes), "slope", "between -16 and 16", self.slope)
        require(self.animation in (None, "t", "n"), "animation", "t, n or null", self.animation)

    def _check_look(self) -> None:
        require(
            self.width in (None, *WIDTHS) or _is_within(self.width, 2.5, 30),
            "width",
            "one, two, or 2.5 to 30 inches",
            self.width,
        )
        require(self.height is None or _is_within(self.height, 1, 30), "height", "from 1 to 30 inches", self.height)
        require(
            self.font_size is None or _is_within(self.font_size, 4, 36), "font_size", "from 4 to 36", self.font_size
        )
        _require_one_of("context", self.context, FONT_SIZES)
        for name in ("xscale", "yscale"):
            _require_one_of(name, getattr(self, name) or "linear", SCALES)
        require(isinstance(self.labels, Mapping), "labels", "a mapping from values to text", self.labels)
        require(isinstance(self.order, list | tuple), "order", "a list of values", self.order)
        require(isinstance(self.colors, Mapping | list | tuple), "colors", "a mapping or a list", self.colors)
        for color in self.colors.values() if isinstance(self.colors, Mapping) else self.colors:
            from matplotlib.colors import is_color_like

            require(is_color_like(color), "colors", "colours such as 'black' or '#0072b2'", color)

    @property
    def names(self) -> list[str]:
        """The figures that are asked for. `over` asks for "best"."""
        names = list(self.name) if isinstance(self.name, list | tuple) else [self.name] * (self.name is not None)
        return names + ["best"] * bool(self.over and "best" not in names)

    @property
    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        usual = vars(Figures())
        return {name: value for name, value in vars(self).items() if value != usual[name] and value not in ([], ())}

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
        """Before anything is run. The columns of a quantity that is named are known only afterwards."""
        if self.ever and not curves["is_coupled"].all():
            raise InputError(f"figures.ever needs coupled=True, since {NEEDS_COUPLING}")
        if self.over not in (None, "t", *grid_keys(curves)):
            advice = suggest(self.over or "", ["t", *grid_keys(curves)])
            raise InputError(f"figures.over: the study does not vary {self.over}. {advice}")
        if self.name:
            return
        of_curves = [
            name for name in (*factors(curves), "n", "quantity") if name not in ("title", self.x or "n", self.y)
        ]
        for option, known in {
            "x": axes_of(curves),
            "y": axes_of(curves),
            "color": of_curves,
            "panel": of_curves,
        }.items():
            if (name := getattr(self, option)) not in (None, *known):
                raise InputError(f"figures.{option}: there is no factor {name}. {suggest(name, known)}")


def _is_within(value: Any, low: float, high: float) -> bool:
    return is_number(value) and low <= value <= high


def _require_one_of(name: str, value: object, choices: Collection[str]) -> None:
    if value not in list(choices):
        raise BadValueError(f"{name} cannot be {value}. {suggest(str(value), choices)}")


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
        figures = {name: _plain(value) for name, value in self.figures.chosen.items()}
        return {"baseline": dict(self.baseline), "target": list(self.targets), "figures": figures}

    @classmethod
    def read(cls, written: Mapping[str, Any]) -> "Questions":
        return cls.of(written.get("baseline"), written.get("target"), written.get("figures"))

    def check(self, curves: pd.DataFrame) -> None:
        pairings(curves, self.baseline)
        self.figures.check(curves)


def _plain(option: object) -> object:
    if isinstance(option, Mapping):
        return {spelling(key): _plain(value) for key, value in option.items()}
    return {"math": option.tex} if isinstance(option, Math) else option


def changed(figures: Figures, options: Mapping[str, Any]) -> Figures:
    for name in set(options) - set(vars(figures)):
        raise InputError(f"figures.{name} is not a key. {suggest(name, vars(figures))}")
    return replace(figures, **options)
