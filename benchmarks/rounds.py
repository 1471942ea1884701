"""Time per boosting round beside scikit-learn, LightGBM and XGBoost: python benchmarks/rounds.py

One thread, one process, compile time excluded. Every time is the median over repeats of a whole fit, sorting
or binning included, divided by its rounds. The peers need the `peers` extra; without it they are left out.
"""

import statistics
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec

import numba
import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from simulate.distributions import Checkerboard, Distribution, MeaseWyner, Triangle, Twonorm
from simulate.estimator import BoostingClassifier
from simulate.learners import ExactTree, Learner, Stump, Tree
from simulate.methods import AdaBoost, Boost, GentleAdaBoost, L2Boost, LogitBoost

REPEATS = 5
WORK: list[tuple[str, Distribution, int, Learner, Boost, int, int]] = [
    ("stump", Triangle(), 10**4, Stump(), AdaBoost(), 2, 1000),
    ("stump", Twonorm(2), 10**4, Stump(), AdaBoost(), 2, 1000),
    ("stump", Twonorm(10), 10**4, Stump(), AdaBoost(), 2, 1000),
    ("stump", MeaseWyner(10), 10**4, Stump(), AdaBoost(), 2, 1000),
    ("stump", Twonorm(10), 10**5, Stump(), AdaBoost(), 2, 1000),
    ("stump", MeaseWyner(10), 10**5, Stump(), AdaBoost(), 2, 1000),
    ("stump", Checkerboard(3), 10**6, Stump(), AdaBoost(), 2, 200),
    ("LogitBoost", Twonorm(10), 10**4, Stump(), LogitBoost(), 2, 1000),
    ("LogitBoost", MeaseWyner(10), 10**4, Stump(), LogitBoost(), 2, 1000),
    ("L2Boost", Twonorm(10), 10**4, Stump(), L2Boost(), 2, 1000),
    ("regression 8-leaf", Twonorm(10), 10**4, Tree(max_leaves=8), GentleAdaBoost(), 8, 200),
    ("greedy 8-leaf", MeaseWyner(10), 10**4, Tree(max_leaves=8), AdaBoost(), 8, 200),
    ("greedy 8-leaf", Twonorm(10), 10**4, Tree(max_leaves=8), AdaBoost(), 8, 200),
    ("exact 3-leaf", Checkerboard(), 10**4, ExactTree(max_leaves=3), AdaBoost(), 3, 200),
]


@numba.njit(fastmath=True)
def bare_pass(order: np.ndarray, weights: np.ndarray, rounds: int) -> float:
    """Gather and sum the weights once in each feature's order, with the additions free to reorder."""
    total = 0.0
    for t in range(rounds):
        weights[t % len(weights)] += 1.0  # so that no round can be optimised away
        for points in order:
            for k in range(len(points)):
                total += weights[points[k]]
    return total


def contestants(work: tuple[str, Distribution, int, Learner, Boost, int, int]) -> dict[str, Callable[[], int]]:
    """Functions that each fit once and return the number of rounds that they ran."""
    _, P, n, learner, method, leaves, rounds = work
    X, y = P.sample(n, np.random.default_rng(0))
    tree = DecisionTreeClassifier(max_depth=1) if leaves == 2 else DecisionTreeClassifier(max_leaf_nodes=leaves)
    found = {
        "ours": lambda: len(BoostingClassifier(rounds, learner, method=method).fit(X, y).steps_),
        "scikit-learn": lambda: len(AdaBoostClassifier(tree, n_estimators=2 + 100_000 // n).fit(X, y)),
    }
    if find_spec("lightgbm"):
        from lightgbm import LGBMClassifier

        light = LGBMClassifier(n_estimators=rounds, num_leaves=leaves, n_jobs=1, verbose=-1)
        found["LightGBM"] = lambda: light.fit(X, y).booster_.num_trees()
    if find_spec("xgboost"):
        from xgboost import XGBClassifier

        size = {"max_depth": 1} if leaves == 2 else {"max_depth": 0, "max_leaves": leaves, "grow_policy": "lossguide"}
        extreme = XGBClassifier(n_estimators=rounds, learning_rate=0.1, n_jobs=1, tree_method="hist", **size)
        found["XGBoost"] = lambda: extreme.fit(X, y > 0).get_booster().num_boosted_rounds()
    order = np.ascontiguousarray(np.argsort(X, axis=0).T, dtype=np.uint32)
    found["bare pass"] = lambda: rounds if bare_pass(order, np.ones(n), rounds) else 0
    return found


def per_round(fit: Callable[[], int]) -> float:
    start = time.perf_counter()
    rounds = fit()
    return (time.perf_counter() - start) / rounds


def main(only: list[str]) -> None:
    names = ["scikit-learn", "LightGBM", "XGBoost", "bare pass"]
    print("| round | data | n | d | ours | " + " | ".join(names) + " |\n" + "|---" * 9 + "|")
    for work in WORK:
        if only and not any(word in work[0] for word in only):
            continue
        fits = contestants(work)
        for name in ("ours", "bare pass"):
            fits[name]()  # compile
        with threadpool_limits(1):
            times = [{name: per_round(fit) for name, fit in fits.items()} for _ in range(REPEATS)]
        median = {name: 1e6 * statistics.median(row[name] for row in times) for name in fits}
        cells = [f"{median[k]:,.0f} µs ({median[k] / median['ours']:.3g}×)" if k in median else "" for k in names]
        head = [work[0], type(work[1]).__name__, f"{work[2]:,}", str(work[1].d), f"{median['ours']:,.1f} µs"]
        print("| " + " | ".join(head + cells) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
