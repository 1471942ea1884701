"""Exact risks of linear scores, against closed forms and adaptive quadrature."""

import numpy as np
import pytest
from scipy import integrate
from scipy.special import expit
from scipy.stats import chi2, ncx2, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from simulate import distributions as D
from simulate.core.score import Quadric
from simulate.losses import Exponential, Hinge, Logistic
from simulate.methods import Linear
from simulate.risk import evaluate
from simulate.risk.quadratic import quadratic_error


def twonorm_error(P, w, b):
    shift = 2 / np.sqrt(P.d) * np.sum(w)
    return (norm.cdf(-(shift + b) / np.linalg.norm(w)) + norm.cdf(-(shift - b) / np.linalg.norm(w))) / 2


@pytest.mark.parametrize("d", [1, 3, 500])
def test_twonorm_has_its_closed_forms(d, rng):
    P, w, b = D.Twonorm(d), (1 + rng.normal(size=d)) / np.sqrt(d), 0.3
    found = evaluate(P, Linear(w, b), Exponential())
    assert found.evaluator == "linear"
    assert found.excess_risk == pytest.approx(twonorm_error(P, w, b) - norm.cdf(-2), abs=1e-12)
    exponential = np.cosh(b) * np.exp(w @ w / 2 - 2 / np.sqrt(d) * w.sum())
    assert found.excess_phi_risk == pytest.approx(exponential - np.exp(-2), abs=1e-10)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearDiscriminantAnalysis(), RidgeClassifier(), LinearSVC()])
def test_linear_classifiers_of_scikit_learn_are_exact(model):
    P = D.Twonorm(6)
    model.fit(*P.sample(50, 0))
    expected = twonorm_error(P, model.coef_.ravel(), np.ravel(model.intercept_)[0]) - norm.cdf(-2)
    assert evaluate(P, model).excess_risk == pytest.approx(expected, abs=1e-12)


def test_a_subclass_that_predicts_otherwise_is_sampled():
    class Contrary(LogisticRegression):
        def predict(self, X):
            return -super().predict(X)

    P = D.Twonorm(2)
    found = evaluate(P, Contrary().fit(*P.sample(50, 0)))
    assert found.evaluator == "sampled"
    assert found.excess_risk > 0.9


@pytest.mark.parametrize("loss", [Logistic(), Hinge()], ids=repr)
def test_the_logistic_model_agrees_with_quadrature_in_the_plane(loss):
    P, w, b = D.LogisticModel([2.0, -1.0], [1.0, 0.25], 0.4), np.array([0.7, -0.9]), -0.1

    def mean(function):
        def along(u):
            def at(v):
                return function(expit(0.4 + 2 * u - v / 2), b + w[0] * u + w[1] * v / 2) * np.exp(-v * v / 2)

            kinks = [0.8 + 4 * u, *((k - b - w[0] * u) / (w[1] / 2) for k in (-1, 0, 1))]
            edges = np.unique(np.clip([-9, 9, *kinks, *np.arange(-8, 9, 2)], -9, 9))
            nodes, weights = np.polynomial.legendre.leggauss(16)
            half = np.diff(edges)[:, None] / 2
            return (half * weights * at(edges[:-1, None] + half * (1 + nodes))).sum() * np.exp(-u * u / 2) / (2 * np.pi)

        return integrate.quad(along, -9, 9, epsabs=1e-11, limit=200)[0]

    found = evaluate(P, Linear(w, b), loss)
    assert P.bayes_risk == pytest.approx(mean(lambda eta, f: np.minimum(eta, 1 - eta)), abs=1e-9)
    assert found.excess_risk == pytest.approx(
        mean(lambda eta, f: abs(2 * eta - 1) * ((f > 0) != (eta > 0.5))), abs=1e-9
    )
    expected = mean(lambda eta, f: eta * loss(f) + (1 - eta) * loss(-f) - loss.optimal_risk(eta))
    assert found.excess_phi_risk == pytest.approx(expected, abs=1e-9)


def test_a_tiny_excess_does_not_cancel():
    P = D.LogisticModel([1.0, 0.0])
    small, smaller = (evaluate(P, Linear([1.0, angle])).excess_risk for angle in (1e-4, 1e-5))
    assert small == pytest.approx(100 * smaller, rel=1e-4)
    assert small == pytest.approx(1e-8 / 4 * norm.pdf(0), rel=1e-4)
    assert evaluate(P, Linear([3.0, 0.0])).excess_risk == 0


def test_a_sphere_has_the_risk_of_two_chi_squares():
    P, radius = D.Ringnorm(20), 7.0
    wrong = {4.0: chi2.cdf(radius**2 / 4, 20), 1.0: ncx2.sf(radius**2, 20, 1.0)}
    side = next(part.label for part in P.components if part.root[0] == 2)
    found = quadratic_error(P, Quadric(side * np.ones(20), np.zeros(20), -side * radius**2))
    assert found == pytest.approx((wrong[4.0] + wrong[1.0]) / 2, abs=1e-9)


@pytest.mark.parametrize("model", [GaussianNB(), QuadraticDiscriminantAnalysis(reg_param=0.1)], ids=["bayes", "qda"])
def test_gaussian_classifiers_are_exact_and_agree_with_their_own_predictions(model):
    P = D.LabelNoise(D.Twonorm(12), 0.1)
    model.fit(*P.sample(60, 0))
    exact, sampled = evaluate(P, model), evaluate(P, lambda X: model.predict(X), points=2**18)
    assert exact.evaluator == "quadratic"
    assert exact.excess_risk == pytest.approx(sampled.excess_risk, abs=4 * sampled.excess_risk_se)


def test_a_sampled_bayes_risk_biases_no_excess():
    """The Bayes rule is a ball, whose masses are noncentral χ². The estimate of R* is 0.00026 too high."""
    d, each, variance = 20, 0.224, 1.1
    P = D.GaussianMixture([D.Gaussian(1, [each] * d), D.Gaussian(-1, [-each] * d, variance)])
    m, k = each * d**0.5, 1 - 1 / variance
    centre = (m + m / variance) / k
    square = centre**2 - m * m + d * np.log(variance) / k
    least = ncx2.sf(square, d, (centre - m) ** 2) + ncx2.cdf(square / variance, d, (centre + m) ** 2 / variance)
    model = LogisticRegression().fit(*P.sample(10_000, 0))
    shift, offset, length = each * model.coef_.sum(), model.intercept_[0], np.linalg.norm(model.coef_)
    risk = norm.cdf(-(shift + offset) / length) + norm.cdf((offset - shift) / length / variance**0.5)
    assert evaluate(P, model, points=2**19).excess_risk == pytest.approx((risk - least) / 2, abs=1e-4)
