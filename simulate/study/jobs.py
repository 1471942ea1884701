"""Running jobs alone, with no study and no report."""

import logging
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from simulate.core.errors import InputError
from simulate.core.files import require_writable
from simulate.design.keys import Keys
from simulate.design.measurement import Job
from simulate.design.plan import Plan
from simulate.outside.mirror import Mirror
from simulate.store.collect import Collected, collect
from simulate.store.folder import Folder
from simulate.study.describing import entries_of
from simulate.study.venue import Venue
from simulate.sweep.executors import Order
from simulate.sweep.verify import retire_changed
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")


@contextmanager
def job_runner(venue: Venue, seed: int, outputs: Collection[str]) -> Iterator[Callable[[Sequence[Job]], Collected]]:
    """A function that computes whichever of some jobs the store lacks. Its workers last from one call to the next.

    `outputs` are the files that will be written afterwards, none of which may be the user's.
    """
    if not venue.executor.waits:
        raise InputError("executor: a search must see each step's results before the next. Add executor.wait=true")
    if venue.executor.needs_folder and venue.output_dir is None:
        raise InputError("output_dir has no value, and a cluster needs a folder for its results")
    keys = Keys()
    mirror = cache(lambda: Mirror.of(keys.fingerprints))
    with ExitStack() as stack:
        folder = Folder(venue.output_dir or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simulate-"))))
        require_writable(folder.path)
        folder.prepare()
        folder.ledger.require_free(outputs)
        store = folder.store
        store.create()
        carry_out = stack.enter_context(venue.executor.open())

        def computed(jobs: Sequence[Job]) -> Collected:
            plan = Plan([], keys).with_jobs([(job, None) for job in jobs], seed)
            for notice in retire_changed(plan, store):
                log.info("%s", notice)
            # A repeat of a stored job would cost as much as the job. The confirming study checks the same code.
            carry_out(Order(plan, Runner(store, plan.sources), verify=False, mirror=mirror))
            return collect(entries_of([], plan), store.read(plan.keys))

        yield computed
        keys.forgive_changes()
