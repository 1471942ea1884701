"""A folder gives its tables, verdicts and report from its files alone."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulate.core import InputError
from simulate.distributions import Disc, Hypercube, Triangle, Tsybakov
from simulate.losses import Logistic, from_function
from simulate.losses.table import Tabulated, tabulate
from simulate.methods import AdaBoost, Boost, Knn
from simulate.store import folder as folders
from simulate.study import Serial, Setup, Study, load
from simulate.sweep.standard import TrueRisk
from tests.conftest import QUICK, SMALL, assert_same, snapshot

TABLES = ("results", "summary", "verdicts", "comparisons", "sample_sizes", "costs", "warnings")
MINE = """
import numpy as np
from simulate.report import Finding, Plot, Table

def eta(X): return X[:, 0] ** 2
def phi(a): return np.hypot(1, a) - a
def findings(evidence):
    from matplotlib.figure import Figure
    yield Finding(f"R* is {evidence.cases[0].last_distribution.bayes_risk:.3f}.")
    yield Plot("mine", "Mine", Figure(figsize=(1, 1)), "An empty one.")
    yield Table("mine", "Mine", evidence.summary[["n", "mean"]])
"""
OWN = ["distribution=marginal_eta", "distribution.eta=mine.eta", "findings=mine.findings", "sweep.rounds=[]"]


@pytest.mark.soak
def test_a_moved_folder_gives_the_same_report_without_the_users_module(sweep, home):
    Path("mine.py").write_text(MINE)
    ran = sweep(
        *OWN, "method=boost", "loss=from_function", "loss.phi=mine.phi", "target=0.1", "measurements.risk.points=256"
    )
    Path("mine.py").unlink()
    shutil.copytree("out", "far away/moved", copy_function=shutil.copyfile, ignore=shutil.ignore_patterns(".*"))
    before = snapshot("far away/moved")
    for name in ("report.html", "verdicts.csv", "results.parquet"):
        Path("far away/moved", name).unlink()
    script = (
        "import sys; from simulate.cli import main; s = main(['report', 'moved']); sys.exit(s or 'mine' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd="far away", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ran.findings[0] in done.stdout
    after = snapshot("far away/moved")
    changed = {name for name in before if before[name] != after[name]}
    assert changed <= {"report.html", "provenance.json", "simulate-files.txt"}
    assert "An empty one." in after["report.html"].decode()
    assert list(load("far away/moved").findings) == list(ran.findings)


def test_load_gives_what_the_run_gave_and_writes_nothing(home):
    cases = {
        "1.10": Setup(rounds=[1], alpha=[0.5], metrics=["brier", "cost"], cost=0.3),
        "soft": Setup(Boost(), loss=lambda a: np.logaddexp(0, -2 * a), stop=["oracle"], alpha=[]),
        "cube": Setup(Knn(1), distribution=Hypercube()),
    }
    options = {"baseline": {"case": "1.10"}, "figures": {"labels": {0.5: "half"}, "width": "one", "order": ["soft"]}}
    ran = Study(
        cases=cases,
        n=[16, 32],
        far_n=[64],
        measurements=[TrueRisk(points=256)],
        **QUICK | {"references": "limits"} | options,
    ).run("out")
    before = snapshot("out")
    loaded = load("out")
    assert snapshot("out") == before
    assert_same(loaded, ran, TABLES)
    for name, rows in ran.tables.items():
        assert_frame_equal(loaded.tables[name], rows, check_exact=True)
    assert (loaded.findings, loaded.notices, loaded.ok) == (ran.findings, ran.notices, True)
    assert loaded.verdicts["next"].str.contains("replicates").any()
    assert loaded.plot().get_figwidth() == 3.3
    with pytest.raises(InputError, match="no distribution or method"):
        loaded.refit("soft", 16)


def test_a_stored_loss_has_the_psi_of_its_code():
    stored, theta = Tabulated("", **tabulate(from_function(Logistic()))), np.geomspace(2e-5, 0.9, 50)
    np.testing.assert_allclose(stored.psi(theta), Logistic().psi(theta), rtol=1e-4)
    np.testing.assert_allclose(stored.psi_inverse(Logistic().psi(theta)), theta, rtol=1e-4)


def test_the_plan_is_stored_before_any_work(home):
    def method(X, y):
        if Path("out/store").exists():  # which is once its pilot has passed
            raise KeyboardInterrupt
        return lambda Z: Z[:, 0] - 0.5

    with pytest.raises(KeyboardInterrupt):
        Study(Tsybakov(), {"mine": method}, [8, 16], **QUICK).run("out")
    begun = load("out")
    assert begun.results.empty
    assert not begun.ok
    assert "4 of 4 tasks have not run" in begun.notices[0]
    assert begun.facts["mine on tsybakov"].bayes_risks == {8: 0.25, 16: 0.25}


def test_every_row_stays_in_the_folder_with_its_labels(sweep, cli):
    wide = sweep("method=adaboost,logitboost").results
    assert not Path("out/stored.parquet").exists()
    other = sweep("distribution=tsybakov", "sweep.n=[16]").results
    assert cli("report", "out")[0] == 0
    assert_frame_equal(load("out").results, other)
    order = ["case", "schedule", "n", "replicate"]
    expected = pd.concat([wide, other]).sort_values(order, ignore_index=True)
    for stored in (load("out").tables["stored"], pd.read_parquet("out/stored.parquet")):
        assert_frame_equal(stored[expected.columns].sort_values(order, ignore_index=True), expected)


def cut_at(c):
    return lambda X, y: lambda Z: Z[:, 0] - c


def test_a_report_after_a_change_of_code_shows_the_stored_rows_but_never_those_of_other_parameters(home, monkeypatch):
    def study(P, **options):
        return Study(P, {"ada": AdaBoost(), "mine": lambda X, y: lambda Z: Z[:, 0] - CUT}, [16, 32], **QUICK | options)

    monkeypatch.setitem(globals(), "CUT", 0.6)
    ran = study(Tsybakov()).run("out")
    monkeypatch.setitem(globals(), "CUT", 0.9)
    shown = study(Tsybakov()).report("out")
    assert_same(shown, ran)
    assert "mine: shown as it was stored" in " ".join(shown.notices)
    assert_same(load("out"), ran)
    assert set(study(Tsybakov(), replicates=1).report("out").results["method"]) == {"ada", "mine"}
    with pytest.raises(FileNotFoundError, match="no results for this config"):
        study(Tsybakov(p=2)).report("out")
    again = study(Tsybakov()).run("out")
    assert again.results.query("method == 'mine'")["excess_risk"].round(2).unique().tolist() == [0.16]
    assert len(again.tables["stored"]) == 12


CUT = 0.5


def test_shards_describe_themselves(sweep):
    whole = sweep(folder="whole")
    for k in range(2):
        sweep(f"shard={k}/2", folder=f"shard{k}")
    half = load("shard0")
    assert (len(half.results), half.ok, half.report) == (12, False, None)
    shutil.copytree("shard1/store", "shard0/store", dirs_exist_ok=True)
    assert_same(load("shard0"), whole, ["results", "summary"])


def test_a_settled_study_loads_as_it_grew_and_a_rerun_adds_nothing(home):
    study = Study(Tsybakov(), cut_at(0.6), [2**k for k in range(3, 9)], settle=1, **QUICK)
    ran = study.run("out")
    before = snapshot("out/store")
    assert ran.results["replicate"].max() > 2
    assert_same(load("out"), ran)
    assert study.run("out").computed == 0
    assert snapshot("out/store") == before


def test_failures_are_loaded_with_their_commands(sweep):
    Path("mine.py").write_text("def fit(X, y):\n    assert len(y) > 16\n    return lambda Z: Z[:, 0]\n")
    sweep("method._target_=simulate.methods.adapter.FromFunction", "method.function=mine.fit")
    loaded = load("out")
    assert not loaded.ok
    assert loaded.failures["replay"].str.contains(r"simulate replay .* task=\w{12}-\d$").tolist() == [True] * 4


@pytest.mark.parametrize("damaged", ["part-*", "plan-*"])
def test_a_report_does_not_replace_tables_that_a_damaged_store_cannot_give(damaged, sweep, cli):
    sweep("sweep.n=[8]")
    whole = sweep()
    max(Path("out/store").glob(damaged)).write_bytes(b"{")
    before = snapshot("out")
    status, _, error = cli("report", "out")
    assert (status, "damaged" in error, snapshot("out")) == (2, True, before)
    assert_same(sweep(), whole)
    assert cli("report", "out")[0] == 0


def test_a_read_only_folder_is_reported_elsewhere(sweep, cli, monkeypatch, home):
    def require_writable(path):
        if path.name == "out":
            raise InputError("read-only")

    sweep()
    before = snapshot("out")
    monkeypatch.setattr(folders, "require_writable", require_writable)
    monkeypatch.setattr("tempfile.tempdir", str(home))
    for words in (["out"], ["out", "output_dir=copy"], ["experiment=adaboost_consistency", *SMALL, "output_dir=out"]):
        status, output, _ = cli("report", *words, *["standard_figures=false"] * (len(words) > 2))
        elsewhere = Path(output.rpartition("Report: ")[2].strip()).parent
        assert status == 0
        assert (elsewhere / "verdicts.csv").read_bytes() == before["verdicts.csv"]
    assert snapshot("out") == before


def test_a_figure_that_needs_eta_is_kept_and_the_rest_are_drawn_from_rows(home):
    Study({"disc": Disc(), "line": Triangle()}, n=[16], **QUICK | {"standard_figures": True}).run("out")
    loaded = load("out")
    assert len(loaded.plot("psi_bound").axes) == 1
    with pytest.raises(InputError, match=r"kept as figures/fitted_score\.pdf"):
        loaded.plot("fitted_score")
    Path("out/figures/fitted_score.png").unlink()
    assert "No longer in the folder: figures/fitted_score.pdf" in " ".join(load("out").notices)


def test_what_holds_no_study_says_so(cli):
    Path("empty").mkdir()
    for name in ("empty", "absent"):
        status, _, error = cli("report", name)
        assert (status, "holds no study" in error) == (2, True)
    assert not list(Path("empty").iterdir())
    assert not Path("absent").exists()


def test_the_versions_that_computed_the_rows_outlast_a_later_report(sweep, cli, monkeypatch):
    sweep()
    monkeypatch.setattr("simulate.report.outputs.versions", lambda: {"numpy": "99"})
    cli("report", "out")
    provenance = json.loads(Path("out/provenance.json").read_text())
    assert (provenance["versions"]["numpy"], provenance["report_versions"]) == (np.__version__, {"numpy": "99"})


def test_a_study_without_a_folder_has_its_stored_rows_too():
    outcome = Study(n=[16], replicates=2, references=False, executor=Serial()).run()
    assert_frame_equal(outcome.tables["stored"].drop(columns=["key", "seed", "parameters"]), outcome.results)
