"""The evidence that a report reads.

The members of `Evidence` whose names start with an underscore are for this package's own reports, and not for users.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from simulate.analysis.compare import comparisons, sample_sizes
from simulate.analysis.factors import axes_of, factors, points_of, telling
from simulate.analysis.lead import Lead, lead_of
from simulate.analysis.ranking import ranking
from simulate.analysis.verdicts import CurveGrounds
from simulate.core.columns import CURVE
from simulate.core.errors import InputError, suggest
from simulate.design.case import Case
from simulate.design.sweep import Schedule
from simulate.distributions import Hypercube
from simulate.losses import Loss
from simulate.report.layout import ROLES, arranged
from simulate.report.names import Name, display, name_of
from simulate.report.options import Figures, Questions
from simulate.report.wording import statement
from simulate.store.manifest import CaseFacts
from simulate.theory.coverage import Coverage, coverage
from simulate.theory.limit_method import CurveLimits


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

    formulas: Mapping[Any, Callable[..., float]] = field(default_factory=dict, kw_only=True)

    def asked(self, questions: Questions) -> Self:
        """With the comparisons and the sample sizes that were asked for."""
        labels = list(self.summary.columns[: self.summary.columns.get_loc("n")])
        answers = {
            "comparisons": comparisons(self.results, self.curves, questions.baseline, labels, self.facts),
            "sample_sizes": sample_sizes(self.means("excess_risk"), questions.targets, self.tables.get("far")),
        }
        answers = {name: rows for name, rows in answers.items() if not len(getattr(self, name))}  # unless it is kept
        return replace(self, figures=questions.figures, **answers)  # type: ignore[arg-type]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """For each distribution and n, each curve's `mean` excess, its `rank`, and whether it is `tied_with_best`."""
        return ranking(self.results, self.summary, self.curves)

    @cached_property
    def _lead(self) -> Lead:
        x = self.figures.x if self.figures.x in axes_of(self.curves) else None
        return lead_of(self.curves, self.summary, self.overall, x, has_baseline=len(self.comparisons) > 0)

    @cached_property
    def _layout(self) -> pd.DataFrame:
        return arranged(self.curves, factors(self.curves), ["n"], self.figures)

    @property
    def words(self) -> str:
        """All of users' text that a figure may have to draw."""
        labels = [*self.figures.labels.values(), *self.formulas, self.figures.title]
        return "".join(map(str, [*self.curves.to_numpy().ravel(), *self.curves.columns, *labels]))

    def _points_on(self, axis: str) -> pd.DataFrame:
        """A row for each curve and n, as a figure against t or a key of the grid places it."""
        return arranged(points_of(self.curves, self.summary), [*factors(self.curves), "n"], [axis], self.figures)

    def placed(self, rows: pd.DataFrame, *, every: bool = False) -> pd.DataFrame:
        """The rows of the curves that are drawn, or of `every` curve, with their `panel`, `color` and `line`."""
        layout = self._layout if every else self._layout[self._layout["drawn"]]
        return layout[[*CURVE, *ROLES]].merge(rows, on=CURVE)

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
            return display(case, self.figures, as_given=True)
        of_case, of_curve = self._naming
        if schedule is None:
            return name_of(curves.iloc[0].to_dict(), of_case, self.figures)
        return name_of(curves[curves["schedule"] == schedule].iloc[0].to_dict(), of_curve, self.figures)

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
            raise InputError("case: a folder holds no distribution or method objects. For those, run the study itself")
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
    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(Evidence)}

    def _with(self, **changes: Any) -> "Evidence":
        """With other options for a figure. The tables that do not depend on those are not made again."""
        changed = Evidence(**self._fields | changes)
        vars(changed).update({name: vars(self)[name] for name in ("_last", "_overall") if name in vars(self)})
        return changed

    def means(self, metric: str) -> pd.DataFrame:
        """The summary's rows for one metric."""
        return self.summary[self.summary["metric"] == metric]

    def _minimax_distribution(self, case: str) -> Hypercube | None:
        """The case's distribution, if that knows the least excess that any method can have."""
        if case in self.facts and (parameters := self.facts[case].hypercube):
            return Hypercube(**parameters)
        return None

    def last(self, metric: str) -> pd.DataFrame:
        """Those at the largest n of each curve."""
        return self._last[self._last["metric"] == metric]

    @cached_property
    def _last(self) -> pd.DataFrame:
        rows = self.summary
        return rows[rows["n"] == rows.groupby([*CURVE, "metric"])["n"].transform("max")]

    @property
    def overall(self) -> pd.DataFrame:
        """The overall verdicts if n varies, with the last `mean`, `se` and `worst`, and a `statement` to quote."""
        return self._overall.copy()

    @cached_property
    def _overall(self) -> pd.DataFrame:
        rows = self.verdicts[self.verdicts["metric"] == "overall"]
        last = self.last("excess_risk")[[*CURVE, "mean", "se", "worst"]]
        if not (rows["n_min"] < rows["n_max"]).any():
            rows = rows.iloc[:0]
        rows = rows.merge(last, on=CURVE)
        return rows.assign(statement=list(map(statement, rows.itertuples())))


def largest_n(rows: pd.DataFrame) -> pd.DataFrame:
    """Each case's rows at its largest n."""
    return rows[rows["n"] == rows.groupby("case")["n"].transform("max")]
