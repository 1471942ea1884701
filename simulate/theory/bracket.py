"""What one instrument says of a curve's limit, and what several say together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Basis(StrEnum):
    """What a verdict rests on."""

    CURVE = "curve"
    PHI_RISK = "phi_risk"
    BRIER = "brier"
    LIMIT = "limit"


@dataclass(frozen=True)
class Bracket:
    """The limit lies from `low` to `high`. The lower end may be wrong one time in 200, and the upper one in 20.

    Attributes
    ----------
    why : the evidence, in words.
    is_zero : whether the instrument found no excess at all, so that `high` is only its resolution.
    suspected : the height of a floor that is seen, but not told from zero. That is never taken for zero.
    """

    low: float
    high: float
    basis: Basis
    why: str
    is_zero: bool = False
    suspected: float = 0.0


def joined(brackets: Sequence[Bracket]) -> Bracket:
    """The intersection, in the words of the instrument that decides. Where two disagree, it is the hull of theirs."""
    highest = max(brackets, key=lambda bracket: (bracket.low, bracket.basis is Basis.LIMIT))
    lowest = min(brackets, key=lambda bracket: bracket.high)
    if highest.low > lowest.high:
        why = f"{highest.why}, and yet {lowest.why}"
        return Bracket(lowest.low, highest.high, highest.basis, why, suspected=highest.low)
    if highest.low > 0:
        return Bracket(highest.low, lowest.high, highest.basis, highest.why)
    # A suspicion is answered by an upper end well below it.
    suspicious = max(brackets, key=lambda bracket: bracket.suspected)
    if 0 < suspicious.suspected < 2 * lowest.high:
        return replace(suspicious, high=lowest.high, is_zero=False)
    deciding = min(brackets, key=lambda bracket: (not bracket.is_zero, bracket.high))
    return replace(deciding, high=lowest.high, suspected=0.0)


def unbounded(basis: Basis, why: str, suspected: float = 0.0) -> Bracket:
    return Bracket(0.0, math.inf, basis, why, suspected=suspected)
