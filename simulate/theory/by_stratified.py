"""The limit method for any classifier that no other method covers: its own fits to stratified samples.

`stratified_fits.py` makes and checks those fits as part of the curve's large-n runs, which stop once the limit is
sharp. So this method has no jobs, and reads the rows of the largest size in the table `far`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simulate.design.case import Case
from simulate.design.sweep import Growth, Schedule
from simulate.learners.base import known_facts
from simulate.theory.limit_interval import Basis, LimitInterval
from simulate.theory.limit_method import (
    SHARP,
    Computed,
    LimitMethod,
    NoLimit,
    Use,
    has_many_rounds,
    obstacle_to_any_limit,
)

if TYPE_CHECKING:
    import pandas as pd

_VALUE = "limit_value_"


@dataclass(frozen=True)
class ByStratified(LimitMethod):
    name: str = "stratified"
    table = "far"
    is_last_resort = True

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        if obstacle_to_any_limit(case, schedule) or schedule.rule or has_many_rounds(schedule):
            return None
        learner = case.parts.learner
        if learner and schedule.kind is Growth.POWER and not known_facts(learner, case.last_distribution.d).additive:
            return None  # so many rounds of trees would fit the labels themselves
        return Use(settings={}, lacks=NoLimit.NO_LARGE_N, serves_search=False)

    def read(self, settings: Mapping[str, Any], rows: "pd.DataFrame", farthest: Mapping[str, float]) -> Computed:
        if rows.empty or "no_limit" not in rows:
            return Computed()
        row = rows.iloc[int(rows["n"].argmax())].dropna().to_dict()
        intervals = {}
        for metric in (str(name).removeprefix(_VALUE) for name in row if str(name).startswith(_VALUE)):
            low, high = row[f"limit_low_{metric}"], row[f"limit_high_{metric}"]
            why = "fits to nearly noise-free samples " + ("settle there" if low else "leave no more than that")
            intervals[metric] = LimitInterval(low, high, Basis.LIMIT, why)
        if "excess_risk" not in intervals:
            return Computed(lacks=row.get("no_limit"), path_end=row.get("weighted_excess_risk", math.nan))
        value, interval = row[f"{_VALUE}excess_risk"], intervals["excess_risk"]
        if not interval.low and SHARP * value > farthest["excess_risk"]:  # it is still falling, and so only a bound
            return Computed(intervals=intervals, lacks="")
        return Computed(value, max(interval.high - value, value - interval.low), intervals, lacks="")
