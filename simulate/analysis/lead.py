"""What a study asks about: n, unless it says otherwise or its design shows that it is t, a parameter or a winner."""

from dataclasses import dataclass

import pandas as pd

from simulate.analysis.factors import numeric_keys
from simulate.analysis.ranking import contests
from simulate.analysis.reading import Need
from simulate.design.sweep import MIN_SIZES, MIN_SPAN

MIN_STOPS = 3
"""This many fixed stopping times are a curve against t."""


@dataclass(frozen=True)
class Lead:
    """The report opens with the figure against `axis`, or with the ranking, or else with the verdicts."""

    axis: str | None = None
    is_ranking: bool = False

    @property
    def is_about_n(self) -> bool:
        return not (self.axis or self.is_ranking)


def lead_of(
    curves: pd.DataFrame, summary: pd.DataFrame, overall: pd.DataFrame, x: str | None, *, has_baseline: bool
) -> Lead:
    if x == "n" or summary.empty:
        return Lead()
    if x or curves.empty:
        return Lead(x)
    if len(overall) and not (overall["needs"] == Need.MINIMUM).any():
        return Lead()
    if axis := _axis(curves):
        return Lead(axis)
    sizes = summary["n"].unique()
    is_short = len(sizes) < MIN_SIZES or sizes.max() < MIN_SPAN * sizes.min()
    has_rivals = (curves.groupby(contests(curves))["case"].nunique() > 1).any()
    return Lead(is_ranking=bool(has_baseline or (is_short and has_rivals)))


def _axis(curves: pd.DataFrame) -> str | None:
    """Of t and the grid's numbers, the one with the most values."""
    stops = curves["fixed_t"].nunique()
    counts = {"t": stops} if stops >= MIN_STOPS else {}
    counts |= {key: curves[key].nunique() for key in numeric_keys(curves)}
    return max(counts, key=counts.__getitem__, default=None)
