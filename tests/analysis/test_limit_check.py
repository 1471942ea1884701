"""Samples can overrule a computed limit."""

from dataclasses import dataclass

import numpy as np
import pytest

from simulate import distributions as D
from simulate.adversary import Family, find_counterexample
from simulate.analysis.curve import Curve
from simulate.analysis.limit_check import stretched
from simulate.design.measurement import Job
from simulate.design.standard import TrueRisk
from simulate.learners import Columns, Facts
from simulate.methods import AdaBoost, Knn, L1Penalized, MadaBoost
from simulate.study import Serial, Setup, Study, load
from simulate.theory import limit_methods
from simulate.theory.limit_interval import Basis, LimitInterval
from simulate.theory.limit_method import LimitMethod, Use

QUICK = {"n": [32, 64, 128, 256, 512, 1024], "replicates": 12, "executor": Serial(), "standard_figures": False}
QUICK["measurements"] = [TrueRisk(points=1024)]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]]


@dataclass(frozen=True)
class Claim(Job):
    value: float
    table = "claim"

    def run(self, rng):
        return {"metric": "excess_risk", "low": 0.99 * self.value, "value": self.value, "high": 1.01 * self.value}


def claiming(value, monkeypatch):
    class ByClaim(LimitMethod):
        def use(self, case, schedule):
            return Use([Claim(value)], {}, is_sharp=True)

    monkeypatch.setattr(limit_methods, "LIMIT_METHODS", [ByClaim("claim")])


@pytest.mark.parametrize(
    ("claim", "sweep", "verdict", "truth"),
    [
        (0.05, {"alpha": [0.5]}, "converging", 0),
        (0.3, {"rounds": [1]}, "plateau", 3 / 16),
        (0.1, {"rounds": [1]}, "plateau", 3 / 16),
        (0.0, {"rounds": [1]}, "plateau", 3 / 16),
    ],
)
@pytest.mark.soak
def test_a_false_limit_is_withdrawn_and_the_samples_decide(claim, sweep, verdict, truth, monkeypatch, tmp_path):
    claiming(claim, monkeypatch)
    outcome = Study(D.Triangle(), **sweep, **QUICK).run(tmp_path)
    row = outcome.overall.iloc[0]
    assert row["verdict"] in (verdict, "inconclusive" if truth == 0 else verdict) and row["basis"] != "limit"
    assert row["floor_low"] <= truth <= row["floor_high"] and np.isnan(row["limit"]) and row["n_far"] > 10**5
    assert "withdrawn" in row["reason"] and "withdrawn" in row["no_limit"] and "withdrawn" in str(outcome)
    assert not outcome.limits and load(tmp_path).verdicts.equals(outcome.verdicts)


def test_a_true_limit_stands_and_a_sweep_too_small_to_judge_still_has_a_witness(monkeypatch):
    small = QUICK | {"n": [32, 64], "replicates": 2}
    claiming(3 / 16, monkeypatch)
    row = Study(D.Triangle(), rounds=[1], **small).run().overall.iloc[0]
    assert (row["verdict"], row["basis"]) == ("plateau", "limit")
    assert row["farthest_mean"] == pytest.approx(3 / 16, abs=1e-4) and row["farthest_se"] < 1e-4
    claiming(0.3, monkeypatch)
    assert Study(D.Triangle(), rounds=[1], **small).run().overall["verdict"].item() == "inconclusive"


def test_a_learner_that_falsely_calls_itself_dense_gets_a_plateau():
    class Boastful(Columns):
        def facts(self, d):
            return Facts(exact=True, finite_vc=True, universal=True, counts=True)

    P = D.FiniteSupport([[1.0], [2.0]], [0.1, 0.9], [1, 3])  # no multiple of x has both signs
    row = Study(P, Setup(AdaBoost(), Boastful()), **QUICK).run().overall.iloc[0]
    assert row["verdict"] == "plateau" and row["floor_low"] <= 0.2 <= row["floor_high"] and "withdrawn" in row["reason"]


@pytest.mark.soak
def test_equal_minimisers_give_a_bracket_over_every_choice_and_no_certificate():
    def xor(a):
        return D.FiniteSupport(XOR, [1, 0, 0, 1], [1, 1, a, a])

    row = Study(xor(2), MadaBoost(), alpha=[0.3], **QUICK).run().overall.iloc[0]
    assert row["floor_low"] <= 1 / 6 <= row["floor_high"]
    found = find_counterexample(MadaBoost(), Family(xor, a=(1.5, 3)), tries=8, executor=Serial())
    assert not found.certified


def test_with_a_fixed_t_the_limit_is_a_mean_over_ties(rng):
    X = np.array([[0, 1], [1, 1], [2, 0], [2, 1], [2, 2]], float)
    eta, mass = np.array([0.9, 0.1, 0.9, 0.1, 0.9]), np.array([1, 2, 1, 1, 2]) / 7
    stumps = np.array([np.ones(5), *(np.where(X[:, j] > c, 1.0, -1.0) for j in (0, 1) for c in (0, 1))])
    counts, f = rng.multinomial(10**12, np.r_[mass * eta, mass * (1 - eta)], 4000), np.zeros((4000, 5))
    for _ in range(4):
        plus, minus = counts[:, :5] * np.exp(-f), counts[:, 5:] * np.exp(f)
        edges = (plus - minus) @ stumps.T / (plus + minus).sum(axis=1, keepdims=True)
        best = np.abs(edges).argmax(axis=1)
        f += np.arctanh(edges[np.arange(4000), best])[:, None] * stumps[best]
    truth = np.mean(((f > 0) != (eta > 0.5)) @ (mass * np.abs(2 * eta - 1)))
    for seed in range(3):
        study = Study(D.FiniteSupport(X, eta, mass), rounds=[4], seed=seed, **QUICK | {"n": [32, 64], "replicates": 2})
        row = study.run().overall.iloc[0]
        assert row["floor_low"] < truth < row["floor_high"] and "ties" in row["reason"]


def test_a_cut_in_a_gap_of_the_training_law_gets_no_computed_limit():
    P = D.Shifted(D.Boxes([0, 2], [1, 3], [0.45, 1.0]), D.Boxes([0], [3], [0.9]))
    row = Study(P, rounds=[1], far_n=[], **QUICK).run().overall.iloc[0]
    assert np.isnan(row["limit"]) and "mass where the training one has none" in row["no_limit"]


def test_a_solver_that_is_cut_short_has_neither_a_theorem_nor_a_limit():
    row = Study(D.Triangle(), L1Penalized(max_iterations=1), far_n=[], **QUICK).run().overall.iloc[0]
    assert "cut short" in row["theory"] and np.isnan(row["limit"]) and row["verdict"] != "converging"


@pytest.mark.parametrize("eta", [0.1, 0.04])
def test_samples_that_miss_a_rare_wrong_vote_do_not_overrule_its_limit(eta):
    P = D.FiniteSupport([[1, -1], [0, 0]], [eta, 0.5])
    study = Study(P, Knn(3), n=[16, 32, 64, 128, 256, 512], replicates=10, executor=Serial())
    row = study.run().overall.iloc[0]
    assert row["verdict"] == "plateau"
    assert row["limit"] == pytest.approx(0.5 * (1 - 2 * eta) * (3 * eta**2 * (1 - eta) + eta**3))


def test_a_limit_that_its_own_samples_refute_is_no_counterexample(monkeypatch):
    claiming(0.3, monkeypatch)
    easy = Family(lambda a: D.FiniteSupport([[0.0], [1.0]], [0.1, 0.9], [a, 1]), a=(1, 2))
    found = find_counterexample(AdaBoost(), easy, tries=4, executor=Serial())
    assert found.distribution is None
    assert not found.certified


def test_a_lower_end_that_is_moved_down_to_the_samples_still_holds_their_true_mean(rng):
    claimed, lows = LimitInterval(1.05, 1.1, Basis.LIMIT, "claimed"), []
    for _ in range(200):
        excess = rng.normal(1.0, 0.02, (16, 1))
        lows.append(stretched(claimed, Curve(np.array([1000.0]), excess, np.ones((16, 1), bool)), 0.0).low)
    assert min(lows) > 0.95
    assert np.mean(np.array(lows) > 1) <= 0.015
