"""scikit-learn's linear and Gaussian classifiers as formulas, whose risks can be exact.

A formula is read from the fitted attributes, and is used only if it gives the model's own answers at some points.
Otherwise the risk is sampled from the model's `predict`, as for any other model.
"""

import inspect
from typing import Any

import numpy as np
from scipy.special import expit

from simulate.core.arrays import Floats, floats
from simulate.core.score import Linear, Quadric


def _uses_scikit_learns(model: Any, *names: str) -> bool:
    """Whether neither a subclass nor the object itself has replaced these methods."""
    methods = (inspect.unwrap(getattr(model, name, print)) for name in names)
    return all(str(getattr(method, "__module__", "")).startswith("sklearn.") for method in methods)


def _predicts_by_sign(model: Any, X: Floats, scores: Floats) -> bool:
    is_clear = np.abs(scores) > 1e-9
    return bool(((model.predict(X.copy()) == model.classes_[1]) == (scores > 0))[is_clear].all())


def linear_score(model: Any, X: Floats) -> Linear | None:
    """It is checked at the rows of X, and just on each side of the boundary, where another threshold would show."""
    if not _uses_scikit_learns(model, "predict", "decision_function"):
        return None
    weights, offset = getattr(model, "coef_", None), getattr(model, "intercept_", None)
    if not isinstance(weights, np.ndarray) or offset is None or weights.size != X.shape[1]:
        return None
    if not np.isfinite(weights.sum() + offset).all():
        return None
    line = Linear(weights, offset)
    if squared_norm := line.weights @ line.weights:
        scores = line(X)
        beside = 1e-6 * (1 + np.abs(scores).max()) * (-1) ** np.arange(len(X))
        X = np.vstack([X, X + np.outer(beside - scores, line.weights / squared_norm)])
    return line if _predicts_by_sign(model, X, line(X)) else None


def quadratic_score(model: Any, X: Floats) -> Quadric | None:
    """Twice the log-odds of naive Bayes or QDA. It is checked against the model's probabilities at the rows of X."""
    found = _gaussian_log_odds(model)
    if found is None or not _uses_scikit_learns(model, "predict", "predict_proba"):
        return None
    bent = X * found.squares if found.squares.ndim == 1 else X @ found.squares
    scores = ((bent + found.weights) * X).sum(axis=1) + found.offset
    is_same = np.allclose(expit(scores / 2), model.predict_proba(X.copy())[:, 1], rtol=0, atol=1e-6)
    return found if is_same and _predicts_by_sign(model, X, scores) else None


@np.errstate(all="ignore")
def _gaussian_log_odds(model: Any) -> Quadric | None:
    """For each class, 2 ln(prior · density) is −(x − mean)ᵀ precision (x − mean) − ln det + 2 ln prior + a constant."""
    name = type(model).__name__ if type(model).__module__.startswith("sklearn.") else ""
    if name == "GaussianNB":
        means, priors, variances, precisions = model.theta_, model.class_prior_, model.var_, 1 / model.var_
        pulls = precisions * means
    elif name == "QuadraticDiscriminantAnalysis" and set(map(len, model.scalings_)) == {model.n_features_in_}:
        means, priors, variances = model.means_, model.priors_, floats(model.scalings_)
        precisions = floats([axes / own @ axes.T for axes, own in zip(model.rotations_, variances, strict=True)])
        pulls = np.einsum("kij,kj->ki", precisions, means)
    else:
        return None
    levels = 2 * np.log(priors) - np.log(variances).sum(axis=1) - (pulls * means).sum(axis=1)
    found = Quadric(precisions[0] - precisions[1], 2 * (pulls[1] - pulls[0]), float(levels[1] - levels[0]))
    return found if all(np.isfinite(part).all() for part in found) else None
