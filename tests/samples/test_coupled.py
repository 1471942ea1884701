"""Coupled samples: nested across n, paired across distributions, and still of the right distribution."""

import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, chisquare, ks_2samp, ttest_rel
from sklearn.ensemble import RandomForestClassifier

from simulate import distributions as D
from simulate.config.registry import Registry
from simulate.core import InputError, PowerLaw
from simulate.core.names import named
from simulate.multiclass import FiniteClasses, GaussianClasses
from simulate.samples.coupled import HEAD, first_counts, first_points
from simulate.study import Local, Study, analyze, load
from tests.conftest import QUICK, assert_same

COUPLED = QUICK | {"coupled": True}
NEED_ARGUMENTS = {
    "boxes",
    "finite_classes",
    "finite_support",
    "from_data",
    "from_eta",
    "gaussian_classes",
    "gaussian_mixture",
}
NEED_ARGUMENTS |= {"marginal_eta", "table", "hypercube"}
POINTS = D.FiniteSupport([[0.0], [1.0], [2.0]], [0.1, 0.6, 0.9], [0.5, 0.3, 0.2])
THREE = FiniteClasses([[0.0], [1.0]], [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])


@dataclass(frozen=True)
class InOrder(D.Distribution):
    """Its draws come one component after the other, and from the global generator."""

    d = 1

    def draw(self, n, rng):
        low = rng.binomial(n, 0.5)
        return np.r_[np.random.random(low), 1 + np.random.random(n - low)][:, None]  # noqa: NPY002

    def eta(self, X):
        return X[:, 0] / 2


def wavy(X):
    return 0.2 + 0.2 * np.sin(9 * X[:, 0])


def training(P):
    return named("distribution", P).distributions_at(1, np.random.default_rng(0))[0]


@pytest.mark.parametrize(
    "P",
    [
        *sorted(set(Registry().options("distribution")) - NEED_ARGUMENTS),
        InOrder(),
        POINTS,
        THREE,
        D.Corrupted(D.Triangle(), wavy, 0.05),
        D.Corrupted(GaussianClasses([[0], [1]]), 0.1, wavy),
        D.Corrupted(THREE, flips=[[0.5, 0.5, 0], [0, 1, 0], [0.2, 0, 0.8]]),
    ],
    ids=lambda P: P if isinstance(P, str) else type(P).__name__,
)
def test_the_start_of_a_sample_is_nested_and_has_the_right_distribution(P):
    P = training(P)
    large, small = first_points(P, 700, 0, 3), first_points(P, 100, 0, 3)
    np.testing.assert_array_equal(large.X[:100], small.X)
    np.testing.assert_array_equal(large.y[:100], small.y)
    starts = [first_points(P, 20, 1, replicate) for replicate in range(100)]
    X, y = np.concatenate([own.X for own in starts]), np.concatenate([own.y for own in starts])
    assert ks_2samp(X[:, 0], P.sample(4000, 0)[0][:, 0]).pvalue > 1e-4
    eta = P.labelling.columns(P.eta(X))
    surprise = (P.labelling.indices(y)[:, None] == np.arange(eta.shape[1])) - eta
    for weight in (np.ones((len(X), 1)), eta - eta.mean(axis=0)):
        spread = np.sqrt((weight**2 * eta * (1 - eta)).sum(axis=0))
        assert (np.abs((weight * surprise).sum(axis=0)) <= 4.5 * spread + 1e-9).all()


def by_kind(tally):
    return (
        pd.Series(tally.counts if tally.counts is not None else 1, [tally.X[:, 0], tally.y]).groupby(level=[0, 1]).sum()
    )


@pytest.mark.parametrize("P", [POINTS, THREE], ids=["two classes", "three"])
def test_counts_go_on_from_the_points_and_are_nested(P):
    assert by_kind(first_counts(P, 500, 0, 0)).tolist() == by_kind(first_points(P, 500, 0, 0)).tolist()
    sizes = [HEAD, HEAD + 1, HEAD + 2, 10**6, 10**6 + 1, 10**15]
    counts = np.array([by_kind(first_counts(P, n, 0, 0)) for n in sizes])
    assert counts.sum(axis=1).tolist() == sizes
    assert (np.diff(counts, axis=0) >= 0).all()


def test_an_increment_of_counts_is_binomial_and_independent_of_the_rest():
    before, after = (
        np.array([by_kind(first_counts(POINTS, n, 0, k))[0.0, -1.0] for k in range(150)]) for n in (10**9, 10**9 + 4)
    )
    seen = np.bincount((after - before).astype(int), minlength=5)
    assert chisquare(seen, 150 * binom.pmf(range(5), 4, 0.45)).pvalue > 1e-3
    assert (before - 0.45e9).std() == pytest.approx((1e9 * 0.45 * 0.55) ** 0.5, rel=0.2)
    assert abs(np.corrcoef(before, after - before)[0, 1]) < 0.3


def test_adding_a_size_changes_no_other_row_and_refit_gives_the_nested_samples():
    few, more = (
        Study(POINTS, n=n, large_n=large, **COUPLED).run()
        for n, large in (([50], [10**6]), ([20, 50, 99], [10**5, 10**6]))
    )
    pd.testing.assert_frame_equal(few.results, more.results.query("n in (50, 1000000)").reset_index(drop=True))
    case = more.cases[0].label
    np.testing.assert_array_equal(more.refit(case, 99, 1).X[:20], more.refit(case, 20, 1).X)


@pytest.mark.parametrize("P", [D.Twonorm(4), GaussianClasses([[0], [1], [3]])], ids=["two classes", "three"])
def test_no_noise_gives_the_rows_of_the_clean_distribution(P):
    noisy = D.Corrupted(P, flips=np.eye(3)) if P.n_classes == 3 else D.Corrupted(P, 0, 0)
    rows = (
        Study({"clean": P, "noisy": noisy}, RandomForestClassifier(3), [40], test_points=512, **COUPLED).run().results
    )
    clean, same = (own[["excess_risk", "train_error"]].to_numpy().tolist() for _, own in rows.groupby("distribution"))
    assert clean == same


def test_comparisons_across_distributions_are_paired_and_sharper():
    distributions = {"clean": D.Tsybakov(), "noisy": D.Corrupted(D.Tsybakov(), 0.02, 0.02)}
    options = QUICK | {"replicates": 60, "baseline": {"distribution": "clean"}}
    paired, apart = (
        Study(distributions, ["knn", "adaboost"], [200], coupled=coupled, **options).run() for coupled in (True, False)
    )
    row = paired.comparisons.query("metric == 'excess_risk' and method == 'knn'").squeeze()
    table = paired.results.query("method == 'knn'").pivot(
        index="replicate", columns="distribution", values="excess_risk"
    )
    assert [row["low"], row["high"]] == pytest.approx(
        list(ttest_rel(table["noisy"], table["clean"]).confidence_interval())
    )
    assert row["se"] < 0.7 * apart.comparisons.query("metric == 'excess_risk' and method == 'knn'")["se"].item()
    by_method = Study(distributions, ["knn", "adaboost"], [20], baseline={"method": "knn"}, **COUPLED).run().comparisons
    assert by_method[["case", "baseline_case"]].to_numpy().tolist() == [
        [f"{P}, adaboost", f"{P}, knn"] for P in distributions
    ]


def test_ever_counts_the_trajectories_that_are_above_at_any_later_size():
    Study(n=[16, 32, 64, 128], **COUPLED | {"replicates": 30}).run("out")
    outcome, options = load("out"), {"stat": "exceedance", "threshold": 0.08, "ever": True}
    table = outcome.results.pivot(index="replicate", columns="n", values="excess_risk")
    expected = [(table.loc[:, n:] > 0.08).any(axis=1).mean() for n in table]
    assert outcome.plot_data(**options)["value"].tolist() == expected
    assert expected != [(table[n] > 0.08).mean() for n in table]
    assert analyze("out/results.csv", "again", coupled=True).plot_data(**options)["value"].tolist() == expected
    with pytest.raises(InputError, match="coupled"):
        Study(n=[16, 32], **QUICK).run().plot(**options)


def test_what_cannot_be_nested_is_refused_or_left_out_with_the_reason():
    class OwnSample(D.Triangle):
        def sample(self, n, rng=None):
            return super().sample(n, rng)

    for P, reason in (
        (lambda n: D.Twonorm(n), "changes with n"),
        (D.Hypercube(), "changes with n"),
        (D.Corrupted(OwnSample()), "of its own"),
    ):
        with pytest.raises(InputError, match=reason):
            Study(P, **COUPLED)
    outcome = Study(n=[20], large_n=[10**6], **COUPLED).run()
    assert set(outcome.results["n"]) == {20}
    assert "only on a finite support" in " ".join(outcome.notices)


def test_coupled_and_independent_rows_are_kept_apart_in_a_folder():
    first, second = (Study(n=[30], coupled=coupled, **QUICK).run("out") for coupled in (False, True))
    assert second.computed == first.computed
    assert first.results["excess_risk"].tolist() != second.results["excess_risk"].tolist()


@pytest.mark.soak
@pytest.mark.parametrize("executor", [Local(2), "dask"], ids=str)
def test_every_executor_gives_the_same_rows(executor):
    study = {"distributions": [InOrder(), D.Corrupted(D.Triangle(), wavy, 0.1)], "n": [30, 200]}
    assert_same(Study(**study, **COUPLED).run(), Study(**study, **COUPLED | {"executor": executor}).run(), ["results"])


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ((lambda X: 2 * X[:, 0], 0.1), "flip_positive must be between 0 and 1"),
        ((0.1, lambda X: X[:, 0] - 0.01), "flip_negative must be between 0 and 1"),
        ((0.1, lambda X: np.full(len(X), np.nan)), "flip_negative must be between 0 and 1"),
        ((lambda X: X[:3, 0], 0.1), "flip_positive must be one number for each"),
        ((lambda X: X[:, 5], 0.1), "flip_positive raised IndexError"),
        ((wavy, 1.5), "flip_negative"),
        ((PowerLaw(0.1), 0.1), "flip_positive"),
    ],
)
def test_a_bad_rate_is_refused_by_name(rates, message):
    with pytest.raises(InputError, match=message):
        D.Corrupted(D.Triangle(), *rates)


@pytest.mark.parametrize("method", ["knn", pytest.param("adaboost", marks=pytest.mark.soak)])
def test_noise_that_depends_on_x_has_a_computed_limit(method):
    """η = x, and a positive label at x is lost with probability x/2 + 0.1. The noisy η never reaches ½."""
    P = D.Corrupted(D.Tsybakov(), lambda X: X[:, 0] / 2 + 0.1, 0)
    row = (
        Study(P, method, 32 * 2 ** np.arange(6), **QUICK | {"references": True, "replicates": 12})
        .run()
        .overall.squeeze()
    )
    assert (row["verdict"], row["basis"]) == ("plateau", "limit")
    assert row["floor_low"] <= 0.25 + 1e-9
    assert row["floor_high"] == pytest.approx(0.25, rel=0.05)


@pytest.mark.soak
def test_verdicts_keep_their_error_rates_on_coupled_samples():
    rows = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "coupled.py"))["judged"](
        coupled=True, blocks=12
    )
    assert rows["right"].sum() > 0.3 * len(rows)
    for event, rate in {"wrong": 0.02, "lower_end_misses": 0.005, "upper_end_misses": 0.05}.items():
        assert rows[event].sum() <= binom.ppf(0.99, len(rows), rate)
