"""Losses φ of the margin, with H, H⁻ and the ψ-transform."""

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
