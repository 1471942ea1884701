"""What was run, as the first lines of a report."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from simulate.core.numerals import size
from simulate.core.words import counted, listed
from simulate.report.evidence import Evidence

MAX_NAMED = 8
MAX_SPELT = 3
"""With more cases than this, their parameters stand among the details."""


def subject_of(evidence: Evidence, parameters: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each line's heading and text. `parameters` has each case's parts in words."""
    results = evidence.results.reindex(columns=["method", "distribution", "bayes_risk"])  # a user's may lack any
    if results.empty:
        return
    if methods := [*results["method"].dropna().unique()]:
        yield _heading("Method", methods), _some(methods)
    by_distribution = results.groupby("distribution", sort=False)["bayes_risk"]
    if distributions := [f"{name}{_bayes_risk(risks.dropna())}" for name, risks in by_distribution]:
        yield _heading("Distribution", distributions), _some(distributions)
    yield "Samples", _samples(evidence)
    if len(parameters) <= MAX_SPELT:
        for label, words in parameters.items():
            yield "Parameters" if len(parameters) == 1 else f"Parameters of {label}", words


def _heading(noun: str, names: list[str]) -> str:
    return noun if len(names) == 1 else f"{noun}s"


def _some(names: Iterable[object]) -> str:
    words = list(map(str, names))
    if len(words) > MAX_NAMED:
        words[MAX_NAMED - 1 :] = [f"{len(words) - MAX_NAMED + 1} others"]
    return listed(words)


def _from_to(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def _bayes_risk(risks: "pd.Series[float]") -> str:
    if risks.empty:
        return ""
    return f" (Bayes risk R* = {_from_to(f'{risks.min():.4g}', f'{risks.max():.4g}')})"


def _samples(evidence: Evidence) -> str:
    sizes, counts = evidence.results["n"], evidence.means("excess_risk")["replicates"]
    span = _from_to(size(sizes.min()), size(sizes.max()))
    replicates = counted(counts.max(), "replicate")
    if counts.min() < counts.max():
        replicates = f"{counts.min():,} to {replicates}"
    words = f"n = {span}, with {replicates}"
    if sizes.nunique() > 1:
        words += f" at each of {sizes.nunique()} sizes"
    if len(far := evidence.tables.get("far", ())):
        words += f", and a few large-n runs up to n = {size(pd.DataFrame(far)['n'].max())}"
    return words
