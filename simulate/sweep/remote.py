"""What happens on a Dask worker.

A fit needs a process to itself: it seeds global generators, limits threads, imports the user's modules, and may hang or
crash. So each of the worker's threads hands its batches to a process of its own, through the pool that `Local` uses.
The rows come back as the parts of a store, and the worker needs no shared disk.
"""

import hashlib
import multiprocessing
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import unpacked
from simulate.adapters.sources import installed_version
from simulate.core.errors import InputError
from simulate.core.origins import require_unedited
from simulate.core.room import Room
from simulate.store.disk import Store
from simulate.sweep.executors import Local
from simulate.sweep.pool import Pool
from simulate.sweep.worker import Marker

IDLE = 120.0
"""Seconds after which a process ends by itself, in case its driver was killed."""
LIBRARIES = ("numpy", "scipy", "numba", "sklearn", "lightgbm", "xgboost", "catboost")


@cache
def _source() -> str:
    files = sorted(Path(__file__).parents[1].glob("*/*.py"))
    texts = (path.read_bytes() for path in files if path.parent.name not in ("conf", "experiments"))
    return hashlib.sha256(b"".join(texts)).hexdigest()[:8]


@cache
def versions() -> dict[str, str | None]:
    """Of whatever can change a row. A library that is not installed has None."""
    release = next((found.version for found in metadata.distributions(name="boosting-consistency")), "unknown")
    own = {"simulate": f"{release} (source {_source()})", "Python": ".".join(platform.python_version_tuple()[:2])}
    return own | {name: installed_version(name) for name in LIBRARIES}


def require_same(ours: Mapping[str, str | None]) -> None:
    """On a worker, given the driver's versions. If it lacks a library, only the tasks that need that one fail."""
    for name, found in versions().items():
        if found and ours.get(name) and found != ours[name]:
            raise InputError(
                f"executor: a Dask worker has version {found} of {name}, and this process has {ours[name]}. Install "
                "the same on both, and start the workers again"
            )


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
            roots = [path.removesuffix(place) for path, (place, _) in self.modules.items() if path.endswith(place)]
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
        places[path] = min((str(Path(path).relative_to(root)) for root in roots), key=len, default=Path(path).name)
    for name, path in mirror.files.items():
        *packages, last = name.split(".")
        places[path] = str(Path(*packages, last if Path(path).stem == "__init__" else "", Path(path).name))
    return {path: (place, Path(path).read_bytes()) for path, place in places.items()}


@dataclass(eq=False)
class _RunOnWorker:
    """One run on this worker: its folder, and a pool of one process for each thread."""

    root: Path
    mirror: Mirror
    pools: dict[int, Pool] = field(default_factory=dict)


_RUNS: dict[str, _RunOnWorker] = {}
_DISMISSED: set[str] = set()
_LOCK = threading.Lock()


def _pool(context: RunContext) -> tuple[Pool, Path]:
    with _LOCK:
        if context.name in _DISMISSED:
            raise InterruptedError("the run has ended")
        # Dask starts a worker as a daemon, which may have no children. Ours end when their parent does.
        multiprocessing.current_process().daemon = False
        if context.name not in _RUNS:
            root = Path(tempfile.mkdtemp(prefix="simulate-"))
            _RUNS[context.name] = _RunOnWorker(root, context.mirror_in(root))
        run = _RUNS[context.name]
        pool = run.pools.setdefault(threading.get_ident(), Pool(context.timeout, idle=IDLE))
        pool.show(run.mirror)
        return pool, run.root


@dataclass(frozen=True)
class _Sealed:
    """A runner and its tasks, which only a process with the user's modules can unpack. A batch lists their places."""

    parcel: bytes
    store: Store
    room: Room
    failures: list[tuple[int, str]] = field(default_factory=list)

    def __call__(self, places: Sequence[int], marker: Marker) -> None:
        runner, tasks = unpacked(self.parcel)
        replace(runner, store=self.store, room=self.room, sources={})([tasks[place] for place in places], marker)

    def record_failure(self, place: int, error: str) -> None:
        self.failures.append((place, error))


def run_batch(packed_context: bytes, parcel: bytes, count: int) -> tuple[list[bytes], list[tuple[int, str]]]:
    """The parts that hold the records of `count` tasks; and the place and the error of each that hung or crashed."""
    from distributed import get_worker

    context, worker = unpacked(packed_context), get_worker()
    pool, root = _pool(context)
    memory_gb = None
    if worker.memory_manager.memory_limit:
        memory_gb = worker.memory_manager.memory_limit / 2**30
    with tempfile.TemporaryDirectory(dir=root) as folder:
        runner: Any = _Sealed(
            parcel, Store(Path(folder)), Local(1, memory_gb, context.timeout).room(worker.state.nthreads)
        )
        places: Any = range(count)
        pool.run([places], runner, 1, lambda _: None)
        return [path.read_bytes() for path in sorted(Path(folder).glob("part-*"))], runner.failures


def dismiss(name: str) -> None:
    """End a run's processes, with any fits that they are in."""
    with _LOCK:
        _DISMISSED.add(name)
        run = _RUNS.pop(name, None)
    if run:
        for pool in run.pools.values():
            pool.close(kill=True)
        shutil.rmtree(run.root, ignore_errors=True)
