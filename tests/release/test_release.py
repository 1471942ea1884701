"""Programs and folders of the release keep working."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulate.config.load import load
from simulate.core.identity import digest
from simulate.store import legacy
from simulate.store.disk import Store
from tests.conftest import AS_WRITTEN, FIXTURES
from tests.release import pins

PINS = json.loads(pins.FILE.read_text())
CORRECTED = ("method=bounded_step", "method=l1_constrained", "method=l1_penalized", "learner=tree")
FIRST_CASES = {
    "verdict_calibration": ["triangle", "checkerboard", "1-NN"],
    "mease_wyner": ["trees", "stumps", "exact_stumps", "1-NN"],
}
OWN = ["--config-dir", "conf", "experiment=own", "output_dir=."]


@pytest.mark.parametrize("choice", PINS["parts"])
def test_each_built_in_part_keeps_its_keys_and_values(choice, home):
    found, pinned = pins.fitted(choice, "out"), PINS["parts"][choice]
    is_corrected = choice.split()[0] in CORRECTED  # rounding decided some labels, so only the 0-1 risk may differ
    values, expected = (np.array(side["values"])[:, int(is_corrected) :] for side in (found, pinned))
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-12)
    if is_corrected:
        assert set(found["keys"]).isdisjoint(pinned["keys"])
    elif "=sklearn" not in choice:  # an outside estimator's version is in its keys
        assert found["keys"] == pinned["keys"]
    for name, columns in PINS["columns"].items():
        assert set(columns) - {"rounds_done", "stopped"} <= set(pd.read_csv(f"out/{name}.csv"))


@pytest.mark.parametrize("name", PINS["experiments"])
def test_each_experiment_keeps_its_keys(name):
    study = load([f"experiment={name}"])
    earlier = legacy.Earlier(study.plan, Store(Path("unused")))
    cases = [case for case in study.cases if case.label in FIRST_CASES.get(name, [case.label])]
    owners = {"", *(case.label for case in cases)}
    requests = [r for r in study.plan.requests if r.owner in owners and r.table not in legacy._TABLES]
    requests = [request for request in requests if request.columns.get("sampling") != "counts"]
    for case in cases if study.design.references is True else ():
        requests += [study.plan.identities.job(job, case, case.seed) for job in legacy._grid_jobs(case)]
    assert digest(sorted(set(map(earlier.first_key, requests)))) == PINS["experiments"][name]


def test_public_names_keep_their_parameters_in_order():
    now = pins.signatures()
    for name, parameters in PINS["signatures"].items():
        assert now[name].split()[: len(parameters.split())] == parameters.split(), name


@pytest.fixture
def own(home):
    shutil.copytree(FIXTURES / "store_v1_own", home, dirs_exist_ok=True)
    return pd.read_csv("results.csv")


@AS_WRITTEN
def test_a_released_folder_with_a_users_classes_opens_whole(own, cli):
    status, output, _ = cli("report", *OWN)
    assert status == 0 and Path("findings.txt").read_text() in output
    assert_frame_equal(pd.read_csv("results.csv")[own.columns], own, check_exact=True)
