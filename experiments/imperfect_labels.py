"""The regret ratio of Cannings, Fan and Samworth (Biometrika, 2020), under three kinds of label noise."""

from collections.abc import Iterator

from simulate.analysis.compare import ratios
from simulate.core.errors import InputError
from simulate.core.words import listed
from simulate.report.content import Chart, Finding, Item
from simulate.report.evidence import Evidence, largest_n


def findings(evidence: Evidence) -> Iterator[Item]:
    if evidence.comparisons.empty:
        raise InputError("the ratios need clean labels as their baseline")
    rows = ratios(evidence.results, largest_n(evidence.comparisons.query("metric == 'excess_risk'")))
    rows = rows.merge(evidence.curves[["case", "title"]].drop_duplicates())
    for noise, own in rows.groupby("title", sort=False):
        each = [
            f"{row['value']:.3g} ({row['low']:.3g} to {row['high']:.3g}) for {row['method']}"
            for row in own.to_dict("records")
        ]
        yield Finding(f"At n = {own['n'].max()}, {noise} noise multiplies the excess risk by {listed(each)}.")
    caption = (
        "A ratio that stays level costs only a constant factor. One that keeps rising means that consistency is lost."
    )
    options = {"color": "title", "panel": "method", "yscale": "log", "labels": {"ratio": "noisy excess / clean excess"}}
    yield Chart("regret_ratio", "The cost of noisy labels", "ratio", caption, options=options)
