"""What the stored tasks cost, and what they warned of."""

import json

import pandas as pd

from simulate.core.outside_text import WITHHELD
from simulate.core.paths import published

COSTS = ["case", "n", "t", "fit_seconds", "fit_seconds_se", "replicates"]
WARNINGS = ["case", "category", "message", "count", "tasks", "n_min", "n_max"]
_TASK = ["owner", "work", "replicate"]


def costs(records: pd.DataFrame) -> pd.DataFrame:
    """The mean CPU time of one fit, by case and n. One fit serves every schedule, and `t` is how far it ran."""
    rows = records.dropna(subset="n").drop_duplicates(["owner", "record"])
    # Some parts have only each record's share of the drawing and the fit together.
    seconds = rows["method_seconds"].fillna(rows.groupby(_TASK)["fit_seconds"].transform("sum"))
    rows = rows.assign(seconds=seconds, t=rows["rounds"].fillna(rows["asked"]).astype(int))
    rows = rows[rows["t"] == rows.groupby(["owner", "n"])["t"].transform("max")].drop_duplicates(_TASK)
    grouped = rows.groupby(["owner", "n", "t"], sort=False)["seconds"]
    table = grouped.agg(fit_seconds="mean", fit_seconds_se="sem", replicates="count").reset_index()
    table = table.rename(columns={"owner": "case"}).astype({"n": int})
    return table.assign(t=table["t"].where(table["t"] > 0))[COSTS]


def warned(records: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and warning, the commonest first. Each of a task's records holds all of its warnings."""
    rows = records[records["warnings"].fillna("") != ""].drop_duplicates(_TASK)
    if rows.empty:
        return pd.DataFrame(columns=WARNINGS)
    raised = [  # an earlier release may have stored a message whole
        (row["owner"] or row["table"], category, WITHHELD if row["is_private"] else published(message), count, row["n"])
        for row in rows.to_dict("records")
        for category, message, count in json.loads(row["warnings"])
    ]
    each = pd.DataFrame(raised, columns=[*WARNINGS[:4], "n"]).astype({"count": int, "n": "Int64"})
    totals = each.groupby(WARNINGS[:3], sort=False).agg(
        count=("count", "sum"), tasks=("count", "size"), n_min=("n", "min"), n_max=("n", "max")
    )
    return totals.reset_index().sort_values("count", ascending=False, kind="stable", ignore_index=True)
