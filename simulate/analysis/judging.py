"""From a study's stored tables to its verdicts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.limit import Limit, limit_of
from simulate.analysis.tables import LABELS, METRICS, TRAINING, excess_columns
from simulate.analysis.verdicts import CurveGrounds, Grounds, verdicts
from simulate.core.arrays import Floats
from simulate.core.seeds import globals_kept, seed_globals
from simulate.design.case import Case
from simulate.distributions import Distribution
from simulate.distributions.base import judging_law
from simulate.learners.labels import labelling_of
from simulate.limits.choice import Capacity, instruments
from simulate.risk.metrics import can_be_negative
from simulate.store.collect import Collected

BOUNDED = 1.3
"""A model that grows by less than this, with four times the sample, is of bounded size."""
_VALUES = [*METRICS, *(f"{metric}_se" for metric in METRICS), "evaluator", "phi_reliable", *TRAINING]


def labels_of(cases: Sequence[Case]) -> list[str]:
    """The columns that say whose a row is."""
    return [*LABELS, "search", *dict.fromkeys(key for case in cases for key in case.varied if key not in LABELS)]


def judged(
    cases: Sequence[Case], collected: Collected, has_limits: bool
) -> tuple[pd.DataFrame, pd.DataFrame, CurveGrounds]:
    """The results, their verdicts, and all else that those drew on. Without `has_limits`, that is the curves alone."""
    results = collected.tables.get("results", pd.DataFrame())
    first = [*labels_of(cases), "n", "t", "replicate", *_VALUES]
    results = results.reindex(columns=[*first, *(name for name in results if name not in first)])
    results = results.astype({"case": str, "schedule": str})  # an empty table would hold numbers
    results["bayes_risk"] = _bayes_risks(cases, results)
    named = {"results": results, "far": far_samples(collected)}
    named |= {name: collected.tables.get(name, pd.DataFrame()) for name in ("population", "span")}
    by_case = {name: dict(list(rows.groupby("case"))) if len(rows) else {} for name, rows in named.items()}
    grounds: dict[tuple[str, str], Grounds] = {}
    for case in cases:
        own = {name: groups.get(case.label, named[name].iloc[:0]) for name, groups in by_case.items()}
        grounds |= dict(_grounds(case, own, has_limits))
    table = verdicts(results, collected.failed_rows, labels_of(cases), grounds)
    why = {(c.label, s.label): str(used.no_limit or "") for c in cases for s, used in instruments(c).items()}
    table["no_limit"] = [why[curve] for curve in zip(table["case"], table["schedule"], strict=True)]
    return results, table, grounds


def _bayes_risks(cases: Sequence[Case], results: pd.DataFrame) -> Floats:
    """That of the law which judges each row. It is worked out here, once, and not in every task."""
    laws = {case.label: case.parts.distribution for case in cases}
    risks = np.empty(len(results))
    groups: Mapping[Any, Any] = results.groupby(["case", "n"]).indices
    with globals_kept():
        for (label, n), rows in groups.items():
            seed_globals(0)
            risks[rows] = judging_law(laws[label], int(n)).bayes_risk
    return risks


def far_samples(collected: Collected) -> pd.DataFrame:
    """The table `far`, without the rows that only say why a ladder has no rung."""
    far = collected.tables.get("far", pd.DataFrame())
    if "n" not in far:
        return pd.DataFrame(columns=["case", "schedule", "n"])
    return far[far["n"].notna()].astype({"n": int}).reset_index(drop=True)


def _grounds(
    case: Case, tables: Mapping[str, pd.DataFrame], has_limits: bool
) -> Iterator[tuple[tuple[str, str], Grounds]]:
    results = tables["results"]
    constant = constant_excess(case) if results["n"].nunique() > 1 else math.nan
    signed = [metric.column for metric in case.metrics if can_be_negative(metric)]
    for schedule, used in instruments(case).items():
        sweep, far = (rows[rows["schedule"] == schedule.label] for rows in (results, tables["far"]))
        last = far if len(far) else sweep
        farthest = last.loc[last["n"] == last["n"].max()].filter(excess_columns(last)).astype(float).mean()
        means = {str(metric): mean for metric, mean in farthest.items()}
        limit = limit_of(used, tables["population"], tables["span"], means) if has_limits else None
        capacity = _seen_capacity(used.capacity, far)
        found = Grounds(case.parts.loss, capacity, constant, limit or Limit(), far, case.looks, signed)
        yield (case.label, schedule.label), found


def _seen_capacity(declared: Capacity, far: pd.DataFrame) -> Capacity:
    """Where the parts do not say, the size of the model at the farthest n does."""
    if declared in (Capacity.FIXED, Capacity.GROWING):
        return declared
    growth = float(far.sort_values("n")["model_growth"].iloc[-1]) if "model_growth" in far and len(far) else math.nan
    if growth > BOUNDED:
        return Capacity.GROWING
    return Capacity.FIXED if declared is Capacity.FIXED_PARAMETERS and growth <= BOUNDED else Capacity.UNKNOWN


def constant_excess(case: Case) -> float:
    """The excess risk of the best constant rule. Where that falls with n, it is taken at the first size."""
    P = case.parts.distribution
    sizes = {min(point.n for point in case.points), case.largest_n} if P.depends_on_n else {1}
    return max(_constant_excess(judging_law(P, n)) for n in sizes)


def _constant_excess(P: Distribution) -> float:
    """It only gauges a scale, so a sample will do."""
    with globals_kept():
        seed_globals(0)
        size = min(2**15, max(2**22 // P.d, 256))
        X, mass = P.support or (P.rows(P.draw(size, np.random.default_rng(0))), None)
        eta = labelling_of(P).columns(P.eta(X))
    return float(np.average(eta.max(axis=1, keepdims=True) - eta, 0, mass).min())
