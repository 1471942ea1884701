"""The time of a round on waveform at n = 10⁴, on one thread: python benchmarks/multiclass.py

Each is the best of three fits, less a fit of one round, so that sorting and binning do not count.
"""

import timeit

import lightgbm
from sklearn.ensemble import AdaBoostClassifier
from threadpoolctl import threadpool_limits

from simulate.methods import Problem
from simulate.methods.base import uniform
from simulate.multiclass import Samme, Waveform

P = Waveform()
X, y = P.sample(10_000, 0)
FITS = {
    "SAMME": (500, lambda t: Samme().fit(Problem(X, y, uniform(len(y)), rounds=t, labelling=P.labelling))),
    "scikit-learn": (40, lambda t: AdaBoostClassifier(n_estimators=t).fit(X, y)),
    "LightGBM": (500, lambda t: lightgbm.LGBMClassifier(n_estimators=t, num_leaves=2, n_jobs=1, verbose=-1).fit(X, y)),
}


def round_seconds(rounds, fit):
    long, short = (min(timeit.repeat(lambda t=t: fit(t), number=1, repeat=3)) for t in (rounds, 1))
    return (long - short) / (rounds - 1)


if __name__ == "__main__":
    with threadpool_limits(1):
        seconds = {name: round_seconds(*fit) for name, fit in FITS.items()}
    for name, each in seconds.items():
        print(f"{name}: {1000 * each:.3g} ms a round, {each / seconds['SAMME']:.3g} times ours")
