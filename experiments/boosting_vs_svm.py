"""Boosting's margin against the linear programme's optimum, and the ℓ1 margin against the SVM's ℓ2."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.words import listed
from simulate.report import style
from simulate.report.content import Finding, Item, Plot
from simulate.report.evidence import Evidence, largest_n

_NAMES = {"l1": "ℓ1 (boosting's programme)", "l2": "ℓ2 (the SVM's)"}


def findings(evidence: Evidence) -> Iterator[Item]:
    cycling, optimum = evidence.table("cycling"), largest_n(evidence.table("optimum"))
    path = largest_n(evidence.table("path")).merge(optimum[["case", "replicate", "optimum"]], on=["case", "replicate"])
    path = path.assign(shortfall=path["optimum"] - path["least_margin"])
    ends = cycling.groupby("algorithm", sort=False)["least_margin"].last()
    yield Finding(
        f"On the 8×8 example the maximum margin is {cycling['optimum'].iloc[0]:.4f}. After {cycling['round'].max():,} "
        "rounds "
        f"{listed([f'{name} has {value:.4f}' for name, value in ends.items()])}."
    )
    last = path[path["round"] == path["t"]].groupby("case", sort=False)["shortfall"].agg(["mean", "max"])
    gaps = [f"{case} ends {row['mean']:.2g} below it (at most {row['max']:.2g})" for case, row in last.iterrows()]
    yield Finding(f"On random samples the maximum averages {optimum['optimum'].mean():.4f}; {listed(gaps)}.")
    yield _least_margins(cycling, path.assign(case=path["case"].map(lambda case: str(evidence.name(case)))))
    dimension = evidence.table("dimension")
    widest = dimension[dimension["d"] == dimension["d"].max()]
    for target, group in widest.groupby("target", sort=False):
        means = group.groupby("norm")[["margin", "risk"]].mean()
        pairs = [
            f"the ℓ{str(norm)[1]} margin is {row['margin']:.3f} with risk {row['risk']:.3f}"
            for norm, row in means.iterrows()
        ]
        yield Finding(
            f"For a {target} target with d = {group['d'].iloc[0]} and n = {group['n'].iloc[0]}, {listed(pairs)}."
        )
    yield _dimensions(dimension)
    yield _cost(evidence.table("cost"))


def _least_margins(cycling: pd.DataFrame, path: pd.DataFrame) -> Plot:
    figure, (example, sample) = style.panels(2)
    for k, (name, group) in enumerate(cycling.groupby("algorithm", sort=False)):
        example.plot(group["round"], group["least_margin"], color=style.PALETTE[k], label=name)
    style.reference_line(example, cycling["optimum"].iloc[0], "maximum margin")
    example.axhline(1 / 3, color="0.6", linestyle=":", linewidth=0.9, label="1/3")
    example.set(ylim=(0.2, 0.39))
    style.log_axes(example, "$t$", "least margin", "the 8×8 example", scales="x")
    style.bands(sample, path, "round", "shortfall", marker="")
    style.log_axes(sample, "$t$", "maximum − least margin", f"{path['distribution'].iloc[0]}, n = {path['n'].iloc[0]}")
    style.legend(figure)
    caption = f"Left: margins below 0.2, in the first rounds, are off the scale. Right: {style.BANDS}"
    return Plot("least_margin", "The least margin against the optimum", figure, caption)


def _dimensions(rows: pd.DataFrame) -> Plot:
    figure, axes = style.panels(4)
    rows = rows.assign(norm=rows["norm"].map(_NAMES))
    for k, (target, group) in enumerate(rows.groupby("target", sort=False)):
        for ax, column, scales in ((axes[k], "margin", "xy"), (axes[2 + k], "risk", "x")):
            style.bands(ax, group, "d", column, by="norm")
            style.log_axes(
                ax, "$d$", f"maximum {column}" if column == "margin" else "its true risk", f"{target} target", scales
            )
    style.legend(figure)
    caption = (
        f"X is uniform on {{±1}}^d, and Y is the majority of 3 coordinates (sparse) or of all (dense); n = "
        f"{rows['n'].iloc[0]}. {style.BANDS}"
    )
    return Plot("dimension", "ℓ1 against ℓ2 as the dimension grows", figure, caption)


def _cost(rows: pd.DataFrame) -> Plot:
    figure, (ax,) = style.panels(1)
    names = _NAMES | {"adaboost": f"{rows['rounds'].iloc[0]:,} rounds of AdaBoost"}
    for k, (solver, group) in enumerate(rows.groupby("solver", sort=False)):
        ax.plot(group.groupby("n")["seconds"].median(), label=names[str(solver)], **style.look(k))
    style.log_axes(ax, "$n$", "CPU seconds")
    style.legend(figure)
    caption = (
        "Median times with d = 65, on the machine that ran the job. They compare these solvers, and not the best "
        "possible ones."
    )
    return Plot("cost", "The cost of each against n", figure, caption)
