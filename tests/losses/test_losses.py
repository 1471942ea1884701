import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulate.core import InputError
from simulate.losses import (
    Exponential,
    Hinge,
    Logistic,
    Perceptron,
    Quadratic,
    Sigmoid,
    TruncatedQuadratic,
    from_function,
)

FORMULAS = {
    Exponential(): lambda a: mp.exp(-a),
    Logistic(): lambda a: mp.log1p(mp.exp(-2 * a)),
    Hinge(): lambda a: max(0, 1 - a),
    Quadratic(): lambda a: (1 - a) ** 2,
    Quadratic(0.8): lambda a: (mp.mpf(0.8) - a) ** 2,
    TruncatedQuadratic(0.8): lambda a: max(0, mp.mpf(0.8) - a) ** 2,
    Sigmoid(): lambda a: 2 / (1 + mp.exp(2 * a)),
    Perceptron(): lambda a: max(0, -a),
}
NUMERICAL = {loss: from_function(loss.__call__) for loss in FORMULAS}
UNIT = np.r_[np.linspace(0, 1, 201), np.random.default_rng(0).random(300), 1e-9, 1 - 1e-9, 0.5 + 1e-7]
every_loss = pytest.mark.parametrize("loss", FORMULAS, ids=str)


@every_loss
def test_closed_forms_equal_the_numerical_ones(loss):
    numerical = NUMERICAL[loss]
    for name in ("optimal_risk", "wrong_sign_risk", "psi"):
        assert_allclose(getattr(numerical, name)(UNIT), getattr(loss, name)(UNIT), atol=1e-6, rtol=0, err_msg=name)
    for name in ("is_convex", "is_differentiable", "is_calibrated"):
        assert getattr(numerical, name) is getattr(loss, name), name
    values = np.r_[0, 1e-6, 0.01, 0.3, 5, np.inf]
    assert_allclose(numerical.psi_inverse(values), loss.psi_inverse(values), atol=1e-6)
    assert_allclose(loss.conditional_risk(UNIT, loss.minimiser(UNIT)), loss.optimal_risk(UNIT), atol=1e-12)
    assert loss.dominance == pytest.approx(float(1 / FORMULAS[loss](0)) if loss.is_calibrated else np.inf)


@every_loss
def test_extreme_margins(loss):
    margins = np.array([-1e100, -700, -40, -1e-9, 0, 0.3, 1, 19, 300, 1e100])
    assert_allclose(loss(margins), [float(FORMULAS[loss](mp.mpf(a))) for a in margins], rtol=1e-13)


@pytest.mark.parametrize("loss", [loss for loss in FORMULAS if loss.is_differentiable], ids=str)
def test_derivatives(loss):
    margins = [-5, -1.1, 0, 0.4, 2.5, 9]
    for order, values in ((1, loss.derivative(margins)), (2, loss.second_derivative(margins))):
        assert_allclose(values, [float(mp.diff(FORMULAS[loss], a, order)) for a in margins], atol=1e-6)
    weights, slopes = loss.weights(np.array(margins)), -loss.derivative(margins)
    assert_allclose(weights / weights[0], slopes / slopes[0], atol=1e-12)


@pytest.mark.parametrize("loss", [loss for loss in FORMULAS if loss.is_calibrated], ids=str)
def test_psi_inverse_inverts_psi(loss):
    assert_allclose(loss.psi_inverse(loss.psi(UNIT)), UNIT, atol=1e-7)
    assert loss.psi_inverse(loss.psi(1.0) + 1) == 1


def test_a_minimiser_at_infinity_behind_a_slow_tail():
    loss = from_function(lambda a: 1 - a / (1 + np.abs(a)))
    assert_allclose(loss.optimal_risk(UNIT), 2 * np.minimum(UNIT, 1 - UNIT), atol=1e-6)
    assert_allclose(loss.psi(UNIT), UNIT, atol=1e-6)
    assert (loss.is_calibrated, loss.is_convex) == (True, False)


def test_rounding_in_a_formula_does_not_hide_its_convexity():
    loss = from_function(lambda a: np.hypot(1, a) - a)
    assert loss.is_convex and loss.is_differentiable
    assert_allclose(loss.psi(UNIT), 1 - np.sqrt(1 - UNIT**2), atol=1e-6)


def test_savage_loss():
    loss = from_function(lambda a: 1 / (1 + np.exp(a)) ** 2)
    assert_allclose(loss.optimal_risk(UNIT), UNIT * (1 - UNIT), atol=1e-6)
    assert_allclose(loss.psi(UNIT), UNIT**2 / 4, atol=1e-6)
    assert loss.dominance == pytest.approx(4)


def test_a_gap_that_is_not_convex():
    # φ is linear between knots that lie off the search grid, so every infimum is attained at a knot.
    knots, values = np.array([-np.pi, -1, -0.1, 0, 0.1, 1, np.pi]) / 1.1, np.array([4, 3, 2, 1.7, 1, 1, 0])
    loss = from_function(lambda a: np.interp(a, knots, values))

    def gap(theta):
        risks = np.outer((1 + theta) / 2, values) + np.outer((1 - theta) / 2, values[::-1])
        return risks[:, :4].min(axis=1) - risks.min(axis=1)

    corners = np.array([0, 1 / 3, 0.4, 1])  # where H or H⁻ changes its knot
    assert_allclose(gap(UNIT), np.interp(UNIT, corners, gap(corners)), atol=1e-12)
    hull = np.interp(UNIT, corners[[0, 1, 3]], gap(corners[[0, 1, 3]]))
    assert (gap(UNIT) - hull).max() > 0.01
    assert_allclose(loss.gap(UNIT), gap(UNIT), atol=1e-6)
    assert_allclose(loss.psi(UNIT), hull, atol=1e-6)
    example = loss.tight_example(0.5)
    assert example.eta[0] < 0.75 < example.eta[1]
    assert example.excess_risk == pytest.approx(0.5)
    assert example.excess_phi_risk == pytest.approx(np.interp(0.5, corners[[1, 3]], gap(corners[[1, 3]])), abs=1e-6)


@pytest.mark.parametrize(
    ("phi", "calibrated"),
    [
        (lambda a: np.maximum(1 - a, 1 - 1.01 * a).clip(0), False),  # a slight kink at 0
        (lambda a: a**2 + 1, False),
        (lambda a: (1 + a) ** 2, False),
        (lambda a: np.ones_like(a), False),
        (lambda a: np.hypot(1, a) - a, True),
        (lambda a: 1.0 * (a <= 0), True),
        (lambda a: np.abs(1 - a) ** 1.5, True),
        (lambda a: np.clip(1 - a, 0, 2), True),
        (lambda a: 1 + np.exp(-(a**2)), False),
        (lambda a: 1 + np.exp(-(a**2)) - 1e-11 * np.tanh(a), None),  # a gap at the level of rounding
    ],
)
def test_calibration(phi, calibrated):
    assert from_function(phi).is_calibrated is calibrated


@every_loss
def test_the_bound_is_tight(loss):
    for theta in (0.0, 0.1, 0.7, 1.0):
        example = loss.tight_example(theta)
        assert (example.score <= 0).all()
        assert example.mass @ (2 * example.eta - 1) == pytest.approx(theta)
        assert example.excess_phi_risk == pytest.approx(loss.psi(theta), abs=1e-9)


@pytest.mark.parametrize(
    ("phi", "message"), [(lambda a: -a, "non-negative"), (lambda a: max(0, a), "array"), (lambda a: 1, "vectorised")]
)
def test_a_function_that_is_no_loss_is_refused(phi, message):
    with pytest.raises(InputError, match=message):
        from_function(phi)
