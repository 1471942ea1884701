"""How like their tables the distributions of FromData are, and what a fit costs: python benchmarks/from_data.py

Six classifiers are cross-validated on a table's rows, and fitted to as many rows of its distribution. The gap is the
mean distance between the two errors, in binomial standard errors of the real one.
"""

import resource
import time
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from simulate.distributions import FromData, Ringnorm

MODELS = [LogisticRegression(), LinearDiscriminantAnalysis(), GaussianNB(), KNeighborsClassifier(), SVC()]
MODELS = [make_pipeline(StandardScaler(), model) for model in (*MODELS, RandomForestClassifier(50, random_state=0))]


def compared(name, frame, label):
    P, folds = FromData(frame, label), StratifiedKFold(5, shuffle=True, random_state=0)
    n, test = len(P.y), P.sample(4000, 0)
    real = np.array([1 - cross_val_score(model, P.X, P.y, cv=folds).mean() for model in MODELS])
    samples = [P.sample(4 * n // 5, seed) for seed in range(1, 5)]
    modelled = np.array([1 - np.mean([model.fit(*own).score(*test) for own in samples]) for model in MODELS])
    errors = np.sqrt(np.maximum(real, 1 / n) * (1 - real) / n)
    below = (real.min() - P.bayes_risk) / errors[real.argmin()]
    gap = np.mean(np.abs(real - modelled) / errors)
    print(f"| {name} | {n} | {P.n_classes} | {real.min():.3f} | {P.bayes_risk:.3f} | {below:.1f} | {gap:.1f} |")


def timed(rows):
    X, y = Ringnorm(20).sample(rows, 0)
    frame, start = pd.DataFrame(X).add_prefix("x").assign(y=y), time.process_time()
    FromData(frame, "y")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{rows:,} rows of 20 features: {time.process_time() - start:.1f} s, {peak:.2f} GB")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print("| table | rows | classes | least real error | R* | R* is lower by, in s.e. | gap |")
        for name in ("breast_cancer", "wine", "iris", "digits"):
            compared(name, getattr(datasets, f"load_{name}")(as_frame=True).frame, "target")
        timed(1000)
        timed(100_000)
