"""From stored records to the tables of a study, by the entries of its manifest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simulate.core.identity import digest
from simulate.design.work import CHOSEN, task_name
from simulate.store import accounts
from simulate.store.disk import ROWS, Contents, cause_of
from simulate.store.manifest import FIT, Entry, Manifest, StoredRequest

_WANTED = {"key": str, "table": str, "replicates": int, "owner": str, "revision": int, "work": str, "kind": str}
_WANTED |= {"is_optional": bool, "asked": int, "is_private": bool}


@dataclass(frozen=True, eq=False)
class Collected:
    """The rows of a study, and how far it has come.

    Attributes
    ----------
    failures, failed_rows : a row for each failed task, and for each row of `results` that is lost to them.
    total, missing : the number of tasks, and of those that have neither failed nor finished.
    seconds, spent, times : CPU time by stage; by case and `kind` of work; and by key.
    stamp : a hash of which records these are.
    """

    tables: dict[str, pd.DataFrame]
    failures: pd.DataFrame
    failed_rows: pd.DataFrame
    notices: list[str]
    total: int
    missing: int
    seconds: dict[str, float]
    spent: dict[tuple[str, str], float]
    times: dict[str, float]
    costs: pd.DataFrame
    warnings: pd.DataFrame
    stamp: str

    @property
    def done(self) -> int:
        return self.total - self.missing - len(self.failures)

    @property
    def complete(self) -> bool:
        return self.done == self.total


def collect(entries: Sequence[Entry], contents: Contents, *, rows: bool = True) -> Collected:
    from simulate.store.migration.fields import with_endings  # whose package itself collects rows

    requests = [(entry, stored_request) for entry in entries for stored_request in entry.requests]
    wanted = _wanted(requests)
    found = wanted.merge(_index(contents), on=["key", "revision"])
    found = _latest(found[found["replicate"] < found["replicates"]])
    good, bad = found[found["ok"]], found[~found["ok"]]
    excused, bad = bad[bad["is_optional"]], bad[~bad["is_optional"]]
    failures = pd.DataFrame(_failures(requests, bad), columns=["task", "label", "replicate", "error"])
    failures = failures.drop_duplicates("task", ignore_index=True)
    total, finished = _tasks(wanted, pd.concat([good, excused]))
    timed = good.assign(whole=good["fit_seconds"] + good["seconds"])
    once = timed.drop_duplicates("record")
    spent: Any = timed.drop_duplicates(["owner", "record"]).groupby(["owner", "kind"])["whole"].sum()
    left_out = [f"{label}: left out. {cause_of(error)}" for _, label, _, error in _failures(requests, excused)]
    names = wanted["table"].unique() if rows else []
    tables = {name: _table(requests, contents, name, good[good["table"] == name]) for name in names}
    if "far" in tables:
        tables["far"] = with_endings(tables["far"])
    return Collected(
        tables=tables,
        failures=failures,
        failed_rows=_labelled(requests, "results", bad[bad["table"] == "results"]),
        notices=contents.skipped + left_out,
        total=total,
        missing=total - finished - len(failures),
        seconds={
            "sampling and fitting": float(once["fit_seconds"].sum()),
            "measuring": float(once.loc[once["kind"] == FIT, "seconds"].sum()),
            "jobs": float(once.loc[once["kind"] != FIT, "seconds"].sum()),
        },
        spent=spent.to_dict(),
        times={str(key): float(seconds) for key, seconds in once.groupby("key")["whole"].sum().items()},
        costs=accounts.costs(good),
        warnings=accounts.warned(found),
        stamp=digest([len(found), sorted(found["part"].unique())]),
    )


def every_result(manifests: Sequence[Manifest], contents: Contents) -> pd.DataFrame:
    """All rows of results, each as the latest manifest that has its key labels it. Any others have empty labels."""
    requests: list[tuple[Entry, StoredRequest]] = []
    labelled: set[str] = set()
    for manifest in reversed(manifests):
        own = [
            (entry, stored_request)
            for entry in manifest.entries
            for stored_request in entry.requests
            if stored_request.table == "results"
        ]
        requests += [(entry, stored_request) for entry, stored_request in own if stored_request.key not in labelled]
        labelled |= {stored_request.key for _, stored_request in own}
    index = _index(contents)
    nobody = Entry({"case": None}, [], 0)
    nowhere = dict.fromkeys(["schedule", "alpha", "n", "t"])
    requests += [
        (nobody, StoredRequest(key, "results", 0, key, FIT, nowhere)) for key in sorted(set(index["key"]) - labelled)
    ]
    requests = [
        (entry, replace(stored_request, place=stored_request.place | entry.parameters | {"key": stored_request.key}))
        for entry, stored_request in requests
    ]
    found = _wanted(requests).drop(columns="revision").merge(index[index["error"].isna()], on="key")
    # Where several cases share a key, a replicate beyond their counts is listed once.
    is_asked = found["replicate"] < found["replicates"]
    further = found[~found["record"].isin(found.loc[is_asked, "record"])].drop_duplicates("record")
    return _table(requests, contents, "results", _latest(pd.concat([found[is_asked], further])))


def _wanted(requests: Sequence[tuple[Entry, StoredRequest]]) -> pd.DataFrame:
    rows = [
        (w.key, w.table, w.replicates, e.label, e.revision, w.work, w.kind, w.is_optional, w.rounds, bool(e.is_private))
        for e, w in requests
    ]
    sizes = pd.array([stored_request.place.get("n") for _, stored_request in requests], "Int64")
    columns = {name: pd.Series([row[k] for row in rows], dtype=kind) for k, (name, kind) in enumerate(_WANTED.items())}
    return pd.DataFrame({"request": np.arange(len(rows)), **columns, "n": sizes})


def _index(contents: Contents) -> pd.DataFrame:
    """A row for each record, numbered through all parts."""
    parts = [name for name, part in contents.parts.items() for _ in range(len(part))]
    index: pd.DataFrame = contents.index.to_pandas()
    return index.assign(part=parts).reset_index(names="record")


def _latest(found: pd.DataFrame) -> pd.DataFrame:
    """A success outranks a failure; among equals, which two runs at once can leave, the newest counts."""
    found = found.assign(ok=found["error"].isna()).sort_values(["request", "replicate", "ok", "record"])
    return found.drop_duplicates(["request", "replicate", "revision"], keep="last")


def _failures(
    requests: Sequence[tuple[Entry, StoredRequest]], records: pd.DataFrame
) -> Iterator[tuple[str, str, int, str]]:
    """The task's name, its label, its replicate and its traceback."""
    from simulate.store.migration.fields import fit_to_publish

    for k, replicate, error in zip(records["request"], records["replicate"], records["error"], strict=True):
        entry, stored_request = requests[k]
        what = f"n = {stored_request.place.get('n')}" if stored_request.kind == FIT else stored_request.table
        yield (
            task_name(stored_request.work, replicate),
            ", ".join(filter(None, [entry.label, what])),
            replicate,
            fit_to_publish(error, is_private=bool(entry.is_private)),
        )


def _tasks(wanted: pd.DataFrame, done: pd.DataFrame) -> tuple[int, int]:
    """How many tasks there are, and how many have a record for each key that wants their replicate."""
    keys = wanted.groupby(["work", "key"])["replicates"].max()
    stored = dict(list(done.drop_duplicates(["work", "key", "replicate"]).groupby("work")["replicate"]))
    total = finished = 0
    for work, counts in keys.groupby("work"):
        needed = (np.arange(counts.max()) < counts.to_numpy()[:, None]).sum(axis=0)
        total += len(needed)
        if work in stored:
            finished += int((np.bincount(stored[work], minlength=len(needed)) == needed).sum())
    return total, finished


def _labels(entry: Entry, stored_request: StoredRequest) -> dict[str, Any]:
    labels = entry.columns | stored_request.place
    if stored_request.table == "results" and entry.facts:
        labels["bayes_risk"] = entry.facts.bayes_risks.get(stored_request.place["n"], np.nan)
    return labels


def _labelled(requests: Sequence[tuple[Entry, StoredRequest]], name: str, records: pd.DataFrame) -> pd.DataFrame:
    """The identifying columns for each of some records of one table."""
    used = set(records["request"])
    # A key that no entry wants may be of any table, so it has a say in the types of the columns only if it has rows.
    chosen = [
        k
        for k, (entry, stored_request) in enumerate(requests)
        if stored_request.table == name and (entry.requests or k in used)
    ]
    labels = pd.DataFrame([_labels(*requests[k]) for k in chosen], index=chosen)
    if "t" in labels and "alpha" in labels:
        labels["alpha"] = labels["alpha"].astype(float)
        labels["t"] = labels["t"].astype(float if labels["t"].isna().any() else int)
    return labels.loc[records["request"]].reset_index(drop=True).assign(replicate=records["replicate"].to_numpy())


def values_of(contents: Contents, name: str, records: Any) -> pd.DataFrame | None:
    """The stored rows of one table that some records hold, with the number of each one's record as `_record`."""
    pieces, first = [], 0
    chosen = np.unique(records)
    for part in contents.parts.values():
        mine = chosen[slice(*np.searchsorted(chosen, [first, first + len(part)]))]
        if len(mine) and ROWS + name in part.column_names:
            nested = part[ROWS + name].take(mine - first).combine_chunks()
            piece = pa.Table.from_struct_array(nested.flatten())
            # A field that these rows lack came from others that happened to share their batch.
            piece = piece.select([c for c in piece.column_names if piece[c].null_count < len(piece)])
            if piece.num_columns:
                owners = pa.array(mine[pc.list_parent_indices(nested).to_numpy()])
                pieces.append(piece.append_column("_record", owners))
        first += len(part)
    return _joined(pieces).to_pandas() if pieces else None


def _table(
    requests: Sequence[tuple[Entry, StoredRequest]], contents: Contents, name: str, records: pd.DataFrame
) -> pd.DataFrame:
    values = values_of(contents, name, records["record"])
    if values is None:
        return _labelled(requests, name, records.iloc[:0])
    # The records are in the order of their requests and replicates, and each one's values are a run of rows.
    first, end = (np.searchsorted(values["_record"], records["record"], side) for side in ("left", "right"))
    owners = np.repeat(np.arange(len(records)), end - first)
    joined = values.take(np.arange(len(owners)) + (end - np.cumsum(end - first))[owners]).reset_index(drop=True)
    labels = _labelled(requests, name, records[["request", "replicate"]].take(owners))
    own = sorted(column for column in values.columns if not column.startswith("_") and column != CHOSEN)
    if CHOSEN in joined:
        t = labels["t"].fillna(joined[CHOSEN])
        labels["t"] = t if t.isna().any() else t.astype(int)
    return pd.concat([labels.drop(columns=own, errors="ignore"), joined[own]], axis=1)


def _joined(pieces: list[pa.Table]) -> pa.Table:
    """One table. A column that is text in one piece and numbers in another becomes text."""
    kinds: dict[str, set[object]] = {}
    for field in (field for piece in pieces for field in piece.schema):
        kinds.setdefault(field.name, set()).add(pa.float64() if pa.types.is_integer(field.type) else field.type)
    mixed = {name for name, found in kinds.items() if len(found) > 1}
    schemas = [pa.schema([f.with_type(pa.string()) if f.name in mixed else f for f in p.schema]) for p in pieces]
    return pa.concat_tables(map(pa.Table.cast, pieces, schemas), promote_options="permissive")
