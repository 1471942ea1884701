import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate import multiclass as M
from simulate.core import InputError
from simulate.core.classes import ManyClasses
from simulate.learners import SklearnLearner, Tree
from simulate.losses.vector import NAMED, VectorLoss
from simulate.methods import AdaBoost, Knn, LogitBoost, Problem, Svm
from simulate.methods.base import uniform
from simulate.risk import Brier, evaluate
from simulate.study import Serial, Setup, Study
from simulate.sweep import Validation
from simulate.sweep.standard import TrueRisk

THREE = M.GaussianClasses([[0, 1], [-1, -0.5], [1, -0.5]])


def fit(method, X, y, count, rounds=0, **parts):
    return method.fit(Problem(X, y, uniform(len(y)), rounds=rounds, labelling=ManyClasses(count), **parts))


def run(*parts, **options):
    outcome = Study(*parts, **{"executor": Serial(), "replicates": 2, "references": False} | options).run()
    assert outcome.ok, outcome
    return outcome


def test_published_bayes_risks():
    assert M.Led().bayes_risk == pytest.approx(0.259978, abs=1e-6)
    assert M.Waveform().bayes_risk == pytest.approx(0.1328, abs=3e-4)


def test_the_eta_of_waveform_is_that_of_its_recipe(rng):
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.c_[[7, 11, 15]]), 0)
    X, u = M.Waveform().sample(20, rng)[0], np.linspace(0, 1, 4001)[1::2, None]
    densities = [
        [np.exp(-((x - u * a - (1 - u) * b) ** 2).sum(axis=1) / 2).mean() for a, b in itertools.combinations(waves, 2)]
        for x in X
    ]
    np.testing.assert_allclose(M.Waveform().eta(X), densities / np.sum(densities, axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("P", [M.Led(), THREE, M.FromEta(lambda X: np.c_[X / 2, 1 - X, X / 2])])
def test_labels_follow_eta(P):
    X, y = P.sample(40_000, 0)
    assert np.mean(P.eta(X).argmax(axis=1) != y) == pytest.approx(P.bayes_risk, abs=0.01)
    assert evaluate(P, P.eta).excess_risk == 0


@given(st.data(), st.integers(2, 5), st.integers(1, 40), st.integers(1, 3))
def test_each_round_has_the_stump_of_least_error(data, count, n, d):
    X = np.reshape(data.draw(st.lists(st.integers(0, 6), min_size=n * d, max_size=n * d)), (n, d)).astype(float)
    y = np.array(data.draw(st.lists(st.integers(0, count - 1), min_size=n, max_size=n)))
    path, weights = fit(M.Samme(), X, y, count, 12), uniform(n)
    for k, (step, error) in enumerate(zip(path.steps, path.errors, strict=True)):
        sides = [(x <= cut, x > cut) for x in X.T for cut in x]
        best = max(sum(np.bincount(y[side], weights[side], count).max() for side in pair) for pair in sides)
        is_wrong = path.hypotheses[k](X).argmax(axis=1) != y
        assert weights[is_wrong].sum() == pytest.approx(1 - best, abs=1e-10) == error
        weights = weights * np.exp(step * is_wrong)
        weights /= weights.sum()


def test_a_long_fit_keeps_finding_the_best_stump():
    X, y = M.Waveform().sample(1500, 0)
    path = fit(M.Samme(), X, y, 3, 300)
    weights = np.exp(-path.score(299)(X)[np.arange(1500), y])
    totals = np.cumsum((np.eye(3)[y] * weights[:, None] / weights.sum())[np.argsort(X, axis=0)], axis=0)
    assert path.errors[-1] == pytest.approx(
        1 - (totals.max(axis=2) + (totals[-1] - totals).max(axis=2)).max(), abs=1e-10
    )


def test_samme_is_scikit_learns_on_the_same_trees():
    X, y = THREE.sample(300, 0)
    tree = DecisionTreeClassifier(max_depth=2)
    ours, theirs = (
        fit(M.Samme(), X, y, 3, 15, learner=SklearnLearner.like(tree)),
        AdaBoostClassifier(tree, n_estimators=15).fit(X, y),
    )
    np.testing.assert_allclose(ours.steps, theirs.estimator_weights_)
    np.testing.assert_array_equal(ours.score()(X).argmax(axis=1), theirs.predict(X))


def test_on_two_classes_samme_and_one_against_the_rest_are_adaboost():
    outcome = run(D.Ripley(), [AdaBoost(), M.Samme()], n=[20, 300], rounds=[1, 40])
    ada, samme = (rows["excess_risk"].to_numpy() for _, rows in outcome.results.groupby("method"))
    np.testing.assert_allclose(samme, ada, atol=1e-12)
    X, y = D.Ripley().sample(100, 0)
    scores = [method.fit(Problem(X, y, uniform(100), rounds=9)).score()(X) for method in (AdaBoost(), M.OneVsRest())]
    np.testing.assert_allclose(*scores, atol=1e-12)


def test_one_against_the_rest_is_scikit_learns():
    X, y = THREE.sample(200, 0)
    ours = fit(M.OneVsRest(LogisticRegression()), X, y, 3).score()
    theirs = OneVsRestClassifier(LogisticRegression()).fit(X, y)
    np.testing.assert_array_equal(ours(X).argmax(axis=1), theirs.predict(X))
    np.testing.assert_allclose(ours.probability(X), theirs.predict_proba(X))


METHODS = {
    "samme": M.Samme(),
    "trees": Setup(M.Samme(), DecisionTreeClassifier(max_depth=2)),
    "ovr": Setup(M.OneVsRest(LogitBoost()), Tree(3)),
    "svm": M.OneVsRest(Svm()),
    "partition": M.Partition("lee_lin_wahba"),
    "knn": Knn(),
    "logistic": LogisticRegression(),
    "function": lambda X, y: DecisionTreeClassifier(max_depth=3).fit(X, y),
}


@pytest.mark.parametrize("references", [False, True])
@pytest.mark.soak
def test_every_method_takes_samples_that_lack_classes_and_then_learns(references, home):
    outcome = Study(
        THREE,
        METHODS,
        [1, 2, 3, 600],
        references=references,
        replicates=3,
        metrics=["brier"],
        measurements=[TrueRisk(points=1024)],
        executor=Serial(),
    ).run("out")
    assert outcome.ok and outcome.warnings.empty and outcome.last("excess_risk")["mean"].max() < 0.07
    brier = outcome.last("excess_brier").set_index("method")["mean"]
    assert brier["logistic"] < 0.005 and (home / "out/figures/fitted_score.png").exists()


def test_a_class_that_the_sample_lacks_is_never_predicted():
    X, y = THREE.sample(80, 0)
    for method in (M.Samme(), M.OneVsRest(), M.Partition(), Knn(3)):
        assert set(fit(method, X[y > 0], y[y > 0], 3, 20).score()(X).argmax(axis=1)) == {1, 2}


def test_risks_on_a_finite_support_are_exact():
    P = M.FiniteClasses([0, 1], [[0.2, 0.3, 0.5], [0.1, 0.6, 0.3]], [1, 3])
    model = DecisionTreeClassifier().fit([[0], [1]], [2, 0])
    found = evaluate(P, model, metrics=[Brier()])
    assert found.excess_risk == pytest.approx(0.75 * 0.5)
    assert found.metrics["excess_brier"] == pytest.approx(0.25 * 0.38 + 0.75 * 1.26)


@pytest.mark.parametrize("method", [M.Samme(), M.OneVsRest()])
def test_stopping_rules_work_and_the_oracle_is_best(method):
    rules = ["oracle", "cv", Validation(criterion="loss")]
    risks = run(M.Led(), method, n=[3, 80], stop=rules).results.pivot_table(
        "excess_risk", ["n", "replicate"], "schedule"
    )
    assert (risks["oracle"] <= risks.min(axis=1) + 1e-12).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": AdaBoost()}, "Use Samme"),
        ({"methods": Setup(M.Samme(), Tree())}, "With SAMME use stump"),
    ],
)
def test_what_needs_two_classes_is_refused_with_what_to_use(options, words):
    with pytest.raises(InputError, match=words):
        Study(THREE, **options)
    with pytest.raises(InputError, match="Give flips, a matrix of 3 rows"):
        D.Corrupted(THREE)


GAPS = {
    "lee_lin_wahba": [0, 0.075, 0.2],
    "ovr_hinge": [0, 0, 0],
    "crammer_singer": [0, 0, 0],
    "weston_watkins": [0, 0, 0.25],
}
PSI = {
    "ovr_quadratic": lambda t: t**2 / 2,
    "lee_lin_wahba": lambda t: np.maximum(t, 2 * t - 0.5),
    "exponential": np.zeros_like,
}


@pytest.mark.parametrize("name", NAMED)
def test_calibration_of_the_named_losses(name):
    found = M.calibration(name)
    assert found.is_calibrated is (name in ("softmax", "ovr_quadratic", "lee_lin_wahba"))
    if name in GAPS:
        np.testing.assert_allclose([found.gap([0.4, 0.35, 0.25], k) for k in range(3)], GAPS[name], atol=1e-9)
    if name in PSI:
        theta = np.array([0.1, 0.25, 0.4, 0.5]) if name == "exponential" else np.linspace(0, 1, 21)
        np.testing.assert_allclose(found.psi(theta), PSI[name](theta), atol=2e-4)
    if not found.is_calibrated:
        assert found.witness.min() == 0 if name == "exponential" else found.witness.max() <= 0.5
        assert min(found.gap(found.witness, k) for k in np.flatnonzero(found.witness < found.witness.max())) < 1e-10


@pytest.mark.parametrize("scale", [0.5, 40, 2**20])
def test_the_softmax_loss_keeps_its_digits_with_ties_and_far_leaders(scale):
    scores = scale * np.array(list(itertools.product([-1, 0, 0.3, 1], repeat=4)))
    behind = scores.max(axis=1, keepdims=True) - scores
    truth = special.logsumexp(-behind, axis=1, keepdims=True) + behind
    np.testing.assert_allclose(NAMED["softmax"](scores), truth, rtol=1e-14)


@pytest.mark.soak
def test_calibration_of_a_users_loss_sees_a_slight_bias_and_no_false_one():
    def softmax(f):
        return np.logaddexp.reduce(f / 7, axis=1, keepdims=True) - f / 7

    assert M.calibration(softmax).is_calibrated is True
    assert M.calibration(lambda f: softmax(f) * [1, 1.02, 1]).is_calibrated is False
    with pytest.raises(InputError, match="classes must be 3"):
        M.calibration("softmax", classes=4)


@pytest.mark.parametrize("count", [3, 5])
def test_the_scores_in_a_cell_minimise_weston_and_watkins_loss_as_a_linear_program_does(count, rng):
    eta = rng.dirichlet(np.full(count, 3.0), 20)
    loss = VectorLoss.of("weston_watkins", False)
    pairs = list(itertools.permutations(range(count), 2))
    differences = [np.eye(count)[k] - np.eye(count)[y] for y, k in pairs]
    for shares, risk in zip(eta, (eta * loss(loss.minimisers(eta))).sum(axis=1), strict=True):
        costs = np.r_[np.zeros(count), [shares[y] for y, _ in pairs]]
        least = optimize.linprog(costs, np.c_[differences, -np.eye(len(pairs))], -np.ones(len(pairs)))
        assert risk == pytest.approx(least.fun, abs=1e-9)


@pytest.mark.soak
def test_a_loss_that_is_not_calibrated_shows_as_a_plateau():
    P = M.FiniteClasses([0, 1], [[0.2, 0.35, 0.45], [0.1, 0.7, 0.2]])
    methods = {name: M.Partition(name) for name in ("softmax", "crammer_singer")}
    options = {"replicates": 16, "references": True, "far_n": [4**k for k in range(6, 9)]}
    good, bad = run(P, methods, n=2 ** np.arange(6, 12), **options).overall.to_dict("records")
    assert (good["verdict"], bad["verdict"]) == ("converging", "plateau")
    assert bad["floor_low"] <= 0.125 <= bad["floor_high"]
