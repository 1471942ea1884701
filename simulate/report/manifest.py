"""What a report has written in its folder, so that no output outlives its inputs and none is drawn twice."""

import hashlib
import importlib
import json
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pandas as pd

from simulate.core.files import write
from simulate.core.identity import digest
from simulate.formats.words import Aside, Command
from simulate.report.content import Context, Evidence, Extras
from simulate.store.legacy import UNLISTED_OUTPUTS

_PACKAGES = "boosting-consistency numpy scipy numba pandas pyarrow joblib hydra-core scikit-learn matplotlib seaborn"
_REPLACED = {"results.csv", "results.parquet", "summary.csv", "verdicts.csv", "provenance.json"}
"""Every report writes these, so the old ones can stay until the new ones take their place."""


_KINDS: dict[str, type[str]] = {kind.__name__: kind for kind in (str, Aside, Command)}


def versions() -> dict[str, str]:
    return {name: found.version for name in _PACKAGES.split() for found in metadata.distributions(name=name)}


@dataclass(frozen=True)
class Manifest:
    """`.drawn` lists each file before it is written. `.report.json` exists only while the report is whole."""

    folder: Path
    inputs: str | None
    """A hash of all that the report is made from; None if a user's findings may read anything."""

    @classmethod
    def of(cls, folder: Path, evidence: Evidence, context: Context, extras: Extras) -> "Manifest":
        if not (extras.findings is None or str(extras.findings).startswith("simulate.")):
            return cls(folder, None)
        tables = {**evidence.tables, **{k: v for k, v in evidence.fields.items() if isinstance(v, pd.DataFrame)}}
        hashes = {
            name: [list(map(str, rows)), _hash(rows)] for name, rows in {**tables, "failures": context.failures}.items()
        }
        # Only the first of each path: in a checkout, the second is the whole repository, results and all.
        roots = [Path(importlib.import_module(name).__path__[0]) for name in ("simulate", "simulate.experiments")]
        code = {path for root in roots for path in root.rglob("*") if path.suffix in (".py", ".html", ".csv")}
        settings = [repr(vars(extras)), repr(evidence.figures), repr({**vars(context), "failures": None})]
        return cls(folder, digest([hashes, settings, versions(), sorted(map(_stamp, code))]))

    def _listed(self) -> list[str]:
        listing = self.folder / ".drawn"
        return listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []

    def standing(self) -> tuple[list[str], list[str]] | None:
        """The sentences and the notices of the folder's report, if it is whole and was made from the same inputs."""
        try:
            sealed = json.loads((self.folder / ".report.json").read_bytes())
            is_same = sealed["files"] == [_stamp(self.folder / name) for name in self._listed()]
            if not (is_same and self.inputs and sealed["inputs"] == self.inputs):
                return None
            sentences, notices = (
                [_KINDS[kind](text) for kind, text in sealed[name]] for name in ("sentences", "notices")
            )
            return sentences, notices
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def clear(self) -> None:
        (self.folder / ".report.json").unlink(missing_ok=True)
        ours = {*self._listed(), *(UNLISTED_OUTPUTS if (self.folder / "store").is_dir() else ())} - _REPLACED
        for path in (*self.folder.glob("*"), *self.folder.glob("figures/*"), *self.folder.glob("tables/*")):
            if path.relative_to(self.folder).as_posix() in ours:
                path.unlink(missing_ok=True)
        write(self.folder / ".drawn", "")

    def claim(self, name: str) -> Path:
        """The path for a file that is about to be written."""
        with (self.folder / ".drawn").open("a", encoding="utf-8") as listing:
            listing.write(name + "\n")
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.folder / name

    def seal(self, sentences: list[str], notices: list[str]) -> None:
        paths = [self.folder / name for name in self._listed()]
        if all(path.exists() for path in paths):  # another run in this folder may have begun its own report
            sealed = {
                "inputs": self.inputs,
                "files": list(map(_stamp, paths)),
                "sentences": [(type(text).__name__, text) for text in sentences],
                "notices": [(type(text).__name__, text) for text in notices],
            }
            write(self.folder / ".report.json", json.dumps(sealed))


def _hash(rows: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(rows).to_numpy().tobytes() if rows.size else b"").hexdigest()


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{path.name} {status.st_size} {status.st_mtime_ns}"
