"""Brute-force twins of the learners, and small inputs full of ties."""

import itertools
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

AWKWARD = [
    0.0,
    -0.0,
    5e-324,
    1.0,
    np.nextafter(1.0, 2),
    np.nextafter(1.0, 0),
    2.0,
    -3.0,
    0.1,
    1.7e308,
    -1.7e308,
    1.6e308,
]


@st.composite
def samples(draw, max_n=12, dimensions=(1, 2, 3), values=AWKWARD):
    """X, labels and positive weights that sum to 1."""
    n, d = draw(st.integers(1, max_n)), draw(st.sampled_from(dimensions))

    def vector(choices, size):
        return np.array(draw(st.lists(st.sampled_from(choices), min_size=size, max_size=size)), dtype=float)

    weights = vector([1, 1, 2, 3, 0.01, 7.3], n)
    return vector(values, n * d).reshape(n, d), vector([-1, 1], n), weights / weights.sum()


def sides(X):
    """Every set {x_j ≤ v}, the whole sample among them."""
    return [X[:, j] <= value for j in range(X.shape[1]) for value in np.unique(X[:, j])]


def stump_edge(X, signed):
    return max(abs(signed[left].sum() - signed[~left].sum()) for left in sides(X))


def tree_edge(X, signed, leaves):
    """The best edge of a tree with 3 leaves, or of depth 2 for leaves = 4."""

    def split(side):
        return stump_edge(X, signed * side)

    def leaf(side):
        return abs(signed[side].sum())

    if leaves == 4:
        return max(split(left) + split(~left) for left in sides(X))
    return max(max(split(left) + leaf(~left), leaf(left) + split(~left)) for left in sides(X))


def half_plane_edge(X, signed):
    """In exact arithmetic: the order of projections changes only at normals to a pair, so try each side of each."""
    points, tilt, best = [(Fraction(a), Fraction(b)) for a, b in X], Fraction(1, 10**9), abs(signed.sum())
    for (a, b), (c, d) in itertools.permutations(set(points), 2):
        u, v = d - b + tilt * (c - a), a - c + tilt * (d - b)
        ranks = np.unique(np.array([u * p + v * q for p, q in points], dtype=object), return_inverse=True)[1]
        best = max(best, stump_edge(ranks[:, None], signed))
    return best


def stump_matrix(X):
    """The values of one constant and of every distinct stump, as columns."""
    cuts = [np.where(left, -1.0, 1.0) for left in sides(X) if not left.all()]
    return np.column_stack([np.ones(len(X)), *cuts])
