"""What the search for a counterexample and that for the worst distribution share."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from simulate.adversary.families import Space
from simulate.adversary.jobs import UNREAD, Restart
from simulate.adversary.objectives import SIZES, Objective, Subject
from simulate.adversary.rounding import Draft
from simulate.config.grid import Grid
from simulate.config.parts import name_of
from simulate.core.errors import InputError, as_count, require
from simulate.core.seeds import globals_kept
from simulate.core.words import counted
from simulate.design.case import Case
from simulate.design.standard import TrueRisk
from simulate.design.sweep import DEFAULT_ALPHA
from simulate.distributions import Distribution
from simulate.methods import Sklearn
from simulate.methods.base import NO_SCHEDULE
from simulate.report.names import display
from simulate.report.options import Figures
from simulate.report.outputs import EVERY_REPORT, standard_outputs
from simulate.report.sentences import causes
from simulate.store.collect import Collected
from simulate.store.ledger import Ledger
from simulate.study.jobs import Compute
from simulate.study.planning import plan_of
from simulate.study.setups import Setup, cases_of
from simulate.sweep.executors import Executor
from simulate.theory.limit_methods import table_names

log = logging.getLogger("simulate")


def as_setup(method: Any) -> Setup:
    """With t = √n, unless it has a schedule of its own."""
    setup = method if isinstance(method, Setup) else Setup(method)
    require(
        setup.distribution is None, "method", "without a distribution, which the search supplies", setup.distribution
    )
    schedules: list[Any] = [setup.alpha, setup.rounds, setup.stop]
    if not any(np.size(values) for values in schedules if values is not None):
        return replace(setup, alpha=DEFAULT_ALPHA)
    return setup.over(Setup(alpha=[]))


def case_on(
    P: Distribution, setup: Setup, seed: int = 0, n: int | None = None, executor: Executor | None = None
) -> Case:
    """A case that has passed the checks of a study, so that what cannot work is refused before the search.

    A search at one `n` chooses the samples itself, on which it pairs the method with any baseline.
    """
    for name in ("n", "large_n", "replicates", "seed", "coupled") if n is not None else ():
        if getattr(setup, name) is not None:
            raise InputError(
                f"method: a search at n = {n} chooses its own sizes and samples. Leave {name} out of the Setup"
            )
    base = Setup(n=SIZES, replicates=16, effort=0, coupled=False, seed=seed, measurements=[TrueRisk()])
    (case,), _ = cases_of(None, None, {"the method": replace(setup, distribution=P)}, base, Grid({}))
    subject = Subject.of(case)  # which refuses several schedules
    if n is not None:
        sizes = only_size(n, as_counts=subject.takes_counts(P, n))
        case = replace(case, sweep=replace(case.sweep, **sizes, replicates=1))
    plan = plan_of([case])
    if executor:
        executor.workers(list(plan.tasks({})))
    return case


def only_size(n: int, *, as_counts: bool) -> dict[str, Any]:
    """The settings of a sweep that runs just this n, whatever it costs."""
    if as_counts:
        return {"n": (), "large_n": (n,), "max_large_seconds": None}
    return {"n": (n,), "large_n": (), "max_large_seconds": None}


def a_member(family: Space) -> Distribution:
    require(isinstance(family, Space), "family", "Atoms(…), Patches(…) or Family(…)", family)
    rng = np.random.default_rng(0)
    for _ in range(200):
        try:
            with globals_kept():
                return family.checked(family.draft(rng.random(family.dimension)))
        except (Exception, SystemExit) as error:
            cause = error
    raise InputError(f"family: none of 200 tries gave a valid distribution. {type(cause).__name__}: {cause}") from cause


def method_in_words(case: Case) -> str:
    """The method in words, with its learner, any loss of its own, and its schedule."""
    method, figures = case.parts.method, Figures()
    if isinstance(method, Sklearn):
        name, parameters = method.estimator.target.__name__, method.estimator.parameters.items()
        words = [f"{key} = {value}" for key, value in parameters if isinstance(value, int | float | str)][:3]
    else:
        name, words = str(display(name_of(getattr(method, "function", method)), figures)), []
    if case.parts.learner:
        words.append(str(display(case.names["learner"], figures)))
    if case.parts.loss != method.default_loss:
        words.append(f"{display(case.names['loss'], figures)} loss")
    if case.schedules[0].label != NO_SCHEDULE:
        words.append(case.schedules[0].label)
    return f"{name} ({', '.join(words)})" if words else name


@dataclass(eq=False)
class Account:
    """`best` has a row for each restart's best draft, from the best down."""

    best: pd.DataFrame
    tried: int
    notices: list[str] = field(default_factory=list)

    def note_failures(self, collected: Collected) -> None:
        self.notices += causes(collected.failures)


def search(objective: Objective, family: Space, tries: int | None, compute: Compute) -> Account:
    """More tries add restarts, and leave the earlier ones as they are."""
    tries = objective.budget.tries if tries is None else as_count("tries", tries, 1, 10**7)
    size = min(objective.budget.restart, max(tries // 4, 40))
    log.info("Searching %s %s.", f"{tries:,}", family)
    starts = enumerate(range(0, tries, size))
    collected = compute([Restart(objective, family, k, min(size, tries - first)) for k, first in starts])
    rows = collected.tables["restarts"].reindex(
        columns=["draft", "value", "merit", "tried", "failures", "failure_kinds"]
    )
    best = rows[rows["merit"] > UNREAD.merit].sort_values("merit", ascending=False, kind="stable")
    account = Account(
        best.drop_duplicates("draft"),
        int(rows["tried"].sum()),
        list(_failures(rows["failures"], rows["failure_kinds"].dropna())),
    )
    account.note_failures(collected)
    return account


def _failures(counts: Iterable[str], kinds: Iterable[str]) -> Iterator[str]:
    """From each restart's count of them, a sentence for each kind of error, in the words of its commonest case."""
    failures: Counter[str] = sum((Counter(json.loads(text)) for text in counts), Counter())
    kind_of = {words: kind for text in kinds for words, kind in json.loads(text).items()}
    by_kind = defaultdict(list)
    for cause, _ in failures.most_common():
        by_kind[kind_of.get(cause, cause)].append(cause)
    for alike in by_kind.values():
        yield f"On {counted(sum(failures[cause] for cause in alike), 'candidate')}, {alike[0].rstrip('.')}."


def outputs_of_search(name: str) -> list[str]:
    """Every file that a search may write, with the study of its find."""
    tables = [f"{table}.parquet" for table in ("results", "stored", "curves", *sorted(table_names()))]
    own = [f"distribution/{name}.yaml", f"tables/{name}.csv", f"figures/{name}.pdf", f"figures/{name}.png"]
    return [*EVERY_REPORT, "results.csv", "costs.csv", "warnings.csv", *tables, *own, *standard_outputs([], [], {})]


def save(folder: Path | None, name: str, family: Space, draft: Draft | None, comment: str) -> Path | None:
    """Write a distribution where `--config-dir folder distribution=name` finds it, or remove an outdated one."""
    if folder is None:
        return None
    file = f"distribution/{name}.yaml"
    if draft is None or (node := family.node(draft)) is None:
        Ledger(folder).remove(file)
        return None
    text = f"# {' '.join(comment.split())}\n" + yaml.safe_dump(node, sort_keys=False, default_flow_style=None)
    Ledger(folder).write(file, text)
    return folder / file
