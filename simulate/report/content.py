"""What a report is made from, and what it is made of."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pandas as pd

from simulate.analysis.compare import comparisons, sample_sizes
from simulate.analysis.factors import factors, telling
from simulate.analysis.lead import Lead, lead_of
from simulate.analysis.ranking import ranking
from simulate.analysis.verdicts import CurveGrounds
from simulate.core.errors import InputError, require, suggest
from simulate.core.typed import locate
from simulate.design.case import Case
from simulate.design.sweep import Schedule
from simulate.losses import Loss
from simulate.report.layout import Name, arranged, display, name_of, undrawn
from simulate.report.lines import lines_of
from simulate.report.options import Figures, Questions, spelling
from simulate.store.outline import CaseFacts, Exhibit, Provenance
from simulate.theory.coverage import Coverage, coverage
from simulate.theory.instrument import CurveLimits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simulate.report.animation import Film


@dataclass(frozen=True, eq=False)
class Evidence:
    """The tables of a study. `tables` has one for each measurement and job; only a live study has `cases`.

    Attributes
    ----------
    results, summary, verdicts, tables : DataFrames, the last by the name of a measurement's or a job's table.
    comparisons, sample_sizes : the differences from a baseline, and the n at which each curve reaches a target.
    cases, losses, curves : the cases, the loss of each by its label, and a row for each curve with its factors.
    facts : by label, what a folder stores of each case.
    limits, next_seconds : by case and schedule, the computed limit, and the expected CPU time of `next`.
    costs, warnings : the mean CPU time of one fit by case and n; and the warnings that tasks raised, with counts.
    figures : the options that the figures follow.
    formulas : the user's own, by label, for a figure to draw.
    grounds : by case and schedule, all that a verdict drew on beside the curve's rows.
    """

    results: pd.DataFrame
    summary: pd.DataFrame
    verdicts: pd.DataFrame
    losses: Mapping[str, Loss | None]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    cases: Sequence[Case] = ()
    limits: CurveLimits = field(default_factory=dict, kw_only=True)
    next_seconds: Mapping[tuple[str, str], float] = field(default_factory=dict, kw_only=True)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    comparisons: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    sample_sizes: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    figures: Figures = field(default_factory=Figures, kw_only=True)
    grounds: CurveGrounds = field(default_factory=dict, kw_only=True)
    costs: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    warnings: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    facts: Mapping[str, CaseFacts] = field(default_factory=dict, kw_only=True)

    formulas: Mapping[str, Callable[[float], float]] = field(default_factory=dict, kw_only=True)

    def asked(self, questions: Questions) -> Self:
        """With the comparisons and the sample sizes that were asked for."""
        labels = list(self.summary.columns[: self.summary.columns.get_loc("n")])
        answers = {
            "comparisons": comparisons(self.results, self.curves, questions.baseline, labels, self.facts),
            "sample_sizes": sample_sizes(self.means("excess_risk"), questions.targets),
        }
        answers = {name: rows for name, rows in answers.items() if not len(getattr(self, name))}  # unless it is kept
        return replace(self, figures=questions.figures, **answers)  # type: ignore[arg-type]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """For each distribution and n, each curve's `mean` excess, its `rank`, and whether it is `tied_with_best`."""
        return ranking(self.results, self.summary, self.curves)

    @cached_property
    def lead(self) -> Lead:
        return lead_of(self.curves, self.summary, self.overall, self.figures.x, has_baseline=len(self.comparisons) > 0)

    @property
    def axis(self) -> str | None:
        """What every excess is drawn against, if that is not n."""
        return self.lead.axis if self.figures.x or self.overall.empty else None

    @cached_property
    def layout(self) -> pd.DataFrame:
        return arranged(self.curves, self.figures)

    @property
    def words(self) -> str:
        """All of users' text that a figure may have to draw."""
        labels = [*self.figures.labels.values(), *self.formulas]
        return "".join(map(str, [*self.curves.to_numpy().ravel(), *self.curves.columns, *labels]))

    def unused_options(self) -> str:
        values = {spelling(value) for name in factors(self.curves) for value in self.curves[name].dropna()}
        values |= set(map(spelling, self.summary["n"].unique().tolist())) if self.lead.axis else set()
        colored = values if self.lead.axis else set(self.layout["color_value"])
        colors = self.figures.colors if isinstance(self.figures.colors, Mapping) else {}
        unused = [spelling(value) for value in self.figures.order if spelling(value) not in values]
        unused += [spelling(value) for value in colors if spelling(value) not in colored]
        words = "figures.order or figures.colors names {}, which no curve has, or which colour does not follow."
        return words.format(", ".join(unused)) if unused else ""

    def figure_notices(self, extras: "Extras") -> Iterator[str]:
        yield from filter(None, [self.unused_options()])
        if extras.standard_figures and self.lead.axis:
            yield from filter(None, [undrawn(lines_of(self.curves, self.summary, self.lead.axis, self.figures))])
        if extras.standard_figures and len(self.overall) and not self.axis:
            yield from filter(None, [undrawn(self.layout, "The figures against n draw" if self.lead.axis else "")])

    def placed(self, rows: pd.DataFrame, *, every: bool = False) -> pd.DataFrame:
        """The rows of the curves that are drawn, or of `every` curve, with their `panel`, `color` and `line`."""
        layout = self.layout if every else self.layout[self.layout["drawn"]]
        return layout[["case", "schedule", "panel", "color", "line"]].merge(rows, on=["case", "schedule"])

    def name(self, case: object, schedule: object = None) -> Name:
        """What figures call a case, or one of its curves."""
        if (case, schedule) not in self._names:
            self._names[case, schedule] = self._name(case, schedule)
        return self._names[case, schedule]

    @cached_property
    def _names(self) -> dict[tuple[object, object], Name]:
        return {}

    def _name(self, case: object, schedule: object) -> Name:
        curves = self.curves[self.curves["case"] == case]
        if curves.empty:
            return Name(((display(case, self.figures, as_given=True), None),))
        curve = curves[curves["schedule"] == schedule] if schedule is not None else curves
        of_case, of_curve = self._naming
        return name_of(curve.iloc[0].to_dict(), of_case if schedule is None else of_curve, self.figures)

    @cached_property
    def _naming(self) -> tuple[list[str], list[str]]:
        """The factors that name a case, and those that name a curve."""
        own = telling(self.curves, [name for name in factors(self.curves) if name != "schedule"])
        of_curve = [*own, *telling(self.curves, ["schedule"], own)]
        if self.curves["title"].notna().all():
            return own or ["title"], of_curve or ["title", "schedule"]
        return own or ["method", "distribution"], of_curve or ["schedule"]

    def case(self, label: object) -> Case:
        if not self.cases:
            raise InputError("case: stored rows have no live parts. For those, run or report the study itself")
        for case in self.cases:
            if case.label == label:
                return case
        raise InputError(f"case: there is no case {label}. {suggest(str(label), (case.label for case in self.cases))}")

    def schedule(self, case: object, label: object) -> Schedule:
        return next(schedule for schedule in self.case(case).schedules if schedule.label == label)

    def coverage(self, rows: pd.DataFrame) -> list[Coverage]:
        """What theory says of each row's curve."""
        curves = zip(rows["case"], rows["schedule"], strict=True)
        return [coverage(self.case(case).parts, self.schedule(case, label)) for case, label in curves]

    def table(self, name: str) -> pd.DataFrame:
        """The rows of a measurement or job that an experiment's findings cannot do without."""
        if not len(self.tables.get(name, ())):
            raise InputError(f"these settings leave the table {name} empty")
        return self.tables[name]

    @property
    def fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(Evidence)}

    def means(self, metric: str) -> pd.DataFrame:
        """The summary's rows for one metric."""
        return self.summary[self.summary["metric"] == metric]

    def last(self, metric: str) -> pd.DataFrame:
        """Those rows at the largest n of each curve."""
        return self._last[self._last["metric"] == metric]

    @cached_property
    def _last(self) -> pd.DataFrame:
        rows = self.summary
        return rows[rows["n"] == rows.groupby(["case", "schedule", "metric"])["n"].transform("max")]

    @property
    def overall(self) -> pd.DataFrame:
        """The overall verdicts, if n varies at all, each with the last mean, standard error and worst replicate."""
        return self._overall.copy()

    @cached_property
    def _overall(self) -> pd.DataFrame:
        rows = self.verdicts[self.verdicts["metric"] == "overall"]
        last = self.last("excess_risk")[["case", "schedule", "mean", "se", "worst"]]
        return (rows if (rows["n_min"] < rows["n_max"]).any() else rows.iloc[:0]).merge(last, on=["case", "schedule"])


@dataclass(frozen=True, eq=False)
class Context:
    """What the page says about the run, beside the results."""

    title: str
    provenance: Provenance
    notices: Sequence[str] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    source: str | None = None
    """The file that was analysed."""
    stamp: str | None = None
    """A hash of the outline and of the rows that a study's evidence comes from."""


@dataclass(frozen=True)
class Kept:
    """The sentences, figures and tables that a live study left in a folder, and that only it could make again."""

    folder: Path = field(repr=False)
    findings: Sequence[str]
    listed: Sequence[Exhibit]

    @property
    def exhibits(self) -> list[Exhibit]:
        """Those that are still there."""
        return [own for own in self.listed if all((self.folder / name).is_file() for name in own.files)]

    def notices(self) -> Iterator[str]:
        if gone := [own.files[-1] for own in self.listed if own not in self.exhibits]:
            yield f"No longer in the folder: {', '.join(gone)}. Its study can draw those again."


@dataclass(frozen=True, eq=False)
class Extras:
    """A study's own findings, as a function or its dotted name, and whether the standard figures follow them."""

    findings: "Callable[[Evidence], Iterable[Item]] | str | None" = None
    standard_figures: bool = True
    kept: Kept | None = None
    """What stands in for the findings, where there is no live study."""

    def function(self) -> "Callable[[Evidence], Iterable[Item]]":
        """A dotted name is imported late, since its module imports matplotlib."""
        if kept := self.kept:
            return lambda _: map(Finding, kept.findings)
        found = locate(self.findings, "findings") if isinstance(self.findings, str) else self.findings
        require(found is None or callable(found), "findings", "a function", self.findings)
        return found or (lambda _: ())


@dataclass(frozen=True)
class Finding:
    """A sentence, generated from the numbers, for the top of the report.

    Parameters
    ----------
    text : plain text.
    """

    text: str


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure, saved as figures/<name>.pdf and .png.

    Parameters
    ----------
    name, title, caption : of the file, and for the page.
    figure : any matplotlib figure.
    folded : whether the page shows it only among the details.
    """

    name: str
    title: str
    figure: "Figure"
    caption: str
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Movie:
    """An animation, saved as figures/<name>.gif."""

    name: str
    title: str
    animation: "Film"
    caption: str
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """A table for the page, saved as tables/<name>.csv.

    Parameters
    ----------
    name, title, caption : of the file, and for the page.
    rows : a DataFrame.
    folded : whether the page shows it only among the details.
    """

    name: str
    title: str
    rows: pd.DataFrame
    caption: str = ""
    folded: bool = False


def file_name(name: object) -> str:
    """A name can hold a case's label, which must not reach outside its folder."""
    return re.sub(r"[^\w.-]+", "_", str(name))


Item: TypeAlias = Finding | Plot | Table


def largest_n(rows: pd.DataFrame) -> pd.DataFrame:
    """Each case's rows at its largest n."""
    return rows[rows["n"] == rows.groupby("case")["n"].transform("max")]
