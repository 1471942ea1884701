"""Binomial draws from keyed streams, and the halving of an interval's counts.

A *cell* is four numbers: an interval (low, high], and how many positive and negative points lie in it. Where
low = high it is an atom, and all its points are at that value. A cell's halves depend only on the sample's key and
on the interval, so the sample is the same in whatever order, and however far, it is explored.

Kernels in other files reach `split` through a C pointer. numba's cache would miss an edit to a direct callee, and
a pointer can as well lead to Python, for a distribution whose masses have no compiled form.
"""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np

from simulate.core.arrays import Floats
from simulate.core.compiled import callback, kernel
from simulate.distributions.products import Shape

LOW, HIGH, POSITIVE, NEGATIVE = range(4)
TERM = 8
"""A distribution is its number of terms, then for each: its weights in the two classes, its Shape and five parameters.
"""

Splitter: TypeAlias = Callable[..., int]
"""(key, distribution, cell, halves), the last three as addresses. It narrows the cell until it has two halves that both
hold points, and gives SPLIT; or to an atom, and gives ATOM.
"""
ATOM, SPLIT, FAILED = 0, 1, -1
SPLITTER = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_size_t)

_NORMAL, _ALTERNATING = float(Shape.NORMAL), float(Shape.ALTERNATING)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOG_FACTORIALS = np.array([math.lgamma(k + 1) for k in range(1024)])
_STIRLING = np.array([math.lgamma(k + 1) - (k + 0.5) * math.log(k + 1) + k + 1 for k in range(32)])


@kernel
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function, a bijection in which every bit affects every other."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _uniform(state: np.uint64) -> float:
    return (float(np.int64(_mix(state) >> np.uint64(12))) + 0.5) * 2.0**-52


@kernel
def _stirling(k: float) -> float:
    """ln k! − (k+½) ln(k+1) + (k+1)."""
    if k < len(_STIRLING):
        return float(_STIRLING[int(k)])
    inverse = 1 / (k + 1)
    return 0.9189385332046727 + (1 / 12 - (1 / 360 - inverse**2 / 1260) * inverse**2) * inverse


@kernel
def _log_ratio(n: float, p: float, k: float, mode: float) -> float:
    """ln P(k)/P(mode) of a binomial."""
    gap = k - mode
    if n < len(_LOG_FACTORIALS):
        at_mode = _LOG_FACTORIALS[int(mode)] + _LOG_FACTORIALS[int(n - mode)]
        return float(at_mode - _LOG_FACTORIALS[int(k)] - _LOG_FACTORIALS[int(n - k)] + gap * math.log(p / (1 - p)))
    # For a large n those terms cancel, so these are no larger than k − mode.
    ratio = gap * math.log(p * (n - mode + 1) / ((1 - p) * (mode + 1)))
    ratio -= (k + 0.5) * math.log1p(gap / (mode + 1)) + (n - k + 0.5) * math.log1p(-gap / (n - mode + 1))
    return ratio + (_stirling(mode) + _stirling(n - mode) - _stirling(k) - _stirling(n - k))


@kernel
def _by_rejection(state: np.uint64, n: float, p: float) -> float:
    """Hörmann's transformed rejection (BTRS), for p ≤ ½ and np ≥ 10."""
    spread = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    mode = np.floor((n + 1) * p)
    while True:
        state += _GOLDEN
        u = _uniform(state) - 0.5
        state += _GOLDEN
        v = _uniform(state)
        inset = 0.5 - abs(u)
        k = mode + np.floor((2 * a / inset + b) * u + (n * p - mode) + 0.5)
        if inset >= 0.07 and v <= 0.92 - 4.2 / b:
            return float(k)
        if not 0 <= k <= n:
            continue
        if math.log(v * (2.83 + 5.1 / b) * spread / (a / inset**2 + b)) <= _log_ratio(n, p, k, mode):
            return float(k)


@kernel
def _by_inversion(state: np.uint64, n: float, p: float) -> float:
    odds = p / (1 - p)
    while True:
        state += _GOLDEN
        left = _uniform(state)
        mass = math.exp(n * math.log1p(-p))
        k = 0.0
        while left > mass > 0:
            left -= mass
            k += 1
            mass *= odds * (n - k + 1) / k
        if mass > 0:  # otherwise rounding left the total short of the uniform
            return k


@kernel
def binomial(key: np.uint64, n: float, first: float, second: float) -> float:
    """How many of n trials fall in the first of two parts with the given masses. Exact for n up to 2⁵³."""
    if n == 0:
        return 0.0
    # Where both masses have underflowed or cancelled, the interval is so short that its halves are alike.
    p = min(first, second) / (first + second) if first + second > 0 else 0.5
    if n <= 12:
        rarer = 0.0
        for _ in range(int(n)):
            key += _GOLDEN
            rarer += _uniform(key) < p
    else:
        rarer = _by_inversion(key, n, p) if n * p < 10 else _by_rejection(key, n, p)
    return rarer if first <= second else n - rarer


@kernel
def binomials(key: np.uint64, n: Floats, first: Floats, second: Floats) -> Floats:
    """Independent binomials, one for each entry."""
    drawn = np.empty(len(n))
    for k in range(len(n)):
        drawn[k] = binomial(_mix(key + _mix(np.uint64(k))), n[k], first[k], second[k])
    return drawn


@kernel
def _normal_mass(low: float, high: float, mean: float, deviation: float) -> float:
    width = (high - low) / deviation
    centre = (low - mean) / deviation + width / 2
    if width * (1 + abs(centre)) < 0.02:  # a difference of tails would cancel
        square = centre**2
        series = 1 + (square - 1) * width**2 / 24 + (square**2 - 6 * square + 3) * width**4 / 1920
        return width * series * math.exp(-square / 2) / math.sqrt(2 * math.pi)
    start = (low - mean) / (deviation * math.sqrt(2))
    end = (high - mean) / (deviation * math.sqrt(2))
    return (math.erfc(start) - math.erfc(end) if start > 0 else math.erfc(-end) - math.erfc(-start)) / 2


@kernel
def _alternating_mass(low: float, high: float, pieces: float, even: float, odd: float, slope: float) -> float:
    start = low * pieces
    end = high * pieces
    first = int(start)
    last = math.ceil(end) - 1

    def density(piece: int, position: float) -> float:
        tilt = slope * (position - piece - 0.5)
        return odd - tilt if piece & 1 else even + tilt

    if last <= first:
        return (high - low) * density(first, (start + end) / 2)
    odd_pieces = last // 2 - (first + 1) // 2
    whole = odd_pieces * odd + (last - first - 1 - odd_pieces) * even
    head = (first + 1 - start) * density(first, (start + first + 1) / 2)
    return (head + whole + (end - last) * density(last, (last + end) / 2)) / pieces


@kernel
def _tilted_mass(low: float, high: float, power: float, sign: float) -> float:
    start = 2 * low - 1
    end = 2 * high - 1
    nearest = min(abs(start), abs(end))
    if start * end > 0 and high - low < nearest:  # a difference of powers would cancel
        rise = nearest ** (power + 1) * math.expm1((power + 1) * math.log1p(2 * (high - low) / nearest))
        rise = math.copysign(rise, start)
    else:
        rise = abs(end) ** (power + 1) - abs(start) ** (power + 1)
    return float((high - low) / 2 + sign * rise / (4 * (power + 1)))


@kernel
def class_masses(distribution: Any, low: float, high: float) -> tuple[float, float]:
    """P(low < X ≤ high, Y = +1) and the same for Y = −1."""
    positive = negative = 0.0
    start = max(low, 0.0)
    end = min(high, 1.0)
    for term in range(int(distribution[0])):
        at = 1 + TERM * term
        if distribution[at + 2] == _NORMAL:
            mass = _normal_mass(low, high, distribution[at + 3], distribution[at + 4])
        elif end <= start:
            mass = 0.0
        elif distribution[at + 2] == _ALTERNATING:
            mass = _alternating_mass(
                start, end, distribution[at + 3], distribution[at + 4], distribution[at + 5], distribution[at + 6]
            )
        else:
            mass = _tilted_mass(start, end, distribution[at + 3], distribution[at + 4])
        positive += distribution[at] * max(mass, 0.0)
        negative += distribution[at + 1] * max(mass, 0.0)
    return positive, negative


@kernel
def middle_of(cell: Any) -> float:
    """Where a cell is halved; an unbounded one gives up a doubling at a time. NaN if it has become an atom."""
    low = cell[LOW]
    high = cell[HIGH]
    if low == -math.inf:
        middle = 0.0 if high == math.inf else min(2 * high, -1.0)
    else:
        middle = max(2 * low, 1.0) if high == math.inf else low / 2 + high / 2
    if low < middle < high:
        return float(middle)
    cell[LOW] = high
    return math.nan


@kernel
def deal(
    key: np.uint64, cell: Any, halves: Any, middle: float, left: tuple[float, float], right: tuple[float, float]
) -> bool:
    """Deal a cell's points to its halves, given their class masses. If one half gets all, the cell becomes it."""
    place = _mix(key ^ np.float64(cell[LOW]).view(np.uint64))
    place = _mix(place + _GOLDEN * np.float64(cell[HIGH]).view(np.uint64))
    positive = binomial(place, cell[POSITIVE], left[0], right[0])
    negative = binomial(_mix(place), cell[NEGATIVE], left[1], right[1])
    if positive + negative == 0:
        cell[LOW] = middle
        return False
    if positive + negative == cell[POSITIVE] + cell[NEGATIVE]:
        cell[HIGH] = middle
        return False
    halves[LOW] = cell[LOW]
    halves[HIGH] = halves[4 + LOW] = middle
    halves[4 + HIGH] = cell[HIGH]
    halves[POSITIVE] = positive
    halves[NEGATIVE] = negative
    halves[4 + POSITIVE] = cell[POSITIVE] - positive
    halves[4 + NEGATIVE] = cell[NEGATIVE] - negative
    return True


def _split(key: np.uint64, distribution: Any, cell: Any, halves: Any) -> int:
    middle = middle_of(cell)
    while not math.isnan(middle):
        left = class_masses(distribution, cell[LOW], middle)
        if deal(key, cell, halves, middle, left, class_masses(distribution, middle, cell[HIGH])):
            return SPLIT
        middle = middle_of(cell)
    return ATOM


@functools.cache
def _compiled_split() -> Any:
    numbers = numba.types.CPointer(numba.float64)
    return callback(_split, numba.int64(numba.uint64, numbers, numbers, numbers))


def compiled_splitter() -> Splitter:
    """The splitter for a distribution of compiled terms."""
    return SPLITTER(_compiled_split().address)


def python_splitter(box_masses: Callable[[list[Floats]], Any], failures: list[BaseException]) -> Splitter:
    """The splitter for any box masses. An exception cannot pass through C, so it is added to `failures`."""

    def split(key: int, distribution: int, cell_address: int, halves_address: int) -> int:
        cell = np.asarray((ctypes.c_double * 4).from_address(cell_address))
        halves = np.asarray((ctypes.c_double * 8).from_address(halves_address))
        try:
            while not math.isnan(middle := middle_of(cell)):
                masses = np.array(box_masses([np.array([cell[LOW], middle, cell[HIGH]])]), np.float64)
                if masses.shape != (2, 2) or not (masses > -1e-12).all():
                    raise ValueError(f"box_masses must give two masses for each label, none negative, not {masses}")
                left, right = np.maximum(masses, 0.0).T.tolist()
                if deal(np.uint64(key), cell, halves, middle, tuple(left), tuple(right)):
                    return SPLIT
        except BaseException as error:
            failures.append(error)
            return FAILED
        return ATOM

    return SPLITTER(split)
