"""Whatever estimator a study is given, its risks are those of a plain loop over that estimator's own `predict`.

The distributions have finite supports, so both sides are exact sums. For a longer run, which prints how many studies
were refused: EXAMPLES=2000 pytest -s tests/pilot/test_differential.py
"""

import os
import warnings
from collections import Counter
from importlib.util import find_spec
from pkgutil import resolve_name

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from simulate.core import InputError
from simulate.core.seeds import generator
from simulate.design.standard import TrueRisk
from simulate.design.trial import DRAWING
from simulate.distributions import FiniteSupport
from simulate.methods import Probability, Signed, Staged
from simulate.multiclass import FiniteClasses
from simulate.study import Study
from tests.conftest import QUICK

ROUNDS = 6
WEIGHTS = [None, "balanced", {1: 4}, {0: 3, 1: 1}]
CATBOOST = {"learning_rate": [0.3], "leaf_estimation_iterations": [1], "verbose": [0], "allow_writing_files": [False]}
ESTIMATORS = {
    "sklearn.linear_model.LogisticRegression": {
        "C": [1, 0.01],
        "fit_intercept": [True, False],
        "class_weight": WEIGHTS,
    },
    "sklearn.linear_model.RidgeClassifier": {"alpha": [1, 100], "class_weight": WEIGHTS},
    "sklearn.linear_model.SGDClassifier": {"loss": ["hinge", "log_loss", "modified_huber"], "class_weight": WEIGHTS},
    "sklearn.svm.SVC": {
        "kernel": ["rbf", "linear"],
        "decision_function_shape": ["ovr", "ovo"],
        "class_weight": WEIGHTS,
    },
    "sklearn.naive_bayes.GaussianNB": {"var_smoothing": [1e-9, 0.1]},
    "sklearn.discriminant_analysis.LinearDiscriminantAnalysis": {"solver": ["svd", "lsqr"]},
    "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis": {"reg_param": [0.1, 0.5]},
    "sklearn.neighbors.KNeighborsClassifier": {"n_neighbors": [1, 4, 7], "weights": ["uniform", "distance"]},
    "sklearn.tree.DecisionTreeClassifier": {"max_depth": [1, 3, None], "class_weight": WEIGHTS},
    "sklearn.dummy.DummyClassifier": {"strategy": ["prior", "most_frequent"]},
    "sklearn.ensemble.ExtraTreesClassifier": {"n_estimators": [3], "min_samples_leaf": [1, 5]},
    "sklearn.ensemble.AdaBoostClassifier": {"n_estimators": [ROUNDS], "learning_rate": [1, 0.3]},
    "sklearn.ensemble.GradientBoostingClassifier": {"n_estimators": [ROUNDS], "subsample": [1.0, 0.7]},
    "sklearn.ensemble.HistGradientBoostingClassifier": {"max_iter": [ROUNDS], "class_weight": WEIGHTS[:2]},
    "lightgbm.LGBMClassifier": {
        **{"n_estimators": [ROUNDS], "verbose": [-1], "n_jobs": [1], "min_child_samples": [3, 20]},
        **{"boosting_type": ["gbdt", "gbdt", "dart"], "class_weight": WEIGHTS},
    },
    "xgboost.XGBClassifier": {"n_estimators": [ROUNDS], "n_jobs": [1], "subsample": [1, 0.7], "max_depth": [1, 4]},
    "catboost.CatBoostClassifier": {"n_estimators": [ROUNDS], "thread_count": [1], "depth": [1, 3], **CATBOOST},
}
REGRESSORS = {
    "sklearn.linear_model.Ridge": {"alpha": [1, 100]},
    "sklearn.kernel_ridge.KernelRidge": {"kernel": ["rbf"], "alpha": [0.1, 3]},
    "sklearn.neighbors.KNeighborsRegressor": {"n_neighbors": [1, 5]},
    "sklearn.svm.SVR": {"C": [1, 10]},
}
WRAPPERS = {
    "none": lambda model: model,
    "scaled": lambda model: make_pipeline(StandardScaler(copy=False), model),
    "sparse": lambda model: make_pipeline(OneHotEncoder(handle_unknown="ignore"), model),
    "frame": lambda model: make_pipeline(
        FunctionTransformer(np.tanh), StandardScaler().set_output(transform="pandas"), model
    ),
    "search": lambda model: GridSearchCV(model, {}, cv=KFold(2)),
    "bag": lambda model: BaggingClassifier(model, 3, random_state=0),
    "vote": lambda model: VotingClassifier([("only", model)]),
    "each": OneVsRestClassifier,
    "calibrated": lambda model: CalibratedClassifierCV(model, cv=2),
    "threshold": lambda model: FixedThresholdClassifier(model, threshold=0.3),
}
CODINGS = [(-1, 1), (0, 1), (False, True), (1, 2), (2, 1), ("no", "yes"), ("control", "case"), (0.0, 1.0)]
"""The labels that a function gives to −1 and +1."""


@st.composite
def models(draw, kinds):
    name = draw(st.sampled_from([name for name in kinds if find_spec(name.partition(".")[0])]))
    model = resolve_name(name)(**{key: draw(st.sampled_from(values)) for key, values in kinds[name].items()})
    if "random_state" in model.get_params() or "catboost" in name:
        model.set_params(random_state=draw(st.integers(0, 3)))
    return model


@st.composite
def distributions(draw):
    """Points in the plane with a trend in η. Of more than two classes, any one may be too rare to be drawn."""
    rng, count = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.sampled_from([2, 2, 3, 4]))
    points = rng.normal(size=(30, 2)) + draw(st.sampled_from([0, 3]))
    odds = np.exp((points - points.mean(axis=0)) @ rng.normal(size=(2, count)) * 1.5)
    odds[:, draw(st.integers(0, count - 1))] *= draw(st.sampled_from([1, 0.1] if count == 2 else [1, 0.05, 1e-9]))
    eta = odds / odds.sum(axis=1, keepdims=True)
    return FiniteSupport(points, eta[:, 1]) if count == 2 else FiniteClasses(points, eta)


@st.composite
def methods(draw, is_binary):
    """A method for a study; and its twin, which takes X, the classes from 0, and points, and gives a class for each."""
    forms = ["estimator", "function of n", "staged", "function"] + ["regressor", "score"] * is_binary
    form = draw(st.sampled_from(forms))
    if form == "regressor":
        model, (low, high) = draw(models(REGRESSORS)), draw(st.sampled_from([(-1, 1), (0, 1)]))
        return (
            lambda X, y: clone(model).fit(X, np.where(y > 0, high, low)),
            lambda X, k, Z: 1 * (clone(model).fit(X, np.where(k, high, low)).predict(Z) > (low + high) / 2),
        )
    staged = {
        name: own for name, own in ESTIMATORS.items() if ROUNDS in own.get("n_estimators", own.get("max_iter", []))
    }
    wrappers = list(WRAPPERS)[:4] if form == "staged" else list(WRAPPERS)
    model = WRAPPERS[draw(st.sampled_from(wrappers))](draw(models(staged if form == "staged" else ESTIMATORS)))
    if form == "score":
        return draw(scores(model))
    if form == "function":
        coding = np.array(draw(st.sampled_from(CODINGS))) if is_binary else np.arange(4)
        return (
            lambda X, y: clone(model).fit(X, coding[1 * (y > 0) if is_binary else y.astype(int)]),
            lambda X, k, Z: (np.reshape(clone(model).fit(X, coding[k]).predict(Z), (-1, 1)) == coding).argmax(axis=1),
        )
    method = {"estimator": lambda: model, "function of n": lambda: lambda n: model, "staged": lambda: Staged(model)}
    return method[form](), lambda X, k, Z: np.ravel(clone(model).fit(X, k).predict(Z))


@st.composite
def scores(draw, model):
    name, cut, declaration = draw(
        st.sampled_from([("predict_proba", 0.5, Probability), ("decision_function", 0, Signed)])
    )

    def bare(X, y):
        fit = getattr(clone(model).fit(X, 1 * (y > 0)), name)
        return lambda Z: np.reshape(fit(Z), (len(Z), -1))[:, -1]

    return declaration(bare) if draw(st.booleans()) else bare, lambda X, k, Z: 1 * (bare(X, k)(Z) > cut)


def risks_by_a_loop(P, twin, samples):
    points, mass = P.support
    eta = P.labelling.columns(P.eta(points))
    for X, y in samples:
        predicted = twin(X.copy(), P.labelling.indices(y), points.copy())
        yield mass @ (eta.max(axis=1) - eta[np.arange(len(points)), predicted])


@pytest.mark.scales
def test_a_study_gives_the_risks_of_a_plain_loop_or_is_refused():
    tally = Counter()

    @settings(max_examples=int(os.environ.get("EXAMPLES", settings().max_examples)))
    @given(st.data())
    def compare(data):
        P, n = data.draw(distributions()), data.draw(st.sampled_from([40, 150]))
        method, twin = data.draw(methods(P.labelling.is_binary))
        drawn = Study(P, lambda n: None, [n], **QUICK).plan.requests[0].work
        samples = [sample_of(drawn, replicate) for replicate in range(QUICK["replicates"])]
        try:
            with warnings.catch_warnings(action="ignore"):
                truth = list(risks_by_a_loop(P, twin, samples))
        except Exception:
            assume(False)  # the library itself cannot fit this
        rounds = {"rounds": [ROUNDS, 2 * ROUNDS]} if isinstance(method, Staged) else {}
        try:
            outcome = Study(P, {"m": method}, [n], measurements=[TrueRisk()], **rounds, **QUICK).run()
        except InputError as refusal:
            tally[f"refused: {str(refusal).partition(', ')[2][:40]}"] += 1
            return
        tally["compared"] += 1
        assert outcome.ok, outcome
        rows = outcome.results.query(f"t == {ROUNDS}") if rounds else outcome.results
        np.testing.assert_allclose(rows["excess_risk"], truth, rtol=0, atol=1e-12)

    compare()
    print(tally)
    assert tally["compared"] >= 0.9 * tally.total()


def sample_of(fit, replicate):
    """The sample that every method gets in this replicate."""
    return fit.sample.distribution.sample(
        fit.sample.n, generator(fit.seed, fit.sample.parts.stream, fit.sample.n, replicate, DRAWING)
    )
