"""The columns of a table of results, and its summary."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.statistics import standard_errors
from simulate.core.columns import CURVE, PARTS

METRICS = ["excess_risk", "excess_phi_risk", "excess_clipped_phi_risk"]
TRAINING = ["train_error", "train_phi_risk"]
LABELS = ["case", *PARTS, "schedule", "alpha"]


def excess_columns(results: pd.DataFrame) -> list[str]:
    """The three standard metrics, and any further ones that the table has."""
    further = [str(name) for name in results if re.fullmatch(r"excess_\w+(?<!_se)", str(name)) and name not in METRICS]
    return METRICS + further


def summarise(results: pd.DataFrame, failed: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """A row per case, schedule, n and metric. Means are never trimmed, since that would hide stuck replicates."""
    rows = results.assign(failed=False).reset_index(drop=True)
    if len(failed):
        rows = pd.concat([rows, failed.assign(failed=True)], ignore_index=True)
    place = [*CURVE, "n"]
    cell = rows.groupby(place, sort=False).ngroup().to_numpy()
    heads = rows.drop_duplicates(place).reindex(columns=[*labels, "n", "t"]).reset_index(drop=True)
    if "t" in rows:  # which varies under a stopping rule
        heads["t"] = rows["t"].astype(float).groupby(cell).quantile(interpolation="lower").to_numpy()
        if heads["t"].notna().all() and rows["t"].dtype != float:
            heads["t"] = heads["t"].astype(int)
    lost = rows["failed"].groupby(cell).sum().to_numpy()
    metrics = excess_columns(results) + TRAINING
    values = pd.Series(rows.reindex(columns=metrics).astype(float).to_numpy().T.ravel())
    own = (len(heads) * np.arange(len(metrics))[:, None] + cell).ravel()  # a cell for each metric too
    metric, head = np.divmod(np.arange(len(metrics) * len(heads)), max(len(heads), 1))
    table = heads.take(head).reset_index(drop=True)
    table = table.assign(metric=pd.Series(metrics).array[metric], **_statistics(values, own), failed=lost[head])
    is_shown = (table["replicates"] > 0) | ((table["failed"] > 0) & (table["metric"] == "excess_risk"))
    return table.set_axis(head)[is_shown.to_numpy()].sort_index(kind="stable").reset_index(drop=True)


def _statistics(values: "pd.Series[float]", cell: Any) -> dict[str, Any]:
    """Those of each cell, given the number of each value's."""
    grouped = values.groupby(cell)
    return {
        "mean": grouped.mean(),
        "se": standard_errors(values, cell),
        "median": grouped.median(),
        "worst": grouped.max(),
        "replicates": grouped.count(),
    }
