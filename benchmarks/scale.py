"""How time and memory grow with n, with workers and with tasks: python benchmarks/scale.py [fit|main|tasks]

Every figure comes from fresh processes, after one untimed run that fills numba's cache.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAIN = ["-m", "simulate", "experiment=adaboost_consistency"]
FIT = """
import sys, time
import numpy as np
from threadpoolctl import threadpool_limits
from simulate.distributions import Twonorm
from simulate.estimator import BoostingClassifier
X, y = Twonorm(10).sample(int(sys.argv[1]), np.random.default_rng(0))
BoostingClassifier(2).fit(X[:99], y[:99])
with threadpool_limits(1):
    start = time.perf_counter()
    BoostingClassifier(int(sys.argv[2])).fit(X, y)
print(time.perf_counter() - start)
"""
SWEEP = """
import sys, time
from simulate.config.load import load
from simulate.study import missing_tasks
from simulate.sweep.store import Store
from simulate.sweep.worker import Runner
study, start = load(sys.argv[1:]), time.perf_counter()
store = Store(study.output_dir / "store")
store.create()
study.executor.execute(missing_tasks(study), Runner(store, {}, ""), [])
print(time.perf_counter() - start)
"""


def measured(*arguments: object) -> tuple[float, float, str]:
    """Wall seconds, the peak MB of the largest process, and the output."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed:\n{output}")
    return (time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


def cpu_seconds(folder: Path) -> dict[str, float]:
    return json.loads((folder / "provenance.json").read_text())["cpu_seconds"]


def fit(folder: Path) -> None:
    for n, rounds in ((10**5, 1000), (10**6, 1000), (1000, 10**4), (1000, 10**6)):
        _, memory, seconds = measured("-c", FIT, n, rounds)
        print(f"| stumps, n = {n:,}, d = 10, {rounds:,} rounds | {float(seconds):.2f} s, {memory:.0f} MB |")


def main(folder: Path) -> None:
    planned = measured("-m", "simulate", "plan", MAIN[-1], f"output_dir={folder}/two")[2]
    whole = measured(*MAIN, "executor.n_jobs=2", f"output_dir={folder}/two")[0]
    stages = ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in cpu_seconds(folder / "two").items())
    print(f"| the main experiment on two workers | {whole:.0f} s; CPU time: {stages} |")
    print(f"| what `plan` foretold | {next(line for line in planned.splitlines() if 'CPU' in line)} |")
    print(f"| a rerun with nothing to compute | {measured(*MAIN, f'output_dir={folder}/two')[0]:.1f} s |")
    alone = measured(*MAIN, "executor.n_jobs=1", f"output_dir={folder}/one")[0]
    print(f"| the whole command on one worker | {alone:.0f} s, {alone / whole:.2f}× as long |")
    one, two = (
        float(measured("-c", SWEEP, MAIN[-1], f"executor.n_jobs={k}", f"output_dir={folder}/{k}")[2]) for k in (1, 2)
    )
    print(f"| the sweep alone, on one and two workers | {one:.1f} s and {two:.1f} s, {one / two:.2f}× |")
    print(
        f"| `--help` and `list` | {measured(*MAIN[:2], '--help')[0]:.2f} s and {measured(*MAIN[:2], 'list')[0]:.2f} s |"
    )


def tasks(folder: Path) -> None:
    for count in (10_000, 100_000):
        home = folder / str(count)
        words = [
            "sweep.n=[16,32]",
            "sweep.alpha=[]",
            f"sweep.replicates={count // 2}",
            "references=false",
            "executor.n_jobs=1",
            f"output_dir={home}",
        ]
        seconds, memory, _ = measured(*MAIN, *words)
        stages = cpu_seconds(home)
        overhead = (seconds - stages["sampling and fitting"] - stages["measuring"]) / count
        status = measured("-m", "simulate", "status", MAIN[-1], *words)[0]
        print(
            f"| {count:,} small tasks on one worker | {seconds:.0f} s, {memory:.0f} MB, "
            f"{len(list(home.glob('store/*')))} files; "
            f"{1000 * overhead:.2f} ms a task outside fitting and evaluating, start-up and report included; `status` "
            f"{status:.1f} s |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measured(*MAIN, "sweep.n=[16,32]", "sweep.replicates=2", f"output_dir={scratch}/warm")
        print("| work | measured |\n|---|---|")
        for part in (fit, main, tasks):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
                sys.stdout.flush()
