"""The memory that some workers must fit in together."""

import math
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import psutil

from simulate.sweep.worker import Marker


def _bytes(processes: Collection[psutil.Process]) -> int:
    """Without the libraries' own files, which all processes share."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):  # it has just ended
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def _bytes_of_task(marker: Marker) -> int:
    with suppress(psutil.Error, OSError):
        if note := marker.read():
            process = psutil.Process(note.process)
            return _bytes([process, *process.children(recursive=True)])
    return 0


class MemoryLimit:
    """Several pools may share one, each in its own thread. `name` is what a message calls it.

    Work waits until its estimate fits beside that of the others. And since an estimate may be wrong, the pools measure
    their running tasks, and stop the largest when all together pass the limit.
    """

    def __init__(self, size: float = math.inf, name: str = "") -> None:
        self.size, self.name = size, name
        self._reserved: list[float] = []
        self._running: dict[int, Collection[Marker]] = {}
        self._queue, self._change = threading.Lock(), threading.Condition()

    @contextmanager
    def reserving(self, size: float) -> Iterator[None]:
        """First come, first served. Whatever takes the whole limit runs alone."""
        with self._queue, self._change:
            self._change.wait_for(lambda: not self._reserved or sum(self._reserved) + size <= self.size)
            self._reserved.append(size)
        try:
            yield
        finally:
            with self._change:
                self._reserved.remove(size)
                self._running.pop(threading.get_ident(), None)
                self._change.notify_all()

    def culprit(self, running: Collection[Marker]) -> Marker | None:
        """The one among this thread's running tasks that must stop, if any."""
        with self._change:
            self._running[threading.get_ident()] = running
            markers = [marker for own in self._running.values() for marker in own]
        # One look at all of our processes is cheap, and mostly enough.
        if not markers or math.isinf(self.size) or _bytes(psutil.Process().children(recursive=True)) <= self.size:
            return None
        used = {marker: _bytes_of_task(marker) for marker in markers}
        largest = max(used, key=used.__getitem__)
        return largest if sum(used.values()) > self.size and largest in running else None
