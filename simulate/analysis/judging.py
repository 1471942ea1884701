"""From a study's stored tables to its verdicts."""

from collections.abc import Sequence

import pandas as pd

from simulate.analysis.limit import CurveLimits, limit_of
from simulate.analysis.tables import LABELS, METRICS, TRAINING, verdicts
from simulate.design.case import Case
from simulate.limits.choice import instruments
from simulate.store.collect import Collected
from simulate.theory.coverage import is_dense, reaches_optimum

_VALUES = [*METRICS, *(f"{metric}_se" for metric in METRICS), "evaluator", "phi_reliable", *TRAINING]


def labels_of(cases: Sequence[Case]) -> list[str]:
    """The columns that say whose a row is."""
    return [*LABELS, "search", *dict.fromkeys(key for case in cases for key in case.varied if key not in LABELS)]


def judged(cases: Sequence[Case], collected: Collected) -> tuple[pd.DataFrame, pd.DataFrame, CurveLimits]:
    """The results, their verdicts, and the limits that those drew on."""
    results = collected.tables.get("results", pd.DataFrame())
    first = [*labels_of(cases), "n", "t", "replicate", *_VALUES]
    results = results.reindex(columns=[*first, *(name for name in results if name not in first)])
    results = results.astype({"case": str, "schedule": str})  # an empty table would hold numbers
    population = collected.tables.get("population", pd.DataFrame())
    fits = dict(list(population.groupby("case"))) if len(population) else {}
    limits, no_limit = {}, {}
    for case in cases:
        for schedule, used in instruments(case).items():
            no_limit[case.label, schedule.label] = str(used.no_limit or "")
            if used.clouds and case.label in fits:
                dense, reaches = bool(is_dense(case.parts)), reaches_optimum(case.parts, schedule)
                if limit := limit_of(fits[case.label], used.clouds, is_dense=dense, reaches_optimum=reaches):
                    limits[case.label, schedule.label] = limit
    losses = {case.label: case.parts.loss for case in cases}
    looks = {case.label: case.looks for case in cases}
    table = verdicts(results, collected.failed_rows, labels_of(cases), losses, limits, looks)
    table["no_limit"] = [no_limit[curve] for curve in zip(table["case"], table["schedule"], strict=True)]
    return results, table, limits
