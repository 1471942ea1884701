"""Paths of other libraries, of generators and of gradient descent: a stage is the shorter fit."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from simulate import distributions as D
from simulate.core import InputError
from simulate.losses import Logistic, Quadratic
from simulate.methods import Fitted, GradientDescent, Linear, Method, Problem, Staged
from simulate.methods.base import uniform
from simulate.multiclass import GaussianClasses
from simulate.study import Setup, Study
from simulate.sweep import Validation
from tests.conftest import QUICK

TWO, THREE = D.Twonorm(3), GaussianClasses([[0, 0], [2, 0], [0, 2]])


def booster(name, rounds=None):
    """With the settings that Staged fixes, if it is given its rounds."""
    if name == "lightgbm":
        own = {"num_iterations": 77} if rounds is None else {"n_estimators": rounds}
        return pytest.importorskip(name).LGBMClassifier(
            verbose=-1, n_jobs=1, random_state=1, subsample=0.7, subsample_freq=1, **own
        )
    if name == "xgboost":
        return pytest.importorskip(name).XGBClassifier(n_estimators=rounds, n_jobs=1, random_state=1, subsample=0.7)
    if name == "pruned":
        own = {"n_estimators": rounds, "n_jobs": 1, "tree_method": "exact", "gamma": 1.0}
        return pytest.importorskip("xgboost").XGBClassifier(**own)
    if name == "catboost":
        own = {} if rounds is None else {"iterations": rounds, "learning_rate": 0.03, "leaf_estimation_iterations": 1}
        quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
        return pytest.importorskip(name).CatBoostClassifier(depth=3, random_seed=1, **quiet, **own)
    kinds = {
        "gradient": lambda t: GradientBoostingClassifier(n_estimators=t, subsample=0.7, random_state=1),
        "histogram": lambda t: HistGradientBoostingClassifier(max_iter=t, random_state=1),
        "pipeline": lambda t: make_pipeline(StandardScaler(), kinds["gradient"](t)),
    }
    return kinds[name](rounds or 100)


def path_of(method, P, rounds, n=200, **more):
    X, y = P.sample(n, 0)
    return X, y, method.fit(Problem(X, y, uniform(n), rounds=rounds, labelling=P.labelling, **more))


@pytest.mark.parametrize("P", [TWO, THREE], ids=["two", "three"])
@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "pruned", "catboost", "gradient", "histogram", "pipeline"])
def test_a_stage_is_the_librarys_own_shorter_fit(name, P):
    X, y, path = path_of(Staged(booster(name)), P, 12)
    Z = P.sample(100, 1)[0]
    stages = list(path.staged(Z))
    for t in (12, 1, 5):
        theirs = booster(name, t).fit(X, P.labelling.indices(y)).predict_proba(Z)
        f = path.score(t)(Z)
        np.testing.assert_allclose(stages[t - 1], f)
        ours = np.c_[expit(-2 * f), expit(2 * f)] if P is TWO else path.score(t).probability(Z)
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_adaboost_of_scikit_learn_is_on_the_scale_of_the_exponential_loss():
    X, y, path = path_of(Staged(AdaBoostClassifier()), TWO, 8)
    errors = path.score().classifier.estimator_errors_
    assert np.exp(-y * path.score(5)(X)).mean() == pytest.approx(np.prod(2 * np.sqrt(errors * (1 - errors))[:5]))


@pytest.mark.parametrize(
    ("library", "kind", "settings"),
    [
        ("lightgbm", "LGBMClassifier", {"boosting_type": "dart"}),
        ("lightgbm", "LGBMClassifier", {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1}),
        ("lightgbm", "LGBMClassifier", {"early_stopping_round": 5}),
        ("xgboost", "XGBClassifier", {"booster": "gblinear"}),
        ("xgboost", "XGBRFClassifier", {}),
        ("catboost", "CatBoostClassifier", {"model_shrink_rate": 0.1}),
        ("catboost", "CatBoostClassifier", {"monotone_constraints": [1, 1, 1]}),
        ("xgboost", "XGBClassifier", {"objective": "binary:logitraw"}),
        ("sklearn.ensemble", "GradientBoostingClassifier", {"n_iter_no_change": 3}),
        ("sklearn.svm", "SVC", {}),
    ],
)
def test_what_has_no_true_stages_is_refused(library, kind, settings):
    model = getattr(pytest.importorskip(library), kind)(**settings)
    with pytest.raises(InputError, match="Staged"):
        Study(TWO, Staged(model), [200], rounds=[5, 40], **QUICK).run()


@pytest.mark.parametrize("schedule", [{"rounds": [1, 5]}, {"alpha": [0.5]}, {"stop": ["validation"]}], ids=str)
def test_schedules_that_no_method_heeds_are_refused(schedule):
    with pytest.raises(InputError, match="Staged"):
        Study(TWO, SVC(), **schedule)


def test_typed_schedules_are_refused_but_an_experiments_own_give_way(sweep, cli):
    assert "Staged" in cli("experiment=adaboost_consistency", "method=knn", "sweep.rounds=[5]")[2]
    assert sweep("method=knn", "sweep.rounds=[]").ok


def in_place(X, y):
    w = np.zeros(X.shape[1])

    def score(Z):
        return Z @ w

    while True:
        w += (2 * y * expit(-2 * y * (X @ w))) @ X / len(y)
        yield score


def linear_in_place(X, y):
    for score in in_place(X, y):
        yield Linear(score(np.eye(X.shape[1])))


class Refits(Method):
    has_rounds = True

    def fit(self, problem):
        return Fitted(next(f for t, f in enumerate(linear_in_place(problem.X, problem.y), 1) if t == problem.rounds))


@pytest.mark.parametrize(("n", "d"), [(40, 3), (10, 30)], ids=["tall", "wide"])
def test_descent_follows_its_formula_whatever_is_kept(n, d):
    X, y, path = path_of(GradientDescent(), D.Twonorm(d), 60, n, loss=Logistic(), stops={7})
    for t, score in zip(range(1, 61), in_place(X, y), strict=False):
        np.testing.assert_allclose(path.score(t).weights, score(np.eye(d)), atol=1e-12)


def test_descent_on_squares_ends_at_least_squares():
    X, y, path = path_of(GradientDescent(0.1), TWO, 500, loss=Quadratic())
    np.testing.assert_allclose(path.score().weights, np.linalg.lstsq(X, y, rcond=None)[0], atol=1e-9)


def test_each_way_to_write_descent_gives_one_curve_under_every_schedule():
    methods = {"ours": GradientDescent(), "closure": in_place, "linear": linear_in_place, "refits": Refits()}
    results = Study(TWO, methods, [30], rounds=[1, 4, 16], stop=["validation", "oracle"], **QUICK).run().results
    rows = {name: own.reset_index() for name, own in results.groupby("method")}
    fixed = rows["ours"]["schedule"].str.startswith("t =")
    np.testing.assert_allclose(rows["linear"]["excess_risk"], rows["ours"]["excess_risk"], atol=1e-10)
    np.testing.assert_allclose(rows["refits"]["excess_risk"][fixed], rows["ours"]["excess_risk"][fixed], atol=1e-10)
    gaps = (rows["closure"]["excess_risk"] - rows["ours"]["excess_risk"]).abs()
    assert (gaps < 5 * rows["closure"]["excess_risk_se"])[fixed].all()
    by_schedule = rows["ours"].pivot(index="replicate", columns="schedule", values="excess_risk")
    assert (by_schedule["oracle"] <= by_schedule.min(axis=1) + 1e-12).all()


def test_the_last_score_of_a_generator_that_ends_stands():
    def two_rounds(X, y):
        yield Linear([1, 0, 0])
        yield Linear([1, 1, 1])

    rows = Study(TWO, two_rounds, [10], rounds=[1, 2, 9], **QUICK).run().results.groupby("t").first()
    assert rows["rounds_done"].tolist() == [1, 2, 2]
    assert rows.loc[1, "excess_risk"] > 0.05
    assert rows.loc[9, "excess_risk"] == 0


def test_a_staged_booster_has_a_phi_risk_and_a_rule_that_stops_it():
    method = Setup(Staged(GradientBoostingClassifier(max_depth=1)))
    rows = Study(D.Triangle(), method, [60], rounds=[3], stop=["validation"], **QUICK).run().results
    assert (rows["excess_phi_risk"] >= Logistic().psi(rows["excess_risk"].to_numpy())).all()
    assert (rows["rounds_done"] == rows["t"]).all()


def local_weights(X, y):
    w = np.zeros(X.shape[1])
    while True:
        w += (y * expit(-y * (X @ w))) @ X / len(y)
        yield lambda Z: Z @ w  # noqa: B023


class OwnWeights:
    def __call__(self, X, y):
        self.w = np.zeros(X.shape[1])
        while True:
            self.w += (y * expit(-y * (X @ self.w))) @ X / len(y)
            yield lambda Z: Z @ self.w


def global_weights(X, y):
    global W
    W = np.zeros(X.shape[1])
    while True:
        W += (y * expit(-y * (X @ W))) @ X / len(y)
        yield lambda Z: Z @ W  # noqa: B023


@pytest.mark.parametrize("method", [OwnWeights(), global_weights], ids=["on itself", "global"])
def test_a_rules_own_fits_leave_the_last_yield_as_it_stood(method):
    options = QUICK | {"n": [40], "stop": [Validation(0.5, max_rounds=1), "oracle"]}
    found, plain = (Study(TWO, each, **options).run().results for each in (method, local_weights))
    assert found[["t", "excess_risk"]].equals(plain[["t", "excess_risk"]])


def own_log_loss(y, raw):
    p = expit(raw)
    return p - y, p * (1 - p)


def test_an_objective_of_ones_own_keeps_the_probabilities_that_the_library_gives():
    model = pytest.importorskip("xgboost").XGBClassifier(objective=own_log_loss, max_depth=2, n_estimators=6)
    methods = {"plain": model, "staged": Staged(model)}
    rows = Study(TWO, methods, [100], rounds=[6], metrics=["brier", "cost"], cost=0.25, **QUICK).run().results
    plain, staged = (own[["excess_brier", "excess_cost_risk"]] for _, own in rows.groupby("method"))
    np.testing.assert_allclose(staged, plain, rtol=1e-5, equal_nan=False)
