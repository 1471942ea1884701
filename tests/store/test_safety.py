"""A folder is safe to point at, and safe to publish."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from simulate.core import InputError
from simulate.core.paths import public_name, published
from simulate.distributions import Corrupted, FiniteSupport, LabelNoise, Table
from simulate.study import Study, analyze, load
from tests.conftest import QUICK, SMALL, snapshot

RUN = ["experiment=adaboost_consistency", *SMALL, "executor=serial", "metrics=[brier]", "baseline.schedule='t = 3'"]
VERBS = {
    "run": RUN,
    "own findings": ["experiment=toy_example", "executor=serial"],
    "refute": ["refute", "method=adaboost", "executor=serial"],
    "worst": ["worst", "method=adaboost", "executor=serial"],
    "analyze": ["analyze", "t.csv"],
}


@pytest.mark.parametrize(
    ("verb", "name"),
    [
        *(("run", name) for name in ("results.csv", "config.yaml", "curves.parquet", "comparisons.csv", "figures")),
        *(("run", f"figures/{name}") for name in ("consistency.pdf", "difference_brier.png", "animation.gif")),
        ("run", "simulate-files.txt"),
        ("own findings", "figures/toy_example.pdf"),
        ("refute", "distribution/counterexample.yaml"),
        ("refute", "summary.tex"),
        ("worst", "tables/worst.csv"),
        ("analyze", "figures/excess_risk.png"),
        ("analyze", "provenance.json"),
    ],
)
def test_a_collision_is_refused_by_name_before_any_work(verb, name, cli):
    Path("t.csv").write_text("n,excess_risk\n8,0.1\n")
    Path("paper", name).parent.mkdir(parents=True)
    Path("paper", name).write_text("mine")
    status, _, error = cli(*VERBS[verb], "output_dir=paper")
    assert status == 2
    assert f"overwrite {name} in paper" in error
    assert snapshot("paper") == {name: b"mine"}


def test_other_files_are_left_alone_and_an_edited_one_becomes_the_users(sweep):
    mine = ["references.parquet", "comparisons.csv", "ingredients.json", "figures/consistency.pdf", "tables/a.csv"]
    for name in mine:
        Path("out", name).parent.mkdir(exist_ok=True, parents=True)
        Path("out", name).write_text("mine")
    sweep("target=0.1")
    Path("out/sample_sizes.csv").write_text("mine")
    Path("out/summary.csv").write_bytes(Path("out/summary.csv").read_bytes().replace(b"\n", b"\r\n"))
    sweep("distribution=tsybakov")
    assert {Path("out", name).read_text() for name in (*mine, "sample_sizes.csv")} == {"mine"}
    with pytest.raises(InputError, match=r"sample_sizes\.csv in out, which simulate wrote but is now changed"):
        sweep("target=0.1")


def test_a_name_that_cannot_be_foreseen_is_still_not_overwritten(home):
    from simulate.report import Table as Shown

    Path("out/tables").mkdir(parents=True)
    Path("out/tables/late.csv").write_text("mine")
    name = "late"
    outcome = Study(n=[8], findings=lambda evidence: [Shown(name, "", evidence.summary)], **QUICK).run("out")
    assert "overwrite tables/late.csv" in " ".join(outcome.notices)
    assert Path("out/tables/late.csv").read_text() == "mine"


def texts_in(folder):
    """Each file's content, with that of a Parquet file unpacked."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {p: str(pq.read_table(p).to_pylist()) if p.suffix == ".parquet" else str(p.read_bytes()) for p in paths}


def test_no_output_names_a_folder_above_the_project(cli, home, monkeypatch):
    top = home / "Ann Private"
    for name in ("project/conf", "secret data"):
        (top / name).mkdir(parents=True)
    monkeypatch.chdir(top / "project")
    for name in ("a", "b"):
        (top / f"secret data/{name}.csv").write_text("x,eta\n0,0.2\n1,0.9\n")
    (top / "secret data/own.csv").write_text("n,excess_risk\n8,0.1\n")
    (top / "secret data/mine.py").write_text(
        "import warnings\n"
        "def fit(X, y):\n"
        "    warnings.warn(f'see {__file__}')\n"
        "    open(__file__.replace('mine.py', 'a.csv' if len(y) == 16 else 'gone.txt')).close()\n"
        "    return lambda Z: Z[:, 0]\n"
    )
    sys.path.append(str(top / "secret data"))
    words = [
        *("-m", "--config-dir", top / "project/conf", "experiment=adaboost_consistency", *SMALL, "executor=serial"),
        *("method._target_=simulate.methods.adapter.FromFunction", "method.function=mine.fit", "distribution=table"),
        f"distribution.path='{top}/secret data/a.csv','{top}/secret data/b.csv'",
        *(f"output_dir={top}/project/out", "standard_figures=false", "references=true", "sweep.far_n=[128]"),
    ]
    status, output, _ = cli(*words)
    assert status == 1
    assert f"{top}/project/out" in output  # the terminal's commands can be pasted
    analyze(top / "secret data/own.csv", "out/analysis", figures={"width": "one"})
    loaded = load("out")
    assert loaded.results["case"].nunique() == 2
    assert 'File "…/mine.py", line 4' in loaded.failures["error"][0]
    for word in ("Private", "secret", home.name, sys.prefix):
        assert [str(path) for path, text in texts_in("out").items() if word in text] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "{project}/lab/my.py", line 3', 'File "lab/my.py", line 3'),
        ('File "/opt/my env/lib/site-packages/sklearn/base.py"', 'File "sklearn/base.py"'),
        ("output_dir={project} path:/data/x/t.csv", "output_dir=. path:…/t.csv"),
        ("{project}-old/a.txt and {project.parent}.", "…/a.txt and …."),
        ("No such file: '/mnt/my disk/t.csv'", "No such file: '…/t.csv'"),
        (
            "k/n → 0, (a)/b/c, results/x/y.csv, https://a.org/b/c",
            "k/n → 0, (a)/b/c, results/x/y.csv, https://a.org/b/c",
        ),
    ],
)
def test_paths_are_cut_and_other_text_is_not(text, expected, home):
    assert published(text.format(project=home)) == expected


def test_files_of_one_name_outside_the_project_are_told_apart(home):
    assert public_name(home / "a/t.csv") == "a/t.csv"
    assert public_name("/a/t.csv") != public_name("/b/t.csv")


@pytest.mark.parametrize("kind", ["file", "noisy", "corrupted", "of n", "arrays"])
def test_no_output_holds_the_rows_of_a_table(kind, home, rng):
    rows = pd.DataFrame({"income": rng.uniform(2e4, 2e5, 70).round(2), "eta": rng.random(70)})
    rows[:9].to_csv("t.csv", index=False)
    table = Table("t.csv")
    laws = {"file": table, "noisy": LabelNoise(table), "corrupted": Corrupted(table), "of n": lambda n: table}
    P = laws.get(kind) or FiniteSupport(rows["income"], rows["eta"])
    drawn = {"standard_figures": True, "figures": {"animation": "t"}} if kind == "file" else {}
    Study(P, n=[16], **QUICK | drawn).run("out")
    everything = " ".join(texts_in("out").values())
    assert not [value for value in np.ravel(rows) if str(value) in everything]
    assert not [*Path("out").glob("figures/fitted_score.*"), *Path("out").glob("figures/*.gif")]
