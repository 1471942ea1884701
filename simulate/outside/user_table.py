"""The one reader for tables that users bring, as CSV or Parquet."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import charset_normalizer
import numpy as np
import pandas as pd

from simulate.core.arrays import Bools, Floats, Ints, floats
from simulate.core.errors import InputError
from simulate.outside.headers import (
    find_header,
    headerless,
    is_numeral,
    is_row_of_data,
    refuse_other_formats,
    starts_with_data,
)

MAX_BYTES = 2**30
MAX_CATEGORIES = 50
SEPARATORS = ";\t|,"
"""Where two fit a header equally well the earlier is taken, since a comma is often part of a name."""
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DECIMAL_POINT = r"[+-]?\d*\.\d+(?:[eE][+-]?\d+)?"
_DECIMAL_COMMA = r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "<na>", "?"]
_NUMBERING = r"(unnamed:_[\d.]+|\.\.\.\d+|__index_level_\d+__)?"
_ROW_LABELS = r"index|level_\d+|rows?|row[_.]?(names?|id|number)"

Required: TypeAlias = Sequence[str | tuple[str, ...]]
"""Names of columns. A tuple asks for any one of its names."""


@dataclass(frozen=True, eq=False)
class UserTable:
    """Stripped text cells under snake-case names, indexed by their row in the file."""

    path: Path | str
    cells: pd.DataFrame
    decimal_comma: bool = False
    separator: str = ""
    """Empty for a table that came as numbers, and not as text."""
    row_labels: Sequence[str] = ()
    """The named columns that only tell rows apart. Those without a name are left out of `cells`."""

    def refuse(self, bad: Bools, column: str, problem: str) -> None:
        """Stop at the first row that `bad` marks, naming its place and its value."""
        if bad.any():
            row = self.cells.index[int(bad.argmax())]
            value = self.cells[column].loc[row]
            shown = repr(value) if value else "the cell"
            raise InputError(f"{self.path}, row {row}, column {column}: {shown} {problem}")

    def refuse_respelt(self, column: str, cells: "pd.Series[str]") -> None:
        """Stop at one of `cells` that differs from an earlier one, and has the same plain spelling."""
        respelt = cells != cells.groupby(plain_spelling(cells)).transform("first")
        self.refuse(respelt.to_numpy(bool), column, "is spelt another way above: write it one way, or rename it")

    def missing(self, column: str) -> Bools:
        return self.cells[column].str.lower().isin(_MISSING).to_numpy(bool)

    def has(self, column: str) -> bool:
        """Whether an optional column is there, and holds any value."""
        return column in self.cells and not self.missing(column).all()

    def is_text(self, column: str) -> bool:
        cells = self.cells[column][~self.missing(column)].str.replace("−", "-").str.replace(",", ".")
        return bool(pd.to_numeric(cells, errors="coerce").isna().any())

    def features(self, besides: Sequence[str]) -> list[str]:
        """The columns that are neither row labels nor among `besides`."""
        found = [str(name) for name in self.cells if name not in (*besides, *self.row_labels)]
        if not found:
            problem = f"{self.path} has no feature column beside {' and '.join(besides)}"
            if self.row_labels:
                problem += f" ({', '.join(self.row_labels)} labels the rows: rename it if it is one)"
            raise InputError(problem)
        return found

    def account(self, features: Sequence[str]) -> str:
        """A sentence on what was taken as a feature."""
        shown = ", ".join(features if len(features) <= 12 else [*features[:11], f"and {len(features) - 11} more"])
        sentence = f"The features from {Path(self.path).name} are: {shown}."
        if self.row_labels:
            sentence += f" Taken as row labels: {', '.join(self.row_labels)}."
        return sentence

    def classes(self, column: str) -> tuple[list[str], Ints]:
        """A column's labels in order, and each row's place among them. Letter case does not tell labels apart."""
        cells = self.cells[column]
        if is_text := self.is_text(column):
            self.refuse_respelt(column, cells.str.casefold())
        values = cells.str.casefold().to_numpy(str) if is_text else self.numbers(column)
        _, first, which = np.unique(values, return_index=True, return_inverse=True)
        return cells.iloc[first].tolist(), which

    def categories(self, column: str) -> dict[str, Floats] | None:
        """For a column of text, where each of its values is, whatever its letter case. None for one of numbers."""
        known = self.cells[column][~self.missing(column)]
        folded = known.str.casefold()
        if not self.is_text(column) or folded.isin(["true", "false"]).all():
            return None
        counts = folded.value_counts()
        words = counts[[not is_numeral(value) for value in counts.index]]
        if len(words) < len(counts) and (len(counts) > 12 or words.min() < 5):  # numbers, and a slip among them
            return None
        if len(counts) > min(MAX_CATEGORIES, len(known) / 2):
            raise InputError(
                f"{self.path}, column {column}: it holds {len(counts):,} different texts, such as {known.iloc[0]!r}, "
                "which is too many for categories. Leave it out with drop, or write it as numbers"
            )
        self.refuse(self.missing(column), column, "is a missing value: fill it in or remove the row")
        self.refuse_respelt(column, folded)
        return {value: floats(folded == value) for value in sorted(counts.index)}

    def numbers(self, column: str, *, finite: bool = True) -> Floats:
        """A column's values, with true and false as 1 and 0. Unless they must be finite, an empty cell is NaN."""
        text = self.cells[column].str.replace("−", "-")
        self._refuse_thousands(column, text[~self.missing(column)])
        if self.decimal_comma:
            mixed = text.str.contains(".", regex=False).to_numpy(bool)
            self.refuse(mixed, column, "has a point where other cells have a decimal comma: use one form")
            text = text.str.replace(",", ".")
        empty = self.missing(column)
        if text[~empty].str.lower().isin(["true", "false"]).all():
            text = text.str.lower().replace({"true": "1", "false": "0"})
        unread = pd.to_numeric(text, errors="coerce").isna().to_numpy(bool) & ~empty
        self.refuse(unread, column, "is not a number: write numbers like 1234.5, and remove any text")
        values = np.array(text.mask(empty, "nan").tolist(), dtype=np.float64)  # rounds correctly
        if finite:
            self.refuse(empty, column, "is a missing value: fill it in or remove the row")
            self.refuse(~np.isfinite(values), column, "is not finite")
        return values

    def _refuse_thousands(self, column: str, known: "pd.Series[str]") -> None:
        """Stop at a column such as 950 and 2.650, all of whose marks could group thousands.

        If it has no whole number at all, the marks are decimal in a file with commas between its cells, and in one
        where another column shows them to be.
        """
        is_grouped, is_whole = known.str.fullmatch(_GROUPED), known.str.fullmatch(r"[+-]?\d{1,3}")
        if not (self.separator and is_grouped.any() and (is_grouped | is_whole).all()):
            return
        if not is_whole.any() and (self.separator == "," or self.decimal_comma or _shows(self.cells, _DECIMAL_POINT)):
            return
        problem = "could have a mark that groups thousands: remove such marks, or give the decimals a fourth digit"
        self.refuse(is_grouped.reindex(self.cells.index, fill_value=False).to_numpy(bool), column, problem)


def _shows(cells: pd.DataFrame, decimal: str) -> bool:
    """Whether some cell can only be a decimal of this form: 0,25 is one, and 1,024 could be a thousand."""
    return any((column.str.fullmatch(decimal) & ~column.str.fullmatch(_GROUPED)).any() for _, column in cells.items())


def as_source(source: Any) -> Path | pd.DataFrame:
    """A path or a pandas DataFrame, for either of those or for a frame of polars or Arrow."""
    if hasattr(source, "to_pandas"):
        source = source.to_pandas()
    if isinstance(source, pd.DataFrame):
        return source
    return Path(str(source))


def read_table(
    source: str | Path | pd.DataFrame, required: Required, names: Mapping[str, str] | None = None
) -> UserTable:
    """Read a table that has the `required` columns. Titles above the header and empty rows are skipped.

    `names` maps some of our names to the table's own.
    """
    theirs = {ours: column_name(name) for ours, name in (names or {}).items()}
    choices = [(wanted,) if isinstance(wanted, str) else wanted for wanted in required]
    choices = [tuple(theirs.get(name, name) for name in choice) for choice in choices]
    source = as_source(source)
    path = "the DataFrame" if isinstance(source, pd.DataFrame) else Path(source)
    if isinstance(source, pd.DataFrame):
        raw, separator, index = _texts(source)
    else:
        raw, separator, index = _read(Path(source), choices)
    cells = _named(path, raw.apply(lambda column: column.str.normalize("NFC").str.strip()))
    for choice in (*choices, *((name,) for name in theirs.values())):
        if not set(choice) & set(cells):
            raise InputError(f"{path} has no column {choice[0]}; it has {', '.join(cells.columns)}")
    if len(set(theirs.values())) < len(theirs):
        raise InputError(f"columns: one column of {path} is given two meanings")
    if cells.empty:
        raise InputError(f"{path} has a header but no rows")
    displaced = [ours for ours in theirs if ours in cells and ours not in theirs.values()]
    cells = cells.drop(columns=displaced).rename(columns={name: ours for ours, name in theirs.items()})
    decimal_comma = separator not in ("", ",") and _shows(cells, _DECIMAL_COMMA)
    labels = [str(name) for name, column in cells.items() if name in index or _labels_rows(str(name), column)]
    return UserTable(path, cells, decimal_comma, separator, labels)


def column_name(header: str) -> str:
    """numpy's savetxt starts its header with a #."""
    return re.sub(r"[\s-]+", "_", header.strip().strip('"').strip().removeprefix("#").strip().lower())


def plain_spelling(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Texts without their letter case, their width, and any full stop or padding at the end."""
    return cells.str.normalize("NFKC").str.casefold().str.rstrip(". \0")


def _labels_rows(name: str, cells: "pd.Series[str]") -> bool:
    return bool(re.fullmatch(_ROW_LABELS, name) or (re.fullmatch(r"(.*[_.])?id", name) and cells.is_unique))


def _read(path: Path, choices: Sequence[tuple[str, ...]]) -> tuple[pd.DataFrame, str, list[str]]:
    """The cells with the header as their first row, the separator, and the names of any index."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB for a table: use a subsample")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _texts(pd.read_parquet(path))
        return *_delimited(path, choices), []
    except InputError:
        raise
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from None


def _texts(frame: pd.DataFrame) -> tuple[pd.DataFrame, str, list[str]]:
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if index:
        frame = frame.reset_index(index)
    body = frame.astype(object).map(str).mask(frame.isna().to_numpy(), "")
    return pd.DataFrame([list(map(str, frame.columns)), *body.to_numpy()]), "", [column_name(str(k)) for k in index]


def _delimited(path: Path, choices: Sequence[tuple[str, ...]]) -> tuple[pd.DataFrame, str]:
    readings = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=math.inf)
    # Bytes are not valid UTF-8 by chance, though its symbols may look less like words than their misreading does.
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or cp1252: save it as CSV UTF-8, or as .parquet")
    lines = re.split(r"\r\n?|\n", str(text))
    refuse_other_formats(path, lines[:500])

    def names_them(cells: Sequence[str]) -> bool:
        return all(set(map(column_name, cells)) & set(choice) for choice in choices)

    found = find_header(lines, SEPARATORS, names_them)
    if found is None and starts_with_data(lines, SEPARATORS):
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
    return raw.set_axis(raw.index + top + 1), separator


def _named(path: Path | str, raw: pd.DataFrame) -> pd.DataFrame:
    """The rows below the header, under the header's names, without empty rows and columns or nameless row labels."""
    used = raw.loc[(raw != "").any(axis=1), (raw != "").any(axis=0)]
    if used.empty:
        raise InputError(f"{path} is empty")
    names = pd.Index([column_name(header) for header in used.iloc[0]])
    nameless = np.array([bool(re.fullmatch(_NUMBERING, name)) for name in names])
    for k in map(int, np.flatnonzero(nameless)):
        # R and pandas put their row labels first. Fractions there are more likely a feature that lost its name.
        if not nameless[:k].all() or used.iloc[1:, k].str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").all():
            raise InputError(
                f"{path}: column {int(used.columns[k]) + 1} has values but no name. "
                "Name it, or remove it if it only numbers the rows"
            )
    names = names[~nameless]
    if names.has_duplicates:
        raise InputError(f"{path} has two columns named {names[names.duplicated()][0]}: rename one")
    return used.iloc[1:, ~nameless].set_axis(names, axis=1)
