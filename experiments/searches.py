"""Whole searches as jobs, so that an experiment can run several side by side."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulate.adversary import Patches, find_counterexample, find_worst
from simulate.adversary.picture import box_width
from simulate.design.measurement import Job, Rows
from simulate.methods import Knn
from simulate.sweep.executors import Serial


@dataclass(frozen=True)
class Refuting(Job):
    """`find_counterexample` for `subject`, which is any method. Its points and its curve are kept as JSON."""

    title: str
    subject: Any
    family: Any
    tries: int | None = None
    table = "refutations"

    def run(self, rng: np.random.Generator) -> Rows:
        seed = int(rng.integers(2**31))
        found = find_counterexample(self.subject, self.family, seed=seed, tries=self.tries, executor=Serial())
        row = {"title": self.title, "sentence": found.sentence, "tried": found.tried, "points": len(found.table)}
        row |= {"limit": found.limit, "certified": found.certified}
        if found.distribution is None or found.outcome is None:
            return row | {"shown": ""}
        shown = {
            "points": found.table.to_dict("list"),
            "width": box_width(found.distribution),
            "means": found.outcome.means("excess_risk")[["n", "mean", "se", "replicates"]].to_dict("list"),
        }
        return row | {"shown": json.dumps(shown)}

    def seconds(self) -> float:
        return 20.0


@dataclass(frozen=True)
class WorstNeighbours(Job):
    """`find_worst` for k neighbours on the line."""

    k: int = 1
    n: int = 1000
    tries: int | None = None
    table = "worst"

    def run(self, rng: np.random.Generator) -> Rows:
        seed = int(rng.integers(2**31))
        worst = find_worst(Knn(self.k), Patches(d=1), self.n, seed=seed, tries=self.tries, executor=Serial())
        etas = ", ".join(f"{eta:g}" for eta in worst.table["eta"])
        return {"k": self.k, "n": self.n, "found": worst.value, "se": worst.se, "eta": etas}

    def seconds(self) -> float:
        return 15.0
