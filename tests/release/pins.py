"""What 687b6f7 did, in a form that any later version can be asked for too.

pins.json is this module's output with that commit on the path: python tests/release/pins.py
"""

import importlib
import inspect
import json
import tempfile
from pathlib import Path

import pandas as pd

from simulate.config.catalogue import Catalogue
from simulate.config.load import load
from simulate.core.identity import digest
from simulate.study import run

FILE = Path(__file__).with_name("pins.json")
SMALL = ["sweep.n=[40]", "sweep.alpha=[0.5]", "sweep.rounds=[]", "sweep.replicates=2", "measurements.risk.points=256"]
VALUES = ["excess_risk", "excess_phi_risk", "excess_clipped_phi_risk", "train_error", "train_phi_risk"]
MODULES = "analysis core distributions estimator learners losses methods report risk study sweep theory"


def choices():
    """Overrides that choose each built-in part. Some parts need a further key, or a method that takes them."""
    needs = {
        "distribution=table": f"distribution.path={Path(__file__).with_name('table.csv').name}",
        "distribution=marginal_eta": "distribution.eta=numpy.square",
        "loss=from_function": "method=boost loss.phi=numpy.cosh",
        "loss=hinge": "method=svm",
        "loss=sigmoid": "method=neural_net method.max_iterations=3",
        "method=neural_net": "method.max_iterations=3",
        "method=random_forest": "method.trees=3",
    }
    defaults = {"learner": "distribution=disc", "loss": "method=boost"}
    found = [
        (g, f"{g}={name}") for g in ("distribution", "method", "learner", "loss") for name in Catalogue().options(g)
    ]
    unfit = ("loss=perceptron", "loss=from_function")  # the first is never fitted, and the second needs a user's file
    return [f"{word} {needs.get(word, defaults.get(group, ''))}".strip() for group, word in found if word not in unfit]


def fitted(choice, folder):
    """The keys and the values of two small fits."""
    words = [*SMALL, *choice.replace("path=", f"path={FILE.parent}/").split(), "references=false"]
    outcome = run("adaboost_consistency", [*words, "executor=serial", "standard_figures=false", f"output_dir={folder}"])
    keys = sorted({key for part in Path(folder, "store").glob("part-*") for key in pd.read_parquet(part)["key"]})
    return {"keys": keys, "values": outcome.results[VALUES].astype(float).fillna(-1).to_numpy().tolist()}


def signatures():
    """The parameters of every public name, and of the public methods of every public class."""
    found = {}
    for module in (importlib.import_module(f"simulate.{name}") for name in MODULES.split()):
        for name in module.__all__:
            value = getattr(module, name)
            members = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
            own = {f"{name}.{k}": v for k, v in members if k[0] != "_" and v.__module__.startswith("simulate")}
            for label, item in ({name: value} | own).items():
                if inspect.isfunction(item) or (inspect.isclass(item) and not issubclass(item, Exception)):
                    found[f"{module.__name__}:{label}"] = " ".join(inspect.signature(item).parameters)
    return found


def write(path, **pins):
    """As JSON with a line for each pin."""
    sections = (
        f'"{name}": {{\n' + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items()) + "\n}"
        for name, rows in pins.items()
    )
    path.write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {choice: fitted(choice, f"{scratch}/{k}") for k, choice in enumerate(choices())}
        columns = {name: list(pd.read_csv(f"{scratch}/0/{name}.csv")) for name in ("results", "summary", "verdicts")}
    plans = {name: digest(sorted(load([f"experiment={name}"]).plan.keys)) for name in Catalogue().options("experiment")}
    write(FILE, parts=parts, columns=columns, experiments=plans, signatures=signatures())
