"""What happens inside a worker process."""

import copy
import functools
import math
import multiprocessing
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from threadpoolctl import ThreadpoolController

from simulate.adapters import reads
from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import unpacked
from simulate.core.clock import timing
from simulate.core.errors import InputError
from simulate.core.origins import require_unedited
from simulate.core.outside_text import Terminal, withholding
from simulate.core.room import Room, within
from simulate.core.seeds import globals_kept
from simulate.design.work import Task
from simulate.risk.test_set import sharing_test_sets
from simulate.store.disk import Record, Store
from simulate.sweep.interrupts import raise_if_interrupted
from simulate.sweep.proof import Proof
from simulate.sweep.task import failures_of, records_of

PATIENCE = 5.0
"""Seconds into a task after which the finished tasks of its batch are stored without waiting for it."""
MAX_WITHHELD = 100
"""So many of a batch's withheld messages go back to the process that planned it."""


class Note(NamedTuple):
    position: int
    """Of the running task in its batch."""
    stored: int
    """How many tasks of the batch are in the store."""
    since: float
    """When the task began, moved on by any compilation or import; infinite during one."""
    process: int


@dataclass(frozen=True)
class Marker:
    """A file in which a worker says what it is doing, in case it dies or hangs."""

    path: Path

    def read(self) -> Note | None:
        content = self.path.read_bytes() if self.path.exists() else b""
        return Note(*struct.unpack("qqdq", content)) if content else None


class _BatchLog:
    """Keeps a batch's records and its marker."""

    def __init__(self, store: Store, file: Any) -> None:
        self._store = store
        self._file = file
        self._lock = threading.RLock()
        self._records: list[Record] = []
        self._position = self._stored = 0
        self._is_preparing = False
        self._since = self._paused = 0.0

    def _write(self) -> None:
        with self._lock:
            self._file.seek(0)
            since = math.inf if self._is_preparing else self._since
            self._file.write(struct.pack("qqdq", self._position, self._stored, since, os.getpid()))

    def begin(self) -> None:
        self._since = time.time()
        self._write()

    def finish(self, records: Sequence[Record]) -> None:
        with self._lock:
            self._records += records
            self._position += 1

    def flush(self) -> None:
        with self._lock:
            if self._records:
                self._store.append(self._records)
            self._records = []
            self._stored = self._position

    def watch(self, ended: threading.Event) -> None:
        while not ended.wait(PATIENCE / 5):
            with self._lock:
                if self._records and time.time() - self._since > PATIENCE:
                    self.flush()
                    self._write()

    def pause(self, is_preparing: bool) -> None:
        """A timeout does not count compilation and imports."""
        if is_preparing:
            self._paused = time.time()
        else:
            self._since += time.time() - self._paused
        self._is_preparing = is_preparing
        self._write()


@contextmanager
def _batch_log(store: Store, marker: Marker | None) -> Iterator[_BatchLog]:
    ended = threading.Event()
    with Path(marker.path if marker else os.devnull).open("wb", buffering=0) as file:
        batch_log = _BatchLog(store, file)
        watcher = threading.Thread(target=batch_log.watch, args=(ended,), daemon=True)
        watcher.start()
        try:
            with timing(batch_log.pause, batch_log.begin):
                yield batch_log
        finally:
            ended.set()
            watcher.join()
            batch_log.flush()


@functools.lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Those that have threads. Looking for them is slow, and only an import brings a new one."""
    return ThreadpoolController()


@dataclass(frozen=True)
class Runner:
    """Runs batches into a store. It is made in the process that planned them, and takes what that has read."""

    store: Store
    sources: Mapping[str, str]
    room: Room = field(default_factory=Room)
    remembered: Mapping[str, reads.Files] = field(default_factory=lambda: copy.deepcopy(reads.REMEMBERED))
    terminal: Terminal = field(default_factory=Terminal)
    proofs: Sequence[Proof] = ()
    """What a worker on another machine must first repeat."""

    def __call__(self, batch: Iterable[Task], marker: Marker | None = None) -> list[str]:
        """Return the messages that were withheld from the store."""
        require_unedited(self.sources)
        withheld: list[str] = []
        # The number of BLAS threads changes the last bits of a result.
        with (
            _libraries(len(sys.modules)).limit(limits=1),
            globals_kept(),
            within(self.room),
            sharing_test_sets(),
            _batch_log(self.store, marker) as batch_log,
        ):

            def run(task: Task) -> list[Record]:
                batch_log.begin()
                with withholding(any(request.is_private for request in task.requests)) as messages:
                    records = records_of(task, self.remembered)
                withheld.extend(messages[: MAX_WITHHELD - len(withheld)])
                raise_if_interrupted()
                return records

            for task in batch:
                errors = [error for proof in self.proofs if proof.covers([task]) and (error := proof.repeat(run))]
                if errors:
                    batch_log.begin()
                batch_log.finish(failures_of(task, errors[0]) if errors else run(task))
        return withheld

    def record_failure(self, task: Task, error: str) -> None:
        self.store.append(failures_of(task, error))


_refusal: InputError | None = None
"""Why this worker can run nothing. An error in a pool's initializer would only kill it, so each batch raises it."""


def prepare(parent: int, mirror: Mirror, start_method: str) -> None:
    """A library that starts processes of its own must start them as it would in the caller's."""
    global _refusal
    multiprocessing.set_start_method(start_method, force=True)
    _follow_parent(parent)
    try:
        mirror.apply()
    except InputError as error:
        _refusal = error
    except (Exception, SystemExit) as error:
        _refusal = InputError(f"executor: a worker could not import your modules ({type(error).__name__}: {error})")


def run_parcel(parcel: bytes, marker: Marker) -> Any:
    """Run a runner on a batch."""
    if _refusal:
        raise _refusal
    runner, batch = unpacked(parcel)
    return runner(batch, marker)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit as soon as the parent is gone, however it went."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # os.getppid would not do, since on Windows it never changes
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
