import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from simulate.distributions import Triangle, Twonorm
from simulate.estimator import BoostingClassifier
from simulate.learners import Tree
from simulate.losses import Hinge, Logistic
from simulate.methods import LogitBoost


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", [BoostingClassifier(), BoostingClassifier(20, Tree(max_leaves=3), Logistic())], ids=["default", "trees"]
)
def test_scikit_learns_checks(model):
    # Before 1.7 this check made two labels from the first row of each data set, and so swapped them in one of the two.
    faulty = (
        {"check_sample_weight_equivalence_on_dense_data": "swaps labels"}
        if sklearn.__version__.startswith("1.6")
        else {}
    )
    checks = check_estimator(model, expected_failed_checks=faulty)
    assert {check["status"] for check in checks if check["check_name"] not in faulty} <= {"passed", "skipped"}


def test_any_two_labels_and_weights_as_repetitions(rng):
    X, y = Twonorm(2).sample(80, rng)
    names, counts = np.where(y > 0, "yes", "no"), rng.integers(0, 4, 80)
    weighted = BoostingClassifier(30).fit(X, names, counts)
    repeated = BoostingClassifier(30).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-10)
    assert_array_equal(weighted.predict(X) == "yes", repeated.predict(X) > 0)


def test_stages_and_margins(rng):
    X, y = Twonorm(2).sample(80, rng)
    model = BoostingClassifier(12, method=LogitBoost()).fit(X, y)
    stages = list(model.staged_decision_function(X))
    assert_allclose(np.abs(stages[0]), model.steps_[0])
    assert_allclose(stages[4], BoostingClassifier(5, loss=Logistic()).fit(X, y).decision_function(X), atol=1e-12)
    assert_allclose(model.margins(X, y, 5), y * stages[4] / model.steps_[:5].sum(), atol=1e-12)
    assert_array_equal(list(model.staged_predict(X))[-1], model.predict(X))


@pytest.mark.parametrize("learner", [Tree(max_depth=2), DecisionTreeClassifier(max_depth=2)], ids=["ours", "theirs"])
def test_with_the_same_gini_trees_it_is_scikit_learns_adaboost(learner, rng):
    X, y = Twonorm(3).sample(400, rng)
    X, y = X.astype(np.float32), y * rng.choice([1, -1], 400, p=[0.8, 0.2])
    ours = BoostingClassifier(15, learner, random_state=0).fit(X, y)
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=15, random_state=0).fit(X, y)
    assert_allclose(ours.errors_, theirs.estimator_errors_, atol=1e-10)
    assert_allclose(2 * ours.steps_, theirs.estimator_weights_, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, [[0], [np.nan]], [0, 1], "NaN"),
        ({}, [[0], [1]], [1, 1], "one class"),
        ({}, [[0], [1], [2]], [0, 1, 2], "binary"),
        ({"n_rounds": 0}, [[0], [1]], [0, 1], "n_rounds"),
        ({"learner": "stomp"}, [[0], [1]], [0, 1], "learner"),
        ({"loss": Hinge()}, [[0], [1]], [0, 1], "differentiable"),
        ({"learner": KNeighborsClassifier()}, [[0], [1]], [0, 1], "sample_weight"),
    ],
)
def test_bad_input(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        BoostingClassifier(**options).fit(X, y)


def test_a_grid_search_reaches_the_parameters_of_the_parts():
    X, y = Triangle().sample(200, 0)
    grid = {"method__shrinkage": [0.001, 1.0], "learner__max_depth": [1]}
    search = GridSearchCV(BoostingClassifier(20, learner=Tree()), grid, cv=2).fit(X, y)
    assert search.best_estimator_.get_params()["method__shrinkage"] == 1 and search.best_estimator_.learner == Tree(
        max_depth=1
    )
    assert search.cv_results_["mean_test_score"][0] < search.best_score_


def test_a_base_learner_with_its_own_seed_gets_a_new_one_each_round():
    X, y = Twonorm().sample(300, 0)
    model = BoostingClassifier(30, DecisionTreeClassifier(max_depth=1, max_features=1, random_state=0)).fit(X, y)
    assert len({h.classifier.tree_.feature[0] for h in model.path_.hypotheses}) > 8
