"""The limits under flipped labels and under a covariate shift, beside values that are derived without the package."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from simulate.design.case import Case
from simulate.distributions import Boxes, Corrupted, Tsybakov
from simulate.methods import AdaBoost, Knn, Sklearn
from simulate.report.content import Finding, Item, Table
from simulate.report.evidence import Evidence
from simulate.report.sentences import answer
from simulate.report.wording import limit


def derived_limit(case: Case) -> float:
    """NaN where there is no derivation."""
    P, method = case.parts.distribution, case.parts.method
    if method in (AdaBoost(), Knn()):  # each learns the Bayes rule of the training distribution
        if isinstance(P, Corrupted) and P.base == Tsybakov():
            if callable(P.flip_positive) or callable(P.flip_negative):
                return math.nan
            cut = (0.5 - P.flip_negative) / (1 - P.flip_positive - P.flip_negative)
            return round((cut - 0.5) ** 2, 12)
        return 0.0 if isinstance(case.last_distribution, Boxes) else math.nan
    if isinstance(method, Sklearn) and method.estimator.target is LogisticRegression and case.last_distribution.d == 1:
        train, test = case.parts.scenario.at(case.largest_n)
        X, Z = (distribution.even_points(17, np.random.default_rng(0)) for distribution in (train, test))
        weights = np.r_[train.eta(X), 1 - train.eta(X)]
        line = LogisticRegression(C=1e9, tol=1e-9).fit(np.r_[X, X], np.repeat([1, 0], len(X)), weights)
        stake = 2 * test.eta(Z) - 1
        return round(float(np.mean(np.abs(stake) * (line.predict(Z) != (stake > 0)))), 6)
    return math.nan


def findings(evidence: Evidence) -> Iterator[Item]:
    yield from answer(evidence)
    overall = evidence.overall
    if overall.empty:
        return
    derived = pd.Series([derived_limit(evidence.case(case)) for case in overall["case"]])
    table = overall[["case", "verdict"]].assign(interval=list(map(limit, overall.itertuples())), derived=derived)
    holds = (overall["floor_low"] - 1e-6 <= derived) & (derived <= overall["floor_high"] + 1e-6)
    yield Finding(
        f"The interval holds the derived limit for {holds.sum()} of the {derived.count()} curves that have one."
    )
    caption = (
        "A consistent method learns to cut η at c = (½ − ρ₋)/(1 − ρ₊ − ρ₋), which leaves (c − ½)² here. The limit of "
        "logistic regression is that of the same model, fitted to the training distribution itself."
    )
    yield Table("derived", "Beside the derived limits", table, caption)
