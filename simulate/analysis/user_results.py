"""Someone's own table of results, checked and put in the shape of ours."""

from pathlib import Path

import numpy as np
import pandas as pd

from simulate.analysis.tables import CURVE, METRICS, TRAINING
from simulate.core.errors import InputError
from simulate.core.user_table import UserTable, read_table

_PARTS = ["distribution", "method", "learner", "loss"]


def read_results(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The results, and what the reader of the report should know about them."""
    table = read_table(path, ["n", "excess_risk"])
    cells, n = table.cells, table.numbers("n")
    table.refuse((n < 1) | (n != n.round()) | (n > 1e18), "n", "is not a sample size: write whole numbers like 1024")
    # A spreadsheet that groups thousands with a point writes 1.000, which would read as 1.
    table.refuse(cells["n"].str.fullmatch(r"\d{1,3}[.,]\d{3}").to_numpy(bool), "n", "is ambiguous: write it like 1000")
    _refuse_slips(table)
    results = pd.DataFrame({name: cells[name] for name in _PARTS if name in cells}, index=cells.index)
    for name in ("alpha", "t", *METRICS, *TRAINING):
        if name in cells:
            results[name] = table.numbers(name, finite=name == "excess_risk")
    table.refuse(results["excess_risk"].abs().to_numpy() > 1, "excess_risk", "is beyond ±1: give risks as fractions")
    if "phi_reliable" in cells:
        flags = cells["phi_reliable"].str.lower()
        table.refuse(~flags.isin(["", "true", "false", "1", "0"]).to_numpy(), "phi_reliable", "is not true or false")
        results["phi_reliable"] = ~flags.isin(["false", "0"])
    results = results.assign(n=n.astype(np.int64), case=_cases(table), schedule=_schedules(table, results))
    if "t" in results:
        first = results.groupby([*CURVE, "n"])["t"].transform("first")
        problem = "differs from an earlier row's at this n: tell the stopping rules apart with a column named schedule"
        table.refuse((results["t"].notna() & (results["t"] != first)).to_numpy(), "t", problem)
    notices = []
    if "replicate" in cells:
        table.refuse((cells["replicate"] == "").to_numpy(), "replicate", "is a missing value: fill it in")
        results["replicate"] = pd.factorize(cells["replicate"])[0]
        problem = "repeats an earlier row's replicate at this n: tell the curves apart with a column named case"
        table.refuse(results.duplicated([*CURVE, "n", "replicate"]).to_numpy(), "replicate", problem)
    else:
        results["replicate"] = results.groupby([*CURVE, "n"]).cumcount()
    known = {*results.columns, "evaluator", *(f"{metric}_se" for metric in METRICS)}
    if unused := [name for name in cells if name not in known]:
        notices.append(
            f"These columns were not used: {', '.join(map(str, unused))}. A column named case separates curves."
        )
    if negative := int((results.filter(METRICS) < 0).any(axis=1).sum()):
        notices.append(
            f"{negative} rows have a negative excess. A true excess is never negative: this is the noise of a test "
            "set, from which R* was subtracted. The values are kept, since cutting them at zero would raise the mean. "
            "A larger test set, or averaging 1{wrong sign}·|2η−1|, removes the noise."
        )
    order = results.groupby(CURVE, sort=False).ngroup()
    return results.iloc[np.lexsort((results["n"], order))].reset_index(drop=True), notices


def _refuse_slips(table: UserTable) -> None:
    """A misspelt name would split a curve in two, and a row of totals would pass for a replicate."""
    for name, cells in table.cells.filter([*CURVE, *_PARTS, "replicate"]).items():
        plain = cells.str.normalize("NFKC").str.casefold().str.rstrip(". ")
        totals = plain.str.fullmatch("(grand |sub)?totals?|sum|mean|average") & ~plain.duplicated(keep=False)
        table.refuse(totals.to_numpy(bool), str(name), "marks a row of totals: remove the row")
        respelt = cells != cells.groupby(plain).transform("first")
        table.refuse(respelt.to_numpy(bool), str(name), "is spelt another way above: write it one way, or rename it")


def _cases(table: UserTable) -> "pd.Series[str]":
    """The case column, with any part that differs within a case added, so that no two curves are pooled."""
    cells = table.cells
    case = cells["case"] if "case" in cells else pd.Series("", cells.index)
    telling = [name for name in _PARTS if name in cells and cells.groupby(case)[name].nunique().max() > 1]
    for name in ["case", *telling]:
        if name in cells and name not in ("learner", "loss") and (cells[name] != "").any():
            table.refuse((cells[name] == "").to_numpy(), name, "is a missing value: fill it in on every row")
    for name in telling:
        case = case.where(cells[name] == "", case + ", " + cells[name])
    return case.str.removeprefix(", ").replace("", "results")


def _schedules(table: UserTable, results: pd.DataFrame) -> "pd.Series[str]":
    alpha = results["alpha"] if "alpha" in results else pd.Series(np.nan, results.index)
    named = alpha.map(lambda value: "" if np.isnan(value) else f"t = n^{1 - value:.14g}")
    if "schedule" not in table.cells:
        return named
    if alpha.groupby(table.cells["schedule"]).nunique().max() > 1:
        raise InputError(f"{table.path}: one schedule has several values of alpha. Name each, or remove the column")
    return table.cells["schedule"]
