"""η for a table: the softmax of a weighted sum of the scores of three kinds of model.

The weights, none negative, and the intercepts minimise the log-loss of scores that were made *out of fold*. So η is as
sure as the models are on rows that they have not seen, and the table's noise is kept. If the models do no better there
than chance allows, η is the classes' shares.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from simulate.core.arrays import Floats, Ints, floats, in_chunks
from simulate.core.classes import one_hot

FOLDS = 5
MAX_FOLDED = 10_000
"""With more rows, one fold is enough to weigh the models."""
MAX_KERNEL_ROWS, LANDMARKS = 20_000, 256
CHANCE = 6.0
"""Twice the gain in log-likelihood that models of pure noise seldom exceed."""
LINEAR, TREES, KERNEL = "a logistic regression", "boosted trees", "a kernel machine"


@dataclass(frozen=True, eq=False)
class _Member:
    """`features` maps standardised rows to what the classifier sees."""

    kind: str
    classifier: Any
    features: Any = None

    def seen(self, Z: Floats) -> Floats:
        if self.features is None:
            return Z
        return floats(self.features.transform(Z))


def _members(Z: Floats, classes: int) -> Iterator[_Member]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import LogisticRegression

    n, d = Z.shape
    for strength in (0.05, 2.0):
        yield _Member(LINEAR, LogisticRegression(C=strength))
    # With several classes a round grows a tree for each, so there are fewer and longer rounds.
    rounds = max(int(50 * (1 + (n > MAX_FOLDED)) / (1 if classes == 2 else classes**0.85)), 6)
    shape = {"max_leaf_nodes": int(np.clip(n / 150, 5, 31)), "min_samples_leaf": int(np.clip(n / 40, 2, 10))}
    budget = {
        "max_iter": rounds,
        "learning_rate": min(8 / rounds, 0.5),
        "l2_regularization": 1.0,
        "early_stopping": False,
    }
    yield _Member(TREES, HistGradientBoostingClassifier(**shape, **budget, random_state=0))
    landmarks = Nystroem(gamma=1 / d, n_components=min(LANDMARKS, n), random_state=0).fit(Z)
    yield _Member(KERNEL, LogisticRegression(C=10.0), landmarks)


def _scores(classifier: Any, seen: Floats) -> Floats:
    """With a column for each class, and rows that sum to zero."""
    scores = floats(classifier.decision_function(seen))
    return floats(np.c_[-scores, scores] / 2 if scores.ndim == 1 else scores - scores.mean(axis=1, keepdims=True))


def _out_of_fold(member: _Member, Z: Floats, y: Ints, fold: Ints) -> Floats:
    """The scores of the rows whose fold is from 0. It leaves the member fitted to all rows."""
    most = MAX_KERNEL_ROWS if member.kind == KERNEL else len(y)
    seen, scores = member.seen(Z[:most]), np.zeros((len(y), y.max() + 1))
    for k in range(fold.max() + 1):
        is_kept = fold[:most] != k
        member.classifier.fit(seen[is_kept], y[:most][is_kept])
        scores[fold == k] = _scores(member.classifier, member.seen(Z[fold == k]))
    member.classifier.fit(seen, y[:most])
    return scores[fold >= 0]


def _weighed(scores: Floats, y: Ints) -> tuple[Floats, Floats]:
    """The weight of each member and the intercept of each class. `scores` is indexed by row, class and member."""
    from scipy.optimize import minimize

    n, classes, members = scores.shape
    labels, shares = one_hot(y, classes), np.log(np.bincount(y) / n)

    def loss(numbers: Floats) -> tuple[float, Floats]:
        weights = numbers[:members]
        logs = log_softmax(scores @ weights + numbers[members:], axis=1)
        slopes = np.exp(logs) - labels
        gradient = np.r_[np.einsum("ik,ikm->m", slopes, scores) + 0.1 * weights, slopes.sum(axis=0)]
        # The slight ridge keeps the weights finite where the scores separate the classes.
        return float(0.05 * weights @ weights - (labels * logs).sum()) / n, gradient / n

    start, bounds = np.r_[np.zeros(members), shares], [(0, None)] * members + [(None, None)] * classes
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-8})
    best = found.x.round(4) if 2 * n * (loss(start)[0] - found.fun) > CHANCE else start
    return best[:members], best[members:]


class Stack:
    """`leaning` has each kind of model's share in the spread of the scores."""

    def __init__(self, X: Floats, y: Ints) -> None:
        from sklearn.exceptions import ConvergenceWarning

        self._centre, self._spread = X.mean(axis=0), X.std(axis=0)
        # In this order every stretch of rows, and every fold, has its share of each class.
        shuffled = np.random.default_rng(0).permutation(len(y))
        ranks = np.empty(len(y), np.int64)
        for k in range(y.max() + 1):
            ranks[shuffled[y[shuffled] == k]] = np.arange(np.sum(y == k))
        order = np.argsort(ranks / np.bincount(y)[y] * (ranks >= FOLDS), kind="stable")
        Z, y, fold = self._standardised(X[order]), y[order], ranks[order] % FOLDS
        fold = fold if len(y) <= MAX_FOLDED else np.where(fold == 0, 0, -1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            members = list(_members(Z, y.max() + 1))
            scores = np.stack([_out_of_fold(member, Z, y, fold) for member in members], axis=-1)
        weights, self._intercepts = _weighed(scores, y[fold >= 0])
        self._weighted = [(weight, member) for weight, member in zip(weights, members, strict=True) if weight > 0]
        self.leaning: dict[str, float] = {}
        spreads = weights * np.sqrt(scores.var(axis=0).sum(axis=0))
        for member, spread in zip(members, spreads, strict=True):
            if spread > 0:
                self.leaning[member.kind] = self.leaning.get(member.kind, 0.0) + float(spread / spreads.sum())

    def _standardised(self, X: Floats) -> Floats:
        """Rounded, so that machines whose last bits differ give the trees the same values to cut."""
        return floats(((X - self._centre) / self._spread).round(9))

    def __call__(self, X: Floats) -> Floats:
        """η, with a column for each class."""
        return in_chunks(self._eta, X, LANDMARKS)

    def _eta(self, X: Floats) -> Floats:
        Z, total = self._standardised(X), np.tile(self._intercepts, (len(X), 1))
        if len(X):
            for weight, member in self._weighted:
                total += weight * _scores(member.classifier, member.seen(Z))
        return floats(softmax(total, axis=1))
