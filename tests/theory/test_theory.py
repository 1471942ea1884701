import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from simulate import distributions as D
from simulate import learners as L
from simulate import methods as M
from simulate.core import PowerLaw
from simulate.design.sweep import Schedule
from simulate.estimator import BoostingClassifier
from simulate.risk import evaluate
from simulate.samples.parts import Parts
from simulate.theory import margin_bound, margin_distribution, proof, training_bounds, vc_bound, vc_dimension
from simulate.theory.coverage import coverage
from tests import brute


class Reckless(M.Boost):
    def rule(self, n):
        return lambda state: 3.0


@pytest.mark.parametrize(
    ("P", "method", "learner", "alpha", "expected"),
    [
        (D.Triangle(), M.AdaBoost(), None, 0.5, "consistent"),
        (D.Twonorm(), M.AdaBoost(), None, 0.5, "consistent"),
        (D.Checkerboard(), M.AdaBoost(), L.ExactTree(), 0.5, "consistent"),
        (D.Checkerboard(), M.L2Boost(), L.HalfSpace(), 0.5, "consistent"),
        (D.Triangle(), M.AdaBoost(), None, 0.0, "not covered: t grows as fast as n"),
        (D.Triangle(), M.AdaBoost(), None, None, "not covered: t does not grow"),
        (D.Checkerboard(), M.AdaBoost(), None, 0.5, "not covered: the base class is not dense"),
        (D.Threenorm(), M.AdaBoost(), None, 0.5, "not covered: the base class is not dense"),
        (D.LabelNoise(D.Twonorm()), M.AdaBoost(), None, 0.5, "not covered: the base class is not known"),
        (D.Twonorm(), M.L2Boost(), None, 0.5, "not covered: the base class is not known"),
        (D.Checkerboard(d=3), M.AdaBoost(), L.ExactTree(), 0.5, "not covered: the base class is not known"),
        (D.Twonorm(), M.AdaBoost(), L.Tree(), 0.5, "not covered: the learner is greedy"),
        (D.Triangle(), M.AdaBoost(), L.Tree("all"), 0.5, "not covered: the VC dimension is infinite"),
        (D.Triangle(), M.LogitBoost(), None, 0.5, "not covered: Telgarsky 2013"),
        (D.Triangle(), M.RealAdaBoost(), None, 0.5, "not covered: real-valued"),
        (D.Triangle(), M.BoundedStep(), None, 0.5, "consistent"),
        (D.Triangle(), M.BoundedStep(), None, 0.75, "not covered: t·ε does not grow"),
        (D.Triangle(), M.L1Constrained(), None, None, "consistent"),
        (D.Triangle(), M.L1Constrained(4.0), None, None, "not covered: γ does not grow"),
        (D.Triangle(), M.L1Penalized(), None, None, "consistent"),
        (D.Twonorm(), M.Svm(), None, None, "consistent"),
        (D.Triangle(), M.Svm(PowerLaw(exponent=-1)), None, None, "not covered: nλ"),
        (D.Triangle(), M.AdaBoost(0.1), None, 0.5, "not covered: with shrinkage"),
        (D.Triangle(), Reckless(), None, 0.5, "no theorem"),
        (D.Triangle(), M.GentleAdaBoost(), None, 0.5, "no theorem"),
        (D.Triangle(), M.AdaBoost(subsample=0.5), None, 0.5, "no theorem"),
        (D.Twonorm(), M.AdaBoost(), L.ExactTree(), 0.5, "consistent"),
        (D.MarginalEta(lambda X: X[:, 0] > 0, stats.cauchy()), M.LsSvm(), None, None, "not covered: the width follows"),
        (D.Triangle(), M.L1Penalized(tolerance=0.5), None, None, "not covered: the solver stops"),
        (D.Triangle(), M.LsSvm(PowerLaw(1, -1, 3)), None, None, "consistent"),
        (D.Triangle(), M.Knn(), None, None, "consistent"),
        (D.Triangle(), M.Knn(1), None, None, "not consistent: the excess risk of 1-NN tends to 0.08333"),
    ],
)
def test_what_theory_says(P, method, learner, alpha, expected):
    parts = Parts(P, method, learner or method.default_learner, method.default_loss)
    assert str(coverage(parts, Schedule("", alpha, None if alpha is not None else 3))).startswith(expected)


def test_the_training_error_bounds(rng):
    X, y = D.Twonorm(5).sample(200, rng)
    model = BoostingClassifier(80).fit(X, y)
    bounds, margins = training_bounds(model.errors_), y * np.array(list(model.staged_decision_function(X)))
    np.testing.assert_allclose(bounds.product, np.exp(-margins).mean(axis=1))
    np.testing.assert_allclose(bounds.exponential, np.exp(-2 * np.cumsum((0.5 - model.errors_) ** 2)))
    assert ((margins <= 0).mean(axis=1) <= bounds.product).all() and (bounds.product <= bounds.exponential).all()


def test_vc_dimensions_are_not_exceeded():
    def shattered(X, edge):
        return all(edge(X, np.array(y, float)) == len(X) for y in itertools.product((-1, 1), repeat=len(X)))

    line, triangle = np.arange(4.0)[:, None], np.array([[0.0, 1], [1, 0], [2, 2]])
    assert (
        vc_dimension(L.Stump(), 1) == 2
        and shattered(line[:2], brute.stump_edge)
        and not shattered(line[:3], brute.stump_edge)
    )
    assert vc_dimension(L.Stump(), 2) == 3 and shattered(triangle, brute.stump_edge)
    assert vc_dimension(L.ExactTree(), 1) >= 3 and shattered(line[:3], lambda X, s: brute.tree_edge(X, s, 3))


def test_generalisation_bounds_hold_and_are_not_cut_at_one(rng):
    P = D.Stripes(2, d=1)
    X, y = P.sample(100_000, rng)
    model = BoostingClassifier(3).fit(X, y)
    margins, risk = model.margins(X, y), evaluate(P, model).excess_risk + 0.1
    assert risk < vc_bound((margins <= 0).mean(), len(y), 3, 2) < 0.3
    assert risk < margin_bound(margins, [0.25, 0.5], 2) < 0.3
    assert margin_bound(np.ones(100), 0.5, 10) == pytest.approx(
        4 * np.sqrt(0.2 * np.log(10 * np.e)) + np.sqrt(np.log(20) / 200)
    )
    assert vc_bound(0.0, 100, 1000, 10) > 1
    assert margin_distribution([0.1, -0.2, 0.1, 0.5], [-1, 0.1, 1]).tolist() == [0, 0.75, 1]


def test_the_constant_of_lemma_4():
    assert pytest.approx(24 * quad(lambda e: np.sqrt(np.log(8 * np.e / e**2)), 0, 1)[0]) == proof.ENTROPY_CONSTANT


def test_the_bounds_of_the_proof_at_values_worked_by_hand():
    # V = 3·4·log2(8/ln 2) = 42.345, and ln(1/δ) = 2.
    assert proof.uniform_deviation(10**4, 3, 1.0, 2, np.exp(-2)) == pytest.approx(
        np.e * (proof.ENTROPY_CONSTANT * 0.065073 + 0.01), rel=1e-4
    )
    # 8·(1/2)²/(1/2)³ = 16, and the logarithm is ln(1 + 2t/4) = 4.
    assert proof.optimisation_error(2 * (np.exp(4) - 1), 0.5, 2.0) == pytest.approx(2.0)
    # The loss ranges over [1/2, 2], so Hoeffding's bound is 1.5·√(2/200).
    assert proof.single_deviation(100, np.log(2), np.exp(-2)) == pytest.approx(0.15)
