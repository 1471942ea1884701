"""Small tasks on a scheduler and two workers that are processes of their own: python benchmarks/dask_tasks.py"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from distributed import Client

from simulate.design.standard import TrueRisk
from simulate.study import Dask, Local, Study


def seconds(executor, tasks):
    options = {"references": False, "standard_figures": False, "measurements": [TrueRisk()], "executor": executor}
    start = time.perf_counter()
    assert Study(n=[8, 16], rounds=[2], replicates=tasks // 2, **options).run().ok
    return time.perf_counter() - start


def peak_mb(process):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        shared = [
            "--scheduler-file",
            f"{folder}/address.json",
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        programs = [["dask_scheduler", "--port", "0"], ["dask_worker", "--nworkers", "2", "--nthreads", "1"]]
        started = [
            psutil.Popen(
                [sys.executable, "-m", f"distributed.cli.{name}", *shared, *own], cwd=folder, stderr=subprocess.DEVNULL
            )
            for name, *own in programs
        ]
        try:
            with Client(scheduler_file=f"{folder}/address.json") as client:
                client.wait_for_workers(2)
                for tasks in (10_000, 100_000):
                    taken, driver = (
                        seconds(Dask(client), tasks),
                        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
                    )
                    print(
                        f"{tasks} tasks: {taken:.0f} s; driver {driver:.0f} MB, scheduler {peak_mb(started[0]):.0f} MB"
                    )
        finally:
            for process in reversed(started):
                process.terminate()
                process.wait()
    print(f"100,000 tasks on two local workers: {seconds(Local(2), 100_000):.0f} s")
