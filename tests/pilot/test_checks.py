"""What the pilot holds against fits: copies, repeats, stages, shortcuts and weights; and when it runs."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate.adversary import Patches, find_counterexample, find_worst
from simulate.core import InputError, PowerLaw
from simulate.methods import Boost, Signed, Staged
from simulate.multiclass import GaussianClasses, OneVsRest
from simulate.risk import Cost, evaluate
from simulate.study import Local, Serial, Study, load
from tests.conftest import QUICK, snapshot

P = D.Twonorm(2)


def run(methods, distribution=P, folder=None, **options):
    outcome = Study(distribution, methods, **QUICK | {"n": [300]} | options).run(folder)
    assert outcome.ok, outcome
    return outcome


def assert_alike(outcome, column="excess_risk", **tolerance):
    first, *others = (rows.to_numpy() for _, rows in outcome.results.groupby("method")[column])
    assert others
    for other in others:
        np.testing.assert_allclose(other, first, equal_nan=False, **tolerance)


class Cut(ClassifierMixin, BaseEstimator):
    """Its threshold is no parameter, so a clone loses it."""

    threshold = 0.5

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def predict(self, X):
        return self.classes_[1 * (self.predict_proba(X)[:, 1] > self.threshold)]


@pytest.mark.parametrize(
    "wrap",
    [lambda own: own, lambda own: lambda n: own, OneVsRest, lambda own: make_pipeline(StandardScaler(), own)],
    ids=["bare", "function of n", "one against the rest", "pipeline"],
)
def test_a_copy_that_is_another_model_is_refused(wrap):
    model = Cut()
    assert run(wrap(model)).results["excess_risk"].max() < 0.01
    model.threshold = 0.9
    with pytest.raises(InputError, match="another model"):
        run(wrap(model))


def test_a_method_that_does_not_repeat_runs_with_a_notice():
    outcome = run(lambda X, y: lambda Z, w=np.random.default_rng().normal(size=2): Z @ (y @ X + w))  # noqa: B008
    assert sum("not repeatable" in notice for notice in outcome.notices) == 1


def test_a_booster_whose_steps_depend_on_its_length_is_refused():
    class Annealed(Boost):
        def fit(self, problem):
            return Boost(shrinkage=1 / problem.rounds).fit(problem)

    with pytest.raises(InputError, match="one fit cannot serve every t"):
        run(Annealed(), rounds=[2, 20])


class Cautious(GradientBoostingClassifier):
    def predict(self, X):
        return 1 * (self.predict_proba(X)[:, 1] > 0.6)


class Tempered(GradientBoostingClassifier):
    def predict_proba(self, X):
        return 0.25 + super().predict_proba(X) / 2


@pytest.mark.parametrize("kind", [Cautious, Tempered])
def test_stages_that_are_not_the_models_own_answers_are_refused(kind):
    with pytest.raises(InputError, match="does not follow its own stages"):
        run(Staged(kind()), rounds=[20])


FIXED = {"learning_rate": 0.3, "leaf_estimation_iterations": 1}


def as_category(X):
    return pd.DataFrame({"code": pd.Categorical(X[:, 0].astype(int), categories=range(12))})


@pytest.mark.parametrize(
    ("library", "kind", "step", "settings"),
    [
        ("lightgbm", "LGBMClassifier", FunctionTransformer(as_category), {"num_leaves": 2, "verbose": -1}),
        ("lightgbm", "LGBMClassifier", OneHotEncoder(), {"verbose": -1, "sigmoid": 0.5}),
        ("lightgbm", "LGBMClassifier", None, {"objective": "multiclass", "num_class": 2, "verbose": -1}),
        ("lightgbm", "LGBMClassifier", None, {"linear_tree": True, "verbose": -1}),
        ("xgboost", "XGBClassifier", FunctionTransformer(as_category), {"enable_categorical": True}),
        ("xgboost", "XGBClassifier", None, {"enable_categorical": True, "feature_types": ["c"]}),
        ("xgboost", "XGBClassifier", OneHotEncoder(), {"num_parallel_tree": 2, "subsample": 0.7}),
        ("catboost", "CatBoostClassifier", FunctionTransformer(as_category), {"cat_features": ["code"]} | FIXED),
        ("sklearn.ensemble", "GradientBoostingClassifier", OneHotEncoder(), {}),
    ],
)
def test_a_stage_takes_whatever_a_pipeline_hands_on(library, kind, step, settings):
    model = make_pipeline(
        step or "passthrough", getattr(pytest.importorskip(library), kind)(n_estimators=3, **settings)
    )
    alternating = D.FiniteSupport(np.arange(12.0), [0.1, 0.8] * 6)
    outcome = Study(
        alternating, {"own": model, "staged": Staged(model)}, [1500], rounds=[1, 3, 7], metrics=["brier"], **QUICK
    ).run()
    assert outcome.ok, outcome
    own, staged = (
        rows[["excess_risk", "excess_brier"]]
        for _, rows in outcome.results.query("t != 1 and t != 7").groupby("method")
    )
    np.testing.assert_allclose(staged, own, atol=1e-6, equal_nan=False)


@pytest.mark.parametrize("kind", [LogisticRegression, GaussianNB])
def test_a_formula_gives_way_to_the_models_own_predict(kind, monkeypatch):
    """The replacement passes for scikit-learn's, so only its answers can show it."""
    one = D.Twonorm(1) if kind is LogisticRegression else D.Twonorm(30)
    model = kind().fit(*one.sample(4000, 0))
    assert evaluate(one, model, points=1024).evaluator in ("linear", "quadratic")

    def predict(self, X):
        return np.where(X.sum(axis=1) / np.sqrt(one.d) > 1, 1.0, -1.0)

    predict.__module__ = "sklearn.base"
    monkeypatch.setattr(kind, "predict", predict)
    found = evaluate(one, model)
    assert found.evaluator == "sampled"
    assert found.excess_risk == pytest.approx((norm.cdf(-1) + norm.cdf(-3)) / 2 - norm.cdf(-2), abs=1e-3)


LACKING = GaussianClasses([[0], [9], [1], [3]], weights=[0.4, 1e-9, 0.3, 0.3])


@pytest.mark.parametrize("library", ["sklearn", "lightgbm"])
def test_a_class_weight_stays_on_its_class_when_another_is_missing(library):
    def make(weights):
        if library == "sklearn":
            return LogisticRegression(class_weight=weights)
        return pytest.importorskip(library).LGBMClassifier(n_estimators=5, verbose=-1, class_weight=weights)

    assert_alike(run({"plain": make(None), "absent": make({1: 30})}, LACKING))
    by_hand = {"hand": lambda X, y: make({0: 1, 2: 1, 3: 9}).fit(X, y), "ours": make({1: 30, 3: 9})}
    assert_alike(run(by_hand, LACKING), atol=1e-12)


def test_a_parameter_that_names_a_missing_class_fails_and_says_so():
    outcome = Study(LACKING, DummyClassifier(strategy="constant", constant=1), [50], **QUICK).run()
    assert outcome.results.empty
    assert "lacks class 1" in repr(outcome)


def weighted(X, y):
    return LogisticRegression().fit(X, y, sample_weight=np.where(y > 0, 0.8, 0.2))


def undersampled(X, y):
    kept = np.r_[np.flatnonzero(y > 0), np.flatnonzero(y < 0)[: (y > 0).sum()]]
    return LogisticRegression().fit(X[kept], y[kept])


UNEVEN = D.LogisticModel([2.0], [1.0], intercept=-1.5)


@pytest.mark.parametrize(("method", "distribution"), [(weighted, P), (weighted, UNEVEN), (undersampled, UNEVEN)])
def test_a_function_that_weights_its_sample_must_say_how_its_cost_is_judged(method, distribution):
    with pytest.raises(InputError, match='use="predict"'):
        run(method, distribution, metrics=[Cost(0.2)])
    run(method, distribution, metrics=[Cost(0.2, use="predict")])


def test_equal_weights_and_the_datas_own_priors_count_no_costs():
    methods = {
        "equal": LogisticRegression(class_weight={0: 1, 1: 1}),
        "one named": LogisticRegression(class_weight={1: 1.0}),
        "function": lambda X, y: LogisticRegression().fit(X, y, sample_weight=np.full(len(y), 2)),
        "own priors": lambda X, y: GaussianNB(priors=[np.mean(y < 0), np.mean(y > 0)]).fit(X, y),
        "default": NearestCentroid(),
    }
    auto, cut = (run(methods, UNEVEN, metrics=[Cost(0.1, use=use)]).results for use in ("auto", "probability"))
    assert auto["excess_cost_risk"].equals(cut["excess_cost_risk"])


def test_a_subclass_with_a_threshold_of_its_own_is_judged_by_its_decisions():
    class Low(Cut):
        threshold = 0.3

    auto, own = (run(Low(), metrics=[Cost(0.1, use=use)]).results for use in ("auto", "predict"))
    assert auto["excess_cost_risk"].equals(own["excess_cost_risk"])


def logged(X, y):
    with Path("fits.log").open("a") as log:
        log.write("x")
    return lambda Z: Z @ (y @ X)


def test_a_pilot_runs_once_and_only_in_a_run(home):
    def fits(action):
        Path("fits.log").write_text("")
        action()
        return len(Path("fits.log").read_text())

    study = Study(P, logged, [20, 40, 80], **QUICK)
    assert fits(lambda: study.run("out")) > 6
    assert fits(lambda: study.run("out")) == 3  # the check of one stored row at each size
    assert fits(lambda: Study(P, logged, [20, 40, 80], **QUICK).report("out")) == 0
    assert fits(lambda: load("out")) == 0


def test_a_refused_study_leaves_a_folder_as_it_was(home):
    run(logged, folder="out")
    before = snapshot("out")
    with pytest.raises(InputError, match="not plain"):
        run(lambda X, y: lambda Z: np.exp(np.tanh(Z @ (y @ X))), folder="out")
    assert snapshot("out") == before


def test_a_change_that_no_key_sees_is_found_at_every_size_and_piloted_again(home, monkeypatch):
    def method(X, y):
        import os

        sign = -1 if os.environ.get("FLIPPED") == str(len(y)) else 1
        return lambda Z: sign * Z @ (y @ X) + float(os.environ.get("OFFSET", 0))

    options = {"n": [20, 40, 80], "folder": "out"}
    assert run(method, **options).results["excess_risk"].max() < 0.1
    monkeypatch.setenv("FLIPPED", "40")
    assert run(method, **options).results.query("n == 40")["excess_risk"].min() > 0.8
    monkeypatch.setenv("OFFSET", "100")
    with pytest.raises(InputError, match="not plain"):
        run(method, **options)


@pytest.mark.soak
def test_each_fit_of_a_pilot_has_the_whole_timeout():
    def slow(X, y):
        time.sleep(0.5)
        return lambda Z: Z @ (y @ X)

    assert len(run(slow, replicates=1, executor=Local(1, timeout=1.5)).results) == 1


@pytest.mark.parametrize("search", [find_worst, find_counterexample])
def test_a_search_passes_the_same_pilot(search):
    with pytest.raises(InputError, match=r"Signed\(f\)"):
        search(lambda X, y: lambda Z: np.exp(np.tanh((Z - 0.5) @ (y @ (X - 0.5)))), Patches(1, 2), executor=Serial())


def test_a_search_follows_a_declaration():
    def cut(X, y):
        return Signed(lambda Z: np.maximum(Z[:, 0] - 0.5, 0))

    found = find_worst(cut, Patches(1, 2), 10, tries=20, executor=Serial())
    assert found.value > 0.3
    assert found.value == pytest.approx(evaluate(found.distribution, lambda Z: Z[:, 0] - 0.5).excess_risk, abs=1e-3)


@pytest.mark.parametrize("wrap", [lambda tree: tree, make_pipeline, lambda tree: BaggingClassifier(tree, 2)])
def test_a_power_law_in_a_live_estimator_is_its_value_at_each_size(wrap):
    def risks(leaf, n):
        estimator = wrap(DecisionTreeClassifier(min_samples_leaf=leaf))
        return Study(methods=estimator, n=n, **QUICK).run().results["excess_risk"].tolist()

    assert risks(PowerLaw(exponent=0.5), [16, 64]) == risks(4, [16]) + risks(8, [64])
