"""Someone's own table of results, checked and put in the shape of ours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simulate.adapters.user_table import UserTable, read_table
from simulate.analysis.factors import DATA_SETS, as_factor, curves_in
from simulate.analysis.separating import OUR_RESULTS, REPLICATE_NAMES, refuse_slips, separating_columns
from simulate.analysis.tables import METRICS, TRAINING, excess_columns
from simulate.core.arrays import Floats
from simulate.core.columns import CURVE, PARTS
from simulate.core.errors import InputError, require, suggest

_NUMBERS = ["alpha", "t", *METRICS, *TRAINING]
COLUMNS = ["n", "replicate", *CURVE, *PARTS, *_NUMBERS, "phi_reliable", "test_error", "accuracy", "bayes_risk"]


def read_results(
    source: Path | pd.DataFrame,
    columns: Mapping[str, str],
    bayes_risk: float | None,
    by: Sequence[str] | None,
    coupled: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The results, their curves, and what the reader of the report should know about them."""
    for name in set(columns) - set(COLUMNS):
        raise InputError(f"columns.{name} is not a column of ours. {suggest(name, COLUMNS)}")
    require(bayes_risk is None or 0 <= bayes_risk < 1, "bayes_risk", "from 0 to below 1", bayes_risk)
    risks: tuple[str, ...] = ("test_error", "accuracy")
    if bayes_risk is None:
        risks = ("excess_risk", *risks)
    table = _without_unfilled_labels(read_table(source, ["n", risks], columns))

    if coupled and "replicate" not in table:
        raise InputError(f"coupled: {table.path} has no column replicate, to say which rows come from one sample")
    results = _values(table, bayes_risk)
    others = _split_curves(table, results, by)
    _refuse_mixed_schedules(table, results)
    _number_replicates(table, results)
    _refuse_upside_down(table, results, bayes_risk)

    notices = list(_notices(table, results, others, bayes_risk))
    results = results.assign(**_further_numbers(table, results, bayes_risk))
    order = np.lexsort((results["n"], results.groupby(CURVE, sort=False).ngroup()))
    return results.iloc[order].reset_index(drop=True), _curves(table, results.iloc[order], others, coupled), notices


def _further_numbers(table: UserTable, results: pd.DataFrame, bayes_risk: float | None) -> dict[str, Any]:
    """The columns that no verdict uses, but that a figure may show."""
    is_free = [name for name in table.columns if as_factor(name) == name and name not in results and "." not in name]
    found = {name: table.frame[name] for name in is_free if not table.is_text(name) and name not in OUR_RESULTS}
    if bayes_risk is not None:
        return found | {"bayes_risk": bayes_risk}
    if "bayes_risk" in table and not table.is_text("bayes_risk"):
        return found | {"bayes_risk": table.frame["bayes_risk"]}
    return found


def _values(table: UserTable, bayes_risk: float | None) -> pd.DataFrame:
    """The columns that we know, as ours have them."""
    n = table.numbers("n")
    table.refuse((n < 1) | (n != n.round()) | (n > 1e18), "n", "is not a sample size: write whole numbers like 1024")
    # A spreadsheet that groups thousands with a point writes 1.000, which would read as 1.
    is_grouped = table.text("n").str.fullmatch(r"\d{1,3}[.,]\d{3}").to_numpy(bool)
    table.refuse(is_grouped, "n", "is ambiguous: write it like 1000")
    for name, cells in _labels(table, [*CURVE, *PARTS, "replicate"]).items():
        refuse_slips(table, str(name), cells)
    results = _labels(table, PARTS)
    for name in dict.fromkeys([*_NUMBERS, *excess_columns(table.frame)]):
        if name in table and name != "excess_risk":
            results[name] = table.numbers(name, finite=False)
    results["excess_risk"] = _excess(table, bayes_risk)
    if "phi_reliable" in table:
        flags = _label(table, "phi_reliable").str.lower().str.removesuffix(".0")
        table.refuse(~flags.isin(["", "true", "false", "1", "0"]).to_numpy(), "phi_reliable", "is not true or false")
        results["phi_reliable"] = ~flags.isin(["false", "0"])
    return results.assign(n=n.astype(np.int64), case=_cases(table), schedule=_schedules(table, results))


def _label(table: UserTable, name: str) -> "pd.Series[str]":
    """R writes NA where a label does not apply. Among the names of cases or methods it is one more name."""
    if name in ("schedule", "learner", "loss", "phi_reliable"):
        return table.text(name).mask(table.missing(name), "")
    return table.text(name)


def _labels(table: UserTable, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: _label(table, name) for name in names if name in table}, table.frame.index)


def _split_curves(table: UserTable, results: pd.DataFrame, by: Sequence[str] | None) -> list[str]:
    """Add to the results, and to their cases' labels, each further column that tells curves apart. Return those."""
    known = {*results, *COLUMNS} - {"bayes_risk"}  # rows whose R* differs are of different distributions
    candidates = [name for name in table.columns if name not in known and (by or not name.endswith("_se"))]
    others = separating_columns(table, results, candidates, by)
    for name in others:
        cells = table.text(name)
        refuse_slips(table, name, cells)
        if table.is_text(name):
            table.refuse((cells == "").to_numpy(), name, "is a missing value: fill it in on every row")
        else:  # such as a depth without a limit. Equal numbers are spelt as the first of them is
            cells = cells.groupby(table.frame[name]).transform("first").fillna("None")
        words = cells if table.is_text(name) else f"{name} = " + cells
        results["case"] = (results["case"] + ", " + words).str.removeprefix(", ")
        results[as_factor(name)] = cells
    results["case"] = results["case"].replace("", "results")
    return list(map(as_factor, others))


def _refuse_mixed_schedules(table: UserTable, results: pd.DataFrame) -> None:
    if "t" in results and "schedule" not in table:
        first = results.groupby([*CURVE, "n"])["t"].transform("first")
        problem = "differs from an earlier row's at this n: tell the stopping rules apart with a column named schedule"
        table.refuse((results["t"].notna() & (results["t"] != first)).to_numpy(), "t", problem)


def _number_replicates(table: UserTable, results: pd.DataFrame) -> None:
    if "replicate" not in table:
        results["replicate"] = results.groupby([*CURVE, "n"]).cumcount()
        return
    table.refuse((table.text("replicate") == "").to_numpy(), "replicate", "is a missing value: fill it in")
    results["replicate"] = pd.factorize(table.text("replicate"))[0]
    problem = "repeats an earlier row's replicate at this n: name the columns that tell the curves apart in by=[…]"
    table.refuse(results.duplicated([*CURVE, "n", "replicate"]).to_numpy(), "replicate", problem)


def _notices(table: UserTable, results: pd.DataFrame, others: list[str], bayes_risk: float | None) -> Iterator[str]:
    for name in others:
        yield f"The column {name} tells curves apart. If it should not, name those that do in by=[…]."
    used = {*results, *COLUMNS, *OUR_RESULTS, *REPLICATE_NAMES, *table.row_labels}
    if unused := [
        name for name in table.columns if as_factor(name) not in used and name not in used and not name.endswith("_se")
    ]:
        yield f"These columns were not used: {', '.join(unused)}. To split on one, add by=[NAME]."
    if negative := int((results.filter(METRICS) < 0).any(axis=1).sum()):
        yield (
            f"{negative} rows have a negative excess. A true excess is never negative: this is the noise of a test "
            "set, from which R* was subtracted. The values are kept, since cutting them at zero would raise the mean. "
            "A larger test set, or averaging 1{wrong sign}·|2η−1|, removes the noise."
        )
    if bayes_risk is not None and others:
        yield f"R* = {bayes_risk:g} is taken for every {others[0]}. If theirs differ, give a column bayes_risk."


def _curves(table: UserTable, results: pd.DataFrame, others: list[str], coupled: bool) -> pd.DataFrame:
    """The keys of a grid of ours, such as distribution.d, are factors too."""
    prefixes = tuple(f"{part}." for part in PARTS)
    varied = [name for name in table.columns if name not in others and name.startswith(prefixes)]
    cells = _labels(table, ["case", *varied])
    described = results.assign(title=cells.get("case"), **cells[varied].replace("", None))
    for name in (*others, *varied):
        described[name] = _as_numbers(described[name])
    return curves_in(described, [*others, *varied], paired="replicate" in table, coupled=coupled)


def _as_numbers(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """A factor's values, which can then be an axis, if they are numbers that are all different."""
    words = cells.dropna().unique()
    numbers = pd.to_numeric(pd.Series(words), errors="coerce")
    if numbers.nunique() < len(words):
        return cells
    by_word = dict(zip(words, numbers.tolist(), strict=True))
    return pd.Series(list(map(by_word.get, cells)), cells.index, object)


def _without_unfilled_labels(table: UserTable) -> UserTable:
    unfilled = [name for name in ("replicate", "case", *PARTS[:2]) if name in table and not table.has(name)]
    return replace(table, frame=table.frame.drop(columns=unfilled))


def _excess(table: UserTable, bayes_risk: float | None) -> Floats:
    if bayes_risk is None and "excess_risk" in table:
        excess = table.numbers("excess_risk")
        table.refuse(np.abs(excess) > 1, "excess_risk", "is beyond ±1: give risks as fractions")
        return excess
    if (bayes_risk is None) != table.has("bayes_risk"):
        raise InputError(
            f"{table.path} has {_error_column(table)}, which needs R* once: as bayes_risk=R, or as a column bayes_risk"
        )
    for name, cells in table.frame.filter(regex=f"^(distribution|{DATA_SETS})$").items():
        if bayes_risk is not None and cells.nunique() > 1:
            raise InputError(
                f"bayes_risk: {table.path} has several values of {name}. Give each R* in a column bayes_risk"
            )
    if bayes_risk is None:
        return _test_error(table) - _fractions(table, "bayes_risk")
    return _test_error(table) - bayes_risk


def _error_column(table: UserTable) -> str:
    return "test_error" if "test_error" in table else "accuracy"


def _fractions(table: UserTable, name: str) -> Floats:
    values = table.numbers(name)
    table.refuse((values < 0) | (values > 1), name, "is not between 0 and 1: give risks as fractions")
    return values


def _test_error(table: UserTable) -> Floats:
    values = _fractions(table, _error_column(table))
    return values if _error_column(table) == "test_error" else 1 - values


def _refuse_upside_down(table: UserTable, results: pd.DataFrame, bayes_risk: float | None) -> None:
    """An error that ends above one half, and no lower than it began, is most likely an accuracy."""
    if bayes_risk is None and "excess_risk" in table:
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


def _cases(table: UserTable) -> "pd.Series[str]":
    """The case column, with any part that differs within a case added, so that no two curves are pooled."""
    cells = _labels(table, ["case", *PARTS])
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
    if "schedule" not in table:
        return named
    if alpha.groupby(_label(table, "schedule")).nunique().max() > 1:
        raise InputError(f"{table.path}: one schedule has several values of alpha. Name each, or remove the column")
    return _label(table, "schedule")
