"""Samples in which equal points are listed once."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats
from simulate.distributions import Distribution
from simulate.samples.draws import binomials


@dataclass(frozen=True, eq=False)
class Tally:
    """Row i stands for counts[i] points at X[i] with the label y[i]. Without `counts`, each row is one point."""

    X: Floats
    y: Floats
    counts: Floats | None = None

    @classmethod
    def of(cls, X: Floats, positive: Floats, negative: Floats) -> "Tally":
        """From each point's count of each label."""
        counts = np.column_stack([negative, positive])
        row, label = np.nonzero(counts)
        return cls(X[row], 2.0 * label - 1, counts[row, label])

    def mean(self, values: Floats) -> float:
        """The mean over the sample of a value for each row."""
        return float(np.average(values, weights=self.counts))

    def expanded(self) -> tuple[Floats, Floats]:
        """X and y, with a row for every point."""
        repeats = 1 if self.counts is None else self.counts.astype(np.int64)
        return np.repeat(self.X, repeats, axis=0), np.repeat(self.y, repeats)


def random_key(rng: np.random.Generator) -> np.uint64:
    return rng.integers(2**64, dtype=np.uint64)


def multinomial(n: int, masses: Floats, rng: np.random.Generator) -> Floats:
    """Counts that sum to n, by halving. No mass is a difference, so the smallest is as accurate as the largest."""
    levels = [np.pad(masses, (0, 2 ** (len(masses) - 1).bit_length() - len(masses)))]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][::2] + levels[-1][1::2])
    counts = np.array([float(n)])
    for level in reversed(levels[:-1]):
        left = binomials(random_key(rng), counts, level[::2].copy(), level[1::2].copy())
        counts = np.column_stack([left, counts - left]).ravel()
    return counts[: len(masses)]


def draw_tally(P: Distribution, n: int, rng: np.random.Generator) -> Tally:
    """n independent draws from a distribution with finite support."""
    assert P.support is not None
    X, mass = P.support
    return tally_of(P, multinomial(n, P.labelling.labelled(X, P.eta(X), mass)[2], rng))


def tally_of(P: Distribution, counts: Floats) -> Tally:
    """From a count for each point of its support with each label, in the order of `Classes.labelled`."""
    assert P.support is not None
    X, mass = P.support
    if P.labelling.is_binary:  # whose rows go point by point
        return Tally.of(X, *counts.reshape(2, -1))
    rows, y, _ = P.labelling.labelled(X, np.ones((len(X), P.n_classes)), mass)
    return Tally(rows[counts > 0], y[counts > 0], counts[counts > 0])
