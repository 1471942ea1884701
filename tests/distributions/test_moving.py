"""Distributions that move with n, or between training and testing."""

import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import NearestCentroid

from simulate import distributions as D
from simulate.core import InputError
from simulate.losses import from_function
from simulate.methods import Boost, Knn
from simulate.multiclass import Waveform
from simulate.risk import evaluate
from simulate.study import Limits, Serial, Settle, Setup, Study, check_distribution
from tests.conftest import soak

QUICK = {"n": [32, 64, 128, 256, 512, 1024], "replicates": 12, "executor": Serial(), "standard_figures": False}


def run(*parts, **options):
    outcome = Study(*parts, **QUICK | options).run()
    assert outcome.ok, outcome
    return outcome


def test_a_law_that_depends_on_n_is_one_curve_with_its_own_bayes_risk():
    outcome = run(lambda n: D.PureNoise(n**-0.5, d=n // 32), far_n=[2048])
    np.testing.assert_allclose(outcome.results["bayes_risk"], outcome.results["n"] ** -0.5)
    assert outcome.refit(outcome.cases[0].label, 2048).X.shape == (2048, 64)
    row = outcome.overall.iloc[0]
    assert row["theory"].startswith("no theorem") and row["no_limit"] == "its distribution depends on n"


@pytest.mark.soak
def test_the_centroid_rule_has_its_closed_form_from_yaml_and_from_python(sweep):
    words = [
        "distribution=twonorm",
        "distribution.d={scale:0.5,exponent:1}",
        "method._target_=sklearn.neighbors.NearestCentroid",
    ]
    theirs = sweep(*words, "sweep.n=[400]", "sweep.replicates=20", "measurements.risk.points=2048")
    ours = run(lambda n: D.Twonorm(n // 2), NearestCentroid(), n=[400], replicates=8)
    for row in (outcome.last("excess_risk").iloc[0] for outcome in (theirs, ours)):
        assert row["mean"] == pytest.approx(stats.norm.cdf(-4 / 4.5**0.5) - stats.norm.cdf(-2), abs=4 * row["se"])


def test_guards_follow_the_law_at_each_n():
    with pytest.raises(InputError, match="n·d"):
        Study(lambda n: D.Twonorm(n), n=[10, 2000], limits=Limits(max_cells=1e6))
    with pytest.raises(InputError, match="at n = 10"):
        Study(lambda n: D.Twonorm(n // 20), n=[10, 2000])
    with pytest.raises(InputError, match="one distribution"):
        evaluate(D.Hypercube(), lambda X: X[:, 0])


@pytest.mark.parametrize("pair", [(D.Twonorm(2), D.Twonorm(3)), (D.Twonorm(21), Waveform())])
def test_two_laws_must_match(pair):
    with pytest.raises(InputError, match=r"dimension|classes"):
        D.Shifted(*pair)


@pytest.mark.parametrize(("flips", "verdict"), [((0.2, 0.2), "converging"), ((0.3, 0.1), "plateau")])
@pytest.mark.soak
def test_flips_in_training_leave_the_floor_of_their_cut(flips, verdict):
    P = D.Corrupted(D.Tsybakov(), *flips)
    check_distribution(P)
    floor = ((0.5 - flips[1]) / (1 - sum(flips)) - 0.5) ** 2
    outcome = run(P, large_n=[10**5, 10**7])
    row = outcome.overall.iloc[0]
    assert row["verdict"] == verdict and row["floor_low"] <= floor + 1e-12 <= row["floor_high"] + 2e-12
    assert row["mean"] == pytest.approx(floor, abs=1e-3) and set(outcome.results["evaluator"]) == {"grid"}
    assert "no theorem" in row["theory"] and set(outcome.results["bayes_risk"]) == {0.25}


def test_a_limit_is_fitted_to_one_law_and_judged_on_the_other():
    train = D.FiniteSupport([0, 1, 2], [0.9, 0.2, 0.7])
    test = D.FiniteSupport([2, 1], [0.1, 0.3], [1, 3])
    row = run(D.Shifted(train, test), rounds=[5], alpha=[0.5]).overall
    np.testing.assert_allclose(row["limit"], 0.8 / 4)
    unseen = run(D.Shifted(test, train), far_n=[]).overall.iloc[0]
    assert np.isnan(unseen["limit"]) and "where the training one has none" in unseen["no_limit"]


def test_a_subclass_with_its_own_sample_gets_no_limit_and_no_theorem():
    class Biased(D.Triangle):
        def sample(self, n, rng=None):
            X, y = super().sample(n, rng)
            return X, -y

    for P in (Biased(), D.Corrupted(Biased()), D.Shifted(Biased(), D.Triangle())):
        row = run(P, far_n=[]).overall.iloc[0]
        assert np.isnan(row["limit"]) and row["theory"].startswith("no theorem") and row["mean"] > 0.3


def test_the_least_excess_is_that_of_a_count_over_all_samples():
    P, n = D.Hypercube(), 5  # two cells, and δ = ½
    total = 0.0
    for right, wrong in itertools.product(range(n + 1), repeat=2):
        if right + wrong <= n:
            chance = stats.multinomial.pmf([right, wrong, n - right - wrong], n, [3 / 8, 1 / 8, 1 / 2])
            total += chance * ((wrong > right) + (wrong == right) / 2)
    assert P.least_excess(n) == pytest.approx(total / 2)


@pytest.mark.parametrize("shape", [soak((1, 1, 0)), (2, 1, 1), (1, 0.5, 1), (3, 2, 0.5)])
def test_the_hypercube_is_a_sound_law_whose_least_excess_has_the_minimax_rate(shape):
    P = D.Hypercube(*shape)
    check_distribution(P)
    slope = np.log(P.least_excess(10**7) / P.least_excess(10**14)) / np.log(1e7)
    assert slope == pytest.approx(P.minimax_rate, abs=0.02)


@pytest.mark.soak
def test_the_majority_in_each_cell_attains_the_least_excess_and_the_report_says_so():
    def majority(X, y):
        votes = np.bincount((X[:, 0] * 8).astype(int), y, 8)
        return lambda Z: votes[(Z[:, 0] * 8).astype(int)]

    outcome = run(D.Hypercube(), {"majority": majority, "knn": Knn(1)}, n=[512], replicates=150)
    best, other = outcome.last("excess_risk").to_dict("records")
    assert best["mean"] == pytest.approx(D.Hypercube().least_excess(512), abs=4 * best["se"])
    assert other["mean"] > 2 * best["mean"] and "times that" in " ".join(outcome.findings)


@pytest.mark.soak
def test_settle_sharpens_a_rate():
    plain = run(D.Triangle(), references=False).overall.iloc[0]
    sharp = run(D.Triangle(), references=False, settle=Settle(rate=0.1)).overall.iloc[0]
    assert sharp["rate_high"] - sharp["rate"] <= 0.1 < plain["rate_high"] - plain["rate"]


def test_a_booster_with_its_own_step_may_use_a_loss_that_is_not_convex():
    class Savage(Boost):
        def choose_step(self, state):
            return state.edge

    loss = from_function(lambda a: 1 / (1 + np.exp(2 * a)) ** 2)
    assert (
        run(D.Tsybakov(), Setup(Savage(), loss=loss), n=[1024], references=False).last("excess_risk")["mean"].item()
        < 0.02
    )
    with pytest.raises(InputError, match="not convex"):
        Study(methods=Setup(Boost(), loss=loss))
