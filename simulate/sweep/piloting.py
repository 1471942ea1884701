"""Getting each case's reading: from the store if its pilot has run there, and otherwise by running the pilot."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, cast

from simulate.adapters.reading import Reading
from simulate.core.errors import InputError
from simulate.design.pilots import PilotJob
from simulate.design.plan import Plan
from simulate.design.work import JobRun, Request, Task
from simulate.store.disk import Record, Store
from simulate.sweep.verify import Engine, run_apart


def _job(request: Request) -> PilotJob:
    return cast(PilotJob, cast(JobRun, request.work).job)


def _progress(sizes: Sequence[Request], records: Mapping[str, Record]) -> tuple[dict[str, Any], Request | None]:
    """The best row so far of one case's pilot, and the size to try next, if any.

    The first size at which the method works decides. But a score that learns nothing there may do so at the largest.
    """
    worked = [records[own.key].rows[0] for own in sizes if own.key in records and not records[own.key].error]
    untried = [own for own in sizes if own.key not in records]
    if not worked:
        return {}, next(iter(untried), None)
    largest = max(sizes, key=lambda own: _job(own).n)
    row = next((row for row in worked if not row.get("ignores_labels")), worked[-1])
    return row, largest if row.get("ignores_labels") and largest in untried else None


def _stored(plan: Plan, store: Store) -> dict[str, Record]:
    keys = {request.key for sizes in plan.pilots for request in sizes}
    found = store.read(keys).records(keys) if keys else {}
    return {key: record for (key, _), record in found.items() if not record.error}


def _follow(plan: Plan, records: Mapping[str, Record]) -> None:
    for sizes in plan.pilots:
        row, _ = _progress(sizes, records)
        if row.get("refusal"):
            raise InputError(f"method: in {sizes[0].owner}, {row['refusal']}")
        _job(sizes[0]).parts.follow(Reading(**json.loads(row["reading"])) if row else None)


def follow_stored_pilots(plan: Plan, store: Store) -> None:
    """Give each case the reading that the store has for it, if any."""
    _follow(plan, _stored(plan, store))


def run_pilots(plan: Plan, store: Store, engine: Engine) -> list[Record]:
    """Give each case its reading, or raise InputError. Return the new records, which the caller may store.

    A case whose method works at no size gets no reading. Its tasks then fail, and say why.
    """
    records = _stored(plan, store)
    stored = set(records)
    while wanted := {own.key: own for sizes in plan.pilots if (own := _progress(sizes, records)[1])}:
        tasks = [Task(request.work, 0, (request,), 1.0) for request in wanted.values()]
        records |= {key: record for (key, _), record in run_apart(tasks, engine).items()}
    _follow(plan, records)
    return [record for key, record in records.items() if key not in stored and not record.error]


def unrepeatable(plan: Plan) -> list[str]:
    """A notice for each case whose pilot could not repeat a fit."""
    readings = {sizes[0].owner: _job(sizes[0]).parts.reading for sizes in plan.pilots}
    return [
        f"{owner}: not repeatable, since two fits to one sample differ. Its rows are valid, but another run gives "
        "other ones. Seed the method, or draw from numpy's global generator."
        for owner, reading in readings.items()
        if reading and not reading.repeats
    ]
