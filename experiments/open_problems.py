"""What the proof leaves open: other losses, real-valued base functions, and true rates."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from simulate.core.numerals import with_error
from simulate.core.words import listed
from simulate.distributions import Tsybakov
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.names import typeset
from simulate.report.options import Math
from simulate.report.quantities import EXCESS, EXCESS_PHI
from simulate.report.wording import stated
from simulate.theory.coverage import Claim


def findings(evidence: Evidence) -> Iterator[Item]:
    overall = evidence.overall
    uncovered = overall[[found.claim is not Claim.CONSISTENT for found in evidence.coverage(overall)]]
    rows: list[Any] = list(uncovered.itertuples())
    if rows:
        verdicts = [f"{row.case} with {row.schedule} is {stated(row)}" for row in rows]
        yield Finding(f"Where no theorem covers the last round, {listed(verdicts)}.")
    if any(row.loss == "logistic" for row in rows):
        yield Finding(
            "For the logistic loss, Telgarsky (2013) proves consistency of the round of least training error."
        )
    descent = evidence.tables.get("descent", pd.DataFrame())
    if len(descent):
        least = descent.groupby("case", sort=False)["curvature_ratio"].min()
        yield Finding(
            "Step 4 needs the second derivative along a step to stay a fixed share of the risk. The least share "
            f"measured is {listed([f'{value:.3g} for {case}' for case, value in least.items()])}."
        )
        optima = {c.label: c.parts.distribution.optimal_phi_risk(c.parts.fitting[1]) for c in evidence.cases}
        descent = descent.assign(excess=descent["train_phi_risk"] - descent["case"].map(optima))
        first = descent[(descent["case"] == descent["case"].iloc[0]) & (descent["round"] > 1)]
        excess = first.groupby("round")["excess"].mean()
        if len(excess) > 1 and excess.iloc[0] > 0:
            start, end = excess.index[0], excess.index[-1]
            yield Finding(
                f"For {evidence.name(first['case'].iloc[0])}, the training φ-risk is {_beside(excess[start])} R_φ* "
                f"after {start} rounds, and {_beside(excess[end])} it after {end}. The known bound on that gap shrinks "
                f"only to {np.sqrt(np.log(start) / np.log(end)):.0%} of its size over the same rounds."
            )
        yield from _descent(descent)
    rates = _rates(evidence)
    if len(rates):
        risk = rates[rates["metric"] == "excess_risk"]
        pairs = [
            f"{with_error(row['rate'], row['rate_high'] - row['rate'], 1)} for {row['noise_exponent']:g}"
            for row in risk.to_dict("records")
        ]
        yield Finding(
            "Where a power law n^−b fits the excess risk over the upper half of the sizes, b is, by Tsybakov's noise "
            f"exponent and with 95% intervals, {listed(pairs) if pairs else 'nowhere to be had'}."
        )
        yield _rate_chart(rates)
        yield Table(
            "rates",
            "Rates by noise exponent",
            rates.drop(columns="case"),
            "The mean excess falls like n^−rate over the upper half of the sizes.",
        )


def _beside(gap: float) -> str:
    return f"{abs(gap):.2g} {'above' if gap > 0 else 'below'}"


def _rates(evidence: Evidence) -> pd.DataFrame:
    exponents = {
        c.label: 1 / c.parts.distribution.p for c in evidence.cases if isinstance(c.parts.distribution, Tsybakov)
    }
    rows = evidence.verdicts.assign(noise_exponent=evidence.verdicts["case"].map(exponents)).dropna(
        subset=["noise_exponent", "rate"]
    )
    rows = rows[rows["metric"].isin(["excess_risk", "excess_phi_risk"])].sort_values(["metric", "noise_exponent"])
    return rows[["case", "noise_exponent", "schedule", "metric", "rate", "rate_low", "rate_high"]]


def _descent(descent: pd.DataFrame) -> Iterator[Chart]:
    opening = f"The first {descent['replicate'].nunique()} replicates are used."
    groups = descent.groupby(["case", "schedule", "n", "round"], sort=False)
    rows = groups.agg(curvature=("curvature_ratio", "min"), excess=("excess", "mean")).reset_index()
    yield Chart(
        "curvature",
        "The curvature along a step",
        "curvature",
        f"{opening} This is their least ratio along each step, with h_t scaled to a largest value of 1.",
        rows,
        options={
            "xscale": "log",
            "yscale": "log",
            "labels": {"curvature": Math(r"second derivative / $\hat R_\varphi$")},
        },
    )
    rows = rows[rows["round"] > 1]
    rows = rows.assign(fall=rows["excess"] / rows.groupby(["case", "schedule"])["excess"].transform("first").abs())
    yield Chart(
        "descent",
        "The descent of the training φ-risk",
        "fall",
        f"{opening} Overfitting takes their mean below R_φ*. The known bound on such an excess has the shape that is "
        "drawn, which has no constant and so is not itself a bound. The two quadratic losses can coincide.",
        rows,
        {Math(r"shape $(\ln t)^{-1/2}$"): lambda t: np.sqrt(np.log(2) / np.log(t))},
        {
            "xscale": "log",
            "yscale": "linear",
            "labels": {"fall": Math(r"$\hat R_\varphi(f_t) - R_\varphi^*$, relative to $t = 2$")},
        },
    )


def _rate_chart(rates: pd.DataFrame) -> Chart:
    labels = {"noise_exponent": Math("Tsybakov noise exponent $1/p$"), "rate": Math("rate $b$ in $n^{-b}$")}
    labels |= {"excess_risk": Math(EXCESS), "excess_phi_risk": Math(EXCESS_PHI)}
    return Chart(
        "rates",
        "Measured rates in n",
        "rate",
        "The larger the exponent, the faster η leaves ½.",
        rates.drop(columns=["case", "schedule"]).assign(stopping=rates["schedule"].map(typeset)),
        options={"x": "noise_exponent", "color": "metric", "panel": "stopping", "labels": labels},
    )
