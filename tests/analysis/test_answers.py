"""Each sentence of an answer agrees with the numbers of its row."""

import math
import re

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate.analysis import judge
from simulate.core import PowerLaw
from simulate.methods import AdaBoost, Knn, LogitBoost
from simulate.risk import Metric
from simulate.study import Serial, Study
from simulate.theory.large_n import RunsAtSize
from simulate.theory.limit_interval import Basis, LimitInterval, joined
from tests.conftest import soak

NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
QUIET = {"standard_figures": False, "executor": Serial()}
SIZES = [16, 32, 64, 128, 256, 512]


def assert_interval_is_quoted(text, row):
    """Printed ends are rounded outward, by a tenth at most."""
    if found := re.search(rf"between ({NUMBER}) and ({NUMBER})", text):
        assert 0.9 * row.floor_low <= float(found[1]) <= row.floor_low * (1 + 1e-9), text
        assert row.floor_high * (1 - 1e-9) <= float(found[2]) <= 1.1 * row.floor_high, text
    elif found := re.search(rf"is at most ({NUMBER})", text):
        assert row.floor_low == 0 and row.floor_high * (1 - 1e-9) <= float(found[1]) <= 1.1 * row.floor_high, text


def assert_reason_agrees(row):
    assert_interval_is_quoted(row.reason.partition(": ")[0], row)
    if found := re.match(rf"the limit is [^:]*: the mean is flat at ({NUMBER}) ± ({NUMBER}) [^,]*$", row.reason):
        rounding = 0.5 * 10.0 ** -len(found[1].partition(".")[2])
        assert row.floor_low - rounding <= float(found[1]) <= row.floor_high + rounding, row.reason


def assert_statement_agrees(row):
    text = row.statement
    assert_interval_is_quoted(text, row)
    assert row.case in text and row.distribution in text and "nan" not in text
    assert ("stays above the Bayes risk" in text) == (row.verdict == "plateau"), text
    assert ("tends to the Bayes risk" in text) == (row.verdict == "converging" and row.floor_high == 0), text
    assert ("the data do not" in text) == (row.verdict == "inconclusive"), text
    assert float(re.search(rf"at n = ({NUMBER})", text)[1]) == np.fmax(row.n_max, row.n_far)
    if found := re.search(rf"risk is ({NUMBER}) ± ({NUMBER}) at", text):
        assert abs(float(found[1]) - row.farthest_mean) <= float(found[2])
    if found := re.search(rf"is ({NUMBER}) \(between ({NUMBER}) and ({NUMBER})\)", text):
        assert float(found[2]) <= float(found[1]) <= float(found[3]), text
        assert float(found[1]) == pytest.approx(row.limit, rel=0.1)


def test_the_reason_agrees_with_the_interval_on_generated_curves():
    rng, n, flat = np.random.default_rng(0), 2.0 ** np.arange(5, 13), 0
    for _ in range(150):
        means = rng.choice([0, 0.05, 0.05]) + rng.choice([0, 0.02, 0.3]) * n ** -rng.uniform(0.2, 1) + 1e-4
        shape = rng.choice([2, 20, 200])
        row = judge(n, means * rng.gamma(shape, 1 / shape, (16, len(n))))
        assert_reason_agrees(row)
        flat += "flat at" in row.reason
    assert flat > 30


@pytest.mark.parametrize("seed", [0, *map(soak, range(1, 8))])
def test_the_sentences_of_generated_studies_agree_with_their_rows(seed):
    rng = np.random.default_rng(seed)
    P = [D.Triangle(), D.Tsybakov(), D.LabelNoise(D.Stripes(3, d=1), 0.2), D.Ripley()][seed % 4]
    methods = {"boosted": [AdaBoost(), LogitBoost()][rng.integers(2)], "neighbours": Knn(int(rng.integers(1, 6)))}
    if seed:
        methods |= {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(max_depth=int(rng.integers(1, 4)))}
    options = {"rounds": [int(rng.integers(1, 6))], "alpha": [0.5], "replicates": 10, "far_n": [2048], "seed": seed}
    outcome = Study(P, methods, SIZES, **options, **QUIET).run()
    assert len(outcome.overall) == len(methods) + 1
    for row in outcome.overall.itertuples():
        assert_statement_agrees(row)
        assert_reason_agrees(row)


def test_a_computed_limit_is_explained_in_its_own_words():
    curve, computed = LimitInterval(0.059, 0.08, Basis.CURVE, "flat"), LimitInterval(0.05, 0.064, Basis.LIMIT, "fit")
    assert joined([curve, computed]) == LimitInterval(0.059, 0.064, Basis.LIMIT, "fit")


def test_an_upper_end_is_not_under_the_limit_that_is_suspected():
    falling = LimitInterval(0.0, 0.0013, Basis.CURVE, "falls")
    found = joined([falling, LimitInterval(0.0, math.inf, Basis.LIMIT, "leaves 0.0016", suspected=0.0016)])
    assert found.why == "leaves 0.0016" and 0.0016 < found.high < math.inf


@pytest.mark.soak
def test_a_negligible_bound_is_converging():
    P = D.Corrupted(D.Stripes(2, d=1), 0.2, 0.2)
    row = Study(P, n=[64 * 2**k for k in range(6)], replicates=16, **QUIET).run().overall.iloc[0]
    assert row["verdict"] == "converging" and row["floor_high"] < 1e-4


def test_a_curve_that_falls_toward_the_bayes_rule_of_noisy_labels_is_not_converging():
    P = D.GaussianMixture([D.Gaussian(1, (1.5,), 1.0, 0.9), D.Gaussian(-1, (-1.5,), 1.0, 0.1)])
    cut = (math.log(0.8 / 0.2) - math.log(9)) / 3  # where 0.6·η + 0.1·(1 − η) = ½
    truth = 0.9 * ndtr(cut - 1.5) + 0.1 * ndtr(-cut - 1.5) - P.bayes_risk
    sizes, method = [100 * 2**k for k in range(6)], Knn(PowerLaw(scale=0.5, exponent=2 / 3))
    outcome = Study(D.Corrupted(P, 0.4, 0.1), method, sizes, replicates=40, references=False, **QUIET).run()
    row = outcome.overall.iloc[0]
    assert outcome.facts[row["case"]].training_rule == pytest.approx(truth, rel=0.1)
    assert row["verdict"] != "converging" and row["floor_low"] <= truth <= row["floor_high"]


def test_four_replicates_that_agree_do_not_outweigh_the_spread_at_a_smaller_size():
    alike = [{"excess_risk": value} for value in (0.037, 0.038, 0.036, 0.037)]
    assert RunsAtSize(1000, 128, alike).lacking(is_last=True) == 0
    assert RunsAtSize(1000, 128, alike, variance_below=0.4).lacking(is_last=True) == 12
    assert RunsAtSize(1000, 128, 4 * alike, variance_below=0.4).lacking(is_last=True) == 0


@pytest.mark.parametrize(("sizes", "key"), [([50, 100], "n="), ([10_000, 20_000], "large_n=")])
def test_the_next_step_takes_counts_only_where_they_are_cheaper(sizes, key):
    outcome = Study(D.Triangle(), LogitBoost(), sizes, replicates=2, references=False, **QUIET).run()
    assert any(change.startswith(key) for change in outcome.overall["next"].item().split(", "))


def test_a_target_may_be_reached_in_the_large_n_runs():
    options = {"replicates": 10, "target": 0.001, "far_n": [4096]}
    outcome = Study(D.Twonorm(3), LogisticRegression(), [16, 64], **options, **QUIET).run()
    assert outcome.overall["mean"].item() > 0.001 > outcome.overall["farthest_mean"].item()
    assert 64 < outcome.sample_sizes["n"].item() < 4096 and "not reached" not in str(outcome)


@pytest.mark.parametrize("side", [1, -1])
def test_neighbours_at_one_distance_share_the_last_votes(side):
    atoms = side * np.array([[-1.0], [0.0], [1.0]])
    P = D.FiniteSupport(atoms, [0.6, 0.49, 0.38], [0.35, 0.3, 0.35])
    assert KNeighborsClassifier(55_000).fit(*P.sample(10**5, 0)).predict(atoms).tolist() == [1, -1, -1]
    outcome = Study(P, Knn(PowerLaw(scale=0.55, exponent=1)), [32, 64], replicates=2, far_n=[], **QUIET).run()
    assert outcome.overall["limit"].item() == pytest.approx(0, abs=1e-9)


class Slip(Metric):
    name = label = "slip"

    def excess(self, eta, score, probability):
        return np.full(len(eta), np.nan)


def test_a_metric_that_returns_nan_is_said_to():
    outcome = Study(n=[32, 64], metrics=[Slip()], replicates=2, references=False, **QUIET).run()
    assert "The metric excess_slip is empty, since it is NaN for every fit." in outcome.findings


def test_the_page_opens_with_what_was_run_and_its_links_lead_to_files(tmp_path):
    methods = {"<b>mine</b>": LogisticRegression(C=0.25)}
    outcome = Study(D.Triangle(), methods, [16, 32], replicates=2, references=False, executor=Serial()).run(tmp_path)
    page = outcome.report.read_text(encoding="utf-8")
    top, _, rest = page.partition("<figure>")
    for words in ("&lt;b&gt;mine", "C=0.25", f"R* = {D.Triangle().bayes_risk:.4g}", "n = 16 to 32, with 2 replicates"):
        assert words in top
    assert "<b>mine" not in page and "the mean excess risk is" in rest.partition("<details")[0]
    links = re.findall(r'href="([^"]+)"', page)
    assert {"figures/consistency.pdf", "verdicts.csv", "summary.tex"} <= set(links)
    assert all((tmp_path / link).is_file() for link in links)
