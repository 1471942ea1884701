"""Numbers as they are written for a reader."""

import math
from typing import Any

import pandas as pd
from uncertainties import ufloat


def number(value: Any) -> str:
    """A cell of a table for reading."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value + 0.0:.4g}"
    return str(value)


def with_error(mean: float, error: float, digits: int = 2) -> str:
    """A mean to as many places as give its error `digits` significant digits."""
    if not (math.isfinite(mean) and 1e-9 * abs(mean) < error < math.inf):  # exact but for rounding
        return number(float(mean))
    return f"{ufloat(mean, error):.{digits}uP}".replace("±", " ± ")


def rounded_to_error(mean: float, error: float, digits: int) -> tuple[str, str]:
    """The same two numbers apart, and without an exponent."""
    value, _, spread = f"{ufloat(mean, error):.{digits}uf}".partition("+/-")
    return value, spread


def size(n: int) -> str:
    """A sample size, with a large round one as 1e9."""
    short = f"{n:.1e}".replace(".0e", "e").replace("e+0", "e").replace("e+", "e")
    return short if n >= 10**6 and float(short) == n else str(n)


def duration(seconds: float) -> str:
    if seconds < 600:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 36000 else f"{seconds / 3600:.0f} h"
