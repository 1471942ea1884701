"""A study beside the plain script that it replaces, in CPU time on one thread: python benchmarks/script.py

Both fit 32 replicates at n = 32 to 4,096 on Twonorm(20), and judge them on 16,384 points for each replicate. Each time
is the least of three, taken in turn.
"""

import time

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from simulate.distributions import Twonorm
from simulate.study import Serial, Study

SIZES, REPLICATES, D = [2**k for k in range(5, 13)], 32, 20
MODELS = {
    "logistic regression": LogisticRegression(),
    "naive Bayes": GaussianNB(),
    "a tree of depth 4": DecisionTreeClassifier(max_depth=4),
}


def script(model):
    rng = np.random.default_rng(0)

    def draw(n):
        y = rng.choice([-1, 1], n)
        return rng.standard_normal((n, D)) + y[:, None] * 2 / np.sqrt(D), y

    for _ in range(REPLICATES):
        X, y = draw(16_384)
        for n in SIZES:
            np.mean(clone(model).fit(*draw(n)).predict(X) != y)


def study(model):
    return Study(Twonorm(D), model, SIZES, replicates=REPLICATES, references=False, executor=Serial()).run()


def seconds(work, model):
    start = time.process_time()
    work(model)
    return time.process_time() - start


if __name__ == "__main__":
    with threadpool_limits(1):
        for name, model in MODELS.items():
            plain, ours = np.min([(seconds(script, model), seconds(study, model)) for _ in range(3)], axis=0)
            error = np.sqrt(np.mean(study(model).results["excess_risk_se"] ** 2))
            print(f"| {name} | {plain:.2f} s | {ours:.2f} s | {ours / plain:.2f} | {error:.2g} |", flush=True)
