"""What a study gives back."""

import logging
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from threadpoolctl import threadpool_limits

from simulate.analysis.best import BEST, best_of
from simulate.analysis.factors import BOOKKEEPING
from simulate.core.errors import InputError, as_count, require
from simulate.core.outside_text import Terminal, error_in_words, message_of, withholding
from simulate.core.seeds import globals_kept
from simulate.core.terminal import printable
from simulate.core.words import in_front
from simulate.design.case import Case
from simulate.design.trial import Trial
from simulate.report.content import Context, Extras
from simulate.report.evidence import Evidence
from simulate.report.notices import figure_notices
from simulate.report.outputs import Drawn
from simulate.report.page import summary_html, write_report
from simulate.report.sentences import causes, doubts, opening
from simulate.report.tables import opening_table, table_note
from simulate.store.ledger import Ledger
from simulate.store.manifest import as_texts
from simulate.theory.large_n import MAX_REPLICATES as FAR_REPLICATES

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.figure import Figure

log = logging.getLogger("simulate")


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Evidence):
    """A study's tables, and its answer, which a notebook shows.

    Attributes
    ----------
    results, summary, verdicts : the three tables, as DataFrames. `tables` has those of every measurement and job.
    ranking : for each distribution and n, each curve's `mean`, its `rank`, and whether it is `tied_with_best`.
    comparisons, sample_sizes : the differences from a baseline, and the n at which each curve reaches a target.
    report : the page's path; None without a folder, for a shard, or while a cluster works.
    findings, notices : the report's opening sentences, and its warnings.
    failures : a row for each failed task, with its traceback and the command that replays it.
    computed : how many tasks this call ran or submitted.
    ok : False if a task that should have been done by now failed or is missing, or the findings raised an error.
    """

    report: Path | None = None
    findings: Sequence[str] = ()
    notices: Sequence[str] = ()
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)
    computed: int = 0
    ok: bool = True
    _extras: Extras = field(default_factory=Extras, kw_only=True)

    def plot(
        self,
        name: str | Sequence[str] = "excess_risk",
        *,
        formulas: Mapping[Any, Callable[..., float]] | None = None,
        ax: Any = None,
        **options: Any,
    ) -> "Figure":
        """Any quantity of the study, or one of the report's figures, as a matplotlib Figure.

        For example, `outcome.plot("risk", stat="median", x="t", context="talk")`. An option that cannot have an effect
        on the figure is refused.

        Parameters
        ----------
        name : a numeric column of `results` or of a measurement's table, or a list of them; "risk" or "phi_risk";
            "difference" or "ratio", from a baseline; "best", with `over`; or the name of a figure's file, such as
            "consistency".
        ax : matplotlib Axes to draw into, one for each panel.
        formulas : functions of the axis, by label, to draw as lines. One whose further parameters are named after
            factors, as in `lambda n, d: …`, is drawn for each curve.
        options : any parameters of `Figures`, such as x="t", stat="median" or width="one"; and `baseline`, as for
            `Study`.
        """
        from simulate.report.plotting import plot

        return plot(self, self._extras, name, ax, formulas, options)

    def plot_data(self, name: str | Sequence[str] = "excess_risk", **options: Any) -> pd.DataFrame:
        """The numbers behind the figure that `plot` draws from the same arguments.

        There is a row for each point, with its factors, its place under the axis's own name, its `value`, the `low` and
        `high` ends of its band, the count of `replicates`, and whether it is a `large_n` run.

        Parameters
        ----------
        name, options : as for `plot`.
        """
        from simulate.report.plotting import plot_data

        options.pop("ax", None)
        return plot_data(self, self._extras, name, options.pop("formulas", None), options)

    def best(self, over: str) -> pd.DataFrame:
        """The best value of a parameter, or of t, at each n and each combination of the other factors.

        `best` is the value with the least mean excess risk, and `at_edge` says that it is the smallest or the largest
        that was tried. `mean` and `se` give the excess risk there. They are not flattered by the choice, since each
        half of the replicates is scored at the value that the other half chooses. `tied` lists any other values that
        are not clearly worse. `plot("best", over=…)` draws the best value and its excess risk.

        Parameters
        ----------
        over : "t", or a key of the grid such as "method.k".
        """
        table = best_of(self.results, self.summary, self.curves, over).drop(columns=BOOKKEEPING)
        if count := table["at_edge"].sum():
            log.warning(
                "In %d of %d rows the best %s is at the edge of the grid, so a better one may lie beyond it.",
                count,
                len(table),
                over,
            )
        return table[[name for name in table if name in BEST or table[name].notna().any()]].infer_objects()

    def animate(
        self,
        over: str = "t",
        case: str | None = None,
        schedule: str | None = None,
        n: int | None = None,
        replicate: int = 0,
    ) -> "Animation":
        """One fit as a matplotlib animation: its score or regions, its weighted sample, and its excess risk.

        It plays in a notebook, and `.save("fit.gif")` writes it.

        Parameters
        ----------
        over : "t" for the rounds of one fit, or "n" for a growing sample.
        case, schedule : labels. By default it is the first case; and its longest schedule over t, or its first over n.
        n, replicate : which sample. Over t, the default is the largest n up to 256.
        """
        from simulate.report.animation import animate

        require(self.cases, "animate", "given a live study, which it fits again", "stored rows")
        own = self.cases[0] if case is None else self.case(case)
        return animate(self, own, over, schedule, n, self._replicate(own, replicate, n))

    def _replicate(self, case: Case, replicate: int, n: int | None) -> int:
        """The number of one that the study has drawn. Beyond the sweep's sizes there may be more of them."""
        is_far = n is not None and n > case.largest_n
        return as_count("replicate", replicate, 0, (FAR_REPLICATES if is_far else case.sweep.replicates) - 1)

    def refit(self, case: str, n: int, replicate: int = 0) -> Trial:
        """One replicate, fitted again here: a `Trial` with its sample in `X` and `y`, and its `model`.

        For another library's classifier, `trial.model.score().classifier` is the fitted object.

        Parameters
        ----------
        case : its label, as in the column `case`.
        n, replicate : one of the case's sizes, or of its large-n runs; and a replicate's number, from 0.
        """
        own = self.case(case)
        points = [point for point in own.points if point.n == n]
        sizes = {point.n: (point.sample.name, max((p.t or 0 for p in points), default=0)) for point in own.points}
        far = self.tables.get("far", pd.DataFrame(columns=["case", "n"]))
        for row in far[far["case"] == case].sort_values("n").to_dict("records"):
            rounds = self.schedule(case, row["schedule"]).t(row["n"]) or 0
            sizes[row["n"]] = max(sizes.get(row["n"], ("", -1)), (row["sampling"], rounds), key=lambda pair: pair[1])
        require(n in sizes, "n", f"one of the sizes of {case}, {sorted(sizes)}", n)
        replicate = self._replicate(own, replicate, n)
        sampling, rounds = sizes[n]
        with threadpool_limits(1), globals_kept():
            return Trial(
                own.parts,
                own.seed,
                int(n),
                replicate,
                rounds,
                sampling=sampling,
                coupled=own.sweep.coupled and bool(points),
            )

    def __repr__(self) -> str:
        rows = opening_table(self)
        table = [rows.to_string(index=False)] if len(rows) else []
        lines = [
            *table,
            *filter(None, [table_note(self)]),
            *doubts(self),
            *in_front([*self.findings, *self.notices]),
            *causes(self.failures),
        ]
        return printable("\n".join(lines)) or "Outcome with no verdicts"

    def _repr_html_(self) -> str:
        return summary_html(self, self.findings, self.notices, self.failures)


def unpublished(evidence: Evidence, context: Context, extras: Extras) -> Outcome:
    """The outcome of a study whose report is not written."""
    notices = [*context.notices, *figure_notices(evidence, extras)]
    return Outcome(
        **evidence._fields,
        findings=opening(evidence, list(extras.function()(evidence)), notices),
        notices=list(dict.fromkeys(notices)),
        failures=context.failures,
        _extras=extras,
    )


def publish(ledger: Ledger | None, evidence: Evidence, context: Context, extras: Extras) -> tuple[Outcome, Drawn]:
    """Write the report, if there is a folder. Findings that fail leave the standard one."""
    with withholding(context.is_private and ledger is not None) as withheld:
        written = _write_or_fall_back(ledger, evidence, context, extras)
    Terminal().show(withheld)
    return written


def _write_or_fall_back(
    ledger: Ledger | None, evidence: Evidence, context: Context, extras: Extras
) -> tuple[Outcome, Drawn]:
    try:
        return _write(ledger, evidence, context, extras)
    except (Exception, SystemExit) as error:
        if extras.findings is None or (isinstance(error, OSError) and error.errno and error.filename is None):
            raise
        # An InputError says that the overrides took the study outside what its own findings can speak of.
        ok = isinstance(error, InputError)
        cause = message_of(error) if ok else f"its findings raised {error_in_words(error)}"
        if not ok:
            log.warning("%s", "".join(traceback.format_exception(error, limit=-3)).rstrip())
    remark = f"This is the standard report, since {cause}."
    outcome, drawn = _write(ledger, evidence, replace(context, notices=[*context.notices, remark]), Extras())
    return replace(outcome, ok=ok), replace(drawn, remarks=[remark, *drawn.remarks])


def _write(ledger: Ledger | None, evidence: Evidence, context: Context, extras: Extras) -> tuple[Outcome, Drawn]:
    if ledger is None:
        return unpublished(evidence, context, extras), Drawn([])
    context = replace(context, notices=[*context.notices, *figure_notices(evidence, extras)])
    drawn = write_report(ledger, evidence, context, extras)
    outcome = Outcome(
        **evidence._fields,
        report=ledger.folder / "report.html",
        findings=as_texts(drawn.sentences),
        notices=list(dict.fromkeys([*context.notices, *drawn.remarks])),
        failures=context.failures,
        _extras=extras,
    )
    return outcome, drawn
