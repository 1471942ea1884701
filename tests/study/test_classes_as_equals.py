"""φ-risks, counts, limits, losses and flips with more than two classes, against hand computations."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from simulate import distributions as D
from simulate.adversary import Atoms, Patches, find_counterexample, find_worst
from simulate.core import InputError
from simulate.learners import Stump
from simulate.losses import Exponential
from simulate.methods import Fitted, Knn, LogitBoost, Method
from simulate.multiclass import FiniteClasses, GaussianClasses, OneVsRest, Samme
from simulate.risk import Auc, Balanced, Cost, Metric, evaluate, reference
from simulate.study import Serial, Study, check_distribution, check_method
from tests.conftest import QUICK

X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
ETA = np.array([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.1, 0.6, 0.3], [0.45, 0.15, 0.4]])
MASS = np.array([0.4, 0.3, 0.2, 0.1])
P = FiniteClasses(X, ETA, MASS)
GUESS = np.array([[0.5, 0.4, 0.1], [0.1, 0.2, 0.7], [0.05, 0.9, 0.05], [0.3, 0.36, 0.34]])


class Guess:
    classes_ = np.arange(3)

    def predict(self, Z):
        return self.predict_proba(Z).argmax(axis=1)

    def predict_proba(self, Z):
        return GUESS[(Z @ [2, 1]).astype(int)]


def of_guess(metric, model=None):
    (value,) = evaluate(P, model or Guess(), metrics=[metric]).metrics.values()
    return value


def test_a_probability_may_abstain_and_a_score_may_not():
    costs = [[0, 1, 2, 0.45], [1, 0, 1, 0.45], [4, 1, 0, 0.45]]
    # To abstain is best but at the third point, and p̂ abstains at the first and the last.
    assert of_guess(Cost(costs)) == pytest.approx(0.3 * (0.9 - 0.45))
    own = of_guess(Cost(costs), lambda Z: 2 * Guess().predict_proba(Z))
    assert own == pytest.approx(0.4 * (0.7 - 0.45) + 0.3 * (0.9 - 0.45) + 0.1 * (0.85 - 0.45))


def test_a_matrix_for_two_classes_is_the_cut():
    model = LogisticRegression().fit(*D.Ripley().sample(100, 0))
    found = [evaluate(D.Ripley(), model, metrics=[Cost(c)]).metrics for c in (0.2, [[0, 0.2], [0.8, 0]])]
    assert found[0] == pytest.approx(found[1])


def test_the_balanced_error_is_the_mean_of_the_classes_rates():
    joint = MASS[:, None] * ETA

    def error(predicted):
        return 1 - np.mean([joint[np.equal(predicted, k), k].sum() / joint[:, k].sum() for k in range(3)])

    least = min(error(predicted) for predicted in np.ndindex(3, 3, 3, 3))
    assert of_guess(Balanced()) == pytest.approx(error([0, 2, 1, 1]) - least)
    rare = D.FiniteSupport([0, 1], [0.05, 0.3])
    assert evaluate(rare, lambda Z: -np.ones(len(Z)), metrics=[Balanced()]).metrics["excess_balanced_error"] == (
        pytest.approx(0.5 - (0.025 / 0.175 + 0.35 / 0.825) / 2)
    )


def test_auc_is_the_mean_of_each_class_against_the_rest():
    rows, labels = np.repeat(np.arange(4), 3), np.tile(np.arange(3), 4)
    best, own = (
        roc_auc_score(labels, table[rows], multi_class="ovr", sample_weight=(MASS[:, None] * ETA).ravel())
        for table in (ETA, GUESS)
    )
    assert of_guess(Auc()) == pytest.approx(best - own)


def test_a_metric_of_ones_own_gets_columns_and_one_for_two_classes_is_refused():
    class Last(Metric):
        name = "last"

        def excess(self, eta, score, probability):
            return abs(probability - eta)[:, -1]

    class Binary(Last):
        def excess(self, eta, score, probability):
            return abs(probability - eta)

    assert of_guess(Last()) == pytest.approx(MASS @ abs(GUESS - ETA)[:, 2])
    with pytest.raises(InputError, match="3 columns"):
        of_guess(Binary())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Study(P, Samme(), metrics=["cost"], cost=[[0, 1], [1, 0]]), "cost must be a matrix of 3 rows"),
        (lambda: Study(P, Samme(), metrics=["cost"], cost=0.3), "cost must be a matrix of 3 rows"),
        (lambda: Cost([[0, 1], [1]]), "cost must be rows"),
        (lambda: D.Corrupted(P, flips=np.eye(2)), "flips must be a matrix of 3 rows"),
        (lambda: D.Corrupted(P, 0.1, 0.2), "Give flips, a matrix of 3 rows"),
        (lambda: D.Corrupted(P, flips=[[1, 0, 0], [0.2, 0.7, 0], [0, 0, 1]]), r"flips\[1\] .* sum to 1"),
        (lambda: D.LabelNoise(P, 0.7), "noise"),
    ],
)
def test_a_bad_matrix_is_refused_by_name(make, message):
    with pytest.raises(InputError, match=message):
        make()


FLIPS = np.array([[0.55, 0.45, 0], [0, 1, 0], [0.1, 0, 0.9]])


def test_flips_follow_their_rows_and_noise_is_spread_evenly():
    Z, y = D.Corrupted(P, flips=FLIPS).sample(100_000, 0)
    assert np.bincount(y[Z.sum(axis=1) == 0].astype(int)) / 40_000 == pytest.approx(ETA[0] @ FLIPS, abs=0.012)
    noisy = D.LabelNoise(P, 0.3)
    assert noisy.eta(X) == pytest.approx(0.7 * ETA + 0.15 * (1 - ETA))
    assert noisy.bayes_risk == pytest.approx(1 - MASS @ noisy.eta(X).max(axis=1))
    check_distribution(noisy)
    as_rates = D.Corrupted(D.Triangle(), 0.3, 0.1).sample(50, 0)[1]
    assert (D.Corrupted(D.Triangle(), flips=[[0.9, 0.1], [0.3, 0.7]]).sample(50, 0)[1] == as_rates).all()


LOSSES = {
    "samme": (Samme(), lambda f: np.exp(f.mean(axis=1, keepdims=True) - f)),
    "rest": (OneVsRest(), lambda f: np.exp(-f) + np.exp(f).sum(axis=1, keepdims=True) - np.exp(f)),
}


def least_risk(loss, eta, basis):
    def risk(numbers):
        return MASS @ (eta * loss(basis @ numbers.reshape(-1, 3))).sum(axis=1)

    found = minimize(risk, np.zeros(3 * basis.shape[1]), tol=1e-12)
    return found.fun, basis @ found.x.reshape(-1, 3)


@pytest.mark.parametrize("law", [P, D.Corrupted(P, flips=FLIPS)], ids=["clean", "flipped"])
@pytest.mark.parametrize("name", LOSSES)
def test_the_limit_and_vast_counts_are_those_of_the_best_additive_scores(name, law):
    method, loss = LOSSES[name]
    _, scores = least_risk(loss, ETA if law is P else ETA @ FLIPS, np.c_[np.ones(4), X])
    limit = MASS @ (ETA.max(axis=1) - ETA[np.arange(4), scores.argmax(axis=1)])
    phi = MASS @ (ETA * loss(scores)).sum(axis=1) - least_risk(loss, ETA, np.eye(4))[0]
    options = QUICK | {"references": "limits", "replicates": 4}
    outcome = Study(law, method, [30], large_n=[10**8], alpha=[0.7], **options).run()
    row, last = outcome.overall.iloc[0], outcome.results.query("n > 30")
    assert limit > 0
    assert (row["verdict"], row["limit"]) == ("plateau", pytest.approx(limit))
    assert last["excess_risk"].tolist() == pytest.approx([limit] * 4)
    assert last["excess_phi_risk"].mean() == pytest.approx(phi, rel=0.01)


def test_samme_claims_no_limit_where_a_class_is_impossible():
    law = FiniteClasses([0, 1], [[0.7, 0.3, 0], [0.2, 0.3, 0.5]])
    row = Study(law, Samme(), [20, 40], **QUICK | {"references": True}).run().overall.iloc[0]
    assert "no minimiser" in row["no_limit"]


def test_one_round_and_one_neighbour_have_their_limits():
    options = QUICK | {"references": "limits"}
    rows = Study(P, {"stump": Samme(), "near": Knn(1)}, [20, 40], rounds=[1], **options).run().overall
    assert rows["limit"].tolist() == pytest.approx([0.3 * 0.3 + 0.1 * 0.3, P.nearest_neighbour_risk - P.bayes_risk])
    assert reference(P, Samme(), Stump(), Exponential(), 1).excess_risk == pytest.approx(rows["limit"][0])


@pytest.mark.soak
@pytest.mark.parametrize("method", [Samme(), OneVsRest(LogitBoost())], ids=["samme", "rest"])
def test_a_bracket_on_a_smooth_law_holds_what_large_samples_leave(method):
    law = GaussianClasses([[0, 0], [1, 1], [1, -1]], [[[1, 0.8], [0.8, 1]], [[1, -0.6], [-0.6, 1]], 1.0])
    options = QUICK | {"references": "limits", "replicates": 4, "far_n": []}
    row = Study(law, method, [100, 200_000], **options).run().overall.iloc[0]
    assert row["verdict"] == "plateau"
    assert row["floor_low"] < row["mean"] < 1.2 * row["floor_high"] < 3 * row["floor_low"]


def test_a_class_that_is_never_predicted_shows(home):
    def ignoring(Z, y):
        return lambda Z: np.c_[Z[:, 1] == 0, Z[:, 1] == 1, np.zeros(len(Z))]

    row = Study(P, ignoring, [10], **QUICK | {"standard_figures": True}).run("out").results.iloc[0]
    assert (row["error_of_class_0"], row["error_of_class_2"]) == pytest.approx((0.105 / 0.365, 1))
    assert "class 2" in (home / "out/tables/classes.csv").read_text()


def test_methods_of_several_classes_can_be_checked():
    class Contrary(Method):
        has_rounds = False

        def fit(self, problem):
            return Fitted(lambda Z: -P.eta(Z))

    check_method(Samme(), distribution=GaussianClasses([[0, 0], [2, 0], [0, 2]]))
    with pytest.raises(InputError, match="worse than chance"):
        check_method(Contrary(), distribution=P)


@pytest.mark.soak
def test_a_counterexample_to_samme_holds_on_fresh_samples(home):
    found = find_counterexample(Samme(), Atoms(2, classes=3), tries=1500, executor=Serial(), output_dir="out")
    assert found.certified
    fresh = Study(found.distribution, Samme(), [50], large_n=[10**7], seed=7, **QUICK).run().last("excess_risk")
    assert fresh["mean"].iloc[0] == pytest.approx(found.limit)


@pytest.mark.soak
def test_the_worst_law_for_one_neighbour_is_sought_among_boxes():
    found = find_worst(Knn(1), Patches(1, classes=3), n=100, tries=60, executor=Serial())
    assert found.distribution.n_classes == 3
    assert 0.1 < found.value < 1 / 6 + 0.1
