"""The best scores in the span, for more than two classes.

One against the rest tends to the largest of K binary minimisers, each of which `span.py` finds. SAMME tends to the
minimiser of its own loss over scores that sum to zero. As for two classes, each score has a doubt, and an interval
spans whatever the scores may predict within it.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from simulate.core.arrays import Floats, floats, places_among, weighted
from simulate.design.measurement import Rows, as_columns
from simulate.distributions import Distribution
from simulate.distributions.multiclass import TwoLabels
from simulate.distributions.scenario import Scenario
from simulate.losses.classes import ClassLoss, EachAgainstRest
from simulate.risk import Metric
from simulate.theory.newton import minimise_votes
from simulate.theory.population_fits import HUGE_N
from simulate.theory.span import LEAST_DOUBT, BestScore, Scored, basis_on_support, missed_gains
from simulate.theory.splines import Splines

FITS = 3
MAX_UNKNOWNS = 800
FEWEST_PIECES, MOST_PIECES = 6, 32
MAX_ENTRIES = 2**24
"""Of the matrix of functions at a support's points."""


def _pieces(P: Distribution) -> int:
    return min(MAX_UNKNOWNS // (P.d * P.n_classes) - 1, MOST_PIECES)


def can_solve_votes(P: Distribution) -> bool:
    if P.support is None:
        return _pieces(P) >= FEWEST_PIECES
    size = sum(len(np.unique(column)) for column in P.support[0].T)
    return size * P.n_classes <= 2 * MAX_UNKNOWNS and size * len(P.support[1]) <= MAX_ENTRIES


def has_every_class(P: Distribution) -> bool:
    """Whether η > 0 throughout, as far as some thousands of points show."""
    X = P.support[0] if P.support else P.rows(P.draw(4096, np.random.default_rng(0)))
    return bool((P.eta(X) > 0).all())


@dataclass(frozen=True)
class BestScores(BestScore):
    """`loss` is that of each binary fit, and `of_all` the one that the method as a whole minimises."""

    of_all: ClassLoss = field(kw_only=True)

    @property
    def _scenario(self) -> Scenario:
        return Scenario(self.distribution)

    def run(self, rng: np.random.Generator) -> Rows:
        train, test = self._scenario.at(HUGE_N, rng)
        if self.is_dense:
            scored = self._dense(train, test, rng)
        elif isinstance(self.of_all, EachAgainstRest):
            scored = self._each_class(train, test, rng)
        elif train.support:
            scored = self._votes_on_support(train, test)
        else:
            scored = self._votes_on_points(train, test, rng)
        is_sampled = test.support is None
        rows = self._rows(scored, train, test)
        excess = self.of_all.conditional_risk(scored.eta, scored.score) - self.of_all.optimal_risk(scored.eta)
        value = float(weighted(scored.mass, np.maximum(excess, 0)).sum())
        error = value * (0.05 if is_sampled else 1e-6)
        rows.append({"metric": "excess_phi_risk", "low": value - error, "value": value, "high": value + error})
        return as_columns([row | {"points": len(scored.eta), "exact": not is_sampled} for row in rows])

    def _holds_the_best(self, train: Distribution, test: Distribution) -> bool:
        """Flips that keep the likeliest class leave nothing at any point either."""
        return self.is_dense

    def _terms(self, metric: Metric, scored: Scored) -> Floats:
        """Each class in turn gets all the benefit of the doubt, and then none."""
        doubt, signs = np.minimum(scored.doubt, 30), 2 * np.eye(scored.eta.shape[1]) - 1
        choices = [scored.score, *(scored.score + sign * doubt for sign in (*signs, *-signs))]
        choices.append(np.clip(self.of_all.minimiser(scored.eta), scored.score - doubt, scored.score + doubt))
        return floats([metric.excess(scored.eta, f, self.of_all.shares(f)) for f in choices])

    def _points(self, test: Distribution, rng: np.random.Generator) -> tuple[Floats, Floats]:
        if test.support:
            return test.support
        X = test.rows(test.test_points(min(2**17, 2**21 // test.n_classes), rng))
        return X, np.full(len(X), 1 / len(X))

    def _dense(self, train: Distribution, test: Distribution, rng: np.random.Generator) -> Scored:
        """Where classes tie, noise picks one. That costs nothing unless another η or another loss judges."""
        X, mass = self._points(test, rng)
        score = self.of_all.minimiser(train.eta(X))
        return Scored(test.eta(X), mass, score, np.full(score.shape, LEAST_DOUBT))

    def _each_class(self, train: Distribution, test: Distribution, rng: np.random.Generator) -> Scored:
        """All classes draw the same points, since each starts from one seed."""
        seed, each = rng.integers(2**63), []
        for k in range(train.n_classes):
            own = TwoLabels(train, k)
            judge = own if test is train else TwoLabels(test, k)
            if own.support:
                each.append(self._on_support(own, judge))
            else:
                each.append(self._on_points(own, judge, np.random.default_rng(seed)))
        eta, _, score, doubt, is_rough = (np.array(column).T for column in zip(*each, strict=True))
        return Scored(eta, each[0].mass, score, doubt, bool(is_rough.any()))

    def _votes_on_support(self, train: Distribution, test: Distribution) -> Scored:
        assert train.support is not None and test.support is not None
        X, mass = train.support
        values = basis_on_support(X, self.learner).as_matrix()
        (coefficients,), (step,) = minimise_votes(values[None], (mass[:, None] * train.eta(X))[None], steps=80)
        judged = values[places_among(test.support[0], X)]
        return Scored(test.eta(test.support[0]), test.support[1], judged @ coefficients, 1e-5 + 4 * abs(judged @ step))

    def _votes_on_points(self, train: Distribution, test: Distribution, rng: np.random.Generator) -> Scored:
        """By splines on several population samples.

        The doubt is their spread, and the change from half as many pieces.
        """
        X, mass = self._points(test, rng)
        level = (16 if train.d <= 2 else 14) + min(self.effort, 2)
        population_fits = [train.rows(train.even_points(level, rng)) for _ in range(FITS)]
        fresh = train.rows(train.draw(2**15, rng))

        def fitted(pieces: int, population: Floats) -> Floats:
            """The scores at the test points, and then at the fresh ones."""
            splines = Splines.over(population_fits[0], np.full(train.d, pieces))
            masses = train.eta(population) / len(population)
            (coefficients,), _ = minimise_votes(splines.at(population).as_matrix()[None], masses[None], steps=15)
            basis = splines.at(np.vstack([X, fresh]))
            return np.column_stack([basis.scores(column.copy()) for column in coefficients.T])

        fits = floats([fitted(_pieces(train), population) for population in population_fits])
        score = fits.mean(axis=0)
        doubt = 3 * fits.std(axis=0, ddof=1) / math.sqrt(FITS) + np.abs(
            score - fitted(_pieces(train) // 2, population_fits[0])
        )
        eta = train.eta(fresh)
        pulls = eta * self.of_all(score[len(X) :])
        slopes, bend = pulls - pulls.mean(axis=1, keepdims=True), pulls.mean(axis=1)
        missed = sum(missed_gains(fresh, slope, bend)[0].sum() for slope in slopes.T)
        is_rough = missed > max(np.mean(pulls.sum(axis=1) - self.of_all.optimal_risk(eta)) / 10, 1e-4)
        if is_rough:
            doubt += 30
        return Scored(test.eta(X), mass, score[: len(X)], doubt[: len(X)], bool(is_rough))

    def seconds(self) -> float:
        return self._distribution.n_classes * super().seconds()

    def memory(self) -> float:
        return super().memory() + 5e8
