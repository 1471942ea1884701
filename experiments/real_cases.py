"""The intervals and verdicts of verdict_calibration's real cases, beside limits that were derived without them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from simulate.report.content import Finding, Item, Table
from simulate.report.evidence import Evidence

TRUTHS = {True: "reaches R*", False: "stays above R*"}
VISIBLE = 0.0004
"""A lower limit may be far below all that can be run."""


def real_cases(evidence: Evidence) -> pd.DataFrame:
    """A row for each curve of known limit. An interval holds the truth if it meets the truth's own error."""
    known = pd.read_csv(Path(__file__).parent / "measures" / "truths.csv")
    known = known.rename(columns={"case": "title", "limit": "truth"})
    rows = evidence.overall.drop_duplicates("case", keep=False).merge(evidence.curves[["case", "title"]]).merge(known)
    right = np.where(rows["truth"] == 0, "converging", "plateau")
    rows["outcome"] = np.select(
        [rows["verdict"] == "inconclusive", rows["verdict"] == right], ["inconclusive", "right"], "wrong"
    )
    rows["holds"] = (rows["floor_low"] <= rows["truth"] + rows["error"]) & (
        rows["truth"] - rows["error"] <= rows["floor_high"]
    )
    rows["kind"] = np.where(rows["search"].isna(), "other", "boosting")
    shown = [
        "case",
        "kind",
        "truth",
        "because",
        "floor_low",
        "floor_high",
        "holds",
        "verdict",
        "basis",
        "n_far",
        "outcome",
    ]
    return rows[shown]


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Counts for each kind of method and of truth."""
    events = pd.DataFrame({"runs": 1, "interval holds": rows["holds"]})
    events = events.join(
        pd.get_dummies(rows["outcome"]).reindex(columns=["right", "inconclusive", "wrong"], fill_value=0)
    )
    groups = [rows["kind"].rename("method"), (rows["truth"] == 0).map(TRUTHS)]
    return events.astype(int).groupby(groups).sum().reset_index()


def on_real_cases(rows: pd.DataFrame) -> Iterator[Item]:
    consistent, floors = rows[rows["truth"] == 0], rows[rows["truth"] >= VISIBLE]
    yield Finding(
        f"In {len(rows)} runs of real cases, the interval holds the true limit {rows['holds'].mean():.1%} of the time, "
        f"and {(rows['outcome'] == 'right').mean():.1%} are decided and right. "
        f"{(consistent['verdict'] == 'plateau').sum()} of the {len(consistent)} consistent ones are called a plateau, "
        f"and {(floors['verdict'] == 'converging').sum()} of the {len(floors)} with a limit of {VISIBLE:g} or more are "
        "taken to reach R*."
    )
    yield Table("real", "Real cases", scores(rows))
    yield Table("real_cases", "Each real case", rows, "The truth is the limit, which no finite range of n can show.")
