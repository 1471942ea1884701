"""Running batches on joblib's worker processes, and surviving the death of one."""

import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from pathlib import Path
from typing import TypeAlias

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from simulate.sweep.work import Task
from simulate.sweep.worker import Runner, follow_parent

Batch: TypeAlias = Sequence[Task]
Advance: TypeAlias = Callable[[Batch], None]

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)


def run_batches(batches: Sequence[Batch], runner: Runner, workers: int, advance: Advance) -> None:
    """One death ends a whole pool. The tasks then running get a second try, each alone; the rest go on."""
    suspects: list[Task] = []
    while batches:
        batches, running = _attempt(batches, runner, workers, advance)
        suspects += running
    for task in suspects:
        waiting: Sequence[Batch] = [[task]]
        while waiting:
            waiting, running = _attempt(waiting, runner, 1, advance)
        if running:
            runner.record_death(task)
            advance([task])


def _attempt(
    batches: Sequence[Batch], runner: Runner, workers: int, advance: Advance
) -> tuple[list[Batch], list[Task]]:
    """Run until done or until a worker dies; then return what is left, and the tasks that were running."""
    for _ in range(3):
        with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
            left = {Path(folder, str(k)): batch for k, batch in enumerate(batches)}
            cause = _drain(left, runner, workers, advance)
            notes = {marker: marker.read_bytes() for marker in left if marker.exists()}
        waiting, running = [batch for marker, batch in left.items() if not notes.get(marker)], []
        for marker, note in notes.items():
            if note:
                batch, position = left[marker], int(note)
                running.append(batch[position])
                waiting += [rest for rest in (batch[:position], batch[position + 1 :]) if rest]
        if running or len(left) < len(batches):
            return waiting, running
    raise ChildProcessError(f"worker processes die before they start any task; executor=serial may show why. {cause}")


def _drain(left: dict[Path, Batch], runner: Runner, workers: int, advance: Advance) -> BaseException | None:
    """Remove batches from `left` as they finish, and return what broke the pool, if anything did."""
    # joblib.Parallel would run a lone worker's tasks in this process, where a crash is fatal. So its pool is
    # used directly.
    pool = ProcessPoolExecutor(
        min(workers, len(left)), initializer=follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    cause = None
    try:
        futures = {pool.submit(runner, batch, marker): marker for marker, batch in left.items()}
        for future in as_completed(futures):
            try:
                future.result()
                advance(left.pop(futures[future]))
            except BrokenProcessPool as error:
                cause = error
    except BrokenProcessPool as error:  # before all were submitted
        cause = error
    finally:
        pool.shutdown(wait=True, kill_workers=bool(left))
    return cause
