"""What happens on a Dask worker.

A fit needs a process to itself: it seeds global generators, limits threads, imports the user's modules, and may hang or
crash. So each of the worker's threads hands its batches to a process of its own, through the pool that `Local` uses.
The rows come back as the parts of a store, and the worker needs no shared disk.
"""

import multiprocessing
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import unpacked
from simulate.core.origins import require_unedited
from simulate.core.room import Room
from simulate.store.disk import Store
from simulate.sweep import machine
from simulate.sweep.executors import Local
from simulate.sweep.memory import MemoryLimit
from simulate.sweep.pool import Pool
from simulate.sweep.worker import Marker

IDLE = 120.0
"""Seconds after which a process ends by itself, in case its driver was killed."""
LONGEST = 5.0
"""Seconds after which a batch begins no further task. One that outlasted every worker's life would never come back."""


@dataclass(frozen=True)
class RunContext:
    """All that a run's batches have in common.

    Attributes
    ----------
    name : tells it from any other, on workers that outlive it.
    modules : by its path on the driver, each of the user's files: its place in a folder on sys.path, and its content.
    folder : the driver's working folder.
    """

    name: str
    mirror: Mirror
    modules: Mapping[str, tuple[str, bytes]]
    folder: str
    timeout: float | None

    def mirror_in(self, root: Path) -> Mirror:
        """Where a disk is shared the user's files are read in their own places, beside any data that they open."""
        folder = self.folder if Path(self.folder).is_dir() else str(root)
        if all(Path(path).is_file() and Path(path).read_bytes() == text for path, (_, text) in self.modules.items()):
            places = {Path(path).as_posix(): place for path, (place, _) in self.modules.items()}
            roots = [path.removesuffix(place) for path, place in places.items() if path.endswith(place)]
            return replace(self.mirror, roots=sorted(set(roots)), folder=folder)
        for place, text in self.modules.values():
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            (root / place).write_bytes(text)
        files = {name: str(root / self.modules[path][0]) for name, path in self.mirror.files.items()}
        return replace(self.mirror, files=files, roots=[str(root)], folder=folder)


def modules_of(mirror: Mirror, sources: Mapping[str, str]) -> dict[str, tuple[str, bytes]]:
    """On the driver. `sources` also has files that will only be imported inside a fit."""
    require_unedited(sources)
    places = {}
    for path in sources:
        roots = [root for root in (Path(entry).absolute() for entry in sys.path) if Path(path).is_relative_to(root)]
        places[path] = min(
            (Path(path).relative_to(root).as_posix() for root in roots), key=len, default=Path(path).name
        )
    for name, path in mirror.files.items():
        *packages, last = name.split(".")
        places[path] = Path(*packages, last if Path(path).stem == "__init__" else "", Path(path).name).as_posix()
    return {path: (place, Path(path).read_bytes()) for path, place in places.items()}


@dataclass(eq=False)
class _RunOnWorker:
    """One run on this worker: its folder, and a pool of one process for each thread."""

    root: Path
    mirror: Mirror
    pools: dict[tuple[str, int], Pool] = field(default_factory=dict)


_RUNS: dict[str, _RunOnWorker] = {}
_DISMISSED: set[str] = set()
_MEMORY: dict[str, MemoryLimit] = {}
_LOCK = threading.Lock()


def _is_leaving(worker: Any) -> bool:
    return worker.status.name in ("closing", "closed", "failed")


def _close_with(worker: Any, pool: Pool, run: str) -> None:
    """Python waits for its children before it exits, so a worker could not end or restart while one of ours lived."""
    while run not in _DISMISSED and not _is_leaving(worker) and threading.main_thread().is_alive():
        time.sleep(0.1)
    pool.close(kill=True)


def _memory_of(worker: Any) -> MemoryLimit:
    """Dask measures only the worker's own process, and not ours."""
    with _LOCK:
        limit = MemoryLimit(worker.memory_manager.memory_limit or machine.memory(), "the Dask worker's memory_limit")
        return _MEMORY.setdefault(worker.id, limit)


def _pool(context: RunContext, worker: Any) -> tuple[Pool, Path]:
    memory = _memory_of(worker)
    with _LOCK:
        if context.name in _DISMISSED:
            raise InterruptedError("the run has ended")
        # Dask starts a worker as a daemon, which may have no children. Ours end when their parent does.
        multiprocessing.current_process().daemon = False
        if context.name not in _RUNS:
            root = Path(tempfile.mkdtemp(prefix="simulate-"))
            _RUNS[context.name] = _RunOnWorker(root, context.mirror_in(root))
        run = _RUNS[context.name]
        if (thread := (worker.id, threading.get_ident())) not in run.pools:
            run.pools[thread] = Pool(context.timeout, IDLE, memory)
            threading.Thread(target=_close_with, args=(worker, run.pools[thread], context.name), daemon=True).start()
        run.pools[thread].show(run.mirror)
        return run.pools[thread], run.root


class _Relay(list[str]):
    """Stands for the driver's terminal, and keeps what that is to show."""

    show = list.extend


class Returned(NamedTuple):
    """What a batch gives.

    Attributes
    ----------
    parts : the files that hold its records.
    failures : the place and the error of each task that hung or crashed.
    withheld : the messages that are for the driver's terminal alone.
    left : the places of the tasks that it did not begin.
    """

    parts: list[bytes]
    failures: list[tuple[int, str]]
    withheld: list[str]
    left: list[int]


@dataclass(frozen=True)
class _Sealed:
    """A runner and its tasks, which only a process with the user's modules can unpack. A batch lists their places."""

    parcel: bytes
    store: Store
    room: Room
    failures: list[tuple[int, str]] = field(default_factory=list)
    terminal: _Relay = field(default_factory=_Relay)

    def __call__(self, places: Sequence[int], marker: Marker) -> Any:
        runner, tasks = unpacked(self.parcel)
        runner = replace(runner, store=self.store, room=self.room, sources={})
        return runner((tasks[place] for place in self._in_time(places)), marker)

    def _in_time(self, places: Sequence[int]) -> Iterator[int]:
        end = time.monotonic() + LONGEST
        yield places[0]
        for place in places[1:]:
            if time.monotonic() < end:
                yield place
            else:
                (self.store.folder / f"left.{place}").touch()

    def record_failure(self, place: int, error: str) -> None:
        self.failures.append((place, error))


def run_batch(packed_context: bytes, parcel: bytes, count: int, needed: float) -> Returned:
    """Run `count` tasks, the largest of which is expected to take `needed` bytes."""
    from distributed import Reschedule, get_worker

    context, worker = unpacked(packed_context), get_worker()
    pool, root = _pool(context, worker)
    room = Local(1, _memory_of(worker).size / 2**30, context.timeout).room(worker.state.nthreads)
    with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as folder:
        runner: Any = _Sealed(parcel, Store(Path(folder)), room)
        places: Any = range(count)
        try:
            pool.run([places], runner, 1, lambda _: None, needed)
        finally:
            if _is_leaving(worker):  # whatever has happened to the batch is no fault of its own
                pool.close(kill=True)
                raise Reschedule
        parts = [path.read_bytes() for path in sorted(Path(folder).glob("part-*"))]
        left = sorted(int(path.suffix[1:]) for path in Path(folder).glob("left.*"))
        return Returned(parts, runner.failures, list(runner.terminal), left)


def dismiss(name: str) -> None:
    """End a run's processes, with any fits that they are in."""
    with _LOCK:
        _DISMISSED.add(name)
        run = _RUNS.pop(name, None)
    if run:
        for pool in run.pools.values():
            pool.close(kill=True)
        shutil.rmtree(run.root, ignore_errors=True)
