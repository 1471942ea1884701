"""The table `references` and its columns in `verdicts`. They repeat the computed limits, so the two always agree."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simulate.store.manifest import Entry
from simulate.theory.limit_method import CurveLimits, half_width


def _rows(case: Entry, limits: CurveLimits) -> Iterator[dict[str, Any]]:
    if not case.facts:
        return
    for curve in case.facts.curves:
        limit = limits.get((case.label, curve.schedule))
        if limit and limit.is_fixed and case.columns["learner"]:
            yield case.columns | {
                "replicate": 0,
                "converged": limit.converged,
                "excess_phi_risk": limit.phi_value,
                "excess_phi_risk_error": limit.phi_error,
                "excess_risk": limit.value,
                "excess_risk_error": limit.error,
                "grid_points": limit.points,
                "heuristic": case.columns["search"] == "greedy",
                "kind": "rounds" if curve.rounds else "ball",
                "rounds": curve.rounds or 0,
            }


def _span_row(case: Entry, span: pd.DataFrame) -> dict[str, Any]:
    risk, phi = (span[span["metric"] == metric].iloc[0] for metric in ("excess_risk", "excess_phi_risk"))
    return case.columns | {
        "replicate": 0,
        "converged": True,
        "excess_phi_risk": phi["value"],
        "excess_phi_risk_error": phi["high"] - phi["value"],
        "excess_risk": risk["value"],
        "excess_risk_error": half_width(risk.to_dict()),
        "grid_points": risk["points"],
        "heuristic": False,
        "kind": "span",
        "rounds": 0,
    }


def references_table(cases: Sequence[Entry], limits: CurveLimits, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each fixed t, fixed ℓ1 ball or span. A `stored` row never outranks a limit's 0-1 risk."""
    stored, spans = (tables.get(name, pd.DataFrame(columns=["case"])) for name in ("references", "span"))
    rows: dict[object, dict[Any, Any]]
    rows = {(row["case"], row["kind"], row["rounds"]): row for row in stored.to_dict("records")}
    for row in (row for case in cases for row in _rows(case, limits)):
        place = row["case"], row["kind"], row["rounds"]
        if row["kind"] == "ball" and place in rows:
            rows[place] |= {name: row[name] for name in ("excess_risk", "excess_risk_error")}
        else:
            rows[place] = row
    solved = dict(list(spans.groupby("case")))
    for case in (case for case in cases if case.label in solved and case.facts and case.facts.has_approximation_error):
        rows = {place: row for place, row in rows.items() if (row["case"], row["kind"]) != (case.label, "span")}
        rows[case.label, "span"] = _span_row(case, solved[case.label])
    return pd.DataFrame(list(rows.values()))


def with_references(verdicts: pd.DataFrame, cases: Sequence[Entry], references: pd.DataFrame) -> pd.DataFrame:
    """Add the approximation error of the class, and the risks at n = ∞ of a fixed t or a fixed ℓ1 ball."""
    names = ["approximation_error", "reference_excess_risk", "reference_excess_phi_risk"]
    table = verdicts.assign(**dict.fromkeys(names, np.nan))
    labels = {(case.label, c.rounds): c.schedule for case in cases if case.facts for c in case.facts.curves}
    for row in references.to_dict("records"):
        mine = table["case"] == row["case"]
        if row["kind"] == "rounds":
            mine &= table["schedule"] == labels.get((row["case"], row["rounds"]))
        else:
            table.loc[mine, names[0]] = np.fmax(table.loc[mine, names[0]], row["excess_phi_risk"])
        if row["kind"] != "span":
            table.loc[mine, names[1:]] = row["excess_risk"], row["excess_phi_risk"]
    return table
