"""Whether a loss of three classes is calibrated (Tewari and Bartlett 2007).

The *gap* of class k at η is the least conditional risk among scores that put k first, less the least of all. A loss
is calibrated when every class that is not the likeliest has a positive gap. A lattice of scores against a lattice of
η is one matrix product, and gives a start for every gap. Each is then polished, since near a tie the lattice alone
would give a smooth loss false gaps of zero.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, as_count, require
from simulate.core.terminal import printable
from simulate.losses.search import lower_hull
from simulate.losses.vector import VectorLoss

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDE = 48
"""The triangle's lattice has this many steps along each side."""
ZERO, POSITIVE = 1e-12, 1e-9
"""As shares of the loss's scale: a gap under the first is none, and one above the second is real."""


def _triangle() -> Floats:
    return floats([(i, j, SIDE - i - j) for i in range(SIDE + 1) for j in range(SIDE + 1 - i)]) / SIDE


def _further_points() -> Floats:
    """Those just beside a tie, where a slight bias shows; and more on the sides, where ψ is often decided."""
    beside = [(level + 0.001, level - 0.001, 1 - 2 * level) for level in np.linspace(0.34, 0.5, 9)]
    sides = [(share, 1 - share, 0) for share in np.linspace(0.5, 1, 51)[1:]]
    return np.vstack([floats(beside + sides)[:, order] for order in itertools.permutations(range(3))])


def gaps_at(loss: VectorLoss, eta: Floats) -> tuple[Floats, Floats]:
    """The gap of each class at each η, and the least risk."""
    steps = np.arange(-12, 13) / 4
    lattice = loss.allowed(floats(list(itertools.product(steps, repeat=3))))
    lattice = np.unique(lattice.round(12), axis=0)
    lattice = loss.allowed(lattice[np.argsort(np.abs(lattice).sum(axis=1), kind="stable")])
    losses = np.minimum(loss(lattice), 1e300)
    if not (losses < 1e300).all(axis=1).any():
        raise InputError("loss: it is not finite at any scores from −3 to 3")
    axes = floats([move for move in itertools.product((0, 1, -1), repeat=3) if any(move)])
    slanted = np.random.default_rng(0).standard_normal((6, 3))
    moves = np.vstack([axes[np.abs(axes).sum(axis=1) <= (1 if loss.sum_to_zero else 3)], slanted, -slanted])
    moves = np.broadcast_to(moves, (len(eta), *moves.shape))
    least = np.empty(eta.shape)
    for k in range(3):
        leads = lattice[:, k] >= lattice.max(axis=1) - 1e-12
        start = lattice[leads][(eta @ losses[leads].T).argmin(axis=1)]
        _, least[:, k] = loss.polished(eta, start, moves, np.full(len(eta), k))
    return least - least.min(axis=1, keepdims=True), least.min(axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """What `calibration` finds.

    Attributes
    ----------
    name : of the loss.
    is_calibrated : for every η, zeros included; None where the numbers cannot say.
    witness : an η at which a class that is not the likeliest has no gap, or None.
    eta, gaps : the η that were tried, and each class's gap at each.
    """

    name: str
    is_calibrated: bool | None
    witness: Floats | None
    eta: Floats
    gaps: Floats
    _loss: VectorLoss = field(kw_only=True)

    def gap(self, eta: ArrayLike, k: int) -> float:
        """What it costs at η to put class k first, ties allowed."""
        shares = floats(eta)
        is_valid = shares.shape == (3,) and (shares >= 0).all() and abs(shares.sum() - 1) < 1e-6
        require(is_valid, "eta", "three probabilities that sum to 1", eta)
        return float(gaps_at(self._loss, shares[None])[0][0, as_count("k", k, 0, 2)])

    @cached_property
    def _hull(self) -> tuple[Floats, Floats]:
        theta, place = np.unique((self.eta.max(axis=1, keepdims=True) - self.eta).round(12), return_inverse=True)
        least = np.full(len(theta), np.inf)
        np.minimum.at(least, place.ravel(), self.gaps.ravel())
        least = np.minimum.accumulate(least[::-1])[::-1]
        knots = lower_hull(theta, least)
        return theta[knots], least[knots]

    def psi(self, theta: ArrayLike) -> Floats:
        """ψ(θ), with ψ(excess risk) ≤ the excess risk in this loss. It is taken over the η that were tried."""
        require(np.all((floats(theta) >= 0) & (floats(theta) <= 1)), "theta", "between 0 and 1", theta)
        return floats(np.interp(floats(theta), *self._hull))

    def __repr__(self) -> str:
        return printable(self._in_words())

    def _in_words(self) -> str:
        if self.witness is not None:
            where = ", ".join(f"{share:.3g}" for share in self.witness)
            only = ""
            if not self.witness.all():
                only = " It fails only where some class has probability 0."
            return f"{self.name} is not calibrated: at η = ({where}), a wrong class can lead at no cost.{only}"
        if self.is_calibrated:
            return f"{self.name} is calibrated: a wrong class has a positive gap at all {len(self.eta):,} η tried."
        return f"{self.name} may or may not be calibrated: some gaps are too small to tell from zero."

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """The triangle of all η, coloured by what the loss's minimiser predicts, under the Bayes boundaries."""
        from simulate.report.triangle import plot_calibration

        return plot_calibration(self, ax)


def _check_runs(failing: Floats) -> Floats:
    """One from the middle of a failing region, and inside the triangle if there is such."""
    inside = failing[failing.all(axis=1)] if failing.all(axis=1).any() else failing
    alike = inside[(np.argsort(inside) == np.argsort(inside[-1])).all(axis=1)]
    return floats(alike[np.linalg.norm(alike - alike.mean(axis=0), axis=1).argmin()])


@checks_types
def calibration(loss: str | Callable[[Floats], Floats], classes: int = 3, sum_to_zero: bool = False) -> Calibration:
    """Whether minimising a loss gives the Bayes rule, with a witness where it does not, and ψ.

    Parameters
    ----------
    loss : softmax, exponential, ovr_quadratic, lee_lin_wahba, ovr_hinge, crammer_singer or weston_watkins; or a
        function from scores of shape (m, K) to the loss for each label, of the same shape.
    classes : 3.
    sum_to_zero : whether the scores must sum to zero. A named loss knows its own constraint.
    """
    if classes != 3:
        raise InputError(
            f"classes must be 3, not {classes}: beyond that the lattice of η and scores is too large to search. A loss "
            "of the margin, for two classes, has is_calibrated and psi of its own"
        )
    own = VectorLoss.of(loss, sum_to_zero)
    eta = np.vstack([_triangle(), _further_points()])
    gaps, least = gaps_at(own, eta)
    scale = float(np.abs(least).max()) or 1.0
    shortfall = eta.max(axis=1, keepdims=True) - eta
    gaps[gaps <= ZERO * scale] = 0.0
    # Just beside a tie, a very flat loss has a gap that rounding hides. There the likeliest class must be seen to lose.
    is_telling = (shortfall > 0.01) | (
        np.where(shortfall == 0, gaps, np.inf).min(axis=1, keepdims=True) > POSITIVE * scale
    )
    fails = ((gaps == 0) & is_telling & (shortfall > 1e-9)).any(axis=1)
    name: Any = loss if isinstance(loss, str) else getattr(loss, "__name__", "the loss").strip("<>")
    if fails.any():
        return Calibration(name, False, _check_runs(eta[fails]), eta, gaps, _loss=own)
    is_clear = (gaps[shortfall > 1e-9] > POSITIVE * scale).all()
    return Calibration(name, True if is_clear else None, None, eta, gaps, _loss=own)
