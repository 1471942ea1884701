"""The sentences that open a report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.factors import factors, of_the_distribution, telling
from simulate.analysis.reading import Need
from simulate.analysis.rule import Verdict
from simulate.analysis.tables import METRICS, excess_columns
from simulate.core.columns import CURVE
from simulate.core.numerals import interval_in_words, size, with_error
from simulate.core.optional_output import optional_output
from simulate.core.words import MinorNotice, listed
from simulate.methods.base import NO_SCHEDULE
from simulate.report.content import Finding, Item
from simulate.report.evidence import Evidence
from simulate.report.names import name_of
from simulate.report.tables import likeness_table, named_ranking, sizes_table
from simulate.report.wording import curve_names, grounded, has_bound, stated
from simulate.store.disk import cause_of

MAX_SENTENCES = 16
MAX_DOUBTS = 4


def statements(evidence: Evidence) -> list[str]:
    """Those that stand in front: each curve's, where the study is about n and the curves are few."""
    overall = evidence.overall
    return overall["statement"].tolist() if evidence._lead.is_about_n and len(overall) <= MAX_SENTENCES else []


def answer(evidence: Evidence) -> Iterator[Finding]:
    """Each curve's statement, which the table has already; and the verdicts on each further metric."""
    overall = evidence.overall
    if overall.empty:
        return
    was_asked = evidence._lead.is_about_n | (overall["verdict"] != Verdict.INCONCLUSIVE)
    yield from map(Finding, map(MinorNotice, overall.loc[was_asked, "statement"]))
    overall = overall.assign(curve=curve_names(overall, len(evidence.facts)))
    for metric in (name for name in excess_columns(evidence.results) if name not in METRICS):
        judged = evidence.verdicts[evidence.verdicts["metric"] == metric].merge(overall[[*CURVE, "curve"]])
        parts = [f"{verdict} for {_with_grounds(rows, len(overall))}" for verdict, rows in judged.groupby("verdict")]
        sentence = f"The metric {metric} is {'; '.join(parts) or _why_empty(evidence, metric)}."
        says_nothing = not evidence._lead.is_about_n or (bool(parts) and (judged["needs"] == Need.MINIMUM).all())
        yield Finding(MinorNotice(sentence) if says_nothing else sentence)


def _why_empty(evidence: Evidence, metric: str) -> str:
    if any(case.metrics[metric].needs_probability for case in evidence.facts.values() if metric in case.metrics):
        return "empty. It needs a probability, and is NaN for a method that gives none"
    return "empty, since it is NaN for every fit"


def _with_grounds(rows: pd.DataFrame, total: int) -> str:
    """The curves by name, each with its interval; or, if they are many, their number and one interval for all."""
    if len(rows) <= 8:
        named: list[Any] = list(rows.itertuples())
        return listed([f"{row.curve} ({grounded(row)})" for row in named])
    seen = f"each seen up to n = {size(int(np.fmax(rows['n_max'], rows['n_far']).min()))} or more"
    if all(map(has_bound, rows.itertuples())):
        seen = f"each limit {interval_in_words(rows['floor_low'].min(), rows['floor_high'].max())}, and {seen}"
    return f"{len(rows)} of the {total} curves ({seen})"


def doubts(evidence: Evidence) -> list[str]:
    """Why each inconclusive curve is so, if they are few. The details have every reason."""
    overall = evidence.overall
    if overall.empty or not evidence._lead.is_about_n:
        return []
    undecided = overall.assign(curve=curve_names(overall, len(evidence.facts))).query("verdict == 'inconclusive'")
    groups = list(undecided.groupby("reason", sort=False)["curve"])
    if len(groups) > MAX_DOUBTS:
        return []
    return [f"{_one_or_count(curves)}: {why}." for why, curves in groups]


def _one_or_count(curves: "pd.Series[str]") -> str:
    return curves.iloc[0] if len(curves) == 1 else f"{len(curves)} curves"


def contradictions(evidence: Evidence) -> Iterator[Finding]:
    overall = evidence.overall
    rows: list[Any] = list(overall.itertuples())
    for name, row in zip(curve_names(overall, len(evidence.facts)), rows, strict=True):
        if row.contradicts_theory:
            yield Finding(f"The verdict on {name}, {stated(row)}, contradicts the theory: {row.theory}.")


def above_the_least(evidence: Evidence) -> Iterator[Finding]:
    """How far each method is above the least excess that any can have, on a distribution that knows it."""
    last = evidence.last("excess_risk")
    phrases = defaultdict(list)
    for row in last[last["replicates"] > 0].to_dict("records"):
        if P := evidence._minimax_distribution(row["case"]):
            name = _on_its_distribution(evidence, row["case"])
            if row["schedule"] != NO_SCHEDULE:
                name += f" with {row['schedule']}"
            least = P.least_excess(row["n"])
            ratio = with_error(row["mean"] / least, row["se"] / least, digits=1)
            phrases[P, row["n"]].append(f"{name} has {ratio} times that")
    for (P, n), own in list(phrases.items())[:MAX_SENTENCES]:
        yield Finding(
            f"With d = {P.d}, smoothness {P.smoothness:g} and margin {P.margin:g}, the minimax rate is "
            f"{P.minimax_rate:.2f}, and no method's mean excess at n = {size(n)} can be under {P.least_excess(n):.2g}. "
            f"{listed(own)}."
        )


def _on_its_distribution(evidence: Evidence, case: str) -> str:
    """A case's name, in a sentence that has named its distribution."""
    curves = evidence.curves
    curve = curves[curves["case"] == case].iloc[0].to_dict()
    is_titled = pd.notna(curve["title"])
    if is_titled and curves.groupby("title")["method"].nunique().max() == 1:
        first = ["title"]
    else:
        first = ["method"]
    distributions = of_the_distribution(factors(curves))
    others = [name for name in factors(curves)[:-2] if name not in distributions]
    return str(
        name_of(
            curve,
            [*first, *telling(curves, others, [*first, *distributions, "sample", "sample_stream"])],
            evidence.figures,
        )
    )


def asked(evidence: Evidence) -> Iterator[Finding]:
    """Where each curve is better than its baseline, when it reaches a target, and how like the data a model is."""
    if len(evidence.comparisons):
        yield from map(Finding, _against_baselines(evidence))
    if 0 < len(evidence.sample_sizes) <= MAX_SENTENCES:
        for target, group in sizes_table(evidence).groupby("excess risk", sort=False):
            pairs = [f"{n} ({curve})" for curve, n in zip(group["curve"], group["n"], strict=True)]
            yield Finding(f"The sample size needed for an excess risk of {target}: {'; '.join(pairs)}.")
    if len(evidence.tables.get("likeness", ())):
        for row in likeness_table(evidence)[:MAX_SENTENCES].to_dict("records"):
            yield Finding(
                f"At n = {row['n']}, {row['curve']} errs {row['real error']} of the time on the real rows, and "
                f"{row['simulated risk']} on the model."
            )


def _against_baselines(evidence: Evidence) -> Iterator[str]:
    rows = evidence.comparisons[evidence.comparisons["metric"] == "excess_risk"]
    groups: list[Any] = list(rows.groupby([*CURVE, "baseline_case", "baseline_schedule"], sort=False))
    for key, group in groups[:MAX_SENTENCES]:
        sides = {"lower": group["joint_high"] < 0, "higher": group["joint_low"] > 0}
        found = [f"{side} at {_ranges(group['n'], where)}" for side, where in sides.items() if where.any()]
        words = " and ".join(found) or "not clearly different at any n"
        own, other = ([plain for plain, _ in evidence.name(*curve).words] for curve in (key[:2], key[2:]))
        shared = [word for word in own if word in other]
        if set(shared) in (set(own), set(other)):  # one of the two would be left without a name
            shared = []
        mine, theirs = (", ".join(word for word in name if word not in shared) for name in (own, other))
        opening = f"For {', '.join(shared)}, against" if shared else "Against"
        yield f"{opening} {theirs}, the excess risk of {mine} is {words}."
    closing = f"This holds with 95% confidence, allowing for the {len(rows)} comparisons."
    if len(groups) > MAX_SENTENCES:
        yield f"{closing} The other {len(groups) - MAX_SENTENCES} curves are in comparisons.csv."
    elif groups:
        yield closing


def _ranges(n: "pd.Series[int]", where: "pd.Series[bool]") -> str:
    if where.all() and len(n) > 1:
        return "every n"
    runs = n[where].groupby((~where).cumsum()[where])
    return "n = " + listed([" to ".join(map(size, run.iloc[[0, -1]].unique())) for _, run in runs])


def causes(failures: pd.DataFrame) -> list[str]:
    """The first few different errors among the failed tasks."""
    first: dict[str, str] = {}
    for label, error in zip(failures.get("label", []), failures.get("error", []), strict=True):
        first.setdefault(cause_of(error), label)
    return [f"Failed: {label}: {cause}" for cause, label in first.items()][:5]


def winners(evidence: Evidence) -> Iterator[Finding]:
    """Who has the least excess risk at the largest n, on each distribution."""
    if not evidence._lead.is_ranking:
        return
    rows = named_ranking(evidence)
    rows = rows[rows["entrants"] > 1]
    last = rows[rows["n"] == rows.groupby("contest")["n"].transform("max")]
    for _, own in list(last.groupby("contest"))[:MAX_SENTENCES]:
        best: Any = own.iloc[0]
        tied = own.loc[own["tied_with_best"], "curve"].tolist()[1:]
        if tied:
            rest = f"Not clearly worse: {'; '.join(tied)}."
        else:
            rest = "Every other curve is clearly worse."
        yield Finding(
            f"At n = {size(best['n'])}, the least mean excess risk is that of {best['curve']}, "
            f"{with_error(best['mean'], best['se'])}. {rest}"
        )


def opening(evidence: Evidence, own: Sequence[Item], remarks: list[str]) -> list[str]:
    """A study's own sentences or else the standard ones, and then the answers to what was asked."""
    findings = [item for item in own if isinstance(item, Finding)]
    sources = [winners, contradictions, above_the_least, asked]
    if not findings:
        sources.insert(0, answer)
    for source in sources:
        with optional_output("A sentence of the summary", remarks):
            findings += source(evidence)
    return list(dict.fromkeys(finding.text for finding in findings))
