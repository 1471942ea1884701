"""The table and the sentences that open a report on t, a parameter or a winner."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.analysis.lead import is_number
from simulate.analysis.ranking import contests
from simulate.analysis.tables import CURVE
from simulate.core.numerals import size, with_error
from simulate.report.content import Evidence, Finding
from simulate.report.layout import key_name
from simulate.report.lines import placed_on
from simulate.report.options import spelling
from simulate.report.wording import MAX_SENTENCES, answer_table, curve_names

MAX_SIZES = 5
TIED = " *"


def opening_table(evidence: Evidence) -> pd.DataFrame:
    if evidence.lead.axis:
        return least_table(evidence, evidence.lead.axis)
    return ranking_table(evidence) if evidence.lead.is_ranking else answer_table(evidence)


def table_note(evidence: Evidence) -> str:
    if evidence.lead.is_ranking:
        return "Mean excess risks. A * marks the best at its n, and those that are not clearly worse (ranking.csv)."
    return ""


def ranking_table(evidence: Evidence) -> pd.DataFrame:
    """A row for each curve, best first at the largest n, and a column for each of the last few sizes."""
    rows = _ranked(evidence)
    rows = rows.sort_values(["contest", "entrants", "n", "rank"], ascending=[True, False, False, True])
    cells = zip(rows["mean"], rows["se"], rows["tied_with_best"] & (rows["entrants"] > 1), strict=True)
    rows["cell"] = [with_error(mean, error) + (TIED if is_tied else "") for mean, error, is_tied in cells]
    table = rows.pivot_table("cell", "curve", "n", aggfunc="first", sort=False).sort_index(axis=1)
    table = table.iloc[:, -MAX_SIZES:].rename(columns=lambda n: f"n = {size(n)}").fillna("")
    return table.reset_index().rename_axis(columns=None)


def _ranked(evidence: Evidence) -> pd.DataFrame:
    """The ranking, with each row's `curve` by name, its `contest`, and how many `entrants` that has at its n."""
    rows = evidence.ranking.assign(curve=curve_names(evidence.ranking, len(evidence.facts)))
    numbers = dict(zip(evidence.curves["case"], contests(evidence.curves), strict=True))
    rows = rows.assign(contest=rows["case"].map(numbers))
    return rows.assign(entrants=rows.groupby(["contest", "n"])["n"].transform("size"))


def winners(evidence: Evidence) -> Iterator[Finding]:
    """Who has the least excess risk at the largest n, on each distribution."""
    if not evidence.lead.is_ranking:
        return
    rows = _ranked(evidence)
    rows = rows[rows["entrants"] > 1]
    last = rows[rows["n"] == rows.groupby("contest")["n"].transform("max")]
    for _, own in list(last.groupby("contest"))[:MAX_SENTENCES]:
        best: Any = own.iloc[0]
        tied = own.loc[own["tied_with_best"], "curve"].tolist()[1:]
        rest = f"Not clearly worse: {'; '.join(tied)}." if tied else "Every other curve is clearly worse."
        yield Finding(
            f"At n = {size(best['n'])}, the least mean excess risk is that of {best['curve']}, "
            f"{with_error(best['mean'], best['se'])}. {rest}"
        )


def least_table(evidence: Evidence, axis: str) -> pd.DataFrame:
    """For each line of the figure against an axis: its two ends, and where it is lowest."""
    points = placed_on(evidence.curves, evidence.summary, axis, evidence.figures).astype({"n": int})
    means = evidence.means("excess_risk")[[*CURVE, "n", "mean", "se"]].astype({"case": object, "schedule": object})
    points, key, found = points.merge(means, on=[*CURVE, "n"]), key_name(axis, evidence.figures), []

    def at(row: Any) -> str:
        place = "" if pd.isna(row["x"]) else f" at {key} = {spelling(row['x'])}"
        return with_error(row["mean"], row["se"]) + place

    for _, own in points.groupby(["panel", "color", "line"], sort=False):
        first: Any = own.iloc[0]
        name, line = str(first["panel"] + first["color"] + first["line"]), own[~own["is_rule"]]
        line = line.sort_values("x") if all(map(is_number, line["x"].dropna().tolist())) else line
        if len(line):
            ends = [at(line.iloc[k]) if len(line) > 1 else "" for k in (0, -1)]
            found.append([name, at(line.iloc[line["mean"].argmin()]), *ends])
        found += [[f"{name}, {rule['schedule']}", at(rule), "", ""] for rule in own[own["is_rule"]].to_dict("records")]
    return pd.DataFrame(found, columns=["curve", "least excess risk", "first", "last"])
