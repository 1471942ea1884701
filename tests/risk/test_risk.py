import itertools

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.neighbors import KNeighborsClassifier

from simulate import distributions as D
from simulate.estimator import BoostingClassifier
from simulate.learners import Columns, ExactTree, Stump, Tree
from simulate.losses import Exponential, Logistic, Quadratic
from simulate.methods import AdaBoost, L1Constrained
from simulate.risk import evaluate, exact
from simulate.risk.evaluator import Evaluator
from simulate.risk.population import reference

NAMES = ["excess_risk", "excess_phi_risk", "excess_clipped_phi_risk"]


def fitted(P, rng, n=200, rounds=25, learner=None):
    return BoostingClassifier(rounds, learner).fit(*P.sample(n, rng))


def opaque(model):
    """The same score, without the capabilities that make it exact."""
    score = model.path_.score()
    return lambda X: score(X)


@pytest.mark.parametrize("P", [D.Triangle(), D.Tsybakov(2.5), D.LabelNoise(D.Triangle(3))], ids=str)
@pytest.mark.parametrize("loss", [Exponential(), Quadratic()], ids=str)
def test_exact_risks_equal_quadrature(P, loss, rng):
    model = fitted(P, rng)
    score = model.path_.score()
    breaks = np.unique(np.r_[np.arange(25) / 24, score.cuts(0)])

    def integrands(x):
        eta, f = P.eta(np.array([[x]]))[0], score(np.array([[x]]))
        phi = [(eta * loss(g) + (1 - eta) * loss(-g) - loss.optimal_risk(eta))[0] for g in (f, f.clip(-0.7, 0.7))]
        return np.array([((f[0] > 0) != (eta > 0.5)) * abs(2 * eta - 1), *phi])

    expected = sum(integrate.quad_vec(integrands, a, b, epsabs=1e-11)[0] for a, b in itertools.pairwise(breaks))
    risks = evaluate(P, model, loss, clip=0.7)
    assert [getattr(risks, name) for name in NAMES] == pytest.approx(expected, abs=1e-9)
    assert (risks.evaluator, risks.excess_risk_se, risks.excess_phi_risk_se) == ("grid", 0, 0)


@pytest.mark.parametrize(
    ("P", "learner", "evaluator"),
    [
        (D.Checkerboard(), ExactTree(), "grid"),
        (D.Disc(), Tree(max_leaves=6), "grid"),
        (D.Ripley(), Stump(), "grid"),
        (D.Triangle(), Tree(max_depth=2), "grid"),
        (D.Stripes(noise=0.0), ExactTree(max_depth=2), "grid"),
        (D.Twonorm(4), Stump(), "factorised"),
        (D.Threenorm(3), Stump(), "factorised"),
        (D.LabelNoise(D.Checkerboard(d=3)), Stump(), "factorised"),
    ],
    ids=str,
)
def test_exact_and_sampled_risks_agree_within_the_stated_error(P, learner, evaluator, rng):
    model = fitted(P, rng, 500, 8, learner)
    exactly, sampled = (evaluate(P, score, Exponential(), clip=1.0, rng=1) for score in (model, opaque(model)))
    assert (exactly.evaluator, sampled.evaluator, exactly.excess_phi_risk_se) == (evaluator, "sampled", 0)
    for name in NAMES:
        assert abs(getattr(exactly, name) - getattr(sampled, name)) <= 5.5 * getattr(sampled, f"{name}_se") + 1e-12


@pytest.mark.soak
def test_the_standard_error_has_its_nominal_coverage(rng):
    P = D.Ripley()
    model = fitted(P, rng)
    truth, score = evaluate(P, model, Logistic()), opaque(model)
    trials = [evaluate(P, score, Logistic(), points=4096, rng=rng) for _ in range(400)]
    for name in NAMES[:2]:
        gaps = np.array([(getattr(r, name) - getattr(truth, name)) / getattr(r, f"{name}_se") for r in trials])
        assert 0.91 <= (np.abs(gaps) <= stats.t(7).ppf(0.975)).mean() <= 0.985  # 95%, give or take 3.5 s.d.


def test_strips_and_factorisation_change_nothing(rng, monkeypatch):
    P = D.Ripley()
    stumps, trees = fitted(P, rng, rounds=60), fitted(P, rng, learner=ExactTree())
    whole = [evaluate(P, model, Exponential()) for model in (stumps, trees)]
    monkeypatch.setattr(exact, "STRIP", 7)
    for model, expected in zip((stumps, trees), whole, strict=True):
        assert evaluate(P, model, Exponential()).excess_phi_risk == pytest.approx(expected.excess_phi_risk, rel=1e-11)
    factorised = Evaluator(P, Exponential(), rng, max_cells=1)(stumps.path_.score())
    assert factorised.evaluator == "factorised"
    assert factorised.excess_phi_risk == pytest.approx(whole[0].excess_phi_risk, rel=1e-11)


def test_a_heavy_tail_is_exact_by_factorisation_and_flagged_when_sampled(rng):
    P = D.Twonorm()
    model = fitted(P, rng, 400, 400)
    exactly, sampled = evaluate(P, model, Exponential()), evaluate(P, opaque(model), Exponential())
    assert (exactly.phi_reliable, sampled.phi_reliable) == (True, False)
    score, risk = model.path_.score(), 0
    with mp.workdps(50):
        for y in (1, -1):
            product = mp.mpf(1) / 2
            for j in range(20):
                below = [0, *(mp.ncdf(cut, y * 2 / mp.sqrt(20)) for cut in score.cuts(j)), 1]
                product *= mp.fdot(np.diff(below), [mp.exp(-y * value) for value in score.term(j).values])
            risk += product
    assert sampled.excess_phi_risk < exactly.excess_phi_risk == pytest.approx(float(risk), rel=1e-9)


def test_finite_support_is_an_exact_sum():
    P = D.FiniteSupport([0, 1, 2], [0.9, 0.2, 0.7], [2, 1, 1])
    risks = evaluate(P, lambda X: X[:, 0] - 1, Quadratic())  # f = 0 predicts −1
    assert risks.excess_risk == pytest.approx(0.5 * 0.8)
    assert risks.excess_phi_risk == pytest.approx(0.5 * 1.8**2 + 0.25 * 0.6**2 + 0.25 * 0.6**2)


def test_a_classifier_without_a_score_has_no_phi_risk(rng):
    risks = evaluate(D.Triangle(), KNeighborsClassifier(1).fit(*D.Triangle().sample(20_000, rng)), Exponential())
    assert risks.excess_risk == pytest.approx(1 / 12, abs=0.006) and np.isnan(risks.excess_phi_risk)


def test_population_references():
    stumps = reference(D.Checkerboard(), AdaBoost(), Stump(), Exponential(), 100)
    assert (stumps.excess_phi_risk, stumps.excess_phi_risk_error) == pytest.approx((0.4, 0), abs=1e-12)
    assert reference(D.Checkerboard(), AdaBoost(), ExactTree(), Exponential(), 60, cells=20).excess_phi_risk < 1e-6
    # On two stripes the best score of norm γ is γ times one stump.
    ball = reference(D.Stripes(2, d=1), L1Constrained(0.5), Stump(), Exponential())
    assert ball.excess_phi_risk == pytest.approx(0.9 * np.exp(-0.5) + 0.1 * np.exp(0.5) - 0.6, abs=1e-6)
    line = reference(D.FiniteSupport([-1, 2], [0.1, 0.8]), L1Constrained(9.0), Columns(), Quadratic())
    assert line.excess_phi_risk == pytest.approx(((0.4 - 0.8) ** 2 + (0.8 - 0.6) ** 2) / 2, abs=1e-6)


def test_the_stated_discretisation_error_covers_the_true_one():
    coarse, fine = (
        reference(D.Triangle(), L1Constrained(3.0), Stump(), Exponential(), cells=cells) for cells in (40, 320)
    )
    assert 0 < coarse.excess_phi_risk - fine.excess_phi_risk <= coarse.excess_phi_risk_error
