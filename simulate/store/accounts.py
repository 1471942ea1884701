"""What the stored tasks cost, and what they warned of."""

import json

import pandas as pd

from simulate.design.work import Fit
from simulate.store.plan import Plan

COSTS = ["case", "n", "t", "fit_seconds", "fit_seconds_se", "replicates"]
WARNINGS = ["case", "category", "message", "count", "tasks", "n_min", "n_max"]
_TASK = ["owner", "work", "replicate"]


def _by_task(plan: Plan, records: pd.DataFrame) -> pd.DataFrame:
    """With each record's work, and its n if that is a fit."""
    works = [request.work for request in plan.requests]
    described = pd.DataFrame(
        {
            "work": [work.key for work in works],
            "n": pd.array([work.sample.n if isinstance(work, Fit) else None for work in works], "Int64"),
            "asked": [request.t or 0 for request in plan.requests],
        }
    )
    return records.join(described, on="want")


def costs(plan: Plan, records: pd.DataFrame) -> pd.DataFrame:
    """The mean CPU time of one fit, by case and n. One fit serves every schedule, and `t` is how far it ran."""
    rows = _by_task(plan, records).dropna(subset="n").drop_duplicates(["owner", "record"])
    # An older part has only each record's share of the drawing and the fit together.
    seconds = rows["method_seconds"].fillna(rows.groupby(_TASK)["fit_seconds"].transform("sum"))
    rows = rows.assign(seconds=seconds, t=rows["rounds"].fillna(rows["asked"]).astype(int))
    rows = rows[rows["t"] == rows.groupby(["owner", "n"])["t"].transform("max")].drop_duplicates(_TASK)
    grouped = rows.groupby(["owner", "n", "t"], sort=False)["seconds"]
    table = grouped.agg(fit_seconds="mean", fit_seconds_se="sem", replicates="count").reset_index()
    table = table.rename(columns={"owner": "case"}).astype({"n": int})
    return table.assign(t=table["t"].where(table["t"] > 0))[COSTS]


def warned(plan: Plan, records: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and warning, the commonest first. Each of a task's records holds all of its warnings."""
    rows = _by_task(plan, records[records["warnings"].fillna("") != ""]).drop_duplicates(_TASK)
    raised = [
        (owner or table, *warning, n)
        for owner, table, text, n in zip(rows["owner"], rows["table"], rows["warnings"], rows["n"], strict=True)
        for warning in json.loads(text)
    ]
    each = pd.DataFrame(raised, columns=[*WARNINGS[:4], "n"]).astype({"count": int, "n": "Int64"})
    totals = each.groupby(WARNINGS[:3], sort=False).agg(
        count=("count", "sum"), tasks=("count", "size"), n_min=("n", "min"), n_max=("n", "max")
    )
    return totals.reset_index().sort_values("count", ascending=False, kind="stable", ignore_index=True)
