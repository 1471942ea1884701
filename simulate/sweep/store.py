"""The append-only store: a folder of Parquet parts, each written once by an atomic rename.

It needs no lock, so it works on a cluster's shared disk, and copying parts into one folder merges stores.
"""

import json
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from simulate.core.arrays import Ints
from simulate.core.errors import InputError
from simulate.core.files import replacing, require_writable, write
from simulate.sweep.work import Record

FORMAT = 1
"""The layout of a store. A change needs a migration, and a new fixture beside tests/fixtures/store_v1."""

REVISION = 1
"""The numerics. Raise it with any change that alters a stored value, and runs will recompute."""

_MARK = b"simulate.store.format"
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


@dataclass(frozen=True, eq=False)
class Contents:
    """The records under some keys, part by part from oldest to newest, and notes on files that were skipped."""

    parts: list[pa.Table]
    skipped: list[str]

    @property
    def index(self) -> pa.Table:
        return pa.concat_tables([INDEX.empty_table(), *(part.select(INDEX.names) for part in self.parts)])

    @property
    def done(self) -> dict[str, Ints]:
        """The replicates of each key that succeeded under the present revision."""
        good = self.index.filter(pc.field("error").is_null() & (pc.field("revision") == REVISION))
        grouped = good.group_by("key", use_threads=False).aggregate([("replicate", "list")])
        pairs = zip(grouped["key"].to_pylist(), grouped["replicate_list"].to_pylist(), strict=True)
        return {key: np.array(replicates) for key, replicates in pairs}


@dataclass(frozen=True)
class Store:
    folder: Path

    def create(self) -> None:
        require_writable(self.folder)
        if not (self.folder / "format.json").exists():
            write(self.folder / "format.json", json.dumps({"format": FORMAT}) + "\n")

    def append(self, records: Sequence[Record]) -> None:
        """Write one part: a row per record, with its rows nested in the column of their table."""
        columns = {name: [getattr(r, name) for r in records] for name in INDEX.names if name != "revision"}
        part = pa.table(columns | {"revision": [REVISION] * len(records)}, INDEX)
        for name in sorted({record.table for record in records if record.rows}):
            rows = [record.rows if record.table == name else [] for record in records]
            part = part.append_column(ROWS + name, pa.array(rows))
        part = part.replace_schema_metadata({_MARK: str(FORMAT)})
        with replacing(self.folder / f"part-{uuid.uuid4().hex}.parquet") as file:
            pq.write_table(part, file, compression="zstd", write_page_checksum=True)

    def read(self, keys: Collection[str]) -> Contents:
        """Read every part whole, so that damage shows now and its rows count as missing."""
        parts, skipped, wanted = [], [], pa.array(list(keys), pa.string())
        files = [path for path in self.folder.glob("*") if not path.name.startswith(".")]
        for path in sorted(files, key=lambda path: (path.lstat().st_mtime_ns, path.name)):
            try:
                if path.name == "format.json":
                    self._refuse_newer(int(json.loads(path.read_bytes())["format"]))
                    continue
                with pq.ParquetFile(path, page_checksum_verification=True) as file:
                    self._refuse_newer(int((file.schema_arrow.metadata or {})[_MARK]))
                    part = file.read(use_threads=False).replace_schema_metadata()
                part.select(INDEX.names).cast(INDEX)
                parts.append(part.filter(pc.is_in(part["key"], wanted)))
            except InputError:
                raise
            except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
                skipped.append(
                    f"{path} is damaged or is not a part of a store. It was skipped and can be deleted; "
                    "a run recomputes any rows that it held."
                )
        return Contents([part for part in parts if len(part)], skipped)

    def _refuse_newer(self, version: int) -> None:
        if version > FORMAT:
            raise InputError(
                f"output_dir: {self.folder} has store format {version}, and this release reads up to {FORMAT}. "
                "Nothing was changed. Upgrade the package, or choose another output_dir"
            )
