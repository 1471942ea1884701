"""What gets computed. A request asks for the rows under one key; a task is one replicate of a fit or of a job."""

import copy
import dataclasses
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simulate.sweep import sampling
from simulate.sweep.measurement import Job, Measurement, Parts, Rows, Sampling, Trial
from simulate.sweep.seeds import generator, seed_globals, seed_of
from simulate.sweep.stopping import StopRule
from simulate.sweep.store import Record

CHOSEN = "chosen_t"
"""The stored column that a stopping rule fills, and that tables show as t."""


@dataclass(frozen=True, eq=False)
class Fit:
    """One case at one n. Every stopping time is a prefix of one fit."""

    key: str
    label: str
    parts: Parts
    seed: int
    n: int
    sampling: Sampling = Sampling.POINTS

    def start(self, replicate: int, requests: Sequence["Request"]) -> Trial:
        return Trial(self.parts, self.seed, self.n, replicate, _rounds(requests), sampling=self.sampling)

    def seconds(self, requests: Sequence["Request"]) -> float:
        rows = self.n
        if self.sampling is Sampling.COUNTS:
            fit = sampling.seconds(self.parts, self.n, _rounds(requests))
            rows = min(self.n, 2**16)
        else:
            fit = self.parts.method.seconds(self.n, self.parts.distribution.d, _rounds(requests), *self.parts.fitting)
            for rule, t in {id(r.rule): (r.rule, r.t or 0) for r in requests if r.rule}.values():
                each = self.parts.method.seconds(self.n, self.parts.distribution.d, t, *self.parts.fitting)
                fit += rule.fits * (each + t * (1e-5 + 2e-9 * self.n))
        return 3e-4 + fit + sum(r.measurement.seconds(self.parts, rows, r.t) for r in requests if r.measurement)

    def memory(self, requests: Sequence["Request"]) -> float:
        """Peak bytes."""
        measuring = sum(
            m.memory(self.parts) for m in {id(r.measurement): r.measurement for r in requests}.values() if m
        )
        if self.sampling is Sampling.COUNTS:
            return measuring + sampling.memory(self.parts, self.n, _rounds(requests))
        return measuring + self.parts.memory(self.n, _rounds(requests))


def _rounds(requests: Sequence["Request"]) -> int:
    return max(request.t or 0 for request in requests)


def at_default_replicates(job: Job) -> Job:
    """The job as its keys and seeds know it, so that more replicates only add to the earlier ones."""
    fields: dict[str, Any] = (
        {field.name: field.default for field in dataclasses.fields(job)} if dataclasses.is_dataclass(job) else {}
    )
    default = fields.get("replicates", type(job).replicates)
    if job.replicates == default:
        return job
    job = copy.copy(job)
    object.__setattr__(job, "replicates", default if isinstance(default, int) else 1)
    return job


@dataclass(frozen=True, eq=False)
class JobRun:
    """A job under a seed."""

    key: str
    label: str
    job: Job
    seed: int
    stream: int

    @classmethod
    def of(cls, key: str, label: str, job: Job, seed: int) -> "JobRun":
        return cls(key, label, job, seed, seed_of(at_default_replicates(job)))

    def start(self, replicate: int, requests: Sequence["Request"]) -> np.random.Generator:
        seed_globals(self.seed, self.stream, replicate)
        return generator(self.seed, self.stream, replicate)

    def seconds(self, requests: Sequence["Request"]) -> float:
        return self.job.seconds()

    def memory(self, requests: Sequence["Request"]) -> float:
        return float(self.job.memory()) if callable(self.job.memory) else 0.0


@dataclass(frozen=True, eq=False)
class Request:
    """The rows under one key, for replicates 0, 1, … below a count: a measurement at one stopping time, or a job's."""

    key: str
    work: Fit | JobRun
    table: str
    replicates: int
    columns: Mapping[str, Any]
    """What says in the table whose rows they are."""
    measurement: Measurement | None = None
    t: int | None = None
    rule: StopRule | None = None
    """It chooses the stopping time, up to t."""
    origin: str = ""
    """The fingerprints of any outside code: that of the parts, a slash, and that of the measurement or job."""
    former_key: str | None = None
    """The key that the release gave these rows, if it was another."""
    corrected: bool = False
    """Whether a built-in part has been corrected since then."""
    adoptable: bool = False
    """Whether rows under the former key are still right, provided that the outside code behaves as it did."""
    released: bool = True
    """False for work that the release would not have done for the same config."""

    @property
    def owner(self) -> str:
        return str(self.columns.get("case", ""))

    @property
    def addition(self) -> str:
        """What to call it among the work that the release did not do."""
        if isinstance(self.work, Fit):
            return "the sizes of sweep.large_n" if self.work.sampling is Sampling.COUNTS else f"rows for {self.owner}"
        return "the limits at n = ∞" if self.table == "population" else f"the table {self.table}"

    def compute(self, started: Any) -> list[dict[str, Any]]:
        """The rows, given what `work.start` returned."""
        if isinstance(self.work, JobRun):
            return _listed(self.work.job.run(started))
        assert self.measurement is not None
        t = started.chosen(self.rule, self.t) if self.rule else self.t
        started.seed_globals(2)
        return _listed({**self.measurement.measure(started, t), **({CHOSEN: t} if self.rule else {})})


def _listed(rows: Rows) -> list[dict[str, Any]]:
    columns = {name: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for name, v in rows.items()}
    lengths = {len(values) for values in columns.values() if isinstance(values, list)} or {1}
    if len(lengths) > 1:
        raise ValueError(f"the columns of a table must have one length, not {sorted(lengths)}")
    listed = [{name: v[k] if isinstance(v, list) else v for name, v in columns.items()} for k in range(*lengths)]
    for name, value in listed[0].items() if listed else ():
        if not isinstance(value, bool | int | float | str | None):
            raise TypeError(f"column {name} must hold numbers or text, not {type(value).__name__}")
    return listed


class Task(NamedTuple):
    """One replicate of a fit or a job, for those of its requests that are missing."""

    work: Fit | JobRun
    replicate: int
    requests: tuple[Request, ...]
    seconds: float

    @property
    def name(self) -> str:
        return task_name(self.work, self.replicate)

    def run(self) -> Iterator[Record]:
        """An exception becomes the record of whatever it spoiled: all requests for a fit, one for a measurement."""
        clock = time.process_time()
        try:
            started = self.work.start(self.replicate, self.requests)
        except (Exception, SystemExit):
            yield from self.failed(traceback.format_exc())
            return
        fit_seconds = (time.process_time() - clock) / len(self.requests)
        for request in self.requests:
            clock = time.process_time()
            try:
                outcome: dict[str, Any] = {"rows": request.compute(started)}
            except (Exception, SystemExit):
                outcome = {"error": traceback.format_exc()}
            yield self._record(request, fit_seconds=fit_seconds, seconds=time.process_time() - clock, **outcome)

    def failed(self, error: str) -> list[Record]:
        return [self._record(request, error=error) for request in self.requests]

    def _record(self, request: Request, **content: Any) -> Record:
        return Record(request.key, self.replicate, request.table, origin=request.origin, **content)


def task_name(work: Fit | JobRun, replicate: int) -> str:
    return f"{work.key[:12]}-{replicate}"
