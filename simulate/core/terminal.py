"""What differs between terminals: the characters that they can show, and how their shells quote a command."""

import re
import shlex
import subprocess
import sys
import unicodedata
from collections.abc import Iterable
from typing import Any, TextIO

_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SYMBOLS = {"−": "-", "≤": "<=", "≥": ">=", "≈": "~", "→": "->", "∞": "inf", "±": "+/-", "×": "x", "·": "*"}
_SYMBOLS |= {"─": "-", "…": "...", "–": "-", "√": "sqrt ", "½": "1/2", "⌈": "ceil(", "⌉": ")", "ℓ": "l"}


def printable(text: str, stream: Any = None) -> str:
    """As a stream, by default the standard output, can encode it. A pipe on Windows is cp1252, which has no ⁻ or φ."""
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"

    def fits(piece: str) -> bool:
        return piece.encode(encoding, "ignore").decode(encoding) == piece

    if fits(text):
        return text
    text = re.sub(r" ?× ?10([⁻⁺]?[⁰¹²³⁴-⁹]+)", lambda found: f"e{found[1].translate(_RAISED)}", text)
    text = re.sub(r"[⁻⁺]?[⁰¹²³⁴-⁹]+", lambda found: f"^{found[0].translate(_RAISED)}", text)
    return "".join(character if fits(character) else _spelt(character) for character in text)


def _spelt(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.rpartition(" ")[2].lower().replace("lamda", "lambda")
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return _SYMBOLS.get(character) or plain or character.encode("ascii", "backslashreplace").decode()


class _Printable:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(printable(text, self._stream))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def taking_any_text(stream: TextIO) -> Any:
    return stream if printable("φ⁻", stream) == "φ⁻" else _Printable(stream)


def command_line(words: Iterable[str]) -> str:
    """A command that can be pasted into this machine's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    # Only double quotes work in cmd. Given a space, list2cmdline adds them, and escapes what is inside.
    return " ".join(
        word if re.fullmatch(r"[\w=:./\\+-]+", word) else f'"{subprocess.list2cmdline([f" {word}"])[2:]}'
        for word in words
    )
