"""Users' text as LaTeX that needs no package."""

import re
import unicodedata

from pylatexenc.latexencode import UnicodeToLatexEncoder

PLAIN = "[ -~¡-ª¬-º¼-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĭİ-ňŌ-űŴ-žΑ-ΡΣ-ωϑϕϖϱϵ–—‘’“”†•…′⁰-ₜ€ℓ←-↕⇒⇔∀∂∃∆-∉∏∑−∓√∝∞∧-∫∼≈≠≡≤≥≪≫⊂⊃⊆⊇⋅]"
"""The characters that pdflatex can set by itself. pylatexenc would spell others with the macros of various packages."""
_MISREAD = {"[": "{[}", "*": "{*}", "|": r"\ensuremath{|}"}
"""The first two would be arguments of the \\\\ that ends the row before."""


def _code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


_ENCODER = UnicodeToLatexEncoder(
    replacement_latex_protection="braces-after-macro", unknown_char_policy=_code_point, unknown_char_warning=False
)


def as_latex(text: str) -> str:
    def spelt(character: str) -> str:
        if not re.fullmatch(PLAIN, character):
            return _code_point(character)
        return _MISREAD.get(character) or str(_ENCODER.unicode_to_latex(character))

    return "".join(map(spelt, re.sub(r"\s", " ", unicodedata.normalize("NFC", text))))
