"""Every method, metric and stopping rule beside a plain script, in CPU time on one thread: python benchmarks/wide.py

As in studies.py, the script draws 16,384 test points once for each replicate, and fits a library's model at each n.
Each time is of one run, after a small one that compiles and imports. Words on the command line select rows.
"""

import math
import sys
import warnings

import lightgbm
import numpy as np
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from studies import root, script, seconds, share, study
from threadpoolctl import threadpool_limits

from simulate import distributions as D
from simulate import learners as L
from simulate import methods as M
from simulate.multiclass import OneVsRest, Partition, Samme, Waveform
from simulate.study import Setup

SWEEPS = [([50, 150, 500, 1500], 16), ([6000], 4)]
PLANE, TEN = D.Moons(noise=0.3), D.Ringnorm(10)
STUMPS = {"num_leaves": 2, "min_data_in_leaf": 1, "num_threads": 1, "verbose": -1}
KS = [1, 3, 9, 27]


def error(make):
    return lambda X, y, Z, z: np.mean(np.sign(make(X).fit(X, y).predict(Z)) != z)


def booster(X, **settings):
    return lightgbm.LGBMClassifier(
        n_estimators=root(X), num_leaves=2, min_child_samples=1, n_jobs=1, verbose=-1, **settings
    )


def svm(X):
    return SVC(C=root(X) / (2 * len(X)), gamma=1 / X.var(axis=0).sum())


def ridge(X):
    return KernelRidge(alpha=root(X), kernel="rbf", gamma=1 / X.var(axis=0).sum())


def network(X):
    width = math.ceil(len(X) ** (1 / 3))
    return MLPClassifier(width, activation="tanh", solver="lbfgs", alpha=0.2, max_iter=3000, random_state=0)


def lasso(X):
    """A library has no ℓ1 path over all stumps, so this one takes 64 steps of each feature."""
    steps = KBinsDiscretizer(64, strategy="uniform")
    return make_pipeline(steps, LogisticRegression(l1_ratio=1, solver="liblinear"))


def cells(X, y, Z, z):
    edges = np.linspace(-3, 3, math.ceil(len(X) ** 0.25))
    place, at = (np.digitize(points, edges) @ [1, len(edges) + 1] for points in (X, Z))
    return np.mean(np.sign(np.bincount(place, y, (len(edges) + 1) ** 2))[at] != z)


def descent(X, y, Z, z):
    w = np.zeros(X.shape[1])
    for _ in range(root(X)):
        w += (y / (1 + np.exp(y * (X @ w)))) @ X / len(y)
    return np.mean(np.sign(Z @ w) != z)


def scored(score):
    return lambda X, y, Z, z: score(z > 0, booster(X).fit(X, y).predict_proba(Z)[:, 1])


def stopped(choose):
    def run(X, y, Z, z):
        settings = STUMPS | {"objective": "binary", "metric": "binary_error"}
        t = 1 + int(np.argmin(choose(settings, X, y > 0, Z, z > 0)))
        return np.mean((lightgbm.train(settings, lightgbm.Dataset(X, y > 0), t).predict(Z) > 0.5) != (z > 0))

    return run


def on_test_points(settings, X, y, Z, z, rounds=None):
    history, sample = {}, lightgbm.Dataset(X, y)
    record = [lightgbm.record_evaluation(history)]
    lightgbm.train(settings, sample, rounds or len(X), [sample.create_valid(Z, z)], callbacks=record)
    return history["valid_0"]["binary_error"]


def held_out(settings, X, y, Z, z):
    fitted, held, labels, held_labels = train_test_split(X, y, random_state=0)
    return on_test_points(settings, fitted, labels, held, held_labels, len(X))


def folds(settings, X, y, Z, z):
    return lightgbm.cv(settings, lightgbm.Dataset(X, y), len(X))["valid binary_error-mean"]


def each_k(X, y, Z, z):
    return [KNeighborsClassifier(k).fit(X, y).score(Z, z) for k in KS]


def neighbours(X):
    return KNeighborsClassifier(root(X))


def forest(X):
    return RandomForestClassifier(min_samples_leaf=root(X))


def half_spaces(X, y, Z, z):
    """√n rounds of AdaBoost on logistic regressions. scikit-learn's own would give up after one to three."""
    margin, scores = np.zeros(len(X)), np.zeros(len(Z))
    for _ in range(root(X)):
        weights = np.exp(-margin) / np.exp(-margin).mean()
        h = LogisticRegression(C=1e4).fit(X, y, weights)
        right = y * h.predict(X)
        step = np.arctanh(0.999 * np.mean(weights * right))
        margin, scores = margin + step * right, scores + step * h.predict(Z)
    return np.mean(np.sign(scores) != z)


def own(model):
    return TEN, model, {}, error(lambda X: model)


ROWS = {
    "`Knn` in the plane": (PLANE, M.Knn(), {}, error(neighbours)),
    "`Knn`, d = 10": (TEN, M.Knn(), {}, error(neighbours)),
    "`Knn` for four values of k, with `best`": (PLANE, M.Knn(), {"grid": {"method.k": KS}}, each_k),
    "`Svm`": (TEN, M.Svm(), {}, error(svm)),
    "`LsSvm`": (TEN, M.LsSvm(), {}, error(ridge)),
    "`RandomForest`": (TEN, M.RandomForest(), {}, error(forest)),
    "`NeuralNet`": (PLANE, M.NeuralNet(), {}, error(network)),
    "`Partition`": (PLANE, Partition(), {}, cells),
    "`GradientDescent`": (D.Twonorm(10), M.GradientDescent(), {}, descent),
    "`L2Boost`": (TEN, M.L2Boost(), {}, error(booster)),
    "`MadaBoost`": (TEN, M.MadaBoost(), {}, error(booster)),
    "`GentleAdaBoost`": (TEN, M.GentleAdaBoost(), {}, error(booster)),
    "`BoundedStep`": (TEN, M.BoundedStep(), {}, error(booster)),
    "`MarginalBoost`": (TEN, M.MarginalBoost(), {}, error(booster)),
    "`AdaBoost` on half of the sample": (
        TEN,
        M.AdaBoost(subsample=0.5),
        {},
        error(lambda X: booster(X, subsample=0.5, subsample_freq=1)),
    ),
    "`Samme`, three classes": (Waveform(), Samme(), {}, error(booster)),
    "`OneVsRest`, three classes": (Waveform(), OneVsRest(), {}, error(lambda X: OneVsRestClassifier(booster(X)))),
    "`L1Penalized`": (TEN, M.L1Penalized(), {}, error(lasso)),
    "`L1Constrained`, γ = 4": (TEN, M.L1Constrained(4), {}, error(lasso)),
    "`HalfSpace` in the plane": (PLANE, Setup(M.AdaBoost(), L.HalfSpace()), {}, half_spaces),
    "`HalfSpace`, d = 10": (TEN, Setup(M.AdaBoost(), L.HalfSpace()), {}, half_spaces),
    "the Brier score": (TEN, M.LogitBoost(), {"metrics": ["brier"]}, scored(metrics.brier_score_loss)),
    "the AUC": (TEN, M.LogitBoost(), {"metrics": ["auc"]}, scored(metrics.roc_auc_score)),
    "the balanced error": (
        TEN,
        M.LogitBoost(),
        {"metrics": ["balanced"]},
        scored(lambda z, p: metrics.balanced_accuracy_score(z, p > 0.5)),
    ),
    "unequal costs": (
        TEN,
        M.LogitBoost(),
        {"metrics": ["cost"], "cost": 0.3},
        scored(lambda z, p: np.mean((z != (p > 0.3)) * np.where(z, 0.7, 0.3))),
    ),
    "stopping by validation": (TEN, M.AdaBoost(), {"alpha": [], "stop": ["validation"]}, stopped(held_out)),
    "stopping by cross-validation": (TEN, M.AdaBoost(), {"alpha": [], "stop": ["cv"]}, stopped(folds)),
    "stopping by the oracle": (TEN, M.AdaBoost(), {"alpha": [], "stop": ["oracle"]}, stopped(on_test_points)),
    "scikit-learn's logistic regression": own(LogisticRegression()),
    "scikit-learn's naive Bayes": own(GaussianNB()),
    "scikit-learn's tree of depth 4": own(DecisionTreeClassifier(max_depth=4)),
}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name, (P, method, options, judge) in ROWS.items():
            if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
                script(P, judge, [50], 1)
                study(P, method, options, [50, 1500], 2)
                ratios = [
                    share(seconds(study, P, method, options, *sweep), seconds(script, P, judge, *sweep))
                    for sweep in SWEEPS
                ]
                print(f"| {name} | {' | '.join(ratios)} |", flush=True)
