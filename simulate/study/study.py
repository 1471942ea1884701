"""The study: what to run, where, and what to report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from simulate.analysis.factors import curves_of
from simulate.config.cases import job_for
from simulate.config.grid import CaseConfig, Grid
from simulate.core.arguments import checks_types
from simulate.core.errors import InputError, as_count, require
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.measurement import Job, Measurement
from simulate.design.plan import Plan, Shard
from simulate.design.standard import FittedCurve, TrueRisk
from simulate.design.sweep import DEFAULT_ALPHA
from simulate.report.content import Extras, Item
from simulate.report.evidence import Evidence
from simulate.report.options import Figures, Questions
from simulate.risk.evaluator import FEW
from simulate.study.describing import sketch_of
from simulate.study.idle import has_rounds, require_a_use_for_schedules
from simulate.study.options import AnalysisOptions, ExecutionOptions, Invocation, Settle
from simulate.study.outcome import Outcome
from simulate.study.planning import plan_of
from simulate.study.reporting import report_stored
from simulate.study.running import run
from simulate.study.setups import Setup, as_sequence, cases_of
from simulate.sweep.executors import Executor


@checks_types
class Study:
    """Fit each method to samples of growing size from each distribution, and measure its true risk.

    Any name that `python -m simulate list` shows may stand for a distribution, a method or an executor.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from simulate import Study
    >>> methods = {"logistic": LogisticRegression(), "boosting": "adaboost"}
    >>> outcome = Study("moons", methods, n=[50, 200], replicates=4, references=False).run()
    >>> len(outcome.results)  # two methods, two sizes and four replicates
    16
    >>> figure = outcome.plot("excess_risk")

    Parameters
    ----------
    What to fit:
    distributions : a distribution, a list of them, or a mapping from labels to them. A function of n may stand for one.
    methods : a method, a list of them, or a mapping from labels to them. A method is a scikit-learn classifier or
        Pipeline, a built-in `Method`, a function of n that returns a classifier, a function of (X, y) that returns a
        score, or a `Setup`, which gives a booster its own weak learner or loss.
    grid : makes a case for each combination of values, as in {"distribution.d": [2, 5], "method.max_depth": [1, 3]}. A
        key may name a parameter of any distribution, method, weak learner or loss. It may also be seed, cost or
        sweep.NAME.
    cases : single combinations of a distribution and a method, as a mapping from labels to `Setup`s.

    The samples:
    n : the sample sizes.
    replicates, seed : how many independent samples are drawn at each size, and the random seed. A sample depends only
        on the seed, the distribution, n and the number of the replicate.
    coupled : whether a replicate is one growing sample, of which each size takes the start. All distributions then use
        the same random numbers, so comparisons between them are paired too.
    large_n : further sizes, up to about 10⁹, for the cases whose samples can be drawn as counts.

    When an iterative method stops:
    alpha : each value α gives the schedule t = ⌈n^(1−α)⌉. The default is ½, unless `rounds` or `stop` is given.
    rounds : fixed numbers of rounds.
    stop : rules that choose t from the data: "validation", "cv", "oracle" or `StopRule` objects.

    What to measure:
    metrics : further metrics, beside the excess risk: "auc", "balanced", "brier", "cost" or `Metric` objects.
    cost : for the metric "cost", the cost of a false positive, or a matrix as for `Cost`.
    test_points : how many test points are used for a risk that cannot be computed exactly. The default is 16,384.
    measurements : further `Measurement` objects. One that has the table of a standard measurement replaces it.
    jobs : further `Job` objects. A class or function whose parameters name components makes one job for each case.

    The limits and the verdicts:
    references : whether to compute each curve's limit as n → ∞, and to make large-n runs. False gives only the curves,
        and is much faster. "limits" computes only what the verdicts use.
    far_n : the sizes of the large-n runs. By default they go as far as about ten CPU seconds allow. [] leaves them out.
    effort : each unit gives the large-n runs and the computed limits four times the CPU time.
    settle : lets the study grow until its verdicts are decided, for this many minutes of CPU time. It may be a
        `Settle`.

    The report:
    baseline : a column and its value, as in {"method": "adaboost"}. The other curves are compared with that one.
    target : one or more excess risks. The report says at which n each curve reaches them. With a baseline, the default
        is 0.01.
    figures : options for the figures: a `Figures`, or a mapping of its parameters.
    title : the heading of the report.
    findings : a function that adds to the report. It takes an `Evidence`, and yields `Finding`s, `Plot`s and `Table`s.
    standard_figures : whether the report has the standard figures.

    Where and how to run:
    executor : `Local()`, which is the default and uses every core, `Serial()`, `Dask(…)` or `Slurm(…)`.
    output_dir : the folder that `run` uses if it is given none.
    shard : "I/K" runs only the I-th of K shares of the work.
    verify : whether to repeat a stored task of your own code before its rows are reused, and to check each worker of a
        cluster with a few small fits.
    max_work : leaves out any fit for which n·t is above this.
    max_large_seconds : leaves out any size of `large_n` at which one fit is estimated to take longer than this.
    limits : a `Limits`, to allow a study that would otherwise be refused as too large.
    invocation : set by the command line, for the commands that a report prints.
    """

    def __init__(
        self,
        distributions: Any = None,
        methods: Any = None,
        n: Iterable[int] | None = (64, 128, 256, 512, 1024, 2048, 4096),
        *,
        large_n: Iterable[int] | None = (),
        alpha: Iterable[float] | float | None = None,
        rounds: Sequence[int] | int = (),
        stop: Sequence[Any] = (),
        metrics: Sequence[Any] = (),
        cost: Any = None,
        replicates: int = 32,
        seed: int = 0,
        max_work: float | None = None,
        max_large_seconds: float | None = 30.0,
        effort: int = 0,
        cases: Mapping[str, Setup | CaseConfig] | None = None,
        measurements: Sequence[Measurement] = (),
        jobs: Sequence[Job | Callable[..., Job]] = (),
        references: bool | Literal["limits"] = True,
        settle: Settle | float | None = None,
        baseline: Mapping[str, Any] | None = None,
        target: Sequence[float] | float | None = None,
        figures: Figures | Mapping[str, Any] | None = None,
        title: str = "Does the risk reach the Bayes risk?",
        findings: Callable[[Evidence], Iterable[Item]] | str | None = None,
        standard_figures: bool = True,
        executor: Executor | str | None = None,
        output_dir: str | Path | None = None,
        shard: str | None = None,
        verify: bool = True,
        limits: Limits | None = None,
        invocation: Invocation | None = None,
        far_n: Iterable[Any] | None = None,
        grid: Mapping[str, Any] | None = None,
        test_points: int | None = None,
        coupled: bool = False,
    ) -> None:
        self.execution = ExecutionOptions.on(
            executor, shard=Shard.parse(shard), verify=verify, invocation=invocation
        ).into(output_dir)
        require(isinstance(findings, str | None) or callable(findings), "findings", "a function", findings)
        require(references in (True, False, "limits"), "references", 'True, False or "limits"', references)
        rounds, stop, jobs = map(as_sequence, (rounds, stop, jobs))
        own_grid = Grid({} if grid is None else grid, _overrides(test_points))
        has_schedules = np.size(rounds) or stop or {"sweep.rounds", "sweep.stop"} & set(own_grid.values)
        is_default = alpha is None and not has_schedules
        if alpha is None:
            alpha = DEFAULT_ALPHA if is_default else []
        shared = Setup(
            n=n,
            large_n=large_n,
            far_n=far_n,
            alpha=alpha,
            rounds=rounds,
            stop=stop,
            metrics=metrics,
            cost=cost,
            replicates=replicates,
            max_work=max_work,
            max_large_seconds=max_large_seconds,
            effort=effort,
            coupled=coupled,
            seed=seed,
            measurements=measurements,
            jobs=[job for job in jobs if not isinstance(job, Job)],
        )
        shared = shared.over(Setup(measurements=[TrueRisk(), FittedCurve()]))
        built, shared_jobs = cases_of(distributions, methods, cases, shared, own_grid)
        if invocation is None:  # the command line knows which schedules were typed
            require_a_use_for_schedules(built, are_given=not is_default)
        own_jobs = [*(job_for(job, built[0].parts) for job in jobs if isinstance(job, Job)), *shared_jobs]
        self.analysis = AnalysisOptions(
            str(title),
            settle if isinstance(settle, Settle) else Settle(settle),
            Questions.of(baseline, target, figures),
            Extras(findings, standard_figures),
        )
        if self.analysis.questions.figures.x == "t" and not has_rounds(built):
            raise InputError("figures.x: no method of this study has rounds, so there is no t")
        self.analysis.questions.check(curves_of([(case.columns, sketch_of(case)) for case in built]))
        self.plan = plan_of(built, own_jobs, references, limits)
        if not self.plan.requests:
            raise InputError("sweep.n has no value, so there is nothing to run: add sweep.n=[100,1000]")

    def run(self, output_dir: str | Path | None = None) -> Outcome:
        """Compute what is missing, and report. With `output_dir` the work is kept there, and a second run resumes."""
        return run(self._fresh_plan(), self.analysis, self.execution.into(output_dir))

    def report(self, output_dir: str | Path | None = None) -> Outcome:
        """Report on what a folder holds, and compute nothing."""
        return report_stored(self._fresh_plan(), self.analysis, self.execution.into(output_dir))

    def _fresh_plan(self) -> Plan:
        """In a notebook, a global may have changed since the study was made. On the command line none can."""
        plan = self.plan
        return plan if self.execution.invocation else plan_of(plan.cases, plan.jobs, plan.references, plan.limits)

    def command(self, verb: str = "") -> str:
        """How to run, or to report on, this study again."""
        return self.execution.command(verb)

    @property
    def cases(self) -> Sequence[Case]:
        return self.plan.cases

    @property
    def executor(self) -> Executor:
        return self.execution.executor

    @property
    def output_dir(self) -> Path | None:
        return self.execution.output_dir

    @property
    def settle(self) -> Settle:
        return self.analysis.settle


def _overrides(test_points: int | None) -> dict[str, int]:
    if test_points is None:
        return {}
    return {"measurements.risk.points": as_count("test_points", test_points, 16 * FEW, 2**24)}
