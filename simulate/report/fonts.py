"""Fonts for labels in any script."""

from collections.abc import Iterator, Sequence
from functools import cache

from matplotlib import font_manager

FIRST = "DejaVu Sans"


@cache
def _characters(family: str) -> frozenset[str]:
    try:
        file = font_manager.findfont(font_manager.FontProperties(family=[family]))
        return frozenset(map(chr, font_manager.get_font(file).get_charmap()))
    except (OSError, RuntimeError):  # such as a font of coloured bitmaps
        return frozenset()


def lacking(words: str, families: Sequence[str]) -> set[str]:
    return {c for c in set(words) if not c.isspace() and not any(c in _characters(family) for family in families)}


def covering(words: str) -> list[str]:
    """Our own font, then any installed ones that have characters which it lacks."""
    families = [FIRST]
    installed = {font.name for font in font_manager.fontManager.ttflist if "last resort" not in font.name.lower()}
    for family in sorted(installed, key=lambda name: ("Sans" not in name, name)):
        if not (needed := lacking(words, families)):
            break
        if needed & _characters(family):
            families.append(family)
    return families


def drawable(words: str, families: Sequence[str]) -> str:
    """With its code point in place of each character that would be drawn as a box."""
    return words.translate({ord(c): f"<{ord(c):04X}>" for c in lacking(words, families)})


def notices(words: str) -> Iterator[str]:
    if missing := "".join(sorted(lacking(words, covering(words)))):
        yield (
            f"No installed font has the characters {missing[:20]}, so the figures show their code points. Install a "
            "font that has them, such as Noto Sans CJK, and clear matplotlib's cache; or rename them with "
            "figures.labels."
        )
