"""The folders that each release wrote open whole. tests/fixtures/folders has one for each, beside the code it ran."""

import itertools
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulate.core import files
from simulate.study import Study, analyze, load
from tests.conftest import FIXTURES, QUICK, SOAKING, snapshot, soak

RELEASES = ["687b6f7", "f4d4715", "d66b689"]
OWN = ["--config-dir", "conf", "experiment=own", "output_dir=out"]
AS_WRITTEN = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="a lambda's released key holds positions that only Python 3.11 gives it"
)


def unpack(release):
    shutil.copytree(FIXTURES / "folders" / release, ".", dirs_exist_ok=True)
    return {path.stem: pd.read_parquet(path) for path in Path("out").glob("*.parquet")}


def leave_only_the_store():
    Path("out/store").rename("store")
    shutil.rmtree("out")
    Path("out").mkdir()
    Path("store").rename("out/store")


def assert_has(found, expected):
    plain = [
        rows[expected.columns].astype(object).where(rows[expected.columns].notna(), "") for rows in (found, expected)
    ]
    assert plain[0].to_numpy().tolist() == plain[1].to_numpy().tolist()


def read(name):
    return pd.read_csv(f"out/{name}.csv")


@pytest.fixture
def live(cli, capsys, monkeypatch):
    """Runs or reports a release's own study, and returns the status and the output."""

    def live(release, verb, *words):
        if release != "f4d4715":
            return cli(verb, *OWN, "executor=serial", *words)[:2]
        monkeypatch.setattr(sys, "argv", ["script.py", verb])
        with pytest.raises(SystemExit) as ending:
            runpy.run_path("script.py", run_name="__main__")
        return int(ending.value.code), capsys.readouterr().out

    return live


@pytest.mark.parametrize("release", RELEASES)
def test_a_complete_folder_opens_whole_without_its_code(release, cli):
    tables = unpack(release)
    for path in Path().glob("*.py"):
        path.unlink()
    written = {
        name: read(name)
        for name in ("results", "summary", "verdicts", "comparisons")
        if Path(f"out/{name}.csv").exists()
    }
    before = snapshot("out")
    loaded = load("out")
    assert snapshot("out") == before
    assert loaded.ok
    for name, rows in tables.items():
        assert_has(loaded.tables[name], rows)
    assert len(loaded.tables["stored"]) == len(tables["results"])
    assert cli("report", "out")[0] == 0
    for name, rows in written.items():
        assert_has(read(name), rows)
    after = snapshot("out")
    assert json.loads(after["store/format.json"]) == {"format": 2}
    assert all(
        after[name] == content
        for name, content in before.items()
        if name.startswith(("store/part", "figures", "tables"))
    )
    assert not [name for name, content in after.items() if b"someone" in content]
    assert_frame_equal(load("out").verdicts, loaded.verdicts)


def test_an_old_report_keeps_its_own_sentences_and_figures(cli):
    unpack("d66b689")
    cli("report", "out")
    page = Path("out/report.html").read_text()
    assert load("out").findings[0] == "There are 5 curves & one figure."
    assert all(text in page for text in ("My &lt;figure&gt;", "The last means.", "data:image/png"))


@AS_WRITTEN
@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("state", [soak("complete"), "shard"])
def test_the_live_study_finds_all_its_rows(release, state, live):
    results = unpack(release)["results"]
    if state == "shard":
        leave_only_the_store()
        alone = load("out")
        assert alone.tables["stored"]["case"].isna().all()
        assert set(alone.tables["stored"]["excess_risk"]) == set(results["excess_risk"])
        assert "unlabelled" in " ".join(alone.notices)
    assert live(release, "report")[0] == 0
    assert_has(pd.read_parquet("out/results.parquet"), results)
    assert_has(load("out").results, results)
    assert load("out").tables["stored"]["case"].notna().all()


@pytest.mark.parametrize("release", RELEASES)
def test_tables_that_show_only_some_rows_label_those_and_lose_none(release, home):
    results = unpack(release)["results"]
    narrow = results[results["n"] == results["n"].min()]
    narrow.to_parquet("out/results.parquet", index=False)
    Path("out/verdicts.csv").unlink()
    loaded = load("out")
    assert_has(loaded.results, narrow)
    assert loaded.tables["stored"]["case"].notna().sum() == len(narrow)
    assert set(loaded.tables["stored"]["excess_risk"]) == set(results["excess_risk"])


def test_a_run_keeps_exact_rows_and_computes_sampled_ones_again(live):
    results = unpack("d66b689")["results"]
    assert "Computing 10 tasks" in live("d66b689", "run", "references=false")[1]
    assert_has(pd.read_parquet("out/results.parquet").query("case == 'boosted'"), results.query("case == 'boosted'"))


def test_a_run_reuses_what_is_right_and_recomputes_the_rest(live):
    results = unpack("d66b689")["results"]
    status, output = live("d66b689", "run", "references=false")
    assert status == 0
    assert "Computing 10 tasks" in output  # all but those of boosting, whose risks are exact
    assert_has(pd.read_parquet("out/results.parquet").query("case == 'boosted'"), results.query("case == 'boosted'"))


@AS_WRITTEN
def test_rows_that_were_wrong_are_shown_but_a_run_computes_them_again(live):
    results = unpack("687b6f7")["results"]
    status, output = live("687b6f7", "run", "cases=[built_in,corrected]", "references=false")
    assert status == 0
    assert "corrected: recomputed, since an earlier release" in output
    stored = load("out").tables["stored"]
    assert len(stored) == len(results) + 4
    assert stored.groupby("case")["key"].nunique()[["built_in", "corrected"]].tolist() == [4, 4]


def test_rows_that_an_old_marker_has_retired_stay_retired(home):
    from simulate.store.disk import Store

    unpack("d66b689")
    store = Store(Path("out/store"))
    index = store.read().index.to_pandas()
    key = load("out").tables["stored"].query("case == 'tuned'")["key"].iloc[0]
    store.retire(index.loc[index["key"] == key, "origin"].iloc[0], list(store.formats()))
    assert "tuned" not in set(load("out").tables["stored"]["case"])


def test_an_old_table_is_not_replaced_once_its_part_is_lost(cli):
    unpack("d66b689")
    parts = [part for part in Path("out/store").glob("part-*") if "rows.results" in pd.read_parquet(part)]
    parts[0].unlink()
    before = snapshot("out")
    assert not load("out").ok
    assert (cli("report", "out")[0], snapshot("out")) == (2, before)


def test_a_file_that_the_user_put_in_an_old_folder_stays_the_users(cli):
    unpack("d66b689")
    Path("out/summary.tex").write_text("edited")
    status, _, error = cli("report", "out")
    assert (status, "summary.tex" in error, Path("out/summary.tex").read_text()) == (2, True, "edited")


def assert_nothing_is_lost(cli, tables, figure):
    assert_has(load("out").results, tables["results"])
    assert cli("report", "out")[0] == 0
    for name, rows in tables.items():
        assert_has(pd.read_parquet(f"out/{name}.parquet"), rows)
    assert len(read("comparisons")) == 12
    assert Path("out/figures/mine.pdf").read_bytes() == figure


@pytest.mark.soak
def test_a_migration_that_is_stopped_at_a_write_loses_nothing(cli, monkeypatch):
    """The report that follows it is stopped too, at its first table or later."""
    for survived in range(16) if SOAKING else (2, 5):
        shutil.rmtree("out", ignore_errors=True)
        tables, writes = unpack("d66b689"), itertools.count()
        figure = Path("out/figures/mine.pdf").read_bytes()

        def fsync(file, survived=survived, writes=writes):
            if next(writes) == survived:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(files.os, "fsync", fsync)
            assert cli("report", "out")[0] == 130
        assert_nothing_is_lost(cli, tables, figure)


KILLED = """
import os, sys
from simulate.cli import main
from simulate.study import load
left = int(sys.argv[1])
def hook(event, arguments):
    global left
    if event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(hook)
main(["report", "out"])
"""


@pytest.mark.soak
@pytest.mark.parametrize("steps", np.random.default_rng(0).permutation(80)[:40].tolist())
def test_a_kill_at_a_random_point_loses_nothing(steps, cli):
    tables = unpack("d66b689")
    figure = Path("out/figures/mine.pdf").read_bytes()
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert subprocess.run([sys.executable, "-c", KILLED, str(steps)], env=environment).returncode == -9
    assert_nothing_is_lost(cli, tables, figure)


def test_an_old_analysis_is_replaced_in_its_own_folder(home):
    pd.DataFrame({"n": [8, 8], "excess_risk": [0.1, 0.2]}).to_csv("t.csv", index=False)
    Path("results/t").mkdir(parents=True)
    old = {"provenance.json": '{"store_format": 1}', "summary.csv": "old", ".analysed": str(home / "t.csv")}
    for name, text in old.items():
        Path("results/t", name).write_text(text)
    assert analyze("t.csv").report == Path("results/t/report.html")
    assert not Path("results/t/.analysed").exists()


@pytest.mark.soak
def test_a_migration_is_the_same_in_every_process(home):
    unpack("d66b689")
    code = "import pathlib, simulate.store.folder as f; print(f.Folder(pathlib.Path('out')).manifests()[0].name)"
    names = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": str(seed)})
        for seed in range(6 if SOAKING else 2)
    }
    assert len(names) == 1


def test_a_folder_of_the_last_release_opens_whole_and_its_rows_are_reused(cli):
    shutil.copytree(FIXTURES / "folders" / "38a5657", ".", dirs_exist_ok=True)
    written, page = pd.read_parquet("plain/results.parquet"), Path("plain/report.html")
    assert_has(load("plain").results, written)
    assert cli("report", "plain")[0] == 0
    studies = runpy.run_path("script.py")
    assert studies["plain"]().report("plain").ok and studies["plain"]().run("plain").computed == 0
    assert_has(pd.read_parquet("plain/results.parquet"), written)
    assert not Path("plain/earlier").exists() and "partial" not in page.read_text()


@pytest.mark.parametrize("verb", ["report", "another study"])
def test_what_an_earlier_release_published_of_a_table_is_not_published_again(verb, cli):
    shutil.copytree(FIXTURES / "folders" / "38a5657" / "private", "out")
    assert "Zelda" in Path("out/report.html").read_text() and "Zelda" in Path("out/warnings.csv").read_text()
    rows = read("results")
    if verb == "report":
        said = cli("report", "out")[1]
    else:
        said = str(Study(n=[8], **QUICK).run("out"))
        assert_has(read("earlier/1/results"), rows)
    assert "store/ may hold values" in " ".join(said.split())
    assert not [name for name, content in snapshot("out").items() if b"Zelda" in content and "store/" not in name]


def test_a_complete_folder_is_whole_although_this_release_would_plan_further_jobs():
    shutil.copytree(FIXTURES / "folders" / "38a5657", ".", dirs_exist_ok=True)
    later = runpy.run_path("script.py")["plain"](references=True, far_n=[64])
    assert later.report("plain").ok
    assert later.run("plain").computed > 0
