"""The verdict rule's confusion tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from simulate.experiments.measures.calibration import REPLICATES, VERDICTS
from simulate.experiments.real_cases import TRUTHS, on_real_cases, real_cases

from simulate.analysis.tables import LABELS
from simulate.analysis.verdicts import verdicts
from simulate.report.content import Chart, Finding, Item, Table
from simulate.report.evidence import Evidence

COUNTS = ["trials", *VERDICTS, "rated", "rate_covered", "floor_missed"]
CONTROLS = {
    **{("triangle", f"t = n^{power}"): True for power in (0.75, 0.5, 0.25)},  # Bartlett and Traskin
    **{("triangle", f"t = {t}"): False for t in (3, 100, 1000)},  # seen at n = 1e9
    ("checkerboard", "t = n^0.5"): False,  # no additive score has these signs
    ("1-NN", "k = 1"): False,  # E 2η(1−η) is above R*
}


def synthetic(evidence: Evidence) -> pd.DataFrame:
    """The counts for each truth and kind of noise, over all the job's replicates."""
    keys = ["kind", "shape", "tuning", "floor", "rate", "log_sd", "correlation"]
    return evidence.table("synthetic").groupby(keys, sort=False, dropna=False)[COUNTS].sum().reset_index()


def targets(rows: pd.DataFrame) -> pd.DataFrame:
    """Each requirement on the rule: on all curves, on those that it was not tuned on, and in its worst setting."""
    is_power_law, quiet = rows["kind"] == "power law", rows["log_sd"] == 0.15
    half, modelled = rows["floor"] == 0.5, rows["shape"].str.fullmatch(r"c \+ n\^−[\d.]+")
    right = np.select(
        [is_power_law, rows["kind"] == "constant"], [rows["converging"], rows["plateau"]], rows["diverging"]
    )
    requirements: list[tuple[str, str, Any, Any]] = [
        (
            "converging, though constant, rising or with a limit of 75% of the last mean or more",
            "at most 2%",
            rows["floor"] >= 0.75,
            rows["converging"],
        ),
        ("plateau or diverging, though a power law", "at most 2%", is_power_law, rows["plateau"] + rows["diverging"]),
        ("converging, with a limit of half the last mean", "at most 10%", half, rows["converging"]),
        ("the same, for c + A·n^−b alone", "at most 10%", half & modelled, rows["converging"]),
        (
            "decisive and right at log-s.d. 0.15",
            "at least 95%",
            rows["kind"].isin(["constant", "rising", "power law"]) & quiet,
            right,
        ),
        (
            "converging at log-s.d. 0.5, for rates of 0.3 and more",
            "at least 65%",
            is_power_law & ~quiet & (rows["rate"] >= 0.3),
            rows["converging"],
        ),
        (
            "a rate's interval covers the truth",
            "92% to 98%",
            rows["rate"].notna(),
            rows["rate_covered"] * rows["trials"] / rows["rated"],
        ),
        (
            "the upper end is below the true limit",
            "at most 5%",
            rows["kind"].str.startswith("floor"),
            rows["floor_missed"],
        ),
    ]
    table = []
    for event, target, among, counts in requirements:
        group = rows.assign(share=100 * counts / rows["trials"])[among]
        badness = {"at m": group["share"], "at l": -group["share"]}.get(target[:4], (group["share"] - 95).abs())
        worst = group.iloc[badness.argmax()]
        table.append(
            {
                "event": event,
                "target": target,
                "all %": round(group["share"].mean(), 1),
                "not tuned on %": round(group.loc[~group["tuning"], "share"].mean(), 1),
                "worst %": round(worst["share"], 1),
                "worst setting": f"{worst['shape']}, log-s.d. {worst['log_sd']:g}, {worst['correlation']}",
            }
        )
    return pd.DataFrame(table)


def confusion(rows: pd.DataFrame) -> pd.DataFrame:
    totals = rows[~rows["tuning"] | (rows["kind"] == "constant")].groupby(["kind", "log_sd"], sort=False)[COUNTS].sum()
    shares = (100 * totals[list(VERDICTS)].div(totals["trials"], axis=0)).round(1).add_suffix(" %")
    table = shares.assign(trials=totals["trials"]).reset_index().rename(columns={"kind": "truth", "log_sd": "log-s.d."})
    return table.assign(truth=table["truth"].str.replace("floor", "limit"))


def controls(evidence: Evidence) -> pd.DataFrame:
    """The overall verdicts on the controls, in separate blocks of replicates, beside what is known of each."""
    results = evidence.results[evidence.results["case"].isin([case for case, _ in CONTROLS])]
    blocks = [block for _, block in results.groupby(results["replicate"] // REPLICATES)]
    judged = pd.concat([verdicts(block, block.iloc[:0], LABELS, evidence.grounds) for block in blocks])
    judged = judged[judged["metric"] == "overall"]
    counts = pd.get_dummies(judged["verdict"]).reindex(columns=list(VERDICTS), fill_value=0)
    table = counts.groupby([judged["case"], judged["schedule"]], sort=False).sum().reset_index()
    reaches = pd.Series([CONTROLS.get(curve) for curve in zip(table["case"], table["schedule"], strict=True)])
    wrong = np.select(
        [reaches.eq(True), reaches.eq(False)], [table["plateau"] + table["diverging"], table["converging"]], 0
    )
    return table.assign(truth=reaches.map(TRUTHS).fillna("unknown"), wrong=wrong)[
        ["case", "schedule", "truth", *VERDICTS, "wrong"]
    ]


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = synthetic(evidence)
    measured = targets(rows)
    shares = measured["all %"]
    yield Finding(
        f"On {rows['trials'].sum():,} synthetic data sets, {shares[0]:g}% of the curves that stay high are called "
        "converging, and "
        f"{shares[1]:g}% of the power laws a plateau or diverging. A limit of half the last mean passes as converging "
        f"{shares[2]:g}% of the time, and {shares[3]:g}% where the curve is c + A·n^−b."
    )
    yield Finding(
        f"The rule is decisive and right {shares[4]:g}% of the time with little noise, and finds {shares[5]:g}% of the "
        "noisy power laws. "
        f"The rate's interval covers the truth {shares[6]:g}% of the time."
    )
    caption = (
        f"Each setting (a curve, a noise level and a correlation across n) has {rows['trials'].iloc[0]} trials, so the "
        "worst of many is partly luck."
    )
    yield Table("targets", "What the rule must reach", measured, caption)
    yield Table(
        "confusion",
        "Synthetic curves",
        confusion(rows),
        "The constant, and the curves that the rule was not tuned on. A limit is given as a share of the last mean.",
    )
    yield _operating_curve(rows)
    if len(rows := real_cases(evidence)):
        yield from on_real_cases(rows)
    if evidence.results["case"].isin([case for case, _ in CONTROLS]).any():
        real = controls(evidence)
        worst = real.iloc[real["wrong"].argmax()]
        blame = ""
        if worst["wrong"]:
            blame = f", {worst['wrong']} of them for {worst['case']} with {worst['schedule']}"
        yield Finding(
            f"On real controls, {real['wrong'].sum()} of {real[list(VERDICTS)].sum().sum()} verdicts differ from the "
            f"limit as n → ∞{blame}."
        )
        yield Table(
            "controls",
            "Real controls",
            real,
            f"Each count is a separate block of {REPLICATES} replicates. The truth is about the limit, which no finite "
            "range of n can show.",
        )


def _operating_curve(rows: pd.DataFrame) -> Chart:
    falling = rows[(rows["floor"] <= 1) & ~(rows["rate"].between(0.01, 0.29))]
    totals = falling.groupby(["log_sd", "correlation", "floor"], sort=False)[COUNTS].sum().reset_index()
    quarter = falling[falling["floor"] == 0.25]
    caption = (
        "A limit of a quarter of the last mean passes as converging "
        f"{quarter['converging'].sum() / quarter['trials'].sum():.0%} of the time. Each such verdict states floor_high."
    )
    labels = {own: f"noise across n: {own}" for own in totals["correlation"]}
    labels |= {"floor": "true limit / last mean", "share": "share called converging", "log_sd": "log-s.d."}
    return Chart(
        "operating_curve",
        "How high a limit can hide",
        "share",
        caption,
        totals.assign(share=totals["converging"] / totals["trials"]),
        {"10%": lambda _: 0.1},
        {"x": "floor", "color": "correlation", "panel": "log_sd", "yscale": "linear", "labels": labels},
    )
