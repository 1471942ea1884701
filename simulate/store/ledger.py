"""Which of a folder's files simulate wrote. It replaces or deletes no other.

The ledger lists a hash and a name for each file, before that file is written. Lines are only ever added, so neither a
kill nor a second run in the folder can orphan a file. A file that the user has since edited no longer has its hash,
and so is the user's.
"""

import hashlib
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from simulate.core.errors import InputError
from simulate.core.files import require_writable, write

NAME = "simulate-files.txt"
_HEADING = "# The files that simulate has written here, and may replace, each with a hash of its content."
_REPORTED = ("*", "figures/*", "tables/*")


def _line(name: str, content: bytes) -> str:
    """Git may change line endings on the way to another machine."""
    plain = content.replace(b"\r\n", b"\n")
    return f"{hashlib.sha256(plain).hexdigest()[:32]}  {name}"


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.folder / NAME)

    def _lines(self) -> set[str]:
        if not self.exists:
            return set()
        path = self.folder / NAME
        lines = []
        if path.is_file():
            lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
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

    def owns(self, name: str) -> bool:
        """Whether a file is there, just as simulate wrote it."""
        if name not in self._names() or (self.folder / name).is_symlink():
            return False
        try:
            line = _line(name, (self.folder / name).read_bytes())
        except OSError:
            return False
        return line in self._lines()  # read after the file, which another run may just have written

    def _is_taken(self, name: str) -> bool:
        return not self.owns(name) and os.path.lexists(self.folder / name)

    def _found(self, patterns: Iterable[str]) -> list[str]:
        paths = {path for pattern in patterns for path in self.folder.glob(pattern)}
        return sorted(path.relative_to(self.folder).as_posix() for path in paths)

    def strangers(self, patterns: Iterable[str]) -> list[str]:
        """The files of these names that are not simulate's."""
        return [name for name in self._found(patterns) if self._is_taken(name)]

    def require_free(self, patterns: Collection[str]) -> None:
        """Refuse the folder if any of these names is taken."""
        self._lines()
        for parent in {os.fspath(Path(pattern).parent) for pattern in patterns}:
            if os.path.lexists(self.folder / parent) and not (self.folder / parent).is_dir() and parent != ".":
                raise self._refusal(parent, "did not write")
        for name in self.strangers(patterns):
            self._refuse(name)

    def _refuse(self, name: str) -> None:
        raise self._refusal(name, "wrote but is now changed" if name in self._names() else "did not write")

    def _enter(self, lines: Collection[str]) -> None:
        if not self.exists:
            write(self.folder / NAME, "\n".join([_HEADING, *lines]))
        if new := set(lines) - self._lines():
            with (self.folder / NAME).open("a", encoding="utf-8") as file:
                file.write("".join(f"\n{line}" for line in sorted(new)))  # a line that a kill has cut stays alone

    def adopt(self, names: Iterable[str]) -> None:
        """Take files that are there as simulate's own."""
        self._enter([_line(name, (self.folder / name).read_bytes()) for name in names])

    def write(self, name: str, content: str | bytes) -> Path:
        if self._is_taken(name):
            self._refuse(name)
        if isinstance(content, str):
            content = content.encode()
        require_writable((self.folder / name).parent)
        self._enter([_line(name, content)])
        write(self.folder / name, content)
        return self.folder / name

    def remove(self, name: str) -> None:
        if self.owns(name):
            (self.folder / name).unlink(missing_ok=True)

    def clear(self, keep: Collection[str]) -> None:
        """Remove what the last report wrote."""
        for name in self._names().intersection(self._found(_REPORTED)).difference(keep):
            self.remove(name)
