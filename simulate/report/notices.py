"""Whatever a reader must know before trusting the numbers."""

import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from simulate.core.columns import CURVE
from simulate.core.numerals import duration, size
from simulate.core.words import Command, MinorNotice, counted
from simulate.design.standard import OTHER_READING
from simulate.report.content import Extras
from simulate.report.evidence import Evidence, largest_n
from simulate.report.layout import undrawn
from simulate.report.sentences import MAX_DOUBTS
from simulate.report.wording import curve_name
from simulate.store.collect import Collected
from simulate.theory.large_n import Ending


def notices(evidence: Evidence, collected: Collected, remarks: Sequence[str]) -> Iterator[str]:
    """Whatever a reader must know before trusting the numbers. `remarks` are those of the manifest."""
    if len(collected.failures):
        yield f"{len(collected.failures)} of {collected.total} tasks failed. The next run retries them."
    if collected.missing:
        yield f"{collected.missing} of {collected.total} tasks have not run yet, so these results are partial."
    yield from collected.notices
    if unlabelled := evidence.tables["stored"]["case"].isna().sum():
        yield (
            f"{counted(unlabelled, 'stored row')} of results are unlabelled, since no plan or table here says whose "
            "they are. The table stored keeps them. To label them, add `report` to the command that made them."
        )
    yield from remarks
    results = evidence.results
    yield from _flagged(results, "converged", "fits stopped short of their tolerance", "; raise method.max_iterations")
    few_points = "sampled φ-risks rest on a few test points and may be far too small"
    yield from map(MinorNotice, _flagged(results, "phi_reliable", few_points))
    yield from _warnings(evidence.warnings)
    yield from _cost_readings(evidence)
    yield from _early_ends(results)
    yield from _large_n_endings(evidence, collected)
    for (case, schedule), grounds in evidence.grounds.items():
        yield from (f"{curve_name(evidence, case, schedule)}: {why}." for why in grounds.limit.withdrawn.values())
    yield from map(MinorNotice, _heuristics(evidence.tables.get("references", pd.DataFrame())))
    if evidence._lead.is_about_n:
        yield from _what_next(evidence)
    else:
        yield from map(MinorNotice, _what_next(evidence))


def _flagged(results: pd.DataFrame, column: str, problem: str, remedy: str = "") -> Iterator[str]:
    """For each case, how many of its rows are false in a column."""
    if column not in results:
        return
    for case, flags in results.groupby("case", sort=False)[column]:
        if count := flags.isin([False]).sum():
            yield f"{case}: {count} of {len(flags)} {problem} (column {column}){remedy}."


def _heuristics(references: pd.DataFrame) -> Iterator[str]:
    for row in references.to_dict("records"):
        opening = f"{row['case']}: the population reference is a heuristic, since"
        if row["heuristic"]:
            yield f"{opening} the learner is greedy."
        elif not row["converged"]:
            yield f"{opening} its solver stopped short of the tolerance."


def _what_next(evidence: Evidence) -> Iterator[str]:
    are_few = len(evidence.next_seconds) <= MAX_DOUBTS
    overall = evidence.overall
    steps = dict(zip(zip(overall["case"], overall["schedule"], strict=True), overall["next"], strict=True))
    for curve, seconds in evidence.next_seconds.items():
        advice = f"Next for {curve_name(evidence, *curve)}, at about {duration(seconds)} of CPU time: {steps[curve]}"
        yield Command(advice) if are_few else MinorNotice(advice)
    if not are_few:
        undecided = len(evidence.next_seconds)
        yield f"{undecided} curves are inconclusive. The report says why, and settle can run more for them."


def _warnings(warned: pd.DataFrame) -> Iterator[str]:
    for case, rows in list(warned.groupby("case", sort=False))[:5]:
        first = rows.iloc[0]
        others = ""
        if len(rows) > 1:
            others = f" There are {counted(len(rows) - 1, 'other warning')} in warnings.csv."
        yield (
            f"{case}: {counted(int(first['tasks']), 'task')} raised {first['category']}: "
            f"{textwrap.shorten(first['message'], 140).rstrip('.')}.{others}"
        )


def _cost_readings(evidence: Evidence) -> Iterator[str]:
    """A user's function may weight its sample unseen, and class weights need not be those of the cost."""
    if OTHER_READING not in evidence.results:
        return
    last = largest_n(evidence.results).groupby("case", sort=False)[["excess_cost_risk", OTHER_READING]].mean()
    for label, own, other in last.itertuples():
        if own > 2 * other + 0.001:
            cost = evidence.facts[label].metrics.get("excess_cost_risk")
            if cost is None or cost.use is None:
                continue
            given = "…" if cost.cost is None else f"{cost.cost:g}"
            yield (
                f"{label}: the last excess cost is {own:.2g}, but {other:.2g} under the other reading. "
                f'Cost({given}, use="predict") judges its own decisions, and use="probability" cuts its p̂.'
            )


def _large_n_endings(evidence: Evidence, collected: Collected) -> Iterator[str]:
    """What ended the large-n runs, if it was not their budget."""
    far = collected.tables.get("far", pd.DataFrame())
    if not len(far):
        return
    for (case, schedule), rows in far.groupby(CURVE, sort=False):
        name = curve_name(evidence, str(case), str(schedule))
        sizes = sorted(set(rows["n"].dropna().astype(int))) if "n" in rows else []
        early = rows[~rows["ending"].isin([Ending.NONE, Ending.BUDGET, Ending.SHARP_LIMIT])]
        for cause, ending in sorted(set(zip(early["ended"], early["ending"], strict=True))):
            where = f"at n = {size(sizes[-1])}" if sizes else "at once"
            sentence = f"The large-n runs of {name} end {where}, since {cause}."
            is_unexpected = ending == Ending.FAILURE or evidence.facts[str(case)].has_far_sizes
            yield sentence if is_unexpected else MinorNotice(sentence)


def _early_ends(results: pd.DataFrame) -> Iterator[str]:
    """A fit that ends early does not follow its schedule, so the curve is not that schedule's."""
    if "stopped" not in results:
        return
    for case, rows in results.groupby("case", sort=False):
        early = rows[(rows["rounds_done"] < rows["t"]) & (rows["stopped"].fillna("") != "")]
        if len(early) > len(rows) / 10:
            yield (
                f"{case}: {len(early)} of {len(rows)} fits ended before their t, up to n = {early['n'].max()}, most "
                f"often since {early['stopped'].mode().iloc[0]} (columns rounds_done and stopped)."
            )


def figure_notices(evidence: Evidence, extras: Extras) -> list[str]:
    """Curves that the standard figures have no room for."""
    found, axis = [], evidence._lead.axis
    if extras.standard_figures and axis:
        found.append(undrawn(evidence._points_on(axis)))
    if extras.standard_figures and len(evidence.overall) and evidence.figures.x in (None, "n"):
        found.append(undrawn(evidence._layout, "The figures against n draw" if axis else "The figures draw"))
    return list(filter(None, found))
