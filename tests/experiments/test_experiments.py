"""Every experiment, end to end in a small setting, against values known without it."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from simulate.experiments.double_descent import asymptotic_risk

from simulate.config.registry import Registry
from simulate.report import Plot, page
from simulate.study import run
from tests.report.legible import faults

DOUBLING = "sweep.n=[32,64,128,256,512,1024]"


@pytest.fixture
def small(home, request):
    """Runs the experiment that the test is named after."""

    def small(*overrides):
        outcome = run(request.node.name.removeprefix("test_"), ["executor=serial", "output_dir=out", *overrides])
        assert outcome.ok and outcome.findings and "nan" not in " ".join(outcome.findings).split()
        return outcome

    return small


def table(name):
    return pd.read_csv(Path("out/tables", f"{name}.csv"))


def assert_near(row, expected, rounding):
    assert abs(row["mean"] - expected) <= 4 * row["se"] + rounding


TINY = "sweep.n=[20,40] sweep.replicates=2 measurements.risk.points=256 references=false standard_figures=false"


SMALLER = {
    "boosting_vs_svm": "sweep.n=[30] sweep.rounds=[200] jobs.cycling.rounds=500 jobs.dimension.dimensions=[9,33] "
    "jobs.dimension.replicates=2 jobs.cost.sizes=[20,40] jobs.cost.rounds=10",
    "benign_overfitting": "sweep.n=[20] distribution.base.d=50,100,200",
    "counterexamples": "sweep.n=null jobs.l2boost=null jobs.long_servedio=null jobs.logistic=null "
    "jobs.naive_bayes=null jobs.tree=null jobs.greedy_trees=null jobs.newton=null jobs.three_nearest=null "
    "jobs.nearest=null jobs.additive=null jobs.stumps.tries=600",
    "double_descent": "sweep.n=[40]",
    "error_decomposition": "method.gamma=0.5,1,2 references=true",
    "gradient_descent_stopping": "sweep.n=[50] distribution.d=200",
    "large_margin_methods": "method.max_iterations=20",
    "mease_wyner": "sweep.rounds=[50] measurements.path.points=256",
    "multiclass": "jobs.triangles.losses=[softmax,ovr_hinge]",
    "probability_estimates": "sweep.rounds=[5]",
    "tuned_rates": "sweep.n=[40,160] method.k=1,9,27",
    "toy_example": "sweep.n=null",
    "verdict_calibration": "cases=[checkerboard] jobs.synthetic.trials=1 jobs.synthetic.replicates=1",
}


@pytest.mark.soak
@pytest.mark.parametrize("name", Registry().options("experiment"))
def test_every_figure_is_legible(name, monkeypatch):
    found, write = {}, page._section

    def checked(item):
        section = write(item)
        if isinstance(item, Plot):
            found[item.name] = faults(item.figure)
        return section

    monkeypatch.setattr(page, "_section", checked)
    words = "sweep.n=[20,40,80] sweep.large_n=[] sweep.replicates=2 measurements.risk.points=256 references=false"
    words += f" settle.minutes=null {SMALLER.get(name, '')}"
    last_of_each = {word.partition("=")[0]: word for word in words.split()}
    outcome = run(name, ["executor=serial", *last_of_each.values()])
    assert outcome.ok
    assert "standard report" not in " ".join(outcome.notices)
    assert found
    assert {figure: own for figure, own in found.items() if own} == {}


def test_almost_sure(small):
    outcome = small("sweep.n=[64,512,16384]", "sweep.replicates=8", "references=false", "standard_figures=false")
    shares = outcome.plot_data("ever_above").pivot(index="n", columns="schedule", values="value")
    assert shares["t = 3"].tolist() == [1, 1, 1]
    assert shares["t = n^0.75"].iloc[[0, -1]].tolist() == [1, 0]


@pytest.mark.soak
def test_tuned_rates(small):
    small("sweep.n=[250,1000]", "sweep.replicates=100", "method.k=17,45,181,513", "measurements.risk.points=256")
    rows = table("reproduced")
    assert rows["best k"].tolist() == [45, 181]
    assert (rows["gap in s.e."].abs() < 3).all()


@pytest.mark.soak
def test_imperfect_labels(small):
    ratios = small("sweep.n=[100,1600]", "sweep.replicates=12").plot_data("regret_ratio")
    constant = ratios[ratios["case"].str.startswith("constant")].set_index(["method", "n"])["value"]
    assert constant["LDA", 1600] > 3 * constant["LDA", 100]
    assert constant["LDA", 1600] > 5 * constant["k-NN", 1600]


def test_double_descent(small):
    outcome = small(
        "sweep.n=[200]", "sweep.replicates=8", "distribution.d.scale=0.3,1.0,2.0", "method.alpha.scale=0.01,1.0"
    )
    for row in outcome.plot_data("double_descent").to_dict("records"):
        expected = asymptotic_risk(row["distribution.d.scale"], row["method.alpha.scale"])
        assert abs(row["value"] - expected) < 2 * (row["high"] - row["value"])


def test_the_asymptotic_risk_of_ridge_has_the_known_ends():
    """Without a penalty it is that of LDA, and with a large one that of the nearer centroid."""
    assert asymptotic_risk(0.25, 1e-7) == pytest.approx(ndtr(-4 * 0.75**0.5 / 4.25**0.5), rel=1e-4)
    assert asymptotic_risk(2.0, 1e4) == pytest.approx(ndtr(-4 / 6**0.5), rel=1e-4)


def test_benign_overfitting(small):
    outcome = small("sweep.replicates=6", "distribution.base.d=50,1600", "distribution.base.signal=1.0,8.0")
    risks = outcome.plot_data("benign_overfitting").set_index(["distribution.base.d", "distribution.base.signal"])[
        "value"
    ]
    assert (outcome.results["train_error"] == 0).all()
    assert risks[1600, 8] < 0.02
    assert min(risks[50, 8], risks[1600, 1]) > 0.1


def test_every_experiment_is_tested_and_in_the_gallery():
    gallery = (Path(__file__).parents[2] / "docs" / "gallery.md").read_text()
    for name in Registry().options("experiment"):
        assert f"test_{name}" in globals() and f"experiment={name}" in gallery


@pytest.mark.soak
def test_adaboost_consistency(small):
    outcome = small(
        "sweep.replicates=16",
        "sweep.alpha=[0.5,-1]",
        "sweep.max_work=134217728",
        "sweep.large_n=[]",
        "standard_figures=false",
    )
    risk, phi = (outcome.last(metric).set_index("schedule") for metric in ("excess_risk", "excess_phi_risk"))
    assert risk.loc["t = n^0.5", ["n", "t"]].tolist() == [65536, 256] and risk.loc["t = n^2", "n"] == 512
    assert_near(risk.loc["t = n^0.5"], 0.002, 0.0005)
    assert_near(phi.loc["t = n^0.5"], 0.0075, 0.00005)
    assert_near(risk.loc["t = n^2"], 1 / 12, 0)
    verdicts = outcome.overall.set_index("schedule")
    assert verdicts.loc["t = n^0.5", "verdict"] == "converging"
    assert set(verdicts.loc[["t = n^2", "t = 3"], "verdict"]) <= {"plateau", "inconclusive"}
    assert_near(risk.loc["t = 3"], verdicts.loc["t = 3", "reference_excess_risk"], 0.0005)


@pytest.mark.soak
def test_universal_consistency(small):
    outcome = small(
        DOUBLING,
        "sweep.replicates=10",
        "sweep.alpha=[0.5]",
        "measurements.risk.points=1024",
        "standard_figures=false",
        "references=false",
    )
    overall, results = outcome.overall.set_index("case"), outcome.results
    covered = overall[overall["theory"].str.startswith("consistent")]
    assert covered["distribution"].nunique() >= 6 and (covered["rate_low"] > 0).all()
    assert results.query("case == 'checkerboard_stumps'")["excess_phi_risk"].min() >= 0.4
    stumps = small("cases=[checkerboard_stumps]", "sweep.n=[8,9]", "sweep.replicates=1", "standard_figures=false")
    assert stumps.overall["approximation_error"][0] == pytest.approx(0.4)
    assert overall.loc["checkerboard_trees", "mean"] < 0.02
    assert (results.query("case == 'triangle_full_trees'")["rounds_done"] == 1).all()
    assert_near(overall.loc["triangle_full_trees"], 1 / 12, 0)


@pytest.mark.soak
def test_psi_transform(small):
    outcome = small("sweep.replicates=2", "sweep.rounds=[8]", "cases=[exponential,sigmoid,perceptron]")
    losses, tight = table("calibration").set_index("loss"), outcome.tables["tight"].query("case == 'exponential'")
    assert losses["calibrated"].tolist() == ["yes", "yes", "no"]
    np.testing.assert_allclose(losses.filter(like="excess"), [[0, 0], [0, 0], [0, 0.25]], atol=1e-6)
    np.testing.assert_allclose(tight["excess_phi_risk"], 1 - np.sqrt(1 - tight["excess_risk"] ** 2), atol=1e-12)
    assert "holds for 4 of 4" in outcome.findings[0]


def test_regularized_boosting(small):
    outcome = small("sweep.n=[64,4096]", "sweep.replicates=3", "references=false", "standard_figures=false")
    results = outcome.results.set_index("case")
    assert (
        results.loc["l1_constrained", "duality_gap"].max() <= 1e-6 >= results.loc["l1_penalized", "kkt_residual"].max()
    )
    assert (results.loc["l1_constrained", "l1_norm"] <= results.loc["l1_constrained", "n"] ** 0.25 + 1e-9).all()
    assert (outcome.last("excess_risk")["mean"] < 0.02).all()
    assert (1 - np.sqrt(1 - results["excess_risk"] ** 2) <= results["excess_phi_risk"]).all()


def test_large_margin_methods(small):
    outcome = small("sweep.n=[1024]", "sweep.replicates=6", "method.max_iterations=200", "standard_figures=false")
    last = outcome.last("excess_risk").set_index("case")
    assert_near(last.loc["1-NN"], 1 / 12, 0)
    assert len(last) == 7 and (last.drop("1-NN")["mean"] < 1 / 24).all()
    assert outcome.results.query("method == 'knn'")["excess_phi_risk"].isna().all()


def test_error_decomposition(small):
    outcome = small(
        "method.gamma=0.5,2",
        "distribution=stripes",
        "distribution.stripes=2",
        "distribution.d=1",
        "sweep.n=[50,2000]",
        "sweep.replicates=8",
    )
    rows = table("decomposition")
    # The best score of norm γ is min(γ, ½ ln 9) times one stump.
    np.testing.assert_allclose(rows["approximation"], [0.9 * np.exp(-0.5) + 0.1 * np.exp(0.5) - 0.6, 0], atol=1e-4)
    means = outcome.means("excess_phi_risk").pivot(index="n", columns="method.gamma", values="mean")
    # In the small ball every fit is that stump, so only its misplaced cut, of order 1/n, is estimation error.
    assert rows["estimation"][0] < 0.002 < rows["estimation"][1]
    assert (rows["estimation"] >= -1e-4).all() and (means.loc[2000] < means.loc[50]).all()


def test_proof_steps(small):
    outcome = small("sweep.n=[64,1024]", "sweep.replicates=4")
    rows = outcome.tables["proof"]
    certain = rows[rows["step"].isin([1, 3, 4])]
    assert (certain["measured"] <= certain["bound"]).all() and (rows["kappa"] < rows["alpha"] / 2).all()
    np.testing.assert_allclose(rows.query("step == 3")["bound"], rows.query("step == 3")["n"] ** -0.2)
    # Steps 2 to 5 telescope to the clipped score's φ-risk less that of f̄, which is one number for each n.
    total = rows.query("round == t and step > 1").groupby(["n", "replicate"])["measured"].sum()
    comparison = outcome.results.set_index(["n", "replicate"])["excess_clipped_phi_risk"] - total
    assert (
        comparison.groupby("n").std().max() < 1e-12
        and 0 < comparison[1024].mean() < comparison[64].mean() < 1 - np.pi / 4
    )


@pytest.mark.soak
def test_stopping_time(small):
    outcome = small("sweep.n=[32,128]", "sweep.replicates=12")
    path, last = outcome.tables["path"], outcome.last("excess_risk").set_index("schedule")
    ends = path[path["round"] == path["t"]]["excess_risk"]
    np.testing.assert_allclose(ends, outcome.results.query("alpha == -1")["excess_risk"])
    assert_near(last.loc["t = n^2"], 1 / 12, 0)
    assert table("best_t")["excess_risk"].iloc[-1] < last["mean"].min()


@pytest.mark.soak
def test_open_problems(small):
    outcome = small(
        DOUBLING,
        "sweep.replicates=10",
        "cases=[adaboost,l2boost,real_adaboost,logitboost,tsybakov_1,tsybakov_4]",
        "references=false",
        "standard_figures=false",
    )
    descent = outcome.tables["descent"].set_index("case")
    np.testing.assert_allclose(descent.loc["adaboost", "curvature_ratio"], 1)
    squares = descent.loc["l2boost"].query("replicate == 0")
    np.testing.assert_allclose(squares["curvature_ratio"], 2 / np.r_[1, squares["train_phi_risk"][:-1]])
    assert descent.loc["real_adaboost", "curvature_ratio"].min() < 0.01
    assert set(table("rates")["noise_exponent"]) == {0.25, 1} and (table("rates")["rate_high"] > 0).all()


@pytest.mark.soak
def test_verdict_calibration(small):
    small(
        DOUBLING,
        "sweep.replicates=32",
        "cases=[checkerboard,'triangle, t = 3']",
        "jobs.synthetic.trials=4",
        "jobs.synthetic.replicates=1",
    )
    shares = table("targets")["all %"]
    assert shares[1] <= 2 and shares[4] >= 95 and shares[5] >= 65
    flat = table("confusion").query("truth in ('constant', 'rising')")
    assert len(flat) == 4 and (flat["converging %"] == 0).all()
    np.testing.assert_allclose(table("confusion").filter(like="%").sum(axis=1), 100, atol=0.2)
    assert table("controls")[["truth", "plateau", "wrong"]].to_numpy().tolist() == [["stays above R*", 1, 0]]
    assert table("real_cases")[["basis", "outcome"]].to_numpy().tolist() == [["limit", "right"]]


def test_toy_example(small):
    points = small().tables["toy"]
    np.testing.assert_allclose(
        table("rounds")[["error", "step"]].T, [[3 / 10, 3 / 14, 3 / 22], [0.423649, 0.649641, 0.922913]], atol=1e-6
    )
    np.testing.assert_allclose(points[points["wrong"]].groupby("round")["weight"].sum(), [3 / 10, 3 / 14, 3 / 22])
    assert table("rounds")["mistakes"].tolist() == [3, 3, 0]


def test_training_error_bound(small):
    rows = small("sweep.n=[200]", "sweep.rounds=[60]", "sweep.replicates=2").tables["training"]
    np.testing.assert_allclose(rows["product"], rows["exp_risk"])
    assert (
        len(rows) == 120
        and (rows["train_error"] <= rows["product"]).all()
        and (rows["product"] <= rows["exponential"]).all()
    )


def test_margins(small):
    outcome = small("sweep.n=[500]", "sweep.rounds=[256]", "sweep.replicates=6")
    path = outcome.tables["path"].groupby("round")[["train_error", "excess_risk", "least_margin"]].mean()
    clean = path[path["train_error"] == 0]
    assert (
        clean["excess_risk"].iloc[-1] < clean["excess_risk"].iloc[0]
        and clean["least_margin"].iloc[-1] > clean["least_margin"].iloc[0]
    )
    shares = outcome.tables["margins"].query("round == 256").groupby("theta")["share"].mean()
    assert shares.loc[:0].max() == 0 and shares.loc[1] == 1
    assert (outcome.tables["bounds"][["vc_bound", "margin_bound"]] > 1).all(axis=None) and outcome.findings[1].count(
        "vacuous"
    ) == 2


@pytest.mark.soak
def test_boosting_vs_svm(small):
    jobs = [
        "cycling.rounds=3000",
        "cycling.nu=0.04",
        "dimension.dimensions=[9,129]",
        "dimension.replicates=3",
        "dimension.n=60",
        "cost.sizes=[20,40]",
        "cost.rounds=10",
    ]
    tables = small(
        "sweep.n=[30]", "sweep.replicates=2", "sweep.rounds=[700]", "method.nu=0.1", *(f"jobs.{job}" for job in jobs)
    ).tables
    ends = tables["cycling"].groupby("algorithm").last()
    assert ends["optimum"].tolist() == pytest.approx([3 / 8] * 2) and ends.loc[
        "AdaBoost", "least_margin"
    ] == pytest.approx(0.33324, abs=1e-5)
    assert ends.loc["AdaBoost*", "least_margin"] >= 3 / 8 - 0.04
    reached = tables["path"].query("round == 700").merge(tables["optimum"], on=["case", "replicate"])
    assert (reached["optimum"] - reached["least_margin"]).between(0, 0.1).all()  # 700 > 2 ln(30)/0.1²
    sparse = tables["dimension"].query("d == 129 and target == 'sparse'").groupby("norm")[["margin", "risk"]].mean()
    assert (
        sparse.loc["l1", "margin"] >= 1 / 3 - 1e-7 > sparse.loc["l2", "margin"]
        and sparse.loc["l1", "risk"] < sparse.loc["l2", "risk"]
    )


@pytest.mark.soak
def test_mease_wyner(small):
    small("sweep.replicates=8", "measurements.path.points=256", "cases=[trees,stumps,1-NN,plain_logitboost]")
    assert table("reproduced")[["reported", "agrees"]].to_numpy().tolist() == [
        [0.246, "yes"],
        [0.031, "yes"],
        [0.031, "yes"],
        [0.376, "yes"],
    ]


@pytest.mark.soak
def test_nested_spheres(small):
    last = small("sweep.replicates=6").last("excess_risk").query("t == 400").set_index("case")
    assert_near(last.loc["discrete"], 0.124, 0.0005)
    assert_near(last.loc["real"], 0.054, 0.002)
    assert table("reproduced")["agrees"].tolist() == ["yes", "no", "no", "yes"]


@pytest.mark.soak
def test_long_servedio(small):
    outcome = small("sweep.replicates=8", "measurements.path.replicates=2", "cases=[adaboost,adaboost_without_noise]")
    errors = outcome.last("train_error").set_index("case")
    assert_near(errors.loc["adaboost"], 0.33, 0.005)
    assert errors.loc["adaboost_without_noise", "mean"] < 0.01


def test_large_samples(small):
    words = ["sweep.replicates=1", "sweep.alpha=[]", "sweep.rounds=[30]", "settle.minutes=0"]
    outcome = small(*words, "references=false", "standard_figures=false")
    last = outcome.results.query("n == 1e9")
    assert len(last) == 2 and (last["train_error"] - 0.25 - last["excess_risk"]).abs().max() < 1e-4


def test_data_driven_stopping(small):
    small("sweep.n=[32,256]", "sweep.replicates=6", "cases=[triangle]", "references=false", "standard_figures=false")
    ratios = table("oracle").set_index("schedule")["over the oracle's"]
    assert ratios["oracle"] == 1 and (ratios.drop("oracle") > 1).all() and len(ratios) == 4


@pytest.mark.soak
def test_probability_estimates(small):
    outcome = small("sweep.n=[300]", "sweep.replicates=2", "standard_figures=false")
    end = outcome.tables["certainty"].query("round == 500").mean(numeric_only=True)
    assert end["certain"] > 0.95 and end["truly_certain"] < 0.6 and end["excess_risk"] < 0.06
    assert outcome.last("excess_brier").set_index("case")["mean"].idxmax() == "long"


def test_separable_data_leave_no_empty_finding(home):
    words = [
        "distribution=stripes",
        "distribution.stripes=2",
        "distribution.noise=0",
        "sweep.n=[20]",
        "executor=serial",
    ]
    assert "makes no error" in run("training_error_bound", words).findings[0]


def test_findings_that_do_not_apply_give_way_to_the_standard_report(home):
    outcome = run("error_decomposition", ["executor=serial", "sweep.n=[20]", "sweep.replicates=2", "method=adaboost"])
    assert outcome.ok and "standard report" in outcome.report.read_text()


@pytest.mark.parametrize("change", ["sweep.n=[100]", "method.shrinkage=0.5"])
def test_published_numbers_are_not_set_beside_other_settings(change, home):
    outcome = run("nested_spheres", ["executor=serial", change, "sweep.replicates=2", "cases=[discrete]"])
    assert "differ from the published" in outcome.findings[0] and not Path("results/nested_spheres/tables").exists()


@pytest.mark.soak
def test_counterexamples(small):
    others = ["l2boost", "long_servedio", "logistic", "naive_bayes", "tree", "greedy_trees", "newton", "three_nearest"]
    tries = [f"jobs.{name}.tries={count}" for name, count in (("stumps", 600), ("additive", 200), ("nearest", 40))]
    outcome = small(*(f"jobs.{name}=null" for name in others), *tries, "jobs.nearest.n=200")
    assert table("searches")[["points", "certified"]].to_numpy().tolist() == [[4, True], [0, False]]
    assert "No counterexample" in outcome.findings[1] and table("worst")["theory"].item() == 0.125


@pytest.mark.soak
def test_high_dimension(small):
    small("sweep.n=[200]", "sweep.replicates=12")
    rows = table("closed_forms")
    assert len(rows) == 4
    for row in rows.to_dict("records"):
        assert_near(row, row["closed_form"], 0.001)


def test_training_noise(small):
    small(DOUBLING, "sweep.replicates=10", "method=adaboost", "settle.minutes=null", "standard_figures=false")
    rows = table("derived")
    np.testing.assert_allclose(rows["derived"], [0, 1 / 36, 0, 0])
    assert rows["verdict"][1] == "plateau" and "plateau" not in set(rows["verdict"].drop(1))


@pytest.mark.soak
def test_minimax_rates(small):
    small("sweep.n=[64,512]", "sweep.replicates=12", "method=adaboost", "sweep.alpha=[0.5]", "standard_figures=false")
    rows = table("rates")
    assert (rows["times the least"] + 3 * rows["se"] > 1).all()
    np.testing.assert_allclose(rows["minimax_rate"], [1 / 3, 1 / 2, 1 / 4, 1 / 2])


@pytest.mark.soak
def test_multiclass(small):
    small(
        "sweep.n=[300]",
        "sweep.replicates=2",
        "jobs.triangles.losses=[softmax,ovr_hinge]",
        "settle.minutes=null",
        "standard_figures=false",
    )
    assert table("losses")["calibrated"].tolist() == [True, False]
    risks = table("risks")
    assert (risks["risk"] > risks["bayes_risk"]).all() and risks["bayes_risk"].iloc[-1] == pytest.approx(
        0.259978, abs=1e-6
    )


def test_gradient_descent_stopping(small):
    outcome = small("sweep.replicates=3", "sweep.rounds=[1,12,117]", "standard_figures=false")
    assert (table("reproduced")["gap in s.e."].abs() < 4).all()
    assert set(outcome.results["evaluator"]) == {"linear"}


def test_library_boosters(small):
    for library in ("lightgbm", "xgboost"):
        pytest.importorskip(library)
    rows = small(*TINY.split(), "sweep.n=[50,100]").results
    assert set(rows["schedule"]) == {"t = n^0.5", "t = n", "validation"}
    assert rows["excess_phi_risk"].gt(0).all()


def test_a_missing_library_names_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert "[peers]" in cli("experiment=library_boosters")[2]


@pytest.mark.soak
def test_multiclass_losses(small):
    outcome = small("sweep.replicates=4", "sweep.n=[64]", "sweep.large_n=[1000000]", "standard_figures=false")
    limit = table("heights").set_index("curve").loc["uneven flips, trees against the rest", "limit"]
    # The uneven flips put class 1 first at two points, where class 0 leads by 0.15.
    assert [float(end) for end in limit.split(" to ")] == pytest.approx([0.3 / 9] * 2, abs=1e-4)
    assert outcome.last("excess_cost_risk").set_index("case").loc["costs, trees against the rest", "mean"] == 0
