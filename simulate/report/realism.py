"""Whether a law that was fitted to a table is believable, by standard classifiers' errors on both."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.report.content import Evidence

_REMEDY = "Let a classifier that does well on the real rows supply η, with the parameter eta."


def _by_law(evidence: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    """Cases on one law share these rows."""
    rows = evidence.tables.get("yardsticks", pd.DataFrame())
    for _, own in (
        rows.groupby(rows["case"].map(lambda label: evidence.facts[label].sample), sort=False) if len(rows) else ()
    ):
        label = own["case"].iloc[0]
        yield label, own[own["case"] == label]


def yardsticks_table(evidence: Evidence) -> pd.DataFrame:
    tables = [
        own.groupby(["distribution", "classifier"], sort=False)[["real", "simulated"]].mean()
        for _, own in _by_law(evidence)
    ]
    return pd.concat(tables).reset_index().rename(columns={"real": "real error", "simulated": "simulated risk"})


def doubts_on_realism(evidence: Evidence) -> Iterator[str]:
    for label, rows in _by_law(evidence):
        name, count = rows["distribution"].iloc[0], rows["rows"].iloc[0]
        errors = rows.groupby("classifier")[["real", "simulated"]].mean()
        least, bayes_risk = errors["real"].min(), min(evidence.facts[label].bayes_risks.values(), default=math.nan)
        if bayes_risk < min(least / 4, least - 2 * math.sqrt(least / count)):
            yield (
                f"{name}: R* = {bayes_risk:.2g} is far below every cross-validated error on the real rows, of which "
                f"the least is {least:.2g}. The model is probably much easier than the data. {_REMEDY}"
            )
        if reversed_pair := _clearest_reversal(rows, errors):
            better, worse = reversed_pair
            real, simulated = errors["real"], errors["simulated"]
            yield (
                f"{name}: the model reverses a ranking. On the real rows {better} errs {real[better]:.2g} and {worse} "
                f"{real[worse]:.2g}; on the model, {simulated[better]:.2g} and {simulated[worse]:.2g}."
            )


def _clearest_reversal(rows: pd.DataFrame, errors: pd.DataFrame) -> tuple[str, str] | None:
    """A pair whose first is better by two standard errors on the real rows, and worse by three on the model."""
    risks = rows.pivot_table("simulated", "replicate", "classifier")
    found = {}
    groups: list[Any] = list(rows.groupby(["classifier", "rival"]))
    for (own, rival), pair in groups:
        lead = errors["real"][rival] - errors["real"][own]
        lag = risks[own] - risks[rival]
        if lead > 2 * math.sqrt(pair["apart"].mean() / pair["rows"].iloc[0]) and lag.mean() > 3 * lag.sem():
            found[own, rival] = lead + lag.mean()
    return max(found, key=found.__getitem__, default=None)
