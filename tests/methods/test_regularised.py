import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog, minimize
from simulate.experiments.measures.examples import cycling_points
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

from simulate.adapters.recipe import Recipe
from simulate.core import InputError, PowerLaw
from simulate.distributions import NestedSpheres, Triangle, Twonorm
from simulate.learners import Columns, Stump
from simulate.losses import Exponential, Hinge, Logistic, Quadratic, Sigmoid, TruncatedQuadratic
from simulate.methods import Knn, L1Constrained, L1Penalized, LsSvm, NeuralNet, Problem, Sklearn, Svm, corrective
from simulate.methods.base import uniform
from simulate.methods.kernel import gaussian_gram
from simulate.risk import evaluate
from simulate.theory import max_l1_margin, max_l2_margin
from tests import brute


def fit(method, X, y, **parts):
    return method.fit(Problem(X, y, uniform(len(y)), **parts))


@pytest.mark.parametrize("loss", [Exponential(), Logistic(), Quadratic(), TruncatedQuadratic()], ids=str)
@pytest.mark.parametrize("learner", [Stump(), Columns()], ids=str)
@pytest.mark.parametrize(("radius", "penalty"), [(0.5, 0), (3.0, 0), (None, 0.02), (None, 0.2)])
def test_l1_solvers_match_a_general_convex_solver(loss, learner, radius, penalty, rng):
    X, y = Twonorm(2).sample(25, rng)
    y[:4] *= -1
    H = y[:, None] * (brute.stump_matrix(X) if isinstance(learner, Stump) else X)
    M = np.hstack([H, -H])
    general = minimize(
        lambda a: (loss(M @ a).mean() + penalty * a.sum(), loss.derivative(M @ a) @ M / len(y) + penalty),
        np.zeros(M.shape[1]),
        jac=True,
        bounds=[(0, None)] * M.shape[1],
        constraints={"type": "ineq", "fun": lambda a: (radius or 1e3) - a.sum(), "jac": lambda a: -np.ones(len(a))},
        method="SLSQP",
        options={"ftol": 1e-13, "maxiter": 1000},
    )
    model = fit(L1Constrained(radius) if radius else L1Penalized(penalty), X, y, learner=learner, loss=loss)
    notes = model.notes()
    assert notes["converged"] and notes["l1_norm"] <= (radius or np.inf) + 1e-12
    assert loss(y * model.score()(X)).mean() + penalty * notes["l1_norm"] == pytest.approx(general.fun, abs=1e-6)


def test_a_solver_that_stops_short_says_so_and_its_gap_bounds_the_shortfall(rng):
    X, y = Triangle().sample(300, rng)
    early, solved = (fit(L1Constrained(4.0, max_iterations=limit), X, y) for limit in (3, 1000))
    shortfall = np.exp(-y * early.score()(X)).mean() - np.exp(-y * solved.score()(X)).mean()
    assert (early.notes()["converged"], solved.notes()["converged"]) == (False, True)
    assert 0.01 < shortfall <= early.notes()["duality_gap"]


@pytest.mark.parametrize("method", [L1Constrained(), L1Penalized(), Svm(), LsSvm(), NeuralNet(), Knn()], ids=str)
@pytest.mark.parametrize("y", [[1.0], [-1.0, -1, -1], [-1.0, 1]])
def test_tiny_and_one_class_samples_give_finite_scores(method, y):
    X, y = np.arange(len(y), dtype=float)[:, None], np.array(y)
    f = fit(method, X, y, loss=method.default_loss).score()(X)
    assert np.isfinite(f).all() and (len(set(y)) == 2 or (y * f >= 0).all())


def test_ls_svm_is_kernel_ridge_regression(rng):
    X, y = Twonorm(3).sample(80, rng)
    width = 0.7 * np.sqrt(X.var(axis=0).sum())
    expected = KernelRidge(alpha=80 * 0.01, kernel="rbf", gamma=0.5 / width**2).fit(X, y).predict(X + 0.1)
    assert_allclose(fit(LsSvm(0.01, 0.7), X, y, loss=Quadratic()).score()(X + 0.1), expected, atol=1e-10)


def test_svm_closes_the_duality_gap_of_the_stated_objective(rng):
    X, y = Triangle().sample(120, rng)
    f, penalty = fit(Svm(0.003), X, y).score(), 0.003
    norm = f.coefficients @ gaussian_gram(f.centres, f.centres, f.width) @ f.coefficients
    assert np.abs(f.coefficients).max() <= 1 / (2 * 120 * penalty) + 1e-12 and abs(f.coefficients.sum()) < 1e-9
    dual = 2 * penalty * np.abs(f.coefficients).sum() - penalty * norm
    assert Hinge()(y * f(X)).mean() + penalty * norm == pytest.approx(dual, abs=1e-5)
    with pytest.raises(InputError, match="20000"):
        Svm().check_size(20_001, 1)


@pytest.mark.parametrize("loss", [TruncatedQuadratic(0.8), Logistic(), Sigmoid()], ids=str)
def test_a_network_ends_where_the_empirical_risk_is_flat(loss, rng):
    P = Twonorm(2)
    X, y = P.sample(1500, rng)
    model = fit(NeuralNet(width=2, decay=None), X, y, loss=loss)
    net, risk = model.score(), loss(y * model.score()(X)).mean()
    assert model.notes()["converged"] and evaluate(P, net).excess_risk < 0.005
    for parameters in (net.inner, net.outer):
        parameters += 1e-6
        assert abs(loss(y * net(X)).mean() - risk) < 1e-6 * 1e-3
        parameters -= 1e-6


def test_neighbours_equal_brute_force(rng):
    X, y = Twonorm(2).sample(81, rng)
    Z = rng.normal(size=(200, 2))
    nearest = np.argsort(((Z[:, None] - X) ** 2).sum(axis=2), axis=1)[:, :9]
    assert_allclose(fit(Knn(), X, y).score()(Z), np.sign(y[nearest].sum(axis=1)))


def test_an_estimators_parameters_grow_with_n():
    law = PowerLaw(exponent=0.5)
    assert (
        Recipe(SVC, {"C": law, "degree": law}).build(10, 7).get_params()
        == SVC(C=10**0.5, degree=4, random_state=7).get_params()
    )
    assert Recipe(HistGradientBoostingClassifier, {"max_depth": law}).build(10, 0).max_depth == 4
    with pytest.raises(InputError, match=r"method\.estimator.*'C'"):
        Sklearn(Recipe(SVC, {"C": -1})).check_size(10, 1)


@pytest.mark.parametrize(("package", "name"), [("lightgbm", "LGBMClassifier"), ("xgboost", "XGBClassifier")])
def test_other_boosting_libraries_work_through_the_adapter(package, name, rng):
    kind = getattr(pytest.importorskip(package), name)
    method = Sklearn(
        Recipe(kind, {"n_estimators": PowerLaw(exponent=0.5), "max_depth": 2, "n_jobs": 1, "verbosity": 0})
    )
    method.check_size(2000, 1)
    assert evaluate(Triangle(), fit(method, *Triangle().sample(2000, rng)).score()).excess_risk < 0.02


def test_maximum_margins_match_programmes_over_all_stumps(rng):
    X, y = NestedSpheres(3).sample(30, rng)
    M = y[:, None] * brute.stump_matrix(X.round(1))
    X, k = X.round(1), M.shape[1]
    listed = linprog(np.ones(2 * k), A_ub=-np.hstack([M, -M]), b_ub=-np.ones(30))
    found = max_l1_margin(X, y)
    assert_allclose([found.margin, found.upper_bound, (y * found.score(X)).min()], 1 / listed.fun, atol=2e-7)
    constraint = {"type": "ineq", "fun": lambda a: M @ a - 1, "jac": lambda a: M}
    shortest = minimize(
        lambda a: (a @ a, 2 * a), np.zeros(k), jac=True, constraints=constraint, method="SLSQP", tol=1e-12
    )
    found = max_l2_margin(X, y)
    assert_allclose(
        [found.margin, found.upper_bound, (y * found.score(X)).min() / np.sqrt(k)],
        1 / np.sqrt(shortest.fun * k),
        atol=1e-7,
    )


def test_known_maximum_margins():
    assert max_l1_margin(*cycling_points(), Columns()).margin == pytest.approx(3 / 8)
    assert max_l2_margin([[3, 4], [-3, 4]], [1, -1], Columns()).margin == pytest.approx(3 / 5)
    for solver in (max_l1_margin, max_l2_margin):
        assert solver([[0, 0], [0, 1], [1, 0], [1, 1]], [1, -1, -1, 1]).margin == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("radius", [np.inf, 100.0, 55.0, 1.0])
@pytest.mark.parametrize("least", [0.5, -0.5])
def test_a_step_in_many_columns_meets_its_optimality_conditions(radius, least, rng):
    root = np.triu(rng.normal(0, 0.02, (60, 60))) + np.eye(60)
    target = root @ rng.uniform(least, 1.5, 60)
    a = corrective._nearest_feasible(root, target, radius)
    pull = root.T @ (target - root @ a)
    price = pull[a > 0].mean()  # of a unit of the radius
    assert a.min() >= 0
    assert pull[a > 0] == pytest.approx(price, abs=1e-8)
    assert pull.max() <= price + 1e-8
    assert a.sum() <= radius + 1e-8
    assert price >= -1e-8
    assert price * min(radius - a.sum(), 1) == pytest.approx(0, abs=1e-7)
