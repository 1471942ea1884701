"""What a study gives back."""

import logging
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from simulate.core.errors import InputError, suggest
from simulate.report.content import Context, Evidence, Finding, Item, Plot
from simulate.report.wording import answer, verdict_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("simulate")


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Evidence):
    """A study's tables, and its answer, which a notebook shows.

    Attributes
    ----------
    results, summary, verdicts : the three tables, as DataFrames. `tables` has those of every measurement and job.
    report : the page's path; None without a folder, for a shard, or while a cluster works.
    findings, notices : the report's opening sentences, and its warnings.
    failures : a row for each failed task, with its traceback.
    computed : how many tasks this call ran or submitted.
    ok : False if a task that should have been done by now failed or is missing, or the findings raised an error.
    """

    report: Path | None = None
    findings: Sequence[str] = ()
    notices: Sequence[str] = ()
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    computed: int = 0
    ok: bool = True
    _own_items: Callable[[Evidence], Iterable[Item]] | None = field(default=None, kw_only=True)

    def plot(self, name: str = "excess_risk") -> "Figure":
        """One of the report's figures, by the name of its file, as a matplotlib Figure."""
        from simulate.report import style
        from simulate.report.figures import standard_items

        names = []
        with style.theme():
            for source in filter(None, [standard_items, self._own_items]):
                for item in source(self):
                    if isinstance(item, Plot) and item.name == name:
                        return item.figure
                    names += [item.name] if isinstance(item, Plot) else []
        raise InputError(f"plot: there is no figure named {name}. {suggest(name, names)}")

    def __repr__(self) -> str:
        rows = verdict_table(self).filter(["case", "schedule", "n", "last excess risk", "verdict", "basis"])
        table = [rows.to_string(index=False)] if len(rows) else []
        return "\n".join([*table, *self.findings, *self.notices]) or "Outcome with no verdicts"

    def _repr_html_(self) -> str:
        from simulate.report.page import summary_html

        return summary_html(self, self.findings, self.notices, self.failures)


def published(
    folder: Path | None,
    evidence: Evidence,
    context: Context,
    findings: Callable[[Evidence], Iterable[Item]] | None = None,
    standard_figures: bool = True,
) -> Outcome:
    """Write the report, if there is a folder. Findings that fail leave the standard one."""
    ok = True
    try:
        sentences, notes = _written(folder, evidence, context, findings, standard_figures)
    except (Exception, SystemExit) as error:
        if findings is None or (isinstance(error, OSError) and folder and error.errno and error.filename is None):
            raise
        # An InputError says that the overrides took the study outside what its own findings can speak of.
        ok = isinstance(error, InputError)
        cause = str(error) if ok else f"its findings raised {type(error).__name__}: {error}"
        if not ok:
            log.warning("%s", "".join(traceback.format_exception(error, limit=-3)).rstrip())
        context = replace(context, notices=[*context.notices, f"This is the standard report, since {cause}."])
        findings = None
        sentences, notes = _written(folder, evidence, context, None, True)
    page = folder and folder / "report.html"
    return Outcome(
        **vars(evidence),
        report=page,
        findings=sentences,
        notices=notes,
        failures=context.failures,
        ok=ok,
        _own_items=findings,
    )


def _written(
    folder: Path | None,
    evidence: Evidence,
    context: Context,
    findings: Callable[[Evidence], Iterable[Item]] | None,
    standard_figures: bool,
) -> tuple[list[str], list[str]]:
    """The opening sentences, and the notices."""
    if folder is not None:
        from simulate.report.page import write_report  # matplotlib, which planning need not import

        return write_report(folder, evidence, context, findings, standard_figures)
    own = [item for item in findings(evidence) if isinstance(item, Finding)] if findings else []
    return [item.text for item in own or answer(evidence)], list(context.notices)
