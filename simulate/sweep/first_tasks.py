"""Trying a case of outside code on a few tasks, before spending all the rest on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from simulate.core.words import counted
from simulate.design.work import Fit, Task
from simulate.store.disk import Store, cause_of

REPLICATES = 2
WORTH_TRYING = 8
"""A case is tried on its first replicates at every size, if at least this many other tasks wait behind those."""


def _owner(task: Task) -> str:
    return task.requests[0].owner


def first_tasks_of(tasks: Sequence[Task]) -> dict[str, list[Task]]:
    """By case. Small samples may fail for good reason, so a case must have several sizes."""
    fits = defaultdict(list)
    for task in tasks:
        if isinstance(task.work, Fit) and all(request.origin for request in task.requests):
            fits[_owner(task)].append(task)
    found = {owner: [task for task in own if task.replicate < REPLICATES] for owner, own in fits.items()}
    sizes = {owner: {task.work.key for task in own} for owner, own in fits.items()}
    return {
        owner: first
        for owner, first in found.items()
        if len(first) == REPLICATES * len(sizes[owner]) > REPLICATES and len(fits[owner]) - len(first) >= WORTH_TRYING
    }


def hopeless(firsts: Mapping[str, Sequence[Task]], store: Store) -> Iterator[tuple[str, str]]:
    """Each case whose first tasks all failed in one way, but for the numbers in their messages; and that way."""
    for owner, tasks in firsts.items():
        keys = {request.key for task in tasks for request in task.requests}
        contents = store.read(keys)
        if any(len(contents.done.get(key, ())) for key in keys):
            continue
        causes = {cause_of(record.error or "") for record in contents.records(keys).values()}
        if len({re.sub(r"[\d.]+", "", cause) for cause in causes}) == 1:
            yield owner, min(causes)


def after_first_tasks(
    tasks: list[Task], firsts: Mapping[str, Sequence[Task]], store: Store, skipped: Counter[str]
) -> list[Task]:
    """The tasks that are still worth running. The others are counted in `skipped`, by case."""
    if not firsts:
        return tasks
    tried, causes = {task.name for own in firsts.values() for task in own}, dict(hopeless(firsts, store))
    rest = []
    for task in (task for task in tasks if task.name not in tried):
        if _owner(task) in causes and isinstance(task.work, Fit):
            skipped[_owner(task)] += 1
        else:
            rest.append(task)
    return _as_timed(rest, firsts, store)


def skipping(firsts: Mapping[str, Sequence[Task]], store: Store, skipped: Counter[str]) -> Iterator[str]:
    """A notice for each case whose tasks were skipped."""
    for owner, cause in hopeless({owner: firsts[owner] for owner in skipped}, store):
        yield (
            f"{owner}: its first {len(firsts[owner])} tasks, at every size, all failed in one way, so the other "
            f"{counted(skipped[owner], 'task')} did not run. {cause}"
        )


def _as_timed(tasks: Sequence[Task], firsts: Mapping[str, Sequence[Task]], store: Store) -> list[Task]:
    """Nothing foretells what outside code costs, so its tasks are batched by what the first ones took."""
    tried = [task for own in firsts.values() for task in own]
    keys = {request.key for task in tried for request in task.requests}
    index = store.read(keys).index.to_pylist() if keys else []
    seconds = {(row["key"], row["replicate"]): row["fit_seconds"] + row["seconds"] for row in index if not row["error"]}
    times = defaultdict(list)
    for task in tried:
        records = [(request.key, task.replicate) for request in task.requests]
        if all(record in seconds for record in records):
            times[task.work.key].append(1e-3 + sum(seconds[record] for record in records))
    return [task._replace(seconds=min(times.get(task.work.key, [task.seconds]))) for task in tasks]
