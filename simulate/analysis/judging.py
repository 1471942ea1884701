"""From a study's stored tables and facts to its verdicts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from simulate.analysis.rule import Verdict
from simulate.analysis.tables import LABELS, METRICS, TRAINING, excess_columns
from simulate.analysis.verdicts import CurveGrounds, Grounds, checked_against_samples, verdicts
from simulate.core.columns import CURVE
from simulate.losses import Loss, catalogue
from simulate.losses.table import Tabulated
from simulate.methods.base import CapacityGrowth
from simulate.store.collect import Collected
from simulate.store.manifest import CaseFacts, CurveFacts, Entry
from simulate.theory import limit_methods
from simulate.theory.coverage import Claim
from simulate.theory.limit_method import Computed
from simulate.theory.stratified_fits import BOUNDED

_AGAINST: dict[str | None, list[Verdict]] = {
    Claim.CONSISTENT: [Verdict.PLATEAU, Verdict.DIVERGING],
    Claim.NOT_CONSISTENT: [Verdict.CONVERGING],
}
"""The verdicts that contradict each claim of theory."""

_VALUES = [*METRICS, *(f"{metric}_se" for metric in METRICS), "evaluator", "phi_reliable", *TRAINING]


def labels_of(entries: Sequence[Entry]) -> list[str]:
    """The columns that say whose a row is."""
    return list(dict.fromkeys([*LABELS, "search", *(name for entry in entries for name in entry.columns)]))


def in_order(results: pd.DataFrame, entries: Sequence[Entry]) -> pd.DataFrame:
    """With the columns that every table of results has, each in its place."""
    first = [*labels_of(entries), "n", "t", "replicate", *_VALUES]
    rest = [name for name in results if name not in (*first, "bayes_risk")]
    return results.reindex(columns=[*first, *rest, "bayes_risk"])


def loss_of(facts: CaseFacts) -> Loss | None:
    if facts.loss is None or not (facts.loss.built_in or facts.loss.table):
        return None
    if facts.loss.built_in is None:
        return Tabulated(facts.loss.identity, **facts.loss.table)
    return catalogue.BY_NAME[facts.loss.built_in](**facts.loss.parameters)


class Judged(NamedTuple):
    """A study's results, their verdicts, and all else that those drew on."""

    results: pd.DataFrame
    verdicts: pd.DataFrame
    grounds: CurveGrounds


def judge_study(entries: Sequence[Entry], collected: Collected) -> Judged:
    results = in_order(collected.tables.get("results", pd.DataFrame()), entries)
    results = results.assign(**{name: results[name].astype(str) for name in CURVE})  # an empty table would hold numbers
    cases = {entry.label: entry.facts for entry in entries if entry.facts}
    grounds = {
        (label, schedule): found
        for label, tables in _tables_by_case(cases, results, collected)
        for schedule, found in _grounds(cases[label], tables)
    }
    table = verdicts(results, collected.failed_rows, labels_of(entries), grounds)
    keys = list(zip(table["case"], table["schedule"], strict=True))
    curves = [cases[case].curve(schedule) for case, schedule in keys]
    table["no_limit"] = [_no_limit(grounds[key].limit, curve) for key, curve in zip(keys, curves, strict=True)]
    return Judged(results, _with_theory(table, curves), grounds)


def _tables_by_case(
    cases: Mapping[str, CaseFacts], results: pd.DataFrame, collected: Collected
) -> Iterator[tuple[str, dict[str, pd.DataFrame]]]:
    """Each case's label, with its rows of the results, of the large-n runs and of every limit method's table."""
    tables = {"results": results, "far": far_samples(collected)}
    used = {name for facts in cases.values() for curve in facts.curves for name in curve.limit_methods}
    for limit_method in map(limit_methods.named, used):
        tables.setdefault(limit_method.table, collected.tables.get(limit_method.table, pd.DataFrame()))
    groups = {(name, case): own for name, rows in tables.items() if len(rows) for case, own in rows.groupby("case")}
    for label in cases:
        yield label, {name: groups.get((name, label), rows.iloc[:0]) for name, rows in tables.items()}


def _with_theory(table: pd.DataFrame, curves: Sequence[CurveFacts]) -> pd.DataFrame:
    """Add what theory says of each row's curve. A verdict that contradicts it says so."""
    rows = zip(table["metric"].isin(["overall", "excess_risk"]), table["verdict"], curves, strict=True)
    contradicts = [is_risk and verdict in _AGAINST.get(curve.claim, ()) for is_risk, verdict, curve in rows]
    theory = pd.Series([curve.theory for curve in curves], table.index, object)
    table = table.assign(theory=theory, contradicts_theory=contradicts)
    if any(contradicts):
        table.loc[contradicts, "reason"] += ". This contradicts the theory: " + table.loc[contradicts, "theory"]
    return table


def _no_limit(limit: Computed, curve: CurveFacts) -> str:
    return limit.withdrawn.get("excess_risk", curve.no_limit if limit.lacks is None else limit.lacks)


def far_samples(collected: Collected) -> pd.DataFrame:
    """The table `far`, without the rows that only say why a budgeted run has no size."""
    far = collected.tables.get("far", pd.DataFrame())
    if "n" not in far:
        return pd.DataFrame(columns=[*CURVE, "n"])
    return far[far["n"].notna()].astype({"n": int}).reset_index(drop=True)


def _grounds(facts: CaseFacts, tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Grounds]]:
    results, loss = tables["results"], loss_of(facts)
    constant = math.nan
    if facts.constant is not None and results["n"].nunique() > 1:
        constant = facts.constant
    signed = [column for column, metric in facts.metrics.items() if metric.is_signed]
    for curve in facts.curves:
        own = {name: _of_schedule(rows, curve.schedule) for name, rows in tables.items()}
        sweep, far = own["results"], own["far"]
        last = far if len(far) else sweep
        farthest = last.loc[last["n"] == last["n"].max()].filter(excess_columns(last)).astype(float).mean()
        means = {str(metric): mean for metric, mean in farthest.items()}
        limit = limit_methods.computed(curve.limit_methods, own, means)
        capacity = _seen_capacity(CapacityGrowth[curve.capacity], far)
        grounds = Grounds(
            loss, capacity, constant, limit, far, facts.looks, signed, facts.hypercube is not None, facts.is_coupled
        )
        yield curve.schedule, checked_against_samples(sweep, replace(grounds, training_rule=facts.training_rule))


def _of_schedule(rows: pd.DataFrame, schedule: str) -> pd.DataFrame:
    """Rows without a schedule are those of all the case's curves."""
    if "schedule" not in rows:
        return rows
    return rows[rows["schedule"] == schedule]


def _seen_capacity(declared: CapacityGrowth, far: pd.DataFrame) -> CapacityGrowth:
    """Where the parts do not say, the size of the model at the farthest n does."""
    if declared in (CapacityGrowth.FIXED, CapacityGrowth.GROWING):
        return declared
    growth = math.nan
    if "model_growth" in far and len(far):
        growth = float(far.sort_values("n")["model_growth"].iloc[-1])
    if growth > BOUNDED:
        return CapacityGrowth.GROWING
    if declared is CapacityGrowth.FIXED_PARAMETERS and growth <= BOUNDED:
        return CapacityGrowth.FIXED
    return CapacityGrowth.UNKNOWN
