"""The columns of a table of results, and its summary."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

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
    place = [*CURVE, "n"]
    both = pd.concat(
        [results.assign(failed=False), failed.assign(failed=True)] if len(failed) else [results.assign(failed=False)]
    )
    heads = both.drop_duplicates(place).reindex(columns=[*labels, "n", "t"])
    cell = both.groupby(place, sort=False).ngroup().to_numpy()
    if "t" in both:  # which varies under a stopping rule
        heads["t"] = both["t"].astype(float).groupby(cell).quantile(interpolation="lower").to_numpy()
        if heads["t"].notna().all() and both["t"].dtype != float:
            heads["t"] = heads["t"].astype(int)
    lost = both["failed"].groupby(cell).sum().to_numpy()
    pieces = []
    for metric in excess_columns(results) + TRAINING:
        if metric in both:
            values = both[metric].astype(float).reset_index(drop=True)
        else:
            values = pd.Series(np.nan, range(len(both)))
        grouped = values.groupby(cell)
        # Scaled by the largest value, so that the squares of a φ-risk near overflow stay finite.
        scale = values.abs().groupby(cell).max().replace(0, 1).to_numpy()
        with np.errstate(invalid="ignore"):  # an overflow has no error
            spread = (values / scale[cell]).groupby(cell).sem().to_numpy() * scale
        columns: dict[str, Any] = {
            "mean": grouped.mean(),
            "se": spread,
            "median": grouped.median(),
            "worst": grouped.max(),
        }
        piece = heads.reset_index(drop=True).assign(metric=metric, **columns, replicates=grouped.count(), failed=lost)
        pieces.append(piece[(piece["replicates"] > 0) | ((piece["failed"] > 0) & (metric == METRICS[0]))])
    return pd.concat(pieces).sort_index(kind="stable").reset_index(drop=True)
