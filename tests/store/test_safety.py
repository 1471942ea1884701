"""A folder is safe to point at, and safe to publish."""

import csv
import io
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from simulate.core import InputError
from simulate.core.paths import public_name, published
from simulate.distributions import Corrupted, FiniteSupport, FromData, LabelNoise, Table, Triangle
from simulate.methods import AdaBoost
from simulate.report.exports import as_csv
from simulate.study import Local, Serial, Study, analyze, load
from tests.conftest import QUICK, SMALL, snapshot, soak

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
        (r"could not read C:\Users\Ann Lee\trial\w.txt, so", "could not read …/w.txt, so"),
        (r"No such file: 'D:\\work\\ann\\my t.csv'", "No such file: '…/my t.csv'"),
        (r'File "C:\Users\ann\env\Lib\site-packages\sklearn\base.py"', 'File "sklearn/base.py"'),
        (r"in C:/Users/ann, or \\server\ann\t.csv", "in …, or …/t.csv"),
        (r"home is 'C:\Users\ann.lee'", "home is '…'"),
        ("file:///C:/Users/ann/t.csv sqlite:////home/ann/t.db", "file:…/t.csv sqlite:…/t.db"),
        ("s3://ann-bucket/ann/t.csv http://host:8888/tree/home/ann/t.csv", "s3:…/t.csv http:…/t.csv"),
        ("https://ann:pw@a.org/b/c.html?token=ann", "https://a.org/b/c.html"),
        (r"$\alpha$: a\b, 12:30/4", r"$\alpha$: a\b, 12:30/4"),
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


def quoting(X, y):
    """It puts its sample into a warning, and at one size into a chain of errors too."""
    warnings.warn(f"odd values {X[:, 0].tolist()} in C:\\Users\\zelda\\t.csv", stacklevel=1)
    if len(y) in (24, 64):
        try:
            raise KeyError(X[:, 0].tolist())
        except KeyError as error:
            error.add_note(str(X[:, 0].tolist()))
            raise ValueError(f'first line\n  File "x.py", line 1, in f\n    {X[:, 0].tolist()}') from error
    return lambda Z: Z[:, 0] - np.median(X[:, 0])


def quoting_findings(evidence):
    raise ValueError(evidence.cases[0].last_distribution.sample(16, 0)[0][:, 0].tolist())


def marked_table(rng):
    salaries = 7_000_000 + 1000 * rng.choice(1000, 120, replace=False) + 321
    table = pd.DataFrame({"salary": salaries, "ward": ["Zeldaward", "Zeldahall", "Zeldawing"] * 40})
    table = table.assign(twin=table["ward"] + "s", y=rng.integers(0, 2, 120), eta=rng.random(120))
    return table.set_index(pd.Index([f"Zelda{k}x" for k in range(120)]))


def marks_in(folder, salaries):
    """A smooth model's own points have fractions, and may fall beside a salary by chance."""
    pattern = rf"(?i)zelda|(?<![\w.])(?:{'|'.join(map(str, salaries))})(?!\d|\.\d*[1-9])"
    found = {str(path): re.findall(pattern, text) for path, text in texts_in(folder).items()}
    return {path: marks[:3] for path, marks in found.items() if marks}


@pytest.mark.parametrize("kind", ["from data", "table in a worker", soak("mixture"), soak("moving")])
def test_no_error_or_warning_publishes_a_value_of_the_table(kind, rng, caplog):
    table = marked_table(rng)
    table[["salary", "eta"]].to_csv("t.csv", index=False)
    salaries = table["salary"].tolist()
    table.iloc[5, 0] = np.nan
    if kind in ("from data", "mixture"):
        P = FromData(table, "y", drop="eta", max_components=1 if kind == "mixture" else None)
    else:
        P = Table("t.csv")
    options = QUICK | {"references": True, "far_n": [64], "executor": Local(1) if "worker" in kind else Serial()}
    given = {"staff": (lambda n: LabelNoise(P, 1 / n)) if kind == "moving" else P}
    outcome = Study(given, quoting, n=[16, 24], **options).run("out")
    assert "ValueError" in outcome.failures["error"][0] and "in quoting" in outcome.failures["error"][0]
    assert set(outcome.warnings["category"]) >= {"UserWarning"}
    assert "first line" in caplog.text and "odd values" in caplog.text
    assert not marks_in("out", salaries)
    assert not Study(given, quoting, n=[16], findings=quoting_findings, **options).run("out").ok
    assert not marks_in("out", salaries)


def test_labels_are_never_taken_for_paths(cli):
    label = "step /2/ slow, C:\\a\\b"
    words = [*SMALL, "executor=serial", "standard_figures=false", f"title='{label}'", "output_dir=out"]
    assert cli("experiment=adaboost_consistency", *words)[0] == 0
    outcome = Study(Triangle(), {label: AdaBoost(), "/x/y/": AdaBoost(0.5)}, n=[16, 32], **QUICK).run("two")
    assert label in " ".join(outcome.findings) and "/x/y/" in " ".join(load("two").findings)
    assert not [path for folder in ("out", "two") for path, text in texts_in(folder).items() if "…/" in text]


@pytest.mark.parametrize("label", ["a\rb", "a\r\nb", 'say "a", b\nc'])
def test_a_cell_with_any_line_ending_is_read_back(label):
    rows = pd.DataFrame({"case": [label, "plain"], "n": [1, 2]})
    assert list(csv.reader(io.StringIO(as_csv(rows), newline=""))) == [["case", "n"], [label, "1"], ["plain", "2"]]
