"""Boosting's margin against the linear programme's optimum, and the ℓ1 margin against the SVM's ℓ2."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.words import listed
from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence, largest_n
from simulate.report.options import Math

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
    yield from _least_margins(cycling, path)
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


def _least_margins(cycling: pd.DataFrame, path: pd.DataFrame) -> Iterator[Chart]:
    yield Chart(
        "least_margin",
        "The least margin on the 8×8 example",
        "least_margin",
        "Margins below 0.2, in the first rounds, are left out.",
        cycling[cycling["least_margin"] >= 0.2],
        {"maximum margin": lambda _: cycling["optimum"].iloc[0], "1/3": lambda _: 1 / 3},
        {"color": "algorithm", "yscale": "linear"},
    )
    options = {"labels": {"shortfall": "maximum − least margin"}, "yscale": "log"}
    yield Chart("shortfall", "The least margin on random samples", "shortfall", rows=path, options=options)


def _dimensions(rows: pd.DataFrame) -> Chart:
    caption = (
        f"X is uniform on the corners of a cube, and Y is the majority of 3 coordinates (sparse) or of all "
        f"(dense); n = {rows['n'].iloc[0]}."
    )
    labels = _NAMES | {"margin": "maximum margin", "d": Math("d"), "sparse": "sparse target", "dense": "dense target"}
    options = {"x": "d", "color": "norm", "panel": "target", "labels": labels}
    return Chart(
        "dimension", "ℓ1 against ℓ2 as the dimension grows", ["margin", "risk"], caption, rows, options=options
    )


def _cost(rows: pd.DataFrame) -> Chart:
    labels = _NAMES | {"adaboost": f"{rows['rounds'].iloc[0]:,} rounds of AdaBoost", "seconds": "CPU seconds"}
    caption = "Times with d = 65, on the machine that ran the job. Other solvers may be faster."
    options = {"x": "n", "color": "solver", "stat": "median", "yscale": "log", "labels": labels}
    return Chart("cost", "The cost of each against n", "seconds", caption, rows, options=options)
