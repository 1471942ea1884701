"""The exact 0-1 risk of a quadratic score on a Gaussian mixture.

Given a component, the score is Σ (a_j Z_j² + b_j Z_j) + c for independent standard normals, whose characteristic
function has a closed form. Gil-Pelaez's formula turns that into the chance of each sign, by the midpoint rule (Davies
1973). In few dimensions the function falls too slowly for that, and the risk is sampled.
"""

import math

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.score import Quadric
from simulate.distributions.gaussian import Gaussian, Mixture

TOLERANCE = 1e-10
NODES = (64, 256, 1024)


def quadratic_error(P: Mixture, score: Quadric) -> float | None:
    """R(f), or None if it cannot be had to the tolerance."""
    total = 0.0
    for part, share in zip(P.components, P.shares, strict=True):
        if (chance := _chance_of_positive(*_standardised(part, score))) is None:
            return None
        total += share * (1 - chance if part.label > 0 else chance)
    return total


def _standardised(part: Gaussian, score: Quadric) -> tuple[Floats, Floats, float]:
    """a, b and c."""
    squares, centre = score.squares, part.centre
    bent = squares * centre if squares.ndim == 1 else squares @ centre
    slope, level = 2 * bent + score.weights, float((bent + score.weights) @ centre + score.offset)
    if squares.ndim == part.root.ndim == 1:
        return squares * part.root**2, slope * part.root, level
    squares, root = (np.diag(own) if own.ndim == 1 else own for own in (squares, part.root))
    values, vectors = np.linalg.eigh(root.T @ squares @ root)
    return values, slope @ root @ vectors, level


def _chance_of_positive(a: Floats, b: Floats, c: float) -> float | None:
    # By Laurent and Massart's bound the score lies within `reach` of 0 but for e^−25, which is the rule's own error.
    reach = abs(a.sum() + c) + 5 * math.sqrt(4 * a @ a + 2 * b @ b) + 50 * np.abs(a).max()
    if not 0 < reach < math.inf:
        return None
    for count in NODES:
        halves = np.arange(count) + 0.5
        t = (2 * math.pi / reach * halves)[:, None]
        turns, pulls = 2 * a * t, (b * t) ** 2 / (2 + 8 * (a * t) ** 2)
        sizes = np.exp(-(np.log1p(turns**2) / 4 + pulls).sum(axis=1))
        if sizes[-1] < TOLERANCE:
            angles = c * t[:, 0] + (np.arctan(turns) / 2 - pulls * turns).sum(axis=1)
            return float(np.clip(0.5 + (sizes * np.sin(angles) / halves).sum() / math.pi, 0, 1))
    return None
