"""Excess φ-risk = estimation error + approximation error, over ℓ1 balls of radius γ."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.errors import InputError
from simulate.core.power_law import as_power_law
from simulate.core.words import listed
from simulate.methods import L1Constrained
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.options import Math


def decomposed(evidence: Evidence) -> pd.DataFrame:
    """For each γ and n: the mean excess φ-risk, the population reference, and their difference."""
    methods = {case.label: case.parts.method for case in evidence.cases}
    radii = {label: as_power_law(m.gamma)(1) for label, m in methods.items() if isinstance(m, L1Constrained)}
    if len(set(radii.values())) < len(methods):
        raise InputError("the decomposition needs cases of l1_constrained that differ in method.gamma alone")
    balls = evidence.table("references").query("kind == 'ball'")
    balls = balls.rename(columns={"excess_phi_risk": "approximation", "excess_phi_risk_error": "discretisation"})
    rows = evidence.means("excess_phi_risk").merge(balls[["case", "approximation", "discretisation"]], on="case")
    return rows.assign(gamma=rows["case"].map(radii), estimation=rows["mean"] - rows["approximation"]).sort_values(
        ["n", "gamma"]
    )


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = decomposed(evidence)
    first, last = rows.iloc[0], rows.iloc[-1]
    best = rows.loc[rows.groupby("n")["mean"].idxmin()]
    yield Finding(
        f"As γ goes from {first['gamma']:g} to {last['gamma']:g}, the approximation error goes from "
        f"{first['approximation']:.3g} "
        f"to {last['approximation']:.3g}. The error of each is at most "
        f"{rows['discretisation'].max():.1e}."
    )
    widest = rows[rows["gamma"] == last["gamma"]]
    yield Finding(
        f"At γ = {last['gamma']:g} the estimation error goes from {widest['estimation'].iloc[0]:.3g} at n = "
        f"{first['n']} "
        f"to {last['estimation']:.3g} at n = {last['n']}."
    )
    yield Finding(
        "Their sum is least at "
        f"{listed([f'γ = {g:g} for n = {n}' for g, n in zip(best['gamma'], best['n'], strict=True)])}."
    )
    yield from _charts(evidence, rows)
    columns = ["gamma", "n", "estimation", "se", "approximation", "discretisation", "mean"]
    caption = "The standard error is that of the estimation error and of the sum alike."
    yield Table(
        "decomposition",
        "The errors at the largest n",
        rows.loc[rows["n"] == last["n"], columns].rename(columns={"mean": "sum"}),
        caption,
    )


def _charts(evidence: Evidence, means: pd.DataFrame) -> Iterator[Chart]:
    rows = evidence.results[["case", "n", "replicate", "excess_phi_risk"]]
    rows = rows.merge(means[["case", "n", "gamma", "approximation"]]).drop(columns="case").sort_values(["n", "gamma"])
    rows["estimation"] = rows["excess_phi_risk"] - rows["approximation"]
    sizes = sorted(set(rows["n"]))
    errors = {"estimation": "estimation error", "approximation": "approximation error"}
    labels = errors | {"gamma": Math(r"\gamma"), "quantity": "excess φ-risk"}
    yield Chart(
        "decomposition",
        "Against the radius γ",
        [*errors, "excess_phi_risk"],
        "The approximation error is the least excess φ-risk over γ·co(F), found on a fine grid of P.",
        rows[rows["n"].isin([sizes[0], sizes[len(sizes) // 2], sizes[-1]])],
        options={
            "x": "gamma",
            "color": "quantity",
            "panel": "n",
            "yscale": "log",
            "labels": labels | {"excess_phi_risk": "their sum"},
        },
    )
    options = {"x": "n", "color": "gamma", "yscale": "log", "labels": labels}
    yield Chart("estimation_by_n", "The estimation error against n", "estimation", rows=rows, options=options)
    least = dict(zip(rows["gamma"], rows["approximation"], strict=True))
    caption = "For a fixed γ the sum falls only to its approximation error."
    formulas = {"approximation error": lambda n, gamma: least[gamma]}
    yield Chart("decomposition_by_n", "The sum against n", "excess_phi_risk", caption, rows, formulas, options)
