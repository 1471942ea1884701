"""The search for the distribution on which a method does worst at one n."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from simulate.adversary import exhibit
from simulate.adversary.families import Space
from simulate.adversary.jobs import Shrink
from simulate.adversary.objectives import AtSize, Subject
from simulate.adversary.rounding import Draft
from simulate.adversary.searching import (
    Account,
    a_member,
    as_setup,
    case_on,
    method_in_words,
    only_size,
    outputs_of_search,
    save,
    search,
)
from simulate.core.arguments import checks_types
from simulate.core.errors import InputError, as_count
from simulate.core.names import named
from simulate.core.numerals import with_error
from simulate.core.terminal import printable
from simulate.distributions import Distribution
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
from simulate.study.jobs import Compute, job_runner
from simulate.study.options import ExecutionOptions
from simulate.study.outcome import Outcome
from simulate.study.study import Study
from simulate.sweep.executors import Executor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("simulate")

FINALISTS = 4
REPLICATES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Worst:
    """What `find_worst` finds. Printing it gives the sentence and the table.

    Attributes
    ----------
    sentence, distribution, table : the find in words, as an object, and by its points.
    value, se : the mean excess risk at n, less the baseline's, on fresh samples; and its standard error. The true
        worst of the family is no smaller.
    tried, outcome : how many candidates the search judged, and the study on the fresh samples.
    file, notices : the distribution as YAML, if there is an `output_dir`; and any failures of the family or method.
    """

    sentence: str
    distribution: Distribution
    table: pd.DataFrame
    value: float
    se: float
    tried: int
    outcome: Outcome
    file: Path | None
    notices: Sequence[str]

    def plot(self) -> "Figure":
        """The points or boxes."""
        if "x1" not in self.table:
            raise InputError("only a few points or boxes can be drawn. Its parameters are in .table")
        return self.outcome.plot("worst")

    def __repr__(self) -> str:
        return printable("\n".join([self.sentence, exhibit.as_text(self.table), *self.notices]))


@checks_types
def find_worst(
    method: Any,
    family: Any = None,
    n: int = 1000,
    baseline: Any = None,
    *,
    seed: int = 0,
    tries: int | None = None,
    executor: Executor | str | None = None,
    output_dir: str | Path | None = None,
) -> Worst:
    """Search a family for the largest mean excess risk at one n; with a baseline, for the largest loss to that.

    Parameters
    ----------
    method, baseline : as for `find_counterexample`. Both are fitted to the same samples.
    family : by default `Patches(2)`.
    n : the sample size.
    seed, tries, executor, output_dir : as for `find_counterexample`.
    """
    family, n = named("family", family or "patches"), as_count("n", n, most=10**11)
    execution = ExecutionOptions.on(executor).into(output_dir)
    setups = [as_setup(method)]
    if baseline is not None:
        setups.append(as_setup(baseline))
    member = a_member(family)
    cases = [case_on(member, setup, seed, n, execution.executor) for setup in setups]
    names = list(map(method_in_words, cases))
    if len(set(names)) < len(names):
        names[1] = "the baseline"
    with job_runner(execution, seed, outputs_of_search("worst"), cases) as compute:
        subjects = list(map(Subject.of, cases))
        objective = AtSize(subjects[0], subjects[1] if baseline is not None else None, n)
        account, draft = _search(objective, family, tries, compute)

    find = _Find(family, draft, account.tried, names, n)
    takes_counts = all(subject.takes_counts(find.P, n) for subject in subjects)
    log.info("Measuring on fresh samples.")
    outcome = Study(
        {"the worst": find.P},
        dict(zip(names, setups, strict=True)),
        **only_size(n, as_counts=takes_counts),
        replicates=REPLICATES,
        seed=seed,
        references=False,
        title=f"Where does {names[0]} do worst?",
        findings=find.findings,
        standard_figures=False,
        executor=execution.executor,
    ).run(execution.output_dir)
    if not outcome.ok:
        raise InputError(f"the study on fresh samples failed. {outcome}")
    file = save(execution.output_dir, "worst", family, draft, f"The worst that was found for {names[0]} at n = {n}.")
    value, se = _value(outcome)
    return Worst(find.sentence(outcome), find.P, find.table, value, se, account.tried, outcome, file, account.notices)


def _search(objective: AtSize, family: Space, tries: int | None, compute: Compute) -> tuple[Account, Draft]:
    """Search, shrink the best few, and take the one that is then the worst on the most replicates."""
    shrunk = pd.DataFrame()
    account = search(objective, family, tries, compute)
    finalists = account.best["draft"].head(FINALISTS)
    log.info("Shrinking the best %d.", len(finalists))
    if jobs := [Shrink(objective, family, draft, 0.98, objective.budget.shrinking_steps) for draft in finalists]:
        shrunk = compute(jobs).tables["shrunk"]
    if shrunk.empty:
        raise InputError(" ".join(["no candidate could be judged.", *account.notices]))
    return account, json.loads(shrunk.sort_values("value", ascending=False, kind="stable")["draft"].iloc[0])


class _Find:
    """The worst candidate, with all that is said and shown of it. `names` has the method's, then any baseline's."""

    def __init__(self, family: Space, draft: Draft, tried: int, names: Sequence[str], n: int) -> None:
        self.P = family.build(draft)
        self.table = exhibit.points_table(self.P, draft)
        self._opening = f"The worst of {tried:,} {family} is on {exhibit.described(self.P, draft)}."
        self._names, self._n = names, n

    def sentence(self, study: Evidence) -> str:
        method, *baseline = self._names
        claim = f"loses to {baseline[0]} by" if baseline else "has a mean excess risk of"
        value = with_error(*_value(study))
        return f"{self._opening} There, on fresh samples of n = {self._n:,}, {method} {claim} {value}."

    def findings(self, study: Evidence) -> Iterator[Item]:
        yield Finding(self.sentence(study))
        if "x1" in self.table:
            from simulate.adversary.picture import picture  # matplotlib, which a worker does without

            figure = picture(self.P, self.table)
            yield Plot("worst", "The worst distribution found", figure, "The search's best find.")
        yield Table("worst", "Its parameters", self.table)


def _value(study: Evidence) -> tuple[float, float]:
    """The first case's mean, less any second's, and its standard error."""
    first, *others = (rows["excess_risk"].to_numpy() for _, rows in study.results.groupby("case", sort=False))
    differences = pd.Series(first - sum(others))
    return float(differences.mean()), float(differences.std() / len(differences) ** 0.5)
