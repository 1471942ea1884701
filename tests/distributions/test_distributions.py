import numpy as np
import pytest
from scipy import integrate, stats

from simulate import distributions as D
from simulate.core import InputError
from simulate.losses import Exponential, Logistic

TILTED = D.GaussianMixture(
    (D.Gaussian(1, (1.0, 0.0), ((1.0, 0.6), (0.6, 2.0)), 2.0), D.Gaussian(-1, (0.0, 0.5), (0.5, 1.0)))
)
ALL = [
    *(kind() for kind in (D.Triangle, D.Checkerboard, D.Tsybakov, D.Stripes, D.Disc, D.PureNoise, D.Twonorm)),
    *(kind() for kind in (D.Threenorm, D.Ringnorm, D.Ripley, D.NestedSpheres, D.MeaseWyner, D.LongServedio)),
    D.Triangle(3),
    D.Tsybakov(0.3),
    D.Checkerboard(cells=3, noise=0.0),
    D.Checkerboard(d=3),
    D.Twonorm(2),
    D.Ringnorm(2, shift=2),
    D.LabelNoise(D.Ripley(), 0.2),
    D.LabelNoise(D.Disc(0.5, 0.0)),
    TILTED,
    D.MarginalEta(lambda X: stats.norm.cdf(X[:, 0] - X[:, 1]), stats.expon(), d=2),
    D.MarginalEta(lambda X: stats.norm.cdf(X[:, 0]), stats.multivariate_normal([0, 1])),
    D.FiniteSupport([[0, 1], [2, 1], [0, 1], [3, 3]], [0.1, 0.6, 0.3, 1], [1, 2, 3, 4]),
]
every = pytest.mark.parametrize("P", ALL, ids=lambda P: type(P).__name__)
N = 100_000


def assert_mean(values, expected, error=0.0):
    assert abs(values.mean() - expected) <= 4.5 * np.hypot(values.std() / np.sqrt(len(values)), error) + 1e-12


@every
def test_labels_follow_eta_and_risks_follow_simulation(P, rng):
    X, y = P.sample(N, rng)
    eta = P.eta(X)
    assert X.shape == (N, P.d) and X.dtype == np.float64 and set(y) == {-1, 1}
    for part in np.array_split(np.argsort(eta), 4):
        assert abs((y[part] > 0).sum() - eta[part].sum()) <= 4.5 * np.sqrt((eta * (1 - eta))[part].sum()) + 1e-9
    assert_mean(np.where(eta > 0.5, 1, -1) != y, P.bayes_risk, P.bayes_risk_se)
    assert_mean(np.minimum(eta, 1 - eta), P.bayes_risk, P.bayes_risk_se)
    for loss in (Exponential(), Logistic()):
        assert_mean(loss.optimal_risk(eta), P.optimal_phi_risk(loss), P.optimal_phi_risk_se(loss))


@every
def test_closed_forms_equal_the_quadrature(P):
    assert P.eta_law.expect(lambda eta: np.minimum(eta, 1 - eta)) == pytest.approx(P.bayes_risk, abs=1e-7)
    assert P.eta_law.expect(Exponential().optimal_risk) == pytest.approx(P.optimal_phi_risk(Exponential()), abs=1e-6)


@pytest.mark.parametrize("P", [P for P in ALL if P.d <= 3 and P.box_masses([np.array([0.0, 1])] * P.d)], ids=str)
def test_box_masses_follow_sampling(P, rng):
    X, y = P.sample(N, rng)
    edges = [np.r_[-np.inf, np.sort(rng.uniform(-0.2, 1.1, 4)), np.inf] for _ in range(P.d)]
    masses = P.box_masses(edges)
    assert np.sum(masses) == pytest.approx(1, abs=1e-14)
    for label, mass in zip((1, -1), masses, strict=True):
        counts = np.histogramdd(X[y == label], edges)[0]
        assert (np.abs(counts - N * mass) <= 4.5 * np.sqrt(N * mass) + 2 * (mass > 0)).all()


def test_gaussian_classes_are_the_published_ones(rng):
    a, ones, alternating = 1 / np.sqrt(20), np.ones(20), (-1.0) ** np.arange(20)
    laws = {
        D.Twonorm(): ([(2 * a * ones, 1)], [(-2 * a * ones, 1)]),
        D.Threenorm(): ([(2 * a * ones, 1), (-2 * a * ones, 1)], [(2 * a * alternating, 1)]),
        D.Ringnorm(): ([(0 * ones, 4)], [(a * ones, 1)]),
        D.Ripley(): ([((-0.3, 0.7), 0.03), ((0.4, 0.7), 0.03)], [((-0.7, 0.3), 0.03), ((0.3, 0.3), 0.03)]),
    }
    for P, classes in laws.items():
        X = P.draw(50, rng)
        plus, minus = (np.mean([stats.multivariate_normal(*law).pdf(X) for law in mix], axis=0) for mix in classes)
        np.testing.assert_allclose(P.eta(X), plus / (plus + minus), rtol=1e-9)


def test_bayes_risks_without_a_closed_form_are_good_to_a_millionth():
    # In both, the classes differ in v by a shift alone, so for each u the best rule is a threshold on v.
    def risk(plus, minus, shift, low, high):
        def conditional(u):
            cut = shift / 2 - np.log(plus(u) / minus(u)) / shift
            return (plus(u) * stats.norm.cdf(cut - shift) + minus(u) * stats.norm.sf(cut)) / 2

        return integrate.quad(conditional, low, high, epsabs=1e-11)[0]

    def mixture(means, deviation):
        return lambda u: np.mean(stats.norm.pdf(u, means, deviation))

    s = np.sqrt(0.03)
    ripley = risk(mixture([-0.3, 0.4], s), mixture([-0.7, 0.3], s), 0.4 / s, -2.2, 2.2)
    assert D.Ripley().bayes_risk == pytest.approx(ripley, abs=1e-7)
    assert D.Threenorm().bayes_risk == pytest.approx(risk(mixture([-2, 2], 1), mixture([0], 1), 2, -12, 12), abs=1e-7)


def test_ringnorm_agrees_with_the_general_mixture():
    P = D.Ringnorm(2)
    assert P.bayes_risk == pytest.approx(D.GaussianMixture(P.components).bayes_risk, abs=1e-7)


@pytest.mark.parametrize("variance", [0.5, 0.115, 0.041, 1e-4])
def test_concentric_gaussians_of_unequal_scale(variance):
    P = D.GaussianMixture((D.Gaussian(1, (0.0, 0.0), variance), D.Gaussian(-1, (0.0, 0.0))))
    boundary = -np.log(variance) * variance / (1 - variance)  # half the squared radius at which η = ½
    risk = (np.exp(-boundary / variance) - np.expm1(-boundary)) / 2
    assert P.bayes_risk == pytest.approx(risk, abs=1e-6 + 5 * P.bayes_risk_se)
    error = 1e-6 + 5 * P.optimal_phi_risk_se(Exponential())
    assert P.optimal_phi_risk(Exponential()) == pytest.approx(2 * np.sqrt(variance) / (1 + variance), abs=error)


def test_known_values():
    assert D.Triangle().nearest_neighbour_risk == pytest.approx(1 / 3)
    assert D.Checkerboard().optimal_phi_risk(Exponential()) == pytest.approx(0.6)
    assert D.Disc(0.3, 0.0).box_masses([np.array([0.0, 1])] * 2)[0] == pytest.approx(np.pi * 0.09)
    assert D.NestedSpheres().eta(np.sqrt([[9.3417 / 10] * 10, [9.3419 / 10] * 10])).tolist() == [0, 1]
    points, mass = D.LongServedio().support
    agreement = mass @ (points * np.sign(points.sum(axis=1))[:, None])
    np.testing.assert_allclose(agreement, [0.5 - 0.5 / 11] * 11 + [0.1] * 10)


@pytest.mark.parametrize(
    "make",
    [
        lambda: D.Checkerboard(noise=0.6),
        lambda: D.Twonorm(0),
        lambda: D.Checkerboard(cells=2.5),
        lambda: D.Twonorm().eta([[0.3]]),
        lambda: D.MeaseWyner(d=3),
        lambda: D.Gaussian(1, (0.0, 0.0), ((1, 2), (2, 1))),
        lambda: D.GaussianMixture((D.Gaussian(1, (0.0,)),)),
        lambda: D.MarginalEta(lambda X: 2 * X[:, 0]),
        lambda: D.MarginalEta(lambda X: X, d=2),
        lambda: D.FiniteSupport([0, 1], [0.5]),
    ],
)
def test_bad_parameters_are_refused(make):
    with pytest.raises(InputError, match="must"):
        make()
