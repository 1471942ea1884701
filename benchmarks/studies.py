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
from simulate.study import Serial, Setup, Study

SWEEPS = [([2**k for k in range(6, 13)], 32), ([256, 2048, 16_384], 8)]


def boosted(leaves, X, y):
    settings = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 1, "num_threads": 1, "verbose": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(X, y > 0), math.ceil(math.sqrt(len(X))))
    return lambda points: model.predict(points, num_threads=1) > 0.5


def neighbours(X, y):
    return KNeighborsClassifier(math.ceil(math.sqrt(len(X)))).fit(X, y > 0).predict


STUDIES = {
    "AdaBoost, stumps": (D.Twonorm(20), Setup(M.AdaBoost()), partial(boosted, 2)),
    "LogitBoost, stumps": (D.Twonorm(20), Setup(M.LogitBoost()), partial(boosted, 2)),
    "AdaBoost, 11 leaves": (D.NestedSpheres(10), Setup(M.AdaBoost(), L.Tree(11)), partial(boosted, 11)),
    "Newton LogitBoost, 8 leaves": (D.NestedSpheres(10), Setup(M.NewtonLogitBoost(), L.Tree(8)), partial(boosted, 8)),
    "real AdaBoost, stumps": (D.NestedSpheres(10), Setup(M.RealAdaBoost()), partial(boosted, 2)),
    "AdaBoost, exact 3-leaf trees": (D.Ripley(), Setup(M.AdaBoost(), L.ExactTree()), partial(boosted, 3)),
    "√n neighbours in one dimension": (D.Triangle(), Setup(M.Knn()), neighbours),
}


def script(P, fit, sizes, replicates):
    rng = np.random.default_rng(0)
    for _ in range(replicates):
        X, y = P.sample(16_384, rng)
        for n in sizes:
            np.mean(fit(*P.sample(n, rng))(X) != (y > 0))


def study(P, setup, sizes, replicates):
    Study(P, setup, sizes, replicates=replicates, references=False, standard_figures=False, executor=Serial()).run()


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


if __name__ == "__main__":
    with threadpool_limits(1):
        for name, (P, setup, fit) in STUDIES.items():
            if all(word in name for word in sys.argv[1:]):
                cells = []
                for sweep in SWEEPS:
                    times = [(seconds(script, P, fit, *sweep), seconds(study, P, setup, *sweep)) for _ in range(3)]
                    plain, ours = np.min(times, axis=0)
                    cells.append(f"{ours / plain:.2f} ({ours:.2f} s against {plain:.2f} s)")
                print(f"| {name} | `{type(P).__name__}`, d = {P.d} | {' | '.join(cells)} |", flush=True)
