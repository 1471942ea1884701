"""Each step of Bartlett and Traskin's proof: the measured quantity beside the paper's bound."""

from collections.abc import Iterator

import pandas as pd

from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence, largest_n
from simulate.report.names import Name
from simulate.report.options import Math

STEPS = {
    1: ("from φ-risk to risk", r"$R(f_t) - R^*$", "ψ⁻¹ of the clipped score's excess φ-risk"),
    2: ("uniform convergence", r"$(R_\varphi - \hat R_\varphi)(\pi_\lambda f_t)$", "Lemma 4"),
    3: ("the cost of clipping", r"$\hat R_\varphi(\pi_\lambda f_t) - \hat R_\varphi(f_t)$", "exp(−λ)"),
    4: ("optimisation", r"$\hat R_\varphi(f_t) - \hat R_\varphi(\bar f)$", "Theorem 6"),
    5: ("the comparison function", r"$(\hat R_\varphi - R_\varphi)(\bar f)$", "Hoeffding's inequality"),
}


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = evidence.table("proof")
    stopped, kappa = rows[rows["round"] == rows["t"]], rows["kappa"].max()
    table = largest_n(stopped).groupby(["case", "schedule", "n", "step"])[["measured", "bound"]].mean().reset_index()
    held = (rows["measured"] <= rows["bound"] + 1e-12).groupby(rows["step"]).agg(["sum", "count"])
    yield Finding(
        f"The measured quantity is within its bound in {held['sum'].sum()} of {held['count'].sum()} comparisons; "
        f"step 3, which is asserted on every fit, in {held['sum'][3]} of {held['count'][3]}."
    )
    for row in table.drop_duplicates("step").to_dict("records"):
        name, _, source = STEPS[row["step"]]
        vacuous = " That bound is vacuous." if row["bound"] >= 1 else ""
        yield Finding(
            f"Step {row['step']}, {name}: at n = {row['n']} it is {row['measured']:.2g}, against {row['bound']:.3g} "
            f"from {source}.{vacuous}"
        )
    if not (kappa < rows["alpha"].dropna() / 2).all():
        yield Finding(f"κ = {kappa:g} is not below α/2 for every schedule, so the bound of step 2 need not vanish.")
    caption = (
        f"λ = {kappa:g} ln n. f̄ is the population's best score of ℓ1 norm λ. The bounds of steps 2 and 5 hold with "
        "probability "
        f"{1 - rows['delta'].max():g}, and every constant is the paper's. The axes are linear near zero."
    )
    yield _chart(stopped.drop(columns="round"), "n", "proof_by_n", "Against n, at the stopping time", caption)
    longest = largest_n(rows)
    yield _chart(longest, "round", "proof_by_t", f"Against t, at n = {longest['n'].max()}", caption)
    yield Table("proof", "At the largest n", table, "Means over replicates.")


def _chart(rows: pd.DataFrame, x: str, name: str, title: str, caption: str) -> Chart:
    headings = {
        step: Name.of(f"{step}: {words}") + Name.of(Math(quantity)) for step, (words, quantity, _) in STEPS.items()
    }
    options = {"x": x, "color": "quantity", "panel": "step", "yscale": "symlog", "labels": {"quantity": ""}}
    return Chart(
        name, title, ["measured", "bound"], caption, rows.assign(step=rows["step"].map(headings)), options=options
    )
