"""Synthetic curves of known truth, judged many times over."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulate.analysis import judge
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.design.measurement import Job, Rows, as_columns

SIZES = floats(16 * 2 ** np.arange(11))
REPLICATES = 32
VERDICTS = ("converging", "plateau", "diverging", "inconclusive")
_LAGS = np.abs(np.subtract.outer(np.arange(len(SIZES)), np.arange(len(SIZES))))
CORRELATIONS = {
    "independent": floats(_LAGS == 0),
    "shared": np.where(_LAGS, 0.5, 1.0),
    "neighbours": floats(0.7**_LAGS),
}


@dataclass(frozen=True, eq=False)
class Truth:
    """A mean curve. `rate` is NaN unless it is a pure power law, and `floor` is the limit over the last mean."""

    kind: str
    shape: str
    tuning: bool
    mean: Floats
    floor: float
    rate: float = np.nan


def truths() -> list[Truth]:
    """The rule's constants were chosen on the curves marked `tuning`, and on no others."""
    x = SIZES / SIZES[-1]
    found = [Truth("constant", "1", True, np.ones(len(x)), 1.0, 0.0)]
    found += [Truth("rising", f"n^{b}", b == 0.1, x**b, np.inf, -b) for b in (0.1, 0.2, 0.5)]
    found += [Truth("rising", "ln n", False, np.log(SIZES), np.inf)]
    found += [Truth("power law", f"n^−{b}", True, x**-b, 0.0, b) for b in (0.25, 0.3, 0.35, 0.5, 0.75, 1)]
    found += [Truth("power law", f"n^−{b}", False, x**-b, 0.0, b) for b in (0.4, 0.65)]
    decays: dict[str, tuple[bool, Callable[[Floats], Floats]]] = {
        "n^−0.3": (True, lambda n: n**-0.3),
        "n^−0.5": (True, lambda n: n**-0.5),
        "n^−1": (True, lambda n: 1 / n),
        "√(ln n / n)": (True, lambda n: np.sqrt(np.log(n) / n)),
        "(n + 64)^−0.5": (True, lambda n: (n + 64) ** -0.5),
        "n^−0.35": (True, lambda n: n**-0.35),
        "n^−0.7": (True, lambda n: n**-0.7),
        "ln n / n": (True, lambda n: np.log(n) / n),
        "(n + 16)^−0.75": (True, lambda n: (n + 16) ** -0.75),
        "n^−0.3 + 4n^−0.75": (True, lambda n: n**-0.3 + 4 * n**-0.75),
        "n^−0.42": (False, lambda n: n**-0.42),
        "(ln n / n)^⅔": (False, lambda n: (np.log(n) / n) ** (2 / 3)),
        "1/(√n + 5)": (False, lambda n: 1 / (np.sqrt(n) + 5)),
        "min(0.1, n^−0.6)": (False, lambda n: np.minimum(0.1, n**-0.6)),
    }
    for floor, (name, (tuning, decay)) in itertools.product((0.75, 0.5, 0.25), decays.items()):
        mean = floor + (1 - floor) * decay(SIZES) / decay(SIZES)[-1]
        found.append(Truth(f"floor {floor:.0%}", f"c + {name}", tuning, mean, floor))
    return found


@dataclass(frozen=True)
class SyntheticVerdicts(Job):
    """For each truth and kind of log-normal noise, the verdicts on `trials` data sets. Replicates add trials."""

    trials: int = 10
    replicates: int = 8
    table = "synthetic"
    revision = 3  # of the rule that it counts the verdicts of

    def __post_init__(self) -> None:
        require(1 <= self.trials <= 10**5, "trials", "between 1 and 100,000", self.trials)

    def run(self, rng: np.random.Generator) -> Rows:
        settings = itertools.product(truths(), (0.15, 0.5), CORRELATIONS)
        return as_columns([self._row(truth, deviation, correlation, rng) for truth, deviation, correlation in settings])

    def _row(self, truth: Truth, deviation: float, correlation: str, rng: np.random.Generator) -> Rows:
        normal = (
            rng.normal(size=(self.trials, REPLICATES, len(SIZES))) @ np.linalg.cholesky(CORRELATIONS[correlation]).T
        )
        judged = [judge(SIZES, excess) for excess in truth.mean * np.exp(deviation * normal - deviation**2 / 2)]
        return {
            **{name: value for name, value in vars(truth).items() if name != "mean"},
            "log_sd": deviation,
            "correlation": correlation,
            "trials": self.trials,
            **{verdict: sum(found.verdict == verdict for found in judged) for verdict in VERDICTS},
            "rated": sum(found.power_law for found in judged),
            "rate_covered": sum(found.rate_low <= truth.rate <= found.rate_high for found in judged),
            "floor_missed": sum(found.floor_high < truth.floor * truth.mean[-1] for found in judged),
        }

    def seconds(self) -> float:
        return 1.5 * self.trials
