"""The first step of a figure: from the name of a quantity to the rows that hold it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from simulate.analysis.best import BEST, best_of
from simulate.analysis.compare import ratios
from simulate.analysis.factors import factors, is_number
from simulate.analysis.statistics import with_band
from simulate.analysis.tables import excess_columns
from simulate.core.columns import CURVE
from simulate.core.errors import InputError, suggest
from simulate.core.numerals import size
from simulate.core.typed import checked
from simulate.core.words import listed
from simulate.report.evidence import Evidence
from simulate.report.names import Name, column, key_name
from simulate.report.options import Math
from simulate.report.outputs import STANDARD_FIGURES, compared_name
from simulate.theory.limit_methods import table_names

EXCESS = r"$R(f) - R^*$"
EXCESS_PHI = r"$R_\varphi(f) - R_\varphi^*$"
_NAMED = {
    "excess_risk": ("Excess risk", f"excess risk {EXCESS}"),
    "excess_phi_risk": ("Excess φ-risk", EXCESS_PHI),
    "excess_clipped_phi_risk": ("Excess φ-risk of the clipped score", r"$R_\varphi(\pi_\lambda f) - R_\varphi^*$"),
    "excess_brier": ("Excess Brier score", r"$\mathrm{E}(\hat p - \eta)^2$"),
    "excess_auc": ("Excess AUC", r"$\mathrm{AUC}^* - \mathrm{AUC}(f)$"),
    "excess_cost_risk": ("Excess cost", r"$R_c(f) - R_c^*$"),
    "risk": ("Risk", "risk $R(f)$"),
    "phi_risk": ("φ-risk", r"$R_\varphi(f)$"),
    "train_error": ("Training error", ""),
    "train_phi_risk": ("Training φ-risk", ""),
    "t": ("Stopping time", "$t$"),
}
"""The title of each, and the mathematics for its axis."""
_BEST = {"risk": "$R^*$", "phi_risk": r"$R_\varphi^*$"}
"""The quantities that are an excess plus the best value."""


@dataclass(frozen=True, eq=False)
class Quantity:
    """What a figure shows.

    Attributes
    ----------
    rows : a table with the column `value`, which has a row for each replicate. If it has `low` and `high` too, it is
        summarised already.
    keys : the columns of a measurement's table that may be an axis or a factor, beside those of the study.
    excess : the excess that `value` is, if it is one. A column `best` is then added to each statistic of it.
    best : the label of that column's line.
    level : the value that means no change, for a comparison.
    note : what the caption must say of it.
    curves : those that its rows belong to, if they are not the study's. Each is then drawn with its slope.
    """

    name: str
    title: str
    label: Name
    rows: pd.DataFrame
    keys: Sequence[str] = ()
    excess: str | None = None
    best: str = ""
    level: float | None = None
    note: str = ""
    curves: pd.DataFrame | None = None

    @property
    def is_summarised(self) -> bool:
        return "low" in self.rows


def select(
    evidence: Evidence,
    name: str,
    keys: Collection[str] = (),
    own: pd.DataFrame | None = None,
    others: Collection[str] = (),
) -> list[Quantity]:
    """A column of the first table that has it, by preference one that has the further `keys` too.

    The name TABLE.COLUMN says which table is meant. An experiment's `own` rows take the place of the study's tables.
    If there is none, the message offers the `others` too.
    """
    if name == "best" and own is None:
        return _best(evidence)
    tables = {"": own} if own is not None else _tables(evidence)
    for metric in excess_columns(evidence.results) if own is None else ():
        for kind in ("difference", "ratio"):
            if name == compared_name(kind, metric):
                return [_compared(evidence, kind, metric)]
    table, _, column = checked(name, str, "name").partition(".")
    if table in tables and column:
        tables = {table: tables[table]}
    else:
        column = name
    holders = [rows for rows in tables.values() if column in _columns(rows)]
    if not holders:
        raise InputError(
            f"there is no figure or numeric column named {name}. {suggest(name, {*known_names(evidence), *others})}"
        )
    rows = max(holders, key=lambda rows: len(set(keys) & set(rows)))
    if rows is evidence.results:
        return [_column(evidence, with_large_n(evidence), column)]
    own_keys = [str(key) for key in rows if key not in (*evidence.curves, "replicate", "t", "sampling", column)]
    return [replace(_column(evidence, rows.assign(case=rows.get("case", "")), column), keys=own_keys)]


def require_known(evidence: Evidence) -> None:
    """Refuse a wrong `figures.name` before a report is replaced. Its rows are stored by then."""
    for name in evidence.figures.names:
        if name not in STANDARD_FIGURES and not name.startswith("against_"):
            select(evidence, name, others=STANDARD_FIGURES)


def _tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    """The results, and then the tables of measurements and jobs."""
    ours = {"results", "stored", "references", *table_names()}
    return {"results": evidence.results} | {name: rows for name, rows in evidence.tables.items() if name not in ours}


def _columns(rows: pd.DataFrame) -> list[str]:
    """Those that can be drawn. True counts as 1, so the mean of a flag is a share."""
    kinds = {"floating", "integer", "mixed-integer-float", "boolean"}
    names = [str(name) for name in rows if pd.api.types.infer_dtype(rows[name]) in kinds]
    return names + [name for name in _BEST if f"excess_{name}" in names]


def known_names(evidence: Evidence) -> set[str]:
    names = {name for rows in _tables(evidence).values() for name in _columns(rows)}
    return {*names, "consistency", "best", "difference", "ratio"} - {
        *factors(evidence.curves),
        "alpha",
        "n",
        "replicate",
    }


def with_large_n(evidence: Evidence) -> pd.DataFrame:
    """The results, and after them the rows of the large-n runs."""
    if not len(far := evidence.tables.get("far", pd.DataFrame())):
        return evidence.results
    far = far.assign(replicate=far.groupby([*CURVE, "n"]).cumcount(), large_n=True)
    return pd.concat([evidence.results.assign(large_n=False), far], ignore_index=True)


def _column(evidence: Evidence, rows: pd.DataFrame, name: str) -> Quantity:
    column = name if name in rows else f"excess_{name}"
    ends = {end: rows[f"{column}_{end}"] for end in ("low", "high") if f"{column}_{end}" in rows}
    rows = rows.drop(columns=["low", "high", "best"], errors="ignore").assign(value=rows[column].astype(float), **ends)
    rows = rows[rows["value"].notna()]
    found = Quantity(name, *naming(evidence, name), rows, excess=column if column.startswith("excess_") else None)
    if "phi_risk" in name and "loss" in rows and rows["loss"].nunique() > 1:
        found = replace(found, note="Each φ-risk is in its own loss, so their heights are not comparable.")
    if name == "excess_clipped_phi_risk":
        found = replace(found, note=f"The score is cut to ±λ, which leaves its 0-1 risk as it is. {found.note}".strip())
    if column == name:
        return found
    return replace(found, rows=rows.assign(best=_best_values(evidence, rows, name)), best=_BEST[name])


def _best_values(evidence: Evidence, rows: pd.DataFrame, name: str) -> "pd.Series[float]":
    """R* or R_φ* for each row. Large-n runs have that of the sweep, if it is the same at every n."""
    best = rows.get("bayes_risk" if name == "risk" else None, pd.Series(np.nan, rows.index))
    if evidence.facts:
        known = {
            label: own.bayes_risks if name == "risk" else own.optimal_phi_risks for label, own in evidence.facts.items()
        }
        best = pd.Series([_at(known[case], n) for case, n in zip(rows["case"], rows["n"], strict=True)], rows.index)
    if len(rows) and best.isna().all():
        remedy = "Report on the study again, from its code" if evidence.facts else f"Give the table a column {name}"
        raise InputError(f"{name} is excess_{name} plus the best value, which these results do not hold. {remedy}")
    return best.astype(float)


def _at(values: Mapping[int, float], n: int) -> float:
    if n in values:
        return values[n]
    return next(iter(values.values())) if len(set(values.values())) == 1 else np.nan


def naming(evidence: Evidence, name: str) -> tuple[str, Name]:
    """A quantity's title, and its label for an axis."""
    words = name.replace("_", " ")
    own = next((case.metrics[name].label for case in evidence.facts.values() if name in case.metrics), "")
    title, mathtext = _NAMED.get(name, (words[:1].upper() + words[1:], own))
    if name in evidence.figures.labels:
        return title, Name.of(evidence.figures.labels[name])
    plain = title[:1].lower() + title[1:] if name in _NAMED else words
    return title, Name(((plain, mathtext or None),))


def _best(evidence: Evidence) -> list[Quantity]:
    """The least mean excess risk over a parameter, and the value that gives it."""
    if not (over := evidence.figures.over):
        raise InputError('the figure best needs over="t", or a key of the grid such as over="method.k"')
    table = best_of(evidence.results, evidence.summary, evidence.curves, over)
    curves = table.drop(columns=BEST).astype(object)
    table["case"] = curves["case"] = curves.map(repr).agg(" ".join, axis=1)
    curves = curves.drop_duplicates("case").reindex(columns=evidence.curves.columns.drop(over, errors="ignore"))
    note = (
        "Half of the replicates choose the value and the others are scored at it, so the choice does not flatter the "
        "risk. Bands are 95% intervals. A slope leaves out any size whose best value is at the edge of the grid."
    )
    if (at_edge := table["at_edge"]).any():
        note += f" That is so at n = {listed(list(map(size, sorted(set(table['n'][at_edge])))))}: widen the grid."
    rows = with_band(table[["case", *BEST]], "least").rename(
        columns={"least": "value", "least_low": "low", "least_high": "high"}
    )
    label = Name.of(Math(f"least {EXCESS}"))
    found = [
        Quantity(
            "excess_risk",
            "Least excess risk",
            label,
            rows.drop(columns="best"),
            excess="least",
            note=note,
            curves=curves,
        )
    ]
    if all(map(is_number, table["best"])):
        key = key_name(over, evidence.figures) if over != "t" else Name.of(Math("t"))
        values = rows.drop(columns="best").assign(value=table["best"].astype(float), low=np.nan, high=np.nan)
        found.append(Quantity("best", "Best value", key, values, curves=curves))
    return found


def _compared(evidence: Evidence, kind: str, metric: str) -> Quantity:
    name = compared_name(kind, metric)
    if evidence.comparisons.empty:
        raise InputError(f'{name} needs a baseline to compare with, as in baseline={{"method": "adaboost"}}')
    rows = evidence.comparisons[evidence.comparisons["metric"] == metric]
    ways = {True: "from paired replicates", False: "by Welch's method, where samples are not shared"}
    bands = f"Bands are pointwise 95% intervals, {' or '.join(ways[bool(own)] for own in rows['paired'].unique())}."
    if kind == "ratio":
        rows, level, words = ratios(evidence.results, rows), 1.0, "ratio to the baseline"
        note = f"Each curve's mean over that of its baseline, so that below one is better. {bands}"
    else:
        rows, level, words = rows.assign(value=rows["difference"]), 0.0, "difference from the baseline"
        note = f"Each curve's mean minus that of its baseline, so that below zero is better. {bands}"
    baselines = zip(rows["baseline_case"], rows["baseline_schedule"], strict=True)
    rows = rows.assign(baseline=column(_against(evidence, baselines)))
    label = Name.of(evidence.figures.labels.get(name, words))
    return Quantity(name, f"{naming(evidence, metric)[0]}: its {words}", label, rows, level=level, note=note)


def _against(evidence: Evidence, curves: Iterator[tuple[str, str]]) -> Iterator[Name]:
    for curve in curves:
        (plain, mathtext), *rest = evidence.name(*curve).words or [("the baseline", None)]
        yield Name(((f"against {plain}", mathtext and f"against {mathtext}"), *rest))
