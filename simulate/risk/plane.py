"""Pictures of a classifier: its regions in the plane, and its score along a line."""

import numpy as np

from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.score import Probabilistic, Score, predict
from simulate.distributions import Distribution
from simulate.losses import Loss

PIXELS = 192


def pixels(P: Distribution, count: int = PIXELS) -> tuple[Floats, Floats, Floats]:
    """The edges of a square grid over the bulk of P along each axis, and its centres, with x₁ running fastest."""
    spread = P.rows(P.test_points(2**13, np.random.default_rng(0)))
    low, high = np.quantile(spread, [0.002, 0.998], axis=0)
    reach = 0.05 * (high - low)
    low, high = np.maximum(low - reach, spread.min(axis=0)), np.minimum(high + reach, spread.max(axis=0))
    across, up = (floats(np.linspace(a, b, count + 1)) for a, b in zip(low, high, strict=True))
    centres = np.meshgrid(*((side[1:] + side[:-1]) / 2 for side in (across, up)))
    return across, up, np.column_stack([centre.ravel() for centre in centres])


def profile(P: Distribution, loss: Loss | None, score: Score, X: Floats) -> dict[str, Floats]:
    """Columns that set a score beside the best one, at some points. There are none for more than two classes."""
    if not P.labelling.is_binary:
        return {}
    eta = P.eta(X)
    optimal = predict(eta - 0.5) if loss is None else loss.minimiser(eta)
    rows = {"eta": eta, "optimal": optimal, "score": on_copies(score, X)}
    if isinstance(score, Probabilistic):
        rows["probability"] = on_copies(score.probability, X)
    return rows
