"""How often brackets and verdicts are right on verdict_calibration's real cases: python benchmarks/verdicts.py [SEED…]

Each runs n = 32 to 4,096 with 16 replicates, and without settle. It takes about eight minutes a seed on two cores.
"""

import sys

import pandas as pd
from simulate.experiments.real_cases import on_real_cases, real_cases, scores

from simulate.cli.load import load
from simulate.study import run

labels = [case.label for case in load(["experiment=verdict_calibration"]).cases if case.sweep.replicates == 32]
chosen = "cases=[" + ",".join(f'"{label}"' for label in labels) + "]"
plain = [chosen, "sweep.replicates=16", "settle.minutes=null", "jobs.synthetic=null", "findings=null"]
outcomes = (
    run("verdict_calibration", [*plain, f"seed={seed}", f"output_dir=results/verdicts/{seed}"])
    for seed in sys.argv[1:] or "012"
)
rows = pd.concat(map(real_cases, outcomes), ignore_index=True)
print(rows[(rows["outcome"] != "right") | ~rows["holds"]].drop(columns=["because", "kind"]).to_string(index=False))
print(scores(rows).to_string(index=False), next(on_real_cases(rows)).text, sep="\n")
