"""Units of work. A task is one replicate of a fit or a job, and gives one record for each of its keys."""

import time
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from simulate.sweep.measurement import Job, Measurement, Parts, Rows, Trial, generator, seed_of


@dataclass(frozen=True)
class Record:
    """The rows under one (key, replicate), or the traceback that took their place."""

    key: str
    replicate: int
    table: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
    fit_seconds: float = 0.0
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Unit:
    """One key: a measurement at one stopping time, or a job. It is wanted for replicates 0, 1, … below a count."""

    key: str
    source: Measurement | Job
    t: int | None
    replicates: int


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


@dataclass(eq=False)
class FitWork:
    """One case at one n. Every stopping time is a prefix of one fit."""

    key: str
    label: str
    parts: Parts
    seed: int
    n: int
    units: dict[str, Unit] = field(default_factory=dict)

    def start(self, replicate: int, units: Sequence[Unit]) -> Trial:
        return Trial(self.parts, self.seed, self.n, replicate, _rounds(units))

    def seconds(self, units: Sequence[Unit]) -> float:
        fit = self.parts.method.seconds(self.n, self.parts.distribution.d, _rounds(units), *self.parts.fitting)
        measured = (u.source.seconds(self.parts, self.n, u.t) for u in units if isinstance(u.source, Measurement))
        return 3e-4 + fit + sum(measured)

    @property
    def memory(self) -> float:
        """Peak bytes: the sample and its copies, the learner's tables and the method's own."""
        n, d, learner = self.n, self.parts.distribution.d, self.parts.learner
        own = self.parts.method.memory(n, d, _rounds(list(self.units.values())))
        return 24.0 * n * d + own + (learner.memory(n, d) if learner else 0)


def _rounds(units: Sequence[Unit]) -> int:
    return max(unit.t or 0 for unit in units)


@dataclass(eq=False)
class JobWork:
    key: str
    label: str
    job: Job
    seed: int
    units: dict[str, Unit] = field(default_factory=dict)
    memory = 0.0

    def start(self, replicate: int, units: Sequence[Unit]) -> np.random.Generator:
        return generator(self.seed, seed_of(self.job), replicate)

    def seconds(self, units: Sequence[Unit]) -> float:
        return self.job.seconds()


Work: TypeAlias = FitWork | JobWork


class Task(NamedTuple):
    """One replicate of some work, for those of its units that are missing."""

    work: Work
    replicate: int
    units: tuple[Unit, ...]
    seconds: float

    @property
    def name(self) -> str:
        return task_name(self.work, self.replicate)

    def compute(self, unit: Unit, started: Any) -> list[dict[str, Any]]:
        source = unit.source
        return _listed(source.run(started) if isinstance(source, Job) else source.measure(started, unit.t))

    def run(self) -> Iterator[Record]:
        """An exception becomes the record of whatever it spoiled: all units for a fit, one for a measurement."""
        clock = time.process_time()
        try:
            started = self.work.start(self.replicate, self.units)
        except Exception:
            yield from self.failed(traceback.format_exc())
            return
        fit_seconds = (time.process_time() - clock) / len(self.units)
        for unit in self.units:
            clock, rows, error = time.process_time(), [], None
            try:
                rows = self.compute(unit, started)
            except Exception:
                error = traceback.format_exc()
            yield Record(
                unit.key, self.replicate, unit.source.table, rows, error, fit_seconds, time.process_time() - clock
            )

    def failed(self, error: str) -> list[Record]:
        return [Record(unit.key, self.replicate, unit.source.table, error=error) for unit in self.units]


def task_name(work: Work, replicate: int) -> str:
    return f"{work.key[:12]}-{replicate}"
