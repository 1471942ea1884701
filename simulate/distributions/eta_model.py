"""η from a user's classifier."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulate.adapters.fitting import numbered_keys
from simulate.adapters.recipe import Recipe
from simulate.core.arrays import Floats, Ints, floats
from simulate.core.errors import InputError, require


@dataclass(frozen=True, eq=False)
class EtaModel:
    """A fitted classifier's probabilities. `columns` has its own column for each of the table's classes, and `trace`
    tells it from any other, in keys and seeds."""

    classifier: Any
    columns: Ints
    trace: Any

    @classmethod
    def of(cls, classifier: Any, X: Floats, y: Ints, features: Sequence[str], labels: Sequence[str]) -> "EtaModel":
        from simulate.adapters.headers import column_name

        is_usable = hasattr(classifier, "predict_proba") and not isinstance(classifier, type)
        require(is_usable, "eta", "a classifier that has predict_proba", classifier)
        if not len(classes := np.ravel(getattr(classifier, "classes_", []))):
            recipe = Recipe.like(classifier)
            fitted = recipe.build(len(y), 0)
            fitted.fit(X.copy(), 2 * y - 1 if y.max() == 1 and -1 in numbered_keys(fitted) else y)
            return cls(fitted, np.argsort(fitted.classes_), recipe)
        require(len(classes) == y.max() + 1, "eta", f"fitted to {y.max() + 1} classes", classes.tolist())
        names = [column_name(str(name)) for name in getattr(classifier, "feature_names_in_", features)]
        if names != list(features) or getattr(classifier, "n_features_in_", len(names)) != len(names):
            raise InputError(
                f"eta: it was fitted to other columns than the table's {len(features)}, {', '.join(features[:12])}. "
                "Give it unfitted"
            )
        model = cls(copy.deepcopy(classifier), _columns(classes, labels), None)
        return replace(model, trace=[type(classifier), model(np.vstack([X, (X + X[::-1]) / 2])).round(7)])

    def identity(self) -> object:
        return self.trace

    def __call__(self, X: Floats) -> Floats:
        rows: Any = X.copy()
        if hasattr(self.classifier, "feature_names_in_"):
            import pandas as pd  # which workers otherwise do without

            rows = pd.DataFrame(rows, columns=self.classifier.feature_names_in_)
        table = np.clip(floats(self.classifier.predict_proba(rows))[:, self.columns], 0, 1)
        return floats(table / table.sum(axis=1, keepdims=True))


def _columns(own: Any, labels: Sequence[str]) -> Ints:
    """A classifier's words are matched to the table's labels. Its numbers are taken to rise as those are ordered."""
    if not isinstance(own.tolist()[0], str):
        return np.argsort(own)
    words, wanted = ([str(label).strip().casefold().removesuffix(".0") for label in each] for each in (own, labels))
    require(set(words) == set(wanted), "eta", f"fitted to the table's labels, {', '.join(labels)}", own.tolist())
    return np.array([words.index(word) for word in wanted])
