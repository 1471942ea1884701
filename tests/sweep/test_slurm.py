"""Against a real Slurm, such as the one that .ci/with-slurm starts."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simulate.distributions import MarginalEta, Table, Tsybakov
from simulate.methods import AdaBoost
from simulate.study import Dask, Serial, Slurm, Study
from simulate.sweep import slurm_queue
from tests.conftest import QUICK, snapshot
from tests.processes import STUDY, TASKS, alive, assert_undisturbed, finish, samples, stored_tasks, wait_for

# The tests submit jobs, so they never use a cluster that merely happens to be there.
needs_slurm = pytest.mark.skipif(
    not os.environ.get("SLURM_TEST_DIR") and not os.environ.get("REQUIRE_SLURM"), reason="run under .ci/with-slurm"
)
RUN = [*STUDY, "output_dir=out", "executor=slurm", "executor.array_size=2", "executor.cpus=1", "executor.memory_gb=1"]


def jobs():
    """The ids and names of the live jobs that were submitted from this folder."""
    listing = subprocess.run(
        ["squeue", "-h", "-r", "-o", "%i %j %Z"], capture_output=True, text=True, check=True
    ).stdout
    return {words[0]: words[1] for words in map(str.split, listing.splitlines()) if words[2] == str(Path.cwd())}


@needs_slurm
def test_a_cluster_gives_the_same_numbers(launch, cli, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "from_a_profile")
    options = [
        "executor.cpus=2",
        "executor.partition=debug",
        "executor.time='00:10:00'",
        "executor.options.comment=mine",
    ]
    status, output = finish(launch(*RUN, *options, "executor.setup=['touch prepared']", "executor.wait=true"))
    assert status == 0 and "Report: out/report.html" in output and Path("prepared").exists()
    script = "".join(path.read_text() for path in Path("out/slurm").glob("*.sh"))
    assert all(
        f"#SBATCH --{option}" in script
        for option in ("partition=debug", "time=00:10:00", "comment=mine", "dependency=afterany:")
    )
    assert len(samples()) - TASKS in (8, 12, 16, 20)  # four small fits are made here, and by each worker
    assert_undisturbed(cli)


@needs_slurm
def test_only_what_is_neither_done_nor_queued_is_submitted(launch, cli, monkeypatch):
    status, output = finish(launch(*RUN, "executor.setup=['export FAULT=hang']"))
    assert status == 0 and f"Submitted {TASKS} tasks as 2 jobs" in output
    wait_for(Path("hanging").exists, "a job to start")
    with monkeypatch.context() as patch:
        patch.setenv("SQUEUE_PARTITION", "elsewhere")
        status, output, _ = cli(*RUN)
    assert status == 0 and "Nothing to submit" in output

    subprocess.run(["scancel", *jobs()], check=True)
    wait_for(lambda: not jobs() and not any(alive(pid) for pid, _ in samples()), "the jobs and their workers to end")
    kept = stored_tasks()
    status, output, _ = cli(*RUN)
    assert status == 0 and int(re.search(r"Submitted (\d+) tasks", output)[1]) == TASKS - kept
    wait_for(lambda: not jobs(), "the array and the report job")
    assert_undisturbed(cli)  # the report job wrote these tables


@needs_slurm
@pytest.mark.soak
def test_a_requeued_job_goes_on_where_it_was(launch, cli):
    words = ["executor.array_size=1", "executor.setup=['export FAULT=hang']", "executor.options.mem-per-cpu=1500M"]
    assert finish(launch(*RUN, *words))[0] == 0
    wait_for(lambda: Path("hanging").exists() and stored_tasks() == TASKS - 2, "all that can finish")
    job = next(job for job, name in jobs().items() if name == "simulate")
    subprocess.run(["scontrol", "requeuehold", job], check=True)
    assert "Nothing to submit" in cli(*RUN, *words)[1]
    wait_for(lambda: not any(alive(pid) for pid, _ in samples()), "the workers to end")
    drawn = len(samples())
    Path("release").touch()
    subprocess.run(["scontrol", "release", job], check=True)
    wait_for(lambda: not jobs(), "the job to run again")
    assert len(samples()) - drawn == 2 + 3 + 4  # a stored task at each size is checked, and so is the worker
    assert "--mem=" not in "".join(path.read_text() for path in Path("out/slurm").glob("*.sh"))


@needs_slurm
@pytest.mark.soak
def test_a_study_of_live_objects_settles_on_a_cluster_whose_arrays_are_small(home):
    """One stump cannot fit a valley. Five replicates are too few to say so, and the budget is too large to bind."""

    def study(executor):
        parts = MarginalEta(lambda X: abs(2 * X[:, 0] - 1)), AdaBoost(), [256, 512, 1024, 2048, 4096, 8192]
        options = {"references": False, "standard_figures": False, "executor": executor}
        return Study(*parts, rounds=[1], alpha=[], replicates=5, settle=10, **options)

    outcome = study(Slurm(array_size=50, cpus=1, memory_gb=1, wait=True)).run("out")
    assert outcome.ok and outcome.overall["verdict"].item() == "plateau" and outcome.results["replicate"].max() > 4
    assert outcome.overall["floor_low"].item() < 1 / 8 < outcome.overall["floor_high"].item()
    assert outcome.results.equals(study(Serial()).run().results)


@needs_slurm
def test_a_job_that_sbatch_refuses_is_bad_input(launch):
    status, output = finish(launch(*RUN, "executor.partition=nowhere"))
    assert status == 2 and "invalid partition" in output.lower() and "Traceback" not in output


def test_what_is_missing_for_slurm_is_named(cli, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    status, _, error = cli("experiment=adaboost_consistency", "executor=slurm")
    assert status == 2 and "no sbatch" in error
    monkeypatch.setattr(slurm_queue, "find_spec", lambda _: None)
    status, _, error = cli("experiment=adaboost_consistency", "executor=slurm")
    assert status == 2 and "pip install '.[slurm]'" in error


@needs_slurm
@pytest.mark.soak
def test_a_live_edit_of_a_module_reaches_the_cluster(home):
    Path("live.py").write_text("class Cut: c = 0.6\ndef method(X, y): return lambda Z: Z[:, 0] - Cut.c")
    sys.path.insert(0, str(home))
    live = importlib.import_module("live")
    live.Cut.c = 0.9
    cluster = Slurm(array_size=1, cpus=1, memory_gb=1, wait=True)
    study = Study(Tsybakov(), live.method, [8], replicates=1, standard_figures=False, executor=cluster)
    assert study.run("out").results["excess_risk"].item() == pytest.approx(0.16, abs=1e-3)


OWN = """
import os, time, warnings

def cut_at(X, y):
    return lambda Z: Z[:, 0] - float(os.environ.get("CUT", 0.5))

def quoting(X, y):
    print(X[:, 0].tolist())
    warnings.warn(str(X[:, 0].tolist()))
    if len(y) == 13:
        raise ValueError(X[:, 0].tolist())
    return lambda Z: Z[:, 0] - X.mean()

def slow(X, y):
    time.sleep(0.5)
    return lambda Z: Z[:, 0] - X.mean()
"""


@pytest.fixture
def own(home):
    Path("own.py").write_text(OWN)
    sys.path.insert(0, str(home))
    return importlib.import_module("own")


@needs_slurm
@pytest.mark.soak
def test_a_job_whose_environment_gives_other_numbers_stores_none_and_is_named(own):
    executor = Slurm(array_size=1, cpus=1, setup=["export CUT=0.9"], wait=True)
    outcome = Study(Tsybakov(), own.cut_at, [40], **QUICK | {"executor": executor}).run("out")
    assert outcome.results.empty and "does not compute cut_at on tsybakov" in str(outcome)


@needs_slurm
@pytest.mark.soak
def test_no_log_holds_a_value_of_the_table(own):
    Path("t.csv").write_text("salary,eta\n" + "".join(f"7{k}321,0.{k}\n" for k in range(100, 130)))
    executor = Slurm(array_size=1, cpus=1, wait=True)
    outcome = Study(Table("t.csv"), own.quoting, [13, 20], **QUICK | {"executor": executor}).run("out")
    assert len(outcome.failures) == len(outcome.results) == 2 and list(Path("out/slurm").glob("*_log.out"))
    assert not [name for name, content in snapshot("out").items() if re.search(rb"\b7\d{3}321\b", content)]


@needs_slurm
@pytest.mark.soak
def test_dask_workers_come_and_go_as_the_queue_makes_them(own):
    jobqueue = pytest.importorskip("dask_jobqueue")
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    mortal = ["--lifetime", "25s", "--lifetime-stagger", "2s", "--host", "127.0.0.1", "--no-dashboard"]
    with jobqueue.SLURMCluster(
        cores=1, memory="1500MiB", worker_extra_args=mortal, scheduler_options=private, log_directory="logs"
    ) as cluster:
        cluster.adapt(minimum=0, maximum=1)
        found = Study(Tsybakov(), own.slow, [20], **QUICK | {"executor": Dask(cluster), "replicates": 50}).run()
    assert found.ok and len(found.results) == 50
    assert len(list(Path("logs").glob("*.err"))) > 1
