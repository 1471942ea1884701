"""What the proof leaves open: other losses, real-valued base functions, and true rates."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from simulate.core.numerals import with_error
from simulate.core.words import listed
from simulate.distributions import Tsybakov
from simulate.report import style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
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
        yield _descent(
            descent.assign(case=descent["case"].map({c.label: str(evidence.name(c.label)) for c in evidence.cases}))
        )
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
        formulas = [evidence.schedule(*curve).mathematics for curve in rates[["case", "schedule"]].to_numpy()]
        yield _rate_plot(
            rates.assign(schedule=[f or style.text(s) for f, s in zip(formulas, rates["schedule"], strict=True)])
        )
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


def _descent(descent: pd.DataFrame) -> Plot:
    figure, (curvature, fall) = style.panels(2)
    for k, (case, group) in enumerate(descent.groupby("case", sort=False)):
        dashes = ("-", "-", "-", "-", ":")[k % 5]  # the two quadratic losses can coincide
        color, by_round = style.look(k)["color"], group.groupby("round")
        curvature.plot(
            by_round["curvature_ratio"].min(), color=color, linewidth=0.8, linestyle=dashes, label=style.text(case)
        )
        excess = by_round["excess"].mean().loc[2:]
        fall.plot(excess / abs(excess.get(2, 1.0)), color=color, linestyle=dashes)
    rounds = np.geomspace(2, max(descent["round"].max(), 3))
    fall.plot(rounds, np.sqrt(np.log(2) / np.log(rounds)), "--", color=style.INK, label=r"shape $(\ln t)^{-1/2}$")
    style.log_axes(curvature, "$t$", r"second derivative / $\hat R_\varphi$")
    style.log_axes(fall, "$t$", r"$\hat R_\varphi(f_t) - R_\varphi^*$, relative to $t = 2$", scales="x")
    fall.axhline(0, color="0.8", linewidth=0.6, zorder=0)
    style.legend(figure)
    caption = (
        f"The first {descent['replicate'].nunique()} replicates at n = {descent['n'].max()}. Left: the least ratio "
        "along each step, with h_t "
        "scaled to a largest value of 1. Right: the empirical φ-risk less R_φ*, which overfitting takes below zero, "
        "and the shape of the known bound on such an excess. The shape has no constant, so it is not itself a bound."
    )
    return Plot("descent", "Curvature and descent", figure, caption)


def _rate_plot(rates: pd.DataFrame) -> Plot:
    figure, (ax,) = style.panels(1)
    for k, ((schedule, metric), group) in enumerate(rates.groupby(["schedule", "metric"])):
        label = f"{style.EXCESS if metric == 'excess_risk' else style.EXCESS_PHI}, {schedule}"
        ax.plot(group["noise_exponent"], group["rate"], label=label, **style.look(k))
        ax.vlines(group["noise_exponent"], group["rate_low"], group["rate_high"], color=style.look(k)["color"])
    style.log_axes(ax, "Tsybakov noise exponent $1/p$", "rate $b$ in $n^{-b}$", scales="x")
    style.legend(figure)
    return Plot(
        "rates",
        "Measured rates in n",
        figure,
        "Bars are 95% intervals. The larger the exponent, the faster η leaves ½.",
    )
