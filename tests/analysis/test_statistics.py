"""The bands of a figure, against the rates at which they should cover."""

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from simulate.analysis.statistics import ratio_of_means, wilson_interval

SKEWED = {
    "chi-squared with one degree of freedom": (lambda z: z**2, 1.0),
    "lognormal": (np.exp, np.exp(0.5)),
    "zero half the time": (lambda z: np.maximum(z, 0), 1 / np.sqrt(2 * np.pi)),
}


@pytest.mark.parametrize("shape", SKEWED)
@pytest.mark.parametrize(("correlation", "is_paired"), [(0.0, False), (0.0, True), (0.8, True)])
def test_the_interval_of_a_ratio_covers_for_skewed_excess_risks(shape, correlation, is_paired, rng):
    (transform, mean), trials = SKEWED[shape], 3000
    shared, own = rng.standard_normal((2, trials, 32))
    above = 3 * transform(correlation * shared + (1 - correlation**2) ** 0.5 * own) / mean
    intervals = np.array([ratio_of_means(a, b, is_paired=is_paired)[1:] for a, b in zip(above, shared**2, strict=True)])
    coverage = np.mean((intervals[:, 0] <= 3) & (intervals[:, 1] >= 3))
    assert coverage == pytest.approx(0.95, abs=0.02)


def test_wilsons_interval_is_scipys_and_covers():
    counts = np.arange(33)
    low, high = wilson_interval(counts / 32, np.full(33, 32.0))
    np.testing.assert_allclose(
        np.c_[low, high], [binomtest(k, 32).proportion_ci(method="wilson") for k in counts], atol=1e-12
    )
    coverage = [binom.pmf(counts, 32, p)[(low <= p) & (p <= high)].sum() for p in np.linspace(0.02, 0.98, 97)]
    assert np.mean(coverage) == pytest.approx(0.95, abs=0.01)
    assert min(coverage) > 0.9
