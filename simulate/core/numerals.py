"""Numbers as they are written for a reader."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

from uncertainties import ufloat


def number(value: Any) -> str:
    """A cell of a table for reading."""
    import pandas as pd  # which a worker does without

    if pd.isna(value):
        return ""
    if isinstance(value, float):
        if 1000 <= abs(value) < 1e7:
            return f"{value:.0f}"
        return f"{value + 0.0:.4g}"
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
    short = f"{Decimal(int(n)).normalize():e}".replace("e+", "e")
    return short if n >= 10**6 and len(short) < len(str(n)) else str(n)


def duration(seconds: float) -> str:
    if seconds < 600:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 36000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h"


def _outward(value: float, digits: int, rounding: str) -> str:
    """Rounded in one direction, so that a bound stays a bound."""
    rounded = float(Context(int(digits), rounding).create_decimal(f"{value:.12g}"))
    return f"{rounded:.{digits}g}".replace("e-0", "e-").replace("e+0", "e")


def interval_ends(low: float, high: float) -> tuple[str, str]:
    """To two significant digits, or to three or four where the ends are close."""
    digits = 2 + sum(high - low < share * high for share in (0.1, 0.01))
    return _outward(low, digits, ROUND_FLOOR), _outward(high, digits, ROUND_CEILING)


def interval_in_words(low: float, high: float, both_ends: str = "between {} and {}") -> str:
    """What can follow "the limit is". A lower end of NaN is none."""
    if math.isnan(low):
        low = 0.0
    lower, upper = interval_ends(low, high)
    if lower == upper:
        return upper
    return both_ends.format(lower, upper) if low else f"at most {upper}"
