"""What a report is made from, and what it is made of."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from simulate.analysis.limit import CurveLimits
from simulate.core.errors import InputError
from simulate.losses import Loss
from simulate.sweep.case import Case

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Evidence:
    """The tables of a study. `tables` has one for each measurement and job; someone's own table has no `cases`."""

    results: pd.DataFrame
    summary: pd.DataFrame
    verdicts: pd.DataFrame
    losses: Mapping[str, Loss | None]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    cases: Sequence[Case] = ()
    limits: CurveLimits = field(default_factory=dict, kw_only=True)
    next_seconds: Mapping[tuple[str, str], float] = field(default_factory=dict, kw_only=True)
    """The expected CPU time of each curve's `next`, by case and schedule."""

    def case(self, label: object) -> Case:
        return next(case for case in self.cases if case.label == label)

    def table(self, name: str) -> pd.DataFrame:
        """The rows of a measurement or job that an experiment's findings cannot do without."""
        if not len(self.tables.get(name, ())):
            raise InputError(f"these settings leave the table {name} empty")
        return self.tables[name]

    def means(self, metric: str) -> pd.DataFrame:
        """The summary's rows for one metric."""
        return self.summary[self.summary["metric"] == metric]

    def last(self, metric: str) -> pd.DataFrame:
        """Those rows at the largest n of each curve."""
        rows = self.means(metric)
        return rows[rows["n"] == rows.groupby(["case", "schedule"])["n"].transform("max")]

    @property
    def overall(self) -> pd.DataFrame:
        """The overall verdicts, if n varies at all, each with the last mean, standard error and worst replicate."""
        rows = self.verdicts[self.verdicts["metric"] == "overall"]
        last = self.last("excess_risk")[["case", "schedule", "mean", "se", "worst"]]
        return (rows if (rows["n_min"] < rows["n_max"]).any() else rows.iloc[:0]).merge(last, on=["case", "schedule"])


@dataclass(frozen=True, eq=False)
class Context:
    """What the page says about the run, beside the results."""

    title: str
    command: str
    notices: Sequence[str] = ()
    config: str = ""
    seconds: Mapping[str, float] = field(default_factory=dict)
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    sources: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """A sentence, generated from the numbers, for the top of the report."""

    text: str


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure, saved as figures/<name>.pdf and .png."""

    name: str
    title: str
    figure: "Figure"
    caption: str


@dataclass(frozen=True, eq=False)
class Table:
    """A table for the page, saved as tables/<name>.csv."""

    name: str
    title: str
    rows: pd.DataFrame
    caption: str = ""


def file_name(item: Plot | Table) -> str:
    """A name can hold a case's label, which must not reach outside its folder."""
    return re.sub(r"[^\w.-]+", "_", item.name)


Item: TypeAlias = Finding | Plot | Table


def largest_n(rows: pd.DataFrame) -> pd.DataFrame:
    """Each case's rows at its largest n."""
    return rows[rows["n"] == rows.groupby("case")["n"].transform("max")]
