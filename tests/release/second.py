"""What f4d4715 added: counts, limits, stopping rules and metrics.

second.json is this module's output with that commit on the path: python -m tests.release.second
"""

import tempfile
from pathlib import Path

import pandas as pd

from simulate.config.catalogue import Catalogue
from simulate.config.load import load
from simulate.core.identity import digest
from simulate.study import run
from tests.release import pins

FILE = Path(__file__).with_name("second.json")
SMALL = [
    "sweep.n=[20,40]",
    "sweep.alpha=[0.5]",
    "sweep.rounds=[]",
    "sweep.replicates=2",
    "measurements.risk.points=256",
]
STUDIES = [
    "sweep.large_n=[1e5] references=false",
    "sweep.large_n=[1e4] references=false method=logitboost",
    "sweep.large_n=[1e9] references=false distribution=finite_support",
    "sweep.stop=[validation,cv,oracle] references=false",
    "metrics=[brier,cost] cost=0.3 references=false distribution=ripley",
    "method.subsample=0.5 references=false",
    "method=l1_constrained references=false",
    "sweep.alpha=[] sweep.rounds=[3] references=limits",
    "distribution=finite_support references=limits",
]
TABLES = ("results", "population")


def stored(words, folder):
    """A hash of the keys of one small study's fits and limits, and the sum of each column that is an excess."""
    plain = ["executor=serial", "standard_figures=false", f"output_dir={folder}"]
    outcome = run("adaboost_consistency", [*SMALL, *words.split(), *plain])
    parts = pd.concat(map(pd.read_parquet, Path(folder, "store").glob("part-*")))
    found = {}
    for name in (name for name in TABLES if name in outcome.tables):
        keys = parts.loc[parts[f"rows.{name}"].str.len() > 0, "key"]
        sums = outcome.tables[name].filter(regex="^(excess_.*|t)$").sum()
        found[name] = {"keys": digest(sorted(set(keys))), "sums": sums.astype(float).to_dict()}
    return found


def planned(requests):
    """A hash of the keys of each table. Those of a limit hold the size of its cloud."""
    tables = sorted({request.table for request in requests})
    return {name: digest(sorted({request.key for request in requests if request.table == name})) for name in tables}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        studies = {words: stored(words, f"{scratch}/{k}") for k, words in enumerate(STUDIES)}
        columns = {name: list(pd.read_csv(f"{scratch}/0/{name}.csv")) for name in ("results", "summary", "verdicts")}
    experiments = {}
    for name in Catalogue().options("experiment"):
        # The keys of an outside classifier hold its library's version.
        requests = [request for request in load([f"experiment={name}"]).plan.requests if not request.origin]
        experiments[name] = {"cases": sorted({request.owner for request in requests}), "keys": planned(requests)}
    pins.write(FILE, studies=studies, columns=columns, experiments=experiments, signatures=pins.signatures())
