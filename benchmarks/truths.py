"""Write truths.csv, the limit of each real case of verdict_calibration: python benchmarks/truths.py

No limit here comes from the limit methods that it is to judge. Each is a theorem, a closed form, a population fit
written out below, or, for boosting with a fixed t, the mean over samples far larger than any budgeted run reaches.
`error` is two standard errors, with the change from a quarter of the points where that is a bias.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.interpolate import BSpline
from scipy.special import expit
from sklearn.tree import DecisionTreeRegressor

from simulate.cli.load import load
from simulate.sweep import Trial

FILE = Path(__file__).parents[1] / "experiments" / "measures" / "truths.csv"
SLOPES = {
    "exponential": (lambda m: -np.exp(-m), lambda m: np.exp(-m)),
    "logistic": (lambda m: -2 * expit(-2 * m), lambda m: 4 * expit(2 * m) * expit(-2 * m)),
    "quadratic": (lambda m: 2 * (m - 1), lambda m: np.full(len(m), 2.0)),
}
ZERO = {
    "the theorem of Bartlett and Traskin": [
        *("triangle, √n", "Tsybakov", "triangle, a pause", "noisy triangle, a pause", "stripes", "Ripley", "twonorm 2"),
        *(
            "twonorm 5",
            "ringnorm 2",
            "Tsybakov, p = 3",
            "checkerboard, trees",
            "disc, trees",
            "L2Boost",
            "three points",
        ),
        *("twonorm 20", "ringnorm 10, a slow schedule", "nested spheres"),
    ],
    "the proof in docs/theory.md": ["ℓ1 penalty", "bounded steps"],
    "descent on a dense class; no theorem covers this variant": ["subsamples, triangle", "shrinkage, Tsybakov"],
    "a hold-out choice among rounds that include consistent ones": ["validation, Ripley"],
    "one stump is the Bayes rule": ["two stripes, t = 1", "Tsybakov, t = 1"],
    "by symmetry the best score has the right sign": [
        "diagonal, stumps",
        "L2Boost, noisy twonorm 2",
        "LDA, noisy twonorm 10",
    ],
    "the best score in the ball is a multiple of the Bayes rule": ["two stripes, small ball"],
    "Stone's theorem": [
        *("√n-NN, triangle", "√n-NN, disc", "√n-NN, ringnorm 20", "√n-NN, ringnorm 8", "√n-NN, twonorm 20"),
        *("ln n-NN, Ripley", "n^0.3-NN, Mease–Wyner 5"),
    ],
    "a universal kernel with a vanishing penalty": ["SVM, disc"],
    "the model is true": [
        *("logistic regression, twonorm", "QDA, ringnorm", "QDA, ringnorm 10", "logistic regression, twonorm 20"),
    ],
}
KNOWN = {
    "2×2 checkerboard, stumps": (0.4, "every additive score has these signs on half of the mass"),
    "logistic regression, triangle": (0.25, "the best line is flat, and either sign errs on half of the stakes"),
    "full tree, triangle": (1 / 12, "it is the nearest-neighbour rule"),
}


def newton(B, eta, loss):
    slope, bend = SLOPES[loss]
    B, w = sparse.csr_array(B), np.zeros(B.shape[1])
    for _ in range(1 if loss == "quadratic" else 7):
        f = B @ w
        hessian = (B.T @ (B * (eta * bend(f) + (1 - eta) * bend(-f))[:, None])).toarray()
        w -= np.linalg.lstsq(hessian, B.T @ (eta * slope(f) - (1 - eta) * slope(-f)), rcond=1e-11)[0]
    return w


def additive(case, X, eta):
    levels = np.linspace(0, 1, 40 if X.shape[1] <= 2 else 10)
    knots = [np.pad(np.quantile(column, levels), 2, "edge") for column in X[:50_000].T]

    def splines(Z):
        pieces = [BSpline.design_matrix(np.clip(z, own[0], own[-1]), own, 2) for z, own in zip(Z.T, knots, strict=True)]
        return sparse.hstack(pieces, format="csr")

    w = newton(splines(X), eta, type(case.parts.loss).__name__.lower())
    return lambda Z: splines(Z) @ w


def logistic(case, X, eta):
    w = newton(np.c_[np.ones(len(X)), X], eta, "logistic")
    return lambda Z: w[0] + Z @ w[1:]


def gaussian(case, X, eta):
    """LDA, naive Bayes and the nearer centroid, from the moments of each class."""
    name = case.parts.method.estimator.target.__name__
    priors = np.array([eta.mean(), 1 - eta.mean()])
    means = [np.average(X, 0, weights) for weights in (eta, 1 - eta)]
    spreads = [np.atleast_2d(np.cov(X.T, aweights=weights)) for weights in (eta, 1 - eta)]
    if name == "LinearDiscriminantAnalysis":
        spreads = [np.average(spreads, 0, priors)] * 2
    elif name == "GaussianNB":
        spreads = [np.diag(spread.diagonal()) for spread in spreads]
    else:
        spreads, priors = [np.eye(X.shape[1])] * 2, np.ones(2)
    plus, minus = map(stats.multivariate_normal, means, spreads)
    return lambda Z: plus.logpdf(Z) - minus.logpdf(Z) + np.log(priors[0] / priors[1])


def tree(case, X, eta):
    """Gini's index is the variance of the label, so at n = ∞ the tree is the regression tree of η."""
    fitted = DecisionTreeRegressor(max_depth=case.parts.method.estimator.parameters["max_depth"]).fit(X, eta)
    return lambda Z: fitted.predict(Z) - 0.5


def population(case, fit, level):
    P, rng = case.parts.distribution, np.random.default_rng(12345)

    def excess(k):
        X, test = P.even_points(k, rng), P.even_points(20, rng)
        stake = 2 * P.eta(test) - 1
        return np.mean(np.abs(stake) * ((fit(case, X, P.eta(X))(test) > 0) != (stake > 0)))

    fine = [excess(level) for _ in range(3)]
    return np.mean(fine), 2 * stats.sem(fine) + abs(excess(level - 2) - np.mean(fine)) / 2 + 0.01 * np.mean(fine)


def backfitted(case):
    """For AdaBoost on a uniform square where η jumps, which splines follow badly: a value for each row and column."""

    def excess(cells):
        x = (np.arange(cells) + 0.5) / cells
        eta = case.parts.distribution.eta(np.c_[np.repeat(x, cells), np.tile(x, cells)]).reshape(cells, cells)
        across = np.zeros(cells)
        for _ in range(60):
            down = np.log(eta @ np.exp(-across) / ((1 - eta) @ np.exp(across))) / 2
            across = np.log(eta.T @ np.exp(-down) / ((1 - eta).T @ np.exp(down))) / 2
        return np.mean(np.abs(2 * eta - 1) * ((down[:, None] + across > 0) != (eta > 0.5)))

    return excess(3000), abs(excess(3000) - excess(750)), "the best additive score, by backfitting on a grid"


def large_samples(case):
    on_line = case.parts.distribution.d == 1
    n, kind, count = (4 * 10**9, "counts", 24) if on_line else (2**22, "points", 6)
    rounds = case.sweep.rounds[0]
    trials = (Trial(case.parts, 12345, n, k, rounds, sampling=kind) for k in range(count))
    values = [trial.evaluator(2**20)(trial.model.score()).excess_risk for trial in trials]
    return np.mean(values), 2 * stats.sem(values), f"{count} samples of n = {n:.0e}"


def neighbours(case):
    k, P = int(case.parts.method.k), case.parts.distribution
    eta = P.eta(P.even_points(20, np.random.default_rng(12345)))
    m = np.minimum(eta, 1 - eta)
    return np.mean((1 - 2 * m) * stats.binom.sf(k // 2, k, m)), 0.0, "E[(1−2m)·P(Bin(k, m) > k/2)]"


def truth(case):
    if because := next((because for because, labels in ZERO.items() if case.label in labels), None):
        return 0.0, 0.0, because
    if case.label in KNOWN:
        return KNOWN[case.label][0], 0.0, KNOWN[case.label][1]
    if case.label in ("disc, stumps", "3×3 checkerboard, stumps"):
        return backfitted(case)
    if "-NN" in case.label:
        return neighbours(case)
    if case.sweep.rounds:
        return large_samples(case)
    if case.parts.method.has_rounds:
        level = 19 if case.parts.distribution.d <= 5 else 17
        return *population(case, additive, level), "the best additive score, on quadratic splines"
    fit = logistic if "logistic" in case.label else tree if "tree" in case.label else gaussian
    return *population(case, fit, 19), "the same model fitted to P"


if __name__ == "__main__":
    cases = [case for case in load(["experiment=verdict_calibration"]).cases if case.sweep.replicates == 16]
    rows = {row["case"]: row for row in pd.read_csv(FILE).to_dict("records")} if sys.argv[1:] else {}
    for case in (case for case in cases if case.label in sys.argv[1:] or not sys.argv[1:]):
        limit, error, because = truth(case)
        rows[case.label] = {"case": case.label, "limit": limit, "error": error, "because": because}
        print(f"{case.label}: {limit:.3g} ± {error:.1g}", flush=True)
        pd.DataFrame(rows.values()).to_csv(FILE, index=False, float_format="%.7g")
