"""A file that outside code opens is part of that code.

On Tsybakov's distribution, a cut at c has the excess (c − ½)².
"""

import dataclasses
import importlib
import json
import sqlite3
import sys
from pathlib import Path

import pytest

from simulate.adapters import reads
from simulate.distributions import Tsybakov
from simulate.study import Local, Serial, Study
from simulate.sweep.standard import TrueRisk
from tests.conftest import QUICK, soak

SIZES = [8, 16, 32]
LAB = """
import functools, json, sqlite3, tempfile
from pathlib import Path
import numpy as np, pandas as pd

def cut(c): return lambda Z: Z[:, 0] - c
def plain(X, y): return cut(json.loads(Path("cuts.json").read_text())[str(len(y))])
def middle_only(X, y): return plain(X, y) if len(y) == 16 else cut(0.6)
def by_pandas(X, y): return cut(pd.read_json("cuts.json", typ="series", convert_axes=False)[str(len(y))])
def unrepeatable(X, y): return lambda Z, f=plain(X, y), e=np.random.default_rng().random(): f(Z) + 1e-4 * e
def optional(X, y):
    try: return cut(float(Path("override.txt").read_text()) if len(y) == 16 else 0.6)
    except FileNotFoundError: return cut(0.6)
def from_database(X, y):
    return cut(sqlite3.connect("cuts.db").execute("select c from cuts").fetchone()[0] if len(y) == 16 else 0.6)

@functools.cache
def settings(): return json.loads(Path("cuts.json").read_text())
settings()
def cached(X, y): return cut(settings()[str(len(y))])
def cached_too(X, y): return cut(settings()[str(len(y))] + 0)

def scratch(X, y):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        Path(folder, "draft").write_text("0.6")
        Path(folder, "draft").rename(Path(folder, "c"))
        with open("log.txt", "a") as log: log.write("fitted")
        return cut(float(Path(folder, "c").read_text()))
def reading(path): return lambda X, y: cut(float(Path(path).read_text()))
"""


def set_middle(c):
    Path("cuts.json").write_text(json.dumps({8: 0.6, 16: c, 32: 0.6}))
    with sqlite3.connect("cuts.db") as database:
        database.executescript(f"drop table if exists cuts; create table cuts as select {c} as c")
    database.close()
    if c != 0.6:
        Path("override.txt").write_text(str(c))


@pytest.fixture
def lab(home):
    Path("lab.py").write_text(LAB)
    set_middle(0.6)
    sys.path.insert(0, str(home))
    return importlib.import_module("lab")


def run(methods, executor=None, **options):
    outcome = Study(
        Tsybakov(),
        methods,
        SIZES,
        **QUICK
        | {"replicates": 1, "measurements": [TrueRisk(points=2048)], "executor": executor or Serial()}
        | options,
    ).run("out")
    assert outcome.ok, outcome
    return outcome.results.query("n == 16").set_index("method")["excess_risk"].round(2).to_dict(), outcome


@pytest.mark.parametrize("executor", [Serial(), soak(Local(1))], ids=["serial", "local"])
def test_an_edit_that_shows_only_at_a_middle_size_is_seen(executor, lab):
    names = ["plain", "middle_only", "by_pandas", "unrepeatable", "optional", "from_database", "cached", "cached_too"]
    methods = {name: getattr(lab, name) for name in [*names, "scratch"]}
    assert run(methods, executor)[0] == dict.fromkeys(methods, 0.01)
    set_middle(0.9)
    excesses, outcome = run(methods, executor, verify=False)
    assert excesses == dict.fromkeys(names, 0.16) | {"scratch": 0.01}
    assert outcome.computed == len(names) * len(SIZES)
    assert "plain: recomputed, since the data file cuts.json" in " ".join(outcome.notices)
    assert run(methods)[1].computed == 0


def test_only_the_code_that_read_a_file_is_run_again(lab):
    methods = {name: lab.reading(f"{name}.txt") for name in "ab"}
    for name in methods:
        Path(f"{name}.txt").write_text("0.6")
    run(methods)
    Path("a.txt").write_text("0.9")
    excesses, outcome = run(methods)
    assert (excesses, outcome.computed) == ({"a": 0.16, "b": 0.01}, 3)


def test_a_file_outside_the_project_is_checked_through_the_code(lab, home, monkeypatch):
    def method(X, y):
        return lab.cut(json.loads((home / "cuts.json").read_text())[str(len(y))])

    Path("project").mkdir()
    monkeypatch.chdir("project")
    assert [run({"m": method})[1].computed for _ in range(2)] == [3, 0]
    (home / "cuts.json").write_text(json.dumps({8: 0.6, 16: 0.9, 32: 0.6}))
    assert run({"m": method})[0] == {"m": 0.16}


def test_an_edit_during_a_run_is_named(lab):
    def method(X, y):
        score = lab.plain(X, y)
        set_middle(0.9)
        return score

    assert "changed during this run" in " ".join(run({"m": method})[1].notices)


def test_the_verbs_that_compute_nothing_name_an_edited_file(lab, cli):
    words = ["experiment=adaboost_consistency", "method={_target_:lab.plain,_partial_:true}", "sweep.n=[8,16]"]
    words += ["sweep.replicates=1", "references=false", "standard_figures=false", "executor=serial", "output_dir=out"]
    assert "cuts.json" not in cli(*words)[1] + cli("status", *words)[1]
    set_middle(0.9)
    for verb in ("plan", "status", "report"):
        assert "rest on cuts.json, which changed since" in cli(verb, *words)[1]


def test_what_one_dataclass_reads_is_not_remembered_for_another():
    first, second = (dataclasses.make_dataclass(name, [name]).__init__.__code__ for name in ("path", "size"))
    assert reads.name_of(first) != reads.name_of(second)
