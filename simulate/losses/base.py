"""What every loss offers. A subclass gives φ; the rest is derived numerically unless it has a closed form."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.core.names import named
from simulate.core.trust import withdraw
from simulate.losses import shape
from simulate.losses.line import line_minimum
from simulate.losses.search import Envelope, conditional_risk, golden_section, lower_hull, margin_grid


@dataclass(frozen=True, eq=False)
class TightExample:
    """A distribution on two points and a score on them, for which the ψ bound is an equality.

    Attributes
    ----------
    mass, eta, score : at each of the two points.
    excess_risk, excess_phi_risk : θ and ψ(θ).
    """

    mass: Floats
    eta: Floats
    score: Floats
    excess_risk: float
    excess_phi_risk: float


class Loss(ABC):
    """A non-negative function φ of the margin y·f(x)."""

    search_range: float = 1e9
    """Numerical infima are taken over margins from −search_range to search_range."""

    def __init_subclass__(cls, **options: Any) -> None:
        """A built-in loss's closed forms are those of its own φ, and not of one that a subclass gives."""
        super().__init_subclass__(**options)
        derived = {name for name in vars(Loss) if not name.startswith("__")} - {"search_range", "_abc_impl"}
        withdraw(cls, Loss, derived, rest_on=["__call__"])

    @abstractmethod
    def __call__(self, margin: Floats) -> Floats:
        """φ(a)."""

    def derivative(self, margin: Floats) -> Floats:
        """φ′(a)."""
        h = 1e-6 * (1 + np.abs(margin))
        return floats((self(margin + h) - self(margin - h)) / (2 * h))

    def second_derivative(self, margin: Floats) -> Floats:
        """φ″(a)."""
        h = 1e-4 * (1 + np.abs(margin))
        return floats((self(margin + h) - 2 * self(margin) + self(margin - h)) / h**2)

    def weights(self, margin: Floats) -> Floats:
        """−φ′ up to a common positive factor, which a loss may choose so that they cannot all underflow."""
        return -self.derivative(margin)

    def line_search(self, margin: Floats, direction: Floats, mass: Floats, weights: Floats) -> float:
        """The a ≥ 0, perhaps infinite, that minimises Σ mass·φ(margin + a·direction) for a convex φ.

        `weights` is mass·weights(margin), on any scale, for the losses that can start from it.
        """
        return line_minimum(lambda a: float((mass * direction) @ self.weights(margin + a * direction)))

    def conditional_risk(self, eta: ArrayLike, margin: ArrayLike) -> Floats:
        """C_η(a) = η φ(a) + (1−η) φ(−a)."""
        return conditional_risk(self, floats(eta), floats(margin))

    def minimiser(self, eta: ArrayLike) -> Floats:
        """An a that attains H(η). For one at infinity the search gives a finite a that does as well."""
        return self._anywhere.minimiser(floats(eta))

    def probability(self, score: ArrayLike) -> Floats | None:
        """The inverse link: the η whose minimiser is this score, within [0, 1]. None for a loss that has none."""
        if not (self.is_convex and self.is_differentiable and self.is_calibrated):
            return None
        score = floats(score)
        with np.errstate(all="ignore"):
            eta = 1 / (1 + self.derivative(score) / self.derivative(-score))
        return np.clip(np.where(np.isnan(eta), score > 0, eta), 0.0, 1.0)

    def optimal_risk(self, eta: ArrayLike) -> Floats:
        """H(η) = inf_a C_η(a)."""
        return self.conditional_risk(eta, self._anywhere.minimiser(floats(eta)))

    def wrong_sign_risk(self, eta: ArrayLike) -> Floats:
        """H⁻(η) = inf of C_η(a) over a(2η−1) ≤ 0."""
        eta = np.maximum(floats(eta), 1 - floats(eta))
        return self.conditional_risk(eta, self._wrong_sign_minimiser(eta))

    def gap(self, theta: ArrayLike) -> Floats:
        """H⁻ − H at η = (1+θ)/2."""
        eta = (1 + floats(theta)) / 2
        return np.maximum(self.wrong_sign_risk(eta) - self.optimal_risk(eta), 0.0)

    def psi(self, theta: ArrayLike) -> Floats:
        """ψ(θ), the greatest convex minorant of the gap on [0, 1]."""
        if self.is_convex:  # H⁻ = φ(0) and H is concave, or the gap is 0
            return self.gap(theta)
        return np.minimum(self.gap(theta), np.interp(floats(theta), *self._hull))

    def psi_inverse(self, value: ArrayLike) -> Floats:
        """The largest θ with ψ(θ) ≤ value: the bound on the excess risk that an excess φ-risk gives."""
        value = floats(value)
        low, high = np.zeros_like(value), np.ones_like(value)
        for _ in range(52):
            middle = (low + high) / 2
            within = self.psi(middle) <= value
            low, high = np.where(within, middle, low), np.where(within, high, middle)
        low = np.where((value <= 0) & bool(self.is_calibrated), 0.0, low)
        return np.where(np.isnan(value), np.nan, np.where(value >= self.psi(1.0), 1.0, low))

    def tight_example(self, theta: float) -> TightExample:
        """Two points and a score with excess risk θ and excess φ-risk ψ(θ), to the accuracy of ψ."""
        require(0 <= theta <= 1, "theta", "between 0 and 1", theta)
        ends, share = np.array([theta, theta], dtype=np.float64), 0.5
        if self.gap(theta) > self.psi(theta) + 1e-9:
            knots = self._hull[0]
            ends = knots[np.searchsorted(knots, theta) + np.array([-1, 0])]
            share = (ends[1] - theta) / (ends[1] - ends[0])
        mass, eta = np.array([share, 1 - share]), (1 + ends) / 2
        score = self._wrong_sign_minimiser(eta)
        excess = self.conditional_risk(eta, score) - self.optimal_risk(eta)
        return TightExample(mass, eta, score, float(mass @ ends), float(mass @ excess))

    @cached_property
    def is_convex(self) -> bool:
        return shape.is_convex(self, self._margins)

    @cached_property
    def is_differentiable(self) -> bool:
        return not shape.has_kink(self, min(self.search_range, 32.0))

    @cached_property
    def is_calibrated(self) -> bool | None:
        """Whether H⁻(η) > H(η) for every η ≠ ½; None where the numbers cannot decide."""
        if self.is_convex:
            return shape.convex_is_calibrated(self)
        theta = np.union1d(np.geomspace(1e-4, 1, 257), np.linspace(0.01, 1, 1981))
        scale = float(self.wrong_sign_risk(0.5)) + float(self.wrong_sign_risk(1.0))
        closed = self.gap(theta) <= 1e-13 * scale
        if not closed.any():
            return True
        # Near θ = 0 a true gap can hide in rounding, and so can one that opens beyond the search range.
        far = self(np.array([self.search_range / 2, self.search_range]))
        if theta[closed].max() >= 0.1 and far[1] >= far[0] - 1e-13 * scale:
            return False
        return None

    @cached_property
    def dominance(self) -> float:
        """The least γ with γ·φ(a) ≥ 1 for all a ≤ 0; infinite where φ reaches 0 there."""
        wrong = self._margins[self._margins <= 0]
        with np.errstate(over="ignore"):
            best = int(np.argmin(self(wrong)))
            low, high = wrong[[max(best - 1, 0)]], wrong[[min(best + 1, len(wrong) - 1)]]
            least = float(self(np.r_[wrong[best], golden_section(self, low, high)]).min())
        return 1 / least if least > 0 else np.inf

    def _wrong_sign_minimiser(self, eta: Floats) -> Floats:
        """An a ≤ 0 that attains H⁻(η), for η ≥ ½."""
        return self._wrong_side.minimiser(eta)

    @cached_property
    def _margins(self) -> Floats:
        half = margin_grid(self.search_range)
        return np.concatenate([-half[:0:-1], half])

    @cached_property
    def _anywhere(self) -> Envelope:
        return Envelope.over(self, self._margins)

    @cached_property
    def _wrong_side(self) -> Envelope:
        return Envelope.over(self, self._margins[self._margins <= 0])

    @cached_property
    def _hull(self) -> tuple[Floats, Floats]:
        """The vertices (θ, ψ(θ)). The ends of a chord can be kinks of the gap, so the grid closes in on them."""
        theta = np.union1d(np.linspace(0, 1, 4097), 1 - np.geomspace(1e-14, 1e-2, 1000))
        gap = self.gap(theta)
        for width in (2.0**-12, 2.0**-17, 2.0**-22):
            knots = lower_hull(theta, gap)
            chords = np.flatnonzero(np.diff(theta[knots]) > 2.0**-10)
            ends = theta[np.union1d(knots[chords], knots[chords + 1])]
            added = np.clip(ends[:, None] + width * np.linspace(-1, 1, 65), 0, 1).ravel()
            theta, first = np.unique(np.r_[theta, added], return_index=True)
            gap = np.r_[gap, self.gap(added)][first]
        knots = lower_hull(theta, gap)
        return theta[knots], gap[knots]


def as_loss(value: Any) -> Loss:
    """A loss, or the class of one that needs no parameters."""
    value = named("loss", value)
    is_ready = inspect.isclass(value) and issubclass(value, Loss) and not inspect.isabstract(value)
    if is_ready and all(p.default is not p.empty for p in inspect.signature(value).parameters.values()):
        value = value()
    require(isinstance(value, Loss), "loss", "a loss such as Exponential() or from_function(phi)", value)
    return cast(Loss, value)
