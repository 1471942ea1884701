"""The risk after the training error is zero, the margins that explain it, and the two bounds."""

from collections.abc import Iterator

import pandas as pd

from simulate.core.numerals import with_error
from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence, largest_n
from simulate.report.options import Math


def findings(evidence: Evidence) -> Iterator[Item]:
    path, margins, bounds = (largest_n(evidence.table(name)) for name in ("path", "margins", "bounds"))
    for case, group in path.groupby("case", sort=False):
        group = group.assign(risk=group["excess_risk"] + evidence.case(case).parts.distribution.bayes_risk)
        yield from _sentences(str(case), group, bounds[bounds["case"] == case])
    options = {"color": "quantity", "labels": {"quantity": "error", "risk": "true risk"}}
    yield Chart("errors", "Errors by round", ["risk", "train_error"], rows=path, options=options)
    labels: dict[str, object] = {
        "theta": Math(r"\theta"),
        "round": Math("t"),
        "share": Math(r"share of margins $\leq \theta$"),
    }
    caption = "The margin of a training point is y·f(x)/Σ|a|."
    yield Chart(
        "margins", "The margins", "share", caption, margins, options={"x": "theta", "color": "round", "labels": labels}
    )
    caption = (
        "The bounds have the constants of Mohri, Rostamizadeh and Talwalkar (corollaries 3.19 and 7.6) and a VC "
        f"dimension of at most {bounds['vc_dimension'].max()}."
    )
    labels = {"quantity": "risk", "risk": "true risk", "vc_bound": "VC bound", "margin_bound": "margin bound"}
    yield Chart(
        "bounds",
        "Two bounds on the risk",
        ["risk", "vc_bound", "margin_bound"],
        caption,
        path.merge(bounds[["case", "n", "replicate", "round", "vc_bound", "margin_bound"]]),
        {"a bound above this says nothing": lambda _: 1},
        {"color": "quantity", "yscale": "log", "labels": labels},
    )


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
