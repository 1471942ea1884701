"""Running batches on joblib's worker processes, and surviving one that dies or hangs."""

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
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import Parcel
from simulate.design.work import Task
from simulate.sweep.batches import Advance, Batch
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


class Pool:
    """Workers that start when first needed. joblib.Parallel would run a lone worker's tasks in this process, where
    a crash is fatal, so its pool is used directly."""

    def __init__(self, timeout: float | None = None, idle: float | None = None) -> None:
        """A worker ends after `idle` seconds without work, and is started again when there is some."""
        self._timeout, self._idle = timeout, idle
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

    def run(self, batches: Sequence[Batch], runner: Runner, workers: int, advance: Advance) -> None:
        """One death ends a whole pool. The tasks then running get a second try, each alone; the rest go on."""
        suspects: list[Task] = []
        while batches:
            batches, running = self._attempt(batches, runner, workers, advance)
            suspects += running
        for task in suspects:
            waiting: Sequence[Batch] = [[task]]
            while waiting:
                waiting, running = self._attempt(waiting, runner, 1, advance)
            if running:
                runner.record_failure(task, _DIED)
                advance([task])

    def _attempt(
        self, batches: Sequence[Batch], runner: Runner, workers: int, advance: Advance
    ) -> tuple[list[Batch], list[Task]]:
        """Run until done, or a worker dies or is stopped. Return what is left, and the tasks that a death hit."""
        for _ in range(3):
            with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
                left = {Marker(Path(folder, str(k))): batch for k, batch in enumerate(batches)}
                cause = self._drain(left, runner, workers, advance)
                notes = {marker: note for marker in left if (note := marker.read())}
            waiting = [batch for marker, batch in left.items() if marker not in notes]
            running = []
            for marker, note in notes.items():
                batch = left[marker]
                if not isinstance(cause, TimeoutError):
                    running.append(batch[note.position])
                elif marker is cause.args[0]:
                    runner.record_failure(
                        batch[note.position], f"The task ran past executor.timeout={self._timeout:g}.\n"
                    )
                    advance([batch[note.position]])
                else:
                    waiting.append([batch[note.position]])
                waiting += [rest for rest in (batch[note.stored : note.position], batch[note.position + 1 :]) if rest]
                advance(batch[: note.stored])
            if notes or len(left) < len(batches):
                return waiting, running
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
        unsent = deque(left)
        futures: dict[Future[Any], Marker] = {}
        try:
            while unsent or futures:
                try:
                    # No more than loky's own queue holds: killing its workers with more waiting prints a KeyError.
                    while unsent and len(futures) < 2 * self._size:
                        marker = unsent.popleft()
                        futures[self._processes.submit(run_parcel, Parcel((runner, left[marker])), marker)] = marker
                    for future in wait(futures, 0.2 if self._timeout else None, FIRST_COMPLETED).done:
                        marker = futures.pop(future)
                        future.result()
                        advance(left.pop(marker))
                except BrokenProcessPool as error:
                    cause = error
                    unsent.clear()
                if overdue := self._overdue([marker for future, marker in futures.items() if future.running()]):
                    return TimeoutError(overdue)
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
