"""Tables for a paper. They need the booktabs package and no other, and users' text in them stays text."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.compare import is_clearly_worse
from simulate.core.numerals import rounded_to_error, size
from simulate.report import wording
from simulate.report.evidence import Evidence
from simulate.report.layout import Name
from simulate.report.tex import as_latex

LINE = 91
"""About how many characters fit across 6.5 inches, in 10-point type."""


def escaped(label: object) -> str:
    words = label.words if isinstance(label, Name) else [(str(label), None)]
    return ", ".join(tex or as_latex(plain) for plain, tex in words)


def _tabular(table: pd.DataFrame, aligned: str, heading: str) -> str:
    """Written out here, since pandas' own LaTeX follows its global options."""
    header, *rows = (" & ".join(cells) + r" \\" for cells in (table.columns, *table.to_numpy()))
    lines = [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    body = "\n".join([*lines, r"\end{tabular}", ""])
    return f"% {heading} It needs \\usepackage{{booktabs}}.\n{body}"


def _rounded(mean: float, error: float) -> str:
    """To the first digit of the error, or its first two if it starts with a 1."""
    if not math.isfinite(mean) or abs(mean) >= 1e6:
        return "" if math.isnan(mean) else "$>10^6$"
    if not error > max(1e-12, 1e-6 * abs(mean)):
        if abs(mean) >= 1e-4 or abs(mean) < 1e-12:
            return f"{round(mean, 10) + 0.0:.3g} (0)"
        return f"{mean:.10f}".rstrip("0")
    value, spread = rounded_to_error(mean, error, digits=2 if f"{error:.1e}"[0] == "1" else 1)
    return f"{value} ({spread})".replace("-", "$-$")


def means_table(evidence: Evidence) -> str:
    """The mean excess risk of each curve at as many sizes as fit, with the best of each panel and size in bold."""
    rows = evidence.placed(evidence.measured("excess_risk"), every=True)
    heading = (
        "Mean excess risk (standard error). Bold: not worse than the best of its group and size, at 95% confidence."
    )
    if rows.empty:
        return f"% {heading} There are no results.\n"
    rows["cell"] = [
        _rounded(mean, error) if count > 1 else f"{mean:.3f}"
        for mean, error, count in rows[["mean", "se", "replicates"]].to_numpy()
    ]
    rows["name"] = [color + line for color, line in zip(rows["color"], rows["line"], strict=True)]
    sizes = np.unique(rows["n"])
    room = LINE - sum(rows[name].map(str).str.len().max() + 3 for name in ("panel", "name"))
    widths = rows.groupby("n")["cell"].agg(lambda cells: cells.str.len().max() + 2)
    for count in range(min(len(sizes), 7), 0, -1):
        shown = sizes[np.linspace(len(sizes) - 1, 0, count).round().astype(int)[::-1]]
        if widths[shown].sum() <= room:
            break
    is_best = rows.index.isin(list(_not_clearly_worse(evidence, rows[rows["n"].isin(shown)])))
    rows["cell"] = rows["cell"].mask(is_best, r"\textbf{" + rows["cell"] + "}")
    lines: list[list[str]] = []
    for panel, group in rows.groupby("panel", sort=False):
        for k, (name, curve) in enumerate(group.groupby("name", sort=False)):
            first = "" if k else escaped(panel)
            if lines and not k:
                first = rf"\midrule {first}"
            lines.append([first, escaped(name), *curve.groupby("n")["cell"].first().reindex(shown, fill_value="")])
    table = pd.DataFrame(lines, columns=[" ", "", *(f"$n = {_size(n)}$" for n in shown)])
    if not table[" "].any():
        table = table.drop(columns=" ")
    return _tabular(table, "l" * (table.shape[1] - len(shown)) + "r" * len(shown), heading)


def _not_clearly_worse(evidence: Evidence, rows: pd.DataFrame) -> Iterator[Any]:
    """The best row of each panel and size that has several, and those that cannot be told from it."""
    places = evidence.results.groupby(["case", "schedule", "n"]).indices
    results = evidence.results.filter(["replicate", "sampling", "excess_risk"])
    columns = {str(name): cells.to_numpy() for name, cells in results.items()}
    samples = evidence.curves.set_index("case")["sample"].to_dict()

    def replicates(cell: Any) -> dict[str, Any]:
        return {name: cells[places[cell]] for name, cells in columns.items()}

    for _, group in rows.groupby(["panel", "n"], sort=False):
        cells = dict(zip(group.index, zip(group["case"], group["schedule"], group["n"], strict=True), strict=True))
        best = cells[group["mean"].idxmin()]
        if len(cells) == 1:
            continue
        for index, cell in cells.items():
            shared = pd.notna(samples[best[0]]) and samples[cell[0]] == samples[best[0]]
            if not is_clearly_worse(replicates(cell), replicates(best), shared=shared, rivals=len(cells) - 1):
                yield index


def _size(n: int) -> str:
    factor, _, power = size(n).partition("e")
    if not power:
        return factor
    if factor == "1":
        return f"10^{{{power}}}"
    return f"{factor} \\times 10^{{{power}}}"


def _bracket(row: Any) -> str:
    def power(match: re.Match[str]) -> str:
        return f" \\times 10^{{{match[1]}}}"

    text = re.sub(r"e(-?\d+)", power, wording.limit(row)).replace("≤", r"\le").replace(" to ", "$ to $")
    return f"${text}$" if wording.has_bound(row) else text


def verdicts_table(evidence: Evidence) -> str:
    rows: list[Any] = list(evidence.overall.itertuples())
    cells = {
        " ": [escaped(evidence.name(row.case, row.schedule)) for row in rows],
        "largest $n$": [f"${_size(row.n_max)}$" for row in rows],
        "excess risk": [_rounded(row.mean, row.se) for row in rows],
        "rate [95\\%]": [escaped(wording.rate(row).replace("-", "−")) for row in rows],
        "verdict": [row.verdict for row in rows],
        "limit": [_bracket(row) for row in rows],
        "basis": [escaped(row.basis.replace("phi_", "φ-")) for row in rows],
        "far $n$": ["" if math.isnan(row.n_far) else f"${_size(int(row.n_far))}$" for row in rows],
        "far mean": [
            "" if math.isnan(row.n_far + row.farthest_mean) else _rounded(row.farthest_mean, row.farthest_se)
            for row in rows
        ],
    }
    table = pd.DataFrame({name: column for name, column in cells.items() if any(column)})
    aligned = "".join("l" if name in (" ", "verdict", "basis") else "r" for name in table)
    if rows:
        return _tabular(table, aligned, "The overall verdicts.")
    return "% There are no verdicts, since n does not vary.\n"
