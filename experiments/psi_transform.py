"""The losses and their ψ-transforms, the bound against fitted models, and why calibration is needed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simulate.report import sheet, style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.fits import psi_bound


def findings(evidence: Evidence) -> Iterator[Item]:
    curves, calibration, tight = (evidence.table(name) for name in ("loss_curves", "calibration", "tight"))
    results = evidence.results
    if len(results):
        psi = results.groupby("case")["excess_risk"].transform(
            lambda risks: evidence.case(risks.name).parts.fitting[1].psi(risks)
        )
        slack = results["excess_phi_risk"] - psi
        yield Finding(
            f"The bound ψ(R − R*) ≤ R_φ − R_φ* holds for {(slack >= 0).sum()} of {len(results)} fitted models; the "
            f"least slack is {slack.min():.2g}."
        )
    gap = (tight["excess_phi_risk"] - tight["psi"]).abs().max()
    seen = f"The {len(tight)} two-point examples lie within {gap:.1e} of ψ"
    yield Finding(f"{seen}, so it is tight." if gap < 1e-6 else f"{seen}.")
    for row in calibration[calibration["calibrated"] == "no"].to_dict("records"):
        yield Finding(
            f"The {row['loss']} loss is not calibrated: on {row['distribution']} its minimiser has an excess φ-risk of "
            f"{row['excess_phi_risk']:.3g} and yet an excess risk of {row['excess_risk']:.3g}."
        )
    columns = {
        "case": "loss",
        "convex": "convex",
        "calibrated": "calibrated",
        "dominance": "dominance constant γ",
        "excess_phi_risk": "minimiser's excess φ-risk",
        "excess_risk": "minimiser's excess risk",
    }
    caption = "γ·φ(a) ≥ 1 for every a ≤ 0. The minimiser is the score that attains H(η(x)) at every x."
    yield Table(
        "calibration",
        "Which losses are calibrated",
        calibration[list(columns)].rename(columns=columns).round(12),
        caption,
    )
    curves = curves.assign(name=curves["case"].map(lambda case: str(evidence.name(case))))
    yield _losses(curves)
    yield from psi_bound(evidence, tight)
    for case, rows in curves.groupby("case", sort=False):
        yield _anatomy(str(case), rows)


def _losses(curves: pd.DataFrame) -> Plot:
    figure, (phi, psi) = sheet.panels(2)
    for k, (case, rows) in enumerate(curves.groupby("name", sort=False)):
        look = {"color": style.look(k)["color"], "linestyle": ("-", "--", "-.")[k % 3]}
        phi.plot(rows["margin"], rows["phi"], label=style.text(case), **look)
        psi.plot(rows["theta"], rows["psi"], **look)
    phi.plot([-2.5, 0, 0, 2.5], [1, 1, 0, 0], ":", color=style.INK, label="0-1 loss")
    phi.set(xlabel="margin $a$", ylabel=r"$\varphi(a)$", ylim=(-0.1, 4))
    psi.set(xlabel=r"$\theta$", ylabel=r"$\psi(\theta)$")
    return Plot(
        "losses",
        "The losses and their ψ-transforms",
        figure,
        "Losses that differ can share a ψ, so some curves on the right coincide.",
    )


def _anatomy(case: str, rows: pd.DataFrame) -> Plot:
    figure, (conditional, minimiser, optimal) = sheet.panels(3)
    conditional.plot(rows["margin"], rows["phi"], ":", color=style.INK, label=r"$\varphi(a)$")
    conditional.plot(rows["margin"], rows["conditional_03"], color=style.color(0), label="$C_{0.3}(a)$")
    conditional.plot(rows["margin"], rows["conditional_07"], color=style.color(1), label="$C_{0.7}(a)$")
    conditional.set(xlabel="$a$", ylim=(-0.1, 4), title=style.text(f"{rows['name'].iloc[0]} loss"))
    best = rows["minimiser"]
    minimiser.plot(
        rows["eta"], best.where(np.isfinite(best)), color=style.INK, marker="o" if np.isfinite(best).sum() < 3 else ""
    )
    minimiser.set(xlabel=r"$\eta$", ylabel=r"$a^*(\eta)$", xlim=(-0.05, 1.05), ylim=(-3.2, 3.2), title="minimiser")
    style.mark_off_scale(minimiser, rows["eta"][::20], best[::20], style.INK)
    optimal.plot(rows["eta"], rows["optimal_risk"], color=style.color(2), label=r"$H(\eta)$")
    optimal.plot(rows["eta"], rows["wrong_sign_risk"], "--", color=style.color(3), label=r"$H^-(\eta)$")
    optimal.plot(rows["theta"], rows["psi"], "-.", color=style.color(4), label=r"$\psi(\theta)$")
    optimal.set(xlabel=r"$\eta$ or $\theta$", title="optimal risks")
    caption = "The conditional φ-risk at two values of η, its minimiser (triangles mark ±∞), and H, H⁻ and ψ."
    return Plot(f"loss_{case}", f"The {case} loss", figure, caption)
