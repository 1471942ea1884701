"""Global minimisation of the conditional risk C_η(a) = η φ(a) + (1−η) φ(−a), for any φ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulate.core.arrays import Floats, Ints, weighted

Phi = Callable[[Floats], Floats]
_GOLDEN = (5**0.5 - 1) / 2


def margin_grid(limit: float) -> Floats:
    """Margins from 0 to `limit`: every 1/1024 up to 8, and a thousand to a decade from 1e-12 on."""
    geometric = np.geomspace(1e-12, limit, round(1000 * np.log10(limit / 1e-12)))
    even = np.arange(8 * 1024 + 1) / 1024
    return np.union1d(even[even < limit], geometric)


def conditional_risk(phi: Phi, eta: Floats, margin: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return weighted(eta, phi(margin)) + weighted(1 - eta, phi(-margin))


def lower_hull(x: Floats, y: Floats) -> Ints:
    """The vertices of the greatest convex minorant of points whose x increases."""
    xs, ys, hull = x.tolist(), y.tolist(), [0]
    for k in range(1, len(xs)):
        while len(hull) > 1:
            i, j = hull[-2:]
            if (ys[j] - ys[i]) * (xs[k] - xs[j]) < (ys[k] - ys[j]) * (xs[j] - xs[i]):
                break
            hull.pop()
        hull.append(k)
    return np.array(hull)


def golden_section(objective: Phi, low: Floats, high: Floats) -> Floats:
    """A local minimiser in each interval [low, high], to 1e-10 of its length."""
    for _ in range(48):
        left, right = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
        falls = objective(right) < objective(left)
        low, high = np.where(falls, left, low), np.where(falls, high, right)
    return np.where(objective(high) < objective(low), high, low)  # φ may jump between the two


@dataclass(frozen=True, eq=False)
class Envelope:
    """The least conditional risk over a range of margins, as a function of η.

    C_η is linear in the point (φ(a), φ(−a)), so only the lower hull of those points can be optimal. The
    hull finds the best of the grid for every η at once, and a local search then leaves the grid.
    """

    phi: Phi
    margins: Floats
    vertices: Ints  # into margins, in the order of the η that they serve
    switches: Floats  # the η at which each vertex hands over to the next

    @classmethod
    def over(cls, phi: Phi, margins: Floats) -> "Envelope":
        # A kink of φ between grid points would distort the hull, so a first pass adds such points.
        coarse = cls._on(phi, margins)
        served = np.r_[0.0, coarse.switches, 1.0]
        probes = np.r_[np.linspace(0, 1, 1025), ((served[1:] + served[:-1]) / 2)[np.diff(served) > 1e-5]]
        return cls._on(phi, np.union1d(margins, coarse.minimiser(probes)))

    @classmethod
    def _on(cls, phi: Phi, margins: Floats) -> "Envelope":
        with np.errstate(over="ignore"):
            right, wrong = np.minimum(phi(margins), 1e150), np.minimum(phi(-margins), 1e150)
        order = np.lexsort((np.abs(margins), right, wrong))
        order = order[np.r_[True, np.diff(np.minimum.accumulate(right[order])) < 0]]
        vertices = order[lower_hull(wrong[order], right[order])]
        cost, gain = np.diff(wrong[vertices]), -np.diff(right[vertices])
        return cls(phi, margins, vertices, np.maximum.accumulate(cost / (cost + gain)))

    def minimiser(self, eta: Floats) -> Floats:
        best = self.vertices[np.where(eta < 1, np.searchsorted(self.switches, eta), -1)]
        # Neighbours can be a rounding error apart, so the interval reaches a few points to each side.
        low = self.margins[np.maximum(best - 3, 0)]
        high = self.margins[np.minimum(best + 3, len(self.margins) - 1)]
        refined = golden_section(lambda a: conditional_risk(self.phi, eta, a), low, high)
        better = conditional_risk(self.phi, eta, refined) < conditional_risk(self.phi, eta, self.margins[best])
        return np.where(better, refined, self.margins[best])
