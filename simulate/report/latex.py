"""Tables for a paper. They need the booktabs package and no other, and users' text in them stays text."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from simulate.core.columns import CURVE
from simulate.core.numerals import rounded_to_error, size
from simulate.report import wording
from simulate.report.evidence import Evidence
from simulate.report.names import Name
from simulate.report.tables import named_ranking
from simulate.report.tex import as_latex

LINE = 91
"""About how many characters fit across 6.5 inches, in 10-point type."""


def escaped(label: object) -> str:
    return ", ".join(tex or as_latex(plain) for plain, tex in Name.of(label).words)


def _tabular(table: pd.DataFrame, aligned: str, heading: str) -> str:
    """Written out here, since pandas' own LaTeX follows its global options."""
    header, *rows = (" & ".join(cells) + r" \\" for cells in (table.columns, *table.to_numpy()))
    lines = [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    body = "\n".join([*lines, r"\end{tabular}", ""])
    return f"% {heading} It needs \\usepackage{{booktabs}}.\n{body}"


def _rounded(mean: float, error: float) -> str:
    """To the first digit of the error, or its first two if it starts with a 1."""
    if math.isnan(mean):
        return ""
    if abs(mean) >= 1e6:
        return "$>10^6$"
    if not error > max(1e-12, 1e-6 * abs(mean)):
        if abs(mean) >= 1e-4 or abs(mean) < 1e-12:
            return f"{round(mean, 10) + 0.0:.3g} (0)"
        return f"{mean:.10f}".rstrip("0")
    digits = 2 if f"{error:.1e}".startswith("1") else 1
    value, spread = rounded_to_error(mean, error, digits)
    return f"{value} ({spread})".replace("-", "$-$")


def means_table(evidence: Evidence) -> str:
    """The mean excess risk of each curve at as many sizes as fit, in bold where the ranking ties it with the best."""
    rows = evidence.placed(evidence.means("excess_risk").query("replicates > 0"), every=True)
    heading = "Mean excess risk (standard error). Bold: not worse than the best on its distribution, at 95% confidence."
    if rows.empty:
        return f"% {heading} There are no results.\n"
    rows["cell"] = list(map(_mean_cell, rows["mean"], rows["se"], rows["replicates"]))
    rows["name"] = [color + line for color, line in zip(rows["color"], rows["line"], strict=True)]
    sizes = _sizes_that_fit(rows)
    winners = named_ranking(evidence).query("tied_with_best and entrants > 1")
    best = rows.set_index([*CURVE, "n"]).index.isin(winners.set_index([*CURVE, "n"]).index)
    rows.loc[best, "cell"] = r"\textbf{" + rows.loc[best, "cell"] + "}"
    lines: list[list[str]] = []
    for panel, group in rows.groupby("panel", sort=False):
        first = escaped(panel)
        if lines:
            first = rf"\midrule {first}"
        for name, curve in group.groupby("name", sort=False):
            lines.append([first, escaped(name), *curve.groupby("n")["cell"].first().reindex(sizes, fill_value="")])
            first = ""
    table = pd.DataFrame(lines, columns=[" ", "", *(f"$n = {_size(n)}$" for n in sizes)])
    if not table[" "].any():
        table = table.drop(columns=" ")
    return _tabular(table, "l" * (table.shape[1] - len(sizes)) + "r" * len(sizes), heading)


def _mean_cell(mean: float, error: float, replicates: int) -> str:
    if replicates > 1:
        return _rounded(mean, error)
    return f"{mean:.3f}"


def _sizes_that_fit(rows: pd.DataFrame) -> list[int]:
    """Up to seven, evenly spread and ending in the largest."""
    sizes = np.unique(rows["n"])
    room = LINE - sum(rows[name].map(str).str.len().max() + 3 for name in ("panel", "name"))
    widths = rows.groupby("n")["cell"].agg(lambda cells: cells.str.len().max() + 2)
    for count in range(min(len(sizes), 7), 0, -1):
        shown = sizes[np.linspace(len(sizes) - 1, 0, count).round().astype(int)[::-1]]
        if widths[shown].sum() <= room:
            break
    return list(shown)


def _size(n: int) -> str:
    factor, _, power = size(n).partition("e")
    if not power:
        return factor
    if factor == "1":
        return f"10^{{{power}}}"
    return f"{factor} \\times 10^{{{power}}}"


def _interval(row: Any) -> str:
    def power(match: re.Match[str]) -> str:
        return f" \\times 10^{{{match[1]}}}"

    text = re.sub(r"e(-?\d+)", power, wording.limit(row)).replace("≤", r"\le").replace(" to ", "$ to $")
    return f"${text}$" if wording.has_bound(row) else text


def verdicts_table(evidence: Evidence) -> str:
    if evidence.overall.empty:
        return "% There are no verdicts, since n does not vary.\n"
    table = pd.DataFrame([_verdict_cells(evidence, row) for row in evidence.overall.itertuples()])
    table = table.loc[:, table.ne("").any()]
    aligned = "".join("l" if name in (" ", "verdict", "basis") else "r" for name in table)
    return _tabular(table, aligned, "The overall verdicts.")


def _verdict_cells(evidence: Evidence, row: Any) -> dict[str, str]:
    cells = {
        " ": escaped(evidence.name(row.case, row.schedule)),
        "largest $n$": f"${_size(row.n_max)}$",
        "excess risk": _rounded(row.mean, row.se),
        "rate [95\\%]": escaped(wording.rate(row).replace("-", "−")),
        "verdict": row.verdict,
        "limit": _interval(row),
        "basis": escaped(row.basis.replace("phi_", "φ-")),
    }
    if math.isnan(row.n_far):
        return cells | {"far $n$": "", "far mean": ""}
    return cells | {"far $n$": f"${_size(int(row.n_far))}$", "far mean": _rounded(row.farthest_mean, row.farthest_se)}
