"""A Gaussian mixture for each class of a table, chosen by BIC."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, Ints, floats
from simulate.distributions.base import Distribution
from simulate.distributions.class_laws import GaussianClasses
from simulate.distributions.gaussian import Gaussian, GaussianMixture

MIN_ROWS = 5
MAX_FITTED = 20_000
"""A larger class is fitted through a random subset of this many rows."""
FEW_VALUES = 12
RIDGE = 1e-4
"""Added to each variance, in units of the feature's own, so that no component collapses onto a few rows."""


def gaps_of(X: Floats) -> Floats:
    """For each column of few values, the least gap between them, over which it is spread; 0 for any other."""
    return floats([_gap(column) for column in X.T])


def mixture_of(X: Floats, y: Ints, most: int) -> tuple[Distribution, list[int]]:
    """And the class of each component."""
    labels, parts = zip(*_components(X, y, most), strict=True)
    if y.max() == 1:
        signed = (replace(part, label=2 * label - 1) for label, part in zip(labels, parts, strict=True))
        return GaussianMixture(tuple(signed)), list(labels)
    means, covariances, weights = ([getattr(part, name) for part in parts] for name in ("mean", "covariance", "weight"))
    return GaussianClasses(means, covariances, weights, labels), list(labels)


def _gap(column: Floats) -> float:
    values = np.unique(column)
    if len(values) <= min(FEW_VALUES, len(column) / 2):
        return float(np.diff(values).min())
    return 0.0


def _components(X: Floats, y: Ints, most: int) -> Iterator[tuple[int, Gaussian]]:
    rng, gaps = np.random.default_rng(0), gaps_of(X)
    centre, spread = X.mean(axis=0), X.std(axis=0)
    for label in range(y.max() + 1):
        rows = rng.permutation(X[y == label])[:MAX_FITTED]
        model = _least_bic((rows + gaps * rng.uniform(-0.5, 0.5, rows.shape) - centre) / spread, most)
        for weight, mean, covariance in zip(model.weights_, model.means_, model.covariances_, strict=True):
            # Rounded, so that machines whose last bits differ agree on the distribution and its keys.
            covariance = ((covariance + covariance.T) / 2).round(7)
            if covariance.ndim == 2:
                covariance *= np.outer(spread, spread)
            else:
                covariance *= spread**2
            share = round(float(weight * np.mean(y == label)), 9)
            yield label, Gaussian(1, centre + spread * mean.round(7), covariance, share)


def _least_bic(Z: Floats, most: int) -> Any:
    """Each kind of covariance gets more components while that helps, and while each has rows enough to fit."""
    from sklearn import mixture
    from sklearn.exceptions import ConvergenceWarning

    tried = []
    for kind, needed in (("diag", MIN_ROWS), ("full", 2 * Z.shape[1] + 2)):
        scores: list[float] = []
        for count in range(1, min(most, len(Z) // needed) + 1):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = mixture.GaussianMixture(count, covariance_type=kind, reg_covar=RIDGE, random_state=0).fit(Z)
            scores.append(model.bic(Z) if count == 1 or model.weights_.min() * len(Z) >= needed / 2 else np.inf)
            tried.append((scores[-1], model))
            if np.argmin(scores) < len(scores) - 2:
                break
    return min(tried, key=lambda pair: pair[0])[1]
