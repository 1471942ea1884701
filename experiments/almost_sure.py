"""The theorem as it is stated: R(f_n) → R* along each growing sample, and not only on average."""

from collections.abc import Iterator

from simulate.core.columns import CURVE
from simulate.core.errors import InputError
from simulate.core.numerals import size
from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence
from simulate.report.wording import curve_name

EPSILON = 0.01


def findings(evidence: Evidence) -> Iterator[Item]:
    if not evidence.curves["is_coupled"].all():
        raise InputError("only coupled samples have trajectories")
    for (case, schedule), rows in evidence.results.groupby(CURVE, sort=False):
        name, count, last = curve_name(evidence, str(case), str(schedule)), rows["replicate"].nunique(), rows["n"].max()
        above = rows[rows["excess_risk"] > EPSILON]
        if still := (above["n"] == last).sum():
            yield Finding(
                f"With {name}, {still} of {count} samples have an excess risk above {EPSILON} at n = {size(last)}."
            )
        else:
            since = rows.loc[rows["n"] > max(above["n"], default=0), "n"].min()
            yield Finding(
                f"With {name}, none of {count} growing samples has an excess risk above {EPSILON} at any size that was "
                f"run from n = {size(since)} to {size(last)}."
            )
    formulas = {f"ε = {EPSILON}": lambda _: EPSILON}
    yield Chart(
        "trajectories", "Single growing samples", "excess_risk", formulas=formulas, options={"stat": "replicates"}
    )
    caption = "Almost-sure convergence means that this share tends to 0, for every ε."
    options = {"stat": "exceedance", "threshold": EPSILON, "ever": True}
    yield Chart("ever_above", "The share that ever exceed ε from n on", "excess_risk", caption, options=options)
