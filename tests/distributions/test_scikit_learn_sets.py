"""Moons, Circles and Blobs against scikit-learn's own draws, and the slips of someone who is used to those."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate.core import InputError
from simulate.learners import Tree
from simulate.methods import AdaBoost, LogitBoost, RealAdaBoost
from simulate.multiclass import Blobs
from simulate.study import Study

N = 60_000
CENTRES, SPREADS = [[0, 0, 1], [2, 0, 0], [0, 3, 0]], [1.0, 0.5, 2.0]
PAIRS = {
    "moons": (D.Moons(), lambda: make_moons(N, noise=0.2, random_state=0)),
    "blurred moons": (D.Moons(0.7), lambda: make_moons(N, noise=0.7, random_state=0)),
    "circles": (D.Circles(), lambda: make_circles(N, noise=0.1, random_state=0)),
    "wide circles": (D.Circles(0.3, 0.3), lambda: make_circles(N, noise=0.3, factor=0.3, random_state=0)),
    "blobs": (Blobs(CENTRES, SPREADS), lambda: make_blobs(N, centers=CENTRES, cluster_std=SPREADS, random_state=0)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_scikit_learns_draws_follow_our_eta_and_have_our_marginal(name, rng):
    P, draw = PAIRS[name]
    X, y = draw()
    eta = P.labelling.columns(P.eta(X))
    for label, own in enumerate(eta.T):
        for part in np.array_split(np.argsort(own), 8):
            assert abs((y[part] == label).sum() - own[part].sum()) <= 4.5 * np.sqrt((own * (1 - own))[part].sum()) + 1
    assert np.mean(eta.argmax(axis=1) != y) == pytest.approx(P.bayes_risk, abs=4.5 * np.sqrt(P.bayes_risk / N))
    ours = P.sample(N, rng)[0]
    for direction in rng.normal(size=(4, P.d)):
        assert stats.ks_2samp(X @ direction, ours @ direction).pvalue > 1e-4


@pytest.mark.parametrize("noise", [0.03, 0.2, 1.5])
@pytest.mark.parametrize(("kind", "make"), [(D.Moons, make_moons), (D.Circles, make_circles)])
def test_eta_equals_that_of_a_fine_mixture_along_the_arcs(kind, make, noise, rng):
    centres, y = make(40_002, shuffle=False)
    weights = np.ones(len(y))
    if make is make_moons:  # Simpson's rule along each half circle
        weights = np.tile(np.r_[1, np.tile([4, 2], 9_999), 4, 1], 2)
    X = np.r_[rng.uniform(-2, 3, (60, 2)), [[0, 0], [1, 0.5], [1, 0], [0, -1], [0.5, 0.25], [0.9, 0.01], [0.01, -0.01]]]
    logs = -((X[:, None] - centres) ** 2).sum(axis=2) / (2 * noise**2)
    expected = expit(logsumexp(logs, axis=1, b=weights * y) - logsumexp(logs, axis=1, b=weights * (1 - y)))
    np.testing.assert_allclose(kind(noise).eta(X), expected, rtol=2e-3, atol=1e-300)


X, y = make_moons(50, random_state=0)
SLIPS = {
    "X and y as a pair": (lambda: Study((X, y)), "FromData"),
    "X and y as two arguments": (lambda: Study(X, y), "FromData"),
    "a DataFrame": (lambda: Study(pd.DataFrame(X)), "FromData"),
    "a DataFrame with a label": (lambda: Study({"mine": pd.DataFrame(X)}), "FromData"),
    "a loaded data set": (lambda: Study(load_iris()), "FromData"),
    "a generator": (lambda: Study(make_moons), "Moons"),
    "a generator inside a function": (lambda: Study(lambda n: make_circles(n, noise=0.1)), "Circles"),
    "data under noise": (lambda: D.LabelNoise((X, y), 0.1), "FromData"),
    "no parentheses": (lambda: D.MarginalEta(np.cos, stats.norm), r"stats\.norm\("),
    "no parameters": (lambda: D.MarginalEta(np.cos, [stats.norm(), stats.beta]), r"stats\.beta\("),
    "an estimator in AdaBoost": (lambda: AdaBoost(DecisionTreeClassifier()), r"Setup\(AdaBoost\(\), learner="),
    "a learner in LogitBoost": (lambda: LogitBoost(Tree(4)), r"Setup\(LogitBoost\(\), learner="),
    "an estimator in a variant": (lambda: RealAdaBoost(DecisionTreeClassifier()), "learner="),
    "sizes from logspace": (lambda: Study(n=np.logspace(1, 3, 5)), r"round\(\)"),
    "a number of blobs": (lambda: Blobs(3), "coordinates"),
    "a negative spread": (lambda: Blobs(CENTRES, -1), "cluster_std"),
    "no noise": (lambda: D.Moons(None), "noise"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_usual_slip_gets_a_short_message_that_names_the_fix(slip):
    call, fix = SLIPS[slip]
    with pytest.raises(InputError, match=fix) as caught:
        call()
    assert len(str(caught.value)) < 350 and "\n" not in str(caught.value)


@pytest.mark.parametrize("spread", [2, 2.0, [2.0], [2, 2]])
def test_blobs_take_one_spread_or_one_for_each_centre(spread):
    assert Blobs([[0], [4]], spread).bayes_risk == pytest.approx(stats.norm.sf(1), abs=1e-4)
