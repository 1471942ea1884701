"""A verdict and a curve's name in words, for the terminal and the page alike."""

import math
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simulate.analysis.rule import Verdict
from simulate.core.numerals import interval_ends, interval_in_words, size, with_error
from simulate.methods.base import NO_SCHEDULE
from simulate.report.names import shortened
from simulate.theory.limit_interval import Basis

if TYPE_CHECKING:
    from simulate.report.evidence import Evidence

_OBTAINED = {
    Basis.LIMIT: "derived from the known distribution",
    Basis.CURVE: "estimated from the simulated means",
    Basis.PHI_RISK: "estimated from the simulated φ-risks, which bound the risk",
    Basis.BRIER: "estimated from the simulated Brier scores, which bound the risk",
}


def rate(row: Any) -> str:
    """It is there only where a power law fits."""
    if math.isnan(row.rate) or not row.power_law:
        return ""
    return f"{row.rate:.2f} [{row.rate_low:.2f}, {row.rate_high:.2f}]".replace("-0.00", "0.00")


def has_bound(row: Any) -> bool:
    """That an excess risk is from 0 to 1 says nothing."""
    most = 1 if row.metric in ("overall", "excess_risk") else math.inf
    return bool(row.floor_high < most or (row.floor_low > 0 and row.floor_high < math.inf))


def limit(row: Any) -> str:
    """The interval on the limit, for a table."""
    if not has_bound(row):
        return "" if row.verdict == Verdict.DIVERGING else "no bound"
    low, high = interval_ends(np.nan_to_num(row.floor_low), row.floor_high)
    if low == high:
        return high
    if row.verdict == Verdict.CONVERGING or math.isnan(row.floor_low):
        return f"≤ {high}"
    return f"{low} to {high}"


def farthest(row: Any) -> str:
    """The mean at the largest n, with its error. A folder of format 1 has only that of the sweep."""
    if math.isnan(row.farthest_mean):
        mean, error = row.mean, row.se
    else:
        mean, error = row.farthest_mean, row.farthest_se
    if error > 1e-4 * mean:
        return with_error(mean, error, digits=1)
    return f"{mean:.4g}"


def largest_size(row: Any) -> str:
    """The largest n that a verdict has seen."""
    return size(int(np.fmax(row.n_max, row.n_far)))


def is_computed(row: Any) -> bool:
    """Whether a verdict rests on a computed limit."""
    return bool(row.basis == Basis.LIMIT and row.verdict != Verdict.INCONCLUSIVE)


def grounded(row: Any) -> str:
    """A verdict's interval with what it rests on, to stand in parentheses after a name."""
    seen = f"up to n = {largest_size(row)}"
    if not has_bound(row):
        return seen
    source = "computed" if is_computed(row) else f"from samples {seen}"
    return f"limit {interval_in_words(row.floor_low, row.floor_high)}, {source}"


def stated(row: Any) -> str:
    """A verdict that is true when quoted alone."""
    return f"{row.verdict} ({grounded(row)})"


def statement(row: Any) -> str:
    """A sentence that a paper could quote: the last mean with its error, and the limit with how it was obtained."""
    subject = str(row.case)
    if row.schedule not in ("", NO_SCHEDULE):
        subject += f" with {row.schedule}"
    if isinstance(distribution := getattr(row, "distribution", None), str) and distribution not in subject:
        subject += f" on {distribution}"
    n = size(row.n_max) if math.isnan(row.farthest_mean) else largest_size(row)
    opening = f"For {subject}, the mean excess risk is {farthest(row)} at n = {n}"
    if row.verdict == Verdict.DIVERGING:
        return f"{opening}, and it rises with n."
    if not has_bound(row):
        return f"{opening}; the data do not bound its limit."
    ends = interval_in_words(row.floor_low, row.floor_high)
    if row.verdict == Verdict.INCONCLUSIVE:
        return f"{opening}; its limit is {ends}, and the data do not decide whether that is zero."
    is_sharp = 0.75 * row.floor_high <= row.floor_low <= row.limit <= row.floor_high  # or the value says no more
    if is_computed(row) and is_sharp and ends.startswith("between"):
        digits = max(map(_significant_digits, interval_ends(row.floor_low, row.floor_high)))
        ends = f"{row.limit:.{digits}g} ({ends})".replace("e-0", "e-")
    meaning = ""
    if row.verdict == Verdict.PLATEAU:
        meaning = ", so the risk stays above the Bayes risk"
    elif row.floor_high == 0:
        meaning = ", so the risk tends to the Bayes risk"
    return f"{opening}; its limit, {_OBTAINED[row.basis]}, is {ends}{meaning}."


def _significant_digits(number: str) -> int:
    return len(Decimal(number).as_tuple().digits)


def _name(case: str, schedule: str, *, is_only_case: bool, has_others: bool) -> str:
    schedule = shortened(schedule)
    if is_only_case and has_others:
        return schedule
    is_needed = has_others or (is_only_case and schedule not in ("", NO_SCHEDULE))
    return f"{case}, {schedule}" if is_needed and schedule else case


def curve_names(rows: pd.DataFrame, cases: int = 1) -> list[str]:
    """The shortest names that tell the rows' curves apart, and from any other of the study's `cases`."""
    is_only_case = max(cases, rows["case"].nunique()) == 1
    counts = rows.groupby("case")["schedule"].transform("nunique")
    curves = zip(rows["case"], rows["schedule"], counts, strict=True)
    return [_name(case, schedule, is_only_case=is_only_case, has_others=count > 1) for case, schedule, count in curves]


def curve_name(evidence: "Evidence", case: str, schedule: str) -> str:
    has_others = len(evidence.facts[case].curves) > 1
    return _name(case, schedule, is_only_case=len(evidence.facts) == 1, has_others=has_others)
