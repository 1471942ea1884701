"""The one reader for tables that users bring. A file becomes a DataFrame, and a DataFrame keeps its own types."""

import contextlib
import csv
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simulate.adapters.headers import column_name, is_numeral
from simulate.adapters.numerals import MISSING, NotNumbersError, Spelling
from simulate.adapters.table_files import Choices, read_cells, require_small
from simulate.core.arrays import Bools, Floats, Ints, floats
from simulate.core.errors import InputError, require

MAX_CATEGORIES = 50
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
"""What pandas calls the contents of a column of numbers."""
_NAMELESS = r"(unnamed:_[\d.]+|\.\.\.\d+|__index_level_\d+__)?"
_ROW_LABELS = r"index|level_\d+|rows?|row[_.]?(names?|id|number)|(.*[_.])?id"
_UNREADABLE = (OSError, ValueError, EOFError, ImportError, KeyError, csv.Error)
_DAMAGED = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, tarfile.TarError)

Required: TypeAlias = Sequence[str | tuple[str, ...]]
"""Names of columns. A tuple asks for any one of its names."""


@dataclass(frozen=True, eq=False)
class UserTable:
    """A table under snake-case names, indexed by its rows' numbers.

    Attributes
    ----------
    frame : its values, each column with its own type and its own missing values.
    written : for a file that has no types, its cells as they are spelt.
    row_labels : the named columns that only tell rows apart. Those without a name are left out of `frame`.
    has_nameless_feature : whether such a column's values recur, so that it may be a feature which has lost its name.
    """

    path: Path | str
    frame: pd.DataFrame
    written: pd.DataFrame | None = None
    spelling: Spelling = field(default_factory=Spelling)
    row_labels: Sequence[str] = ()
    has_nameless_feature: bool = False

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def rows(self, chosen: Bools) -> "UserTable":
        return replace(self, frame=self.frame[chosen], written=None if self.written is None else self.written[chosen])

    def text(self, column: str) -> "pd.Series[str]":
        """A column as words. A missing value is empty, unless a file has spelt it."""
        if self.written is not None:
            return self.written[column]
        values = self.frame[column]
        return values.astype(object).map(str).mask(values.isna(), "").astype(str)

    def refuse(self, bad: Bools, column: str, problem: str) -> None:
        """Stop at the first row that `bad` marks, naming its place and its value."""
        if bad.any():
            row = int(bad.argmax())
            value = self.text(column).iloc[row]
            shown = repr(value) if value else "the cell"
            raise InputError(f"{self.path}, row {self.frame.index[row]}, column {column}: {shown} {problem}")

    def refuse_respelt(self, column: str, cells: "pd.Series[str]") -> None:
        """Stop at one of `cells` that differs from an earlier one, and has the same plain spelling."""
        respelt = cells != cells.groupby(plain_spelling(cells)).transform("first")
        self.refuse(respelt.to_numpy(bool), column, "is spelt another way above: write it one way, or rename it")

    def missing(self, column: str) -> Bools:
        return self.frame[column].isna().to_numpy(bool)

    def has(self, column: str) -> bool:
        """Whether an optional column is there, and holds any value."""
        return column in self and not self.missing(column).all()

    def is_text(self, column: str) -> bool:
        return not _holds_numbers(self.frame[column])

    def features(self, besides: Sequence[str]) -> list[str]:
        """The columns that are neither row labels nor among `besides`."""
        if self.has_nameless_feature:
            raise InputError(
                f"{self.path}: its first column has no name, and its values recur. Name it if it is a feature, and "
                "otherwise remove it, as to_csv(index=False) does"
            )
        found = [name for name in self.columns if name not in (*besides, *self.row_labels)]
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

    def _distinct_words(self, column: str) -> "pd.Series[str]":
        """A column of text, in which equal words are one category.

        Letter case tells none apart, except in a column of the type category. If nothing else does, as with the
        genotypes AA, Aa and aa, the column is refused.
        """
        words = self.text(column)
        folded = words.str.casefold()
        if isinstance(self.frame[column].dtype, pd.CategoricalDtype):
            return folded if folded.nunique() == words.nunique() else words
        self.refuse_respelt(column, words if folded.nunique() == 1 else folded)
        return folded

    def classes(self, column: str) -> tuple[list[str], Ints]:
        """A column's labels in order, and each row's place among them."""
        try:
            values: Any = self.numbers(column)
        except InputError:
            if not self.is_text(column):
                raise
            values = self._distinct_words(column).to_numpy(str)
        _, first, which = np.unique(values, return_index=True, return_inverse=True)
        return self.text(column).iloc[first].tolist(), which

    def categories(self, column: str) -> dict[str, Floats] | None:
        """For a column of text, where each of its values is. None for one of numbers."""
        if not self.is_text(column):
            return None
        known = self.text(column)[~self.missing(column)]
        counts = known.str.casefold().value_counts()
        words = counts[[not is_numeral(value) for value in counts.index]]
        has_slip = len(words) < len(counts) and (len(counts) > 12 or not words.min() >= 5)
        if self.written is not None and has_slip:  # numbers, and a stray word among them
            return None
        if len(counts) > min(MAX_CATEGORIES, len(known) / 2):
            raise InputError(
                f"{self.path}, column {column}: it holds {len(counts):,} different texts, such as {known.iloc[0]!r}, "
                "which is too many for categories. Leave it out with drop, or give it as numbers"
            )
        self.refuse(self.missing(column), column, "is a missing value: fill it in or remove the row")
        distinct = self._distinct_words(column)
        return {value: floats(distinct == value) for value in sorted(distinct.unique())}

    def numbers(self, column: str, *, finite: bool = True) -> Floats:
        """A column's values, with true and false as 1 and 0. Unless they must be finite, a missing one is NaN."""
        if self.is_text(column):
            try:
                values = self.spelling.numbers(self.text(column).mask(self.missing(column)))
            except NotNumbersError as error:
                self.refuse(error.bad, column, str(error))
                raise
        else:
            values = floats(self.frame[column].to_numpy(float, na_value=np.nan))
        if finite:
            self.refuse(self.missing(column), column, "is a missing value: fill it in or remove the row")
            self.refuse(~np.isfinite(values), column, "is not finite")
        return values


def _holds_numbers(values: "pd.Series[Any]") -> bool:
    return pd.api.types.infer_dtype(values, skipna=True) in _NUMBERS


def plain_spelling(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Texts without their letter case, their width, and any full stop or padding at the end."""
    return cells.str.normalize("NFKC").str.casefold().str.rstrip(". \0")


def as_source(source: Any) -> Path | pd.DataFrame:
    """A path or a pandas DataFrame, for either of those or for a frame of polars or Arrow."""
    if not isinstance(source, pd.DataFrame) and hasattr(source, "collect"):  # a lazy frame
        source = source.collect()
    if not isinstance(source, pd.DataFrame) and hasattr(source, "to_pandas"):
        source = source.to_pandas()
    require(isinstance(source, pd.DataFrame | str | os.PathLike), "path", "a file or a DataFrame", type(source))
    return source if isinstance(source, pd.DataFrame) else Path(source).expanduser()


def read_table(source: Any, required: Required, names: Mapping[str, str] | None = None) -> UserTable:
    """Read a table that has the `required` columns. Titles above the header and empty rows are skipped.

    `names` maps some of our names to the table's own.
    """
    theirs = {ours: column_name(name) for ours, name in (names or {}).items()}
    choices = [(wanted,) if isinstance(wanted, str) else wanted for wanted in required]
    choices = [tuple(theirs.get(name, name) for name in choice) for choice in choices]
    source = as_source(source)
    table = _of_frame("the DataFrame", source) if isinstance(source, pd.DataFrame) else _of_file(source, choices)
    for choice in (*choices, *((name,) for name in theirs.values())):
        if not set(choice) & set(table.columns):
            raise InputError(f"{table.path} has no column {choice[0]}; it has {', '.join(table.columns)}")
    if len(set(theirs.values())) < len(theirs):
        raise InputError(f"columns: one column of {table.path} is given two meanings")
    if table.frame.empty:
        raise InputError(f"{table.path} has a header but no rows")

    def renamed(frame: pd.DataFrame) -> pd.DataFrame:
        displaced = [ours for ours in theirs if ours in frame and ours not in theirs.values()]
        return frame.drop(columns=displaced).rename(columns={name: ours for ours, name in theirs.items()})

    return replace(table, frame=renamed(table.frame), written=None if table.written is None else renamed(table.written))


def _of_file(path: Path, choices: Choices) -> UserTable:
    try:
        require_small(path, path.stat().st_size)
        if path.suffix.lower() in (".parquet", ".pq"):
            return _of_frame(path, pd.read_parquet(path))
        rows, separator = read_cells(path, choices)
    except InputError:
        raise
    except (*_UNREADABLE, *_DAMAGED) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from None
    written = rows.iloc[1:]
    spelling = Spelling.of(written, separator)
    frame = pd.DataFrame({place: _typed(cells, spelling) for place, cells in written.items()}, written.index)
    return _named(UserTable(path, frame, written, spelling), list(rows.iloc[0]), index=[])


def _typed(cells: "pd.Series[str]", spelling: Spelling) -> Any:
    """Numbers if they all are, beyond doubt, and otherwise text."""
    known = cells.mask(cells.str.lower().isin(MISSING))
    with contextlib.suppress(NotNumbersError):
        return spelling.numbers(known)
    return known


def _of_frame(path: Path | str, frame: pd.DataFrame) -> UserTable:
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if index:
        frame = frame.reset_index(index)
    headers = list(map(str, frame.columns))
    frame = frame.set_axis(range(1, len(frame) + 1)).set_axis(range(len(headers)), axis=1)
    return _named(UserTable(path, frame.dropna(how="all")), headers, index=list(map(str, index)))


def _named(table: UserTable, headers: Sequence[str], index: Sequence[str]) -> UserTable:
    """From a table whose columns are numbered. R and pandas put their row labels first, without a name."""
    frame, names = table.frame, pd.Index([column_name(header) for header in headers])
    nameless = np.array([bool(re.fullmatch(_NAMELESS, name)) for name in names], bool)
    in_use = nameless & frame.notna().any().to_numpy()
    for k in map(int, np.flatnonzero(in_use)):
        if not nameless[:k].all() or _has_fractions(frame.iloc[:, k]):
            raise InputError(
                f"{table.path}: column {int(frame.columns[k]) + 1} has values but no name. "
                "Name it, or remove it if it only numbers the rows"
            )
    if names[~nameless].has_duplicates:
        twice = names[~nameless][names[~nameless].duplicated()][0]
        raise InputError(f"{table.path} has two columns named {twice}: rename one")

    def kept(cells: pd.DataFrame) -> pd.DataFrame:
        return cells.iloc[:, ~nameless].set_axis(names[~nameless], axis=1)

    columns = zip(headers, names, (values for _, values in frame.items()), strict=True)
    labels = [name for header, name, values in columns if _labels_rows(header, values, is_index=header in index)]
    return replace(
        table,
        frame=kept(frame),
        written=None if table.written is None else kept(table.written),
        row_labels=labels,
        has_nameless_feature=not all(_numbers_rows(frame.iloc[:, int(k)]) for k in np.flatnonzero(in_use)),
    )


def _has_fractions(values: "pd.Series[Any]") -> bool:
    return _holds_numbers(values) and bool((values.dropna().astype(float) % 1).any())


def _numbers_rows(values: "pd.Series[Any]") -> bool:
    """Whether its values all differ, or count up and start again, as where several tables were joined."""
    return values.is_unique or (_holds_numbers(values) and np.mean(np.diff(values.astype(float)) == 1) >= 0.8)


def _labels_rows(header: str, values: "pd.Series[Any]", *, is_index: bool) -> bool:
    """A name alone is never enough: the values must all differ, and be no fractions."""
    name = column_name(re.sub(r"(?<=[a-z])(?=I[Dd]\b)", "_", header))
    if not (is_index or re.fullmatch(_ROW_LABELS, name)):
        return False
    return values.dropna().is_unique and (is_index or not _has_fractions(values))
