"""The Dask executor. The driver sends batches, a window at a time, and alone writes what comes back."""

import logging
import math
import pkgutil
import queue
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from simulate.adapters.sending import packed
from simulate.core.arguments import checks_types
from simulate.core.errors import InputError, require
from simulate.design.plan import EARLY
from simulate.design.work import Task
from simulate.sweep import machine, remote
from simulate.sweep.batches import Advance, Batch, batched
from simulate.sweep.executors import (
    Executor,
    Local,
    Order,
    Receipt,
    carry_out,
    peak_memory,
    require_room,
    require_sendable,
)
from simulate.sweep.progress import progress
from simulate.sweep.proof import Proof, versions_of
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")

CONNECTING = 8.0
"""Seconds to wait for a scheduler."""
WINDOW = 32
"""So many batches beyond two for each thread are with the scheduler, so that a cluster which adapts sees work to do."""
_KILLED = "The Dask worker died each time that it ran this task: it crashed, or was killed for want of memory.\n"


class SchedulerError(InputError, ConnectionError):
    """A scheduler cannot be reached, or has been lost."""


@checks_types
@dataclass(frozen=True)
class Dask(Executor):
    """The workers of a Dask cluster. They need the same simulate and libraries, but not your modules or your folder.

    Parameters
    ----------
    client : a `distributed.Client`, a cluster, or a scheduler's address. By default it is the current client, or else
        a cluster is started on this machine.
    timeout : seconds after which a task is stopped and counts as failed, without start-up and compilation.
    """

    client: Any = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if find_spec("distributed") is None:
            raise InputError("Dask is not installed. It comes with: pip install '.[dask]'")
        is_valid = isinstance(self.client, str | None) or hasattr(self.client, "scheduler")
        require(
            is_valid or hasattr(self.client, "scheduler_address"),
            "client",
            "a Client, a cluster or an address",
            self.client,
        )
        Local(timeout=self.timeout)

    @property
    def on_this_machine(self) -> Local:
        return Local(1, timeout=self.timeout)

    def workers(self, tasks: Sequence[Task]) -> int:
        """A cluster is not asked before the run, so this machine's cores stand for it."""
        return machine.cores()

    @contextmanager
    def open(self) -> Iterator[Callable[[Order], Receipt]]:
        with ExitStack() as stack:
            yield stack.enter_context(_Session(self._connected(stack), self)).carry_out

    def _connected(self, stack: ExitStack) -> Any:
        """Only what is opened here is closed afterwards."""
        from distributed import Client

        target = self.client
        if target is None:
            with suppress(ValueError):
                target = Client.current()
        if isinstance(target, Client):
            return target
        if target is None:
            target = stack.enter_context(_local_cluster())
        try:
            client = _in_time(lambda: Client(target, timeout=CONNECTING, set_as_default=False), 1.25 * CONNECTING)
        except (OSError, ValueError, RuntimeError) as error:
            raise SchedulerError(
                f"executor.client: no Dask scheduler answers at {target} ({str(error) or 'it timed out'}). Check the "
                "address, and that the scheduler is running"
            ) from None
        stack.callback(_close, client)
        return client


def _local_cluster() -> Any:
    """Fits have processes of their own, so the cluster can live in this one, where nobody else can send it code."""
    from distributed import LocalCluster

    with warnings.catch_warnings():
        # Dask names the cluster after this machine's address, and warns if it has none. Nothing is sent there.
        warnings.filterwarnings("ignore", "Couldn't detect a suitable IP address")
        return LocalCluster(
            processes=False,
            n_workers=1,
            threads_per_worker=machine.cores(),
            # Even without a dashboard, Dask would serve its status to the whole network.
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )


def _in_time(connect: Callable[[], Any], seconds: float) -> Any:
    """Dask's own timeout does not cover a port that accepts the call and then says nothing."""
    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(seconds)


def _close(client: Any) -> None:
    with suppress(OSError):  # its scheduler may be gone
        client.close(timeout=2)


def _remote_call() -> Callable[..., Any]:
    """A function that travels by value, so the scheduler needs no simulate, and a worker with another can say so."""

    def remote_call(ours: Any, name: str, *arguments: Any) -> Any:
        try:
            pkgutil.resolve_name("simulate.sweep.proof:require_same")(ours, "a Dask worker")
        except (ImportError, AttributeError) as error:
            return (
                f"executor: a Dask worker has another version of simulate, or none ({error}). Install the same on both"
            )
        except ValueError as refusal:
            return str(refusal)
        return name and pkgutil.resolve_name(f"simulate.sweep.remote:{name}")(*arguments)

    return remote_call


class _Session:
    """The orders of one run."""

    def __init__(self, client: Any, executor: Dask) -> None:
        self._client, self._executor = client, executor
        self._proofs: list[Proof] = []
        self._name = uuid.uuid4().hex
        self._context: Any = None
        self._versions: Any = None
        self._running: dict[Any, Batch] = {}

    def __enter__(self) -> "_Session":
        return self

    def __exit__(self, *_: object) -> None:
        """Dask cannot stop a task that has begun, so the workers are asked to."""
        if self._context is not None and self._client.status == "running":
            with suppress(OSError, CancelledError):
                self._client.cancel(list(self._running))
                self._client.run(_remote_call(), self._versions, "dismiss", self._name, on_error="ignore")

    def carry_out(self, order: Order) -> Receipt:
        require_sendable(order.plan.requests)
        with self._watched():
            if self._context is None:
                self._begin(order)
            return carry_out(order, self._engine, self._threads)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        if self._client.status != "running":
            raise SchedulerError(f"executor.client: this Dask client is {self._client.status}. Connect a new one")
        try:
            yield
        except (CancelledError, OSError) as error:
            if isinstance(error, OSError) and error.filename is not None:  # of our own disk
                raise
            time.sleep(0.2)  # the client hears of it in another thread
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise SchedulerError(
                "executor: the Dask scheduler was lost, or it cancelled the work. The rows that came back are stored, "
                "and the same command resumes"
            ) from None

    def _begin(self, order: Order) -> None:
        self._versions = versions_of(order.plan)
        for refusal in filter(None, self._client.run(_remote_call(), self._versions, "", on_error="ignore").values()):
            raise InputError(refusal)
        if limits := [own["memory_limit"] or math.inf for own in self._client.scheduler_info()["workers"].values()]:
            require_room(order.missing(among=EARLY), max(limits), "the workers' memory_limit")
        self._proofs = self._executor.proofs(order)
        mirror = order.mirror()
        modules = remote.modules_of(mirror, order.runner.sources)
        context = remote.RunContext(self._name, mirror, modules, str(Path.cwd()), self._executor.timeout)
        # Unlike scattered data, the result of a task is made again if its worker dies.
        self._context = self._client.submit(bytes, packed(context), key=f"simulate-brief-{self._name}")
        if not self._client.nthreads():
            log.info("Waiting for Dask workers.")

    def _threads(self, tasks: Sequence[Task] = ()) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def _engine(self, tasks: Sequence[Task], runner: Runner) -> None:
        """Dask gives up on a batch that has cost it several workers. Its tasks then run singly, and at last alone."""
        with progress(tasks) as advance:
            killers = self._drain(batched(tasks, max(self._threads(), 2)), runner, advance)
            suspects = self._drain([[task] for batch in killers if len(batch) > 1 for task in batch], runner, advance)
            for batch in (*suspects, *(batch for batch in killers if len(batch) == 1)):
                if self._drain([batch], runner, advance):
                    runner.record_failure(batch[0], _KILLED)
                    advance(batch)

    def _drain(self, batches: Sequence[Batch], runner: Runner, advance: Advance) -> list[Batch]:
        """Run them, and return those whose workers died."""
        from distributed import KilledWorker

        waiting, killers = deque(batches), []
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or self._running:
            window = WINDOW + 2 * self._threads() if waiting else 0
            while waiting and len(self._running) < window:
                self._submit(waiting.popleft(), runner).add_done_callback(ended.put)
            future = self._next(ended)
            batch = self._running.pop(future)
            try:
                left = self._keep(future.result(), batch, runner)
                advance(done := [task for place, task in enumerate(batch) if place not in left])
                waiting += [[batch[place] for place in left[k : k + len(done)]] for k in range(0, len(left), len(done))]
            except KilledWorker:
                killers.append(batch)
        return killers

    def _submit(self, batch: Batch, runner: Runner) -> Any:
        proofs = [proof for proof in self._proofs if proof.covers(batch)]
        parcel = packed((replace(runner, sources={}, proofs=proofs), batch))
        arguments = (self._versions, "run_batch", self._context, parcel, len(batch), peak_memory(batch))
        future = self._client.submit(_remote_call(), *arguments, key=f"simulate-{uuid.uuid4().hex}")
        self._running[future] = batch
        return future

    def _next(self, ended: "queue.SimpleQueue[Any]") -> Any:
        while self._client.status == "running":
            with suppress(queue.Empty):
                return ended.get(timeout=0.5)
        raise CancelledError

    def _keep(self, outcome: Any, batch: Batch, runner: Runner) -> list[int]:
        """Store what a batch gave, and return the places of the tasks that are still to run."""
        if isinstance(outcome, str):  # from a worker that has joined since the start
            raise InputError(outcome)
        parts, failures, withheld, left = outcome
        runner.terminal.show(withheld)
        for part in parts:
            runner.store.adopt(part)
        for place, error in failures:
            runner.record_failure(batch[place], error)
        return list(left)
