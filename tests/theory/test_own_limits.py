"""The limits of neighbours and of kernel machines, against closed forms and other libraries."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier

from simulate import distributions as D
from simulate.core import PowerLaw
from simulate.methods import Knn, LsSvm, Svm
from simulate.multiclass import OneVsRest
from simulate.study import Serial, Study
from simulate.theory.by_population import ByPopulation
from simulate.theory.by_vote import Vote


def overall(P, method, n=(128, 256), replicates=2):
    return Study(P, method, n, replicates=replicates, far_n=[], executor=Serial()).run().overall.iloc[0]


def vote_on_uniform_eta(k, flip=lambda eta: eta):
    def regret(eta):
        says_yes = stats.binom.sf(k // 2, k, flip(eta))
        return abs(2 * eta - 1) * (1 - says_yes if eta > 0.5 else says_yes)

    return integrate.quad(regret, 0, 1, points=[0.5])[0]


@pytest.mark.parametrize(
    ("P", "method", "truth"),
    [
        (D.Triangle(), Knn(3), vote_on_uniform_eta(3)),
        (D.Triangle(), Knn(4), vote_on_uniform_eta(4)),
        (D.Triangle(), OneVsRest(Knn(1)), 1 / 12),
        (D.Tsybakov(), KNeighborsClassifier(metric="manhattan"), vote_on_uniform_eta(5)),
        (D.Corrupted(D.Tsybakov(), 0.3, 0.1), Knn(3), vote_on_uniform_eta(3, lambda eta: 0.1 + 0.6 * eta)),
        (D.Corrupted(D.Tsybakov(), 0.3, 0.1), Knn(), 1 / 36),
        (D.FiniteSupport([0, 1], [0.25, 1]), Knn(1), 1 / 16),
    ],
)
def test_a_vote_has_the_limit_of_independent_labels(P, method, truth):
    row = overall(P, method)
    assert (row["verdict"], row["basis"]) == ("plateau", "limit")
    assert row["floor_low"] - 1e-9 <= truth <= row["floor_high"] + 1e-9 < row["floor_low"] + 0.002


@pytest.mark.parametrize("options", [{"weights": "distance"}, {"metric": "cosine"}])
def test_other_neighbours_get_none(options):
    assert np.isnan(overall(D.Ripley(), KNeighborsClassifier(**options))["limit"])


def test_weights_by_distance_do_not_matter_once_k_grows():
    method = KNeighborsClassifier(PowerLaw(exponent=0.5), weights="distance")
    assert overall(D.Corrupted(D.Tsybakov(), 0.3, 0.1), method)["limit"] == pytest.approx(1 / 36, rel=1e-3)


@pytest.mark.parametrize("k", [1, 3, PowerLaw(exponent=0.5)], ids=str)
def test_a_vote_has_a_limit_for_every_metric(k):
    """η is uniform, so E η(1−η) = 1/6 and the best AUC is 5/6. One neighbour's AUC is 2/3, and three have 3/4."""
    options = {"metrics": ["brier", "auc"], "replicates": 2, "far_n": [], "executor": Serial()}
    rows = Study(D.Tsybakov(), Knn(k), [128, 256], **options).run().verdicts.set_index("metric")
    truths = {1: (1 / 6, 1 / 6), 3: (1 / 18, 1 / 12)}.get(k, (0, 0))
    for metric, truth in zip(["excess_brier", "excess_auc"], truths, strict=True):
        low, high = rows.loc[metric, ["floor_low", "floor_high"]]
        assert (low <= truth <= high < low + 0.02) if truth else not low > 0


def test_a_share_of_the_sample_votes_over_an_interval():
    # With half of the line voting, the mean of η stays under ½ everywhere, so the narrow box is lost.
    P = D.Boxes([0, 0.4, 0.5], [0.4, 0.5, 1], [0.1, 0.9, 0.1], [4, 1, 5])
    row = overall(P, Knn(PowerLaw(0.5, 1)))
    assert row["basis"] == "limit" and row["floor_low"] <= 0.08 <= row["floor_high"] < 0.09


def test_a_fixed_kernel_machine_tends_to_its_fit_to_the_law():
    x = (np.arange(1000)[:, None] + 0.5) / 1000
    P = D.Boxes([0, 0.3], [0.3, 1], [0.9, 0.4], [3, 7])
    stake = 2 * P.eta(x) - 1
    score = KernelRidge(alpha=0.1 * 1000, kernel="rbf", gamma=0.5 * 12).fit(x, stake).predict(x)
    truth = np.mean(np.abs(stake) * ((score > 0) != (stake > 0)))
    row = overall(P, LsSvm(0.1, 1.0))
    assert row["basis"] == "limit" and 0.8 * truth < row["floor_low"] - 2e-4 <= truth <= row["floor_high"] + 2e-4


@pytest.mark.parametrize("method", [Knn(), LsSvm(), Svm()], ids=lambda method: type(method).__name__)
@pytest.mark.soak
def test_a_theorem_gives_zero_once_the_samples_approach_it(method):
    assert overall(D.Twonorm(2), method)[["verdict", "limit"]].tolist() == ["inconclusive", 0]
    row = overall(D.Twonorm(2), method, [16, 32, 64, 128, 256, 512], 12)
    assert row[["verdict", "basis", "floor_high"]].tolist() == ["converging", "limit", 0]


def test_a_tie_of_neighbours_survives_rounding():
    P = D.Corrupted(D.FiniteSupport([[0], [1]], [0.75, 0.1]), flip_positive=0.35, flip_negative=0.05)
    assert Vote(P, None).run(np.random.default_rng(0))["value"] == pytest.approx(0.5 * 0.5 * 0.5)


def test_neighbours_that_ignore_a_feature_get_no_limit_of_a_vote():
    row = overall(D.Twonorm(2), KNeighborsClassifier(3, metric_params={"w": np.array([1.0, 0])}))
    assert row["no_limit"] and np.isnan(row["limit"])


def test_a_region_that_no_test_point_hits_is_within_the_bracket_of_a_vote(rng):
    def high(mass):
        P = D.Boxes([0, 1, 2], [1, 2, 3], [0, 0.25, 1], [0.5, mass, 0.5])
        return Vote(P, 1).run(rng)["high"]

    assert 1e-9 / 8 <= high(1e-9) < 1e-8  # 2η(1−η) − η is 1/8 there
    assert Vote(D.Boxes([0, 1], [1, 2], [0, 1]), 1).run(rng)["high"] == 0


def test_a_tie_that_the_fine_clouds_all_break_well_is_not_taken_for_no_excess():
    def rows(cloud, risks):
        values = {"excess_risk": risks, "on_cloud": risks, "excess_risk_se": 0.0, "excess_phi_risk": 0.1}
        return pd.DataFrame({"cloud": cloud, "n": 1, "t": 1, "converged": True, **values})

    def bracket(coarse):
        settings = {"last": [2**17, 1, 1], "check": [2**14, 1, 1], "replicates": 3, "path": None, "points": 2**18}
        table = pd.concat([rows(2**17, [0.0] * 3), rows(2**14, coarse)])
        return ByPopulation().read(settings, table, {}).intervals["excess_risk"]

    tied = bracket([0.0, 3e-4] * 6)
    assert not tied.is_zero
    assert tied.high >= 1.5e-4
    assert bracket([0.0] * 12).is_zero
