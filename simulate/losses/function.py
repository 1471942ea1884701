"""A loss from any function."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import BadValueError, require
from simulate.losses.base import Loss


@checks_types
@dataclass(frozen=True)
class FunctionLoss(Loss):
    """The loss φ = `phi`, with everything else derived numerically.

    Parameters
    ----------
    phi, search_range : as for `from_function`.
    """

    phi: Callable[[Floats], Floats]
    search_range: float = 1e9

    def __post_init__(self) -> None:
        require(1 <= self.search_range <= 1e15, "search_range", "between 1 and 1e15", self.search_range)
        try:
            values = self(self._margins)
        except (TypeError, ValueError) as error:
            raise BadValueError(f"phi must take an array of margins, as numpy's functions do: {error}") from error
        require(values.shape == self._margins.shape, "phi", "vectorised, with a value per margin", values.shape)
        if not (values >= 0).all():
            worst = self._margins[~(values >= 0)]
            at = worst[np.argmin(np.abs(worst))]
            raise BadValueError(
                f"phi must be non-negative, but phi({at:g}) = {self(np.array([at]))[0]:g}. "
                "Shift it, write it in a form that is stable there, or lower search_range"
            )
        require(np.isfinite(self(np.zeros(1))[0]), "phi", "finite at 0", np.inf)

    def __call__(self, margin: Floats) -> Floats:
        with np.errstate(all="ignore"):  # np.where evaluates both of its branches
            return floats(self.phi(floats(margin)))


@checks_types
def from_function(phi: Callable[[Floats], Floats], search_range: float = 1e9) -> FunctionLoss:
    """The loss with any vectorised, non-negative φ, convex or not.

    Infima are taken over margins within ±`search_range`, from a grid with a spacing of 1/1024 up to 8 and
    of 0.23% beyond, refined by local search. A dip of φ that is narrower than the grid can be missed.

    Parameters
    ----------
    phi : a function of an array of margins.
    search_range : how far from 0 to look for infima.
    """
    return FunctionLoss(phi, search_range)
