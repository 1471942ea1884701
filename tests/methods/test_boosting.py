import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from simulate.experiments.measures.examples import cycling_points, toy_points

from simulate.core import InputError
from simulate.distributions import Checkerboard, MeaseWyner, Triangle, Twonorm
from simulate.learners import Columns, HalfSpace, RealStump, Stump, Tree
from simulate.losses import (
    CappedExponential,
    Exponential,
    Hinge,
    Logistic,
    Perceptron,
    Quadratic,
    Sigmoid,
    TruncatedQuadratic,
    from_function,
)
from simulate.methods import AdaBoost, Boost, BoundedStep, LogitBoost, MarginalBoost, Problem, RealAdaBoost
from simulate.methods.base import uniform
from simulate.methods.fused import STREAM, boost_stumps
from simulate.methods.fused_smooth import begin_stumps
from simulate.methods.loop import LineSearch, boost
from simulate.methods.path import NO_EDGE, SEPARATED, BoostingPath
from simulate.samples.weighted import Weighted
from tests import brute


def general(problem, rule):
    return boost(problem, Boost(rule.shrinkage) if rule.cap == np.inf else BoundedStep(rule.shrinkage, rule.cap))


both_loops = pytest.mark.parametrize("loop", [general, boost_stumps])
SMOOTH = [
    Exponential(),
    Logistic(),
    Quadratic(),
    TruncatedQuadratic(0.8),
    from_function(lambda a: np.hypot(1, a) - a),
]


def problem(X, y, rounds, **parts):
    return Problem(X, y, uniform(len(y)), rounds=rounds, **parts)


def assert_each_round_is_a_minimum(path, X, y, mass, rounds):
    for t in rounds:
        exponent = np.log(mass) - y * path.score(t)(X)
        signed = y * np.exp(exponent - logsumexp(exponent))
        edge = brute.stump_edge(X, signed)
        assert signed @ path.hypotheses[t](X) == pytest.approx(edge, abs=1e-10)
        assert path.errors[t] == pytest.approx((1 - edge) / 2, abs=1e-10)


@both_loops
@given(brute.samples(max_n=30))
def test_every_round_takes_a_brute_force_minimum(loop, sample):
    path = loop(Problem(*sample, rounds=10), LineSearch())
    assert np.isfinite(path.score()(sample[0])).all()
    assert_each_round_is_a_minimum(path, *sample, range(len(path.steps)))


@pytest.mark.parametrize("P", [Triangle(), MeaseWyner(5), Twonorm(3)], ids=str)
@pytest.mark.parametrize("digits", [2, 12])
def test_screening_loses_no_minimum_late_in_a_long_fit(P, digits, rng):
    X, y = P.sample(700, rng)
    path = AdaBoost().fit(problem(X.round(digits), y, 3000))
    assert_each_round_is_a_minimum(
        path, X.round(digits), y, uniform(700), [*range(250, 260), *range(0, len(path.steps), 333)]
    )


@pytest.mark.parametrize("P", [Triangle(), Checkerboard(), Twonorm(5)], ids=str)
@pytest.mark.parametrize("rule", [LineSearch(), LineSearch(0.3, 0.1)])
@pytest.mark.parametrize(
    "loss", [Exponential(), Logistic(), Quadratic(0.8), TruncatedQuadratic(0.8), CappedExponential()], ids=str
)
def test_the_fused_kernel_equals_the_general_loop(P, rule, loss, rng):
    X, y = P.sample(900, rng)
    given = problem(X.round(3), y, 300, loss=loss)
    fused, slow = (boost_stumps if loss == Exponential() else begin_stumps)(given, rule), general(given, rule)
    assert_array_equal(fused.hypotheses.threshold, slow.hypotheses.threshold)
    assert_allclose([fused.steps, fused.errors], [slow.steps, slow.errors], atol=1e-9)
    assert_allclose(fused.score()(X), slow.score()(X), atol=1e-8)


@pytest.mark.parametrize("loss", [Logistic(), Quadratic(), TruncatedQuadratic(), CappedExponential()], ids=str)
@given(brute.samples(max_n=30))
def test_a_smooth_kernel_hands_delicate_rounds_to_the_general_loop(loss, sample):
    given = Problem(*sample, loss=loss, rounds=8)
    fused, slow = Boost().fit(given), general(given, LineSearch())
    assert_allclose(fused.score()(sample[0]), slow.score()(sample[0]), atol=1e-6)


@pytest.mark.parametrize("runs", [2, 7, 8, 9, 64, 71, 1500])
def test_the_lines_blocks_side_by_side_take_the_general_path_whatever_is_left_over(runs, rng):
    x = rng.permutation(runs)
    mass = rng.uniform(1, 2, runs)
    given = Problem(x[:, None] * 1.0, 2.0 * (x % 2) - 1, mass / mass.sum(), rounds=200)
    fused, slow = (loop(given, LineSearch()) for loop in (boost_stumps, general))
    assert_array_equal(fused.hypotheses.threshold, slow.hypotheses.threshold)
    assert_allclose(fused.steps, slow.steps, atol=1e-10)


def test_a_large_sample_that_is_streamed_takes_the_same_path(rng):
    X, y = Checkerboard(3).sample(STREAM + 77, rng)
    fused, slow = (loop(problem(X, y, 25), LineSearch()) for loop in (boost_stumps, general))
    assert_array_equal(fused.hypotheses.threshold, slow.hypotheses.threshold)
    assert_allclose(fused.steps, slow.steps, atol=1e-10)


@pytest.mark.parametrize("learner", [Stump(), Tree(2), Columns(), HalfSpace()], ids=str)
def test_steps_that_cancel_give_a_score_of_exactly_zero(learner, rng):
    X, y = np.array([[-1.0], [1.0]]), np.array([-1.0, 1.0])
    search = learner.prepare(X, rng)
    hypotheses = learner.collect([search(sign * y / 2) for sign in (1, 1, -1)])
    path = BoostingPath(hypotheses, np.array([0.1, 0.2, 0.3]), np.zeros(3))
    assert path.score()(X).tolist() == list(path.staged(X))[-1].tolist() == [0, 0]
    assert np.sign(path.score(2)(X)).tolist() == [-1, 1]


@both_loops
def test_the_normalisers_multiply_to_the_empirical_risk_after_20000_rounds(loop, rng):
    X, y = Twonorm().sample(400, rng)
    path = loop(problem(X, y, 20_000), LineSearch())
    log_risk = logsumexp(-y * path.score()(X)) - np.log(400)
    assert len(path.steps) == 20_000 and np.exp(log_risk) < 1e-200
    assert np.log(2 * np.sqrt(path.errors * (1 - path.errors))).sum() == pytest.approx(log_risk, rel=1e-10)


def test_weights_survive_a_million_rounds(rng):
    X, y = Twonorm(4).sample(60, rng)
    path = AdaBoost().fit(problem(X, y, 10**6))
    log_risk = logsumexp(-y * path.score()(X)) - np.log(60)
    assert np.log(2 * np.sqrt(path.errors * (1 - path.errors))).sum() == pytest.approx(log_risk, rel=1e-8)


@both_loops
def test_a_shorter_fit_is_a_prefix_bit_for_bit(loop, rng):
    X, y = Twonorm(3).sample(100, rng)
    short, long = (loop(problem(X, y, rounds), LineSearch()) for rounds in (301, 700))
    assert_array_equal(short.score()(X), long.score(301)(X))


@both_loops
def test_the_toy_example(loop):
    X, y = toy_points()
    path = loop(problem(X, y, 3), LineSearch())
    assert_allclose(path.errors, [3 / 10, 3 / 14, 3 / 22])
    assert_allclose(path.steps, [0.423649, 0.649641, 0.922913], atol=1e-6)
    assert_array_equal(np.sign(path.score()(X)), y)


def test_adaboost_cycles_below_the_maximum_margin_and_adaboost_star_does_not():
    X, y = cycling_points()
    path = AdaBoost().fit(problem(X, y, 3000, learner=Columns()))
    assert 1 - 2 * path.errors[-1] == pytest.approx((np.sqrt(5) - 1) / 2)
    assert path.margins(X, y).min() == pytest.approx(0.33324, abs=1e-5)
    star = MarginalBoost(nu=0.03).fit(problem(X, y, int(np.ceil(2 * np.log(8) / 0.03**2)), learner=Columns()))
    assert 3 / 8 - 0.03 <= star.margins(X, y).min() <= 3 / 8


@both_loops
@pytest.mark.parametrize(
    ("x", "y", "rounds", "reason"),
    [
        ([0, 1, 2], [1, 1, 1], 1, SEPARATED),
        ([0, 1, 2], [-1, 1, 1], 1, SEPARATED),
        ([5], [-1], 1, SEPARATED),
        ([1, 1], [1, -1], 0, NO_EDGE),
    ],
)
def test_a_fit_that_cannot_go_on_ends_finite_with_its_reason(loop, x, y, rounds, reason):
    X, y = np.array(x, float)[:, None], np.array(y, float)
    path = loop(problem(X, y, 50), LineSearch())
    assert path.notes(50) == {"rounds_done": rounds, "stopped": reason}
    assert_array_equal(np.sign(path.score(50)(X)), y * rounds)


@pytest.mark.parametrize("loss", SMOOTH, ids=lambda loss: type(loss).__name__)
@pytest.mark.parametrize("learner", [Stump(), Columns(), RealStump()], ids=str)
def test_each_step_is_an_exact_line_search(loss, learner, rng):
    X, y = Twonorm(2).sample(300, rng)
    path = Boost().fit(problem(X, y, 6, learner=learner, loss=loss))
    assert len(path.steps) >= 2
    for t, step in enumerate(path.steps):
        margin, direction = y * path.score(t)(X), y * path.hypotheses[t](X)
        found = minimize_scalar(lambda a, m=margin, u=direction: loss(m + a * u).mean(), bracket=(0, 1), tol=1e-12)
        assert step == pytest.approx(found.x, rel=1e-4, abs=1e-5)
        if isinstance(learner, Stump):
            gradient = -y * loss.derivative(margin)
            assert gradient @ (y * direction) == pytest.approx(brute.stump_edge(X, gradient))


@pytest.mark.parametrize("loss", SMOOTH, ids=lambda loss: type(loss).__name__)
def test_every_loss_survives_separable_samples(loss, rng):
    for n, learner in ((2, Stump()), (12, Stump()), (40, Tree(max_leaves=6))):
        X, y = Twonorm(3).sample(n, rng)
        f = Boost().fit(problem(X, y, 1500, learner=learner, loss=loss)).score()(X)
        assert np.isfinite(f).all() and (y * f > 0).all()


def test_steps_are_bounded_and_shrunk(rng):
    X, y = Twonorm(2).sample(216, rng)
    plain, bounded, shrunk = (m.fit(problem(X, y, 50)).steps for m in (AdaBoost(), BoundedStep(), AdaBoost(0.1)))
    assert bounded.max() == pytest.approx(1 / 6) and plain.max() > 1 / 6
    assert shrunk[0] == pytest.approx(0.1 * plain[0])


@pytest.mark.parametrize(
    ("method", "learner", "loss", "reason"),
    [
        (Boost(), Stump(), Hinge(), "not differentiable"),
        (Boost(), Stump(), Sigmoid(), "not convex"),
        (Boost(), Stump(), Perceptron(), "not calibrated"),
        (Boost(), Stump(), from_function(lambda a: np.abs(1.3 - a)), "not differentiable"),
        (LogitBoost(), Stump(), Exponential(), "method=boost"),
        (RealAdaBoost(), Stump(), Exponential(), "real-valued"),
        (MarginalBoost(), RealStump(), Exponential(), "±1-valued"),
    ],
)
def test_a_combination_that_cannot_work_is_refused(method, learner, loss, reason):
    with pytest.raises(InputError, match=reason):
        method.check_parts(learner, loss, 1)


@pytest.mark.parametrize("method", [AdaBoost(), LogitBoost()], ids=repr)
@pytest.mark.parametrize(
    ("points", "eta"),
    [
        ([[1, 0], [0, 1]], [1, 0.9]),
        ([[1, 0], [0, 1], [0, -1]], [1, 0.1, 0.7]),
        ([[1, 0], [0, 1], [0, 2]], [1, 0, 0]),
        ([[1, 0], [0, 1], [0, 0]], [1, 1, 0.2]),
    ],
)
def test_a_step_that_is_infinite_for_some_points_does_not_end_the_fit_for_the_others(method, points, eta):
    X, eta = np.array(points, float), np.array(eta)
    rows = Weighted.of(
        np.r_[X, X], np.repeat([1.0, -1.0], len(X)), np.r_[eta, 1 - eta] * np.tile(np.r_[5, np.ones(len(X) - 1)], 2)
    )
    path = method.fit(Problem(*rows, Columns(), method.default_loss, 5000))
    assert ((path.score()(X) > 0) == (eta > 0.5)).all() and len(path.steps) < 100
