"""The best k of nearest neighbours beside the values of an independent script, and the best t of AdaBoost."""

import math
from collections.abc import Iterator

import pandas as pd

from simulate.analysis.best import best_of, power_law_through
from simulate.core.arrays import floats
from simulate.distributions import Gaussian, GaussianMixture
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Math

SETTING = GaussianMixture((Gaussian(1, (1.5,), weight=0.3), Gaussian(-1, (0.0,), weight=0.7)))
SCRIPT = pd.DataFrame(
    {
        "n": [250, 1000, 4000, 16000],
        "script's k": ["45 to 65", "181 to 257", "513 to 725", "1,723 to 2,435"],
        "script": [0.0038, 0.00102, 0.00030, 0.00010],
        "script's s.e.": [0.0002, 0.00006, 0.00002, 0.00001],
    }
)
"""The k within 10% of the best, and the least excess risk, from a plain script with exact risks and 600 replicates."""


def _slopes(rows: pd.DataFrame, name: str) -> str:
    inner = rows[~rows["at_edge"]]
    lines = [power_law_through(floats(inner["n"]), floats(inner[column])) for column in ("best", "mean")]
    if not (lines[0] and lines[1]):
        return f"The best {name} is at the edge of the grid at too many sizes to give a rate."
    return (
        f"From n = {inner['n'].min()} to {inner['n'].max()}, the best {name} goes from {inner['best'].iloc[0]} to "
        f"{inner['best'].iloc[-1]}, like n^{lines[0][0]:.2f}, and its excess risk falls like n^{lines[1][0]:.2f}."
    )


def findings(evidence: Evidence) -> Iterator[Item]:
    neighbours, rounds = (
        best_of(evidence.results, evidence.summary, evidence.curves, over) for over in ("method.k", "t")
    )
    yield Finding(f"{_slopes(neighbours, 'k')} Theory gives n^0.8 and n^-0.8 for the two Gaussians.")
    yield Finding(f"{_slopes(rounds, 't')} That is for AdaBoost on {rounds['distribution'].iloc[0]}.")
    rate = {Math("n^{-4/5}"): lambda n, quantity: 0.4 * n**-0.8 if quantity == "excess_risk" else math.nan}
    yield Chart("best", "The best number of neighbours", "best", formulas=rate, options={"over": "method.k"})
    yield Chart("best_t", "The best stopping time", "best", options={"over": "t"})
    table = neighbours[["n", "best", "mean", "se"]].merge(SCRIPT)
    if len(table) and all(case.parts.distribution == SETTING for case in evidence.cases if "method.k" in case.varied):
        gap = (table["mean"] - table["script"]) / (table["se"] ** 2 + table["script's s.e."] ** 2) ** 0.5
        table = table.rename(columns={"best": "best k", "mean": "ours", "se": "our s.e."}).assign(
            **{"gap in s.e.": gap.round(1)}
        )
        yield Table(
            "reproduced", "Beside an independent script", table, "The script's k are those within 10% of its best."
        )
