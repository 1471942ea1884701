"""Tables as CSV and LaTeX, in which users' text stays text."""

import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from simulate.core.files import replacing, write
from simulate.report.wording import number

_SYMBOLS = {
    "α": r"\alpha", "γ": r"\gamma", "ε": r"\varepsilon", "η": r"\eta", "λ": r"\lambda", "ν": r"\nu",
    "σ": r"\sigma", "φ": r"\varphi", "ψ": r"\psi", "ℓ": r"\ell", "·": r"\cdot", "−": "-", "√": r"\surd",
    "→": r"\to", "∞": r"\infty", "≤": r"\le", "²": "^2", "<": "<", ">": ">", "|": "|",
}  # fmt: skip
_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "}
    | {character: "\\" + character for character in "&%$#_{}"}
    | {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
)


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless a quote comes first."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell


def write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.rename(columns=_inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].replace(
            {cell: _inert(cell) for cell in safe[name].unique() if _inert(cell) is not cell}
        )
    with replacing(path) as file:
        safe.to_csv(file, index=False, lineterminator="\n")


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    # A grid can put numbers and words in one column, which Parquet cannot hold.
    mixed = [name for name, cells in table.items() if cells.dtype == object and cells.dropna().map(type).nunique() > 1]
    buffer = io.BytesIO()
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(buffer, index=False)
    write(path, buffer.getvalue())


def _latex(cell: Any) -> str:
    if isinstance(cell, str):
        power = re.fullmatch(r"t = n\^([\d.]+)", cell)
        return f"$t = n^{{{power[1]}}}$" if power else cell.translate(_ESCAPES)
    plain = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", number(cell)).replace("inf", r"\infty")
    return f"${plain}$" if plain else ""


def write_latex(path: Path, table: pd.DataFrame) -> None:
    """A tabular that needs no package."""
    table = table.loc[:, table.notna().any()] if len(table) else table
    aligned = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in [table.columns, *table.to_numpy(object)])
    write(
        path,
        "\n".join(
            [rf"\begin{{tabular}}{{{aligned}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
        ),
    )
