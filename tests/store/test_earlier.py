"""A folder keeps its earlier reports, tells one story, and survives what people and git hooks do to it."""

import re
import shutil
import tempfile
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from simulate.core import InputError
from simulate.distributions import Triangle, Tsybakov, Twonorm
from simulate.methods import AdaBoost, Knn, RandomForest, Svm
from simulate.report import Table
from simulate.study import Study, analyze, load
from simulate.study.loading import report_folder
from tests.conftest import FIXTURES, QUICK, SOAKING, snapshot


def study(P=Triangle(), methods=None, **options):  # noqa: B008
    return Study(P, methods, **{"n": [16, 32], "rounds": [3], **QUICK, **options})


def kept(folder="out"):
    return sorted(path.name for path in Path(folder).glob("earlier/*"))


def test_a_second_study_keeps_the_first_ones_report_and_links_to_it():
    study(findings=lambda evidence: [Table("mine", "Mine", evidence.summary)]).run("out")
    Path("out/notes.txt").write_text("mine")
    first = {name: content for name, content in snapshot("out").items() if name.endswith((".csv", ".html", ".tex"))}
    assert "earlier/1" in str(study(Tsybakov()).run("out"))
    assert "tables/mine.csv" in first and first.items() <= snapshot("out/earlier/1").items()
    assert not Path("out/tables/mine.csv").exists() and Path("out/notes.txt").exists()
    study(Twonorm(2)).run("out")
    for page, count in (("out/report.html", 2), ("out/earlier/2/report.html", 1)):
        links = re.findall(r'href="([^"]*report.html)"', Path(page).read_text())
        assert len(links) == count and all((Path(page).parent / link).is_file() for link in links)


def test_the_same_cases_replace_their_report_and_no_report_is_kept_twice():
    study().run("out")
    for options in ({"n": [16, 32, 64]}, {"replicates": 3}, {"n": [8]}, {"metrics": ["brier"], "n": [8]}):
        study(**options).run("out")
    study({"renamed": Triangle()}, n=[8]).run("out")
    assert kept() == []
    for P in (Triangle(), Tsybakov(), Triangle(), Tsybakov(), Triangle()):
        study(P).run("two")
    count = len(kept("two"))
    for P in (Tsybakov(), Triangle()):
        study(P).run("two")
    assert len(kept("two")) == count


def test_two_functions_of_one_name_are_two_cases():
    study(methods=lambda X, y: lambda Z: Z[:, 0] - 0.3, rounds=()).run("out")
    study(methods=lambda X, y: lambda Z: Z[:, 0] - 0.6, rounds=()).run("out")
    assert kept() == ["1"]


def test_stored_rows_show_their_parameters_and_seed():
    for P, method, seed in [(Twonorm(2), AdaBoost(), 0), (Twonorm(5), AdaBoost(), 0), (Twonorm(5), AdaBoost(0.5), 1)]:
        study(P, method, seed=seed).run("out")
    study(Twonorm(2), LogisticRegression(C=0.25), rounds=()).run("out")
    rows = load("out").tables["stored"]
    assert not rows.duplicated(["parameters", "seed", "n", "t", "replicate"]).any()
    chosen = rows["parameters"].str.contains("d=5") & rows["parameters"].str.contains("shrinkage=0.5")
    assert set(rows.loc[chosen, "seed"]) == {1} and rows["parameters"].str.contains("C=0.25").any()


@pytest.mark.parametrize("method", [Knn(3), RandomForest(trees=2), Svm()])
def test_rows_that_scikit_learn_fits_are_not_reused_under_another_version(method, monkeypatch):
    study(methods=method, rounds=()).run("out")
    assert study(methods=method, rounds=()).run("out").computed == 0
    monkeypatch.setattr("simulate.core.origins.metadata", SimpleNamespace(version=lambda name: "9.9"))
    assert study(methods=method, rounds=()).run("out").computed == 4


def test_two_runs_that_overlap_leave_one_study_and_keep_the_other():
    is_drawing, may_end = threading.Event(), threading.Event()

    def slow(evidence):
        is_drawing.set()
        may_end.wait(30)
        return [Table("mine", "Mine", evidence.summary)]

    study(Tsybakov()).run("out")
    first = threading.Thread(target=study(findings=slow).run, args=("out",))
    first.start()
    is_drawing.wait(30)
    threading.Timer(1, may_end.set).start()
    study(Tsybakov()).run("out")
    first.join()
    assert all(
        "triangle" not in Path("out", name).read_text() for name in ("report.html", "results.csv", "summary.tex")
    )
    assert set(load("out").results["distribution"]) == {"tsybakov"}
    assert [path.parts[2] for path in Path("out").rglob("mine.csv")] == ["2"]


def test_files_of_two_reports_never_pass_for_one():
    study(Tsybakov()).run("out")
    other = Path("out/summary.csv").read_bytes()
    study().run("out")
    Path("out/summary.csv").write_bytes(other)  # as where a disk has no locks
    study().run("out")
    assert "tsybakov" not in Path("out/summary.csv").read_text()


def in_each_file(change):
    def damage(folder, _):
        for path in folder.rglob("*"):
            if path.is_file() and path.suffix not in (".parquet", ".png", ".pdf"):
                path.write_bytes(change(path.read_bytes()))

    return damage


def of_one(pattern, change):
    def damage(folder, k):
        if paths := sorted(folder.glob(pattern)):
            change(paths[k % len(paths)])

    return damage


HARMLESS = {
    "no ledger": of_one("simulate-files.txt", Path.unlink),
    "final newlines": in_each_file(lambda content: content + b"\n"),
    "no trailing space": in_each_file(lambda content: re.sub(rb" +\n", b"\n", content)),
    "CRLF": in_each_file(lambda content: content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")),
}
DAMAGE = HARMLESS | {
    "no seal": of_one(".report.json", Path.unlink),
    "a part lost": of_one("store/part-*", Path.unlink),
    "a part cut": of_one("store/part-*", lambda path: path.write_bytes(path.read_bytes()[:100])),
    "no parquet": lambda folder, _: [path.unlink() for path in list(folder.rglob("*.parquet"))],
    "no store": of_one("store", shutil.rmtree),
    "a plan lost": of_one("store/plan-*", Path.unlink),
    "a plan cut": of_one("store/plan-*", lambda path: path.write_text("{")),
    "notes lost": of_one("store/notes-*", Path.unlink),
    "a table lost": of_one("*.csv", Path.unlink),
    "a table edited": of_one("summary.csv", lambda path: path.write_text("mine")),
}
VERBS = {
    "run": lambda folder: study().run(folder),
    "run fewer": lambda folder: study(n=[16]).run(folder),
    "run more": lambda folder: study(replicates=3).run(folder),
    "run another": lambda folder: study(Tsybakov()).run(folder),
    "shard": lambda folder: study(Twonorm(2), shard="0/2").run(folder),
    "report": lambda folder: study().report(folder),
    "report FOLDER": report_folder,
    "load": load,
    "analyze": lambda folder: analyze(pd.DataFrame({"n": [8], "excess_risk": [0.1]}), folder),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_folder_runs_on_after_what_git_does_to_it(name):
    study().run("out")
    HARMLESS[name](Path("out"), 0)
    assert load("out").ok and study().run("out").computed == 0 and kept() == []
    HARMLESS[name](Path("out"), 0)
    assert study(Tsybakov()).run("out").ok and kept() == ["1"]


def rows_in(folder):
    """The results that any file holds, by their values."""
    found = Counter()
    for path in folder.rglob("*"):
        try:
            if path.name.startswith("part-"):
                rows = pd.DataFrame([row for own in pd.read_parquet(path)["rows.results"] for row in own])
            elif path.stem in ("results", "stored"):
                rows = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
            else:
                continue
        except (ValueError, KeyError):
            continue
        found.update(zip(rows["excess_risk"].round(12), rows["excess_phi_risk"].round(9), strict=True))
    return set(found)


@settings(max_examples=80 if SOAKING else 12)
@given(
    st.sampled_from([None, None, "38a5657"]),
    st.lists(st.tuples(st.lists(st.sampled_from(list(DAMAGE)), max_size=2), st.sampled_from(list(VERBS))), max_size=4),
    st.integers(0, 9),
)
def test_after_any_damage_a_verb_keeps_every_row_or_is_refused_untouched(release, steps, k):
    folder = Path(tempfile.mkdtemp(dir="."), "out")
    if release:
        shutil.copytree(FIXTURES / "folders" / release / "plain", folder)
    else:
        study().run(folder)
    for damages, verb in steps:
        for name in damages:
            DAMAGE[name](folder, k)
        files, rows = snapshot(folder), rows_in(folder)
        try:
            VERBS[verb](folder)
        except (InputError, FileNotFoundError):
            assert snapshot(folder) == files
        assert rows <= rows_in(folder)
