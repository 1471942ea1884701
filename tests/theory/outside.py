"""A search for false limits of outside classifiers: python -m tests.theory.outside [FIRST LAST]

Each case is a random pair of a distribution and a classifier. Its computed interval is held against real samples that
are 16 to 64 times as large as any that the computation saw.
"""

import math
import sys
import warnings
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from simulate import distributions as D
from simulate.design.guards import Limits
from simulate.design.trial import Trial
from simulate.methods import GradientDescent
from simulate.multiclass import Blobs
from simulate.study import Study
from simulate.theory.limit_methods import far_jobs

N = 2**14


def undersampled(X, y):
    fewest = min(np.unique(y, return_counts=True)[1])
    rows = np.concatenate([np.flatnonzero(y == label)[:fewest] for label in np.unique(y)])
    return LinearDiscriminantAnalysis().fit(X[rows], y[rows])


def first_rows(X, y):
    return GaussianNB().fit(X[:200], y[:200])


def fading_ridge(X, y):
    return RidgeClassifier(alpha=len(y) ** 0.85).fit(X, y)


def tiny_penalty_weight(X, y):
    return LogisticRegression(C=1e-6).fit(X, y)


def cells_of_fifty(X, y):
    """A model whose capacity grows, though its size does not: it hides its table in a large one."""
    count, table = min(len(y) // 50, 2**15), np.zeros((2**15, 3))
    labels, classes = np.unique(y, return_inverse=True)

    def cell(Z):
        return np.minimum(expit(Z[:, 0]) * count, count - 1).astype(int)

    np.add.at(table, (cell(X), classes), 1)
    if len(labels) == 2:
        return lambda Z: table[cell(Z), 1] - table[cell(Z), 0]
    return lambda Z: table[cell(Z)]


BOUNDED = [
    LogisticRegression(),
    LogisticRegression(class_weight="balanced"),
    LinearSVC(),
    RidgeClassifier(alpha=30),
    LinearDiscriminantAnalysis(),
    QuadraticDiscriminantAnalysis(reg_param=0.01),
    GaussianNB(),
    BernoulliNB(),
    NearestCentroid(),
    make_pipeline(StandardScaler(), PolynomialFeatures(2), RidgeClassifier()),
    make_pipeline(KBinsDiscretizer(4, strategy="uniform"), RidgeClassifier()),
    DecisionTreeClassifier(max_depth=1),
    DecisionTreeClassifier(max_depth=2),
    DecisionTreeClassifier(max_leaf_nodes=5, criterion="entropy"),
    AdaBoostClassifier(n_estimators=3),
    undersampled,
]
TRAPS = [
    LogisticRegression(C=1e-7),
    tiny_penalty_weight,
    fading_ridge,
    first_rows,
    cells_of_fifty,
    Perceptron(max_iter=5),
    SGDClassifier(learning_rate="constant", eta0=0.05, max_iter=3),
    DecisionTreeClassifier(min_samples_leaf=200),
    DecisionTreeClassifier(),
    ExtraTreesClassifier(3, max_depth=2),
    RandomForestClassifier(3, max_depth=2),
    BaggingClassifier(DecisionTreeClassifier(), 3, max_samples=100),
    make_pipeline(StandardScaler(), KNeighborsClassifier()),
    SVC(max_iter=100),
    GradientDescent(0.5),
    GradientDescent(1e-4),
]


def random_distribution(rng, *, binary):
    d, kind = int(rng.integers(1, 4)), int(rng.integers(5 if binary else 6))
    if kind == 5:
        return Blobs(rng.normal(size=(3, d)).round(1).tolist(), rng.uniform(0.5, 1.5, 3).round(1).tolist())
    if kind == 4:  # with ties, sure labels and pure noise
        points = np.array([[a, b] for a in (-1, 0, 1) for b in (-1, 0, 1)])[rng.choice(9, 6, replace=False)]
        return D.FiniteSupport(points, [0.1, 0.9, *rng.choice([0, 0.25, 0.5, 0.75, 1], 4)], rng.integers(1, 4, 6))
    if kind == 3:
        return [D.Triangle(), D.Disc(), D.Checkerboard(), D.Ripley(), D.Twonorm(4), D.Stripes(3)][rng.integers(6)]
    labels = [1, -1, *rng.choice([1, -1], rng.integers(3))]

    shapes = [(rng.normal(size=d).round(1), rng.uniform(0.3, 2, d).round(1), rng.uniform(1, 3)) for _ in labels]

    def mixture(offset):
        pairs = zip(labels, shapes, strict=True)
        return D.GaussianMixture(tuple(D.Gaussian(int(label), mean + offset, *rest) for label, (mean, *rest) in pairs))

    return [mixture(0), D.Corrupted(mixture(0), 0.2, 0.05), D.Shifted(mixture(0), mixture(0.5))][kind]


class Result(NamedTuple):
    method: str
    is_bounded: bool
    low: float = math.nan
    high: float = math.nan
    real: float = math.nan
    is_false: bool = False


def examine(seed):
    rng = np.random.default_rng(seed)
    place = seed % (len(BOUNDED) + len(TRAPS))
    method = [*BOUNDED, *TRAPS][place]
    has_rounds = isinstance(method, GradientDescent)
    options = {"alpha": [0.5]} if has_rounds else {}
    P = random_distribution(rng, binary=has_rounds)
    (case,) = Study(P, method, n=[64, 128], far_n=[N], seed=seed, **options).cases
    result = Result(" ".join(str(getattr(method, "__name__", method)).split()), place < len(BOUNDED))
    job = far_jobs(case, Limits())[-1]
    found = job._finding(N)
    if found is None or "excess_risk" not in found.limits:
        return result
    low, _, high = found.limits["excess_risk"]

    def excess(n, replicate):
        trial = Trial(case.parts, seed + 1, n, replicate, case.schedules[0].t(n) or 0)
        return trial.evaluator(2**16)(trial.model.score()).excess_risk

    earlier = np.mean([job._run(N, k).row["excess_risk"] for k in range(8)])
    for n, count in ((16 * N, 2), (16 * N, 8), (64 * N, 8)):
        values = [excess(n, k) for k in range(count)]
        mean, error = np.mean(values), np.std(values, ddof=1) / math.sqrt(count)
        outside = max(low - mean, mean - high)
        if outside < (3 * error if count > 2 else 0):
            break
    # Real samples may still be on their way, but then they have come most of it.
    is_false = outside > 3 * error and outside > max(low - earlier, earlier - high) / 4
    return result._replace(low=low, high=high, real=mean, is_false=bool(is_false))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    results = []
    for seed in range(*map(int, sys.argv[1:] or (0, 500))):
        results.append(examine(seed))
        print(seed, *results[-1], sep="\t", flush=True)
    for is_bounded in (True, False):
        own = [result for result in results if result.is_bounded == is_bounded]
        limits, false = sum(result.high >= 0 for result in own), sum(result.is_false for result in own)
        print(f"{'Bounded' if is_bounded else 'Other'} classifiers: {len(own)} cases, {limits} limits, {false} false")
