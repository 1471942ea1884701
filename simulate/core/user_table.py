"""The one reader for tables that users bring, as CSV or Parquet."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from simulate.core.arrays import Bools, Floats
from simulate.core.errors import InputError

MAX_BYTES = 2**30
SEPARATORS = ",;\t|"
_DECIMAL_COMMA = r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{0,2},\d{3}"


@dataclass(frozen=True, eq=False)
class UserTable:
    """Stripped text cells under snake-case names, indexed by their row in the file."""

    path: Path
    cells: pd.DataFrame
    decimal_comma: bool = False

    def refuse(self, bad: Bools, column: str, problem: str) -> None:
        """Stop at the first row that `bad` marks, naming its place and its value."""
        if bad.any():
            row = self.cells.index[int(bad.argmax())]
            value = self.cells[column].loc[row]
            shown = repr(value) if value else "the cell"
            raise InputError(f"{self.path}, row {row}, column {column}: {shown} {problem}")

    def numbers(self, column: str, *, finite: bool = True) -> Floats:
        """A column's values. Unless they must be finite, an empty cell is NaN."""
        text = self.cells[column].str.replace("−", "-")
        if self.decimal_comma:
            mixed = text.str.contains(".", regex=False).to_numpy(bool)
            self.refuse(mixed, column, "has a point where other cells have a decimal comma: use one form")
            text = text.str.replace(",", ".")
        empty = text.str.lower().isin(["", "nan", "na", "n/a", "#n/a", "null"]).to_numpy(bool)
        unread = pd.to_numeric(text, errors="coerce").isna().to_numpy(bool) & ~empty
        self.refuse(unread, column, "is not a number: write numbers like 1234.5, and remove any text")
        values = np.array(text.mask(empty, "nan").tolist(), dtype=np.float64)  # rounds correctly
        if finite:
            self.refuse(empty, column, "is a missing value: fill it in or remove the row")
            self.refuse(~np.isfinite(values), column, "is not finite")
        return values


def read_table(path: str | Path, required: Sequence[str]) -> UserTable:
    """Read a table that has the `required` columns. Titles above the header and empty rows are skipped."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB for a table: use a subsample")
        is_parquet = path.suffix.lower() in (".parquet", ".pq")
        raw, separator = (_parquet(path), ",") if is_parquet else _delimited(path, required)
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8, or as .parquet") from None
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from None
    cells = _named(path, raw.apply(lambda column: column.str.strip()))
    if missing := [name for name in required if name not in cells]:
        raise InputError(f"{path} has no column {missing[0]}; it has {', '.join(cells.columns)}")
    if cells.empty:
        raise InputError(f"{path} has a header but no rows")
    # 0,25 can only be a decimal; 1,024 alone could be a thousand, and is refused as text.
    decimal_comma = separator != "," and any(
        (column.str.fullmatch(_DECIMAL_COMMA) & ~column.str.fullmatch(_GROUPED)).any() for _, column in cells.items()
    )
    return UserTable(path, cells, decimal_comma)


def _column_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().strip('"').strip().lower())


def _parquet(path: Path) -> pd.DataFrame:
    frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=frame.index.name is None and frame.index.nlevels == 1)
    body = frame.astype(object).map(lambda cell: "" if cell is None or cell is pd.NA else str(cell))
    return pd.DataFrame([list(map(str, frame.columns)), *body.mask(frame.isna(), "").to_numpy()])


def _delimited(path: Path, required: Sequence[str]) -> tuple[pd.DataFrame, str]:
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    names = (set(map(_column_name, re.split(f"[{SEPARATORS}]", line))) for line in lines[:100])
    top = next((row for row, found in enumerate(names) if found.issuperset(required) and len(found) > 1), None)
    if top is None:
        raise InputError(
            f"{path} has no header with {' and '.join(required)} among two or more columns, separated by "
            f"commas, semicolons or tabs; its first line is {lines[0][:80]!r}"
        )
    separator = csv.Sniffer().sniff(lines[top], SEPARATORS).delimiter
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
    return raw.set_axis(raw.index + top + 1), separator


def _named(path: Path, raw: pd.DataFrame) -> pd.DataFrame:
    """The rows below the header, under the header's names, without empty rows and columns."""
    used = raw.loc[(raw != "").any(axis=1), (raw != "").any(axis=0)]
    names = pd.Index([_column_name(header) for header in used.iloc[0]])
    for position, name in zip(used.columns, names, strict=True):
        if not name or name.startswith("unnamed:"):
            raise InputError(
                f"{path}: column {int(position) + 1} has values but no name. "
                "Name it, or remove it if it only numbers the rows"
            )
    if names.has_duplicates:
        raise InputError(f"{path} has two columns named {names[names.duplicated()][0]}: rename one")
    return used.iloc[1:].set_axis(names, axis=1)
