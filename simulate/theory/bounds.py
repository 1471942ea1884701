"""Bounds on training and generalisation error.

The constants are those of Mohri, Rostamizadeh and Talwalkar, Foundations of Machine Learning (2nd edition):
corollary 3.19 with equation 7.9, and corollary 7.6. A value of 1 or more is vacuous, and is not cut to 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require
from simulate.learners import ExactTree, HalfSpace, Learner, Stump, Tree


@dataclass(frozen=True, eq=False)
class TrainingBounds:
    """For each round of AdaBoost: training error ≤ `product` = ∏Z_t ≤ `exponential` = exp(−2Σγ_t²).

    Attributes
    ----------
    edges, normalisers, product, exponential : an array each, by round.
    """

    edges: Floats
    normalisers: Floats
    product: Floats
    exponential: Floats


@checks_types
def training_bounds(errors: ArrayLike) -> TrainingBounds:
    """From the weighted errors ε_t, as in a fitted model's `errors_`. The edge is 1 − 2ε_t = 2γ_t.

    Parameters
    ----------
    errors : ε_t for each round.
    """
    errors = floats(errors)
    require(errors.ndim == 1 and ((errors >= 0) & (errors <= 1)).all(), "errors", "a list within [0, 1]", errors)
    edges, normalisers = 1 - 2 * errors, 2 * np.sqrt(errors * (1 - errors))
    return TrainingBounds(edges, normalisers, np.cumprod(normalisers), np.exp(-np.cumsum(edges**2) / 2))


@checks_types
def margin_distribution(margins: ArrayLike, theta: ArrayLike) -> Floats:
    """The share of the margins that are at most θ.

    Parameters
    ----------
    margins, theta : the margins, and one or more levels θ.
    """
    ordered = np.sort(floats(margins))
    return floats(np.searchsorted(ordered, floats(theta), side="right") / len(ordered))


@checks_types
def vc_dimension(learner: Learner, d: int) -> int:
    """An upper bound on the VC dimension of a base class; exact for half-spaces, and for stumps if d = 1.

    Parameters
    ----------
    learner, d : the base class, and the dimension of X.
    """
    if isinstance(learner, HalfSpace):
        return d + 1
    if isinstance(learner, Stump):
        leaves = 2.0
    elif isinstance(learner, ExactTree):
        leaves = learner.max_leaves or (4 if learner.max_depth else 3)
    else:
        leaves = learner.limits(d)[0] if isinstance(learner, Tree) else math.inf
    if leaves > 4096:
        raise InputError(
            f"learner: no bound on the VC dimension of {learner} is on record. Use stump, tree or half_space"
        )
    splits = int(leaves) - 1
    shapes = math.comb(2 * splits, splits) // (splits + 1)

    def labellings(m: int) -> int:
        """At most this many on m points: a shape, a cut for each split, and a label for each leaf."""
        if splits == 1:
            return 2 + 2 * d * (m - 1)
        return int(shapes * (d * m) ** splits * 2 ** (splits + 1))

    m = splits + 1
    while labellings(m + 1) >= 2 ** (m + 1):
        m += 1
    return m


def _deviation(dimension: float, n: int, delta: float, scale: float = 1.0) -> float:
    require(n >= 1, "n", "at least 1", n)
    require(dimension >= 1, "dimension", "at least 1", dimension)
    require(0 < delta < 1, "delta", "between 0 and 1", delta)
    # Sauer's lemma needs n ≥ dimension. Below that, where the bound is vacuous anyway, the logarithm stays at 1.
    complexity = math.sqrt(2 * dimension / n * math.log(math.e * max(n / dimension, 1.0)))
    return scale * complexity + math.sqrt(math.log(1 / delta) / (2 * n))


@checks_types
def vc_bound(train_error: float, n: int, rounds: int, dimension: int, delta: float = 0.05) -> float:
    """With probability 1−δ, a bound on the risk of any vote of `rounds` functions from a class of this VC dimension.

    Parameters
    ----------
    train_error, n, rounds : of the fit.
    dimension, delta : the base class's VC dimension, and δ.
    """
    require(rounds >= 1, "rounds", "at least 1", rounds)
    combined = 2 * (dimension + 1) * (rounds + 1) * math.log2((rounds + 1) * math.e)
    return train_error + _deviation(combined, n, delta)


@checks_types
def margin_bound(margins: ArrayLike, theta: ArrayLike, dimension: int, delta: float = 0.05) -> float:
    """With probability 1−δ, a bound on the risk from the training margins, whatever the number of rounds.

    θ must be chosen before seeing the sample. Given several, it takes the best, and shares δ among them.

    Parameters
    ----------
    margins, theta : the training margins, and one or more levels θ.
    dimension, delta : the base class's VC dimension, and δ.
    """
    margins, thetas = floats(margins), np.atleast_1d(floats(theta))
    require(thetas.size and (thetas > 0).all(), "theta", "positive", theta)
    deviations = [_deviation(dimension, len(margins), delta / len(thetas), 2 / value) for value in thetas]
    return float((margin_distribution(margins, thetas) + deviations).min())
