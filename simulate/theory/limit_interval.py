"""What one limit method says of a curve's limit, and what several say together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

SUSPECTED_ROOM = 1.5
"""While a positive limit is suspected, the upper end is at least this many times its height, which is only roughly
known.
"""


class Basis(StrEnum):
    """What a verdict rests on."""

    CURVE = "curve"
    PHI_RISK = "phi_risk"
    BRIER = "brier"
    LIMIT = "limit"


@dataclass(frozen=True)
class LimitInterval:
    """The limit lies from `low` to `high`. The lower end may be wrong one time in 200, and the upper one in 20.

    Attributes
    ----------
    why : the evidence, in words.
    is_zero : whether the limit method found no excess at all, so that `high` is only its resolution.
    suspected : the height of a floor that is seen, but not told from zero. That is never taken for zero.
    """

    low: float
    high: float
    basis: Basis
    why: str
    is_zero: bool = False
    suspected: float = 0.0


def joined(intervals: Sequence[LimitInterval]) -> LimitInterval:
    """The intersection, in the words of the limit method that decides. Where two disagree, it is the hull of theirs."""
    highest = max(intervals, key=lambda interval: (interval.low, interval.basis is Basis.LIMIT))
    lowest = min(intervals, key=lambda interval: interval.high)
    if highest.low > lowest.high:
        why = f"{highest.why}, and yet {lowest.why}"
        return LimitInterval(lowest.low, highest.high, highest.basis, why, suspected=highest.low)
    if highest.low > 0:
        positive = [interval for interval in intervals if interval.low > 0]
        sharpest = min(positive, key=lambda interval: (interval.basis is not Basis.LIMIT, interval.high - interval.low))
        return LimitInterval(highest.low, lowest.high, sharpest.basis, sharpest.why)
    # A suspicion is answered by an upper end well below it.
    suspicious = max(intervals, key=lambda interval: interval.suspected)
    if 0 < suspicious.suspected < 2 * lowest.high:
        room = min(suspicious.high, SUSPECTED_ROOM * suspicious.suspected)
        return replace(suspicious, high=max(lowest.high, room), is_zero=False)
    deciding = min(intervals, key=lambda interval: (not interval.is_zero, interval.high))
    return replace(deciding, high=lowest.high, suspected=0.0)


def unbounded(basis: Basis, why: str, suspected: float = 0.0) -> LimitInterval:
    return LimitInterval(0.0, math.inf, basis, why, suspected=suspected)
