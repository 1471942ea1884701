"""From a folder's collected rows to the evidence that a report reads."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from simulate.analysis.factors import curves_of
from simulate.analysis.judging import far_samples, in_order, judge_study, labels_of, loss_of
from simulate.analysis.references import references_table, with_references
from simulate.analysis.tables import summarise
from simulate.report.evidence import Evidence
from simulate.store.collect import Collected
from simulate.store.manifest import Advice, Entry


def assemble(
    entries: Sequence[Entry], collected: Collected, stored: pd.DataFrame, kept: Mapping[str, Mapping[str, Any]]
) -> Evidence:
    """`stored` has all the folder's results. A `kept` table takes the place of one that could only be guessed."""
    facts = {entry.label: entry.facts for entry in entries if entry.facts}
    results, table, grounds = judge_study(entries, collected)
    limits = {curve: own.limit for curve, own in grounds.items() if own.limit.intervals or len(own.limit.path)}
    references = references_table(entries, limits, collected.tables)
    table = with_references(table, entries, references).assign(next="")
    stored = in_order(stored, entries)
    tables = {"stored": stored[[*stored.columns.drop("key", errors="ignore"), *stored.filter(["key"])]]}
    tables |= collected.tables | {"results": results}
    given = {name: _rebuilt(columns) for name, columns in kept.items()}
    if len(references := given.pop("references", references)):
        tables["references"] = references
    if "far" in tables:
        tables["far"] = far_samples(collected)
    evidence = Evidence(
        results,
        summarise(results, collected.failed_rows, labels_of(entries)),
        table,
        {label: loss_of(own) for label, own in facts.items()},
        tables,
        facts=facts,
        limits=limits,
        grounds=grounds,
        curves=curves_of((_factors(entry), entry.facts) for entry in entries if entry.facts),
        costs=collected.costs,
        warnings=collected.warnings,
    )
    return replace(evidence, **given)  # type: ignore[arg-type]


def _factors(entry: Entry) -> dict[str, Any]:
    return entry.columns | dict.fromkeys(entry.facts.lacks if entry.facts else (), math.nan)


def _rebuilt(columns: Mapping[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table.astype({name: float for name in table if table[name].isna().all() and name != "theory"})


def advised(evidence: Evidence, advice: Sequence[Advice]) -> Evidence:
    """With the column `next`."""
    verdicts = evidence.verdicts.copy()
    for step in advice:
        is_own = (verdicts["case"] == step.case) & (verdicts["schedule"] == step.schedule)
        verdicts.loc[is_own & (verdicts["metric"] == "overall"), "next"] = step.words
    seconds = {(step.case, step.schedule): step.seconds for step in advice}
    return replace(evidence, verdicts=verdicts, next_seconds=seconds)
