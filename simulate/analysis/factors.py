"""The factors that tell a study's curves apart."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from simulate.core.columns import CURVE, PARTS
from simulate.store.manifest import CaseFacts

DATA_SETS = "data_?set|data|problem"
"""Other names for the distribution, in someone's own table."""
BOOKKEEPING = ["sample", "sample_stream", "fixed_t", "is_formula", "is_coupled", "as_given"]
_NO_FACTORS = ["alpha", "search", *BOOKKEEPING]


def curves_of(cases: Iterable[tuple[Mapping[str, Any], CaseFacts]]) -> pd.DataFrame:
    """A row for each curve, from each case's columns and facts.

    `title` is a case's own name, and curves that agree in `sample` are paired. Those that agree in `sample_stream`
    are on one distribution. `fixed_t` is a constant stopping time, and `is_formula` says that t depends on n alone.
    `as_given` lists the parts that the user has named.
    """
    rows = [
        {**_with_none_spelt(columns), "title": facts.title or None, "schedule": curve.schedule, "alpha": curve.alpha}
        | {"sample": facts.sample, "as_given": " ".join(facts.as_given)}
        | {"sample_stream": facts.stream, "fixed_t": curve.rounds, "is_coupled": facts.is_coupled}
        | {"is_formula": curve.alpha is not None or curve.rounds is not None}
        for columns, facts in cases
        for curve in facts.curves
        if curve.is_run
    ]
    first = ["case", "title", *PARTS]
    table = pd.DataFrame(rows, dtype=object)
    return table.reindex(columns=list(dict.fromkeys([*first, *table.columns, "schedule", *_NO_FACTORS]))).astype(object)


def _with_none_spelt(columns: Mapping[str, Any]) -> dict[str, Any]:
    """A grid's value None is a value like any other. A key that does not apply to a case is not among its columns."""
    from_grid = columns.keys() - {*PARTS, "search"}
    return {**columns, **{name: "None" for name in from_grid if columns[name] is None}}


def as_factor(column: str) -> str:
    """The name of a factor for a column of someone's own table, which must not be one that we use ourselves."""
    return f"{column}_column" if column in (*_NO_FACTORS, "title", "bayes_risk") else column


def curves_in(results: pd.DataFrame, others: Sequence[str], *, paired: bool, coupled: bool) -> pd.DataFrame:
    """The same for someone's own table, in which `others` are further columns that tell curves apart."""
    columns = ["case", "title", *PARTS, *others, "schedule", *_NO_FACTORS]
    results = results.reset_index(drop=True)
    table = results.drop_duplicates(CURVE).reindex(columns=columns).astype(object)
    if not telling(table, ["title"], [*PARTS, *others, "schedule"]):  # the other columns say all that it does
        table["title"] = None
    table["sample_stream"] = table["distribution"].fillna("any") if paired else None
    table["sample"] = "any" if coupled else table["sample_stream"]
    stops = results.reindex(columns=[*CURVE, "n", "t"])
    varies_at_one_n = stops.groupby([*CURVE, "n"])["t"].transform("nunique") > 1
    table["is_formula"] = ~varies_at_one_n.groupby([stops[name] for name in CURVE]).transform("any")
    table["fixed_t"] = (
        stops["t"].where(stops.groupby(CURVE)["t"].transform("nunique") == 1).where(table["alpha"].isna())
    )
    return table.assign(is_coupled=coupled, as_given=" ".join(PARTS)).reset_index(drop=True)


def factors(curves: pd.DataFrame) -> list[str]:
    """In the order in which they are best used to name a curve; `case` is the last resort.

    The method inside a wrapper comes before the learner and the loss that it brings.
    """
    names = [str(name) for name in curves if name not in (*_NO_FACTORS, "case", "schedule")]
    first = [name for name in names if re.fullmatch(r"title|distribution|method(\.method)*", name)]
    return list(dict.fromkeys([*first, *names, "schedule", "case"]))


def of_the_distribution(names: Iterable[str]) -> list[str]:
    """The factors that say which distribution a curve is on."""
    return [name for name in names if re.fullmatch(rf"distribution(\..*)?|{DATA_SETS}", name)]


def grid_keys(curves: pd.DataFrame) -> list[str]:
    """The factors that can be an axis, beside n and t."""
    varied = [name for name in factors(curves)[:-2] if name != "title"]
    return [name for name in varied if name not in PARTS or distinct(curves, [name]) > 1]


def axes_of(curves: pd.DataFrame) -> list[str]:
    """All that a figure of the results can be drawn against."""
    return ["n", "t", "alpha", "schedule", *grid_keys(curves)]


def points_of(curves: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve and n, with its factors and its t. Under a stopping rule, that is the median t."""
    means = summary.loc[(summary["metric"] == "excess_risk") & (summary["replicates"] > 0), [*CURVE, "n", "t"]]
    points = curves.merge(means.astype(dict.fromkeys([*CURVE, "n"], object)), on=CURVE)
    return points.assign(is_rule=points["t"].notna() & ~points["is_formula"].astype(bool))


def along(points: pd.DataFrame, every: Sequence[str], axes: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """The points, and those of the factors `every` that make different lines along some axes.

    A name that only repeats the value on an axis makes no other line, and is blanked. So it is with the schedule k = 5
    along the number of neighbours, and with a method's own loss along the method. Along t, all of a case's schedules
    lie on one line.
    """
    every = [name for name in every if name not in axes and (name != "schedule" or "t" not in axes)]
    axes = [axis for axis in axes if axis in points and axis != "n"]
    if not axes:
        return points, every
    names = ["title", "schedule", "case"]
    if "method" in axes:
        names = ["learner", "loss", *names]
    names = [name for name in names if name in every]
    codes = pd.DataFrame({name: pd.factorize(points[name].map(repr))[0] for name in (*every, *axes)}, points.index)
    codes["is_off_axis"] = points[axes].isna().any(axis=1)
    others = [*(name for name in every if name not in names), "is_off_axis"]
    for name in names:
        is_single = codes.groupby([*others, *axes])[name].transform("nunique") == 1
        line = codes.groupby(others).ngroup()
        repeats = is_single.groupby(line).transform("all") & (codes[name].groupby(line).transform("nunique") > 1)
        points, codes[name] = points.assign(**{name: points[name].mask(repeats, None)}), codes[name].mask(repeats, -1)
        others.append(name)
    return points, every


def numeric_keys(curves: pd.DataFrame) -> list[str]:
    """Those of them that take several numbers, and nothing else. A seed is no quantity."""
    values = {key: curves[key].dropna() for key in grid_keys(curves) if key not in ("seed", *PARTS)}
    return [key for key, own in values.items() if own.nunique() > 1 and all(map(is_number, own))]


def distinct(curves: pd.DataFrame, names: Iterable[str]) -> int:
    """How many different values the curves have in these columns together."""
    columns = [["" if pd.isna(cell) else repr(str(cell)) for cell in curves[name].tolist()] for name in names]
    return len(set(zip(*columns, strict=True))) if columns else 1


def telling(curves: pd.DataFrame, candidates: Iterable[str], given: Sequence[str] = ()) -> list[str]:
    """Those candidates that tell curves apart which `given` and the earlier ones do not."""
    kept: list[str] = []
    for name in candidates:
        if name not in given and distinct(curves, [*given, *kept, name]) > distinct(curves, [*given, *kept]):
            kept.append(name)
    return kept


def equals(cells: "pd.Series[str]", value: object) -> "pd.Series[bool]":
    """Where a column has a value that a user typed, for whom 1 and 1.0 are the same."""
    numbers = pd.to_numeric(cells, errors="coerce") == pd.to_numeric(str(value), errors="coerce")
    is_named = cells.astype(str) == str(value)
    return is_named if is_named.any() else numbers


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
