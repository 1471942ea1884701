"""The limits of outside classifiers, from fits to stratified samples."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import integrate, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate.methods import GradientDescent, Linear
from simulate.multiclass import Blobs
from simulate.samples.stratified import stratified_sample
from simulate.study import Serial, Study, load
from simulate.theory.stratified_fits import StratifiedFits
from tests.conftest import soak
from tests.theory import outside

SWEEP = {"n": [32 * 2**k for k in range(6)], "replicates": 10, "executor": Serial(), "standard_figures": False}
OBLONG = D.GaussianMixture([D.Gaussian(y, [y, y], [1, 4]) for y in (1, -1)])
CENTROID_LIMIT = stats.norm.sf(2 / np.sqrt(5)) - stats.norm.sf(np.sqrt(1.25))


def centroid(X, y):
    return Linear(y @ X / len(y))


def row_of(P, method, far_n=(2**14,), **options):
    return Study(P, method, far_n=far_n, **SWEEP | options).run().overall.iloc[0]


@pytest.mark.parametrize(
    ("P", "gain"),
    [(D.Ripley(), 3), (Blobs([[0, 0], [1, 0], [0, 2]]), 3), (D.Twonorm(6), 1)],
    ids=["plane", "three classes", "six dimensions"],
)
def test_a_stratified_sample_has_the_right_classes_with_less_noise(P, gain, rng):
    """The gain shrinks with the dimension, since a region's boundary then cuts more of the strata."""

    def error(X, y):
        inside = X[:, 0] > 0.2
        expected = P.labelling.columns(P.eta(X))[inside].sum(axis=0)
        return np.bincount(P.labelling.indices(y[inside]), minlength=P.n_classes) - expected

    samples = [stratified_sample(P, 4096, rng) for _ in range(40)]
    errors = np.array([error(sample.X, sample.y) for sample in samples])
    assert (np.abs(errors.mean(axis=0)) < 4 * stats.sem(errors)).all()
    assert errors.std() < np.std([error(*P.sample(4096, rng)) for _ in range(40)]) / gain


@pytest.mark.parametrize("method", [NearestCentroid(), centroid], ids=["estimator", "function"])
def test_a_classifier_without_weights_gets_its_closed_form(method):
    row = row_of(OBLONG, method)
    assert (row["verdict"], row["basis"], row["no_limit"]) == ("plateau", "limit", "")
    assert row["floor_low"] <= CENTROID_LIMIT <= row["floor_high"] < 1.1 * row["floor_low"]


def test_label_noise_moves_the_limit_of_each_metric():
    """η(x) = x becomes 0.1 + 0.6x, which a line fits exactly: it cuts at ⅔, and misses η by 0.1 − 0.4x."""

    def line(X, y):
        slope, intercept = np.polyfit(X[:, 0], y > 0, 1)
        return lambda Z: np.clip(intercept + slope * Z[:, 0], 0, 1)

    study = Study(D.Corrupted(D.Tsybakov(), 0.3, 0.1), line, far_n=[2**14], metrics=["brier"], **SWEEP)
    rows = study.run().verdicts.set_index("metric")
    for metric, truth in {"overall": 1 / 36, "excess_brier": 0.01 + 0.16 / 12}.items():
        assert rows.loc[metric, "basis"] == "limit"
        assert 0.85 * truth < rows.loc[metric, "floor_low"] <= truth <= rows.loc[metric, "floor_high"] < 1.15 * truth


def test_a_true_model_of_three_classes_has_no_positive_limit():
    row = row_of(Blobs([[0, 0], [2, 0], [0, 2]]), LinearDiscriminantAnalysis())
    assert row["verdict"] == "converging"
    assert row["floor_high"] < 1e-4


def test_a_path_that_has_come_to_rest_has_a_limit():
    """Without an intercept, a line on the positive half predicts one label, and so errs on half of the stakes."""
    row = row_of(D.Tsybakov(), GradientDescent(), far_n=[2**16])
    assert row["basis"] == "limit"
    assert row["floor_low"] <= 0.25 <= row["floor_high"] < 0.26


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        (DecisionTreeClassifier(), "grows"),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "grows"),
        soak(SVC(), "grows"),
        (LogisticRegression(C=1e-6), "do not close in"),
        (GradientDescent(1e-5), "rest"),
        (outside.tiny_penalty_weight, "rest"),
    ],
    ids=["tree", "neighbours", "SVC", "penalty", "short steps", "hidden penalty"],
)
def test_a_capacity_that_grows_unseen_gets_no_limit(method, reason):
    row = row_of(OBLONG, method, test_points=1024, far_n=[2**14 if isinstance(method, GradientDescent) else 2**12])
    assert np.isnan(row["limit"])
    assert reason in row["no_limit"]


class ByResampling(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        rows = np.repeat(np.arange(len(y)), 1 if sample_weight is None else sample_weight.astype(int))
        return super().fit(X[rows[:: len(rows) // len(y)]], y[rows[:: len(rows) // len(y)]])


def test_a_penalty_that_fades_slowly_does_not_hide_a_positive_limit():
    """Without a penalty, the least-squares line for 2η − 1 = 2x² − 1 is 2x − 4/3. It cuts at ⅔, and η at √½."""
    P = D.MarginalEta(lambda X: X[:, 0] ** 2, stats.uniform())
    truth = integrate.quad(lambda x: 1 - 2 * x**2, 2 / 3, 0.5**0.5)[0]
    passing = row_of(P, RidgeClassifier(alpha=1000), far_n=[2**16])
    assert passing["farthest_mean"] < truth / 5
    assert passing["floor_low"] <= truth <= passing["floor_high"]
    returning = row_of(P, RidgeClassifier(alpha=1000), far_n=[2**16, 2**19])
    assert returning["verdict"] == "plateau"
    assert returning["limit"] == pytest.approx(truth, rel=0.1)


@pytest.mark.parametrize(
    ("method", "is_weighted"),
    [
        (DecisionTreeClassifier(max_depth=2), True),
        (RandomForestClassifier(3, max_depth=2, max_samples=100), True),
        (make_pipeline(StandardScaler(), ByResampling()), False),
    ],
)
def test_a_method_that_draws_a_row_for_each_unit_of_weight_is_given_no_weights(method, is_weighted):
    case = Study("ripley", method).cases[0]
    fits = StratifiedFits(case.parts, case.schedules[0], case.measurements[0], 0, real=None)
    assert (fits._weight > 1) == is_weighted


def test_large_n_runs_at_different_sizes_have_independent_test_points():
    far = Study("twonorm", lambda X, y: lambda Z: Z[:, 0], far_n=[2048, 4096], **SWEEP).run().tables["far"]
    assert far.query("replicate == 0")["excess_risk"].nunique() == 2


def test_a_sharp_limit_ends_the_large_n_runs_and_their_sizes_repeat_it(home):
    first = Study(OBLONG, centroid, **SWEEP).run("first")
    far = first.tables["far"]
    assert len(far) == 8
    assert set(far["ending"]) == {"sharp_limit"}
    again = Study(OBLONG, centroid, far_n=far["n"].unique().tolist(), **SWEEP).run()
    for other in (again, load("first")):
        assert_frame_equal(first.overall, other.overall, check_dtype=False)


def test_a_failure_on_a_stratified_sample_costs_only_the_limit():
    def picky(X, y):
        if len(np.unique(X, axis=0)) < len(X):
            raise ValueError("repeated rows")
        return centroid(X, y)

    row = row_of(OBLONG, picky)
    assert "repeated rows" in row["no_limit"]
    assert row["n_far"] == 2**14


@pytest.mark.parametrize("seed", [k if k % 16 == 8 else soak(k) for k in range(64)])
@pytest.mark.filterwarnings("ignore")
def test_no_outside_classifier_gets_a_false_limit(seed):
    assert not outside.examine(seed).is_false
