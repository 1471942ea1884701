"""Numbers as a file spells them: with a decimal point or a decimal comma, and never with marks between thousands."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulate.core.arrays import Bools, Floats

MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "<na>", "?"]
_DECIMAL_POINT = r"[+-]?\d*\.\d+(?:[eE][+-]?\d+)?"
_DECIMAL_COMMA = r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


class NotNumbersError(ValueError):
    """`bad` marks the cells that are in the way."""

    def __init__(self, bad: Bools, problem: str) -> None:
        super().__init__(problem)
        self.bad = bad


def _require_none(bad: "pd.Series[bool]", problem: str) -> None:
    if (marks := bad.to_numpy(bool, na_value=False)).any():
        raise NotNumbersError(marks, problem)


@dataclass(frozen=True)
class Spelling:
    """How one table writes its numbers.

    Attributes
    ----------
    is_typed_by_hand : whether a mark could group thousands, which it cannot in a workbook or a DataFrame.
    shows_decimals : whether the table shows that its marks are decimal, by its separator or by other cells.
    """

    decimal_comma: bool = False
    is_typed_by_hand: bool = False
    shows_decimals: bool = False

    @classmethod
    def of(cls, cells: pd.DataFrame, separator: str) -> "Spelling":
        if separator in ("", ","):
            return cls(is_typed_by_hand=bool(separator), shows_decimals=True)
        decimal_comma = _shows(cells, _DECIMAL_COMMA)
        return cls(decimal_comma, True, decimal_comma or _shows(cells, _DECIMAL_POINT))

    def numbers(self, cells: "pd.Series[str]") -> Floats:
        """With true and false as 1 and 0, and NaN for a missing cell."""
        text = cells.str.replace("−", "-")
        if self.is_typed_by_hand:
            self._refuse_thousands(text)
        if self.decimal_comma:
            mixed = text.str.contains(".", regex=False)
            _require_none(mixed, "has a point where other cells have a decimal comma: use one form")
            text = text.str.replace(",", ".")
        if text.dropna().str.lower().isin(["true", "false"]).all():
            text = text.str.lower().replace({"true": "1", "false": "0"})
        unread = pd.to_numeric(text, errors="coerce").isna() & text.notna()
        _require_none(unread, "is not a number: write numbers like 1234.5, and remove any text")
        return np.array(text.fillna("nan").tolist(), dtype=np.float64)  # rounds correctly

    def _refuse_thousands(self, text: "pd.Series[str]") -> None:
        """Stop at a column such as 950 and 2.650, all of whose marks could group thousands."""
        known = text.dropna()
        is_grouped, is_whole = known.str.fullmatch(_GROUPED), known.str.fullmatch(r"[+-]?\d{1,3}")
        if (is_grouped | is_whole).all() and (is_whole.any() or not self.shows_decimals):
            problem = "could have a mark that groups thousands: remove such marks, or give the decimals a fourth digit"
            _require_none(text.str.fullmatch(_GROUPED), problem)


def _shows(cells: pd.DataFrame, decimal: str) -> bool:
    """Whether some cell can only be a decimal of this form: 0,25 is one, and 1,024 could be a thousand."""
    return any((column.str.fullmatch(decimal) & ~column.str.fullmatch(_GROUPED)).any() for _, column in cells.items())
