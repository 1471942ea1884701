"""Whether outside code still behaves as it did when its rows were stored.

No fingerprint sees a data file, so the cheapest stored task of each origin is repeated before any row is reused.
"""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from simulate.design.work import JobRun, Request, Task
from simulate.store.disk import Contents, Record, Store, cause_of
from simulate.store.plan import Plan

Engine: TypeAlias = Callable[[Sequence[Task], Store], None]
"""Runs tasks to their end, into a store."""
Aliases: TypeAlias = Mapping[str, str]
"""For some keys, another under which the same rows may stand. They are copied over once they pass the check."""
Outcomes: TypeAlias = Mapping[tuple[str, int], Record]


@dataclass(frozen=True, eq=False)
class Probe:
    """A task to repeat for all the requests of one origin. With `aliases`, their rows stand under those."""

    requests: Sequence[Request]
    task: Task
    aliases: Aliases

    def stored_key(self, request: Request) -> str:
        return self.aliases.get(request.key, request.key)

    @property
    def owners(self) -> str:
        return ", ".join(dict.fromkeys(request.owner or request.table for request in self.requests))


def probes(plan: Plan, aliases: Aliases, contents: Contents) -> Iterator[Probe]:
    done = contents.done
    origins = defaultdict(list)
    for request in plan.requests:
        if request.origin:
            origins[request.origin].append(request)
    for requests in origins.values():
        # Aliases are looked at only while there are no other rows: later theirs are copies, or refuted.
        is_aliased = not any(request.key in done for request in requests)
        used = {r.key: aliases[r.key] for r in requests if r.key in aliases and is_aliased}
        keys = {request: used.get(request.key, request.key) for request in requests}
        stored = {r.key: (r, int(done[key].min())) for r, key in keys.items() if key in done and not r.is_optional}
        groups = defaultdict(list)
        for request, replicate in stored.values():
            groups[request.work.key, replicate].append(request)
        tasks = [Task(g[0].work, replicate, tuple(g), g[0].work.seconds(g)) for (_, replicate), g in groups.items()]
        if tasks:
            yield Probe(requests, min(tasks, key=lambda t: (isinstance(t.work, JobRun), t.seconds, t.name)), used)


def verify(plan: Plan, aliases: Aliases, store: Store, engine: Engine) -> list[str]:
    """Retire the rows that the present code would not give, adopt those under aliases that it would, and say so."""
    if not any(request.origin for request in plan.requests):
        return []
    contents = store.read(plan.keys | set(aliases.values()))
    chosen = list(probes(plan, aliases, contents))
    stored = contents.records({probe.stored_key(request) for probe in chosen for request in probe.task.requests})
    first = _repeat(chosen, engine)
    differing = [probe for probe in chosen if not _agree(probe, first, stored, probe.stored_key)]
    second = _repeat(differing, engine)
    notices = []
    for probe in chosen:
        errors = [first[request.key, probe.task.replicate].error for request in probe.task.requests]
        if error := next(filter(None, errors), None):
            cause = cause_of(error)
            notices.append(f"{probe.owners}: the stored rows could not be checked, since a repeat failed. {cause}")
            continue
        if probe in differing and _agree(probe, first, second, lambda request: request.key):
            notices.append(
                f"{probe.owners}: recomputed, since a stored task now gives other numbers. Something that the code "
                "reads has changed, such as a data file or a library."
            )
            store.retire(probe.task.requests[0].origin, contents.names)
            continue
        if probe in differing:
            notices.append(
                f"{probe.owners}: not repeatable, since two runs of one task differ. The stored rows are kept, but a "
                "change in what the code reads would go unnoticed. Draw from the generator that you are given."
            )
        if probe.aliases:
            _adopt(probe, contents, store)
    return notices


def _repeat(chosen: Sequence[Probe], engine: Engine) -> Outcomes:
    if not chosen:
        return {}
    with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
        scratch = Store(Path(folder))
        engine([probe.task for probe in chosen], scratch)
        keys = {request.key for probe in chosen for request in probe.task.requests}
        return scratch.read(keys).records(keys)


def _agree(probe: Probe, fresh: Outcomes, other: Outcomes, other_key: Callable[[Request], str]) -> bool:
    for request in probe.task.requests:
        rows = fresh[request.key, probe.task.replicate].rows
        other_rows = other[other_key(request), probe.task.replicate].rows
        # Only the stored columns are compared, since a later version may add one.
        pairs = zip(rows, other_rows, strict=False)
        if len(rows) != len(other_rows) or not all(_close(a.get(k), b.get(k)) for a, b in pairs for k in b):
            return False
    return True


def _close(first: Any, second: Any) -> bool:
    """Equal but for the rounding in which processors differ."""
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=1e-7, abs_tol=1e-12) or (math.isnan(first) and math.isnan(second))
    return bool(first == second)


def _adopt(probe: Probe, contents: Contents, store: Store) -> None:
    requests = {probe.aliases[r.key]: r for r in probe.requests if r.key in probe.aliases}
    records = contents.records(requests).values()
    store.append([replace(r, key=requests[r.key].key, origin=requests[r.key].origin) for r in records if not r.error])
