"""A sample of counts is an ordinary sample: the same distribution, and the same path."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from simulate import distributions as D
from simulate import learners as L
from simulate import methods as M
from simulate.core import InputError, PowerLaw
from simulate.losses import Exponential, TruncatedQuadratic
from simulate.methods.base import uniform
from simulate.samples import counted, counts
from simulate.samples.counts import LineSample
from simulate.samples.draws import binomials
from simulate.samples.tally import draw_tally
from simulate.study import Serial, Study
from simulate.sweep import Measurement


class Slope(D.Distribution):
    """Box masses in Python, which have no compiled form."""

    d = 1

    def from_uniform(self, U):
        return U

    def eta(self, X):
        return self.rows(X)[:, 0]

    def box_masses(self, edges):
        x = np.clip(edges[0], 0, 1)
        positive = np.diff(x) * (x[1:] + x[:-1]) / 2
        return positive, np.diff(x) - positive


LINES = [
    D.Triangle(3),
    D.Tsybakov(0.5),
    D.Stripes(3, 1),
    D.Ringnorm(1),
    D.LabelNoise(D.Threenorm(1)),
    D.PureNoise(),
    Slope(),
]
named = {"ids": lambda part: type(part).__name__}


def line(P, n, seed=0):
    return LineSample(P, n, np.random.default_rng(seed))


def assert_same_path(method, sample, loss, rounds):
    X, y = sample.points()
    counts, points = (
        method.fit_line(sample, loss, rounds),
        method.fit(M.Problem(X, y, uniform(len(y)), loss=loss, rounds=rounds)),
    )
    assert len(y) == sample.n and counts.stopped == points.stopped
    assert_array_equal(counts.hypotheses.threshold, points.hypotheses.threshold)
    assert_allclose([counts.steps, counts.errors], [points.steps, points.errors], atol=1e-8)
    tally = sample.tally(counts.score().cuts(0))
    assert tally.mean(tally.y * counts.score()(tally.X) <= 0) == pytest.approx(np.mean(y * counts.score()(X) <= 0))


@pytest.mark.parametrize("P", LINES, **named)
@pytest.mark.parametrize(
    "method", [M.AdaBoost(), M.BoundedStep(0.5, 0.2), M.LogitBoost(), M.L2Boost(), M.MadaBoost()], **named
)
def test_counts_take_the_path_of_their_points(P, method):
    for n in (1, 2, 3, 10, 100, 300 if isinstance(P, Slope) else 3000):
        assert_same_path(method, line(P, n, n), method.default_loss, min(5 * n, 80))


def test_a_long_path_and_a_tree_that_outgrows_its_room(monkeypatch):
    assert_same_path(M.AdaBoost(), line(D.Triangle(), 2000), Exponential(), 6000)
    for module in (counted, counts):
        monkeypatch.setattr(module, "first_capacity", lambda n, rounds: 4)
    for loss in (Exponential(), TruncatedQuadratic()):
        assert_same_path(M.Boost(), line(D.Triangle(), 500), loss, 60)


def test_the_sample_is_the_same_whichever_method_explores_it():
    cuts = np.linspace(0, 1, 50)
    samples = [line(D.Triangle(), 10**6) for _ in range(3)]
    for sample, method in zip(samples, (M.AdaBoost(), M.LogitBoost()), strict=False):
        method.fit_line(sample, method.default_loss, 40)
    assert_array_equal(samples[0].tally(cuts).counts, samples[2].tally(cuts).counts)
    assert_array_equal(samples[1].tally(cuts).counts, samples[2].tally(cuts).counts)
    assert (line(D.Triangle(), 10**6, 1).tally(cuts).counts != samples[2].tally(cuts).counts).any()


@pytest.mark.parametrize("P", LINES, **named)
def test_a_billion_points_fall_as_the_box_masses_say(P):
    cuts = np.unique(np.r_[P.draw(40, np.random.default_rng(0))[:, 0], 0.3 + 1e-7 * np.arange(3)])
    tally = line(P, 10**9).tally(cuts)
    positive, negative = P.box_masses([np.r_[-np.inf, cuts, np.inf]])
    expected = 10**9 * np.where(
        tally.y > 0, *(mass[np.searchsorted(cuts, tally.X[:, 0])] for mass in (positive, negative))
    )
    assert tally.counts.sum() == 10**9
    assert 1e-4 < stats.chi2.sf(((tally.counts - expected) ** 2 / expected).sum(), len(expected) - 1) < 1 - 1e-4


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, 0.3),
        (20, 0.5),
        (100, 0.11),
        (1000, 0.97),
        (10**9, 0.5),
        (10**9, 1e-9),
        (10**9, 3e-8),
        (10**9, 1 - 2e-9),
        (10**15, 0.2),
        (10**15, 1e-14),
    ],
)
def test_binomial_draws_follow_scipys_law(n, p):
    size = 200_000
    draws = binomials(np.uint64(n % 1009), np.full(size, float(n)), np.full(size, p), np.full(size, 1 - p))
    law = stats.binom(n, p)
    edges = np.unique(np.round(law.mean() + law.std() * np.linspace(-3.5, 3.5, 29)))
    edges = edges[(edges >= 0) & (edges < n)]
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    # At 10¹⁵ trials older scipy's cdf is off by 4e-4, while by Berry and Esseen the normal distribution's is within
    # 1e-7.
    below = stats.norm(law.mean(), law.std()).cdf(edges + 0.5) if law.var() > 1e14 else law.cdf(edges)
    assert stats.chisquare(observed, size * np.diff(np.r_[0, below, 1])).pvalue > 1e-4


def grid():
    rng = np.random.default_rng(3)
    return D.FiniteSupport(rng.normal(size=(30, 3)), rng.random(30), rng.random(30))


@pytest.mark.parametrize(
    ("method", "learner"),
    [
        *(
            (M.AdaBoost(PowerLaw(exponent=-0.1)), learner)
            for learner in (L.Stump(), L.Tree(), L.ExactTree(), L.HalfSpace(), L.Columns())
        ),
        (M.RealAdaBoost(), L.RealStump()),
        (M.NewtonLogitBoost(), L.Tree()),
        (M.L1Penalized(tolerance=1e-10), L.Stump()),
        (M.L1Constrained(tolerance=1e-10), L.Columns()),
    ],
    **named,
)
def test_a_finite_support_fits_as_its_points_do(method, learner, rng):
    tally = draw_tally(grid(), 700, rng)
    X, y = tally.expanded()
    parts = {"learner": learner, "loss": method.default_loss, "rounds": 8}
    counts = method.fit(M.Problem(tally.X, tally.y, tally.counts / 700, **parts, size=700))
    assert_allclose(counts.score()(X), method.fit(M.Problem(X, y, uniform(700), **parts)).score()(X), atol=1e-5)


@pytest.mark.soak
def test_counts_join_the_curve_and_agree_with_points_in_the_mean():
    def results(**sizes):
        return Study(replicates=200, references=False, executor=Serial(), **sizes).run().results.set_index("n")

    mixed, points = results(n=[50, 60], large_n=[60, 400]), results(n=[50, 60, 400])
    assert mixed["sampling"].groupby("n").first().tolist() == ["points", "points", "counts"]
    pd.testing.assert_frame_equal(mixed.loc[:60], points.loc[:60])
    for column in ("excess_risk", "excess_phi_risk", "train_error"):
        assert stats.ttest_ind(mixed.loc[400, column], points.loc[400, column]).pvalue > 1e-3


def test_a_table_reaches_1e15():
    outcome = Study(
        grid(), n=[10], large_n=[10**15], rounds=[3000], replicates=2, references=False, executor=Serial()
    ).run()
    assert outcome.last("train_error")["mean"].item() == pytest.approx(grid().bayes_risk, abs=1e-7)


@dataclass(frozen=True)
class Spread(Measurement):
    table = "spread"

    def measure(self, trial, t):
        return {"spread": trial.X.std()}


def test_what_cannot_use_counts_is_left_out_by_name():
    methods = {"plain": M.AdaBoost(), "half": M.AdaBoost(subsample=0.5), "knn": M.Knn()}
    study = Study(
        None,
        methods,
        [20],
        large_n=[10**5],
        alpha=[0.5, -1],
        replicates=1,
        measurements=[Spread()],
        references=False,
        executor=Serial(),
    )
    outcome = study.run()
    assert outcome.results.query("sampling == 'counts'")[["method", "t"]].to_numpy().tolist() == [["plain", 317]]
    notices = " ".join(outcome.notices)
    assert all(
        words in notices for words in ("subsample needs", "Knn needs", "Spread is left out", "t = n^2 is left out")
    )
    with pytest.raises(InputError, match=r"sweep\.large_n=\[10000000000\]"):
        Study(n=[10**10])


def test_a_subclass_that_changes_eta_gets_no_counts_from_its_parents_masses():
    class Flipped(D.Triangle):
        def eta(self, X):
            return 1 - super().eta(X)

    assert "box masses" in next(iter(Study(Flipped(), n=[9], large_n=[99]).cases[0].left_out.values()))
