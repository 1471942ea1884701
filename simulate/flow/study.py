"""The study: what to run, where, and what to report."""

import copy
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from simulate.analysis.factors import curves_of
from simulate.core.errors import InputError, require
from simulate.flow import running
from simulate.flow.outcome import Outcome
from simulate.flow.settle import Settle
from simulate.flow.setups import Setup, case_of, crossed, job_for
from simulate.report.content import Evidence, Extras, Item
from simulate.report.options import Figures, Questions
from simulate.sweep.case import Case
from simulate.sweep.checks import Limits
from simulate.sweep.executors import Executor, Local
from simulate.sweep.keys import Keys
from simulate.sweep.likeness import likeness
from simulate.sweep.measurement import Job, Measurement
from simulate.sweep.plan import Plan, Shard
from simulate.sweep.population import population_fits
from simulate.sweep.standard import references


@dataclass(frozen=True)
class Invocation:
    """The command line that gave a study, and its resolved config."""

    experiment: str
    arguments: Sequence[str]
    yaml: str

    def command(self, verb: str = "") -> str:
        return shlex.join(["python", "-m", "simulate", *filter(None, [verb]), *self.arguments])


class Study:
    """Each method on each distribution, at growing sample sizes.

    Parameters
    ----------
    distributions : a mapping from labels to distributions, a list of them, or one.
    methods : likewise. Each is a Method; a scikit-learn classifier or Pipeline; a function of n that returns a
        classifier; a function of (X, y) that returns a score; or a `Setup`, for a learner or a loss of its own.
    n : sample sizes, drawn as points.
    large_n : further sizes, drawn as counts by the cases that can.
    alpha : schedules t = ⌈n^(1−α)⌉. By default ½, unless other schedules are given.
    rounds : fixed stopping times.
    stop : stopping rules: "validation", "cv", "oracle" or `StopRule` objects.
    metrics, cost : "brier", "cost" or `Metric` objects; and for "cost", what a false positive costs.
    replicates, seed : a sample depends only on the seed, the distribution, n and the replicate.
    max_work, max_large_seconds : leave out points whose n·t, or counts whose estimated time, is above this.
    effort : each unit gives the limits at n = ∞ four times the CPU time.
    cases : single cases, as a mapping from labels to `Setup`s.
    measurements : Measurements beside the true risk and the fitted score. One replaces another of its table.
    jobs : Jobs. A class or function that takes parts by name makes one for each case.
    references : whether to compute the risks at n = ∞; "limits" keeps only those that verdicts use.
    settle : minutes of CPU time, or a `Settle`, for growing the study until its verdicts are decided.
    baseline : a column and its value, as in {"method": "adaboost"}, with which the other curves are compared.
    target : excess risks; the report says at which n each curve reaches them. With a baseline it is 0.01 by default.
    figures : a `Figures`, or a mapping of its parameters.
    title, findings, standard_figures : the report's heading; a function from `Evidence` to `Finding`s, `Plot`s and
        `Table`s; and whether the standard figures follow those.
    executor : `Local()`, which uses every core, `Serial()` or `Slurm(…)`.
    output_dir : the default for `run`.
    shard : "I/K" runs one part of the work.
    verify : whether to repeat a stored task of your own code before its rows are reused.
    limits : `Limits`, to raise the guards against a slip of the keyboard.
    invocation : set by the command line, for the commands that a report prints.
    """

    def __init__(
        self,
        distributions: Any = None,
        methods: Any = None,
        n: Iterable[int] | None = (64, 128, 256, 512, 1024, 2048, 4096),
        *,
        large_n: Iterable[int] = (),
        alpha: Iterable[float] | float | None = None,
        rounds: Sequence[int] | int = (),
        stop: Sequence[Any] = (),
        metrics: Sequence[Any] = (),
        cost: float | None = None,
        replicates: int = 32,
        seed: int = 0,
        max_work: float | None = None,
        max_large_seconds: float | None = 30.0,
        effort: int = 0,
        cases: Mapping[str, Setup | Case] | None = None,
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
        executor: Executor | None = None,
        output_dir: str | Path | None = None,
        shard: str | None = None,
        verify: bool = True,
        limits: Limits | None = None,
        invocation: Invocation | None = None,
    ) -> None:
        sweep: dict[str, Any] = {"n": n, "large_n": large_n, "rounds": rounds, "replicates": replicates}
        sweep |= {
            "alpha": [0.5] * (not np.size(rounds) and not stop) if alpha is None else alpha,
            "max_work": max_work,
            "max_large_seconds": max_large_seconds,
            "effort": effort,
        }
        makers = [job for job in jobs if not isinstance(job, Job)]
        base = Setup(**sweep, stop=stop, metrics=metrics, cost=cost, seed=seed, measurements=measurements, jobs=makers)
        is_crossed = not cases or distributions is not None or methods is not None
        self.cases = list(crossed(distributions, methods, base)) if is_crossed else []
        for label, case in (cases or {}).items():
            require(isinstance(case, Setup | Case), "cases", "a mapping from labels to Setups", case)
            self.cases.append(case if isinstance(case, Case) else case_of(str(label), case.over(base), {}))
        labels = [case.label for case in self.cases]
        require(len(set(labels)) == len(labels), "cases", "labelled differently from one another", labels)
        require(isinstance(executor, Executor | None), "executor", "Local(), Serial() or Slurm()", executor)
        require(isinstance(findings, str | None) or callable(findings), "findings", "a function", findings)
        self.jobs = [job_for(job, self.cases[0].parts) for job in jobs if isinstance(job, Job)]
        require(references in (True, False, "limits"), "references", 'True, False or "limits"', references)
        self.references = references
        self.settle = settle if isinstance(settle, Settle) else Settle(settle)
        self.title = str(title)
        self.extras = Extras(findings, standard_figures)
        self.questions = Questions.of(baseline, target, figures)
        self.questions.check(curves_of(self.cases))
        self.executor = executor or Local()
        self.output_dir = None if output_dir is None else Path(output_dir).expanduser()
        self.shard = Shard.parse(shard)
        self.verify = verify
        self.limits = limits or Limits()
        self.invocation = invocation
        self.plan = self.planned(Keys())
        if not self.plan.requests:
            raise InputError("sweep.n has no value, so there is nothing to run: add sweep.n=[100,1000]")

    def run(self, output_dir: str | Path | None = None) -> Outcome:
        """Compute what is missing, and report. With `output_dir` the work is kept there, and a second run resumes."""
        return running.execute(self._at(output_dir))

    def report(self, output_dir: str | Path | None = None) -> Outcome:
        """Report on what a folder holds, and compute nothing."""
        return running.report(self._at(output_dir))

    def _at(self, output_dir: str | Path | None) -> Self:
        study = copy.copy(self)
        study.output_dir = self.output_dir if output_dir is None else Path(output_dir).expanduser()
        if self.invocation is None:  # in a notebook, a global may have changed since the study was made
            study.plan = study.planned(Keys())
        return study

    def planned(self, keys: Keys, cases: Sequence[Case] | None = None) -> Plan:
        """The work of the study, or that of some cases in place of its own."""
        cases = self.cases if cases is None else cases
        jobs: list[tuple[Job, Case | None]] = [(job, None) for job in self.jobs]
        jobs += [(job, case) for case in cases for job in (*case.jobs, *likeness(case))]
        plan = Plan.of(cases, self.limits, keys)
        if self.references and self.references != "limits":
            jobs += [(job, case) for case in cases for job in references(case)]
        if self.references:
            jobs += [(job, case) for case in cases for job in population_fits(case)]
        plan = plan.with_jobs(jobs, self.cases[0].seed)
        self.limits.enforce("max_tasks", plan.size, "the number of tasks", "sweep.replicates")
        return plan

    def grown(self, cases: Sequence[Case]) -> Self:
        """The same study with other cases."""
        study = copy.copy(self)
        study.cases = list(cases)
        study.plan = self.planned(self.plan.identities, cases)
        return study

    def command(self, verb: str = "") -> str:
        """How to run, or to report on, this study again."""
        if self.invocation is not None:
            return self.invocation.command(verb)
        return f"study.{'report' if verb else 'run'}({'' if self.output_dir is None else repr(str(self.output_dir))})"
