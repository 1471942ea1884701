"""Seven losses of three classes, and learning curves beside the Bayes risks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulate.core.arrays import Floats, floats
from simulate.core.words import listed
from simulate.design.measurement import Job, Rows
from simulate.distributions import Distribution
from simulate.losses.vector import NAMED
from simulate.multiclass import Partition, calibration
from simulate.report import sheet, style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.sentences import answer
from simulate.report.triangle import draw_triangle


@dataclass(frozen=True)
class Triangles(Job):
    """Each loss's gaps at each η, with what `calibration` says of it."""

    losses: tuple[str, ...] = tuple(NAMED)
    table = "triangles"

    def run(self, rng: np.random.Generator) -> Rows:
        tables = []
        for found in map(calibration, self.losses):
            columns = {
                f"{name}{k}": values[:, k]
                for name, values in (("eta", found.eta), ("gap", found.gaps))
                for k in range(3)
            }
            is_witness = (found.eta == found.witness).all(axis=1)
            facts = {"loss": found.name, "calibrated": bool(found.is_calibrated), "psi": float(found.psi(0.5))}
            tables.append(pd.DataFrame({**columns, **facts, "witness": is_witness}))
        return {str(name): column.tolist() for name, column in pd.concat(tables).items()}

    def seconds(self) -> float:
        return 2.0 * len(self.losses)


def handover(X: Floats) -> Floats:
    """Class 1 gives way to class 2. Class 0 is never the likeliest, but keeps both under ½ in the middle."""
    return np.column_stack([np.full(len(X), 0.25), 0.75 * (1 - X[:, 0] ** 2), 0.75 * X[:, 0] ** 2])


def floor_of_ties(P: Distribution) -> float:
    """Where no class has η > ½, Crammer and Singer's loss ties all scores, and the tie goes to class 0."""
    eta = P.eta(P.even_points(18, np.random.default_rng(0)))
    return float(np.mean((eta.max(axis=1) <= 0.5) * (eta.max(axis=1) - eta[:, 0])))


def findings(evidence: Evidence) -> Iterator[Item]:
    yield from answer(evidence)
    if len(rows := evidence.tables.get("triangles", pd.DataFrame())):
        yield from _triangles(rows)
    for case in (case for case in evidence.cases if case.parts.method == Partition("crammer_singer")):
        yield Finding(
            f"By the loss's minimiser, the limit of {case.label} should be {floor_of_ties(case.last_distribution):.3g}."
        )
    if len(last := evidence.last("excess_risk")):
        bayes = [evidence.case(case).last_distribution.bayes_risk for case in last["case"]]
        table = last[["case", "n"]].assign(bayes_risk=bayes, risk=last["mean"] + bayes, se=last["se"])
        yield Table("risks", "Risks beside the Bayes risks", table, "At the largest n of the sweep.")


def _triangles(rows: pd.DataFrame) -> Iterator[Item]:
    groups = list(rows.groupby("loss", sort=False))
    figure, axes = sheet.panels(len(groups), columns=4, shape=0.95)
    table = []
    for ax, (loss, own) in zip(axes, groups, strict=True):
        eta, gaps = floats(own.filter(regex="^eta")), floats(own.filter(regex="^gap"))
        witness = eta[own["witness"]][0] if own["witness"].any() else None
        draw_triangle(ax, eta, gaps, witness)
        style.title(ax, loss)
        shown = "" if witness is None else ", ".join(f"{share:.3g}" for share in witness)
        table.append(
            {"loss": loss, "calibrated": own["calibrated"].iloc[0], "witness": shown, "ψ(½)": own["psi"].iloc[0]}
        )
    good, bad = ([str(row["loss"]) for row in table if row["calibrated"] == is_so] for is_so in (True, False))
    yield Finding(f"The calibrated losses are {listed(good) or 'none'}. These are not: {listed(bad) or 'none'}.")
    caption = "Each triangle holds all η, coloured by what the loss's minimiser predicts. Grey is where it fails."
    yield Plot("triangles", "What each loss predicts", figure, caption)
    yield Table("losses", "The losses", pd.DataFrame(table), "At the star, a wrong class can lead at no cost.")
