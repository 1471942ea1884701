"""Running jobs alone, with no study and no report."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from simulate.core.errors import InputError
from simulate.design.measurement import Job
from simulate.execute.executors import Order
from simulate.execute.mirror import Mirror
from simulate.execute.worker import Runner
from simulate.flow.venue import Venue
from simulate.store.collect import Collected, collect
from simulate.store.disk import Store
from simulate.store.keys import Keys
from simulate.store.plan import Plan


@contextmanager
def job_runner(venue: Venue, seed: int) -> Iterator[Callable[[Sequence[Job]], Collected]]:
    """A function that computes whichever of some jobs the store lacks. Its workers last from one call to the next."""
    if not venue.executor.waits:
        raise InputError("executor: a search must see each step's results before the next. Add executor.wait=true")
    if venue.executor.needs_folder and venue.output_dir is None:
        raise InputError("output_dir has no value, and a cluster needs a folder for its results")
    keys = Keys()
    mirror = cache(lambda: Mirror.of(keys.fingerprints))
    with ExitStack() as stack:
        folder = venue.output_dir or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simulate-")))
        store = Store(folder.resolve() / "store")
        store.create()
        carry_out = stack.enter_context(venue.executor.open())

        def computed(jobs: Sequence[Job]) -> Collected:
            plan = Plan([], keys).with_jobs([(job, None) for job in jobs], seed)
            runner = Runner(store, plan.sources, "run the search with executor=Serial() to debug task {}")
            # A repeat of a stored job would cost as much as the job. The confirming study checks the same code.
            carry_out(Order(plan, runner, verify=False, mirror=mirror))
            return collect(plan, store.read(plan.keys))

        yield computed
        keys.forgive_changes()
