"""Our own neighbours, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from simulate import distributions as D
from simulate.methods import Knn, Problem
from simulate.methods.base import uniform
from simulate.methods.neighbours import CountingNeighbours
from simulate.study import Study
from tests.conftest import QUICK


@given(st.integers(2, 60), st.integers(1, 70), st.integers(0, 10**6))
def test_the_vote_in_one_dimension_is_that_of_scikit_learn(n, k, seed):
    X, y = D.Triangle().sample(n, seed)
    Z = np.r_[X, np.random.default_rng(seed).uniform(-0.5, 1.5, (200, 1))]
    ours, theirs = Knn(k).fit(Problem(X, y, uniform(n))).score(), KNeighborsClassifier(min(k, n)).fit(X, y)
    np.testing.assert_array_equal(ours(Z), theirs.predict(Z))
    np.testing.assert_allclose(ours.probability(Z), theirs.predict_proba(Z) @ (theirs.classes_ > 0))


def test_its_risk_is_exact_and_its_metrics_use_the_shares():
    methods = {"ours": Knn(6), "theirs": KNeighborsClassifier(6)}
    rows = Study(D.Tsybakov(), methods, [100], metrics=["brier", "auc", "cost"], cost=0.3, **QUICK).run().results
    ours, theirs = (rows[rows["method"] == name].reset_index() for name in methods)
    assert set(ours["evaluator"]) == {"grid"}
    assert ours["excess_risk"].tolist() == pytest.approx(theirs["excess_risk"].tolist(), abs=3e-4)
    for metric in ("excess_brier", "excess_auc", "excess_cost_risk"):
        assert ours[metric].tolist() == pytest.approx(theirs[metric].tolist())


@given(st.integers(2, 400), st.integers(1, 90), st.sampled_from([2, 3, 7, 18]), st.integers(2, 4), st.integers(0, 999))
def test_counted_votes_are_those_of_scikit_learn(n, k, d, classes, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(2, (n, d)) * 10.0 ** rng.integers(-6, 7)
    y, Z = rng.integers(classes, size=n), np.r_[X, rng.permuted(X, axis=0), 3 * X[:1].repeat(40, axis=0)]
    ours, theirs = (kind(min(k, n)).fit(X, y) for kind in (CountingNeighbours, KNeighborsClassifier))
    assert ours.counts_votes_
    np.testing.assert_array_equal(ours.predict_proba(Z), theirs.predict_proba(Z))
    np.testing.assert_array_equal(ours.predict(Z), theirs.predict(Z))


@pytest.mark.parametrize("k", [1, 2, 5])
def test_a_tie_for_the_last_neighbour_is_broken_as_scikit_learn_does(k, rng):
    X, y = np.c_[np.arange(60), rng.integers(3, size=60)] / 10, rng.choice([-1, 1], 60)
    Z = rng.integers(0, [120, 5], (500, 2)) / 20
    ours, theirs = (kind(k).fit(X, y) for kind in (CountingNeighbours, KNeighborsClassifier))
    assert ours.counts_votes_
    np.testing.assert_array_equal(ours.predict_proba(Z), theirs.predict_proba(Z))
