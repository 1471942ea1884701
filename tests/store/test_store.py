import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from simulate.core import InputError
from simulate.core.outside_text import traceback_of
from simulate.store import disk as store
from tests.conftest import SMALL, assert_same, snapshot, soak

MAIN = ["experiment=adaboost_consistency", *SMALL, "output_dir=out", "standard_figures=false"]


def test_a_second_run_computes_nothing(sweep):
    first, before = sweep(), snapshot("out/store")
    second = sweep("sweep.n=[64,16.0,32,32]", "sweep.alpha=0.5", "distribution.periods=2.0")
    assert (first.computed, second.computed) == (12, 0) and snapshot("out/store") == before
    assert_same(first, second)


def test_a_store_that_was_read_sees_new_parts_other_keys_and_damage(home):
    kept = store.Store(home / "store")
    kept.create()
    kept.append([store.Record("a", 0, "results", [{"x": 1.0}])])
    assert list(kept.read({"a"}).done["a"]) == [0] and not kept.read({"b"}).done
    assert pickle.dumps(kept) == pickle.dumps(store.Store(home / "store"))
    store.Store(home / "store").append([store.Record("b", 0, "results", [{"x": 2.0}])])
    assert list(kept.read({"b"}).done["b"]) == [0]
    for part in kept.folder.glob("part-*"):
        part.write_bytes(b"")
    assert len(kept.read({"b"}).skipped) == 2 and not kept.read({"b"}).done


@pytest.mark.parametrize("workers", [soak(1), 2])
def test_workers_and_none_give_identical_tables(workers, sweep):
    grid = [
        "method=adaboost,ls_svm,neural_net,random_forest",
        "distribution=twonorm",
        "sweep.n=[150]",
        "sweep.replicates=2",
        "method.trees=5",
        "method.max_iterations=20",
        "measurements.risk.points=256",
    ]
    assert_same(sweep(*grid), sweep(*grid, "executor=local", f"executor.n_jobs={workers}", folder="local"))


def test_growing_a_study_changes_no_row_and_computes_only_what_is_new(sweep):
    law = ["distribution=twonorm", "distribution.d=3", "measurements.risk.points=256", "measurements.curve.points=8"]
    small = sweep(*law)
    assert sweep(*law, "sweep.replicates=5").computed == 3
    larger = [
        *law,
        "sweep.replicates=5",
        "sweep.alpha=[0.5,-0.5]",
        "sweep.n=[8,16,32,64]",
        "method=logitboost,adaboost",
    ]
    grown = sweep(*larger)
    assert_same(grown, sweep(*larger, folder="fresh"))
    kept = grown.results.query("method == 'adaboost' and replicate < 4 and n > 8 and alpha != -0.5").reset_index(
        drop=True
    )
    assert_frame_equal(kept.drop(columns="case"), small.results.drop(columns="case"), check_exact=True)


def test_methods_see_the_same_samples_and_seeds_do_not(sweep):
    results = sweep("method=adaboost,logitboost", "seed=0,1", "sweep.alpha=[]", "sweep.rounds=[1]").results
    errors = results.pivot(index=["n", "replicate"], columns=["seed", "method"], values="train_error")
    assert errors[0, "adaboost"].equals(errors[0, "logitboost"]) and not errors[0, "adaboost"].equals(
        errors[1, "adaboost"]
    )


def test_shards_are_fixed_by_the_config_and_merge_by_copying(sweep, cli):
    whole = sweep(folder="whole")
    counts = [sweep(f"shard={k}/5", folder=f"shard{k}").computed for k in range(5)]
    assert sorted(counts) == [2, 2, 2, 3, 3] and not Path("shard0/report.html").exists()
    assert [sweep(f"shard={k}/5", folder="shared").computed for k in (3, 0)] == [counts[3], counts[0]]
    for k in range(5):
        assert cli("status", *MAIN)[0] == 1
        shutil.copytree(f"shard{k}/store", "out/store", dirs_exist_ok=True)
    merged = sweep()
    assert merged.computed == 0
    assert_same(merged, whole)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("no luck", "ValueError: no luck"),
        ("X has NaN.\n\nSee the guide:\n  an address", "ValueError: X has NaN. See the guide: an address"),
    ],
)
def test_the_cause_of_a_failure_is_the_last_exception_with_its_whole_message(message, cause):
    with pytest.raises(ValueError, match=message[:5]) as caught:
        raise ValueError(message) from KeyError("earlier")
    assert store.cause_of(traceback_of(caught.value)) == cause


def test_damaged_and_foreign_files_are_named_and_their_rows_recomputed(sweep):
    first = sweep()
    truncated, flipped, *_ = sorted(Path("out/store").glob("part-*"))
    truncated.write_bytes(truncated.read_bytes()[:300])
    content = bytearray(flipped.read_bytes())
    chunk = pq.read_metadata(flipped).row_group(0).column(1)
    content[chunk.dictionary_page_offset + chunk.total_compressed_size - 1] ^= 1
    flipped.write_bytes(content)
    Path("out/store/notes.txt").write_text("mine")
    pq.write_table(pa.table({"a": [1]}), "out/store/other.parquet")
    second = sweep()
    assert 0 < second.computed < first.computed and Path("out/store/notes.txt").exists()
    for name in (truncated.name, flipped.name, "notes.txt", "other.parquet"):
        assert any(name in notice for notice in second.notices)
    assert_same(first, second)


@pytest.mark.parametrize("marked", ["folder", "part", "plan"])
@pytest.mark.parametrize("verb", ["run", "report", "status", "plan", "report out"])
def test_a_newer_format_is_refused_untouched(marked, verb, cli):
    Path("out/store").mkdir(parents=True)
    if marked == "folder":
        Path("out/store/format.json").write_text(json.dumps({"format": store.FORMAT + 1}))
    elif marked == "plan":
        Path("out/store/plan-000001-a.json").write_text(json.dumps({"format": store.FORMAT + 1}))
    else:
        pq.write_table(
            pa.table({"a": [1]}, metadata={"simulate.store.format": str(store.FORMAT + 1)}), "out/store/part-0.parquet"
        )
    before = snapshot("out")
    status, _, error = cli(*verb.split(), *([] if " " in verb else MAIN))
    assert status == 2 and "Upgrade" in error and f"out/store has store format {store.FORMAT + 1}" in error
    assert snapshot("out") == before


def test_an_older_revision_is_shown_with_a_notice_never_mixed_and_recomputed(sweep, cli, monkeypatch):
    sweep()
    before = snapshot("out/store")
    monkeypatch.setattr(store, "REVISION", store.REVISION + 1)
    status, output, _ = cli("report", *MAIN)
    assert (
        status == 0
        and "revision of the numerics" in " ".join(output.split())
        and len(pd.read_csv("out/results.csv")) == 24
    )
    assert sweep("sweep.n=[128]").computed == 4
    assert cli("report", *MAIN, "sweep.n=[16,32,64,128]")[0] == 1
    assert set(pd.read_csv("out/results.csv")["n"]) == {16, 32, 64}
    again = sweep()
    assert (
        again.computed == 12
        and "revision" not in " ".join(again.notices)
        and before.items() <= snapshot("out/store").items()
    )


def test_a_tables_content_is_in_the_key_and_its_path_is_not(sweep):
    Path("a.csv").write_text("x,eta\n0,0.2\n1,0.9\n2,0.4\n")
    Path("b (copy).csv").write_text("X;Eta\n2;0,4\n0;0,2\n1;0,9\n")
    first = sweep("distribution=table", "distribution.path=a.csv")
    assert set(first.results["evaluator"]) == {"finite"}
    assert sweep("distribution=table", "distribution.path=b (copy).csv").computed == 0
    Path("a.csv").write_text("x,eta\n0,0.2\n1,0.9\n2,0.5\n")
    assert sweep("distribution=table", "distribution.path=a.csv").computed == 12


def test_code_that_was_edited_after_its_import_is_not_stored_as_the_new_code(sweep):
    Path("mine.py").write_text("def eta(X):\n    return X[:, 0]\n")
    sweep("distribution=marginal_eta", "distribution.eta=mine.eta")
    Path("mine.py").write_text("def eta(X):\n    return 1 - X[:, 0]\n")
    with pytest.raises(InputError, match="changed since it was imported"):
        sweep("distribution=marginal_eta", "distribution.eta=mine.eta")


def test_a_run_and_a_report_open_each_file_once(sweep, cli, monkeypatch):
    sweep()
    opened = []
    monkeypatch.setattr(
        pq, "ParquetFile", lambda path, plain=pq.ParquetFile, **k: opened.append(path) or plain(path, **k)
    )
    for verb in ("run", "report", "status"):
        opened.clear()
        assert cli(verb, "experiment=adaboost_consistency", *SMALL, "standard_figures=false", "output_dir=out")[0] == 0
        assert sorted(opened) == sorted(Path("out/store").resolve().glob("part-*"))
