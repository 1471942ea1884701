import re

import numpy as np
import pandas as pd
import pytest

from simulate.analysis import judge
from simulate.analysis.tables import LABELS, summarise
from simulate.analysis.verdicts import Grounds, verdicts
from simulate.core import InputError
from simulate.losses import Exponential, Perceptron
from simulate.methods.base import CapacityGrowth
from simulate.theory.limit_interval import Basis, LimitInterval, joined
from tests.conftest import soak

N = 16 * 2 ** np.arange(11)
X = N / N[-1]


def noisy(mean, rng, deviation=0.15, replicates=32, shared=0.0):
    normal = np.sqrt(shared) * rng.normal(size=(replicates, 1)) + np.sqrt(1 - shared) * rng.normal(
        size=(replicates, len(N))
    )
    return mean * np.exp(deviation * normal - deviation**2 / 2)


@pytest.mark.parametrize(
    ("mean", "verdict", "rate"),
    [
        (X**-0.5, "converging", 0.5),
        (X**0, "plateau", 0),
        (X**0.3, "diverging", -0.3),
        (0.8 + 0.2 * X**-0.5, "inconclusive", None),
    ],
)
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_curves_without_noise(mean, verdict, rate, scale):
    found = judge(N[::-1], np.tile(scale * mean[::-1], (12, 1)))
    assert (found.verdict, found.n_min, found.n_max) == (verdict, 16, 16384)
    assert (
        found.floor_high == pytest.approx(0.8 * scale, rel=0.03)
        if rate is None
        else found.rate == pytest.approx(rate, abs=1e-9)
    )


@pytest.mark.parametrize("shared", [0.0, 0.6])
@pytest.mark.soak
def test_error_rates(shared, rng):
    def many(mean, deviation):
        return pd.DataFrame([vars(judge(N, noisy(mean, rng, deviation, shared=shared))) for _ in range(200)])

    law, quiet = many(X**-0.45, 0.5), many(X**-0.27, 0.15)
    assert set(law["verdict"]) <= {"converging", "inconclusive"} and (law["verdict"] == "converging").mean() >= 0.65
    assert (quiet["verdict"] == "converging").mean() >= 0.95
    covered = pd.concat(
        [(found["rate_low"] <= b) & (b <= found["rate_high"]) for found, b in ((law, 0.45), (quiet, 0.27))]
    )
    assert 0.92 <= covered.mean() <= 0.98
    assert (many(0.75 + 0.25 * X**-0.6, 0.5)["verdict"] == "converging").mean() <= 0.02
    assert (many(0.25 + 0.75 * X**-0.6, 0.15)["floor_high"] >= 0.25).mean() >= 0.9


def test_what_cannot_be_judged(rng):
    excess = noisy(X**-0.5, rng)

    def changed(where, value):
        copy = excess.copy()
        copy[where] = value
        return judge(N, copy)

    problems = {
        "10 replicates": judge(N, excess[:9]),
        "6 sizes": judge(N[::3], excess[:, ::3]),
        "span": judge(np.arange(10, 21), excess),
        "not finite": changed((0, 0), np.nan),
        "most replicates are zero": changed((slice(20), -1), 0),
        "one replicate": changed((3, -2), 1e3),
        "test-set noise": changed((slice(None), -1), -0.1),
    }
    for reason, found in problems.items():
        assert found.verdict == "inconclusive" and reason in found.reason
    zeros = changed((slice(None), slice(-2, None)), 0)
    assert zeros.verdict == "converging" and np.isnan(zeros.rate)
    with pytest.raises(InputError, match="excess"):
        judge(N, excess.T)


def table(rng, **means):
    columns = {name: noisy(mean, rng, 0.05).ravel() for name, mean in means.items()}
    return pd.DataFrame(
        {"case": "c", "schedule": "s", "n": np.tile(N, 32), "replicate": np.repeat(range(32), len(N)), **columns}
    )


@pytest.mark.parametrize(
    ("risk", "phi", "loss", "overall"),
    [
        (0.8 + 0.2 * X**-0.5, 0.01 * X**-0.5, Exponential(), "inconclusive"),  # ψ⁻¹ of its bound is above the mean
        (0.6 + 0.4 * X**-0.5, 1e-5 * X**-0.5, Exponential(), "converging"),
        (0.8 + 0.2 * X**-0.5, 2 * X**-0.5, Exponential(), "inconclusive"),  # still above ψ(1)
        (0.8 + 0.2 * X**-0.5, 0.01 * X**-0.5, Perceptron(), "inconclusive"),
        (0.8 + 0.2 * X**-0.5, 0.01 * X**-0.5, None, "inconclusive"),
        (X**0, 1e-5 * X**-0.5, Exponential(), "inconclusive"),  # it may be a pause
        (X**0, X**0, Exponential(), "plateau"),
        (X**-0.5, X**2, Exponential(), "converging"),
    ],
)
def test_the_overall_verdict(risk, phi, loss, overall, rng):
    results = table(rng, excess_risk=0.01 * risk, excess_phi_risk=phi)
    found = verdicts(results, results[:0], LABELS, {("c", "s"): Grounds(loss, CapacityGrowth.GROWING)}).set_index(
        "metric"
    )
    assert found.loc["overall", "verdict"] == overall
    assert overall != "converging" or found.loc["overall", "floor_high"] >= 0


def test_an_unreliable_phi_risk_decides_nothing(rng):
    results = table(rng, excess_risk=0.006 + 0.004 * X**-0.5, excess_phi_risk=1e-5 * X**-0.5)
    results["phi_reliable"] = results.index != len(results) - 1
    assert set(verdicts(results, results[:0], LABELS, {("c", "s"): Grounds(Exponential())})["verdict"]) == {
        "inconclusive"
    }


def test_summaries():
    results = pd.DataFrame(
        {"case": "c", "schedule": "s", "n": 5, "excess_risk": [0.1, 0.2, 0.6], "excess_phi_risk": [1e200, 2e200, 6e200]}
    )
    summary = summarise(results, results[:1][["case", "schedule", "n"]], LABELS)
    expected = np.outer([0.1, 1e200], [3, np.sqrt(7 / 3), 2, 6])
    np.testing.assert_allclose(summary[["mean", "se", "median", "worst"]], expected)
    assert summary[["replicates", "failed"]].to_numpy().tolist() == [[3, 1], [3, 1]]


@pytest.mark.soak
def test_an_inconclusive_fall_never_comes_with_a_bound_that_would_decide_it(rng):
    judged = [judge(N, noisy(0.3 + 0.7 * X**-0.4, rng, 0.3, shared=0.5)) for _ in range(200)]
    undecided = [found.floor_high for found in judged if found.verdict == "inconclusive"]
    assert undecided and min(undecided) > 0.4


@pytest.mark.parametrize(("deviation", "power"), [(0.05, 0.95), (0.15, 0.95), (0.3, 0.6)])
@pytest.mark.soak
def test_a_curve_that_has_arrived_is_a_plateau_whose_bracket_holds(deviation, power, rng):
    """More power on the noisiest curve would call over one slow fall in 200 a plateau."""
    judged = pd.DataFrame([vars(judge(N, noisy(1 + 0.05 / X, rng, deviation))) for _ in range(500)])
    assert (judged["verdict"] == "plateau").mean() >= power
    assert ((judged["floor_low"] <= 1) & (judged["floor_high"] >= 1)).mean() >= 0.95


@pytest.mark.parametrize("mean", [1 / np.log(N), X**-0.1, X**-0.15 + 0.01 / X], ids=["1/ln n", "n^-0.1", "two rates"])
@pytest.mark.parametrize("deviation", [soak(0.01), 0.3])
def test_a_slow_fall_is_no_plateau(mean, deviation, rng):
    assert sum(judge(N, noisy(mean, rng, deviation)).floor_low > 0 for _ in range(100)) <= 2


def test_a_model_that_sits_at_a_constant_rule_may_not_have_started(rng):
    results = table(rng, excess_risk=0.4 * X**0)

    def overall(capacity, constant):
        grounds = {("c", "s"): Grounds(capacity=capacity, constant=constant)}
        return verdicts(results, results[:0], LABELS, grounds)["verdict"][0]

    assert overall(CapacityGrowth.GROWING, 0.42) == "inconclusive"
    assert overall(CapacityGrowth.FIXED, 0.42) == overall(CapacityGrowth.GROWING, 0.0) == "plateau"


def test_a_bound_above_half_of_a_constant_rules_excess_decides_nothing(rng):
    results = table(rng, excess_risk=0.01 * X**-0.5)
    rows = [verdicts(results, results[:0], LABELS, {("c", "s"): Grounds(constant=c)}).iloc[0] for c in (0.2, 1e-4)]
    assert [row["verdict"] for row in rows] == ["converging", "inconclusive"]
    assert rows[1]["reason"].startswith("the limit is at most")


def test_a_ragged_curve_gets_a_bound_and_says_what_was_seen(rng):
    peaks = np.array([0.5, 0, 0.25, 0, 0.125, 0, 0.063, 0, 0.031, 0, 0.016])
    found = judge(N, np.tile(peaks, (16, 1)))
    assert (found.verdict, found.needs) == ("inconclusive", "larger n") and 0.008 < found.floor_high < 0.016
    assert "0, 0.031, 0, 0.016" in found.reason


@pytest.mark.parametrize("floor", [0, 0.2, 0.4])
def test_converging_can_be_checked_from_its_row(floor, rng):
    judged = [judge(N, noisy(floor + (1 - floor) * X**-0.6, rng, 0.3)) for _ in range(30)]
    assert all((found.verdict == "converging") >= (found.floor_high < found.farthest_mean / 4) for found in judged)
    assert all(found.floor_high < found.farthest_mean / 2 for found in judged if found.verdict == "converging")


def test_the_data_choose_the_window(rng):
    early = judge(N, noisy(np.r_[0.17, 0.1, 0.06, 0.014, np.full(7, 0.0052)], rng, 0.9))
    height, error = map(float, re.search(r"flat at (\S+) ± (\S+) from n = 256 to 16384", early.reason).groups())
    assert abs(height - 0.0052) < 3 * error < 0.002
    after_a_pause = judge(N, noisy(np.minimum(0.04, 0.00077 * X**-1.2), rng, 0.3))
    assert after_a_pause.verdict == "converging"
    level = judge(N, noisy(0.008 * X**0, rng, 0.1))
    assert 0.006 < level.floor_low < 0.008 < level.floor_high < 0.01


def test_a_slope_is_a_rate_only_where_a_power_law_fits(rng):
    stairs = judge(N, noisy(0.1 ** (np.arange(11) // 4), rng))
    assert not stairs.power_law and np.isnan([stairs.rate, stairs.rate_low, stairs.rate_high]).all()


def test_repeated_looks_at_rare_stuck_replicates_seldom_end_in_converging(rng):
    def ends_wrongly():
        excess = 0.1 * (rng.random((32, 14)) < 0.04)
        looks = (judge(64.0 * 2 ** np.arange(6 + k), excess[:, : 6 + k], looks=k).verdict for k in range(1, 9))
        return "converging" in looks

    assert np.mean([ends_wrongly() for _ in range(200)]) <= 0.08


def test_brackets_intersect_and_those_that_disagree_give_their_hull():
    def ends(*pairs):
        found = joined([LimitInterval(low, high, Basis.CURVE, "", is_zero=low == 0) for low, high in pairs])
        return found.low, found.high, found.is_zero

    assert ends((1, 4), (2, 5)) == (2, 4, False)
    assert ends((0, 4), (0, 3)) == (0, 3, True)
    assert ends((0, 1), (2, 5)) == (0, 5, False)


def test_a_phi_risk_that_falls_from_a_vast_height_is_no_sign_of_progress(rng):
    results = table(rng, excess_risk=0.08 * X**0, excess_phi_risk=1e10 * X**-3)
    grounds = {("c", "s"): Grounds(Exponential(), CapacityGrowth.GROWING)}
    assert verdicts(results, results[:0], LABELS, grounds)["verdict"].tolist() == ["plateau", "plateau", "inconclusive"]
