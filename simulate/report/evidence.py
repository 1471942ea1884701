"""From collected rows to the evidence that a report reads, and the notices that go with it."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from simulate.analysis.factors import curves_of
from simulate.analysis.judging import far_samples, in_order, judged, labels_of, loss_of
from simulate.analysis.references import references_table, with_references
from simulate.analysis.rule import Verdict
from simulate.analysis.tables import CURVE, summarise
from simulate.core.words import Aside, Command, counted
from simulate.design.standard import OTHER_READING
from simulate.report.content import Evidence, largest_n
from simulate.report.wording import MAX_DOUBTS, curve_name, duration, size
from simulate.store.collect import Collected
from simulate.store.outline import Advice, CaseFacts, Entry
from simulate.theory.coverage import Claim
from simulate.theory.far import BUDGET, FAILED
from simulate.theory.instrument import NoLimit


def assemble(
    entries: Sequence[Entry], collected: Collected, stored: pd.DataFrame, kept: Mapping[str, Mapping[str, Any]]
) -> Evidence:
    """`stored` has all the folder's results. A `kept` table takes the place of one that could only be guessed."""
    facts = {entry.label: entry.facts for entry in entries if entry.facts}
    results, table, grounds = judged(entries, collected)
    limits = {curve: own.limit for curve, own in grounds.items() if own.limit.brackets or len(own.limit.path)}
    references = references_table(entries, limits, collected.tables)
    table = with_references(_with_theory(table, facts), entries, references).assign(next="")
    stored = in_order(stored, entries)
    tables = {"stored": stored[[*stored.columns.drop("key", errors="ignore"), *stored.filter(["key"])]]}
    tables |= collected.tables | {"results": results}
    given = {name: _rebuilt(columns) for name, columns in kept.items()}
    if len(references := given.pop("references", references)):
        tables["references"] = references
    if "far" in tables:
        tables["far"] = far_samples(collected)
    evidence = Evidence(
        results,
        summarise(results, collected.failed_rows, labels_of(entries)),
        table,
        {label: loss_of(own) for label, own in facts.items()},
        tables,
        facts=facts,
        limits=limits,
        grounds=grounds,
        curves=curves_of((entry.columns, entry.facts) for entry in entries if entry.facts),
        costs=collected.costs,
        warnings=collected.warnings,
    )
    return replace(evidence, **given)  # type: ignore[arg-type]


def _rebuilt(columns: Mapping[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table.astype({name: float for name in table if table[name].isna().all() and name != "theory"})


def advised(evidence: Evidence, advice: Sequence[Advice]) -> Evidence:
    """With the column `next`."""
    verdicts = evidence.verdicts.copy()
    for step in advice:
        is_own = (verdicts["case"] == step.case) & (verdicts["schedule"] == step.schedule)
        verdicts.loc[is_own & (verdicts["metric"] == "overall"), "next"] = step.words
    seconds = {(step.case, step.schedule): step.seconds for step in advice}
    return replace(evidence, verdicts=verdicts, next_seconds=seconds)


def _with_theory(table: pd.DataFrame, facts: Mapping[str, CaseFacts]) -> pd.DataFrame:
    """Add what theory says of each curve. A verdict that contradicts it says so."""
    curves = [facts[case].curve(schedule) for case, schedule in zip(table["case"], table["schedule"], strict=True)]
    against: dict[str | None, list[Verdict]] = {
        Claim.CONSISTENT: [Verdict.PLATEAU, Verdict.DIVERGING],
        Claim.NOT_CONSISTENT: [Verdict.CONVERGING],
    }
    rows = zip(table["metric"].isin(["overall", "excess_risk"]), table["verdict"], curves, strict=True)
    contradicts = [is_risk and verdict in against.get(curve.claim, ()) for is_risk, verdict, curve in rows]
    theory = pd.Series([curve.theory for curve in curves], table.index, object)
    table = table.assign(theory=theory, contradicts_theory=contradicts)
    if any(contradicts):
        table.loc[contradicts, "reason"] += ". This contradicts the theory: " + table.loc[contradicts, "theory"]
    return table


def notices(evidence: Evidence, collected: Collected, remarks: Sequence[str]) -> Iterator[str]:
    """Whatever a reader must know before trusting the numbers. `remarks` are those of the outline."""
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
    for label in evidence.verdicts.loc[evidence.verdicts["no_limit"] == NoLimit.OWN_FIT, "case"].unique():
        yield (
            f"{label} has no computed limit, since {NoLimit.OWN_FIT}. If it does heed problem.mass, give the class a "
            "method on_population that returns self."
        )
    results = evidence.results
    problems = {
        "converged": "fits stopped short of their tolerance (column converged); raise method.max_iterations",
        "phi_reliable": "sampled φ-risks rest on a few test points and may be far too small (column phi_reliable)",
    }
    for column, problem in problems.items():
        for case, flags in results.groupby("case", sort=False)[column] if column in results else ():
            if count := flags.isin([False]).sum():
                kind = Aside if column == "phi_reliable" else str
                yield kind(f"{case}: {count} of {len(flags)} {problem}.")
    yield from _warnings(evidence.warnings)
    yield from _cost_readings(evidence)
    yield from _early_ends(results)
    yield from _ladders(evidence, collected)
    for (case, schedule), grounds in evidence.grounds.items():
        yield from (f"{curve_name(evidence, case, schedule)}: {why}." for why in grounds.limit.withdrawn.values())
    for row in evidence.tables.get("references", pd.DataFrame()).to_dict("records"):
        if row["heuristic"] or not row["converged"]:
            cause = "the learner is greedy" if row["heuristic"] else "its solver stopped short of the tolerance"
            yield Aside(f"{row['case']}: the population reference is a heuristic, since {cause}.")
    yield from _what_next(evidence) if evidence.lead.is_about_n else map(Aside, _what_next(evidence))


def _what_next(evidence: Evidence) -> Iterator[str]:
    are_few = len(evidence.next_seconds) <= MAX_DOUBTS
    overall = evidence.overall
    steps = dict(zip(zip(overall["case"], overall["schedule"], strict=True), overall["next"], strict=True))
    for curve, seconds in evidence.next_seconds.items():
        advice = f"Next for {curve_name(evidence, *curve)}, at about {duration(seconds)} of CPU time: {steps[curve]}"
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


def _ladders(evidence: Evidence, collected: Collected) -> Iterator[str]:
    """What ended the far samples, if it was not their budget."""
    far = collected.tables.get("far", pd.DataFrame())
    for (case, schedule), rows in far.groupby(CURVE, sort=False) if len(far) else ():
        name = curve_name(evidence, str(case), str(schedule))
        sizes = sorted(set(rows["n"].dropna().astype(int))) if "n" in rows else []
        for cause in set(rows["ended"]) - {BUDGET, ""}:
            where = f"at n = {size(sizes[-1])}" if sizes else "at once"
            kind = str if cause.startswith(FAILED) or evidence.facts[str(case)].has_far_sizes else Aside
            yield kind(f"The far samples of {name} end {where}, since {cause}.")


def _early_ends(results: pd.DataFrame) -> Iterator[str]:
    """A fit that ends early does not follow its schedule, so the curve is not that schedule's."""
    for case, rows in results.groupby("case", sort=False) if "stopped" in results else ():
        early = rows[(rows["rounds_done"] < rows["t"]) & (rows["stopped"].fillna("") != "")]
        if len(early) > len(rows) / 10:
            yield (
                f"{case}: {len(early)} of {len(rows)} fits ended before their t, up to n = {early['n'].max()}, most "
                f"often since {early['stopped'].mode().iloc[0]} (columns rounds_done and stopped)."
            )
