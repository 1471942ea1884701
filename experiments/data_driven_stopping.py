"""The t that each stopping rule chooses, and its excess risk beside the oracle's."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.errors import InputError
from simulate.core.words import listed
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.sentences import answer


def beside_the_oracle(evidence: Evidence) -> pd.DataFrame:
    """At each case's largest n: the median t of each schedule, its mean excess risk, and that over the oracle's."""
    last = evidence.last("excess_risk")
    rules = [evidence.schedule(case, label).rule for case, label in zip(last["case"], last["schedule"], strict=True)]
    oracle = last[[rule is not None and not rule.is_learning_rule for rule in rules]].drop_duplicates("case")
    if oracle.empty:
        raise InputError("these settings have no oracle to compare with")
    rows = last.merge(oracle[["case", "n", "mean"]], on=["case", "n"], suffixes=("", "_oracle"))
    rows = rows.assign(ratio=rows["mean"] / rows["mean_oracle"].where(rows["mean_oracle"] > 0))
    return rows[["case", "schedule", "n", "t", "mean", "se", "ratio"]]


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = beside_the_oracle(evidence)
    for schedule, group in rows.dropna(subset="ratio").groupby("schedule", sort=False):
        chosen = listed([f"{t:.0f}" for t in group["t"]])
        ratios = ""
        if not (group["ratio"] == 1).all():
            ratios = f", and {listed([f'{r:.1f}' for r in group['ratio']])} times the oracle's excess risk"
        yield Finding(
            f"At the largest n on {listed(group['case'].tolist())}, {schedule} has a median t of {chosen}{ratios}."
        )
    yield from answer(evidence)
    yield Chart("chosen_t", "The chosen t", "t", rows=evidence.results, options={"stat": "median", "yscale": "log"})
    names = {"t": "median t", "mean": "excess risk", "se": "s.e.", "ratio": "over the oracle's"}
    yield Table("oracle", "Beside the oracle", rows.rename(columns=names), "At the largest n.")
