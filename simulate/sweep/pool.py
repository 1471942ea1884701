"""Running batches on joblib's worker processes, and surviving one that dies, hangs or takes too much memory."""

import logging
import multiprocessing
import os
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, TypeAlias

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import Parcel
from simulate.design.work import Task
from simulate.sweep.batches import Advance, Batch
from simulate.sweep.memory import MemoryLimit
from simulate.sweep.worker import Marker, Runner, prepare, run_parcel

log = logging.getLogger("simulate")

_ONE_THREAD = dict.fromkeys(
    [
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"),
        "LOKY_MAX_CPU_COUNT",  # LightGBM ignores OMP_NUM_THREADS, and asks joblib for the number of cores
    ],
    "1",
)
# loky replaces a worker that has grown by 300 MB, or been idle, and loses no work by it.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
_DIED = "The worker process died twice during this task: it crashed, or was killed for want of memory.\n"
_LOOK = 0.2
"""Seconds between two looks at the time and the memory of the running tasks."""
_Suspect: TypeAlias = tuple[Task, str]
"""A task, and the error to store if it does the same again."""


class Pool:
    """Workers that start when first needed. joblib.Parallel would run a lone worker's tasks in this process, where
    a crash is fatal, so its pool is used directly."""

    def __init__(
        self, timeout: float | None = None, idle: float | None = None, memory: MemoryLimit | None = None
    ) -> None:
        """A worker ends after `idle` seconds without work, and is started again when there is some."""
        self._timeout, self._idle = timeout, idle
        self._memory = memory or MemoryLimit()
        self._processes: Any = None
        self._size = 0
        self._mirror = Mirror()
        self.ahead = 0
        """Workers are started for this many batches, if there are fewer at hand."""

    def show(self, mirror: Mirror) -> None:
        """Workers take a mirror as they start."""
        if mirror is not self._mirror:
            self.close()
        self._mirror = mirror

    def close(self, *, kill: bool = False) -> None:
        processes, self._processes = self._processes, None
        if processes is not None:
            processes.shutdown(wait=True, kill_workers=kill)

    def run(self, batches: Sequence[Batch], runner: Runner, workers: int, advance: Advance, needed: float = 0) -> None:
        """One death ends a whole pool. The tasks then running get a second try, each alone; the rest go on.

        So does a task that is stopped for its memory. `needed` is what the batches are expected to take, in bytes.
        """
        suspects: list[_Suspect] = []
        with self._memory.reserving(needed):
            while batches:
                batches, found = self._attempt(batches, runner, workers, advance)
                suspects += found
        for task, _ in suspects:
            waiting: Sequence[Batch] = [[task]]
            with self._memory.reserving(self._memory.size):
                while waiting:
                    waiting, found = self._attempt(waiting, runner, 1, advance)
            for _, error in found:
                runner.record_failure(task, error)
                advance([task])

    def _attempt(
        self, batches: Sequence[Batch], runner: Runner, workers: int, advance: Advance
    ) -> tuple[list[Batch], list[_Suspect]]:
        """Run until done, or a worker dies or is stopped. Return what is left, and the tasks that may be to blame."""
        for _ in range(3):
            # On Windows, a file that a killed worker had open may take a moment to be released.
            with tempfile.TemporaryDirectory(prefix="simulate-", ignore_cleanup_errors=True) as folder:
                left = {Marker(Path(folder, str(k))): batch for k, batch in enumerate(batches)}
                cause = self._drain(left, runner, workers, advance)
                notes = {marker: note for marker in left if (note := marker.read())}
            waiting = [batch for marker, batch in left.items() if marker not in notes]
            suspects = []
            for marker, note in notes.items():
                batch = left[marker]
                task = batch[note.position]
                if not isinstance(cause, TimeoutError | MemoryError):
                    suspects.append((task, _DIED))
                elif marker is not cause.args[0]:
                    waiting.append([task])
                elif isinstance(cause, MemoryError):
                    limit = f"{self._memory.name}, which is {self._memory.size / 2**30:.3g} GB"
                    suspects.append((task, f"The task alone took more memory than {limit}.\n"))
                else:
                    runner.record_failure(task, f"The task ran past executor.timeout={self._timeout:g}.\n")
                    advance([task])
                waiting += [rest for rest in (batch[note.stored : note.position], batch[note.position + 1 :]) if rest]
                advance(batch[: note.stored])
            if notes or len(left) < len(batches):
                return waiting, suspects
        raise ChildProcessError(
            f"worker processes die before they start any task; executor=serial may show why. {cause}"
        )

    def _drain(self, left: dict[Marker, Batch], runner: Runner, workers: int, advance: Advance) -> Exception | None:
        """Remove batches from `left` as they finish, and return what stopped the pool, if anything did."""
        if not min(workers, len(left)) <= self._size <= workers:
            self.close()
        if self._processes is None:
            self._size = min(workers, max(len(left), self.ahead))
            start_method = (
                multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
            )
            self._processes = ProcessPoolExecutor(
                self._size,
                timeout=self._idle,
                initializer=prepare,
                initargs=(os.getpid(), self._mirror, start_method),
                env=_ONE_THREAD,
            )
        cause: Exception | None = None
        unsent, looked = deque(left), time.monotonic()
        futures: dict[Future[Any], Marker] = {}
        try:
            while unsent or futures:
                try:
                    # No more than loky's own queue holds: killing its workers with more waiting prints a KeyError.
                    while unsent and len(futures) < 2 * self._size:
                        marker = unsent.popleft()
                        futures[self._processes.submit(run_parcel, Parcel((runner, left[marker])), marker)] = marker
                    for future in wait(futures, _LOOK, FIRST_COMPLETED).done:
                        marker = futures.pop(future)
                        runner.terminal.show(future.result())
                        advance(left.pop(marker))
                except BrokenProcessPool as error:
                    cause = error
                    unsent.clear()
                if time.monotonic() - looked >= _LOOK:
                    running = [marker for future, marker in futures.items() if future.running()]
                    if overdue := self._overdue(running):
                        return TimeoutError(overdue)
                    if largest := self._memory.culprit(running):
                        return MemoryError(largest)
                    looked = time.monotonic()
        except KeyboardInterrupt:
            for marker, batch in left.items():
                if note := marker.read():
                    log.warning(
                        "Running: %s, replicate %d", batch[note.position].work.label, batch[note.position].replicate
                    )
            raise
        finally:
            if left:
                self.close(kill=True)
        return cause

    def _overdue(self, markers: Sequence[Marker]) -> Marker | None:
        if not self._timeout:
            return None
        for marker in markers:
            if (note := marker.read()) and time.time() - note.since > self._timeout:
                return marker
        return None
