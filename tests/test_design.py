"""What the design promises: each of these additions is one class, and at most one line that registers it."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.special import softmax
from scipy.stats import norm

from simulate import distributions as D
from simulate import methods as M
from simulate.adversary.exhibit import points_table
from simulate.adversary.objectives import Limit
from simulate.adversary.searching import as_setup, case_on, outputs_of_search
from simulate.core import InputError
from simulate.core.classes import ANY_NUMBER, Classes
from simulate.design.guards import Limits
from simulate.design.measurement import Job
from simulate.losses import Logistic
from simulate.methods.base import Method
from simulate.methods.wrapper import Wrapper
from simulate.multiclass import FiniteClasses, FromEta, GaussianClasses, Multiclass, OneVsRest, Partition, Samme
from simulate.risk import Metric, evaluate, metrics
from simulate.study import Serial, Study, load
from simulate.theory import limit_methods
from simulate.theory.limit_method import LimitMethod, Use
from tests.conftest import QUICK

QUIET = {"executor": Serial(), "far_n": []}


@dataclass(frozen=True)
class NeighbourRisk(Job):
    distribution: D.Distribution
    table = "neighbour"

    def run(self, rng):
        excess = self.distribution.nearest_neighbour_risk - self.distribution.bayes_risk
        return {"metric": "excess_risk", "low": excess - 1e-6, "value": excess, "high": excess + 1e-6}


class ByCoverAndHart(LimitMethod):
    def use(self, case, schedule):
        P = case.parts.scenario.one_distribution
        return Use([NeighbourRisk(P)], {}, is_sharp=True) if P and case.parts.method == M.Knn(1) else None


def test_a_new_instrument_serves_the_study_the_folder_and_the_search(tmp_path, monkeypatch):
    P, limit = D.PureNoise(0.3, d=1), 2 * 0.3 * 0.7 - 0.3
    with monkeypatch.context() as registered:
        registered.setattr(
            limit_methods, "LIMIT_METHODS", [*limit_methods.LIMIT_METHODS, ByCoverAndHart("neighbour", "1-NN")]
        )
        row = Study(P, M.Knn(1), [16, 32], replicates=2, **QUIET).run(tmp_path).overall.iloc[0]
        gauge = Limit.of(case_on(P, as_setup(M.Knn(1))))
        assert gauge.way == "1-NN" and gauge.read(P, 0, 0).value == pytest.approx(limit)
    assert (row["verdict"], row["basis"], row["no_limit"]) == ("plateau", "limit", "")
    assert row["limit"] == pytest.approx(limit)
    assert load(tmp_path).overall.iloc[0]["limit"] == row["limit"]  # without the limit method's code


def test_a_sharp_instrument_leaves_far_samples_to_the_metrics_that_it_does_not_give(monkeypatch):
    monkeypatch.setattr(limit_methods, "LIMIT_METHODS", [ByCoverAndHart("neighbour", "1-NN")])

    def far_jobs(**options):
        (case,) = Study(D.PureNoise(0.3, d=1), M.Knn(1), **options).cases
        return [type(job).__name__ for job in limit_methods.far_jobs(case, Limits())]

    assert "BudgetedRuns" not in far_jobs()
    assert far_jobs(metrics=["brier"]) == ["BudgetedRuns"]
    assert far_jobs(effort=1) == ["BudgetedRuns"]
    assert "neighbour.parquet" in outputs_of_search("counterexample")


class Thirds(Multiclass):
    """On each third of the line one class has probability 0.6."""

    d, n_classes = 1, 3

    def from_uniform(self, U):
        return U

    def eta(self, X):
        return 0.2 + 0.4 * (np.floor(3 * X) == np.arange(3))


@pytest.mark.parametrize("method", [Samme(), OneVsRest(), Partition(), M.Knn()], ids=lambda m: type(m).__name__)
def test_a_new_law_of_three_classes_needs_nothing_else(method):
    outcome = Study(Thirds(), method, [600], replicates=2, **QUIET).run()
    assert outcome.results["bayes_risk"].iloc[0] == pytest.approx(0.4)
    assert outcome.results["excess_risk"].max() < 0.8 / 3 / 2  # half that of a constant


class Distance(Metric):
    """The mean of |prediction − label| less its least value, for classes that have an order."""

    name = "distance"
    max_classes = ANY_NUMBER

    def excess(self, eta, score, probability):
        classes = Classes.of(eta)
        places = np.arange(classes.count)
        costs = classes.columns(eta) @ np.abs(places[:, None] - places)
        return costs[np.arange(len(eta)), classes.indices(classes.predict(score))] - costs.min(axis=1)


def test_a_new_metric_of_decisions_judges_any_number_of_classes(monkeypatch):
    # Always 0 costs 0.6, 1.0 and 1.4 on the three thirds, and the median of each costs 0.6, 0.4 and 0.6.
    found = evaluate(Thirds(), lambda X: np.tile([1.0, 0, 0], (len(X), 1)), metrics=[Distance()])
    assert found.metrics["excess_distance"] == pytest.approx((0.6 + 0.8) / 3, abs=1e-4)
    monkeypatch.setitem(metrics.NAMED, "distance", Distance)
    laws = {"two": D.Triangle(), "three": Thirds()}
    rows = Study(laws, Samme(), [50], replicates=2, metrics=["distance"], **QUIET).run().results
    two, three = (rows[rows["distribution"] == name] for name in laws)
    assert two["excess_distance"].to_numpy() == pytest.approx(two["excess_risk"], abs=1e-3)
    assert (three["excess_distance"] > 0).all()


@pytest.mark.parametrize(
    "method", [M.AdaBoost(), M.L1Penalized(), M.LsSvm(), M.NeuralNet(decay=1e-3)], ids=lambda m: type(m).__name__
)
def test_two_columns_of_eta_work_with_every_binary_method(method):
    P = GaussianClasses([[-1.0], [1.0]])
    outcome = Study(P, method, [300], replicates=1, metrics=["brier", "auc"], **QUIET).run()
    trial, row = outcome.refit(outcome.cases[0].label, 300), outcome.results.iloc[0]
    x = np.linspace(-8, 8, 200_001)
    wrong = (trial.model.score()(x[:, None]) > 0) != (x > 0)
    by_hand = trapezoid(wrong * np.abs(norm.pdf(x, 1) - norm.pdf(x, -1)) / 2, x)
    assert row["excess_risk"] == pytest.approx(by_hand, abs=2e-4) and row["excess_phi_risk"] > 0
    assert row["bayes_risk"] == pytest.approx(norm.cdf(-1), abs=1e-5)


def test_evaluate_takes_either_form_of_score_on_two_columns():
    P = GaussianClasses([[-1.0], [1.0]])
    for score in (lambda X: X[:, 0] - 1, lambda X: np.c_[1 - X, X - 1]):
        assert evaluate(P, score).excess_risk == pytest.approx((0.5 + norm.cdf(-2)) / 2 - norm.cdf(-1), abs=1e-4)


def test_two_columns_give_every_method_one_sample_and_one_scale():
    P = FromEta(lambda X: np.c_[1 - X[:, 0], X[:, 0]])
    rows = Study(P, [M.AdaBoost(), Samme()], [80], rounds=[4], replicates=2, metrics=["brier"], **QUIET).run().results
    binary, many = (rows[rows["method"] == name] for name in ("adaboost", "samme"))
    for column in ("excess_risk", "excess_brier", "train_error"):
        assert binary[column].to_numpy() == pytest.approx(many[column])


@pytest.mark.parametrize("noisy", [D.LabelNoise, D.Corrupted, lambda P: D.Corrupted(D.LabelNoise(P), 0.3)])
def test_two_columns_give_every_method_the_same_flips(noisy):
    methods = {"binary": M.AdaBoost(), "many": Samme()}
    outcome = Study(noisy(GaussianClasses([[0], [2]])), methods, [200], **QUICK).run()
    binary, many = (outcome.refit(name, 200) for name in methods)
    assert ((binary.y > 0) == (many.y > 0)).all()


def test_two_columns_under_flips_keep_the_limit_of_the_binary_law():
    P = D.Corrupted(FromEta(lambda X: np.c_[1 - X[:, 0], X[:, 0]]), 0.3, 0.1)
    row = Study(P, M.AdaBoost(), [16, 32], replicates=2, **QUIET).run().overall.iloc[0]
    assert row["limit"] == pytest.approx(1 / 36, abs=1e-4)


def test_two_columns_of_scores_or_of_probabilities_get_their_phi_risk():
    P = GaussianClasses([[-1.0], [1.0]])  # whose best logistic score is x
    x = np.linspace(-9, 9, 200_001)
    risks = [
        trapezoid(norm.pdf(x, 1) * Logistic()(f), x) + trapezoid(norm.pdf(x, -1) * Logistic()(-f), x)
        for f in (x - 1, x)
    ]
    scores = SimpleNamespace(decision_function=lambda X: np.c_[1 - X, X - 1])
    for function in (scores, scores.decision_function, lambda X: softmax(np.c_[1 - X, X - 1], axis=1)):
        assert evaluate(P, function, Logistic()).excess_phi_risk == pytest.approx((risks[0] - risks[1]) / 2, abs=1e-4)


def test_a_search_shows_a_binary_score_on_two_columns():
    P = FiniteClasses([0, 1, 2], [[0.8, 0.2], [0.3, 0.7], [0.6, 0.4]])
    assert points_table(P, {}, [lambda X: X[:, 0] - 0.5])["wrong"].tolist() == [False, False, True]


def test_two_columns_get_the_limit_of_the_binary_law():
    points, eta, mass = [[0, 0], [0, 1], [1, 0], [1, 1]], np.array([0.9, 0.2, 0.2, 0.7]), [4, 3, 2, 1]
    laws = {"one": D.FiniteSupport(points, eta, mass), "two": FiniteClasses(points, np.c_[1 - eta, eta], mass)}
    limits = Study(laws, n=[16, 32], replicates=2, **QUIET).run().overall["limit"]
    assert limits.iloc[0] > 0 and limits.iloc[1] == pytest.approx(limits.iloc[0])


@pytest.mark.soak
def test_no_law_is_asked_about_a_size_that_is_not_run(tmp_path):
    asked = set()

    class Recording:
        def __call__(self, n):
            asked.add(n)
            return D.Triangle()

    Study(Recording(), n=[20, 40], replicates=2, metrics=["brier"], **QUIET).run(tmp_path)
    assert asked == {20, 40}


def test_a_wrapper_forwards_whatever_a_method_says_of_itself():
    inner = M.L1Penalized()
    for name in ("default_loss", "schedule", "capacity_growth", "fills_span", "check_parts"):
        assert getattr(OneVsRest(inner), name) == getattr(inner, name)
    own = {name for name in vars(Method) if not name.startswith("_")} - set(vars(Wrapper))
    of_the_fit = {"fit", "gives_users_score", "counts_obstacle", "on_population", "seconds", "takes_weights"}
    assert own == {*of_the_fit, "max_classes", "class_loss", "for_two_classes"}
    with pytest.raises(InputError, match="needs two classes"):
        Study(Thirds(), inner)


def test_a_shift_between_laws_of_three_classes_gets_its_limit():
    """Four times the weight on the first class moves its boundary from 1 to 1 + ½ ln 4."""
    means, moved = [[0], [2], [6]], 1 + np.log(4) / 2
    P = D.Shifted(GaussianClasses(means, weights=[4, 1, 1]), GaussianClasses(means))
    row = Study(P, M.Knn(), [16, 32], replicates=2, **QUIET).run().overall.iloc[0]
    gained, lost = (norm.cdf(moved, mean) - norm.cdf(1, mean) for mean in (0, 2))
    assert row["limit"] == pytest.approx((lost - gained) / 3, abs=1e-4)
