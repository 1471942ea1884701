"""Progress of a sweep: a bar on a terminal or in a notebook, and next to nothing in a log file."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from simulate.design.work import Task
from simulate.sweep.pool import Advance, Batch


@contextmanager
def progress(tasks: Sequence[Task]) -> Iterator[Advance]:
    """The bar counts estimated cost and not tasks, since the long ones come first."""
    columns = (TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn(), TimeRemainingColumn(), "left")
    console = Console(stderr=True, quiet=not sys.stderr.isatty())
    if console.is_jupyter:  # rich's own way there needs widgets, but a notebook does obey a carriage return
        yield _line(tasks)
        return
    done = 0
    with Progress(*columns, console=console, transient=True, disable=console.quiet) as bar:
        line = bar.add_task(f"0/{len(tasks)} tasks", total=sum(task.seconds for task in tasks))

        def advance(batch: Batch) -> None:
            nonlocal done
            done += len(batch)
            bar.update(line, advance=sum(task.seconds for task in batch), description=f"{done}/{len(tasks)} tasks")

        yield advance


def _line(tasks: Sequence[Task]) -> Advance:
    total = sum(task.seconds for task in tasks)
    done: list[float] = []

    def advance(batch: Batch) -> None:
        done.extend(task.seconds for task in batch)
        bar = "█" * round(30 * sum(done) / total)
        print(f"\r{bar:░<30} {len(done)}/{len(tasks)} tasks", end="\n" * (len(done) == len(tasks)), flush=True)

    advance([])
    return advance
