"""Whose each record of a format 1 store is, from the rows that a table of its last report shows.

A table lists its records key by key, by rising replicate, with their values and their labels but not their keys. So
each record's values are hashed, and the table is read from the top. Rows that follow one another under one set of
labels make a *stretch*, and the keys that could have given all of its rows are narrowed down as it grows.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simulate.core.columns import PARTS, PLACE
from simulate.core.identity import digest
from simulate.design.work import CHOSEN
from simulate.store.collect import values_of
from simulate.store.disk import Contents
from simulate.store.manifest import FIT, StoredRequest

TEXT_COLUMNS = ["case", *PARTS, "search", "schedule", "baseline_case", "baseline_schedule"]


_Records: TypeAlias = dict[tuple[int, int], dict[tuple[int, ...], set[str]]]
"""The keys of the records, by their replicate and the hash of their first row, and then by the hashes of all."""


@dataclass
class _Stretch:
    """Consecutive rows of a table that have one set of labels, and the keys that could have given them all."""

    labels: dict[str, Any]
    keys: set[str]
    replicates: list[int] = field(default_factory=list)


def _hashes(rows: pd.DataFrame, numeric: Mapping[str, bool]) -> list[int]:
    """One for each row, whichever types its columns came back in."""
    plain = {}
    for name, is_number in numeric.items():
        if is_number:
            plain[name] = pd.to_numeric(rows[name], errors="coerce").astype(float).fillna(-1e308) + 0.0
        else:
            plain[name] = rows[name].astype(object).where(rows[name].notna(), "").map(str).astype(object)
    if not plain:
        return [0] * len(rows)
    return list(pd.util.hash_pandas_object(pd.DataFrame(plain), index=False))


def requests_of(name: str, rows: pd.DataFrame, contents: Contents) -> Iterator[tuple[dict[str, Any], StoredRequest]]:
    """The columns of its case, and a want, for each key that a table shows."""
    index = contents.index.to_pandas()
    values = values_of(contents, name, np.flatnonzero(index["error"].isna()))
    if "replicate" not in rows or (values is None and name != "results"):
        return
    if values is None:
        values = pd.DataFrame({"_record": []})
    numeric = {str(column): values[column].dtype.kind in "iuf" for column in values if column in rows}
    has_replicates = "replicate" not in numeric  # unless a job gave a column of that name
    records = _by_content(values, index, numeric, has_replicates=has_replicates)
    chosen = set()
    if CHOSEN in values:
        chosen = set(index["key"].iloc[values.loc[values[CHOSEN].notna(), "_record"]])
    # Where several keys have given the same rows, a later release's goes first. It may have copied an earlier one's.
    age = index.drop_duplicates("key").set_index("key")[["warnings", "origin"]].isna().sum(axis=1).to_dict()
    taken: set[str] = set()
    labels = _label_columns(name, rows, numeric)
    for stretch in _stretches(rows, labels, _hashes(rows, numeric), records, chosen, has_replicates=has_replicates):
        if not stretch.keys and name != "results":  # such as a reference that the report itself worked out
            continue
        lost = digest(stretch.labels)  # its part has been damaged, so it counts as missing
        key = min(stretch.keys, key=lambda key: (age[key], key in taken, key), default=lost)
        taken.add(key)
        yield _stored_request(name, key, stretch)


def _label_columns(name: str, rows: pd.DataFrame, values: Collection[str]) -> list[str]:
    labels = [str(column) for column in rows if column not in (*values, "replicate", "bayes_risk")]
    if name == "results":  # whose other columns may be values that no record has any more
        labels = [column for column in labels if column in (*rows.loc[:, :"t"], "sampling")]
    return [column for column in labels if column in (*TEXT_COLUMNS, *PLACE) or rows[column].notna().any()]


def _by_content(
    values: pd.DataFrame, index: pd.DataFrame, numeric: Mapping[str, bool], *, has_replicates: bool
) -> _Records:
    records: _Records = defaultdict(lambda: defaultdict(set))
    hashes, keys, replicates = np.array(_hashes(values, numeric), np.uint64), index["key"].tolist(), index["replicate"]
    places: dict[Any, Any] = values.groupby("_record").indices
    for record, positions in places.items():
        content = tuple(hashes[positions].tolist())
        replicate = int(replicates.iloc[record]) if has_replicates else 0
        records[replicate, content[0]][content].add(keys[record])
    return records


def _stretches(
    rows: pd.DataFrame,
    labels: Sequence[str],
    hashes: Sequence[int],
    records: _Records,
    chosen: set[str],
    *,
    has_replicates: bool,
) -> list[_Stretch]:
    """`chosen` has the keys whose t a stopping rule chose."""
    cells = rows[list(labels)].astype(object).where(rows[list(labels)].notna(), None).to_numpy().tolist()
    replicates = rows["replicate"].astype(int).tolist() if has_replicates else [0] * len(rows)
    stretches: list[_Stretch] = []
    row = 0
    while row < len(rows):
        candidates = records.get((replicates[row], hashes[row]), {})
        matching = [content for content in candidates if tuple(hashes[row : row + len(content)]) == content]
        content = max(matching, key=len, default=())
        keys, own = set(candidates.get(content, ())), dict(zip(labels, cells[row], strict=True))
        last = stretches[-1] if stretches else _Stretch({}, set(), [len(rows)])
        is_same = {**own, "t": None} == {**last.labels, "t": None} and replicates[row] > last.replicates[-1]
        if not (is_same and (keys & last.keys or not (keys and last.keys))):
            stretches.append(last := _Stretch(own, keys))
        last.keys = (last.keys & keys) or last.keys or keys
        last.replicates.append(replicates[row])
        if last.keys and last.keys <= chosen:  # a stopping rule has given each replicate its own t
            last.labels["t"] = None
        row += len(content) or 1
    return stretches


def _stored_request(table: str, key: str, stretch: _Stretch) -> tuple[dict[str, Any], StoredRequest]:
    labels, count = stretch.labels, stretch.replicates[-1] + 1
    columns = {name: value for name, value in labels.items() if name not in PLACE}
    if columns.get("case") is None:
        columns = {}
    if "alpha" not in labels:
        return columns, StoredRequest(key, table, count, key, table)
    place = {name: labels[name] for name in PLACE if name in labels}
    place |= {name: int(place[name]) for name in ("n", "t") if place.get(name) is not None}
    work = digest([columns, place.get("n")])
    return columns, StoredRequest(key, table, count, work, FIT, place, place.get("t") or 0)
