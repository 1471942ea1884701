"""Executors differ only in where batches run; the numbers are the same."""

import logging
import math
import multiprocessing
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import obstacle_to_sending
from simulate.core.arguments import checks_types
from simulate.core.arrays import Ints
from simulate.core.columns import PARTS
from simulate.core.errors import InputError, require
from simulate.core.room import Room
from simulate.core.words import counted
from simulate.design.plan import ALL, EARLY, LATE, Plan, Shard
from simulate.design.work import JobRun, Request, Task
from simulate.risk.test_set import sharing_test_sets
from simulate.store.disk import Record, Store
from simulate.sweep import machine
from simulate.sweep.batches import batched
from simulate.sweep.first_tasks import after_first_tasks, first_tasks_of, skipping
from simulate.sweep.interrupts import careful_interrupts
from simulate.sweep.memory import MemoryLimit
from simulate.sweep.piloting import run_pilots
from simulate.sweep.pool import Pool
from simulate.sweep.progress import progress
from simulate.sweep.proof import Proof, proofs_of
from simulate.sweep.verify import Engine, verify
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")

WORKER_BYTES = 3.5e8
"""An idle worker: Python, numba's compiler, the libraries and a strip of evaluation."""


def _largest(tasks: Sequence[Task]) -> Task:
    kinds = {id(task.requests): task for task in tasks}  # the replicates of one fit share that tuple
    return max(kinds.values(), key=lambda task: task.work.memory(task.requests))


def peak_memory(tasks: Sequence[Task]) -> float:
    """Bytes for one worker on the largest of the tasks."""
    if not tasks:
        return WORKER_BYTES
    largest = _largest(tasks)
    return WORKER_BYTES + largest.work.memory(largest.requests)


def require_room(tasks: Sequence[Task], budget: float, setting: str) -> None:
    """Refuse, before any work, a task that is not expected to fit in so many bytes."""
    if tasks and (needed := peak_memory(tasks)) > budget:
        key, advice = _largest(tasks).work.remedy
        raise InputError(
            f"{key}: the largest task needs about {needed / 2**30:.3g} GB, and there are {budget / 2**30:.3g} GB. "
            f"Lower {key}, or raise {setting}{advice}"
        )


def require_sendable(requests: Sequence[Request]) -> None:
    """Refuse, before any work, outside code that cannot reach a worker."""
    for request in {request.origin: request for request in requests if request.origin}.values():
        work = request.work
        parts = getattr(work.job, "parts", None) if isinstance(work, JobRun) else work.sample.parts
        held = {role: getattr(parts, role, None) for role in PARTS} | {"job": getattr(work, "job", None)}
        for role, value in (held | {"measurement": request.measurement, "stopping rule": request.rule}).items():
            if obstacle := obstacle_to_sending(value):
                raise InputError(
                    f"executor: the {role} of {request.owner or request.table} cannot be sent to a worker "
                    f"({obstacle}). Make that object inside the function that uses it, or use executor=serial"
                )


@dataclass(frozen=True, eq=False)
class Order:
    """What an executor is asked to bring about: that the store holds a plan, or a share of it."""

    plan: Plan
    runner: Runner
    shard: Shard | None = None
    verify: bool = True
    """Whether stored rows of outside code are checked first, and so is any worker on another machine."""
    quiet: bool = False
    only: frozenset[str] | None = None
    """The names of the tasks in the share."""
    afterwards: Callable[[], object] | None = None
    """What to run on the cluster once the work has ended there."""
    mirror: Callable[[], Mirror] = Mirror
    """What other processes must know of the user's modules. It is taken when first needed."""
    ahead: int = 0
    """How many tasks may follow, for which the same workers should serve."""

    def missing(self, queued: Mapping[str, Ints] | None = None, among: slice = ALL) -> list[Task]:
        done = self.runner.store.read(self.plan.requested).done
        for key, replicates in (queued or {}).items():
            done[key] = [*done.get(key, ()), *replicates]  # type: ignore[assignment]
        tasks = self.plan.tasks(done, self.shard, among)
        return [task for task in tasks if self.only is None or task.name in self.only]


@dataclass(frozen=True)
class Receipt:
    computed: int
    """How many tasks were run or submitted."""
    ended: bool = True
    notices: Sequence[str] = field(default_factory=list)


class Executor(ABC):
    """Where the tasks run."""

    needs_folder: ClassVar[bool] = False

    @property
    def waits(self) -> bool:
        """Whether an order has been carried out by the time that it returns."""
        return True

    def queued(self, folder: Path) -> Mapping[str, Ints]:
        """The replicates of each key that an earlier run has queued and that are still to finish."""
        return {}

    @abstractmethod
    def workers(self, tasks: Sequence[Task]) -> int:
        """How many of these tasks would run at once. Raises InputError if the largest cannot fit."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Callable[[Order], Receipt]]:
        """A function that carries out orders, on workers that last from one order to the next."""

    @property
    def on_this_machine(self) -> "Executor":
        """Where its pilots run, under the same timeout as its fits."""
        return self

    def pilot(self, order: Order, carry_out: Callable[[Order], Receipt]) -> list[Record]:
        """Give each case of an order its reading, or refuse it. Return the new records, which are not yet stored."""
        with self._engine_here(order, carry_out if self.on_this_machine is self else None) as engine:
            return run_pilots(order.plan, order.runner.store, engine)

    def proofs(self, order: Order) -> list[Proof]:
        """What a distant worker must repeat before it runs an order's outside code."""
        if not order.verify:
            return []
        with self._engine_here(order, None) as engine:
            return proofs_of(order.plan, engine)

    @contextmanager
    def _engine_here(self, order: Order, carry_out: Callable[[Order], Receipt] | None) -> Iterator[Engine]:
        """It runs tasks that are no part of the plan on this machine, and starts a worker if it is given none."""
        with nullcontext(carry_out) if carry_out else self.on_this_machine.open() as here:

            def engine(tasks: Sequence[Task], store: Store) -> None:
                plan = Plan(list(dict.fromkeys(task.requests[0] for task in tasks)), order.plan.keys)
                runner = replace(order.runner, store=store)
                here(Order(plan, runner, verify=False, quiet=True, mirror=order.mirror, ahead=order.plan.size))

            yield engine


def carry_out(
    order: Order, engine: Callable[[Sequence[Task], Runner], None], workers: Callable[[Sequence[Task]], int]
) -> Receipt:
    def into(tasks: Sequence[Task], store: Store) -> None:
        engine(tasks, replace(order.runner, store=store))

    notices = verify(order.plan, order.runner.store, into) if order.verify else []
    if notices and (records := run_pilots(order.plan, order.runner.store, into)):  # retired with their rows
        order.runner.store.append(records)
    computed, skipped = 0, Counter[str]()
    firsts: dict[str, list[Task]] = {}
    for among in (EARLY, LATE) if order.plan.replicates > EARLY.stop else (ALL,):
        tasks = order.missing(among=among)
        if tasks and not order.quiet:
            count = counted(len(tasks), "more task" if computed else "task")
            log.info("Computing %s on %s.", count, counted(min(workers(tasks), len(tasks)), "worker"))
        if among != LATE and (firsts := first_tasks_of(tasks)):
            engine(first := [task for own in firsts.values() for task in own], order.runner)
            computed += len(first)
        if rest := after_first_tasks(tasks, firsts, order.runner.store, skipped):
            engine(rest, order.runner)
            computed += len(rest)
    return Receipt(computed, notices=[*notices, *skipping(firsts, order.runner.store, skipped)])


@checks_types
@dataclass(frozen=True)
class Local(Executor):
    """Worker processes on this machine.

    Parameters
    ----------
    n_jobs : how many, counted back from all cores if negative. There are fewer if memory is short.
    memory_gb : the memory that they must fit in together; by default all. A task that alone takes more fails.
    timeout : seconds after which a task is stopped and counts as failed, without start-up and compilation.
    """

    n_jobs: int = -1
    memory_gb: float | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        require(0 < abs(self.n_jobs) <= 4096, "n_jobs", "a number of workers, or -1 for every core", self.n_jobs)
        for name, value in (("memory_gb", self.memory_gb), ("timeout", self.timeout)):
            require(value is None or 0 < value < math.inf, name, "a positive number", value)

    @property
    def _bytes(self) -> float:
        if self.memory_gb:
            return self.memory_gb * 2**30
        return machine.memory()

    def room(self, workers: int) -> Room:
        """What each of that many workers may take."""
        return Room(self.timeout or math.inf, self._bytes / workers - WORKER_BYTES)

    def workers(self, tasks: Sequence[Task]) -> int:
        require_room(tasks, self._bytes, "executor.memory_gb")
        asked = self.n_jobs if self.n_jobs > 0 else machine.cores() + 1 + self.n_jobs
        return max(min(asked, int(self._bytes // peak_memory(tasks))), 1)

    @contextmanager
    def open(self) -> Iterator[Callable[[Order], Receipt]]:
        if multiprocessing.current_process().daemon:
            raise InputError("executor: a worker of a multiprocessing.Pool cannot start others. Use executor=serial")
        name = "executor.memory_gb" if self.memory_gb else "the memory of this machine or job"
        pool = Pool(self.timeout, memory=MemoryLimit(self._bytes, name))

        def engine(tasks: Sequence[Task], runner: Runner) -> None:
            workers = self.workers(tasks)
            with progress(tasks) as advance:
                pool.run(batched(tasks, workers), replace(runner, room=self.room(workers)), workers, advance)

        def on_the_pool(order: Order) -> Receipt:
            require_sendable(order.plan.requests)
            pool.show(order.mirror())
            pool.ahead = order.ahead
            return carry_out(order, engine, self.workers)

        try:
            yield on_the_pool
        finally:
            pool.close()


@dataclass(frozen=True)
class Serial(Executor):
    """Everything in this process, where a debugger can reach it and where a crash ends the run."""

    def workers(self, tasks: Sequence[Task]) -> int:
        return Local(1).workers(tasks)

    @contextmanager
    def open(self) -> Iterator[Callable[[Order], Receipt]]:
        def engine(tasks: Sequence[Task], runner: Runner) -> None:
            with progress(tasks) as advance, careful_interrupts(), sharing_test_sets():
                for batch in batched(tasks, self.workers(tasks)):
                    runner.terminal.show(replace(runner, room=Local().room(1))(batch))
                    advance(batch)

        yield lambda order: carry_out(order, engine, self.workers)
