"""What the release, 38a5657, documents and computes, in a form that any later version can be asked for too.

pins.json was made with that commit on the path. To pin a new release: python tests/release/pins.py docs/reference/api
"""

import contextlib
import importlib
import inspect
import io
import json
import re
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from simulate.cli import VERBS, main
from simulate.cli.load import load
from simulate.config.registry import GROUPS, Registry
from simulate.core.identity import digest
from simulate.study import Serial, Setup, Study

FILE = Path(__file__).with_name("pins.json")
SMALL = "sweep.n=[40] sweep.alpha=[0.5] sweep.rounds=[] sweep.replicates=2 measurements.risk.points=256"
FEATURES = [
    "sweep.large_n=[1e5]",
    "sweep.large_n=[1e4] method=logitboost",
    "sweep.large_n=[1e9] distribution=finite_support",
    "sweep.stop=[validation,cv,oracle]",
    "metrics=[brier,auc,cost] cost=0.3 distribution=ripley",
    "method.subsample=0.5",
    "distribution=twonorm distribution.d={scale:0.1,exponent:1}",
]
LIMITS = [
    "sweep.alpha=[] sweep.rounds=[3]",
    "distribution=finite_support metrics=[brier]",
    "distribution=disc",
    "method=knn method.k=3",
]
_NEEDS = {
    "distribution=table": "distribution.path=table.csv",
    "distribution=marginal_eta": "distribution.eta=numpy.square",
    "loss=hinge": "method=svm",
    "loss=sigmoid": "method=neural_net method.max_iterations=3",
    "method=neural_net": "method.max_iterations=3",
    "method=random_forest": "method.trees=3",
    **dict.fromkeys([f"distribution={name}" for name in ("finite_classes", "gaussian_classes", "led")], "method=samme"),
    "distribution=waveform": "method=one_vs_rest",
}
_UNFIT = ["loss=perceptron", "loss=from_function", "distribution=from_data", "distribution=from_eta"]
"""The first is never fitted, and the rest need a user's file."""


def choices():
    """Overrides that choose each built-in part. Some parts need a further key, or a method that takes them."""
    defaults = {"learner": "distribution=disc", "loss": "method=boost"}
    words = [f"{g}={name}" for g in ("distribution", "method", "learner", "loss") for name in Registry().options(g)]
    return [f"{w} {_NEEDS.get(w, defaults.get(w.partition('=')[0], ''))}".strip() for w in words if w not in _UNFIT]


def case_of(words, *more):
    given = f"{SMALL} {words}".replace("path=", f"path={FILE.parent}/").split()
    (case,) = load(["experiment=adaboost_consistency", *given, *more, "references=false"]).cases
    parts = {group: getattr(case.parts, group) for group in ("distribution", "method", "learner", "loss")}
    return Setup(**parts, **vars(case.sweep), measurements=case.measurements)


def computed(choices, *more, references=False):
    """For each of some small cases, a hash of its keys and the sum of each of its values, table by table."""
    cases = {words: case_of(words, *more) for words in choices}
    study = Study(cases=cases, references=references, executor=Serial())
    tables = study.run().tables
    found = {}
    for words in choices:
        requests = [request for request in study.plan.requests if request.owner == words]
        found[words] = {"keys": keys_of(requests), "sums": {}}
        for name in {"results", "population", "span"} & set(tables):
            rows = tables[name][tables[name]["case"] == words].filter(regex="^(excess_.*|train_.*|t|low|high)$")
            sums = rows.astype(float).sum(min_count=1).dropna()
            found[words]["sums"] |= {f"{name}.{column}": value for column, value in sums.items()}
    return found


def keys_of(requests):
    """A hash for each table. The keys of an outside classifier hold its library's version, and are left out."""
    own = [request for request in requests if not request.origin]
    tables = sorted({request.table for request in own})
    return {name: digest(sorted({request.key for request in own if request.table == name})) for name in tables}


def parameters_of(name):
    """Those of a public name such as simulate.study:Study.run. A property has none."""
    module, _, path = name.partition(":")
    value = importlib.import_module(module)
    for word in path.split("."):
        value = inspect.getattr_static(value, word)
    if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception)):
        return [word for word in inspect.signature(value).parameters if not word.startswith("_")]
    return []


def documented(folder):
    """The public names, which are those that the pages of the API list."""
    text = "".join(page.read_text(encoding="utf-8") for page in sorted(Path(folder).glob("*.md")))
    for module, name, members in re.findall(r"^\.\. auto\w+:: ([\w.]+)\.(\w+)(?:\n +:members: (.*))?", text, re.M):
        yield f"{module}:{name}"
        yield from (f"{module}:{name}.{member}" for member in members.split(", ") if member)


def config_keys():
    def dotted(tree, prefix=""):
        for key, value in tree.items():
            yield prefix + key
            yield from dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else ()

    with contextlib.redirect_stdout(io.StringIO()) as shown:
        main(["experiment=adaboost_consistency", "--cfg", "job"])
    return sorted(dotted(yaml.safe_load(shown.getvalue())))


def outputs(folder):
    """Each file of a small report, with the columns of its tables."""
    words = "sweep.n=[20,40] sweep.rounds=[1] sweep.far_n=[80] metrics=[brier] baseline.schedule='t = 1'"
    given = re.split(r" (?=[a-z])", f"{SMALL} {words} figures.animation=null executor=serial")
    load(["experiment=adaboost_consistency", *given, f"output_dir={folder}"]).run()
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet}
    paths = [path for path in sorted(Path(folder).rglob("[!.]*.*")) if "store" not in path.relative_to(folder).parts]
    return {
        path.relative_to(folder).as_posix(): list(readers[path.suffix](path)) if path.suffix in readers else []
        for path in paths
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pins = {
            "names": {name: parameters_of(name) for name in documented(sys.argv[1])},
            "choices": {"verbs": VERBS, "keys": config_keys()} | {g: list(Registry().options(g)) for g in GROUPS},
            "outputs": outputs(scratch),
            "parts": computed([*choices(), *FEATURES]),
            "limits": computed(LIMITS, "sweep.n=[20,40]", references="limits"),
            "experiments": {
                name: keys_of(load([f"experiment={name}"]).plan.requests) for name in Registry().options("experiment")
            },
        }
    sections = (
        f'"{name}": {{\n' + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items()) + "\n}"
        for name, rows in pins.items()
    )
    FILE.write_text("{\n" + ",\n".join(sections) + "\n}\n")
