import re
import shutil
import subprocess
from pathlib import Path

import pytest

from simulate.core.numerals import size, with_error
from simulate.report.tex import PLAIN, as_latex


@pytest.mark.parametrize(
    ("mean", "error", "text"),
    [
        (0.08291, 0.00131, "0.0829 ± 0.0013"),
        (3.97e-7, 4.3e-8, "(3.97 ± 0.43)×10⁻⁷"),
        (0.25, 0.0, "0.25"),
        (0.25, float("nan"), "0.25"),
        (float("inf"), 1.0, "inf"),
    ],
)
def test_a_value_keeps_its_error_at_any_scale(mean, error, text):
    assert with_error(mean, error) == text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_character_that_is_spelt_compiles_without_packages(home):
    characters = [chr(code) for code in range(0x2300) if re.fullmatch(PLAIN, chr(code))]
    body = "\n\n".join(as_latex(f"a{character}b") for character in characters)
    Path("all.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "all"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", input="")
    assert done.returncode == 0, done.stdout[-600:]


def test_a_size_is_short_where_that_loses_no_digit():
    sizes = {100_000: "100000", 10**9: "1e9", 2_500_000: "2.5e6", 2**20: "1048576", 4096 * 10**7: "4.096e10"}
    assert {n: size(n) for n in sizes} == sizes
