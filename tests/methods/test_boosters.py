"""Boosters on the public choices, against loops that are written out in full."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.tree import DecisionTreeRegressor

from simulate import methods as M
from simulate.core import InputError
from simulate.distributions import Threenorm, Triangle, Twonorm
from simulate.estimator import BoostingClassifier
from simulate.learners import ExactTree, Stump, Tree
from simulate.learners.block_growth import BlockGrower
from simulate.learners.growth import Criterion, Grower
from simulate.learners.presort import Presorted
from simulate.study import Serial, Study
from tests import brute


def sample(n=150):
    X, y = Threenorm(3).sample(n, np.random.default_rng(1))
    return X.astype(np.float32).astype(float), y  # scikit-learn's trees round to that


@pytest.mark.parametrize(("learner", "depth"), [(Stump(), 1), (Tree(max_depth=2), 2)], ids=str)
@pytest.mark.parametrize("method", [M.GentleAdaBoost(), M.NewtonLogitBoost(), M.NewtonLogitBoost(0.5, None)], ids=str)
def test_least_squares_boosters_follow_their_paper(method, learner, depth):
    X, y = sample()
    f = np.zeros(len(y))
    for _ in range(8):
        p, z, weights, step = expit(2 * f), y, np.exp(-y * f), 1.0
        if isinstance(method, M.NewtonLogitBoost):
            cap, weights, step = method.max_response or np.inf, p * (1 - p), method.shrinkage / 2
            z = np.clip(((y > 0) - p) / weights, -cap, cap)
        f = f + step * DecisionTreeRegressor(max_depth=depth, random_state=0).fit(X, z, weights).predict(X)
    assert_allclose(BoostingClassifier(8, learner, method=method).fit(X, y).decision_function(X), f, atol=1e-9)


def test_madaboost_takes_adaboosts_choice_and_step_under_capped_weights():
    X, y = sample()
    path = BoostingClassifier(25, method=M.MadaBoost()).fit(X, y).path_
    for t in range(25):
        weights = np.minimum(1, np.exp(-y * path.score(t)(X)))
        edge = brute.stump_edge(X, y * weights / weights.sum())
        assert (path.steps[t], path.errors[t]) == pytest.approx((np.arctanh(edge), (1 - edge) / 2))


def test_a_subsample_alone_places_each_threshold():
    seen = []

    class Watched(M.AdaBoost):
        def choose_base(self, state):
            seen.append(state.X[:, 0])
            return super().choose_base(state)

    X, y = Triangle().sample(100, np.random.default_rng(0))
    model = BoostingClassifier(30, method=Watched(subsample=0.3), random_state=0).fit(X, y)
    assert len({tuple(sorted(set(x))) for x in seen}) == 30 and {len(set(x)) for x in seen} == {30}
    for x, threshold in zip(seen, model.path_.hypotheses.threshold, strict=True):
        assert np.isinf(threshold) or threshold == pytest.approx((x[x < threshold].max() + x[x > threshold].min()) / 2)
    risks = [np.exp(-y * f).mean() for f in model.staged_decision_function(X)]
    assert (np.diff(risks) <= 1e-12).all() and risks[-1] < 0.9


def test_no_kernel_ignores_an_override():
    class Halved(M.LineSearch):
        def __call__(self, state):
            return super().__call__(state) / 2

    class ByRule(M.AdaBoost):
        def rule(self, n):
            return Halved()

    class ByStep(M.AdaBoost):
        def choose_step(self, state):
            return np.arctanh(state.edge) / 2

    expected = BoostingClassifier(20, method=M.AdaBoost(0.5)).fit(*sample()).steps_
    for method in (ByRule(), ByStep()):
        assert_allclose(BoostingClassifier(20, method=method).fit(*sample()).steps_, expected)


def test_a_rule_is_made_once_for_a_fit_and_may_keep_a_count():
    class Harmonic(M.Boost):
        def rule(self, n):
            counter = iter(range(1, 99))
            return lambda state: 0.3 / next(counter)

    assert_allclose(BoostingClassifier(4, method=Harmonic()).fit(*sample()).steps_, 0.3 / np.arange(1, 5))


def test_a_base_function_of_ones_own_and_a_line_search_under_other_weights():
    class Linear(M.LogitBoost):
        def choose_weights(self, state):
            return np.ones(len(state.y))

        def choose_base(self, state):
            normal = np.sign(state.X.T @ (state.y * state.weights))
            return lambda X: np.sign(X @ normal)

    X, y = Twonorm(3).sample(200, np.random.default_rng(0))
    model = BoostingClassifier(3, method=Linear()).fit(X, y)
    error = np.mean(np.sign(X.sum(axis=1)) != y)
    assert_allclose(model.decision_function(X), np.sign(X.sum(axis=1)) * np.log((1 - error) / error) / 2)


@dataclass(frozen=True)
class Loop(M.Method):
    def fit(self, problem):
        rounds = problem.rounds
        return M.Fitted(lambda X: np.where(X[:, 0] < rounds / 8, 1.0, -1.0))


def test_a_method_with_a_loop_of_its_own_is_told_about_rounds_or_refitted():
    def run(method):
        return Study(None, method, [10], rounds=[1, 3], replicates=1, executor=Serial()).run()

    class Declared(Loop):
        has_rounds = True

    with pytest.raises(InputError, match="no method of this study has rounds"):
        run(Loop())
    assert "problem.rounds is 0" in " ".join(Study(None, Loop(), [10], replicates=1, executor=Serial()).run().notices)
    outcome = run(Declared())
    assert outcome.results["excess_risk"].tolist() == pytest.approx([5 / 16, 3 / 16], abs=1e-3) and not outcome.notices


@pytest.mark.parametrize("criterion", Criterion)
@given(brute.samples(max_n=40, values=[0.0, 1.0, 2.0, 3.0, 4.5, 7.0]))
def test_both_ways_to_grow_a_tree_agree_where_all_is_tied(criterion, sample):
    X, y, weights = sample
    grown = [grower(Presorted.of(X))(y * weights, weights, 6, 4, criterion) for grower in (Grower, BlockGrower)]
    for first, second in zip(*grown, strict=True):
        assert_allclose(first, second, atol=1e-12)


@pytest.mark.parametrize("criterion", Criterion)
@pytest.mark.parametrize("spread", [0, 1, 12])
def test_both_ways_to_grow_a_tree_agree_under_skewed_weights(criterion, spread, rng):
    for digits in (1, 12):
        X, y = Threenorm(4).sample(3000, rng)
        weights = rng.lognormal(0, spread, 3000)
        weights /= weights.sum()
        signed = y * weights * (rng.uniform(1, 4, 3000) if criterion == Criterion.SQUARES else 1)
        grown = [
            grower(Presorted.of(X.round(digits)))(signed, weights, 12, 6, criterion) for grower in (Grower, BlockGrower)
        ]
        for first, second in zip(*grown, strict=True):
            assert_allclose(first, second, atol=1e-9)


@pytest.mark.parametrize(
    "learner", [Tree(max_depth=2), Tree(5), Tree("all"), Tree(4, criterion="error"), ExactTree()], ids=str
)
def test_whole_weights_are_repeated_rows(learner):
    for rng in map(np.random.default_rng, range(60)):
        X, y, w = rng.integers(0, 3, (14, 3)).astype(float), rng.permutation([0, 1] * 7), rng.integers(1, 4, 14)
        weighted = BoostingClassifier(3, learner).fit(X, y, w)
        repeated = BoostingClassifier(3, learner).fit(np.repeat(X, w, 0), np.repeat(y, w))
        assert_allclose(weighted.errors_, repeated.errors_, atol=1e-12)
        assert_array_equal(weighted.predict(X), repeated.predict(X))
