"""Executors differ only in where batches run; the numbers are the same."""

import logging
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from simulate.core.arrays import Ints
from simulate.core.errors import InputError, require
from simulate.sweep.plan import batched
from simulate.sweep.pool import run_batches
from simulate.sweep.progress import progress
from simulate.sweep.work import Task
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")

WORKER_BYTES = 3.5e8
"""An idle worker: Python, numba's compiler, the libraries and a strip of evaluation."""


def peak_memory(tasks: Sequence[Task]) -> float:
    """Bytes for one worker on the largest of the tasks."""
    return WORKER_BYTES + max((work.memory for work in {task.work for task in tasks}), default=0)


class Executor(ABC):
    def queued(self, folder: Path) -> Mapping[str, Ints]:
        """The replicates of each key that an earlier run has queued and that are still to finish."""
        return {}

    @abstractmethod
    def workers(self, tasks: Sequence[Task]) -> int:
        """How many of these tasks would run at once. Raises InputError if the largest cannot fit."""

    @abstractmethod
    def execute(self, tasks: Sequence[Task], runner: Runner, report: Sequence[str]) -> bool:
        """Run or queue the tasks, and say whether they have ended. If not, the command `report` follows them."""


def _memory_limit() -> float:
    """Bytes that this machine, or the container or Slurm job that we are in, may use."""
    limits = [float(psutil.virtual_memory().total)]
    group = Path("/sys/fs/cgroup/memory.max")
    if group.is_file() and group.read_text().strip().isdigit():
        limits.append(float(group.read_text()))
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        limits.append(megabytes * 2.0**20)
    return min(limits)


@dataclass(frozen=True)
class Local(Executor):
    """Worker processes on this machine: `n_jobs` of them, counted back from all cores if negative, as memory allows."""

    n_jobs: int = -1
    memory_gb: float | None = None

    def __post_init__(self) -> None:
        require(0 < abs(self.n_jobs) <= 4096, "n_jobs", "a number of workers, or -1 for every core", self.n_jobs)
        valid = self.memory_gb is None or 0 < self.memory_gb < math.inf
        require(valid, "memory_gb", "a positive number", self.memory_gb)

    def workers(self, tasks: Sequence[Task]) -> int:
        # joblib counts the node's cores, not the allocation's.
        cores = int(os.environ.get("SLURM_CPUS_PER_TASK", 0)) or joblib.cpu_count()
        budget, needed = self.memory_gb * 2**30 if self.memory_gb else _memory_limit(), peak_memory(tasks)
        if tasks and needed > budget:
            raise InputError(
                f"sweep.n: the largest task needs about {needed / 2**30:.3g} GB, and there are "
                f"{budget / 2**30:.3g} GB. Lower sweep.n, or raise executor.memory_gb"
            )
        asked = self.n_jobs if self.n_jobs > 0 else cores + 1 + self.n_jobs
        return max(min(asked, int(budget // needed)), 1)

    def execute(self, tasks: Sequence[Task], runner: Runner, report: Sequence[str]) -> bool:
        workers = self.workers(tasks)
        if tasks:
            used = min(workers, len(tasks))
            log.info(f"Computing {len(tasks):,} task{'s' * (len(tasks) > 1)} on {used} worker{'s' * (used > 1)}.")
            with progress(tasks) as advance:
                run_batches(batched(tasks, workers), runner, workers, advance)
        return True


@dataclass(frozen=True)
class Serial(Executor):
    """Everything in this process, where a debugger can reach it and where a crash ends the run."""

    def workers(self, tasks: Sequence[Task]) -> int:
        return Local(1).workers(tasks)

    def execute(self, tasks: Sequence[Task], runner: Runner, report: Sequence[str]) -> bool:
        with progress(tasks) as advance:
            for batch in batched(tasks, self.workers(tasks)):
                runner(batch)
                advance(batch)
        return True
