"""Running jobs alone, with no study and no report."""

import logging
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TypeAlias

from simulate.adapters.mirror import Mirror
from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.design.case import Case
from simulate.design.keys import Keys
from simulate.design.measurement import Job
from simulate.design.plan import Plan
from simulate.store.collect import Collected, collect
from simulate.store.folder import Folder
from simulate.study.describing import entries_of
from simulate.study.options import ExecutionOptions
from simulate.sweep.executors import Order
from simulate.sweep.verify import retire_changed
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")

Compute: TypeAlias = Callable[[Sequence[Job]], Collected]


@contextmanager
def job_runner(
    execution: ExecutionOptions, seed: int, outputs: Collection[str], cases: Sequence[Case]
) -> Iterator[Compute]:
    """A function that computes whichever of some jobs the store lacks. Its workers last from one call to the next.

    `outputs` are the files that will be written afterwards, none of which may be the user's. The jobs fit the methods
    of `cases`, each of which first gets its reading.
    """
    if not execution.executor.waits:
        raise InputError("executor: a search must see each step's results before the next. Add executor.wait=true")
    if execution.executor.needs_folder and execution.output_dir is None:
        raise InputError("output_dir has no value, and a cluster needs a folder for its results")
    keys = Keys()
    mirror = cache(lambda: Mirror.of(keys.fingerprints))
    with ExitStack() as stack:
        folder = Folder(
            execution.output_dir or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simulate-")))
        )
        require_writable(folder.path)
        folder.prepare()
        folder.ledger.require_free(outputs)
        store = folder.store
        carry_out = stack.enter_context(execution.executor.open())
        stack.enter_context(keys.running())
        pilots = Plan([], keys, list(filter(None, map(keys.pilots, cases))))
        # Its mirror is its own, since the family's code is not yet known.
        order = Order(pilots, Runner(store, pilots.sources), mirror=cache(lambda: Mirror.of(keys.fingerprints)))
        records = execution.executor.pilot(order, carry_out)
        store.create()
        if records:
            store.append(records)

        def computed(jobs: Sequence[Job]) -> Collected:
            plan = Plan([keys.job(job, None, seed) for job in jobs], keys)
            for notice in retire_changed(plan, store):
                log.info("%s", notice)
            # A repeat of a stored job would cost as much as the job. The confirming study checks the same code.
            carry_out(Order(plan, Runner(store, plan.sources), verify=False, mirror=mirror))
            return collect(entries_of(plan), store.read(plan.requested))

        yield computed
