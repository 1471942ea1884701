"""An exam for the verdicts, on 32 cases that no rule was tuned on: python benchmarks/exam.py [SEED]

The truths are worked out and printed first, by theorems, closed forms and other libraries' fits to P. Each case then
runs n = 32 to 4,096 with 16 replicates and default settings. Once a rule is changed to suit it, it is no exam.
"""

import math
import sys

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import KDTree
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from truths import additive, gaussian, logistic, population

from simulate import distributions as D
from simulate import methods as M
from simulate.core import PowerLaw
from simulate.study import Setup, Study
from simulate.sweep import Trial


def neighbours(k):
    def fit(X, y):
        tree, count = KDTree(X), min(k(len(y)), len(y))
        return lambda Z: y[tree.query(Z, count)[1]].reshape(len(Z), -1).mean(axis=1)

    return fit


def histogram(cells):
    def fit(X, y):
        count = cells(len(y))
        totals = np.bincount((X[:, 0] * count).astype(int), y, count)
        return lambda Z: totals[(Z[:, 0] * count).astype(int)]

    return fit


def vote(k):
    def truth(case):
        P = case.parts.distribution
        eta = P.eta(P.even_points(20, np.random.default_rng(1)))
        says_yes = stats.binom.sf(k // 2, k, eta)
        value = np.mean(np.abs(2 * eta - 1) * np.where(eta > 0.5, 1 - says_yes, says_yes))
        return value, 1e-3 * value

    return truth


def fitted(fit, level=18):
    return lambda case: population(case, fit, level)


def cells_of_eta(count):
    def fit(case, X, eta):
        totals = np.bincount((X[:, 0] * count).astype(int), 2 * eta - 1)
        return lambda Z: totals[(Z[:, 0] * count).astype(int)]

    return fit


def shallow_tree(case, X, eta):
    tree = DecisionTreeRegressor(max_depth=2).fit(X, eta)
    return lambda Z: tree.predict(Z) - 0.5


def weighted_logistic(case, X, eta):
    weights = np.r_[3 * eta, 1 - eta]
    return LogisticRegression(C=1e6).fit(np.r_[X, X], np.repeat([1, 0], len(X)), weights).decision_function


def ridge(case, X, eta):
    gamma = 0.5 / (0.25 * X.var(axis=0).sum())
    model = KernelRidge(alpha=0.1 * len(X), kernel="rbf", gamma=gamma).fit(X, 2 * eta - 1)
    return lambda Z: np.concatenate([model.predict(strip) for strip in np.array_split(Z, 256)])


def vast_samples(case):
    trials = (Trial(case.parts, 99, 2**21, k, case.sweep.rounds[0]) for k in range(6))
    values = [trial.evaluator(2**18)(trial.model.score()).excess_risk for trial in trials]
    return np.mean(values), 3 * stats.sem(values) + 0.02 * np.mean(values)


def zero(case):
    return 0.0, 0.0


SPREADS = D.GaussianMixture((D.Gaussian(1, [0.6, 0.6, 0], [1, 2, 0.5]), D.Gaussian(-1, [-0.6, 0, 0], 1.0)))
OBLONG = D.GaussianMixture(tuple(D.Gaussian(y, [y, y], [1, 4]) for y in (1, -1)))
SIGMOID = D.MarginalEta(lambda X: expit(6 * X[:, 0] - 4 * X[:, 1] - 0.5), d=3)
CASES = {
    "LDA, twonorm 3": (D.Twonorm(3), LinearDiscriminantAnalysis(), zero),
    "naive Bayes, ringnorm 4": (D.Ringnorm(4), GaussianNB(), zero),
    "logistic regression, its own model": (SIGMOID, LogisticRegression(), zero),
    "histogram of n^⅓ cells": (D.Tsybakov(2), histogram(lambda n: math.ceil(n ** (1 / 3))), zero),
    "√n neighbours as a function, Ripley": (D.Ripley(), neighbours(lambda n: math.ceil(n**0.5)), zero),
    "tree with leaves of n^0.6": (D.Triangle(), lambda n: DecisionTreeClassifier(min_samples_leaf=int(n**0.6)), zero),
    "nearer centroid, twonorm 8": (D.Twonorm(8), NearestCentroid(), zero),
    "QDA, unequal spreads": (SPREADS, QuadraticDiscriminantAnalysis(), zero),
    "one cut, two stripes": (D.Stripes(2, 1, 0.2), DecisionTreeClassifier(max_depth=1), zero),
    "LogitBoost, ringnorm 3": (D.Ringnorm(3), M.LogitBoost(), zero),
    "n^0.6 neighbours, disc": (D.Disc(), M.Knn(PowerLaw(exponent=0.6)), zero),
    "LS-SVM, Ripley": (D.Ripley(), M.LsSvm(), zero),
    "L2Boost, five stripes": (D.Stripes(5), M.L2Boost(), zero),
    "n^0.4 rounds, twonorm 4": (D.Twonorm(4), Setup(alpha=[0.6]), zero),
    "Gentle AdaBoost, Tsybakov 2": (D.Tsybakov(2), M.GentleAdaBoost(), zero),
    "ℓ1 ball, three stripes": (D.Stripes(3, 1), M.L1Constrained(), zero),
    "1 neighbour as a function": (D.Tsybakov(2), neighbours(lambda n: 1), vote(1)),
    "7 neighbours as a function": (D.Triangle(), neighbours(lambda n: 7), vote(7)),
    "LDA, ringnorm 3": (D.Ringnorm(3), LinearDiscriminantAnalysis(), fitted(gaussian)),
    "naive Bayes, Ripley": (D.Ripley(), GaussianNB(), fitted(gaussian)),
    "logistic regression, threenorm 3": (D.Threenorm(3), LogisticRegression(), fitted(logistic)),
    "tree of depth 2, Ripley": (D.Ripley(), DecisionTreeClassifier(max_depth=2), fitted(shallow_tree)),
    "nearer centroid, oblong classes": (OBLONG, NearestCentroid(), fitted(gaussian)),
    "class weights, twonorm 2": (D.Twonorm(2), LogisticRegression(class_weight={1: 3}), fitted(weighted_logistic)),
    "histogram of 7 cells": (D.Triangle(1), histogram(lambda n: 7), fitted(cells_of_eta(7))),
    "9 neighbours, Ripley": (D.Ripley(), M.Knn(9), vote(9)),
    "4 neighbours, disc": (D.Disc(), M.Knn(4), vote(4)),
    "stumps, noisy ringnorm 2": (D.LabelNoise(D.Ringnorm(2), 0.2), M.AdaBoost(), fitted(additive)),
    "6 rounds, Ripley": (D.Ripley(), Setup(alpha=[], rounds=[6]), vast_samples),
    "LogitBoost, unequal flips": (D.Corrupted(D.Tsybakov(), 0.3, 0.1), M.LogitBoost(), lambda case: (1 / 36, 0.0)),
    "L2Boost, threenorm 3": (D.Threenorm(3), M.L2Boost(), fitted(additive)),
    "fixed LS-SVM, Ripley": (D.Ripley(), M.LsSvm(0.1, 0.5), fitted(ridge, 11)),
}


def setup_of(P, method):
    return Setup(**vars(method if isinstance(method, Setup) else Setup(method)) | {"distribution": P})


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    cases = {label: setup_of(P, method) for label, (P, method, _) in CASES.items()}
    study = Study(cases=cases, n=[32 * 2**k for k in range(8)], replicates=16, seed=seed, standard_figures=False)
    truths = pd.DataFrame(
        [(case.label, *CASES[case.label][2](case)) for case in study.cases], columns=["case", "truth", "error"]
    )
    print(truths.to_string(index=False), flush=True)
    rows = truths.merge(study.run(f"results/exam/{seed}").overall)
    is_right = rows["verdict"] == np.where(rows["truth"] == 0, "converging", "plateau")
    is_wrong = ~is_right & (rows["verdict"] != "inconclusive")
    holds = rows["truth"].between(rows["floor_low"] - rows["error"], rows["floor_high"] + rows["error"])
    print(rows.loc[~(is_right & holds), ["case", "truth", "verdict", "reason"]].to_string(index=False))
    print(f"Of {len(rows)}: {is_right.sum()} right, {is_wrong.sum()} wrong, and {holds.sum()} brackets hold.")
