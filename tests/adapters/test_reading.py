"""One reading of an outside model, held against the model's own answers."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import HuberRegressor, LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from simulate import distributions as D
from simulate import methods as M
from simulate.adapters import models
from simulate.adapters.costs import counts_costs
from simulate.adapters.fitting import fitted
from simulate.adapters.reading import UNDECIDED
from simulate.adapters.recipe import Recipe
from simulate.adapters.scores import left_unchanged
from simulate.core import InputError, PowerLaw
from simulate.core.classes import TWO_CLASSES, ManyClasses
from simulate.design.standard import TrueRisk
from simulate.losses import Logistic
from simulate.methods import Fitted, Method, NeuralNet, Problem
from simulate.methods.adapter import FromFunction
from simulate.methods.base import uniform
from simulate.multiclass import FiniteClasses, GaussianClasses, OneVsRest
from simulate.risk import Brier, Cost, evaluate
from simulate.samples.parts import Parts
from simulate.study import Serial, Study
from tests.conftest import QUICK

P = D.Twonorm(2)
X, y = P.sample(300, 0)
Z = P.sample(500, 1)[0]


def rows_of(method, law=P, **options):
    outcome = Study(
        law, method, **{"n": [400], "replicates": 2, "references": False, "executor": Serial()} | options
    ).run()
    assert outcome.ok, outcome
    return outcome.results


def trial_of(method, law=P, n=300):
    outcome = Study(law, {"m": method}, [n], **QUICK | {"replicates": 1}).run()
    return outcome.refit(outcome.cases[0].label, n)


def read(model, classes, X, y):
    return models.read(model, classes, UNDECIDED, X, y)


def booster(library, **parameters):
    name = {"lightgbm": "LGBMClassifier", "xgboost": "XGBClassifier", "catboost": "CatBoostClassifier"}[library]
    quiet = {"verbose": -1} if library == "lightgbm" else {}
    return getattr(pytest.importorskip(library), name)(**{"n_estimators": 5} | quiet | parameters)


LIBRARIES = ["lightgbm", "xgboost", "catboost"]


def test_evaluate_judges_the_decisions_of_a_moved_threshold():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.95, response_method="predict_proba").fit(X, y)
    truth = evaluate(P, lambda Z: model.predict(Z).astype(float), metrics=[Cost(0.3)])
    for options in ({}, {"loss": Logistic()}, {"loss": Logistic(), "score": "probability"}):
        found = evaluate(P, model, metrics=[Cost(0.3)], **options)
        assert found.excess_risk == truth.excess_risk > 0.01 and found.metrics == truth.metrics


def test_evaluate_finds_the_scale_of_a_score_and_assumes_no_link():
    model = LogisticRegression().fit(X, y)
    halved = evaluate(P, lambda Z: model.decision_function(Z) / 2, Logistic()).excess_phi_risk
    assert evaluate(P, model, Logistic()).excess_phi_risk == pytest.approx(halved, rel=1e-3)
    whole = evaluate(P, model.decision_function, Logistic()).excess_phi_risk
    assert evaluate(P, model, Logistic(), score="decision").excess_phi_risk == whole != pytest.approx(halved, rel=0.1)
    found = evaluate(P, LinearSVC().fit(X, y), Logistic(), metrics=[Brier()])
    assert found.excess_phi_risk > 0 and np.isnan(found.metrics["excess_brier"])


def test_evaluate_does_not_judge_a_probability_by_its_sign():
    with pytest.raises(InputError, match='score="probability"'):
        evaluate(P, P.eta)
    found = evaluate(P, P.eta, Logistic(), score="probability", metrics=[Brier()])
    assert (found.excess_risk, found.metrics["excess_brier"]) == (0, 0) and found.excess_phi_risk < 1e-9
    assert evaluate(P, P.eta, score="decision").excess_risk == pytest.approx(0.5 - P.bayes_risk, abs=1e-3)


def probability(X, y):
    model = LogisticRegression().fit(X, y)
    return lambda Z: model.predict_proba(Z)[:, 1]


class Probability(Method):
    has_rounds = False

    def fit(self, problem):
        return Fitted(probability(problem.X, problem.y))


RARE = D.GaussianMixture([D.Gaussian(1, [2.0], 1.0, 0.95), D.Gaussian(-1, [-2.0], 1.0, 0.05)])


@pytest.mark.parametrize("law", [P, RARE], ids=["even", "rare"])
def test_a_function_that_gives_probabilities_is_cut_at_one_half(law):
    methods = {"model": make_pipeline(LogisticRegression()), "function": probability, "method": Probability()}
    rows = rows_of(methods, law, metrics=["brier"]).set_index("method")[["excess_risk", "excess_brier"]]
    for name in ("function", "method"):
        assert rows.loc[name].to_numpy() == pytest.approx(rows.loc["model"].to_numpy(), rel=1e-3)


def test_a_score_that_is_rightly_positive_keeps_its_sign():
    assert not rows_of(lambda X, y: lambda Z: np.full(len(Z), y.mean()), D.PureNoise(0.65))["excess_risk"].any()


def test_a_regressor_that_interpolates_labels_is_cut_between_them():
    trial = trial_of(lambda X, y: KNeighborsRegressor(15, weights="distance").fit(X, y > 0))
    score = trial.model.score()
    np.testing.assert_array_equal(score(Z) > 0, score.classifier.predict(Z) > 0.5)


@pytest.mark.parametrize("labels", [(-1, 1), (0, 1), (1, 2)], ids=str)
@pytest.mark.parametrize("law", [P, RARE], ids=["even", "rare"])
def test_a_regressor_is_cut_halfway_between_whichever_labels_it_was_given(labels, law):
    def fit(X, y):
        return HuberRegressor().fit(X, np.where(y > 0, labels[1], labels[0]))

    def by_hand(X, y):
        model = fit(X, y)
        return lambda Z: model.predict(Z) - sum(labels) / 2

    given, truth = (rows_of(method, law)["excess_risk"].tolist() for method in (fit, by_hand))
    assert given == truth


def exponential(labels, score):
    weight = np.exp(-(2 * labels - 1) * score)
    return -(2 * labels - 1) * weight, weight


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: make_pipeline(StandardScaler(), model)])
def test_lightgbm_with_an_objective_of_ones_own_is_cut_at_zero_and_has_no_probability(wrap):
    law = D.MarginalEta(lambda X: 0.65 + 0.1 * X[:, 0], stats.uniform())
    rows = rows_of(wrap(booster("lightgbm", objective=exponential, num_leaves=2)), law, n=[2000], metrics=["brier"])
    assert not rows["excess_risk"].any() and rows["excess_brier"].isna().all()


def test_raw_scores_are_no_probabilities():
    model = booster("xgboost", objective="binary:logitraw")
    assert not hasattr(trial_of(model).model.score(), "probability")


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("labels", [[0, 1], [0, 2], [1, 2], [0, 2, 3], [0, 1, 2, 3]], ids=str)
@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline], ids=["bare", "wrapped"])
def test_every_library_takes_a_sample_that_lacks_any_class(library, labels, wrap):
    truth = np.repeat(labels, 40)
    points = truth[:, None] + np.random.default_rng(0).uniform(0, 0.1, (len(truth), 1))
    model = Recipe.like(wrap(booster(library, learning_rate=0.5))).build(len(truth), 0)
    score, middles = fitted(model, points, truth, ManyClasses(4)), np.array(labels)[:, None] + 0.05
    assert score(middles).argmax(axis=1).tolist() == score.probability(middles).argmax(axis=1).tolist() == labels
    assert score.probability(middles)[:, labels].sum(axis=1) == pytest.approx(1)


def test_a_model_that_was_told_of_a_class_that_it_did_not_see():
    truth = np.repeat([0, 2], 40)
    score = fitted(
        booster("xgboost", objective="multi:softprob", num_class=3), truth[:, None] * 1.0, truth, ManyClasses(3)
    )
    assert score(np.array([[0.0], [2.0]])).argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize("library", LIBRARIES)
def test_two_classes_are_read_as_the_library_gives_them(library):
    score = fitted(Recipe.like(booster(library)).build(300, 0), X, y)
    np.testing.assert_array_equal(score(Z) > 0, np.ravel(score.classifier.predict(Z)) == 1)
    np.testing.assert_allclose(score.probability(Z), score.classifier.predict_proba(Z)[:, 1])
    assert not counts_costs(score.classifier)
    assert counts_costs(booster(library, scale_pos_weight=3))


def test_which_models_have_counted_their_costs():
    weighted = LogisticRegression(class_weight={0: 1, 1: 4})
    counted = [weighted, make_pipeline(StandardScaler(), weighted), GridSearchCV(weighted, {"C": [1]}, cv=2)]
    others = [
        LogisticRegression(),
        CalibratedClassifierCV(weighted, cv=2),
        FixedThresholdClassifier(LogisticRegression()),
    ]
    assert [counts_costs(clone(model).fit(X, y > 0)) for model in counted + others] == [True] * 3 + [False] * 3


class Bag(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y):
        self.estimators_ = [clone(self.estimator).fit(X, y) for _ in range(5)]
        return self


def test_every_member_of_an_ensemble_has_a_seed_of_its_own():
    vote = VotingClassifier([(f"tree{k}", ExtraTreeClassifier()) for k in range(5)])
    for ensemble in (vote, Bag(ExtraTreeClassifier())):
        trees = Recipe.like(ensemble).build(300, 7).fit(X, y).estimators_
        assert len({tree.tree_.threshold[0] for tree in trees}) == 5


def test_the_candidates_of_a_grid_are_seeded_and_kept_to_one_thread():
    grid = {"model": [booster("lightgbm"), RandomForestClassifier(n_jobs=2)]}
    search = Recipe.like(GridSearchCV(Pipeline([("model", LogisticRegression())]), grid)).build(100, 7)
    first, second = search.param_grid["model"]
    assert (first.n_jobs, second.n_jobs) == (1, 1) and len({first.random_state, second.random_state, None}) == 3
    assert grid["model"][0].random_state is None


def test_a_boosters_own_names_for_threads_and_seeds_count():
    light = Recipe.like(booster("lightgbm", num_threads=2, seed=5))
    assert light.build(300, 7).fit(X, y).booster_.params["num_threads"] == 1
    assert [light.build(300, 7, reseed=reseed).get_params()["seed"] for reseed in (False, True)] == [5, 12]
    extreme = Recipe.like(booster("xgboost", nthread=2, seed=5)).build(300, 7, reseed=True).fit(X, y > 0)
    config = json.loads(extreme.get_booster().save_config())["learner"]["generic_param"]
    assert (config["nthread"], config["seed"]) == ("1", "12")


def test_counts_are_rounded_and_tuples_restored():
    root = PowerLaw(exponent=0.5)
    built = Recipe(type(booster("catboost")), {"iterations": root, "depth": root, "l2_leaf_reg": root}).build(10, 0)
    assert [built.get_params()[name] for name in ("iterations", "depth", "l2_leaf_reg")] == [4, 4, 10**0.5]
    assert Recipe(MinMaxScaler, {"feature_range": [-1, 1]}).build(10, 0).feature_range == (-1, 1)


def test_a_fit_starts_afresh_though_a_function_hands_back_a_warm_forest():
    warm = RandomForestClassifier(5, warm_start=True).fit(X, -y)
    score = FromFunction(lambda n: warm).fit(Problem(X, y, uniform(len(y)))).score()
    assert np.mean(score(X) != y) < 0.05 and np.mean(warm.predict(X) != y) > 0.95


def test_a_classifier_needs_no_mixin_and_a_bad_inner_parameter_is_refused_at_once():
    class Plain(BaseEstimator):
        def fit(self, X, y):
            self.inner_ = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)

        def predict(self, X):
            return self.inner_.predict(X)

    assert rows_of(Plain())["excess_risk"].max() < 0.1
    with pytest.raises(InputError, match="'C' parameter"):
        Study(P, make_pipeline(StandardScaler(), LogisticRegression(C=-1)))


def test_the_default_network_has_a_minimum():
    rows = rows_of(NeuralNet(), D.Ripley(), n=[256], replicates=4)
    assert rows["converged"].all() and rows["excess_phi_risk"].max() < 0.64  # that of the score 0 is no more


def test_the_libraries_own_ways_to_weigh_the_classes_count_as_costs():
    lightgbm, catboost = pytest.importorskip("lightgbm"), pytest.importorskip("catboost")
    assert counts_costs(lightgbm.LGBMClassifier(neg_bagging_fraction=0.2, bagging_freq=1))
    model = catboost.CatBoostClassifier(2, verbose=0, allow_writing_files=False).fit(X, y)
    metrics = [Cost(0.1, use=use) for use in ("auto", "probability", "predict")]
    auto, cut, own = (evaluate(P, model, metrics=[metric], points=4096).metrics for metric in metrics)
    assert auto == cut != own
    model.set_probability_threshold(0.45)
    auto, cut, own = (evaluate(P, model, metrics=[metric], points=4096).metrics for metric in metrics)
    assert auto == own != cut


THREE = GaussianClasses([[0], [1.5], [3]], weights=[5, 5, 1])
COSTS = [[0, 1, 1], [1, 0, 1], [8, 8, 0]]


def test_class_weights_that_match_a_matrix_of_costs_are_counted_once():
    model = LogisticRegression(class_weight={0: 1, 1: 1, 2: 8}).fit(*THREE.sample(20_000, 0))
    assert evaluate(THREE, model, metrics=[Cost(COSTS)], points=4096).metrics["excess_cost_risk"] < 1e-3


def test_one_against_the_rest_passes_on_that_its_classifiers_are_weighted():
    method = OneVsRest(LogisticRegression(class_weight="balanced"))
    auto, own, cut = (
        rows_of(method, THREE, metrics=[Cost(COSTS, use=use)])["excess_cost_risk"].tolist()
        for use in ("auto", "predict", "probability")
    )
    assert auto == own != cut


def test_a_function_that_gives_each_classes_probability_is_read_as_its_classifier_is():
    metrics = [Cost(COSTS), Brier()]
    columns = [metric.column for metric in metrics]
    whole = rows_of(LogisticRegression(), THREE, metrics=metrics)[columns]
    function = rows_of(lambda X, y: LogisticRegression().fit(X, y).predict_proba, THREE, metrics=metrics)[columns]
    np.testing.assert_allclose(function, whole)
    model = LogisticRegression().fit(*THREE.sample(300, 0))
    found = [evaluate(THREE, each, metrics=metrics, points=4096).metrics for each in (model, model.predict_proba)]
    assert found[0] == pytest.approx(found[1])
    with pytest.raises(InputError, match="probabilities that sum to 1"):
        evaluate(THREE, model.decision_function, score="probability")


@pytest.mark.parametrize("count", [3, 4])
def test_scores_for_pairs_of_classes_rank_as_those_for_single_ones(count):
    law = GaussianClasses([[2 * k] for k in range(count)])
    X, y = law.sample(200, 0)
    each, pairs = (make_pipeline(SVC(decision_function_shape=shape)).fit(X, y) for shape in ("ovr", "ovo"))
    np.testing.assert_allclose(read(pairs, law.labelling, X, y).ranks(X), each.decision_function(X), atol=1e-12)


class KeepsItsWeights:
    def __call__(self, X, y):
        self.w = y @ X / len(y)
        return lambda Z: 1 / (1 + np.exp(-Z @ self.w))


WEIGHTS = np.zeros(2)


def with_global_weights(X, y):
    WEIGHTS[:] = y @ X / len(y)
    return lambda Z: 1 / (1 + np.exp(-Z @ WEIGHTS))


def test_a_classifier_that_is_fitted_again_for_each_class_is_refused():
    shared = LogisticRegression()
    outcome = Study(
        THREE, OneVsRest(lambda X, y: shared.fit(X, y)), [100], replicates=1, references=False, executor=Serial()
    ).run()
    assert "a later fit has changed" in outcome.failures["error"].item()


def test_the_pilots_own_fits_never_overwrite_a_tasks():
    for function in (KeepsItsWeights(), KeepsItsWeights().__call__, with_global_weights):
        trial = trial_of(function)
        np.testing.assert_array_equal(trial.model.score()(Z) > 0, Z @ (trial.y @ trial.X) > 0)
    with pytest.raises(ValueError, match="a later fit has changed an earlier model"):
        Parts(P, OneVsRest(with_global_weights), None, None).fit(X, y, uniform(len(y)), 0, np.random.default_rng(0))


@pytest.mark.parametrize(
    "regressor", [LinearRegression(), GradientBoostingRegressor(n_estimators=30)], ids=["linear", "boosted"]
)
@pytest.mark.parametrize(("intercept", "lowest"), [(-0.7, 0), (0.7, 0), (0.7, -1)])
def test_a_regressors_declared_predictions_are_cut_where_the_regressor_is(regressor, intercept, lowest):
    law = D.LogisticModel([1.5, -1], [1, 1], intercept=intercept)

    def model(X, y):
        return clone(regressor).fit(X, np.maximum(y, lowest))

    def function(X, y):
        return model(X, y).predict if lowest else M.Probability(model(X, y).predict)

    errors = [
        rows_of(method, law, n=[200], measurements=[TrueRisk(points=256)])["train_error"]
        for method in (model, function)
    ]
    assert errors[0].equals(errors[1]) and errors[0].max() < 0.35


@pytest.mark.parametrize("words", [("case", "control"), ("yes", "no")], ids=str)
def test_labels_that_are_words_are_matched_to_the_sample(words):
    def named(X, y):
        return LogisticRegression().fit(X, np.where(y > 0, *words))

    found, plain = (rows_of(method, metrics=["auc", "brier"]) for method in (named, LogisticRegression()))
    for column in ("train_error", "excess_auc", "excess_brier"):
        np.testing.assert_allclose(found[column], plain[column], atol=1e-5)
    if words[0] < words[1]:
        with pytest.raises(InputError, match="'control' sorts last"):
            evaluate(P, named(X, y))


def test_one_against_all_in_catboost_is_ranked_by_its_chances():
    booster = pytest.importorskip("catboost").CatBoostClassifier
    X, y = THREE.sample(200, 0)
    model = booster(loss_function="MultiClassOneVsAll", iterations=5, verbose=False, allow_writing_files=False).fit(
        X, y
    )
    np.testing.assert_allclose(read(model, THREE.labelling, X, y).ranks(X), model.predict_proba(X))


def test_a_parameter_that_is_kept_under_another_name_is_refused():
    class Renames(ClassifierMixin, BaseEstimator):
        def __init__(self, depth=2):
            self.max_depth = depth

        fit = predict = print

    with pytest.raises(InputError, match="Renames must keep each parameter"):
        Study(P, Renames())


def test_two_measurements_of_one_table_are_refused():
    with pytest.raises(InputError, match="of different tables"):
        Study(P, measurements=[TrueRisk(kappa=0.1), TrueRisk(kappa=0.2)])


def test_words_are_not_reversed_by_a_model_that_always_says_the_rarer_one():
    def always_pos(X, y):
        return LogisticRegression(C=1e-6, class_weight={"neg": 1, "pos": 50}).fit(X, np.where(y > 0, "pos", "neg"))

    assert (trial_of(always_pos, D.LogisticModel([1, 1], [1, 1], intercept=-1)).model.score()(Z) == 1).all()


def test_a_wrapper_that_scores_each_class_is_not_read_by_pairs():
    X, y = THREE.sample(200, 0)
    model = OneVsRestClassifier(SVC(decision_function_shape="ovo")).fit(X, y)
    np.testing.assert_array_equal(read(model, THREE.labelling, X, y).ranks(X), model.decision_function(X))


def test_a_score_that_tosses_for_its_ties_is_not_taken_for_an_overwritten_one():
    rng = np.random.default_rng(0)
    for _ in range(40):
        with left_unchanged(lambda Z: np.r_[rng.choice([-1, 1]), np.sign(Z[1:, 0])], X):
            pass
    with pytest.raises(ValueError, match="a later fit"), left_unchanged(lambda Z: Z @ WEIGHTS, X):
        WEIGHTS[:] += 1


def test_scores_for_several_classes_are_asked_only_about_points_of_the_law():
    law = FiniteClasses([0, 1, 2], [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(*law.sample(200, 0))
    assert evaluate(law, model.decision_function).excess_risk == 0


@pytest.mark.parametrize("model", [LogisticRegression(fit_intercept=False), LinearSVC(), SVC(kernel="linear")], ids=str)
def test_a_linear_classifier_decides_as_its_predict_does_even_on_its_boundary(model):
    points = np.vstack([Z, np.zeros((1, 2))])
    np.testing.assert_array_equal(read(model.fit(X, y), TWO_CLASSES, X, y)(points), model.predict(points))
