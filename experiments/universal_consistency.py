"""The theorem on many distributions, and what happens when one of its hypotheses fails."""

from collections.abc import Iterator

from simulate.report.content import Evidence, Finding, Item
from simulate.report.wording import curve_names, listed
from simulate.theory.coverage import Claim, is_dense


def findings(evidence: Evidence) -> Iterator[Item]:
    overall, results = evidence.overall, evidence.results
    covered = overall[[found.claim is Claim.CONSISTENT for found in evidence.coverage(overall)]]
    if len(covered):
        others = covered[covered["verdict"] != "converging"]
        rest = [
            f"{name} is {verdict}"
            for name, verdict in zip(curve_names(covered), covered["verdict"], strict=True)
            if verdict != "converging"
        ]
        yield Finding(
            f"Of the {len(covered)} curves that the theorem covers, on {covered['distribution'].nunique()} "
            "distributions, "
            f"{len(covered) - len(others)} are converging. {listed(rest)}{'.' if rest else ''}".strip()
        )
    for case in evidence.cases:
        group, learner = results[results["case"] == case.label], case.parts.learner
        verdicts = listed(overall.loc[overall["case"] == case.label, "verdict"].unique().tolist()) or "not judged"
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
