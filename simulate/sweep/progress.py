"""Progress of a sweep: a bar on a terminal or in a notebook, and nothing in a log file."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from tqdm import tqdm

from simulate.design.work import Task
from simulate.sweep.batches import Advance, Batch


@contextmanager
def progress(tasks: Sequence[Task]) -> Iterator[Advance]:
    """The bar counts estimated cost and not tasks, since the long ones come first."""
    in_notebook, done = Console().is_jupyter, 0
    with tqdm(
        desc=f"0/{len(tasks)} tasks",
        total=sum(task.seconds for task in tasks) * (1 + 1e-9),  # which rounding must not let the parts exceed
        bar_format="{desc} {bar:30} {elapsed}, {remaining} left",
        file=sys.stdout if in_notebook else sys.stderr,
        leave=in_notebook,
        disable=not (in_notebook or sys.stderr.isatty()),
    ) as bar:

        def advance(batch: Batch) -> None:
            nonlocal done
            done += len(batch)
            bar.set_description_str(f"{done}/{len(tasks)} tasks", refresh=False)
            bar.update(sum(task.seconds for task in batch))

        yield advance
