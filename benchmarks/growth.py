"""How a study's cost grows when one of its sizes is ten times as large: python benchmarks/growth.py

Times are CPU time on one thread, and include the verdicts and the report, without its figures.
"""

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from studies import seconds
from threadpoolctl import threadpool_limits

from simulate.distributions import Twonorm
from simulate.study import Serial, Study

GROWN = {
    "recorded rounds": (20, lambda count: {"rounds": list(range(1, count + 1))}),
    "replicates": (32, lambda count: {"replicates": count}),
    "cases": (10, lambda count: {"grid": {"method.shrinkage": [(k + 1) / count for k in range(count)]}}),
    "features": (20, lambda count: {"distributions": Twonorm(count)}),
}


def study(changes):
    usual = {"distributions": Twonorm(5), "n": [32, 64, 128, 256, 512, 1024], "replicates": 10}
    with tempfile.TemporaryDirectory() as folder:
        Study(**usual | changes, references=False, standard_figures=False, executor=Serial()).run(folder)


def until_the_first_rows(folder):
    """Wall seconds from the command to the first stored results of a million replicates."""
    words = ["sweep.n=[16,32]", "sweep.replicates=1000000", "references=false", "executor=serial"]
    command = [sys.executable, "-m", "simulate", "experiment=adaboost_consistency", *words, f"output_dir={folder}"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not any(Path(folder).glob("store/*.parquet")):
            with contextlib.suppress(subprocess.TimeoutExpired):
                raise RuntimeError(f"the command ended with {process.wait(0.1)}")
        waited = time.perf_counter() - start
        process.send_signal(signal.SIGKILL)
    return waited


if __name__ == "__main__":
    with threadpool_limits(1):
        study({})
        for name, (count, changes) in GROWN.items():
            small, large = (seconds(study, changes(own)) for own in (count, 10 * count))
            print(
                f"| {name} | {count}: {small:.1f} s | {10 * count}: {large:.1f} s | {large / small:.1f} |", flush=True
            )
    with tempfile.TemporaryDirectory() as scratch:
        print(f"With a million replicates, the first rows are stored after {until_the_first_rows(scratch):.0f} s.")
