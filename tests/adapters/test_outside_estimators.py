"""Another library's estimator is treated as scikit-learn treats it."""

import numpy as np
import pytest
from sklearn import clone
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from simulate import distributions as D
from simulate.adapters.recipe import Recipe
from simulate.core import InputError, PowerLaw
from simulate.methods import Fitted, Method
from simulate.risk import Auc, Cost, Metric, evaluate
from simulate.study import Serial, Setup, Study

P = D.Twonorm(3)
X, y = P.sample(100, 0)


def run(methods, law=P, **options):
    plain = {"n": [200], "replicates": 2, "references": False, "executor": Serial()}
    outcome = Study(law, methods, **plain | options).run()
    assert outcome.ok, outcome
    return outcome


by_name = ColumnTransformer([("keep", "passthrough", ["x0", "x1"])])
ESTIMATORS = {
    "frozen": make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()),
    "frames": make_pipeline(StandardScaler(), by_name, LogisticRegression()).set_output(transform="pandas"),
    "in place": make_pipeline(StandardScaler(copy=False), LogisticRegression()),
    "weights ±1": LogisticRegression(class_weight={-1: 1, 1: 5}),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_replicate_is_what_scikit_learn_fits_to_its_sample(name):
    outcome = run({name: ESTIMATORS[name]})
    trial = outcome.refit(f"{name} on twonorm", 200, replicate=1)
    np.testing.assert_array_equal(trial.X, run(None).refit("adaboost on twonorm", 200, 1).X)
    theirs = clone(ESTIMATORS[name]).fit(trial.X.copy(), trial.y)
    np.testing.assert_array_equal(trial.model.score()(X), theirs.predict(X.copy()))
    assert outcome.results["train_error"][1] == np.mean(theirs.predict(trial.X.copy()) != trial.y)


def test_class_weights_may_name_either_pair_of_labels():
    methods = {str(low): LogisticRegression(class_weight={low: 1, 1: 5}) for low in (-1, 0)}
    means = run(methods).last("excess_risk")["mean"]
    assert means.iloc[0] == pytest.approx(means.iloc[1])


def test_code_that_overwrites_its_arguments_harms_nothing():
    class Careless(Method):
        has_rounds = False

        def fit(self, problem):
            problem.X[:] = problem.y[:] = 0
            return Fitted(lambda Z: np.subtract(Z, 1.5, out=Z)[:, 0])

    law = D.FiniteSupport([1, 2], [0.0, 1.0])
    results = run(Careless(), law, metrics=["auc"]).results
    assert not results[["excess_risk", "train_error", "excess_auc"]].any(axis=None)


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: DecisionTreeRegressor(max_depth=3).fit(X, y > 0),
        lambda X, y: LinearRegression().fit(X, y > 0),
        lambda X, y: LinearRegression().fit(X, y),
        lambda X, y: LogisticRegression().fit(X, np.where(y > 0, 2, 1)),
        lambda X, y: LogisticRegression().fit(X, np.where(y > 0, "yes", "no")),
    ],
)
def test_whatever_predict_gives_is_read_rightly(fit):
    assert run(fit).results["excess_risk"].max() < 0.12


def test_a_model_that_saw_one_class_predicts_that_class():
    law = D.PureNoise(0.1)
    for label in (-1, 0):
        model = DummyClassifier().fit([[0.0]], [label])
        assert evaluate(law, model).excess_risk == 0


@pytest.mark.parametrize(
    ("name", "law", "value"),
    [
        ("min_samples_leaf", PowerLaw(exponent=-0.5), 0.1),
        ("min_samples_leaf", PowerLaw(exponent=0.5), 10),
        ("min_samples_leaf", PowerLaw(0.05), 0.05),
        ("min_samples_leaf", PowerLaw(5.0), 5),
        ("max_depth", PowerLaw(exponent=-0.5), 1),
        ("ccp_alpha", PowerLaw(exponent=-0.5), 0.1),
    ],
)
def test_a_law_is_a_share_or_a_count_as_its_parameter_allows(name, law, value):
    found = getattr(Recipe(DecisionTreeClassifier, {name: law}).build(100, 0), name)
    assert (found, type(found)) == (pytest.approx(value), type(value))


def test_other_libraries_are_seeded_and_kept_to_one_thread():
    lightgbm = pytest.importorskip("lightgbm")
    built = Recipe.like(make_pipeline(StandardScaler(), lightgbm.LGBMClassifier())).build(100, 7)
    assert (built[-1].n_jobs, built[-1].random_state) == (1, 7)
    catboost = pytest.importorskip("catboost")
    built = Recipe.like(catboost.CatBoostClassifier(iterations=3)).build(100, 7).get_params()
    assert (built["thread_count"], built["random_seed"]) == (1, 7)


def test_evaluate_takes_only_a_loss_for_a_loss():
    model = LogisticRegression().fit(X, y)
    plain = evaluate(P, model, metrics=[Cost(0.3)])
    model.loss_ = 0.25
    assert evaluate(P, model, metrics=[Cost(0.3)]).metrics == plain.metrics


def test_auc_agrees_with_closed_forms_and_with_scikit_learn():
    from scipy.stats import norm

    # On twonorm, each of d coordinates separates the classes by 4/√d.
    found = evaluate(P, lambda Z: Z[:, 0], metrics=[Auc()]).metrics["excess_auc"]
    assert found == pytest.approx(norm.cdf(4 / np.sqrt(2)) - norm.cdf(4 / np.sqrt(6)), abs=5e-4)
    # With η(x) = x the best AUC is 5/6, and one cut at c has ½ + c(1 − c).
    outcome = run(None, D.Tsybakov(), rounds=[1], metrics=["auc"])
    c = outcome.refit("adaboost on tsybakov", 200).model.score().cuts(0)[0]
    assert outcome.results["excess_auc"][0] == pytest.approx(5 / 6 - 0.5 - c * (1 - c), abs=1e-6)
    scores = np.round(X[:, 0])
    assert Auc().of_scores(scores, 1.0 * (y > 0), 1.0 * (y < 0)) == pytest.approx(roc_auc_score(y, scores))
    assert run(LinearSVC(), metrics=["auc"]).results["excess_auc"].max() < 0.003  # by its decision_function


def test_a_metric_that_is_not_pointwise_is_refused_and_a_negative_one_gets_no_verdict():
    class Centred(Metric):
        name = "centred"

        def excess(self, eta, score, probability):
            return np.abs(score - score.mean())

    class Reversed(Metric):
        name = "reversed"

        def excess(self, eta, score, probability):
            return -((probability - eta) ** 2)

    with pytest.raises(InputError, match="Ranking"):
        run(None, metrics=[Centred()])
    outcome = run(None, D.Triangle(), n=2 ** np.arange(4, 10), replicates=10, metrics=[Reversed(), "brier"])
    np.testing.assert_allclose(outcome.results["excess_reversed"], -outcome.results["excess_brier"])
    assert outcome.verdicts.query("metric == 'excess_reversed'")["verdict"].item() == "inconclusive"


def test_a_model_trained_for_a_cost_is_judged_by_its_own_decisions():
    weighted = LogisticRegression(class_weight={-1: 0.2, 1: 0.8})
    methods = {
        "plain": LogisticRegression(),
        "cut twice": Setup(weighted, metrics=[Cost(0.2, use="probability")]),
        "by default": weighted,
        "own": Setup(weighted, metrics=[Cost(0.2, use="predict")]),
    }
    outcome = run(methods, D.Twonorm(1), n=[20000], metrics=[Cost(0.2)])
    means = outcome.last("excess_cost_risk").set_index("method")["mean"]
    assert means["own"] == means["by default"] < 1e-4 and means["cut twice"] > 1e-3
    assert [notice.partition(":")[0] for notice in outcome.notices if "excess cost" in notice] == ["cut twice"]
