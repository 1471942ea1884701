"""Whole studies beside the fastest plain script, in CPU time on one thread: python benchmarks/studies.py

The script draws 16,384 test points once for each replicate. At each n it fits LightGBM with as many leaves and √n
rounds, or scikit-learn's neighbours, and predicts them. Each time is the least of three, taken in turn.
"""

import math
import sys
import time
from functools import partial

import lightgbm
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from simulate import distributions as D
from simulate import learners as L
from simulate import methods as M
from simulate.losses import CappedExponential, TruncatedQuadratic
from simulate.study import Serial, Setup, Study

SWEEPS = [([2**k for k in range(6, 13)], 32), ([256, 2048, 16_384], 8)]


def root(X):
    return math.ceil(math.sqrt(len(X)))


def boosted(leaves, X, y, Z, z):
    settings = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 1, "num_threads": 1, "verbose": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(X, y > 0), root(X))
    return np.mean((model.predict(Z, num_threads=1) > 0.5) != (z > 0))


def neighbours(X, y, Z, z):
    return np.mean(KNeighborsClassifier(root(X)).fit(X, y > 0).predict(Z) != (z > 0))


STUDIES = {
    "AdaBoost, stumps": (D.Twonorm(20), Setup(M.AdaBoost()), partial(boosted, 2)),
    "LogitBoost, stumps": (D.Twonorm(20), Setup(M.LogitBoost()), partial(boosted, 2)),
    "L2Boost, stumps": (D.Twonorm(20), Setup(M.L2Boost()), partial(boosted, 2)),
    "truncated quadratic loss, stumps": (
        D.Twonorm(20),
        Setup(M.Boost(), loss=TruncatedQuadratic()),
        partial(boosted, 2),
    ),
    "capped exponential loss, stumps": (D.Twonorm(20), Setup(M.Boost(), loss=CappedExponential()), partial(boosted, 2)),
    "AdaBoost, 11 leaves": (D.NestedSpheres(10), Setup(M.AdaBoost(), L.Tree(11)), partial(boosted, 11)),
    "Newton LogitBoost, 8 leaves": (D.NestedSpheres(10), Setup(M.NewtonLogitBoost(), L.Tree(8)), partial(boosted, 8)),
    "real AdaBoost, stumps": (D.NestedSpheres(10), Setup(M.RealAdaBoost()), partial(boosted, 2)),
    "AdaBoost, exact 3-leaf trees": (D.Ripley(), Setup(M.AdaBoost(), L.ExactTree()), partial(boosted, 3)),
    "√n neighbours in one dimension": (D.Triangle(), Setup(M.Knn()), neighbours),
}


def script(P, judge, sizes, replicates):
    """`judge` fits a model to the sample X, y, and scores it on the test points Z, z."""
    rng = np.random.default_rng(0)
    for _ in range(replicates):
        test = P.sample(16_384, rng)
        for n in sizes:
            judge(*P.sample(n, rng), *test)


def study(P, method, options, sizes, replicates):
    options = options | {"replicates": replicates, "references": False, "standard_figures": False}
    outcome = Study(P, method, sizes, executor=Serial(), **options).run()
    for key in options.get("grid", ()):
        outcome.best(key)


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def share(ours, plain):
    return f"{ours / plain:.2f} ({ours:.2f} s against {plain:.2f} s)"


if __name__ == "__main__":
    with threadpool_limits(1):
        for name, (P, setup, judge) in STUDIES.items():
            if all(word in name for word in sys.argv[1:]):
                cells = []
                for sweep in SWEEPS:
                    times = [
                        (seconds(script, P, judge, *sweep), seconds(study, P, setup, {}, *sweep)) for _ in range(3)
                    ]
                    plain, ours = np.min(times, axis=0)
                    cells.append(share(ours, plain))
                print(f"| {name} | `{type(P).__name__}`, d = {P.d} | {' | '.join(cells)} |", flush=True)
