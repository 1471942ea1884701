"""The best score in the span, against values from elsewhere."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import norm
from scipy.stats import t as student

from simulate import distributions as D
from simulate import methods as M
from simulate.core import PowerLaw
from simulate.learners import Columns, ExactTree, Stump, Tree
from simulate.losses import CappedExponential, Exponential, Logistic, Quadratic
from simulate.multiclass import BoxClasses, OneVsRest
from simulate.risk import Brier
from simulate.study import Setup, Study
from simulate.sweep import Validation
from simulate.theory.by_span import SpanRole, best_score
from simulate.theory.limit_methods import settings_of
from simulate.theory.span import BestScore, basis_on_support, solved_exactly
from tests.conftest import soak

CUBE = np.array(list(itertools.product([0.0, 1.0], repeat=3)))


def solved(P, loss, learner=None, metrics=()):
    rows = BestScore(P, learner or Stump(), loss, metrics, is_dense=False).run(np.random.default_rng(0))
    return pd.DataFrame(rows).set_index("metric")


@pytest.mark.parametrize(
    ("P", "loss", "truth"),
    [
        (D.LabelNoise(D.Twonorm(5), 0.15), Exponential(), 0.00184),
        (D.Twonorm(5), Quadratic(), 0.00278),
        (D.Disc(), Exponential(), 0.03113),  # by backfitting on a grid
        (D.Checkerboard(cells=3), Exponential(), 0.8 / 9),  # the middle cell is wrong, and its neighbours nearly so
    ],
    ids=["noisy twonorm", "L2Boost", "disc", "jumps"],
)
def test_a_floor_is_bracketed_within_a_factor_of_two(P, loss, truth):
    risk = solved(P, loss).loc["excess_risk"]
    assert truth / 1.5 < risk["low"] < truth < risk["high"] < 1.5 * truth


def test_symmetry_leaves_no_floor_and_a_score_of_zero_spans_every_choice():
    symmetric = solved(D.LabelNoise(D.Twonorm(2), 0.2), Quadratic()).loc["excess_risk"]
    assert symmetric["low"] == 0 and symmetric["high"] < 1e-4
    board = solved(D.Checkerboard(), Exponential())
    assert board.loc["excess_risk", "low"] == 0 and board.loc["excess_risk", "high"] > 0.7
    assert board.loc["excess_phi_risk", "value"] == pytest.approx(0.4, abs=1e-3)


@pytest.mark.parametrize("loss", [Exponential(), Logistic(), Quadratic()], ids=repr)
def test_on_a_support_the_solve_is_that_of_a_general_optimiser(loss, rng):
    eta, mass = rng.uniform(size=8), rng.dirichlet(np.ones(8))
    B = np.c_[np.ones(8), CUBE]
    best = B @ minimize(lambda w: mass @ loss.conditional_risk(eta, B @ w), np.zeros(4), tol=1e-12).x
    score, doubt = solved_exactly(basis_on_support(CUBE, Stump()), eta, mass, loss)
    np.testing.assert_allclose(score, best, atol=1e-5)
    assert doubt.max() < 1e-6
    rows = solved(D.FiniteSupport(CUBE, eta, mass), loss, metrics=(Brier(),))
    assert rows.loc["excess_risk", "low"] == pytest.approx(mass @ (abs(2 * eta - 1) * ((best > 0) != (eta > 0.5))))
    assert rows.loc["excess_brier", "high"] == pytest.approx(mass @ (loss.probability(best) - eta) ** 2, abs=1e-5)


def test_trees_of_three_leaves_span_all_but_the_parity_of_a_cube():
    assert basis_on_support(CUBE, ExactTree()).size == 7


def test_pure_points_that_can_be_separated_are_all_right():
    rows = solved(D.FiniteSupport([[1, 0.01], [0.01, -1], [-5, 1]], [1, 1, 0]), Exponential(), Columns())
    assert rows.loc["excess_risk", "high"] == 0


class Own(M.AdaBoost):
    def choose_step(self, state):
        return 0.1


@pytest.mark.parametrize(
    ("setup", "role"),
    [
        (Setup(M.AdaBoost(0.1, subsample=0.5)), SpanRole.BOTH_ENDS),
        (Setup(M.L1Penalized()), SpanRole.BOTH_ENDS),
        (Setup(alpha=[], stop=[Validation(criterion="loss")]), SpanRole.BOTH_ENDS),
        (Setup(alpha=[], stop=["cv"]), SpanRole.UPPER_END),
        (Setup(M.AdaBoost(PowerLaw(exponent=-0.5))), SpanRole.HINT),
        (Setup(M.L1Constrained(PowerLaw(exponent=1))), SpanRole.HINT),
        (Setup(Own()), SpanRole.HINT),
        (Setup(learner=Tree()), SpanRole.HINT),
        (Setup(alpha=[0]), None),
    ],
)
def test_the_span_is_the_limit_only_of_what_is_known_to_minimise(setup, role):
    (case,) = Study(D.Disc(), setup, [32, 64]).cases
    assert settings_of(case, *case.schedules).get("span", {}).get("role") == (role and role.name)


@pytest.mark.parametrize("periods", [20, soak(3000)])
def test_splines_that_miss_a_wave_claim_no_floor(periods):
    P = D.MarginalEta(lambda X: 0.4 + 0.3 * np.sin(2 * np.pi * periods * X[:, 0]), d=6)
    risk = solved(P, Exponential()).loc["excess_risk"]
    assert risk["low"] == 0 and (risk["high"] < 0.01 or periods > 20)


@pytest.mark.parametrize("is_finite", [True, soak(False)])
def test_a_straight_piece_of_the_loss_leaves_every_sign_open(is_finite):
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    shares = {"eta": [1, 0, 0, 1], "mass": [1, 1, 2, 2]}
    P = D.FiniteSupport(corners, **shares) if is_finite else D.Boxes(corners, corners + 1, **shares)
    risk = solved(P, CappedExponential()).loc["excess_risk"]
    assert risk["low"] <= 1 / 6 and risk["high"] >= 1 / 3 - 1e-9


THIRDS = {"low": [[0], [1], [2]], "high": [[1], [2], [3]]}


@pytest.mark.parametrize(
    ("P", "stake"),
    [
        (D.FiniteSupport([0, 1, 2], [0.95, 0.5, 0.8]), 1 / 9),
        (D.FiniteSupport([0, 1, 2], [0.05, 0.5, 0.2]), 1 / 9),
        (D.Boxes(**THIRDS, eta=[0.95, 0.5, 0.8]), 1 / 9),
        (
            BoxClasses(**THIRDS, eta=[[0.9, 0.05, 0.05], [0.45, 0.45, 0.1], [0.6, 0.1, 0.3]]),
            (0.45 / 0.2 - 0.45 / 0.65) / 18,
        ),
    ],
    ids=["mostly +1", "mostly -1", "boxes", "three classes"],
)
def test_a_tie_that_is_free_in_the_risk_is_spanned_in_another_metric(P, stake):
    """A coin decides in the middle third, so the limit lies `stake` from what either choice there gives."""
    method = M.AdaBoost() if P.n_classes == 2 else OneVsRest()
    job = best_score(Study(P, method, [32, 64], metrics=["balanced"]).cases[0])
    rows = pd.DataFrame(job.run(np.random.default_rng(0))).set_index("metric")
    assert rows.loc["excess_risk", "high"] == 0
    low, high = rows.loc["excess_balanced_error", ["low", "high"]]
    assert high - low > 1.99 * stake


def balanced_bracket(share, mean):
    P = D.GaussianMixture([D.Gaussian(1, [mean] * 5, 1.0, share), D.Gaussian(-1, [0.0] * 5, 1.0, 1 - share)])
    job = best_score(Study(P, M.AdaBoost(), [32, 64], metrics=["balanced"]).cases[0])
    return pd.DataFrame(job.run(np.random.default_rng(0))).query("metric == 'excess_balanced_error'")


def test_a_metric_that_weighs_up_a_rare_class_has_its_error_or_no_limit():
    gap, share = 2 * 5**0.5, 1e-3
    cut = np.log((1 - share) / share) / gap
    truth = (norm.cdf(cut - gap / 2) + norm.cdf(-cut - gap / 2)) / 2 - norm.cdf(-gap / 2)
    (row,) = balanced_bracket(share, 2.0).itertuples()
    assert 0 < row.low < truth < row.high
    assert balanced_bracket(1e-6, 3.0).empty


def test_the_best_score_may_be_large():
    job = BestScore(D.Stripes(d=5), Stump(), Quadratic(40), (Brier(),), is_dense=True)
    assert not job.run(np.random.default_rng(0))["high"][:2].any()


@pytest.mark.parametrize(("feature", "has_limit"), [(norm(), True), (student(5), False)], ids=["normal", "t"])
@pytest.mark.soak
def test_a_linear_score_on_heavy_tails_claims_no_limit(feature, has_limit):
    """There the exponential risk is finite only without the second feature, which no population sample can show."""
    P = D.MarginalEta(lambda X: np.where(X.sum(axis=1) > 0, 0.9, 0.1), [norm(), feature], d=2)
    risk = solved(P, Exponential(), Columns()).loc["excess_risk"]
    assert risk["high"] < 0.01 if has_limit else risk["low"] < 0.211 < risk["high"]


@pytest.mark.soak
def test_gradient_descent_that_has_yet_to_find_a_small_feature_is_no_plateau():
    P = D.LogisticModel(coefficients=[1, 100.0], variances=[1, 1e-4])
    row = Study(P, M.GradientDescent(), far_n=[2**14, 2**16], standard_figures=False).run().overall.iloc[0]
    assert (row["verdict"], row["floor_low"]) == ("inconclusive", 0)
    assert "may be a pause" in row["reason"]
