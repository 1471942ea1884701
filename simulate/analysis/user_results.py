"""Someone's own table of results, checked and put in the shape of ours."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from simulate.analysis.factors import DATA_SETS, curves_in
from simulate.analysis.tables import METRICS, TRAINING, excess_columns
from simulate.core.arrays import Floats
from simulate.core.columns import CURVE, PARTS
from simulate.core.errors import InputError, require, suggest
from simulate.outside.user_table import UserTable, plain_spelling, read_table

_NUMBERS = ["alpha", "t", *METRICS, *TRAINING]
COLUMNS = ["n", "replicate", *CURVE, *PARTS, *_NUMBERS, "phi_reliable", "test_error", "accuracy", "bayes_risk"]
_OURS = ["evaluator", "sampling", "search", "stopped", "rounds_done", "converged", "predicts_by_probability"]
"""Columns of our own results that an analysis has no use for."""
_REPLICATE_NAMES = (
    r"(.*_)?(seed|state|rep|repeat|repetition|replica(tion)?|run|trial|fold|split|sim|simulation|i)(_.*)?"
)
MAX_SETTINGS = 20


def read_results(
    source: Path | pd.DataFrame, columns: Mapping[str, str], bayes_risk: float | None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The results, their curves, and what the reader of the report should know about them."""
    for name in set(columns) - set(COLUMNS):
        raise InputError(f"columns.{name} is not a column of ours. {suggest(name, COLUMNS)}")
    require(bayes_risk is None or 0 <= bayes_risk < 1, "bayes_risk", "from 0 to below 1", bayes_risk)
    risks = ("test_error", "accuracy")
    table = read_table(source, ["n", ("excess_risk", *risks) if bayes_risk is None else risks], columns)
    table = _without_missing_labels(table)
    cells, n = table.cells, table.numbers("n")
    table.refuse((n < 1) | (n != n.round()) | (n > 1e18), "n", "is not a sample size: write whole numbers like 1024")
    # A spreadsheet that groups thousands with a point writes 1.000, which would read as 1.
    table.refuse(cells["n"].str.fullmatch(r"\d{1,3}[.,]\d{3}").to_numpy(bool), "n", "is ambiguous: write it like 1000")
    _refuse_slips(table, [*CURVE, *PARTS, "replicate"])
    results = pd.DataFrame({name: cells[name] for name in PARTS if name in cells}, index=cells.index)
    for name in (
        name for name in dict.fromkeys([*_NUMBERS, *excess_columns(cells)]) if name in cells and name != "excess_risk"
    ):
        results[name] = table.numbers(name, finite=False)
    results["excess_risk"] = _excess(table, bayes_risk)
    if "phi_reliable" in cells:
        flags = cells["phi_reliable"].str.lower()
        table.refuse(~flags.isin(["", "true", "false", "1", "0"]).to_numpy(), "phi_reliable", "is not true or false")
        results["phi_reliable"] = ~flags.isin(["false", "0"])
    results = results.assign(n=n.astype(np.int64), case=_cases(table), schedule=_schedules(table, results))
    notices, others = [], []
    while telling := _separating(table, results):
        _refuse_slips(table, [telling])
        table.refuse((cells[telling] == "").to_numpy(), telling, "is a missing value: fill it in on every row")
        named = cells[telling] if table.is_text(telling) else f"{telling} = " + cells[telling]
        results["case"] = (results["case"] + ", " + named).str.removeprefix(", ")
        results[telling] = cells[telling]
        others.append(telling)
        notices.append(f"The column {telling} tells curves apart. If it should not, remove it.")
    results["case"] = results["case"].replace("", "results")
    if "t" in results and "schedule" not in cells:
        first = results.groupby([*CURVE, "n"])["t"].transform("first")
        problem = "differs from an earlier row's at this n: tell the stopping rules apart with a column named schedule"
        table.refuse((results["t"].notna() & (results["t"] != first)).to_numpy(), "t", problem)
    if "replicate" in cells:
        table.refuse((cells["replicate"] == "").to_numpy(), "replicate", "is a missing value: fill it in")
        results["replicate"] = pd.factorize(cells["replicate"])[0]
        problem = "repeats an earlier row's replicate at this n: tell the curves apart with columns.case=NAME"
        table.refuse(results.duplicated([*CURVE, "n", "replicate"]).to_numpy(), "replicate", problem)
    else:
        results["replicate"] = results.groupby([*CURVE, "n"]).cumcount()
    if unused := [
        str(name)
        for name in cells
        if name not in (*results, *COLUMNS, *_OURS, *table.row_labels) and not str(name).endswith("_se")
    ]:
        notices.append(f"These columns were not used: {', '.join(unused)}. To split on one, add columns.case=NAME.")
    if negative := int((results.filter(METRICS) < 0).any(axis=1).sum()):
        notices.append(
            f"{negative} rows have a negative excess. A true excess is never negative: this is the noise of a test "
            "set, from which R* was subtracted. The values are kept, since cutting them at zero would raise the mean. "
            "A larger test set, or averaging 1{wrong sign}·|2η−1|, removes the noise."
        )
    _refuse_upside_down(table, results, bayes_risk)
    order = results.groupby(CURVE, sort=False).ngroup()
    rows = np.lexsort((results["n"], order))
    # The keys of a grid of ours, such as distribution.d, are factors too.
    varied = [
        str(name) for name in cells if name not in others and str(name).rpartition(".")[0].partition(".")[0] in PARTS
    ]
    described = results.assign(title=cells.get("case"), **cells[varied].replace("", None)).iloc[rows]
    curves = curves_in(described, [*others, *varied], paired="replicate" in cells)
    if bayes_risk is not None and others:
        notices.append(
            f"R* = {bayes_risk:g} is taken for every {others[0]}. If theirs differ, give a column bayes_risk."
        )
    return results.iloc[rows].reset_index(drop=True), curves, notices


def _without_missing_labels(table: UserTable) -> UserTable:
    """R writes NA where a label does not apply. Among the names of cases or methods it is one more name."""
    cells = table.cells.copy()
    for name in cells.columns.intersection(["schedule", "learner", "loss", "phi_reliable"]):
        cells[name] = cells[name].mask(table.missing(name), "")
    unfilled = [name for name in ("replicate", "case", *PARTS[:2]) if name in cells and not table.has(name)]
    return replace(table, cells=cells.drop(columns=unfilled))


def _excess(table: UserTable, bayes_risk: float | None) -> Floats:
    if bayes_risk is None and "excess_risk" in table.cells:
        excess = table.numbers("excess_risk")
        table.refuse(np.abs(excess) > 1, "excess_risk", "is beyond ±1: give risks as fractions")
        return excess
    if (bayes_risk is None) != table.has("bayes_risk"):
        raise InputError(
            f"{table.path} has {_error_column(table)}, which needs R* once: as bayes_risk=R, or as a column bayes_risk"
        )
    for name, cells in table.cells.filter(regex=f"^(distribution|{DATA_SETS})$").items():
        if bayes_risk is not None and cells.nunique() > 1:
            raise InputError(
                f"bayes_risk: {table.path} has several values of {name}. Give each R* in a column bayes_risk"
            )
    return _test_error(table) - (_fractions(table, "bayes_risk") if bayes_risk is None else bayes_risk)


def _error_column(table: UserTable) -> str:
    return "test_error" if "test_error" in table.cells else "accuracy"


def _fractions(table: UserTable, name: str) -> Floats:
    values = table.numbers(name)
    table.refuse((values < 0) | (values > 1), name, "is not between 0 and 1: give risks as fractions")
    return values


def _test_error(table: UserTable) -> Floats:
    values = _fractions(table, _error_column(table))
    return values if _error_column(table) == "test_error" else 1 - values


def _refuse_upside_down(table: UserTable, results: pd.DataFrame, bayes_risk: float | None) -> None:
    """An error that ends above one half, and no lower than it began, is most likely an accuracy."""
    if bayes_risk is None and "excess_risk" in table.cells:
        return
    rows = results.assign(error=_test_error(table))
    is_hard = rows["error"] - rows["excess_risk"] > 0.5  # which R* can be only with more than two classes
    if is_hard.any() and (rows.loc[is_hard, "excess_risk"] < 0).mean() > 0.8:
        raise InputError(f"bayes_risk: the errors in {table.path} lie under it. It is an error, not an accuracy")
    errors = rows[~is_hard].groupby([*CURVE, "n"])["error"].mean().groupby(CURVE)
    last = errors.last()[(errors.last() > 0.5) & (errors.last() >= errors.first())]
    if len(last):
        given = _error_column(table)
        other = "test_error" if given == "accuracy" else "accuracy"
        raise InputError(
            f"{table.path}: by its column {given}, the error rises to {last.max():.2f}, which is worse than tossing a "
            f"coin. If that column is really the {other}, give it as {other}. If not, give a column excess_risk"
        )


def _separating(table: UserTable, results: pd.DataFrame) -> str | None:
    """An unknown column of text whose values stand for different curves; of several, that with fewest values."""
    cells = table.cells
    unknown = [str(name) for name in cells if name not in (*COLUMNS, *_OURS, *results) and table.is_text(str(name))]
    for name in sorted(unknown, key=lambda name: cells[name].nunique()):
        rows = results[[*CURVE, "n"]].assign(value=cells[name])
        if "replicate" not in cells:
            is_telling = any(_recur(curve) for _, curve in rows.groupby(CURVE))
        else:  # a value that keeps to one size, as a time stamp does, names no curve
            values = rows.groupby([*CURVE, "n", cells["replicate"]])["value"].nunique()
            is_telling = values.max() > 1 and rows.groupby("value")["n"].nunique().max() >= min(rows["n"].nunique(), 2)
        if is_telling:
            return name
    numeric = [str(name) for name in cells if name not in (*COLUMNS, *_OURS, *results, *unknown, *table.row_labels)]
    return next((name for name in numeric if _is_setting(table, results, name)), None)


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


def _refuse_slips(table: UserTable, names: list[str]) -> None:
    """A misspelt name would split a curve in two, and a row of totals would pass for a replicate."""
    for name, cells in table.cells.filter(names).items():
        plain = plain_spelling(cells)
        totals = plain.str.fullmatch("(grand |sub)?totals?|sum|mean|average") & ~plain.duplicated(keep=False)
        table.refuse(totals.to_numpy(bool), str(name), "marks a row of totals: remove the row")
        table.refuse_respelt(str(name), cells)


def _cases(table: UserTable) -> "pd.Series[str]":
    """The case column, with any part that differs within a case added, so that no two curves are pooled."""
    cells = table.cells
    case = cells["case"] if "case" in cells else pd.Series("", cells.index)
    telling = [name for name in PARTS if name in cells and cells.groupby(case)[name].nunique().max() > 1]
    for name in ["case", *telling]:
        if name in cells and name not in ("learner", "loss") and (cells[name] != "").any():
            table.refuse((cells[name] == "").to_numpy(), name, "is a missing value: fill it in on every row")
    for name in telling:
        case = case.where(cells[name] == "", case + ", " + cells[name])
    return case.str.removeprefix(", ")


def _schedules(table: UserTable, results: pd.DataFrame) -> "pd.Series[str]":
    alpha = results["alpha"] if "alpha" in results else pd.Series(np.nan, results.index)
    problem = "is no exponent of a schedule t = n^(1−α), which is from -3 to below 1: rename the column"
    table.refuse(((alpha < -3) | (alpha >= 1)).to_numpy(), "alpha", problem)
    named = alpha.map(lambda value: "" if np.isnan(value) else f"t = n^{1 - value:.14g}")
    if "schedule" not in table.cells:
        return named
    if alpha.groupby(table.cells["schedule"]).nunique().max() > 1:
        raise InputError(f"{table.path}: one schedule has several values of alpha. Name each, or remove the column")
    return table.cells["schedule"]
