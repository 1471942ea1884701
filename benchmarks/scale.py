"""How time and memory grow with n, with workers and with tasks: python benchmarks/scale.py [PART…]

Every figure comes from fresh processes, after one untimed run that fills numba's cache.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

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
CURVES = """
import sys, time
import numpy as np, pandas as pd
from simulate.study import analyze
place = [[f"p{k}" for k in range(50)], [f"m{k}" for k in range(10)], 32 * 2 ** np.arange(8), range(16)]
rows = pd.MultiIndex.from_product(place, names=["distribution", "method", "n", "replicate"]).to_frame(index=False)
analyze(rows.assign(excess_risk=rows["n"] ** -0.5 * np.random.default_rng(0).lognormal(0, 0.2, len(rows))), sys.argv[1])
"""
LOAD = """
import sys, timeit
from simulate.study import load
print(min(timeit.repeat(lambda: load(sys.argv[1]), number=1, repeat=3)))
"""
LIBRARIES = "import numpy, scipy.special, numba, pandas, pyarrow.parquet, hydra, pydantic, rich, jinja2, joblib"
PEAKS = [
    ["distribution=twonorm", "distribution.d=3000", "sweep.n=[16]"],
    ["distribution=twonorm", "distribution.d=10", "sweep.n=[1e6]", "sweep.rounds=[20]"],
    ["method=ls_svm", "sweep.n=[6000]"],
    ["sweep.n=[16]", "sweep.large_n=[1e9]", "sweep.alpha=[0.5]"],
]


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
    again, importing = measured(*MAIN, "executor.n_jobs=2", f"output_dir={folder}/two")[0], measured("-c", LIBRARIES)[0]
    print(f"| a rerun with nothing to compute | {again:.1f} s, where importing its libraries takes {importing:.1f} s |")
    (folder / "two" / "report.html").unlink()
    redrawn = measured(*MAIN, "executor.n_jobs=2", f"output_dir={folder}/two")[0]
    drawing = cpu_seconds(folder / "two")["report"]
    print(f"| a rerun that only draws the report | {redrawn:.1f} s, of which the report takes {drawing:.1f} s |")
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
        first = measured(*MAIN, "executor.n_jobs=2", f"output_dir={folder}/first")[0]
    print(f"| the first run on two workers, which also compiles | {first:.0f} s |")
    alone = measured(*MAIN, "executor.n_jobs=1", f"output_dir={folder}/one")[0]
    print(f"| the whole command on one worker | {alone:.0f} s, {alone / whole:.2f}× as long |")
    print(
        f"| `--help` and `list` | {measured(*MAIN[:2], '--help')[0]:.2f} s and {measured(*MAIN[:2], 'list')[0]:.2f} s |"
    )


def curves(folder: Path) -> None:
    print(f"| `analyze` on 500 curves | {measured('-c', CURVES, folder / 'curves')[0]:.0f} s |")


def peaks(folder: Path) -> None:
    for k, words in enumerate(PEAKS):
        plain = [
            "sweep.alpha=[]",
            "sweep.replicates=1",
            "references=false",
            "standard_figures=false",
            "executor=serial",
        ]
        overrides = [MAIN[-1], *plain, *words, f"output_dir={folder}/peak{k}"]
        planned = re.search(r"about (\S+) GB", measured("-m", "simulate", "plan", *overrides)[2])[1]
        peak = measured("-m", "simulate", *overrides)[1] / 1024
        print(f"| memory for `{' '.join(words)}` | {peak:.2f} GB, where `plan` foretold {planned} |")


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


def loading(folder: Path) -> None:
    for count in (10_000, 100_000):
        words = ["sweep.n=[16,32]", "sweep.alpha=[]", f"sweep.replicates={count // 20}", "references=false"]
        words += ["sweep.rounds=[1,2,3,4,5,6,7,8,9,10]"]
        measured(*MAIN, *words, "standard_figures=false", f"output_dir={folder / str(count)}")
        seconds = measured("-c", LOAD, folder / str(count))[2]
        print(f"| `load` of {count:,} rows | {float(seconds):.2f} s |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measured(*MAIN, "sweep.n=[16,32]", "sweep.replicates=2", f"output_dir={scratch}/warm")
        print("| work | measured |\n|---|---|")
        for part in (fit, main, curves, peaks, tasks, loading):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
                sys.stdout.flush()
