"""What happens inside a worker process."""

import os
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from simulate.core.errors import InputError
from simulate.core.identity import file_digest
from simulate.sweep.store import Store
from simulate.sweep.work import Record, Task


@dataclass(frozen=True)
class Runner:
    """Runs batches into a store. `replay` is the command that, with a task's name added, repeats it."""

    store: Store
    sources: Mapping[str, str]
    replay: str

    def __call__(self, batch: Sequence[Task], marker: Path | None = None) -> None:
        """`marker` is kept holding the position of the running task, in case that task kills the process."""
        for path, content in self.sources.items():
            if file_digest(path) != content:
                raise InputError(f"{path} was edited after this run was planned: run the command again")
        records = []
        # The number of BLAS threads changes the last bits of a result.
        with threadpool_limits(1), Path(marker or os.devnull).open("wb", buffering=0) as note:
            for position, task in enumerate(batch):
                note.seek(0)
                note.write(b"%12d" % position)
                records += self._signed(task, list(task.run()))
            self.store.append(records)

    def record_death(self, task: Task) -> None:
        error = "The worker process died twice during this task: it crashed, or was killed for want of memory.\n"
        self.store.append(self._signed(task, task.failed(error)))

    def _signed(self, task: Task, records: list[Record]) -> list[Record]:
        return [replace(r, error=f"{r.error}Replay: {self.replay} task={task.name}") if r.error else r for r in records]


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit as soon as the parent is gone, however it went."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps its parent's id for ever
        threading.Thread(target=watch, daemon=True).start()
