"""What a path costs beside the bare work, in CPU time on one thread: python benchmarks/paths.py

Each time is the least of three.
"""

import time
import timeit

import numpy as np
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.special import expit
from simulate.experiments.measures.examples import decaying_spectrum
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from simulate.distributions import Twonorm
from simulate.methods import GradientDescent, Problem, Staged
from simulate.methods.base import uniform
from simulate.study import Serial, Study

ROUNDS, REPLICATES = 500, 8
BOOSTERS = {
    "LightGBM": lambda **own: LGBMClassifier(verbose=-1, n_jobs=1, **own),
    "XGBoost": lambda **own: XGBClassifier(n_jobs=1, **own),
    "CatBoost": lambda **own: CatBoostClassifier(
        verbose=0, thread_count=1, allow_writing_files=False, learning_rate=0.03, leaf_estimation_iterations=1, **own
    ),
    "GradientBoostingClassifier": GradientBoostingClassifier,
    "HistGradientBoostingClassifier": lambda n_estimators=100: HistGradientBoostingClassifier(max_iter=n_estimators),
}


def seconds(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def boosters():
    (X, y), (Z, _) = Twonorm(10).sample(2000, 0), Twonorm(10).sample(16384, 1)
    for name, make in BOOSTERS.items():
        problem = Problem(X, y, uniform(len(y)), rounds=ROUNDS)
        bare = seconds(lambda make=make: make(n_estimators=ROUNDS).fit(X, (y > 0) * 1).predict(Z))
        ours = seconds(lambda make=make, problem=problem: sum(1 for _ in Staged(make()).fit(problem).staged(Z)))
        print(f"{name}: one fit and one prediction {bare:.2f} s; {ROUNDS} stages {ours:.2f} s, {ours / bare:.2f} times")


def bare_descent(P):
    for replicate in range(REPLICATES):
        X, y = P.sample(1000, replicate)
        Z, a = y[:, None] * X, np.zeros(len(y))
        gram = Z @ Z.T
        for _ in range(10_000):
            a += 2 * expit(-2 * (gram @ a)) / len(y)


def descent():
    P, rounds = decaying_spectrum(), np.unique(np.geomspace(1, 10_000, 30).astype(int))
    options = {"rounds": rounds, "replicates": REPLICATES, "references": False, "executor": Serial()}
    bare, ours = seconds(lambda: bare_descent(P)), seconds(lambda: Study(P, GradientDescent(), [1000], **options).run())
    print(f"gradient descent: bare fits {bare:.1f} s; the study {ours:.1f} s, {ours / bare:.2f} times")


if __name__ == "__main__":
    with threadpool_limits(1):
        boosters()
        descent()
