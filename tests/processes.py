"""What the tests with real processes share."""

import time
from pathlib import Path

import psutil
import pyarrow.parquet as pq

STUDY = [
    "experiment=adaboost_consistency",
    "distribution._target_=faulty.Faulty",
    "sweep.n=[32,64,128,256]",
    "sweep.alpha=[0.5]",
    "sweep.replicates=2",
    "references=false",
    "standard_figures=false",
]
TASKS = 8
_QUIET = {}


def wait_for(condition, what):
    """The deadline only turns a hang into a failure."""
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def finish(process):
    output = process.communicate(timeout=300)[0]
    return process.returncode, output


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def samples():
    """The process id and n of every sample drawn so far."""
    log = Path("samples.log")
    return [tuple(map(int, line.split())) for line in log.read_text().splitlines()] if log.exists() else []


def stored_tasks(folder="out"):
    parts = [pq.read_table(part) for part in Path(folder, "store").glob("part-*")]
    # Each task stores its risks at two stopping times.
    return (
        sum(sum(map(bool, part["rows.results"].to_pylist())) for part in parts if "rows.results" in part.column_names)
        // 2
    )


def assert_undisturbed(cli, folder="out"):
    """The folder's tables are, byte for byte, those of a quiet run in one process."""
    names = ("results.csv", "summary.csv", "verdicts.csv")
    if not _QUIET:
        assert cli(*STUDY, "executor=serial", "output_dir=quiet")[0] == 0
        _QUIET.update({name: Path("quiet", name).read_bytes() for name in names})
    for name in names:
        assert Path(folder, name).read_bytes() == _QUIET[name]
