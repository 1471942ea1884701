"""Excess φ-risk = estimation error + approximation error, over ℓ1 balls of radius γ."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.errors import InputError
from simulate.core.power_law import as_power_law
from simulate.core.words import listed
from simulate.methods import L1Constrained
from simulate.report import style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence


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
    yield _against_gamma(rows)
    yield _against_n(rows)
    columns = ["gamma", "n", "estimation", "se", "approximation", "discretisation", "mean"]
    caption = "The standard error is that of the estimation error and of the sum alike."
    yield Table(
        "decomposition",
        "The errors at the largest n",
        rows.loc[rows["n"] == last["n"], columns].rename(columns={"mean": "sum"}),
        caption,
    )


def _against_gamma(rows: pd.DataFrame) -> Plot:
    sizes = sorted(set(rows["n"]))
    shown = sorted({sizes[0], sizes[len(sizes) // 2], sizes[-1]})
    figure, axes = style.panels(len(shown), shape=1.05, sharey=True)
    for ax, n in zip(axes, shown, strict=True):
        group = rows[rows["n"] == n]
        style.band(ax, group["gamma"], group.assign(mean=group["estimation"]), "estimation error", **style.look(0))
        ax.plot(group["gamma"], group["approximation"], label="approximation error", **style.look(1))
        style.band(ax, group["gamma"], group, "their sum", color=style.INK, marker="D")
        style.log_axes(ax, r"$\gamma$", r"excess $\varphi$-risk", f"n = {n}")
    style.legend(figure)
    caption = (
        f"The approximation error is the least excess φ-risk over γ·co(F), found on a fine grid of P. {style.BANDS}"
    )
    return Plot("decomposition", "Against the radius γ", figure, caption)


def _against_n(rows: pd.DataFrame) -> Plot:
    figure, (estimation, total) = style.panels(2)
    for color, (gamma, group) in zip(style.shades(rows["gamma"].nunique()), rows.groupby("gamma"), strict=True):
        style.band(
            estimation,
            group["n"],
            group.assign(mean=group["estimation"]),
            rf"$\gamma = {gamma:g}$",
            color=color,
            marker="o",
        )
        style.band(total, group["n"], group, color=color, marker="o")
        total.axhline(group["approximation"].iloc[0], color=color, linestyle="--", linewidth=0.7)
    total.plot([], [], "--", color=style.INK, label="approximation error")
    style.log_axes(estimation, "$n$", "estimation error")
    style.log_axes(total, "$n$", style.EXCESS_PHI)
    style.legend(figure)
    return Plot(
        "decomposition_by_n",
        "Against n",
        figure,
        f"For a fixed γ the sum falls only to its approximation error. {style.BANDS}",
    )
