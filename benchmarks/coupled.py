"""How often verdicts from the curve alone are wrong on coupled samples, beside independent ones.

Each case has a limit that is known in closed form. Its replicates are judged in separate blocks.
"""

import numpy as np
import pandas as pd
from scipy.stats import binom

from simulate.analysis.tables import LABELS
from simulate.analysis.verdicts import verdicts
from simulate.core import PowerLaw
from simulate.distributions import Corrupted, FiniteSupport, Stripes, Tsybakov
from simulate.methods import AdaBoost, Knn
from simulate.study import Setup, Study

BLOCK, BLOCKS = 16, 50


def vote_limit(k):
    """That of k neighbours where η is uniform on [0, 1]."""
    eta = (np.arange(10**5) + 0.5) / 2e5
    return float(np.mean((1 - 2 * eta) * binom.sf(k // 2, k, eta)))


POINTS = FiniteSupport([[0.0], [1.0], [2.0]], [0.42, 0.7, 0.3])
CASES = {
    "1 neighbour": (Setup(Knn(1), distribution=Tsybakov()), vote_limit(1)),
    "15 neighbours": (Setup(Knn(15), distribution=Tsybakov()), vote_limit(15)),
    "√n neighbours": (Setup(Knn(), distribution=Tsybakov()), 0.0),
    "n^0.8/2 neighbours": (Setup(Knn(PowerLaw(0.5, 0.8)), distribution=Tsybakov()), 0.0),
    "√n neighbours, uneven noise": (Setup(Knn(), distribution=Corrupted(Tsybakov(), 0.3, 0.1)), 1 / 36),
    "AdaBoost on stripes": (Setup(AdaBoost(), distribution=Stripes(d=1)), 0.0),
    "AdaBoost on three points": (Setup(AdaBoost(), distribution=POINTS), 0.0),
}


def judged(coupled, blocks=BLOCKS):
    """A row for each case and block."""
    cases = {label: setup for label, (setup, _) in CASES.items()}
    sizes = 32 * 2 ** np.arange(8)
    outcome = Study(cases=cases, n=sizes, replicates=BLOCK * blocks, coupled=coupled, references=False).run()
    each = outcome.results.groupby(outcome.results["replicate"] // BLOCK)
    rows = pd.concat([verdicts(block, block[:0], LABELS, outcome.grounds) for _, block in each]).query(
        "metric == 'overall'"
    )
    truth = rows["case"].map({label: limit for label, (_, limit) in CASES.items()})
    is_decided = rows["verdict"] != "inconclusive"
    is_right = rows["verdict"] == np.where(truth > 0, "plateau", "converging")
    return rows.assign(
        right=is_right,
        wrong=is_decided & ~is_right,
        lower_end_misses=rows["floor_low"] > truth,
        upper_end_misses=rows["floor_high"] < truth,
    )


if __name__ == "__main__":
    events = ["right", "wrong", "lower_end_misses", "upper_end_misses"]
    for coupled in (False, True):
        counts = judged(coupled).groupby("case", sort=False)[events].sum()
        print(f"coupled={coupled}, of {BLOCKS} blocks", counts, counts.sum().to_dict(), sep="\n")
