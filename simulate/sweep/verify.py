"""Whether outside code still behaves as it did when its rows were stored.

Each record lists the files that its code read, and a change in one of those retires the rows at once. Nothing sees
what compiled code reads, or the environment, so one stored task of each origin is also repeated at every size before
any row is reused. It is the replicate with the largest excess risk, which is the likeliest to have been misread.
"""

import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from simulate.adapters.reads import content_of
from simulate.core.paths import ELSEWHERE
from simulate.core.words import listed
from simulate.design.plan import Plan
from simulate.design.work import Fit, Request, Task
from simulate.store.disk import REVISION, Contents, Record, Store, cause_of

Engine: TypeAlias = Callable[[Sequence[Task], Store], None]
"""Runs tasks to their end, into a store."""
Outcomes: TypeAlias = Mapping[tuple[str, int], Record]
Reads: TypeAlias = set[tuple[str, str]]
"""The name of each file, with each hash that it was seen to have."""


@dataclass(frozen=True, eq=False)
class Probe:
    """The tasks to repeat for all the requests of one origin."""

    requests: Sequence[Request]
    tasks: Sequence[Task]

    @property
    def repeated(self) -> list[tuple[str, int]]:
        """The key and the replicate of each record that they give."""
        return [(request.key, task.replicate) for task in self.tasks for request in task.requests]


def _owners(requests: Iterable[Request]) -> str:
    return ", ".join(dict.fromkeys(request.owner or request.table for request in requests))


def _by_origin(plan: Plan) -> dict[str, list[Request]]:
    origins = defaultdict(list)
    for request in plan.requests:
        if request.origin:
            origins[request.origin].append(request)
    return origins


def _reads_of(texts: Iterable[str | None]) -> Reads:
    return {pair for text in texts for pair in json.loads(text or "{}").items()}


def _stored_reads(contents: Contents) -> dict[str, Reads]:
    """By origin."""
    index = contents.index.select(["origin", "reads", "error"]).to_pandas()
    good = index[index["error"].isna()].dropna(subset="reads").drop_duplicates()
    return defaultdict(set, {str(origin): _reads_of(texts) for origin, texts in good.groupby("origin")["reads"]})


def changed_files(plan: Plan, store: Store) -> dict[str, list[str]]:
    """For each origin, the project's files that are not as its stored tasks found them."""
    origins = _by_origin(plan)
    if origins and store.size():
        stored = _stored_reads(store.read(plan.requested))
    else:
        stored = defaultdict(set)
    changed = {}
    for origin in origins:
        inside = [(name, content) for name, content in stored[origin] if not name.startswith(ELSEWHERE)]
        if names := {name for name, content in inside if content_of(str(Path(name).absolute())) != content}:
            changed[origin] = sorted(names)
    return changed


def retire_changed(plan: Plan, store: Store) -> list[str]:
    """Retire the rows that rest on a file of the project which has changed, and say so."""
    parts, origins = list(store.formats()), _by_origin(plan)
    return [_retire(origins[origin], names, store, parts) for origin, names in changed_files(plan, store).items()]


def _retire(requests: Sequence[Request], files: Sequence[str], store: Store, parts: Iterable[str]) -> str:
    store.retire(requests[0].origin, list(parts))
    if files:
        return f"{_owners(requests)}: recomputed, since the data file {listed(files[:3])} is not known to be as it was."
    return (
        f"{_owners(requests)}: recomputed, since a stored task now gives other numbers. Something that the code "
        "reads has changed, such as a data file or a library."
    )


def probes(plan: Plan, contents: Contents) -> Iterator[Probe]:
    """For each origin, one stored fit of each size; or, if it has no fit, its cheapest job."""
    done, worst = {key: set(own.tolist()) for key, own in contents.done.items()}, _worst_replicates(contents)
    for requests in _by_origin(plan).values():
        by_work = defaultdict(list)
        for request in {r.key: r for r in requests if r.key in done and not r.is_optional}.values():
            by_work[request.work.key].append(request)
        tasks = []
        for own in by_work.values():
            replicate = next((worst[r.key] for r in own if r.key in worst), min(done[own[0].key]))
            stored = tuple(r for r in own if replicate in done[r.key])
            tasks.append(Task(own[0].work, replicate, stored, own[0].work.seconds(stored)))
        tasks.sort(key=lambda task: (task.seconds, task.name))
        fits = {task.work.sample.n: task for task in tasks if isinstance(task.work, Fit)}
        if tasks:
            yield Probe(requests, list(fits.values()) or tasks[:1])


def _worst_replicates(contents: Contents) -> dict[str, int]:
    """For each key of the table of results, the replicate with the largest excess risk."""
    from simulate.store.collect import values_of  # pandas, which workers do without

    index = contents.index.select(["key", "replicate", "revision"]).to_pandas()
    rows = values_of(contents, "results", index.index[index["revision"] == REVISION])
    if rows is None or "excess_risk" not in rows:
        return {}
    ordered = index.join(rows.set_index("_record")["excess_risk"], how="inner").sort_values(
        ["excess_risk", "replicate"]
    )
    return dict(zip(ordered["key"], ordered["replicate"].tolist(), strict=True))


def verify(plan: Plan, store: Store, engine: Engine) -> list[str]:
    """Retire the rows that the present code would not give, and say so."""
    if not (_by_origin(plan) and store.size()):
        return []
    contents = store.read(plan.requested)
    chosen, stored_reads = list(probes(plan, contents)), _stored_reads(contents)
    stored = contents.records({key for probe in chosen for key, _ in probe.repeated})
    first = _repeat(chosen, engine)
    differing = [probe for probe in chosen if not _agree(probe, first, stored)]
    second = _repeat(differing, engine)
    notices = []
    for probe in chosen:
        fresh, owners = [first[record] for record in probe.repeated], _owners(probe.requests)
        files = _unvouched(stored_reads[probe.requests[0].origin], _reads_of(record.reads for record in fresh))
        if error := next(filter(None, (record.error for record in fresh)), None):
            notices.append(f"{owners}: the stored rows could not be checked, since a repeat failed. {cause_of(error)}")
        elif files or (probe in differing and _agree(probe, first, second)):
            notices.append(_retire(probe.requests, files, store, contents.parts))
        elif probe in differing:
            notices.append(
                f"{owners}: not repeatable, since two runs of one task differ. The stored rows are kept, but only a "
                "change in the code or in its files would be noticed. Draw from the generator that you are given."
            )
    return notices


def _unvouched(stored: Reads, fresh: Reads) -> list[str]:
    """The files that a repeat reads and no stored task did, and those outside the project that it does not confirm.

    No record says where such a file is, so only the code itself can lead to it again.
    """
    outside = {(name, content) for name, content in stored if name.startswith(ELSEWHERE)}
    return sorted({name for name, _ in (fresh - stored) | (outside - fresh)})


def _repeat(chosen: Sequence[Probe], engine: Engine) -> Outcomes:
    return run_apart([task for probe in chosen for task in probe.tasks], engine)


def run_apart(tasks: Sequence[Task], engine: Engine) -> Outcomes:
    """The records of some tasks, which are stored nowhere."""
    if not tasks:
        return {}
    with tempfile.TemporaryDirectory(prefix="simulate-") as folder:
        scratch = Store(Path(folder))
        engine(tasks, scratch)
        return scratch.read().records({request.key for task in tasks for request in task.requests})


def _agree(probe: Probe, fresh: Outcomes, other: Outcomes) -> bool:
    for record in probe.repeated:
        rows, other_rows = fresh[record].rows, other[record].rows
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
