"""The first figure of Wu, Bartlett, Telgarsky and Yu (ICML 2025), beside the values of an independent script."""

from collections.abc import Iterator

import pandas as pd
from simulate.experiments.measures.examples import decaying_spectrum

from simulate.core.numerals import with_error
from simulate.methods import GradientDescent
from simulate.report.content import Finding, Item, Table
from simulate.report.evidence import Evidence

SCRIPT = {1: 0.039, 12: 0.014, 117: 0.0068, 1082: 0.0092, 10000: 0.022}
"""The mean excess risk of two replicates at n = 1,000, by a plain script that shares no code with ours."""


def findings(evidence: Evidence) -> Iterator[Item]:
    means = evidence.means("excess_risk").dropna(subset="t").sort_values("t")
    for (case, n), rows in means.groupby(["case", "n"], sort=False):
        best, last = rows.iloc[rows["mean"].argmin()], rows.iloc[-1]
        name = f"{case}: " if len(evidence.cases) > 1 else ""
        yield Finding(
            f"{name}At n = {n}, the excess risk is least at t = {best['t']:.0f}, with "
            f"{with_error(best['mean'], best['se'])}. After {last['t']:.0f} rounds it is "
            f"{with_error(last['mean'], last['se'])}."
        )
        parts = evidence.case(case).parts
        if n == 1000 and (parts.distribution, parts.method) == (decaying_spectrum(), GradientDescent()):
            caption = "The gap counts our standard error, and the one that a mean of two replicates has."
            yield Table("reproduced", "Beside an independent script", _beside_the_script(rows), caption)


def _beside_the_script(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["t"].isin(list(SCRIPT))]
    script = rows["t"].map(SCRIPT)
    error = rows["se"] * (1 + rows["replicates"] / 2) ** 0.5
    columns = {"t": rows["t"].astype(int), "script": script, "ours": rows["mean"], "our s.e.": rows["se"]}
    return pd.DataFrame(columns | {"gap in s.e.": ((rows["mean"] - script) / error).round(1)})
