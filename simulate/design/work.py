"""What gets computed. A request asks for the rows under one key; a task is one replicate of a fit or of a job."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simulate.core.arrays import as_plain
from simulate.core.errors import InputError
from simulate.core.seeds import generator, seed_globals, seed_of
from simulate.core.trust import is_built_in
from simulate.design.measurement import Job, Measurement, Rows
from simulate.design.stopping import StopRule
from simulate.design.trial import MEASURING, Trial
from simulate.samples.base import Sample

CHOSEN = "chosen_t"
"""The stored column that a stopping rule fills, and that tables show as t."""


@dataclass(frozen=True, eq=False)
class Fit:
    """One case at one n. Every stopping time is a prefix of one fit."""

    key: str
    label: str
    sample: Sample
    seed: int

    def start(self, replicate: int, requests: Sequence["Request"]) -> Trial:
        sample = self.sample
        stops = None
        if not any(request.rule for request in requests):
            stops = {request.t or 0 for request in requests}
        kind: dict[str, Any] = {"sampling": sample.name, "coupled": sample.coupled}
        return Trial(sample.parts, self.seed, sample.n, replicate, _rounds(requests), stops=stops, **kind)

    def seconds(self, requests: Sequence["Request"]) -> float:
        sample = self.sample
        total = 3e-4 + sample.seconds(_rounds(requests))
        for rule, t in {id(r.rule): (r.rule, r.t or 0) for r in requests if r.rule}.values():
            total += rule.fits * (sample.seconds(t) + t * (1e-5 + 2e-9 * sample.n))
        parts = sample.parts.at(sample.n)
        rows = sample.n if sample.has_points else min(sample.n, 2**16)
        return total + sum(r.measurement.seconds(parts, rows, r.t) for r in requests if r.measurement)

    def memory(self, requests: Sequence["Request"]) -> float:
        """Peak bytes."""
        measurements = {id(r.measurement): r.measurement for r in requests if r.measurement}.values()
        parts = self.sample.parts.at(self.sample.n)
        return self.sample.memory(_rounds(requests)) + sum(m.memory(parts) for m in measurements)

    @property
    def remedy(self) -> tuple[str, str]:
        """The key to lower if it is too large, and any further advice."""
        return f"sweep.{self.sample.setting}", self.sample.advice()


def _rounds(requests: Sequence["Request"]) -> int:
    return max(request.t or 0 for request in requests)


def at_default_replicates(job: Job) -> Job:
    """The job as its keys and seeds know it, so that more replicates only add to the earlier ones."""
    default: Any = type(job).replicates
    if dataclasses.is_dataclass(job):
        default = next((own.default for own in dataclasses.fields(job) if own.name == "replicates"), default)
    if job.replicates == default:
        return job
    job = copy.copy(job)
    object.__setattr__(job, "replicates", default if isinstance(default, int) else 1)  # a field may have no default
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
        try:
            return cls(key, label, job, seed, seed_of(at_default_replicates(job)))
        except InputError:  # it refers to itself, and so has no description
            return cls(key, label, job, seed, seed_of(key))

    def start(self, replicate: int, requests: Sequence["Request"]) -> np.random.Generator:
        seed_globals(self.seed, self.stream, replicate)
        return generator(self.seed, self.stream, replicate)

    def seconds(self, requests: Sequence["Request"]) -> float:
        return self.job.seconds()

    def memory(self, requests: Sequence["Request"]) -> float:
        return float(self.job.memory()) if callable(self.job.memory) else 0.0

    @property
    def remedy(self) -> tuple[str, str]:
        return "the job's size", ""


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
    functions: frozenset[str] = frozenset()
    """The user's functions that this code can reach."""
    is_private: bool = False
    """Whether the work can see a user's table, so that no message of outside code may be stored."""

    @property
    def is_optional(self) -> bool:
        return isinstance(self.work, JobRun) and self.work.job.is_optional

    @property
    def owner(self) -> str:
        return str(self.columns.get("case", ""))

    def compute(self, started: Any) -> list[dict[str, Any]]:
        """The rows, given what `work.start` returned."""
        if isinstance(self.work, JobRun):
            return listed_rows(self._apart(self.work.job, self.work.job.run(started)))
        assert self.measurement is not None
        t = started.stopping_time(self.rule, self.t)
        started.seed_globals(MEASURING)
        rows = self._apart(self.measurement, self.measurement.measure(started, t))
        if self.rule:
            rows[CHOSEN] = t
        return listed_rows(rows)

    def _apart(self, source: Job | Measurement, rows: Rows) -> dict[str, Any]:
        """A user's columns must not displace those that say whose a row is."""
        taken = () if is_built_in(type(source)) else {*self.columns, "replicate", CHOSEN}
        return {f"measured_{name}" if name in taken else name: values for name, values in rows.items()}


def listed_rows(rows: Rows) -> list[dict[str, Any]]:
    columns = {name: as_plain(values) for name, values in rows.items()}
    lengths = {len(values) for values in columns.values() if isinstance(values, list)} or {1}
    if len(lengths) > 1:
        raise ValueError(f"the columns of a table must have one length, not {sorted(lengths)}")
    filled = [values if isinstance(values, list) else [values] * max(lengths) for values in columns.values()]
    listed = [dict(zip(columns, row, strict=True)) for row in zip(*filled, strict=True)] if columns else [{}]
    if not listed:
        return []
    for name, value in listed[0].items():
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
        return task_name(self.work.key, self.replicate)


def task_name(work: str, replicate: int) -> str:
    """From the key of the fit or the job."""
    return f"{work[:12]}-{replicate}"
