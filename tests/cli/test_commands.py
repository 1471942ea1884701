import importlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simulate.config.registry import Registry
from tests.conftest import SMALL

MAIN = ["experiment=adaboost_consistency", *SMALL]
EXAMPLE = Path(__file__).parents[2] / "docs" / "example"


def test_plan_run_status_and_report(cli):
    status, output, _ = cli("plan", *MAIN, "sweep.max_work=200")
    assert (
        status == 0 and "12 missing" in output and "CPU time" in output and "t = n^0.5 is left out for n ≥ 64" in output
    )
    assert cli("report", *MAIN)[0] == cli("status", *MAIN)[0] == 1 and not Path("results").exists()
    status, output, error = cli(*MAIN, "executor=serial", "figures.animation=null")
    assert (status, error) == (0, "") and "\x1b" not in output
    folder = Path("results/adaboost_consistency")
    assert output.endswith(f"Report: {folder}/report.html\n") and cli("status", *MAIN)[0] == 0
    page = (folder / "report.html").read_text()
    assert "consistent (Bartlett" in page
    assert len(re.findall('src="data:image/png', page)) == len(list(folder.glob("figures/*.png")))
    assert not re.search('src="(?!data:)', page)
    assert all((folder / link).is_file() for link in re.findall('href="([^"]*)', page))
    assert b"/FontFile2" in (folder / "figures/excess_risk.pdf").read_bytes()
    assert json.loads((folder / "provenance.json").read_text())["versions"]["numpy"] == np.__version__
    assert (folder / "costs.csv").read_text().startswith("case,n,t,fit_seconds")
    results = pd.read_parquet(folder / "results.parquet")
    assert results["t"].tolist() == [4] * 4 + [6] * 4 + [8] * 4 + [3] * 12 and results["alpha"].isna().sum() == 12
    np.testing.assert_allclose(pd.read_csv(folder / "results.csv")["excess_risk"], results["excess_risk"], rtol=1e-14)
    assert cli("report", *MAIN, "standard_figures=false")[0] == 0 and not list(folder.glob("figures/*"))


def test_every_method_keeps_the_psi_bound(sweep):
    Path("p.csv").write_text("x1,x2,eta\n" + "".join(f"{k % 5},{k // 5},{(k * 7 % 20) / 19}\n" for k in range(20)))
    outcome = sweep(
        "method=glob(*)",
        "distribution=table",
        "distribution.path=p.csv",
        "sweep.n=[2,40]",
        "sweep.replicates=2",
        "method.trees=5",
    )
    assert outcome.ok and set(outcome.results["method"]) == set(Registry().options("method")) - {
        "samme",
        "one_vs_rest",
        "partition",
    }
    for case, rows in outcome.results.groupby("case"):
        loss = outcome.losses[case]
        assert (rows["excess_risk_se"] == 0).all() and np.isfinite(rows["excess_risk"]).all()
        for name in ("excess_phi_risk", "excess_clipped_phi_risk"):
            assert (
                rows[name].isna().all() if loss is None else (loss.psi(rows["excess_risk"]) <= rows[name] + 1e-12).all()
            )


@pytest.mark.parametrize(
    "grid",
    ["distribution=glob(*,exclude=[table,marginal_eta,from_data])", "learner=glob(*) distribution=disc,threenorm"],
)
def test_every_distribution_and_learner_gives_finite_rows_from_one_point_up(grid, sweep):
    outcome = sweep(
        *grid.split(), "sweep.n=[1,2,30]", "sweep.replicates=2", "sweep.rounds=[]", "measurements.risk.points=256"
    )
    assert outcome.ok and np.isfinite(outcome.results[["excess_risk", "excess_phi_risk", "train_phi_risk"]]).all(
        axis=None
    )
    assert outcome.results["excess_risk"].between(0, 1).all() and set(outcome.results["search"]) <= {"exact", "greedy"}


def test_a_users_loss_by_target(sweep):
    Path("mine.py").write_text(
        "import numpy as np\nfrom simulate.losses import from_function\nsoft = from_function(lambda a: np.logaddexp(0, "
        "-2 * a))\n"
    )
    mine, named = sweep("method=boost", "loss._target_=mine.soft").results, sweep("method=logitboost").results
    assert set(mine["loss"]) == {"soft"}
    np.testing.assert_allclose(mine["train_phi_risk"], named["train_phi_risk"], rtol=1e-6)
    np.testing.assert_allclose(
        mine.groupby("n")["excess_phi_risk"].median(), named.groupby("n")["excess_phi_risk"].median(), rtol=1e-5
    )


@pytest.mark.soak
def test_the_documented_example_runs_in_workers_and_an_edit_recomputes(cli, home):
    shutil.copytree(EXAMPLE, home, dirs_exist_ok=True)
    words = [
        "--config-dir",
        "conf",
        "experiment=my_study",
        "sweep.n=[64,1024]",
        "sweep.replicates=3",
        "standard_figures=false",
        "references=false",
        "measurements.risk.points=1024",
    ]
    status, output, _ = cli(*words, "executor.n_jobs=1")
    assert status == 0 and "Computing 12 tasks" in output
    means = pd.read_csv("results/my_study/results.csv").groupby(["learner", "n"])["excess_risk"].mean()
    assert all(means[learner, 1024] < means[learner, 64] for learner in ("stump", "balls"))
    assert "12 done" in cli("status", *words)[1]
    Path("my.py").write_text(Path("my.py").read_text().replace("np.sin", "-np.sin"))
    importlib.reload(sys.modules["my"])
    assert "12 missing" in cli("status", *words)[1]
    page = (EXAMPLE.parent / "reference" / "own_code.md").read_text()
    assert all(path.read_text() in page for path in EXAMPLE.rglob("*") if path.suffix in (".py", ".yaml"))


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from simulate.cli import main; main(['list'])", "numpy hydra"),
        ("import simulate.sweep.worker, simulate.design.standard", "matplotlib seaborn sklearn pandas hydra"),
        ("import simulate.study", "matplotlib seaborn sklearn hydra"),
        ("import simulate.cli.commands", "matplotlib sklearn scipy.stats"),
    ],
)
def test_heavy_libraries_are_imported_only_when_needed(code, absent):
    loaded = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], capture_output=True, text=True, check=True
    )
    assert not set(absent.split()) & set(loaded.stdout.splitlines()[-1].split())
