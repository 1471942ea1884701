"""True risk along the whole path, and over every exponent of t."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.colors import LogNorm

from simulate.core.numerals import size, with_error
from simulate.core.words import listed
from simulate.report import style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.layout import column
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
        group = group.assign(name=column(evidence.name(case, s) for s in group["schedule"]))
        proved = [found.claim is Claim.CONSISTENT for found in evidence.coverage(group)]
        yield _paths(path, group, f"paths{suffix}", prefix)
        yield _heat_map(group.assign(proved=proved), f"heat_map{suffix}", prefix)
        caption = (
            "Choosing t with the true risk stands in for the sequence whose existence Jiang (2004) proved. It is no "
            "rule for real data."
        )
        yield Table(f"best_t{suffix}", f"{prefix}The best stopping time", best, caption)


def _paths(path: pd.DataFrame, means: pd.DataFrame, name: str, prefix: str) -> Plot:
    figure, (ax,) = style.panels(1, wide=True)
    lowest = []
    for color, (n, group) in zip(style.shades(path["n"].nunique()), path.groupby("n"), strict=True):
        curve = style.averaged(group, "round", "excess_risk")
        style.band(ax, curve["round"], curve, f"n = {size(int(str(n)))}", color=color, linewidth=1)
        lowest.append(curve.iloc[curve["mean"].argmin()])
    ring: dict[str, Any] = {"color": "crimson", "markerfacecolor": "none", "markersize": 8, "zorder": 4}
    ax.plot([row["round"] for row in lowest], [row["mean"] for row in lowest], "o", label="lowest mean", **ring)
    for k, (schedule, marks) in enumerate(means[means["alpha"].notna()].groupby("name", sort=False)):
        ax.plot(
            marks["t"],
            marks["mean"],
            linestyle="",
            label=style.text(schedule),
            markeredgecolor="white",
            markeredgewidth=0.4,
            markersize=5,
            **style.look(k),
        )
    style.log_axes(ax, "$t$", style.EXCESS)
    style.legend(figure)
    return Plot(
        name,
        f"{prefix}Risk along the path",
        figure,
        f"One line for each n, with a marker where each schedule stops. {style.BANDS}",
    )


def _heat_map(means: pd.DataFrame, name: str, prefix: str) -> Plot:
    exponent = (
        (1 - means["alpha"])
        .mask(means["alpha"].isna() & (means.groupby("schedule")["t"].transform("max") == 1), 0.0)
        .round(6)
    )
    grid = 100 * means.assign(exponent=exponent).dropna(subset="exponent").pivot_table("mean", "exponent", "n")[::-1]
    figure, (ax,) = style.panels(1, wide=True)
    if (grid > 0).any(axis=None):
        positive = grid.where(grid > 0)
        norm = LogNorm(np.nanmin(positive), 1.001 * np.nanmax(positive))
        bar = {"label": f"{style.EXCESS}, in percent"}
        sns.heatmap(
            grid.clip(lower=norm.vmin),
            ax=ax,
            norm=norm,
            cmap="viridis",
            annot=grid,
            fmt=".2g",
            annot_kws={"size": 7},
            cbar_kws=bar,
            xticklabels=[size(int(n)) for n in grid.columns],
        )
    ax.set(xlabel="$n$", ylabel="exponent $p$ in $t = n^p$")
    ax.tick_params(axis="y", labelrotation=0)
    covered = [f"{value:g}" for value in sorted(set(exponent[means["proved"]].dropna()))]
    theorem = f"the exponents {listed(covered)}" if covered else "none of these rows"
    caption = f"Mean excess risk, in percent. A theorem covers {theorem}. Blank cells were left out for their cost."
    return Plot(name, f"{prefix}Every exponent of t", figure, caption)
