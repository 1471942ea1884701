"""LightGBM and XGBoost under each way to stop them."""

from collections.abc import Iterator
from typing import Any

from simulate.core.numerals import size, with_error
from simulate.core.words import listed
from simulate.report.content import Finding, Item
from simulate.report.evidence import Evidence
from simulate.report.sentences import answer
from simulate.report.wording import stated


def findings(evidence: Evidence) -> Iterator[Item]:
    for schedule, group in evidence.overall.groupby("schedule", sort=False):
        rows: list[Any] = list(group.itertuples())
        yield Finding(f"Under {schedule}, the verdict is {listed([f'{stated(row)} for {row.case}' for row in rows])}.")
    for case, group in evidence.last("excess_risk").groupby("case", sort=False):
        best, worst = (group.iloc[place] for place in (group["mean"].argmin(), group["mean"].argmax()))
        if len(group) > 1 and best["n"] == worst["n"]:
            yield Finding(
                f"At n = {size(best['n'])}, {case} has an excess risk of {with_error(best['mean'], best['se'])} under "
                f"{best['schedule']}, and {with_error(worst['mean'], worst['se'])} under {worst['schedule']}."
            )
    yield from answer(evidence)
