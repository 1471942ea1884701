"""The risk of the linear classifier that interpolates noisy labels, by dimension and strength of signal."""

from collections.abc import Iterator

from simulate.core.errors import InputError
from simulate.core.numerals import with_error
from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence
from simulate.report.options import Math

DIMENSION, SIGNAL = "distribution.base.d", "distribution.base.signal"


def findings(evidence: Evidence) -> Iterator[Item]:
    rows = evidence.results
    if not {DIMENSION, SIGNAL} <= set(rows) or rows["n"].nunique() > 1:
        raise InputError(f"the heat map is for one n, over a grid of {DIMENSION} and {SIGNAL}")
    n = rows["n"].iloc[0]
    yield Finding(
        f"{(rows['train_error'] == 0).sum()} of the {len(rows)} fits make no error on their noisy training labels."
    )
    rows = rows.assign(risk=rows["excess_risk"] + rows["bayes_risk"])
    strongest = rows[rows[SIGNAL] == rows[SIGNAL].max()].groupby(DIMENSION)["risk"].agg(["mean", "sem"])
    places = dict.fromkeys([strongest.index[0], strongest["mean"].idxmin(), strongest.index[-1]])
    risks = [f"{with_error(*strongest.loc[d])} at d = {d}" for d in places]
    yield Finding(
        f"With the strongest signal, ‖μ‖ = {rows[SIGNAL].max():g}, the risk on clean labels is {', '.join(risks)}."
    )
    caption = f"The classes are N(±μ, I), and n = {n}. Below the line, the noise in d dimensions outweighs the signal."
    formulas = {Math(r"\Vert\mu\Vert^4 = d/n"): lambda d: (d / n) ** 0.25}
    yield Chart("benign_overfitting", "The risk of the interpolating classifier", "risk", caption, formulas=formulas)
