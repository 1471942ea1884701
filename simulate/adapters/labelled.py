"""A user's table as features and labels, without the columns and rows that no model can use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.adapters.headers import column_name
from simulate.adapters.user_table import UserTable, read_table
from simulate.core.arrays import Bools, Floats, Ints
from simulate.core.errors import InputError, suggest
from simulate.core.words import counted, first_few

MIN_ROWS = 5
MAX_FEATURES, MAX_CLASSES = 500, 100
MAX_EMPTY = 0.25
MIN_NUMBERED = 20
"""Fewer rows may have a feature that looks like a numbering by chance."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """`y` has each row's place among `classes`, and `remarks` say what was made of the table.

    The feature of a category is named after one of the table's values. So whatever is published names only its column,
    as `columns` does for each feature.
    """

    X: Floats
    y: Ints
    features: list[str]
    columns: list[str]
    classes: list[str]
    remarks: list[str]

    @classmethod
    def read(cls, source: Any, label: str, drop: Sequence[str]) -> "Labelled":
        label = column_name(str(label))
        whole = read_table(source, [label])
        unused = _unused_columns(whole, label, [column_name(str(name)) for name in drop])
        given = whole.features([label, *unused])
        is_complete = ~np.any([whole.missing(name) for name in (label, *given)], axis=0)
        table = whole.rows(is_complete)
        _require_every_class(whole, label, given, is_complete)
        classes, y = _classes(table, label)
        values: dict[str, Floats] = {}
        column_of: dict[str, str] = {}
        categorical = []
        for name in given:
            if (categories := table.categories(name)) is None:
                own = {name: table.numbers(name)}
            else:  # the first is told by the others
                categorical.append(name)
                own = {f"{name}={value}": categories[value] for value in list(categories)[1:] or list(categories)}
            values |= own
            column_of |= dict.fromkeys(own, name)
        if len(values) > MAX_FEATURES:
            raise InputError(f"{table.path} has {len(values)} features, above the limit of {MAX_FEATURES}")
        useless = _useless(values)
        if not (features := [name for name in values if name not in useless]):
            raise InputError(f"{table.path}: every feature is constant")
        columns = [column_of[name] for name in features]
        for name, reason in useless.items():
            unused[f"a category of {column_of[name]}" if column_of[name] in columns else column_of[name]] = reason
        account = table.account(list(dict.fromkeys(columns)))
        remarks = [account, *_remarks(categorical, unused), *_on_rows(whole, ~is_complete)]
        return cls(np.column_stack([values[name] for name in features]), y, features, columns, classes, remarks)


def _unused_columns(table: UserTable, label: str, drop: Sequence[str]) -> dict[str, str]:
    """Each with the reason."""
    others = [name for name in table.columns if name != label]
    for name in (name for name in drop if name not in others):
        raise InputError(f"drop: {table.path} has no feature {name}. {suggest(name, others)}")
    found = dict.fromkeys(drop, "asked")
    for name in table.features([label, *drop]):
        if table.missing(name).mean() > MAX_EMPTY:
            found[name] = "over a quarter empty"
        elif _numbers_rows(table, name):
            found[name] = "only telling the rows apart"
    return found


def _numbers_rows(table: UserTable, name: str) -> bool:
    """Whether every row has a value of its own, which is a whole number that counts in even steps, or a code.

    Amounts such as $1,200 or 3.5 kg are no codes, and nor are dates. They are refused later, and not lost.
    """
    known = table.rows(~table.missing(name))
    if len(known.frame) < MIN_NUMBERED or not known.frame[name].is_unique:
        return False
    if not table.is_text(name) or known.text(name).str.fullmatch(r"-?\d+").all():
        numbers = np.sort(known.numbers(name, finite=False))
        steps = np.diff(numbers)
        return bool((numbers == numbers.round()).all() and np.mean(steps == steps.min()) >= 0.8)
    cells = known.text(name)
    without_digits = cells.str.replace(r"\d", "", regex=True)
    has_letter_first = cells.str.match(r"[^\W\d_]").all() and not cells.str.contains(r"\d[.,]\d").any()
    return bool(has_letter_first or without_digits.nunique() > len(cells) / 2)


def _require_every_class(table: UserTable, label: str, features: Sequence[str], is_complete: Bools) -> None:
    """A class whose rows all have holes would otherwise be lost with them."""
    if is_complete.all() or not is_complete.any():
        return
    is_note = np.all([table.missing(name) for name in features], axis=0)  # such as a source under the table
    is_labelled = ~table.missing(label) & ~is_note
    classes, y = table.rows(is_labelled).classes(label)
    for lost in np.setdiff1d(y, y[is_complete[is_labelled]]):
        emptiest = max(features, key=lambda name: table.missing(name)[is_labelled][y == lost].sum())
        raise InputError(
            f"{table.path}: every row of the class {classes[lost]} has a missing value, most often in {emptiest}. "
            "Leave out that column with drop, or remove those rows"
        )


def _classes(table: UserTable, label: str) -> tuple[list[str], Ints]:
    if table.frame.empty:
        raise InputError(f"{table.path}: every row has a missing value. Leave out a column with drop")
    classes, y = table.classes(label)
    place, shown = f"{table.path}, column {label}", first_few(classes, 5)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(f"{place}: there must be from two to {MAX_CLASSES} labels, and it has {len(classes)}: {shown}")
    counts = np.bincount(y)
    if counts.min() < MIN_ROWS:
        raise InputError(
            f"{place}: each class needs {MIN_ROWS} rows, and {classes[counts.argmin()]} has {counts.min()}"
        )
    return classes, y


def _useless(columns: dict[str, Floats]) -> dict[str, str]:
    """Why each column that adds nothing is left out. With few rows, dependence is no sign of that."""
    found, count = {}, 0
    basis = np.empty((len(columns), len(next(iter(columns.values())))))
    for name, column in columns.items():
        if np.ptp(column) == 0:
            found[name] = "constant"
            continue
        rest = (column - column.mean()) / np.linalg.norm(column - column.mean())
        for _ in range(2):  # once leaves the rounding of the basis
            rest = rest - (basis[:count] @ rest) @ basis[:count]
        if np.linalg.norm(rest) > 1e-6:
            basis[count] = rest / np.linalg.norm(rest)
            count += 1
        elif count < len(column) - 1:
            found[name] = "a linear function of earlier columns"
    return found


def _remarks(categorical: Sequence[str], unused: dict[str, str]) -> Iterator[str]:
    if categorical:
        yield f"Taken as categories, with a 0-1 column for each but the first: {', '.join(categorical)}."
    for reason in dict.fromkeys(unused.values()):
        yield f"Left out as {reason}: {', '.join(name for name in unused if unused[name] == reason)}."


def _on_rows(table: UserTable, is_left_out: Any) -> Iterator[str]:
    if len(rows := table.frame.index[is_left_out]):
        shown = first_few(rows.tolist(), 10)
        yield f"Left out for a missing value: {counted(len(rows), 'row')} of {len(table.frame):,} ({shown})."
