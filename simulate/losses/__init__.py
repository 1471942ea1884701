"""Surrogate losses φ, and what each implies for classification.

A `Loss` needs only φ itself. The base class derives the least conditional risk H, the best score, the link to a
probability and the ψ-transform numerically, and a subclass overrides those that have closed forms. A `ClassLoss` is the
same for more than two classes, and `calibration` tests whether such a loss leads to the Bayes rule.
"""

from simulate.losses.base import Loss, TightExample
from simulate.losses.catalogue import (
    CappedExponential,
    Exponential,
    Hinge,
    Logistic,
    Perceptron,
    Quadratic,
    Sigmoid,
    TruncatedQuadratic,
)
from simulate.losses.function import FunctionLoss, from_function

__all__ = [
    "CappedExponential",
    "Exponential",
    "FunctionLoss",
    "Hinge",
    "Logistic",
    "Loss",
    "Perceptron",
    "Quadratic",
    "Sigmoid",
    "TightExample",
    "TruncatedQuadratic",
    "from_function",
]
