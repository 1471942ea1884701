"""The risk after the training error is zero, the margins that explain it, and the two bounds."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from simulate.core.numerals import with_error
from simulate.report import style
from simulate.report.content import Finding, Item, Plot
from simulate.report.evidence import Evidence, largest_n


def findings(evidence: Evidence) -> Iterator[Item]:
    path, margins, bounds = (largest_n(evidence.table(name)) for name in ("path", "margins", "bounds"))
    figure, axes = style.panels(3 * path["case"].nunique(), shape=1.05)
    for k, (case, group) in enumerate(path.groupby("case", sort=False)):
        group = group.assign(risk=group["excess_risk"] + evidence.case(case).parts.distribution.bayes_risk)
        bound = bounds[bounds["case"] == case]
        yield from _sentences(str(case), group, bound)
        _errors(axes[3 * k], group)
        _distributions(axes[3 * k + 1], margins[margins["case"] == case])
        _bounds(axes[3 * k + 2], group, bound)
        style.title(axes[3 * k], evidence.name(case))
    style.legend(figure)
    caption = (
        f"Means over replicates. {style.BANDS} A margin is y·f(x)/Σ|a|. The bounds have the constants of Mohri, "
        "Rostamizadeh and "
        f"Talwalkar (corollaries 3.19 and 7.6) and a VC dimension of at most {bounds['vc_dimension'].max()}; one of 1 "
        "or more says nothing."
    )
    yield Plot("margins", "Errors, margins and bounds", figure, caption)


def _sentences(case: str, path: pd.DataFrame, bounds: pd.DataFrame) -> Iterator[Finding]:
    worst = path.groupby("round")["train_error"].max()
    clean, end = worst.index[worst[::-1].cummax()[::-1] == 0], worst.index[-1]
    risk, least = (path.pivot(index="replicate", columns="round", values=name) for name in ("risk", "least_margin"))
    if len(clean):
        change = risk[end] - risk[clean[0]]
        yield Finding(
            f"For {case}, every replicate's training error is zero from round {clean[0]}. From there to round {end} "
            "the true risk goes from "
            f"{risk[clean[0]].mean():.4f} to {risk[end].mean():.4f} (a paired change of "
            f"{with_error(change.mean(), change.sem())}), "
            f"and the least margin from {least[clean[0]].mean():.3f} to {least[end].mean():.3f}."
        )
    else:
        yield Finding(
            f"For {case}, the training error is not yet zero in every replicate at round {end}, where the true risk is "
            f"{risk[end].mean():.4f}."
        )
    last = bounds[bounds["round"] == end]
    values = {"VC": last["vc_bound"].mean(), "margin": last["margin_bound"].mean()}
    yield Finding(
        f"At round {end}, "
        + " and ".join(f"the {k} bound is {v:.2f}{' (vacuous)' if v >= 1 else ''}" for k, v in values.items())
        + "."
    )


def _errors(ax: Axes, path: pd.DataFrame) -> None:
    for k, (column, label) in enumerate((("risk", "true risk"), ("train_error", "training error"))):
        curve = style.averaged(path, "round", column)
        style.band(ax, curve["round"], curve, label, color=style.PALETTE[k])
    style.log_axes(ax, "$t$", "error", scales="x")


def _distributions(ax: Axes, margins: pd.DataFrame) -> None:
    for color, (t, group) in zip(style.shades(margins["round"].nunique()), margins.groupby("round"), strict=True):
        ax.plot(group.groupby("theta")["share"].mean(), color=color, label=f"margins at $t = {t}$")
    ax.set(xlabel=r"$\theta$", ylabel=r"share of margins $\leq \theta$")


def _bounds(ax: Axes, path: pd.DataFrame, bounds: pd.DataFrame) -> None:
    means = bounds.groupby("round")[["vc_bound", "margin_bound"]].mean()
    ax.plot(path.groupby("round")["risk"].mean(), color=style.PALETTE[0])
    ax.plot(means["vc_bound"], "--", color=style.PALETTE[3], label="VC bound")
    ax.plot(means["margin_bound"], "-.", color=style.PALETTE[4], label="margin bound")
    top = 1.5 * max(means.to_numpy().max(), 1)
    ax.axhspan(1, top, color="0.92", zorder=0, label="vacuous")
    style.log_axes(ax, "$t$", "risk")
    ax.set_ylim(top=top)
