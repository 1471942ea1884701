"""The limit method for a kernel machine or a forest whose parameters are in the range of its consistency theorem."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simulate.design.case import Case
from simulate.design.sweep import Schedule
from simulate.theory.coverage import Claim, coverage
from simulate.theory.limit_interval import Basis, LimitInterval
from simulate.theory.limit_method import Computed, LimitMethod, Use, obstacle_to_any_limit

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ByTheorem(LimitMethod):
    """It needs no job. As with any limit of zero, the samples must still be seen to approach it."""

    name: str = "theorem"

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        if case.parts.learner or case.parts.acting_method.nearest_vote or obstacle_to_any_limit(case, schedule):
            return None  # the first two have limit methods of their own
        theorem = coverage(case.parts, schedule)
        if theorem.claim is not Claim.CONSISTENT:
            return None
        return Use(settings={"source": theorem.words}, is_sharp=True, serves_search=False)

    def read(self, settings: Mapping[str, Any], rows: "pd.DataFrame", farthest: Mapping[str, float]) -> Computed:
        why = f"a theorem covers it ({settings['source']})"
        return Computed(0.0, 0.0, {"excess_risk": LimitInterval(0.0, 0.0, Basis.LIMIT, why, is_zero=True)})
