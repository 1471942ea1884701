"""Standard classifiers' errors on a table, and on the law that was fitted to it."""

from collections.abc import Iterator

import pandas as pd

from simulate.report.content import Evidence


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
