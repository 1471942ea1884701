"""The theorem on many distributions, and what happens when one of its hypotheses fails."""

from collections.abc import Iterator
from typing import Any

from simulate.core.numerals import interval_in_words
from simulate.core.words import listed
from simulate.report.content import Finding, Item
from simulate.report.evidence import Evidence
from simulate.report.wording import curve_names, stated
from simulate.theory.coverage import Claim, is_dense


def findings(evidence: Evidence) -> Iterator[Item]:
    overall, results = evidence.overall, evidence.results
    covered = overall[[found.claim is Claim.CONSISTENT for found in evidence.coverage(overall)]]
    if len(covered):
        rows: list[Any] = list(covered.itertuples())
        named = zip(curve_names(covered), rows, strict=True)
        rest = [f"{name} is {stated(row)}" for name, row in named if row.verdict != "converging"]
        bounds = covered.loc[covered["verdict"] == "converging", "floor_high"]
        bound = ""
        if len(bounds):
            bound = f", each with a limit of {interval_in_words(0, bounds.max())}"
        yield Finding(
            f"Of the {len(covered)} curves that the theorem covers, on {covered['distribution'].nunique()} "
            f"distributions, {len(bounds)} are converging{bound}. {listed(rest)}{'.' if rest else ''}".strip()
        )
    for case in evidence.cases:
        group, learner = results[results["case"] == case.label], case.parts.learner
        verdicts = listed([stated(row) for row in overall[overall["case"] == case.label].itertuples()]) or "not judged"
        if learner and is_dense(case.parts) is False:
            yield Finding(
                f"In {case.label} the base class is not dense: no fit has an excess φ-risk below "
                f"{group['excess_phi_risk'].min():.4f}, and the verdict is {verdicts}."
            )
        elif learner and learner.facts(case.parts.distribution.d).finite_vc is False and "rounds_done" in group:
            last = group.loc[group["n"] == group["n"].max(), "excess_risk"].mean()
            yield Finding(
                f"In {case.label} the VC dimension is infinite: no fit goes beyond round "
                f"{group['rounds_done'].max():.0f}, "
                f"the excess risk ends at {last:.3g}, and the verdict is {verdicts}."
            )
