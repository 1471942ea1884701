"""Programs and folders of f4d4715 keep working."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulate.config.load import load
from simulate.distributions import Tsybakov
from simulate.store.disk import Store
from simulate.store.legacy import Earlier
from tests.conftest import AS_WRITTEN, FIXTURES
from tests.release import pins, second

PINS = json.loads(second.FILE.read_text())


@pytest.mark.parametrize("words", PINS["studies"])
def test_counts_limits_rules_and_metrics_keep_their_keys_and_values(words, home):
    found = second.stored(words, "out")
    for name, pinned in PINS["studies"][words].items():
        assert found[name]["keys"] == pinned["keys"]
        assert found[name]["sums"] == pytest.approx(pinned["sums"], rel=1e-6)
    for name, columns in PINS["columns"].items():
        assert set(columns) - {"rounds_done", "stopped"} <= set(pd.read_csv(f"out/{name}.csv"))


@pytest.mark.parametrize("name", PINS["experiments"])
def test_each_experiment_keeps_its_samples_and_clouds(name):
    pinned = PINS["experiments"][name]
    study = load([f"experiment={name}"])
    requests = study.plan.requests
    earlier = Earlier(study.plan, Store(Path("nowhere")))
    requests = [request for request in requests if request.owner in pinned["cases"] and not request.origin]
    # The key of a cloud now sees its stops, if a part has a revision. The rows under the earlier key are adopted.
    found = second.planned([replace(r, key=earlier.second_key(r)) if r.table == "population" else r for r in requests])
    # The first pins hold the references, which are now only read. The synthetic verdicts are those of a new rule.
    for table in set(pinned["keys"]) - {"references", "synthetic"}:
        assert found[table] == pinned["keys"][table], table


def test_public_names_keep_their_parameters_in_order():
    now = pins.signatures()
    for name, parameters in PINS["signatures"].items():
        before, after = ([word for word in words.split() if word[0] != "_"] for words in (parameters, now[name]))
        assert after[: len(before)] == before, name


@AS_WRITTEN
@pytest.mark.parametrize("verb", ["report", "run"])
def test_a_folder_that_a_script_wrote_with_its_own_code_opens_whole(verb, home):
    shutil.copytree(FIXTURES / "store_v1_study", home, dirs_exist_ok=True)
    before = {name: pd.read_parquet(f"out/{name}.parquet") for name in ("results", "population", "references")}
    done = subprocess.run([sys.executable, "script.py", verb], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "recomputed" not in done.stdout and "computed 0" in done.stdout
    for name in ("results", "population"):
        assert_frame_equal(pd.read_parquet(f"out/{name}.parquet")[before[name].columns], before[name], check_exact=True)
    assert len(pd.read_parquet("out/references.parquet")) == len(before["references"])
    fits = pd.concat(map(pd.read_parquet, (home / "out/store").glob("part-*")))
    assert (fits["rows.results"].str.len() > 0).sum() == len(before["results"])


def test_a_users_option_keeps_a_name_that_a_built_in_has_since_taken(home):
    for group, name, text in (
        ("distribution", "waveform", "_target_: simulate.distributions.Tsybakov"),
        ("experiment", "multiclass", "distribution: waveform\nsweep: {n: [8, 16], alpha: [0.5], replicates: 2}"),
    ):
        (home / "conf" / group).mkdir(parents=True)
        (home / "conf" / group / f"{name}.yaml").write_text(text)
    (case,) = load(["experiment=multiclass"], config_dir="conf").cases
    assert case.parts.distribution == Tsybakov()
