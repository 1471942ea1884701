"""Large-n runs."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.linear_model import LogisticRegression

from simulate import distributions as D
from simulate.methods import Knn
from simulate.study import Limits, Serial, Study, load
from simulate.sweep.standard import TrueRisk
from simulate.theory import large_n

QUICK = {"n": [32, 64, 128, 256, 512, 1024], "replicates": 12, "executor": Serial(), "standard_figures": False}
QUICK["measurements"] = [TrueRisk(points=1024)]
SPREADS = D.GaussianMixture((D.Gaussian(1, [1.0], 1.0), D.Gaussian(-1, [-1.0], 2.5)))


def midpoint(X, y):
    cut = (X[y > 0].mean() + X[y < 0].mean()) / 2
    return lambda Z: Z[:, 0] - cut


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Every budgeted run here is ended by a guard or a failure, and never by the speed of the machine."""
    monkeypatch.setattr(large_n, "SECONDS", 600.0)


@pytest.mark.soak
def test_a_black_box_with_a_small_floor_is_a_plateau_whose_bracket_holds():
    floor = (stats.norm.cdf(-1) + stats.norm.sf(1 / np.sqrt(2.5))) / 2 - SPREADS.bayes_risk
    outcome = Study(SPREADS, {"midpoint": midpoint}, far_n=[4**k for k in range(6, 11)], **QUICK).run()
    row = outcome.overall.iloc[0]
    assert row["verdict"] == "plateau" and row["floor_low"] < floor < row["floor_high"] < 2 * floor
    assert (row["n_max"], row["n_far"]) == (1024, 4**10) and outcome.results["n"].max() == 1024
    assert "midpoint" in outcome.findings[0] and "fixed" not in outcome.findings[0] and "1048576" in outcome.findings[0]


@pytest.mark.soak
def test_the_printed_sizes_repeat_a_ladder_which_is_stored_once(home):
    study = Study(D.Twonorm(2), LogisticRegression(), limits=Limits(max_cells=40_000), **QUICK)
    first = study.run("out")
    assert "far_n=[4096,16384]" in " ".join(first.notices) and study.run("out").computed == 0
    again = Study(D.Twonorm(2), LogisticRegression(), far_n=[4096, 16384], **QUICK).run()
    assert_frame_equal(*(outcome.tables["far"].drop(columns=["ended", "ending"]) for outcome in (first, again)))
    assert_frame_equal(first.verdicts.drop(columns="next"), again.verdicts.drop(columns="next"))
    assert Path("out/far.parquet").exists()


def test_a_failure_ends_the_ladder_and_not_the_run():
    def fragile(X, y):
        if len(y) > 5000:
            raise MemoryError("too many")
        return midpoint(X, y)

    outcome = Study(SPREADS, fragile, **QUICK).run()
    assert outcome.ok and outcome.overall["n_far"].item() == 4096 and "too many" in " ".join(outcome.notices)


@pytest.mark.parametrize(
    "options",
    [
        {"methods": Knn(), "far_n": []},
        {"methods": Knn(), "references": False},
        {"methods": midpoint, "replicates": 9},
        {"large_n": [10**8]},
    ],
    ids=["an empty list", "no references", "too little data", "its own witness"],
)
def test_who_gets_none(options):
    assert "far" not in {request.table for request in Study(**QUICK | options).plan.requests}


@pytest.mark.soak
def test_shards_share_the_far_samples_and_the_span(home):
    def study(**options):
        return Study(
            D.Checkerboard(3),
            rounds=[200],
            alpha=[0.5],
            metrics=["brier"],
            far_n=[4096],
            **QUICK | {"n": [32, 64], "replicates": 2},
            references="limits",
            **options,
        )

    for shard in ("0/2", "1/2"):
        assert study(shard=shard).run("out").ok
    merged = study().report("out")
    assert (
        merged.ok
        and merged.tables["far"]["schedule"].nunique() == 2
        and merged.tables["far"]["excess_brier"].notna().all()
    )
    assert set(merged.verdicts.query("metric == 'excess_brier' and schedule == 't = n^0.5'")["verdict"]) == {"plateau"}


def test_a_model_that_grows_with_its_sample_is_told_from_one_that_does_not():
    outcome = Study(
        D.Twonorm(2), {"knn": Knn(5), "line": LogisticRegression()}, far_n=[4096], **QUICK | {"n": [32, 64]}
    ).run()
    growth = outcome.tables["far"].groupby("case")["model_growth"].first()
    assert growth["knn"] > 3 and growth["line"] == pytest.approx(1, abs=0.01)


def test_a_rough_mean_gets_more_replicates_and_a_steady_one_does_not():
    methods = {"rough": midpoint, "steady": lambda X, y: lambda Z: Z[:, 0] - 1 + 0 * X[0, 0]}
    large_n = Study(D.Twonorm(1), methods, far_n=[512], **QUICK | {"n": [32, 64]}).run().tables["far"]
    means = large_n.groupby("case")["excess_risk"].agg(["size", "mean", "sem"])
    assert means.loc["steady", "size"] == 4 and means.loc["rough", "size"] > 32
    assert means.loc["rough", "sem"] < 0.16 * means.loc["rough", "mean"]


@pytest.mark.soak
def test_the_saved_config_and_the_printed_command_repeat_the_far_samples_on_a_slower_machine(home, cli, monkeypatch):
    (home / "conf/experiment").mkdir(parents=True)
    (home / "conf/experiment/two.yaml").write_text(
        """
        sweep: {n: [8, 16, 32, 64, 128, 256], replicates: 10}
        measurements: {curve: null, risk: {points: 256}}
        standard_figures: false
        executor: serial
        cases:
          'a "tree", \\': {method: {_target_: sklearn.tree.DecisionTreeClassifier}}
          stumps: {sweep: {alpha: [0.5, -0.5]}}
        """
    )
    assert cli("--config-dir", "conf", "experiment=two", "limits.max_cells=1100", "sweep.max_work=1e8")[0] == 0
    first, command = load("results/two"), json.loads(Path("results/two/provenance.json").read_text())["command"]
    assert "far_n=" in command and len(first.tables["far"])
    monkeypatch.setattr(large_n, "SECONDS", 0.0)
    shutil.copy("results/two/config.yaml", "conf/experiment/saved.yaml")
    for words in (shlex.split(command)[3:], ["--config-dir", "conf", "experiment=saved"]):
        assert cli(*words, f"output_dir={len(words)}")[0] == 0
        again = load(str(len(words)))
        assert_frame_equal(*(outcome.tables["far"].drop(columns=["ended", "ending"]) for outcome in (first, again)))
        assert first.verdicts["reason"].equals(again.verdicts["reason"])


def test_a_ladder_that_ends_at_its_own_cap_on_memory_says_what_raises_it(monkeypatch):
    monkeypatch.setattr(large_n, "MEMORY", 1e6)
    outcome = Study(D.Stripes(2, 1), lambda X, y: lambda Z: Z[:, 0] - X[0, 0], **QUICK).run()
    assert "would pass 0.001 GB" in " ".join(outcome.notices) and "sweep.effort" in " ".join(outcome.notices)
