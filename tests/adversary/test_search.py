import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import LogisticRegression

from simulate import distributions as D
from simulate.adversary import Atoms, Family, Patches, find_counterexample, find_worst
from simulate.adversary.jobs import Restart
from simulate.adversary.objectives import ON_SAMPLES, Assessment, Objective
from simulate.core import InputError
from simulate.learners import Columns, ExactTree
from simulate.methods import AdaBoost, Boost, Knn, L2Boost
from simulate.study import Serial, Setup, run
from tests.conftest import soak


def refute(*arguments, **options):
    return find_counterexample(*arguments, executor=Serial(), **options)


def limit_by_scipy(P, basis, phi):
    X, mass = P.support
    B, eta = basis(X), P.eta(X)
    fit = optimize.minimize(
        lambda w: mass @ (eta * phi(B @ w) + (1 - eta) * phi(-B @ w)), np.zeros(B.shape[1]), tol=1e-12
    )
    return mass @ (np.abs(2 * eta - 1) * ((B @ fit.x > 0) != (eta > 0.5)))


def indicators(X):
    return np.column_stack([x == value for x in X.T for value in np.unique(x)]).astype(float)


@pytest.mark.parametrize(
    ("method", "family", "basis", "phi"),
    [
        (AdaBoost(), Atoms(), indicators, lambda a: np.exp(-a)),
        soak(L2Boost(), Atoms(shape="additive"), indicators, lambda a: (1 - a) ** 2),
        soak(Setup(AdaBoost(), Columns()), Atoms(shape="halfspace"), lambda X: X / 100, lambda a: np.exp(-a)),
    ],
    ids=["stumps", "L2Boost", "Long and Servedio"],
)
def test_known_failures_are_found_small_and_true(method, family, basis, phi):
    found = refute(method, family, tries=3000)
    assert found.certified and len(found.table) <= 4 and found.tried == 3000
    assert found.limit == pytest.approx(limit_by_scipy(found.distribution, basis, phi)) and found.limit > 0.01
    assert found.limit == pytest.approx(found.table.eval("mass * abs(2 * eta - 1) * wrong").sum())


@pytest.mark.parametrize("seed", [0, soak(1), soak(2)])
@pytest.mark.parametrize(
    ("method", "family", "tries"),
    [
        (AdaBoost(), Atoms(d=1), 600),
        soak(Setup(AdaBoost(), ExactTree()), Atoms(), 200),
        (AdaBoost(), Atoms(shape="additive"), 1000),
        soak(Knn(), Patches(d=1), 60),
    ],
    ids=["the line", "exact trees", "additive", "neighbours"],
)
def test_none_is_reported_where_a_theorem_holds(method, family, tries, seed):
    found = refute(method, family, tries=tries, seed=seed)
    assert found.distribution is None and np.isnan(found.limit)
    assert f"among {tries:,} distributions" in found.sentence and "consistent" not in str(found)


def test_what_more_rounds_would_remove_is_no_counterexample():
    class Timid(Boost):
        def choose_step(self, state):
            return super().choose_step(state) / 20

    assert refute(Timid(), Atoms(shape="additive"), tries=80).distribution is None


@pytest.mark.soak
def test_a_black_box_is_refuted_on_boxes_which_any_experiment_can_use(home, cli):
    found = refute(LogisticRegression(), tries=80, output_dir="out")
    assert isinstance(found.distribution, D.Boxes) and not found.certified and found.limit > 0.05
    words = [
        "distribution=counterexample",
        "sweep.n=[20]",
        "sweep.replicates=1",
        "executor=serial",
        "standard_figures=false",
    ]
    again = run("adaboost_consistency", words, config_dir="out").cases[0].parts
    assert again.stream == found.outcome.cases[0].parts.stream
    assert len(found.plot().axes) == 2 and (home / "out/figures/counterexample.pdf").exists()


def test_failures_are_counted_and_named_and_the_search_goes_on():
    def make(a, b):
        return D.FiniteSupport([[0, 0], [0, 1], [1, 0], [1, 1]], [a, b, b, 0.9])

    found = refute(AdaBoost(), Family(make, a=(0, 1.5), b=(0.05, 0.95)), tries=200)
    assert found.certified and "the family gave no valid distribution" in found.notices[0]

    def fragile(X, y):
        raise ZeroDivisionError("never")

    found = refute(fragile, tries=40)
    assert not found.ok and found.notices == ["On 40 candidates, the method raised ZeroDivisionError: never."]
    with pytest.raises(InputError, match="none of 200"):
        refute(AdaBoost(), Family(make, a=(2, 3), b=(0, 1)))


def test_the_command_resumes_and_more_tries_add_restarts(cli):
    words = ["refute", "method=adaboost", "family=atoms", "family.d=1", "executor=serial"]
    assert "Computing 4 tasks" in cli(*words, "tries=6000")[1]
    status, output, _ = cli(*words, "tries=7500")
    assert status == 0 and "Computing 1 task " in output and "No counterexample" in output
    assert cli(*words, "family.shape=round")[0] == cli(*words, "n=5")[0] == 2


@pytest.mark.soak
def test_the_worst_for_one_neighbour_is_an_eighth():
    worst = find_worst(Knn(1), Patches(d=1), 500, tries=240, executor=Serial())
    assert worst.value == pytest.approx(1 / 8, abs=0.01)
    assert worst.value == pytest.approx(worst.outcome.results["excess_risk"].mean())


@pytest.mark.soak
def test_with_a_baseline_the_value_is_the_paired_difference(cli):
    words = ["method=knn", "method.k=1", "baseline=knn", "baseline.k=3", "family.d=1", "n=200", "tries=10"]
    status, output, _ = cli("worst", *words, "executor=serial")
    assert status == 0 and "loses to k-NN (k = 3) by 0.0" in " ".join(output.split())


def test_a_step_that_is_infinite_at_one_point_hides_no_counterexample():
    """The first column is right wherever it is not 0, and no multiple of the second is −1 at both ±1."""

    def sparse(a):
        return D.FiniteSupport([[1, 0], [0, 1], [0, -1]], [1, 0.1, 0.3], [a, 1, 1])

    found = find_counterexample(Setup(AdaBoost(), Columns()), Family(sparse, a=(2, 5)), tries=10, executor=Serial())
    mass = found.distribution.support[1]
    assert found.limit == pytest.approx(mass.min() * 0.4)


def test_a_tie_that_the_sample_breaks_is_shown_as_shares():
    """Two stumps cannot get all three points, and by symmetry each is the one left out a third of the time."""

    def symmetric(eta: float):
        return D.FiniteSupport([0, 1, 2], [1 - eta, eta, 1 - eta])

    found = refute(Setup(AdaBoost(), rounds=[2]), Family(symmetric, eta=(0.8, 0.9)), tries=4)
    assert found.table["wrong"].tolist() == pytest.approx([1 / 3] * 3, abs=3 * (2 / 9 / 64) ** 0.5)


def test_a_family_that_is_trained_on_flipped_labels_is_solved_exactly():
    """The first point goes to −1 once p(1 − q) < ½, which costs ½(2p − 1)."""

    def flipped(q: float, p: float):
        return D.Corrupted(D.FiniteSupport([0, 1], [p, 0.2]), q, 0)

    found = refute(AdaBoost(), Family(flipped, q=(0, 0.4), p=(0.55, 0.8)), tries=80)
    q, p = found.table.iloc[0]
    assert p * (1 - q) < 0.5 and found.certified and found.limit == pytest.approx(p - 0.5, abs=1e-6)


def test_a_leader_that_fails_only_on_small_samples_gives_way_to_one_that_lasts():
    class Lucky(Objective):
        budget = ON_SAMPLES

        def read(self, P, level, seed):
            excess = P.noise if level == 0 or P.noise < 0.45 else 0.0
            return Assessment(excess, excess)

    def noisy(noise: float):
        return D.LabelNoise(D.Triangle(), noise)

    for seed in range(5):
        row = Restart(Lucky(), Family(noisy, noise=(0, 0.5)), 0, 32).run(np.random.default_rng(seed))
        assert 0 < row["value"] < 0.45
