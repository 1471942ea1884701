"""Which of the further columns in someone's own table stand for different curves.

Pooling two curves would give a plausible wrong verdict. So a column whose values recur is never passed over. It splits
the curves if it is plainly a setting, and otherwise the table is refused until `by` says which columns do. A column
whose values never recur is a result. Where the replicates' numbers tell all rows apart, a column is asked about only if
it has one value at each n, or sorts whole replicates into groups with different risks.
"""

import re
from collections.abc import Sequence

import pandas as pd

from simulate.adapters.headers import column_name
from simulate.adapters.user_table import UserTable, plain_spelling
from simulate.analysis.factors import DATA_SETS
from simulate.core.errors import InputError, suggest

REPLICATE_NAMES = (
    *("replicate", "replica", "replication", "rep", "repeat", "repetition", "run", "trial"),
    *("seed", "random_seed", "random_state", "fold", "sim", "simulation"),
)
OUR_RESULTS = ("evaluator", "sampling", "search", "stopped", "rounds_done", "converged", "predicts_by_probability")


def separating_columns(
    table: UserTable, results: pd.DataFrame, candidates: Sequence[str], by: Sequence[str] | None
) -> list[str]:
    """`results` has the columns that are documented, and `candidates` are the table's others."""
    rows = pd.DataFrame({"n": results["n"], "curve": results.groupby(["case", "schedule"]).ngroup()})
    cells = {name: _codes(table, name) for name in table.columns}
    chosen = [name for name in candidates if re.fullmatch(DATA_SETS, name)]
    for name in map(column_name, map(str, by or ())):
        if name not in table:
            raise InputError(f"by: {table.path} has no column {name}. {suggest(name, table.columns)}")
        chosen += [name] if name in candidates else []
    chosen = [name for name in dict.fromkeys(chosen) if cells[name].nunique() > 1]
    if by is not None:
        return chosen

    numbering = [cells[name] for name in REPLICATE_NAMES if name in table]
    rows["replicate"] = rows.groupby(numbering).ngroup() if numbering else 0
    exempt = (*REPLICATE_NAMES, *chosen, *(OUR_RESULTS if "evaluator" in table else ()))
    others = [name for name in candidates if name not in exempt]
    others.sort(key=lambda name: (not table.is_text(name), cells[name].nunique()))
    for name in chosen:
        rows["curve"] = rows.groupby(["curve", cells[name]]).ngroup()
    for name in others.copy():
        own = _varying(rows.assign(value=cells[name]))
        is_asked = _is_set_by_size(own) or not _are_told_apart(rows, numbering)
        is_asked |= _groups_replicates(own) and not table.is_text(name)
        if is_asked and _is_setting(own, is_text=table.is_text(name), is_numbered=bool(numbering)):
            chosen.append(name)
            others.remove(name)
            rows["curve"] = rows.groupby(["curve", cells[name]]).ngroup()
    for name in others:
        own = _varying(rows.assign(value=cells[name]))
        if not _recurs(own):
            continue
        if not _are_told_apart(rows, numbering):
            raise _doubt(table, name, "its values recur")
        if _is_set_by_size(own) and not ("replicate" in table and _follows_n(own, table.frame[name])):
            raise _doubt(table, name, "it has one value at some sizes and another at others")
        if _sorts_replicates(own, results["excess_risk"]):
            raise _doubt(table, name, "groups of replicates differ in it, and in their risks")
    return chosen


def _codes(table: UserTable, name: str) -> "pd.Series[int]":
    """A number for each value, among which a missing one counts too."""
    values = table.text(name) if table.is_text(name) else table.frame[name]
    return pd.Series(pd.factorize(values)[0], values.index)


def refuse_slips(table: UserTable, name: str, cells: "pd.Series[str]") -> None:
    """A misspelt name would split a curve in two, and a row of totals would pass for a replicate."""
    plain = plain_spelling(cells)
    totals = plain.str.fullmatch("(grand |sub)?totals?|sum|mean|average") & ~plain.duplicated(keep=False)
    table.refuse(totals.to_numpy(bool), name, "marks a row of totals: remove the row")
    table.refuse_respelt(name, cells)


def _doubt(table: UserTable, name: str, why: str) -> InputError:
    if table.is_text(name):
        refuse_slips(table, name, table.text(name))
    return InputError(
        f"{table.path}, column {name}: {why}, so it may tell curves apart. Name the columns that do, as in "
        f"by=[{name}], or give by=[] if none does"
    )


def _are_told_apart(rows: pd.DataFrame, numbering: Sequence[object]) -> bool:
    return bool(numbering) and not rows.duplicated(["curve", "n", "replicate"]).any()


def _varying(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the curves on which a column has several values, and does more than spell n in another way."""
    curve = rows.groupby("curve")
    values, sizes = curve["value"].transform("nunique"), curve["n"].transform("nunique")
    pairs = rows.groupby(["n", "value"]).ngroup().groupby(rows["curve"]).transform("nunique")
    return rows[(values > 1) & ~((values == sizes) & (pairs == sizes))]


def _is_set_by_size(rows: pd.DataFrame) -> bool:
    """Whether it has one value at each n, as where two models were run at different sizes. No numbering shows that."""
    return bool(rows.groupby(["curve", "n"])["value"].nunique().max() == 1)


def _follows_n(rows: pd.DataFrame, values: "pd.Series[float]") -> bool:
    """Whether it only rises or only falls with n, as a parameter that is set by n does."""
    curves = values[rows.sort_values("n").index].groupby(rows["curve"])
    return all(own.is_monotonic_increasing or own.is_monotonic_decreasing for _, own in curves)


def _recurs(rows: pd.DataFrame) -> bool:
    """Within one n, or for most rows at another n."""
    is_shared = rows.duplicated(["curve", "value"], keep=False)
    return bool(rows.duplicated(["curve", "n", "value"]).any() or is_shared.mean() > 0.5)


def _is_setting(rows: pd.DataFrame, *, is_text: bool, is_numbered: bool) -> bool:
    """Whether each of its values has rows at several sizes, as a curve has; and for numbers, about as many at each."""
    if rows.empty:
        return False
    counts = rows.groupby(["curve", "value", "n"]).size().groupby(["curve", "value"]).agg(["size", "min", "max"])
    has_one_size = rows["n"].nunique() == 1
    if not (counts["max"] > 1 if has_one_size else counts["size"] > 1).all():
        return False
    if is_numbered and rows.groupby(["curve", "n", "replicate"])["value"].nunique().max() > 1:
        return is_text or bool((counts["min"] >= 0.5 * counts["max"]).all())
    shares_sizes = rows.groupby(["curve", "n"])["value"].nunique().max() > 1
    return is_text or bool(shares_sizes and ((counts["min"] > 1) & (counts["min"] >= 0.9 * counts["max"])).all())


def _groups_replicates(rows: pd.DataFrame) -> bool:
    """Whether each replicate has one value, as where replicates were numbered straight through several models."""
    return bool(rows.groupby(["curve", "replicate"])["value"].nunique().max() == 1)


def _sorts_replicates(rows: pd.DataFrame, risks: "pd.Series[float]") -> bool:
    """Whether it groups the replicates, and the groups differ in their risks."""
    from scipy.stats import kruskal

    if not _groups_replicates(rows):
        return False
    ranks = risks[rows.index].groupby([rows["curve"], rows["n"]]).rank(pct=True)
    means = ranks.groupby([rows["curve"], rows["value"], rows["replicate"]]).mean()
    for _, curve in means.groupby(level=0):
        if curve.nunique() > 1 and kruskal(*(group for _, group in curve.groupby(level=1))).pvalue < 1e-3:
            return True
    return False
