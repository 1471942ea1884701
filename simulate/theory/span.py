"""The best score in the span of a base class.

With t → ∞ and t = o(n), boosting tends to the score of least φ-risk in the span, but far too slowly to show it. So
that score is solved for. On a finite support the solve is exact. Elsewhere the span of stumps, which is all additive
functions, is approximated by linear splines, and P by Sobol' points.

The solve gives each point a score and a *doubt* about it. The excess is then bracketed by taking, at each point, the
best and the worst score within the doubt. So where the score is zero on a region, and noise would pick the sign, the
interval spans every choice. So it does where φ has a straight piece, along which several scores are equally good.

Splines check themselves on fresh points, and are refined where an additive function could still gain.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simulate.core.arrays import Bools, Floats, Ints, dense, floats, places_among, weighted
from simulate.core.classes import Classes
from simulate.core.trust import acts_as
from simulate.design.measurement import Job, Rows, as_columns
from simulate.distributions import Distribution
from simulate.distributions.base import SETS
from simulate.distributions.scenario import Scenario
from simulate.learners import Columns, Learner
from simulate.learners.base import known_facts
from simulate.losses import Loss
from simulate.risk import Metric
from simulate.theory.newton import Functions, flat_directions, is_straight, minimise
from simulate.theory.population_fits import HUGE_N
from simulate.theory.splines import Splines

FITS = 4
SIZES_BY_DIMENSION = {2: (17, 64), 5: (17, 32), 20: (16, 16), math.inf: (15, 12)}
"""Up to each dimension: the base-2 logarithm of a fit's points, and a spline's pieces, before any effort."""

HALVINGS = 5
MAX_SPLINE_DIMENSION = 50
MAX_FUNCTIONS = 1500
MAX_SEARCHED_POINTS = 300
FEWEST_OF_A_CLASS = 100
LEAST_DOUBT = 1e-9
"""The doubt about a score that has a closed form, which matters only where it is at a tie."""
CHANCE = 0.15
"""The share of an interval's width that its lower end gives up, for points that leave their doubt by chance."""


class Scored(NamedTuple):
    """Points that stand for the distribution that judges, with the best score at each."""

    eta: Floats
    mass: Floats
    score: Floats
    doubt: Floats
    is_rough: bool = False
    """Whether the score is known to be far from the best, so that what it leaves may be no floor at all."""


class _Refined(NamedTuple):
    """Splines with their fits, their number of pieces on each coordinate, and the doubt about what they miss."""

    splines: Splines
    fits: Floats
    counts: Ints
    missed: float
    is_rough: bool


class _ZeroOne(Metric):
    def excess(self, eta: Floats, score: Floats, probability: Floats | None) -> Floats:
        return Classes.of(eta).regret(eta, score)


def can_solve(P: Distribution, learner: Learner) -> bool:
    facts = known_facts(learner, P.d)
    if acts_as(learner, Columns):
        return P.d <= 4 * MAX_SPLINE_DIMENSION
    if P.support is None:
        return facts.additive and P.d <= MAX_SPLINE_DIMENSION
    if facts.additive:
        return sum(len(np.unique(column)) for column in P.support[0].T) <= MAX_FUNCTIONS
    return bool(facts.exact and facts.binary) and len(P.support[1]) <= MAX_SEARCHED_POINTS


def basis_on_support(X: Floats, learner: Learner) -> Functions:
    """Functions that span, at these few points, all that the learner can give."""
    if acts_as(learner, Columns):
        return Functions.full(X)
    if known_facts(learner, X.shape[1]).additive:  # an indicator for each value of each coordinate
        levels = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
        ends = np.cumsum(levels.max(axis=0) + 1)
        return Functions(levels + np.r_[0, ends[:-1]], np.ones(X.shape), int(ends[-1]))
    # An exact search finds an edge in a random direction outside the span so far, unless nothing is left to find.
    rng = np.random.default_rng(0)
    search, found = learner.prepare(X, rng), np.empty((len(X), 0))
    while found.shape[1] < len(X):
        direction = _outside(found, rng.standard_normal(len(X)))
        new = _outside(found, search(dense(direction / np.abs(direction).sum()))(X))
        if np.linalg.norm(new) < 1e-7:
            break
        found = np.column_stack([found, new / np.linalg.norm(new)])
    return Functions.full(np.eye(len(X)) if found.shape[1] == len(X) else found)


def _outside(orthonormal: Floats, vector: Floats) -> Floats:
    for _ in range(2):  # once leaves the rounding of the basis
        vector = vector - orthonormal @ (orthonormal.T @ vector)
    return vector


def solved_exactly(basis: Functions, eta: Floats, mass: Floats, loss: Loss) -> tuple[Floats, Floats]:
    """The best score at each point of a basis, and the doubt about it."""
    solution = minimise(basis, mass * eta, mass * (1 - eta), loss, np.zeros(basis.size), tolerance=1e-20, steps=80)
    score = basis.scores(solution.coefficients)
    if solution.gain > 1e-10:
        return score, np.full(len(score), np.inf)
    doubt = 1e-7 + 4 * np.abs(basis.scores(solution.last_step))
    is_free = _has_free_sign(flat_directions(basis, eta, score, loss), basis, eta, score, loss)
    return score, np.where(is_free, np.inf, doubt)


def _has_free_sign(direction: Floats | None, basis: Functions, eta: Floats, score: Floats, loss: Loss) -> Bools:
    """Where another score of the same φ-risk may have the other sign. `direction` is from `flat_directions`."""
    if direction is None:
        return np.zeros(len(score), bool)
    return (np.abs(basis.scores(direction)) > 1e-5) & is_straight(loss, eta, score, to_zero=True)


def _rests_on_tails(eta: Floats, score: Floats, loss: Loss) -> bool:
    """Whether the largest 8192nd of the scores have a 200th of the pull on a fit. Of normal ones they have less.

    A larger population sample would then give another fit, since the φ-risk of a linear score is barely finite, or not
    at all.
    """
    up, down = weighted(eta, score * loss.derivative(score)), weighted(1 - eta, score * loss.derivative(-score))
    farthest = np.argsort(np.abs(score))[-(len(score) // 8192) :]
    return bool(np.abs(up - down)[farthest].sum() > (np.abs(up) + np.abs(down)).sum() / 200)


def missed_gains(X: Floats, slope: Floats, curvature: Floats) -> tuple[Floats, float]:
    """For each coordinate, the φ-risk that a function of it could still take off a score; and the mean curvature.

    That is the variance of the slope's conditional mean, over twice the curvature. For independent points, the mean
    product of the slopes at neighbours along the coordinate estimates that variance, however fine the function is. A
    single stump's edge would miss a fine one.
    """
    bend = max(float(curvature.mean()), 1e-3 * float(np.abs(slope).mean()), 1e-300)
    along = (slope[np.argsort(column, kind="stable")] for column in X.T)
    products = [own[1:] * own[:-1] for own in along]
    beyond_noise = floats([own.mean() - 4 * own.std() / math.sqrt(len(own)) for own in products])
    return np.maximum(beyond_noise, 0) / (2 * bend), bend


@dataclass(frozen=True)
class BestScore(Job):
    """An interval on each excess of the best score in the span. `is_dense` says that it is the best score of all."""

    distribution: Distribution
    learner: Learner
    loss: Loss
    metrics: tuple[Metric, ...]
    is_dense: bool
    effort: int = 0
    table = "span"
    revision = 2  # the solve checks itself, and a tie counts for every metric

    @property
    def _scenario(self) -> Scenario:
        return Scenario(self.distribution, two_labels=True)

    @property
    def _distribution(self) -> Distribution:
        return self._scenario.at(HUGE_N).train

    @property
    def _size(self) -> tuple[int, int]:
        """The base-2 logarithm of the number of points in one fit, and the number of pieces in a spline."""
        d = self._distribution.d
        level, pieces = next(size for most, size in SIZES_BY_DIMENSION.items() if d <= most)
        level = min(level + 2 * self.effort, 25 - (d - 1).bit_length())
        return level, min(pieces * 2 ** (self.effort // 2), MAX_FUNCTIONS // d)

    def run(self, rng: np.random.Generator) -> Rows:
        train, test_distribution = self._scenario.at(HUGE_N, rng)
        is_exact = train.support is not None
        if is_exact:
            scored = self._on_support(train, test_distribution)
        else:
            scored = self._on_points(train, test_distribution, rng)
        rows = self._rows(scored, train, test_distribution)

        def phi_risk(f: Floats) -> float:
            excess = self.loss.conditional_risk(scored.eta, f) - self.loss.optimal_risk(scored.eta)
            return float(weighted(scored.mass, np.maximum(excess, 0)).sum())

        value = phi_risk(scored.score)
        # At a minimum the error is of second order, so the first order is taken out by moving both ways.
        doubt = np.minimum(scored.doubt, 1.0)
        error = abs((phi_risk(scored.score + doubt) + phi_risk(scored.score - doubt)) / 2 - value)
        rows.append({"metric": "excess_phi_risk", "low": max(value - error, 0), "value": value, "high": value + error})
        return as_columns([row | {"points": len(scored.eta), "exact": is_exact} for row in rows])

    def _on_support(self, P: Distribution, test_distribution: Distribution) -> Scored:
        assert P.support is not None and test_distribution.support is not None
        X, mass = P.support
        if self.is_dense:
            score, doubt = self._optimal(P.eta(X))
        else:
            score, doubt = solved_exactly(basis_on_support(X, self.learner), P.eta(X), mass, self.loss)
        test, test_mass = test_distribution.support
        if test is not X:
            rows = places_among(test, X)
            score, doubt = score[rows], doubt[rows]
        return Scored(test_distribution.eta(test), test_mass, score, doubt)

    def _optimal(self, eta: Floats) -> tuple[Floats, Floats]:
        """Where η is ½, noise picks the sign. That costs nothing unless another η or another metric judges."""
        return np.nan_to_num(self.loss.minimiser(eta), posinf=30, neginf=-30), np.full(len(eta), LEAST_DOUBT)

    def _on_points(self, P: Distribution, test_distribution: Distribution, rng: np.random.Generator) -> Scored:
        level, pieces = self._size
        test = test_distribution.rows(test_distribution.test_points(2 ** (level + 1), rng))
        eta, mass = test_distribution.eta(test), np.full(len(test), 1 / len(test))
        if self.is_dense:
            return Scored(eta, mass, *self._optimal(eta if P is test_distribution else P.eta(test)))
        population_fits = [P.rows(P.even_points(level, rng)) for _ in range(FITS)]
        if acts_as(self.learner, Columns):
            fits = self._fits(Functions.full, P, population_fits)
            score, doubt = self._scored(Functions.full, fits, P, population_fits[0], test)
            if any(_rests_on_tails(P.eta(X), X @ fit, self.loss) for X, fit in zip(population_fits, fits, strict=True)):
                return Scored(eta, mass, score, np.full(len(score), np.inf), is_rough=True)
            return Scored(eta, mass, score, doubt)
        fine, fits, counts, missed, is_rough = self._refined(P, population_fits, pieces, rng)
        coarse = self._splines(P, population_fits[0], counts // 2)
        score, doubt = self._scored(fine.at, fits, P, population_fits[0], test)
        doubt += missed
        doubt += np.abs(score - coarse.at(test).scores(self._fits(coarse.at, P, population_fits).mean(axis=0))) / 2
        doubt += fine.doubt_at_jumps(fits.mean(axis=0), test)
        if P is not test_distribution:
            # Beyond its knots a spline says nothing, which matters if the test distribution has moved its mass there.
            is_beyond = [(x < own[0]) | (x > own[-1]) for x, own in zip(test.T, fine.knots, strict=True)]
            if np.mean(is_beyond, axis=1).max() > 200 / len(population_fits[0]):
                doubt[np.any(is_beyond, axis=0)] = np.inf
        return Scored(eta, mass, score, doubt, is_rough)

    def _scored(
        self, basis_at: Callable[[Floats], Functions], fits: Floats, P: Distribution, population: Floats, test: Floats
    ) -> tuple[Floats, Floats]:
        """The mean of several fits at each test point, and the doubt that their spread and any straight piece leave."""
        basis, fitted = basis_at(test), basis_at(population)
        scores = floats([basis.scores(coefficients) for coefficients in fits])
        score, doubt = scores.mean(axis=0), 1e-7 + 3 * scores.std(axis=0, ddof=1) / math.sqrt(len(fits))
        direction = flat_directions(fitted, P.eta(population), fitted.scores(fits[0]), self.loss)
        if direction is not None:
            doubt[_has_free_sign(direction, basis, P.eta(test), score, self.loss)] = np.inf
        return score, doubt

    def _refined(
        self, P: Distribution, population_fits: list[Floats], pieces: int, rng: np.random.Generator
    ) -> _Refined:
        """A coordinate gets four times the pieces while a tenth of the excess φ-risk is there to be gained along it."""
        fresh = P.rows(P.draw(len(population_fits[0]), rng))
        eta, counts = P.eta(fresh), np.full(P.d, pieces)
        while True:
            splines = self._splines(P, population_fits[0], counts)
            fits = self._fits(splines.at, P, population_fits)
            score = splines.at(fresh).scores(fits.mean(axis=0))
            first, second = self.loss.derivative, self.loss.second_derivative
            slope = weighted(eta, first(score)) - weighted(1 - eta, first(-score))
            gains, bend = missed_gains(fresh, slope, weighted(eta, second(score)) + weighted(1 - eta, second(-score)))
            excess = float(np.mean(self.loss.conditional_risk(eta, score) - self.loss.optimal_risk(eta)))
            is_coarse = gains > max(excess / 10, 1e-4)
            finer = np.where(is_coarse, 4 * counts, counts)
            if not is_coarse.any() or finer.sum() > MAX_FUNCTIONS or finer.max() > len(fresh) / 100:
                missed = 2 * math.sqrt(2 * gains.sum() / bend)  # twice the root mean square of the missing function
                return _Refined(splines, fits, counts, missed, bool(is_coarse.any()))
            counts = finer

    def _splines(self, P: Distribution, X: Floats, pieces: Ints) -> Splines:
        splines = Splines.over(X, pieces)
        for _ in range(HALVINGS):
            finer = splines.halved_at_jumps(self._fits(splines.at, P, [X])[0], X)
            if not splines.size < finer.size <= MAX_FUNCTIONS:
                break
            splines = finer
        return splines

    def _fits(self, basis_at: Callable[[Floats], Functions], P: Distribution, population_fits: list[Floats]) -> Floats:
        """The coefficients of a fit to each population sample. Each fit starts from the last."""
        fits: list[Floats] = []
        for X in population_fits:
            basis, eta = basis_at(X), P.eta(X)
            start = fits[-1] if fits else np.zeros(basis.size)
            solution = minimise(basis, eta / len(X), (1 - eta) / len(X), self.loss, start, 1e-10, steps=20)
            fits.append(solution.coefficients)
        return floats(fits)

    def _rows(self, scored: Scored, train: Distribution, test: Distribution) -> list[dict[str, str | float]]:
        """A further metric may weigh a rare class up, so it gets none unless the points have seen enough of each."""
        rows, is_sampled = [], test.support is None
        has_rare_class = is_sampled and min(test.priors[test.priors > 0]) * len(scored.mass) < FEWEST_OF_A_CLASS
        metrics = {"excess_risk": _ZeroOne()} | {metric.column: metric.for_law(test) for metric in self.metrics}
        for name, metric in metrics.items():
            terms = self._terms(metric, scored)
            is_sure = self._holds_the_best(train, test) and not terms[0] @ scored.mass > 1e-12  # sampled or not
            if is_sure or name == "excess_risk" or not has_rare_class:
                rows.append(self._ends(name, terms, scored, is_sampled and not is_sure))
        return rows

    def _holds_the_best(self, train: Distribution, test: Distribution) -> bool:
        return self.is_dense and train is test

    def _terms(self, metric: Metric, scored: Scored) -> Floats:
        doubt = np.minimum(scored.doubt, 1e3)
        choices = [scored.score, scored.score - doubt, scored.score + doubt]
        # A metric that is least at the optimal score may be so between the two ends.
        choices.append(np.clip(self.loss.minimiser(scored.eta), choices[1], choices[2]))
        return floats([metric.excess(scored.eta, f, self.loss.probability(f)) for f in choices])

    def _ends(self, name: str, terms: Floats, scored: Scored, is_sampled: bool) -> dict[str, str | float]:
        """`terms` has a metric at each point under the best score, and then under others within the doubt."""
        low, value, high = (float(scored.mass @ row) for row in (terms.min(axis=0), terms[0], terms.max(axis=0)))
        if is_sampled:
            error = float(terms[0].reshape(SETS, -1).mean(axis=1).std(ddof=1)) / math.sqrt(SETS)
            low, high = low - CHANCE * (high - low) - 4 * error, high + 2 * error + 0.1 / len(scored.mass)
        if scored.is_rough:
            low = 0.0
        nothing = 10 * LEAST_DOUBT if self.is_dense else 1e-12
        low, value, high = (0.0 if end < nothing else end for end in (low, value, high))
        return {"metric": name, "low": low, "value": value, "high": high}

    def seconds(self) -> float:
        if self.is_dense or self._distribution.support is not None:
            return 0.2
        return 2.0 ** self._size[0] * (1e-5 + 1e-7 * self._distribution.d**2)

    def memory(self) -> float:
        support, d = self._distribution.support, self._distribution.d
        if support is None:
            return 2.0 ** self._size[0] * (600 + 200 * d)
        return len(support[1]) * (200.0 + 32 * d)
