"""A sample on the line that is drawn only as finely as it is asked about."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from simulate.core.arrays import Floats, dense
from simulate.core.compiled import kernel
from simulate.distributions import Distribution
from simulate.samples.draws import (
    FAILED,
    HIGH,
    LOW,
    NEGATIVE,
    POSITIVE,
    SPLIT,
    TERM,
    Splitter,
    binomial,
    compiled_splitter,
    python_splitter,
)
from simulate.samples.tally import Tally, random_key

Result = TypeVar("Result")
DEPTH = 2200
"""No double is more halvings than this from the whole line."""
WHOLE_LINE = [np.array([-np.inf, np.inf])]


def compiled_distribution(P: Distribution) -> Floats | None:
    """P's class distributions as the kernels read them, if every term has a compiled form."""
    if not P.has_product_masses or P.products is None:
        return None
    table = np.zeros((len(P.products), TERM))
    for row, product in zip(table, P.products, strict=True):
        if (formula := getattr(product.factors[0], "formula", None)) is None:
            return None
        row[: 2 + len(formula)] = product.positive, product.negative, *formula
    return np.append(float(len(table)), table)


class LineCells:
    """n independent draws from a one-dimensional P with box masses. `root` is the cell of the whole line."""

    def __init__(self, P: Distribution, n: int, rng: np.random.Generator) -> None:
        masses = P.box_masses(WHOLE_LINE)
        assert masses is not None
        positive = binomial(random_key(rng), float(n), float(masses[0][0]), float(masses[1][0]))
        distribution = compiled_distribution(P)
        self.n = n
        self.root = np.array([-np.inf, np.inf, positive, n - positive])
        self._failures: list[BaseException] = []
        if distribution is None:
            self._splitter = python_splitter(P.box_masses, self._failures)
        else:
            self._splitter = compiled_splitter()
        self._key = random_key(rng)
        self._distribution = np.zeros(1) if distribution is None else distribution

    def explore(self, search: Callable[..., Result], *arguments: Any) -> Result:
        """Call a kernel whose first arguments are (split, key, distribution). It must raise if `split` gives FAILED."""
        try:
            return search(self._splitter, self._key, self._distribution, *arguments)
        finally:
            if self._failures:
                raise self._failures.pop() from None

    def ends(self, cells: Floats, *, highest: bool) -> Floats:
        """The highest or the lowest point of each cell."""
        return self.explore(_ends, dense(cells), highest)

    def tally(self, cuts: Floats) -> Tally:
        """The sample as seen by a score that is constant between sorted cuts: a row for each piece and label."""
        counts = self.explore(_between, self.root, dense(cuts))
        return Tally.of(np.r_[cuts, np.inf][:, None], counts[:, 0], counts[:, 1])

    def points(self) -> tuple[Floats, Floats]:
        """X and y, in order of X. This takes time and memory in proportion to n."""
        atoms = self.explore(_atoms, self.root)
        return Tally.of(atoms[:, [HIGH]], atoms[:, POSITIVE], atoms[:, NEGATIVE]).expanded()


@kernel
def _halved(split: Splitter, key: np.uint64, distribution: Floats, cell: Floats, halves: Floats) -> bool:
    outcome = split(key, distribution.ctypes.data, cell.ctypes.data, halves.ctypes.data)
    if outcome == FAILED:
        raise ArithmeticError
    return outcome == SPLIT


@kernel
def _ends(split: Splitter, key: np.uint64, distribution: Floats, cells: Floats, highest: bool) -> Floats:
    ends = np.empty(len(cells))
    cell = np.empty(4)
    halves = np.empty((2, 4))
    for k in range(len(cells)):
        for field in range(4):
            cell[field] = cells[k, field]
        while _halved(split, key, distribution, cell, halves):
            for field in range(4):
                cell[field] = halves[int(highest), field]
        ends[k] = cell[HIGH]
    return ends


@kernel
def _descend(split: Splitter, key: np.uint64, distribution: Floats, waiting: Floats, top: int, halves: Floats) -> bool:
    """Replace the cell at the top of a stack by its halves, the left one uppermost, unless it is an atom."""
    if not _halved(split, key, distribution, waiting[top], halves):
        return False
    for field in range(4):
        waiting[top, field] = halves[1, field]
        waiting[top + 1, field] = halves[0, field]
    return True


@kernel
def _between(split: Splitter, key: np.uint64, distribution: Floats, root: Floats, cuts: Floats) -> Floats:
    """The positive and the negative count in (cuts[k−1], cuts[k]], for each k."""
    counts = np.zeros((len(cuts) + 1, 2))
    waiting = np.empty((DEPTH, 4))
    halves = np.empty((2, 4))
    for field in range(4):
        waiting[0, field] = root[field]
    top = piece = 0
    while top >= 0:
        low = waiting[top, LOW]
        high = waiting[top, HIGH]
        while piece < len(cuts) and cuts[piece] <= low and cuts[piece] < high:
            piece += 1
        if high > (cuts[piece] if piece < len(cuts) else math.inf):
            top += _descend(split, key, distribution, waiting, top, halves)
        else:
            counts[piece, 0] += waiting[top, POSITIVE]
            counts[piece, 1] += waiting[top, NEGATIVE]
            top -= 1
    return counts


@kernel
def _atoms(split: Splitter, key: np.uint64, distribution: Floats, root: Floats) -> Floats:
    atoms = np.empty((int(root[POSITIVE] + root[NEGATIVE]), 4))
    waiting = np.empty((DEPTH, 4))
    halves = np.empty((2, 4))
    for field in range(4):
        waiting[0, field] = root[field]
    top = found = 0
    while top >= 0:
        if _descend(split, key, distribution, waiting, top, halves):
            top += 1
            continue
        for field in range(4):
            atoms[found, field] = waiting[top, field]
        found += 1
        top -= 1
    return atoms[:found]
