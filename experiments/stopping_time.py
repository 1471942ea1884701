"""True risk along the whole path, and over every exponent of t."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.numerals import with_error
from simulate.core.words import listed
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Math
from simulate.theory.coverage import Claim


def best_rounds(path: pd.DataFrame) -> pd.DataFrame:
    """For each n, the best measured round of each replicate's path, chosen with the true risk."""
    best = path.loc[path.groupby(["n", "replicate"])["excess_risk"].idxmin()].groupby("n")
    return best.agg(
        median_best_t=("round", "median"), excess_risk=("excess_risk", "mean"), se=("excess_risk", "sem")
    ).reset_index()


def findings(evidence: Evidence) -> Iterator[Item]:
    means, phi = evidence.means("excess_risk"), evidence.means("excess_phi_risk")
    for k, (case, path) in enumerate(evidence.table("path").groupby("case", sort=False)):
        group, best = means[means["case"] == case], best_rounds(path)
        prefix, suffix = ("", "") if len(evidence.cases) == 1 else (f"{case}: ", f"_{k + 1}")
        first, last = best.iloc[0], best.iloc[-1]
        yield Finding(
            f"{prefix}The best t of a path has median {first['median_best_t']:g} at n = {first['n']:.0f} and "
            f"{last['median_best_t']:g} "
            f"at n = {last['n']:.0f}, where stopping at it leaves an excess risk of "
            f"{with_error(last['excess_risk'], last['se'])}."
        )
        for schedule, curve in group[group["alpha"].between(-1, 0)].groupby("schedule", sort=False):
            tail = curve.tail(3)
            risks = phi[(phi["case"] == case) & (phi["schedule"] == schedule)].tail(3)["median"]
            yield Finding(
                f"{prefix}With {schedule}, the excess risk is "
                f"{listed([f'{v:.2g}' for v in tail['mean']])} at "
                f"n = {listed([str(n) for n in tail['n']])}; the median excess φ-risk goes from {risks.iloc[0]:.3g} to "
                f"{risks.iloc[-1]:.3g}."
            )
        options, sizes = {"color": "n", "width": "two"}, sorted(set(path["n"]))
        shown = path[path["n"].isin(sizes[:: -1 - len(sizes) // 8])]  # so that their shades can be told apart
        yield Chart(f"paths{suffix}", f"{prefix}Risk along the path", "excess_risk", rows=shown, options=options)
        yield _heat_map(evidence, evidence.results[evidence.results["case"] == case], f"heat_map{suffix}", prefix)
        caption = (
            "Choosing t with the true risk stands in for the sequence whose existence Jiang (2004) proved. It is no "
            "rule for real data."
        )
        yield Table(f"best_t{suffix}", f"{prefix}The best stopping time", best, caption)


def _heat_map(evidence: Evidence, rows: pd.DataFrame, name: str, prefix: str) -> Chart:
    is_one_round = rows["alpha"].isna() & (rows.groupby("schedule")["t"].transform("max") == 1)
    rows = rows.assign(exponent=(1 - rows["alpha"]).mask(is_one_round, 0.0).round(6)).dropna(subset="exponent")
    curves = rows.drop_duplicates("schedule")
    proved = curves[[found.claim is Claim.CONSISTENT for found in evidence.coverage(curves)]]
    covered = [f"{value:g}" for value in sorted(proved["exponent"])]
    theorem = f"the exponents {listed(covered)}" if covered else "none of these rows"
    labels = {"exponent": Math("exponent $p$ in $t = n^p$"), "excess_percent": Math("$R(f) - R^*$, in percent")}
    return Chart(
        name,
        f"{prefix}Every exponent of t",
        "excess_percent",
        f"A theorem covers {theorem}. Blank cells were left out for their cost.",
        rows[["n", "exponent", "replicate"]].assign(excess_percent=100 * rows["excess_risk"]),
        options={"x": "n", "y": "exponent", "width": "two", "labels": labels},
    )
