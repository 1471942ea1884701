"""A loss as a folder keeps it, where its code cannot be kept."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arrays import Floats, floats
from simulate.losses.base import Loss

_TINY = 1e-300


@dataclass(frozen=True)
class Tabulated(Loss):
    """φ and ψ between the values of a table. ψ is taken on log scales, where it is nearly straight."""

    identity: str
    margins: list[float] = field(repr=False)
    losses: list[float] = field(repr=False)
    thetas: list[float] = field(repr=False)
    psis: list[float] = field(repr=False)
    calibrated: bool | None = field(repr=False)

    def __call__(self, margin: Floats) -> Floats:
        return floats(np.interp(margin, self.margins, self.losses, np.nan, np.nan))

    def psi(self, theta: ArrayLike) -> Floats:
        """Below the table it is 0, which errs on the side of a weaker bound."""
        logs = np.log(np.maximum(floats(theta), _TINY)), np.log(self.thetas), np.log(np.maximum(self.psis, _TINY))
        return floats(np.exp(np.interp(*logs, left=-np.inf)))

    @property
    def is_calibrated(self) -> bool | None:
        return self.calibrated


def tabulate(loss: Loss) -> dict[str, Any]:
    """The fields of `Tabulated`. Under θ = 10⁻⁶, a ψ that is found numerically is mostly rounding."""
    margins = np.linspace(-8, 8, 65)
    thetas = np.union1d(np.geomspace(1e-6, 1, 301), np.linspace(0.01, 1, 100)).round(12)
    with np.errstate(all="ignore"):
        losses, psis = np.minimum(loss(margins), 1e300), np.maximum.accumulate(np.minimum(loss.psi(thetas), 1e300))
    table = {"margins": margins, "losses": losses, "thetas": thetas, "psis": psis}
    calibrated = None if loss.is_calibrated is None else bool(loss.is_calibrated)
    return {name: values.tolist() for name, values in table.items()} | {"calibrated": calibrated}
