"""The search for the distribution on which a method does worst at one n."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from simulate.adversary import exhibit
from simulate.adversary.families import Patches, Space
from simulate.adversary.gauges import AtSize, Subject
from simulate.adversary.jobs import Shrink
from simulate.adversary.searching import a_member, as_setup, case_on, label_of, outputs_of_search, save, search
from simulate.core.errors import InputError, as_count
from simulate.core.numerals import with_error
from simulate.distributions import Distribution
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence
from simulate.study.jobs import job_runner
from simulate.study.outcome import Outcome
from simulate.study.study import Study
from simulate.study.venue import Venue
from simulate.sweep.executors import Executor, Local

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
        return self.outcome.plot("worst")

    def __repr__(self) -> str:
        return "\n".join([self.sentence, exhibit.as_text(self.table), *self.notices])


def find_worst(
    method: Any,
    family: Space | None = None,
    n: int = 1000,
    baseline: Any = None,
    *,
    seed: int = 0,
    tries: int | None = None,
    executor: Executor | None = None,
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
    family, n, venue = family or Patches(), as_count("n", n, most=10**11), Venue(executor or Local()).into(output_dir)
    setups = [as_setup(each) for each in (method, baseline)[: 1 if baseline is None else 2]]
    member = a_member(family)
    cases = [case_on(member, setup, n, venue.executor) for setup in setups]
    names = list(map(label_of, cases))
    if len(set(names)) < len(names):
        names[1] = "the baseline"
    gauge = AtSize(Subject.of(cases[0]), None if baseline is None else Subject.of(cases[1]), n)
    with job_runner(venue, seed, outputs_of_search("worst")) as compute:
        account = search(gauge, family, tries, compute)
        log.info("Shrinking the best %d.", min(len(account.best), FINALISTS))
        jobs = [Shrink(gauge, family, draft, 0.98, 25) for draft in account.best["draft"].head(FINALISTS)]
        shrunk = compute(jobs).tables["shrunk"] if jobs else pd.DataFrame()
    if shrunk.empty:
        raise InputError(" ".join(["no candidate could be judged.", *account.notices]))
    draft = json.loads(shrunk.sort_values("value", ascending=False, kind="stable")["draft"].iloc[0])
    P = family.build(draft)
    table = exhibit.points_table(P, draft)

    def sentence(study: Evidence) -> str:
        if baseline is None:
            subject = f"{names[0]} has a mean excess risk of"
        else:
            subject = f"{names[0]} loses to {names[1]} by"
        return (
            f"The worst of {account.tried:,} {family} is on {exhibit.described(P, draft)}. There, on fresh samples of "
            f"n = {n:,}, {subject} {with_error(*_value(study))}."
        )

    def findings(study: Evidence) -> Iterator[Item]:
        yield Finding(sentence(study))
        if "x1" in table:
            yield Plot("worst", "The worst distribution found", exhibit.picture(P, table), "The search's best find.")
        yield Table("worst", "Its parameters", table)

    takes_counts = all(subject.takes_counts(P, n) for subject in map(Subject.of, cases))
    log.info("Measuring on fresh samples.")
    outcome = Study(
        {"the worst": P},
        dict(zip(names, setups, strict=True)),
        [] if takes_counts else [n],
        large_n=[n] if takes_counts else [],
        replicates=REPLICATES,
        max_large_seconds=None,
        seed=seed,
        references=False,
        title=f"Where does {names[0]} do worst?",
        findings=findings,
        standard_figures=False,
        executor=venue.executor,
        output_dir=venue.output_dir,
    ).run()
    if not outcome.ok:
        raise InputError(f"the study on fresh samples failed. {outcome}")
    file = save(venue.output_dir, "worst", family, draft, f"The worst that was found for {names[0]} at n = {n}.")
    return Worst(sentence(outcome), P, table, *_value(outcome), account.tried, outcome, file, account.notices)


def _value(study: Evidence) -> tuple[float, float]:
    """The first case's mean, less any second's, and its standard error."""
    first, *others = (rows["excess_risk"].to_numpy() for _, rows in study.results.groupby("case", sort=False))
    differences = pd.Series(first - sum(others))
    return float(differences.mean()), float(differences.std() / len(differences) ** 0.5)
