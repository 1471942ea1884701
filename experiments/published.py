"""Three published experiments, with each published number beside ours."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from simulate.experiments.measures.rounding import PlainLogitBoost

from simulate.core.numerals import with_error
from simulate.design.case import Case
from simulate.distributions import Distribution, LongServedio, MeaseWyner, NestedSpheres
from simulate.learners import Columns, Learner, RealStump, Stump, Tree
from simulate.methods import AdaBoost, Knn, Method, NewtonLogitBoost, RealAdaBoost
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence, largest_n


@dataclass(frozen=True)
class Claim:
    """A reported mean over `runs` runs, each tested on `tested` points, of a case's error or of a paired difference."""

    quantity: str
    value: float
    source: str
    case: str
    t: int | None
    runs: int
    tested: float = math.inf
    minus: str | None = None
    column: str = "risk"
    rounding: float = 0.0005


@dataclass(frozen=True)
class Setting:
    """What was run for a publication: the distribution, n, and the method and learner of each case."""

    P: Distribution
    n: int
    cases: Mapping[str, tuple[Method, Learner | None]]

    def matches(self, case: Case) -> bool:
        parts = case.parts
        return parts.distribution == self.P and (parts.method, parts.learner) == self.cases.get(case.label)


def compared(evidence: Evidence, setting: Setting, claims: Sequence[Claim]) -> pd.DataFrame:
    """A row for each claim whose setting was run. The gap is in standard errors, ours and theirs together."""
    same = [case.label for case in evidence.cases if setting.matches(case)]
    results = evidence.results[evidence.results["case"].isin(same) & (evidence.results["n"] == setting.n)]
    results = results.assign(risk=results["excess_risk"] + setting.P.bayes_risk).set_index("replicate")
    rows = []
    for claim in claims:
        at = results[results["t"].isna() if claim.t is None else results["t"] == claim.t]
        values: Any = at.loc[at["case"] == claim.case, claim.column]
        noise = (values * (1 - values)).mean() / claim.tested
        if claim.minus:
            values, noise = (values - at.loc[at["case"] == claim.minus, claim.column]).dropna(), 2 * noise
        if len(values) < 2:
            continue
        error = math.sqrt(values.sem() ** 2 + (values.std() ** 2 + noise) / claim.runs + claim.rounding**2 / 3)
        gap = (values.mean() - claim.value) / error
        rows.append(
            {
                "quantity": claim.quantity,
                "reported": claim.value,
                "ours": round(values.mean(), 4),
                "our s.e.": float(f"{values.sem():.2g}"),
                "gap in s.e.": round(gap, 1),
                "agrees": "yes" if abs(gap) <= 3 else "no",
                "source": claim.source,
            }
        )
    return pd.DataFrame(rows)


def _reproduced(evidence: Evidence, setting: Setting, claims: Sequence[Claim]) -> Iterator[Item]:
    table = compared(evidence, setting, claims)
    for row in table.to_dict("records"):
        if row["agrees"] == "yes":
            verdict = "which agrees"
        else:
            verdict = f"which differs by {abs(row['gap in s.e.']):g} standard errors"
        yield Finding(
            f"{row['quantity']}: reported {row['reported']:g}, ours {with_error(row['ours'], row['our s.e.'])}, "
            f"{verdict}."
        )
    if len(table):
        caption = (
            "The gap counts our standard error and the one that the reported number would have, given its runs, test "
            "set and rounding. Within 3 agrees."
        )
        yield Table("reproduced", "Reported and reproduced", table, caption)
    else:
        yield Finding("These settings differ from the published ones, so there is no number to compare with.")
    yield Chart("errors", "Errors by round", ["risk", "train_error"], rows=largest_n(evidence.table("path")))


def mease_wyner(evidence: Evidence) -> Iterator[Item]:
    source = "Mease & Wyner, JMLR 9, 2008"
    claims = [
        Claim("Error of 1,000 depth-3 trees", 0.246, source, "trees", 1000, runs=100, tested=1000),
        Claim("Stumps' error minus the trees'", 0.031, source, "stumps", 1000, runs=100, tested=1000, minus="trees"),
        Claim("LogitBoost's error minus the trees'", 0.031, source, "logitboost", 1000, 100, 1000, minus="trees"),
        Claim("The same, with 1 − p by subtraction", 0.031, source, "plain_logitboost", 1000, 100, 1000, minus="trees"),
        Claim("Error of 1-NN", 0.376, source, "1-NN", None, runs=100, tested=1000),
    ]
    cases = {"trees": (AdaBoost(), Tree(max_depth=3)), "stumps": (AdaBoost(), Tree(max_depth=1))}
    others = {"1-NN": (Knn(1), None), "logitboost": (NewtonLogitBoost(max_response=None), Tree(max_depth=3))}
    others["plain_logitboost"] = PlainLogitBoost(), Tree(max_depth=3)
    return _reproduced(evidence, Setting(MeaseWyner(), 200, {**cases, **others}), claims)


def nested_spheres(evidence: Evidence) -> Iterator[Item]:
    source = "Hastie, Tibshirani & Friedman, figure 10.2"
    claims = [
        Claim("Error of one stump", 0.458, source, "discrete_gini", 1, runs=1, tested=10_000),
        Claim("Error of 400 least-error stumps", 0.058, source, "discrete", 400, runs=1, tested=10_000),
        Claim(
            "Error of 400 Gini stumps",
            0.058,
            source,
            "discrete_gini",
            400,
            runs=1,
            tested=10_000,
        ),
        Claim("Error of 400 real-valued stumps", 0.058, source, "real", 400, runs=1, tested=10_000),
    ]
    cases = {
        "discrete": (AdaBoost(), Stump()),
        "discrete_gini": (AdaBoost(), Tree(max_depth=1)),
        "real": (RealAdaBoost(), RealStump()),
    }
    return _reproduced(evidence, Setting(NestedSpheres(), 2000, cases), claims)


def long_servedio(evidence: Evidence) -> Iterator[Item]:
    source = "an independent run of Long & Servedio's 2010 experiment"
    claim = Claim(
        "AdaBoost's training error after 100 rounds",
        0.33,
        source,
        "adaboost",
        100,
        runs=100,
        column="train_error",
        rounding=0.005,
    )
    yield from _reproduced(evidence, Setting(LongServedio(), 4000, {"adaboost": (AdaBoost(), Columns())}), [claim])
    for row in evidence.last("excess_risk").to_dict("records"):
        bayes = evidence.case(row["case"]).parts.distribution.bayes_risk
        yield Finding(
            f"The true risk of {row['case']} is {with_error(row['mean'] + bayes, row['se'])}, where R* = {bayes:g}."
        )
