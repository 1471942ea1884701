"""Coupled samples: each replicate is one endless sample, of which every size takes the start.

The sample is drawn in blocks of fixed sizes, each from random numbers of its own, so its first n points are the same
whatever other sizes a study has. The random numbers do not depend on the distribution. Two distributions that draw X in
the same way therefore get the same X, and their labels come from the same uniform numbers.

On a finite support, counts go on where the points end. Think of the further points as arriving at uniform times. How
many of each kind arrive in the first half of an interval is binomial, so halving finds the first m of them exactly,
and in the same way for every m.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from simulate.core.arrays import Floats, places_among
from simulate.core.errors import require
from simulate.core.seeds import generator, seed_globals
from simulate.distributions import Distribution
from simulate.samples.draws import binomials
from simulate.samples.tally import Tally, multinomial, random_key, tally_of

STREAM = 1
"""It stands in every seed for the distribution's own stream, which is never under 2⁶³."""
HEAD = 2**16
"""Counts start with this many of the points."""
_POINTS, _ORDER, _LABELS, _COUNTS = range(4)
_ALL = 2**50
"""More points than any sample has."""


def _block_sizes() -> Iterator[int]:
    """They double at first, so that a small sample costs little."""
    return itertools.chain([64], (2**k for k in range(6, 14)), itertools.repeat(2**14))


def first_points(P: Distribution, n: int, seed: int, replicate: int) -> Tally:
    blocks, count = [], 0
    for block, size in enumerate(_block_sizes()):
        place = seed, STREAM, replicate, block
        seed_globals(*place)
        X = P.rows(P.draw(size, generator(*place, _POINTS, 0)))
        require(len(X) == size and np.isfinite(X).all(), "X", f"drawn as {size} rows of finite numbers", X)
        X = X[generator(*place, _ORDER, 0).permutation(size)]  # `draw` may give its rows in order of component
        blocks.append((X[: n - count], P.labels_for(X, generator(*place, _LABELS, 0))[: n - count]))
        if (count := count + size) >= n:
            break
    return Tally(*map(np.concatenate, zip(*blocks, strict=True)))


def first_counts(P: Distribution, n: int, seed: int, replicate: int) -> Tally:
    assert P.support is not None
    X, mass = P.support
    masses = P.labelling.labelled(X, P.eta(X), mass)[2]
    head = first_points(P, min(n, HEAD), seed, replicate)
    block = head.y < 0 if P.labelling.is_binary else head.y  # in which `labelled` lists each label
    counts = np.bincount(block * len(X) + places_among(head.X, X), minlength=len(masses)).astype(float)
    if n > HEAD:
        counts += _first_arrivals(masses, n - HEAD, (seed, STREAM, replicate, 0, _COUNTS))
    return tally_of(P, counts)


def _first_arrivals(masses: Floats, wanted: int, place: tuple[int, ...]) -> Floats:
    """How many of each kind are among the first that are `wanted`. Intervals of time are numbered as in a heap."""
    taken, within, interval = np.zeros(len(masses)), multinomial(_ALL, masses, generator(*place, 0)), 1
    even = np.ones(len(masses))
    while 0 < wanted < within.sum():
        early = binomials(random_key(generator(*place, interval)), within, even, even)
        if wanted <= early.sum():
            within, interval = early, 2 * interval
        else:
            taken, wanted = taken + early, wanted - int(early.sum())
            within, interval = within - early, 2 * interval + 1
    return taken + within if wanted else taken
