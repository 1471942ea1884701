"""A user's file as cells of text under a header: CSV and its kin, compressed or not, and Excel workbooks."""

import io
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd

from simulate.adapters.headers import (
    column_name,
    find_header,
    headerless,
    is_row_of_data,
    refuse_other_formats,
    starts_with_data,
)
from simulate.adapters.private import unpacked_bytes
from simulate.core.errors import InputError

MAX_BYTES = 2**30
SEPARATORS = ";\t|,"
"""Where two fit a header equally well the earlier is taken, since a comma is often part of a name."""
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_QUOTED = re.compile(rf'(?:^|(?<=[{SEPARATORS}])) *"[^"]*+(?:""[^"]*+)*+"(?= *(?:[{SEPARATORS}]|$))', re.MULTILINE)

Choices = Sequence[tuple[str, ...]]
"""A header must hold one name from each."""


class Cells(NamedTuple):
    """`rows` starts with the header, and is indexed by row in the file. A workbook has no `separator`."""

    rows: pd.DataFrame
    separator: str


def require_small(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of 1 GiB for a table: use a subsample")


def read_cells(path: Path, choices: Choices) -> Cells:
    if path.suffix.lower() in WORKBOOKS:
        return Cells(_of_workbook(path, choices), "")
    content = unpacked_bytes(path, MAX_BYTES + 1)
    require_small(path, len(content))
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    # Bytes are not valid UTF-8 by chance, though its symbols may look less like words than their misreading does.
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or cp1252: save it as CSV UTF-8, or as .parquet")
    return _of_text(path, _lines(str(text)), SEPARATORS, choices)


def _of_workbook(path: Path, choices: Choices) -> pd.DataFrame:
    """The one sheet that has the header."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    lines = {name: _lines(sheet.to_csv(header=False, index=False)) for name, sheet in sheets.items()}
    fitting = [name for name in lines if _header_in(lines[name], ",", choices)]
    if len(fitting) > 1:
        raise InputError(
            f"{path} has the columns in several sheets: {', '.join(fitting)}. Save one by itself, or give "
            "pandas.read_excel(path, sheet_name=…)"
        )
    return _of_text(path, lines[next(iter(fitting or lines))], ",", choices).rows


def _lines(text: str) -> list[str]:
    """One for each row. A line break between quotes is part of a cell, and becomes a space."""
    text = re.sub(r"\r\n?", "\n", text)
    lines = text.split("\n")
    if any(line.count('"') % 2 for line in lines):
        return _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text).split("\n")
    return lines


def _header_in(lines: Sequence[str], separators: str, choices: Choices) -> tuple[int, str] | None:
    def names_them(cells: Sequence[str]) -> bool:
        return all(set(map(column_name, cells)) & set(choice) for choice in choices)

    return find_header(lines, separators, names_them)


def _of_text(path: Path, lines: Sequence[str], separators: str, choices: Choices) -> Cells:
    refuse_other_formats(path, lines[:500])
    found = _header_in(lines, separators, choices)
    if found is None and starts_with_data(lines, separators):
        raise headerless(path, lines)
    if found is None:
        raise InputError(
            f"{path} has no header with {' and '.join(choice[0] for choice in choices)} among two or more columns, "
            f"separated by commas, semicolons or tabs; its first line is {lines[0][:80]!r}"
        )
    top, separator = found
    raw = pd.read_csv(
        io.StringIO("\n" * top + "\n".join(lines[top:])),
        sep=separator,
        header=None,
        skiprows=top,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    asked = [k for k, cell in enumerate(raw.iloc[0]) if any(column_name(cell) in choice for choice in choices)]
    if is_row_of_data(raw, asked, lines[top - 1].split(separator) if top else []):
        raise headerless(path, lines)
    raw = raw.set_axis(raw.index + top + 1).apply(lambda column: column.str.normalize("NFC").str.strip())
    return Cells(raw.loc[(raw != "").any(axis=1), (raw != "").any(axis=0)], separator)
