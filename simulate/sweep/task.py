"""Running one task into its records."""

import json
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from simulate.adapters import reads
from simulate.core.clock import working_time
from simulate.core.outside_text import message_of, traceback_of
from simulate.core.paths import public_name
from simulate.design.trial import Trial
from simulate.design.work import Request, Task
from simulate.store.disk import Record

MAX_WARNINGS = 20
"""Different ones, for one task."""


def records_of(task: Task, remembered: Mapping[str, reads.Files]) -> list[Record]:
    """An exception becomes the record of whatever it spoiled: all requests for a fit, one for a measurement.

    `remembered` has the files that outside code read in the process which planned the task.
    """
    is_outside = any(request.origin for request in task.requests)
    with reads.watch(is_needed=is_outside) as watching, _counted_warnings() as counts:
        records = list(_computed(task))
    if counts:
        raised = json.dumps([[*warning, count] for warning, count in counts.items()])
        records = [replace(record, warnings=raised) for record in records]
    for k, request in enumerate(task.requests):
        if request.origin:
            files = watching.relied_on(request.functions, remembered)
            records[k] = replace(records[k], reads=json.dumps({public_name(path): files[path] for path in files}))
    return records


@contextmanager
def _counted_warnings() -> Iterator[Counter[tuple[str, str]]]:
    """By category and message. The caller's filters are set aside, since a worker would not have them."""
    counts: Counter[tuple[str, str]] = Counter()

    def count(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        warning = category.__name__, " ".join(message_of(message).split())[:300]
        if warning in counts or len(counts) < MAX_WARNINGS:
            counts[warning] += 1

    with warnings.catch_warnings(action="always"):
        for category in (ImportWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        warnings.showwarning = count
        yield counts


def _computed(task: Task) -> Iterator[Record]:
    clock = working_time()
    try:
        started = task.work.start(task.replicate, task.requests)
    except (Exception, SystemExit) as error:
        yield from failures_of(task, traceback_of(error))
        return
    shared: dict[str, Any] = {"fit_seconds": (working_time() - clock) / len(task.requests)}
    if isinstance(started, Trial):
        shared |= {"method_seconds": started.fit_seconds, "rounds": started.rounds}
    for request in task.requests:
        clock = working_time()
        try:
            outcome: dict[str, Any] = {"rows": request.compute(started)}
        except (Exception, SystemExit) as error:
            outcome = {"error": traceback_of(error)}
        yield _record(task, request, seconds=working_time() - clock, **shared, **outcome)


def failures_of(task: Task, error: str) -> list[Record]:
    return [_record(task, request, error=error) for request in task.requests]


def _record(task: Task, request: Request, **content: Any) -> Record:
    return Record(request.key, task.replicate, request.table, origin=request.origin, **content)
