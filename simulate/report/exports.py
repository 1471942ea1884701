"""Tables as CSV and Parquet, in which users' text stays text."""

import io
import re
from typing import Any

import pandas as pd


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless a quote comes first."""
    if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell):
        return f"'{cell}"
    return cell


def as_csv(table: pd.DataFrame) -> str:
    safe = table.rename(columns=_inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].replace(
            {cell: _inert(cell) for cell in safe[name].unique() if _inert(cell) is not cell}
        )
    # The writer quotes a cell for any character of its line ending, and readers end a line at either of these two.
    rows = safe.to_csv(index=False, lineterminator="\r\n")
    return '"'.join(piece if k % 2 else piece.replace("\r\n", "\n") for k, piece in enumerate(rows.split('"')))


def as_parquet(table: pd.DataFrame) -> bytes:
    # A grid can put numbers and words in one column, which Parquet cannot hold.
    mixed = [name for name, cells in table.items() if cells.dtype == object and cells.dropna().map(type).nunique() > 1]
    buffer = io.BytesIO()
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(buffer, index=False)
    return buffer.getvalue()
