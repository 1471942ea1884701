"""A store's manifests, or its notes, as numbered JSON files. Each is written once, and the highest is the latest."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from pydantic import TypeAdapter

from simulate.core.files import write
from simulate.store.disk import FORMAT, refuse_newer
from simulate.store.manifest import Manifest, Notes

Document = TypeVar("Document", Manifest, Notes)
PREFIXES = {Manifest: "plan", Notes: "notes"}
_adapter: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


@dataclass(frozen=True)
class DocumentFiles(Generic[Document]):
    """The files of one `kind` in a store's folder."""

    folder: Path
    kind: type[Document]
    _opened: dict[str, Document | None] = field(default_factory=dict, init=False)

    def _files(self) -> list[tuple[int, str, Path]]:
        """The number, the name and the path of each, from the oldest."""
        paths = self.folder.glob(f"{PREFIXES[self.kind]}-{'[0-9]' * 6}-*.json")
        return sorted((int(path.stem.split("-")[1]), path.stem.split("-")[2], path) for path in paths)

    def _open(self, name: str, path: Path) -> Document | None:
        """None if it is damaged."""
        if path.name not in self._opened:
            try:
                content = json.loads(path.read_bytes())
                version = int(content["format"])
            except (OSError, ValueError, LookupError, TypeError):
                return None
            refuse_newer(self.folder, version)
            try:
                document = _adapter(self.kind).validate_python(content)
            except ValueError:
                return None
            # A later version may have added fields, which would give it another hash than the one that notes know.
            vars(document)["name"] = name
            self._opened[path.name] = document
        return self._opened[path.name]

    def all(self) -> list[Document]:
        """From the oldest. One that was added several times has its latest place."""
        found: dict[str, Document] = {}
        for _, name, path in reversed(self._files()):
            if name not in found and (document := self._open(name, path)):
                found[name] = document
        return list(found.values())[::-1]

    def damaged_latest(self) -> Path | None:
        files = self._files()
        if files and self._open(*files[-1][1:]) is None:
            return files[-1][2]
        return None

    def add(self, document: Document, *, is_oldest: bool = False) -> None:
        """Make it the latest, unless it is already."""
        files = self._files()
        if is_oldest:
            number = 0
        elif files and files[-1][1] == document.name and not self.damaged_latest():
            return
        else:
            number = files[-1][0] + 1 if files else 1
        content = json.dumps({"format": FORMAT, **document.written()}, ensure_ascii=False, default=_plain)
        write(self.folder / f"{PREFIXES[self.kind]}-{number:06}-{document.name}.json", content + "\n")


def _plain(value: object) -> object:
    """For what JSON lacks, such as a numpy number that a user's class gave."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return str(value)
