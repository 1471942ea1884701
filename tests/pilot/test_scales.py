"""An undeclared score is read as its author meant it, or the study is refused before any work."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from simulate import distributions as D
from simulate.core import InputError
from simulate.losses import Exponential, Hinge, Logistic
from simulate.methods import AdaBoost, Fitted, GradientDescent, Linear, Method, Probability, Signed
from simulate.multiclass import GaussianClasses, OneVsRest
from simulate.risk import Brier, evaluate
from simulate.study import Setup, Study, check_method
from tests.conftest import QUICK

P = D.Twonorm(2)
RARE = D.LogisticModel([1.5, -1], [1, 1], intercept=-4)
THREE = GaussianClasses([[0, 0], [2, 0], [0, 2]])


def rows_of(method, distribution=P, **options):
    outcome = Study(distribution, {"m": method}, **QUICK | {"n": [300]} | options).run()
    assert outcome.ok, outcome
    return outcome.results


def logit(X, y):
    return LogisticRegression().fit(X, y).decision_function


def after(transform):
    """A function of the log-odds of a logistic regression."""

    def method(X, y):
        f = logit(X, y)
        return lambda Z: transform(f(Z))

    return method


OFFSETS = {
    "clipped": after(lambda f: np.maximum(2 * expit(f) - 1, 0)),
    "clipped and doubled": after(lambda f: 2 * np.maximum(2 * expit(f) - 1, 0)),
    "odds": after(np.exp),
    "plus a half": after(lambda f: f + 0.5),
    "a probability less a threshold": after(lambda f: expit(f) - 0.02),
    "percent": after(lambda f: 100 * expit(f)),
    "log of a probability": after(lambda f: np.log(expit(f))),
    "kernel ridge on 0 and 1": lambda X, y: KernelRidge(kernel="rbf").fit(X, 1.0 * (y > 0)).predict,
    "least squares on 0 and 1": lambda X, y: LinearRegression().fit(X, y > 0).predict,
    "its weights": lambda X, y: Linear((fit := LinearRegression().fit(X, y > 0)).coef_, fit.intercept_),
    "a product for a sum": lambda X, y: lambda Z: Z * (y @ X),
}


@pytest.mark.parametrize("distribution", [P, RARE], ids=["even", "rare"])
@pytest.mark.parametrize("name", OFFSETS)
def test_a_score_with_an_offset_is_refused_before_any_work(name, distribution, home):
    with pytest.raises(InputError, match=r"Signed\(f\)"):
        Study(distribution, OFFSETS[name], [300], **QUICK).run("out")
    assert not list(home.glob("out/*"))


@pytest.mark.parametrize("name", ["clipped", "clipped and doubled"])
def test_one_classifier_on_two_scales_has_one_risk_once_it_is_declared(name):
    def inside(X, y):
        return Signed(OFFSETS[name](X, y))

    truth = rows_of(logit)["excess_risk"]
    assert rows_of(inside)["excess_risk"].equals(truth)
    assert rows_of(Signed(OFFSETS[name]))["excess_risk"].equals(truth)


@pytest.mark.parametrize("alpha", [1, 30])
def test_a_shrunken_regression_on_flags_is_cut_at_one_half(alpha):
    def whole(X, y):
        return KernelRidge(alpha, kernel="rbf").fit(X, 1.0 * (y > 0))

    def by_hand(X, y):
        model = whole(X, y)
        return Signed(lambda Z: model.predict(Z) - 0.5)

    options = {"distribution": D.Twonorm(), "n": [100]}
    truth = rows_of(by_hand, **options)["excess_risk"]
    assert rows_of(whole, **options)["excess_risk"].equals(truth)
    assert rows_of(Probability(whole), **options)["excess_risk"].equals(truth)


def forest(X, y):
    return RandomForestClassifier(7, min_samples_leaf=3).fit(X, y)


PLAIN = {
    "a probability": (after(expit), logit),
    "flags": (after(lambda f: f > 0), logit),
    "uneven flags": (after(lambda f: f > -2), Signed(after(lambda f: f + 2))),
    "uneven signs": (after(lambda f: np.sign(f + 2)), Signed(after(lambda f: f + 2))),
    "a column": (after(lambda f: f[:, None]), logit),
    "two probabilities": (after(lambda f: np.c_[expit(-f), expit(f)]), logit),
    "two declared scores": (Signed(after(lambda f: np.c_[3 - f, 3 + f])), logit),
    "a random probability": (lambda X, y: lambda Z, m=forest(X, y): m.predict_proba(Z)[:, 1], forest),  # noqa: B008
    "labels the other way round": (
        lambda X, y: KNeighborsClassifier().fit(X, np.where(y > 0, 1, 2)),
        KNeighborsClassifier(),
    ),
}


@pytest.mark.parametrize("distribution", [P, RARE], ids=["even", "rare"])
@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_score_needs_no_declaration(name, distribution):
    found, truth = (rows_of(method, distribution)["excess_risk"] for method in PLAIN[name])
    assert found.equals(truth)


@pytest.mark.parametrize(
    ("score", "excess"),
    [
        (lambda Z: Z[:, 0] + 1, 0.25),
        (lambda Z: np.ones(len(Z)), 0.25),
        (lambda Z: -np.ones(len(Z)), 0.25),
        (D.Tsybakov().eta, 0),
        (lambda Z: Z[:, 0] - 0.7, 0.04),
        (Linear([1.0]), 0.25),
        (lambda Z: np.random.default_rng().normal(size=len(Z)), 0.25),
    ],
)
def test_a_baseline_that_ignores_the_labels_runs(score, excess):
    """With η(x) = x a cut at c has the excess (c − ½)², and a coin has ¼."""
    assert rows_of(lambda X, y: score, D.Tsybakov())["excess_risk"].mean() == pytest.approx(excess, abs=0.01)


def test_a_clipped_baseline_is_not_taken_for_a_probability():
    with pytest.raises(InputError, match="ignores the labels"):
        rows_of(lambda X, y: lambda Z: np.maximum(Z[:, 0] - 0.5, 0), D.Tsybakov())


def test_a_method_that_learns_only_at_the_larger_sizes_is_read_there():
    def late(X, y):
        return after(lambda f: f / 100)(X, y) if len(y) > 1000 else lambda Z: np.zeros(len(Z))

    found, truth = (rows_of(method, n=[300, 2000]).query("n == 2000")["excess_risk"] for method in (late, logit))
    assert found.equals(truth)


def test_a_constant_for_a_sample_of_one_class_may_stand_beside_a_model():
    def guarded(X, y):
        return LogisticRegression().fit(X, y) if len(set(y)) > 1 else lambda Z: np.full(len(Z), y[0])

    found, truth = (rows_of(method, RARE, n=[4, 300])["excess_risk"] for method in (guarded, LogisticRegression()))
    assert found.equals(truth)


class Offset(Method):
    has_rounds = False

    def fit(self, problem):
        return Fitted(OFFSETS["plus a half"](problem.X, problem.y))


def yields_an_offset(X, y):
    yield OFFSETS["plus a half"](X, y)


@pytest.mark.parametrize(
    "method", [Offset(), yields_an_offset, OneVsRest(OFFSETS["odds"])], ids=["class", "yield", "ovr"]
)
def test_every_kind_of_method_passes_the_same_pilot(method):
    for check in (check_method, rows_of):
        with pytest.raises(InputError, match=r"Signed\(f\)"):
            check(method)


def descent(X, y):
    w = np.zeros(X.shape[1])
    while True:
        w = w + (2 * y * expit(-2 * y * (X @ w))) @ X / len(y)
        yield Linear(w)


def test_a_generator_with_a_loss_has_the_phi_risk_of_our_own_descent():
    found, truth = (
        rows_of(own, rounds=[1, 9], metrics=["brier"]) for own in (Setup(descent, loss=Logistic()), GradientDescent())
    )
    for column in ("excess_phi_risk", "excess_brier", "train_phi_risk"):
        np.testing.assert_allclose(found[column], truth[column], rtol=1e-8, equal_nan=False)


@pytest.mark.parametrize("loss", [Logistic(), Exponential()], ids=str)
def test_a_model_or_a_probability_is_put_on_the_scale_of_its_loss(loss):
    """Both losses are least at half the log-odds."""
    forms = [after(lambda f: f / 2), Probability(after(expit)), lambda X, y: LogisticRegression().fit(X, y)]
    half, *others = (rows_of(Setup(form, loss=loss))["excess_phi_risk"] for form in forms)
    for other in others:
        np.testing.assert_allclose(other, half, rtol=1e-6, equal_nan=False)
    with pytest.raises(InputError, match="looks like a probability"):
        rows_of(Setup(after(expit), loss=loss))


def test_a_model_without_probabilities_gives_its_own_score_to_the_loss():
    forms = [lambda X, y: LinearSVC().fit(X, y), lambda X, y: LinearSVC().fit(X, y).decision_function]
    model, function = (rows_of(Setup(form, loss=Hinge()))["excess_phi_risk"] for form in forms)
    np.testing.assert_allclose(model, function, equal_nan=False)


def test_a_loss_for_several_classes_is_the_log_loss_of_the_softmax():
    rows = rows_of(Setup(logit, loss=Logistic()), THREE, metrics=["brier"])
    model = rows_of(Setup(lambda X, y: LogisticRegression().fit(X, y), loss=Logistic()), THREE, metrics=["brier"])
    np.testing.assert_allclose(
        rows[["excess_phi_risk", "excess_brier"]], model[["excess_phi_risk", "excess_brier"]], equal_nan=False
    )
    with pytest.raises(InputError, match="OneVsRest"):
        Study(THREE, Setup(logit, loss=Hinge()))


def test_a_grid_over_the_loss_skips_functions():
    study = Study(P, {"mine": Setup(logit, loss=Hinge()), "ours": AdaBoost()}, grid={"loss": ["exponential"]})
    assert [case.parts.loss for case in study.cases] == [Hinge(), Exponential()]


def test_evaluate_takes_the_two_declarations():
    found = evaluate(P, Probability(P.eta), Logistic(), metrics=[Brier()])
    assert (found.excess_risk, found.metrics["excess_brier"]) == (0, 0)
    assert found.excess_phi_risk < 1e-9
    assert evaluate(P, Signed(lambda Z: np.maximum(P.eta(Z) - 0.5, 0))).excess_risk == 0
    with pytest.raises(InputError, match="score must be left out"):
        evaluate(P, Signed(P.eta), score="probability")
