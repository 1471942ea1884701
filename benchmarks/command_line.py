"""The studies of studies.py and wide.py as commands, beside their plain scripts: python benchmarks/command_line.py

A command starts a process, runs on one thread, and writes its folder and a report without figures. The script is
charged for importing LightGBM, which brings in scikit-learn. Words on the command line select rows.
"""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import studies
import wide
from threadpoolctl import threadpool_limits

from simulate.study import Setup


def node(part):
    """How a YAML file gives an object."""
    kind = type(part)
    target = {"_target_": f"{kind.__module__}.{kind.__name__}"}
    if not dataclasses.is_dataclass(part):
        changed = {name: value for name, value in part.get_params().items() if value != getattr(kind(), name)}
        return {"name": "sklearn", "estimator": target | changed}
    fields = [field for field in dataclasses.fields(part) if field.init]
    return target | {f.name: getattr(part, f.name) for f in fields if getattr(part, f.name) != f.default}


def process_seconds(*arguments, folder=None):
    start = os.times()
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    subprocess.run([sys.executable, *arguments], cwd=folder, env=os.environ | threads, capture_output=True, check=True)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def command_seconds(P, method, options, sizes, replicates, figures=False):
    setup = method if isinstance(method, Setup) else Setup(method)
    parts = {"distribution": P, "method": setup.method, "learner": setup.learner, "loss": setup.loss}
    sweep = {key: options[key] for key in ("alpha", "stop") if key in options}
    experiment = {key: value for key, value in options.items() if key not in sweep}
    experiment |= {name: node(part) for name, part in parts.items() if part is not None}
    experiment |= {"sweep": sweep | {"n": sizes, "replicates": replicates}, "references": False}
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "experiment").mkdir()
        (Path(folder) / "experiment" / "timed.yaml").write_text(json.dumps(experiment, default=node))
        words = ["-cd", folder, "experiment=timed", "executor=serial", f"standard_figures={figures}"]
        return process_seconds("-m", "simulate", *words, folder=folder)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [(name, P, setup, {}, judge, studies.SWEEPS) for name, (P, setup, judge) in studies.STUDIES.items()]
    rows += [(name, *row, wide.SWEEPS) for name, row in wide.ROWS.items()]
    importing = min(process_seconds("-c", "import lightgbm") for _ in range(3))
    with threadpool_limits(1):
        for name, P, method, options, judge, sweeps in rows:
            if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
                studies.script(P, judge, [50], 1)
                studies.study(P, method, options, [50, 1500], 2)  # which compiles the kernels
                ratios = [
                    studies.share(
                        command_seconds(P, method, options, *sweep),
                        importing + studies.seconds(studies.script, P, judge, *sweep),
                    )
                    for sweep in sweeps
                ]
                print(f"| {name} | {' | '.join(ratios)} |", flush=True)
