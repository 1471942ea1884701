"""Finding the header of a table in a text file, or telling why it has none."""

import csv
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from simulate.core.errors import InputError


def column_name(header: str) -> str:
    """numpy's savetxt starts its header with a #."""
    return re.sub(r"[\s-]+", "_", header.strip().strip('"').strip().removeprefix("#").strip().lower())


def is_numeral(cell: str) -> bool:
    return bool(re.fullmatch(r"[+−-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", cell.strip(' "').lower()))


def _first(lines: Sequence[str]) -> str:
    return next((line.strip() for line in lines if line.strip()), "")


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def find_header(
    lines: Sequence[str], separators: str, names_them: Callable[[Sequence[str]], bool]
) -> tuple[int, str] | None:
    """The row and the separator of the header, which `names_them` knows by its cells.

    A title may name the same columns. So a later line is preferred, if no data lie between and it is no data itself.
    """
    found = None
    for row, line in enumerate(lines[:100]):
        below = [other for other in lines[row + 1 : row + 101] if other.strip(f" {separators}")]
        fitting = [mark for mark in separators if len(cells := _cells(line, mark)) > 1 and names_them(cells)]
        if not fitting:
            if found and starts_with_data([line], separators):
                break
            continue
        separator = max(
            fitting, key=lambda mark: sum(len(_cells(other, mark)) == len(_cells(line, mark)) for other in below)
        )
        cells = _cells(line, separator)
        if found is None:
            found = row, separator
        elif cells == _cells(lines[found[0]], separator) or any(map(is_numeral, cells)) or row > found[0] + 10:
            break
        elif _is_title(lines[found[0]], separator, cells) or not any(
            names_them(_cells(other, separator)) for other in below if other != line
        ):
            found = row, separator
    return found


def _is_title(line: str, separator: str, header: Sequence[str]) -> bool:
    return sum(map(bool, _cells(line, separator))) < sum(map(bool, header))


def refuse_other_formats(path: Path, lines: Sequence[str]) -> None:
    if any(re.match(r"\s*@(relation|attribute)\s", line, re.IGNORECASE) for line in lines):
        raise InputError(
            f"{path} is an ARFF file. Read it with scipy.io.arff.loadarff, and save it as CSV with a header"
        )
    uncommented = [line.partition("#")[0] for line in lines]
    if re.fullmatch(r"[+-]?[\d.]+(\s+(\d+|qid):\S+)+", _first(uncommented)):
        raise InputError(
            f"{path} is in LIBSVM format. Read it with sklearn.datasets.load_svmlight_file, and save it as CSV with a "
            "header"
        )


def starts_with_data(lines: Sequence[str], separators: str) -> bool:
    cells = re.split(f"[{separators} ]+", _first(lines))
    return len(cells) > 1 and 2 * sum(map(is_numeral, cells)) >= len(cells) and not _only_numbers_columns(cells)


def _only_numbers_columns(cells: Sequence[str]) -> bool:
    """As pandas names the columns of a bare array."""
    names = [cell.strip() for cell in cells if cell.strip()]
    return any(names == list(map(str, range(first, first + len(names)))) for first in (0, 1))


def is_row_of_data(raw: pd.DataFrame, asked: Sequence[int], line_above: Sequence[str]) -> bool:
    """Whether the first row, which was taken for the header since it holds the `asked` names, is one more row."""
    first = [str(cell).strip() for cell in raw.iloc[0]]
    recurs = [bool((raw[column].iloc[1:].str.strip() == cell).any()) for column, cell in zip(raw, first, strict=True)]
    is_like_the_rest = all(
        is_numeral(cell) or again or cell in ("", "?") for cell, again in zip(first, recurs, strict=True)
    )
    is_repeated_header = not any(map(is_numeral, first)) and raw.duplicated(keep=False).iloc[0]
    if not is_like_the_rest or is_repeated_header or _only_numbers_columns(first):
        return False
    return any(recurs[k] for k in asked) or sum(map(bool, line_above)) == len(first)


def headerless(path: Path, lines: Sequence[str]) -> InputError:
    return InputError(
        f"{path} has no header: its first line, {_first(lines)[:60]!r}, is a row of data. Add a line of column names "
        "above it"
    )
