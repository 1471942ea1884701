import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import simulate
from simulate.study import Study
from simulate.sweep import Job, machine
from tests.conftest import soak
from tests.processes import STUDY, TASKS, alive, assert_undisturbed, finish, samples, stored_tasks, wait_for

RUN = [*STUDY, "output_dir=out", "executor.n_jobs=2"]


def faulty(fault):
    return {**os.environ, "FAULT": fault}


@pytest.fixture
def here(launch, cli, monkeypatch):
    """Runs the study from this process, with a fault in its workers."""

    def here(fault, *words):
        with monkeypatch.context() as patch:
            patch.setenv("FAULT", fault)
            return cli(*RUN, *words)[:2]

    return here


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL, signal.SIGTERM], ids=lambda stop: stop.name)
@pytest.mark.soak
def test_a_stopped_run_resumes_and_leaves_no_worker(stop, launch, cli):
    process = launch(*RUN, env=faulty("hang"), start_new_session=True)
    wait_for(lambda: Path("hanging").exists() and stored_tasks(), "a stored batch and a running one")
    children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    # Ctrl-C reaches the whole group, and kill only the one process.
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    status, output = finish(process)
    assert status == (-stop if stop == signal.SIGKILL else 128 + stop) and "Traceback" not in output
    assert stop == signal.SIGKILL or "n = 32, replicate" in output
    wait_for(lambda: not any(map(alive, children)), "the workers to exit")
    kept, drawn = stored_tasks(), len(samples())
    assert cli(*STUDY, "output_dir=out", "executor=serial")[0] == 0
    assert 0 < kept < TASKS
    checked = len(samples()) - drawn - (TASKS - kept)
    assert checked in (1, 2, 3)  # one stored task at each size that has any
    assert_undisturbed(cli)


@pytest.mark.soak
def test_a_kill_in_the_middle_of_writing_a_part_loses_only_that_part(launch, cli):
    script = (
        "import os, sys; from simulate.cli import main; "
        "os.fsync = lambda file: os.path.exists('samples.log') and os.kill(os.getpid(), 9); "
        "main(sys.argv[1:])"
    )
    Path("out/store").mkdir(parents=True)
    Path("out/store/format.json").write_text('{"format": 2}')
    assert subprocess.run([sys.executable, "-c", script, *STUDY, "output_dir=out", "executor=serial"]).returncode == -9
    assert list(Path("out/store").glob(".*.tmp")) and stored_tasks() == 0
    assert cli(*STUDY, "output_dir=out", "executor=serial")[0] == 0
    assert_undisturbed(cli)


@pytest.mark.soak
def test_a_worker_that_is_killed_once_is_retried(here, cli):
    assert here("kill once", "executor.n_jobs=1")[0] == 0
    assert Path("killed").exists()
    assert_undisturbed(cli)


@pytest.mark.parametrize(
    ("fault", "workers", "cause"),
    [
        ("raise", 1, "no sample today"),
        soak("raise", 2, "no sample today"),
        soak("kill", 2, "died twice"),
        soak("kill", 1, "died twice"),
    ],
)
def test_a_task_that_always_fails_is_recorded_and_the_rest_finish(fault, workers, cause, here, cli, monkeypatch):
    status, output = here(fault, f"executor.n_jobs={workers}")
    assert status == 1 and cause in output
    assert "2 failed tasks" in Path("out/report.html").read_text()
    summary = pd.read_csv("out/summary.csv").query("metric == 'excess_risk' and schedule == 't = 3'").set_index("n")
    assert summary["failed"].to_dict() == {32: 2, 64: 0, 128: 0, 256: 0} and summary["replicates"][64] == 2
    assert pd.read_csv("out/verdicts.csv")["reason"].str.contains("failed").all()
    status, output, _ = cli("status", *RUN)
    assert status == 1 and "6 done, 2 failed, 0 missing" in output
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="no sample today"):
        patch.setenv("FAULT", "raise")
        cli(*shlex.split(output.splitlines()[-1])[3:])
    assert cli(*STUDY, "output_dir=out", "executor=serial")[0] == 0
    assert_undisturbed(cli)


@pytest.mark.soak
def test_two_runs_on_one_folder_double_no_rows(launch, cli):
    runs = [launch(*RUN, "executor.n_jobs=1", env=faulty("hang")) for _ in range(2)]
    wait_for(lambda: len({pid for pid, n in samples() if n == 32}) == 2, "both runs to reach the same tasks")
    Path("release").touch()
    assert [finish(process)[0] for process in runs] == [0, 0]
    assert stored_tasks() > TASKS
    assert_undisturbed(cli)


@pytest.mark.soak
def test_a_write_that_fails_for_want_of_room_keeps_what_was_stored(launch, cli):
    assert cli(*STUDY, "output_dir=out", "executor=serial", "sweep.n=[32]")[0] == 0
    before = Path("out/results.csv").read_bytes()
    status, output = finish(launch(*RUN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))))
    assert status == 1 and "disk is full" in output and "Traceback" not in output
    assert Path("out/results.csv").read_bytes() == before and stored_tasks() == 2
    assert cli(*STUDY, "output_dir=out", "executor=serial")[0] == 0
    assert_undisturbed(cli)


def with_mounts(script):
    """A prefix that runs a command after some mounts which only that command sees."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]


@pytest.mark.soak
def test_a_disk_that_fills_up(launch, cli):
    Path("out").mkdir()
    before = with_mounts(
        'mount -t tmpfs -o size=40k tmpfs out; "$@" || echo "status $?"; '
        'mount -o remount,size=9m out; "$@"; cp -r out kept; exit'
    )
    status, output = finish(launch(*RUN, before=before))
    assert status == 0 and "disk is full" in output and "status 1" in output and "Traceback" not in output
    assert_undisturbed(cli, "kept")


@pytest.mark.soak
def test_a_read_only_install_with_a_read_only_home(launch, cli, home):
    Path("house").mkdir()
    folders = [shlex.quote(str(folder)) for folder in (*simulate.__path__, home / "house")]
    before = with_mounts(
        "; ".join(f"mount --bind {folder} {folder}; mount -o remount,ro,bind {folder}" for folder in folders)
    )
    env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_", "MPL"))} | {
        "HOME": str(home / "house")
    }
    status, output = finish(launch(*RUN, "executor.n_jobs=1", before=before, env=env))
    assert status == 0, output
    assert_undisturbed(cli)


@pytest.mark.soak
def test_four_cold_starts_share_one_numba_cache(launch, cli, home):
    env = {**os.environ, "NUMBA_CACHE_DIR": str(home / "cache")}
    shards = [launch(*STUDY, "output_dir=out", "executor=serial", f"shard={k}/4", env=env) for k in range(4)]
    assert [finish(process)[0] for process in shards] == [0] * 4
    assert list(Path("cache").rglob("*.nbi")) and len(samples()) == TASKS
    assert finish(launch(*STUDY, "output_dir=warm", "executor=serial", env=env))[0] == 0
    assert cli("report", *STUDY, "output_dir=out")[0] == 0
    for folder in ("out", "warm"):
        assert_undisturbed(cli, folder)


@pytest.mark.parametrize("fault", [soak("hang"), soak("compile and hang")])
def test_a_task_that_hangs_is_stopped_and_the_rest_are_kept(here, fault):
    status, output = here(fault, "executor.timeout=3")
    assert status == 1 and "executor.timeout=3" in output and stored_tasks() == TASKS - 2


@pytest.mark.soak
def test_a_damaged_kernel_cache_is_made_anew(home):
    Path("small.py").write_text("from simulate.core.compiled import kernel\nprint(kernel(lambda x: x + 1)(1))\n")
    for damage in (None, "*.nbi", "*.nbc"):
        for path in Path().rglob(damage) if damage else ():
            path.write_bytes(b"")
        assert subprocess.check_output([sys.executable, "small.py"]) == b"2\n" and all(
            p.stat().st_size for p in Path().rglob("*.nb?")
        )


@pytest.mark.soak
def test_workers_keep_every_library_to_one_thread():
    class Threads(Job):
        table = "threads"

        def run(self, rng):
            from joblib import cpu_count  # which is what LightGBM asks

            return {"threads": cpu_count(only_physical_cores=True)}

    assert Study(n=None, jobs=[Threads()], standard_figures=False).run().tables["threads"]["threads"].tolist() == [1]


def test_memory_limits_of_slurm_and_of_nested_groups(home, monkeypatch):
    for name, value in {"CPUS_PER_TASK": "", "CPUS_ON_NODE": "3", "MEM_PER_CPU": "100", "MEM_PER_NODE": ""}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert machine.memory() == 300 * 2**20 and machine.cores() >= 1
    Path("job/step").mkdir(parents=True)
    for path, text in {"cgroup": "0::/job/step\n", "job/memory.max": "5000\n", "job/step/memory.max": "max\n"}.items():
        Path(path).write_text(text)
    assert list(machine.group_limits(Path("cgroup"), home)) == [5000]
