"""Names for the array types."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from simulate.core.errors import require

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def floats(values: object) -> Floats:
    """`values` as a float64 array, without a copy where it is one already."""
    return np.asarray(values, dtype=np.float64)


def as_plain(value: Any) -> Any:
    """A numpy number or array as Python's own, and anything else as it is."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def dense(values: object) -> Floats:
    """`values` in the one layout that kernels are compiled for: float64, C order, writable."""
    array = floats(values)
    if array.flags.c_contiguous and array.flags.writeable:
        return array
    return array.copy()


def weighted(weight: Floats, value: Floats) -> Floats:
    """weight · value, where a zero weight cancels an infinite value."""
    with np.errstate(invalid="ignore", over="ignore"):
        product = floats(weight * value)
    return np.where(weight == 0, 0.0, product) if np.isnan(product).any() else product


def in_chunks(function: Callable[[Floats], Floats], X: Floats, width: int = 1) -> Floats:
    """A function of each row, taken on a few megabytes of rows at a time so that its own copies stay small.

    `width` is how many numbers it works with for each row, if that is more than a row has.
    """
    rows = max(2**20 // max(X.shape[1], width), 1)
    if len(X) <= rows:
        return floats(function(X))
    return np.concatenate([floats(function(X[first : first + rows])) for first in range(0, len(X), rows)])


def on_copies(function: Callable[[Floats], Floats], X: Floats) -> Floats:
    """The same for a function that may be a user's, and may overwrite its argument."""
    if getattr(type(function), "only_reads", False):
        return in_chunks(function, X)
    return in_chunks(lambda rows: function(rows.copy()), X)


def as_matrix(name: str, rows: Any) -> tuple[tuple[float, ...], ...]:
    """A user's matrix in the one form that keys hold."""
    try:
        matrix = floats(rows)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    require(
        matrix.ndim == 2 and matrix.size and np.isfinite(matrix).all(), name, "rows of numbers, of one length", rows
    )
    return tuple(map(tuple, matrix.tolist()))


def places_among(rows: Floats, among: Floats) -> Ints:
    """The place of each row among some distinct ones, or −1 if it is not there."""
    place = {row.tobytes(): k for k, row in enumerate(among + 0.0)}  # adding 0 makes −0 into 0
    return np.array([place.get(row.tobytes(), -1) for row in rows + 0.0])
