"""Methods side by side on the same samples: the findings of regularized_boosting and large_margin_methods."""

from collections.abc import Iterator
from typing import Any

from simulate.core.numerals import with_error
from simulate.methods import Knn
from simulate.report.content import Finding, Item
from simulate.report.evidence import Evidence
from simulate.report.sentences import answer
from simulate.report.wording import curve_names


def findings(evidence: Evidence) -> Iterator[Item]:
    yield from answer(evidence)
    last = evidence.last("excess_risk")
    rows: list[Any] = list(last.assign(curve=curve_names(last)).sort_values("mean").itertuples())
    ranking = "; ".join(f"{row.curve} {with_error(row.mean, row.se)}" for row in rows)
    yield Finding(f"Excess risks at the largest n, from the lowest: {ranking}.")
    for row in rows:
        parts = evidence.case(row.case).parts
        if parts.method == Knn(1) and (P := parts.scenario.one_distribution) and P.support is None:
            limit = P.nearest_neighbour_risk - P.bayes_risk
            yield Finding(
                f"The control {row.curve} ends at {with_error(row.mean, row.se)}; its limit E[2η(1−η)] − R* is "
                f"{limit:.4f}."
            )
    for column, name in (("duality_gap", "duality gap"), ("kkt_residual", "KKT residual")):
        if column in evidence.results:
            yield Finding(
                f"The largest {name} in {evidence.results[column].count()} fits is "
                f"{evidence.results[column].max():.3g}."
            )
