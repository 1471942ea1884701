"""From stored records to the tables of the present config."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simulate.design.work import CHOSEN, JobRun, task_name
from simulate.store import accounts, disk
from simulate.store.disk import ROWS, Contents, cause_of
from simulate.store.plan import Plan


@dataclass(frozen=True, eq=False)
class Collected:
    """`failures` has a row per failed task, and `failed_rows` one per row of `results` that is lost to them."""

    tables: dict[str, pd.DataFrame]
    failures: pd.DataFrame
    failed_rows: pd.DataFrame
    seconds: dict[str, float]
    notices: list[str]
    total: int
    missing: int
    """Tasks that have neither failed nor finished."""
    spent: dict[tuple[str, type], float]
    """CPU seconds by case and by kind of work: `Fit`, or a job's class."""
    times: dict[str, float]
    """CPU seconds by key."""
    costs: pd.DataFrame
    warnings: pd.DataFrame

    @property
    def done(self) -> int:
        return self.total - self.missing - len(self.failures)

    @property
    def complete(self) -> bool:
        return self.done == self.total


def collect(plan: Plan, contents: Contents, *, any_revision: bool = False, rows: bool = True) -> Collected:
    """With `any_revision`, a case that the present numerics have not finished may show another revision."""
    wanted = pd.DataFrame(
        [(r.key, r.table, r.replicates, r.owner) for r in plan.requests],
        columns=["key", "table", "replicates", "owner"],
    ).reset_index(names="want")
    index = contents.index.to_pandas().reset_index(names="record")
    found = wanted.merge(index, on="key").query("replicate < replicates")
    revision = _revisions(wanted, found) if any_revision else pd.Series(disk.REVISION, wanted["owner"].unique())
    found = found[found["revision"] == found["owner"].map(revision)]
    # A success outranks a failure; among equals, which two runs at once can leave, the newest counts.
    found = found.assign(ok=found["error"].isna()).sort_values(["want", "replicate", "ok", "record"])
    found = found.drop_duplicates(["want", "replicate"], keep="last")
    good, bad = found[found["ok"]], found[~found["ok"]]

    work_of = {request.key: request.work for request in plan.requests}
    is_excused = bad["key"].isin([request.key for request in plan.requests if request.is_optional])
    excused, bad = bad[is_excused], bad[~is_excused]
    failures = pd.DataFrame(
        [
            (task_name(work_of[key], replicate), work_of[key].label, replicate, error)
            for key, replicate, error in zip(bad["key"], bad["replicate"], bad["error"], strict=True)
        ],
        columns=["task", "label", "replicate", "error"],
    ).drop_duplicates("task", ignore_index=True)
    done = {
        str(key): replicates.to_numpy() for key, replicates in pd.concat([good, excused]).groupby("key")["replicate"]
    }
    unfinished = sum(1 for _ in plan.tasks(done))

    once = good.drop_duplicates("record")
    is_job = once["key"].isin([key for key, work in work_of.items() if isinstance(work, JobRun)])
    seconds = {
        "sampling and fitting": float(once["fit_seconds"].sum()),
        "measuring": float(once["seconds"][~is_job].sum()),
        "jobs": float(once["seconds"][is_job].sum()),
    }
    notices = [
        f"{owner or 'A job'}: shown as computed by revision {number} of the numerics; a run recomputes it with "
        f"revision {disk.REVISION}."
        for owner, number in revision[revision != disk.REVISION].items()
    ]
    for key, error in zip(excused["key"], excused["error"], strict=True):
        notices.append(f"{work_of[key].label}: left out. {cause_of(error)}")
    names = wanted["table"].unique() if rows else []
    tables = {name: _table(plan, contents, name, good[good["table"] == name]) for name in names}
    failed_rows = _labelled(plan, "results", bad[bad["table"] == "results"])
    by_key = (once["fit_seconds"] + once["seconds"]).groupby(once["key"]).sum()
    times = {str(key): float(total) for key, total in by_key.items()}
    spent: dict[tuple[str, type], float] = defaultdict(float)
    for owner, key in dict.fromkeys((request.owner, request.key) for request in plan.requests):
        work = work_of[key]
        spent[owner, type(work.job if isinstance(work, JobRun) else work)] += times.get(key, 0.0)
    missing = unfinished - len(failures)
    return Collected(
        tables,
        failures,
        failed_rows,
        seconds,
        contents.skipped + notices,
        plan.size,
        missing,
        spent,
        times,
        accounts.costs(plan, good),
        accounts.warned(plan, found),
    )


def _revisions(wanted: pd.DataFrame, found: pd.DataFrame) -> "pd.Series[int]":
    """For each case, the one revision that has most of its records; the present one wins a tie."""
    good = found[found["error"].isna()].drop_duplicates(["want", "replicate", "revision"])
    counts = good.groupby(["owner", "revision"]).size().reset_index(name="count")
    counts = counts.assign(present=counts["revision"] == disk.REVISION).sort_values(["count", "present", "revision"])
    best = counts.drop_duplicates("owner", keep="last").set_index("owner")["revision"]
    return best.reindex(wanted["owner"].unique(), fill_value=disk.REVISION)


def _labelled(plan: Plan, name: str, records: pd.DataFrame) -> pd.DataFrame:
    """The identifying columns for each of some records of one table."""
    columns = {k: request.columns for k, request in enumerate(plan.requests) if request.table == name}
    labels = pd.DataFrame(list(columns.values()), index=list(columns))
    if "t" in labels:
        labels = labels.astype({"alpha": float, "t": float if labels["t"].isna().any() else int})
    return labels.loc[records["want"]].reset_index(drop=True).assign(replicate=records["replicate"].to_numpy())


def _table(plan: Plan, contents: Contents, name: str, records: pd.DataFrame) -> pd.DataFrame:
    pieces, first = [], 0
    chosen = np.unique(records["record"])
    for part in contents.parts:
        mine = chosen[slice(*np.searchsorted(chosen, [first, first + len(part)]))]
        if len(mine) and ROWS + name in part.column_names:
            nested = part[ROWS + name].take(mine - first).combine_chunks()
            piece = pa.Table.from_struct_array(nested.flatten())
            # A field that these rows lack came from others that happened to share their batch.
            piece = piece.select([c for c in piece.column_names if piece[c].null_count < len(piece)])
            pieces.append(piece.append_column("_record", pa.array(mine[pc.list_parent_indices(nested).to_numpy()])))
        first += len(part)
    if not pieces:
        return _labelled(plan, name, records.iloc[:0])
    values = _joined(pieces).to_pandas().reset_index(names="_row")
    joined = records[["want", "replicate", "record"]].add_prefix("_").merge(values, on="_record")
    joined = joined.sort_values(["_want", "_replicate", "_row"], ignore_index=True)
    labels = _labelled(plan, name, joined[["_want", "_replicate"]].set_axis(["want", "replicate"], axis=1))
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
