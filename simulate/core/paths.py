"""Paths as they may be published. The project is the working folder, and nothing above it is named."""

import hashlib
import os
import re
from pathlib import Path

ELSEWHERE = "…"
"""Stands for folders outside the project."""

_START = r"(?<![\w/.~…)\]}*-])"
_END = r"(?![\w.-])"
_NAME = r"[^\s/'\",:;()\[\]<>]+"
_BOUNDARY = re.compile(r"(?<!/)(?:[^\w.-]|\.(?!\w)|$)")
_LIBRARY = re.compile(rf"(?<=\")/[^\"\n]*-packages/|{_START}/(?:{_NAME}/)*(?:site|dist)-packages/")
_QUOTED_FOLDERS = re.compile(rf"(?<=['\"]){ELSEWHERE}?/[^'\"\n]*/(?=[^'\"\n/]*['\"])")
_FOLDERS = re.compile(rf"(?:{_START}|{ELSEWHERE})/(?:{_NAME}/)+")


def published(text: str) -> str:
    """With each absolute path cut: to its place in the project or in a library, or else to its last name."""
    if "/" not in text:
        return text
    project = Path.cwd()
    text = _LIBRARY.sub("", text)
    if project.parents:
        text = re.sub(f"{_START}{re.escape(str(project))}/", "", text)
        text = re.sub(f"{_START}{re.escape(str(project))}{_END}", ".", text)
    # A name may hold a space, or be the last of its path, so folders that exist are found by asking the disk.
    for start in reversed([found.start() for found in re.finditer(rf"{_START}/(?=[^/\s])", text)]):
        if end := _end_of_folder(text, start):
            text = text[:start] + ELSEWHERE + text[end:]
    return _FOLDERS.sub(f"{ELSEWHERE}/", _QUOTED_FOLDERS.sub(f"{ELSEWHERE}/", text))


def _end_of_folder(text: str, start: int) -> int | None:
    """Where the longest folder ends that the text names from `start`."""
    end = None
    for boundary in _BOUNDARY.finditer(text, start + 2, start + 1000):
        if os.path.isdir(text[start : boundary.start()]):  # noqa: PTH112  # which no text can make raise
            end = boundary.start()
        elif boundary[0] in ("/", "\n"):
            break
    return end


def public_name(path: str | Path) -> str:
    """A name that tells a file from all others. Outside the project, a hash stands for its folder."""
    whole = Path(path).absolute()
    for candidate in (whole, whole.resolve()):
        if candidate.is_relative_to(Path.cwd()):
            return candidate.relative_to(Path.cwd()).as_posix()
    return f"{ELSEWHERE}{hashlib.sha256(bytes(whole.parent)).hexdigest()[:6]}/{whole.name}"
