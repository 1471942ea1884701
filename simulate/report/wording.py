"""Numbers and verdicts in words, for the terminal and the page alike."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from simulate.analysis.factors import factors, telling
from simulate.analysis.reading import Need
from simulate.analysis.rule import Verdict
from simulate.analysis.tables import CURVE, METRICS, excess_columns
from simulate.core.numerals import bracket_ends, bracket_in_words
from simulate.core.numerals import duration as duration
from simulate.core.numerals import number as number
from simulate.core.numerals import size as size
from simulate.core.numerals import with_error as with_error
from simulate.core.words import Aside
from simulate.core.words import listed as listed
from simulate.design.standard import BEST_CLASS_ERROR, CLASS_ERROR
from simulate.distributions import Hypercube
from simulate.methods.base import NO_SCHEDULE
from simulate.report.content import Evidence, Finding
from simulate.report.layout import name_of
from simulate.store.disk import cause_of
from simulate.theory.bracket import Basis

MAX_SENTENCES = 16
MAX_DOUBTS = 4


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
    """The bracket on the limit, for a table."""
    if not has_bound(row):
        return "" if row.verdict == Verdict.DIVERGING else "no bound"
    low, high = bracket_ends(np.nan_to_num(row.floor_low), row.floor_high)
    if low == high:
        return high
    return f"≤ {high}" if row.verdict == Verdict.CONVERGING or math.isnan(row.floor_low) else f"{low} to {high}"


def farthest(row: Any) -> str:
    """The mean at the largest n, with its error. A folder of format 1 has only that of the sweep."""
    mean, error = (row.mean, row.se) if math.isnan(row.farthest_mean) else (row.farthest_mean, row.farthest_se)
    return with_error(mean, error, digits=1) if error > 1e-4 * mean else f"{mean:.4g}"


def largest_size(row: Any) -> str:
    """The largest n that a verdict has seen."""
    return size(int(np.fmax(row.n_max, row.n_far)))


def grounded(row: Any) -> str:
    """A verdict's bracket with what it rests on, to stand in parentheses after a name."""
    seen = f"up to n = {largest_size(row)}"
    if not has_bound(row):
        return seen
    source = "computed" if row.basis == Basis.LIMIT and row.verdict != Verdict.INCONCLUSIVE else f"from samples {seen}"
    return f"limit {bracket_in_words(row.floor_low, row.floor_high)}, {source}"


def stated(row: Any) -> str:
    """A verdict that is true when quoted alone."""
    return f"{row.verdict} ({grounded(row)})"


def _name(case: str, schedule: str, *, is_only_case: bool, has_others: bool) -> str:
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


def curve_name(evidence: Evidence, case: str, schedule: str) -> str:
    has_others = len(evidence.facts[case].curves) > 1
    return _name(case, schedule, is_only_case=len(evidence.facts) == 1, has_others=has_others)


def _reference(row: Any) -> str:
    words = []
    if not math.isnan(getattr(row, "approximation_error", math.nan)):
        words.append(f"approximation error {row.approximation_error:.3g} in φ-risk")
    if math.isnan(row.limit) and not math.isnan(getattr(row, "reference_excess_risk", math.nan)):
        words.append(f"excess risk {row.reference_excess_risk:.3g} at n = ∞")
    return "; ".join(words)


def answer_table(evidence: Evidence) -> pd.DataFrame:
    """The answer, in few enough columns for a terminal. Without verdicts it is the means."""
    if evidence.overall.empty:
        return means_table(evidence)
    rows: list[Any] = list(evidence.overall.itertuples())

    def source(row: Any) -> str:
        is_computed = row.basis == Basis.LIMIT and row.verdict != Verdict.INCONCLUSIVE
        return "computed" if is_computed else "samples"

    return pd.DataFrame(
        {
            "curve": curve_names(evidence.overall, len(evidence.facts)),
            "verdict": [row.verdict for row in rows],
            "limit": list(map(limit, rows)),
            "based on": list(map(source, rows)),
            "farthest mean": list(map(farthest, rows)),
            "at n": [size(row.n_max) if math.isnan(row.farthest_mean) else largest_size(row) for row in rows],
        }
    )


def doubts(evidence: Evidence) -> list[str]:
    """Why each inconclusive curve is so, if they are few. The details have every reason."""
    overall = evidence.overall
    if overall.empty or not evidence.lead.is_about_n:
        return []
    undecided = overall.assign(curve=curve_names(overall, len(evidence.facts))).query("verdict == 'inconclusive'")
    groups = list(undecided.groupby("reason", sort=False)["curve"])
    if len(groups) > MAX_DOUBTS:
        return []
    return [f"{curves.iloc[0] if len(curves) == 1 else f'{len(curves)} curves'}: {why}." for why, curves in groups]


def verdict_table(evidence: Evidence) -> pd.DataFrame:
    """The overall verdicts as text. Columns with nothing to say are left out."""
    overall = evidence.overall
    rows: list[Any] = list(overall.itertuples())
    table = pd.DataFrame(
        {
            "case": overall["case"] if max(len(evidence.facts), overall["case"].nunique()) > 1 else "",
            "schedule": overall["schedule"],
            "learner": overall["search"].fillna("") if "search" in overall else "",
            "n": [f"{size(row.n_min)}–{size(row.n_max)}" for row in rows],
            "last excess risk": [with_error(row.mean, row.se) for row in rows],
            "far n": ["" if math.isnan(row.n_far) else size(int(row.n_far)) for row in rows],
            "far mean": ["" if math.isnan(row.n_far + row.farthest_mean) else farthest(row) for row in rows],
            "worst replicate": [f"{row.worst:.3g}" for row in rows],
            "rate [95%]": [rate(row) for row in rows],
            "verdict": overall["verdict"],
            "limit": [limit(row) for row in rows],
            "basis": overall["basis"],
            "held back by": overall["held_back_by"],
            "why": overall["reason"],
            "theory": overall["theory"].fillna(""),
            "population reference": [_reference(row) for row in rows],
        }
    )
    return table.loc[:, table.ne("").any()]


def means_table(evidence: Evidence) -> pd.DataFrame:
    """What stands in for the verdicts where n does not vary."""
    last = evidence.last("excess_risk")
    means = [with_error(mean, error) for mean, error in zip(last["mean"], last["se"], strict=True)]
    table = last[["case", "schedule", "n"]].astype(str).assign(**{"excess risk": means})
    return table.assign(schedule=table["schedule"].replace(NO_SCHEDULE, ""))


def class_table(evidence: Evidence) -> pd.DataFrame:
    """A row for each curve, after one for the Bayes rule of its law."""
    results = evidence.results
    own = sorted(results.filter(regex=f"^{CLASS_ERROR}").columns, key=lambda name: int(name.removeprefix(CLASS_ERROR)))
    if not (own and evidence.facts):
        return pd.DataFrame()
    last = results[results["n"] == results.groupby(CURVE)["n"].transform("max")].dropna(subset=own, how="all")
    best = [BEST_CLASS_ERROR + name.removeprefix(CLASS_ERROR) for name in own]
    means = last.groupby([*CURVE, "distribution", "n"], sort=False)[own + best].mean().reset_index()
    means["curve"], rows = curve_names(means, len(evidence.facts)), []
    for _, law in means.groupby(means["case"].map(lambda case: evidence.facts[case].sample), sort=False):
        rows.append([f"the Bayes rule on {law['distribution'].iloc[0]}", "", *law[best].mean()])
        rows += [[name, size(n), *errors] for name, n, *errors in law[["curve", "n", *own]].itertuples(index=False)]
    return pd.DataFrame(
        rows, columns=["curve", "n", *(name.removeprefix("error_of_").replace("_", " ") for name in own)]
    )


def sizes_table(evidence: Evidence) -> pd.DataFrame:
    def rounded(n: float) -> str:
        return "not reached" if math.isinf(n) else f"{float(f'{n:.2g}'):,.0f}"

    rows: list[Any] = list(evidence.sample_sizes.itertuples())
    return pd.DataFrame(
        {
            "curve": curve_names(evidence.sample_sizes),
            "excess risk": [f"{row.target:g}" for row in rows],
            "n": [f"{row.n:,.0f} or less" if row.from_start else rounded(row.n) for row in rows],
            "range": [
                "" if row.from_start or math.isinf(row.n_low) else f"{rounded(row.n_low)} to {rounded(row.n_high)}"
                for row in rows
            ],
        }
    )


def likeness_table(evidence: Evidence) -> pd.DataFrame:
    groups = evidence.tables["likeness"].groupby(["case", "schedule", "n", "rows"], sort=False)
    means = groups.agg(real=("real", "mean"), simulated=("simulated", "mean"), se=("simulated", "sem")).reset_index()
    errors = np.sqrt(means["real"] * (1 - means["real"]) / means["rows"])
    return pd.DataFrame(
        {
            "curve": curve_names(means),
            "n": means["n"],
            "real error": list(map(with_error, means["real"], errors)),
            "simulated risk": list(map(with_error, means["simulated"], means["se"])),
        }
    )


_OPENINGS = {
    "zero": "The risk reaches the Bayes risk for",
    Verdict.CONVERGING: "The excess risk falls, and at most a stated part can stay, for",
    Verdict.PLATEAU: "The risk levels off above the Bayes risk for",
    Verdict.DIVERGING: "The risk moves away from the Bayes risk for",
    Verdict.INCONCLUSIVE: "The data do not decide for",
}


def _with_grounds(rows: pd.DataFrame, total: int) -> str:
    """The curves by name, each with its bracket; or, if they are many, their number with a bracket that holds all."""
    if len(rows) <= 8:
        named: list[Any] = list(rows.itertuples())
        return listed([f"{row.curve} ({grounded(row)})" for row in named])
    seen = f"each seen up to n = {size(int(np.fmax(rows['n_max'], rows['n_far']).min()))} or more"
    if all(map(has_bound, rows.itertuples())):
        seen = f"each limit {bracket_in_words(rows['floor_low'].min(), rows['floor_high'].max())}, and {seen}"
    return f"{len(rows)} of the {total} curves ({seen})"


def answer(evidence: Evidence) -> Iterator[Finding]:
    """A sentence to quote for each kind of verdict, which the table has already; and one for each further metric."""
    overall = evidence.overall
    if overall.empty:
        return
    overall = overall.assign(curve=curve_names(overall, len(evidence.facts)))
    is_zero = (
        (overall["verdict"] == Verdict.CONVERGING) & (overall["basis"] == Basis.LIMIT) & (overall["floor_high"] == 0)
    )
    for kind, opening in _OPENINGS.items():
        was_asked = evidence.lead.is_about_n or kind != Verdict.INCONCLUSIVE
        if was_asked and len(rows := overall[overall["verdict"].mask(is_zero, "zero") == kind]):
            yield Finding(Aside(f"{opening} {_with_grounds(rows, len(overall))}."))
    for metric in (name for name in excess_columns(evidence.results) if name not in METRICS):
        judged = evidence.verdicts[evidence.verdicts["metric"] == metric].merge(overall[["case", "schedule", "curve"]])
        parts = [f"{verdict} for {_with_grounds(rows, len(overall))}" for verdict, rows in judged.groupby("verdict")]
        sentence = f"The metric {metric} is {'; '.join(parts) or 'empty, since no method gives a probability'}."
        says_nothing = not evidence.lead.is_about_n or (bool(parts) and (judged["needs"] == Need.MINIMUM).all())
        yield Finding(Aside(sentence) if says_nothing else sentence)


def contradictions(evidence: Evidence) -> Iterator[Finding]:
    overall = evidence.overall
    rows: list[Any] = list(overall.itertuples())
    for name, row in zip(curve_names(overall, len(evidence.facts)), rows, strict=True):
        if row.contradicts_theory:
            yield Finding(f"The verdict on {name}, {stated(row)}, contradicts the theory: {row.theory}.")


def _on_its_law(evidence: Evidence, case: str) -> str:
    """A case's name, in a sentence that has named its distribution."""
    curves = evidence.curves
    curve = curves[curves["case"] == case].iloc[0].to_dict()
    is_titled = pd.notna(curve["title"])
    first = ["title"] if is_titled and curves.groupby("title")["method"].nunique().max() == 1 else ["method"]
    others = [name for name in factors(curves)[:-2] if name.partition(".")[0] != "distribution"]
    laws = [name for name in factors(curves) if name.partition(".")[0] == "distribution"]
    return str(name_of(curve, [*first, *telling(curves, others, [*first, *laws, "sample"])], evidence.figures))


def above_the_least(evidence: Evidence) -> Iterator[Finding]:
    """How far each method is above the least excess that any can have, on a law that knows it."""
    last = evidence.last("excess_risk")
    phrases = defaultdict(list)
    for row in last.query("replicates > 0").to_dict("records") if evidence.facts else ():
        if parameters := evidence.facts[row["case"]].hypercube:
            P, name = Hypercube(**parameters), _on_its_law(evidence, row["case"])
            name += "" if row["schedule"] == NO_SCHEDULE else f" with {row['schedule']}"
            least = P.least_excess(row["n"])
            ratio = with_error(row["mean"] / least, row["se"] / least, digits=1)
            phrases[P, row["n"]].append(f"{name} has {ratio} times that")
    for (P, n), own in list(phrases.items())[:MAX_SENTENCES]:
        yield Finding(
            f"With d = {P.d}, smoothness {P.smoothness:g} and margin {P.margin:g}, the minimax rate is "
            f"{P.minimax_rate:.2f}, and no method's mean excess at n = {size(n)} can be under {P.least_excess(n):.2g}. "
            f"{listed(own)}."
        )


def causes(failures: pd.DataFrame) -> list[str]:
    """The first few different errors among the failed tasks."""
    first: dict[str, str] = {}
    for label, error in zip(failures.get("label", []), failures.get("error", []), strict=True):
        first.setdefault(cause_of(error), label)
    return [f"Failed: {label}: {cause}" for cause, label in first.items()][:5]


def asked(evidence: Evidence) -> Iterator[Finding]:
    """Where each curve is better than its baseline, when it reaches a target, and how like the data a model is."""
    rows = (
        evidence.comparisons[evidence.comparisons["metric"] == "excess_risk"]
        if len(evidence.comparisons)
        else pd.DataFrame()
    )
    groups: list[Any] = (
        list(rows.groupby(["case", "schedule", "baseline_case", "baseline_schedule"], sort=False)) if len(rows) else []
    )
    sentences = []
    for key, group in groups[:MAX_SENTENCES]:
        sides = {"lower": group["joint_high"] < 0, "higher": group["joint_low"] > 0}
        found = [f"{side} at {_ranges(group['n'], where)}" for side, where in sides.items() if where.any()]
        words = " and ".join(found) if found else "not clearly different at any n"
        own, other = ([plain for plain, _ in evidence.name(*curve).words] for curve in (key[:2], key[2:]))
        shared = [word for word in own if word in other] if set(own) - set(other) and set(other) - set(own) else []
        mine, theirs = (", ".join(word for word in name if word not in shared) for name in (own, other))
        opening = f"For {', '.join(shared)}, against" if shared else "Against"
        sentences.append(f"{opening} {theirs}, the excess risk of {mine} is {words}.")
    if groups:
        rest = f" The other {len(groups) - MAX_SENTENCES} curves are in comparisons.csv." * (
            len(groups) > MAX_SENTENCES
        )
        sentences.append(f"That is at 95% confidence for all {len(rows)} comparisons together.{rest}")
    yield from map(Finding, sentences)
    if 0 < len(evidence.sample_sizes) <= MAX_SENTENCES:
        for target, group in sizes_table(evidence).groupby("excess risk", sort=False):
            pairs = [f"{curve}: {n}" for curve, n in zip(group["curve"], group["n"], strict=True)]
            yield Finding(f"The n that brings the excess risk to {target} is, for {'; '.join(pairs)}.")
    for row in (
        likeness_table(evidence)[:MAX_SENTENCES].to_dict("records") if len(evidence.tables.get("likeness", ())) else ()
    ):
        yield Finding(
            f"At n = {row['n']}, {row['curve']} errs {row['real error']} of the time on the real rows, and "
            f"{row['simulated risk']} on the model."
        )


def _ranges(n: "pd.Series[int]", where: "pd.Series[bool]") -> str:
    if where.all() and len(n) > 1:
        return "every n"
    runs = n[where].groupby((~where).cumsum()[where])
    return "n = " + listed([size(run.iloc[0]) + f" to {size(run.iloc[-1])}" * (len(run) > 1) for _, run in runs])
