"""Whether outside code still behaves as it did when its rows were stored.

No fingerprint sees a data file, so two stored tasks of each origin are repeated before any row is reused: the cheapest,
and the largest that is cheap beside the rest. A setting such as a cap on depth may show only at a large n.
"""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from simulate.design.work import Fit, JobRun, Request, Task
from simulate.store.disk import Contents, Record, Store, cause_of
from simulate.store.plan import Plan

Engine: TypeAlias = Callable[[Sequence[Task], Store], None]
"""Runs tasks to their end, into a store."""
Aliases: TypeAlias = Mapping[str, str]
"""For some keys, another under which the same rows may stand. They are copied over once they pass the check."""
Outcomes: TypeAlias = Mapping[tuple[str, int], Record]


CHEAP_SECONDS, CHEAP_SHARE = 1.0, 0.05
"""A task is cheap if it took less than either: that time, or that share of its origin's stored work."""


@dataclass(frozen=True, eq=False)
class Probe:
    """The tasks to repeat for all the requests of one origin. With `aliases`, their rows stand under those."""

    requests: Sequence[Request]
    tasks: Sequence[Task]
    aliases: Aliases

    @property
    def repeated(self) -> list[tuple[Request, int]]:
        return [(request, task.replicate) for task in self.tasks for request in task.requests]

    def stored_key(self, request: Request) -> str:
        return self.aliases.get(request.key, request.key)

    @property
    def owners(self) -> str:
        return ", ".join(dict.fromkeys(request.owner or request.table for request in self.requests))


def probes(plan: Plan, aliases: Aliases, contents: Contents) -> Iterator[Probe]:
    done = contents.done
    index = contents.index.to_pandas()
    times = (index["fit_seconds"] + index["seconds"]).groupby(index["key"])
    each, total = times.mean().to_dict(), times.sum().to_dict()
    origins = defaultdict(list)
    for request in plan.requests:
        if request.origin:
            origins[request.origin].append(request)
    for requests in origins.values():
        # A table's aliases are looked at only while it has no other rows: later theirs are copies, or refuted.
        begun = {request.table for request in requests if request.key in done}
        used = {r.key: aliases[r.key] for r in requests if r.key in aliases and r.table not in begun}
        keys = {request: used.get(request.key, request.key) for request in requests}
        stored = {r.key: (r, int(done[key].min())) for r, key in keys.items() if key in done and not r.is_optional}
        groups = defaultdict(list)
        for request, replicate in stored.values():
            groups[request.work.key, replicate].append(request)
        tasks = [Task(g[0].work, replicate, tuple(g), g[0].work.seconds(g)) for (_, replicate), g in groups.items()]
        if not tasks:
            continue
        tasks.sort(key=lambda task: (isinstance(task.work, JobRun), task.seconds, task.name))
        allowed = max(CHEAP_SECONDS, CHEAP_SHARE * sum(total.get(key, 0.0) for key in set(keys.values())))
        fits = {task.work.sample.n: task for task in tasks if isinstance(task.work, Fit)}
        cheap = [n for n, task in fits.items() if sum(each[keys[request]] for request in task.requests) <= allowed]
        largest = [fits[max(cheap)]] if cheap else []
        aliased = [task for task in tasks if task.requests[0].key in used][:1]
        yield Probe(requests, list({id(task): task for task in (tasks[0], *largest, *aliased)}.values()), used)


def verify(plan: Plan, aliases: Aliases, store: Store, engine: Engine) -> list[str]:
    """Retire the rows that the present code would not give, adopt those under aliases that it would, and say so."""
    if not (aliases or any(request.origin for request in plan.requests)):
        return []
    contents = store.read(plan.keys | set(aliases.values()))
    done = contents.done
    _adopt([r for r in plan.requests if not r.origin and r.key not in done], aliases, contents, store)
    chosen = list(probes(plan, aliases, contents))
    stored = contents.records({probe.stored_key(request) for probe in chosen for request, _ in probe.repeated})
    first = _repeat(chosen, engine)
    differing = [probe for probe in chosen if not _agree(probe, first, stored, probe.stored_key)]
    second = _repeat(differing, engine)
    notices = []
    for probe in chosen:
        errors = [first[request.key, replicate].error for request, replicate in probe.repeated]
        if error := next(filter(None, errors), None):
            cause = cause_of(error)
            notices.append(f"{probe.owners}: the stored rows could not be checked, since a repeat failed. {cause}")
            continue
        if probe in differing and _agree(probe, first, second, lambda request: request.key):
            notices.append(
                f"{probe.owners}: recomputed, since a stored task now gives other numbers. Something that the code "
                "reads has changed, such as a data file or a library."
            )
            store.retire(probe.requests[0].origin, contents.names)
            continue
        if probe in differing:
            notices.append(
                f"{probe.owners}: not repeatable, since two runs of one task differ. The stored rows are kept, but a "
                "change in what the code reads would go unnoticed. Draw from the generator that you are given."
            )
        _adopt(probe.requests, probe.aliases, contents, store)
    return notices


def _repeat(chosen: Sequence[Probe], engine: Engine) -> Outcomes:
    if not chosen:
        return {}
    with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
        scratch = Store(Path(folder))
        engine([task for probe in chosen for task in probe.tasks], scratch)
        keys = {request.key for probe in chosen for request, _ in probe.repeated}
        return scratch.read(keys).records(keys)


def _agree(probe: Probe, fresh: Outcomes, other: Outcomes, other_key: Callable[[Request], str]) -> bool:
    for request, replicate in probe.repeated:
        rows = fresh[request.key, replicate].rows
        other_rows = other[other_key(request), replicate].rows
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


def _adopt(requests: Sequence[Request], aliases: Aliases, contents: Contents, store: Store) -> None:
    """Copy the rows that stand under an alias. Two requests that are told apart today may share one."""
    heirs = defaultdict(list)
    for request in {request.key: request for request in requests if request.key in aliases}.values():
        heirs[aliases[request.key]].append(request)
    records = [record for record in contents.records(heirs).values() if not record.error]
    if records:
        store.append([replace(r, key=heir.key, origin=heir.origin) for r in records for heir in heirs[r.key]])
