"""Tables as CSV and Parquet, in which users' text stays text."""

import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from simulate.core.files import replacing, write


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
