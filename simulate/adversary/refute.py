"""The search for a distribution on which a method does not reach the Bayes risk: search, shrink, confirm."""

import json
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from threadpoolctl import threadpool_limits

from simulate.adversary import exhibit
from simulate.adversary.families import Space
from simulate.adversary.grids import Atoms, Patches
from simulate.adversary.jobs import Shrink
from simulate.adversary.objectives import EXACT, SIZES, Limit
from simulate.adversary.rounding import Draft
from simulate.adversary.searching import (
    Account,
    a_member,
    as_setup,
    case_on,
    method_in_words,
    outputs_of_search,
    save,
    search,
)
from simulate.analysis.rule import Verdict
from simulate.core.arguments import checks_types
from simulate.core.errors import InputError
from simulate.core.names import named
from simulate.core.numerals import size, with_error
from simulate.core.score import Score
from simulate.core.seeds import globals_kept
from simulate.core.terminal import printable
from simulate.design.standard import TrueRisk
from simulate.distributions import Distribution
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.wording import grounded, stated
from simulate.store.earlier import keep_report
from simulate.study.jobs import Compute, job_runner
from simulate.study.options import ExecutionOptions
from simulate.study.outcome import Outcome
from simulate.study.setups import Setup
from simulate.study.study import Study
from simulate.sweep.executors import Executor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("simulate")

FINALISTS, CONFIRMED = 4, 2
"""How many drafts are shrunk, and how many of those may get a study."""
TIE_SAMPLES = 64
"""How many samples show which points a tie leaves wrong."""
NEAR = 0.1
"""Samples agree with a limit if they are within this share of it, or within three standard errors."""


@dataclass(frozen=True, eq=False, repr=False)
class Refutation:
    """What `find_counterexample` finds. Printing it gives the sentence and the table.

    Attributes
    ----------
    sentence : the counterexample, or what was tried and what came nearest.
    tried : how many candidates the search judged.
    distribution, table : the counterexample or None; and its points, with their masses, η, scores and mistakes.
    limit : its excess risk at n = ∞: the computed one, or else the middle of the interval. NaN if there is none.
    certified : whether that limit was solved for exactly, with the wrong sign clear of the solver's error, and the
        largest samples agree with it.
    outcome : the study that confirmed it, on fresh samples.
    file : the distribution as YAML, if there is an `output_dir`.
    notices, ok : any failures of the family or the method; and whether any candidate could be judged.
    """

    sentence: str
    tried: int
    distribution: Distribution | None = None
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    limit: float = math.nan
    certified: bool = False
    outcome: Outcome | None = None
    file: Path | None = None
    notices: Sequence[str] = ()
    ok: bool = True

    def plot(self) -> "Figure":
        """The points, beside the learning curve."""
        if self.outcome is None:
            raise InputError("plot: no counterexample was found")
        return self.outcome.plot("counterexample")

    def __repr__(self) -> str:
        table = [exhibit.as_text(self.table)] if len(self.table) else []
        return printable("\n".join([self.sentence, *table, *self.notices]))


@checks_types
def find_counterexample(
    method: Any,
    family: Any = None,
    *,
    seed: int = 0,
    tries: int | None = None,
    executor: Executor | str | None = None,
    output_dir: str | Path | None = None,
) -> Refutation:
    """Search a family for a distribution on which a method's risk does not tend to the Bayes risk.

    The find is shrunk to a few points with round numbers. Only a `plateau` in an ordinary study on fresh samples makes
    it a counterexample. To find none proves nothing.

    Parameters
    ----------
    method : as for `Study`, or a `Setup`. Its schedule is t = √n, unless the `Setup` gives another.
    family : by default `Atoms(2)` for a method that has a computed limit, and `Patches(2)` for any other.
    seed, tries : of the search, and how many candidates it judges. The default depends on what one costs.
    executor, output_dir : as for `Study`. With a folder, a search resumes, and leaves a report and a YAML file.
    """
    setup, execution = as_setup(method), ExecutionOptions.on(executor).into(output_dir)
    family = _default_family(setup) if family is None else named("family", family)
    case = case_on(a_member(family), setup, seed, executor=execution.executor)
    name = method_in_words(case)
    with job_runner(execution, seed, outputs_of_search("counterexample"), [case]) as compute:
        objective = Limit.of(case)
        account, shrunk = _search(objective, family, tries, compute)
    unconfirmed = []
    for draft in _in_order_of_plainness(shrunk, family, objective.budget.least)[:CONFIRMED]:
        log.info("Confirming on fresh samples.")
        exhibited = _Exhibited(name, objective, family.build(draft), draft)
        outcome = exhibited.study(setup, seed, execution).run()
        if _is_confirmed(outcome):
            comment = f"{name} does not reach the Bayes risk here."
            return Refutation(
                exhibited.sentence(outcome),
                account.tried,
                distribution=exhibited.P,
                table=exhibited.table,
                limit=_limit(outcome),
                certified=_is_certified(outcome),
                outcome=outcome,
                file=save(execution.output_dir, "counterexample", family, draft, comment),
                notices=account.notices,
            )
        unconfirmed.append(exhibited.sentence(outcome))
    save(execution.output_dir, "counterexample", family, None, "")
    if execution.output_dir and not unconfirmed:  # any report there is of an earlier search
        keep_report(execution.folder())
    nearest = unconfirmed[0] if unconfirmed else _nearest(account, shrunk, objective)
    searched_through = f"{account.tried:,} {family}, each judged by {objective.way}"
    sentence = f"No counterexample for {name} was found among {searched_through}. {nearest}"
    return Refutation(sentence, account.tried, notices=account.notices, ok=bool(len(account.best)))


def _default_family(setup: Setup) -> Space:
    """Points suit a method whose limit can be computed. On them, any method that memorises is consistent."""
    if Limit.of(case_on(a_member(Atoms()), setup)).limit_method is None:
        return Patches()
    return Atoms()


def _search(objective: Limit, family: Space, tries: int | None, compute: Compute) -> tuple[Account, pd.DataFrame]:
    """The search, and a row for each of its best finds once that has been checked and shrunk."""
    shrunk = pd.DataFrame(columns=["draft", "near", "value", "persists"])
    most = FINALISTS if objective.budget is EXACT else CONFIRMED
    account = search(objective, family, tries, compute)
    finds = account.best.loc[account.best["value"] > 0, "draft"].head(most)
    if jobs := [
        Shrink(objective, family, draft, 0.5, objective.budget.shrinking_steps, persist=0.7) for draft in finds
    ]:
        log.info("Checking and shrinking the best %d.", len(jobs))
        collected = compute(jobs)
        shrunk = collected.tables["shrunk"].reindex(columns=shrunk.columns)
        account.note_failures(collected)
    return account, shrunk


def _in_order_of_plainness(shrunk: pd.DataFrame, family: Space, least: float) -> list[Draft]:
    """The fewest points first, among those that keep a good part of the largest excess."""
    lasting = shrunk[shrunk["persists"].eq(True) & (shrunk["value"] > least)].drop_duplicates("draft")
    drafts = [(json.loads(draft), value) for draft, value in zip(lasting["draft"], lasting["value"], strict=True)]
    drafts.sort(key=lambda pair: (pair[1] < lasting["value"].max() / 4, family.size(pair[0]), -pair[1]))
    return [draft for draft, _ in drafts]


def _nearest(account: Account, shrunk: pd.DataFrame, objective: Limit) -> str:
    if account.best.empty:
        return "But none could be judged."
    first = account.best.iloc[0]
    if len(shrunk) and shrunk["value"].iloc[0] < 0:
        return (
            f"The nearest had an excess risk of {first['value']:.2g}, but the method raised an error on a larger fit."
        )
    if len(shrunk):
        sizes = [f"at n = {objective.sample_size(level):,}" for level in (0, 2)]
        if objective.limit_method:
            sizes = ["in a short fit", "in a long one"]
        later = shrunk["value"].iloc[0]
        return f"The nearest had an excess risk of {first['value']:.2g} {sizes[0]}, and {later:.2g} {sizes[1]}."
    if first["merit"] < -0.999:
        return "None came near: at every point, the score was the best possible."
    if objective.limit_method is None or first["merit"] == 0:
        return "None left an excess risk, unless by a score too near zero to have a sign."
    return f"In the nearest, a point's score had the right sign, but only {-first['merit']:.2g} of its best size."


def _is_confirmed(study: Evidence) -> bool:
    row = study.overall.iloc[0] if len(study.overall) else None
    if row is None or row["verdict"] != Verdict.PLATEAU or row["contradicts_theory"]:
        return False
    return bool(row["farthest_mean"] > row["floor_low"] or _agrees(row, row["floor_low"]))


def _agrees(row: "pd.Series[Any]", limit: float) -> bool:
    """A search seeks out any flaw in a computed limit, so the largest real samples must bear it out."""
    return bool(abs(row["farthest_mean"] - limit) <= max(NEAR * limit, 3 * row["farthest_se"]))


def _limit(study: Evidence) -> float:
    row = study.overall.iloc[0]
    is_computed = row["floor_low"] <= row["limit"] <= row["floor_high"] and _agrees(row, row["limit"])
    return float(row["limit"] if is_computed else (row["floor_low"] + row["floor_high"]) / 2)


def _is_certified(study: Evidence) -> bool:
    row, span = study.overall.iloc[0], study.tables.get("span", pd.DataFrame())
    if span.empty or row["no_limit"] or row["basis"] != "limit" or study.limits[row["case"], row["schedule"]].is_fixed:
        return False
    solved = span[span["metric"] == "excess_risk"].iloc[0]
    return bool(solved["exact"] and solved["low"] > 0 and _agrees(row, solved["value"]))


class _Exhibited:
    """A candidate, with all that is said and shown of it."""

    def __init__(self, name: str, objective: Limit, P: Distribution, draft: Draft) -> None:
        self.name, self.objective, self.P, self.draft = name, objective, P, draft
        with threadpool_limits(1), globals_kept():
            scores, self.origin = self._scores()
            self.table = exhibit.points_table(P, draft, scores)

    def _scores(self) -> tuple[list[Score], str]:
        """And where they come from. With a fixed t, a tie among points goes as the sample does, however large."""
        subject, P, n = self.objective.subject, self.P, 10**7
        if subject.schedule.rounds and subject.takes_counts(P, n) and exhibit.has_places(P):
            origin = f"The score is the mean of {TIE_SAMPLES} fits at n = {size(n)}, and wrong the share that err."
            return [subject.fitted(P, n, seed)[1] for seed in range(TIE_SAMPLES)], origin
        return [self.objective.score(P, 2, 0)], f"The score comes from {self.objective.way}."

    def study(self, setup: Setup, seed: int, execution: ExecutionOptions) -> Study:
        takes_counts = self.objective.subject.takes_counts(self.P, 10**7)
        return Study(
            {"the counterexample": self.P},
            {self.name: setup},
            SIZES,
            large_n=[2**14, 10**5, 10**6, 10**7] if takes_counts else [],
            replicates=16,
            seed=seed,
            measurements=[TrueRisk(points=4096)],
            references="limits",
            settle=0.5,
            title=f"Is there a distribution on which {self.name} fails?",
            findings=self.findings,
            standard_figures=False,
            executor=execution.executor,
            output_dir=execution.output_dir,
        )

    def sentence(self, study: Evidence) -> str:
        where = exhibit.described(self.P, self.draft)
        if study.overall.empty:
            return f"The nearest was on {where}, where the tasks of a study failed."
        row = next(study.overall.itertuples())
        if row.verdict == Verdict.PLATEAU and not (_is_confirmed(study) or row.contradicts_theory):
            seen = with_error(*study.overall.iloc[0][["farthest_mean", "farthest_se"]])
            return (
                f"The nearest was on {where}, but there the largest samples have only {seen}, which is under its limit."
            )
        if not _is_confirmed(study):
            return f"The nearest was on {where}, where a study on fresh samples is {stated(row)}."
        last = study.overall.iloc[0]
        if _is_certified(study):
            limit = f"tends to {_limit(study):.3g} (an exact solve)"
        else:
            limit = f"levels off ({grounded(row)})"
        return (
            f"{self.name} does not reach the Bayes risk on {where}: its excess risk {limit}. On fresh samples "
            f"it is {with_error(last['mean'], last['se'])} at n = {size(last['n_max'])}."
        )

    def findings(self, study: Evidence) -> Iterator[Item]:
        yield Finding(self.sentence(study))
        if _is_confirmed(study):
            from simulate.adversary.picture import picture  # matplotlib, which a worker does without

            caption = "Left: the distribution. Right: the mean excess risk on fresh samples, with its 95% band."
            figure = picture(self.P, self.table, study, _limit(study))
            yield Plot("counterexample", "The counterexample", figure, caption)
            yield Table("counterexample", "Its points", self.table, self.origin)
