"""The append-only store: a folder of Parquet parts, each written once by an atomic rename.

It needs no lock, so it works on a cluster's shared disk, and copying parts into one folder merges stores.
"""

import json
import re
import textwrap
import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from simulate.core.arrays import Ints
from simulate.core.errors import InputError
from simulate.core.files import replacing, require_writable, write

FORMAT = 2
"""The layout of a store. A change needs a migration, and a folder in tests/fixtures/folders."""

REVISION = 1
"""The numerics as a whole. A correction to one part raises that part's own `revision` instead."""

_MARK = b"simulate.store.format"
_RETIRES = b"simulate.store.retires"
ROWS = "rows."
INDEX = pa.schema(
    [
        ("key", pa.string()),
        ("replicate", pa.int64()),
        ("revision", pa.int64()),
        ("error", pa.string()),
        ("fit_seconds", pa.float64()),
        ("seconds", pa.float64()),
    ]
)


OPTIONAL = pa.schema(
    [
        ("origin", pa.string()),
        ("warnings", pa.string()),
        ("method_seconds", pa.float64()),
        ("rounds", pa.int64()),
        ("reads", pa.string()),
    ]
)
"""Columns that a part may lack."""
_DOCUMENT = re.compile(r"(plan|notes)-\d{6}-\w+\.json")


@dataclass(frozen=True)
class Record:
    """The rows under one (key, replicate), or the traceback that took their place."""

    key: str
    replicate: int
    table: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
    fit_seconds: float = 0.0
    seconds: float = 0.0
    origin: str = ""
    warnings: str = ""
    """What the task warned of, as a JSON list of each category, message and count."""
    method_seconds: float | None = None
    """The time of the task's whole fit, without the drawing. `fit_seconds` is this record's share of both."""
    rounds: int | None = None
    """How far that fit ran."""
    reads: str | None = None
    """The files that its outside code relied on, as JSON with a hash for each."""


def cause_of(error: str) -> str:
    """What follows the frames of a record's traceback, on one line: the last exception and its message."""
    *frames, last = re.split(r'^  File ".*\n(?: .*\n)*', error, flags=re.MULTILINE)
    if not (frames and last.strip()):
        return error.splitlines()[-1]
    cause = " ".join(line.strip() for line in last.splitlines() if line.strip())
    return cause if len(last.splitlines()) == 1 else textwrap.shorten(cause, 400, placeholder=" …")


def refuse_newer(folder: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"{folder} has store format {version}, and this version of simulate reads up to format {FORMAT}. "
            "Nothing was changed. Upgrade the package, or choose another output_dir"
        )


@dataclass(frozen=True, eq=False)
class Contents:
    """The records under some keys, part by part from oldest to newest, and notes on files that were skipped."""

    parts: dict[str, pa.Table]
    """Every part by its name, also if it has none of those records."""
    skipped: list[str]

    def records(self, keys: Collection[str]) -> dict[tuple[str, int], Record]:
        """Those of the present revision under some keys; a success outranks a failure."""
        found: dict[tuple[str, int], Record] = {}
        chosen = pc.field("key").isin(pa.array(list(keys), pa.string())) & (pc.field("revision") == REVISION)
        for row in (row for part in self.parts.values() for row in part.filter(chosen).to_pylist()):
            column = next((name for name in row if name.startswith(ROWS) and row[name]), ROWS)
            times = {name: row[name] for name in ("error", "fit_seconds", "seconds", *OPTIONAL.names) if name in row}
            record = Record(row["key"], row["replicate"], column.removeprefix(ROWS), row.get(column, []), **times)
            if not record.error or (record.key, record.replicate) not in found:
                found[record.key, record.replicate] = record
        return found

    @property
    def index(self) -> pa.Table:
        """All columns but the rows."""
        schema = pa.unify_schemas([INDEX, OPTIONAL])
        parts = [part.select([n for n in schema.names if n in part.column_names]) for part in self.parts.values()]
        return pa.concat_tables([schema.empty_table(), *parts], promote_options="default")

    @property
    def done(self) -> dict[str, Ints]:
        """The replicates of each key that succeeded under the present revision."""
        good = self.index.filter(pc.field("error").is_null() & (pc.field("revision") == REVISION))
        grouped = good.group_by("key", use_threads=False).aggregate([("replicate", "list")])
        pairs = zip(grouped["key"].to_pylist(), grouped["replicate_list"].to_pylist(), strict=True)
        return {key: np.array(replicates) for key, replicates in pairs}


class _Stamp(NamedTuple):
    """What tells one state of a file from another."""

    name: str
    modified: int
    size: int


class _Part(NamedTuple):
    records: pa.Table
    retirement: dict[str, Any] | None
    format: int


@dataclass(frozen=True)
class Store:
    folder: Path
    _files: dict[_Stamp, _Part] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Store, (self.folder,)  # a worker is not sent what was read

    def create(self) -> None:
        require_writable(self.folder)
        if not (self.folder / "format.json").exists():
            self.declare_format()

    def declare_format(self) -> None:
        write(self.folder / "format.json", json.dumps({"format": FORMAT}) + "\n")

    @property
    def declared_format(self) -> int | None:
        """None if nothing says, as where parts alone have been copied."""
        try:
            version = int(json.loads((self.folder / "format.json").read_bytes())["format"])
        except (OSError, ValueError, LookupError, TypeError):
            return None
        refuse_newer(self.folder, version)
        return version

    def append(self, records: Sequence[Record]) -> None:
        """Write one part: a row per record, with its rows nested in the column of their table."""
        columns = {name: [getattr(r, name) for r in records] for name in INDEX.names if name != "revision"}
        part = pa.table(columns | {"revision": [REVISION] * len(records)}, INDEX)
        for column in OPTIONAL:
            part = part.append_column(column, pa.array([getattr(r, column.name) for r in records], column.type))
        for name in sorted({record.table for record in records if record.rows}):
            rows = [record.rows if record.table == name else [] for record in records]
            part = part.append_column(ROWS + name, _nested(rows))
        self._write(part, {})

    def retire(self, origin: str, parts: Sequence[str]) -> None:
        """Hide the records in some parts whose origin starts with this one. The parts stay as they are."""
        self._write(INDEX.empty_table(), {_RETIRES: json.dumps({"origin": origin, "parts": list(parts)})})

    def _write(self, part: pa.Table, notes: dict[bytes, str]) -> None:
        part = part.replace_schema_metadata({_MARK: str(FORMAT), **notes})
        with replacing(self._new_part()) as file:
            pq.write_table(part, file, compression="zstd", write_page_checksum=True)

    def adopt(self, part: bytes) -> None:
        """Add the file of a part that another store has written."""
        write(self._new_part(), part)

    def _new_part(self) -> Path:
        """Names sort by age, which the times of files would not do in a copy."""
        return self.folder / f"part-{time.time_ns():016x}{uuid.uuid4().hex[:16]}.parquet"

    def read(self, keys: Collection[str] | None = None) -> Contents:
        """The records under some keys, or all. No file is opened again unless it has changed."""
        found, skipped = self._parts()
        parts = {name: part.records for name, part in found.items()}
        if keys is not None:
            wanted = pa.array(list(keys), pa.string())
            parts = {name: records.filter(pc.is_in(records["key"], wanted)) for name, records in parts.items()}
        for retirement in (part.retirement for part in found.values() if part.retirement):
            for name in set(retirement["parts"]) & set(parts):
                if "origin" in parts[name].column_names:
                    parts[name] = parts[name].filter(~pc.starts_with(pc.field("origin"), retirement["origin"]))
        return Contents(parts, skipped)

    def size(self) -> int:
        """The number of records, retired ones too."""
        return sum(len(part.records) for part in self._parts()[0].values())

    def formats(self) -> dict[str, int]:
        """The format that each part was written in."""
        return {name: part.format for name, part in self._parts()[0].items()}

    def _parts(self) -> tuple[dict[str, _Part], list[str]]:
        """Those that can be read, and a notice for each other file."""
        is_declared = self.declared_format is not None
        parts, skipped = {}, []
        for path in sorted(self.folder.glob("[!.]*")):
            if _DOCUMENT.fullmatch(path.name) or (is_declared and path.name == "format.json"):
                continue
            try:
                parts[path.name] = self._opened(path)
            except InputError:
                raise
            except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
                skipped.append(
                    f"{self.folder.name}/{path.name} is damaged or is not a part of a store. It was skipped and can "
                    "be deleted; a run recomputes any rows that it held."
                )
        return parts, skipped

    def _opened(self, path: Path) -> _Part:
        """A part is read whole, so that damage shows now and its rows count as missing."""
        status = path.lstat()
        stamp = _Stamp(path.name, status.st_mtime_ns, status.st_size)
        if stamp not in self._files:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                notes = file.schema_arrow.metadata or {}
                refuse_newer(self.folder, int(notes[_MARK]))
                records = file.read(use_threads=False).replace_schema_metadata()
            records.select(INDEX.names).cast(INDEX)
            self._files[stamp] = _Part(records, json.loads(notes.get(_RETIRES, "null")), int(notes[_MARK]))
        return self._files[stamp]


def _nested(rows: list[list[dict[str, Any]]]) -> pa.Array:
    """Lists of rows as a column. A field that mixes text, flags and numbers is kept as text."""
    try:
        return pa.array(rows)
    except (pa.ArrowException, OverflowError):
        kinds: dict[str, set[type]] = {}
        for name, value in (pair for group in rows for row in group for pair in row.items() if pair[1] is not None):
            is_exact = type(value) is int and abs(value) < 2**53
            kinds.setdefault(name, set()).add(float if is_exact or isinstance(value, float) else type(value))
        mixed = {name for name, found in kinds.items() if len(found) > 1 or int in found}
        return pa.array([[_as_text(row, mixed) for row in group] for group in rows])


def _as_text(row: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return row | {name: str(value) for name, value in row.items() if name in names and value is not None}
