"""Linear rules with d/n → γ, beside their closed forms."""

import math
from collections.abc import Iterator

import pandas as pd
from scipy.special import ndtr

from simulate.core.numerals import with_error
from simulate.core.words import listed
from simulate.design.case import Case
from simulate.distributions import Twonorm
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.sentences import answer

SEPARATION = 2.0
"""Δ, the distance of each of twonorm's means from the origin."""


def closed_form(case: Case, n: int) -> float:
    """The excess risk at γ = d/n: Φ(−Δ²/√(Δ²+γ)) − Φ(−Δ) for the centroid, and with √(1−γ) beside Δ² for LDA."""
    P = case.parts.scenario.at(n).test
    name = getattr(getattr(getattr(case.parts.method, "estimator", None), "target", None), "__name__", "")
    ratio = P.d / n
    shrinking = {"NearestCentroid": 1.0, "LinearDiscriminantAnalysis": math.sqrt(max(1 - ratio, 0))}.get(name)
    if not (shrinking and isinstance(P, Twonorm)):
        return math.nan
    return float(ndtr(-(SEPARATION**2) * shrinking / math.sqrt(SEPARATION**2 + ratio)) - ndtr(-SEPARATION))


def findings(evidence: Evidence) -> Iterator[Item]:
    yield from answer(evidence)
    last = evidence.last("excess_risk")[["case", "n", "mean", "se"]]
    forms = [closed_form(evidence.case(case), n) for case, n in zip(last["case"], last["n"], strict=True)]
    table: pd.DataFrame = last.assign(closed_form=forms).dropna(subset="closed_form")
    if len(table):
        formulas = {"closed form": lambda n, case: closed_form(evidence.case(case), n)}
        caption = "Each closed form is taken at γ = d/n, so it is level where that ratio is fixed."
        yield Chart("consistency", "The excess risk beside its closed form", "excess_risk", caption, formulas=formulas)
        pairs = [
            f"{with_error(row['mean'], row['se'])} against {row['closed_form']:.3g} for {row['case']}"
            for row in table.to_dict("records")
        ]
        yield Finding(f"At the largest n, the excess risk and its closed form are {listed(pairs)}.")
        yield Table("closed_forms", "Beside the closed forms", table, "Each is taken at γ = d/n of the largest n.")
