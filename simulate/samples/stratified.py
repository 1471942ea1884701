"""A stratified sample: an ordinary-looking sample in which much of the sampling noise has been cancelled.

Its points are quasi-Monte Carlo points. Its labels are drawn systematically along an order in which neighbours follow
each other, so every small region holds each class in almost exactly its expected share. It has no weights, so any
classifier can be fitted to it. The gain is large in a few dimensions, and shrinks as they grow.
"""

import numpy as np

from simulate.core.arrays import Floats, Ints, floats, in_chunks
from simulate.distributions import Distribution
from simulate.samples.tally import Tally

COPIES = 4
"""Each point is repeated so often, which lets its labels follow η more closely."""
INDEPENDENT = 256
"""One point in so many is drawn independently. Their noise breaks a method's ties in the way that real samples do."""


def stratified_sample(P: Distribution, size: int, rng: np.random.Generator) -> Tally:
    """`size` is a power of 2. The rows come in random order."""
    X = P.rows(P.even_points((size // COPIES).bit_length() - 1, rng))
    X = np.repeat(X[_spatial_order(X)], COPIES, axis=0)
    eta = P.labelling.columns(in_chunks(P.eta, X, P.n_classes))
    y = floats(P.labelling.labels)[_systematic_classes(eta, rng)]
    order = rng.permutation(size)
    X, y = X[order], y[order]
    replaced = rng.choice(size, max(size // INDEPENDENT, 1), replace=False)
    X[replaced], y[replaced] = P.sample(len(replaced), rng)
    return Tally(X, y if P.labelling.is_binary else y.astype(np.int64))


def _spatial_order(X: Floats) -> Ints:
    """The order of the leaves of a k-d tree."""
    from scipy.spatial import KDTree

    spread = X.std(axis=0)
    return np.asarray(KDTree(X / np.where(spread > 0, spread, 1), leafsize=2).indices)


def _systematic_classes(eta: Floats, rng: np.random.Generator) -> Ints:
    """Each class in turn takes a row whenever its running expected count passes a whole number."""
    classes, rows = np.full(len(eta), eta.shape[1] - 1), np.arange(len(eta))
    for k in range(eta.shape[1] - 1):
        chances = eta[rows, k] / np.maximum(eta[rows, k:].sum(axis=1), 1e-300)
        is_taken = np.diff(np.floor(rng.random() + np.cumsum(chances)), prepend=0) > 0
        classes[rows[is_taken]] = k
        rows = rows[~is_taken]
    return classes
