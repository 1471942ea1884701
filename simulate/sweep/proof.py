"""A worker on another machine proves that it computes what this process would, or it is refused.

A key holds the code and the versions of its libraries as they are here. A distant worker may have other libraries,
other files or another environment, and would store other numbers under that key. So it compares its versions. And for
each piece of outside code a few small fits are made here, which every process on the cluster repeats before its first
task of that code. Processors round differently, and some methods amplify that, so only a difference well beyond the
spread between the fits counts.
"""

import hashlib
import json
import math
import platform
import socket
import statistics
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import cast

from simulate.adapters.sources import installed_version
from simulate.core.errors import InputError
from simulate.design.plan import Plan
from simulate.design.work import Fit, Request, Task
from simulate.pilot import SIZE
from simulate.samples.points import Points
from simulate.store.disk import Record
from simulate.sweep.verify import Engine, run_apart

LIBRARIES = ("numpy", "scipy", "numba", "sklearn")
"""Those that built-in parts compute with."""
REPLICATES, ROUNDS = 4, 16
SPREADS = 3.0
"""How many standard deviations of one fit the mean over the repeats may be off by."""
ROUNDING = 0.01, 1e-4
"""The share of a number, and the amount, that it may always be off by."""


class WorkerRefusedError(InputError):
    """A worker would not compute what this process does."""


@cache
def _source() -> str:
    """Git gives the same source other line endings on Windows."""
    files = sorted(Path(__file__).parents[1].glob("*/*.py"), key=Path.as_posix)
    texts = (path.read_bytes() for path in files if path.parent.name not in ("conf", "experiments"))
    return hashlib.sha256(b"".join(texts).replace(b"\r\n", b"\n")).hexdigest()[:8]


@cache
def _version(name: str) -> str | None:
    if name == "simulate":
        release = next((found.version for found in metadata.distributions(name="boosting-consistency")), "unknown")
        return f"{release} (source {_source()})"
    return ".".join(platform.python_version_tuple()[:2]) if name == "Python" else installed_version(name)


def versions_of(plan: Plan) -> dict[str, str | None]:
    """Of whatever can change one of its rows."""
    used = {name for found in plan.keys.fingerprints for name in found.libraries}
    return {name: _version(name) for name in ("simulate", "Python", *LIBRARIES, *sorted(used))}


def require_same(ours: Mapping[str, str | None], worker: str) -> None:
    """On a worker, given the driver's versions. If it lacks a library, only the tasks that need that one fail."""
    for name, version in ours.items():
        if version and (found := _version(name)) and found != version:
            raise WorkerRefusedError(
                f"executor: {worker} on {socket.gethostname()} has version {found} of {name}, and the process that "
                f"started the study has {version}. Install the same on both, and start the workers again"
            )


def _small_tasks(request: Request, n: int, t: int | None) -> list[Task]:
    key = f"proof of {request.origin}"
    work = Fit(key, f"{request.owner}, the check of a worker", Points(cast(Fit, request.work).sample.parts, n), 0)
    small = replace(request, key=key, work=work, t=t, replicates=REPLICATES)
    return [Task(work, replicate, (small,), 1.0) for replicate in range(REPLICATES)]


def _numbers(records: Sequence[Record]) -> dict[str, list[float]]:
    """The mean of each column of numbers, for each record. Times are the machine's own."""
    found = defaultdict(list)
    for record in records:
        for name in {name for row in record.rows for name in row if "seconds" not in name}:
            values = [row.get(name) for row in record.rows]
            if all(type(value) is float and math.isfinite(value) for value in values):
                found[name].append(statistics.fmean(values))  # type: ignore[arg-type]
    return {name: values for name, values in sorted(found.items()) if len(values) == REPLICATES}


def _files(records: Iterable[Record]) -> dict[str, set[str]]:
    """The hashes of the files that they read, by last name, since a worker may keep them in another folder."""
    found = defaultdict(set)
    for name, content in (pair for record in records for pair in json.loads(record.reads or "{}").items()):
        found[PurePosixPath(name).name].add(content)
    return dict(found)


_REPEATED: dict[str, str | None] = {}
"""By name, the proofs that this process has repeated without a difference, each with what `repeat` returned."""


@dataclass(frozen=True)
class Proof:
    """The small fits of one piece of outside code, with what they gave on the machine that started the study."""

    tasks: Sequence[Task]
    numbers: Mapping[str, list[float]]
    files: Mapping[str, set[str]]
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def _request(self) -> Request:
        return self.tasks[0].requests[0]

    def covers(self, tasks: Iterable[Task]) -> bool:
        """Whether any of them runs its parts."""
        own = self._request.origin.partition("/")[0]
        return any(r.origin and r.origin.partition("/")[0] == own for task in tasks for r in task.requests)

    def repeat(self, run: Callable[[Task], list[Record]]) -> str | None:
        """Once in each process. Return the error of a fit that fails only here, which leaves its numbers unchecked."""
        if self.name in _REPEATED:
            return _REPEATED[self.name]
        records = [record for task in self.tasks for record in run(task)]
        for difference in self._differences(records):
            raise WorkerRefusedError(
                f"executor: a worker on {socket.gethostname()} does not compute {self._request.owner} as the machine "
                f"that started the study does: {difference}. Give the workers the same files, libraries and "
                "variables of the environment. If such a difference is to be expected, add verify=false"
            )
        error = next((record.error for record in records if record.error and self.numbers), None)
        _REPEATED[self.name] = error and f"This task was not run, since a small fit failed on its worker.\n{error}"
        return _REPEATED[self.name]

    def _differences(self, records: Sequence[Record]) -> Iterator[str]:
        for name, contents in _files(records).items():
            if contents != self.files.get(name, contents):
                yield f"its file {name} is another, or is missing"
        for name, theirs in _numbers(records).items():
            if ours := self.numbers.get(name):
                here, there = statistics.fmean(ours), statistics.fmean(theirs)
                allowed = SPREADS * statistics.stdev(ours) + ROUNDING[0] * abs(here) + ROUNDING[1]
                if abs(there - here) > allowed:
                    yield f"on a few small samples its mean {name} is {there:.3g}, and not {here:.3g}"


def proofs_of(plan: Plan, engine: Engine) -> list[Proof]:
    """One for each piece of outside code that is fitted. `engine` runs on this machine."""
    by_origin = defaultdict(list)
    for request in plan.requests:
        if request.origin and isinstance(request.work, Fit):
            by_origin[request.origin].append(request)
    small = [_small_tasks(*_cheap_and_telling(requests)) for requests in by_origin.values()]
    outcomes = run_apart([task for own in small for task in own], engine)
    proofs = []
    for own in small:
        records = [outcomes[task.requests[0].key, task.replicate] for task in own]
        reading = cast(Fit, own[0].work).sample.parts.reading
        proofs.append(Proof(own, _numbers(records) if reading is None or reading.repeats else {}, _files(records)))
    return proofs


def _cheap_and_telling(requests: Sequence[Request]) -> tuple[Request, int, int | None]:
    """A request, a size and a number of rounds. The size is the study's own largest, unless all of them are large."""
    sized = [(own.work.sample.n, own) for own in requests if isinstance(own.work, Fit)]
    n = max((n for n, _ in sized if n <= 4 * SIZE), default=4 * SIZE)
    _, request = min(sized, key=lambda pair: (pair[1].table != "results", abs(pair[0] - n), pair[1].key))
    return request, n, request.t and min(request.t, ROUNDS)
