"""From collected rows to the evidence that a report reads, and the notices that go with it."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from simulate.analysis.advice import Step, next_step
from simulate.analysis.factors import curves_of
from simulate.analysis.judging import far_samples, judged, labels_of
from simulate.analysis.reading import Need
from simulate.analysis.references import references_table, with_references
from simulate.analysis.rule import Verdict
from simulate.analysis.tables import CURVE, summarise
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.measurement import can_measure
from simulate.design.standard import OTHER_READING
from simulate.formats.words import Aside, Command, counted
from simulate.limits.choice import NoLimit
from simulate.limits.far import BUDGET, FAILED
from simulate.methods.base import NO_SCHEDULE
from simulate.report.content import Evidence, largest_n
from simulate.report.realism import doubts_on_realism
from simulate.report.wording import MAX_DOUBTS, curve_name, duration, listed, size
from simulate.risk import Cost
from simulate.store.collect import Collected
from simulate.theory.coverage import Claim, coverage

MAX_ADVISED = 50
"""With more undecided cases than this, finding each one's next step would take longer than the report."""


def assemble(
    cases: Sequence[Case],
    collected: Collected,
    *,
    overrides: bool = True,
    has_baseline: bool = False,
    has_limits: bool = True,
) -> Evidence:
    """With `overrides`, what to run next is spelt for the command line, and otherwise for Python."""
    results, table, grounds = judged(cases, collected, has_limits)
    limits = {curve: own.limit for curve, own in grounds.items() if own.limit.brackets or len(own.limit.path)}
    table = _with_theory(table, cases)
    references = references_table(cases, limits, collected.tables)
    table = with_references(table, cases, references)
    steps = _next_steps(cases, table, collected, has_limits) if collected.complete else {}
    spelt = {
        row: step.spelt(overrides=overrides, alone=len(cases) == 1, has_baseline=has_baseline)
        for row, step in steps.items()
    }
    table["next"] = pd.Series(spelt, dtype=object).reindex(table.index, fill_value="").astype(str)
    costs = {
        (step.before.label, str(table.at[row, "schedule"])): step.expected(collected) for row, step in steps.items()
    }
    summary = summarise(results, collected.failed_rows, labels_of(cases))
    losses = {case.label: case.parts.loss for case in cases}
    tables = collected.tables | {"results": results}
    if len(references):
        tables["references"] = references
    if "far" in tables:
        tables["far"] = far_samples(collected)
    return Evidence(
        results,
        summary,
        table,
        losses,
        tables,
        cases,
        limits=limits,
        grounds=grounds,
        next_seconds=costs,
        curves=curves_of(cases),
        costs=collected.costs,
        warnings=collected.warnings,
    )


def _with_theory(table: pd.DataFrame, cases: Sequence[Case]) -> pd.DataFrame:
    """Add what theory says of each curve. It never feeds a verdict, but a verdict that contradicts it says so."""
    known = {(case.label, s.label): coverage(case.parts, s) for case in cases for s in case.schedules}
    theory = [known[curve] for curve in zip(table["case"], table["schedule"], strict=True)]
    against = {Claim.CONSISTENT: (Verdict.PLATEAU, Verdict.DIVERGING), Claim.NOT_CONSISTENT: (Verdict.CONVERGING,)}
    is_risk = table["metric"].isin(["overall", "excess_risk"])
    rows = zip(theory, table["verdict"], is_risk, strict=True)
    contradicts = [is_judged and verdict in against.get(own.claim, ()) for own, verdict, is_judged in rows]
    table = table.assign(theory=pd.Series(map(str, theory), table.index, object), contradicts_theory=contradicts)
    if any(contradicts):
        table.loc[contradicts, "reason"] += ". This contradicts the theory: " + table.loc[contradicts, "theory"]
    return table


def _next_steps(cases: Sequence[Case], table: pd.DataFrame, collected: Collected, has_limits: bool) -> dict[int, Step]:
    """A step for each inconclusive overall verdict that has one, by its row."""
    rows = table[(table["metric"] == "overall") & (table["verdict"] == Verdict.INCONCLUSIVE)]
    rows = rows[rows["n_min"] < rows["n_max"]]
    chosen = set(rows["case"].unique()[:MAX_ADVISED])
    steps = {}
    for case in (case for case in cases if case.label in chosen):
        mine = rows[rows["case"] == case.label]
        for row, schedule, need in zip(mine.index, mine["schedule"], mine["needs"], strict=True):
            if step := next_step(case, {schedule: Need(need)}, collected, Limits(), has_limits):
                steps[row] = step
    return steps


def left_out(cases: Sequence[Case]) -> Iterator[str]:
    """Which points and which measurements are not run, and why."""
    owners = defaultdict(list)
    capped = {f"where {why}" for case in cases for point, why in case.left_out.items() if not point.sample.obstacle()}
    for case in cases:
        least: dict[tuple[str, str], int] = {}
        for point, reason in case.left_out.items():
            least.setdefault((point.schedule.label, reason), point.n)
        is_all = {
            reason for _, reason in least if sum(other == reason for _, other in least) == len(case.schedules) > 1
        }
        for (name, reason), n in least.items():
            is_shared = reason in is_all and len({m for (_, other), m in least.items() if other == reason}) == 1
            subject = "The method" if name == NO_SCHEDULE else name
            what = f"{'Every schedule' if is_shared else subject} is left out for n ≥ {size(n)}"
            owners[what, f"where {reason}"].append(case.label)
        for measurement in case.measurements:
            for key in {point.sample.setting for point in case.points if not can_measure(measurement, point.sample)}:
                what = f"The measurement {type(measurement).__name__} is left out at sweep.{key}"
                owners[what, "since it needs the points"].append(case.label)
    for (what, why), labels in owners.items():
        named = list(dict.fromkeys(labels))
        sentence = f"{what}{'' if len(named) == len(cases) else f' in {listed(named)}'}, {why}."
        yield Aside(sentence) if why in capped else sentence


def notices(evidence: Evidence, collected: Collected) -> Iterator[str]:
    """Whatever a reader must know before trusting the numbers."""
    if len(collected.failures):
        yield f"{len(collected.failures)} of {collected.total} tasks failed. The next run retries them."
    if collected.missing:
        yield f"{collected.missing} of {collected.total} tasks have not run yet, so these results are partial."
    yield from collected.notices
    yield from left_out(evidence.cases)
    yield from dict.fromkeys(remark for case in evidence.cases for remark in case.remarks())
    for label in evidence.verdicts.loc[evidence.verdicts["no_limit"] == NoLimit.OWN_FIT, "case"].unique():
        yield (
            f"{label} has no computed limit, since {NoLimit.OWN_FIT}. If it does heed problem.mass, give the class a "
            "method on_population that returns self."
        )
    results = evidence.results
    problems = {
        "converged": "fits stopped short of their tolerance (column converged); raise method.max_iterations, and for "
        "a network add method.decay",
        "phi_reliable": "sampled φ-risks rest on a few test points and may be far too small (column phi_reliable)",
    }
    for column, problem in problems.items():
        for case, flags in results.groupby("case", sort=False)[column] if column in results else ():
            if count := flags.isin([False]).sum():
                kind = Aside if column == "phi_reliable" else str
                yield kind(f"{case}: {count} of {len(flags)} {problem}.")
    yield from doubts_on_realism(evidence)
    yield from _warnings(evidence.warnings)
    yield from _cost_readings(evidence)
    yield from _early_ends(results)
    yield from _ladders(evidence, collected)
    for row in evidence.tables.get("references", pd.DataFrame()).to_dict("records"):
        if row["heuristic"] or not row["converged"]:
            cause = "the learner is greedy" if row["heuristic"] else "its solver stopped short of the tolerance"
            yield Aside(f"{row['case']}: the population reference is a heuristic, since {cause}.")
    yield from _what_next(evidence)


def _what_next(evidence: Evidence) -> Iterator[str]:
    are_few = len(evidence.next_seconds) <= MAX_DOUBTS
    for (case, schedule), seconds in evidence.next_seconds.items():
        row = evidence.verdicts.query("metric == 'overall' and case == @case and schedule == @schedule").iloc[0]
        advice = (
            f"Next for {curve_name(evidence, case, schedule)}, at about {duration(seconds)} of CPU time: {row['next']}"
        )
        yield Command(advice) if are_few else Aside(advice)
    if not are_few:
        undecided = len(evidence.next_seconds)
        yield f"{undecided} curves are inconclusive. The report says why, and settle can run more for them."


def _warnings(warned: pd.DataFrame) -> Iterator[str]:
    for case, rows in list(warned.groupby("case", sort=False))[:5]:
        first = rows.iloc[0]
        others = f" There are {counted(len(rows) - 1, 'other warning')} in warnings.csv." if len(rows) > 1 else ""
        yield (
            f"{case}: {counted(int(first['tasks']), 'task')} raised {first['category']}: "
            f"{textwrap.shorten(first['message'], 140).rstrip('.')}.{others}"
        )


def _cost_readings(evidence: Evidence) -> Iterator[str]:
    """A model that was trained for a cost has already moved its p̂, which must not be cut at c a second time."""
    if OTHER_READING not in evidence.results:
        return
    last = largest_n(evidence.results).groupby("case", sort=False)[["excess_cost_risk", OTHER_READING]].mean()
    for label, own, other in last.itertuples():
        if own > 2 * other + 0.001:
            cost = next(metric for metric in evidence.case(label).metrics if isinstance(metric, Cost))
            readings = {"probability": f"its p̂ is cut at {cost.cost:g}", "predict": "its own decisions are judged"}
            use = cost.other_reading.use
            yield (
                f"{label}: the last excess cost is {own:.2g} as {readings[cost.use]}, but {other:.2g} if "
                f'{readings[use]}. For that reading, give the metric Cost({cost.cost:g}, use="{use}").'
            )


def _ladders(evidence: Evidence, collected: Collected) -> Iterator[str]:
    """How to repeat the far samples on any machine, and what ended them if it was not their budget."""
    owners = defaultdict(list)
    far = collected.tables.get("far", pd.DataFrame())
    for (case, schedule), rows in far.groupby(CURVE, sort=False) if len(far) else ():
        name = curve_name(evidence, str(case), str(schedule))
        sizes = sorted(set(rows["n"].dropna().astype(int))) if "n" in rows else []
        if evidence.case(case).sweep.far_n is None:
            owners[f"far_n=[{','.join(map(str, sizes))}]"].append(name)
        for cause in set(rows["ended"]) - {BUDGET, ""}:
            where = f"at n = {size(sizes[-1])}" if sizes else "at once"
            kind = str if cause.startswith(FAILED) or evidence.case(case).sweep.far_n else Aside
            yield kind(f"The far samples of {name} end {where}, since {cause}.")
    if owners:
        repeats = "; ".join(f"sweep.{setting} for {listed(names)}" for setting, names in owners.items())
        yield Aside(f"How far the far samples go depends on the machine. To repeat them, give {repeats}.")


def _early_ends(results: pd.DataFrame) -> Iterator[str]:
    """A fit that ends early does not follow its schedule, so the curve is not that schedule's."""
    for case, rows in results.groupby("case", sort=False) if "stopped" in results else ():
        early = rows[(rows["rounds_done"] < rows["t"]) & (rows["stopped"].fillna("") != "")]
        if len(early) > len(rows) / 10:
            yield (
                f"{case}: {len(early)} of {len(rows)} fits ended before their t, up to n = {early['n'].max()}, most "
                f"often since {early['stopped'].mode().iloc[0]} (columns rounds_done and stopped)."
            )
