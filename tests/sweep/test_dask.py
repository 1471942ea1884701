"""Dask on real clusters. One is of processes that were started apart, in another folder, without the user's modules."""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import types
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest

import simulate
from simulate.core import InputError
from simulate.distributions import Tsybakov, Twonorm
from simulate.methods import AdaBoost
from simulate.store.disk import Store
from simulate.study import Dask, Serial, Study, load
from simulate.sweep import dask, proof, remote
from tests.conftest import QUICK, assert_same, soak

distributed = pytest.importorskip("distributed")

LAB = """
import os, signal, time
import numpy as np

SHIFT = 0.0

def noisy(X, y):
    from lab_parts.late import scale
    w = y @ X + scale() * np.random.normal(size=X.shape[1])
    time.sleep(0.002)  # so that threads would interleave
    return lambda Z, shift=SHIFT + np.random.normal() / 9: Z @ w + shift

def awkward(X, y, how="", marker=""):
    if len(y) == 13 and not os.path.exists(marker):
        if marker:
            open(marker, "w").write(str(os.getpid()))
        if how == "hang":
            time.sleep(60)
        os.kill(os.getppid() if how == "worker" else os.getpid(), signal.SIGKILL)
        time.sleep(5)
    return lambda Z: Z @ (y @ X)
"""


@pytest.fixture
def lab(home):
    Path("lab.py").write_text(LAB)
    Path("lab_parts").mkdir()
    Path("lab_parts/__init__.py").touch()
    Path("lab_parts/late.py").write_text("def scale():\n    return 2.0\n")
    sys.path.insert(0, str(home))
    return importlib.import_module("lab")


@contextmanager
def cluster(folder, **variables):
    """A scheduler and a worker of two threads. It yields the address, and the scheduler's process."""
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"} | variables
    shared = ["--scheduler-file", "address.json", "--host", "127.0.0.1", "--no-dashboard"]
    started = [
        subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{program}", *shared, *own],
            cwd=folder,
            env=environment,
            stderr=subprocess.DEVNULL,
        )
        for program, own in (
            ("dask_scheduler", ["--port", "0", "--dashboard-address", "127.0.0.1:0"]),
            ("dask_worker", ["--nthreads", "2", "--dashboard-address", "127.0.0.1:0"]),
        )
    ]
    try:
        with distributed.Client(scheduler_file=str(folder / "address.json"), set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield json.loads((folder / "address.json").read_text())["address"], started[0]
    finally:
        for process in started:
            for each in (
                [*psutil.Process(process.pid).children(recursive=True), process] if process.poll() is None else ()
            ):
                each.kill()
            process.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("elsewhere")) as (address, _):
        yield address


def awkward_study(lab, executor, **how):
    grid = {f"method.{name}": [value] for name, value in how.items()}
    return Study(Twonorm(3), lab.awkward, [10, 13, 20], grid=grid, **QUICK | {"executor": executor, "replicates": 1})


def test_threads_of_a_worker_without_the_users_files_give_the_serial_rows(lab, address, monkeypatch):
    lab.SHIFT = 8.0
    options = {"n": [10, 20], "far_n": [40], "replicates": 6, "references": "limits", "standard_figures": False}
    serial = Study(Twonorm(3), {"own": lab.noisy}, executor=Serial(), **options).run()
    modules_of = remote.modules_of  # one file that the worker cannot see makes it use its copies of all
    monkeypatch.setattr(remote, "modules_of", lambda *given: modules_of(*given) | {"/nowhere/x.py": ("x.py", b"")})
    found = Study(Twonorm(3), {"own": lab.noisy}, executor=Dask(address), **options).run()
    assert found.ok
    assert_same(found, serial)
    assert found.tables["far"]["excess_risk"].tolist() == serial.tables["far"]["excess_risk"].tolist()


@pytest.mark.soak
def test_a_local_cluster_of_its_own_gives_the_serial_rows_and_resumes(sweep):
    assert_same(sweep("executor=dask", folder="dask"), sweep(folder="serial"))
    assert sweep("executor=dask", folder="dask").computed == 0


@pytest.mark.soak
def test_a_client_that_was_given_stays_open():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as local,
        distributed.Client(local) as client,
    ):
        for executor in (Dask(), Dask(client), Dask(local)):
            found = Study(Twonorm(3), AdaBoost(), [20], **QUICK | {"executor": executor}).run()
            assert_same(found, Study(Twonorm(3), AdaBoost(), [20], **QUICK).run())
            assert client.status == "running"


@pytest.mark.soak
@pytest.mark.parametrize("how", ["fit", "worker"])
def test_a_death_in_a_fit_loses_no_row(lab, address, how, home):
    found = awkward_study(lab, Dask(address), how=how, marker=str(home / "died")).run()
    assert Path("died").exists()
    assert found.ok
    assert found.results["n"].tolist() == [10, 13, 20]


@pytest.mark.soak
@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("hang", "executor.timeout"),
        ("fit", "died twice"),
        ("worker", "Dask worker died"),
    ],
)
def test_a_task_that_never_ends_well_is_named_and_the_rest_finish(lab, address, how, cause):
    found = awkward_study(lab, Dask(address, timeout=1), how=how).run()
    assert found.results["n"].tolist() == [10, 20]
    (failure,) = found.failures.itertuples()
    assert "n = 13" in failure.label
    assert cause in failure.error


def when(path, process):
    while not (Path(path).exists() and Path(path).read_text()):
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.1)
    time.sleep(3)  # for the other tasks
    return psutil.Process(int(Path(path).read_text()))


@pytest.mark.soak
@pytest.mark.parametrize("event", ["interrupt", "lost scheduler"])
def test_a_run_that_is_cut_short_keeps_its_rows(lab, launch, home, event):
    (home / "elsewhere").mkdir()
    words = ["experiment=adaboost_consistency", "sweep.n=[10,13,20]", "sweep.replicates=1", "references=false"]
    words += ["method={_target_:lab.awkward,_partial_:true,how:hang,marker:begun}", "output_dir=out", "executor=dask"]
    with cluster(home / "elsewhere") as (address, scheduler):
        run = launch(*words, f"executor.client={address}")
        fit = when("begun", run)
        if event == "interrupt":
            run.send_signal(signal.SIGINT)
        else:
            scheduler.kill()
        assert "the same command resumes" in run.communicate(timeout=20)[0]
        assert event != "interrupt" or not fit.is_running()
    assert sorted(load("out").results["n"]) == [10, 20]


@pytest.mark.soak
def test_workers_of_another_version_are_refused(home):
    shutil.copytree(Path(simulate.__file__).parent, home / "other" / "simulate")
    with (home / "other/simulate/core/seeds.py").open("a") as file:
        file.write("# another\n")
    with cluster(home / "other") as (address, _), pytest.raises(InputError, match=r"has version .* of simulate"):
        Study(n=[10], **QUICK | {"executor": Dask(address)}).run()


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("simulate.sweep.dask.CONNECTING", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        where = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {where}"):
            Study(n=[10], **QUICK | {"executor": Dask(where)}).run()


def test_without_the_library_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"):
        Dask()


def cut_at(X, y):
    cut = float(os.environ.get("SIMULATE_TEST_CUT", 0.5)) + np.mean(y) / 50
    return lambda Z: Z[:, 0] - cut


@pytest.mark.parametrize(("cut", "is_refused"), [("0.9", True), soak("0.50001", False)])
def test_a_worker_whose_environment_gives_other_numbers_is_refused(cut, is_refused, address, monkeypatch):
    monkeypatch.setenv("SIMULATE_TEST_CUT", cut)
    options = QUICK | {"executor": Dask(address), "n": [40]}
    if is_refused:
        with pytest.raises(InputError, match="does not compute cut_at on tsybakov"):
            Study(Tsybakov(), by_value(cut_at), **options).run("out")
        assert load("out").results.empty
    assert Study(Tsybakov(), by_value(cut_at), verify=not is_refused, **options).run().ok


def fails_on_small_samples_elsewhere(X, y):
    if len(X) < 5000 and "SIMULATE_TEST_CUT" not in os.environ:
        raise RuntimeError("no kernel for small samples")
    cut = float(os.environ.get("SIMULATE_TEST_CUT", 0.5)) + np.mean(y) / 50
    return lambda Z: Z[:, 0] - cut


def test_a_worker_that_cannot_repeat_the_small_fits_stores_no_number(address, monkeypatch):
    monkeypatch.setenv("SIMULATE_TEST_CUT", "0.9")
    options = QUICK | {"executor": Dask(address), "n": [5000]}
    outcome = Study(Tsybakov(), by_value(fails_on_small_samples_elsewhere), **options).run()
    assert outcome.results.empty and len(outcome.failures)
    assert outcome.failures["error"].str.contains("no kernel for small samples").all()


def by_value(function):
    """As if a script had defined it."""
    return types.FunctionType(function.__code__, {"__name__": "__main__", "os": os, "np": np, "time": time})


@pytest.mark.soak
def test_a_worker_with_another_file_or_version_of_any_library_is_refused(address, home, monkeypatch):
    def reading(X, y):
        with open("weights.txt") as file:  # noqa: PTH123
            file.read()
        return lambda Z: Z[:, 0] - 0.5

    def importing(X, y):
        import mpmath

        return lambda Z: Z[:, 0] - float(mpmath.mpf(0.5))

    options = QUICK | {"executor": Dask(address), "n": [40]}
    Path("weights.txt").write_text("here")
    Path("there").mkdir()
    Path("there/weights.txt").write_text("there")
    context = remote.RunContext
    monkeypatch.setattr(dask, "remote", types.SimpleNamespace(**vars(remote)))
    dask.remote.RunContext = lambda name, mirror, modules, _, timeout: context(
        name, mirror, modules, str(home / "there"), timeout
    )
    with pytest.raises(InputError, match=r"its file weights\.txt is another"):
        Study(Tsybakov(), by_value(reading), **options).run()
    version = proof._version
    monkeypatch.setattr(proof, "_version", lambda name: "0.1" if name == "mpmath" else version(name))
    with pytest.raises(InputError, match="of mpmath"):
        Study(Tsybakov(), by_value(importing), **options).run()


def slow(X, y):
    time.sleep(0.5)
    return lambda Z: Z @ (y @ X)


@pytest.mark.soak
def test_workers_that_reach_their_lifetime_lose_no_row():
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    mortal = {"lifetime": "20s", "lifetime_restart": True, "n_workers": 1, "threads_per_worker": 1}
    with distributed.LocalCluster(**private, **mortal) as local, distributed.Client(local) as client:
        before = set(client.run(os.getpid).values())
        found = Study(Twonorm(2), by_value(slow), [20], **QUICK | {"executor": Dask(client), "replicates": 40}).run()
        client.wait_for_workers(1, timeout=60)
        assert not before & set(client.run(os.getpid).values())
    assert found.ok and len(found.results) == 40


@pytest.mark.soak
def test_a_fit_that_passes_a_workers_memory_fails_by_name():
    def greedy(X, y):
        if len(y) == 13:
            held = np.ones(1200 * 2**17)
            time.sleep(2 * held[0])
        return lambda Z: Z @ (y @ X)

    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, memory_limit="1GiB", **private) as local:
        found = Study(Twonorm(2), by_value(greedy), [13, 20], **QUICK | {"executor": Dask(local)}).run()
        with pytest.raises(InputError, match="memory_limit"):
            Study(Twonorm(20), AdaBoost(), [3_000_000], rounds=[1], **QUICK | {"executor": Dask(local)}).run()
    assert set(found.results["n"]) == {20} and len(found.results) == len(found.failures) == 2
    assert all("memory_limit" in error for error in found.failures["error"])


@pytest.mark.soak
def test_a_batch_comes_back_in_pieces_if_its_tasks_are_slower_than_was_thought(address, monkeypatch):
    monkeypatch.setattr(dask, "batched", lambda tasks, _: [tasks])
    options = QUICK | {"executor": Dask(address), "replicates": 16, "verify": False}
    found = Study(Twonorm(2), by_value(slow), [20], **options).run("out")
    assert found.ok and len(found.results) == 16
    assert max(len(part) for part in Store(Path("out/store")).read().parts.values()) < 16
