"""The tables that a reader is shown, as text: in the terminal, in a notebook and on the page."""

import math
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.best import best_of
from simulate.analysis.factors import factors, is_number, telling
from simulate.analysis.ranking import contests
from simulate.core.columns import CURVE
from simulate.core.numerals import size, with_error
from simulate.design.standard import BEST_CLASS_ERROR, CLASS_ERROR
from simulate.methods.base import NO_SCHEDULE
from simulate.report.evidence import Evidence
from simulate.report.layout import ROLES
from simulate.report.names import key_name, name_of
from simulate.report.options import spelling
from simulate.report.wording import curve_names, farthest, is_computed, largest_size, limit, rate

MAX_SIZES = 5
TIED = " *"


def opening_table(evidence: Evidence) -> pd.DataFrame:
    if evidence.figures.over and len(evidence.summary):
        return best_table(evidence, evidence.figures.over)
    if evidence._lead.axis:
        return least_table(evidence, evidence._lead.axis)
    if evidence._lead.is_ranking:
        return ranking_table(evidence)
    return answer_table(evidence)


def table_note(evidence: Evidence) -> str:
    if evidence._lead.is_ranking:
        return "Mean excess risks. A * marks the best at its n, and those that are not clearly worse (ranking.csv)."
    return ""


def ranking_table(evidence: Evidence) -> pd.DataFrame:
    """A row for each curve, best first at the largest n, and a column for each of the last few sizes."""
    rows = named_ranking(evidence)
    rows = rows.sort_values(["contest", "entrants", "n", "rank"], ascending=[True, False, False, True])
    rows["cell"] = list(map(with_error, rows["mean"], rows["se"]))
    rows.loc[rows["tied_with_best"] & (rows["entrants"] > 1), "cell"] += TIED
    table = rows.pivot_table("cell", "curve", "n", aggfunc="first", sort=False).sort_index(axis=1)
    table = table.iloc[:, -MAX_SIZES:].rename(columns=lambda n: f"n = {size(n)}").fillna("")
    return table.reset_index().rename_axis(columns=None)


def named_ranking(evidence: Evidence) -> pd.DataFrame:
    """The ranking, with each row's `curve` by name, its `contest`, and how many `entrants` that has at its n."""
    rows = evidence.ranking.assign(curve=curve_names(evidence.ranking, len(evidence.facts)))
    numbers = dict(zip(evidence.curves["case"], contests(evidence.curves), strict=True))
    rows = rows.assign(contest=rows["case"].map(numbers))
    return rows.assign(entrants=rows.groupby(["contest", "n"])["n"].transform("size"))


def best_table(evidence: Evidence, over: str) -> pd.DataFrame:
    rows = best_of(evidence.results, evidence.summary, evidence.curves, over)
    names = telling(rows, [name for name in factors(evidence.curves) if name in rows])
    table = {
        "curve": [str(name_of(row, names, evidence.figures)) for row in rows.to_dict("records")],
        "n": rows["n"].map(size),
        f"best {key_name(over, evidence.figures)}": rows["best"].map(spelling)
        + rows["at_edge"].map({True: " (at the edge)", False: ""}),
        "excess risk": list(map(with_error, rows["mean"], rows["se"])),
    }
    return pd.DataFrame(table).drop(columns=[] if names else ["curve"])


def least_table(evidence: Evidence, axis: str) -> pd.DataFrame:
    """For each line of the figure against an axis: its two ends, and where it is lowest."""
    points = evidence._points_on(axis).astype({"n": int})
    points = points.assign(x=points[axis], is_rule=points["is_rule"] & (axis == "t"))
    means = evidence.means("excess_risk")[[*CURVE, "n", "mean", "se"]].astype({"case": object, "schedule": object})
    points, key, found = points.merge(means, on=[*CURVE, "n"]), key_name(axis, evidence.figures), []

    def at(row: Any) -> str:
        mean = with_error(row["mean"], row["se"])
        if pd.isna(row["x"]):
            return mean
        if row["is_rule"]:
            return f"{mean} at a median {key} of {spelling(row['x'])}"
        return f"{mean} at {key} = {spelling(row['x'])}"

    for _, own in points.groupby(ROLES, sort=False):
        first: Any = own.iloc[0]
        name, line = str(first["panel"] + first["color"] + first["line"]), own[~own["is_rule"]]
        if all(map(is_number, line["x"].dropna().tolist())):
            line = line.sort_values("x")
        if len(line) == 1:
            found.append([name, at(line.iloc[0]), "", ""])
        elif len(line):
            found.append([name, *(at(line.iloc[k]) for k in (line["mean"].argmin(), 0, -1))])
        found += [[f"{name}, {rule['schedule']}", at(rule), "", ""] for rule in own[own["is_rule"]].to_dict("records")]
    return pd.DataFrame(found, columns=["curve", "least excess risk", "at the first value", "at the last value"])


def answer_table(evidence: Evidence) -> pd.DataFrame:
    """The answer, in few enough columns for a terminal. Without verdicts it is the means."""
    overall = evidence.overall
    if overall.empty:
        return means_table(evidence)
    rows = zip(curve_names(overall, len(evidence.facts)), overall.itertuples(), strict=True)
    return pd.DataFrame([_answer_cells(name, row) for name, row in rows])


def _answer_cells(name: str, row: Any) -> dict[str, str]:
    basis = "computed" if is_computed(row) else "samples"
    n = size(row.n_max) if math.isnan(row.farthest_mean) else largest_size(row)
    return {
        "curve": name,
        "verdict": row.verdict,
        "limit": limit(row),
        "based on": basis,
        "farthest mean": farthest(row),
        "at n": n,
    }


def verdict_table(evidence: Evidence) -> pd.DataFrame:
    """The overall verdicts as text. Columns with nothing to say are left out."""
    overall = evidence.overall
    table = pd.DataFrame(map(_verdict_cells, overall.itertuples())).fillna("")
    if max(len(evidence.facts), overall["case"].nunique()) <= 1:
        table = table.assign(case="")
    return table.loc[:, table.ne("").any()]


def _verdict_cells(row: Any) -> dict[str, str | None]:
    far_n = far_mean = ""
    if not math.isnan(row.n_far):
        far_n = size(int(row.n_far))
        if not math.isnan(row.farthest_mean):
            far_mean = farthest(row)
    return {
        "case": row.case,
        "schedule": row.schedule,
        "learner": getattr(row, "search", ""),
        "n": f"{size(row.n_min)}–{size(row.n_max)}",
        "last excess risk": with_error(row.mean, row.se),
        "far n": far_n,
        "far mean": far_mean,
        "worst replicate": f"{row.worst:.3g}",
        "rate [95%]": rate(row),
        "verdict": row.verdict,
        "limit": limit(row),
        "basis": row.basis,
        "held back by": row.held_back_by,
        "why": row.reason,
        "theory": row.theory,
        "population reference": _reference(row),
    }


def _reference(row: Any) -> str:
    words = []
    if not math.isnan(getattr(row, "approximation_error", math.nan)):
        words.append(f"approximation error {row.approximation_error:.3g} in φ-risk")
    if math.isnan(row.limit) and not math.isnan(getattr(row, "reference_excess_risk", math.nan)):
        words.append(f"excess risk {row.reference_excess_risk:.3g} at n = ∞")
    return "; ".join(words)


def means_table(evidence: Evidence) -> pd.DataFrame:
    """What stands in for the verdicts where n does not vary."""
    last = evidence.last("excess_risk")
    means = [with_error(mean, error) for mean, error in zip(last["mean"], last["se"], strict=True)]
    table = last[[*CURVE, "n"]].astype(str).assign(**{"excess risk": means})
    return table.assign(schedule=table["schedule"].replace(NO_SCHEDULE, ""))


def class_table(evidence: Evidence) -> pd.DataFrame:
    """A row for each curve, after one for the Bayes rule of its distribution."""
    results = evidence.results
    own = sorted(results.filter(regex=f"^{CLASS_ERROR}").columns, key=lambda name: int(name.removeprefix(CLASS_ERROR)))
    if not (own and evidence.facts):
        return pd.DataFrame()
    last = results[results["n"] == results.groupby(CURVE)["n"].transform("max")].dropna(subset=own, how="all")
    best = [BEST_CLASS_ERROR + name.removeprefix(CLASS_ERROR) for name in own]
    means = last.groupby([*CURVE, "distribution", "n"], sort=False)[own + best].mean().reset_index()
    means["curve"], rows = curve_names(means, len(evidence.facts)), []
    for _, distribution in means.groupby(means["case"].map(lambda case: evidence.facts[case].stream), sort=False):
        rows.append([f"the Bayes rule on {distribution['distribution'].iloc[0]}", "", *distribution[best].mean()])
        rows += [
            [name, size(n), *errors] for name, n, *errors in distribution[["curve", "n", *own]].itertuples(index=False)
        ]
    return pd.DataFrame(
        rows, columns=["curve", "n", *(name.removeprefix("error_of_").replace("_", " ") for name in own)]
    )


def sizes_table(evidence: Evidence) -> pd.DataFrame:
    rows = zip(curve_names(evidence.sample_sizes), evidence.sample_sizes.itertuples(), strict=True)
    return pd.DataFrame(
        [[name, f"{row.target:g}", *_size_and_range(row)] for name, row in rows],
        columns=["curve", "excess risk", "n", "range"],
    )


def _size_and_range(row: Any) -> tuple[str, str]:
    if row.from_start:
        return f"{row.n:,.0f} or less", ""
    if math.isinf(row.n_low):
        return _roughly(row.n), ""
    return _roughly(row.n), f"{_roughly(row.n_low)} to {_roughly(row.n_high)}"


def _roughly(n: float) -> str:
    if math.isinf(n):
        return "not reached"
    return f"{float(f'{n:.2g}'):,.0f}"


def likeness_table(evidence: Evidence) -> pd.DataFrame:
    groups = evidence.tables["likeness"].groupby([*CURVE, "n", "rows"], sort=False)
    means = groups.agg(real=("real", "mean"), simulated=("simulated", "mean"), se=("simulated", "sem")).reset_index()
    errors = np.sqrt(means["real"] * (1 - means["real"]) / means["rows"])
    return pd.DataFrame(
        {
            "curve": curve_names(means),
            "n": means["n"],
            "real error": list(map(with_error, means["real"], errors)),
            "simulated risk": list(map(with_error, means["simulated"], means["se"])),
        }
    )


def standard_classifiers_table(evidence: Evidence) -> pd.DataFrame:
    """Standard classifiers' errors on a table, and on the distribution that was fitted to it.

    Cases on one distribution share them.
    """
    rows = evidence.tables["yardsticks"]
    distributions = rows["case"].map(lambda label: evidence.facts[label].stream)
    rows = rows[rows["case"] == rows.groupby(distributions)["case"].transform("first")]
    means = rows.groupby(["case", "distribution", "classifier"], sort=False)[["real", "simulated"]].mean()
    return means.droplevel("case").reset_index().rename(columns={"real": "real error", "simulated": "simulated risk"})
