"""Training error ≤ ∏Z_t ≤ exp(−2Σγ_t²)."""

from collections.abc import Iterator

import pandas as pd

from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence, largest_n
from simulate.report.options import Math


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = evidence.table("training")
    rows = rows[rows["normalisers"] > 0]  # a round without error ends the fit with a finite step, where Z would be 0
    slack = 1 + 1e-12
    holds = (rows["train_error"] <= rows["product"] * slack) & (rows["product"] <= rows["exponential"] * slack)
    if len(rows):
        yield Finding(
            f"Training error ≤ ∏Z ≤ exp(−2Σγ²) holds in {holds.sum()} of {len(rows)} rounds, and ∏Z equals the "
            f"empirical exponential risk to a relative {(rows['product'] / rows['exp_risk'] - 1).abs().max():.0e}."
        )
    else:
        yield Finding("In every fit the first base function makes no error, so ∏Z is zero at once.")
    first = largest_n(evidence.table("training")).query("replicate == 0")
    for case, group in first.groupby("case", sort=False):
        n, t = group["n"].iloc[0], group["round"]
        zero, forced = t[group["train_error"] == 0], t[group["product"] < 1 / n]
        if len(zero):
            reached = f"first reaches zero at round {zero.iloc[0]}"
        else:
            reached = f"ends at {group['train_error'].iloc[-1]:.3g}"
        yield Finding(
            f"In the first replicate of {case} the training error {reached}; "
            + (
                f"∏Z falls below 1/n, which forces zero, at round {forced.iloc[0]}."
                if len(forced)
                else f"∏Z ends at {group['product'].iloc[-1]:.3g}."
            )
        )
    yield from _charts(first)


def _charts(rows: pd.DataFrame) -> Iterator[Chart]:
    n, bounds = rows["n"].max(), ["product", "exponential"]
    labels = {
        "product": Math(r"\Pi_s\, Z_s"),
        "exponential": Math(r"\exp(-2\,\Sigma_s\, \gamma_s^2)"),
        "quantity": "error",
    }
    yield Chart(
        "training_error_bound",
        "The bound by round",
        ["train_error", *bounds],
        "The first replicate. A bound is followed until it is well under 1/n, which forces a training error of zero.",
        rows.assign(**{name: rows[name].where(rows[name] > 0.2 / n) for name in bounds}),
        {Math("1/n"): lambda _: 1 / n},
        {"color": "quantity", "yscale": "log", "labels": labels},
    )
    options = {"labels": {"edge": Math(r"\gamma_t = 1/2 - \varepsilon_t")}}
    yield Chart(
        "edges",
        "The edge of each round",
        "edge",
        "The first replicate.",
        rows.assign(edge=rows["edges"] / 2),
        options=options,
    )
