"""scikit-learn's random forest, whose trees are read with our own kernel. Its numbers are the same to the last bit."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from simulate.core.arrays import Floats, dense
from simulate.learners.forest import Forest


class SweptForest(RandomForestClassifier):  # type: ignore[misc]
    """It sweeps many rows down small trees together, once for each class."""

    def predict_proba(self, X: Floats) -> Any:
        trees, rows = [tree.tree_ for tree in self.estimators_], np.asarray(X, np.float32)
        # As measured: scikit-learn is faster for large trees, and for many features or classes.
        work = (sum(tree.node_count for tree in trees) + 20 * self.n_features_in_) * self.n_classes_
        if not (work <= 600 * len(trees) and rows.shape[1:] == (self.n_features_in_,) and np.isfinite(rows).all()):
            return super().predict_proba(X)
        X = dense(rows)  # as rounded to single precision, which is what its thresholds lie between
        return np.column_stack([forest(X) for forest in _by_class(trees)]) / len(trees)


def _by_class(trees: list[Any]) -> list[Forest]:
    """For each class, the sum of the trees' shares. The children of a tree's k-th split become nodes 2k+1 and 2k+2."""
    pieces = []
    for tree in trees:
        left, right = tree.children_left, tree.children_right
        is_split = left >= 0
        order = np.concatenate([[0], np.column_stack([left, right])[is_split].ravel()])
        columns = np.where(is_split, tree.feature, -1), tree.threshold, 2 * is_split.cumsum() - 1, tree.value[:, 0]
        pieces.append([column[order] for column in columns])
    feature, threshold, child, shares = map(np.concatenate, zip(*pieces, strict=True))
    starts = np.cumsum([0, *(tree.node_count for tree in trees)])
    return [Forest(starts, feature, threshold, child, own.copy()) for own in shares.T]
