"""Running one task into its records."""

import traceback
from collections.abc import Iterator
from typing import Any

from simulate.core.clock import working_time
from simulate.design.work import Request, Task
from simulate.store.disk import Record


def records_of(task: Task) -> Iterator[Record]:
    """An exception becomes the record of whatever it spoiled: all requests for a fit, one for a measurement."""
    clock = working_time()
    try:
        started = task.work.start(task.replicate, task.requests)
    except (Exception, SystemExit):
        yield from failures_of(task, traceback.format_exc())
        return
    fit_seconds = (working_time() - clock) / len(task.requests)
    for request in task.requests:
        clock = working_time()
        try:
            outcome: dict[str, Any] = {"rows": request.compute(started)}
        except (Exception, SystemExit):
            outcome = {"error": traceback.format_exc()}
        yield _record(task, request, fit_seconds=fit_seconds, seconds=working_time() - clock, **outcome)


def failures_of(task: Task, error: str) -> list[Record]:
    return [_record(task, request, error=error) for request in task.requests]


def _record(task: Task, request: Request, **content: Any) -> Record:
    return Record(request.key, task.replicate, request.table, origin=request.origin, **content)
