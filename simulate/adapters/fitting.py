"""Fitting another library's classifier to one of our samples.

It is given the labels 0 to K−1, which all libraries take, or ±1 if a parameter of it names the label −1. A small sample
may lack any class. A parameter that names classes then loses those that are absent, and follows any renumbering.
"""

import copy
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from simulate.adapters.foreign import members, parameters_of
from simulate.adapters.models import constant_model, decisions, labels_of, read
from simulate.adapters.reading import UNDECIDED, Reading
from simulate.core.arrays import Floats
from simulate.core.classes import TWO_CLASSES, Classes
from simulate.core.score import Score

_BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")
"""Parameters whose keys are known to be labels. Those of `monotone_constraints`, say, are features."""


def _mappings(value: Any) -> Iterator[Mapping[Any, Any]]:
    if isinstance(value, Mapping):
        yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _mappings(item)


def numbered_keys(estimator: Any) -> set[int]:
    """The whole numbers that are keys in any of its parameters, and so may be labels."""
    keys = (key for member in members(estimator) for mapping in _mappings(parameters_of(member)) for key in mapping)
    return {int(key) for key in keys if isinstance(key, int | float | np.number)}


def _relabelled(estimator: Any, labels: Mapping[int, int]) -> Any:
    """With each label in its parameters replaced by `labels`, and without those that this lacks."""
    for member in members(estimator):
        for name, value in parameters_of(member).items():
            if name in _BY_CLASS and isinstance(value, Mapping):
                member.set_params(**{name: {labels[key]: value[key] for key in value if key in labels}})
    return estimator


def _may_be_renumbered(estimator: Any) -> bool:
    """scikit-learn takes labels with gaps, so it fails for other causes. And no unknown parameter may name a label."""
    if all(type(member).__module__.startswith("sklearn.") for member in (estimator, *members(estimator))):
        return False
    return not numbered_keys(_relabelled(copy.deepcopy(estimator), {}))


def weight_keyword(classifier: Any) -> str | None:
    """The argument of its `fit` that takes a weight for each point, if it has one."""
    name, last = getattr(classifier, "steps", [("", classifier)])[-1]
    if "sample_weight" not in inspect.signature(last.fit).parameters:
        return None
    return f"{name}__sample_weight" if name else "sample_weight"


def weight_options(classifier: Any, counts: Floats | None) -> dict[str, Any]:
    """For `fitted`, where a row stands for so many points."""
    return {} if counts is None else {str(weight_keyword(classifier)): counts}


def fitted(
    classifier: Any, X: Floats, y: Floats, classes: Classes = TWO_CLASSES, reading: Reading = UNDECIDED, **options: Any
) -> Score:
    """Fit a classifier, passing it `options`, and read it."""
    labels = classes.indices(y)
    seen, renumbered = np.unique(labels, return_inverse=True)
    if len(seen) == 1:
        return constant_model(classifier, classes, int(seen[0]))
    if len(seen) == classes.count:
        if classes.is_binary and -1 in numbered_keys(classifier):
            labels = y.astype(np.int64)
        classifier.fit(X.copy(), labels, **options)
        if classes.is_binary and reading.cut is None and not labels_of(classifier):
            reading = replace(reading, cut=(labels.min() + 1) / 2)
        return read(classifier, classes, reading, X, y)

    spare = copy.deepcopy(classifier) if seen[-1] >= len(seen) else None
    try:
        _relabelled(classifier, {label: label for label in seen.tolist()}).fit(X.copy(), labels, **options)
    except Exception as error:
        if spare is None or not isinstance(error, ValueError) or not _may_be_renumbered(spare):
            error.add_note(f"{error!r:.200}, on a sample that lacks class {min(set(range(classes.count)) - set(seen))}")
            raise
        spare = _relabelled(spare, {label: place for place, label in enumerate(seen.tolist())})
        spare.fit(X.copy(), renumbered, **options)  # XGBoost, for one, takes no labels with a gap between them
        return decisions(spare, classes, reading, list(range(len(seen))), seen)
    return read(classifier, classes, reading, X, y)
