import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from simulate import distributions as D
from simulate import losses
from simulate.core import InputError
from simulate.estimator import BoostingClassifier
from simulate.methods import AdaBoost, Knn
from simulate.risk import Brier, Cost, Metric, evaluate
from simulate.risk.evaluator import Evaluator
from simulate.study import Serial, Study

EXACT = [
    D.Triangle(),
    D.Tsybakov(2),
    D.Stripes(3),
    D.Disc(),
    D.Checkerboard(3),
    D.PureNoise(0.8),
    D.LabelNoise(D.Disc()),
    D.Ripley(),
]


class Distance(Metric):
    """It is no expected loss, so it cannot be exact."""

    name = "distance"
    needs_probability = True

    def excess(self, eta, score, probability):
        return np.abs(probability - eta)


@pytest.mark.parametrize("P", EXACT, ids=str)
@pytest.mark.parametrize("metric", [Brier(), Cost(0.2), Cost(0.85), Distance()], ids=lambda metric: metric.name)
def test_metrics_agree_with_a_fine_average(P, metric, rng):
    score = BoostingClassifier(15).fit(*P.sample(200, rng)).path_.score()
    value, error = Evaluator(P, losses.Exponential(), rng).metric(metric, score)
    X = P.test_points(2**18, rng)
    assert value == pytest.approx(metric.excess(P.eta(X), score(X), expit(2 * score(X))).mean(), abs=2e-4 + 5 * error)
    assert (error == 0) == (metric.name != "distance") or D.PureNoise(0.8) == P


def test_the_brier_score_of_a_constant_on_the_triangle_is_a_closed_form():
    zero = BoostingClassifier(1).fit([[0], [0]], [0, 1])
    assert evaluate(D.Triangle(), zero, metrics=[Brier()]).metrics["excess_brier"] == pytest.approx(1 / 12, abs=1e-8)


@pytest.mark.parametrize(
    "loss",
    [
        losses.Exponential(),
        losses.Logistic(),
        losses.Quadratic(0.8),
        losses.TruncatedQuadratic(),
        losses.CappedExponential(),
    ],
    ids=str,
)
def test_the_inverse_link_undoes_the_minimiser(loss):
    eta = np.linspace(0.01, 0.99, 50)
    assert_allclose(loss.probability(loss.minimiser(eta)), eta)
    assert_allclose(losses.Loss.probability(loss, loss.minimiser(eta)), eta)
    assert losses.Loss.probability(loss, [-800.0, 800.0]).tolist() == [0, 1] and losses.Hinge().probability(0.3) is None


def test_metrics_in_a_study_get_columns_verdicts_and_figures():
    methods = {"boost": AdaBoost(), "knn": Knn(), "svc": LinearSVC()}
    study = Study(
        None,
        methods,
        [30, 60],
        metrics=["brier", "cost", Distance()],
        replicates=2,
        references=False,
        executor=Serial(),
    )
    outcome = study.run()
    results = outcome.results.set_index("method")
    exact, sampled = results.drop(index="knn"), results.loc["knn"]  # the 0-1 risk of neighbours is exact, and no more
    assert_allclose(exact["excess_cost_risk"], exact["excess_risk"] / 2, atol=1e-9)
    assert ((sampled["excess_cost_risk"] - sampled["excess_risk"] / 2).abs() < 4 * sampled["excess_cost_risk_se"]).all()
    assert results["excess_brier"].isna().groupby("method").all().to_dict() == {
        "boost": False,
        "knn": False,
        "svc": True,
    }
    assert (results.loc["knn", "excess_distance"] ** 2 < results.loc["knn", "excess_brier"]).all()
    assert {"excess_brier", "excess_distance"} <= set(outcome.verdicts["metric"]) & set(outcome.summary["metric"])
    assert outcome.plot("excess_distance").axes[0].get_ylabel() == "excess distance"
    assert outcome.tables["curves"].query("method == 'knn'")["probability"].nunique() > 2
    with pytest.raises(InputError, match="no effect"):
        Study(cost=0.3)


def test_a_full_logit_is_judged_rightly(rng):
    P = D.Twonorm(3)
    model = LogisticRegression().fit(*P.sample(300, rng))
    halved = evaluate(P, lambda X: model.decision_function(X) / 2, losses.Logistic())
    assert evaluate(P, model, losses.Logistic, score="probability").excess_phi_risk == pytest.approx(
        halved.excess_phi_risk
    )


def test_what_is_clear_is_accepted_and_the_rest_refused():
    P = D.Triangle()
    assert P.sample(1e3, 0)[0].tolist() == P.sample(1000, np.random.default_rng(0))[0].tolist()
    for call in (
        lambda: P.sample(2.5, 0),
        lambda: P.sample(5, "a"),
        lambda: evaluate(P, np.sign, "exponental"),
        lambda: evaluate(D.Triangle, np.sign),
    ):
        with pytest.raises(InputError):
            call()
