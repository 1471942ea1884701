"""From collected rows to the evidence that a report reads, and the notices that go with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from simulate.analysis.tables import LABELS, METRICS, TRAINING, summarise, verdicts
from simulate.report.content import Evidence
from simulate.report.wording import listed
from simulate.sweep.case import Case
from simulate.sweep.collect import Collected
from simulate.theory.coverage import statement

_VALUES = [*METRICS, *(f"{metric}_se" for metric in METRICS), "evaluator", "phi_reliable", *TRAINING]


def assemble(cases: Sequence[Case], collected: Collected) -> Evidence:
    varied = list(dict.fromkeys(key for case in cases for key in case.varied if key not in LABELS))
    labels = [*LABELS, "search", *varied]
    results = collected.tables.get("results", pd.DataFrame())
    first = [*labels, "n", "t", "replicate", *_VALUES]
    results = results.reindex(columns=[*first, *(name for name in results if name not in first)])
    results = results.astype({"case": str, "schedule": str})  # an empty table would hold numbers
    losses = {case.label: case.parts.loss for case in cases}
    judged = verdicts(results, collected.failed_rows, labels, losses)
    theory = {(case.label, s.label): statement(case.parts, s) for case in cases for s in case.schedules}
    judged["theory"] = [theory[curve] for curve in zip(judged["case"], judged["schedule"], strict=True)]
    judged = _with_references(judged, collected.tables.get("references", pd.DataFrame()))
    summary = summarise(results, collected.failed_rows, labels)
    return Evidence(results, summary, judged, losses, collected.tables | {"results": results}, cases)


def _with_references(judged: pd.DataFrame, references: pd.DataFrame) -> pd.DataFrame:
    """Add the approximation error of the class, and the risks at n = ∞ of a fixed t or a fixed ℓ1 ball."""
    names = ["approximation_error", "reference_excess_risk", "reference_excess_phi_risk"]
    judged = judged.assign(**dict.fromkeys(names, np.nan))
    for row in references.to_dict("records"):
        mine = judged["case"] == row["case"]
        if row["kind"] == "rounds":
            mine &= judged["schedule"] == f"t = {row['rounds']}"
        else:
            judged.loc[mine, names[0]] = np.fmax(judged.loc[mine, names[0]], row["excess_phi_risk"])
        if row["kind"] != "span":
            judged.loc[mine, names[1:]] = row["excess_risk"], row["excess_phi_risk"]
    return judged


def left_out(cases: Sequence[Case]) -> Iterator[str]:
    """Which points `sweep.max_work` excludes."""
    owners = defaultdict(list)
    for case in cases:
        for schedule in dict.fromkeys(point.schedule for point in case.left_out):
            least = min(point.n for point in case.left_out if point.schedule == schedule)
            owners[schedule.label, least].append(case.label)
    for (name, n), labels in owners.items():
        where = "" if len(labels) == len(cases) else f" in {listed(labels)}"
        yield f"{name} is left out for n ≥ {n}{where}, where n·t exceeds sweep.max_work."


def notices(evidence: Evidence, collected: Collected) -> Iterator[str]:
    """Whatever a reader must know before trusting the numbers."""
    if len(collected.failures):
        yield f"{len(collected.failures)} of {collected.total} tasks failed. The next run retries them."
    if collected.missing:
        yield f"{collected.missing} of {collected.total} tasks have not run yet, so these results are partial."
    yield from collected.notices
    yield from left_out(evidence.cases)
    results = evidence.results
    problems = {
        "converged": "fits stopped short of their tolerance (column converged); raise method.max_iterations",
        "phi_reliable": "sampled φ-risks rest on a few test points and may be far too small (column phi_reliable)",
    }
    for column, problem in problems.items():
        for case, flags in results.groupby("case", sort=False)[column] if column in results else ():
            if count := flags.isin([False]).sum():
                yield f"{case}: {count} of {len(flags)} {problem}."
    for row in evidence.tables.get("references", pd.DataFrame()).to_dict("records"):
        if row["heuristic"] or not row["converged"]:
            cause = "the learner is greedy" if row["heuristic"] else "its solver stopped short of the tolerance"
            yield f"{row['case']}: the population reference is a heuristic, since {cause}."
