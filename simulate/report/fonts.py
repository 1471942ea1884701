"""Fonts for labels in any script."""

from collections.abc import Sequence
from functools import cache

from matplotlib import font_manager

FIRST = "DejaVu Sans"


@cache
def _characters(family: str) -> frozenset[str]:
    try:
        return frozenset(
            map(
                chr,
                font_manager.get_font(
                    font_manager.findfont(font_manager.FontProperties(family=[family]))
                ).get_charmap(),
            )
        )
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
