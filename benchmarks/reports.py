"""A study with its report, beside a plain script that draws, in CPU time on one thread: python benchmarks/reports.py

The script of studies.py keeps its errors, and saves their means with error bars as PNG and PDF. It does so once, and
then once for each figure that the report has. Each time is the least of three.
"""

import tempfile
from pathlib import Path

import pandas as pd
from command_line import command_seconds, process_seconds
from matplotlib.figure import Figure
from studies import SWEEPS, boosted, script, seconds, share
from threadpoolctl import threadpool_limits

from simulate.distributions import Twonorm
from simulate.methods import AdaBoost
from simulate.study import Serial, Study

P = Twonorm(20)


def drawing_script(figures, sizes, replicates):
    rows = []
    script(P, lambda X, *rest: rows.append((len(X), boosted(2, X, *rest))), sizes, replicates)
    errors = pd.DataFrame(rows, columns=["n", "error"]).groupby("n")["error"]
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(figures):
            ax = Figure(layout="constrained").subplots()
            ax.errorbar(sizes, errors.mean() - P.bayes_risk, errors.sem())
            ax.set(xscale="log", yscale="log", xlabel="n", ylabel="excess risk")
            for kind in ("png", "pdf"):
                ax.figure.savefig(Path(folder) / f"figure.{kind}", dpi=200)


def reported_study(sizes, replicates):
    """The number of figures in the report."""
    with tempfile.TemporaryDirectory() as folder:
        Study(P, AdaBoost(), sizes, replicates=replicates, references=False, executor=Serial()).run(folder)
        return len({path.stem for path in Path(folder).glob("figures/*")})


if __name__ == "__main__":
    importing = min(process_seconds("-c", "import lightgbm, pandas, matplotlib.figure") for _ in range(3))
    with threadpool_limits(1):
        for sweep in SWEEPS:
            figures = reported_study(*sweep)
            ours = min(seconds(reported_study, *sweep) for _ in range(3))
            command = min(command_seconds(P, AdaBoost(), {}, *sweep, figures=True) for _ in range(3))
            for count in (1, figures):
                plain = min(seconds(drawing_script, count, *sweep) for _ in range(3))
                cells = [share(ours, plain), share(command, importing + plain)]
                print(f"| n up to {sweep[0][-1]:,} | {count} | {' | '.join(cells)} |", flush=True)
