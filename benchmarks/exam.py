"""Exams for the verdicts, on cases that no rule was tuned on: python benchmarks/exam.py [EXAM] [SEED]

The truths are worked out and printed first, by theorems, closed forms, other libraries' fits to P and vast samples.
Each case then runs n = 32 to 4,096 with 16 replicates and default settings, on one thread. Once a rule is changed to
suit an exam, it is no exam: only the last of `EXAMS` is still one.
"""

import math
import sys
import time
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy import stats
from scipy.spatial import KDTree
from scipy.special import expit
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits
from truths import additive, gaussian, logistic, population

from simulate import distributions as D
from simulate import methods as M
from simulate.core import PowerLaw
from simulate.multiclass import Blobs, Waveform
from simulate.study import Setup, Study
from simulate.sweep import Trial
from simulate.sweep.executors import Serial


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
    trials = (Trial(case.parts, 99, 2**21, k, (*case.sweep.rounds, 0)[0]) for k in range(6))
    values = [trial.evaluator(2**18)(trial.model.score()).excess_risk for trial in trials]
    return np.mean(values), 3 * stats.sem(values) + 0.02 * np.mean(values)


def with_both_labels(estimator, level=16):
    """The truth of a classifier that takes weights: its fit to evenly spread points, each with every label."""

    def truth(case):
        (train, test), rng = case.parts.scenario.at(1), np.random.default_rng(7)

        def excess(level):
            X, Z = train.even_points(level, rng), test.even_points(19, rng)
            eta, stakes = train.labelling.columns(train.eta(X)), test.labelling.columns(test.eta(Z))
            model = clone(estimator)
            key = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
            labels = np.repeat(np.arange(eta.shape[1]), len(X))
            model.fit(np.tile(X, (eta.shape[1], 1)), labels, **{key: 1e3 * eta.T.ravel()})
            return np.mean(stakes.max(axis=1) - stakes[np.arange(len(Z)), model.predict(Z)])

        values = [excess(level) for _ in range(3)]
        return np.mean(values), 3 * stats.sem(values) + abs(excess(level - 2) - np.mean(values)) / 2

    return truth


def library(P, estimator):
    return P, estimator, with_both_labels(estimator)


def least_squares(X, y):
    weights = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y, rcond=None)[0]
    return lambda Z: weights[0] + Z @ weights[1:]


def class_medians(X, y):
    plus, minus = np.median(X[y > 0], axis=0), np.median(X[y < 0], axis=0)
    return lambda Z: (Z - (plus + minus) / 2) @ (plus - minus)


def logistic_descent(X, y):
    X, weights = np.c_[np.ones(len(X)), X], np.zeros(X.shape[1] + 1)
    while True:
        weights = weights + 2 * X.T @ (y * expit(-y * (X @ weights))) / len(y)
        yield lambda Z, w=weights: w[0] + Z @ w[1:]


def zero(case):
    return 0.0, 0.0


SPREADS = D.GaussianMixture((D.Gaussian(1, [0.6, 0.6, 0], [1, 2, 0.5]), D.Gaussian(-1, [-0.6, 0, 0], 1.0)))
OBLONG = D.GaussianMixture(tuple(D.Gaussian(y, [y, y], [1, 4]) for y in (1, -1)))
SIGMOID = D.MarginalEta(lambda X: expit(6 * X[:, 0] - 4 * X[:, 1] - 0.5), d=3)
FIRST = {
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
UNEVEN = D.GaussianMixture((D.Gaussian(1, [1, 0.5], [0.5, 1.5], 0.3), D.Gaussian(-1, [-0.5, 0], [1.5, 0.7], 0.7)))
MOVED = D.GaussianMixture((D.Gaussian(1, [1.5, 0], [0.5, 1.5], 0.3), D.Gaussian(-1, [0, -0.5], [1.5, 0.7], 0.7)))
THREE = Blobs([[0, 0], [2, 0.5], [0.5, 2]], [0.6, 1.0, 1.4])
CUBIC = make_pipeline(PolynomialFeatures(3), StandardScaler(), RidgeClassifier())
STUMPS = LGBMClassifier(num_leaves=2, learning_rate=0.3, verbose=-1)
LONG_STUMPS = clone(STUMPS).set_params(n_estimators=600)
SECOND = {
    "logistic regression, moons": library(D.Moons(0.3), LogisticRegression()),
    "linear SVC, uneven classes": library(UNEVEN, LinearSVC()),
    "logistic regression, a shift": library(D.Shifted(UNEVEN, MOVED), LogisticRegression()),
    "ridge, unequal flips": library(D.Corrupted(D.Twonorm(4), 0.25, 0.05), RidgeClassifier()),
    "softmax regression, three blobs": library(THREE, LogisticRegression()),
    "cubic ridge, moons": library(D.Moons(0.25), CUBIC),
    "naive Bayes, moons": library(D.Moons(0.2), GaussianNB()),
    "tree of 6 leaves, circles": library(D.Circles(0.15, 0.5), DecisionTreeClassifier(max_leaf_nodes=6)),
    "10 stumps of scikit-learn, uneven classes": library(UNEVEN, AdaBoostClassifier(n_estimators=10)),
    "LDA, waveform": (Waveform(), LinearDiscriminantAnalysis(), vast_samples),
    "least squares as a function": (UNEVEN, least_squares, vast_samples),
    "class medians as a function": (SPREADS, class_medians, vast_samples),
    "descent as a generator": (UNEVEN, Setup(logistic_descent, alpha=[0.5]), fitted(logistic)),
    "LightGBM stumps, threenorm 2": (D.Threenorm(2), M.Staged(STUMPS), with_both_labels(LONG_STUMPS)),
    "scaled 3 neighbours": (D.Moons(0.3), make_pipeline(StandardScaler(), KNeighborsClassifier(3)), vote(3)),
    "QDA, three blobs": (THREE, QuadraticDiscriminantAnalysis(), zero),
    "quadratic logistic, uneven classes": (UNEVEN, make_pipeline(PolynomialFeatures(2), LogisticRegression()), zero),
    "linear SVC, twonorm 6": (D.Twonorm(6), LinearSVC(), zero),
    "default SVC, moons": (D.Moons(0.3), SVC(), zero),
    "gradient descent, twonorm 3": (D.Twonorm(3), M.GradientDescent(), zero),
    "AdaBoost, uneven classes": (UNEVEN, M.AdaBoost(), zero),
    "LogitBoost, moons": (D.Moons(0.3), M.LogitBoost(), fitted(additive)),
    "5 neighbours, circles": (D.Circles(0.2, 0.5), M.Knn(5), vote(5)),
    "Newton LogitBoost, Tsybakov 2": (D.Tsybakov(2), M.NewtonLogitBoost(), zero),
}
TILTED = [[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]]
SKEWED = D.GaussianMixture((D.Gaussian(1, [0.8, 0, 0], TILTED, 0.45), D.Gaussian(-1, [-0.4, 0.3, 0.5], 0.8, 0.55)))
FOUR = Blobs([[0, 0, 0], [1.5, 0, 0.5], [0, 1.5, 0], [1, 1, 1.5]], [0.7, 0.9, 1.1, 0.8])
SPLINES = make_pipeline(SplineTransformer(4), LogisticRegression(max_iter=300))
FINE_STUMPS = clone(STUMPS).set_params(max_bin=PowerLaw(exponent=1))
THIRD = {
    "logistic regression, skewed classes": library(SKEWED, LogisticRegression()),
    "ridge, four blobs": library(FOUR, RidgeClassifier()),
    "linear SVC, four blobs": library(FOUR, LinearSVC()),
    "naive Bayes, skewed classes": library(SKEWED, GaussianNB()),
    "Bernoulli naive Bayes, twonorm 5": library(D.Twonorm(5), BernoulliNB()),
    "splines, moons": library(D.Moons(0.35), SPLINES),
    "one component, then logistic": library(OBLONG, make_pipeline(PCA(1), LogisticRegression())),
    "tree of depth 3, skewed classes": library(SKEWED, DecisionTreeClassifier(max_depth=3)),
    "8 boosted trees, moons": library(D.Moons(0.3), GradientBoostingClassifier(n_estimators=8, max_depth=2)),
    "QDA, unequal flips": (D.Corrupted(D.Ringnorm(3), 0.05, 0.2), QuadraticDiscriminantAnalysis(), vast_samples),
    "nearer centroid, four blobs": (FOUR, NearestCentroid(), vast_samples),
    "least squares as a function, a shift": (D.Shifted(MOVED, UNEVEN), least_squares, vast_samples),
    "descent as a generator, Ripley": (D.Ripley(), Setup(logistic_descent, alpha=[0.4]), fitted(logistic)),
    "full tree, Tsybakov": (D.Tsybakov(), DecisionTreeClassifier(), vote(1)),
    "QDA, skewed classes": (SKEWED, QuadraticDiscriminantAnalysis(), zero),
    "naive Bayes, four blobs": (FOUR, GaussianNB(), zero),
    "least squares, noisy twonorm 12": (D.LabelNoise(D.Twonorm(12), 0.1), least_squares, zero),
    "LightGBM stumps, three stripes": (D.Stripes(3, 1), M.Staged(FINE_STUMPS), zero),
    "histogram of √n cells": (D.Triangle(), histogram(lambda n: math.ceil(n**0.5)), zero),
    "L2Boost, uneven classes": (UNEVEN, M.L2Boost(), fitted(additive)),
    "AdaBoost, skewed classes": (SKEWED, M.AdaBoost(), fitted(additive)),
    "n^0.5 neighbours, moons": (D.Moons(0.3), M.Knn(), zero),
    "11 neighbours, twonorm 2": (D.Twonorm(2), M.Knn(11), vote(11)),
    "LogitBoost, ringnorm 2": (D.Ringnorm(2), M.LogitBoost(), zero),
}
WIDE = D.GaussianMixture(
    (D.Gaussian(1, [1, 0, 0.5, 0], [2, 1, 0.5, 1], 0.6), D.Gaussian(-1, [-0.5, 0.5, 0, 0], [0.6, 1, 1, 1.5], 0.4))
)
BLUNT = D.MarginalEta(lambda X: expit(4 * X[:, 0] ** 2 + 2 * X[:, 1] - 2.5), d=2)
FIVE = Blobs([[0, 0], [2, 0], [4, 1], [1, 2], [3, 3]], [0.5, 0.8, 1.0, 0.7, 1.2])
QUADRATIC = make_pipeline(PolynomialFeatures(2), StandardScaler(), LinearSVC())
FOURTH = {
    "strongly penalised logistic regression": library(WIDE, LogisticRegression(C=0.003)),
    "linear SVC, a curved boundary": library(BLUNT, LinearSVC()),
    "ridge, five blobs": library(FIVE, RidgeClassifier()),
    "softmax regression, five blobs": library(FIVE, LogisticRegression()),
    "quadratic SVC, moons": library(D.Moons(0.4), QUADRATIC),
    "naive Bayes, threenorm 4": library(D.Threenorm(4), GaussianNB()),
    "Bernoulli naive Bayes, twonorm 7": library(D.Twonorm(7), BernoulliNB()),
    "tree of 5 leaves, five blobs": library(FIVE, DecisionTreeClassifier(max_leaf_nodes=5)),
    "5 boosted trees, a curved boundary": library(BLUNT, GradientBoostingClassifier(n_estimators=5, max_depth=2)),
    "logistic regression, flips by class": library(D.Corrupted(WIDE, 0.1, 0.25), LogisticRegression()),
    "LDA, wide classes": (WIDE, LinearDiscriminantAnalysis(), vast_samples),
    "class medians, a shift": (D.Shifted(UNEVEN, MOVED), class_medians, vast_samples),
    "descent as a generator, wide classes": (WIDE, Setup(logistic_descent, alpha=[0.5]), fitted(logistic)),
    "5 neighbours as a function": (D.Ripley(), neighbours(lambda n: 5), vote(5)),
    "naive Bayes, wide classes": (WIDE, GaussianNB(), zero),
    "QDA, five blobs": (FIVE, QuadraticDiscriminantAnalysis(), zero),
    "quadratic logistic regression": (BLUNT, make_pipeline(PolynomialFeatures(2), LogisticRegression()), zero),
    "ridge, noisy twonorm 3": (D.Corrupted(D.Twonorm(3), 0.2, 0.2), RidgeClassifier(alpha=50), zero),
    "leaves of √n, moons": (D.Moons(0.4), lambda n: DecisionTreeClassifier(min_samples_leaf=int(n**0.5)), zero),
    "AdaBoost, wide classes": (WIDE, M.AdaBoost(), zero),
    "L2Boost, moons": (D.Moons(0.2), M.L2Boost(), fitted(additive)),
    "3 neighbours, a curved boundary": (BLUNT, M.Knn(3), vote(3)),
    "4 rounds, wide classes": (WIDE, Setup(alpha=[], rounds=[4]), vast_samples),
    "gradient descent, noisy twonorm 5": (D.LabelNoise(D.Twonorm(5), 0.1), M.GradientDescent(), zero),
}
EXAMS = {"first": FIRST, "second": SECOND, "third": THIRD, "fourth": FOURTH}


def study_of(P, method, seed):
    setup = Setup(**vars(method if isinstance(method, Setup) else Setup(method)) | {"distribution": P})
    sweep = {"n": [32 * 2**k for k in range(8)], "replicates": 16, "seed": seed}
    return Study(cases={"case": setup}, **sweep, standard_figures=False, executor=Serial())


def answered(study):
    start = time.process_time()
    row = study.run().overall.iloc[0]
    return {**row[["verdict", "floor_low", "floor_high", "basis"]], "seconds": time.process_time() - start}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    exam, seed = EXAMS[(*sys.argv, "fourth")[1]], int(sys.argv[2]) if sys.argv[2:] else 0
    studies = {label: study_of(P, method, seed) for label, (P, method, _) in exam.items()}
    truths = [exam[label][2](study.cases[0]) for label, study in studies.items()]
    rows = pd.DataFrame(truths, index=list(exam), columns=["truth", "error"])
    print(rows.to_string(), flush=True)
    rows = rows.join(pd.DataFrame(map(answered, studies.values()), index=list(exam)))
    rows["right"] = rows["verdict"] == np.where(rows["truth"] == 0, "converging", "plateau")
    rows["holds"] = rows["truth"].between(rows["floor_low"] - rows["error"], rows["floor_high"] + rows["error"])
    print(rows.to_string(float_format="{:.3g}".format))
    wrong = (~rows["right"] & (rows["verdict"] != "inconclusive")).sum()
    width = rows.query("truth > 0").eval("(floor_high - floor_low) / truth").median()
    print(f"Of {len(rows)}: {rows['right'].sum()} right, {wrong} wrong, and {rows['holds'].sum()} intervals hold.")
    print(f"The median interval of a positive limit is {width:.1%} of it wide.")
    print(f"The median case takes {rows['seconds'].median():.1f} CPU seconds.")
