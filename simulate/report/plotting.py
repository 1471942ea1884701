"""A figure by its name, under some options: what `Outcome.plot` and the page both draw with.

A `Chart` goes through the engine: `quantities` selects its rows, `tidy` computes its table, and `drawing` draws that. A
`Plot` has been drawn by its own code, as the lecture figures are, and is restyled afterwards. Either way, each option
that has no effect is noted with the reason.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from simulate.core.errors import InputError, require
from simulate.core.words import listed
from simulate.report import sheet, style
from simulate.report.content import Chart, Extras, Plot
from simulate.report.drawing import draw
from simulate.report.evidence import Evidence
from simulate.report.figures import standard_sources
from simulate.report.options import Questions, as_label, changed, spelling
from simulate.report.quantities import known_names, naming, select
from simulate.report.tidy import Tidy, tidied

_OF_CHARTS = ["x", "y", "color", "panel", "order", "stat", "threshold", "ever", "over", "slope", "paths", "formulas"]
_OF_SHEETS = ["width", "height", "context", "title", "ax"]


def prepared(evidence: Evidence, chart: Chart, given: Mapping[str, Any] | None = None) -> tuple[Evidence, Tidy]:
    """The options `given` for this one figure outrank the chart's, and those outrank the study's."""
    layers = [vars(evidence.figures), chart.options, given or {}]
    options = {name: value for layer in layers for name, value in layer.items()}
    options["labels"] = {
        key: label for layer in (layers[1], layers[0], layers[2]) for key, label in layer.get("labels", {}).items()
    }
    for first, second in (("color", "panel"), ("x", "y")):  # the later of two that clash stands
        if options[first] == options[second]:
            last = max((first, second), key=lambda name: [name in layer for layer in reversed(layers)])
            options[first if last == second else second] = None
    evidence = evidence._with(
        figures=changed(evidence.figures, options), formulas={**chart.formulas, **evidence.formulas}
    )
    tidy = tidied(evidence, chart)
    if "formulas" in tidy.ignored:
        evidence = evidence._with(formulas={})
    return evidence, tidy


def rendered(evidence: Evidence, item: Chart | Plot) -> tuple[Plot | None, dict[str, str]]:
    """A figure for the page, if there is anything to draw; and the study's options that had no effect on it."""
    if isinstance(item, Plot):
        ignored = _restyle(evidence, item.figure)
        return item, ignored
    own, tidy = prepared(evidence, item)
    overruled = [
        name for name, value in item.options.items() if name != "labels" and value != getattr(evidence.figures, name)
    ]
    ignored = tidy.ignored | dict.fromkeys(overruled, "the figure sets it itself")
    if not tidy.rows["drawn"].any():
        return None, ignored
    figure, caption = _drawn(own, tidy)
    return Plot(item.name, item.title, figure, f"{item.caption} {caption}".strip(), item.folded), ignored


def draw_panel(ax: Axes, evidence: Evidence, chart: Chart) -> None:
    """A chart of one panel, as part of a `Plot`, whose legend then has its keys."""
    own, tidy = prepared(evidence, chart)
    with sheet.theme(tidy.figures, evidence.words, into=[ax]):
        draw(own, tidy)


def _drawn(evidence: Evidence, tidy: Tidy, into: Sequence[Axes] = ()) -> tuple[Figure, str]:
    with sheet.theme(tidy.figures, evidence.words, into=into):
        figure, caption = draw(evidence, tidy)
        return sheet.finish(figure), caption


def _restyle(evidence: Evidence, figure: Figure, into: Sequence[Axes] = ()) -> dict[str, str]:
    """Apply the options to a figure that its own code has drawn, and return those that cannot apply, with why."""
    options, axes = evidence.figures, into or figure.axes
    ignored = dict.fromkeys(_OF_CHARTS, "it is not a figure of a quantity against an axis")
    of_curves = set(map(spelling, evidence.curves.to_numpy().ravel()))  # which its code has looked up already
    if not _relabel(axes, options.labels) and of_curves.isdisjoint(map(spelling, options.labels)):
        ignored["labels"] = "it has none of those labels"
    used = {to_hex(color) for ax in axes for color in _colors(ax)}
    wanted = options.colors.values() if isinstance(options.colors, Mapping) else options.colors
    if used.isdisjoint(map(to_hex, wanted)):
        ignored["colors"] = (
            "its colours follow no factor. Try a list of colours"
            if isinstance(options.colors, Mapping)
            else "its colours have fixed meanings"
        )
    for name in ("x", "y"):
        if scale := getattr(options, f"{name}scale"):
            if scale == "log" and any(getattr(ax.dataLim, f"{name}min") < 0 or ax.images for ax in axes):
                ignored[f"{name}scale"] = "it shows values below zero, or a picture"
                continue
            for ax in axes:
                ax.set(**{f"{name}scale": scale})
    if into or isinstance(figure, sheet.PaperFigure):
        sheet.finish(figure)
    else:
        ignored |= dict.fromkeys(_OF_SHEETS, "the findings made the figure themselves")
    return ignored


def _relabel(axes: Sequence[Axes], labels: Mapping[Any, Any]) -> bool:
    """Replace each title, label or key that is named, and say whether there was one."""
    new = {spelt: style.text(label) for key, label in labels.items() for spelt in (str(key), f"${key}$")}
    texts = [text for ax in axes for text in (ax.title, ax.xaxis.label, ax.yaxis.label) if text.get_text() in new]
    keys = [key for ax in axes for key in (*ax.lines, *ax.collections, *ax.patches) if key.get_label() in new]
    for text in texts:
        text.set_text(new[text.get_text()])
    for key in keys:
        key.set_label(new[str(key.get_label())])
    return bool(texts or keys)


def _colors(ax: Axes) -> Iterator[Any]:
    yield from (line.get_color() for line in ax.lines)
    for collection in ax.collections:
        yield from collection.get_facecolor()[:100]


def _asked(evidence: Evidence, formulas: Any, options: dict[str, Any]) -> tuple[Evidence, list[str]]:
    """The evidence under the arguments of `plot`, and the names of the options that must have an effect."""
    is_valid = formulas is None or (isinstance(formulas, Mapping) and all(map(callable, formulas.values())))
    require(is_valid, "formulas", "a mapping from labels to functions of the axis", formulas)
    if (baseline := options.pop("baseline", None)) is not None:
        questions = replace(Questions.of(baseline, None, None), figures=evidence.figures)
        evidence = evidence._with(comparisons=pd.DataFrame()).asked(questions)
    require("animation" not in options, "animation", "left out here: call animate", options.get("animation"))
    figures = changed(evidence.figures, options)
    given = [name for name in options if name in figures.chosen] + ["formulas"] * bool(formulas)
    own = {as_label(label, "formulas"): formula for label, formula in (formulas or {}).items()}
    return evidence._with(figures=figures, formulas=own), given


def _find(evidence: Evidence, extras: Extras, name: Any) -> Chart | Plot:
    """One of the study's own figures, or else a standard one, or else that of a quantity. Call it inside a theme."""
    if isinstance(name, list | tuple):
        return Chart("", "", name)
    require(isinstance(name, str), "name", "that of a figure or a column", name)
    names = []
    sources: list[Callable[[], Iterable[Any]]] = [lambda: extras.function()(evidence)]
    sources += [source for own, source in standard_sources(evidence) if own == name]
    for item in (item for source in sources for item in source() if isinstance(item, Chart | Plot)):
        if item.name == name:
            return item
        names.append(item.name)
    for exhibit in extras.kept.exhibits if extras.kept else ():
        if exhibit.name == name and name not in known_names(evidence):
            raise InputError(f"plot: only the live study can draw {name}. It is kept as {exhibit.files[-1]}")
    if name in dict(standard_sources(evidence)) and name not in known_names(evidence):
        raise InputError(f"plot: these results have nothing to draw in {name}")
    select(evidence, name, others=[*names, *filter(None, dict(standard_sources(evidence)))])
    return Chart(name, naming(evidence, name)[0], name)


def _refuse(name: object, given: Iterable[str], ignored: Mapping[str, str]) -> None:
    for option in (option for option in given if option in ignored):
        raise InputError(f"plot: {option} has no effect on {name}, since {ignored[option]}")


def plot(evidence: Evidence, extras: Extras, name: Any, ax: Any, formulas: Any, options: dict[str, Any]) -> Figure:
    """As `Outcome.plot`. Nothing is drawn into the user's axes until every option is known to apply."""
    into, study = sheet.axes_of(ax), evidence.figures
    evidence, given = _asked(evidence, formulas, options)
    if into:
        _refuse(name, given, dict.fromkeys(["width", "height"], "the Axes have a size already"))
    with sheet.theme(evidence.figures, evidence.words):
        item = _find(evidence, extras, name)
        if isinstance(item, Plot):
            _refuse(name, [*given, *["ax"] * bool(into)], _restyle(evidence, item.figure))
    if isinstance(item, Chart):
        own, tidy = prepared(evidence._with(figures=study), item, options)
        _refuse(name, given, tidy.ignored)
        if tidy.rows.empty:
            raise InputError(f"plot: these results have no values of {name} to draw against {listed(tidy.axes) or 'n'}")
        return sheet.offer_to_show(_drawn(own, tidy, into)[0])
    if not into:
        return sheet.offer_to_show(item.figure)
    with sheet.theme(evidence.figures, evidence.words, into=into, turn=getattr(item.figure, "turn", 1)):
        figure: Figure = _find(evidence, extras, name).figure  # type: ignore[union-attr]
        _restyle(evidence, figure, into)
    return figure


def plot_data(evidence: Evidence, extras: Extras, name: Any, formulas: Any, options: dict[str, Any]) -> pd.DataFrame:
    """As `Outcome.plot_data`."""
    study = evidence.figures
    evidence, given = _asked(evidence, formulas, options)
    with sheet.theme(evidence.figures, evidence.words):
        item = _find(evidence, extras, name)
        if isinstance(item, Plot):
            _refuse(name, given, _restyle(evidence, item.figure))
            return pd.concat(_drawn_points(item.figure), ignore_index=True).assign(low=np.nan, high=np.nan)
    tidy = prepared(evidence._with(figures=study), item, options)[1]
    _refuse(name, given, tidy.ignored)
    return tidy.table


def _drawn_points(figure: Figure) -> Iterator[pd.DataFrame]:
    """The points of each line and each scatter of a figure that its own code has drawn."""
    for panel, ax in enumerate(figure.axes):
        drawn: list[Any] = [(line, line.get_xydata()) for line in ax.lines if line.get_transform() == ax.transData]
        drawn += [(dots, dots.get_offsets()) for dots in ax.collections if isinstance(dots, PathCollection)]
        for number, (artist, points) in enumerate(drawn):
            label = str(artist.get_label())
            whose = {
                "panel": panel,
                "title": ax.get_title(),
                "line": number,
                "label": "" if label.startswith("_") else label,
            }
            yield pd.DataFrame(whose | dict(zip(("x", "value"), np.transpose(points), strict=True)))
