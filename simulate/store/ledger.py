"""Which of a folder's files simulate wrote. It replaces or deletes no other.

The ledger lists a hash and a name for each file, before that file is written. Lines are only ever added, so neither a
kill nor a second run in the folder can orphan a file. A file that the user has since edited no longer has its hash,
and so is the user's. White space at the ends of lines is not hashed, since git and its hooks change that.

The *seal* is written after a report's last file, and repeats the lines of that one report. It tells a whole report
from the remains of two, and it stands in for a ledger that has been deleted.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from simulate.core.errors import InputError
from simulate.core.files import require_writable, write

NAME = "simulate-files.txt"
SEAL = ".report.json"
EARLIER = "earlier"
_HEADING = "# The files that simulate has written here, and may replace, each with a hash of its content."
_REPORTED = ("*", "figures/*", "tables/*")


def _hashed(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:32]}  {name}"


def _line(name: str, content: bytes) -> str:
    return _hashed(name, b"\n".join(line.rstrip() for line in content.splitlines()).rstrip())


def _possible_lines(name: str, content: bytes) -> Iterator[str]:
    """Earlier releases hashed a file's white space too."""
    yield _line(name, content)
    plain = content.replace(b"\r\n", b"\n")
    yield from (_hashed(name, each) for each in (plain, plain.rstrip(b"\n"), plain.rstrip(b"\n") + b"\n"))


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.folder / NAME)

    def _lines(self) -> set[str]:
        path = self.folder / NAME
        if not self.exists:
            sealed = self._seal().get("lines")
            return {*sealed, _line(SEAL, (self.folder / SEAL).read_bytes())} if sealed else set()
        lines = []
        if path.is_file():
            lines = [line.rstrip() for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()]
        if lines[:1] != [_HEADING]:
            raise self._refusal(NAME, "did not write")
        return set(lines)

    def _names(self) -> set[str]:
        return {line.partition("  ")[2] for line in self._lines()}

    def _refusal(self, name: str, why: str) -> InputError:
        return InputError(
            f"output_dir: this would overwrite {name} in {self.folder}, which simulate {why}. Move that file, or "
            "choose another output_dir"
        )

    def _present_lines(self, name: str) -> Iterator[str]:
        """Those that would stand for a file as it is now."""
        try:
            return iter(()) if (self.folder / name).is_symlink() else _possible_lines(name, self.read(name))
        except OSError:
            return iter(())

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def owns(self, name: str) -> bool:
        """Whether a file is there, as simulate wrote it."""
        if name not in self._names():
            return False
        present = self._present_lines(name)
        return not self._lines().isdisjoint(present)  # read after the file, which another run may just have written

    def _is_taken(self, name: str) -> bool:
        return not self.owns(name) and os.path.lexists(self.folder / name)

    def _found(self, patterns: Iterable[str]) -> list[str]:
        paths = {path for pattern in patterns for path in self.folder.glob(pattern)}
        return sorted(path.relative_to(self.folder).as_posix() for path in paths)

    def strangers(self, patterns: Iterable[str]) -> list[str]:
        """The files of these names that are not simulate's."""
        return [name for name in self._found(patterns) if self._is_taken(name)]

    def reported(self) -> list[str]:
        """The files that reports have left here."""
        return [name for name in self._found(_REPORTED) if name != SEAL and self.owns(name)]

    def earlier(self) -> dict[int, Path]:
        """The folders of the reports that were kept, by number. Nothing in them is ever replaced."""
        return dict(
            sorted((int(path.name), path) for path in self.folder.glob(f"{EARLIER}/*") if path.name.isdecimal())
        )

    def require_free(self, patterns: Collection[str]) -> None:
        """Refuse the folder if any of these names is taken."""
        self._lines()
        for parent in {os.fspath(Path(pattern).parent) for pattern in patterns}:
            if os.path.lexists(self.folder / parent) and not (self.folder / parent).is_dir() and parent != ".":
                raise self._refusal(parent, "did not write")
        for name in self.strangers(patterns):
            self._refuse(name)

    def _refuse(self, name: str) -> None:
        if not self.exists and (self.folder / "store").is_dir():
            raise self._refusal(name, f"cannot tell from a file of yours, since {NAME} is gone")
        raise self._refusal(name, "wrote but is now changed" if name in self._names() else "did not write")

    def _enter(self, lines: Collection[str]) -> None:
        if not self.exists:
            write(self.folder / NAME, "".join(f"{line}\n" for line in (_HEADING, *sorted({*self._lines(), *lines}))))
        if new := set(lines) - self._lines():
            start = "" if self.read(NAME).endswith(b"\n") else "\n"  # a line that a kill has cut stays alone
            with (self.folder / NAME).open("a", encoding="utf-8", newline="\n") as file:
                file.write(start + "".join(f"{line}\n" for line in sorted(new)))

    def adopt(self, names: Iterable[str]) -> None:
        """Take files that are there as simulate's own."""
        self._enter([_line(name, self.read(name)) for name in names])

    def write(self, name: str, content: str | bytes) -> str:
        """Return the file's line."""
        if self._is_taken(name):
            self._refuse(name)
        if isinstance(content, str):
            content = content.encode()
        require_writable((self.folder / name).parent)
        self._enter([line := _line(name, content)])
        write(self.folder / name, content)
        return line

    def remove(self, name: str) -> None:
        if self.owns(name):
            self._enter([])  # for which the seal may so far have stood in
            (self.folder / name).unlink(missing_ok=True)

    def clear(self, keep: Collection[str] = ()) -> None:
        """Remove what the last report wrote, and first of all its seal."""
        for name in (SEAL, *self.reported()):
            if name not in keep:
                self.remove(name)

    def _seal(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            content = json.loads(self.read(SEAL))
            if isinstance(content, dict) and isinstance(content.get("lines"), list):
                return content
        return {}

    def seal(self, lines: Collection[str], report: object) -> None:
        """Say that the files of these lines are one whole report, and keep some JSON data on it."""
        self.write(SEAL, json.dumps({"lines": list(lines), "report": report}, ensure_ascii=False) + "\n")

    def sealed(self) -> Any:
        """The data on the last report, if every file of it is still as that report wrote it; or None."""
        seal = self._seal()
        if all(line in self._present_lines(line.partition("  ")[2]) for line in seal.get("lines", ())):
            return seal.get("report")
        return None

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait until no other process writes a report here.

        Some shared disks have no locks. There two reports can mix, which the seal shows to the next run.
        """
        home = self.folder / "store"
        with ExitStack() as stack:
            if home.is_dir():
                with suppress(NotImplementedError, OSError):
                    stack.enter_context(FileLock(home / ".lock"))
            yield
