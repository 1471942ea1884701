"""The speed of the search for a counterexample: python benchmarks/search.py"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from simulate.adversary import Atoms, find_counterexample
from simulate.adversary.jobs import Restart
from simulate.adversary.objectives import Limit
from simulate.adversary.searching import a_member, as_setup, case_on
from simulate.learners import Columns
from simulate.methods import AdaBoost, L2Boost
from simulate.study import Setup

QUESTIONS = {
    "stumps in the plane": (AdaBoost(), Atoms()),
    "L2Boost, additive log-odds": (L2Boost(), Atoms(shape="additive")),
    "a half-space with 10% noise": (Setup(AdaBoost(), Columns()), Atoms(shape="halfspace")),
}

if __name__ == "__main__":
    case = case_on(a_member(Atoms()), as_setup(AdaBoost()))
    restart = Restart(Limit.of(case), Atoms(points=5), 0, 1500)
    with threadpool_limits(1):
        start = time.perf_counter()
        tried = sum(restart.run(np.random.default_rng(seed))["tried"] for seed in range(4))
        print(f"Stumps on five points, one thread: {tried / (time.perf_counter() - start):,.0f} candidates a second")
    for name, (method, family) in QUESTIONS.items():
        start = time.perf_counter()
        found = find_counterexample(method, family)
        print(f"{name}: {len(found.table)} points, limit {found.limit:.3g}, in {time.perf_counter() - start:.0f} s")
