"""Paths as they may be published. The project is the working folder, and nothing above it is named."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

ELSEWHERE = "…"
"""Stands for folders outside the project."""

_START = r"(?<![\w/.~…)\]}*-])"
_END = r"(?![\w.-])"
_NAME = r"[^\s/'\",:;()\[\]<>]+"
_BOUNDARY = re.compile(r"(?<!/)(?:[^\w.-]|\.(?!\w)|$)")
_LIBRARY = re.compile(rf"(?<=\")/[^\"\n]*-packages/|{_START}/(?:{_NAME}/)*(?:site|dist)-packages/")
_QUOTED_FOLDERS = re.compile(rf"(?<=['\"]){ELSEWHERE}?/[^'\"\n]*/(?=[^'\"\n/]*['\"])")
_FOLDERS = re.compile(rf"(?:{_START}|{ELSEWHERE})/(?:{_NAME}/)+")
_WINDOWS_NAME = r"[^\\/\n'\"<>|:*?]"
_WINDOWS_ROOT = r"(?<![\w\\])(?:(?:\\\\\?\\)?[A-Za-z]:(?:\\+|/(?!/))|\\{2,4}(?=[\w.$-]+\\)|\\{1,2}(?=Users\\))"
_WINDOWS_FOLDERS = rf"(?:{_WINDOWS_NAME}{{1,255}}+(?<! )[\\/]+)*+"
_WINDOWS_PATH = re.compile(
    rf"(?<=['\"]){_WINDOWS_ROOT}[^'\"\n]*(?=['\"])"
    rf"|{_WINDOWS_ROOT}{_WINDOWS_FOLDERS}(?:(?![\s,;)\]]){_WINDOWS_NAME})*"
)
_URL = re.compile(r"(?<![\w+.-])([A-Za-z][\w+.-]*):(?://|(?<=file:)/)([^\s'\"<>]*)")
_PERSONAL = re.compile(r"/(?:home|users?|u)/|/~", re.IGNORECASE)


def published(text: str, labels: Iterable[str] = ()) -> str:
    """With each absolute path cut: to its place in the project or in a library, or else to its last name.

    Wherever the text holds one of the `labels`, that stays as it is.
    """
    if kept := sorted((label for label in labels if _has_separator(label)), key=len, reverse=True):
        pieces = re.split(f"({'|'.join(map(re.escape, kept))})", text)
        return "".join(piece if k % 2 else published(piece) for k, piece in enumerate(pieces))
    if not _has_separator(text):
        return text
    return _without_posix_paths(_WINDOWS_PATH.sub(_cut_windows_path, _URL.sub(_cut_url, text)))


def _has_separator(text: str) -> bool:
    return "/" in text or "\\" in text


def _last_name(path: str) -> str:
    """A name without a suffix may be that of somebody's home, so it goes too."""
    folder, _, name = path.rpartition("/")
    is_file = re.search(r"\w\.\w", name) and not _PERSONAL.fullmatch(f"/{folder.rpartition('/')[2]}/")
    return f"{ELSEWHERE}/{name}" if is_file else ELSEWHERE


def _cut_windows_path(found: re.Match[str]) -> str:
    path = re.sub(r"[\\/]+", "/", found[0])
    project = Path.cwd().as_posix() + "/"
    if "-packages/" in path:
        return path.rpartition("-packages/")[2]
    if path.casefold().startswith(project.casefold()):
        return path[len(project) :]
    return _last_name(path)


def _cut_url(found: re.Match[str]) -> str:
    """A page of the web, such as a library's manual, keeps its address unless that is somebody's own folder."""
    scheme, rest = found[1], re.split(r"[?;]", found[2])[0]
    host, _, path = rest.partition("/")
    path = unquote(path).replace("\\", "/")
    if scheme.lower() in ("http", "https") and not _PERSONAL.search(f"/{path}"):
        return f"{scheme}://{rest.removeprefix(host.rpartition('@')[0]).lstrip('@')}"
    return f"{scheme}:{_last_name(f'/{path}')}"


def _without_posix_paths(text: str) -> str:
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
    return f"{ELSEWHERE}{hashlib.sha256(os.fsencode(whole.parent)).hexdigest()[:6]}/{whole.name}"
