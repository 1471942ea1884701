"""Which curve goes in which panel and colour, and what each is called: the same in every figure and table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simulate.analysis.factors import distinct, factors, of_the_distribution, telling
from simulate.core.columns import PARTS
from simulate.core.numerals import size
from simulate.design.sweep import Schedule
from simulate.methods.base import NO_SCHEDULE
from simulate.report.options import Figures, spelling

MAX_PANELS = 12
MAX_COLORS = 10
MAX_LINES = 4
ROLES = ["panel", "color", "line"]
_NAMES = {
    "adaboost": "AdaBoost", "logitboost": "LogitBoost", "l2boost": "L2Boost", "madaboost": "MadaBoost",
    "real_adaboost": "Real AdaBoost", "gentle_adaboost": "Gentle AdaBoost", "newton_logitboost": "Newton LogitBoost",
    "marginal_boost": "AdaBoost*", "boost": "boosting", "bounded_step": "bounded steps",
    "l1_constrained": "ℓ1 constraint", "l1_penalized": "ℓ1 penalty", "svm": "SVM", "ls_svm": "LS-SVM", "knn": "k-NN",
    "neural_net": "neural network", "random_forest": "random forest", "mease_wyner": "Mease–Wyner",
    "long_servedio": "Long–Servedio", "tsybakov": "Tsybakov", "ripley": "Ripley", "nested_spheres": "nested spheres",
    "pure_noise": "pure noise", "label_noise": "label noise", "gaussian_mixture": "Gaussian mixture",
    "finite_support": "finite support", "from_data": "fitted to data", "exact_tree": "exact tree",
    "half_space": "half-space", "real_stump": "real-valued stump", "truncated_quadratic": "truncated quadratic",
    "capped_exponential": "capped exponential", "cv": "cross-validation", "samme": "SAMME", "led": "LED",
    "one_vs_rest": "one against the rest",
}  # fmt: skip


@dataclass(frozen=True)
class Name:
    """Words, each as plain text and, if it is a formula of ours, as TeX."""

    words: tuple[tuple[str, str | None], ...] = ()

    @classmethod
    def of(cls, label: object) -> "Name":
        """Anything that is no name yet is plain text."""
        return label if isinstance(label, Name) else cls(((str(label), None),))

    def __str__(self) -> str:
        return ", ".join(plain for plain, _ in self.words)

    def __add__(self, other: "Name") -> "Name":
        return Name(tuple(dict.fromkeys(self.words + other.words)))


def display(value: object, figures: Figures, *, as_given: bool = False) -> str:
    """The names of our own parts are respelt for print, and never one that the user gave."""
    labels = {spelling(key): str(text) for key, text in figures.labels.items()}
    if not as_given:
        labels = _NAMES | labels
    return labels.get(spelling(value), spelling(value))


def key_name(key: str, figures: Figures, others: Iterable[str] = ()) -> str:
    """A grid's key by its last word, unless one of the `others` ends in that too."""
    last = key.rpartition(".")[2]
    if any(other != key and other.rpartition(".")[2] == last for other in others):
        last = key
    return str(figures.labels.get(key, last))


def name_of(curve: Mapping[Any, Any], names: Sequence[str], figures: Figures) -> Name:
    """A curve's values of some factors. A grid's key is named too, as in d = 2."""
    labelled = set(map(spelling, figures.labels))

    def shown(name: str) -> str:
        is_ours = name == "schedule" or (name in PARTS and name not in str(curve.get("as_given")))
        return display(curve[name], figures, as_given=not is_ours)

    words: list[tuple[str, str | None]] = []
    for name in (name for name in names if pd.notna(curve[name]) and curve[name] != ""):
        value = curve[name]
        speaks_alone = name in (*PARTS, "title", "case") or (isinstance(value, str) and "." not in name)
        if spelling(value) in labelled:
            words.append((shown(name), None))
        elif name == "schedule" and value == NO_SCHEDULE:  # which says nothing, so the method is named instead
            stand_in = "title" if pd.notna(curve["title"]) else "method"
            if pd.notna(curve[stand_in]) and {"method", stand_in}.isdisjoint(names):
                words.append((shown(stand_in), None))
        elif name == "schedule":
            words.append((shown(name), _formula_of(curve)))
        elif speaks_alone:
            words.append((shown(name), None))
        else:
            text = size(value) if name == "n" else spelling(value)
            words.append((f"{key_name(name, figures, map(str, curve))} = {text}", None))
    return Name(tuple(words))


def _formula_of(curve: Mapping[Any, Any]) -> str | None:
    """A curve's schedule in TeX. A user's table has only α, which counts if the label is ours for it."""
    if isinstance(tex := curve.get("mathematics"), str):
        return tex
    if pd.notna(curve["alpha"]) and (power := Schedule.power(curve["alpha"])).label == curve["schedule"]:
        return power.mathematics
    return None


def column(names: Iterable[Name]) -> Any:
    """As a DataFrame takes them."""
    return list(names)


def in_roles(
    table: pd.DataFrame, panel: list[str], color: list[str], line: list[str], figures: Figures
) -> pd.DataFrame:
    """The rows in drawing order, each with the `Name`s that those factors give its `panel`, `color` and `line`.

    `color_value` is the value that a user's own colour is looked up by.
    """
    places = {spelling(value): k for k, value in enumerate(figures.order)}
    rows = table.to_dict("records")
    ranks = [tuple(places.get(spelling(row[name]), len(places)) for name in (*panel, *color, *line)) for row in rows]
    table = table.assign(color_value=[spelling(row[color[0]]) for row in rows])
    for role, names in zip(ROLES, (panel, color, line), strict=True):
        table[role] = column(name_of(row, names, figures) for row in rows)
    return table.iloc[sorted(range(len(rows)), key=ranks.__getitem__)].copy()


def chosen_roles(figures: Figures, every: Sequence[str]) -> tuple[list[str], list[str]]:
    """The factor that the user has given the colours to follow, if it is one of these; and that for the panels."""
    return [name for name in every if name == figures.color], [name for name in every if name == figures.panel]


def is_drawn(table: pd.DataFrame, colors: Any, most_colors: int) -> Any:
    """Whether a figure has room for each row, given the number of its colour."""
    panels, lines = (pd.factorize(table[role])[0] for role in ("panel", "line"))
    return (panels < MAX_PANELS) & (colors < most_colors) & (lines < MAX_LINES)


def arranged(curves: pd.DataFrame, figures: Figures) -> pd.DataFrame:
    """The curves in their roles, for a figure against n. `drawn` is false for those that it has no room for."""
    color, panel, line = _roles(curves, figures)
    table = in_roles(curves, panel, color, line, figures)
    by_panel = table.groupby(pd.factorize(table["panel"])[0])["color"]
    return table.assign(drawn=is_drawn(table, by_panel.transform(lambda names: pd.factorize(names)[0]), MAX_COLORS))


def _roles(curves: pd.DataFrame, figures: Figures) -> tuple[list[str], list[str], list[str]]:
    """The factors that colours, panels and styles of line follow."""
    every = factors(curves)
    color, panel = chosen_roles(figures, every)
    if not color and not panel:
        if curves["case"].duplicated().any():
            color = ["schedule"]
        else:
            panel = telling(curves, of_the_distribution(every))
            if distinct(curves, panel) == len(curves) <= MAX_COLORS // 2:
                panel = []
    if not color:
        color = telling(curves, every, panel) or [_last_resort(curves)]
    elif not panel:
        # A method without rounds has a schedule of its own, and still needs its panel.
        told = [name for name in color if name != "schedule"]
        panel = telling(curves, [name for name in every if name not in color], told)
    titles_name_panels = distinct(curves, [*panel, "title"]) == distinct(curves, panel)
    if curves["title"].nunique() > 1 and "title" not in color and titles_name_panels:
        panel = ["title", *telling(curves, panel, ["title"])]
    return color, panel, telling(curves, every, [*color, *panel])


def _last_resort(curves: pd.DataFrame) -> str:
    """What names the colour of curves that nothing is left to tell apart."""
    if curves["title"].notna().all():
        return "title"
    return "schedule" if distinct(curves, ["method"]) == 1 else "method"


def undrawn(layout: pd.DataFrame, subject: str = "") -> str:
    """A sentence, if there is no room for some of the curves."""
    if (drawn := layout["drawn"]).all():
        return ""
    return (
        f"{subject or 'The figures draw'} {drawn.sum()} of the {len(drawn)} curves. To draw others, name them in "
        "figures.order."
    )
