"""Which of the unknown columns in someone's own table stand for different curves.

Pooling two curves would give a plausible wrong verdict. So a column splits them if its values recur at every n as a
setting's would, and neither a result's nor a replicate's number. Where that is in doubt, the table is refused.
"""

import re
from collections.abc import Collection

import pandas as pd

from simulate.core.columns import CURVE
from simulate.core.errors import InputError
from simulate.outside.user_table import UserTable

_REPLICATE_NAMES = (
    r"(.*_)?(seed|state|rep|repeat|repetition|replica(tion)?|run|trial|fold|split|sim|simulation|i)(_.*)?"
)


MAX_SETTINGS = 20


def separating_column(table: UserTable, results: pd.DataFrame, known: Collection[str]) -> str | None:
    """The next one that splits the curves of `results`: first those of text, from that with the fewest values."""
    unknown = [str(name) for name in table.cells if name not in (*known, *results)]
    for name in sorted(filter(table.is_text, unknown), key=lambda name: table.cells[name].nunique()):
        if _names_curves(table, results, name):
            return name
    numeric = (name for name in unknown if not table.is_text(name) and name not in table.row_labels)
    return next((name for name in numeric if _is_setting(table, results, name)), None)


def _names_curves(table: UserTable, results: pd.DataFrame, name: str) -> bool:
    """For a column of text. A value that keeps to one size, as a time stamp does, names no curve."""
    rows = results[[*CURVE, "n"]].assign(value=table.cells[name])
    if "replicate" not in table.cells:
        return any(_recur(curve) for _, curve in rows.groupby(CURVE))
    values = rows.groupby([*CURVE, "n", table.cells["replicate"]])["value"].nunique()
    return bool(values.max() > 1 and rows.groupby("value")["n"].nunique().max() >= min(rows["n"].nunique(), 2))


def _is_setting(table: UserTable, results: pd.DataFrame, name: str) -> bool:
    """Whether a column of numbers stands for different curves, and neither numbers the replicates nor is a result."""
    cells = table.cells
    if re.fullmatch(_REPLICATE_NAMES, name) or name.endswith("_se") or not table.has(name):
        return False
    rows = results[[*CURVE, "n"]].assign(value=cells[name], replicate=cells.get("replicate", ""))
    if "replicate" in cells and rows.groupby([*CURVE, "n", "replicate"])["value"].nunique().max() > 1:
        return bool(rows.groupby("value")["n"].nunique().min() >= min(rows["n"].nunique(), 2))
    for _, curve in rows.groupby(CURVE):
        if curve["value"].nunique() > MAX_SETTINGS or not _recur(curve):
            continue
        counts = curve.groupby(["value", "n"]).size().groupby("value").agg(["min", "max"])
        if (counts["max"] - counts["min"] <= 0.1 * counts["max"]).all():
            return True
        if "replicate" not in cells or curve.groupby("replicate")["value"].nunique().max() == 1:
            raise InputError(
                f"{table.path}, column {name}: its few values recur at every n, so it may tell curves apart. If it "
                f"does, add columns.case={name}; if it is a result, remove it"
            )
    return False


def _recur(curve: pd.DataFrame) -> bool:
    """Whether several values are at every n, or equally often at most sizes, as when a slow method stops early."""
    counts = curve.groupby(["value", "n"]).size().groupby("value").agg(["size", "min", "max"])
    sizes = curve["n"].nunique()
    is_even = (2 * counts["size"] > sizes) & (counts["min"] == counts["max"]) & (counts["min"] > 1)
    return bool(((counts["size"] == sizes) | is_even).sum() > 1) and (sizes > 1 or counts["min"].min() > 1)
