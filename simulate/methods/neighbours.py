"""scikit-learn's vote of the k nearest neighbours, counted without listing those neighbours.

The rows to be predicted are divided into ever smaller boxes. If the k nearest points to a box's centre lie within r of
it, and the box has radius δ, then no point beyond r + 2δ is among the k nearest to any of its rows. A row's votes are
then the labels that remain within the one distance that takes in k points.
"""

import math
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from simulate.core.arrays import Floats, Ints, dense
from simulate.core.compiled import kernel, summing_kernel

FEW_ROWS = 16


class CountingNeighbours(KNeighborsClassifier):  # type: ignore[misc]
    """It leaves to scikit-learn each row whose k-th neighbour is tied, and the samples on which that is faster."""

    def fit(self, X: Floats, y: Floats) -> Any:
        (n, d), labels = X.shape, np.unique(y, return_inverse=True)[1]
        # As measured: a tree is faster for a few neighbours among very many points, and BLAS in high dimensions.
        is_faster = d <= 20 and n <= 400 * (self.n_neighbors + 4) * 1.5 ** abs(d - 5)
        self.counts_votes_ = is_faster and len(np.unique(X[:, 0])) == n
        order = np.argsort(labels)
        self.columns_, self.labels_ = dense(X[order].T), labels[order]
        return super().fit(X, y)

    def predict_proba(self, X: Floats) -> Any:
        X = dense(X)
        if not (self.counts_votes_ and X.shape[1:] == self.columns_.shape[:1] and np.isfinite(X).all() and len(X)):
            return super().predict_proba(X)
        shares = _votes(X, self.columns_, self.labels_, self.n_neighbors) / self.n_neighbors
        if (is_tied := shares[:, 0] < 0).any():
            shares[is_tied] = super().predict_proba(X[is_tied])
        return shares

    def predict(self, X: Floats) -> Any:
        if not self.counts_votes_:
            return super().predict(X)
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@summing_kernel
def _square_distances(columns: Floats, point: Floats, squares: Floats) -> None:
    squares[:] = 0.0
    for j in range(len(point)):
        column, x = columns[j], point[j]
        for i in range(len(squares)):
            squares[i] += (column[i] - x) ** 2


@summing_kernel
def _within(squares: Floats, bound: float) -> int:
    count = 0
    for i in range(len(squares)):
        count += squares[i] <= bound
    return count


@kernel
def _bound(squares: Floats, k: int, guess: float) -> tuple[float, bool]:
    """A bound on at least k of the squares, and whether it is a bound on no more. It is found by bisection."""
    low, high, bound, factor = 0.0, math.inf, guess, 1.0618
    while high - low > 1e-9 * low and 1e-300 < bound < 1e300:
        count = _within(squares, bound)
        if count == k:
            return bound, True
        low, high = (bound, high) if count < k else (low, bound)
        bound = low * factor if high == math.inf else high / factor if low == 0 else math.sqrt(low) * math.sqrt(high)
        factor = min(factor * factor, 1e3)
    return high, False


@kernel
def _votes(X: Floats, columns: Floats, labels: Ints, k: int) -> Ints:
    """For each row, the number of its neighbours in each class, or −1 if they are not unique. `labels` is sorted."""
    classes, d = labels[-1] + 1, len(columns)
    votes, space, guess = np.full((len(X), classes), -1), np.empty(len(labels)), 1.0
    boxes = [(np.arange(len(X)), columns, labels)]
    while boxes:
        rows, columns, labels = boxes.pop()
        low, high, squares = X[rows[0]].copy(), X[rows[0]].copy(), space[: len(labels)]
        for i in rows:
            for j in range(d):
                low[j], high[j] = min(low[j], X[i, j]), max(high[j], X[i, j])
        centre, widest = low / 2 + high / 2, np.argmax(high - low)
        _square_distances(columns, centre, squares)
        reach = 1.000001 * (math.sqrt(_bound(squares, k, guess)[0]) + math.sqrt(np.sum((high - low) ** 2))) ** 2
        if _within(squares, reach) < 0.8 * len(labels):
            kept = np.flatnonzero(squares <= reach)
            columns, labels, squares = np.ascontiguousarray(columns[:, kept]), labels[kept], space[: len(kept)]
        if len(rows) > FEW_ROWS and low[widest] <= centre[widest] < high[widest]:
            is_low = X[:, widest][rows] <= centre[widest]
            boxes += [(rows[is_low], columns, labels), (rows[~is_low], columns, labels)]
            continue
        starts = np.searchsorted(labels, np.arange(classes + 1))
        for i in rows:
            _square_distances(columns, X[i], squares)
            bound, is_unique = _bound(squares, k, guess)
            if is_unique:
                guess = bound
                for label in range(classes):
                    votes[i, label] = _within(squares[starts[label] : starts[label + 1]], bound)
    return votes
