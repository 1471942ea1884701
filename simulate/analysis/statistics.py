"""The statistics that a figure can show of a quantity's replicates, each with its band."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from simulate.core.arrays import Floats, floats

STATISTICS = ("mean", "median", "replicates", "exceedance", "max")


def statistic(
    rows: pd.DataFrame, cell: Sequence[str], stat: str, threshold: float | None = None, *, is_positive: bool = False
) -> pd.DataFrame:
    """The statistic of the column `value` within each cell, as `value`, `low`, `high` and `replicates`.

    A quantity that `is_positive`, but for noise, gets a band for its mean that stays above zero.
    """
    if stat == "replicates":
        return rows[[*cell, "replicate", "value"]].assign(low=np.nan, high=np.nan, replicates=1)
    number = rows.groupby(list(cell), sort=False, dropna=False).ngroup().to_numpy()
    values = rows["value"]
    grouped = values.groupby(number)
    count = floats(grouped.count())
    if stat == "mean":
        value = floats(grouped.mean())
        low, high = mean_band(value, standard_errors(values, number), count, is_positive=is_positive)
    elif stat == "median":
        finite = values.clip(-1e300, 1e300).groupby(number)  # a quantile between two overflows would be NaN
        low, value, high = (floats(finite.quantile(level)) for level in (0.1, 0.5, 0.9))
    elif stat == "exceedance":
        value = floats((values > threshold).groupby(number).mean())
        low, high = wilson_interval(value, count)
    else:
        value = floats(grouped.max())
        low = high = np.full(len(value), np.nan)
    cells = rows.drop_duplicates(list(cell))[list(cell)]
    return cells.assign(value=value, low=low, high=high, replicates=count.astype(int))


def standard_errors(values: "pd.Series[float]", cell: ArrayLike) -> Floats:
    """That of each cell's mean, given the number of each value's cell."""
    numbers = np.asarray(cell)
    # Scaled by the largest value, so that the squares of a φ-risk near overflow stay finite.
    scale = floats(values.abs().groupby(numbers).max().replace(0, 1))
    with np.errstate(invalid="ignore"):  # an overflow has no error
        return floats((values / scale[numbers]).groupby(numbers).sem()) * scale


def mean_band(mean: Floats, error: Floats, count: Floats, *, is_positive: bool) -> tuple[Floats, Floats]:
    """Student's 95% interval.

    For a positive quantity its lower end is as far down on a log scale as its upper is up.
    """
    with np.errstate(all="ignore"):
        margin = error * stdtrit(np.maximum(count - 1, 1), 0.975)
        return np.where(is_positive & (mean > 0), mean / (1 + margin / mean), mean - margin), mean + margin


def with_band(means: pd.DataFrame, name: str) -> pd.DataFrame:
    """Rows of a summary, with their mean as the column `name`, and its band as NAME_low and NAME_high."""
    low, high = mean_band(floats(means["mean"]), floats(means["se"]), floats(means["replicates"]), is_positive=True)
    return means.assign(**{name: floats(means["mean"]), f"{name}_low": low, f"{name}_high": high})


def wilson_interval(share: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for a binomial probability."""
    extra = ndtri(0.975) ** 2 / count
    centre = (share + extra / 2) / (1 + extra)
    margin = np.sqrt(extra * share * (1 - share) + extra**2 / 4) / (1 + extra)
    return np.where(share > 0, centre - margin, 0.0), np.where(share < 1, centre + margin, 1.0)


def ratio_of_means(own: Floats, base: Floats, *, is_paired: bool) -> tuple[float, float, float]:
    """The quotient of two means with a 95% interval, from the jackknife of its logarithm.

    Excess risks are skewed, and the jackknife covers better for them than the delta method. Where one replicate holds
    the whole of a mean, or a mean is not positive, the logarithm has no error and the ends are NaN.
    """
    if not base.mean() > 0:
        return np.nan, np.nan, np.nan
    ratio = float(own.mean() / base.mean())
    with np.errstate(all="ignore"):
        above, below = (np.log((values.sum() - values) / (len(values) - 1)) for values in (own, base))
        samples = [above - below] if is_paired else [above, below]
        variances = floats([(len(logs) - 1) * logs.var() for logs in samples])
        freedom = min(map(len, samples)) - 1
        if not is_paired and variances.sum():  # Welch's
            freedom = variances.sum() ** 2 / (variances**2 / [len(own) - 1, len(base) - 1]).sum()
        factor = float(np.exp(stdtrit(freedom, 0.975) * np.sqrt(variances.sum())))
    return ratio, ratio / factor, ratio * factor
