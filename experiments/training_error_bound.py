"""Training error ≤ ∏Z_t ≤ exp(−2Σγ_t²)."""

from collections.abc import Iterator

from simulate.report import style
from simulate.report.content import Finding, Item, Plot
from simulate.report.evidence import Evidence, largest_n


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = evidence.table("training")
    rows = rows[rows["normalisers"] > 0]  # a round without error ends the fit with a finite step, where Z would be 0
    slack = 1 + 1e-12
    holds = (rows["train_error"] <= rows["product"] * slack) & (rows["product"] <= rows["exponential"] * slack)
    if len(rows):
        yield Finding(
            f"Training error ≤ ∏Z ≤ exp(−2Σγ²) holds in {holds.sum()} of {len(rows)} rounds, and ∏Z equals the "
            f"empirical exponential risk to a relative {(rows['product'] / rows['exp_risk'] - 1).abs().max():.0e}."
        )
    else:
        yield Finding("In every fit the first base function makes no error, so ∏Z is zero at once.")
    first = largest_n(evidence.table("training")).query("replicate == 0")
    figure, axes = style.panels(2 * first["case"].nunique(), columns=2)
    for bounds, errors, (case, group) in zip(axes[::2], axes[1::2], first.groupby("case", sort=False), strict=True):
        n, t = group["n"].iloc[0], group["round"]
        zero, forced = t[group["train_error"] == 0], t[group["product"] < 1 / n]
        if len(zero):
            reached = f"first reaches zero at round {zero.iloc[0]}"
        else:
            reached = f"ends at {group['train_error'].iloc[-1]:.3g}"
        yield Finding(
            f"In the first replicate of {case} the training error {reached}; "
            + (
                f"∏Z falls below 1/n, which forces zero, at round {forced.iloc[0]}."
                if len(forced)
                else f"∏Z ends at {group['product'].iloc[-1]:.3g}."
            )
        )
        bounds.set(yscale="log", ylim=(0.2 / n, 1.3))
        bounds.plot(
            t, group["train_error"].where(group["train_error"] > 0), color=style.PALETTE[0], label="training error"
        )
        bounds.plot(t, group["product"], color=style.PALETTE[1], label=r"$\Pi_s\, Z_s$")
        bounds.plot(t, group["exponential"], "--", color=style.PALETTE[2], label=r"$\exp(-2\,\Sigma_s\, \gamma_s^2)$")
        style.mark_off_scale(
            bounds, t[:: 1 + len(t) // 40], group["train_error"][:: 1 + len(t) // 40], style.PALETTE[0]
        )
        style.reference_line(bounds, 1 / n, "$1/n$")
        style.log_axes(bounds, "$t$", "", f"{evidence.name(case)}, n = {n}", scales="y")
        errors.plot(t, group["edges"] / 2, ".", color=style.INK, markersize=2)
        errors.set(xlabel="$t$", ylabel=r"$\gamma_t = 1/2 - \varepsilon_t$", ylim=(0, None))
    style.legend(figure)
    yield Plot(
        "training_error_bound",
        "The bound by round",
        figure,
        "The first replicate. Triangles on the frame mark a training error of zero.",
    )
