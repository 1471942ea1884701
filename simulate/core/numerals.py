"""Numbers as they are written for a reader."""

import math
from typing import Any

import pandas as pd


def number(value: Any) -> str:
    """A cell of a table for reading."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value + 0.0:.4g}"
    return str(value)


def with_error(mean: float, error: float, digits: int = 2) -> str:
    """A mean to as many places as give its error `digits` significant digits."""
    if not (1e-6 * abs(mean) < error < math.inf and 1e-6 < abs(mean) < 1e6):
        return number(float(mean))
    places = min(max(digits - 1 - math.floor(math.log10(error)), 0), 8)
    return f"{mean:.{places}f} ± {error:.{places}f}"


def size(n: int) -> str:
    """A sample size, with a large round one as 1e9."""
    short = f"{n:.1e}".replace(".0e", "e").replace("e+0", "e").replace("e+", "e")
    return short if n >= 10**6 and float(short) == n else str(n)


def duration(seconds: float) -> str:
    if seconds < 600:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 36000 else f"{seconds / 3600:.0f} h"
